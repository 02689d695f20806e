// The photos in what was dropped on the page, with the blocks and plants that its folders name.

const PHOTO = /\.(jpe?g|jfif|png|webp|avif|hei[cf]|hif|tiff?|bmp|gif)$/i;
const HIDDEN = /^(\.|__MACOSX$)/;

/** @typedef {{ incoming: Incoming[], unopened: string[] }} Dropped */

/**
 * As in `leafsight survey`, the last folder is the plant and those above it name the block. A
 * dropped folder is itself the block only where it holds no block.
 * @type {(folders: string[]) => { block: string, plant?: string }}
 */
function placeOf(folders) {
  const names = folders.map((name) => name.trim() || "_");
  if (names.length === 1) return { block: names[0] };
  const blocks = names.length === 2 ? names.slice(0, 1) : names.slice(1, -1);
  return { block: blocks.join("/"), plant: names.at(-1) };
}

/** @type {(folder: FileSystemDirectoryEntry) => Promise<FileSystemEntry[]>} */
async function entriesOf(folder) {
  const reader = folder.createReader();
  /** @type {FileSystemEntry[]} */
  const entries = [];
  for (;;) {
    // Each call gives only some of them.
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) break;
    entries.push(...some);
  }
  return entries
    .filter(({ name, isDirectory }) => !HIDDEN.test(name) && (isDirectory || PHOTO.test(name)))
    .sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
}

/** @type {(entry: FileSystemEntry, folders: string[], dropped: Dropped) => Promise<void>} */
async function gather(entry, folders, dropped) {
  try {
    if (entry.isDirectory) {
      const children = await entriesOf(/** @type {FileSystemDirectoryEntry} */ (entry));
      for (const child of children) await gather(child, [...folders, entry.name], dropped);
    } else {
      const own = /** @type {FileSystemFileEntry} */ (entry);
      const file = await new Promise((resolve, reject) => own.file(resolve, reject));
      dropped.incoming.push({ file, ...placeOf(folders) });
    }
  } catch {
    dropped.unopened.push(entry.name);
  }
}

/** @type {(transfer: DataTransfer) => Promise<Dropped>} */
export async function droppedPhotos(transfer) {
  // The items are gone after the first wait.
  const items = [...transfer.items].map((item) => ({
    entry: item.webkitGetAsEntry(),
    file: item.getAsFile(),
  }));
  /** @type {Dropped} */
  const dropped = { incoming: [], unopened: [] };
  for (const { entry, file } of items) {
    if (entry?.isDirectory) await gather(entry, [], dropped);
    else if (file) dropped.incoming.push({ file });
  }
  return dropped;
}
