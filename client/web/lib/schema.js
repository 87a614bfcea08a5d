// A game's types, as the welcome gives them, and their packed values. Values are in the form of
// `lockstep dump`: fixed point is a decimal, 64-bit integers and entities are strings, and an enum
// is its value's name.
import { MalformedError, Reader, decodeText, encodeText, viewOf } from "./bytes.js";

export const Role = Object.freeze({
  STRUCT: 0,
  COMPONENT: 1,
  TRAIT: 2,
  SINGLETON: 3,
  SETTINGS: 4,
  INPUT: 5,
  ORDER: 6,
  EVENT: 7,
  DIFF: 8,
  NOTICE: 9,
  RESULT: 10,
  DATA: 11,
});
export const Kind = Object.freeze({
  BOOL: 1,
  I8: 2,
  U8: 3,
  I16: 4,
  U16: 5,
  I32: 6,
  U32: 7,
  I64: 8,
  U64: 9,
  FIXED: 10,
  F32: 11,
  F64: 12,
  ENTITY: 13,
  STRUCT: 14,
});
export const Shape = Object.freeze({ SINGLE: 0, ARRAY: 1, LIST: 2, TEXT: 3, SPAN: 4 });
export const Flag = Object.freeze({ ENABLEABLE: 1, OPTIONAL: 2, HIDDEN: 4 });
export const Audience = Object.freeze({ ALL: 0, OWNER: 1, SERVER: 2 });

const Option = {
  RANGE: 1,
  DEFAULT: 2,
  STEP: 3,
  AUDIENCE: 4,
  OWNER: 5,
  SEEN_BY: 6,
  HINT: 8,
  NAMES: 10,
  REWIND: 11,
};
const KIND_SIZES = [0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 4, 8, 8];
/** @type {Set<number>} */
const SIGNED = new Set([Kind.I8, Kind.I16, Kind.I32, Kind.I64, Kind.FIXED]);
const MOST_NESTING = 8;
const SCHEMA_FORMAT = 1; // The newest.
export const FIXED_ONE = 65536;

/**
 * @typedef {object} Member
 * @property {string} name
 * @property {string} hint
 * @property {string[]} names of an enum's values, and otherwise empty
 * @property {number} kind
 * @property {number} shape
 * @property {number} capacity
 * @property {number} offset packed, within its own type
 * @property {number} size
 * @property {number} elementSize
 * @property {Layout | null} nested
 * @property {number} audience
 * @property {boolean} isOwner
 * @property {boolean} isSeenBy
 * @property {boolean} isRewind
 * @property {boolean} hasRange
 * @property {bigint} least raw, as are the next three; without a range, the kind's own
 * @property {bigint} most
 * @property {bigint} initial
 * @property {bigint} step
 */

/**
 * @typedef {object} Layout
 * @property {number} id
 * @property {string} name
 * @property {number} role
 * @property {number} flags
 * @property {number} size packed
 * @property {Member[]} members
 */

/**
 * @typedef {object} Schema
 * @property {string} game
 * @property {string} hints
 * @property {number} rulesVersion
 * @property {number} tickRate
 * @property {number} maxPlayers
 * @property {string[]} jobs
 * @property {Layout[]} types by id
 */

/**
 * @param {Uint8Array} bytes
 * @returns {Schema}
 */
export function decodeSchema(bytes) {
  const reader = new Reader(bytes);
  const format = reader.varint();
  if (format < 1 || format > SCHEMA_FORMAT)
    throw new MalformedError("the schema is of an unknown format");
  const [game, hints] = [reader.text(), reader.text()];
  const [rulesVersion, tickRate, maxPlayers] = [reader.varint(), reader.varint(), reader.varint()];
  const jobs = reader.items(reader.varint(), () => reader.text());
  /** @type {Layout[]} All exist first, since a field may name a later one. */
  const types = reader.items(reader.varint(), (id) => {
    return { id, name: "", role: 0, flags: 0, size: -1, members: [] };
  });
  for (const type of types) {
    [type.name, type.role, type.flags] = [reader.text(), reader.varint(), reader.varint()];
    type.members = reader.items(reader.varint(), () => readMember(reader, types));
  }
  for (const type of types) measure(type, 0);
  return { game, hints, rulesVersion, tickRate, maxPlayers, jobs, types };
}

/**
 * @param {Reader} reader
 * @param {Layout[]} types
 * @returns {Member}
 */
