// One verdict for several photos of one plant: the twin of diagnosis/plants.py.
import { classOf, counted, filled } from "./words.js";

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
  const { reasons, nothing_seen } = about.rules;
  const kindOf = (photo) => classOf(photo.label, about);
  const readable = photos.filter((photo) => photo.status !== "unreadable");
  if (!readable.length) return { status: "unreadable", reason: reasons.none_readable, photos };
  const telling = firstWithAny(readable.filter((photo) => !nothing_seen.includes(photo.doubt)), readable);
  const sure = telling.filter((photo) => photo.status === "ok");
  const sureSick = sure.filter((photo) => !kindOf(photo).healthy);
  const maybeSick = telling.filter((photo) => !kindOf(photo).healthy || (photo.doubt && photo.doubt !== "close_call"));
  const sick = telling.filter((photo) => photo.health === "sick");
  const verdict = { ...byLabel(firstWithAny(sureSick, sick, maybeSick, sure, telling))[0][0], photos };
  const disputed = (reason, among) => {
    const found = byLabel(among).map((group) => `${kindOf(group[0]).plain} in ${counted(group.length, "photo")}`);
    return {
      ...verdict,
      status: "unsure",
      doubt: "photos_disagree",
      reason: filled(reason, { found: found.join("; ") }),
      health: verdict.health === "sick" ? "sick" : "unknown",
      crop: among.every((photo) => photo.crop === verdict.crop) ? verdict.crop : undefined,
      shortlist: byLabel(among).map((group) => group[0].label),
    };
  };
  if (distinct(sure.map((photo) => kindOf(photo).crop)) > 1) return disputed(reasons.different_crops, sure);
  if (distinct(sureSick.map((photo) => photo.label)) > 1) return disputed(reasons.different_conditions, sureSick);
  if (sure.length && verdict.status !== "ok") return { ...verdict, reason: filled(reasons.not_all_healthy, verdict) };
  return verdict;
}
