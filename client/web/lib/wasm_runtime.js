// One instance of a game's .wasm file: its memory, the little of WASI that it needs, and calls to
// its C functions.

/**
 * An argument of a C function. Text and bytes are copied in for the call, and null is NULL.
 * A 64-bit integer must be a bigint.
 * @typedef {number | bigint | boolean | string | Uint8Array | null} Argument
 */

// Of common.h, in which pointers have 32 bits.
const ERROR_BYTES = 512;
const BUFFER_BYTES = 12;
const STATUSES = ["ok", "invalid", "version", "limit", "game", "system", "refused"];
// WASI's numbers.
const [SUCCESS, BAD_DESCRIPTOR, UNSUPPORTED] = [0, 8, 52];
const REALTIME = 0;
const MAX_PRINTED_CHARACTERS = 4096;

const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];

/** @param {string} text */
export const encodeText = (text) => encoder.encode(text);

export class LockstepError extends Error {
  name = "LockstepError";

  /**
   * @param {string} status an ls_status in lower case, such as "invalid", or "crashed"
   * @param {string} message
   * @param {ErrorOptions} [options]
   */
  constructor(status, message, options) {
    super(message, options);
    this.status = status;
  }
}

export class Runtime {
  /** @type {Record<string, any>} */
  exports = {};
  /** The address of an ls_error, which `must` uses. */
  error = 0;
  /** The addresses of two ls_buffers, for `take` to empty. */
  out = 0;
  secondOut = 0;

  /** @type {LockstepError | null} */
  #crash = null;
  #unfinishedLine = "";
  #lastLine = "";
  #onLog;

  /** @param {(line: string) => void} onLog */
  constructor(onLog) {
    this.#onLog = onLog;
  }

  /**
   * @param {WebAssembly.Module} module
   * @param {WebAssembly.ModuleImports} lockstep the functions of connection/wasm/imports.h
   */
  async start(module, lockstep) {
    const wasi = this.#wasi();
    for (const { name } of WebAssembly.Module.imports(module)) wasi[name] ??= () => UNSUPPORTED;
    const imports = { lockstep, wasi_snapshot_preview1: wasi };
    this.exports = (await WebAssembly.instantiate(module, imports)).exports;
    this.call("_initialize");
    const size = ERROR_BYTES + 2 * BUFFER_BYTES;
    this.error = this.copyIn(new Uint8Array(size));
    this.out = this.error + ERROR_BYTES;
    this.secondOut = this.out + BUFFER_BYTES;
  }

