// The cells that a player has painted and not yet placed. They go out together, since in a game
// like Life a lone one would not last.
import { paintedCell } from "./bindings.js";
import { boxBetween } from "./camera.js";

/** @import { OrderBinding } from "./bindings.js" */
/** @import { Point } from "./camera.js" */
/** @import { Stage } from "./stage.js" */

/** @typedef {Map<string, {order: OrderBinding, centre: Point, side: number}>} Cells */

const MOST_CELLS = 2048;
const STEP_PIXELS = 2;

export class Draft {
  /** While set, strokes add up until `place`. Otherwise each is placed as it ends. */
  composing = false;

  #stage;
  #give;
  /** @type {Cells} */
  #kept = new Map();
  /** @type {Cells} */
  #stroke = new Map();

  /**
   * @param {Stage} stage
   * @param {(order: OrderBinding, place: Point) => void} give
   */
  constructor(stage, give) {
    this.#stage = stage;
    this.#give = give;
  }

  get size() {
    return this.#kept.size;
  }

  /**
   * @param {OrderBinding} order
   * @param {Point} from in pixels
   * @param {Point} to
   */
  extendStroke(order, from, to) {
    const steps = Math.ceil(Math.hypot(to.x - from.x, to.y - from.y) / STEP_PIXELS) || 1;
    for (let step = 0; step <= steps && this.size + this.#stroke.size < MOST_CELLS; step++) {
      const place = this.#stage.camera.toWorld({
        x: from.x + ((to.x - from.x) * step) / steps,
        y: from.y + ((to.y - from.y) * step) / steps,
      });
      const cell = paintedCell(order, place, this.#stage);
      this.#stroke.set(`${order.name} ${cell.centre.x},${cell.centre.y}`, { order, ...cell });
    }
    this.#mark();
  }

  /** A stroke that adds no cell takes its cells out again. */
  endStroke() {
    const erases = [...this.#stroke.keys()].every((key) => this.#kept.has(key));
    for (const [key, cell] of this.#stroke)
      if (erases) this.#kept.delete(key);
      else this.#kept.set(key, cell);
    this.cancelStroke();
    if (!this.composing) this.place();
  }

  cancelStroke() {
    this.#stroke.clear();
    this.#mark();
  }

  place() {
    for (const { order, centre } of this.#kept.values()) this.#give(order, centre);
    this.#kept.clear();
    this.#mark();
  }

  clear() {
    this.composing = false;
    this.#kept.clear();
    this.#mark();
  }

  #mark() {
    const cells = [...new Map([...this.#kept, ...this.#stroke]).values()];
    this.#stage.marks = cells.map(({ centre: { x, y }, side }) => {
      const half = 0.45 * side;
      return boxBetween({ x: x - half, y: y - half }, { x: x + half, y: y + half });
    });
  }
}
