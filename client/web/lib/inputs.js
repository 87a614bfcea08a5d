// A player's inputs, kept until the server has included them.
import { FIXED_ONE, inUnits } from "./schema.js";

/** @import { Layout } from "./schema.js" */
/** @typedef {{sequence: number, tick: number, value: Uint8Array}} Change */
/** @typedef {Change & {id: number, size: number}} Order */
/** @typedef {{offset: number, ticks: number}} Rewind an input's LS_REWIND field, and its value */

const MOST_CHANGES = 8;
const MOST_REWIND_DRIFT_TICKS = 2;
const ORDER_WINDOW = 1024;
const ORDER_WINDOW_BYTES = 256 << 10;
const MOST_WAITING_ORDERS = 16384;

/**
 * Null for a type without lag compensation.
 * @param {Layout} layout
 * @param {number} ticks from the moment that the player saw to the tick of the input
 * @returns {Rewind | null}
 */
export function rewindOf(layout, ticks) {
  const member = layout.members.find(({ isRewind }) => isRewind);
  if (!member) return null;
  const most = inUnits(member, member.most);
  return { offset: member.offset, ticks: Math.min(Math.max(ticks, 0), most) };
}

/**
 * @param {Uint8Array} packed
 * @param {Rewind | null} rewind
 */
export function withRewind(packed, rewind) {
  if (!rewind) return packed;
  const copy = packed.slice();
  new DataView(copy.buffer).setInt32(rewind.offset, rewind.ticks * FIXED_ONE, true);
  return copy;
}

export class HeldInput {
  /** @type {Change[]} The newest that no update has covered. */
  pending = [];
  /** @type {Uint8Array | null} */
  #value = null;
  #sequence = 0;
  #rewind = 0;

  /**
   * False if this value is held already, and its rewind is still about right.
   * @param {Uint8Array} value
   * @param {number} tick
   * @param {Rewind | null} [rewind]
   */
  set(value, tick, rewind = null) {
    // A change that is still on its way is left alone, since a newer one could replace it.
    const drift = this.pending.length ? 0 : Math.abs((rewind?.ticks ?? 0) - this.#rewind);
    const hasDrifted = drift > MOST_REWIND_DRIFT_TICKS;
    if (!hasDrifted && this.#value?.every((byte, i) => byte === value[i])) return false;
    [this.#value, this.#rewind] = [value, rewind?.ticks ?? 0];
    this.pending.push({ sequence: ++this.#sequence, tick, value: withRewind(value, rewind) });
    if (this.pending.length > MOST_CHANGES) this.pending.shift();
    return true;
  }

  /** @param {number} sequence */
  confirm(sequence) {
    this.pending = this.pending.filter((change) => change.sequence > sequence);
  }

  /** A new connection numbers its changes afresh, and starts from the defaults. */
  restart() {
    const value = this.#value;
    [this.pending, this.#value, this.#sequence] = [[], null, 0];
    if (value) this.set(value, 0);
  }
}

export class Orders {
  /** @type {Order[]} Oldest first. One that was never sent has the sequence number 0. */
  pending = [];
  /** The sequence number of the newest order that this connection has sent. */
  lastSent = 0;
  #sentCount = 0;

  /**
   * False if too many are waiting.
   * @param {number} id
   * @param {Uint8Array} packed
   * @param {number} tick
   */
  add(id, packed, tick) {
    if (this.pending.length >= MOST_WAITING_ORDERS) return false;
    const value = packed.subarray(0, packed.findLastIndex((byte) => byte !== 0) + 1);
    this.pending.push({ sequence: 0, tick, id, value, size: packed.length });
    return true;
  }

  /** The waiting orders that now fit in the server's window. */
  takeSendable() {
    const sendable = [];
    let bytes = 0;
    for (const [place, order] of this.pending.entries()) {
      bytes += order.size;
      if (place >= ORDER_WINDOW || bytes > ORDER_WINDOW_BYTES) break;
      if (place < this.#sentCount) continue;
      order.sequence = ++this.lastSent;
      sendable.push(order);
    }
    this.#sentCount += sendable.length;
    return sendable;
  }

  /** @param {number} sequence */
  confirm(sequence) {
    const done = this.pending.findLastIndex(
      (order) => order.sequence && order.sequence <= sequence,
    );
    this.pending.splice(0, done + 1);
    this.#sentCount = Math.max(this.#sentCount - done - 1, 0);
  }

  /** @param {number} lastApplied from a welcome */
  restart(lastApplied) {
    this.confirm(lastApplied);
    [this.lastSent, this.#sentCount] = [lastApplied, 0];
    // A server that has restarted may be at an earlier tick.
    for (const order of this.pending) order.tick = 0;
  }
}
