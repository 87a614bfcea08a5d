// The page plays each bundled game, and games that it has never seen.
import assert from "node:assert/strict";
import { join } from "node:path";
import { PEACEFUL, WAITING, exactView, game, hasAvatar, ordersApplied, pixelOf } from "./rig.js";
import { runCases, shows, until } from "./rig.js";

function assertEqualsDump(rig, view, recording, player) {
  const [dump] = rig.lockstep("dump", recording, "--tick", view.tick, "--view", player);
  assert(dump.entities.length > 0);
  for (const part of ["entities", "singletons", "seats"]) assert.deepEqual(view[part], dump[part]);
}

async function drag(page, from, to) {
  await page.mouse.move(...(await pixelOf(page, ...from)));
  await page.mouse.down();
  await page.mouse.move(...(await pixelOf(page, ...to)));
  await page.mouse.up();
}

async function playsArenaBesideABot(rig) {
  const server = await rig.serve(["--players", 2, ...PEACEFUL]);
  const page = await rig.open(server);
  await page.fill("#join-name", "Ada");
  await page.click("#join button");
  await shows(page, "#banner", "Waiting for more players");
  rig.bots(server);
  await until(page, hasAvatar);
  await shows(page, "#scores", "Ada");

  const ownShip = ({ entities }) => entities.find((entity) => entity.Ship?.player === 0);
  const before = await exactView(page);
  const start = ownShip(before).Position.at;
  await page.keyboard.down("d");
  await until(page, (x) => window.stage.scene.x[window.stage.scene.avatar] > x + 2, start.x);
  const after = await exactView(page);
  await page.keyboard.up("d");

  await page.mouse.move(500, 60);
  await page.mouse.down();
  await until(page, () =>
    window.client.match.mirror
      .toJSON()
      .entities.some(
        ({ Bullet, Facing }) => Bullet?.side === 0 && Math.abs(Facing.angle - 192) < 16,
      ),
  );
  await page.mouse.up();

  await page.click("#inspect");
  const inspection = await until(
    page,
    () => window.client.inspection?.systems.length && window.client.inspection,
  );
  await shows(page, "#system-rows", "scatter_pickups");
  assert.equal(await page.evaluate(() => window.client.match.mirror.stats.mismatches), 0);
  const recording = await server.stop();
  await shows(page, "#banner", "The match is over");

  assertEqualsDump(rig, before, recording, 0);
  assertEqualsDump(rig, after, recording, 0);
  assert(ownShip(after).Position.at.x > start.x + 2);
  assert.equal(ownShip(after).Position.at.y, start.y);
  assert.equal(rig.lockstep("dump", recording, "--tick", inspection.tick)[0].hash, inspection.hash);
}

async function scrubsAReplay(rig) {
  const recording = join(rig.folder, "match.lsrec");
  const lines = rig.lockstep(
    "run",
    "--bots",
    4,
    "--ticks",
    2000,
    "--hashes",
    "--record",
    recording,
  );
  const page = await rig.open(await rig.listen(["replay", recording]));
  const assertAt = async (tick) => {
    await shows(page, "#replay-hash", lines.find((line) => line.tick === tick).hash);
    await shows(page, "#verified", "✓ verified");
    return exactView(page, tick);
  };
  await shows(page, "#play", "Pause");
  for (const tick of [1500, 40, 1999, 900, 899]) {
    await page.fill("#scrub", String(tick));
    assertEqualsDump(rig, await assertAt(tick), recording, 0);
  }
  await page.click("#step-back");
  await assertAt(898);
  await page.keyboard.press(".");
  const ship = (await assertAt(899)).entities.find((entity) => entity.Ship?.player === 2);

  await page.selectOption("#viewer", "2");
  await until(page, () => window.stage.following);
  await page.click("#inspect");
  await page.mouse.click(...(await pixelOf(page, ship.Position.at.x, ship.Position.at.y)));
  await shows(page, "#entity-title", `Entity ${ship.id}`);
  await shows(page, "#entity-rows", `Ship.score${ship.Ship.score}`);

  await page.selectOption("#speed", "1600");
  await page.click("#play");
  await assertAt(2000);
}

