// From the model's outputs to an answer that goes as deep as the evidence does: the twin of
// diagnosis/verdicts.py.
import { RULES } from "./rules.js";

/** @typedef {Kind & { p: number }} Scored */
/** @typedef {{ doubt: string, coded_reason: Sentence }} Objection */

/** @type {(kinds: Scored[]) => number} */
const sum = (kinds) => kinds.reduce((total, kind) => total + kind.p, 0);
/** @type {(kinds: Scored[]) => Scored[]} */
const likeliestFirst = (kinds) => [...kinds].sort((a, b) => b.p - a.p);
/** @type {(kinds: Kind[]) => string[]} */
const labelsOf = (kinds) => kinds.map((kind) => kind.label);
/** @type {(doubt: string, sentence?: Partial<Sentence>) => Objection} */
const objection = (doubt, sentence) => ({ doubt, coded_reason: { code: doubt, ...sentence } });

/** @type {(kinds: Scored[], weightOf: (kind: Kind) => number) => Scored[]} */
function weighed(kinds, weightOf) {
  const scaled = kinds.map((kind) => ({ ...kind, p: kind.p * weightOf(kind) }));
  const total = sum(scaled);
  return scaled.map((kind) => ({ ...kind, p: kind.p / total }));
}

/** @type {(reading: Reading, about: About, crop: string) => Labelled} */
export function verdict(reading, about, crop) {
  const { rules, thresholds } = about;
  /** @type {(kind: Kind) => boolean} */
  const allowed = (kind) => !kind.other && (!crop || kind.crop === crop);
  let believed = about.classes.map((kind, index) => ({ ...kind, p: reading.probabilities[index] }));
  let kinds = believed;
  if (crop) {
    believed = weighed(believed, (kind) =>
      allowed(kind) || kind.no_leaf ? thresholds.named_crop_odds : 1,
    );
    kinds = weighed(kinds, (kind) => (allowed(kind) ? 1 : rules.other_crops_weight));
  }
  const ranked = likeliestFirst(kinds.filter(allowed));
  const top = ranked
    .slice(0, RULES.top_count)
    .map((kind) => ({ ...kind, p: Math.round(1e6 * kind.p) / 1e6 }));
  const [best] = top;
  const result = {
    label: best.label,
    confidence: best.p,
    top: top.map(({ label, p }) => ({ label, probability: p })),
  };

  const strange = doubtOfPhoto(reading, about) ?? doubtOfSubject(reading, about, believed, crop);
  if (RULES.nothing_seen.includes(strange?.doubt)) {
    return { ...result, ...strange, status: "unsure", health: "unknown", shortlist: [] };
  }
  const knowsHealthy = about.classes.some((kind) => kind.healthy && kind.crop === best.crop);
  const health = knowsHealthy ? healthOf(reading, about, ranked, best, !strange) : "unknown";
  const doubt = strange ?? doubtOfCondition(top, health, about);
  if (!doubt) {
    const told = knowsHealthy && !best.healthy ? "sick" : health;
    return {
      ...result,
      status: "ok",
      health: told,
      crop: best.crop ?? undefined,
      shortlist: [best.label],
    };
  }
  const sureOfCrop = crop
    ? !strange || strange.doubt === "unfamiliar"
    : !strange && sum(ranked.filter((kind) => kind.crop === best.crop)) >= rules.for_crop;
  const sureCrop = (sureOfCrop && best.crop) || undefined;
  const possible = ranked.filter(
    (kind) => health === "unknown" || kind.healthy === (health === "healthy"),
  );
  const shortlist = possible.filter((kind) => kind.p >= thresholds.shortlist * possible[0].p);
  return {
    ...result,
    ...doubt,
    status: "unsure",
    health,
    crop: sureCrop,
    shortlist: labelsOf(shortlist),
    coded_summary: summaryOf(sureCrop, health, strange || best.healthy ? [] : shortlist),
  };
}

/** @type {(crop: string | undefined, health: Health, kinds: Kind[]) => Sentence | undefined} */
export function summaryOf(crop, health, kinds) {
  if (health === "unknown") return crop ? { code: "crop_only", crop } : undefined;
  if (health === "healthy") return { code: "healthy", crop };
  const suspects = labelsOf(kinds.filter((kind) => !crop || kind.crop === crop));
  if (!suspects.length) return { code: "unknown", crop };
  const labels = suspects.slice(0, RULES.top_count);
  if (suspects.length === 1) return { code: "one", crop, labels };
  return { code: suspects.length <= RULES.top_count ? "few" : "many", crop, labels };
}

/** @type {(reading: Reading, about: About) => Objection | undefined} */
function doubtOfPhoto(reading, { thresholds }) {
  if (reading.brightness < thresholds.brightness) return objection("dark");
  return reading.sharpness < thresholds.sharpness ? objection("blurred") : undefined;
}

/**
 * @type {(reading: Reading, about: About, kinds: Scored[], crop: string)
 *   => Objection | undefined}
 */
function doubtOfSubject(reading, { thresholds }, kinds, crop) {
  const others = likeliestFirst(kinds.filter((kind) => kind.other));
  const named = likeliestFirst(kinds.filter((kind) => !kind.other));
  if (sum(others) > named[0].p) return objection(others[0].no_leaf ? "no_leaf" : "unknown_crop");
  if (crop && sum(named.filter((kind) => kind.crop === crop)) < 0.5)
    return objection("wrong_crop", { crop });
  return reading.novelty > thresholds.novelty ? objection("unfamiliar") : undefined;
}

/**
 * @type {(reading: Reading, about: About, ranked: Scored[], best: Scored, familiar: boolean)
 *   => Health}
 */
function healthOf(reading, { thresholds, rules }, ranked, best, familiar) {
  const sickness = reading.sickness ?? (familiar ? sum(ranked.filter((kind) => !kind.healthy)) : 0);
  const soundness = reading.sickness === undefined ? best.p : 1 - reading.sickness;
  if (familiar && best.healthy && soundness >= thresholds.healthy_confidence) return "healthy";
  return sickness >= rules.for_sick ? "sick" : "unknown";
}

/** @type {(top: Scored[], health: Health, about: About) => Objection | undefined} */
function doubtOfCondition([best, second], health, { thresholds, rules }) {
  const own = thresholds.label_confidence;
  const needed = Object.hasOwn(own, best.label) ? own[best.label] : thresholds.confidence;
  if (best.crop && rules.crops_without_healthy.includes(best.crop)) {
    return objection("no_healthy_class", { crop: best.crop });
  }
  if (best.healthy && health === "sick") return objection("unfamiliar", { code: "unnamed_marks" });
  if (best.p >= needed) {
    const isBarely = best.healthy && health !== "healthy";
    return isBarely ? objection("close_call", { code: "barely_healthy" }) : undefined;
  }
  if (!second) return objection("close_call", { code: "weak_signs" });
  const sameCrop = best.crop === second.crop;
  const [shorter, longer] = [best, second].sort((a, b) => a.parts.length - b.parts.length);
  const joins =
    sameCrop &&
    shorter.parts.length < longer.parts.length &&
    shorter.parts.every((name, index) => name === longer.parts[index]);
  if (joins && best.p + second.p >= needed) {
    return objection("close_call", { code: "partly_sure", labels: labelsOf([shorter, longer]) });
  }
  const code = sameCrop ? "close_call" : "which_crop";
  return objection("close_call", { code, labels: labelsOf([best, second]) });
}
