// What a stick on the screen and one on a gamepad have in common.

/** @import { Point } from "./camera.js" */

const DEAD_ZONE = 0.2;

/**
 * A stick's tilt, at most 1 long, or null while it is near enough to its centre to be at rest.
 * @param {number} x
 * @param {number} y
 * @returns {Point | null}
 */
export function tiltOf(x, y) {
  const length = Math.hypot(x, y);
  const scale = 1 / Math.max(length, 1);
  return length >= DEAD_ZONE ? { x: x * scale, y: y * scale } : null;
}
