// Diagnosing in the browser, with ONNX Runtime's WebAssembly build.
import * as closer from "./closer.js";
import { install, keptBytes } from "./install.js";
import * as ort from "./ort.js";
import { cutOut, decode } from "./pixels.js";
import { measure, outline } from "./severity.js";
import { verdict } from "./verdicts.js";

export const privacy = "Photos leave this device only when you export them.";

// As in Grad-CAM: only evidence for the class, with the strongest at 1.
function heatRows({ dims: [, , height, width], data }, index) {
  const cells = data.subarray(index * height * width, (index + 1) * height * width);
  const highest = Math.max(...cells);
  const floor = highest > 0 ? 0 : Math.min(...cells);
  const scaled = Array.from(cells, (cell) => Math.max(cell - floor, 0) / (highest - floor || 1));
  return Array.from({ length: height }, (_, row) => scaled.slice(row * width, (row + 1) * width));
}

export async function startEngine({ report, offerUpdate }) {
  report("Loading the model…");
  const about = await (await fetch("about.json")).json();
  const [runtime, model] = await Promise.all([about.runtime, about.file].map(keptBytes));
  // Threads need the service worker's headers, so a first visit has one. The proxy keeps the page responsive.
  const numThreads = self.crossOriginIsolated ? Math.min(navigator.hardwareConcurrency, about.most_threads) : 1;
  Object.assign(ort.env.wasm, { numThreads, proxy: true, wasmBinary: runtime });
  const session = await ort.InferenceSession.create(model);
  install(report, offerUpdate);

  const { size, stretch } = about.framing;

  async function read(pixels) {
    const outputs = await session.run({ pixels: new ort.Tensor("uint8", pixels, [1, size, size, 3]) });
    const reading = { probabilities: Array.from(outputs.probabilities.data), heatmaps: outputs.heatmaps };
    for (const name of ["novelty", "brightness", "sharpness", "sickness", "recognition"]) reading[name] = outputs[name]?.data[0];
    return reading;
  }

  // The browser compiles the hot code after a first run, so that happens while the user finds a leaf.
  read(new Uint8Array(3 * size * size));

  async function diagnose(file, crop) {
    const { zoom, least_detail } = about.rules;
    const least = about.thresholds.closer_look ? Math.round(least_detail * stretch) : stretch;
    const [photo, margin] = [await decode(file, least), Math.floor((stretch - size) / 2)];
    let reading = await read(cutOut(photo.resized(stretch, stretch), stretch, margin, margin, size));
    let [result, corner] = [verdict(reading, about, crop)];
    if (about.thresholds.closer_look && Math.min(photo.width, photo.height) >= least && reading.heatmaps && closer.isDue(result, reading, about)) {
      const detail = photo.resized(zoom * stretch, zoom * stretch);
      for (const window of closer.windowsFor(result, reading, about, crop)) {
        const [top, left] = window.map((place) => Math.floor((place * size) / reading.heatmaps.dims[2]));
        const part = await read(cutOut(detail, zoom * stretch, top, left, size));
        const second = verdict(part, about, result.crop ?? crop);
        if (closer.decides(result, second)) [result, reading, corner] = [second, part, window];
        else if (closer.objects(result, part)) result = closer.notSurelyHealthy(result, about);
        if (corner || result.health !== "healthy") break;
      }
    }
    if (reading.heatmaps && result.doubt !== "no_leaf") {
      const rows = heatRows(reading.heatmaps, about.labels.indexOf(result.label));
      result.heat = corner ? closer.onWholePhoto(rows, corner, zoom) : rows;
    }
    return { result, picture: await photo.picture() };
  }

  let segmenter;
  async function look(pixels, width, height) {
    const outputs = await segmenter.run({ pixels: new ort.Tensor("uint8", pixels, [1, height, width, 3]) });
    return { leaf: outputs.leaf.data, lesion: outputs.lesion.data, plain: outputs.plain.data[0] };
  }

  async function severity(file) {
    segmenter ??= await ort.InferenceSession.create(await keptBytes(about.severity.file));
    const photo = await decode(file, about.severity.decoded_side);
    const { mask, ...result } = await measure(photo, look, about.severity);
    return { result, picture: mask && (await photo.picture((canvas) => outline(canvas, mask, about.severity.lines))) };
  }

  return { about, diagnose, severity };
}
