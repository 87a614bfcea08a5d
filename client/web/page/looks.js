// Turns a mirror into a scene, as the hints on the game's components say.
import { Role } from "../lib/schema.js";
import { parseColour, teamColour } from "./colours.js";
import { fieldsOf, isNumber, positionIn, valueOf, visibleTypes } from "./hints.js";
import { SHAPES } from "./sprites.js";

/** @import { Mirror } from "../lib/mirror.js" */
/** @import { Schema } from "../lib/schema.js" */
/** @import { Field } from "./hints.js" */
/** @import { Scene } from "./scene.js" */

/** @typedef {{scene: Scene, mirror: Mirror, viewer: number, names: string[]}} Frame */

/**
 * Sets something on each entity that has the field's component. Later ranks overwrite earlier ones.
 * @typedef {object} Rule
 * @property {Field} field
 * @property {number} rank
 * @property {boolean} reads whether it needs the field's value
 * @property {(scene: Scene, index: number, value: number, frame: Frame) => void} apply
 */

const Rank = { POSITION_KEYS: 0, KEYS: 1, FIELD: 2, DERIVED: 3, LAST: 4 };

/**
 * @param {Field} field
 * @returns {Rule[]} for its `shape`, `size` and `colour` keys, and the word `beacon`
 */
function keyRules(field) {
  const { hint } = field;
  const rank = ["position", "x", "y"].includes(hint.role) ? Rank.POSITION_KEYS : Rank.KEYS;
  const lists = /** @type {const} */ ([
    ["shape", hint.list("shape").map((name) => Math.max(SHAPES.indexOf(name), 0))],
    ["radius", hint.list("size").map((size) => Math.abs(Number(size)) || 0.5)],
    ["colour", hint.list("colour").map(parseColour)],
    ["beacon", hint.has("beacon") ? [1] : []],
  ]);
  return lists
    .filter(([, list]) => list.length)
    .map(([column, list]) => ({
      field,
      rank,
      reads: hint.role === "look" && list.length > 1 && isNumber(field),
      apply: (scene, i, value) => (scene[column][i] = list[value] ?? list[list.length - 1]),
    }));
}

/**
 * @param {Field} field
 * @param {Field[]} siblings
 * @returns {Rule[]} for its role
 */
function roleRules(field, siblings) {
  /** @type {(rank: number, apply: Rule["apply"]) => Rule[]} */
  const rule = (rank, apply) => (isNumber(field) ? [{ field, rank, reads: true, apply }] : []);
  const { per, hint } = field;
  switch (hint.role) {
    case "size":
      return rule(Rank.FIELD, (scene, i, value) => (scene.radius[i] = Math.abs(value) / per));
    case "heading":
      return rule(Rank.FIELD, (scene, i, value) => (scene.heading[i] = value / per));
    case "sight":
      return rule(Rank.FIELD, (scene, i, value) => (scene.sight[i] = value / per));
    case "jump":
      return rule(Rank.FIELD, (scene, i, v) => (scene.jumps[i] = (scene.jumps[i] || 0) + v));
    case "colour":
      return rule(Rank.DERIVED, (scene, i, value) => (scene.colour[i] = value & 0xffffff));
    case "team":
      return rule(Rank.FIELD, (scene, i, value) => {
        scene.team[i] = value;
        scene.colour[i] = teamColour(value);
      });
    case "health": {
      const hasFull = siblings.some((other) => other.hint.role === "full_health");
      const full = hasFull ? 1 : per * hint.number("max", 100);
      return rule(Rank.FIELD, (scene, i, value) => (scene.health[i] = value / full));
    }
    case "full_health":
      return rule(Rank.DERIVED, (scene, i, value) => (scene.health[i] /= value));
    case "score": {
      /** @type {Rule["apply"]} */
      const apply = (scene, i, _, { viewer, names }) => {
        if (scene.owner[i] >= 0) scene.labels.set(i, names[scene.owner[i]] ?? "");
        if (scene.owner[i] >= 0 && scene.owner[i] === viewer) scene.avatar = i;
      };
      return isNumber(field) ? [{ field, rank: Rank.DERIVED, reads: false, apply }] : [];
    }
    case "label": {
      /** @type {Rule["apply"]} */
      const apply = (scene, i, _, { mirror }) => {
        const text = valueOf(mirror.entity(scene.id(i))?.[field.type.name], field);
        if (text !== undefined) scene.labels.set(i, String(text));
      };
      return [{ field, rank: Rank.LAST, reads: false, apply }];
    }
    default:
      return [];
  }
}

