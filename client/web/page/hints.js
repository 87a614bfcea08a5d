// The syntax of hints, and the fields that carry them. docs/hints.md gives their meaning.
import { Audience, Flag, Shape, audienceOf } from "../lib/schema.js";

/** @import { Mirror } from "../lib/mirror.js" */
/** @import { Layout, Member, Schema } from "../lib/schema.js" */

/**
 * @typedef {object} Field
 * @property {Layout} type the outermost
 * @property {string} path such as "at.x"
 * @property {Member} member
 * @property {Hint} hint
 * @property {number} per what its values are divided by
 */

export class Hint {
  /** The first word. */
  role = "";
  /** @type {Map<string, string>} */
  #items = new Map();

  /** @param {string | null | undefined} text */
  constructor(text) {
    for (const [, key, quoted, bare] of (text ?? "").matchAll(/([^\s=]+)(?:="([^"]*)"|=(\S*))?/g)) {
      if (this.#items.size === 0 && (quoted ?? bare) === undefined) this.role = key;
      this.#items.set(key, quoted ?? bare ?? "");
    }
  }

  /** @param {string} key */
  has(key) {
    return this.#items.has(key);
  }

  /** @param {string} key */
  text(key) {
    return this.#items.get(key) ?? "";
  }

  /** @param {string} key */
  list(key) {
    return this.text(key) ? this.text(key).split(",") : [];
  }

  /**
   * @param {string} key
   * @param {number} otherwise also for a value that is not a positive number
   */
  number(key, otherwise) {
    const value = Number(this.text(key));
    return value > 0 && Number.isFinite(value) ? value : otherwise;
  }
}

/**
 * Every field of a type that a client may get, with those inside single nested structs.
 * @param {Layout} type
 * @param {Layout} [within]
 * @param {string} [prefix]
 * @returns {Field[]}
 */
export function fieldsOf(type, within = type, prefix = "") {
  return within.members.flatMap((member) => {
    if (audienceOf(member) === Audience.SERVER) return [];
    const [path, hint] = [prefix + member.name, new Hint(member.hint)];
    const field = { type, path, member, hint, per: hint.number("per", 1) };
    const opens = member.nested && member.shape === Shape.SINGLE ? member.nested : null;
    return opens ? [field, ...fieldsOf(type, opens, `${path}.`)] : [field];
  });
}

/**
 * @param {Schema} schema
 * @param {number[]} roles
 */
export function visibleTypes(schema, ...roles) {
  return schema.types.filter((type) => roles.includes(type.role) && !(type.flags & Flag.HIDDEN));
}

/**
 * @param {Schema} schema
 * @param {number[]} roles of types
 */
export function fieldsIn(schema, ...roles) {
  return visibleTypes(schema, ...roles).flatMap((type) => fieldsOf(type));
}

/** @param {Field} field */
export function isNumber({ member }) {
  return member.shape === Shape.SINGLE && !member.nested;
}

/**
 * The two coordinates of a type's position, if its hints give one.
 * @param {Field[]} fields of one type
 * @param {string} [role] of a `vec2` that holds some other place
 * @returns {[Field, Field] | null}
 */
export function positionIn(fields, role = "position") {
  const whole = fields.find(({ hint }) => hint.role === role);
  if (!whole && role !== "position") return null;
  const [x, y] = ["x", "y"].map((axis) => {
    const part = fields.find(({ path, hint }) =>
      whole ? path === `${whole.path}.${axis}` : hint.role === axis,
    );
    return part && isNumber(part) ? { ...part, per: (whole ?? part).per } : null;
  });
  return x && y ? [x, y] : null;
}

/**
 * @param {any} value of the field's type, or null
 * @param {Field} field
 */
export function valueOf(value, field) {
  return field.path.split(".").reduce((inner, name) => inner?.[name], value);
}

/**
 * @param {Record<string, any>} value of the field's type
 * @param {Field} field
 * @param {unknown} content
 */
export function assign(value, field, content) {
  const names = field.path.split(".");
  const parent = names.slice(0, -1).reduce((inner, name) => (inner[name] ??= {}), value);
  parent[field.member.name] = content;
}

/** Reads singletons' fields, and unpacks a singleton again only once it has changed. */
export class Singletons {
  /** @type {WeakMap<Uint8Array, unknown>} */
  #unpacked = new WeakMap();

  /**
   * Undefined until the singleton has come.
   * @param {Mirror} mirror
   * @param {Field} field
   */
  read(mirror, field) {
    const bytes = mirror.singletonBytes(field.type.name);
    if (!bytes) return undefined;
    if (!this.#unpacked.has(bytes)) this.#unpacked.set(bytes, mirror.singleton(field.type.name));
    return valueOf(this.#unpacked.get(bytes), field);
  }
}
