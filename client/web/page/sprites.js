// Each shape is drawn once for a colour and a size, and then copied, which a canvas does far
// faster than it fills paths.
import { css } from "./colours.js";
import { offscreenPen } from "./dom.js";

/**
 * @param {number} corners
 * @param {number} [inner] the radius of every second corner
 */
function polygon(corners, inner = 1) {
  const points = Array.from({ length: corners }, (_, corner) => {
    const [angle, radius] = [(corner * 2 * Math.PI) / corners, corner % 2 ? inner : 1];
    return `${radius * Math.cos(angle)} ${radius * Math.sin(angle)}`;
  });
  return `M${points.join("L")}Z`;
}

const CIRCLE = "M1 0A1 1 0 0 0-1 0A1 1 0 0 0 1 0Z";

// SVG paths of radius 1 that point along +x.
const OUTLINES = {
  circle: CIRCLE,
  ring: `${CIRCLE}M.8 0A.8 .8 0 0 1-.8 0A.8 .8 0 0 1 .8 0Z`,
  square: "M-1-1H1V1H-1Z",
  diamond: polygon(4),
  triangle: "M1.15 0L-.8 .8V-.8Z",
  hexagon: polygon(6),
  star: polygon(10, 0.48),
  cross: "M-.34-1h.68v.66H1v.68H.34V1h-.68V.34H-1v-.68h.66Z",
  ship: "M1.3 0L-.9 .95L-.45 0L-.9-.95Z",
  bolt: "M1 0L.6 .22L-1.4 0L.6-.22Z",
  turret: "M1.55 .2H.98A1 1 0 1 1 .98-.2H1.55Z",
  tank: "M.6-.95L.95-.6V-.3H1.55V.3H.95V.6L.6 .95H-.7L-1 .6V-.6L-.7-.95Z",
  ball: CIRCLE,
  none: "",
};

/** @type {Record<string, string>} Darker parts, drawn over an outline. */
const MARKINGS = {
  turret: "M.45 0A.45 .45 0 0 0-.45 0A.45 .45 0 0 0 .45 0Z",
  tank: "M-.45-.4H.35V.4H-.45ZM-.7-.95H.6V-.7H-.7ZM-.7 .7H.6V.95H-.7Z",
  ball: "M0-.5L.48-.15L.29 .4H-.29L-.48-.15Z",
};

export const SHAPES = Object.keys(OUTLINES);
const PATHS = Object.values(OUTLINES);

/** A sprite reaches this many radii from its centre, which leaves space for the glow. */
export const SPRITE_REACH = 2;
const MOST_SPRITES = 2048;
const LARGEST_RADIUS = 128;

export class Sprites {
  /** @type {Map<number, HTMLCanvasElement>} */
  #drawn = new Map();

  /**
   * @param {number} shape a place in SHAPES
   * @param {number} colour
   * @param {number} pixels the radius at which it will be shown
   */
  get(shape, colour, pixels) {
    const level = 32 - Math.clz32(Math.min(pixels, LARGEST_RADIUS - 1));
    const key = (colour * 16 + shape) * 8 + level;
    let sprite = this.#drawn.get(key);
    if (!sprite) {
      if (this.#drawn.size >= MOST_SPRITES) this.#drawn.clear();
      this.#drawn.set(key, (sprite = draw(shape, colour, 2 ** level)));
    }
    return sprite;
  }
}

/**
 * @param {number} shape
 * @param {number} colour
 * @param {number} radius
 */
function draw(shape, colour, radius) {
  const reach = radius * SPRITE_REACH;
  const pen = offscreenPen(2 * reach, 2 * reach);
  const path = new Path2D(PATHS[shape]);
  pen.setTransform(radius, 0, 0, radius, reach, reach);
  pen.fillStyle = css(colour);
  pen.shadowColor = css(colour, 0.7);
  pen.shadowBlur = radius * 0.6;
  pen.fill(path);

  const sheen = pen.createLinearGradient(1, -0.6, -1, 0.6);
  sheen.addColorStop(0, css(0xffffff, 0.35));
  sheen.addColorStop(0.5, css(colour, 0));
  sheen.addColorStop(1, css(0, 0.25));
  pen.shadowColor = "transparent";
  pen.fillStyle = sheen;
  pen.fill(path);
  pen.fillStyle = css(0, 0.5);
  pen.fill(new Path2D(MARKINGS[SHAPES[shape]]));
  return pen.canvas;
}
