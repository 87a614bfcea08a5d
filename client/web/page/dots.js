// Thousands of tiny entities, written straight into an image. That costs a few stores for each,
// where the canvas would fill a shape for each.
import { offscreenPen } from "./dom.js";

// Beyond any canvas, and still a small integer.
const FAR = 1 << 20;

export class Dots {
  #pen = offscreenPen(1, 1);
  #image = new ImageData(1, 1);
  // Copied here because the image's own properties are slow to read.
  #width = 1;
  #height = 1;
  #pixels = new Uint32Array(1);
  #ink = new Uint32Array(1);
  #inkBytes = new Uint8Array(this.#ink.buffer);
  #colour = -1;
  // The part of the image that has dots in it.
  #left = FAR;
  #top = FAR;
  #right = 0;
  #bottom = 0;

  /** @param {HTMLCanvasElement} canvas that the dots are for */
  fit({ width, height }) {
    if (this.#width === width && this.#height === height) return;
    [this.#width, this.#height] = [width, height];
    this.#pen = offscreenPen(width, height);
    this.#image = new ImageData(width, height);
    this.#pixels = new Uint32Array(this.#image.data.buffer);
  }

  /**
   * @param {number} x in the canvas's own pixels
   * @param {number} y
   * @param {number} side
   * @param {number} colour
   */
  add(x, y, side, colour) {
    if (colour !== this.#colour) {
      this.#colour = colour;
      this.#inkBytes[0] = colour >> 16;
      this.#inkBytes[1] = colour >> 8;
      this.#inkBytes[2] = colour;
      this.#inkBytes[3] = 255;
    }
    const pixels = this.#pixels;
    const width = this.#width;
    const ink = this.#ink[0];
    const left = Math.max((x + 0.5 - side / 2) | 0, 0);
    const top = Math.max((y + 0.5 - side / 2) | 0, 0);
    const right = Math.min((x + 0.5 + side / 2) | 0, width);
    const bottom = Math.min((y + 0.5 + side / 2) | 0, this.#height);
    for (let row = top; row < bottom; row++)
      for (let at = row * width + left, end = row * width + right; at < end; at++) pixels[at] = ink;
    if (left < this.#left) this.#left = left;
    if (top < this.#top) this.#top = top;
    if (right > this.#right) this.#right = right;
    if (bottom > this.#bottom) this.#bottom = bottom;
  }

  /**
   * Draws the dots and forgets them.
   * @param {CanvasRenderingContext2D} pen with no transform
   */
  flush(pen) {
    const [width, height] = [this.#right - this.#left, this.#bottom - this.#top];
    if (width > 0 && height > 0) {
      const box = /** @type {const} */ ([this.#left, this.#top, width, height]);
      this.#pen.putImageData(this.#image, 0, 0, ...box);
      pen.drawImage(this.#pen.canvas, ...box, ...box);
      this.#pixels.fill(0, this.#top * this.#width, this.#bottom * this.#width);
    }
    this.#left = this.#top = FAR;
    this.#right = this.#bottom = 0;
  }
}
