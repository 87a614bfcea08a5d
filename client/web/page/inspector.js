// The inspector: the tick and its hash, one entity's fields, and the time of each system.
import { entityId } from "../lib/schema.js";
import { element, fillRows, write } from "./dom.js";

/** @import { Client, Match } from "../lib/client.js" */
/** @import { Stage } from "./stage.js" */

const MOST_CHARACTERS = 200;

/**
 * @param {string} path
 * @param {unknown} value
 * @returns {string[][]} a row for each field
 */
function flatten(path, value) {
  if (value && typeof value === "object" && !Array.isArray(value)) {
    const rows = Object.entries(value).flatMap(([name, inner]) =>
      flatten(path ? `${path}.${name}` : name, inner),
    );
    return rows.length || !path ? rows : [[path, "(tag)"]];
  }
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return [[path, text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text]];
}

/**
 * @param {Client} client
 * @param {Match} match
 * @param {Stage} stage
 */
export function showInspector(client, { mirror }, { inspected }) {
  const state = client.timeline ?? client.inspection;
  fillRows(element("state-rows"), [
    ["tick", state?.tick ?? "-"],
    ["hash", state ? (state.hash ?? "withheld: hidden state") : "-"],
    ["view mismatches", mirror.stats.mismatches],
  ]);

  const id = inspected && entityId(inspected.slot, inspected.generation);
  const entity = id && mirror.entity(id);
  const title = entity ? `Entity ${id}` : `Entity ${id} is gone or out of view`;
  write(element("entity-title"), id ? title : "Click an entity");
  fillRows(
    element("entity-rows"),
    flatten("", entity || {}).filter(([path]) => path !== "id"),
  );

  const systems = (client.inspection?.systems ?? []).toSorted((a, b) => b.ns - a.ns);
  const rows = systems.map(({ name, ns }) => [name, (ns / 1000).toFixed(1)]);
  fillRows(element("system-rows"), rows.length ? rows : [["none reported", ""]]).forEach(
    (line, place) => {
      line.style.setProperty("--share", `${(100 * systems[place]?.ns) / systems[0]?.ns || 0}%`);
    },
  );
}