  /**
   * Calls an exported function. After a crash the memory cannot be trusted, so every call throws.
   * @param {string} name
   * @param {...Argument} values
   * @returns {any}
   */
  call(name, ...values) {
    if (this.#crash) throw this.#crash;
    if (!this.exports[name]) throw new TypeError(`the file exports no ${name}`);
    /** @type {number[]} */
    const copies = [];
    try {
      const numbers = values.map((value) => {
        if (typeof value === "string" && value.includes("\0"))
          throw new LockstepError("invalid", "text may not hold a zero character");
        if (typeof value === "string") value = encodeText(`${value}\0`);
        if (!(value instanceof Uint8Array)) return value ?? 0;
        copies.push(this.copyIn(value));
        return copies.at(-1);
      });
      return this.exports[name](...numbers);
    } catch (cause) {
      // A stack that is too deep for the JavaScript engine gives a RangeError.
      if (!(cause instanceof WebAssembly.RuntimeError || cause instanceof RangeError)) throw cause;
      const why = this.#lastLine ? `; it last printed: ${this.#lastLine}` : "";
      const message = `${name} crashed (${cause.message})${why}`;
      throw (this.#crash ??= new LockstepError("crashed", message, { cause }));
    } finally {
      if (!this.#crash) for (const copy of copies) this.exports.free(copy);
    }
  }

  /**
   * Calls a function whose last parameter is an ls_error, and throws if it returns false or zero.
   * @param {string} name
   * @param {...Argument} values all but that last
   * @returns {any}
   */
  must(name, ...values) {
    const result = this.call(name, ...values, this.error);
    if (!result) throw this.lastError();
    return result;
  }

  get crashed() {
    return this.#crash !== null;
  }

  /** What the ls_error holds, or null for LS_OK. */
  lastError() {
    const status = this.#view().getUint32(this.error, true);
    return status ? new LockstepError(STATUSES[status], this.text(this.error + 4)) : null;
  }

  /**
   * A view of the memory, which lasts until the next call.
   * @param {number} address
   * @param {number} [size]
   */
  bytes(address, size) {
    return new Uint8Array(this.exports.memory.buffer, address >>> 0, size);
  }

  /** @param {number} address of text that ends in a zero */
  text(address) {
    const rest = this.bytes(address);
    return decoder.decode(rest.subarray(0, rest.indexOf(0)));
  }

  /** Empties an ls_buffer, and returns a copy of what it held. */
  take(buffer = this.out) {
    const view = this.#view();
    const bytes = this.bytes(view.getUint32(buffer, true), view.getUint32(buffer + 4, true));
    view.setUint32(buffer + 4, 0, true);
    return bytes.slice();
  }

  /** @returns {any} */
  takeJson() {
    return JSON.parse(decoder.decode(this.take()));
  }

  /**
   * The address of an ls_value, which lasts until the next call of this method.
   * @param {number} schema
   * @param {string | null} order the name of an order, or null for the held input
   * @param {Record<string, any>} value
   * @returns {number}
   */
  input(schema, order, value) {
    return this.must("ls_js_parse_input", schema, order, toJson(value));
  }

  #view() {
    return new DataView(this.exports.memory.buffer);
  }

  /**
   * Returns the address of a copy, for the caller to free.
   * @param {Uint8Array} bytes
   */
  copyIn(bytes) {
    const address = bytes.length < 2 ** 31 && this.exports.malloc(bytes.length || 1) >>> 0;
    if (!address) throw new LockstepError("limit", `there is no memory for ${bytes.length} bytes`);
    this.bytes(address).set(bytes);
    return address;
  }

  /** @param {string} text */
  #print(text) {
    const lines = (this.#unfinishedLine + text).split("\n");
    this.#unfinishedLine = (lines.pop() ?? "").slice(0, MAX_PRINTED_CHARACTERS);
    // Later, so that a handler which throws cannot unwind the C code.
    for (const line of lines) queueMicrotask(() => this.#onLog(line));
    this.#lastLine = lines.at(-1) ?? this.#lastLine;
  }

  /**
   * Clocks and printing. There are no files and no environment.
   * @returns {Record<string, (...values: any[]) => number>}
   */
  #wasi() {
    return {
      clock_time_get: (clock, _precision, time) => {
        const ms = clock === REALTIME ? Date.now() : performance.now();
        this.#view().setBigUint64(time >>> 0, BigInt(Math.round(ms * 1e6)), true);
        return SUCCESS;
      },
      environ_sizes_get: (count, size) => {
        for (const address of [count, size]) this.bytes(address, 4).fill(0);
        return SUCCESS;
      },
      fd_prestat_get: () => BAD_DESCRIPTOR,
      fd_write: (_descriptor, pieces, count, written) => {
        const view = this.#view();
        let total = 0;
        for (let piece = pieces >>> 0; count--; piece += 8) {
          const bytes = this.bytes(view.getUint32(piece, true), view.getUint32(piece + 4, true));
          this.#print(decoder.decode(bytes));
          total += bytes.length;
        }
        view.setUint32(written >>> 0, total, true);
        return SUCCESS;
      },
      proc_exit: (status) => {
        throw new WebAssembly.RuntimeError(`exit with status ${status}`);
      },
    };
  }
}

/** @param {unknown} value in which a 64-bit integer may be a bigint */
export function toJson(value) {
  return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? `${item}` : item)) ?? "";
}

/** @param {bigint} hash as WebAssembly returns it, which is signed */
export function hexOf(hash) {
  return BigInt.asUintN(64, hash).toString(16).padStart(16, "0");
}
