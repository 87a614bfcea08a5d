// Small helpers for the document. All text goes in as text, so no name can become markup.
import { encodeText } from "../lib/bytes.js";

/** @param {string} id */
export function element(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no element "${id}"`);
  return found;
}

/** @param {string} id of an input or a select */
export function field(id) {
  return /** @type {HTMLInputElement} */ (element(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} [properties]
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

/**
 * Whether a key goes to a field that takes text or numbers.
 * @param {KeyboardEvent} event
 */
export function isTyping({ target }) {
  return target instanceof HTMLInputElement && !["range", "checkbox"].includes(target.type);
}

/**
 * The protocol's limits are in bytes of UTF-8, and `maxlength` counts something else. From three
 * quarters of the limit on, `counter` shows the size. Past the limit the field is invalid.
 * @param {HTMLInputElement} input
 * @param {HTMLElement} counter
 * @param {number} mostBytes
 */
export function limitBytes(input, counter, mostBytes) {
  const check = () => {
    const size = encodeText(input.value.trim()).length;
    const isOver = size > mostBytes;
    const text = `${isOver ? "Too long: " : ""}${size} of ${mostBytes} bytes`;
    write(counter, 4 * size >= 3 * mostBytes ? text : "");
    counter.classList.toggle("bad", isOver);
    input.setCustomValidity(isOver ? `${text}. A letter beyond A to Z takes two or more.` : "");
  };
  input.addEventListener("input", check);
  check();
}

/**
 * Leaves equal text alone, so that the user can select it.
 * @param {Element} node
 * @param {string | number} text
 */
export function write(node, text) {
  if (node.textContent !== String(text)) node.textContent = String(text);
}

/**
 * Makes a table's rows show these cells, and keeps the nodes that it can.
 * @param {HTMLElement} section
 * @param {(string | number | null)[][]} rows null leaves a cell to the caller
 * @param {string} [tag]
 */
export function fillRows(section, rows, tag = "td") {
  const lines = resize(section, rows.length, "tr");
  rows.forEach((cells, row) =>
    resize(lines[row], cells.length, tag).forEach((cell, column) => {
      if (cells[column] !== null) write(cell, cells[column]);
    }),
  );
  return lines;
}

/**
 * @param {HTMLElement} parent
 * @param {number} count
 * @param {string} tag
 */
export function resize(parent, count, tag) {
  while (parent.children.length > count) parent.lastElementChild?.remove();
  while (parent.children.length < count) parent.append(document.createElement(tag));
  return /** @type {HTMLElement[]} */ ([...parent.children]);
}

/** @param {HTMLCanvasElement} canvas */
export function penOf(canvas) {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  return pen;
}

/**
 * @param {number} width
 * @param {number} height
 */
export function offscreenPen(width, height) {
  return penOf(make("canvas", { width, height }));
}

/**
 * Where an event's pointer is, from the top left of a node.
 * @param {Element} node
 * @param {MouseEvent} event
 */
export function pixelIn(node, { clientX, clientY }) {
  const { left, top } = node.getBoundingClientRect();
  return { x: clientX - left, y: clientY - top };
}

/**
 * As minutes and seconds, such as "2:05".
 * @param {number} seconds
 */
export function clockOf(seconds) {
  const whole = Math.max(Math.floor(seconds), 0);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
