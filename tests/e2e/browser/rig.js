// Real programs on loopback, and a headless Chromium. $CHROMIUM names a browser that is not on PATH.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

export const BUILD = process.env.LOCKSTEP_BUILD ?? "build/release";
const PATIENCE_MS = 60000;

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

  start(program, ...words) {
    const options = { stdio: ["ignore", "pipe", "ignore"] };
    const child = spawn(join(BUILD, "bin", program), words.map(String), options);
    this.#children.push(child);
    return child;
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
      /** Ends the match, and returns the path of its recording. */
      async stop() {
        child.kill("SIGINT");
        return (await event("room_ended")).recording;
      },
      crash: () => child.kill("SIGKILL") && once(child, "exit"),
    };
  }

  serve(words, httpPort = 0) {
    return this.listen(["serve", "--record", join(this.folder, "matches"), ...words], httpPort);
  }

  async open(server, query = {}) {
    const [page, origin] = [await this.#context.newPage(), `http://127.0.0.1:${server.httpPort}/`];
    page.on("console", (line) => line.type() === "error" && this.errors.push(line.text()));
    page.on("pageerror", (error) => this.errors.push(error.stack));
    page.on(
      "request",
      (request) => request.url().startsWith(origin) || this.errors.push(request.url()),
    );
    await page.goto(`${origin}?${new URLSearchParams(query)}`);
    return page;
  }

  async close() {
    await this.#context.close();
    const running = this.#children.filter((child) => child.kill("SIGKILL"));
    await Promise.all(running.map((child) => once(child, "exit")));
    rmSync(this.folder, { recursive: true });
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
