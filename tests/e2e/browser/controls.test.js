// The keyboard, the mouse and gamepads.
import assert from "node:assert/strict";
import { PEACEFUL, SLOW_ARMIES, WAITING, avatarOf, checkScreen, firesUpwards } from "./rig.js";
import { game, hasAvatar, hasMoved, ordersApplied, pass, pixelOf, runCases, shows } from "./rig.js";
import { until } from "./rig.js";

const PARLOUR = game("parlour");

async function releasesAKeyWhenTheTabIsHidden(rig) {
  const page = await rig.open(await rig.serve(PARLOUR), { room: "main" });
  await shows(page, "#stats", "rudder 0");
  // Headless Chromium never hides a tab, so this stops the page's frames, as hiding does.
  await page.evaluate(
    () =>
      new Promise((lastFrame) => {
        requestAnimationFrame(lastFrame);
        window.requestAnimationFrame = () => {};
      }),
  );
  const pressAndHide = (keyComesUp) => {
    const key = { code: "ArrowRight" };
    dispatchEvent(new KeyboardEvent("keydown", key));
    const sent = window.client.held.pending.length;
    dispatchEvent(keyComesUp ? new KeyboardEvent("keyup", key) : new Event("blur"));
    return sent;
  };
  const restsOnTheServer = () =>
    !window.client.held.pending.length && window.client.match.mirror.singleton("Heard").rudder === 0;
  await until(page, restsOnTheServer);
  for (const keyComesUp of [false, true]) {
    assert.equal(await page.evaluate(pressAndHide, keyComesUp), 1);
    await until(page, restsOnTheServer);
  }
}

async function followsThroughAShakyClick(rig) {
  const page = await rig.open(await rig.serve(PEACEFUL), { room: "main" });
  await until(page, () => window.stage?.following);
  const rightDrag = async (pixels) => {
    await page.mouse.move(400, 300);
    await page.mouse.down({ button: "right" });
    await page.mouse.move(400 + pixels, 301);
    await page.mouse.up({ button: "right" });
    return page.evaluate(() => window.stage.following);
  };
  assert.equal(await rightDrag(2), true);
  assert(!(await page.isVisible("#follow")));
  assert.equal(await rightDrag(80), false);
  await page.waitForSelector("text=Follow again (Home)");
  await checkScreen(page, "strayed");
  await page.click("#follow");
  await page.waitForSelector("#follow", { state: "hidden" });
  assert(await page.evaluate(() => window.stage.following));
}

async function composesAPatternInLife(rig) {
  const server = await rig.serve(["--game", "life", ...WAITING]);
  const page = await rig.open(server, { room: "main" });
  await shows(page, "#scores", "Player 0");
  await page.click("#compose");
  for (const cell of [
    [0, 0],
    [1, 0],
    [5, 5],
    [0, 1],
    [5, 5],
    [1, 1],
  ]) {
    await page.mouse.click(...(await pixelOf(page, ...cell)));
    await pass(page, 2);
  }
  await shows(page, "#place", "Place 4");
  await checkScreen(page, "compose");
  await page.keyboard.press("Enter");
  await until(page, ordersApplied);
  await pass(page, 5);
  assert.equal(await page.evaluate(() => window.client.match.mirror.entityCount), 4);
  const orders = rig.orders(await server.stop());
  assert.deepEqual([orders.length, new Set(orders.map(({ tick }) => tick)).size], [4, 1]);
}

async function givesOrdersWithNoFieldsOrAText(rig) {
  const server = await rig.serve(PARLOUR);
  const page = await rig.open(server, { room: "main" });
  await page.click("#orders >> text=End turn");
  await page.keyboard.press("Space");
  await page.keyboard.press("t");
  await page.keyboard.type("привет eq");
  await page.keyboard.press("Enter");
  await shows(page, "#orders", "Too long: 15 of 12 bytes");
  await checkScreen(page, "orders");
  await page.fill("#orders input", "привет");
  await page.keyboard.press("Enter");
  await until(page, ordersApplied, 2);
  const lines = rig.lockstep("inputs", await server.stop());
  assert.deepEqual(
    lines.filter(({ order }) => order).map(({ order, words }) => [order, words]),
    [
      ["EndTurn", undefined],
      ["Say", "привет"],
    ],
  );
  assert(!JSON.stringify(lines).includes('"trim":1'), "a typed letter is no key of the game's");
}

