// A file as the pixels that photos/decoding.py would give. A canvas has no filter like Pillow's.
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

// A square of RGB pixels out of a larger square of RGBA ones.
export function cutOut(square, side, top, left, size) {
  const pixels = new Uint8Array(3 * size * size);
  for (let y = 0; y < size; y++) {
    for (let x = 0; x < size; x++) {
      const from = 4 * ((y + top) * side + x + left);
      pixels.set(square.subarray(from, from + 3), 3 * (y * size + x));
    }
  }
  return pixels;
}

// The photo with at least `least` pixels along each side if it has them, to be stretched to any square.
export async function decode(file, least) {
  const isJpeg = new Uint8Array(await file.slice(0, 2).arrayBuffer()).join() === "255,216";
  const canvas = await drawn(file, (width, height) => firstScale(width, height, least, isJpeg)).catch(() => {
    throw new Error("The file is damaged, or not a kind of photo that this browser opens. JPEG always works.");
  });
  const { width, height } = canvas;
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  return {
    shorterSide: Math.min(width, height),
    stretched: (side) => resizedRows(resizedRows(data, width, height, side), height, side, side),
  };
}
