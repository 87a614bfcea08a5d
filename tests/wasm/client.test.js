// The C client library in WebAssembly, against a real server: under Node, and in Chromium.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test, { after } from "node:test";
import { ws } from "playwright-core/lib/utilsBundle";
import { BUILD, Rig, eventually, launchBrowser, until } from "../e2e/browser/rig.js";
import { GOLDEN, load, pathOf } from "./support.js";

globalThis.WebSocket ??= ws; // Node has its own from version 22.

const browser = await launchBrowser();
after(() => browser.close());

async function rigOf(context) {
  const rig = new Rig(await browser.newContext());
  context.after(() => rig.close());
  return rig;
}

/** `client.heard` has the arguments of each call of each callback. */
function connect(context, game, server, options = {}) {
  const heard = { onJoin: [], onPresence: [], onNotice: [], onClose: [] };
  const listen = (name) => [name, (...values) => heard[name].push(values)];
  const callbacks = Object.fromEntries(Object.keys(heard).map(listen));
  const url = `ws://127.0.0.1:${server.httpPort}/ws`;
  const client = game.connect(url, { ...callbacks, ...options });
  context.after(() => client.destroy());
  return Object.assign(client, { heard });
}

const joined = (client) => eventually(() => client.heard.onJoin.length);
const closed = async (client) => (await eventually(() => client.heard.onClose[0]))[0];

test("a thin and a simulating client play, and see what the recording holds", async (context) => {
  const [rig, game] = [await rigOf(context), await load("arena")];
  const server = await rig.serve(["--game", "arena", "--set", "drones=200"]);
  const thin = connect(context, game, server, { name: "Åda" });
  assert.throws(() => thin.hold({}), /not joined/);
  await joined(thin);
  const simulating = connect(context, game, server, { simulate: true });
  await joined(simulating);

  const isOwn = ([id]) => thin.get(id, "Ship")?.player === thin.status().player;
  const [ship] = await eventually(() => thin.heard.onPresence.find(isOwn));
  thin.hold({ move_x: 1, fire: true });
  await eventually(() => thin.get(ship, "Velocity")?.per_tick.x > 0);
  await eventually(() => simulating.get(ship, "Velocity")?.per_tick.x > 0);
  await eventually(() => Number.isFinite(thin.interpolate(ship, "Position", "at.x")));
  assert.equal(thin.singleton("Rules").drones, 200);
  assert.throws(() => thin.get(ship, "Hul"), /no type `Hul`/);
  const blast = await eventually(() => thin.heard.onNotice.find(([type]) => type === "Explosion"));
  assert(blast[1].radius > 0 && blast[2] > 0);

  await eventually(() => thin.status().exact);
  const view = thin.toJSON();
  const recording = await server.stop();
  const [dump] = rig.lockstep("dump", recording, "--tick", view.tick, "--view", 0);
  assert.deepEqual(view.entities, dump.entities);
  const verdict = game.verify(readFileSync(recording));
  assert(verdict.ok);
  for (const client of [thin, simulating]) {
    await eventually(() => client.status().state !== "running");
    const { viewMismatches, desyncs, updates, bytesSent } = client.stats();
    assert(viewMismatches + desyncs === 0 && updates > 0 && bytesSent > 0);
  }
});

test("an order applies once across a server's crash, and a leave closes", async (context) => {
  const rig = await rigOf(context);
  const server = await rig.serve(["--game", "life"]);
  const client = connect(context, await load("life"), server);
  await joined(client);
  assert.equal(client.order("Glider", { x: 0 }), 1);
  await eventually(() => client.ordersApplied === 1);
  await server.crash();
  await eventually(() => client.status().state === "reconnecting");
  client.order("Glider", { x: 1000 });
  await rig.serve(["--game", "life", "--resume"], server.httpPort);
  await eventually(() => client.ordersApplied === 2 && client.status().exact);
  assert.deepEqual([client.toJSON().entities.length, client.stats().reconnects], [10, 1]);
  client.leave();
  assert.equal(await closed(client), null);
  assert.equal(client.status().state, "closed");
});