function readMember(reader, types) {
  const name = reader.text();
  const [kind, shape, capacity] = [reader.varint(), reader.varint(), reader.varint()];
  const nested = kind === Kind.STRUCT ? types[reader.varint()] : null;
  if (!nested && !KIND_SIZES[kind]) throw new MalformedError(`${name} has an unknown type`);
  let hint = "";
  /** @type {string[]} */
  let names = [];
  /** @type {Map<number, bigint[]>} */
  const options = new Map();
  reader.items(reader.varint(), () => {
    const key = reader.varint();
    if (key === Option.HINT) hint = reader.text();
    else if (key === Option.NAMES) names = reader.text().split(" ").filter(Boolean);
    else options.set(key, [reader.zigzag(), reader.zigzag()]);
  });

  if (names.length && !options.has(Option.RANGE))
    options.set(Option.RANGE, [0n, BigInt(names.length - 1)]);
  const span = 1n << BigInt(8 * (KIND_SIZES[kind] ?? 0));
  const whole = SIGNED.has(kind) ? [-span / 2n, span / 2n - 1n] : [0n, span - 1n];
  const [least, most] = options.get(Option.RANGE) ?? (kind === Kind.BOOL ? [0n, 1n] : whole);
  return {
    name,
    hint,
    names,
    kind,
    shape,
    capacity,
    nested,
    least,
    most,
    offset: 0,
    size: 0,
    elementSize: 0,
    audience: Number(options.get(Option.AUDIENCE)?.[0] ?? Audience.ALL),
    isOwner: options.has(Option.OWNER),
    isSeenBy: options.has(Option.SEEN_BY),
    isRewind: options.has(Option.REWIND),
    hasRange: options.has(Option.RANGE),
    initial: options.get(Option.DEFAULT)?.[0] ?? clamp(0n, least, most),
    step: options.get(Option.STEP)?.[0] ?? 1n,
  };
}

/**
 * @param {Layout} type
 * @param {number} depth
 */
function measure(type, depth) {
  if (depth > MOST_NESTING) throw new MalformedError(`the type ${type.name} is nested too deeply`);
  if (type.size >= 0) return type.size;
  let size = 0;
  for (const member of type.members) {
    member.elementSize = member.nested
      ? measure(member.nested, depth + 1)
      : KIND_SIZES[member.kind];
    member.offset = size;
    const elements = member.shape === Shape.SPAN ? 0 : member.capacity;
    member.size = elements * member.elementSize + [0, 0, 4, 1, 4][member.shape];
    size += member.size;
  }
  return (type.size = size);
}

/**
 * @param {bigint} value
 * @param {bigint} least
 * @param {bigint} most
 */
function clamp(value, least, most) {
  if (value < least) return least;
  return value > most ? most : value;
}

/**
 * A raw bound or default of a member, in the units that its values have.
 * @param {Member} member
 * @param {bigint} raw
 */
export function inUnits(member, raw) {
  return Number(raw) / (member.kind === Kind.FIXED ? FIXED_ONE : 1);
}

/**
 * @param {number} slot
 * @param {number} generation
 */
export function entityId(slot, generation) {
  return `${slot}v${generation}`;
}

/**
 * The shortest decimal that packs to the same bits.
 * @param {number} value
 * @param {number} most digits
 * @param {(digits: number) => number} attempt
 * @param {(decimal: number) => number} packed
 */
function shortest(value, most, attempt, packed) {
  for (let digits = 1; digits <= most; digits++)
    if (packed(attempt(digits)) === value) return attempt(digits);
  return value;
}

/**
 * @param {number} kind
 * @param {DataView} view
 * @param {number} at
 */
function readScalar(kind, view, at) {
  switch (kind) {
    case Kind.BOOL:
      return view.getUint8(at) !== 0;
    case Kind.I8:
      return view.getInt8(at);
    case Kind.U8:
      return view.getUint8(at);
    case Kind.I16:
      return view.getInt16(at, true);
    case Kind.U16:
      return view.getUint16(at, true);
    case Kind.I32:
      return view.getInt32(at, true);
    case Kind.U32:
      return view.getUint32(at, true);
    case Kind.I64:
      return String(view.getBigInt64(at, true));
    case Kind.U64:
      return String(view.getBigUint64(at, true));
    case Kind.FIXED: {
      const raw = view.getInt32(at, true);
      const size = Math.abs(raw) / FIXED_ONE;
      const rounded = (/** @type {number} */ decimal) =>
        Math.round(decimal * FIXED_ONE) / FIXED_ONE;
      return Math.sign(raw) * shortest(size, 5, (digits) => Number(size.toFixed(digits)), rounded);
    }
    case Kind.ENTITY: {
      const [slot, generation] = [view.getUint32(at, true), view.getUint32(at + 4, true)];
      return slot || generation ? entityId(slot, generation) : null;
    }
    default: {
      const value = kind === Kind.F32 ? view.getFloat32(at, true) : view.getFloat64(at, true);
      if (!Number.isFinite(value)) return String(value);
      if (kind === Kind.F64 || value === 0) return value;
      return shortest(value, 4, (digits) => Number(value.toPrecision(5 + digits)), Math.fround);
    }
  }
}

/**
 * A mask of teams is server-only, whatever the field declares.
 * @param {Member} member
 */
