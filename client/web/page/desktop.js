// The keyboard and the mouse.
import { element, isTyping, pixelIn } from "./dom.js";

/** @import { Controls } from "./controls.js" */
/** @import { Stage } from "./stage.js" */

// These move the camera, and never the slider or the menu that has the focus.
const CAMERA_KEYS = ["home", "left", "right", "up", "down"];

/** @param {KeyboardEvent} event */
function nameOf(event) {
  return event.code
    .replace(/^(Key|Digit|Arrow|Numpad(?=Enter))|(?<=Shift)(Left|Right)/, "")
    .toLowerCase();
}

/**
 * @param {Controls} controls
 * @param {Stage} stage
 */
function listenToKeys(controls, stage) {
  addEventListener("keydown", (event) => {
    // macOS reports no release of another key while Command is down.
    if (event.metaKey) controls.releaseAll();
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
    const key = nameOf(event);
    const places = key === "enter" && controls.draft.size > 0;
    if (places || controls.isBound(key) || CAMERA_KEYS.includes(key)) event.preventDefault();
    if (key === "home") stage.recentre();
    if (key === "escape") controls.cancel();
    if (places) controls.draft.place();
    else if (!event.repeat) controls.press(key);
  });
  addEventListener("keyup", (event) => controls.release(nameOf(event)));
  addEventListener("blur", () => controls.releaseAll());
  document.addEventListener("visibilitychange", () => controls.releaseAll());
  // A clicked button would keep the focus, and the game's Space or Enter would press it again.
  element("match").addEventListener("click", ({ detail, target }) => {
    if (detail && target instanceof HTMLButtonElement) target.blur();
  });
}

/**
 * @param {Controls} controls
 * @param {Stage} stage
 */
export function listenToDesktop(controls, stage) {
  listenToKeys(controls, stage);
  const { canvas } = stage.painter.pen;
  const track = (/** @type {MouseEvent} */ event) => controls.moveTo(pixelIn(canvas, event));
  addEventListener("pointermove", (event) => event.pointerType === "mouse" && track(event));
  // Mouse events, since pointer events do not report a second button.
  canvas.addEventListener("mousedown", (event) => {
    track(event);
    controls.buttonDown(event.button, event);
  });
  addEventListener("mouseup", (event) => controls.buttonUp(event.button));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  const wheel = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    controls.zoom(Math.exp(-pixels / 500), pixelIn(canvas, event));
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
}
