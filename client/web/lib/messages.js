// The server's control messages, as a client keeps them.

/** @import { Client, Inspection, Match } from "./client.js" */

const PHASES = ["waiting", "running", "paused", "ended"];

/** @param {number | bigint | undefined} hash */
export function hex(hash) {
  return BigInt(hash ?? 0)
    .toString(16)
    .padStart(16, "0");
}

/**
 * @param {any} welcome
 * @param {Match["schema"]} schema
 * @param {Match["mirror"]} mirror
 * @returns {Match}
 */
export function matchOf(welcome, schema, mirror) {
  const { room, player, waits = false, reveals = false, replay = false } = welcome;
  const [tickRate, delayMs] = [welcome.tick_rate, welcome.delay_ms ?? 0];
  return { room, schema, mirror, player, tickRate, delayMs, waits, reveals, replay };
}

/**
 * The members that a `phase` message sets. An unknown phase sets none.
 * @param {any} message
 * @returns {Partial<Pick<Client, "phase" | "waiting" | "outcome">>}
 */
export function standingOf({
  phase,
  tick,
  hash,
  reason = "",
  result = "null",
  players = 0,
  needed,
}) {
  if (!PHASES.includes(phase)) return {};
  const standing = { phase, waiting: needed ? { players, needed } : null };
  if (phase !== "ended") return standing;
  return { ...standing, outcome: { tick, hash: hex(hash), reason, result: JSON.parse(result) } };
}

/**
 * @param {any} message
 * @returns {Inspection}
 */
export function inspectionOf({ tick, hash, withheld, systems }) {
  return { tick, hash: withheld ? null : hex(hash), systems };
}
