// Fog that follows lines of sight. It only shades the picture: the server decides what is sent.
import { offscreenPen } from "./dom.js";

/** @import { Camera, Point } from "./camera.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Terrain } from "./terrain.js" */

const RIM_RAYS = 48;
// A ray on each side of a corner, this many radians from it, gives a shadow its straight edge.
const BESIDE_CORNER = 1e-4;
// These bound the work of a frame.
const MOST_OBSERVERS = 64;
const MOST_CELLS = 64;
// The fog has one pixel for this many of the screen's, each way, which also softens its edges.
const COARSENESS = 3;

/**
 * How far a ray goes before it enters an opaque cell. Lengths are in cells.
 * @param {Pick<Terrain, "isOpaque">} terrain
 * @param {Point} from
 * @param {number} radians
 * @param {number} range
 */
function reach(terrain, from, radians, range) {
  const [dx, dy] = [Math.cos(radians), Math.sin(radians)];
  let [column, row, distance] = [Math.floor(from.x), Math.floor(from.y), 0];
  while (distance < range && !terrain.isOpaque(column, row)) {
    const toColumn = dx ? (column + Number(dx > 0) - from.x) / dx : Infinity;
    const toRow = dy ? (row + Number(dy > 0) - from.y) / dy : Infinity;
    if (toColumn < toRow) column += Math.sign(dx);
    else row += Math.sign(dy);
    distance = Math.min(toColumn, toRow);
  }
  return Math.min(distance, range);
}

/**
 * The outline of what can be seen from a place. Lengths are in cells.
 * @param {Pick<Terrain, "isOpaque">} terrain
 * @param {Point} from
 * @param {number} range
 * @returns {Point[]}
 */
export function fieldOfView(terrain, from, range) {
  const angles = Array.from({ length: RIM_RAYS }, (_, ray) => ((2 * ray) / RIM_RAYS - 1) * Math.PI);
  for (let y = Math.ceil(from.y - range); y <= from.y + range; y++)
    for (let x = Math.ceil(from.x - range); x <= from.x + range; x++) {
      const [a, b] = [terrain.isOpaque(x - 1, y - 1), terrain.isOpaque(x, y - 1)];
      const [c, d] = [terrain.isOpaque(x - 1, y), terrain.isOpaque(x, y)];
      if ((a === b && c === d) || (a === c && b === d)) continue;
      const radians = Math.atan2(y - from.y, x - from.x);
      angles.push(radians - BESIDE_CORNER, radians + BESIDE_CORNER);
    }
  return angles
    .sort((a, b) => a - b)
    .map((radians) => {
      const length = reach(terrain, from, radians, range);
      return { x: from.x + length * Math.cos(radians), y: from.y + length * Math.sin(radians) };
    });
}

export class SightFog {
  #pen = offscreenPen(1, 1);

  /**
   * Shades whatever the team's entities do not see. It draws nothing if none of them has a sight.
   * @param {CanvasRenderingContext2D} onto
   * @param {Camera} camera
   * @param {Terrain} terrain
   * @param {Scene} scene
   * @param {number} team
   */
  draw(onto, camera, terrain, scene, team) {
    const observers = [];
    for (let i = 0; i < scene.count && observers.length < MOST_OBSERVERS; i++)
      if (scene.sight[i] > 0 && scene.team[i] === team) observers.push(i);
    if (team < 0 || !observers.length) return;

    const [pen, { cellSize }] = [this.#pen, terrain];
    const [width, height] = [camera.width, camera.height].map((n) => Math.ceil(n / COARSENESS));
    if (pen.canvas.width !== width || pen.canvas.height !== height)
      Object.assign(pen.canvas, { width, height });
    pen.resetTransform();
    pen.globalCompositeOperation = "copy";
    pen.fillStyle = "rgb(4 7 16 / 0.62)";
    pen.fillRect(0, 0, width, height);

    const scale = (camera.scale * cellSize) / COARSENESS;
    const [left, top] = [camera.pixelX(0) / COARSENESS, camera.pixelY(0) / COARSENESS];
    pen.setTransform(scale, 0, 0, scale, left, top);
    pen.globalCompositeOperation = "destination-out";
    for (const i of observers) {
      const from = { x: scene.shownX(i) / cellSize, y: scene.shownY(i) / cellSize };
      const range = Math.min(scene.sight[i] / cellSize, MOST_CELLS);
      if (terrain.isOpaque(Math.floor(from.x), Math.floor(from.y))) continue;
      const light = pen.createRadialGradient(from.x, from.y, 0.85 * range, from.x, from.y, range);
      light.addColorStop(0, "#000f");
      light.addColorStop(1, "#0000");
      pen.fillStyle = light;
      pen.beginPath();
      for (const { x, y } of fieldOfView(terrain, from, range)) pen.lineTo(x, y);
      pen.fill();
    }
    onto.drawImage(pen.canvas, 0, 0, width * COARSENESS, height * COARSENESS);
  }
}
