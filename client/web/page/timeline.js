// The controls of a replay.
import { clockOf, element, field, isTyping, write } from "./dom.js";
import { fieldOf, showFindings } from "./findings.js";
import { Marks, tickText } from "./marks.js";

/** @import { Client } from "../lib/client.js" */
/** @import { Timeline } from "../lib/replay.js" */
/** @import { Inspector } from "./inspector.js" */
/** @import { Stage } from "./stage.js" */

// A drag sends its next seek once the last is answered, or after this long.
const SEEK_PATIENCE_MS = 500;
// A wait that is shorter than this is not worth a sign.
const BUSY_AFTER_MS = 200;
// Browsers limit how often a page may change its address.
const ADDRESS_INTERVAL_MS = 400;

/**
 * Takes a tick as the page prints it, too: "2,497". NaN for anything else.
 * @param {string} text
 */
function parseTick(text) {
  return /^\s*(\d+|\d{1,3}(,\d{3})+)\s*$/.test(text) ? Number(text.replaceAll(",", "")) : NaN;
}

export class TimelineBar {
  #client;
  #inspector;
  #marks;
  #scrubbing = false;
  /** @type {number | null} The newest tick that has not been asked for yet. */
  #wanted = null;
  /** @type {number | null} The tick of the last seek, until the viewer plays or steps. */
  #sought = null;
  #askedAtMs = -Infinity;
  /** @type {unknown} The timeline when the last seek was sent. */
  #askedFrom = null;
  #settledAtMs = performance.now();
  #addressAtMs = 0;
  /** @type {{match: unknown, timeline: Timeline} | null} What the last frame showed. */
  #last = null;

  /**
   * @param {Client} client
   * @param {Stage} stage
   * @param {Inspector} inspector
   */
  constructor(client, stage, inspector) {
    this.#client = client;
    this.#inspector = inspector;
    this.#marks = new Marks(client, stage, (tick) => this.#goTo(tick));
    this.#bindKeys();
    this.#bindSeeking();
    field("speed").addEventListener("change", () =>
      client.steer("speed", Number(field("speed").value)),
    );
    const bar = element("timeline");
    bar.hidden = false;
    new ResizeObserver(() =>
      element("match").style.setProperty("--timeline", `${bar.offsetHeight}px`),
    ).observe(bar);
  }

