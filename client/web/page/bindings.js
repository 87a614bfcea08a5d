// Makes a game's held input and orders from the state of the controls, as their hints say.
import { Role, Shape, inUnits } from "../lib/schema.js";
import { Hint, assign, fieldsIn, fieldsOf, isNumber } from "./hints.js";

/** @import { Layout, Schema } from "../lib/schema.js" */
/** @import { Point } from "./camera.js" */
/** @import { Field } from "./hints.js" */
/** @import { Stage } from "./stage.js" */

/**
 * @typedef {object} OrderBinding
 * @property {string} name
 * @property {Field[]} fields
 * @property {string[]} keys
 * @property {boolean} paints
 * @property {boolean} needsPlace
 * @property {Field} [text] which the player types
 */

/** @typedef {{label: string, key: string, keys: string[]}} HeldButton */
/** @typedef {{along: "x" | "y", sign: number}} StickAxis */

const USUAL_HINTS = new Map([
  ["move_x", "axis less=a,left more=d,right"],
  ["move_y", "axis less=w,up more=s,down"],
  ["fire", "button keys=space"],
]);
const BUTTON_KEYS = new Map([
  ["left", "mouse"],
  ["right", "mouse_right"],
]);
/** @type {["x" | "y", string[]][]} The keys that lower each coordinate. */
const STICK_KEYS = [
  ["x", ["a", "left"]],
  ["y", ["w", "up"]],
];

/**
 * @param {Field} field
 * @returns {[number, number]}
 */
function rangeOf({ member }) {
  return [inUnits(member, member.least), inUnits(member, member.most)];
}

/**
 * @param {Field} field
 * @param {number} turns from -0.5 to 0.5
 */
function angleFor(field, turns) {
  const positive = field.member.least >= 0n ? (turns + 1) % 1 : turns;
  // An angle that would round up to a whole turn wraps to zero.
  return field.per > 1 ? Math.round(positive * field.per) % field.per : positive;
}

/**
 * Which half of a stick moves an axis, going by its keys.
 * @param {Field} field
 * @returns {StickAxis | null}
 */
function stickAxisOf({ hint }) {
  const has = (/** @type {string} */ side, /** @type {string[]} */ keys) =>
    hint.role === "axis" && hint.list(side).some((key) => keys.includes(key));
  for (const [along, keys] of STICK_KEYS) {
    if (has("less", keys)) return { along, sign: 1 };
    if (has("more", keys)) return { along, sign: -1 };
  }
  return null;
}

