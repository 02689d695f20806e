// A second look at the part of a photo that leaves most doubt: the twin of diagnosis/closer_look.py.
import { summaryOf } from "./verdicts.js";

export const isDue = (first, reading, about) =>
  !(reading.recognition > about.rules.recognised) &&
  first.health !== "sick" &&
  [undefined, "close_call", "unfamiliar", "no_leaf"].includes(first.doubt);
export const decides = (first, closer) =>
  first.doubt === "no_leaf" ? [undefined, "close_call"].includes(closer.doubt) : closer.health === "sick";
export const objects = (first, reading) => first.health === "healthy" && reading.sickness > 0.5;

export function* windowsFor(first, { heatmaps: { dims: [, , cells], data } }, about, crop) {
  const rowsOf = (test) => about.classes.flatMap((kind, index) => (test(kind) ? [index] : []));
  const allowed = (kind) => !kind.other && (!crop || kind.crop === crop);
  const noLeaf = first.doubt === "no_leaf";
  const sought = rowsOf((kind) => allowed(kind) && (noLeaf || !kind.healthy));
  const usual = rowsOf((kind) => (noLeaf ? kind.no_leaf : allowed(kind) && kind.healthy));
  const hottest = (rows, cell) => (rows.length ? Math.max(...rows.map((row) => data[row * cells * cells + cell])) : 0);
  const evidence = Array.from({ length: cells * cells }, (_, cell) => hottest(sought, cell) - hottest(usual, cell));
  const { zoom, most_windows } = about.rules;
  const corner = (cell) => Math.min(Math.max(zoom * cell + 1 - Math.floor(cells / 2), 0), cells);
  const inside = (cell, edge) => Math.floor(edge / zoom) <= cell && cell < Math.ceil((edge + cells) / zoom);
  for (let count = 0; count < most_windows; count++) {
    const best = evidence.indexOf(Math.max(...evidence));
    const [top, left] = [corner(Math.floor(best / cells)), corner(best % cells)];
    yield [top, left];
    for (const cell of evidence.keys()) {
      if (inside(Math.floor(cell / cells), top) && inside(cell % cells, left)) evidence[cell] = -Infinity;
    }
  }
}

export const notSurelyHealthy = (first, about) => ({
  ...first,
  status: "unsure",
  doubt: "suspect_marks",
  reason: about.rules.reasons.suspect_marks,
  health: "unknown",
  shortlist: first.top.map((candidate) => candidate.label),
  summary: summaryOf(first.crop, "unknown", [], about),
});

export function onWholePhoto(rows, [top, left], zoom) {
  const length = zoom * rows.length;
  return Array.from({ length }, (_, y) => Array.from({ length }, (_, x) => rows[y - top]?.[x - left] ?? 0));
}
