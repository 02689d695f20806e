// web/page_content.py writes rules.js, from the constants that Python itself uses.
export const RULES: {
  reasons: Record<string, string>;
  summaries: Record<string, string>;
  severity_reasons: Record<string, string>;
  nothing_seen: (string | undefined)[];
  top_count: number;
  zoom: number;
  most_windows: number;
  least_detail: number;
  recognised: number;
  contours: [level: number, width: number][];
  line_colour: number[];
  legend: string;
  caveat: string;
};
