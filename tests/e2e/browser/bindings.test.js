import assert from "node:assert/strict";
import test from "node:test";
import { orderValues, paintedCell } from "../../../client/web/page/bindings.js";
import { Hint } from "../../../client/web/page/hints.js";

function stroke(options, cellSize, xs) {
  const fields = ["x", "y"].map((name) => {
    const hint = new Hint(`click_${name} paint ${options}`);
    return { path: name, member: { name }, hint, per: hint.number("per", 1) };
  });
  const stage = { terrain: { cellSize } };
  const centres = new Set(xs.map((x) => paintedCell({ fields }, { x, y: 0 }, stage).centre.x));
  return [...centres].map((x) => orderValues({ fields }, { x, y: 0 }, stage)[0].x);
}

test("a stroke gives one order for each cell that it crosses", () => {
  assert.deepEqual(stroke("cell", 1, [0.1, 0.7]), [0]);
  assert.deepEqual(stroke("cell", 8, [-0.2, 0, 3, 7.9, 8, 15]), [-1, 0, 1]);
  assert.deepEqual(stroke("", 8, [0.6, 1.4, 1.6]), [1, 2]);
  assert.deepEqual(stroke("per=4", 1, [0.2, 0.3, 0.5]), [1, 2]);
});
