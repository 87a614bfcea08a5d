// Getting into a room, staying in it, and the end of its match.
import assert from "node:assert/strict";
import { DESKTOP, PEACEFUL, PHONE, avatarOf, checkScreen, eventually, hasAvatar } from "./rig.js";
import { offersViews, runCases, shows, until } from "./rig.js";

const isSeated = () => window.client?.resumeToken && window.client.link === "open";
// Without the marks that isolate names.
const textOf = async (page, selector) =>
  (await page.locator(selector).innerText()).replace(/[\u2068\u2069]/g, "");

/** Presses one of the header's controls, which on a phone are in a menu. */
async function useHeader(page, selector) {
  if (await page.isVisible("#menu")) await page.tap("#menu");
  await page.click(selector);
}

async function keepsItsSeatThroughALongOutage(rig) {
  const server = await rig.serve(["--game", "life"]);
  await until(await rig.open(server, { room: "main" }), isSeated);
  const page = await rig.open(server, { room: "main" });
  await until(page, isSeated);
  await server.crash();
  await shows(page, "#banner", "Connection lost");
  assert(await page.isVisible("#retry"));
  // Playwright's own clock can undo a jump that comes while it is running a timer.
  await page.evaluate(() => {
    const now = performance.now.bind(performance);
    performance.now = () => now() + 70000;
  });
  await shows(page, "#banner", "Disconnected");
  await page.click("#retry");
  await shows(page, "#banner", "still does not answer");
  await checkScreen(page, "outage");

  await rig.serve(["--game", "life", "--resume"], server.httpPort);
  await Promise.all([page.waitForEvent("load"), page.click("#retry")]);
  await until(page, isSeated);
  assert.equal(await textOf(page, "#role"), "seat 1");
  rig.forgiveOutage();
}

async function joinsTheRoomOfItsToken(rig) {
  const key = ["--join-key-file", rig.keyFile()];
  const server = await rig.serve([...key, ...PEACEFUL]);
  const [{ token }] = rig.lockstep("token", ...key, "--room", "финал", "--player", "Ada");
  const page = await rig.open(server, {}, { hash: `#token=${token}` });
  for (let round = 0; round < 2; round++) {
    await shows(page, "#token-note", "финал");
    assert(!(await page.isVisible("#join-room")));
    await checkScreen(page, "token");
    await page.click("#token-go");
    await shows(page, "#room", "финал");
    await shows(page, "#scores", "Ada");
    assert(!page.url().includes(token));
    await useHeader(page, "#leave");
  }

  const stranger = await rig.open(server);
  await stranger.fill("#join-token", token.slice(0, 50));
  await shows(stranger, "#token-note", "not a whole join token");
  await stranger.fill("#join-token", ` ${token} `);
  await stranger.click("#token-go");
  await shows(stranger, "#room", "финал");
}

async function takesANewNameOrSaysWhyNot(rig) {
  const page = await rig.open(await rig.serve(PEACEFUL));
  const playAs = async (name) => {
    await page.fill("#join-name", name);
    await page.click("#join button");
    await until(page, isSeated);
  };
  await playAs("Ada");
  await page.goBack();
  await shows(page, "#room-rows", "main");
  await checkScreen(page, "lobby");
  await playAs("Bob");
  await shows(page, "#note", "To take another name, leave");
  assert.match(await textOf(page, "#note"), /back in your seat as Ada/);
  await useHeader(page, "#leave");
  await playAs("Bob");
  await shows(page, "#score-rows .own", "Bob");
  assert.equal(await textOf(page, "#note"), "");
}

async function showsTheLimitsOfNames(rig) {
  const server = await rig.serve(PEACEFUL);
  const page = await rig.open(server);
  await page.fill("#join-name", "ж".repeat(16));
  await page.fill("#join-room", "ж".repeat(32));
  assert.equal(await textOf(page, "#name-size"), "Too long: 32 of 31 bytes");
  assert.equal(await textOf(page, "#room-size"), "Too long: 64 of 63 bytes");
  await checkScreen(page, "limits");
  assert.equal(await page.evaluate(() => document.querySelector("#join").checkValidity()), false);
  await page.fill("#join-name", `${"ж".repeat(15)}!`);
  await page.fill("#join-room", `${"ж".repeat(31)}!`);
  await page.click("#join button");
  await shows(page, "#scores", `${"ж".repeat(15)}!`);
  await checkScreen(page, "long-names");

  await shows(await rig.open(server, { room: "ж".repeat(32) }), "#banner", "name is too long");
  await shows(await rig.open(server, { room: "a", name: "ж".repeat(16) }), "#note", "is cut to");
}

async function opensNoRoomForAMistypedLink(rig) {
  const server = await rig.serve(PEACEFUL);
  await until(await rig.open(server, { room: "final" }), isSeated);
  const page = await rig.open(server, { room: "finl", watch: "" });
  await shows(page, "#banner-title", "No such room");
  await checkScreen(page, "no-room");
  const { rooms } = await server.get("api/rooms");
  assert.deepEqual(
    rooms.map(({ name }) => name),
    ["final"],
  );
  await shows(await rig.open(server, { room: "final", watch: "" }), "#role", "watching");
}

