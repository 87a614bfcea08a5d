// The page, predicting with a game's .wasm file.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Fingers, within } from "../e2e/browser/fingers.js";
import { BUILD, PEACEFUL, PHONE, avatarOf, checkScreen, hasAvatar } from "../e2e/browser/rig.js";
import { pass, runCases, shows, until } from "../e2e/browser/rig.js";
import { relayTo } from "./relay.js";
import { WASM_BUILD, pathOf } from "./support.js";

const ROUND_TRIP_MS = 200;
const PRESSES = Number(process.env.PRESSES ?? 8);
const ARENA = ["--wasm", pathOf("arena"), ...PEACEFUL];
const SKIRMISH = ["--game", "skirmish", "--wasm", pathOf("skirmish"), "--seed", 1];
const isPredicting = () => window.client?.predicting && window.stage.scene.avatar >= 0;

/**
 * How many ticks pass between a key and the first picture in which the avatar has moved its way.
 * For three ticks the test moves the page's clock itself and lets no message in, so neither the
 * machine's load nor the server has a part in them. Any further ticks are real time.
 */
async function ticksToMove(code) {
  const { client, stage } = window;
  window.requestAnimationFrame = () => {};
  const tickMs = 1000 / client.match.tickRate;
  const realNow = () => Performance.prototype.now.call(performance);
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const place = () => {
    stage.painter.pen.reset(); // Drops the last picture before the browser has to paint it.
    stage.draw(performance.now());
    return stage.scene.shown(stage.scene.avatar).x;
  };
  // A stall of either end fills the prediction window, or delays inputs, until the client recovers.
  const hasRecovered = () => {
    const { tick, windowTicks, inputDelayMs } = client.core.prediction();
    return inputDelayMs < tickMs / 4 && tick + 2 <= client.tick + windowTicks;
  };
  let [nowMs, start, isReady] = [0, NaN, false];
  for (let tries = 0; !isReady; tries++) {
    if (tries === 300) throw new Error("the avatar never rests, or its inputs are always delayed");
    performance.now = realNow;
    await sleep(200 + tickMs * Math.random());
    nowMs = realNow();
    performance.now = () => nowMs;
    const before = start;
    start = place();
    isReady = Math.abs(start - before) < 0.001 && (!client.predicting || hasRecovered());
  }

  const [pressedMs, sign] = [nowMs, code === "KeyD" ? 1 : -1];
  const hasMoved = () => sign * (place() - start) >= 0.005;
  const ticks = () => (performance.now() - pressedMs) / tickMs;
  dispatchEvent(new KeyboardEvent("keydown", { code }));
  while (!hasMoved() && ticks() < 3) nowMs += tickMs / 10;
  let taken = ticks();
  performance.now = () => Math.max(nowMs, realNow());
  for (; taken >= 3 && taken < 100 && !hasMoved(); taken = ticks()) await sleep(2);
  dispatchEvent(new KeyboardEvent("keyup", { code }));
  await sleep(400);
  return taken;
}

async function assertAnswersAtOnce(rig, title, startServer) {
  const measure = async (predict, presses) => {
    const slow = await relayTo(rig, await startServer(), ROUND_TRIP_MS);
    const page = await rig.open(slow, { room: "main", predict });
    await page.setViewportSize({ width: 320, height: 240 });
    await until(page, hasAvatar);
    await pass(page, 45);
    const note = await page.locator("#predict-note").textContent();
    assert.equal(await page.evaluate(() => window.client.predicting), predict === 1, note);
    const ticks = [];
    while (ticks.length < presses)
      ticks.push(await page.evaluate(ticksToMove, ticks.length % 2 ? "KeyA" : "KeyD"));
    assert.equal(await page.evaluate(() => window.client.match.mirror.stats.mismatches), 0);
    await page.evaluate(() => window.client.leave());
    await page.close();
    return ticks.sort((a, b) => a - b);
  };
  const [predicted, plain] = [await measure(1, PRESSES), await measure(0, 3)];
  const written = (ticks) => ticks.map((each) => each.toFixed(1)).join(" ");
  console.log(`${title}: ${written(predicted)} ticks, and without prediction ${written(plain)}`);
  assert(predicted.at(-1) <= 2, written(predicted));
  assert(plain[0] >= 6, written(plain));
}

async function answersAtOnceInArena(rig) {
  await assertAnswersAtOnce(rig, "arena", () => rig.serve(ARENA));
}

// Idle players take the other heroes, since the AI would push the page's or shoot it.
async function answersAtOnceInSkirmish(rig) {
  await assertAnswersAtOnce(rig, "skirmish", async () => {
    const server = await rig.serve([...SKIRMISH, "--set", "minions=0", "--players", 6]);
    for (let idle = 0; idle < 5; idle++)
      rig.start("lockstep-client", "watch", server.address).stdout.resume();
    return server;
  });
}

async function answersAtOnceInANewProject(rig) {
  const run = (program, ...words) =>
    execFileSync(program, words, { cwd: rig.folder, encoding: "utf8" });
  run("cmake", "--install", resolve(WASM_BUILD), "--prefix", "package");
  run(resolve(BUILD, "bin/lockstep"), "new", "mygame");
  const configure = (folder, ...flags) =>
    run("cmake", "-S", "mygame", "-B", folder, `-DLockstep_DIR=${resolve(BUILD)}`, ...flags);
  const withPackage = `-DLOCKSTEP_WASM_PACKAGE=${join(rig.folder, "package")}`;
  assert.match(
    configure("bare", withPackage, "-DLOCKSTEP_WASM_CLANG=absent"),
    /needs the Debian packages/,
  );
  configure("build", withPackage);
  run("cmake", "--build", "build");
  assert(existsSync(join(rig.folder, "build/mygame.wasm")));
  const flags = ["--game", join(rig.folder, "build/mygame.so"), "--seed", 1];
  await assertAnswersAtOnce(rig, "a new project", () => rig.serve(flags));
}

