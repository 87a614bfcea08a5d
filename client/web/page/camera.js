// Maps world units to CSS pixels on the canvas.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */

const LEAST_SCALE = 1e-7;
const MOST_SCALE = 400;

export class Camera {
  x = 0;
  y = 0;
  /** Pixels to a world unit. */
  scale = 10;
  width = 1;
  height = 1;
  /** Set once the user pans, after which the camera follows nothing. */
  free = false;

  /** @param {Box} box */
  fit(box) {
    this.x = (box.left + box.right) / 2;
    this.y = (box.top + box.bottom) / 2;
    const across = this.width / (box.right - box.left);
    this.#setScale(0.96 * Math.min(across, this.height / (box.bottom - box.top)));
  }

  /** @param {number} units across the shorter side */
  show(units) {
    this.#setScale(Math.min(this.width, this.height) / units);
  }

  /**
   * Eases toward a place, at the same pace whatever the frame rate.
   * @param {Point} place
   * @param {number} elapsedMs
   */
  follow(place, elapsedMs) {
    const share = 1 - Math.exp(-elapsedMs / 90);
    this.x += (place.x - this.x) * share;
    this.y += (place.y - this.y) * share;
  }

  /**
   * The nearest centre to a place from which the screen shows as little as it can outside a box.
   * @param {Point} place
   * @param {Box} box
   * @returns {Point}
   */
  confined({ x, y }, { left, top, right, bottom }) {
    /** @type {(at: number, low: number, high: number, pixels: number) => number} */
    const along = (at, low, high, pixels) => {
      const half = Math.min(pixels / this.scale, high - low) / 2;
      return Math.min(Math.max(at, low + half), high - half);
    };
    return { x: along(x, left, right, this.width), y: along(y, top, bottom, this.height) };
  }

  /**
   * @param {number} dx in pixels
   * @param {number} dy
   */
  pan(dx, dy) {
    this.x -= dx / this.scale;
    this.y -= dy / this.scale;
    this.free = true;
  }

  /**
   * @param {number} factor
   * @param {Point} pixel stays over the same place
   */
  zoom(factor, pixel) {
    const before = this.toWorld(pixel);
    this.#setScale(this.scale * factor);
    const after = this.toWorld(pixel);
    this.x += before.x - after.x;
    this.y += before.y - after.y;
  }

  /**
   * @param {Point} pixel
   * @returns {Point}
   */
  toWorld(pixel) {
    return {
      x: this.x + (pixel.x - this.width / 2) / this.scale,
      y: this.y + (pixel.y - this.height / 2) / this.scale,
    };
  }

  /** @param {number} x */
  pixelX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  /** @param {number} y */
  pixelY(y) {
    return (y - this.y) * this.scale + this.height / 2;
  }

  /**
   * @param {Box} box
   * @returns {[number, number, number, number]} left, top, width and height in pixels
   */
  rectangle(box) {
    const [width, height] = [box.right - box.left, box.bottom - box.top];
    return [this.pixelX(box.left), this.pixelY(box.top), width * this.scale, height * this.scale];
  }

  /** @param {number} scale */
  #setScale(scale) {
    this.scale = Math.min(Math.max(scale, LEAST_SCALE), MOST_SCALE);
  }
}

/**
 * @param {Point} a
 * @param {Point} b
 * @returns {Box}
 */
export function boxBetween(a, b) {
  const [left, right] = a.x < b.x ? [a.x, b.x] : [b.x, a.x];
  const [top, bottom] = a.y < b.y ? [a.y, b.y] : [b.y, a.y];
  return { left, top, right, bottom };
}
