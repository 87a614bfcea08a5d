// The match's read-only data, such as its map, which the server sends once.
import { MalformedError, Reader, viewOf } from "./bytes.js";
import { Audience, Flag, Kind, Role, Shape, unpackMember } from "./schema.js";

/** @import { Layout, Member, Schema } from "./schema.js" */

const MOST_BYTES = 64 << 20;
const TYPED_ARRAYS = {
  [Kind.BOOL]: Uint8Array,
  [Kind.I8]: Int8Array,
  [Kind.U8]: Uint8Array,
  [Kind.I16]: Int16Array,
  [Kind.U16]: Uint16Array,
  [Kind.I32]: Int32Array,
  [Kind.U32]: Uint32Array,
};

/**
 * A layer may have millions of tiles, so a span of small integers, bools or enums is a typed array.
 * @param {Member} span
 * @param {number} count
 * @param {Reader} reader
 */
function readSpan(span, count, reader) {
  const bytes = reader.take(count * span.elementSize);
  const TypedArray = TYPED_ARRAYS[/** @type {keyof TYPED_ARRAYS} */ (span.kind)];
  if (TypedArray) return new TypedArray(bytes.slice().buffer);
  if (count && !span.elementSize) throw new MalformedError(`${span.name} has items of no size`);
  return unpackMember({ ...span, shape: Shape.ARRAY, capacity: count }, bytes, Audience.ALL);
}

/**
 * @param {Layout} layout
 * @param {Reader} reader
 */
function readValue(layout, reader) {
  const fields = reader.take(layout.size);
  return Object.fromEntries(
    layout.members.map((member) => [
      member.name,
      member.shape === Shape.SPAN
        ? readSpan(member, viewOf(fields).getUint32(member.offset, true), reader)
        : unpackMember(member, fields.subarray(member.offset), Audience.ALL),
    ]),
  );
}

/** Gathers the server's chunks. What has arrived outlasts a reconnection. */
export class DataReceiver {
  /** @type {Record<string, Record<string, any>> | null} By type name, once it has all come. */
  values = null;
  /** How many of its bytes have come. */
  received = 0;
  #bytes;
  #types;

  /**
   * @param {Schema} schema
   * @param {number} size
   * @param {string} hash
   */
  constructor(schema, size, hash) {
    if (!(size >= 0 && size <= MOST_BYTES)) throw new MalformedError("its data is too large");
    this.size = size;
    this.hash = hash;
    this.#bytes = new Uint8Array(size);
    this.#types = schema.types.filter(
      (type) => type.role === Role.DATA && !(type.flags & Flag.HIDDEN),
    );
    if (!size) this.values = {};
  }

  /** @param {Uint8Array} chunk */
  take(chunk) {
    if (this.values || chunk.length > this.size - this.received)
      throw new MalformedError("its data is longer than was announced");
    this.#bytes.set(chunk, this.received);
    this.received += chunk.length;
    if (this.received < this.size) return;
    const reader = new Reader(this.#bytes);
    this.values = Object.fromEntries(this.#types.map((type) => [type.name, readValue(type, reader)]));
    this.#bytes = new Uint8Array(0);
  }
}
