// The types of the engine that runs in the browser. Only the type checker reads this.

/** The graph's outputs for one photo. */
interface Reading {
  probabilities: number[];
  novelty: number;
  brightness: number;
  sharpness: number;
  sickness?: number;
  recognition?: number;
  heatmaps?: Output;
}

interface Output {
  dims: number[];
  data: Float32Array;
}

/** Left, top, right and bottom. */
type Box = number[];

interface Decoded {
  width: number;
  height: number;
  resized(across: number, down: number, box?: Box): Uint8ClampedArray;
  picture(drawOver?: (context: CanvasRenderingContext2D) => void): Promise<Blob | undefined>;
}

interface Mask {
  leaf: Uint8Array;
  lesion: Uint8Array;
  across: number;
  down: number;
  box: Box;
}

type Looker = (
  pixels: Uint8Array,
  width: number,
  height: number,
) => Promise<{ leaf: Float32Array; lesion: Float32Array; plain: number }>;

/** See `Rules` in segmentation/measuring.py. */
type SeverityRules = Record<
  | "lesion"
  | "plain"
  | "first_side"
  | "leaf_pixels"
  | "most_pixels"
  | "side_step"
  | "margin"
  | "least_leaf"
  | "least_leaf_pixels"
  | "second_leaf"
  | "least_lesion_pixels"
  | "least_brightness",
  number
>;

type LineColours = Record<"leaf" | "lesion", number[]>;

/** about.json, from web/offline.py. */
interface AboutApp extends About {
  file: string;
  runtime: string;
  most_threads: number;
  severity: { file: string; decoded_side: number; rules: SeverityRules; lines: LineColours };
}
