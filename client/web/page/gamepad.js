// A gamepad with the standard layout. The triggers are the mouse's buttons, and in a game that
// wants places a stick moves the pointer.
import { labelOf } from "./bindings.js";
import { element, write } from "./dom.js";
import { tiltOf } from "./stick.js";

/** @import { Point } from "./camera.js" */
/** @import { Controls } from "./controls.js" */
/** @import { Stage } from "./stage.js" */

/** @typedef {{label: string, down: () => void, up?: () => void}} Action */

// By their numbers in the standard layout.
const NAMES = ["A", "B", "X", "Y", "LB", "RB", "LT", "RT"];
const [LEFT_TRIGGER, RIGHT_TRIGGER, START] = [6, 7, 9];
const [UP, DOWN, LEFT, RIGHT] = [12, 13, 14, 15];
const PIXELS_PER_MS = 0.7;
const ZOOM_PER_MS = 0.0015;

/**
 * @param {Controls} controls
 * @returns {Map<number, Action>} by button
 */
function assignButtons(controls) {
  const { buttons, orders, points, selects } = controls.bindings;
  const wanted = [
    ...buttons.map(({ label, key, keys }) => ({
      label,
      keys,
      down: () => controls.press(key),
      up: () => controls.release(key),
    })),
    ...orders
      .filter(({ text }) => !text)
      .map((order) => ({
        label: labelOf(order.name),
        keys: order.keys,
        down: () => controls.invoke(order),
      })),
  ];
  /** @type {Map<number, Action>} */
  const actions = new Map();
  for (const [trigger, button, key] of /** @type {const} */ ([
    [RIGHT_TRIGGER, 0, "mouse"],
    [LEFT_TRIGGER, 2, "mouse_right"],
  ])) {
    const bound = wanted.find(({ keys }) => keys.includes(key));
    const label = selects && button === 0 ? "Select" : bound?.label;
    const [down, up] = [() => controls.buttonDown(button), () => controls.buttonUp(button)];
    if (bound && !points) actions.set(trigger, bound);
    else if (label) actions.set(trigger, { label, down, up });
  }
  const others = wanted.filter(({ keys }) => !keys.some((key) => key.startsWith("mouse")));
  if (orders.some(({ paints }) => paints)) {
    const { draft } = controls;
    const down = () => (draft.size ? draft.place() : (draft.composing = !draft.composing));
    others.push({ label: "Compose or place", keys: [], down });
  }
  others.slice(0, LEFT_TRIGGER).forEach((action, button) => actions.set(button, action));
  return actions;
}

export class Gamepads {
  #controls;
  #stage;
  #actions;
  /** @type {Set<number>} */
  #down = new Set();
  #tilted = false;
  #seen = false;
  #lastFrameMs = 0;

  /**
   * @param {Controls} controls
   * @param {Stage} stage
   */
  constructor(controls, stage) {
    this.#controls = controls;
    this.#stage = stage;
    this.#actions = controls.plays ? assignButtons(controls) : new Map();
    const again = element("play-again");
    const down = () => (again.closest("[hidden], [inert]") ? stage.recentre() : again.click());
    this.#actions.set(START, { label: "", down });
  }

  /** @param {number} nowMs */
  frame(nowMs) {
    const elapsedMs = Math.min(nowMs - this.#lastFrameMs, 100);
    this.#lastFrameMs = nowMs;
    // Some browsers offer gamepads only to a page that came over HTTPS or from this machine.
    const pad = navigator.getGamepads?.().find((each) => each?.mapping === "standard");
    if (pad && !this.#seen) this.#introduce();
    const isDown = (/** @type {number} */ button) => Number(pad?.buttons[button]?.pressed ?? 0);
    const [x0 = 0, y0 = 0, x1 = 0, y1 = 0] = pad?.axes ?? [];
    const cross = tiltOf(isDown(RIGHT) - isDown(LEFT), isDown(DOWN) - isDown(UP));
    this.#useSticks(tiltOf(x0, y0), tiltOf(x1, y1), cross, elapsedMs);

    for (const [button, action] of this.#actions) {
      if (Boolean(isDown(button)) === this.#down.has(button)) continue;
      if (this.#down.delete(button)) {
        action.up?.();
      } else {
        this.#down.add(button);
        action.down();
      }
    }
  }

  /** What each stick does. */
  get #uses() {
    const { plays, bindings } = this.#controls;
    const [steers, points] = [plays && bindings.steers, plays && bindings.points];
    const left = steers ? "move" : points ? "point" : "pan";
    return [left, steers && points ? "point" : plays && bindings.aims ? "aim" : "pan"];
  }

  #introduce() {
    this.#seen = true;
    const [left, right] = this.#uses;
    const buttons = [...this.#actions].filter(([, { label }]) => label);
    const parts = [
      `Left stick: ${left}`,
      `Right stick: ${right}`,
      ...buttons.map(([button, { label }]) => `${NAMES[button]}: ${label.toLowerCase()}`),
    ];
    write(element("help"), parts.join(" · "));
    const { width, height } = this.#stage.camera;
    this.#controls.moveTo({ x: width / 2, y: height / 2 });
  }

  /**
   * @param {Point | null} left
   * @param {Point | null} right
   * @param {Point | null} cross steers too, or zooms in a game without axes
   * @param {number} elapsedMs
   */
  #useSticks(left, right, cross, elapsedMs) {
    const [controls, { camera }, uses] = [this.#controls, this.#stage, this.#uses];
    const tiltFor = (/** @type {string} */ use) =>
      [left, right].find((tilt, stick) => tilt && uses[stick] === use) ?? null;
    const steers = uses[0] === "move";
    const [steering, aiming] = [steers ? (left ?? cross) : null, tiltFor("aim")];
    // A pad at rest leaves the sticks to the fingers.
    if (steering || aiming || this.#tilted) controls.tilt(steering, aiming);
    this.#tilted = Boolean(steering ?? aiming);

    const [pointing, panning, pixels] = [
      tiltFor("point"),
      tiltFor("pan"),
      PIXELS_PER_MS * elapsedMs,
    ];
    if (panning) camera.pan(-panning.x * pixels, -panning.y * pixels);
    if (cross && !steers)
      controls.zoom(Math.exp(-cross.y * ZOOM_PER_MS * elapsedMs), controls.pixel);
    if (!pointing && !(steering && uses[1] === "point")) return;
    // Squared, so that a small tilt can pick out one cell.
    const { x: dx, y: dy } = pointing ?? { x: 0, y: 0 };
    const step = pixels * Math.hypot(dx, dy);
    const x = Math.min(Math.max(controls.pixel.x + dx * step, 0), camera.width);
    const y = Math.min(Math.max(controls.pixel.y + dy * step, 0), camera.height);
    controls.moveTo({ x, y });
    Object.assign(element("cursor"), { hidden: false }).style.translate = `${x}px ${y}px`;
  }
}
