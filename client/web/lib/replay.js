// What a replay's server tells its viewers. docs/protocol.md gives the meaning of each key.

/**
 * @typedef {object} Timeline
 * @property {number} tick
 * @property {number} firstTick
 * @property {number} lastTick
 * @property {string} hash
 * @property {string} recordedHash
 * @property {number} speed in percent
 * @property {boolean} playing
 * @property {boolean} verified
 * @property {boolean} own
 * @property {boolean} seeking
 */

/**
 * @typedef {object} Mark
 * @property {string} kind
 * @property {number} tick
 * @property {number} [until]
 * @property {number} [player]
 * @property {string | null} [name]
 * @property {string} [message]
 * @property {string | null} [result] JSON
 */

/**
 * What `lockstep explain --json` prints.
 * @typedef {{tick: number, differs: boolean, entity: string | null} & Record<string, any>} Explanation
 */

/** @typedef {{marks: Mark[], omitted: number, explanation?: Explanation}} Outline */

/**
 * @typedef {object} Verdict
 * @property {boolean} finished
 * @property {number} agreed_ticks
 * @property {{tick: number, message: string, hash?: string, recorded_hash?: string}} [divergence]
 * @property {string} [error]
 * @property {number} [timed_ticks]
 * @property {{name: string, ns: number}[]} [systems]
 */

/**
 * @typedef {object} FieldRow
 * @property {string} part
 * @property {number} player
 * @property {string} name
 * @property {string} value
 * @property {string} [was]
 * @property {boolean} [hidden]
 */

/**
 * @typedef {object} Fields
 * @property {number} tick
 * @property {number} slot
 * @property {number} generation
 * @property {boolean} found
 * @property {number} omitted
 * @property {FieldRow[]} rows
 */

/**
 * @param {any} message of the type `fields`
 * @returns {Fields}
 */
export function readFields({ tick, slot = 0, generation = 0, found = false, omitted = 0, rows }) {
  const filled = rows.map((/** @type {object} */ row) => ({ player: 0, ...row }));
  return { tick, slot, generation, found, omitted, rows: filled };
}
