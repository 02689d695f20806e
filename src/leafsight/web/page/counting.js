// What each photo and plant counts as now, and a block's counts as `leafsight survey` makes them.
import { oneVerdict } from "./together.js";
import { classOf, knownClass } from "./words.js";

/**
 * A result holds only for the crop that it was read as.
 * @type {(photo: PhotoRecord, crop: string, model: KnownModel) => boolean}
 */
export function needsReading({ result, readAs, lost }, crop, model) {
  if (lost) return false;
  return !result || readAs !== crop || Boolean(result.label && !knownClass(result.label, model));
}

/**
 * The twin of `corrected_verdict` in surveying/corrections.py.
 * @type {(kind: Kind) => Verdict}
 */
function correctedVerdict({ label, crop, healthy, other }) {
  const given = { label, confidence: 1, top: [], corrected: true };
  if (other)
    return { ...given, status: "unsure", doubt: "no_leaf", health: "unknown", shortlist: [] };
  const health = healthy ? "healthy" : "sick";
  return { ...given, status: "ok", health, crop: crop ?? undefined, shortlist: [label] };
}

/**
 * The user's label where they gave one, or else the model's.
 * @type {(photo: PhotoRecord, crop: string, model: KnownModel) => Verdict}
 */
export function photoVerdict(photo, crop, model) {
  if (photo.correction) return correctedVerdict(classOf(photo.correction, model));
  if (photo.lost) return { status: "unreadable", coded_reason: { code: "file_lost" } };
  return photo.result && !needsReading(photo, crop, model) ? photo.result : { status: "waiting" };
}

/** @type {(plant: Plant, model: KnownModel) => Verdict} */
export function plantVerdict({ photos, crop }, model) {
  const verdicts = photos.map((photo) => photoVerdict(photo, crop, model));
  const verdict = oneVerdict(verdicts, model);
  if (!verdict.label && verdicts.some((own) => own.status === "waiting")) {
    return { status: "waiting", found: [], photos: verdicts };
  }
  return verdict;
}

/**
 * Each plant is healthy, sick or undecided. A sick one also counts for each disease that it surely
 * has, and scab with frogeye counts for scab too. Shares and intervals are left to `survey`.
 * @param {Plant[]} plants
 * @param {KnownModel} model
 */
export function countsOf(plants, model) {
  const health = { healthy: 0, sick: 0, unknown: 0 };
  /** @type {Map<string, number>} */
  const diseases = new Map();
  let unnamed = 0;
  for (const plant of plants) {
    const { health: own = "unknown", found = [] } = plantVerdict(plant, model);
    health[own]++;
    if (own === "sick" && !found.length) unnamed++;
    for (const label of new Set(found.flatMap((one) => classOf(one, model).includes))) {
      diseases.set(label, (diseases.get(label) ?? 0) + 1);
    }
  }
  return { ...health, unnamed, diseases: [...diseases].sort((a, b) => b[1] - a[1]) };
}
