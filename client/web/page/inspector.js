// The inspector: the tick and its hash, one entity's fields, and the time of each system. In a
// replay the server sends the true values, with the inputs and singletons. In a live match they are
// the mirror's, rounded as they were sent.
import { VIEW_ALL } from "../lib/client.js";
import { entityId } from "../lib/schema.js";
import { element, field, fillRows, resize, write } from "./dom.js";
import { tickText } from "./marks.js";

/** @import { Client, Match } from "../lib/client.js" */
/** @import { FieldRow } from "../lib/replay.js" */
/** @import { Controls } from "./controls.js" */
/** @import { Stage } from "./stage.js" */

/** @typedef {Pick<FieldRow, "name" | "value" | "was" | "hidden">} Row */

const MOST_CHARACTERS = 200;
const WAS_CHARACTERS = 20;

/**
 * @param {string} text
 * @param {number} most
 */
function cut(text, most) {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/**
 * JSON has 64-bit integers and entities as strings.
 * @param {string} json
 */
function unquoted(json) {
  return json.replace(/^"(-?\d+(v\d+)?)"$/, "$1");
}

/**
 * @param {string} path
 * @param {unknown} value
 * @returns {Row[]} one for each field
 */
function flatten(path, value) {
  if (value && typeof value === "object" && !Array.isArray(value)) {
    const rows = Object.entries(value).flatMap(([name, inner]) =>
      flatten(path ? `${path}.${name}` : name, inner),
    );
    return rows.length || !path ? rows : [{ name: path, value: "(tag)" }];
  }
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return [{ name: path, value: cut(text, MOST_CHARACTERS) }];
}

/**
 * Whether a value of the mirror has the field that a row names.
 * @param {unknown} value
 * @param {string[]} path
 */
function has(value, path) {
  const inner = (/** @type {any} */ outer, /** @type {string} */ name) =>
    name.startsWith("(") ? outer : outer?.[name.replace(/\[\d+\]$/, "")];
  return value !== null && path.reduce(inner, value) !== undefined;
}

/**
 * "931v2", or "931" for whichever entity has that slot, which gives generation 0.
 * @param {string} text
 */
function parseEntity(text) {
  const [, slot, generation = "0"] = /^\s*(\d{1,9})(?:v(\d{1,9}))?\s*$/i.exec(text) ?? [];
  return slot ? { slot: Number(slot), generation: Number(generation) } : null;
}

export class Inspector {
  #client;
  #stage;
  #controls;
  /** What the server was last asked to examine. */
  #asked = "";
  /** The name of the row that a trace points at. */
  #pointed = "";
  #reveals = false;

  /**
   * @param {Client} client
   * @param {Stage} stage
   * @param {Controls} controls
   */
  constructor(client, stage, controls) {
    this.#client = client;
    this.#stage = stage;
    this.#controls = controls;
    element("inspect").addEventListener("click", () => this.#open(!controls.inspecting));
    element("track").addEventListener("click", () => this.#follow(!this.#following));
    const typed = field("find");
    typed.addEventListener("input", () => typed.setCustomValidity(""));
    element("find-form").addEventListener("submit", (event) => {
      event.preventDefault();
      typed.setCustomValidity(parseEntity(typed.value) ? "" : "Type an id such as 12v1, or 12.");
      if (!typed.reportValidity()) return;
      typed.blur();
      this.point(typed.value);
    });
  }

  /**
   * Opens on an entity, and follows it.
   * @param {string | null} id
   * @param {string} [rowName] of the field to pick out
   */
  point(id, rowName = "") {
    this.#open(true);
    this.#stage.inspected = parseEntity(id ?? "");
    this.#follow(this.#stage.inspected !== null);
    [this.#pointed, this.#reveals] = [rowName, rowName !== ""];
    if (rowName) this.#client.watch(VIEW_ALL);
  }

  get #following() {
    return this.#stage.tracking && !this.#stage.camera.free;
  }

  /** @param {boolean} on */
  #follow(on) {
    this.#stage.tracking = on;
    if (on) this.#stage.camera.free = false;
  }

  /** @param {boolean} on */
  #open(on) {
    this.#controls.inspecting = on;
    element("inspect").setAttribute("aria-pressed", String(on));
    element("inspector").hidden = !on;
    this.#client.inspect(on);
    if (on) return;
    [this.#stage.inspected, this.#stage.tracking, this.#asked] = [null, false, ""];
    if (this.#client.match?.replay) this.#client.examine(false);
  }

  /** @param {Match} match */
  show(match) {
    if (!this.#controls.inspecting) return;
    const { timeline, inspection } = this.#client;
    const state = timeline ?? inspection;
    const differs = timeline && timeline.hash !== timeline.recordedHash;
    this.#fill("state-rows", [
      { name: "tick", value: String(state?.tick ?? "-") },
      { name: "hash", value: state ? (state.hash ?? "withheld: hidden state") : "-" },
      ...(differs ? [{ name: "recorded hash", value: timeline.recordedHash }] : []),
      { name: "view mismatches", value: String(match.mirror.stats.mismatches) },
    ]);
    if (match.replay) this.#showTrueState(match);
    else this.#showMirror(match);
    element("track").hidden = !this.#stage.inspected;
    element("track").setAttribute("aria-pressed", String(this.#following));
    this.#showTimes();
  }

  /**
   * @param {string} id of a table's body
   * @param {Row[]} rows
   */
  #fill(id, rows) {
    const cells = rows.map(({ name, value }) => [name, unquoted(value)]);
    fillRows(element(id), cells).forEach((line, place) => {
      const { name, was, hidden = false } = rows[place];
      line.title = was ? `${name} was ${was}` : name;
      line.classList.toggle("changed", was !== undefined);
      line.classList.toggle("secret", hidden);
      line.classList.toggle("pointed", name === this.#pointed);
      line.lastElementChild?.setAttribute("data-was", cut(unquoted(was ?? ""), WAS_CHARACTERS));
      if (name !== this.#pointed || !this.#reveals) return;
      this.#reveals = false;
      line.scrollIntoView({ block: "nearest" });
    });
  }

  /**
   * @param {string} absence why there is nothing to show, or empty
   * @param {Row[]} rows
   */
  #showEntity(absence, rows) {
    const { slot = -1, generation = 0 } = this.#stage.inspected ?? {};
    const title = `Entity ${generation ? entityId(slot, generation) : slot} ${absence}`.trim();
    write(element("entity-title"), slot < 0 ? "Click an entity, or type its id" : title);
    this.#fill("entity-rows", rows);
  }

  /** @param {Match} match */
  #showMirror({ mirror }) {
    const { inspected, scene } = this.#stage;
    if (inspected && !inspected.generation)
      inspected.generation =
        scene.generation[scene.slot.subarray(0, scene.count).indexOf(inspected.slot)] ?? 0;
    const entity = inspected && mirror.entity(entityId(inspected.slot, inspected.generation));
    const rows = flatten("", entity ?? {}).filter(({ name }) => name !== "id");
    this.#showEntity(entity ? "" : "is gone or out of view", rows);
    const note = this.#client.predicting ? "As this page predicts it." : "Rounded, as the server sends it.";
    write(element("entity-note"), entity ? note : "");
  }

  /** @param {Match} match */
  #showTrueState({ mirror }) {
    const [client, { inspected }] = [this.#client, this.#stage];
    const { fields } = client;
    const answered =
      fields &&
      fields.slot === inspected?.slot &&
      (!inspected.generation || inspected.generation === fields.generation);
    if (answered) inspected.generation = fields.generation;
    if (this.#asked !== (this.#asked = JSON.stringify(inspected))) client.examine(true, inspected);

    const part = (/** @type {string} */ name) => fields?.rows.filter((row) => row.part === name) ?? [];
    const seesAll = client.view === VIEW_ALL;
    const seen = answered ? mirror.entity(entityId(fields.slot, fields.generation)) : null;
    const rows = answered
      ? part("entity").filter(({ name }) => seesAll || has(seen, name.split(".")))
      : [];
    const absence = !fields?.found ? "does not exist at this tick" : "is out of this view";
    this.#showEntity(answered && !(fields.found && (seesAll || seen)) ? absence : "", rows);
    const more = fields?.omitted ? `${tickText(fields.omitted)} rows did not fit. ` : "";
    const hint = seesAll || !answered ? "" : "Choose “See everything” for the hidden fields.";
    write(element("entity-note"), more + hint);

    this.#showInputs([...part("input"), ...part("order")]);
    /** @type {Record<string, unknown>} */
    const sent = {};
    const singletons = part("singleton").filter(({ name, hidden }) => {
      const [type, ...path] = name.split(".");
      return seesAll || (!hidden && has((sent[type] ??= mirror.singleton(type)), path));
    });
    element("singletons").hidden = !singletons.length;
    this.#fill("singleton-rows", singletons);
  }

  /** @param {FieldRow[]} rows which become one line for each player */
  #showInputs(rows) {
    const players = [...new Set(rows.map(({ player }) => player))].sort((a, b) => a - b);
    element("inputs").hidden = !players.length;
    const cells = players.map((player) => [this.#stage.names[player] ?? player, null]);
    fillRows(element("input-rows"), cells).forEach((line, place) => {
      const own = rows.filter(({ player }) => player === players[place]);
      const cell = /** @type {HTMLElement} */ (line.lastElementChild);
      resize(cell, own.length, "span").forEach((span, at) => {
        const { part, name, value, was } = own[at];
        write(span, `${name.replace(/^\w+\./, "")} ${unquoted(value)}`);
        span.classList.toggle("changed", part === "order" || was !== undefined);
        span.title = part === "order" ? "An order in this tick" : was ? `was ${was}` : "";
      });
    });
  }

  #showTimes() {
    const { inspection, verdict, timeline } = this.#client;
    const byName = (/** @type {{name: string, ns: number}[]} */ times = []) =>
      new Map(times.map(({ name, ns }) => [name, ns]));
    const [now, means] = [byName(inspection?.systems), byName(verdict?.systems)];
    const ranking = means.size ? means : now;
    const names = [...new Set([...means.keys(), ...now.keys()])].sort(
      (a, b) => (ranking.get(b) ?? 0) - (ranking.get(a) ?? 0),
    );
    const cell = (/** @type {number | undefined} */ ns) =>
      ns === undefined ? "-" : (ns / 1000).toFixed(1);
    const rows = names.map((name) => [
      name,
      cell(now.get(name)),
      ...(verdict ? [cell(means.get(name))] : []),
    ]);
    const head = ["", timeline?.playing === false ? "this tick" : "now", ...(verdict ? ["mean"] : [])];
    fillRows(element("system-head"), verdict ? [head] : [], "th");
    const most = ranking.get(names[0]) ?? 0;
    fillRows(element("system-rows"), rows.length ? rows : [["none reported", ""]]).forEach(
      (line, place) => {
        line.style.setProperty("--share", `${(100 * (ranking.get(names[place]) ?? 0)) / most || 0}%`);
      },
    );
    const ticks = verdict?.timed_ticks;
    const note = ticks
      ? `The mean is over ${tickText(ticks)} ticks.`
      : "The mean comes once the file is verified.";
    write(element("system-note"), ticks || verdict?.finished === false ? note : "");
  }
}
