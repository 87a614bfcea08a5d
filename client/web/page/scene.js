// What there is to draw, as flat arrays, so that a frame of many thousand entities allocates
// nothing for each. An entity is interpolated from where it was last drawn to its newest position.
import { entityId } from "../lib/schema.js";
import { PLAIN } from "./colours.js";

/** @import { Box, Point } from "./camera.js" */

// A little longer than the time between updates, so that a late one does not stop the motion.
const GLIDE_INTERVALS = 1.6;
const LONGEST_INTERVAL_MS = 250;
// Without a mark, a move of more radii than this in a tick is a jump, and is not interpolated.
const JUMP_RADII = 8;
// A predicted spawn's slot is this or more, which is too far for an array.
const FIRST_PREDICTED_SLOT = 2 ** 26;

const COLUMNS = /** @type {const} */ ([
  "slot",
  "generation",
  "x",
  "y",
  "fromX",
  "fromY",
  "radius",
  "heading",
  "jumps",
  "health",
  "sight",
  "beacon",
  "colour",
  "shape",
  "team",
  "owner",
]);

export class Scene {
  count = 0;
  slot = new Float64Array(0);
  generation = new Float64Array(0);
  x = new Float64Array(0);
  y = new Float64Array(0);
  fromX = new Float64Array(0);
  fromY = new Float64Array(0);
  radius = new Float64Array(0);
  /** In turns. */
  heading = new Float64Array(0);
  /** The sum of its jump marks, or NaN if it has none. */
  jumps = new Float64Array(0);
  /** From 0 to 1. */
  health = new Float64Array(0);
  /** How far it sees, or 0. */
  sight = new Float64Array(0);
  /** 1 if an arrow points at it while it is off the screen. */
  beacon = new Float64Array(0);
  colour = new Float64Array(0);
  shape = new Float64Array(0);
  /** -1 for none, as is `owner`. */
  team = new Float64Array(0);
  owner = new Float64Array(0);
  /** @type {Map<number, string>} By index. */
  labels = new Map();
  /** The index of the viewer's own entity, or -1. */
  avatar = -1;
  /** The tick of the positions, and the moment that they glide from. */
  tick = 0;
  fromTick = 0;

  #indexOfSlot = new Uint32Array(0);
  /** @type {Map<number, number>} */
  #indexOfPredicted = new Map();
  #progress = 1;
  #startMs = 0;
  #intervalMs = 33;

  /** @param {number} capacity how many entities may then be added */
  clear(capacity) {
    this.count = 0;
    this.avatar = -1;
    this.labels.clear();
    this.#indexOfPredicted.clear();
    if (capacity > this.x.length)
      for (const column of COLUMNS) this[column] = new Float64Array(2 * capacity);
  }

  /**
   * Adds an entity with the plain appearance, unless it is there already.
   * @param {number} slot
   * @param {number} generation
   * @param {number} x
   * @param {number} y
   */
  add(slot, generation, x, y) {
    if (this.find(slot, generation) >= 0 || !Number.isFinite(x + y)) return;
    const i = this.count++;
    this.#remember(slot, i);
    this.slot[i] = slot;
    this.generation[i] = generation;
    this.x[i] = x;
    this.y[i] = y;
    this.radius[i] = 0.5;
    this.health[i] = 1;
    this.jumps[i] = NaN;
    this.colour[i] = PLAIN;
    this.heading[i] = this.shape[i] = this.sight[i] = this.beacon[i] = 0;
    this.team[i] = this.owner[i] = -1;
  }

  /** @param {number} index */
  id(index) {
    return entityId(this.slot[index], this.generation[index]);
  }

