// `lockstep verify --json` for the matrix, in WebAssembly under Node: verify.js GAME.wasm FILE...
import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { loadGame } from "../../client/web/lib/wasm.js";

const [module, ...files] = process.argv.slice(2);
const game = await loadGame(readFileSync(module));
for (const file of files) {
  const verdict = game.verify(readFileSync(file));
  if (verdict.trace) {
    const path = `${basename(file, ".lsrec")}-wasm.lstrace`;
    writeFileSync(path, verdict.trace);
    verdict.trace = path;
  }
  console.log(JSON.stringify({ file, ...verdict }));
  if (!verdict.ok) process.exitCode = 1;
}
