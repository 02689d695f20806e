// A ZIP file without compression, which photos do not need. Offsets have 64 bits, for large trips.

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let value = byte;
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});
const VERSION = 45;
// `unzip` reads the names in a file made by MS-DOS in an old code page, whatever the flags say.
const MADE_BY_UNIX = 0x300 + VERSION;
const PLAIN_FILE = 0o100644 * 0x10000;
const UTF8_NAMES = 0x800;
const FIRST_DAY = 0x21;
const IN_64_BITS = 0xffffffff;

/** @type {(bytes: Uint8Array) => number} */
export function crc32(bytes) {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}

/**
 * A field of that many bytes, little end first.
 * @type {(width: number) => (value: number) => number[]}
 */
const field = (width) => (value) =>
  Array.from({ length: width }, (_, place) => Math.floor(value / 256 ** place) % 256);
const [u16, u32, u64] = [2, 4, 8].map(field);

/** @type {(...fields: number[][]) => Uint8Array<ArrayBuffer>} */
const packed = (...fields) => Uint8Array.from(fields.flat());

export class Zip {
  /** @type {BlobPart[]} */
  #members = [];
  /** @type {BlobPart[]} */
  #directory = [];
  #count = 0;
  #offset = 0;

  /**
   * A blob that cannot be read throws, and leaves the rest whole.
   * @param {string} path
   * @param {Blob} blob
   */
  async add(path, blob) {
    const crc = crc32(new Uint8Array(await blob.arrayBuffer()));
    const name = new TextEncoder().encode(path);
    const form = [VERSION, UTF8_NAMES, 0, 0, FIRST_DAY].flatMap(u16);
    const shared = [...form, ...[crc, blob.size, blob.size].flatMap(u32), ...u16(name.length)];
    const header = packed(u32(0x04034b50), shared, u16(0));
    const offsetField = packed(u16(1), u16(8), u64(this.#offset));
    const lengths = [offsetField.length, 0, 0, 0].flatMap(u16);
    const start = [...u32(0x02014b50), ...u16(MADE_BY_UNIX)];
    const entry = packed(start, shared, lengths, u32(PLAIN_FILE), u32(IN_64_BITS));
    this.#members.push(header, name, blob);
    this.#directory.push(entry, name, offsetField);
    this.#count++;
    this.#offset += header.length + name.length + blob.size;
  }

  finished() {
    const [count, offset] = [this.#count, this.#offset];
    const directory = new Blob(this.#directory);
    const { size } = directory;
    const versions = [MADE_BY_UNIX, VERSION].flatMap(u16);
    const totals = [0, count, count, size, offset].flatMap(u64);
    const longEnd = packed(u32(0x06064b50), u64(44), versions, totals);
    const locator = packed(u32(0x07064b50), u32(0), u64(offset + size), u32(1));
    const shortCount = u16(Math.min(count, 0xffff));
    const shortOffset = u32(Math.min(offset, IN_64_BITS));
    const end = packed(
      u32(0x06054b50),
      u32(0),
      shortCount,
      shortCount,
      u32(size),
      shortOffset,
      u16(0),
    );
    return new Blob([...this.#members, directory, longEnd, locator, end], {
      type: "application/zip",
    });
  }
}
