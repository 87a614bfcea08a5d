// Small helpers for the document. All text goes in as text, so no name can become markup.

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
  return penOf(Object.assign(document.createElement("canvas"), { width, height }));
}
