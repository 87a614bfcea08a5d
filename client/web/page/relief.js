// The detail on a terrain of square cells, which is drawn anew for each frame so that it is sharp
// at any zoom.
import { css } from "./colours.js";

/** @import { Camera } from "./camera.js" */
/** @import { Terrain } from "./terrain.js" */

// Smaller cells get no detail, which also bounds how many there are to draw.
const LEAST_CELL_PIXELS = 10;

/**
 * Draws the lines between cells, and makes the opaque cells stand out as blocks.
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 * @param {Terrain} terrain
 */
export function drawRelief(pen, camera, terrain) {
  const side = terrain.cellSize * camera.scale;
  if (side < LEAST_CELL_PIXELS) return;
  const xOf = (/** @type {number} */ column) => Math.round(camera.pixelX(0) + column * side);
  const yOf = (/** @type {number} */ row) => Math.round(camera.pixelY(0) + row * side);
  const left = Math.max(Math.floor(-xOf(0) / side), 0);
  const top = Math.max(Math.floor(-yOf(0) / side), 0);
  const right = Math.min(Math.ceil((camera.width - xOf(0)) / side), terrain.width);
  const bottom = Math.min(Math.ceil((camera.height - yOf(0)) / side), terrain.height);

  pen.fillStyle = "#00000024";
  for (let column = left; column < right; column++)
    pen.fillRect(xOf(column), yOf(top), 1, yOf(bottom) - yOf(top));
  for (let row = top; row < bottom; row++)
    pen.fillRect(xOf(left), yOf(row), xOf(right) - xOf(left), 1);

  const edge = Math.ceil(side / 12);
  for (let row = top; row < bottom; row++)
    for (let column = left; column < right; column++) {
      if (!terrain.isOpaque(column, row)) continue;
      const [x, y] = [xOf(column), yOf(row)];
      const [width, height] = [xOf(column + 1) - x, yOf(row + 1) - y];
      pen.fillStyle = css(terrain.colourOf(terrain.valueAt(column, row)));
      pen.fillRect(x, y, width, height);
      pen.fillStyle = "#ffffff38";
      if (!terrain.isOpaque(column, row - 1)) pen.fillRect(x, y, width, edge);
      if (!terrain.isOpaque(column - 1, row)) pen.fillRect(x, y, edge, height);
      pen.fillStyle = "#00000059";
      if (!terrain.isOpaque(column + 1, row)) pen.fillRect(x + width - edge, y, edge, height);
      if (!terrain.isOpaque(column, row + 1))
        pen.fillRect(x, y + height - 2 * edge, width, 2 * edge);
    }
}
