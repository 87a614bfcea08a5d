// Thousands of tiny entities, written straight into an image. That costs a few stores for each,
// where the canvas would fill a shape for each.
import { offscreenPen } from "./dom.js";

export class Dots {
  #pen = offscreenPen(1, 1);
  #image = new ImageData(1, 1);
  #pixels = new Uint32Array(1);
  #ink = new Uint32Array(1);
  #inkBytes = new Uint8Array(this.#ink.buffer);
  #colour = -1;
  // The part of the image that has dots in it.
  #left = Infinity;
  #top = Infinity;
  #right = 0;
  #bottom = 0;

  /** @param {HTMLCanvasElement} canvas that the dots are for */
  fit({ width, height }) {
    if (this.#image.width === width && this.#image.height === height) return;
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
    const { width, height } = this.#image;
    const left = Math.max(Math.round(x - side / 2), 0);
    const top = Math.max(Math.round(y - side / 2), 0);
    const right = Math.min(left + side, width);
    const bottom = Math.min(top + side, height);
    for (let row = top; row < bottom; row++)
      for (let column = left; column < right; column++)
        this.#pixels[row * width + column] = this.#ink[0];
    this.#left = Math.min(this.#left, left);
    this.#top = Math.min(this.#top, top);
    this.#right = Math.max(this.#right, right);
    this.#bottom = Math.max(this.#bottom, bottom);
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
      this.#pixels.fill(0, this.#top * this.#image.width, this.#bottom * this.#image.width);
    }
    this.#left = this.#top = Infinity;
    this.#right = this.#bottom = 0;
  }
}
