// A photo's preview, and the heat map that lies over it.
const PREVIEW_SIDE = 720;
const HEAT_SIDE = 112;

// Upright, on white, and scaled by what `scaleOf` gives for its width and height.
export async function drawn(file, scaleOf) {
  const bitmap = await createImageBitmap(file);
  const scale = scaleOf(bitmap.width, bitmap.height);
  const canvas = document.createElement("canvas");
  canvas.width = Math.ceil(bitmap.width * scale);
  canvas.height = Math.ceil(bitmap.height * scale);
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  bitmap.close();
  return canvas;
}

// Null for a format that the server reads and this browser does not.
export async function preview(file) {
  try {
    const canvas = await drawn(file, (width, height) => PREVIEW_SIDE / Math.max(width, height));
    return URL.createObjectURL(await new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.85)));
  } catch {
    return null;
  }
}

export function drawHeat(canvas, rows, about) {
  const image = new ImageData(HEAT_SIDE, HEAT_SIDE);
  const between = (position, cells) => {
    const place = Math.min(Math.max(((position + 0.5) * cells) / HEAT_SIDE - 0.5, 0), cells - 1);
    return [Math.floor(place), Math.ceil(place), place % 1];
  };
  for (let y = 0; y < HEAT_SIDE; y++) {
    const [above, below, down] = between(y, rows.length);
    for (let x = 0; x < HEAT_SIDE; x++) {
      const [left, right, across] = between(x, rows[0].length);
      const along = (row) => row[left] * (1 - across) + row[right] * across;
      const level = Math.round(255 * (along(rows[above]) * (1 - down) + along(rows[below]) * down));
      image.data.set(about.rules.heat_colours.slice(4 * level, 4 * level + 4), 4 * (y * HEAT_SIDE + x));
    }
  }
  canvas.width = canvas.height = HEAT_SIDE;
  canvas.getContext("2d").putImageData(image, 0, 0);
  const seen = (100 * about.framing.size) / about.framing.stretch;
  canvas.style.width = canvas.style.height = `${seen}%`;
  canvas.style.left = canvas.style.top = `${(100 - seen) / 2}%`;
}