async function countsThePlayersThatItWaitsFor(rig) {
  const server = await rig.serve(["--players", 3, ...PEACEFUL]);
  const page = await rig.open(server, { room: "main" });
  await shows(page, "#banner", "1 here, 3 needed");
  const other = await rig.open(server, { room: "main" });
  for (const each of [other, page]) await shows(each, "#banner", "2 here, 3 needed");
  await checkScreen(page, "waiting");
  await other.close();
  await shows(page, "#banner", "1 here, 3 needed");
  rig.bots(server, 2);
  await page.waitForSelector("#banner", { state: "hidden" });
}

async function tellsASpectatorThatUnitsAreHidden(rig) {
  const watch = async (...flags) => {
    const server = await rig.serve(["--game", "armies", "--tick-rate", 5, ...flags]);
    rig.bots(server);
    await eventually(async () => (await server.get("api/rooms")).rooms.length);
    const page = await rig.open(server, { room: "main", watch: "" });
    await until(page, () => window.stage?.terrain?.known);
    return page;
  };
  const blind = await watch();
  await shows(blind, "#hidden-note", "Units are hidden from spectators");
  await checkScreen(blind, "spectator");
  await blind.close();
  const seeing = await watch("--allow-all-seeing");
  await until(seeing, () => document.querySelector("#entities").textContent !== "0");
  assert.equal(await textOf(seeing, "#hidden-note"), "");
}

async function listsThePlayersOfThePresentTick(rig) {
  const server = await rig.serve(PEACEFUL);
  const [ada, bob] = [await rig.open(server), await rig.open(server)];
  for (const [page, name] of [
    [ada, "Ada"],
    [bob, "Bob"],
  ]) {
    await page.fill("#join-name", name);
    await page.click("#join button");
    await until(page, isSeated);
  }
  const watcher = await rig.open(server, { room: "main", watch: "" });
  await until(watcher, offersViews, "As Ada,As Bob");
  await watcher.selectOption("#viewer", "0");
  await ada.click("#leave");
  await until(watcher, offersViews, "As Bob");
  await ada.close();
  await until(
    watcher,
    () => window.client.view === -2 && document.querySelector("#viewer").value === "-2",
  );
}

async function endsAMatchAndPlaysAgain(rig) {
  const server = await rig.serve([...rig.adminFlags(), "--set", "pickups=2000", ...PEACEFUL]);
  const page = await rig.open(server, { room: "main", name: "Bob" });
  const towardsMiddle = (await avatarOf(page)).x > 0 ? "a" : "d";
  await page.keyboard.down(towardsMiddle);
  await until(page, () => window.client.match.mirror.singleton("Tally").pickups > 3);
  await page.keyboard.up(towardsMiddle);
  const watcher = await rig.open(server, { room: "main", watch: "" });
  await shows(watcher, "#scores", "Bob");

  // The player goes on firing, right where the buttons appear.
  await page.evaluate(() => {
    const fire = () =>
      document.querySelector("#field").dispatchEvent(new PointerEvent("pointerup"));
    window.firing = setInterval(fire, 50);
  });
  await rig.admin(server, "rooms/main/end", { reason: "<b>the hall closes" });
  await shows(page, "#banner", "The match is over");
  const { score } = await page.evaluate(() => window.client.outcome.result);
  assert(score > 0);
  assert.equal(await textOf(page, "#banner-title"), `You win with ${score}`);
  await shows(watcher, "#banner-text", "<b>the hall closes");
  assert.equal(await textOf(watcher, "#banner-title"), `Bob wins with ${score}`);
  assert(!(await watcher.isVisible("#play-again")));
  for (const id of ["#play-again", "#banner-link"]) {
    const { x, y } = await page.locator(id).boundingBox();
    await page.mouse.click(x + 10, y + 10);
    await page.keyboard.press("Space");
  }
  await page.evaluate(() => clearInterval(window.firing));
  await page.waitForSelector("#banner-actions:not([inert])");
  assert(await page.evaluate(() => window.client.outcome));
  await checkScreen(page, "result");

  await Promise.all([page.waitForEvent("load"), page.click("#play-again")]);
  await until(page, hasAvatar);
  await shows(page, "#scores", "Bob");
  assert.equal(await page.evaluate(() => window.client.phase), "running");
}

const ON_BOTH = [
  keepsItsSeatThroughALongOutage,
  joinsTheRoomOfItsToken,
  takesANewNameOrSaysWhyNot,
  showsTheLimitsOfNames,
  opensNoRoomForAMistypedLink,
  countsThePlayersThatItWaitsFor,
  tellsASpectatorThatUnitsAreHidden,
  endsAMatchAndPlaysAgain,
];
runCases("joining", [...ON_BOTH, listsThePlayersOfThePresentTick], DESKTOP);
runCases("joining on a phone", ON_BOTH, PHONE);
