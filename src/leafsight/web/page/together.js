// One verdict for several photos of one plant: the twin of diagnosis/plants.py.
import { grouped } from "./groups.js";
import { RULES } from "./rules.js";
import { classOf } from "./words.js";

/**
 * @param {Verdict} verdict
 * @returns {verdict is Labelled}
 */
const isLabelled = (verdict) => Boolean(verdict.label);

/** @type {(...lists: Labelled[][]) => Labelled[]} */
const firstWithAny = (...lists) => lists.find((list) => list.length) ?? [];

/**
 * The label with the most confidence behind it comes first.
 * @type {(photos: Labelled[]) => Labelled[][]}
 */
function byLabel(photos) {
  const surestFirst = [...photos].sort(
    (a, b) => b.confidence - a.confidence || (a.label < b.label ? -1 : Number(a.label > b.label)),
  );
  /** @type {(group: Labelled[]) => number} */
  const support = (group) => group.reduce((sum, photo) => sum + photo.confidence, 0);
  const groups = [...grouped(surestFirst, (photo) => photo.label).values()];
  return groups.sort((a, b) => support(b) - support(a));
}

/** @type {(verdict: Verdict, sure: Labelled[]) => Verdict} */
function ofDifferentCrops(verdict, sure) {
  const groups = byLabel(sure);
  const labels = groups.map((group) => group[0].label);
  return {
    ...verdict,
    status: "unsure",
    doubt: "photos_disagree",
    coded_reason: { code: "different_crops", labels, counts: groups.map((group) => group.length) },
    health: verdict.health === "sick" ? "sick" : "unknown",
    crop: undefined,
    shortlist: labels,
    found: [],
  };
}

/** @type {(photos: Verdict[], model: KnownModel) => Verdict} */
export function oneVerdict(photos, model) {
  /** @type {(photo: Labelled) => Kind} */
  const kindOf = (photo) => classOf(photo.label, model);
  const readable = photos.filter(isLabelled);
  if (!readable.length) {
    return { status: "unreadable", coded_reason: { code: "none_readable" }, found: [], photos };
  }
  const showing = readable.filter((photo) => !RULES.nothing_seen.includes(photo.doubt));
  const telling = firstWithAny(showing, readable);
  const sure = telling.filter((photo) => photo.status === "ok");
  const sureSick = sure.filter((photo) => !kindOf(photo).healthy);
  const maybeSick = telling.filter(
    (photo) => !kindOf(photo).healthy || (photo.doubt && photo.doubt !== "close_call"),
  );
  const sick = telling.filter((photo) => photo.health === "sick");
  const found = byLabel(sureSick).map((group) => group[0].label);
  const [[deciding]] = byLabel(firstWithAny(sureSick, sick, maybeSick, sure, telling));
  const verdict = { ...deciding, found, photos };
  const { crop } = verdict;
  if (new Set(sure.map((photo) => kindOf(photo).crop)).size > 1) {
    return ofDifferentCrops(verdict, sure);
  }
  if (found.length > 1) {
    return {
      ...verdict,
      shortlist: found,
      coded_summary: { code: "several", crop, labels: found },
    };
  }
  if (verdict.health === "healthy" && readable.length < photos.length) {
    return {
      ...verdict,
      status: "unsure",
      doubt: "photo_missing",
      health: "unknown",
      coded_reason: { code: "photo_missing" },
      coded_summary: crop ? { code: "crop_only", crop } : undefined,
    };
  }
  if (sure.length && verdict.status !== "ok") {
    return { ...verdict, coded_reason: { code: "not_all_healthy", cause: verdict.coded_reason } };
  }
  return verdict;
}
