// MessagePack, for control messages. The page loads nothing from elsewhere and is built with no
// bundler, so it cannot take this from a package.
import { MalformedError, Reader, Writer, decodeText, encodeText, viewOf } from "./bytes.js";

/** @typedef {Record<string, string | number | boolean | Uint8Array | undefined>} FlatMap */

const MOST_DEPTH = 16;

/**
 * A map of at most 15 keys, whose numbers are whole. Null and undefined values are left out.
 * @param {FlatMap} map
 */
export function encode(map) {
  const entries = Object.entries(map).filter(([, value]) => (value ?? null) !== null);
  const out = new Writer().put([0x80 | entries.length]);
  for (const value of entries.flat())
    if (typeof value === "boolean") out.put([value ? 0xc3 : 0xc2]);
    else if (typeof value === "number") writeInteger(out, value);
    else if (typeof value === "string") writeSized(out, 0xdb, encodeText(value));
    else if (value) writeSized(out, 0xc6, value);
  return out.finish();
}

/**
 * @param {Writer} out
 * @param {number} value
 */
function writeInteger(out, value) {
  if (value >= -32 && value < 128) return out.put([value & 0xff]);
  const bytes = new Uint8Array(8);
  viewOf(bytes).setBigInt64(0, BigInt(value));
  return out.put([value < 0 ? 0xd3 : 0xcf]).put(bytes);
}

/**
 * @param {Writer} out
 * @param {number} marker of a form with a 32-bit length
 * @param {Uint8Array} bytes
 */
function writeSized(out, marker, bytes) {
  const length = new Uint8Array(4);
  viewOf(length).setUint32(0, bytes.length);
  out.put([marker]).put(length).put(bytes);
}

/**
 * Integers that a number cannot hold come as BigInt, and extension values as null.
 * @param {Uint8Array} bytes
 * @returns {any}
 */
export function decode(bytes) {
  const reader = new Reader(bytes);
  const value = readValue(reader, 0);
  if (reader.left) throw new MalformedError("bytes follow the message");
  return value;
}

/**
 * @param {Reader} reader
 * @param {number} power the integer has 2^power bytes
 * @param {boolean} [signed]
 */
function readInteger(reader, power, signed = false) {
  const bits = reader.take(1 << power).reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  const value = signed ? BigInt.asIntN(8 << power, bits) : bits;
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/**
 * @param {Reader} reader
 * @param {number} depth
 * @returns {unknown}
 */
function readValue(reader, depth) {
  if (depth > MOST_DEPTH) throw new MalformedError("the message is nested too deeply");
  const next = () => readValue(reader, depth + 1);
  const size = (/** @type {number} */ power) => Number(readInteger(reader, power));
  const map = (/** @type {number} */ count) =>
    Object.fromEntries(reader.items(count, () => [next(), next()]));

  const marker = reader.u8();
  if (marker < 0x80) return marker;
  if (marker < 0x90) return map(marker - 0x80);
  if (marker < 0xa0) return reader.items(marker - 0x90, next);
  if (marker < 0xc0) return decodeText(reader.take(marker - 0xa0));
  if (marker === 0xc0) return null;
  if (marker === 0xc1) throw new MalformedError("0xc1 is not MessagePack");
  if (marker < 0xc4) return marker === 0xc3;
  if (marker < 0xc7) return reader.take(size(marker - 0xc4));
  if (marker < 0xca) return skip(reader, size(marker - 0xc7) + 1);
  if (marker === 0xca) return viewOf(reader.take(4)).getFloat32(0);
  if (marker === 0xcb) return viewOf(reader.take(8)).getFloat64(0);
  if (marker < 0xd4) return readInteger(reader, marker & 3, marker >= 0xd0);
  if (marker < 0xd9) return skip(reader, (1 << (marker - 0xd4)) + 1);
  if (marker < 0xdc) return decodeText(reader.take(size(marker - 0xd9)));
  if (marker < 0xde) return reader.items(size(marker - 0xdb), next);
  if (marker < 0xe0) return map(size(marker - 0xdd));
  return marker - 0x100;
}

/**
 * @param {Reader} reader
 * @param {number} count
 */
function skip(reader, count) {
  reader.take(count);
  return null;
}
