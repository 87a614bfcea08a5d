import assert from "node:assert/strict";
import test from "node:test";
import { fieldOfView } from "../../../client/web/page/sight.js";

function contains(outline, { x, y }) {
  const crossings = outline.filter((a, i) => {
    const b = outline[(i + 1) % outline.length];
    return a.y > y !== b.y > y && x < a.x + ((y - a.y) * (b.x - a.x)) / (b.y - a.y);
  });
  return crossings.length % 2 === 1;
}

test("a field of view holds the places that a walk along the line reaches", () => {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const counts = { seen: 0, hidden: 0, wrong: 0 };
  for (let round = 0; round < 40; round++) {
    const walls = Array.from({ length: 21 * 21 }, (_, cell) => cell !== 220 && random() < 0.1);
    const isOpaque = (column, row) => walls[row * 21 + column];
    const from = { x: 10 + random(), y: 10 + random() };
    const outline = fieldOfView({ isOpaque }, from, 8);
    for (let probe = 0; probe < 100; probe++) {
      const [radians, length] = [random() * 2 * Math.PI, random() * 7];
      const at = (part) => ({
        x: from.x + part * length * Math.cos(radians),
        y: from.y + part * length * Math.sin(radians),
      });
      const walk = Array.from({ length: 2001 }, (_, step) => at(step / 2000));
      const seen = !walk.some(({ x, y }) => isOpaque(Math.floor(x), Math.floor(y)));
      counts[seen ? "seen" : "hidden"]++;
      counts.wrong += Number(contains(outline, at(1)) !== seen);
    }
  }
  // The walk's steps can miss the very tip of a corner.
  assert(counts.seen > 1000 && counts.hidden > 1000 && counts.wrong <= 4, JSON.stringify(counts));
});
