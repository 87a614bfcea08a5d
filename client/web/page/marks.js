// What happened when: the marks on a replay's timeline, and the menu that lists them.
import { element, field, resize, write } from "./dom.js";

/** @import { Client } from "../lib/client.js" */
/** @import { Mark } from "../lib/replay.js" */

/** @typedef {{kind: string, tick: number, until?: number, text: string}} Entry */

/** @param {number} tick */
export function tickText(tick) {
  return tick.toLocaleString("en");
}

/** @param {string} json */
function describeResult(json) {
  const parts = Object.entries(JSON.parse(json) ?? {});
  return parts.map(([name, value]) => `${name} ${JSON.stringify(value)}`).join(", ");
}

/** @param {Mark} mark */
function describe({ kind, tick, until, player, name, result }) {
  // The isolates keep a name's direction marks from reversing the rest of the line.
  const who = `\u2068${name ?? `Player ${player}`}\u2069`;
  const lost = until
    ? `ticks ${tickText(tick + 1)} to ${tickText(until - 1)}`
    : `the ticks after ${tickText(tick)}`;
  const outcome = result ? describeResult(result) : "";
  return (
    {
      join: `${who} joins`,
      leave: `${who} leaves`,
      gap: `Gap: ${lost} were not recorded`,
      damage: `Damage: ${until === tick + 1 ? "a keyframe" : lost} cannot be read`,
      cut: "The recording is cut short: the match did not end here",
      end: outcome ? `The match ends: ${outcome}` : "The match ends",
    }[kind] ?? kind
  );
}

export class Marks {
  /** @type {Entry[]} By tick. */
  entries = [];
  #client;
  /** @type {unknown[]} What the entries were made from. */
  #sources = [];

  /**
   * @param {Client} client
   * @param {(tick: number) => void} goTo
   */
  constructor(client, goTo) {
    this.#client = client;
    element("marks").addEventListener("click", ({ target }) => {
      if (target instanceof HTMLElement && target.dataset.tick) goTo(Number(target.dataset.tick));
    });
    const menu = field("events");
    menu.addEventListener("change", () => {
      if (menu.value) goTo(Number(menu.value));
      menu.value = "";
    });
  }

  /** @param {number} tick */
  show(tick) {
    const { outline, verdict } = this.#client;
    const sources = [outline, verdict?.divergence?.tick];
    if (sources.some((source, place) => source !== this.#sources[place])) this.#rebuild();
    this.#sources = sources;
    const here = this.entries.filter((entry) => entry.tick === tick || entry.until === tick);
    write(element("mark-text"), here.map(({ text }) => text).join(" · "));
  }

  #rebuild() {
    const { outline, verdict, timeline } = this.#client;
    /** @type {Entry[]} */
    const entries = (outline?.marks ?? []).map((mark) => ({ ...mark, text: describe(mark) }));
    if (verdict?.divergence)
      entries.push({ kind: "divergence", tick: verdict.divergence.tick, text: "The first divergence" });
    if (outline?.explanation)
      entries.push({ kind: "divergence", tick: outline.explanation.tick, text: "The traced tick" });
    this.entries = entries.sort((a, b) => a.tick - b.tick);

    const percent = (/** @type {number} */ ticks) => `${(100 * ticks) / (timeline?.lastTick || 1)}%`;
    const titles = entries.map(({ tick, text }) => `Tick ${tickText(tick)} · ${text}`);
    resize(element("marks"), entries.length, "span").forEach((node, place) => {
      const { kind, tick, until = tick } = entries[place];
      Object.assign(node, { className: `mark ${kind}`, title: titles[place] });
      Object.assign(node.style, { left: percent(tick), width: percent(until - tick) });
      node.dataset.tick = String(tick);
    });
    const omitted = outline?.omitted ? [`…and ${tickText(outline.omitted)} more`] : [];
    const options = ["Events", ...titles, ...omitted];
    resize(element("events"), options.length, "option").forEach((option, place) => {
      write(option, options[place]);
      option.setAttribute("value", String(entries[place - 1]?.tick ?? ""));
    });
  }
}