/** @param {string} name of a field or a type, such as "long_jump" or "EndTurn" */
export function labelOf(name) {
  const words = name.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/**
 * The buttons that stand for a field on a screen or a gamepad. Each has a key of its own.
 * @param {Field} field
 * @returns {HeldButton[]}
 */
function buttonsOf(field) {
  const { hint, path, member } = field;
  const button = (/** @type {string} */ side, suffix = "") => ({
    label: labelOf(member.name) + suffix,
    key: `${side}:${path}`,
    keys: hint.list(side),
  });
  if (hint.role === "button") return [button("keys")];
  const isOffStick = hint.role === "axis" && !stickAxisOf(field);
  return isOffStick ? [button("less", " −"), button("more", " +")] : [];
}

/**
 * @param {Layout} type
 * @returns {OrderBinding}
 */
function bindOrder(type) {
  const fields = fieldsOf(type);
  return {
    name: type.name,
    fields,
    keys: fields.flatMap(({ hint }) => BUTTON_KEYS.get(hint.text("button")) ?? hint.list("keys")),
    paints: fields.some(({ hint }) => hint.has("paint")),
    needsPlace: fields.some(({ hint }) => /^(click|target$)/.test(hint.role)),
    text: fields.find(({ member }) => member.shape === Shape.TEXT),
  };
}

export class Bindings {
  /** @param {Schema} schema */
  constructor(schema) {
    this.held = fieldsIn(schema, Role.INPUT).map((field) =>
      field.hint.role ? field : { ...field, hint: new Hint(USUAL_HINTS.get(field.path)) },
    );
    /** Those that the page can give. */
    this.orders = schema.types
      .filter((type) => type.role === Role.ORDER)
      .map(bindOrder)
      .filter(({ fields, keys, text }) => keys.length || text || !fields.length);
    this.buttons = this.held.filter(isNumber).flatMap(buttonsOf);
    this.steers = this.held.some(stickAxisOf);
    this.aims = this.held.some(({ hint }) => hint.role === "aim");
    this.selects = this.orders.some(({ fields }) =>
      fields.some(({ hint }) => hint.role === "selection"),
    );
    /** Whether the game wants places, which no stick gives by itself. */
    this.points =
      this.selects ||
      this.orders.some(({ needsPlace }) => needsPlace) ||
      this.held.some(({ hint }) => hint.role === "pointer");
    /** Every key and button that the game uses. */
    this.keys = new Set([
      ...this.held.flatMap(({ hint }) => ["less", "more", "keys"].flatMap((key) => hint.list(key))),
      ...this.orders.flatMap(({ keys }) => keys),
    ]);
  }

  /**
   * @param {object} controls
   * @param {(key: string) => boolean} controls.isDown
   * @param {Point} controls.stick each half from -1 to 1
   * @param {Point} controls.pointer in the world
   * @param {Point | null} controls.aim a direction
   */
  heldValue({ isDown, stick, pointer, aim }) {
    /** @type {Record<string, any>} */
    const value = {};
    for (const field of this.held) {
      const down = (/** @type {string} */ side) =>
        Number([`${side}:${field.path}`, ...field.hint.list(side)].some(isDown));
      const { role } = field.hint;
      if (role === "axis" && isNumber(field)) {
        const [least, most] = field.member.hasRange ? rangeOf(field) : [-1, 1];
        const axis = stickAxisOf(field);
        const tilt = down("more") - down("less") || (axis ? axis.sign * stick[axis.along] : 0);
        assign(value, field, tilt < 0 ? -tilt * least : tilt * most);
      } else if (role === "button" && isNumber(field)) {
        assign(value, field, down("keys"));
      } else if (role === "aim" && isNumber(field) && aim) {
        assign(value, field, angleFor(field, Math.atan2(aim.y, aim.x) / (2 * Math.PI)));
      } else if (role === "pointer") {
        assign(value, field, pointer);
      }
    }
    return value;
  }
}

/**
 * @param {Field} field
 * @param {Point} place
 * @param {Stage} stage
 */
function contentOf(field, place, stage) {
  const { hint, per } = field;
  const coordinate = (/** @type {number} */ units) =>
    hint.has("cell") ? Math.floor(units / (stage.terrain?.cellSize ?? 1)) : units * per;
  switch (hint.role) {
    case "click":
      return { x: coordinate(place.x), y: coordinate(place.y) };
    case "click_x":
      return coordinate(place.x);
    case "click_y":
      return coordinate(place.y);
    case "target": {
      const index = stage.scene.pick(place, 6 / stage.camera.scale);
      return index < 0 ? null : stage.scene.id(index);
    }
    case "random": {
      const [least, most] = rangeOf(field);
      return least + Math.floor(Math.random() * (most - least + 1));
    }
    default:
      return undefined;
  }
}

/**
 * The square around `place` in which an order's coordinates are the same.
 * @param {OrderBinding} order
 * @param {Point} place
 * @param {Stage} stage
 */
export function paintedCell({ fields }, place, stage) {
  const field = fields.find(({ hint }) => hint.role.startsWith("click"));
  const inCells = field?.hint.has("cell");
  const side = inCells ? (stage.terrain?.cellSize ?? 1) : 1 / (field?.per ?? 1);
  const middle = (/** @type {number} */ units) =>
    side * (inCells ? Math.floor(units / side) + 0.5 : Math.round(units / side));
  return { centre: { x: middle(place.x), y: middle(place.y) }, side };
}

/**
 * The values to send for one press: several for a long selection, and none for an empty one.
 * @param {OrderBinding} order
 * @param {Point} place
 * @param {Stage} stage
 */
export function orderValues({ fields }, place, stage) {
  /** @type {Record<string, any>} */
  const common = {};
  for (const field of fields) {
    const content = contentOf(field, place, stage);
    if (content !== undefined) assign(common, field, content);
  }
  const list = fields.find(
    ({ hint, member }) => hint.role === "selection" && member.shape === Shape.LIST,
  );
  if (!list) return [common];
  const [ids, { capacity }] = [stage.selected(), list.member];
  return Array.from({ length: Math.ceil(ids.length / capacity) }, (_, part) => {
    const value = structuredClone(common);
    assign(value, list, ids.slice(part * capacity, (part + 1) * capacity));
    return value;
  });
}
