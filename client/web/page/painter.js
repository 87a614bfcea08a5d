// Draws one frame on the canvas.
import { css } from "./colours.js";
import { penOf } from "./dom.js";
import { Dots } from "./dots.js";
import { arrangeLabels } from "./labels.js";
import { drawRelief } from "./relief.js";
import { SightFog } from "./sight.js";
import { SHAPES, SPRITE_REACH, Sprites } from "./sprites.js";

/** @import { Box, Camera, Point } from "./camera.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Terrain } from "./terrain.js" */
/**
 * A ring that grows round a place, or with `to` a line that fades.
 * @typedef {Point & {radius: number, colour: number, startMs: number, to?: Point}} Burst
 */

export const BURST_MS = 450;
const LINE_MS = 200;
const BEACON_MARGIN_PIXELS = 22;
// An entity with a smaller radius, in pixels, is a plain dot, and one below the next has no bar.
const DOT_PIXELS = 1.5;
const BAR_PIXELS = 5;
// With more than this on screen, dots take over early, since they cost a fraction of a sprite.
const MOST_SPRITES = 2500;
const CROWD_DOT_PIXELS = 6;
const NO_SHAPE = SHAPES.indexOf("none");

export class Painter {
  #sprites = new Sprites();
  #dots = new Dots();
  #sightFog = new SightFog();
  #ratio = 1;
  #shown = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Camera} camera
   */
  constructor(canvas, camera) {
    this.pen = penOf(canvas);
    this.camera = camera;
  }

  /** Fits the canvas and the camera to the window, and clears the frame. */
  begin() {
    const { pen, camera } = this;
    this.#ratio = Math.min(window.devicePixelRatio, 2);
    camera.width = pen.canvas.clientWidth || 1;
    camera.height = pen.canvas.clientHeight || 1;
    const [width, height] = [camera.width, camera.height].map((n) => Math.round(n * this.#ratio));
    if (pen.canvas.width !== width || pen.canvas.height !== height)
      Object.assign(pen.canvas, { width, height });
    this.#resetTransform();
    pen.clearRect(0, 0, camera.width, camera.height);
  }

  /**
   * @param {Box | null} bounds
   * @param {number} grid the spacing of its lines, or 0
   * @param {number} gridOffset
   */
  field(bounds, grid, gridOffset) {
    const { pen, camera } = this;
    const screen = /** @type {const} */ ([0, 0, camera.width, camera.height]);
    const [left, top, width, height] = bounds ? camera.rectangle(bounds) : screen;
    pen.fillStyle = "#0b1324";
    pen.fillRect(left, top, width, height);

    const gap = grid * camera.scale;
    const [x0, x1] = [Math.max(left, 0), Math.min(left + width, camera.width)];
    const [y0, y1] = [Math.max(top, 0), Math.min(top + height, camera.height)];
    if (gap >= 6 && x0 < x1 && y0 < y1) {
      const first = (/** @type {number} */ from, /** @type {number} */ origin) =>
        origin + Math.ceil((from - origin) / gap) * gap;
      pen.fillStyle = "#141f38";
      for (let x = first(x0, camera.pixelX(gridOffset)); x < x1; x += gap)
        pen.fillRect(Math.round(x), y0, 1, y1 - y0);
      for (let y = first(y0, camera.pixelY(gridOffset)); y < y1; y += gap)
        pen.fillRect(x0, Math.round(y), x1 - x0, 1);
    }
    if (bounds) this.#outline(bounds, "#2b4a7a", 2);
  }

  /**
   * @param {Terrain} terrain
   * @param {Scene} scene
   * @param {number} team the viewer's, or -1
   */
  terrain(terrain, scene, team) {
    const { pen, camera } = this;
    const place = camera.rectangle(terrain.bounds);
    pen.imageSmoothingEnabled = !terrain.square;
    pen.drawImage(terrain.ground.canvas, ...place);
    pen.imageSmoothingEnabled = true;
    this.#sightFog.draw(pen, camera, terrain, scene, team);
    if (terrain.square) drawRelief(pen, camera, terrain);
    if (terrain.fogged) pen.drawImage(terrain.fog.canvas, ...place);
  }

  /**
   * @param {Scene} scene
   * @param {(index: number) => boolean} isSelected
   */
  entities(scene, isSelected) {
    const { pen, camera } = this;
    const dotPixels = this.#shown > MOST_SPRITES ? CROWD_DOT_PIXELS : DOT_PIXELS;
    const ratio = this.#ratio;
    this.#dots.fit(pen.canvas);
    const hurt = [];
    this.#shown = 0;
    for (let i = 0; i < scene.count; i++) {
      const x = camera.pixelX(scene.shownX(i));
      const y = camera.pixelY(scene.shownY(i));
      const radius = scene.radius[i] * camera.scale;
      const reach = radius * SPRITE_REACH;
      if (x < -reach || y < -reach || x > camera.width + reach || y > camera.height + reach) {
        if (scene.beacon[i]) this.#beacon(x, y, scene.colour[i]);
        continue;
      }
      if (scene.shape[i] === NO_SHAPE) continue;
      this.#shown++;
      const colour = isSelected(i) ? 0xffffff : scene.colour[i];
      if (radius < dotPixels) {
        this.#dots.add(x * ratio, y * ratio, Math.ceil(1.5 * radius * ratio), colour);
        continue;
      }
      this.#sprite(scene.shape[i], colour, x, y, radius, scene.heading[i]);
      if (scene.health[i] < 1 && radius >= BAR_PIXELS) hurt.push(x, y, radius, scene.health[i]);
    }
    pen.resetTransform();
    this.#dots.flush(pen);
    this.#resetTransform();
    this.#bars(hurt);
  }

  /**
   * @param {number} shape
   * @param {number} colour
   * @param {number} x
   * @param {number} y
   * @param {number} radius
   * @param {number} turns
   */
  #sprite(shape, colour, x, y, radius, turns) {
    const ratio = this.#ratio;
    const sprite = this.#sprites.get(shape, colour, radius * ratio);
    const reach = radius * SPRITE_REACH;
    if (!turns) return this.pen.drawImage(sprite, x - reach, y - reach, 2 * reach, 2 * reach);
    const cos = Math.cos(turns * 2 * Math.PI) * ratio;
    const sin = Math.sin(turns * 2 * Math.PI) * ratio;
    this.pen.setTransform(cos, sin, -sin, cos, x * ratio, y * ratio);
    this.pen.drawImage(sprite, -reach, -reach, 2 * reach, 2 * reach);
    this.#resetTransform();
  }

  /**
   * An arrow at the edge of the screen, which points at a pixel beyond it.
   * @param {number} x
   * @param {number} y
   * @param {number} colour
   */
  #beacon(x, y, colour) {
    const [edgeX, edgeY] = [
      [x, this.camera.width],
      [y, this.camera.height],
    ].map(([at, size]) => Math.min(Math.max(at, BEACON_MARGIN_PIXELS), size - BEACON_MARGIN_PIXELS));
    const turns = Math.atan2(y - edgeY, x - edgeX) / (2 * Math.PI);
    this.#sprite(SHAPES.indexOf("ship"), colour, edgeX, edgeY, 10, turns);
  }

