// CSV for spreadsheets, for the page and a survey's report: the twin of csv_line in support/text.py.
const FORMULA = /^'*\s*[=+\-@\t\r]/;

function csvCell(value) {
  if (Array.isArray(value)) return csvCell(value.join("; "));
  if (typeof value !== "string") return value ?? "";
  return `"${FORMULA.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

export function csvFile(columns, rows) {
  const lines = [columns, ...rows.map((row) => columns.map((name) => csvCell(row[name])))];
  // Without the mark at the start, Excel misreads accents.
  return new Blob([`\ufeff${lines.map((line) => line.join(",")).join("\r\n")}\r\n`], { type: "text/csv" });
}
