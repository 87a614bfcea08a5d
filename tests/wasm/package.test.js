// A project from `lockstep new`, built against the installed WebAssembly package alone.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import test from "node:test";
import { BUILD } from "../e2e/browser/rig.js";
import { WASM_BUILD } from "./support.js";

test("a new project's .wasm verifies what its native module recorded", async (context) => {
  const cwd = mkdtempSync(join(tmpdir(), "lockstep wasm-"));
  context.after(() => rmSync(cwd, { recursive: true }));
  const env = { ...process.env, CFLAGS: "-Werror", LOCKSTEP_CROSS_CACHE: join(cwd, "absent") };
  const run = (program, ...words) => execFileSync(program, words, { cwd, env, encoding: "utf8" });
  const lockstep = resolve(BUILD, "bin/lockstep");

  // Moved after the install, which shows that no file holds its own path.
  run("cmake", "--install", resolve(WASM_BUILD), "--prefix", "staged");
  const prefix = join(cwd, "prefix");
  renameSync(join(cwd, "staged"), prefix);
  run(lockstep, "new", "mygame");
  const toolchain = join(prefix, "lib/cmake/Lockstep/LockstepWasm.cmake");
  run("cmake", "-S", "mygame", "-B", "wasm", "--toolchain", toolchain);
  run("cmake", "--build", "wasm");
  run("cmake", "-S", "mygame", "-B", "native", `-DLockstep_DIR=${resolve(BUILD)}`);
  run("cmake", "--build", "native", "--target", "game");
  const match = ["--game", "native/mygame.so", "--bots=3", "--ticks=100", "--record=a.lsrec"];
  const { ticks, hash } = JSON.parse(run(lockstep, "run", ...match, "--json"));

  const { loadGame } = await import(join(prefix, "share/lockstep/wasm/wasm.js"));
  const game = await loadGame(readFileSync(join(cwd, "wasm/mygame.wasm")));
  assert.equal(game.name, "mygame");
  const verdict = game.verify(readFileSync(join(cwd, "a.lsrec")));
  assert.deepEqual(verdict, { ok: true, complete: true, ticks, hash });
});
