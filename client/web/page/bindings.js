// Makes a game's held input and orders from keys and the pointer, as their hints say.
import { Role, Shape, inUnits } from "../lib/schema.js";
import { Hint, assign, fieldsIn, fieldsOf, isNumber } from "./hints.js";

/** @import { Schema } from "../lib/schema.js" */
/** @import { Point } from "./camera.js" */
/** @import { Field } from "./hints.js" */
/** @import { Stage } from "./stage.js" */

/** @typedef {{name: string, fields: Field[], keys: string[], paints: boolean}} OrderBinding */

const USUAL_HINTS = new Map([
  ["move_x", "axis less=a,left more=d,right"],
  ["move_y", "axis less=w,up more=s,down"],
  ["fire", "button keys=space"],
]);
const BUTTON_KEYS = new Map([
  ["left", "mouse"],
  ["right", "mouse_right"],
]);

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

export class Bindings {
  /** @param {Schema} schema */
  constructor(schema) {
    this.held = fieldsIn(schema, Role.INPUT).map((field) =>
      field.hint.role ? field : { ...field, hint: new Hint(USUAL_HINTS.get(field.path)) },
    );
    /** @type {OrderBinding[]} */
    this.orders = schema.types
      .filter((type) => type.role === Role.ORDER)
      .map((type) => {
        const fields = fieldsOf(type);
        const keys = fields.flatMap(
          ({ hint }) => BUTTON_KEYS.get(hint.text("button")) ?? hint.list("keys"),
        );
        return {
          name: type.name,
          fields,
          keys,
          paints: fields.some(({ hint }) => hint.has("paint")),
        };
      });
    this.selects = this.orders.some(({ fields }) =>
      fields.some(({ hint }) => hint.role === "selection"),
    );
    /** Every key and button that the game uses. */
    this.keys = new Set([
      ...this.held.flatMap(({ hint }) => ["less", "more", "keys"].flatMap((key) => hint.list(key))),
      ...this.orders.flatMap(({ keys }) => keys),
    ]);
  }

  /**
   * @param {(key: string) => boolean} isDown
   * @param {Point} pointer in the world
   * @param {Point | null} avatar
   */
  heldValue(isDown, pointer, avatar) {
    /** @type {Record<string, any>} */
    const value = {};
    for (const field of this.held) {
      const down = (/** @type {string} */ key) => Number(field.hint.list(key).some(isDown));
      const { role } = field.hint;
      if (role === "axis" && isNumber(field)) {
        const [least, most] = field.member.hasRange ? rangeOf(field) : [-1, 1];
        assign(value, field, [least, 0, most][1 + down("more") - down("less")]);
      } else if (role === "button" && isNumber(field)) {
        assign(value, field, down("keys"));
      } else if (role === "aim" && isNumber(field) && avatar) {
        const radians = Math.atan2(pointer.y - avatar.y, pointer.x - avatar.x);
        assign(value, field, angleFor(field, radians / (2 * Math.PI)));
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
