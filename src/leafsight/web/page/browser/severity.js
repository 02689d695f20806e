// From a photo to its severity, in two looks: the twin of segmentation/measuring.py.
import { newCanvas } from "./pictures.js";
import { cutOut } from "./pixels.js";

/**
 * Each pixel's region, from 1 and 0 outside, and the regions' areas. Pixels join along their sides.
 * @param {Uint8Array} mask
 * @param {number} width
 */
function regionsOf(mask, width) {
  const [regions, areas] = [new Int32Array(mask.length), [0]];
  for (let start = 0; start < mask.length; start++) {
    if (!mask[start] || regions[start]) continue;
    const [region, open] = [areas.push(0) - 1, [start]];
    for (let at = open.pop(); at !== undefined; at = open.pop()) {
      if (!mask[at] || regions[at]) continue;
      regions[at] = region;
      areas[region]++;
      if (at >= width) open.push(at - width);
      if (at + width < mask.length) open.push(at + width);
      if (at % width) open.push(at - 1);
      if ((at + 1) % width) open.push(at + 1);
    }
  }
  return { regions, areas };
}

/**
 * @param {Float32Array} probabilities
 * @param {number} width
 */
function mainLeaf(probabilities, width, joined = 1) {
  const { regions, areas } = regionsOf(
    Uint8Array.from(probabilities, (p) => Number(p > 0.5)),
    width,
  );
  const [largest, second = 0] = [...areas].sort((a, b) => b - a);
  const leaf = Uint8Array.from(regions, (region) =>
    Number(areas[region] >= Math.max(joined * largest, 1)),
  );
  return { leaf, share: largest / leaf.length, rival: second / Math.max(largest, 1) };
}

/**
 * @type {(leaf: Uint8Array, side: number, placeOf: (at: number) => number, margin: number)
 *   => number[]}
 */
function extent(leaf, side, placeOf, margin) {
  const filled = new Uint8Array(side);
  for (let at = 0; at < leaf.length; at++) filled[placeOf(at)] |= leaf[at];
  return [
    Math.max(filled.indexOf(1) / side - margin, 0),
    Math.min((filled.lastIndexOf(1) + 1) / side + margin, 1),
  ];
}

/**
 * @type {(photo: Decoded, lookAt: Looker, rules: SeverityRules)
 *   => Promise<Severity & { mask?: Mask }>}
 */
export async function measure(photo, lookAt, rules) {
  /** @type {(doubt: string) => Severity} */
  const unsure = (doubt) => ({ status: "unsure", doubt });
  /** @type {(across: number, down: number, box?: Box) => Uint8Array} */
  const pixelsOf = (across, down, box) =>
    cutOut(photo.resized(across, down, box), across, 0, 0, across, down);
  const [side, { width, height }] = [rules.first_side, photo];
  const small = pixelsOf(side, side);
  if (small.every((level) => level < rules.least_brightness)) return unsure("dark");
  const first = await lookAt(small, side, side);
  const { leaf: rough, share, rival } = mainLeaf(first.leaf, side);
  if (share < rules.least_leaf) return unsure("no_leaf");
  if (first.plain < rules.plain) return unsure("cluttered");
  if (rival > rules.second_leaf) return unsure("several_leaves");
  if (share * width * height < rules.least_leaf_pixels) return unsure("too_small");

  const [left, right] = extent(rough, side, (at) => at % side, rules.margin);
  const [top, bottom] = extent(rough, side, (at) => Math.floor(at / side), rules.margin);
  const box = [left * width, top * height, right * width, bottom * height];
  const sides = [box[2] - box[0], box[3] - box[1]];
  const area = Math.min(
    rules.leaf_pixels / (share * width * height),
    rules.most_pixels / (sides[0] * sides[1]),
  );
  const [across, down] = sides.map(
    (edge) =>
      Math.min(Math.max(Math.round((edge * area ** 0.5) / rules.side_step), 2), 64) *
      rules.side_step,
  );
  const second = await lookAt(pixelsOf(across, down, box), across, down);
  const { leaf, share: found } = mainLeaf(second.leaf, across, rules.second_leaf);
  if (!found) return unsure("no_leaf");
  const lesion = leaf.map((inside, at) => inside && Number(second.lesion[at] > rules.lesion));
  /** @type {(mask: Uint8Array) => number} */
  const total = (mask) => mask.reduce((sum, inside) => sum + inside, 0);
  return {
    status: "ok",
    severity: Math.round((1e4 * total(lesion)) / total(leaf)) / 100,
    lesions: regionsOf(lesion, across).areas.filter((size) => size >= rules.least_lesion_pixels)
      .length,
    mask: { leaf, lesion, across, down, box: [left, top, right, bottom] },
  };
}

/** @type {(context: CanvasRenderingContext2D, mask: Mask, colours: LineColours) => void} */
export function outline(context, mask, colours) {
  const { across, down } = mask;
  const lines = new ImageData(across, down);
  for (const part of /** @type {const} */ (["leaf", "lesion"])) {
    const inside = mask[part];
    for (let at = 0; at < inside.length; at++) {
      const borders =
        inside[at - 1] || inside[at + 1] || inside[at - across] || inside[at + across];
      if (borders && !inside[at]) lines.data.set([...colours[part], 255], 4 * at);
    }
  }
  const layer = newCanvas(across, down);
  layer.putImageData(lines, 0, 0);
  const [left, top, right, bottom] = mask.box;
  const { width, height } = context.canvas;
  context.drawImage(
    layer.canvas,
    left * width,
    top * height,
    (right - left) * width,
    (bottom - top) * height,
  );
}
