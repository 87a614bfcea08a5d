// Keeps the labels of entities that stand close together from covering one another.

/** @typedef {{text: string, x: number, y: number, width: number}} Label In pixels, by its middle. */

export const LINE_PIXELS = 13;
// A label that is raised further no longer seems to belong to its entity.
const MOST_LINES = 3;

/**
 * Raises each label that would cover an earlier one, and leaves out those that find no free line.
 * @param {Label[]} labels
 */
export function arrangeLabels(labels) {
  /** @type {Label[]} */
  const placed = [];
  for (const label of labels)
    for (let line = 0; line < MOST_LINES; line++) {
      const y = label.y - line * LINE_PIXELS;
      const covers = placed.some(
        (other) =>
          Math.abs(other.y - y) < LINE_PIXELS - 1 &&
          2 * Math.abs(other.x - label.x) < other.width + label.width,
      );
      if (covers) continue;
      placed.push({ ...label, y });
      break;
    }
  return placed;
}
