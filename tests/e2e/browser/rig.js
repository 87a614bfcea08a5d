// Real programs on loopback, and a headless Chromium. $CHROMIUM names a browser that is not on PATH.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

export const BUILD = process.env.LOCKSTEP_BUILD ?? "build/release";
export const PEACEFUL = ["--seed", 1, "--set", "drones=0", "--set", "drones_per_player=0"];
// So that the battle does not thin the ranks while a slow machine selects them.
export const SLOW_ARMIES = ["--game", "armies", "--set", "units=200", "--tick-rate", 2];
// Each tick waits for the page, so orders that it gives together are never spread over two.
export const WAITING = ["--pacing", "wait", "--wait-timeout", 60];
export const DESKTOP = { viewport: { width: 1000, height: 560 } };
export const PHONE = { viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true };
const SECRET = "a key for these tests and nothing else";
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60000);

/** The flag for a game of tests/games. */
export const game = (name) => ["--game", join(BUILD, `games/${name}.so`)];

export function launchBrowser() {
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert(executablePath, "these tests need Chromium: install it, or set CHROMIUM");
  const quiet = ["gpu", "quic", "background-networking", "component-update", "sync"];
  return chromium.launch({ executablePath, args: quiet.map((name) => `--disable-${name}`) });
}

/** Everything that one test starts. */
export class Rig {
  folder = mkdtempSync(join(tmpdir(), "lockstep-page-"));
  /** What the pages logged as errors, threw, or fetched from elsewhere. */
  errors = [];
  /** Functions that `close` calls. */
  atClose = [];
  #children = [];
  #context;

  constructor(context) {
    this.#context = context;
    context.setDefaultTimeout(PATIENCE_MS);
  }

  /** Runs a command to its end, and returns its JSON lines. */
  lockstep(...words) {
    const options = { encoding: "utf8", maxBuffer: 1 << 28 };
    const text = execFileSync(
      join(BUILD, "bin/lockstep"),
      [...words.map(String), "--json"],
      options,
    );
    return text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  }

  /** The orders in a recording. */
  orders(recording) {
    return this.lockstep("inputs", recording).filter(({ order }) => order);
  }

  /** The child has `end`, which kills it and also waits for its rooms, since they share stderr. */
  start(program, ...words) {
    const options = { stdio: ["ignore", "pipe", "pipe"] };
    const child = spawn(join(BUILD, "bin", program), words.map(String), options);
    const closed = once(child, "close");
    child.stderr.resume();
    child.end = () => {
      child.kill("SIGKILL");
      child.stdout.destroy();
      return closed;
    };
    this.#children.push(child);
    return child;
  }

  bots(server, count = 1) {
    this.start("lockstep-client", "bots", server.address, "--count", count, "--seconds", 600);
  }

  async listen(words, httpPort = 0) {
    const child = this.start("lockstep", ...words, "--port", 0, "--http-port", httpPort, "--json");
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const event = async (name) => {
      for (let line; !(line = await lines.next()).done;)
        if (JSON.parse(line.value).event === name) return JSON.parse(line.value);
      throw new Error(`the server ended before "${name}"`);
    };
    const { port, http_port } = await event("listening");
    return {
      address: `127.0.0.1:${port}`,
      httpPort: http_port,
      pid: child.pid,
      get: async (path) => (await fetch(`http://127.0.0.1:${http_port}/${path}`)).json(),
      /** Ends the match, and returns the path of its recording. */
      async stop() {
        child.kill("SIGINT");
        return (await event("room_ended")).recording;
      },
      crash: child.end,
    };
  }

  serve(words, httpPort = 0) {
    return this.listen(["serve", "--record", join(this.folder, "matches"), ...words], httpPort);
  }

  /** Calls a route of the admin API, on a server that was given `adminFlags()`. */
  async admin(server, route, body = {}) {
    const response = await fetch(`http://127.0.0.1:${server.httpPort}/admin/${route}`, {
      method: "POST",
      headers: { authorization: `Bearer ${SECRET}` },
      body: JSON.stringify(body),
    });
    assert(response.ok, await response.text());
  }

  adminFlags() {
    return ["--admin-token-file", this.keyFile()];
  }

  keyFile() {
    writeFileSync(join(this.folder, "secret"), SECRET, { mode: 0o600 });
    return join(this.folder, "secret");
  }

  /** The browser itself logs each attempt that finds no server. */
  forgiveOutage() {
    this.errors = this.errors.filter((text) => !/^WebSocket connection|net::ERR_/.test(text));
  }

