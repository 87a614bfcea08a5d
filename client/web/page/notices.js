// One-off events, as bursts on the field, lines in the feed and headlines.
import { css, parseColour, teamColour } from "./colours.js";
import { element, make, write } from "./dom.js";
import { fieldsOf, positionIn, valueOf } from "./hints.js";

/** @import { Layout } from "../lib/schema.js" */
/** @import { Field } from "./hints.js" */
/** @import { Stage } from "./stage.js" */

const MOST_LINES = 6;

/**
 * A line that matters more than those of the feed.
 * @param {string} text
 * @param {number} forMs
 */
export function showNote(text, forMs) {
  write(element("note"), text);
  setTimeout(() => write(element("note"), ""), forMs);
}

/** @param {string} text */
export function announce(text) {
  const feed = element("feed");
  const line = make("li", { textContent: text });
  line.addEventListener("animationend", () => line.remove());
  feed.append(line);
  if (feed.children.length > MOST_LINES) feed.firstElementChild?.remove();
}

/**
 * @param {string} text
 * @param {number} colour
 */
function showHeadline(text, colour) {
  const line = make("p", { textContent: text });
  line.style.color = css(colour);
  element("headline").replaceChildren(line);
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

  const placeOf = (/** @type {string} */ role) => {
    const pair = positionIn(fields, role);
    return pair ? { x: number(pair[0]), y: number(pair[1]) } : undefined;
  };
  // An enum's value is its name.
  const teamIn = (/** @type {Field} */ field) =>
    field.member.names.length ? field.member.names.indexOf(valueOf(notice, field)) : number(field);

  const [at, to] = [placeOf("position"), placeOf("line_to")];
  const [size, tint, team] = [byRole("size"), byRole("colour"), byRole("team")];
  const otherwise = team ? teamColour(teamIn(team)) : parseColour(byKey("colour"));
  const colour = tint ? number(tint) : otherwise;
  const radius = size ? number(size) : Number(byKey("size")) || (to ? 0.1 : 2);
  if (at) stage.burst(at, radius, colour, to);

  const text = byKey("text").replace(/\{([\w.]+)\}/g, (braces, path) => {
    const field = fields.find((candidate) => candidate.path === path);
    if (!field) return braces;
    const value = field.hint.role === "team" ? stage.teamName(teamIn(field)) : valueOf(notice, field);
    // Unicode bidi isolates keep a name's direction marks from reversing the rest of the line.
    return `\u2068${field.hint.role === "player" ? (stage.names[value] ?? value) : value}\u2069`;
  });
  if (text && fields.some(({ hint }) => hint.has("headline"))) showHeadline(text, colour);
  else if (text) announce(text);
}