/**
 * @param {Field} field
 * @returns {Rule[]}
 */
function ownerRules(field) {
  /** @type {Rule["apply"]} */
  const apply = (scene, i, value, { viewer }) => {
    scene.owner[i] = value;
    if (value === viewer && scene.avatar < 0) scene.avatar = i;
  };
  return field.member.isOwner ? [{ field, rank: Rank.FIELD, reads: true, apply }] : [];
}

/**
 * For a game with no position hint.
 * @param {Field[][]} components
 * @returns {[Field, Field][]}
 */
function guessPosition(components) {
  const pairs = components.flatMap((fields) => {
    const [x, y] = ["x", "y"].map((axis) =>
      fields.find((field) => field.member.name === axis && isNumber(field)),
    );
    return x && y ? [/** @type {[Field, Field]} */ ([x, y])] : [];
  });
  const named = pairs.filter(([x]) => x.type.name === "Position");
  return named.length ? named : pairs.slice(0, 1);
}

export class Looks {
  /** @type {Map<string, string[]>} The paths to read, by component. */
  #paths = new Map();

  /** @param {Schema} schema */
  constructor(schema) {
    const components = visibleTypes(schema, Role.COMPONENT).map((type) => fieldsOf(type));
    const hinted = components.map((fields) => positionIn(fields)).filter((pair) => pair !== null);
    this.positions = hinted.length ? hinted : guessPosition(components);
    this.rules = components
      .flatMap((fields) =>
        fields.flatMap((field) => [
          ...keyRules(field),
          ...ownerRules(field),
          ...roleRules(field, fields),
        ]),
      )
      .sort((a, b) => a.rank - b.rank);

    const uses = [...this.positions.flat().map((field) => ({ field, reads: true })), ...this.rules];
    for (const { field, reads } of uses) {
      const paths = this.#paths.get(field.type.name) ?? [];
      if (reads && !paths.includes(field.path)) paths.push(field.path);
      this.#paths.set(field.type.name, paths);
    }
  }

  /** @param {Frame} frame */
  fill(frame) {
    const { scene, mirror } = frame;
    const tables = new Map(
      [...this.#paths].map(([name, paths]) => [name, mirror.table(name, paths)]),
    );
    const rowsOf = (/** @type {Field} */ { type, path }) => {
      const table = /** @type {ReturnType<Mirror["table"]>} */ (tables.get(type.name));
      return { ...table, values: table.columns[this.#paths.get(type.name)?.indexOf(path) ?? -1] };
    };

    scene.clear(mirror.entityCount);
    for (const [x, y] of this.positions) {
      const [{ count, slots, generations, enabled, values: xs }, ys] = [
        rowsOf(x),
        rowsOf(y).values,
      ];
      for (let row = 0; row < count; row++)
        if (enabled[row]) scene.add(slots[row], generations[row], xs[row] / x.per, ys[row] / y.per);
    }
    for (const { field, reads, apply } of this.rules) {
      const { count, slots, generations, enabled, values } = rowsOf(field);
      for (let row = 0; row < count; row++) {
        const index = enabled[row] ? scene.find(slots[row], generations[row]) : -1;
        const value = reads ? values[row] : 0;
        // NaN stands for an owner-only field of another player's entity.
        if (index >= 0 && !Number.isNaN(value)) apply(scene, index, value, frame);
      }
    }
  }
}
