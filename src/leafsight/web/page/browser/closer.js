// A second look at the part of a photo that leaves most doubt: the twin of
// diagnosis/closer_look.py.
import { RULES } from "./rules.js";
import { summaryOf } from "./verdicts.js";

/** @type {(first: Verdict, reading: Reading) => boolean} */
export const isDue = (first, { recognition = 0 }) =>
  recognition <= RULES.recognised &&
  first.health !== "sick" &&
  [undefined, "close_call", "unfamiliar", "no_leaf"].includes(first.doubt);

/** @type {(first: Verdict, closer: Verdict) => boolean} */
export const decides = (first, closer) =>
  first.doubt === "no_leaf"
    ? [undefined, "close_call"].includes(closer.doubt)
    : closer.health === "sick";

/** @type {(first: Verdict, reading: Reading) => boolean} */
export const objects = (first, { sickness = 0 }) => first.health === "healthy" && sickness > 0.5;

/** @type {(first: Verdict, heatmaps: Output, about: About, crop: string) => Generator<number[]>} */
export function* windowsFor(first, { dims: [, , cells], data }, about, crop) {
  /** @type {(test: (kind: Kind) => boolean) => number[]} */
  const rowsOf = (test) => about.classes.flatMap((kind, index) => (test(kind) ? [index] : []));
  /** @type {(kind: Kind) => boolean} */
  const allowed = (kind) => !kind.other && (!crop || kind.crop === crop);
  const noLeaf = first.doubt === "no_leaf";
  const sought = rowsOf((kind) => allowed(kind) && (noLeaf || !kind.healthy));
  const usual = rowsOf((kind) => (noLeaf ? kind.no_leaf : allowed(kind) && kind.healthy));
  /** @type {(rows: number[], cell: number) => number} */
  const hottest = (rows, cell) =>
    rows.length ? Math.max(...rows.map((row) => data[row * cells * cells + cell])) : 0;
  const evidence = Array.from(
    { length: cells * cells },
    (_, cell) => hottest(sought, cell) - hottest(usual, cell),
  );
  const { zoom, most_windows } = RULES;
  /** @type {(cell: number) => number} */
  const corner = (cell) => Math.min(Math.max(zoom * cell + 1 - Math.floor(cells / 2), 0), cells);
  /** @type {(cell: number, edge: number) => boolean} */
  const inside = (cell, edge) =>
    Math.floor(edge / zoom) <= cell && cell < Math.ceil((edge + cells) / zoom);
  for (let count = 0; count < most_windows; count++) {
    const best = evidence.indexOf(Math.max(...evidence));
    const [top, left] = [corner(Math.floor(best / cells)), corner(best % cells)];
    yield [top, left];
    for (const cell of evidence.keys()) {
      if (inside(Math.floor(cell / cells), top) && inside(cell % cells, left))
        evidence[cell] = -Infinity;
    }
  }
}

/** @type {(first: Labelled) => Labelled} */
export const notSurelyHealthy = (first) => ({
  ...first,
  status: "unsure",
  doubt: "suspect_marks",
  health: "unknown",
  shortlist: first.top.map((candidate) => candidate.label),
  coded_reason: { code: "suspect_marks" },
  coded_summary: summaryOf(first.crop, "unknown", []),
});

/** @type {(rows: number[][], corner: number[]) => number[][]} */
export function onWholePhoto(rows, [top, left]) {
  const length = RULES.zoom * rows.length;
  return Array.from({ length }, (_, y) =>
    Array.from({ length }, (_, x) => rows[y - top]?.[x - left] ?? 0),
  );
}
