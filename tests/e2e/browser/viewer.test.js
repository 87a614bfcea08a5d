// The replay viewer. With $SCREENSHOTS set to a folder, each screen is saved there at two sizes.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { PHONE, checkScreen, eventually, exactView, game, offersViews, pixelOf } from "./rig.js";
import { runCases, shows, until } from "./rig.js";

const SCRIPT = [
  { tick: 1, player: 0, join: true, name: "Ada" },
  { tick: 400, player: 1, join: true, name: "<i>Bob</i>" },
  { tick: 500, player: 1, input: { push: -1 } },
  { tick: 500, player: 0, order: "Shout", volume: 9 },
  { tick: 1200, player: 1, leave: true },
];

/** A match of `wobble`, with a keyframe every 900 ticks. */
function record(rig, ticks = 3000, ...flags) {
  const [path, script] = ["match.lsrec", "match.jsonl"].map((name) => join(rig.folder, name));
  const due = SCRIPT.filter(({ tick }) => tick <= ticks);
  writeFileSync(script, due.map((line) => JSON.stringify(line)).join("\n"));
  const words = ["--inputs", script, "--ticks", ticks, "--record", path, "--hashes", ...flags];
  const lines = rig.lockstep("run", ...game("wobble"), ...words);
  const hashAt = (tick) => lines.find((line) => line.tick === tick).hash;
  const dump = (tick, ...more) =>
    rig.lockstep("dump", path, ...game("wobble"), "--tick", tick, ...more)[0];
  return { path, hashAt, dump };
}

function replay(rig, path, ...flags) {
  const chosen = flags.includes("--game") ? [] : game("wobble");
  return rig.listen(["replay", path, ...chosen, ...flags]);
}

/** Waits until the replay rests at that tick, and returns the picture. */
async function restsAt(page, tick) {
  const rests = (wanted) => {
    const timeline = window.client?.timeline;
    const label = document.querySelector("#tick").textContent;
    const still = timeline && !timeline.playing && !timeline.seeking;
    return still && timeline.tick === wanted && label === String(wanted);
  };
  await until(page, rests, tick);
  return exactView(page, tick);
}

async function goTo(page, tick) {
  await page.fill("#go-to", String(tick));
  await page.press("#go-to", "Enter");
  return restsAt(page, tick);
}

/** The cells of the inspector's row with that name, and how it is marked. */
function row(page, name) {
  const read = (wanted) => {
    const lines = [...document.querySelectorAll("#inspector tr")];
    const line = lines.find(({ cells }) => cells[0].textContent === wanted);
    if (!line) return null;
    const { textContent: value, dataset } = line.cells[1];
    return { value, was: dataset.was, marks: line.className };
  };
  return page.evaluate(read, name);
}

async function assertRow(page, name, expected) {
  // If it never comes, the assertion shows the difference.
  await eventually(async () => isDeepStrictEqual(await row(page, name), expected)).catch(() => {});
  assert.deepEqual(await row(page, name), expected);
}

/** Where on the timeline each mark of that kind begins, as a tick. */
function markTicks(page, kind) {
  const read = (selector) => {
    const track = document.querySelector("#marks").getBoundingClientRect();
    return [...document.querySelectorAll(selector)].map((mark) => {
      const left = mark.getBoundingClientRect().left + parseFloat(getComputedStyle(mark).paddingLeft);
      const [min, max] = ["min", "max"].map((end) => Number(document.querySelector("#scrub")[end]));
      return Math.round(min + ((left - track.left) / track.width) * (max - min));
    });
  };
  return page.evaluate(read, `#marks .${kind}`);
}

async function assertFits(page, name) {
  const before = page.viewportSize();
  for (const width of [1280, 390]) {
    await page.setViewportSize({ width, height: 720 });
    await page.evaluate(() => new Promise(requestAnimationFrame));
    await page.evaluate(() => window.stage.recentre());
    await page.evaluate(() => new Promise(requestAnimationFrame));
    await checkScreen(page, `replay-${name}`);
  }
  await page.setViewportSize(before);
}

