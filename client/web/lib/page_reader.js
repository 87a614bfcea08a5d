// Entities, singletons and seats, read back out of a mirror's pages.
import { decodeText, viewOf } from "./bytes.js";
import { ABSENT } from "./page.js";
import { Audience, entityId, unpack } from "./schema.js";
import {
  FIRST_DENSE_PAGE, PAGE_ROWS, SEAT_ROW_BYTES, SINGLETON_ROW_BYTES, WireLayout,
} from "./wire_layout.js";

/** @typedef {import("./wire_layout.js").Sheet} Sheet */
/** @typedef {import("./wire_layout.js").Piece} Piece */
/** @typedef {import("./wire_layout.js").Component} Component */
/** @typedef {import("./page_history.js").PageHistory} PageHistory */
/** @typedef {import("./page.js").Page} Page */
/** @typedef {{player: number, occupied: boolean, team: number, name: string}} Seat */

/**
 * @param {Component} component
 * @param {number[]} values Of its first lanes.
 */
function packLanes({ layout, lanes }, values) {
  const bytes = new Uint8Array(layout.size);
  values.forEach((value, i) => {
    const { offset, size, step } = lanes[i];
    const high = size === 8 ? BigInt(values[i + 1]) << 32n : 0n;
    let raw = (high + BigInt(value >>> 0)) * step;
    for (let byte = 0; byte < size; byte++, raw >>= 8n) bytes[offset + byte] = Number(raw & 0xffn);
  });
  return bytes;
}

export class PageReader {
  /** @type {Map<number, PageHistory>[]} By sheet, and then by page. */
  #histories;
  /** @type {Map<Sheet, PageHistory[]>} */
  #sorted = new Map();
  /** @type {Map<Sheet, Uint8Array | null>} */
  #singletons = new Map();
  /** @type {Map<number, number>} The row of each slot that lies in a dense page. */
  #denseRows = new Map();

  /** @param {import("./schema.js").Schema} schema */
  constructor(schema) {
    this.wire = new WireLayout(schema);
    this.#histories = this.wire.all.map(() => new Map());
  }

  /**
   * @param {Sheet} sheet
   * @param {number} page
   */
  history(sheet, page) {
    return this.#histories[sheet.number].get(page);
  }

  /**
   * By rising page.
   * @param {Sheet} sheet
   */
  histories(sheet) {
    let sorted = this.#sorted.get(sheet);
    if (sorted?.length !== this.#histories[sheet.number].size) {
      sorted = [...this.#histories[sheet.number].values()];
      sorted.sort((a, b) => a.now.number - b.now.number);
      this.#sorted.set(sheet, sorted);
    }
    return sorted;
  }

  /**
   * @param {PageHistory} history A new one, or one that has changed.
   * @param {Page} before What it showed until then.
   */
  put(history, before) {
    if (before.sheet.number === 0 && before.number >= FIRST_DENSE_PAGE) {
      const isNew = !this.history(before.sheet, before.number);
      this.#mapDenseRows(isNew ? null : before, history.now);
    }
    this.#histories[history.now.sheet.number].set(history.now.number, history);
    this.#singletons.delete(history.now.sheet);
  }

  /**
   * @param {Page | null} before
   * @param {Page} now
   */
  #mapDenseRows(before, now) {
    for (let row = 0, place = now.number * PAGE_ROWS; row < PAGE_ROWS; row++, place++) {
      const had = before?.generation(row) ? before.slot(row) : -1;
      const has = now.generation(row) ? now.slot(row) : -1;
      if (had === has) continue;
      if (this.#denseRows.get(had) === place) this.#denseRows.delete(had);
      if (has >= 0) this.#denseRows.set(has, place);
    }
  }

  /**
   * The row of the entity sheets that a slot has.
   * @param {number} slot
   */
  #rowOf(slot) {
    return this.#denseRows.get(slot) ?? slot;
  }

