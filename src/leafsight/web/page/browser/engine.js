// Diagnosing in the browser, with ONNX Runtime's WebAssembly build.
import { install } from "./install.js";
import * as ort from "./ort.js";
import { readPixels } from "./pixels.js";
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

  async function diagnose(file, crop) {
    const { size } = about.framing;
    const pixels = new ort.Tensor("uint8", await readPixels(file, about.framing), [1, size, size, 3]);
    const outputs = await session.run({ pixels });
    const reading = { probabilities: Array.from(outputs.probabilities.data) };
    for (const name of ["novelty", "brightness", "sharpness"]) reading[name] = outputs[name].data[0];
    const result = verdict(reading, about, crop);
    if (outputs.heatmaps) result.heat = heatRows(outputs.heatmaps, about.labels.indexOf(result.label));
    return result;
  }

  return { about, diagnose };
}