  /**
   * Call once the arrays are filled.
   * @param {Scene} before the scene that this one replaces
   * @param {number} ticks since that one: 0 or less shows every entity in place at once
   * @param {number} nowMs
   */
  takeOver(before, ticks, nowMs) {
    before.advance(nowMs);
    const intervalMs = Math.min(nowMs - before.#startMs, LONGEST_INTERVAL_MS);
    this.#intervalMs = before.#intervalMs + (intervalMs - before.#intervalMs) / 8;
    this.#startMs = nowMs;
    this.#progress = 0;
    this.fromTick = ticks > 0 ? before.shownTick : this.tick;
    for (let i = 0; i < this.count; i++) {
      const old = ticks > 0 ? before.find(this.slot[i], this.generation[i]) : -1;
      const glides =
        old >= 0 &&
        (Number.isNaN(this.jumps[i])
          ? this.#stride(i, before, old) <= JUMP_RADII * this.radius[i] * ticks
          : this.jumps[i] === before.jumps[old]);
      this.fromX[i] = glides ? before.shownX(old) : this.x[i];
      this.fromY[i] = glides ? before.shownY(old) : this.y[i];
    }
  }

  /**
   * @param {number} index
   * @param {Scene} before
   * @param {number} old
   */
  #stride(index, before, old) {
    return Math.abs(this.x[index] - before.x[old]) + Math.abs(this.y[index] - before.y[old]);
  }

  /**
   * @param {number} slot
   * @param {number} index
   */
  #remember(slot, index) {
    if (slot >= FIRST_PREDICTED_SLOT) return void this.#indexOfPredicted.set(slot, index);
    if (slot >= this.#indexOfSlot.length) {
      const larger = new Uint32Array(2 * slot + 64);
      larger.set(this.#indexOfSlot);
      this.#indexOfSlot = larger;
    }
    this.#indexOfSlot[slot] = index;
  }

  /** @param {number} nowMs */
  advance(nowMs) {
    const progress = (nowMs - this.#startMs) / (GLIDE_INTERVALS * this.#intervalMs + 1);
    this.#progress = Math.min(Math.max(progress, 0), 1);
  }

  get shownTick() {
    return this.fromTick + (this.tick - this.fromTick) * this.#progress;
  }

  /** @param {number} index */
  shownX(index) {
    return this.fromX[index] + (this.x[index] - this.fromX[index]) * this.#progress;
  }

  /** @param {number} index */
  shownY(index) {
    return this.fromY[index] + (this.y[index] - this.fromY[index]) * this.#progress;
  }

  /**
   * @param {number} index
   * @returns {Point}
   */
  shown(index) {
    return { x: this.shownX(index), y: this.shownY(index) };
  }

  /**
   * The entity's index, or -1.
   * @param {number} slot
   * @param {number} generation
   */
  find(slot, generation) {
    const index =
      slot < FIRST_PREDICTED_SLOT ? this.#indexOfSlot[slot] : (this.#indexOfPredicted.get(slot) ?? NaN);
    return index < this.count && this.slot[index] === slot && this.generation[index] === generation
      ? index
      : -1;
  }

  /**
   * The index of the entity whose edge is nearest to a place, or -1.
   * @param {Point} place
   * @param {number} slack how far outside its edge the place may lie
   */
  pick(place, slack) {
    let best = -1;
    for (let i = 0; i < this.count; i++) {
      const gap = Math.hypot(this.shownX(i) - place.x, this.shownY(i) - place.y) - this.radius[i];
      if (gap <= slack) [best, slack] = [i, gap];
    }
    return best;
  }

  /** @param {Box} box */
  *within(box) {
    for (let i = 0; i < this.count; i++) {
      const { x, y } = this.shown(i);
      if (x >= box.left && x <= box.right && y >= box.top && y <= box.bottom) yield i;
    }
  }

  /** @returns {Box | null} round every entity, with a margin */
  extent() {
    const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
    for (let i = 0; i < this.count; i++) {
      const margin = 8 * this.radius[i] + 4;
      box.left = Math.min(box.left, this.x[i] - margin);
      box.top = Math.min(box.top, this.y[i] - margin);
      box.right = Math.max(box.right, this.x[i] + margin);
      box.bottom = Math.max(box.bottom, this.y[i] + margin);
    }
    return this.count ? box : null;
  }
}