async function showsNamesAsText(rig) {
  const [name, room] = ["<img src=x>\u001b[31m", "<i>a</i>&amp;"];
  const server = await rig.serve(PEACEFUL);
  const player = await rig.open(server, { room, name });
  await shows(player, "#scores", "<img src=x>");
  await shows(player, "#room", room);
  const watcher = await rig.open(server);
  await shows(watcher, "#room-rows", room);
  assert.equal(await watcher.locator("#rooms i").count(), 0);
  await watcher.click("#room-rows >> text=Watch");
  await shows(watcher, "#viewer", "<img src=x>");
  for (const page of [player, watcher])
    assert.equal(await page.locator("i, img[src=x]").count(), 0);
}

async function drawsLifeCells(rig) {
  const page = await rig.open(await rig.serve(["--game", "life", ...WAITING]), { room: "main" });
  await exactView(page);
  await shows(page, "#scores", "Player 0");
  await drag(page, [-9, 4], [-7, 4]);
  await until(page, ordersApplied);
  // Three in a row blink for ever, but only if they were placed in one tick.
  const blinks = (cells) => {
    const shown = window.client.match.mirror
      .toJSON()
      .entities.map(({ Cell }) => `${Cell.x},${Cell.y}`);
    return shown.sort().join(" ") === cells;
  };
  await until(page, blinks, "-8,3 -8,4 -8,5");
  await until(page, blinks, "-7,4 -8,4 -9,4");
}

async function commandsAnArmyUnderFog(rig) {
  const server = await rig.serve(["--game", "armies", "--set", "units=5000", "--tick-rate", 5]);
  const page = await rig.open(server, { room: "main" });
  await until(page, () => window.stage?.terrain?.known && window.stage.terrain.fogged);
  const view = await exactView(page);
  await drag(page, [0, 0], [128, 128]);
  await page.mouse.click(...(await pixelOf(page, 10, 100)), { button: "right" });
  await until(page, ordersApplied);
  const recording = await server.stop();

  assertEqualsDump(rig, view, recording, 0);
  const own = new Set(view.entities.filter(({ Unit }) => Unit.team === 0).map(({ id }) => id));
  assert(view.entities.length - own.size < own.size, "some enemies are in the fog");
  const moves = rig.orders(recording).filter(({ order }) => order === "Move");
  assert(moves.length > 1, "a selection of more than 1,024 takes several orders");
  for (const { units, to } of moves) {
    assert(units.every((id) => own.has(id)));
    assert(Math.hypot(to.x - 10, to.y - 100) < 1);
  }
}

async function returnsToItsSeat(rig) {
  const server = await rig.serve(["--game", "life"]);
  await exactView(await rig.open(server, { room: "main" }));
  const page = await rig.open(server, { room: "main" });
  await until(page, () => window.client?.resumeToken);
  await page.reload();
  await until(page, () => window.client?.resumeToken && window.client.link === "open");
  await shows(page, "#role", "seat 1");

  await server.crash();
  await shows(page, "#banner", "Connection lost");
  await page.evaluate(() => window.client.order("Place", { x: 3, y: -4 }));
  const resumed = await rig.serve(["--game", "life", "--resume"], server.httpPort);
  await until(page, ordersApplied);
  await page.waitForSelector("#banner", { state: "hidden" });
  const orders = rig.orders(await resumed.stop());
  assert.deepEqual(
    orders.map(({ player, x, y }) => [player, x, y]),
    [[1, 3, -4]],
  );
  rig.forgiveOutage();
}

async function keepsAWaitingRoomGoing(rig) {
  const flags = [...WAITING, "--tick-rate", 200, ...PEACEFUL];
  const page = await rig.open(await rig.serve(flags), { room: "main" });
  await until(page, hasAvatar);
  await page.keyboard.down("w");
  await until(page, () => window.stage.scene.y[window.stage.scene.avatar] === -48);
}

async function drawsAModuleThatItHasNeverSeen(rig) {
  const server = await rig.serve([...game("crowd"), "--set", "units=300"]);
  const page = await rig.open(server, { room: "main", watch: "" });
  await until(page, () => window.stage?.scene.count === 300);
  await until(page, () => {
    const { pen } = window.stage.painter;
    const { data } = pen.getImageData(0, 0, pen.canvas.width, pen.canvas.height);
    return data.filter((value, place) => place % 4 === 2 && value > 100).length >= 300;
  });
}

