// What happened when: the marks on a replay's timeline, and the menu that lists them.
import { element, field, resize, write } from "./dom.js";
import { describeResult } from "./result.js";

/** @import { Client } from "../lib/client.js" */
/** @import { Mark } from "../lib/replay.js" */
/** @import { Stage } from "./stage.js" */

/** @typedef {{kind: string, tick: number, until?: number, text: string}} Entry */

/** @param {number} tick */
export function tickText(tick) {
  return tick.toLocaleString("en");
}

/** @param {Mark} mark */
function nameIn({ name, player }) {
  return name ?? `Player ${player}`;
}

/**
 * The result in words. Its names are the recording's last ones, wherever the timeline is.
 * @param {Client} client
 * @param {Stage} stage
 */
function describeOutcome({ match, outline }, stage) {
  /** @type {string[]} */
  const names = [];
  for (const mark of outline?.marks ?? [])
    if (mark.kind === "join") names[mark.player ?? 0] = nameIn(mark);
  const result = outline?.marks.find(({ kind }) => kind === "end")?.result;
  if (!match || !result) return "";
  const naming = { names, team: -1, teamName: stage.teamName.bind(stage) };
  const { headline, details } = describeResult(match, JSON.parse(result), naming);
  return [headline, ...details].filter(Boolean).join(" · ");
}

/**
 * @param {Mark} mark
 * @param {string} outcome
 */
function describe(mark, outcome) {
  const { kind, tick, until } = mark;
  // The isolates keep a name's direction marks from reversing the rest of the line.
  const who = `\u2068${nameIn(mark)}\u2069`;
  const lost = until
    ? `ticks ${tickText(tick + 1)} to ${tickText(until - 1)}`
    : `the ticks after ${tickText(tick)}`;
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
  #stage;
  /** @type {unknown[]} What the entries were made from. */
  #sources = [];

  /**
   * @param {Client} client
   * @param {Stage} stage
   * @param {(tick: number) => void} goTo
   */
  constructor(client, stage, goTo) {
    this.#stage = stage;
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
    const said = here.map(({ text }) => text).join(" · ");
    write(element("mark-text"), said);
    if (element("mark-text").title !== said) element("mark-text").title = said;
  }

  #rebuild() {
    const { outline, verdict, timeline } = this.#client;
    const [marks, outcome] = [outline?.marks ?? [], describeOutcome(this.#client, this.#stage)];
    /** @type {Entry[]} */
    const entries = marks.map((mark) => ({ ...mark, text: describe(mark, outcome) }));
    if (verdict?.divergence)
      entries.push({ kind: "divergence", tick: verdict.divergence.tick, text: "The first divergence" });
    if (outline?.explanation)
      entries.push({ kind: "divergence", tick: outline.explanation.tick, text: "The traced tick" });
    this.entries = entries.sort((a, b) => a.tick - b.tick);

    // A match from a saved state starts late, and its marks begin with the gap before that.
    const { firstTick = 0, lastTick = 0 } = timeline ?? {};
    const percent = (/** @type {number} */ tick) =>
      (100 * Math.max(tick - firstTick, 0)) / (lastTick - firstTick || 1);
    const titles = entries.map(({ tick, text }) => `Tick ${tickText(tick)} · ${text}`);
    resize(element("marks"), entries.length, "span").forEach((node, place) => {
      const { kind, tick, until = tick } = entries[place];
      Object.assign(node, { className: `mark ${kind}`, title: titles[place] });
      node.style.left = `${percent(tick)}%`;
      node.style.width = `${percent(until) - percent(tick)}%`;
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
