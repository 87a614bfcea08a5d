// Each bundled game, played by touch on a screen of 390 by 720.
import assert from "node:assert/strict";
import { Fingers, within } from "./fingers.js";
import { PEACEFUL, PHONE, SLOW_ARMIES, avatarOf, checkScreen, firesUpwards, game } from "./rig.js";
import { hasMoved, ordersApplied, pass, pixelOf, runCases, shows, until } from "./rig.js";

async function fliesWithTwoSticks(rig) {
  const server = await rig.serve(PEACEFUL);
  const page = await rig.open(server);
  await page.fill("#join-name", "Ada");
  await page.tap("#join button");
  const [start, fingers] = [await avatarOf(page), await Fingers.on(page)];
  await fingers.put(0, await within(page, "#steer-stick", -0.8 * Math.sign(start.x), 0));
  await fingers.put(1, await within(page, "#aim-stick", 0, -0.8));
  await until(page, hasMoved, start);
  await until(page, firesUpwards);
  await checkScreen(page, "arena");
  await fingers.liftAll();
  await until(
    page,
    () => !window.client.match.mirror.toJSON().entities.some(({ Bullet }) => Bullet),
  );
  const stopped = await avatarOf(page);
  await pass(page, 5);
  assert.deepEqual(await avatarOf(page), stopped);
  assert.equal(stopped.y, start.y);

  const scale = await page.evaluate(() => window.stage.camera.scale);
  await fingers.put(0, [170, 300]);
  await fingers.put(1, [220, 300]);
  await fingers.put(0, [145, 300]);
  await fingers.put(1, [245, 300]);
  await fingers.liftAll();
  await until(page, (before) => Math.abs(window.stage.camera.scale / before - 2) < 0.01, scale);
  assert(await page.evaluate(() => window.stage.following && visualViewport.scale === 1));

  await page.tap("#menu");
  await checkScreen(page, "menu");
  await page.tap("#link");
  await checkScreen(page, "network");
}

async function holdsButtonsInSkirmish(rig) {
  const page = await rig.open(await rig.serve(["--game", "skirmish", "--seed", 1]), {
    room: "main",
  });
  await avatarOf(page);
  assert.deepEqual(await page.locator("#held-buttons button").allInnerTexts(), [
    "Rocket",
    "Dash",
    "Kick",
  ]);
  await (await Fingers.on(page)).put(0, await within(page, "#held-buttons >> text=Rocket"));
  await until(page, () => /Rocket \d/.test(document.querySelector("#cooldowns").textContent));
  await checkScreen(page, "skirmish");
}

async function selectsAndCommandsAnArmy(rig) {
  const server = await rig.serve(SLOW_ARMIES);
  const page = await rig.open(server, { room: "main" });
  await until(page, () => window.stage?.terrain?.known && window.stage.scene.count);
  const fingers = await Fingers.on(page);
  await fingers.drag(await pixelOf(page, 0, 0), await pixelOf(page, 128, 128));
  await until(page, () => window.stage.selection.size > 50);
  await page.touchscreen.tap(...(await pixelOf(page, 120, 8)));
  await page.tap("#orders >> text=Attack");
  await page.tap("#orders >> text=Rally");
  await shows(page, "#prompt", "Tap a place for Rally");
  await checkScreen(page, "armies");
  await page.touchscreen.tap(...(await pixelOf(page, 21, 41)));
  await until(page, ordersApplied, 3);
  const [move, attack, rally] = rig.orders(await server.stop());
  assert(Math.hypot(move.to.x - 120, move.to.y - 8) < 1 && move.units.length > 50);
  assert.equal(attack.order, "Attack");
  assert.deepEqual([rally.column, rally.row], [10, 20]);
}

async function drawsInLifeButNotWhilePinching(rig) {
  const server = await rig.serve(["--game", "life"]);
  const page = await rig.open(server, { room: "main" });
  await shows(page, "#scores", "Player 0");
  const fingers = await Fingers.on(page);
  await fingers.put(0, [150, 300]);
  await fingers.put(1, [200, 300]);
  await fingers.put(1, [300, 340]);
  await fingers.liftAll();
  await page.tap("#compose");
  await fingers.drag(await pixelOf(page, -1, 0), await pixelOf(page, 1, 0));
  await page.touchscreen.tap(...(await pixelOf(page, 1, -1)));
  await page.touchscreen.tap(...(await pixelOf(page, 0, -2)));
  await shows(page, "#place", "Place 5");
  await checkScreen(page, "life");
  await page.tap("#place");
  await until(page, ordersApplied);
  const cells = rig.orders(await server.stop()).map(({ x, y }) => `${x},${y}`);
  assert.deepEqual(cells, ["-1,0", "0,0", "1,0", "1,-1", "0,-2"]);
}

async function givesEveryKindOfInput(rig) {
  const server = await rig.serve(game("parlour"));
  const page = await rig.open(server, { room: "main" });
  await page.tap("#orders >> text=End turn");
  const fingers = await Fingers.on(page);
  await fingers.put(0, await within(page, "#steer-stick", 0.3, 0));
  await fingers.put(1, await within(page, "#held-buttons >> text=Trim +"));
  await shows(page, "#stats", "rudder 50 · thrust 0 · trim 1");
  await checkScreen(page, "orders");
  await fingers.liftAll();
  await shows(page, "#stats", "rudder 0 · thrust 0 · trim 0");
}

runCases(
  "a phone",
  [
    fliesWithTwoSticks,
    holdsButtonsInSkirmish,
    selectsAndCommandsAnArmy,
    drawsInLifeButNotWhilePinching,
    givesEveryKindOfInput,
  ],
  PHONE,
);
