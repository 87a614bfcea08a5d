// A match or a replay of local.h, which runs in the page and needs no server.
import { Client } from "./wasm_client.js";
import { LockstepError, toJson } from "./wasm_runtime.js";
import { withDataFiles } from "./wasm_world.js";

/** @import { ClientOptions } from "./wasm_client.js" */
/** @import { Runtime } from "./wasm_runtime.js" */
/** @import { WorldOptions } from "./wasm_world.js" */

/**
 * @typedef {object} RoomOptions
 * @property {number} [players] the match starts when this many have joined; 1 by default
 * @property {number} [bots]
 * @property {number} [tickRate]
 * @property {number} [lastTick]
 * @property {boolean} [stepped] time passes only in `step`
 * @property {boolean} [record]
 * @property {Uint8Array | ArrayBuffer} [replay] a recording to show, in place of a match
 *
 * @typedef {WorldOptions & RoomOptions} LocalOptions
 */

/**
 * @typedef {object} LocalStatus
 * @property {"waiting" | "running" | "paused" | "ended"} state
 * @property {number} tick
 * @property {string} hash
 * @property {number} lastTick
 * @property {boolean} diverged
 * @property {string} fault
 */

/**
 * C would take a fraction, a negative number or NaN for some other count.
 * @param {string} name
 * @param {number} value
 */
function countOf(name, value) {
  if (Number.isInteger(value) && value >= 0 && value < 2 ** 31) return value;
  throw new LockstepError("invalid", `${name} is a whole number from 0, and not ${value}`);
}

export class Local {
  #runtime;
  #local;

  /**
   * @param {Runtime} runtime
   * @param {LocalOptions} options
   */
  constructor(runtime, options) {
    const { seed = 1, settings, data = {}, stepped, record, replay, ...rest } = options;
    const { players = 1, bots = 0, tickRate = 0, lastTick = 0, ...unknown } = rest;
    for (const key of Object.keys(unknown))
      throw new LockstepError("invalid", `local play has no option "${key}"`);
    const counts = Object.entries({ players, bots, tickRate, lastTick });
    const recording = replay ? new Uint8Array(replay) : null;
    this.#runtime = runtime;
    this.#local = withDataFiles(runtime, data, (...files) =>
      runtime.must(
        "ls_js_local_create",
        ...[BigInt(seed), settings ? toJson(settings) : null, ...files],
        ...counts.map(([name, value]) => countOf(name, value)),
        ...[Boolean(stepped), Boolean(record), recording, recording?.length ?? 0],
      ),
    );
  }

  /** @returns {number} the `ls_local *` */
  get pointer() {
    if (!this.#local) throw new LockstepError("invalid", "the local match has been destroyed");
    return this.#local;
  }

  /** @param {ClientOptions & {seat?: number, team?: number, value?: Record<string, any>}} [options] */
  connect({ seat, team, value, ...options } = {}) {
    const join = [
      seat === undefined ? -1 : countOf("seat", seat),
      team === undefined ? -1 : countOf("team", team),
      value ? toJson(value) : null,
    ];
    return new Client(
      this.#runtime,
      (user, json) => this.#runtime.must("ls_js_local_connect", this.pointer, user, json, ...join),
      options,
    );
  }

  step(ticks = 1) {
    this.#runtime.must("ls_local_step", this.pointer, countOf("ticks", ticks));
  }

  pause(paused = true) {
    this.#runtime.must("ls_local_pause", this.pointer, Boolean(paused));
  }

  /**
   * @param {string} key
   * @param {string | number | boolean} value as `--set` takes it
   */
  set(key, value) {
    this.#runtime.must("ls_local_set", this.pointer, String(key), String(value));
  }

  end() {
    this.#runtime.must("ls_local_end", this.pointer);
  }

  /** @returns {LocalStatus} */
  status() {
    this.#runtime.call("ls_js_local_write_status", this.pointer, this.#runtime.out);
    return this.#runtime.takeJson();
  }

  /** The bytes that have been recorded since the last call. */
  takeRecording() {
    this.#runtime.call("ls_local_take_recording", this.pointer, this.#runtime.out);
    return this.#runtime.take();
  }

  /** Ends the match and frees it. Its clients then close. */
  destroy() {
    const [runtime, local] = [this.#runtime, this.#local];
    this.#local = 0;
    // Later, since a client's callback must not destroy the match that is calling it.
    queueMicrotask(() => runtime.crashed || runtime.call("ls_local_destroy", local));
  }
}
