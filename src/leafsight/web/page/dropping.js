// The photos in what was dropped on the page, folders included.
const PHOTO = /\.(jpe?g|jfif|png|webp|avif|hei[cf]|hif|tiff?|bmp|gif)$/i;
const called = (entry, method) => new Promise((resolve, reject) => entry[method](resolve, reject));

async function filesIn(entry) {
  if (entry.isFile) return [await called(entry, "file")];
  const [reader, entries, files] = [entry.createReader(), [], []];
  // Each call gives only some of them.
  for (let some; (some = await called(reader, "readEntries")).length; ) entries.push(...some);
  entries.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  for (const child of entries) {
    if (!child.name.startsWith(".") && (child.isDirectory || PHOTO.test(child.name))) files.push(...(await filesIn(child)));
  }
  return files;
}

export async function droppedFiles(transfer) {
  // The items are gone after the first wait.
  const items = [...transfer.items].filter((item) => item.kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  return (await Promise.all(items.map(([entry, file]) => (entry?.isDirectory ? filesIn(entry) : [file])))).flat();
}