async function paintsNoPlayerLikeAnEnemy(rig) {
  const page = await rig.open(await rig.serve([]), { room: "main" });
  await until(page, hasAvatar);
  const nearest = await page.evaluate(async () => {
    const { teamColour } = await import("./page/colours.js");
    const drone = window.client.match.schema.types.find(({ name }) => name === "Drone");
    const enemies = drone.members.flatMap(({ hint }) => hint.match(/(?<=#)\w{6}/g) ?? []);
    const gap = (a, b) => Math.hypot(...[0, 8, 16].map((n) => ((a >> n) & 255) - ((b >> n) & 255)));
    const seats = Array.from({ length: 128 }, (_, seat) => teamColour(seat));
    return enemies.map((hex) => Math.min(...seats.map((own) => gap(own, parseInt(hex, 16)))));
  });
  assert(nearest.length === 3 && nearest.every((gap) => gap > 100), String(nearest));
}

// No browser can be given a gamepad from outside, so the page gets one in the standard layout.
const withGamepad = {
  prepare: (page) =>
    page.addInitScript(() => {
      const buttons = Array.from({ length: 17 }, () => ({ pressed: false }));
      window.pad = { mapping: "standard", axes: [0.05, -0.05, 0, 0], buttons };
      navigator.getGamepads = () => [null, window.pad];
    }),
};
const tilt = (page, ...axes) => page.evaluate((all) => (window.pad.axes = all), axes);
const hold = (page, button, pressed) =>
  page.evaluate(
    async ([number, value]) => {
      window.pad.buttons[number].pressed = value;
      for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);
    },
    [button, pressed],
  );

async function fliesWithAGamepad(rig) {
  const page = await rig.open(await rig.serve(PEACEFUL), { room: "main" }, withGamepad);
  await shows(page, "#help", "Left stick: move · Right stick: aim · RT: fire");
  const start = await avatarOf(page);
  await pass(page, 5);
  assert.deepEqual(await avatarOf(page), start);
  await tilt(page, -Math.sign(start.x), 0, 0, -1);
  await hold(page, 7, true);
  await until(page, hasMoved, start);
  await until(page, firesUpwards);
}

async function tiltsAxesByDegrees(rig) {
  const page = await rig.open(await rig.serve(PARLOUR), { room: "main" }, withGamepad);
  await tilt(page, 0.5, -0.25, 0, 0);
  await hold(page, 0, true);
  await shows(page, "#stats", "rudder 50 · thrust 25 · trim -1");
  await page.evaluate(() => (window.pad = null));
  await shows(page, "#stats", "rudder 0 · thrust 0 · trim 0");
}

async function commandsAnArmyWithAGamepad(rig) {
  const server = await rig.serve(SLOW_ARMIES);
  const page = await rig.open(server, { room: "main" }, withGamepad);
  await until(page, () => window.stage?.terrain?.known);
  const moveTo = async (x, y) => {
    await tilt(page, x, y, 0, 0);
    const isThere = ([right, down]) => {
      const { left, top } = document.querySelector("#cursor").getBoundingClientRect();
      return (
        (right > 0 ? left > innerWidth - 20 : left < 0) &&
        (down > 0 ? top > innerHeight - 20 : top < 50)
      );
    };
    await until(page, isThere, [x, y]);
  };
  await moveTo(-1, -1);
  await hold(page, 7, true);
  await moveTo(1, 1);
  await hold(page, 7, false);
  for (const button of [6, 0])
    for (const pressed of [true, false]) await hold(page, button, pressed);
  await until(page, ordersApplied, 2);
  const orders = rig.orders(await server.stop());
  assert.deepEqual(
    orders.map(({ order, units }) => [order, units.length > 50]),
    [
      ["Move", true],
      ["Attack", true],
    ],
  );
}

async function addsLagAndLoss(rig) {
  const page = await rig.open(await rig.serve(PEACEFUL), { room: "main" });
  await until(page, hasAvatar);
  await page.click("#link");
  await page.fill("#lag", "300");
  await page.fill("#loss", "20");
  await until(
    page,
    () => window.client.roundTripMs >= 280 && window.client.match.mirror.stats.missing > 5,
  );
  await checkScreen(page, "network");
  await page.reload();
  await until(page, () => window.client?.roundTripMs >= 290);
  const start = await avatarOf(page);
  await page.keyboard.down(start.x > 0 ? "a" : "d");
  await until(page, hasMoved, start);
  assert.equal(await page.evaluate(() => window.client.match.mirror.stats.mismatches), 0);
}

runCases("the controls", [
  releasesAKeyWhenTheTabIsHidden,
  followsThroughAShakyClick,
  composesAPatternInLife,
  givesOrdersWithNoFieldsOrAText,
  paintsNoPlayerLikeAnEnemy,
  fliesWithAGamepad,
  tiltsAxesByDegrees,
  commandsAnArmyWithAGamepad,
  addsLagAndLoss,
]);