  /** `prepare` gets the page before it loads. */
  async open(server, query = {}, { hash = "", prepare } = {}) {
    const [page, origin] = [await this.#context.newPage(), `http://127.0.0.1:${server.httpPort}/`];
    page.on("console", (line) => line.type() === "error" && this.errors.push(line.text()));
    page.on("pageerror", (error) => this.errors.push(error.stack));
    page.on(
      "request",
      (request) => request.url().startsWith(origin) || this.errors.push(request.url()),
    );
    await prepare?.(page);
    await page.goto(`${origin}?${new URLSearchParams(query)}${hash}`);
    return page;
  }

  async close() {
    await this.#context.close();
    for (const run of this.atClose) run();
    await Promise.all(this.#children.map((child) => child.end()));
    rmSync(this.folder, { recursive: true });
  }
}

/** Runs each case with a rig of its own. An argument on the command line picks cases by name. */
export function runCases(title, cases, device = DESKTOP) {
  const chosen = cases.filter(({ name }) => name.match(process.argv[2] ?? ""));
  test(title, { skip: !chosen.length }, async (suite) => {
    const browser = await launchBrowser();
    for (const run of chosen)
      await suite.test(run.name, async () => {
        const rig = new Rig(await browser.newContext(device));
        try {
          await run(rig);
          assert.deepEqual(rig.errors, []);
        } finally {
          await rig.close();
        }
      });
    await browser.close();
  });
}

/**
 * Checks that nothing sticks out of the window, and that no control lies under another thing.
 * With $SCREENSHOTS set to a folder, it also saves a picture there.
 */
export async function checkScreen(page, name) {
  const { width } = page.viewportSize();
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${width}.png`) });
  const faults = await page.evaluate((width) => {
    const isCovered = (node, { x, y, width, height }) => {
      const top = document.elementFromPoint(x + width / 2, y + height / 2);
      return !node.closest("[inert]") && !node.contains(top) && !top?.closest("#tools");
    };
    return [...document.querySelectorAll("main *")].flatMap((node) => {
      const box = node.getBoundingClientRect();
      if (!box.width || !box.height || node.closest("#inspector > *, #cursor")) return [];
      const isOut = box.left < -1 || box.right > width + 1 || box.bottom > innerHeight + 1;
      const isControl = node.matches("button, a, input, select, .stick");
      return isOut || (isControl && isCovered(node, box)) ? [node.id || node.outerText] : [];
    });
  }, width);
  assert.deepEqual(faults, [], `${name} does not fit`);
}

/** Waits until a function, which may be async, gives something true, and returns that. */
export async function eventually(condition) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(20)) {
    const value = await condition();
    if (value) return value;
    assert(Date.now() < deadline, `it never held that ${condition}`);
  }
}

/** Waits until a function, run in the page, gives something true, and returns that. */
export async function until(page, condition, argument) {
  return (await page.waitForFunction(condition, argument, { polling: 20 })).jsonValue();
}

export function shows(page, selector, text) {
  const has = ([where, what]) => document.querySelector(where)?.textContent.includes(what);
  return until(page, has, [selector, text]);
}

/** The mirror at a moment when it is whole: at `tick`, if given. */
export function exactView(page, tick = null) {
  const read = (wanted) => {
    const mirror = window.client?.match?.mirror;
    const isThere = mirror?.exact && (wanted === null ? mirror.tick > 0 : mirror.tick === wanted);
    return isThere && { tick: mirror.tick, ...mirror.toJSON() };
  };
  return until(page, read, tick);
}

/** Where in the window a place in the world is shown. */
export function pixelOf(page, x, y) {
  const convert = (place) => {
    const { camera, painter } = window.stage;
    const { left, top } = painter.pen.canvas.getBoundingClientRect();
    return [left + camera.pixelX(place.x), top + camera.pixelY(place.y)];
  };
  return page.evaluate(convert, { x, y });
}

/** For `until`, whose argument is the least number of orders. */
export const ordersApplied = (least = 1) =>
  window.client.orders.lastSent >= least && !window.client.orders.pending.length;

export const hasAvatar = () => window.stage?.scene.avatar >= 0;

/** For `until`, whose argument is where the avatar was. */
export const hasMoved = ({ x }) => Math.abs(window.stage.scene.x[window.stage.scene.avatar] - x) > 2;

/** For `until`: a bullet of arena flies straight up. */
export const firesUpwards = () =>
  window.client.match.mirror
    .toJSON()
    .entities.some(({ Bullet, Facing }) => Bullet && Facing.angle === 192);

/** For `until`, whose argument is the players in the menu of views, joined by commas. */
export const offersViews = (names) =>
  [...document.querySelector("#viewer").options]
    .slice(2)
    .map(({ text }) => text.replace(/\p{Cf}/gu, ""))
    .join() === names;

/** Where the player's avatar is. */
export function avatarOf(page) {
  return until(page, () => {
    const { avatar, x, y } = window.stage?.scene ?? {};
    return avatar >= 0 && { x: x[avatar], y: y[avatar] };
  });
}

/** Lets this many ticks pass. */
export async function pass(page, ticks) {
  const tick = await page.evaluate(() => window.client.tick);
  await until(page, (wanted) => window.client.tick >= wanted, tick + ticks);
}
