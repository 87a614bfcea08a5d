// The controls of a replay.
import { element, field, write } from "./dom.js";

/** @import { Client } from "../lib/client.js" */

// A seek to the current tick may get no answer, so it blocks the next seek only this long.
const SEEK_PATIENCE_MS = 500;

/** @param {number} seconds */
function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

export class TimelineBar {
  #client;
  #scrubbing = false;
  /** @type {number | null} The newest place of the slider that has not been asked for yet. */
  #wanted = null;
  #askedAtMs = -Infinity;
  /** @type {unknown} The timeline when the last seek was sent. */
  #askedFrom = null;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    const toggle = () => client.steer(client.timeline?.playing ? "pause" : "play");
    const actions = new Map([
      [" ", toggle],
      [",", () => client.steer("step", -1)],
      [".", () => client.steer("step", 1)],
    ]);
    for (const [id, key] of [
      ["play", " "],
      ["step-back", ","],
      ["step-forward", "."],
    ])
      element(id).addEventListener("click", () => actions.get(key)?.());
    addEventListener("keydown", (event) => {
      // Space already presses the button that has the focus.
      if (event.key !== " " || !(event.target instanceof HTMLButtonElement))
        actions.get(event.key)?.();
    });
    field("speed").addEventListener("change", () =>
      client.steer("speed", Number(field("speed").value)),
    );

    const scrub = field("scrub");
    scrub.addEventListener("pointerdown", () => (this.#scrubbing = true));
    for (const end of ["pointerup", "pointercancel"])
      addEventListener(end, () => (this.#scrubbing = false));
    scrub.addEventListener("input", () => {
      if (client.timeline?.playing) client.steer("pause");
      this.#wanted = Number(scrub.value);
      this.show();
    });
    element("timeline").hidden = false;
  }

  // A seek may take the server a while, so a drag has only one on its way at a time.
  #seek() {
    const waiting =
      this.#askedFrom === this.#client.timeline &&
      performance.now() - this.#askedAtMs < SEEK_PATIENCE_MS;
    if (waiting || this.#wanted === null) return waiting;
    this.#client.steer("seek", this.#wanted);
    [this.#wanted, this.#askedFrom, this.#askedAtMs] = [
      null,
      this.#client.timeline,
      performance.now(),
    ];
    return true;
  }

  show() {
    const { timeline, match } = this.#client;
    if (!timeline || !match) return;
    const { tick, firstTick, lastTick, verified } = timeline;
    const scrub = Object.assign(field("scrub"), { min: String(firstTick), max: String(lastTick) });
    if (!this.#seek() && !this.#scrubbing) scrub.value = String(tick);
    if (document.activeElement !== field("speed")) field("speed").value = String(timeline.speed);
    write(element("play"), timeline.playing ? "Pause" : "Play");
    write(
      element("clock"),
      `${clock(tick / match.tickRate)} / ${clock(lastTick / match.tickRate)}`,
    );
    write(element("replay-hash"), timeline.hash);
    write(element("verified"), verified ? "✓ verified" : "✗ not verified");
    element("verified").className = `chip ${verified ? "good" : "bad"}`;
  }
}