async function deliversEveryQuickTap(rig) {
  const server = await rig.serve(game("portal"));
  const page = await rig.open(server);
  await page.fill("#join-name", "Ada");
  await page.click("#join button");
  await exactView(page);
  const counted = (count) => window.client.match.mirror.singleton("Presses").count === count;
  // All of these reach the server within a tick or two.
  await page.evaluate(() => {
    for (let i = 0; i < 40; i++) window.client.hold({ jump: i % 2 === 0 });
  });
  await until(page, counted, 20);
  for (let i = 0; i < 20; i++) await page.keyboard.press("j");
  await until(page, counted, 40);
}

async function readsDataAndNamesEnums(rig) {
  const page = await rig.open(await rig.serve(game("depot")), { room: "main" });
  await until(page, () => window.stage?.terrain?.known);
  const seen = await page.evaluate(() => {
    const { data } = window.client;
    const { width, height } = window.stage.terrain;
    const plain = (_, value) => (ArrayBuffer.isView(value) ? [...value] : value);
    return { data: JSON.parse(JSON.stringify(data, plain)), width, height };
  });
  const [loaded] = rig.lockstep("data", ...game("depot"));
  const layers = { walls: [1, 0, 0, 0, 1, 1], ground: [0, 1, 1, 2, 0, 2] };
  const data = { Map: { ...loaded.Map, ...layers }, Units: loaded.Units };
  assert.deepEqual(seen, { data, width: 3, height: 2 });

  await page.evaluate(() => setInterval(() => window.client.hold({ weapon: "long_bow" }), 20));
  await shows(page, "#stats", "held long_bow");
  const { entities } = await exactView(page);
  assert.deepEqual(
    entities.map(({ Unit }) => Unit.weapon),
    ["rifle", "rocket", "long_bow"],
  );
}

async function playsSkirmishUnderFog(rig) {
  // The room waits for the page, so a slow machine changes nothing.
  const server = await rig.serve(["--game", "skirmish", "--seed", 1, ...WAITING]);
  const page = await rig.open(server, { room: "main", name: "<b>Ada" });
  await until(page, () => window.stage?.terrain?.known && window.stage.scene.avatar >= 0);
  const view = await exactView(page);
  assert(view.entities.filter(({ Hero }) => Hero).length < 6);
  await shows(page, "#stats", "time 3:");
  await shows(page, "#score-rows", "Blue");

  // The same floor, beside the player and far beyond what the team sees.
  await page.evaluate(() => {
    const { camera, terrain } = window.stage;
    camera.fit(terrain.bounds);
    camera.free = true;
  });
  await until(page, () => {
    const { camera, painter } = window.stage;
    const green = (x, y) => painter.pen.getImageData(camera.pixelX(x), camera.pixelY(y), 1, 1).data[1];
    return green(9.5, 11.5) > 1.5 * green(41.5, 23.5);
  });

  await page.keyboard.down("e");
  await until(page, () => /Rocket \d/.test(document.querySelector("#cooldowns").textContent));
  await page.evaluate(() => {
    const { stage } = window;
    const burst = stage.burst.bind(stage);
    stage.burst = (...all) => {
      window.line ??= all[3];
      burst(...all);
    };
  });
  await page.keyboard.down("f");
  await until(page, () => window.line);
  const recording = await server.stop();
  assertEqualsDump(rig, view, recording, 0);
  // The page glides behind the newest update, and its shot says so.
  const shot = rig.lockstep("inputs", recording).find(({ input }) => input?.fire);
  assert(shot.input.rewind > 1 && shot.input.rewind <= 15);
}

runCases("the page", [
  playsArenaBesideABot,
  scrubsAReplay,
  showsNamesAsText,
  drawsLifeCells,
  commandsAnArmyUnderFog,
  playsSkirmishUnderFog,
  returnsToItsSeat,
  deliversEveryQuickTap,
  keepsAWaitingRoomGoing,
  drawsAModuleThatItHasNeverSeen,
  readsDataAndNamesEnums,
]);
