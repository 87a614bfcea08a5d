// Loads a game's .wasm file, which holds the game, the engine and the client library.
// docs/javascript.md shows its use.
import { Client } from "./wasm_client.js";
import { Local } from "./wasm_local.js";
import { LockstepError, Runtime } from "./wasm_runtime.js";
import { World } from "./wasm_world.js";

export { LockstepError };

/** @import { ClientOptions } from "./wasm_client.js" */
/** @import { LocalOptions } from "./wasm_local.js" */
/** @import { WorldOptions } from "./wasm_world.js" */

/**
 * @typedef {object} Verdict
 * @property {boolean} ok
 * @property {boolean} complete the recording holds the whole match
 * @property {number} ticks the last tick that agreed
 * @property {string} [hash] of that tick, unless none agreed
 * @property {string} [error] unless it is ok
 * @property {number} [tick] the first that diverges
 * @property {Uint8Array} [trace] of that tick, for `lockstep explain`
 */

// The release that this loader belongs to. It also loads the files of earlier ones.
const RELEASE = "1.1.0";

export class Game {
  /** @param {Runtime} runtime */
  constructor(runtime) {
    runtime.call("ls_js_describe_game", runtime.out);
    /** @type {{name: string, rulesVersion: number}} */
    const { name, rulesVersion } = runtime.takeJson();
    this.name = name;
    this.rulesVersion = rulesVersion;
    /** Calls any function of the public headers. */
    this.runtime = runtime;
  }

  /**
   * Simulates a recording again, and compares every tick and every keyframe.
   * @param {Uint8Array | ArrayBuffer} recording
   * @returns {Verdict}
   */
  verify(recording) {
    const [runtime, bytes] = [this.runtime, new Uint8Array(recording)];
    runtime.call("ls_js_verify", bytes, bytes.length, runtime.out, runtime.secondOut);
    const [verdict, trace] = [runtime.takeJson(), runtime.take(runtime.secondOut)];
    return trace.length ? { ...verdict, trace } : verdict;
  }

  /** @param {WorldOptions} [options] */
  createWorld(options = {}) {
    return new World(this.runtime, options);
  }

  /** @param {LocalOptions} [options] */
  createLocal(options = {}) {
    return new Local(this.runtime, options);
  }

  /**
   * @param {string | URL} url such as ws://localhost:7780/ws
   * @param {ClientOptions} [options]
   */
  connect(url, options = {}) {
    return new Client(this.runtime, url, options);
  }
}

/** @param {Response | BufferSource | WebAssembly.Module} source */
async function compile(source) {
  if (source instanceof WebAssembly.Module) return source;
  if (source instanceof Response && !source.ok)
    throw new LockstepError("system", `${source.url}: the server answered ${source.status}`);
  // Not compileStreaming, which needs the web server to know the file's type.
  return WebAssembly.compile(source instanceof Response ? await source.arrayBuffer() : source);
}

/**
 * @param {Promise<Response> | Response | BufferSource | WebAssembly.Module} source the .wasm file
 * @param {{onLog?: (line: string) => void}} [options] `onLog` gets what the C code prints
 */
export async function loadGame(source, { onLog = console.error } = {}) {
  const module = await compile(await source);
  if (!WebAssembly.Module.exports(module).some(({ name }) => name === "ls_js_describe_game"))
    throw new LockstepError("invalid", "the file is no game; build it with lockstep_add_game()");
  const runtime = new Runtime(onLog);
  await runtime.start(module, Client.imports);
  const release = runtime.text(runtime.call("ls_version"));
  if (release.localeCompare(RELEASE, "en", { numeric: true }) > 0)
    throw new LockstepError(
      "version",
      `the file was built with Lockstep ${release}, and this loader is from the earlier ${RELEASE}`,
    );
  return new Game(runtime);
}
