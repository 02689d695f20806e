// A file as the pixels that photos.py would give. A canvas has no filter like Pillow's.
import { drawn } from "./pictures.js";

const MOST_CANVAS_PIXELS = 16e6; // Safari's limit.

// As Pillow decodes a large JPEG: at a half, a quarter or an eighth, and no smaller than needed.
function firstScale(width, height, side, isJpeg) {
  let scale = 1;
  while (isJpeg && scale > 1 / 8 && (Math.min(width, height) * scale) / 2 >= side) scale /= 2;
  while (width * height * scale ** 2 > MOST_CANVAS_PIXELS) scale /= 2;
  return scale;
}

// Pillow's bilinear filter along each row: a triangle that widens with the shrinking.
// The result is transposed, so that a second call does the columns.
function resizedRows(source, width, height, newWidth) {
  const result = new Uint8ClampedArray(4 * newWidth * height);
  const step = width / newWidth;
  const reach = Math.max(step, 1);
  for (let x = 0; x < newWidth; x++) {
    const centre = (x + 0.5) * step;
    const first = Math.max(Math.trunc(centre - reach + 0.5), 0);
    const length = Math.min(Math.trunc(centre + reach + 0.5), width) - first;
    const weights = Float64Array.from({ length }, (_, i) => Math.max(1 - Math.abs(first + i + 0.5 - centre) / reach, 0));
    const total = weights.reduce((sum, weight) => sum + weight);
    for (let y = 0; y < height; y++) {
      for (let channel = 0; channel < 3; channel++) {
        let sum = 0;
        for (let i = 0; i < length; i++) sum += weights[i] * source[4 * (y * width + first + i) + channel];
        result[4 * (x * height + y) + channel] = Math.round(sum / total);
      }
    }
  }
  return result;
}

export async function readPixels(file, { size, stretch }) {
  const isJpeg = new Uint8Array(await file.slice(0, 2).arrayBuffer()).join() === "255,216";
  const canvas = await drawn(file, (width, height) => firstScale(width, height, stretch, isJpeg)).catch(() => {
    throw new Error("The file is damaged, or not a kind of photo that this browser opens. JPEG always works.");
  });
  const { width, height } = canvas;
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  const square = resizedRows(resizedRows(data, width, height, stretch), height, stretch, stretch);
  const start = Math.floor((stretch - size) / 2);
  const pixels = new Uint8Array(3 * size * size);
  for (let y = 0; y < size; y++) {
    for (let x = 0; x < size; x++) {
      const from = 4 * ((y + start) * stretch + x + start);
      pixels.set(square.subarray(from, from + 3), 3 * (y * size + x));
    }
  }
  return pixels;
}