export function audienceOf(member) {
  return member.isSeenBy ? Audience.SERVER : member.audience;
}

/**
 * @param {Layout} layout
 * @param {Uint8Array} bytes
 * @param {number} [audience] fields that are not for it are left out
 * @returns {Record<string, any>}
 */
export function unpack(layout, bytes, audience = Audience.SERVER) {
  if (bytes.length < layout.size) throw new MalformedError(`a ${layout.name} is too short`);
  const members = layout.members.filter((member) => audienceOf(member) <= audience);
  return Object.fromEntries(
    members.map((member) => [
      member.name,
      unpackMember(member, bytes.subarray(member.offset), audience),
    ]),
  );
}

/**
 * @param {Member} member
 * @param {Uint8Array} bytes from the member's own start
 * @param {number} audience
 */
export function unpackMember(member, bytes, audience) {
  const [view, { nested, kind }] = [viewOf(bytes), member];
  const element = (/** @type {number} */ at) =>
    nested
      ? unpack(nested, bytes.subarray(at), audience)
      : (member.names[bytes[at]] ?? readScalar(kind, view, at));
  if (member.shape === Shape.SINGLE) return element(0);
  if (member.shape === Shape.TEXT) return decodeText(bytes.subarray(0, bytes.indexOf(0)));
  const isList = member.shape === Shape.LIST;
  const length = isList ? Math.min(view.getUint32(0, true), member.capacity) : member.capacity;
  return Array.from({ length }, (_, i) => element((isList ? 4 : 0) + i * member.elementSize));
}

/**
 * Fields that are left out get their defaults, and numbers are rounded and brought into their
 * ranges, since a server ends the connection over a value outside one.
 * @param {Layout} layout
 * @param {Record<string, any>} value
 * @param {Uint8Array} [bytes] zeroed
 */
export function pack(layout, value, bytes = new Uint8Array(layout.size)) {
  for (const name of Object.keys(value))
    if (!layout.members.some((member) => member.name === name))
      throw new TypeError(`${layout.name} has no field "${name}"`);
  for (const member of layout.members)
    packMember(member, value[member.name], bytes.subarray(member.offset));
  return bytes;
}

/**
 * @param {Member} member
 * @param {any} value
 * @param {Uint8Array} bytes
 */
function packMember(member, value, bytes) {
  if (member.shape === Shape.SINGLE) return packElement(member, value, bytes);
  if (member.shape === Shape.TEXT) {
    const text = encodeText((value ?? "").split("\0")[0]);
    if (text.length > member.capacity)
      throw new RangeError(`${member.name} holds ${member.capacity} bytes of UTF-8 at most`);
    return bytes.set(text);
  }
  const items = value ?? [];
  if (items.length > member.capacity)
    throw new RangeError(`${member.name} holds ${member.capacity} items at most`);
  const isList = member.shape === Shape.LIST;
  if (isList) viewOf(bytes).setUint32(0, items.length, true);
  for (let i = 0; i < (isList ? items.length : member.capacity); i++)
    packElement(member, items[i], bytes.subarray((isList ? 4 : 0) + i * member.elementSize));
}

/**
 * @param {Member} member
 * @param {any} value
 * @param {Uint8Array} bytes
 */
function packElement(member, value, bytes) {
  if (member.nested) {
    pack(member.nested, value ?? {}, bytes);
  } else if (member.kind === Kind.F32 || member.kind === Kind.F64) {
    const number = Number(value ?? member.initial);
    const [least, most] = member.hasRange ? [member.least, member.most] : [-Infinity, Infinity];
    const within = Math.min(Math.max(number, Number(least)), Number(most));
    if (!Number.isFinite(member.kind === Kind.F32 ? Math.fround(within) : within))
      throw new RangeError(`${member.name} must be finite`);
    viewOf(bytes)[member.kind === Kind.F32 ? "setFloat32" : "setFloat64"](0, within, true);
  } else {
    let raw = clamp(rawOf(member, value ?? null), member.least, member.most);
    for (let i = 0; i < member.elementSize; i++, raw >>= 8n) bytes[i] = Number(raw & 0xffn);
  }
}

/**
 * @param {Member} member
 * @param {any} value
 */
function rawOf(member, value) {
  if (value === null) return member.initial;
  if (member.kind === Kind.ENTITY) {
    const [slot, generation] = String(value).split("v").map(BigInt);
    return (generation << 32n) | slot;
  }
  if (member.names.length && typeof value === "string") {
    if (!member.names.includes(value)) throw new TypeError(`${member.name} has no value "${value}"`);
    return BigInt(member.names.indexOf(value));
  }
  if (member.kind === Kind.FIXED) return BigInt(Math.round(value * FIXED_ONE));
  return BigInt(typeof value === "number" ? Math.round(value) : value);
}
