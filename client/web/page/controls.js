// What the player's controls do. The keyboard, the mouse, fingers and gamepads all act through this
// class, as keys, two sticks and a pointer. What the game does not bind moves the camera.
import { Bindings, orderValues } from "./bindings.js";
import { boxBetween } from "./camera.js";
import { Draft } from "./draft.js";
import { assign } from "./hints.js";

/** @import { Match } from "../lib/client.js" */
/** @import { OrderBinding } from "./bindings.js" */
/** @import { Point } from "./camera.js" */
/** @import { PageClient } from "./connection.js" */
/** @import { Stage } from "./stage.js" */

/** What a held button does as the pointer moves, and when it is let go. */
/** @typedef {{button: number, move: (from: Point) => void, end: () => void}} Drag */

const BUTTONS = ["mouse", "mouse_middle", "mouse_right"];
// A press that strays no further is a click, and not a drag.
const CLICK_PIXELS = 6;
const FINGER_PIXELS = 14;
const PAN_PIXELS_PER_MS = 0.8;
const CENTRED = { x: 0, y: 0 };

export class Controls {
  /** While set, a click on an entity inspects it. */
  inspecting = false;
  /** @type {OrderBinding | null} The order that the next click gives. */
  armed = null;
  /** The pointer's place on the canvas. */
  pixel = { x: 0, y: 0 };
  /** @type {(order: OrderBinding) => void} Called for the key of an order that needs a text. */
  onTextWanted = () => {};

  #client;
  #stage;
  /** @type {Set<string>} */
  #down = new Set();
  /** @type {Map<string, ReturnType<typeof setTimeout>>} Keys that were pressed too lately to be up. */
  #tapped = new Map();
  #tapMs;
  /** @type {Point} */
  #stick = CENTRED;
  /** @type {Point | null} The direction that a stick gave, until the pointer moves. */
  #aim = null;
  /** @type {Drag | null} */
  #drag = null;
  #slackPixels = CLICK_PIXELS;
  #lastFrameMs = 0;

