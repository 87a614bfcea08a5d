// One-off events, as bursts on the field and lines in the feed.
import { parseColour } from "./colours.js";
import { element } from "./dom.js";
import { fieldsOf, positionIn, valueOf } from "./hints.js";

/** @import { Layout } from "../lib/schema.js" */
/** @import { Field } from "./hints.js" */
/** @import { Stage } from "./stage.js" */

const MOST_LINES = 6;

/** @param {string} text */
export function announce(text) {
  const feed = element("feed");
  const line = Object.assign(document.createElement("li"), { textContent: text });
  line.addEventListener("animationend", () => line.remove());
  feed.append(line);
  if (feed.children.length > MOST_LINES) feed.firstElementChild?.remove();
}

/**
 * @param {Layout} layout
 * @param {Record<string, any>} notice
 * @param {Stage} stage
 */
export function showNotice(layout, notice, stage) {
  const fields = fieldsOf(layout);
  const number = (/** @type {Field} */ field) => Number(valueOf(notice, field)) / field.per;
  const byRole = (/** @type {string} */ role) => fields.find(({ hint }) => hint.role === role);
  const byKey = (/** @type {string} */ key) =>
    fields.find(({ hint }) => hint.text(key))?.hint.text(key) ?? "";

  const [position, size, colour] = [positionIn(fields), byRole("size"), byRole("colour")];
  if (position)
    stage.burst(
      { x: number(position[0]), y: number(position[1]) },
      size ? number(size) : Number(byKey("size")) || 2,
      colour ? number(colour) : parseColour(byKey("colour")),
    );

  const text = byKey("text").replace(/\{([\w.]+)\}/g, (braces, path) => {
    const field = fields.find((candidate) => candidate.path === path);
    if (!field) return braces;
    const value = valueOf(notice, field);
    // Unicode bidi isolates keep a name's direction marks from reversing the rest of the line.
    return `\u2068${field.hint.role === "player" ? (stage.names[value] ?? value) : value}\u2069`;
  });
  if (text) announce(text);
}
