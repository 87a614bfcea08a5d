// Keys and the pointer. What the game does not bind moves the camera.
import { Bindings, orderValues, paintedCell } from "./bindings.js";
import { boxBetween } from "./camera.js";

/** @import { Client, Match } from "../lib/client.js" */
/** @import { OrderBinding } from "./bindings.js" */
/** @import { Point } from "./camera.js" */
/** @import { Stage } from "./stage.js" */

/** What a held button does as the pointer moves, and when it is let go. */
/** @typedef {{button: number, move: (dx: number, dy: number) => void, end: () => void}} Drag */

const BUTTONS = ["mouse", "mouse_middle", "mouse_right"];
const CLICK_PIXELS = 6;
const PAN_PIXELS_PER_MS = 0.8;
const MOST_PAINTED = 2048;

/** @param {KeyboardEvent} event */
function nameOf(event) {
  return event.code.replace(/^(Key|Digit|Arrow)|(?<=Shift)(Left|Right)/, "").toLowerCase();
}

export class Controls {
  /** While set, a click on an entity inspects it. */
  inspecting = false;

  #client;
  #stage;
  #bindings;
  #plays;
  /** @type {Set<string>} */
  #down = new Set();
  /** @type {Map<string, number>} A tap lasts until this time, or it could fall between two ticks. */
  #tappedUntil = new Map();
  #tapMs;
  #pixel = { x: 0, y: 0 };
  /** @type {Drag | null} */
  #drag = null;
  #lastFrameMs = 0;

