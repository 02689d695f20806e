// From the model's outputs to an answer that goes as deep as the evidence does: the twin of diagnosis/verdicts.py.
import { capitalised, filled } from "./words.js";

const sum = (kinds) => kinds.reduce((total, kind) => total + kind.p, 0);
const likeliestFirst = (kinds) => [...kinds].sort((a, b) => b.p - a.p);

function weighed(kinds, weightOf) {
  const scaled = kinds.map((kind) => ({ ...kind, p: kind.p * weightOf(kind) }));
  const total = sum(scaled);
  return scaled.map((kind) => ({ ...kind, p: kind.p / total }));
}

export function verdict(reading, about, crop) {
  const { rules, thresholds } = about;
  const allowed = (kind) => !kind.other && (!crop || kind.crop === crop);
  let believed = about.classes.map((kind, index) => ({ ...kind, p: reading.probabilities[index] }));
  let kinds = believed;
  if (crop) {
    believed = weighed(believed, (kind) => (allowed(kind) || kind.no_leaf ? thresholds.named_crop_odds : 1));
    kinds = weighed(kinds, (kind) => (allowed(kind) ? 1 : rules.other_crops_weight));
  }
  const ranked = likeliestFirst(kinds.filter(allowed));
  const top = ranked.slice(0, rules.top_count).map((kind) => ({ ...kind, p: Math.round(1e6 * kind.p) / 1e6 }));
  const [best] = top;
  const result = { label: best.label, confidence: best.p, top: top.map(({ label, p }) => ({ label, probability: p })) };
  const unsure = ([doubt, sentence = doubt, values]) => ({ ...result, status: "unsure", doubt, reason: filled(rules.reasons[sentence], values) });

  const strange = doubtOfPhoto(reading, about) ?? doubtOfSubject(reading, about, believed, crop);
  if (rules.nothing_seen.includes(strange?.[0])) return { ...unsure(strange), health: "unknown", shortlist: [] };
  const knowsHealthy = about.classes.some((kind) => kind.healthy && kind.crop === best.crop);
  const health = knowsHealthy ? healthOf(reading, about, ranked, best, !strange) : "unknown";
  const objection = strange ?? doubtOfCondition(top, health, about);
  if (!objection) {
    const told = knowsHealthy && !best.healthy ? "sick" : health;
    return { ...result, status: "ok", health: told, crop: best.crop ?? undefined, shortlist: [best.label] };
  }
  const sureOfCrop = crop
    ? !strange || strange[0] === "unfamiliar"
    : !strange && sum(ranked.filter((kind) => kind.crop === best.crop)) >= rules.for_crop;
  const sureCrop = (sureOfCrop && best.crop) || undefined;
  const possible = ranked.filter((kind) => health === "unknown" || kind.healthy === (health === "healthy"));
  const shortlist = possible.filter((kind) => kind.p >= thresholds.shortlist * possible[0].p);
  return {
    ...unsure(objection),
    health,
    crop: sureCrop,
    shortlist: shortlist.map((kind) => kind.label),
    summary: summaryOf(sureCrop, health, strange || best.healthy ? [] : shortlist, about),
  };
}

export function summaryOf(crop, health, kinds, { rules }) {
  if (health === "unknown") return crop && filled(rules.summaries.crop_only, { crop: capitalised(crop) });
  const subject = capitalised(crop ? `${crop}, ${health}` : health);
  if (health === "healthy") return subject;
  const suspects = kinds.filter((kind) => !crop || kind.crop === crop);
  if (!suspects.length) return filled(rules.summaries.unknown, { subject });
  const names = suspects.slice(0, rules.top_count).map((kind) => (crop ? kind.short : kind.short_with_crop));
  const last = names.pop();
  const form = !names.length ? "one" : suspects.length <= rules.top_count ? "few" : "many";
  return filled(rules.summaries[form], { subject, names: names.join(", "), last });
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

function healthOf(reading, { thresholds, rules }, ranked, best, familiar) {
  const sickness = reading.sickness ?? (familiar ? sum(ranked.filter((kind) => !kind.healthy)) : 0);
  const soundness = reading.sickness === undefined ? best.p : 1 - reading.sickness;
  if (familiar && best.healthy && soundness >= thresholds.healthy_confidence) return "healthy";
  return sickness >= rules.for_sick ? "sick" : "unknown";
}

function doubtOfCondition([best, second], health, { thresholds, rules }) {
  const needed = thresholds.confidence;
  if (rules.crops_without_healthy.includes(best.crop)) return ["no_healthy_class", "no_healthy_class", best];
  if (best.healthy && health === "sick") return ["unfamiliar", "unnamed_marks"];
  if (best.p >= needed) return best.healthy && health !== "healthy" ? ["close_call", "barely_healthy"] : undefined;
  if (!second) return ["close_call", "weak_signs"];
  const sameCrop = best.crop === second.crop;
  const [part, whole] = [best.parts, second.parts].sort((a, b) => a.length - b.length);
  const joins = sameCrop && part.length < whole.length && part.every((name, i) => name === whole[i]);
  if (joins && best.p + second.p >= needed) {
    const sure = capitalised(part.join(" and ").toLowerCase());
    return ["close_call", "partly_sure", { sure, rest: whole.slice(part.length).join(" and ") }];
  }
  return ["close_call", sameCrop ? "close_call" : "which_crop", { first: best.plain, second: second.plain }];
}