async function switchesPredictionInItsSeat(rig) {
  const server = await rig.serve([...ARENA, ...rig.adminFlags()]);
  await until(await rig.open(server, { room: "main" }), isPredicting);
  const page = await rig.open(server, { room: "main", name: "Ada", lag: 200, loss: 10 });
  await until(page, isPredicting);
  await page.keyboard.down("Space");
  // A bullet that the server has not heard of yet.
  await until(page, () =>
    window.stage.scene.slot.subarray(0, window.stage.scene.count).some((slot) => slot >= 2 ** 26),
  );
  await page.keyboard.up("Space");
  await page.click("#inspect");
  await page.fill(
    "#find",
    await page.evaluate(() => window.stage.scene.id(window.stage.scene.avatar)),
  );
  await page.keyboard.press("Enter");
  await shows(page, "#entity-rows", "Ship.player1");
  await shows(page, "#system-rows", "scatter_pickups");
  await page.click("#link");
  await checkScreen(page, "predicting");

  for (const on of [false, true]) {
    await Promise.all([page.waitForEvent("load"), page.click("#predict")]);
    await until(page, hasAvatar);
    assert.deepEqual(
      await page.evaluate(() => [window.client.predicting, window.client.match.player]),
      [on, 1],
    );
    assert(await page.isVisible("#link-panel"));
  }
  await rig.admin(server, "rooms/main/end", { reason: "closing time" });
  await shows(page, "#banner", "closing time");
  await shows(page, "#banner-title", "win");
  await Promise.all([page.waitForEvent("load"), page.click("#play-again")]);
  await until(page, isPredicting);
}

async function predictsAgainAfterARestart(rig) {
  const flags = [...ARENA, "--players", 2];
  const server = await rig.serve(flags);
  const other = await rig.open(server, { room: "main" });
  await shows(other, "#banner", "1 here, 2 needed");
  const page = await rig.open(server, { room: "main", name: "Ada" });
  await until(page, () => window.client?.resumeToken);
  await shows(page, "#scores", "Player 0");
  await other.click("#leave");
  await until(page, () => window.client.match.mirror.seats().length === 1);
  await other.close();

  await server.crash();
  await shows(page, "#banner", "Connection lost");
  await rig.serve([...flags, "--resume"], server.httpPort);
  await page.waitForSelector("#banner", { state: "hidden" });
  await until(page, isPredicting);
  const start = await avatarOf(page);
  await page.keyboard.down(start.x > 0 ? "a" : "d");
  const confirmedMove = (x) => {
    const ship = window.client.match.mirror
      .toJSON()
      .entities.find(({ Ship }) => Ship?.player === 1);
    return ship && Math.abs(ship.Position.at.x - x) > 2;
  };
  await until(page, confirmedMove, start.x);
  rig.forgiveOutage();
}

async function playsOnWithoutAUsableFile(rig) {
  const file = join(rig.folder, "game.wasm");
  const server = await rig.serve(["--wasm", file, ...PEACEFUL]);
  const cases = [
    [() => {}, "has no .wasm file"],
    [() => writeFileSync(file, "half a file"), "did not load"],
    [() => copyFileSync(pathOf("skirmish"), file), "this room plays arena"],
    [() => copyFileSync(pathOf("arena"), file), "show at once"],
  ];
  for (const [prepare, note] of cases) {
    prepare();
    const page = await rig.open(server, { room: "main" });
    await until(page, hasAvatar);
    await shows(page, "#predict-note", note);
    assert.equal(await page.evaluate(() => window.client.predicting), note === "show at once");
    await page.close();
  }
}

async function playsSkirmishByTouch(rig) {
  const server = await rig.serve(SKIRMISH);
  const page = await rig.open(await relayTo(rig, server, ROUND_TRIP_MS), {
    room: "main",
    name: "Ada",
  });
  await until(page, isPredicting);
  await shows(page, "#stats", "time 3:");
  await until(
    page,
    () => window.stage.terrain?.known && [...window.stage.scene.labels.values()].includes("Ada"),
  );
  const [start, fingers] = [await avatarOf(page), await Fingers.on(page)];
  await fingers.put(0, await within(page, "#steer-stick", 0.5, 0.1));
  await fingers.put(1, await within(page, "#held-buttons >> text=Rocket"));
  await until(page, (x) => window.stage.scene.x[window.stage.scene.avatar] > x + 2, start.x);
  await until(page, () => /Rocket \d/.test(document.querySelector("#cooldowns").textContent));
  await checkScreen(page, "predicted-skirmish");
}

runCases("the page predicts", [
  answersAtOnceInArena,
  answersAtOnceInSkirmish,
  answersAtOnceInANewProject,
  switchesPredictionInItsSeat,
  predictsAgainAfterARestart,
  playsOnWithoutAUsableFile,
]);
runCases("a phone predicts", [playsSkirmishByTouch], PHONE);
