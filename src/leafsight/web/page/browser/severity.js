// From a photo to its severity, in two looks: the twin of segmentation/measuring.py.
import { cutOut } from "./pixels.js";

// Each pixel's region, from 1 and 0 outside, and the regions' areas. Pixels join along their sides.
function regionsOf(mask, width) {
  const [regions, areas] = [new Int32Array(mask.length), [0]];
  for (let start = 0; start < mask.length; start++) {
    if (!mask[start] || regions[start]) continue;
    const [region, open] = [areas.push(0) - 1, [start]];
    while (open.length) {
      const at = open.pop();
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

function mainLeaf(probabilities, width, joined = 1) {
  const { regions, areas } = regionsOf(Uint8Array.from(probabilities, (p) => p > 0.5), width);
  const [largest, second = 0] = [...areas].sort((a, b) => b - a);
  const leaf = Uint8Array.from(regions, (region) => areas[region] >= Math.max(joined * largest, 1));
  return { leaf, share: largest / leaf.length, rival: second / Math.max(largest, 1) };
}

function extent(leaf, side, placeOf, margin) {
  const filled = new Uint8Array(side);
  leaf.forEach((inside, at) => (filled[placeOf(at)] |= inside));
  return [Math.max(filled.indexOf(1) / side - margin, 0), Math.min((filled.lastIndexOf(1) + 1) / side + margin, 1)];
}

export async function measure(photo, lookAt, { rules, reasons }) {
  const unsure = (doubt) => ({ status: "unsure", doubt, reason: reasons[doubt] });
  const pixelsOf = (across, down, box) => cutOut(photo.resized(across, down, box), across, 0, 0, across, down);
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
  const area = Math.min(rules.leaf_pixels / (share * width * height), rules.most_pixels / (sides[0] * sides[1]));
  const [across, down] = sides.map((edge) => Math.min(Math.max(Math.round((edge * area ** 0.5) / rules.side_step), 2), 64) * rules.side_step);
  const second = await lookAt(pixelsOf(across, down, box), across, down);
  const { leaf, share: found } = mainLeaf(second.leaf, across, rules.second_leaf);
  if (!found) return unsure("no_leaf");
  const lesion = leaf.map((inside, at) => inside && second.lesion[at] > rules.lesion);
  const total = (mask) => mask.reduce((sum, inside) => sum + inside, 0);
  return {
    status: "ok",
    severity: Math.round((1e4 * total(lesion)) / total(leaf)) / 100,
    lesions: regionsOf(lesion, across).areas.filter((size) => size >= rules.least_lesion_pixels).length,
    mask: { leaf, lesion, across, down, box: [left, top, right, bottom] },
  };
}

export function outline(canvas, mask, colours) {
  const { across, down, box: [left, top, right, bottom] } = mask;
  const lines = new ImageData(across, down);
  for (const [part, colour] of Object.entries(colours)) {
    const inside = mask[part];
    const borders = (at) => inside[at - 1] || inside[at + 1] || inside[at - across] || inside[at + across];
    inside.forEach((own, at) => !own && borders(at) && lines.data.set([...colour, 255], 4 * at));
  }
  const layer = Object.assign(document.createElement("canvas"), { width: across, height: down });
  layer.getContext("2d").putImageData(lines, 0, 0);
  const { width, height } = canvas;
  canvas.getContext("2d").drawImage(layer, left * width, top * height, (right - left) * width, (bottom - top) * height);
}
