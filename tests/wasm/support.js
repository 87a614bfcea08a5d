import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadGame } from "../../client/web/lib/wasm.js";

export const WASM_BUILD = process.env.LOCKSTEP_WASM_BUILD ?? "build/wasm";
export const GOLDEN = "tests/golden/1.0.0/stored";

export const pathOf = (game) => join(WASM_BUILD, "games", `${game}.wasm`);
export const load = (game, options) => loadGame(readFileSync(pathOf(game)), options);
