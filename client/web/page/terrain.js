// A grid of ground, and the fog over it. Each is a small image that is stretched over the field.
import { parseColour } from "./colours.js";
import { offscreenPen } from "./dom.js";

/** @import { Box } from "./camera.js" */
/** @import { Hint } from "./hints.js" */
/** @import { Scene } from "./scene.js" */

const GROUND_PIXELS = 1024;
const FOG_ALPHA = 130;

export class Terrain {
  /** Whether the ground has come. */
  known = false;
  /** @type {ArrayLike<number | string> | null} The cells that it shows. */
  source = null;
  #cells;
  #image;

  /**
   * @param {number} width in cells
   * @param {number} height
   * @param {Hint} hint
   */
  constructor(width, height, hint) {
    this.width = width;
    this.height = height;
    this.cellSize = hint.number("cell", 1);
    this.colours = hint.list("colour").map(parseColour);
    this.sight = Math.min(Math.floor(hint.number("fog", 0)), width);
    this.square = hint.has("square");
    this.opaque = new Set(hint.list("opaque").map(Number));
    this.#cells = new Int16Array(width * height).fill(-1);
    const fitting = Math.floor(GROUND_PIXELS / Math.max(width, height));
    this.cellPixels = this.square ? 1 : Math.max(1, fitting);
    this.ground = offscreenPen(width * this.cellPixels, height * this.cellPixels);
    this.#image = new ImageData(this.ground.canvas.width, this.ground.canvas.height);
    this.fog = offscreenPen(width, height);
    this.fogged = false;
  }

  /** @returns {Box} */
  get bounds() {
    const [right, bottom] = [this.width * this.cellSize, this.height * this.cellSize];
    return { left: 0, top: 0, right, bottom };
  }

  /**
   * A cell's value, or -1 off the map.
   * @param {number} column
   * @param {number} row
   */
  valueAt(column, row) {
    const inside = column >= 0 && row >= 0 && column < this.width && row < this.height;
    return inside ? this.#cells[row * this.width + column] : -1;
  }

  /**
   * Whether a cell blocks sight.
   * @param {number} column
   * @param {number} row
   */
  isOpaque(column, row) {
    const value = this.valueAt(column, row);
    return value < 0 || this.opaque.has(value);
  }

  /** @param {number} value of a cell */
  colourOf(value) {
    return this.colours[Math.min(value, this.colours.length - 1)] ?? 0;
  }

  /**
   * @param {ArrayLike<number | string>} cells
   * @param {string[]} names where the cells are an enum's
   */
  setGround(cells, names) {
    if (cells === this.source) return;
    [this.source, this.known] = [cells, true];
    const before = this.#cells;
    this.#cells = before.map((_, cell) => {
      const value = cells[cell];
      return typeof value === "string" ? names.indexOf(value) : value;
    });
    if (this.square) this.#paintSquares();
    else this.#paintChanges(before);
    this.ground.putImageData(this.#image, 0, 0);
  }

  #paintSquares() {
    const pixels = new DataView(this.#image.data.buffer);
    this.#cells.forEach((value, cell) =>
      pixels.setUint32(4 * cell, (this.colourOf(value) << 8) | 255),
    );
  }

  /** @param {Int16Array} before */
  #paintChanges(before) {
    const { width, height } = this;
    for (let y = -1; y < height; y++)
      for (let x = -1; x < width; x++) {
        const corners = [0, 1, 2, 3].map(
          (corner) =>
            Math.min(Math.max(y + (corner >> 1), 0), height - 1) * width +
            Math.min(Math.max(x + (corner & 1), 0), width - 1),
        );
        if (corners.some((cell) => before[cell] !== this.#cells[cell]))
          this.#paint(
            x,
            y,
            corners.map((cell) => this.#cells[cell]),
          );
      }
  }

  /**
   * Paints the square between the middles of four cells. Each pixel takes the value that weighs
   * most there, which rounds the grid's corners, and is darker near a change of value.
   * @param {number} x of the first cell
   * @param {number} y
   * @param {number[]} values in reading order
   */
  #paint(x, y, values) {
    const [side, { data, width, height }] = [this.cellPixels, this.#image];
    const [left, top] = [x * side + (side >> 1), y * side + (side >> 1)];
    const kinds = [...new Set(values)].map((value) => ({
      colour: this.colourOf(value),
      has: values.map((other) => Number(other === value)),
    }));
    for (let row = Math.max(top, 0); row < Math.min(top + side, height); row++)
      for (let column = Math.max(left, 0); column < Math.min(left + side, width); column++) {
        const u = (column - left + 0.5) / side;
        const v = (row - top + 0.5) / side;
        let most = 0;
        let chosen = 0;
        for (const { colour, has } of kinds) {
          const weight =
            (1 - v) * ((1 - u) * has[0] + u * has[1]) + v * ((1 - u) * has[2] + u * has[3]);
          if (weight > most) [most, chosen] = [weight, colour];
        }
        const light = Math.min(0.3 + 0.9 * most, 1);
        const at = 4 * (row * width + column);
        data[at] = (chosen >> 16) * light;
        data[at + 1] = ((chosen >> 8) & 255) * light;
        data[at + 2] = (chosen & 255) * light;
        data[at + 3] = 255;
      }
  }

  /**
   * @param {Scene} scene
   * @param {number} team whose units lift the fog, or -1 for none at all
   */
  setFog(scene, team) {
    this.fogged = this.sight > 0 && team >= 0;
    if (!this.fogged) return;
    const { width, height, sight, cellSize } = this;
    const held = new Set();
    for (let i = 0; i < scene.count; i++)
      if (scene.team[i] === team)
        held.add(Math.floor(scene.y[i] / cellSize) * width + Math.floor(scene.x[i] / cellSize));

    const image = this.fog.createImageData(width, height);
    const shade = new Uint8Array(width * height).fill(FOG_ALPHA);
    for (const cell of held) {
      const [x, y] = [cell % width, Math.floor(cell / width)];
      for (let row = Math.max(y - sight, 0); row <= Math.min(y + sight, height - 1); row++) {
        const reach = Math.floor(Math.sqrt(sight ** 2 - (row - y) ** 2));
        const start = row * width;
        shade.fill(0, start + Math.max(x - reach, 0), start + Math.min(x + reach + 1, width));
      }
    }
    shade.forEach((alpha, cell) => (image.data[4 * cell + 3] = alpha));
    this.fog.putImageData(image, 0, 0);
  }
}