async function namesADivergenceWithoutPlayingToIt(rig) {
  const { path, hashAt } = record(rig);
  const page = await rig.open(await replay(rig, path, ...game("wobble_astray")), { tick: 10 });
  await restsAt(page, 10);
  await shows(page, "#verified", "diverges at tick 613");
  await shows(page, "#divergence-text", `recorded\u00a0${hashAt(613)}`);
  assert.deepEqual(await markTicks(page, "divergence"), [613]);

  await page.click("#divergence-go");
  await restsAt(page, 613);
  const { hash } = await page.evaluate(() => window.client.timeline);
  assert.notEqual(hash, hashAt(613));
  await shows(page, "#divergence-text", `here\u00a0${hash}`);
  await assertFits(page, "divergence");

  await goTo(page, 900);
  assert.equal(await page.evaluate(() => window.client.timeline.verified), false);
  await goTo(page, 3000);
  assert.equal(await page.textContent("#verified"), "✗ diverges at tick 613");
  assert(await page.isVisible("#divergence"));
}

async function survivesAGameThatCrashesHere(rig) {
  const server = await replay(rig, record(rig).path, ...game("wobble_crashing"));
  const page = await rig.open(server, { tick: 600 });
  await shows(page, "#divergence-text", "crashed");
  await restsAt(page, 600);
  await page.click("#play");
  await restsAt(page, 612);
  await goTo(page, 1000);
}

async function explainsATraceAndGoesThere(rig) {
  const [{ path }, trace] = [record(rig), join(rig.folder, "other.lstrace")];
  assert.throws(() => rig.lockstep("verify", path, ...game("wobble_astray"), "--trace", trace));
  const page = await rig.open(await replay(rig, path, "--trace", trace));
  const { entities } = await restsAt(page, 613);
  const { id } = entities.find(({ Dot }) => Dot.number === 5);
  await shows(page, "#explanation-text", `system drift, entity ${id}, Position.x: `);
  await shows(page, "#entity-title", `Entity ${id}`);
  await shows(page, "#entity-rows .pointed", "Position.x");
  await shows(page, "#explanation-text", `${(await row(page, "Position.x")).value} here`);
  await shows(page, "#verified", "trace differs at tick 613");
  await until(page, () => window.stage.following);
  await assertFits(page, "trace");
  await page.click("#explanation-title");
  await shows(page, "#explanation-detail", "This machine gives the recorded hash");
  await assertFits(page, "trace-detail");
}

async function givesEachViewerATimelineUpToTheLimit(rig) {
  const server = await replay(rig, record(rig).path, "--max-timelines", 2);
  const pages = [];
  for (const tick of [100, 2000, 700]) {
    pages.push(await rig.open(server, { tick }));
    await restsAt(pages.at(-1), tick);
  }
  await goTo(pages[0], 150);
  await restsAt(pages[1], 2000);
  await restsAt(pages[2], 700);
  const shared = await Promise.all(pages.map((page) => page.isVisible("#shared")));
  assert.deepEqual(shared, [false, false, true]);
  await assertFits(pages[2], "shared");

  await pages[0].close();
  await eventually(async () => (await server.get("api/rooms")).rooms[0].spectators === 2);
  await restsAt(await rig.open(server, { tick: 5 }), 5);
  await restsAt(pages[2], 700);
}

async function goesToATypedOrLinkedTick(rig) {
  const { path, hashAt } = record(rig);
  const server = await replay(rig, path);
  const page = await rig.open(server, { tick: 1234 });
  await restsAt(page, 1234);
  await page.fill("#go-to", " 2,497 ");
  await page.press("#go-to", "Enter");
  await restsAt(page, 2497);
  await shows(page, "#replay-hash", hashAt(2497));
  await until(page, () => location.search === "?tick=2497");
  for (const text of ["3001", "1,5", "-1", "soon", ""]) {
    await page.fill("#go-to", text);
    await page.press("#go-to", "Enter");
    const complaint = await page.$eval("#go-to", (input) => input.validationMessage);
    assert.equal(complaint, "Type a tick from 0 to 3,000.");
  }
  await page.reload();
  await restsAt(page, 2497);

  await server.crash();
  await shows(page, "#banner", "Connection lost");
  await rig.listen(["replay", path, ...game("wobble")], server.httpPort);
  await until(page, () => window.client.link === "open");
  await restsAt(page, 2497);
  rig.forgiveOutage();
}

