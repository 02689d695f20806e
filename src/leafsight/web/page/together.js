// One verdict for several photos of one plant: the twin of diagnosis/plants.py.
import { capitalised, classOf, counted, filled } from "./words.js";

const firstWithAny = (...lists) => lists.find((list) => list.length);
const distinct = (values) => new Set(values).size;

function byLabel(photos) {
  const sorted = [...photos].sort((a, b) => b.confidence - a.confidence || (a.label < b.label ? -1 : 1));
  const labels = [...new Set(sorted.map((photo) => photo.label))];
  const support = (group) => group.reduce((sum, photo) => sum + photo.confidence, 0);
  const groups = labels.map((label) => sorted.filter((photo) => photo.label === label));
  return groups.sort((a, b) => support(b) - support(a));
}

export function oneVerdict(photos, about) {
  const { reasons, summaries, nothing_seen } = about.rules;
  const kindOf = (photo) => classOf(photo.label, about);
  const readable = photos.filter((photo) => photo.label);
  if (!readable.length) return { status: "unreadable", reason: reasons.none_readable, found: [], photos };
  const telling = firstWithAny(readable.filter((photo) => !nothing_seen.includes(photo.doubt)), readable);
  const sure = telling.filter((photo) => photo.status === "ok");
  const sureSick = sure.filter((photo) => !kindOf(photo).healthy);
  const maybeSick = telling.filter((photo) => !kindOf(photo).healthy || (photo.doubt && photo.doubt !== "close_call"));
  const sick = telling.filter((photo) => photo.health === "sick");
  const found = byLabel(sureSick).map((group) => group[0].label);
  const verdict = { ...byLabel(firstWithAny(sureSick, sick, maybeSick, sure, telling))[0][0], found, photos };
  if (distinct(sure.map((photo) => kindOf(photo).crop)) > 1) {
    const each = byLabel(sure).map((group) => `${kindOf(group[0]).plain} in ${counted(group.length, "photo")}`);
    return {
      ...verdict,
      status: "unsure",
      doubt: "photos_disagree",
      reason: filled(reasons.different_crops, { found: each.join("; ") }),
      health: verdict.health === "sick" ? "sick" : "unknown",
      crop: undefined,
      shortlist: byLabel(sure).map((group) => group[0].label),
      found: [],
    };
  }
  if (found.length > 1) {
    const names = found.map((label) => classOf(label, about).short);
    const [subject, last] = [capitalised(verdict.crop ? `${verdict.crop}, sick` : "sick"), names.pop()];
    return { ...verdict, shortlist: found, summary: filled(summaries.several, { subject, names: names.join(", "), last }) };
  }
  if (verdict.health === "healthy" && readable.length < photos.length) {
    const summary = verdict.crop && filled(summaries.crop_only, { crop: capitalised(verdict.crop) });
    return { ...verdict, status: "unsure", doubt: "photo_missing", reason: reasons.photo_missing, health: "unknown", summary };
  }
  if (sure.length && verdict.status !== "ok") return { ...verdict, reason: filled(reasons.not_all_healthy, verdict) };
  return verdict;
}