  /**
   * @param {Client} client
   * @param {Match} match
   * @param {Stage} stage
   */
  constructor(client, match, stage) {
    this.#client = client;
    this.#stage = stage;
    this.#bindings = new Bindings(match.schema);
    this.#plays = match.player >= 0;
    this.#tapMs = 1500 / match.tickRate;

    // Mouse events, since pointer events do not report a second button.
    const { canvas } = stage.painter.pen;
    canvas.addEventListener("mousedown", (event) => this.#buttonDown(event));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    addEventListener("mousemove", (event) => this.#track(event));
    addEventListener("mouseup", (event) => this.#buttonUp(event));
    addEventListener("keydown", (event) => this.#keyDown(event));
    addEventListener("keyup", (event) => this.#release(nameOf(event)));
    addEventListener("blur", () => [...this.#down].forEach((key) => this.#release(key)));
  }

  /** @param {number} nowMs */
  frame(nowMs) {
    const pixels = PAN_PIXELS_PER_MS * Math.min(nowMs - this.#lastFrameMs, 100);
    this.#lastFrameMs = nowMs;
    const pans = (/** @type {string[]} */ ...keys) =>
      Number(keys.some((key) => this.#down.has(key) && !this.#isBound(key)));
    const dx = pans("left", "a") - pans("right", "d");
    const dy = pans("up", "w") - pans("down", "s");
    if (dx || dy) this.#stage.camera.pan(dx * pixels, dy * pixels);
    this.#hold();
  }

  get #place() {
    return this.#stage.camera.toWorld(this.#pixel);
  }

  /** @param {string} key */
  #isBound(key) {
    return this.#plays && this.#bindings.keys.has(key);
  }

  #hold() {
    const { scene } = this.#stage;
    const isDown = (/** @type {string} */ key) =>
      this.#down.has(key) || (this.#tappedUntil.get(key) ?? 0) > performance.now();
    const avatar = scene.avatar < 0 ? null : scene.shown(scene.avatar);
    this.#client.hold(this.#bindings.heldValue(isDown, this.#place, avatar));
  }

  /**
   * @param {string} key
   * @param {number} button that drags with it, or -1
   */
  #press(key, button) {
    // The last tap may still be held, and would merge with this one.
    if (this.#tappedUntil.delete(key)) this.#hold();
    this.#down.add(key);
    this.#tappedUntil.set(key, performance.now() + this.#tapMs);
    this.#hold();
    for (const order of this.#plays ? this.#bindings.orders : []) {
      if (!order.keys.includes(key)) continue;
      if (order.paints && button >= 0) this.#drag = this.#painting(order, button);
      else if (this.#give(order, this.#place))
        this.#stage.burst(this.#place, 16 / this.#stage.camera.scale, 0x4ade80);
    }
  }

  /** @param {string} key */
  #release(key) {
    this.#down.delete(key);
    this.#hold();
  }

  /**
   * Whether anything was sent.
   * @param {OrderBinding} order
   * @param {Point} place
   */
  #give(order, place) {
    const values = orderValues(order, place, this.#stage);
    for (const value of values) this.#client.order(order.name, value);
    return values.length > 0;
  }

  /** @param {KeyboardEvent} event */
  #keyDown(event) {
    const inControl = event.target instanceof Element && event.target.matches("input, select");
    if (event.ctrlKey || event.metaKey || event.altKey || inControl) return;
    const key = nameOf(event);
    if (this.#isBound(key)) event.preventDefault();
    if (key === "home") this.#stage.recentre();
    if (key === "escape") this.#stage.selection.clear();
    if (!event.repeat) this.#press(key, -1);
  }

  /** @param {MouseEvent} event */
  #track(event) {
    const { left, top } = this.#stage.painter.pen.canvas.getBoundingClientRect();
    const before = this.#pixel;
    this.#pixel = { x: event.clientX - left, y: event.clientY - top };
    this.#drag?.move(this.#pixel.x - before.x, this.#pixel.y - before.y);
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    this.#track(event);
    const { camera, following } = this.#stage;
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    const centre = { x: camera.width / 2, y: camera.height / 2 };
    camera.zoom(Math.exp(-pixels / 500), following ? centre : this.#pixel);
  }

  /** @param {MouseEvent} event */
  #buttonDown(event) {
    this.#track(event);
    const { button, altKey } = event;
    const key = BUTTONS[button] ?? "";
    const inspects = this.inspecting && button === 0 && this.#inspect();
    if (button === 0 && !altKey && this.#plays && this.#bindings.selects)
      this.#drag = this.#selecting(event.shiftKey);
    else if (altKey || !this.#isBound(key))
      this.#drag = {
        button,
        move: (dx, dy) => (dx || dy) && this.#stage.camera.pan(dx, dy),
        end() {},
      };
    else if (!inspects) this.#press(key, button);
  }

  /** @param {MouseEvent} event */
  #buttonUp(event) {
    this.#release(BUTTONS[event.button] ?? "");
    if (this.#drag?.button !== event.button) return;
    this.#drag.end();
    this.#drag = null;
    this.#stage.marks = [];
  }

  #picked() {
    return this.#stage.scene.pick(this.#place, CLICK_PIXELS / this.#stage.camera.scale);
  }

  #inspect() {
    const [{ scene }, index] = [this.#stage, this.#picked()];
    if (index >= 0)
      this.#stage.inspected = { slot: scene.slot[index], generation: scene.generation[index] };
    return index >= 0;
  }

  /**
   * @param {boolean} adds to the selection
   * @returns {Drag}
   */
  #selecting(adds) {
    const [stage, from] = [this.#stage, this.#place];
    const end = () => {
      const { scene, selection, team } = stage;
      const inBox = [...scene.within(boxBetween(from, this.#place))];
      if (!adds) selection.clear();
      for (const i of inBox.length ? inBox : [this.#picked()])
        if (scene.team[i] === team || scene.owner[i] === this.#client.view)
          selection.set(scene.slot[i], scene.generation[i]);
    };
    return { button: 0, move: () => (stage.marks = [boxBetween(from, this.#place)]), end };
  }

  /**
   * The cells go out together on release, since in a game like Life a lone one would not last.
   * @param {OrderBinding} order
   * @param {number} button
   * @returns {Drag}
   */
  #painting(order, button) {
    const stage = this.#stage;
    /** @type {Map<string, {centre: Point, side: number}>} */
    const cells = new Map();
    /** @type {Drag["move"]} */
    const move = (dx, dy) => {
      const steps = Math.ceil(Math.hypot(dx, dy) / 2);
      for (let step = 0; step <= steps && cells.size < MOST_PAINTED; step++) {
        const back = steps ? step / steps : 0;
        const place = stage.camera.toWorld({
          x: this.#pixel.x - dx * back,
          y: this.#pixel.y - dy * back,
        });
        const cell = paintedCell(order, place, stage);
        cells.set(`${cell.centre.x},${cell.centre.y}`, cell);
      }
      stage.marks = [...cells.values()].map(({ centre: { x, y }, side }) => {
        const half = 0.45 * side;
        return boxBetween({ x: x - half, y: y - half }, { x: x + half, y: y + half });
      });
    };
    move(0, 0);
    return { button, move, end: () => cells.forEach(({ centre }) => this.#give(order, centre)) };
  }
}
