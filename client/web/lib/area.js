// An interest area: the part of the world that a client asks to be sent.

/**
 * The edges are in the game's units.
 * @typedef {object} Area
 * @property {number} left
 * @property {number} top
 * @property {number} right
 * @property {number} bottom
 * @property {number} [most] above 0, a box with more entities gives a sample of at most so many
 */

/** A camera moves on every frame, and each message is reliable. */
export const AREA_INTERVAL_MS = 50;

const FARTHEST = 2 ** 48;

/** @param {number} edge */
const wireEdge = (edge) => Math.min(Math.max(Math.round(edge * 65536), -FARTHEST), FARTHEST);

/**
 * The keys that describe it in a `hello` or an `area` message.
 * @param {Area | null} area
 * @returns {import("./msgpack.js").FlatMap}
 */
export function areaKeys(area) {
  if (!area) return {};
  const { most = 0 } = area;
  const [left, top, right, bottom] = [area.left, area.top, area.right, area.bottom].map(wireEdge);
  if (!(left <= right && top <= bottom))
    throw new RangeError("an area needs numbers with left <= right and top <= bottom");
  if (most >>> 0 !== most) throw new RangeError("an area's `most` is a whole number, from 0");
  return { area: true, most, left, top, right, bottom };
}