async function findsAndFollowsAnEntity(rig) {
  const page = await rig.open(await replay(rig, record(rig).path), { tick: 100 });
  const { id } = (await restsAt(page, 100)).entities.find(({ Dot }) => Dot.number === 7);
  const find = async (text) => {
    await page.fill("#find", text);
    await page.press("#find", "Enter");
  };
  const isCentred = (wanted) => {
    const { x, y } = window.client.match.mirror.entity(wanted).Position;
    return Math.hypot(window.stage.camera.x - x, window.stage.camera.y - y) < 0.1;
  };
  await page.click("#inspect");
  await find("9999");
  await shows(page, "#entity-title", "Entity 9999 does not exist at this tick");
  await find(id.split("v")[0]);
  await shows(page, "#entity-title", `Entity ${id}`);
  await until(page, isCentred, id);
  await goTo(page, 500);
  await until(page, isCentred, id);
  await page.click("#track");
  await goTo(page, 100);
  assert.equal(await page.evaluate(isCentred, id), false);
}

async function inspectsTheTrueState(rig) {
  const { path, dump } = record(rig);
  const page = await rig.open(await replay(rig, path), { tick: 500 });
  const sent = (await restsAt(page, 500)).entities[8];
  const [now, before] = [500, 499].map((tick) => dump(tick).entities[8]);
  assert.notEqual(now.Position.x, sent.Position.x);
  await page.click("#inspect");
  await page.mouse.click(...(await pixelOf(page, sent.Position.x, sent.Position.y)));
  const changed = (value, was, marks = "changed") => ({ value: `${value}`, was: `${was}`, marks });
  await assertRow(page, "Position.x", changed(now.Position.x, before.Position.x));
  await assertRow(page, "Position.y", { value: `${now.Position.y}`, was: "", marks: "" });
  await assertRow(page, "Dot.luck", { value: "56", was: "", marks: "secret" });
  await assertRow(page, "Plan.age", changed(500, 499, "changed secret"));
  await assertRow(page, "Tally.visits[0]", changed(5, 4));
  const texts = (selector) => page.locator(selector).allTextContents();
  assert.deepEqual(await texts("#input-rows td:first-child"), ["Ada", "<i>Bob</i>"]);
  assert.deepEqual(await texts("#input-rows span"), ["push 0", 'Shout {"volume":9}', "push -1"]);
  assert.deepEqual(await texts("#input-rows .changed"), ['Shout {"volume":9}', "push -1"]);
  await assertFits(page, "inspector");

  await page.selectOption("#viewer", "0");
  await assertRow(page, "Plan.age", null);
  await assertRow(page, "Dot.luck", null);
  await assertRow(page, "Position.x", changed(now.Position.x, before.Position.x));
  // The tick before is the match's, and not the one that was last on show.
  await page.keyboard.press(",");
  await assertRow(page, "Position.x", changed(before.Position.x, dump(498).entities[8].Position.x));
  assert.deepEqual(await texts("#input-rows span"), ["push 0", "push 0"]);
}

async function timesOneStepAfterASeek(rig) {
  const page = await rig.open(await replay(rig, record(rig, 900).path));
  await page.click("#inspect");
  await shows(page, "#system-note", "over 900 ticks");
  const drift = (times) => times.systems.find(({ name }) => name === "drift").ns;
  const mean = drift(await page.evaluate(() => window.client.verdict));
  const least = async (ticks) => {
    const times = [];
    for (const tick of ticks) {
      await goTo(page, tick);
      const read = (wanted) => window.client.inspection?.tick === wanted && window.client.inspection;
      times.push(drift(await until(page, read, tick)));
    }
    return Math.min(...times);
  };
  // With the steps that lead to them, the late ticks would take hundreds of times as long.
  const [early, late] = [await least([3, 2, 1]), await least([899, 898, 897])];
  assert(late > 0 && late < 20 * early, `${late} ns after a long seek, and ${early} after a short`);
  await shows(page, "#system-rows", (mean / 1000).toFixed(1));
}

