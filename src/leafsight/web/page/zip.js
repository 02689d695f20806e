// A ZIP file without compression, which photos do not need. Its offsets have 64 bits, for trips past 4 GB.
const CRC_TABLE = Int32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});
const [VERSION, UTF8_NAMES, FIRST_DAY, IN_64_BITS] = [45, 0x800, 0x21, 0xffffffff];

function crc32(bytes) {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}

// Each field is its width in bytes and its value, little end first.
const packed = (...fields) =>
  Uint8Array.from(fields.flatMap(([width, value]) => Array.from({ length: width }, (_, i) => Math.floor(value / 256 ** i) % 256)));

export async function zip(files) {
  const [parts, directory] = [[], []];
  let offset = 0;
  for (const [path, blob] of files) {
    const name = new TextEncoder().encode(path);
    const crc = crc32(new Uint8Array(await blob.arrayBuffer()));
    const shared = [[2, VERSION], [2, UTF8_NAMES], [2, 0], [2, 0], [2, FIRST_DAY], [4, crc], [4, blob.size], [4, blob.size], [2, name.length]];
    const header = packed([4, 0x04034b50], ...shared, [2, 0]);
    parts.push(header, name, blob);
    directory.push(packed([4, 0x02014b50], [2, VERSION], ...shared, [2, 12], [10, 0], [4, IN_64_BITS]), name, packed([2, 1], [2, 8], [8, offset]));
    offset += header.length + name.length + blob.size;
  }
  const [size, count] = [new Blob(directory).size, files.length];
  const end = [
    packed([4, 0x06064b50], [8, 44], [2, VERSION], [2, VERSION], [8, 0], [8, count], [8, count], [8, size], [8, offset]),
    packed([4, 0x07064b50], [4, 0], [8, offset + size], [4, 1]),
    packed([4, 0x06054b50], [4, 0], [2, Math.min(count, 0xffff)], [2, Math.min(count, 0xffff)], [4, size], [4, Math.min(offset, IN_64_BITS)], [2, 0]),
  ];
  return new Blob([...parts, ...directory, ...end], { type: "application/zip" });
}
