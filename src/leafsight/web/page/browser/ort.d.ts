// As much of onnxruntime-web as the app uses. The export adds ort.js itself.
export const env: { wasm: { numThreads?: number; proxy?: boolean; wasmBinary?: Uint8Array } };

export class Tensor {
  constructor(type: "uint8", data: Uint8Array, dims: number[]);
}

export class InferenceSession {
  static create(model: Uint8Array): Promise<InferenceSession>;
  run(inputs: Record<string, Tensor>): Promise<Record<string, Output>>;
}
