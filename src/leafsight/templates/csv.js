// CSV for spreadsheets, for the page and a survey's report: the twin of csv_line in
// support/text.py.
const FORMULA = /^'*\s*[=+\-@\t\r]/;
// Until its address is revoked, a browser cannot free the space of the photos in a download.
const DOWNLOAD_LASTS = 60_000;

/** @type {(value: unknown) => string} */
function csvCell(value) {
  if (Array.isArray(value)) return csvCell(value.join("; "));
  if (typeof value !== "string") return String(value ?? "");
  return `"${FORMULA.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

/** @type {(columns: string[], rows: Record<string, unknown>[]) => Blob} */
export function csvFile(columns, rows) {
  const lines = [columns, ...rows.map((row) => columns.map((name) => csvCell(row[name])))];
  const text = lines.map((line) => `${line.join(",")}\r\n`).join("");
  // Without the mark at the start, Excel misreads accents.
  return new Blob([`\ufeff${text}`], { type: "text/csv" });
}

/** @type {(name: string, file: Blob) => void} */
export function download(name, file) {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_LASTS);
}
