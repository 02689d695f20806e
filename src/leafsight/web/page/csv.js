// Results as a file, with the command line's columns.
const COLUMNS = ["path", "status", "label", "confidence", "reason", "health", "crop", "shortlist", "summary"];
const FORMULA = /^'*\s*[=+\-@\t\r]/;

function cell(value) {
  if (Array.isArray(value)) return cell(value.join("; "));
  if (typeof value !== "string") return value ?? "";
  return `"${FORMULA.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

export function saveCsv(results) {
  const rows = [COLUMNS, ...results.map((result) => COLUMNS.map((name) => cell(result[name])))];
  // Without the mark at the start, Excel misreads accents.
  const text = `\ufeff${rows.map((row) => row.join(",")).join("\r\n")}\r\n`;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = "leafsight.csv";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
