// What the page reads from a mirror, read instead from the C client: the predicted present, at the
// moment to draw.
import { decodeText } from "../lib/bytes.js";
import { Audience, Role, audienceOf } from "../lib/schema.js";
import { fieldsIn, fieldsOf, visibleTypes } from "./hints.js";

/** @import { Schema } from "../lib/schema.js" */
/** @import { Client as WasmClient } from "../lib/wasm_client.js" */
/** @import { Runtime } from "../lib/wasm_runtime.js" */

// Other values, such as a team or a look, have nothing between them.
const INTERPOLATED_ROLES = ["position", "x", "y", "heading", "size"];
// Those of ls_js_client_write_table, before the fields.
const LEADING_COLUMNS = 3;

export class PredictedMirror {
  /** The predicted tick. */
  tick = 0;

  #runtime;
  #client;
  #schema;
  #player;
  #owners;
  /** @type {Map<string, any>} What has been read since the last change. */
  #cache = new Map();
  /** @type {Map<string, {wanted: Uint8Array, isOwnersOnly: boolean[]}>} */
  #plans = new Map();
  /** @type {Map<string, Uint8Array>} As JSON. */
  #singletons = new Map();

  /**
   * @param {Runtime} runtime
   * @param {WasmClient} client
   * @param {Schema} schema
   * @param {number} player
   */
  constructor(runtime, client, schema, player) {
    this.#runtime = runtime;
    this.#client = client;
    this.#schema = schema;
    this.#player = player;
    this.#owners = fieldsIn(schema, Role.COMPONENT).filter(({ member }) => member.isOwner);
  }

  /** @param {number} tick */
  changed(tick) {
    this.tick = tick;
    this.#cache.clear();
  }

  get exact() {
    return this.#client.status().exact;
  }

  get stats() {
    return { mismatches: this.#client.stats().viewMismatches };
  }

  get entityCount() {
    return this.#call("ls_js_client_entity_count");
  }

  /**
   * @param {string} component
   * @param {string[]} paths
   */
  table(component, paths) {
    const { wanted, isOwnersOnly } = this.#plan(component, paths);
    this.#call("ls_js_client_write_table", component, wanted, paths.length, this.#runtime.out);
    const [rows, width] = [
      new Float64Array(this.#runtime.take().buffer),
      LEADING_COLUMNS + paths.length,
    ];
    const count = rows.length / width;
    const [slots, generations, enabled, ...columns] = Array.from({ length: width }, (_, column) =>
      new Float64Array(count).map((_, row) => rows[row * width + column]),
    );
    // The C client reads what it may not see as zero, and a mirror as NaN.
    for (const column of columns.filter((_, place) => isOwnersOnly[place]))
      slots.forEach((slot, row) => this.#owned().has(slot) || (column[row] = NaN));
    return { count, slots, generations, enabled, columns };
  }

  /** @param {string} id */
  entity(id) {
    return this.#cached(id, () => {
      if (!/v[1-9]/.test(id)) return null;
      const seen = this.#owned().has(parseInt(id)) ? Audience.OWNER : Audience.ALL;
      const components = visibleTypes(this.#schema, Role.COMPONENT).flatMap(({ name, members }) => {
        const value = this.#client.get(id, name);
        for (const member of members) if (audienceOf(member) > seen) delete value?.[member.name];
        return value ? [[name, value]] : [];
      });
      return components.length ? { id, ...Object.fromEntries(components) } : null;
    });
  }

  /** @param {string} name */
  singleton(name) {
    return this.#client.singleton(name);
  }

  /**
   * The same array until the value changes.
   * @param {string} name
   */
  singletonBytes(name) {
    return this.#cached(`singleton ${name}`, () => {
      const runtime = this.#runtime;
      runtime.must("ls_js_client_write_value", this.#client.pointer, 0n, name, runtime.out);
      const [before, json] = [this.#singletons.get(name), runtime.take()];
      if (json.length !== before?.length || json.some((byte, i) => byte !== before[i]))
        this.#singletons.set(name, json);
      return decodeText(json) === "null" ? null : this.#singletons.get(name);
    });
  }

  /** Those that are occupied. */
  seats() {
    return this.#cached("seats", () =>
      Array.from({ length: this.#schema.maxPlayers }).flatMap((_, player) => {
        const team = this.#call("ls_client_player_team", player);
        const name =
          team < 0 ? "" : this.#runtime.text(this.#call("ls_client_player_name", player));
        return team < 0 ? [] : [{ player, occupied: true, team, name }];
      }),
    );
  }

  /** The view as the server confirmed it. */
  toJSON() {
    return this.#client.toJSON();
  }

  /** @type {Runtime["call"]} */
  #call(name, ...values) {
    return this.#runtime.call(name, this.#client.pointer, ...values);
  }

  /**
   * @template T
   * @param {string} key
   * @param {() => T} read
   * @returns {T}
   */
  #cached(key, read) {
    if (!this.#cache.has(key)) this.#cache.set(key, read());
    return this.#cache.get(key);
  }

  /** @returns {Set<number>} the slots of the player's entities */
  #owned() {
    return this.#cached("owned", () => {
      const tables = this.#owners.map(({ type, path }) => this.table(type.name, [path]));
      const own = tables.map(({ slots, columns }) =>
        slots.filter((_, row) => columns[0][row] === this.#player),
      );
      return new Set(own.flatMap((slots) => [...slots]));
    });
  }

  /**
   * @param {string} component
   * @param {string[]} paths
   */
  #plan(component, paths) {
    const key = [component, ...paths].join(" ");
    const known = this.#plans.get(key);
    if (known) return known;
    const fields = this.#schema.types
      .filter(({ name }) => name === component)
      .flatMap((type) => fieldsOf(type));
    // A field takes its hint and its audience from the structs that it lies in, too.
    const lineages = paths.map((path) =>
      fields.filter((field) => `${path}.`.startsWith(`${field.path}.`)),
    );
    const wanted = Int32Array.from(
      paths.flatMap((path, place) => [
        this.#call("ls_js_client_find_field", component, path),
        Number(lineages[place].some(({ hint }) => INTERPOLATED_ROLES.includes(hint.role))),
      ]),
    );
    const isOwnersOnly = lineages.map((lineage) =>
      lineage.some(({ member }) => !member.isOwner && audienceOf(member) === Audience.OWNER),
    );
    const plan = { wanted: new Uint8Array(wanted.buffer), isOwnersOnly };
    this.#plans.set(key, plan);
    return plan;
  }
}
