import assert from "node:assert/strict";
import test from "node:test";
import { LINE_PIXELS, arrangeLabels } from "../../../client/web/page/labels.js";

const label = (text, x, y) => ({ text, x, y, width: 40 });

test("labels that are apart stay where they are", () => {
  const labels = [label("a", 0, 0), label("b", 40, 0), label("c", 0, LINE_PIXELS)];
  assert.deepEqual(arrangeLabels(labels), labels);
});

test("labels in one place take three lines, and the rest are left out", () => {
  const labels = [label("a", 0, 90), label("b", 9, 90), label("c", -9, 90), label("d", 0, 90)];
  assert.deepEqual(arrangeLabels(labels), [
    label("a", 0, 90),
    label("b", 9, 90 - LINE_PIXELS),
    label("c", -9, 90 - 2 * LINE_PIXELS),
  ]);
});
