// A world of world.h, with the list of inputs for its next tick.
import { LockstepError, encodeText, hexOf, toJson } from "./wasm_runtime.js";

/** @import { Runtime } from "./wasm_runtime.js" */

/**
 * @typedef {object} WorldOptions
 * @property {number | bigint} [seed] 1 by default
 * @property {Record<string, any>} [settings] those that differ from the game's defaults
 * @property {Record<string, string | Uint8Array | ArrayBuffer>} [data] files, by their names
 */

const MAX_PLAYERS = 128;

/**
 * C would cut the number to a byte, and so take another seat.
 * @param {number} player
 */
function seatOf(player) {
  if (Number.isInteger(player) && player >= 0 && player < MAX_PLAYERS) return player;
  throw new LockstepError("invalid", `a seat is from 0 to ${MAX_PLAYERS - 1}, and not ${player}`);
}

/**
 * Copies data files into the memory for the length of a call.
 * @param {Runtime} runtime
 * @param {NonNullable<WorldOptions["data"]>} data
 * @param {(files: Uint8Array, count: number) => number} call is given an array of ls_data_file
 */
export function withDataFiles(runtime, data, call) {
  const files = Object.entries(data);
  const copies = [];
  try {
    const table = [];
    for (const [name, content] of files) {
      const bytes = typeof content === "string" ? encodeText(content) : new Uint8Array(content);
      copies.push(runtime.copyIn(encodeText(`${name}\0`)));
      copies.push(runtime.copyIn(bytes));
      table.push(0, ...copies.slice(-2), bytes.length);
    }
    return call(new Uint8Array(Uint32Array.from(table).buffer), files.length);
  } finally {
    for (const copy of copies) runtime.call("free", copy);
  }
}

export class World {
  #runtime;
  #world;
  #inputs;

  /**
   * @param {Runtime} runtime
   * @param {WorldOptions} options
   */
  constructor(runtime, { seed = 1, settings, data = {} }) {
    this.#runtime = runtime;
    const start = [BigInt(seed), settings ? toJson(settings) : null];
    this.#world = withDataFiles(runtime, data, (...files) =>
      runtime.must("ls_js_world_create", ...start, ...files),
    );
    this.#inputs = runtime.call("ls_inputs_create", this.#schema());
  }

  /** @returns {number} the `ls_world *` */
  get pointer() {
    if (!this.#world) throw new LockstepError("invalid", "the world has been destroyed");
    return this.#world;
  }

  get tick() {
    return Number(this.#runtime.call("ls_world_tick", this.pointer));
  }

  get ended() {
    return Boolean(this.#runtime.call("ls_world_ended", this.pointer));
  }

  /**
   * @param {number} player
   * @param {string} [name]
   */
  join(player, name = "") {
    this.#runtime.must("ls_inputs_join", this.#list(), seatOf(player), String(name));
  }

  /** @param {number} player */
  leave(player) {
    this.#runtime.must("ls_inputs_leave", this.#list(), seatOf(player));
  }

  /**
   * @param {number} player
   * @param {Record<string, any>} value
   */
  hold(player, value) {
    const input = this.#runtime.input(this.#schema(), null, value);
    this.#runtime.must("ls_inputs_hold", this.#list(), seatOf(player), input);
  }

  /**
   * @param {number} player
   * @param {string} name
   * @param {Record<string, any>} [value]
   */
  order(player, name, value = {}) {
    const order = this.#runtime.input(this.#schema(), String(name), value);
    this.#runtime.must("ls_inputs_order", this.#list(), seatOf(player), order);
  }

  /** Computes a tick from the inputs given since the last. If it refuses them, they are dropped. */
  step() {
    const runtime = this.#runtime;
    const stepped = runtime.call("ls_world_step", this.pointer, this.#inputs, runtime.error);
    runtime.call("ls_inputs_clear", this.#inputs);
    if (!stepped) throw runtime.lastError();
  }

  hash() {
    return hexOf(this.#runtime.call("ls_world_hash", this.pointer));
  }

  save() {
    this.#runtime.call("ls_world_save", this.pointer, this.#runtime.out);
    return this.#runtime.take();
  }

  /** @param {Uint8Array | ArrayBuffer} snapshot */
  restore(snapshot) {
    const bytes = new Uint8Array(snapshot);
    this.#runtime.must("ls_world_restore", this.pointer, bytes, bytes.length);
  }

  /** The game's result, or null if it declares none. */
  result() {
    this.#runtime.must("ls_world_result_json", this.pointer, this.#runtime.out);
    return this.#runtime.takeJson();
  }

  /** The whole state, as `lockstep dump` prints it. */
  toJSON() {
    this.#runtime.call("ls_world_save_json", this.pointer, this.#runtime.out);
    return this.#runtime.takeJson();
  }

  destroy() {
    this.#runtime.call("ls_inputs_destroy", this.#inputs);
    this.#runtime.call("ls_world_destroy", this.#world);
    this.#world = this.#inputs = 0;
  }

  #schema() {
    return this.#runtime.call("ls_world_schema", this.pointer);
  }

  #list() {
    return this.pointer && this.#inputs;
  }
}
