// A photo on a canvas, and the heat map that lies over it.
const PICTURE_SIDE = 720;
const HEAT_SIDE = 240;
// For each EXIF orientation from 1: the transform that sets a square of side 1 upright.
const UPRIGHT = [[1, 0, 0, 1, 0, 0], [-1, 0, 0, 1, 1, 0], [-1, 0, 0, -1, 1, 1], [1, 0, 0, -1, 0, 1], [0, 1, 1, 0, 0, 0], [0, 1, -1, 0, 1, 0], [0, -1, -1, 0, 1, 1], [0, -1, 1, 0, 0, 1]];

// Some browsers ignore a WebP's orientation. So it is taken out of the file, and applied by us.
async function withoutWebpTurn(file) {
  if ((await file.slice(8, 12).text()) !== "WEBP") return [file, 1];
  const view = new DataView(await file.arrayBuffer());
  for (let at = 12; at + 8 < view.byteLength; at += 8 + 2 * Math.ceil(view.getUint32(at + 4, true) / 2)) {
    if (view.getUint32(at) !== 0x45584946) continue; // "EXIF"
    const start = at + 8 + 6 * (view.getUint32(at + 8) === 0x45786966); // "Exif"
    const little = view.getUint16(start) === 0x4949;
    const table = start + view.getUint32(start + 4, little);
    for (let left = view.getUint16(table, little), entry = table + 2; left--; entry += 12) {
      if (view.getUint16(entry, little) !== 274) continue;
      const orientation = view.getUint16(entry + 8, little);
      view.setUint16(entry + 8, 1, little);
      return [new Blob([view]), UPRIGHT[orientation - 1] ? orientation : 1];
    }
  }
  return [file, 1];
}

// Upright, on white, and scaled by what `scaleOf` gives for its width and height.
export async function drawn(file, scaleOf) {
  const [plain, orientation] = await withoutWebpTurn(file).catch(() => [file, 1]);
  const bitmap = await createImageBitmap(plain);
  const sides = orientation > 4 ? [bitmap.height, bitmap.width] : [bitmap.width, bitmap.height];
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = sides.map((side) => Math.ceil(side * scaleOf(...sides)));
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.scale(canvas.width, canvas.height);
  context.transform(...UPRIGHT[orientation - 1]);
  context.drawImage(bitmap, 0, 0, 1, 1);
  bitmap.close();
  return canvas;
}

export function jpegOf(photo, drawOver) {
  const canvas = document.createElement("canvas");
  const scale = Math.min(PICTURE_SIDE / Math.max(photo.width, photo.height), drawOver ? Infinity : 1);
  [canvas.width, canvas.height] = [photo.width, photo.height].map((side) => Math.ceil(side * scale));
  canvas.getContext("2d").drawImage(photo, 0, 0, canvas.width, canvas.height);
  drawOver?.(canvas);
  return new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.85));
}

// Lines of equal heat, which hide no mark.
export function drawHeat(canvas, rows, framing, { contours, line_colour }) {
  const between = (position, cells) => {
    const place = Math.min(Math.max(((position + 0.5) * cells) / HEAT_SIDE - 0.5, 0), cells - 1);
    return [Math.floor(place), Math.ceil(place), place % 1];
  };
  const columns = Array.from({ length: HEAT_SIDE }, (_, x) => between(x, rows[0].length));
  const wide = rows.map((row) => columns.map(([left, right, across]) => row[left] * (1 - across) + row[right] * across));
  const heat = columns.map((_, y) => {
    const [above, below, down] = between(y, rows.length);
    return wide[above].map((level, x) => level * (1 - down) + wide[below][x] * down);
  });
  const image = new ImageData(HEAT_SIDE, HEAT_SIDE);
  for (const [level, width] of contours) {
    const hot = (y, x) => heat[y]?.[x] > level;
    for (let y = 0; y < HEAT_SIDE; y++) {
      for (let x = 0; x < HEAT_SIDE; x++) {
        const borders = !hot(y, x) && (hot(y - width, x) || hot(y + width, x) || hot(y, x - width) || hot(y, x + width));
        if (borders) image.data.set([...line_colour, 255], 4 * (y * HEAT_SIDE + x));
      }
    }
  }
  canvas.width = canvas.height = HEAT_SIDE;
  canvas.getContext("2d").putImageData(image, 0, 0);
  const seen = (100 * framing.size) / framing.stretch;
  canvas.style.width = canvas.style.height = `${seen}%`;
  canvas.style.left = canvas.style.top = `${(100 - seen) / 2}%`;
}
