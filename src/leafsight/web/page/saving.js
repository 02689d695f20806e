// The trip as files: results with the command line's columns, and the export that `leafsight survey` reads.
import { csvFile } from "./csv.js";
import { plantVerdict, verdictOf } from "./trip.js";
import { zip } from "./zip.js";

const RESULT_COLUMNS = "path status label confidence reason health crop shortlist summary block plant found severity lesions".split(" ");
const TRIP_COLUMNS = "path block plant crop time latitude longitude correction".split(" ");

function download(name, blob) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 600_000);
}

export function saveResults(trip, about) {
  const rows = trip.byPlant.flatMap(([{ block, number: plant }, photos]) => {
    const own = photos.map((photo) => ({ ...verdictOf(photo, about), severity: photo.severity?.severity, lesions: photo.severity?.lesions }));
    if (photos.length > 1) own.push({ ...plantVerdict(photos, about), path: "all photos together" });
    return own.map((row) => ({ ...row, block, plant }));
  });
  download("leafsight.csv", csvFile(RESULT_COLUMNS, rows));
}

// A name that every file system takes. The true one is in trip.csv.
const fileName = (text) => [...text.replace(/[^\p{L}\p{N}._-]+/gu, "_").replace(/^[._-]+/, "")].slice(-50).join("");

export async function exportTrip(trip) {
  const [rows, files] = [[], []];
  for (const [plant, photos] of trip.byPlant) {
    const block = plant.block || "unnamed";
    for (const photo of photos) {
      const path = `block-${fileName(block).replaceAll(".", "_")}/${plant.number}/${photo.id}-${fileName(photo.name)}`;
      rows.push({ path, block, plant: plant.number, crop: plant.crop, time: photo.time, ...photo.position, correction: photo.correction });
      files.push([path, await trip.blob(photo, "file")]);
    }
  }
  download(`trip-${rows[0].time.slice(0, 10)}.zip`, await zip([["trip.csv", csvFile(TRIP_COLUMNS, rows)], ...files]));
}
