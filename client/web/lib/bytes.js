// Cursors over bytes. Reading past the end throws a MalformedError.

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder = new TextEncoder();

/** The fault of whoever sent the bytes. */
export class MalformedError extends RangeError {}

/** @param {Uint8Array} bytes */
export function viewOf(bytes) {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** @param {Uint8Array} bytes */
export function decodeText(bytes) {
  return decoder.decode(bytes);
}

/**
 * UTF-8, cut between characters.
 * @param {string} text
 * @param {number} [mostBytes]
 */
export function encodeText(text, mostBytes = 3 * text.length) {
  const bytes = new Uint8Array(mostBytes);
  return bytes.subarray(0, encoder.encodeInto(text, bytes).written);
}

export class Reader {
  offset = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  get left() {
    return this.bytes.length - this.offset;
  }

  /** @param {number} count */
  take(count) {
    if (count > this.left) throw new MalformedError("the message ends too soon");
    return this.bytes.subarray(this.offset, (this.offset += count));
  }

  u8() {
    return this.take(1)[0];
  }

  u16() {
    return viewOf(this.take(2)).getUint16(0, true);
  }

  bigVarint() {
    let value = 0n;
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const byte = this.u8();
      value |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw new MalformedError("a varint is too long");
  }

  /** Exact up to 2^53. */
  varint() {
    return Number(this.bigVarint());
  }

  zigzag() {
    const bits = this.bigVarint();
    return (bits >> 1n) ^ -(bits & 1n);
  }

  text() {
    return decodeText(this.take(this.varint()));
  }

  /**
   * Reads `count` items, each of which takes at least a byte.
   * @template T
   * @param {number} count
   * @param {(place: number) => T} read
   */
  items(count, read) {
    if (count > this.left) throw new MalformedError("a count is larger than the message");
    return Array.from({ length: count }, (_, place) => read(place));
  }
}

export class Writer {
  /** @type {number[]} */
  #bytes = [];

  /** @param {Iterable<number>} bytes */
  put(bytes) {
    for (const byte of bytes) this.#bytes.push(byte);
    return this;
  }

  /** @param {number} value a whole number from 0 to 2^53 */
  varint(value) {
    for (; value >= 0x80; value = Math.floor(value / 0x80)) this.#bytes.push((value % 0x80) | 0x80);
    return this.put([value]);
  }

  finish() {
    return Uint8Array.from(this.#bytes);
  }
}
