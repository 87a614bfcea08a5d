// The C client library of client.h, over a WebSocket. The protocol, the mirror and reconnecting
// are all the library's. This file owns the socket and the timer.
import { LockstepError } from "./wasm_runtime.js";

/** @import { Argument, Runtime } from "./wasm_runtime.js" */

/**
 * @typedef {object} ClientOptions
 * @property {string} [room]
 * @property {string} [name]
 * @property {string} [token]
 * @property {string | null} [resumeToken] an earlier client's, to take over its seat
 * @property {boolean} [spectate]
 * @property {boolean} [simulate] receive inputs in place of state, and run the game here
 * @property {boolean} [predict] run ahead of the server, so that inputs show at once
 * @property {number} [maxPredictionMs]
 * @property {number} [inputDelayMs]
 * @property {number} [smoothingMs]
 * @property {typeof WebSocket} [WebSocket] a class to use in place of the global one
 * @property {number} [connectTimeoutMs]
 * @property {number} [reconnectTimeoutMs]
 * @property {number} [interpolationDelayMs]
 * @property {() => void} [onJoin] at first, and after each reconnect
 * @property {(tick: number) => void} [onUpdate]
 * @property {(id: string, how: "entered" | "left" | "destroyed") => void} [onPresence]
 * @property {(type: string, value: Record<string, any>, tick: number) => void} [onNotice]
 * @property {(id: number, stage: "predicted" | "confirmed" | "cancelled", type: string,
 *   value: Record<string, any>, tick: number) => void} [onPredictedNotice]
 * @property {(bytes: Uint8Array) => void} [onControlMessage] internal, for the page
 * @property {(text: string) => void} [onWarning]
 * @property {(error: LockstepError | null) => void} [onClose] null after a leave or the match's end
 */

/**
 * @typedef {object} Status
 * @property {"connecting" | "waiting" | "running" | "paused" | "reconnecting" | "ended" | "closed"} state
 * @property {number} player the seat, or -1
 * @property {number} tickRate
 * @property {number} tick
 * @property {boolean} exact
 * @property {unknown} result null until the match has ended
 */

/**
 * @typedef {object} Prediction
 * @property {boolean} active
 * @property {number} tick
 * @property {number} drawnTick
 * @property {number} windowTicks
 * @property {number} inputDelayMs
 * @property {number} rollbacks
 * @property {number} corrections
 */

const [CONTROL, DATAGRAM] = [0, 1];
// TCP drops nothing, so past this a report would only grow stale in the socket's queue.
const MAX_BYTES_BEFORE_DATAGRAM = 256 << 10;

/** @param {string} id such as "5v1" */
function entityOf(id) {
  const [, index, generation] = /^(\d{1,9})v([1-9]\d{0,9})$/.exec(id) ?? [];
  if (!index) throw new LockstepError("invalid", `an entity is written as "5v1", and not "${id}"`);
  return (BigInt(generation) << 32n) | BigInt(index);
}

/**
 * @param {URL} url
 * @param {string} room
 */
function addressOf(url, room) {
  const { protocol, hostname, port } = url;
  if (protocol !== "ws:" && protocol !== "wss:")
    throw new LockstepError("invalid", `write the address as ws://host:7780/ws, and not ${url}`);
  return `${hostname}:${port || (protocol === "ws:" ? 80 : 443)}/${room}`;
}

export class Client {
  /** @type {Map<number, Client>} Those that are not closed, by the `user` option. */
  static #open = new Map();
  static #nextUser = 1;

  /** The functions of connection/wasm/imports.h. */
  static imports = {
    /** @param {number} user */
    dial(user) {
      const client = Client.#open.get(user);
      if (client) client.#dial();
    },
    /** @param {number} user */
    hangUp(user) {
      const client = Client.#open.get(user);
      if (client) client.#hangUp();
    },
    /** @type {(user: number, channel: number, address: number, size: number) => boolean} */
    send(user, channel, address, size) {
      const client = Client.#open.get(user);
      return client ? client.#send(channel, client.#runtime.bytes(address, size)) : false;
    },
    /** @type {(user: number, callback: number, values: number) => void} */
    emit(user, callback, values) {
      const client = Client.#open.get(user);
      if (client) client.#emit(client.#runtime.text(callback), client.#runtime.text(values));
    },
  };

  #runtime;
  /** @type {URL | string} Empty in local play, which never dials. */
  #url = "";
  #options;
  #user = Client.#nextUser++;
  #client = 0;
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #pollQueued = false;
  #destroyed = false;