async function marksJoinsLeavesAndTheResult(rig) {
  const page = await rig.open(await replay(rig, record(rig).path), { tick: 0 });
  await restsAt(page, 0);
  await shows(page, "#verified", "✓ verified");
  assert.deepEqual(await markTicks(page, "join"), [1, 400]);
  assert.deepEqual(await markTicks(page, "leave"), [1200]);
  await page.click("#marks .leave");
  await restsAt(page, 1200);
  await shows(page, "#mark-text", "<i>Bob</i>\u2069 leaves");
  await page.selectOption("#events", "3000");
  await restsAt(page, 3000);
  await shows(page, "#mark-text", "The match ends: shouts 1");
  await assertFits(page, "end");
}

async function linesUpTheMarksOfAMatchFromASavedState(rig) {
  const [path, script] = ["later.lsrec", "later.jsonl"].map((name) => join(rig.folder, name));
  writeFileSync(script, JSON.stringify(SCRIPT.at(-1)));
  const from = ["--from", record(rig).path, "--from-tick", 1000, "--inputs", script];
  rig.lockstep("run", ...game("wobble"), ...from, "--ticks", 500, "--record", path);
  const page = await rig.open(await replay(rig, path), { tick: 1200 });
  await restsAt(page, 1200);
  await shows(page, "#mark-text", "leaves");
  assert.deepEqual(await markTicks(page, "leave"), [1200]);
  assert.deepEqual(await markTicks(page, "gap"), [1000]);
  await page.fill("#go-to", "999");
  await page.press("#go-to", "Enter");
  const complaint = await page.$eval("#go-to", (input) => input.validationMessage);
  assert.equal(complaint, "Type a tick from 1,000 to 1,500.");
}

async function listsThePlayersOfThePresentTick(rig) {
  const page = await rig.open(await replay(rig, record(rig).path), { tick: 0 });
  await restsAt(page, 0);
  for (const [tick, names] of [
    [400, "As Ada,As <i>Bob</i>"],
    [399, "As Ada"],
    [1199, "As Ada,As <i>Bob</i>"],
    [1200, "As Ada"],
    [0, ""],
  ]) {
    await goTo(page, tick);
    await until(page, offersViews, names);
  }
}

async function marksACutEnd(rig) {
  const { path } = record(rig);
  writeFileSync(path, readFileSync(path).subarray(0, statSync(path).size / 2));
  const [{ ticks }] = rig.lockstep("verify", path, ...game("wobble"));
  const page = await rig.open(await replay(rig, path), { tick: 99999 });
  await restsAt(page, ticks);
  await shows(page, "#mark-text", "cut short");
  assert.deepEqual(await markTicks(page, "cut"), [ticks]);
}

async function marksAGapAndDoesNotVerifyItsKeyframe(rig) {
  const server = await rig.serve([...game("wobble"), "--in-process", "--tick-rate", 200]);
  rig.bots(server);
  const tick = async () => (await server.get("api/rooms")).rooms[0]?.tick ?? 0;
  const play = async (ticks) => {
    const end = (await tick()) + ticks;
    await eventually(async () => (await tick()) >= end);
  };
  const limit = (bytes) => execFileSync("prlimit", [`--pid=${server.pid}`, `--fsize=${bytes}:`]);
  const health = (status) => eventually(async () => (await server.get("healthz")).status === status);
  await play(50);
  const folder = join(rig.folder, "matches");
  const name = readdirSync(folder).find((each) => each.endsWith(".lsrec"));
  limit(statSync(join(folder, name)).size);
  await health("degraded");
  await play(50);
  limit("unlimited");
  await health("ok");
  await play(50);
  const path = await server.stop();

  const [{ after, before }] = rig.lockstep("info", path)[0].gaps;
  const page = await rig.open(await replay(rig, path), { tick: after });
  await restsAt(page, after);
  await shows(page, "#verified", "✓ verified");
  assert.deepEqual(await markTicks(page, "gap"), [after]);
  await page.keyboard.press(".");
  await restsAt(page, before);
  await shows(page, "#mark-text", "were not recorded");
  await shows(page, "#verified", "keyframe, only loaded");
  await assertFits(page, "gap");
  await page.keyboard.press(",");
  await restsAt(page, after);
}

