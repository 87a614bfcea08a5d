// The scoreboard and the match's statistics.
import { Role, Shape } from "../lib/schema.js";
import { css, teamColour } from "./colours.js";
import { clockOf, element, fillRows, write } from "./dom.js";
import { Singletons, fieldsIn, isNumber } from "./hints.js";

/** @import { Mirror } from "../lib/mirror.js" */
/** @import { Schema } from "../lib/schema.js" */
/** @import { Field } from "./hints.js" */
/** @import { Stage } from "./stage.js" */

const MOST_ROWS = 10;

/** @param {Field} field */
function titleOf({ member }) {
  return member.name.replaceAll("_", " ");
}

/**
 * @param {Mirror} mirror
 * @param {Field} field of a component
 * @returns {[number, number][]} each slot with its value
 */
function bySlot(mirror, field) {
  const { count, slots, columns } = mirror.table(field.type.name, [field.path]);
  return Array.from({ length: count }, (_, row) => [slots[row], columns[0][row]]);
}

export class Scores {
  #singletons = new Singletons();

  /** @param {Schema} schema */
  constructor(schema) {
    const onEntities = fieldsIn(schema, Role.COMPONENT).filter(isNumber);
    const onSingletons = fieldsIn(schema, Role.SINGLETON, Role.SETTINGS);
    const arrays = onSingletons.filter(({ member }) => member.shape === Shape.ARRAY);
    const all = [...onEntities, ...arrays].filter(({ hint }) => hint.role === "score");
    // One board cannot have both teams and seats as its rows, so the first score decides.
    const isByTeam = (/** @type {Field | undefined} */ field) => field?.hint.text("by") === "team";
    this.byTeam = isByTeam(all[0]);
    this.columns = all.filter((field) => isByTeam(field) === this.byTeam);
    this.owners = onEntities.filter(({ member }) => member.isOwner);
    this.stats = onSingletons.filter(({ hint }) => hint.role === "stat");
    fillRows(
      element("score-head"),
      [[this.byTeam ? "Team" : "Player", ...this.columns.map(titleOf)]],
      "th",
    );
  }

  /**
   * @param {Mirror} mirror
   * @param {Field} field
   * @returns {number[]} by seat or by team
   */
  #totals(mirror, field) {
    if (field.type.role !== Role.COMPONENT)
      return (this.#singletons.read(mirror, field) ?? []).map(Number);
    const owners = new Map(this.owners.flatMap((owner) => bySlot(mirror, owner)));
    /** @type {number[]} */
    const totals = [];
    for (const [slot, value] of bySlot(mirror, field)) {
      const owner = owners.get(slot);
      if (owner !== undefined) totals[owner] = (totals[owner] ?? 0) + (value || 0);
    }
    return totals;
  }

  /**
   * @param {Mirror} mirror
   * @param {Stage} stage
   * @param {number} viewer
   */
  show(mirror, stage, viewer) {
    const totals = this.columns.map((field) => this.#totals(mirror, field));
    const seats = mirror.seats().filter(({ occupied }) => occupied);
    const entries = this.byTeam
      ? totals[0].map((_, team) => ({ key: team, team, name: stage.teamName(team) }))
      : seats.map(({ player, team }) => ({ key: player, team, name: stage.names[player] ?? "" }));
    const own = this.byTeam ? stage.team : viewer;
    const rows = entries
      .sort((a, b) => (totals[0]?.[b.key] ?? 0) - (totals[0]?.[a.key] ?? 0))
      .filter(({ key }, place) => place < MOST_ROWS || key === own);

    const cells = rows.map(({ key, name }) => [
      name,
      ...totals.map((column, place) =>
        ((column[key] ?? 0) / this.columns[place].per).toLocaleString("en"),
      ),
    ]);
    fillRows(element("score-rows"), cells).forEach((line, place) => {
      line.classList.toggle("own", rows[place].key === own);
      line.style.setProperty("--team", css(teamColour(rows[place].team)));
    });
    const stats = this.stats.map((field) => {
      const value = this.#singletons.read(mirror, field) ?? "-";
      const format = field.hint.has("clock") ? clockOf : String;
      return `${titleOf(field)} ${typeof value === "number" ? format(value / field.per) : value}`;
    });
    write(element("stats"), stats.join(" · "));
    element("scores").hidden = !rows.length && !stats.length;
  }
}
