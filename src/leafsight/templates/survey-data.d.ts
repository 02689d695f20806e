// What survey.js is given. Only the type checker reads this.

// The report puts csv.js in the same script.
declare const csvFile: typeof import("./csv.js").csvFile;
declare const download: typeof import("./csv.js").download;

/** From `_photo_data` in surveying/report.py. */
interface ReportedPhoto {
  path: string;
  file: string;
  kind: string;
  title: string;
  remark: string;
  shortlist: string[];
  correction: string | null;
}

interface ReportedPlant {
  block: string;
  name: string;
  health: string;
  has: Record<string, true | null>;
  photos: ReportedPhoto[];
}

interface SurveyData {
  trip: string;
  names: Record<string, string>;
  usual: string[];
  plants: ReportedPlant[];
}