async function stopsAtDamageWithThePictureOfItsLabel(rig) {
  const { path, dump } = record(rig);
  const bytes = readFileSync(path);
  bytes[bytes.indexOf(Buffer.from(dump(2498).hash, "hex").reverse())] ^= 1;
  const damaged = join(rig.folder, "damaged.lsrec");
  writeFileSync(damaged, bytes);
  const page = await rig.open(await replay(rig, damaged), { tick: 2400 });
  await restsAt(page, 2400);
  await shows(page, "#verified", "damaged after tick 2,497");
  assert.deepEqual(await markTicks(page, "damage"), [2497]);

  const { entities } = dump(2497, "--view", 0);
  await page.selectOption("#speed", "1600");
  await page.click("#play");
  assert.deepEqual((await restsAt(page, 2497)).entities, entities);
  await assertFits(page, "damage");
  await goTo(page, 2700);
  assert.equal(await page.evaluate(() => window.client.timeline.verified), false);
  await page.fill("#scrub", "2600");
  assert.deepEqual((await restsAt(page, 2497)).entities, entities);
}

async function showsASlowSeekWhileOthersGoOn(rig) {
  // In this build a step takes 10 ms, so the seek would take a minute.
  const { path } = record(rig, 6000, "--keyframe-ticks", 10000);
  const server = await replay(rig, path, ...game("wobble_slow"));
  const [page, other] = [await rig.open(server, { tick: 0 }), await rig.open(server, { tick: 0 })];
  const [{ entities }] = await Promise.all([restsAt(page, 0), restsAt(other, 0)]);
  await page.fill("#scrub", "6000");
  await shows(page, "#busy:not([hidden])", "Seeking");
  await shows(page, "#verified", "checking…");
  await goTo(other, 3);
  assert(await page.isVisible("#busy"));
  assert.deepEqual((await exactView(page, 0)).entities, entities);
  await assertFits(page, "seeking");
  await goTo(page, 5);
  await page.waitForSelector("#busy", { state: "hidden" });
}

// The page pauses and then seeks. With time between the two, the pause gets an answer of its own.
function spaceOutSteering(page) {
  return page.addInitScript(() => {
    const { send } = WebSocket.prototype;
    let queue = Promise.resolve();
    WebSocket.prototype.send = function (bytes) {
      if (!new TextDecoder().decode(bytes).includes("steer")) return send.call(this, bytes);
      queue = queue.then(async () => {
        send.call(this, bytes);
        await new Promise((resolve) => setTimeout(resolve, 300));
      });
    };
  });
}

async function finishesASeekThatALostLinkCutShort(rig) {
  const { path } = record(rig, 6000, "--keyframe-ticks", 10000);
  const server = await replay(rig, path, ...game("wobble_slow"));
  const page = await rig.open(server, { tick: 5000 }, { prepare: spaceOutSteering });
  await until(page, () => window.client?.timeline?.seeking);
  const restart = () => rig.listen(["replay", path, ...game("wobble")], server.httpPort);
  await server.crash();
  const second = await restart();
  await restsAt(page, 5000);

  await page.click("#step-forward");
  await restsAt(page, 5001);
  await second.crash();
  await until(page, () => window.client.link !== "open");
  await page.evaluate(() => (window.lostTimeline = window.client.timeline));
  await restart();
  await until(page, () => window.client.timeline !== window.lostTimeline);
  await restsAt(page, 5001);
  rig.forgiveOutage();
}

