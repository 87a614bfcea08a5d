// Fingers: gestures on the field, and the sticks and buttons that a game's held input needs.
import { element, make, pixelIn, write } from "./dom.js";
import { tiltOf } from "./stick.js";

/** @import { Bindings } from "./bindings.js" */
/** @import { Point } from "./camera.js" */
/** @import { Controls } from "./controls.js" */
/** @import { Stage } from "./stage.js" */

// A finger acts once it has moved this far or rested this long, since it may be half of a pinch.
const WAIT_PIXELS = 10;
const WAIT_MS = 150;
// Two fingers never stay quite in place, and a pan would stop the camera from following.
const PAN_PIXELS = 40;
// A stick is at its full tilt this far out, as a share of its pad's radius.
const FULL_TILT = 0.6;
const FIRING_TILT = 0.8;

/** @type {(a: Point, b: Point) => number} */
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/**
 * Follows each finger that lands on a node, wherever it then goes.
 * @param {HTMLElement} node
 * @param {(fingers: Point[], cancelled: boolean) => void} onChange
 * @param {boolean} [takesMouse]
 */
function followFingers(node, onChange, takesMouse = true) {
  /** @type {Map<number, Point>} */
  const fingers = new Map();
  const update = (/** @type {PointerEvent} */ event) => {
    if (/up|cancel/.test(event.type)) fingers.delete(event.pointerId);
    else fingers.set(event.pointerId, pixelIn(node, event));
    onChange([...fingers.values()], event.type === "pointercancel");
  };
  node.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "mouse" && !takesMouse) return;
    event.preventDefault(); // Or the browser would repeat it as mouse events.
    node.setPointerCapture(event.pointerId);
    update(event);
  });
  for (const type of /** @type {const} */ (["pointermove", "pointerup", "pointercancel"]))
    node.addEventListener(type, (event) => fingers.has(event.pointerId) && update(event));
  // Chromium takes a quick lift for a fling, even where nothing scrolls, and drops the next tap.
  node.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
  node.addEventListener("contextmenu", (event) => event.preventDefault());
}

/** One finger is the left mouse button. Two zoom and pan. */
class Gestures {
  /** @type {"idle" | "waiting" | "pressed" | "pinching"} */
  #state = "idle";
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  /** @type {{middle: Point, gap: number, pans: boolean} | null} */
  #pinch = null;
  #controls;
  #stage;

  /**
   * @param {Controls} controls
   * @param {Stage} stage
   */
  constructor(controls, stage) {
    this.#controls = controls;
    this.#stage = stage;
  }

  /**
   * @param {Point[]} fingers
   * @param {boolean} cancelled by the system
   */
  update([first, second], cancelled) {
    const controls = this.#controls;
    if (second || cancelled) {
      controls.cancelDrag();
      controls.buttonUp(0);
      this.#state = "pinching";
    }
    if (second) return this.#stretch(first, second);
    this.#pinch = null;
    if (!first) {
      this.#press();
      controls.buttonUp(0);
      this.#state = "idle";
    } else if (this.#state === "idle") {
      controls.moveTo(first);
      this.#state = "waiting";
      this.#timer = setTimeout(() => this.#press(), WAIT_MS);
    } else {
      if (distance(first, controls.pixel) > WAIT_PIXELS) this.#press();
      if (this.#state === "pressed") controls.moveTo(first);
    }
  }

  #press() {
    clearTimeout(this.#timer);
    if (this.#state !== "waiting") return;
    this.#state = "pressed";
    this.#controls.buttonDown(0, { byFinger: true });
  }

  /**
   * @param {Point} a
   * @param {Point} b
   */
  #stretch(a, b) {
    const [middle, gap] = [{ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 }, distance(a, b) || 1];
    const pinch = (this.#pinch ??= { middle, gap, pans: !this.#stage.following });
    pinch.pans ||= distance(middle, pinch.middle) > PAN_PIXELS;
    if (pinch.pans) {
      this.#stage.camera.pan(middle.x - pinch.middle.x, middle.y - pinch.middle.y);
      pinch.middle = middle;
    }
    this.#controls.zoom(gap / pinch.gap, middle);
    pinch.gap = gap;
  }
}

/**
 * @param {string} id
 * @param {string} label
 * @param {(tilt: Point | null) => void} onTilt
 */
function showStick(id, label, onTilt) {
  const [pad, knob] = [element(id), make("span", { textContent: label })];
  pad.hidden = false;
  pad.append(knob);
  followFingers(pad, ([finger]) => {
    const radius = pad.offsetWidth / 2;
    const reach = FULL_TILT * radius;
    const tilt = finger ? tiltOf((finger.x - radius) / reach, (finger.y - radius) / reach) : null;
    knob.style.translate = tilt ? `${tilt.x * reach}px ${tilt.y * reach}px` : "";
    onTilt(tilt);
  });
}

/**
 * A function that presses or releases a key when the wish for it changes.
 * @param {Controls} controls
 * @param {string} key
 */
function holder(controls, key) {
  let isDown = false;
  return (/** @type {boolean} */ wanted) => {
    if (wanted && !isDown) controls.press(key);
    if (!wanted && isDown) controls.release(key);
    isDown = wanted;
  };
}

/** @param {Controls} controls */
function showPads(controls) {
  const { steers, aims, buttons } = controls.bindings;
  // The thumb that aims cannot also hold a button, so its stick holds the main one.
  const main = aims ? buttons.find(({ keys }) => keys.includes("mouse")) : undefined;
  const holdMain = main && holder(controls, main.key);
  /** @type {(Point | null)[]} */
  const tilts = [null, null];
  const onTilt = (/** @type {number} */ stick, /** @type {Point | null} */ tilt) => {
    tilts[stick] = tilt;
    controls.tilt(tilts[0], tilts[1]);
    holdMain?.(tilts[1] !== null && Math.hypot(tilts[1].x, tilts[1].y) >= FIRING_TILT);
  };
  if (steers) showStick("steer-stick", "Move", (tilt) => onTilt(0, tilt));
  if (aims) showStick("aim-stick", main?.label ?? "Aim", (tilt) => onTilt(1, tilt));
  for (const { label, key } of buttons.filter((button) => button !== main)) {
    const [node, hold] = [make("button", { textContent: label }), holder(controls, key)];
    followFingers(node, ({ length }) => {
      node.setAttribute("aria-pressed", String(length > 0));
      hold(length > 0);
    });
    element("held-buttons").append(node);
  }
}

/** @param {Bindings} bindings */
function helpFor({ selects, orders, steers }) {
  const second = orders.find(({ keys }) => keys.includes("mouse_right"));
  if (selects)
    return `Drag to select${second ? ", then tap a place" : ""}. Two fingers zoom and pan.`;
  if (orders.some(({ paints }) => paints)) return "Drag to draw. Two fingers zoom and pan.";
  return steers ? "" : "Two fingers zoom and pan.";
}

/**
 * @param {Controls} controls
 * @param {Stage} stage
 */
export function listenToTouch(controls, stage) {
  const gestures = new Gestures(controls, stage);
  followFingers(stage.painter.pen.canvas, gestures.update.bind(gestures), false);
  if (controls.plays) showPads(controls);

  // A laptop with a touch screen gets the pads at its first touch.
  const turnOn = () => {
    element("match").classList.add("touch");
    if (controls.plays) write(element("help"), helpFor(controls.bindings));
  };
  if (matchMedia("(pointer: coarse)").matches) turnOn();
  else addEventListener("touchstart", turnOn, { once: true });
}