  #bindKeys() {
    const toggle = () => this.#move(this.#client.timeline?.playing ? "pause" : "play");
    element("play").addEventListener("click", toggle);
    element("step-back").addEventListener("click", () => this.#move("step", -1));
    element("step-forward").addEventListener("click", () => this.#move("step", 1));
    // Space must not also press the button, or open the menu, that was last clicked.
    addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const steps = event.key === "," ? -1 : Number(event.key === ".");
      if (event.key !== " " && (!steps || isTyping(event))) return;
      event.preventDefault();
      if (steps) this.#move("step", steps);
      else if (!event.repeat) toggle();
    });
  }

  #bindSeeking() {
    const [client, scrub, typed] = [this.#client, field("scrub"), field("go-to")];
    scrub.addEventListener("pointerdown", () => (this.#scrubbing = true));
    for (const end of ["pointerup", "pointercancel"])
      addEventListener(end, () => (this.#scrubbing = false));
    scrub.addEventListener("input", () => this.#goTo(Number(scrub.value)));

    typed.addEventListener("focus", () => typed.select());
    typed.addEventListener("input", () => typed.setCustomValidity(""));
    typed.addEventListener("blur", () => typed.setCustomValidity(""));
    element("go-to-form").addEventListener("submit", (event) => {
      event.preventDefault();
      const tick = parseTick(typed.value);
      const { firstTick = 0, lastTick = 0 } = client.timeline ?? {};
      const advice = `Type a tick from ${tickText(firstTick)} to ${tickText(lastTick)}.`;
      typed.setCustomValidity(tick >= firstTick && tick <= lastTick ? "" : advice);
      if (!typed.reportValidity()) return;
      typed.blur();
      this.#goTo(tick);
    });

    element("explanation-go").addEventListener("click", () => this.#goToExplanation());
    for (const kind of ["divergence", "damage"])
      element(`${kind}-go`).addEventListener("click", () => {
        const damage = this.#marks.entries.find((entry) => entry.kind === "damage");
        this.#goTo((kind === "damage" ? damage : client.verdict?.divergence)?.tick ?? 0);
      });
  }

  /**
   * @param {"play" | "pause" | "step"} action
   * @param {number} [steps]
   */
  #move(action, steps) {
    this.#sought = null;
    this.#client.steer(action, steps);
  }

  /** @param {number} tick */
  #goTo(tick) {
    this.#wanted = this.#sought = tick;
    this.#seek();
  }

  #goToExplanation() {
    const explanation = this.#client.outline?.explanation;
    if (!explanation) return;
    this.#goTo(explanation.tick);
    this.#inspector.point(explanation.entity, fieldOf(explanation));
  }

  /** Sends the wanted seek if none is on its way, and returns whether one is. */
  #seek() {
    const client = this.#client;
    const unanswered = this.#askedFrom === client.timeline;
    if (this.#wanted === null) return unanswered;
    if (unanswered && performance.now() - this.#askedAtMs < SEEK_PATIENCE_MS) return true;
    client.steer("pause");
    client.steer("seek", this.#wanted);
    [this.#wanted, this.#askedFrom, this.#askedAtMs] = [null, client.timeline, performance.now()];
    return true;
  }

  /**
   * A timeline starts at the beginning, so one that replaces a lost link's must catch up.
   * @param {Timeline} timeline
   */
  #begin({ lastTick, own }) {
    const linked = parseTick(new URLSearchParams(location.search).get("tick") ?? "");
    if (this.#last) {
      const { tick, speed, playing } = this.#last.timeline;
      if (!own) return;
      this.#client.steer("speed", speed);
      this.#goTo(this.#sought ?? tick);
      if (playing) this.#move("play");
    } else if (linked >= 0) {
      this.#goTo(Math.min(linked, lastTick));
    } else {
      this.#goToExplanation();
    }
  }

  /**
   * While the replay rests, the address links to its tick.
   * @param {number | null} tick
   */
  #showInAddress(tick) {
    const address = new URL(location.href);
    if (tick === null) address.searchParams.delete("tick");
    else address.searchParams.set("tick", String(tick));
    if (address.href === location.href) return;
    if (performance.now() - this.#addressAtMs < ADDRESS_INTERVAL_MS) return;
    this.#addressAtMs = performance.now();
    history.replaceState(null, "", address);
  }

  show() {
    const { timeline, match, link } = this.#client;
    if (!timeline || !match) return;
    if (this.#last?.match !== match) this.#begin(timeline);
    this.#last = { match, timeline };
    const { tick, firstTick, lastTick, playing } = timeline;
    const seeking = this.#seek() || timeline.seeking;
    const arriving = !playing && !(match.mirror.exact && match.mirror.tick === tick);
    if (link !== "open" || !(seeking || arriving)) this.#settledAtMs = performance.now();
    const busy = performance.now() - this.#settledAtMs > BUSY_AFTER_MS;
    element("busy").hidden = !busy;
    if (busy) write(element("busy"), seeking ? "Seeking…" : "Receiving the picture…");

    const scrub = Object.assign(field("scrub"), { min: String(firstTick), max: String(lastTick) });
    if (!seeking && !this.#scrubbing) scrub.value = String(tick);
    if (!seeking) this.#showInAddress(playing ? null : tick);
    if (!seeking && document.activeElement !== field("go-to")) field("go-to").value = String(tick);
    if (document.activeElement !== field("speed")) field("speed").value = String(timeline.speed);
    write(element("play"), playing ? "Pause" : "Play");
    write(
      element("clock"),
      `${clockOf(tick / match.tickRate)} / ${clockOf(lastTick / match.tickRate)}`,
    );
    write(element("replay-hash"), timeline.hash);
    element("match").classList.toggle("playing", playing);
    element("shared").hidden = timeline.own;
    this.#marks.show(tick);
    showFindings(this.#client, timeline);
  }
}