  /** The ids of the entities in view, by rising slot. */
  *ids() {
    for (const [slot, row] of [...this.#denseRows].sort((a, b) => a[0] - b[0])) {
      const page = this.history(this.wire.all[0], row >>> 6)?.now;
      if (page) yield entityId(slot, page.generation(row % PAGE_ROWS));
    }
    for (const { now } of this.histories(this.wire.all[0])) {
      for (let row = 0; row < PAGE_ROWS && now.number < FIRST_DENSE_PAGE; row++) {
        if (now.generation(row)) yield entityId(now.number * PAGE_ROWS + row, now.generation(row));
      }
    }
  }

  /**
   * The lanes of these pieces, or null if the entity lacks one of them.
   * @param {Piece[]} pieces
   * @param {number} slot
   * @param {number} generation
   */
  lanes(pieces, slot, generation) {
    const place = this.#rowOf(slot);
    const row = place % PAGE_ROWS;
    const values = [];
    for (const { sheet, part, count } of pieces) {
      const page = this.history(sheet, place >>> 6)?.now;
      const start = page?.starts[part * PAGE_ROWS + row] ?? ABSENT;
      if (start === ABSENT || page?.generation(row) !== generation) return null;
      values.push(...page.values.subarray(start, start + count));
    }
    return values;
  }

  /** @param {string} id */
  entity(id) {
    const [slot, generation] = id.split("v").map(Number);
    const place = this.#rowOf(slot);
    const [page, row] = [this.history(this.wire.all[0], place >>> 6)?.now, place % PAGE_ROWS];
    if (!generation || page?.generation(row) !== generation || page.slot(row) !== slot) return null;
    /** @type {[string, any][]} */
    const entries = [["id", id]];
    const disabled = [];
    for (const [name, component] of this.wire.components) {
      const values = this.lanes(component.pieces, slot, generation);
      if (!values) continue;
      const owned = this.lanes(component.ownedPieces, slot, generation);
      const packed = packLanes(component, values.concat(owned ?? []));
      const audience = owned ? Audience.OWNER : Audience.ALL;
      entries.push([name, unpack(component.layout, packed, audience)]);
      if (component.enableable && !values[0]) disabled.push(name);
    }
    if (disabled.length) entries.push(["disabled", disabled]);
    return Object.fromEntries(entries);
  }

  /** @param {string} name */
  singletonBytes(name) {
    const singleton = this.wire.singletons.get(name);
    if (!singleton) return null;
    const { layout, sheet } = singleton;
    if (!this.#singletons.has(sheet)) this.#singletons.set(sheet, this.#gather(sheet, layout.size));
    return this.#singletons.get(sheet) ?? null;
  }

  /**
   * @param {Sheet} sheet
   * @param {number} size
   */
  #gather(sheet, size) {
    for (let row = 0; row < sheet.rowLimit; row++) {
      const start = this.history(sheet, row >> 6)?.now.starts[row % PAGE_ROWS] ?? ABSENT;
      if (start === ABSENT) return null;
    }
    const bytes = new Uint8Array(size);
    for (const { now } of this.histories(sheet)) {
      const offset = now.number * PAGE_ROWS * SINGLETON_ROW_BYTES;
      bytes.set(now.values.subarray(0, size - offset), offset);
    }
    return bytes;
  }

  seats() {
    /** @type {Seat[]} */
    const seats = [];
    for (const { now } of this.histories(this.wire.seats)) {
      now.starts.forEach((start, row) => {
        if (start === ABSENT) return;
        const bytes = Uint8Array.from(now.values.subarray(start, start + SEAT_ROW_BYTES));
        if (!viewOf(bytes).getUint32(2, true)) return;
        const name = decodeText(bytes.subarray(6)).split("\0")[0];
        const player = now.number * PAGE_ROWS + row;
        seats.push({ player, occupied: bytes[0] !== 0, team: bytes[1], name });
      });
    }
    return seats;
  }
}