test("a resume token takes over a seat", async (context) => {
  const [rig, game] = [await rigOf(context), await load("life")];
  const server = await rig.serve(["--game", "life"]);
  await joined(connect(context, game, server));
  const first = connect(context, game, server);
  const resumeToken = await eventually(() => first.resumeToken);
  assert.throws(() => connect(context, game, server, { resumeToken: `${resumeToken}x` }), /resume/);
  const second = connect(context, game, server, { resumeToken });
  await joined(second);
  assert.equal(second.status().player, 1);
  assert.equal((await closed(first)).status, "refused");
});

test("a client reads the match's data, unless it is hidden", async (context) => {
  const server = await (await rigOf(context)).serve(["--game", join(BUILD, "games/depot.so")]);
  const client = connect(context, await load("depot"), server);
  await eventually(() => client.status().tick);
  assert.deepEqual(
    client.singleton("Units").kinds.map((kind) => kind.name),
    ["Scout", "Tank, heavy", "Éclaireur"],
  );
  assert.equal(client.singleton("Secrets"), null);
});

test("the match's end closes the client, which keeps the result", async (context) => {
  const server = await (await rigOf(context)).serve(["--game", "arena", "--ticks", 20]);
  const client = connect(context, await load("arena"), server);
  assert.equal(await closed(client), null);
  assert.deepEqual([client.status().state, client.status().result.winner], ["ended", 0]);
});

test("a refusal, a dead server and a bad option each give their cause", async (context) => {
  const [rig, game] = [await rigOf(context), await load("arena")];
  const server = await rig.serve(["--game", "life"]);
  assert.match((await closed(connect(context, game, server))).message, /life/);
  assert.throws(() => connect(context, game, server, { nmae: "Ada" }), /nmae/);
  assert.throws(() => connect(context, game, server, { connectTimeoutMs: -1 }), /connectTimeoutMs/);
  assert.throws(() => game.connect(`http://127.0.0.1:${server.httpPort}`), /ws:\/\//);
  await server.crash();
  const error = await closed(connect(context, game, server, { connectTimeoutMs: 200 }));
  assert.equal(error.status, "refused");
});

test("a callback may destroy its client, which gives up the seat", async (context) => {
  const [rig, game] = [await rigOf(context), await load("arena")];
  const server = await rig.serve(["--game", "arena", "--seat-hold", 600]);
  const watcher = connect(context, game, server);
  await joined(watcher);
  const isSeated = () => game.runtime.call("ls_client_player_name", watcher.pointer, 1);
  let destroyed = false;
  const onUpdate = () => (destroyed = Boolean(isSeated())) && client.destroy();
  const client = connect(context, game, server, { name: "Bob", onUpdate });
  await eventually(() => destroyed && !isSeated());
  assert.throws(() => client.status(), /destroyed/);
  assert.deepEqual(client.heard.onClose, []);
  const script = rig.lockstep("inputs", await server.stop());
  assert(script.some((line) => line.player === 1 && line.leave));
});

test("Chromium verifies a recording, and simulates a live match", async (context) => {
  const rig = await rigOf(context);
  const server = await rig.serve(["--game", "arena"]);
  const page = await rig.open(server);
  await page.route("**/arena.wasm", (route) => route.fulfill({ path: pathOf("arena") }));
  const recording = join(GOLDEN, "arena.lsrec");
  await page.route("**/arena.lsrec", (route) => route.fulfill({ path: recording }));

  const verdict = await page.evaluate(async () => {
    const { loadGame } = await import("/lib/wasm.js");
    const game = await loadGame(fetch("/arena.wasm"));
    const onJoin = () => window.player.hold({ move_y: 1, fire: true });
    window.player = game.connect(`ws://${location.host}/ws`, { simulate: true, onJoin });
    return game.verify(await (await fetch("/arena.lsrec")).arrayBuffer());
  });
  assert.deepEqual([verdict.ok, verdict.hash], [true, rig.lockstep("verify", recording)[0].hash]);

  await until(page, () => window.player.stats().updates > 45);
  assert.equal(await page.evaluate(() => window.player.stats().desyncs), 0);
  assert.deepEqual(rig.errors, []);
  assert(rig.lockstep("inputs", await server.stop()).some((line) => line.input?.move_y === 1));
});
