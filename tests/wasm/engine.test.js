// Verifying and stepping in WebAssembly under Node, against the native program.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { loadGame } from "../../client/web/lib/wasm.js";
import { BUILD } from "../e2e/browser/rig.js";
import { GOLDEN, load, pathOf } from "./support.js";

function native(words, input = "") {
  const text = execFileSync(join(BUILD, "bin/lockstep"), [...words, "--json"], { input });
  return `${text}`.trim().split("\n").map(JSON.parse);
}

const stored = (name) => readFileSync(join(GOLDEN, `${name}.lsrec`));

test("stored recordings verify to the hash that the native program gives", async () => {
  for (const name of ["arena", "armies", "armies-best-effort", "life"]) {
    const [{ ticks, hash, complete }] = native(["verify", join(GOLDEN, `${name}.lsrec`)]);
    const game = await load(name.split("-")[0]);
    assert.deepEqual(game.verify(stored(name)), { ok: true, ticks, hash, complete });
  }
});

test("a file that is cut, damaged, foreign or no recording is told apart", async () => {
  const [game, whole] = [await load("arena"), stored("arena")];
  const cut = game.verify(whole.subarray(0, whole.length >> 1));
  assert.deepEqual([cut.ok, cut.complete], [true, false]);

  const damaged = Uint8Array.from(whole);
  damaged[whole.length >> 1] ^= 1;
  assert.match(game.verify(damaged).error, /damaged/);
  assert.match(game.verify(stored("life")).error, /life/);
  assert.match(game.verify(new Uint8Array()).error, /recording/);
  assert(game.verify(whole).ticks > cut.ticks);
});

test("a world has the native hashes on every tick of the same inputs", async () => {
  const script = [
    { game: "arena", seed: 7, settings: { drones: 40 }, ticks: 90 },
    { tick: 1, player: 0, join: true, name: "Åda" },
    { tick: 2, player: 0, input: { move_x: 1, fire: true, aim: 9 } },
    { tick: 5, player: 3, join: true },
    { tick: 60, player: 0, leave: true },
  ];
  const lines = native(["run", "--inputs", "-", "--hashes"], script.map(JSON.stringify).join("\n"));
  const world = (await load("arena")).createWorld(script[0]);
  assert.equal(lines.length, 91);
  for (const { tick, hash } of lines.slice(0, -1)) {
    for (const line of script.filter((line) => line.tick === tick)) {
      if (line.join) world.join(line.player, line.name);
      if (line.input) world.hold(line.player, line.input);
      if (line.leave) world.leave(line.player);
    }
    world.step();
    assert.deepEqual([world.tick, world.hash()], [tick, hash]);
  }
  assert.deepEqual([world.ended, world.result()], [false, lines.at(-1).result]);
});

test("a world takes data files, and otherwise the game's default data", async () => {
  const game = await load("depot");
  const words = ["run", "--game", join(BUILD, "games/depot.so"), "--ticks=1"];
  const hashWith = (data) => {
    const world = game.createWorld({ data });
    world.step();
    return world.hash();
  };
  assert.equal(hashWith({}), native(words)[0].hash);
  const units = readFileSync("tests/games/depot/data/units.csv");
  assert.equal(hashWith({ "units.csv": units }), hashWith({}));
  assert.notEqual(hashWith({ "units.csv": `${units}`.replace(",80,", ",81,") }), hashWith({}));
  assert.throws(() => hashWith({ "units.csv": `${units}`.replace("rifle", "rifel") }), /units.csv/);
});

test("a snapshot brings back the state, in another instance too", async () => {
  const [world, other] = [(await load("life")).createWorld(), (await load("life")).createWorld()];
  world.join(0);
  world.order(0, "Glider", { x: 3, y: 4 });
  world.step();
  assert.notEqual(other.hash(), world.hash());
  other.restore(world.save());
  for (const each of [world, other]) each.step();
  assert.equal(other.hash(), world.hash());
  assert.equal(JSON.stringify(other).match(/"Cell":\{/g).length, 5);
});

test("a mistake throws its cause, and the world goes on", async () => {
  const game = await load("life");
  const world = game.createWorld();
  for (const [mistake, message] of [
    [() => game.createWorld({ settings: { size: 1 } }), /settings/],
    [() => world.order(0, "Plaec"), /Place/],
    [() => world.order(0, "Glider", { course: 4 }), /course/],
    [() => world.order(0, "Glider", null), /as an object/],
    [() => world.hold(0, {}), /LS_INPUT/],
    [() => world.join(256), /256/],
    [() => world.join(0, "a\0b"), /zero/],
    [() => world.restore(new Uint8Array(9)), /snapshot/],
    [() => world.leave(2) ?? world.step(), /2/],
  ])
    assert.throws(mistake, { name: "LockstepError", status: "invalid", message });
  world.step();
  assert.equal(world.tick, 1);
  world.destroy();
  assert.throws(() => world.step(), /destroyed/);
});

test("worlds and verifications give their memory back", async () => {
  const [game, recording] = [await load("life"), stored("life")];
  const sizeAfter = (rounds) => {
    for (let round = 0; round < rounds; round++) {
      const world = game.createWorld();
      world.join(0);
      world.order(0, "Glider");
      world.step();
      world.restore(world.save());
      world.destroy();
      game.verify(recording);
    }
    return game.runtime.exports.memory.buffer.byteLength;
  };
  assert.equal(sizeAfter(5), sizeAfter(40));
});

test("a crash gives what the game printed, and the instance refuses further calls", async () => {
  const logged = [];
  const world = (await load("trap", { onLog: (line) => logged.push(line) })).createWorld();
  world.step();
  world.step();
  const crash = { status: "crashed", message: /^ls_world_step crashed .*: the fuse is out$/ };
  assert.throws(() => world.step(), crash);
  assert.throws(() => world.hash(), crash);
  await null;
  assert.deepEqual(logged, ["the fuse is out"]);
});

test("the file exports every call of client.h, and uses SIMD", async () => {
  const header = readFileSync("client/include/lockstep/client.h", "utf8");
  const names = [...header.matchAll(/^LS_API [^(]*?(\w+)\(/gm)].map((match) => match[1]);
  const { runtime } = await load("life");
  assert(names.length > 40);
  for (const name of names) assert(runtime.exports[name], name);
  assert.equal(runtime.text(runtime.call("ls_client_state_name", 2)), "running");
  const module = new WebAssembly.Module(readFileSync(pathOf("life")));
  const [features] = WebAssembly.Module.customSections(module, "target_features");
  assert.match(`${Buffer.from(features)}`, /simd128/);
});

test("the loader refuses another kind of file, and one from another release", async () => {
  await assert.rejects(loadGame(Buffer.from("\0asm\x01\0\0\0")), /lockstep_add_game/);
  await assert.rejects(loadGame(new Response("", { status: 404 })), /404/);
  const { runtime } = await load("life");
  const release = runtime.text(runtime.call("ls_version"));
  const text = readFileSync(pathOf("life"), "latin1");
  const ofMajor = (major) => Buffer.from(text.replaceAll(release, major + release.slice(1)), "latin1");
  await assert.rejects(loadGame(ofMajor("9")), { status: "version" });
  assert.equal((await loadGame(ofMajor("0"))).name, "life");
});
