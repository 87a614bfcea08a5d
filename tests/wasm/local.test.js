// Local play in WebAssembly under Node, which has no WebSocket here.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "node:test";
import { BUILD } from "../e2e/browser/rig.js";
import { GOLDEN, load } from "./support.js";

delete globalThis.WebSocket;

const scouts = (client) => client.toJSON().entities.map(({ Scout }) => Scout);
const places = ({ entities }) => entities.map(({ id, Position }) => [id, Position]);

function verifyNatively(context, recording) {
  const folder = mkdtempSync(join(tmpdir(), "lockstep-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "match.lsrec");
  writeFileSync(path, recording);
  const words = ["verify", path, "--game", join(BUILD, "games/scouts.so"), "--json"];
  return JSON.parse(`${execFileSync(join(BUILD, "bin/lockstep"), words)}`.split("\n")[0]);
}

test("a stepped match has fog, and its recording verifies natively", async (context) => {
  const local = (await load("scouts")).createLocal({
    stepped: true,
    record: true,
    players: 2,
    bots: 2,
    settings: { sight: 2 },
    data: { "course.json": '{"gap": 100}' },
  });
  const ada = local.connect({ value: { password: 7 } });
  const bob = local.connect();
  context.after(() => [local, ada, bob].forEach((each) => each.destroy()));
  const adaSeenBy = (client) => scouts(client).find(({ seat }) => seat === 0);
  local.step();
  ada.hold({ move: 1 });
  local.step(97);
  assert.deepEqual([adaSeenBy(ada).x, adaSeenBy(ada).password], [97, 7]);
  assert.equal(adaSeenBy(bob), undefined);
  local.step();
  assert.deepEqual([adaSeenBy(bob).x, adaSeenBy(bob).password], [98, undefined]);

  const again = local.connect({ resumeToken: ada.resumeToken });
  context.after(() => again.destroy());
  local.step();
  assert.equal(again.status().player, 0);

  local.end();
  const { ticks, hash, complete } = verifyNatively(context, local.takeRecording());
  assert.deepEqual([ticks, hash, complete], [100, local.status().hash, true]);
});

test("a match in real time runs to its end by itself", async () => {
  const local = (await load("scouts")).createLocal({ bots: 1, tickRate: 100, lastTick: 30 });
  const began = performance.now();
  let client;
  const error = await new Promise((onClose) => {
    client = local.connect({ onJoin: () => client.hold({ move: -1 }), onClose });
  });
  assert.equal(error, null);
  assert(performance.now() - began >= 299);
  assert.equal(scouts(client).find(({ seat }) => seat === 0).x, -30);
  assert.equal(typeof client.status().result.shouts, "number");
  for (const each of [client, local]) each.destroy();
});

test("a stored recording plays and seeks to the native views", async (context) => {
  const path = join(GOLDEN, "arena.lsrec");
  const local = (await load("arena")).createLocal({ stepped: true, replay: readFileSync(path) });
  const viewer = local.connect({ onJoin: () => viewer.replaySpeed(0) });
  context.after(() => [local, viewer].forEach((each) => each.destroy()));
  local.step(0);
  for (const tick of [local.status().lastTick, 5, 40]) {
    viewer.replaySeek(tick);
    local.step();
    const words = ["dump", path, "--tick", `${tick}`, "--view", "0", "--json"];
    const dumped = JSON.parse(execFileSync(join(BUILD, "bin/lockstep"), words));
    assert.deepEqual(places(viewer.toJSON()), places(dumped));
  }
  assert.equal(local.status().diverged, false);
});

test("mistakes throw, and name their cause", async () => {
  const game = await load("scouts");
  assert.throws(() => game.createLocal({ bots: 4 }), /seats 4/);
  assert.throws(() => game.createLocal({ bots: -1 }), /bots is a whole number/);
  assert.throws(() => game.createLocal({ bot: 1 }), /no option "bot"/);
  assert.throws(() => game.createLocal({ replay: new Uint8Array() }), /recording/);
  const local = game.createLocal({ stepped: true, players: 0, settings: { fail_at: 2 } });
  assert.throws(() => local.step(5), { status: "game", message: /look/ });
  local.destroy();
  assert.throws(() => local.step(), /destroyed/);
});