async function keepsToTheClientBudget(rig) {
  const { path } = record(rig, 10, "--set", "dots=30000");
  const page = await rig.open(await replay(rig, path, "--client-budget", 16), { tick: 0 });
  await shows(page, "#busy:not([hidden])", "Receiving the picture");
  await assertFits(page, "busy");
  const { bytes, seconds } = await page.evaluate(() => ({
    bytes: window.client.bytesReceived,
    seconds: performance.now() / 1000,
  }));
  assert(bytes < 8000 + 2000 * seconds, `${bytes} bytes in ${seconds} s`);
}

async function keepsItsKeysAfterAnyControl(rig) {
  const page = await rig.open(await replay(rig, record(rig, 30000).path), { tick: 1000 });
  await restsAt(page, 1000);
  const state = () =>
    page.evaluate(() => {
      const { timeline, view } = window.client;
      return [timeline.tick, timeline.speed, view, document.querySelector("#inspector").hidden];
    });
  for (const control of ["#scrub", "#speed", "#events", "#viewer", "#step-forward", "#inspect"]) {
    await page.focus(control);
    const before = await state();
    await page.keyboard.down("ArrowRight");
    await until(page, () => window.stage.camera.free);
    await page.keyboard.up("ArrowRight");
    await page.keyboard.press("Home");
    await until(page, () => !window.stage.camera.free);
    await page.keyboard.press(".");
    await restsAt(page, ++before[0]);
    assert.deepEqual(await state(), before, control);

    await page.focus(control);
    await page.keyboard.press(" ");
    await until(page, () => window.client.timeline.playing);
    await page.keyboard.press(" ");
    await until(page, () => !window.client.timeline.playing);
    assert.deepEqual((await state()).slice(1), before.slice(1), control);
  }
}

async function worksByTouch(rig) {
  const path = join(rig.folder, "arena.lsrec");
  const [{ result }] = rig.lockstep("run", "--bots", 3, "--ticks", 600, "--record", path);
  const page = await rig.open(await rig.listen(["replay", path]), { tick: 0 });
  await restsAt(page, 0);
  const { x, y, width, height } = await page.locator("#scrub").boundingBox();
  await page.touchscreen.tap(x + width - 2, y + height / 2);
  await restsAt(page, 600);
  await shows(page, "#mark-text", `bot ${result.winner}\u2069 wins with ${result.score}`);
  await page.tap("#step-back");
  const { entities } = await restsAt(page, 599);
  await page.tap("#menu");
  await page.tap("#inspect");
  await shows(page, "#input-rows", "bot 2");
  await page.evaluate(() => window.stage.recentre());
  await page.evaluate(() => new Promise(requestAnimationFrame));
  const { at } = entities.find(({ Ship, Position }) => Ship && Position).Position;
  await page.touchscreen.tap(...(await pixelOf(page, at.x, at.y)));
  await shows(page, "#entity-rows", "Position.at.x");
  await checkScreen(page, "replay-touch");
}

runCases("the replay viewer on a phone", [worksByTouch], PHONE);
runCases("the replay viewer", [
  namesADivergenceWithoutPlayingToIt,
  survivesAGameThatCrashesHere,
  explainsATraceAndGoesThere,
  givesEachViewerATimelineUpToTheLimit,
  goesToATypedOrLinkedTick,
  findsAndFollowsAnEntity,
  inspectsTheTrueState,
  timesOneStepAfterASeek,
  marksJoinsLeavesAndTheResult,
  linesUpTheMarksOfAMatchFromASavedState,
  listsThePlayersOfThePresentTick,
  marksACutEnd,
  marksAGapAndDoesNotVerifyItsKeyframe,
  stopsAtDamageWithThePictureOfItsLabel,
  showsASlowSeekWhileOthersGoOn,
  finishesASeekThatALostLinkCutShort,
  keepsToTheClientBudget,
  keepsItsKeysAfterAnyControl,
]);
