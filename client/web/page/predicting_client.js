// A player's client that predicts, with the members of lib/client.js that the page uses. The C
// client in the game's .wasm file does all the work. This class only overhears the control
// messages, for what client.h does not tell, such as an operator's reason for ending the match.
import { decode } from "../lib/msgpack.js";
import { inspectionOf, matchOf, standingOf } from "../lib/messages.js";
import { Role, decodeSchema, pack, unpack } from "../lib/schema.js";
import { visibleTypes } from "./hints.js";
import { PredictedMirror } from "./predicted_mirror.js";

/** @import { Client, Match, Options } from "../lib/client.js" */
/** @import { Game, LockstepError } from "../lib/wasm.js" */

export class PredictingClient {
  /** @type {Client["link"]} */
  link = "connecting";
  farewell = { code: "", reason: "" };
  /** @type {Match | null} */
  match = null;
  /** @type {Client["phase"]} */
  phase = "waiting";
  /** @type {Client["waiting"]} */
  waiting = null;
  /** @type {Client["outcome"]} */
  outcome = null;
  /** @type {Client["inspection"]} */
  inspection = null;
  /** @type {Client["data"]} */
  data = null;
  /** @type {Uint8Array | undefined} */
  resumeToken;
  view = -1;
  tick = 0;
  predicting = false;
  /** The C client, for the browser's console. */
  core;

  #runtime;
  #options;
  /** @type {any} */
  #welcome = null;
  /** @type {PredictedMirror | null} */
  #mirror = null;
  /** @type {Client["farewell"] | null} */
  #bye = null;
  #held = "";

  /**
   * @param {Game} game
   * @param {URL} url
   * @param {Options} options
   */
  constructor(game, url, options) {
    const { room, name, token, resume, WebSocket, onNotice, onWarning } = options;
    this.#runtime = game.runtime;
    this.#options = options;
    this.resumeToken = resume;
    this.core = game.connect(url, {
      ...{ room, name, token, WebSocket, onWarning },
      predict: true,
      inputDelayMs: 1, // A browser already takes a frame or two to show a picture.
      resumeToken:
        resume && Array.from(resume, (byte) => byte.toString(16).padStart(2, "0")).join(""),
      onControlMessage: (bytes) => this.#overhear(decode(bytes)),
      onJoin: () => this.#joined(),
      onUpdate: (tick) => this.#updated(tick),
      onNotice: (type, value, tick) => onNotice?.(this.#layout(type), value, tick),
      onClose: (error) => this.#closed(error),
    });
  }

  get roundTripMs() {
    return this.core.stats().roundTripMs;
  }

  get bytesReceived() {
    return this.core.stats().bytesReceived;
  }

  get sampling() {
    return this.core.sampling;
  }

  /** @type {Client["setArea"]} */
  setArea(area) {
    this.core.setArea(area);
  }

  /** Brings the mirror to the moment to draw. Call it before each frame. */
  advance() {
    this.core.poll();
    const tick = this.predicting ? this.core.prediction().tick : this.tick;
    if (tick !== this.#mirror?.tick) this.#mirror?.changed(tick);
    if (this.link !== "open" || this.core.status().state !== "reconnecting") return;
    this.link = "reconnecting";
    this.#options.onStatus?.();
  }

  /** @type {Client["hold"]} */
  hold(value) {
    const layout = this.match?.schema.types.find(({ role }) => role === Role.INPUT);
    if (!layout || this.link === "closed" || this.outcome) return;
    // Packing rounds each number and brings it into its range, where the C client would refuse it.
    const packed = pack(layout, value);
    if (this.#held !== (this.#held = packed.join())) this.core.hold(unpack(layout, packed));
  }

  /** @type {Client["order"]} */
  order(name, value = {}) {
    if (this.link === "closed" || this.outcome) return false;
    const layout = this.#layout(name);
    try {
      return this.core.order(name, unpack(layout, pack(layout, value))) > 0;
    } catch (error) {
      if (/** @type {LockstepError} */ (error).status === "limit") return false;
      throw error;
    }
  }

  /** @param {boolean} on */
  inspect(on) {
    this.#runtime.call("ls_js_client_inspect", this.core.pointer, on);
  }

  leave() {
    this.core.leave();
    this.#close({ code: "left", reason: "You left the room." });
  }

  /** @param {string} name */
  #layout(name) {
    const layout = this.match?.schema.types.find((type) => type.name === name);
    if (!layout) throw new TypeError(`the game has no type "${name}"`);
    return layout;
  }

  /** @param {any} message which the C client is about to get */
  #overhear(message) {
    if (message?.type === "welcome") this.#welcome = message;
    else if (message?.type === "bye") this.#bye = { code: message.code, reason: message.reason };
    else if (message?.type === "inspection") this.inspection = inspectionOf(message);
    else if (message?.type === "seated") this.resumeToken = message.resume.slice();
    else if (message?.type === "phase") Object.assign(this, standingOf(message));
    if (message?.type === "seated" || message?.type === "phase") this.#options.onStatus?.();
  }

  #joined() {
    const [schema, { player }] = [decodeSchema(this.#welcome.schema), this.#welcome];
    this.#mirror = new PredictedMirror(this.#runtime, this.core, schema, player);
    this.match = matchOf(this.#welcome, schema, /** @type {any} */ (this.#mirror));
    [this.link, this.view, this.data, this.#bye, this.#held] = ["open", player, null, null, ""];
    this.predicting = this.core.predicting;
    this.#options.onWelcome?.(this.match);
    this.#options.onStatus?.();
  }

  /** @param {number} tick */
  #updated(tick) {
    const types = this.match && !this.data ? visibleTypes(this.match.schema, Role.DATA) : [];
    this.data ??= Object.fromEntries(
      types.map(({ name }) => [name, this.core.singleton(name) ?? {}]),
    );
    this.tick = tick;
    this.#mirror?.changed(this.#mirror.tick);
    this.#options.onUpdate?.();
  }

  /** @param {LockstepError | null} error */
  #closed(error) {
    const isOurs = error && !["system", "refused"].includes(error.status);
    const reason = isOurs ? error.message : "The server does not answer.";
    this.#close(this.#bye ?? { code: isOurs ? "prediction" : "lost", reason });
  }

  /** @param {Client["farewell"]} farewell */
  #close(farewell) {
    if (this.link === "closed") return;
    [this.link, this.farewell] = ["closed", farewell];
    this.#options.onStatus?.();
  }
}