  /**
   * @param {PageClient} client
   * @param {Match} match
   * @param {Stage} stage
   */
  constructor(client, match, stage) {
    this.#client = client;
    this.#stage = stage;
    this.bindings = new Bindings(match.schema);
    this.plays = match.player >= 0;
    this.draft = new Draft(stage, (order, place) => this.#give(order, place));
    this.#tapMs = 1500 / match.tickRate;
  }

  /** @param {number} nowMs */
  frame(nowMs) {
    const pixels = PAN_PIXELS_PER_MS * Math.min(nowMs - this.#lastFrameMs, 100);
    this.#lastFrameMs = nowMs;
    const pans = (/** @type {string[]} */ ...keys) =>
      Number(keys.some((key) => this.#down.has(key) && !this.isBound(key)));
    const dx = pans("left", "a") - pans("right", "d");
    const dy = pans("up", "w") - pans("down", "s");
    if (dx || dy) this.#stage.camera.pan(dx * pixels, dy * pixels);
    this.#hold();
  }

  /** @param {string} key */
  isBound(key) {
    return this.plays && this.bindings.keys.has(key);
  }

  /**
   * @param {string} key
   * @param {number} [button] that drags with it
   */
  press(key, button = -1) {
    // The last tap may still be held, and would merge with this one.
    this.#endTap(key);
    this.#down.add(key);
    // A shorter tap could fall between two ticks. A timer ends it, since a hidden tab has no frames.
    this.#tapped.set(
      key,
      setTimeout(() => this.#endTap(key), this.#tapMs),
    );
    this.#hold();
    for (const order of this.plays ? this.bindings.orders : [])
      if (order.keys.includes(key)) this.invoke(order, button);
  }

  /** @param {string} key */
  release(key) {
    this.#down.delete(key);
    this.#hold();
  }

  /** For when the page will not hear of releases, such as after it has lost the focus. */
  releaseAll() {
    this.#tapped.forEach((timer) => clearTimeout(timer));
    this.#tapped.clear();
    this.#down.clear();
    this.#stick = CENTRED;
    this.cancelDrag();
    this.#hold();
  }

  /**
   * While the second stick is centred, the avatar aims the way that the first one steers.
   * @param {Point | null} steering
   * @param {Point | null} aiming
   */
  tilt(steering, aiming) {
    this.#stick = steering ?? CENTRED;
    this.#aim = aiming ?? steering ?? this.#aim;
    this.#hold();
  }

  /**
   * Gives an order where the pointer is.
   * @param {OrderBinding} order
   * @param {number} [button] that drags with it
   */
  invoke(order, button = -1) {
    if (order.text) this.onTextWanted(order);
    else if (order.paints && button >= 0) this.#drag = this.#painting(order, button);
    else if (this.#give(order, this.#place) && order.needsPlace)
      this.#stage.burst(this.#place, 16 / this.#stage.camera.scale, 0x4ade80);
  }

  /**
   * @param {OrderBinding} order
   * @param {string} text
   */
  say(order, text) {
    this.#give(order, this.#place, text);
  }

  /** Drops whatever the player was in the middle of. */
  cancel() {
    this.armed = null;
    this.#stage.selection.clear();
    this.draft.clear();
  }

  /** @param {Point} pixel */
  moveTo(pixel) {
    const from = this.pixel;
    [this.pixel, this.#aim] = [pixel, null];
    this.#drag?.move(from);
  }

  /**
   * @param {number} factor
   * @param {Point} pixel stays in place, unless the camera is following
   */
  zoom(factor, pixel) {
    const { camera, following } = this.#stage;
    camera.zoom(factor, following ? { x: camera.width / 2, y: camera.height / 2 } : pixel);
  }

  /**
   * @param {number} button as a mouse event numbers it
   * @param {{altKey?: boolean, shiftKey?: boolean, byFinger?: boolean}} [how]
   */
  buttonDown(button, { altKey = false, shiftKey = false, byFinger = false } = {}) {
    const [key, { armed }] = [BUTTONS[button] ?? "", this];
    this.#slackPixels = byFinger ? FINGER_PIXELS : CLICK_PIXELS;
    this.armed = null;
    if (armed) return this.invoke(armed, button);
    const inspects = this.inspecting && button === 0 && this.#inspect();
    if (shiftKey && this.bindings.orders.some(({ paints, keys }) => paints && keys.includes(key)))
      this.draft.composing = true;
    if (button === 0 && !altKey && this.plays && this.bindings.selects)
      this.#drag = this.#selecting(shiftKey, byFinger);
    else if (altKey || !this.isBound(key)) this.#drag = this.#panning(button);
    else if (!inspects) this.press(key, button);
  }

  /** @param {number} button */
  buttonUp(button) {
    this.release(BUTTONS[button] ?? "");
    if (this.#drag?.button !== button) return;
    this.#drag.end();
    this.cancelDrag();
  }

  cancelDrag() {
    this.#drag = null;
    this.draft.cancelStroke();
  }

  get #place() {
    return this.#stage.camera.toWorld(this.pixel);
  }

  /** @param {string} key */
  #endTap(key) {
    clearTimeout(this.#tapped.get(key));
    if (this.#tapped.delete(key)) this.#hold();
  }

  #hold() {
    const [{ scene }, pointer] = [this.#stage, this.#place];
    const isDown = (/** @type {string} */ key) => this.#down.has(key) || this.#tapped.has(key);
    const avatar = scene.avatar < 0 ? null : scene.shown(scene.avatar);
    const aim = this.#aim ?? (avatar && { x: pointer.x - avatar.x, y: pointer.y - avatar.y });
    this.#client.hold(this.bindings.heldValue({ isDown, stick: this.#stick, pointer, aim }));
  }

  /**
   * Whether anything was sent.
   * @param {OrderBinding} order
   * @param {Point} place
   * @param {string} [text]
   */
  #give(order, place, text) {
    const values = orderValues(order, place, this.#stage);
    for (const value of values) {
      if (order.text) assign(value, order.text, text);
      this.#client.order(order.name, value);
    }
    return values.length > 0;
  }

  /** @param {Point} start */
  #hasStrayed(start) {
    return Math.hypot(this.pixel.x - start.x, this.pixel.y - start.y) > this.#slackPixels;
  }

  #picked() {
    return this.#stage.scene.pick(this.#place, this.#slackPixels / this.#stage.camera.scale);
  }

  #inspect() {
    const [{ scene }, index] = [this.#stage, this.#picked()];
    if (index >= 0)
      this.#stage.inspected = { slot: scene.slot[index], generation: scene.generation[index] };
    return index >= 0;
  }

  /**
   * @param {number} button
   * @returns {Drag}
   */
  #panning(button) {
    let [last, pans] = [this.pixel, false];
    const move = () => {
      if (!(pans ||= this.#hasStrayed(last))) return;
      this.#stage.camera.pan(this.pixel.x - last.x, this.pixel.y - last.y);
      last = this.pixel;
    };
    return { button, move, end() {} };
  }

  /**
   * @param {boolean} adds to the selection
   * @param {boolean} byFinger which has no right button, so a tap beside the team stands for that
   * @returns {Drag}
   */
  #selecting(adds, byFinger) {
    const [stage, start, from] = [this.#stage, this.pixel, this.#place];
    const end = () => {
      const { scene, selection, team } = stage;
      const isDrag = this.#hasStrayed(start);
      const own = [
        ...(isDrag ? scene.within(boxBetween(from, this.#place)) : [this.#picked()]),
      ].filter((i) => scene.team[i] === team || scene.owner[i] === this.#client.view);
      const order = this.bindings.orders.find(({ keys }) => keys.includes("mouse_right"));
      if (byFinger && order && selection.size && !isDrag && !own.length) return this.invoke(order);
      if (!adds) selection.clear();
      for (const i of own) selection.set(scene.slot[i], scene.generation[i]);
    };
    return { button: 0, move: () => (stage.marks = [boxBetween(from, this.#place)]), end };
  }

  /**
   * @param {OrderBinding} order
   * @param {number} button
   * @returns {Drag}
   */
  #painting(order, button) {
    const move = (/** @type {Point} */ from) => this.draft.extendStroke(order, from, this.pixel);
    move(this.pixel);
    return { button, move, end: () => this.draft.endStroke() };
  }
}