  /** @param {number[]} hurt x, y, radius and the share of health, for each */
  #bars(hurt) {
    for (const filled of [false, true]) {
      this.pen.fillStyle = filled ? "#4ade80" : "#000000a0";
      for (let i = 0; i < hurt.length; i += 4) {
        const [x, y, radius, health] = hurt.slice(i, i + 4);
        const width = 2 * radius * (filled ? Math.max(health, 0) : 1);
        this.pen.fillRect(x - radius, y + 1.4 * radius, width, Math.min(radius / 3, 3));
      }
    }
  }

  /**
   * @param {Scene} scene
   * @param {[index: number, text: string][]} texts
   */
  labels(scene, texts) {
    const { pen, camera } = this;
    pen.font = "12px system-ui, sans-serif";
    pen.textAlign = "center";
    pen.fillStyle = "#e2e8f0";
    const labels = texts.map(([index, text]) => ({
      text,
      x: camera.pixelX(scene.shownX(index)),
      y: camera.pixelY(scene.shownY(index)) - 1.4 * scene.radius[index] * camera.scale - 5,
      width: pen.measureText(text).width,
    }));
    for (const { text, x, y } of arrangeLabels(labels)) pen.fillText(text, x, y);
  }

  /**
   * @param {Point} place
   * @param {number} pixels
   * @param {string} style
   * @param {number} [width]
   */
  ring(place, pixels, style, width = 1.5) {
    const { pen, camera } = this;
    pen.strokeStyle = style;
    pen.lineWidth = width;
    pen.beginPath();
    pen.arc(camera.pixelX(place.x), camera.pixelY(place.y), Math.max(pixels, 0), 0, 2 * Math.PI);
    pen.stroke();
  }

  /**
   * @param {Burst} burst
   * @param {number} nowMs
   */
  burst(burst, nowMs) {
    if (burst.to) return this.#line(burst, burst.to, 1 - (nowMs - burst.startMs) / LINE_MS);
    const left = Math.min(Math.max(1 - (nowMs - burst.startMs) / BURST_MS, 0), 1);
    const pixels = burst.radius * this.camera.scale * (1 - left ** 3);
    this.ring(burst, pixels, css(burst.colour, left), 1 + 5 * left);
    this.pen.fillStyle = css(burst.colour, 0.3 * left ** 2);
    this.pen.fill();
  }

  /**
   * @param {Burst} from
   * @param {Point} to
   * @param {number} left the part of its time that it still has
   */
  #line(from, to, left) {
    if (left <= 0) return;
    const { pen, camera } = this;
    const pixels = from.radius * camera.scale;
    pen.strokeStyle = css(from.colour, left);
    pen.lineWidth = 1 + pixels * left;
    pen.beginPath();
    for (const { x, y } of [from, to]) pen.lineTo(camera.pixelX(x), camera.pixelY(y));
    pen.stroke();
    this.ring(to, 3 * pixels * (1 - left), css(0xffffff, left));
  }

  /** @param {Box} box */
  marquee(box) {
    this.pen.fillStyle = "#38bdf833";
    this.pen.fillRect(...this.camera.rectangle(box));
    this.#outline(box, "#38bdf8", 1);
  }

  /**
   * @param {Box} box
   * @param {string} style
   * @param {number} width
   */
  #outline(box, style, width) {
    this.pen.strokeStyle = style;
    this.pen.lineWidth = width;
    this.pen.strokeRect(...this.camera.rectangle(box));
  }

  #resetTransform() {
    this.pen.setTransform(this.#ratio, 0, 0, this.#ratio, 0, 0);
  }
}
