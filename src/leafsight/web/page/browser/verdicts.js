// From the model's outputs to an answer, or a reason why there is none: the twin of diagnosis/verdicts.py.
import { capitalised, filled } from "./words.js";

const sum = (kinds) => kinds.reduce((total, kind) => total + kind.p, 0);
const likeliestFirst = (kinds) => [...kinds].sort((a, b) => b.p - a.p);

export function verdict(reading, about, crop) {
  const { rules } = about;
  const kinds = about.classes.map((kind, index) => ({ ...kind, p: reading.probabilities[index] }));
  const allowed = (kind) => !kind.other && (!crop || kind.crop === crop);
  const weighed = kinds.map((kind) => ({ ...kind, p: kind.p * (!crop || allowed(kind) ? 1 : rules.other_crops_weight) }));
  const total = crop ? sum(weighed) : 1;
  const top = likeliestFirst(weighed.filter(allowed))
    .slice(0, rules.top_count)
    .map((kind) => ({ ...kind, p: Math.round((1e6 * kind.p) / total) / 1e6 }));
  const [doubt, sentence = doubt, values] =
    doubtOfPhoto(reading, about) ?? doubtOfSubject(reading, about, kinds, crop) ?? doubtOfCondition(top, about) ?? [];
  return {
    status: doubt ? "unsure" : "ok",
    label: top[0].label,
    confidence: top[0].p,
    ...(doubt && { reason: filled(rules.reasons[sentence], values), doubt }),
    top: top.map(({ label, p }) => ({ label, probability: p })),
  };
}

function doubtOfPhoto(reading, { thresholds }) {
  if (reading.brightness < thresholds.brightness) return ["dark"];
  if (reading.sharpness < thresholds.sharpness) return ["blurred"];
}

function doubtOfSubject(reading, { thresholds }, kinds, crop) {
  const [others, named] = [true, false].map((other) => likeliestFirst(kinds.filter((kind) => kind.other === other)));
  if (sum(others) > named[0].p) return [others[0].no_leaf ? "no_leaf" : "unknown_crop"];
  if (crop && sum(named.filter((kind) => kind.crop === crop)) < 0.5) return ["wrong_crop", "wrong_crop", { crop }];
  if (reading.novelty > thresholds.novelty) return ["unfamiliar"];
}

function doubtOfCondition([best, second], { thresholds, rules }) {
  const needed = thresholds.confidence;
  if (rules.crops_without_healthy.includes(best.crop)) return ["no_healthy_class", "no_healthy_class", best];
  if (best.healthy && needed <= best.p && best.p < thresholds.healthy_confidence) return ["close_call", "barely_healthy"];
  if (best.p >= needed) return;
  if (!second) return ["close_call", "weak_signs"];
  const [part, whole] = [best.parts, second.parts].sort((a, b) => a.length - b.length);
  const joins = part.length < whole.length && part.every((name, i) => name === whole[i]) && best.crop === second.crop;
  if (joins && best.p + second.p >= needed) {
    const sure = capitalised(part.join(" and ").toLowerCase());
    return ["close_call", "partly_sure", { sure, rest: whole.slice(part.length).join(" and ") }];
  }
  return ["close_call", "close_call", { first: best.plain, second: second.plain }];
}
