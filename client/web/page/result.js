// A match's result in words, as the hints on the game's result type say.
import { Role } from "../lib/schema.js";
import { fieldsIn, valueOf } from "./hints.js";

/** @import { Match } from "../lib/client.js" */
/** @import { Field } from "./hints.js" */
/** @import { Stage } from "./stage.js" */

/** @typedef {Pick<Stage, "names" | "team" | "teamName">} Names */

/**
 * @param {Field} field
 * @param {unknown} value
 * @returns {string}
 */
function written(field, value) {
  if (Array.isArray(value)) return value.map((item) => written(field, item)).join(", ");
  if (typeof value === "number") return (value / field.per).toLocaleString("en");
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/**
 * A seat's or a team's. Unicode bidi isolates keep it from reversing the rest of the line.
 * @param {Field} field
 * @param {number} number
 * @param {Names} stage
 */
function nameOf({ hint }, number, stage) {
  const isTeam = hint.text("by") === "team";
  return isTeam
    ? stage.teamName(number)
    : `\u2068${stage.names[number] ?? `Player ${number}`}\u2069`;
}

/**
 * @param {Field} field
 * @param {any} value
 * @param {Names} stage
 */
function detailOf(field, value, stage) {
  const title = field.member.name.replaceAll("_", " ");
  if (field.hint.role !== "score" || !Array.isArray(value))
    return `${title} ${written(field, value)}`;
  const isTeam = field.hint.text("by") === "team";
  const entries = value.flatMap((item, number) =>
    isTeam || stage.names[number]
      ? [`${nameOf(field, number, stage)} ${written(field, item)}`]
      : [],
  );
  return `${title}: ${entries.join(", ")}`;
}

/**
 * @param {Pick<Match, "schema" | "player">} match
 * @param {unknown} result
 * @param {Names} stage
 * @returns {{headline: string, details: string[]}} The headline is empty if no field names a winner.
 */
export function describeResult({ schema, player }, result, stage) {
  const fields = fieldsIn(schema, Role.RESULT).filter(
    (field) => valueOf(result, field) !== undefined && !field.member.nested,
  );
  const winner = fields.find(({ hint }) => hint.role === "winner");
  const points = fields.find(
    (field) => winner && field.hint.role === "score" && !Array.isArray(valueOf(result, field)),
  );
  const details = fields
    .filter((field) => field !== winner && field !== points)
    .map((field) => detailOf(field, valueOf(result, field), stage));
  if (!winner) return { headline: "", details };

  const [value, { names }] = [valueOf(result, winner), winner.member];
  const number = names.length ? names.indexOf(value) : Number(value);
  if (number < 0 || String(value) === winner.hint.text("none"))
    return { headline: "Nobody wins", details };
  const own = player >= 0 && number === (winner.hint.text("by") === "team" ? stage.team : player);
  const who = own ? "You win" : `${nameOf(winner, number, stage)} wins`;
  return {
    headline: points ? `${who} with ${written(points, valueOf(result, points))}` : who,
    details,
  };
}
