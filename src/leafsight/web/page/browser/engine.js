// Diagnosing in the browser, with ONNX Runtime's WebAssembly build.
import * as closer from "./closer.js";
import { install } from "./install.js";
import * as ort from "./ort.js";
import { cutOut, decode } from "./pixels.js";
import { verdict } from "./verdicts.js";

export const privacy = "Photos never leave this device.";

async function fetched(name) {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name}: ${response.status}`);
  return response;
}

const bytes = async (name) => new Uint8Array(await (await fetched(name)).arrayBuffer());

// As in Grad-CAM: only evidence for the class, with the strongest at 1.
function heatRows({ dims: [, , height, width], data }, index) {
  const cells = data.subarray(index * height * width, (index + 1) * height * width);
  const highest = Math.max(...cells);
  const floor = highest > 0 ? 0 : Math.min(...cells);
  const scaled = Array.from(cells, (cell) => Math.max(cell - floor, 0) / (highest - floor || 1));
  return Array.from({ length: height }, (_, row) => scaled.slice(row * width, (row + 1) * width));
}

export async function startEngine({ report, isIdle }) {
  report("Loading the model…");
  const about = await (await fetched("about.json")).json();
  const [runtime, model] = await Promise.all([bytes("ort.wasm"), bytes(about.file)]);
  // More threads need headers that a plain static host does not send.
  Object.assign(ort.env.wasm, { numThreads: 1, wasmBinary: runtime });
  const session = await ort.InferenceSession.create(model);
  install(report, isIdle);

  const { size, stretch } = about.framing;

  async function read(pixels) {
    const outputs = await session.run({ pixels: new ort.Tensor("uint8", pixels, [1, size, size, 3]) });
    const reading = { probabilities: Array.from(outputs.probabilities.data), heatmaps: outputs.heatmaps };
    for (const name of ["novelty", "brightness", "sharpness", "sickness"]) reading[name] = outputs[name]?.data[0];
    return reading;
  }

  async function diagnose(file, crop) {
    const { zoom, least_detail } = about.rules;
    const least = about.thresholds.closer_look ? Math.round(least_detail * stretch) : stretch;
    const [photo, margin] = [await decode(file, least), Math.floor((stretch - size) / 2)];
    let reading = await read(cutOut(photo.stretched(stretch), stretch, margin, margin, size));
    let [result, corner] = [verdict(reading, about, crop)];
    if (about.thresholds.closer_look && photo.shorterSide >= least && reading.heatmaps && closer.isDue(result)) {
      const detail = photo.stretched(zoom * stretch);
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
    return result;
  }

  return { about, diagnose };
}