  /**
   * @param {Runtime} runtime
   * @param {string | URL | ((user: number, json: string) => number)} where a server's URL, or for
   *   local play a function that makes the `ls_client`
   * @param {ClientOptions} options
   */
  constructor(runtime, where, options) {
    this.#runtime = runtime;
    this.#options = options;
    const { room = "", ...rest } = options; // JSON leaves out the callbacks.
    if (typeof where !== "function") {
      const address = addressOf((this.#url = new URL(where)), room);
      where = (user, json) => runtime.must("ls_js_client_connect", user, address, json);
    }
    const json = JSON.stringify(rest, (_, value) => value ?? undefined);
    Client.#open.set(this.#user, this);
    try {
      this.#client = where(this.#user, json);
    } catch (error) {
      this.#stop();
      throw error;
    }
    this.#pollSoon();
  }

  /** @returns {number} the `ls_client *` */
  get pointer() {
    if (this.#destroyed) throw new LockstepError("invalid", "the client has been destroyed");
    return this.#client;
  }

  /** @returns {Status} */
  status() {
    const status = this.#read("ls_js_client_write_status");
    return { ...status, result: JSON.parse(status.result || "null") };
  }

  /** @returns {Record<string, number>} */
  stats() {
    return this.#read("ls_js_client_write_stats");
  }

  /** @returns {Prediction} */
  prediction() {
    return this.#read("ls_js_client_write_prediction");
  }

  /** False until the join, and where the game or the server cannot predict. */
  get predicting() {
    return this.prediction().active;
  }

  /** Brings the moment to draw up to date. Call it before a frame, and never from a callback. */
  poll() {
    this.#advance();
  }

  /** @param {Record<string, any>} value of the game's input type, to hold until the next call */
  hold(value) {
    this.#runtime.must("ls_client_hold", this.pointer, this.#input(null, value));
    this.#pollSoon();
  }

  /**
   * Sends an order, exactly once, and returns its sequence number.
   * @param {string} name
   * @param {Record<string, any>} [value]
   */
  order(name, value = {}) {
    const order = this.#input(String(name), value);
    const sequence = this.#runtime.must("ls_client_order", this.pointer, order);
    this.#pollSoon();
    return Number(sequence);
  }

  /** @param {number | null} tick the moment on screen, where the program chooses it itself */
  set drawnTick(tick) {
    this.#runtime.call("ls_client_set_drawn_tick", this.pointer, tick ?? -1);
  }

  /**
   * @param {{left: number, top: number, right: number, bottom: number, most?: number} | null} area
   *   null for the whole view
   */
  setArea(area) {
    if (area) {
      const edges = [area.left, area.top, area.right, area.bottom].map(Number);
      this.#runtime.must("ls_client_set_area", this.pointer, ...edges, area.most ?? 0);
    } else {
      this.#runtime.call("ls_client_clear_area", this.pointer);
    }
    this.#pollSoon();
  }

  /** One in this many of the area's entities is sent. 0 while the server applies no area. */
  get sampling() {
    return this.#runtime.call("ls_client_area_sampling", this.pointer);
  }

  /** What a later client passes to take over this seat. Null until the join is recorded. */
  get resumeToken() {
    const token = this.#runtime.call("ls_client_resume_token", this.pointer);
    return token ? this.#runtime.text(token) : null;
  }

  /** The mirror includes every order up to this sequence number. */
  get ordersApplied() {
    return Number(this.#runtime.call("ls_client_orders_applied", this.pointer));
  }

  /**
   * @param {string} id
   * @param {string} component
   * @returns {Record<string, any> | null}
   */
  get(id, component) {
    return this.#value(entityOf(id), component);
  }

  /**
   * @param {string} name of a singleton, the settings or a data type
   * @returns {Record<string, any> | null}
   */
  singleton(name) {
    return this.#value(0n, name);
  }

  /**
   * A numeric field at the moment to draw, or NaN where the entity lacks it.
   * @param {string} id
   * @param {string} component
   * @param {string} path such as "at.x"
   * @returns {number}
   */
  interpolate(id, component, path) {
    const field = [String(component), String(path)];
    return this.#runtime.call("ls_js_client_interpolate", this.pointer, entityOf(id), ...field);
  }

  /** @param {number} speed of a replay; 0 pauses it */
  replaySpeed(speed) {
    this.#runtime.call("ls_client_replay_speed", this.pointer, speed);
    this.#pollSoon();
  }

  /** @param {number} tick of a replay */
  replaySeek(tick) {
    const whole = BigInt(Math.min(Math.max(Math.round(tick) || 0, 0), Number.MAX_SAFE_INTEGER));
    this.#runtime.call("ls_client_replay_seek", this.pointer, whole);
    this.#pollSoon();
  }

  /** The mirror, as `lockstep dump --view` prints it. */
  toJSON() {
    return this.#read("ls_client_write_json");
  }

  /** Gives up the seat. `onClose` follows, and the mirror stays readable. */
  leave() {
    const client = this.pointer;
    // Later, since a callback must not close the client that is calling it.
    queueMicrotask(() => this.#advance("ls_client_close", client));
  }

  /** Gives up the seat, and frees the client's memory. No callback follows. */
  destroy() {
    if (this.#destroyed) return;
    this.#destroyed = true;
    queueMicrotask(() => {
      if (!this.#runtime.crashed) {
        this.#runtime.call("ls_client_close", this.#client); // Or destroying would wait.
        this.#runtime.call("ls_client_destroy", this.#client);
      }
      this.#stop();
    });
  }

  /** @param {string} name of a function that appends JSON */
  #read(name) {
    this.#runtime.call(name, this.pointer, this.#runtime.out);
    return this.#runtime.takeJson();
  }

  /**
   * @param {bigint} entity
   * @param {string} type
   */
  #value(entity, type) {
    const runtime = this.#runtime;
    runtime.must("ls_js_client_write_value", this.pointer, entity, String(type), runtime.out);
    return runtime.takeJson();
  }

  /**
   * @param {string | null} order
   * @param {Record<string, any>} value
   */
  #input(order, value) {
    const schema = this.#runtime.call("ls_js_client_schema", this.pointer);
    return this.#runtime.input(schema, order, value);
  }

  #pollSoon() {
    if (this.#pollQueued) return;
    this.#pollQueued = true;
    queueMicrotask(() => {
      this.#pollQueued = false;
      this.#advance();
    });
  }

  /**
   * Makes a call that may run callbacks, if one is named, and then polls.
   * @param {string} [name]
   * @param {...Argument} values
   */
  #advance(name, ...values) {
    if (this.#destroyed || !Client.#open.has(this.#user)) return;
    const runtime = this.#runtime;
    let error;
    clearTimeout(this.#timer);
    try {
      if (name) runtime.call(name, ...values);
      if (runtime.call("ls_client_poll", this.#client, runtime.error)) {
        const waitMs = runtime.call("ls_client_timeout_ms", this.#client);
        this.#timer = setTimeout(() => this.#advance(), waitMs);
        return;
      }
      error = runtime.lastError();
    } catch (thrown) {
      if (!(thrown instanceof LockstepError)) throw thrown;
      error = thrown;
    }
    this.#stop();
    if (!this.#destroyed) this.#options.onClose?.(error);
  }

  #stop() {
    clearTimeout(this.#timer);
    this.#hangUp();
    Client.#open.delete(this.#user);
  }

  // ---- Called from C. An exception would unwind the C code halfway, so none leaves these.

  #dial() {
    this.#hangUp();
    /** @param {string} why */
    const lose = (why) => this.#advance("ls_js_link_closed", this.#client, why);
    try {
      this.#socket = new (this.#options.WebSocket ?? WebSocket)(this.#url, "lockstep");
    } catch (error) {
      queueMicrotask(() => lose(String(error)));
      return;
    }
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () => this.#advance("ls_js_link_opened", this.#client);
    this.#socket.onclose = this.#socket.onerror = () => lose("the WebSocket failed or was closed");
    this.#socket.onmessage = ({ data }) => {
      const bytes = new Uint8Array(data instanceof ArrayBuffer ? data : new ArrayBuffer(0));
      if (bytes[0] === CONTROL) this.#options.onControlMessage?.(bytes.subarray(1));
      this.#advance("ls_js_link_message", this.#client, bytes, bytes.length);
    };
  }

  #hangUp() {
    const socket = this.#socket;
    this.#socket = null;
    if (!socket) return;
    // Node's WebSocket libraries throw an error that has no handler.
    Object.assign(socket, { onopen: null, onclose: null, onmessage: null, onerror() {} });
    socket.close();
  }

  /**
   * @param {number} channel
   * @param {Uint8Array} bytes
   */
  #send(channel, bytes) {
    const socket = this.#socket;
    if (!socket || socket.readyState !== socket.OPEN) return false;
    if (channel === DATAGRAM && socket.bufferedAmount > MAX_BYTES_BEFORE_DATAGRAM) return false;
    const message = new Uint8Array(1 + bytes.length);
    message[0] = channel;
    message.set(bytes, 1);
    socket.send(message);
    return true;
  }

  /**
   * @param {string} name
   * @param {string} values the items of a JSON array
   */
  #emit(name, values) {
    const callback = /** @type {Record<string, any>} */ (this.#options)[name];
    try {
      if (!this.#destroyed) callback?.(...JSON.parse(`[${values}]`));
    } catch (error) {
      queueMicrotask(() => {
        throw error;
      });
    }
  }
}
