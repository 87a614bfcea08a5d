// A thin client's copy of its view, rebuilt from state datagrams. See docs/protocol-state.md.
//
// A datagram is first decoded whole, against the baselines in each page's history, and compared
// with its hash. Only then are its pages stored and shown, so a bad datagram changes no page and
// datagrams may arrive in any order.
import { Reader, viewOf } from "./bytes.js";
import { fold } from "./page.js";
import { AckWindow } from "./ack_window.js";
import { RecordReader, UndecodableError } from "./records.js";
import { PageReader } from "./page_reader.js";
import { Audience, entityId, unpack } from "./schema.js";
import { MAX_VERSIONS, PageHistory } from "./page_history.js";
import { Table } from "./table.js";

/** @typedef {import("./records.js").PageRecord} PageRecord */
/** @typedef {"entered" | "left" | "destroyed"} Presence */
/** @typedef {"applied" | "ignored" | "mismatch" | "malformed"} Result */

/**
 * An entity can be read during its call: one that goes still has its last values.
 * @typedef {(id: string, presence: Presence) => void} PresenceCallback
 */

const MAX_DATAGRAM_BYTES = 16384;
const COUNTER_LIMIT = 2 ** 48;

class MissingBaseError extends UndecodableError {}

/** @param {Uint8Array} bytes */
function readHeader(bytes) {
  const reader = new Reader(bytes);
  const hashes = viewOf(reader.take(8));
  const [marked, update, tick] = [reader.varint(), reader.varint(), reader.varint()];
  const inRange = marked >= 2 && marked < COUNTER_LIMIT && update >= 1 && update < COUNTER_LIMIT;
  if (!inRange || bytes.length > MAX_DATAGRAM_BYTES) throw new RangeError("no state datagram");
  const [check, digest] = [hashes.getInt32(0, true), hashes.getInt32(4, true)];
  const [sequence, last] = [Math.floor(marked / 2), marked % 2 === 1];
  return { check, digest, sequence, last, update, tick, size: reader.offset };
}

/** @typedef {ReturnType<typeof readHeader>} Header */

export class Mirror {
  /** `missing` counts datagrams before the newest that were never applied. */
  stats = {
    datagrams: 0, bytes: 0, updates: 0, missing: 0, ignored: 0, mismatches: 0, malformed: 0,
  };
  #schema;
  #onPresence;
  #pages;
  #reader;
  #ackWindow = new AckWindow();
  /** @type {Header | null} With `last` set once the last datagram of that update has come. */
  #newest = null;
  #digest = 0;
  #entityCount = 0;
  /** @type {import("./table.js").Moment[]} */
  #exactMoments = [];
  /** @type {Map<string, Table>} */
  #tables = new Map();

  /**
   * @param {import("./schema.js").Schema} schema
   * @param {{onPresence?: PresenceCallback}} [options]
   */
  constructor(schema, { onPresence } = {}) {
    this.#schema = schema;
    this.#onPresence = onPresence;
    this.#pages = new PageReader(schema);
    this.#reader = new RecordReader(this.#pages.wire.all);
  }

  /** For a new connection: every entity leaves, and all baselines go. The statistics stay. */
  reset() {
    for (const id of this.#pages.ids()) this.#onPresence?.(id, "left");
    this.#pages = new PageReader(this.#schema);
    this.#reader = new RecordReader(this.#pages.wire.all);
    this.#ackWindow = new AckWindow();
    this.#newest = null;
    this.#digest = this.#entityCount = 0;
    this.#exactMoments = [];
    this.#tables.clear();
  }

  /**
   * Only "applied" changes what the mirror shows. After "mismatch", the next ack asks for a repair.
   * @param {Uint8Array} bytes
   * @returns {Result}
   */
  apply(bytes) {
    let header;
    try {
      header = readHeader(bytes);
    } catch {
      this.stats.malformed++;
      return "malformed";
    }
    const isNew = this.#ackWindow.isNew(header.sequence);
    const records = isNew ? this.#decode(header, bytes) : "ignored";
    if (records === "ignored") {
      this.stats.ignored++;
    } else if (records === "mismatch") {
      this.stats.mismatches++;
      this.#ackWindow.addFailure(header.sequence);
    } else {
      this.stats.datagrams++;
      this.stats.bytes += bytes.length;
      this.#commit(header, records);
      return "applied";
    }
    return records;
  }

  /** Whether a datagram has come since the last ack. */
  get ackDue() {
    return this.#ackWindow.due;
  }

  /** The ack to send, as the last bytes of a report datagram. */
  ack() {
    return this.#ackWindow.ack();
  }

  /** The tick of the newest update; 0 before the first. */
  get tick() {
    return this.#newest?.tick ?? 0;
  }

  /** Whether the mirror is, as a whole, the server's view at `tick`. */
  get exact() {
    return this.#newest?.digest === this.#digest;
  }

  /** Whether the last datagram of the newest update has come. */
  get updateFinished() {
    return this.#newest?.last ?? false;
  }

  get entityCount() {
    return this.#entityCount;
  }

  /**
   * The fast way to read many entities. The same arguments give the same object, filled again.
   * @param {string} component
   * @param {string[]} paths Of scalars, such as "at.x", "cells.3" or "escorts.count".
   * @param {number} [tick] A moment up to 32 updates ago. Numbers are then interpolated in a
   *   straight line, but for owner-only fields and those past a component's first 73 lanes.
   */
  table(component, paths, tick) {
    const key = [component, ...paths].join(" ");
    const planned = this.#pages.wire.components.get(component);
    if (!planned) throw new TypeError(`the game sends no component "${component}"`);
    const table = this.#tables.get(key) ?? new Table(planned, paths);
    this.#tables.set(key, table);
    return table.fill(this.#pages, tick, this.#exactMoments);
  }

  /**
   * As in `lockstep dump --view`, or null if it is not in view.
   * @param {string} id Such as "5v1".
   * @returns {Record<string, any> | null}
   */
  entity(id) {
    return this.#pages.entity(id);
  }

  /**
   * The settings too. Null until all of it has come.
   * @param {string} name
   */
  singleton(name) {
    const bytes = this.singletonBytes(name);
    const layout = this.#pages.wire.singletons.get(name)?.layout;
    return bytes && layout ? unpack(layout, bytes, Audience.ALL) : null;
  }

  /**
   * The packed value. It is the same array until a page of it changes.
   * @param {string} name
   */
  singletonBytes(name) {
    return this.#pages.singletonBytes(name);
  }

  /** The seats that were ever joined. */
  seats() {
    return this.#pages.seats();
  }

  /** What `lockstep dump --view` prints, but for the tick and the hash. */
  toJSON() {
    const names = [...this.#pages.wire.singletons.keys()];
    const singletons = names.map((name) => [name, this.singleton(name)]);
    return {
      entities: Array.from(this.#pages.ids(), (id) => this.entity(id)),
      singletons: Object.fromEntries(singletons.filter(([, value]) => value)),
      seats: this.seats(),
    };
  }

  /**
   * @param {Header} header
   * @param {Uint8Array} bytes
   */
  #decode({ update, size, check: expected }, bytes) {
    /** @type {import("./records.js").Bases} */
    const bases = (sheet, page, age, first, end) => {
      const base = this.#pages.history(sheet, page)?.base(update - age, first, end);
      if (!base) throw new MissingBaseError();
      return base;
    };
    try {
      const { records, check } = this.#reader.read(bytes.subarray(size), bases);
      return bytes.subarray(4, size).reduce(fold, check) === expected ? records : "mismatch";
    } catch (error) {
      if (!(error instanceof UndecodableError)) throw error;
      const isLate = error instanceof MissingBaseError && update < (this.#newest?.update ?? 0);
      return isLate ? "ignored" : "mismatch";
    }
  }

  /**
   * Announces the entities that a state record removes, and lists those that it adds.
   * @param {PageRecord} record
   * @param {number} update
   * @param {string[]} entered
   */
  #announceDepartures({ page, first, end, left }, update, entered) {
    const history = this.#pages.history(page.sheet, page.number);
    for (let row = first; row < end; row++) {
      const before = history?.now.generation(row) ?? 0;
      const after = page.generation(row);
      if (before === after || (history && history.rowUpdates[row] >= update)) continue;
      const how = left.includes(row) ? "left" : "destroyed";
      if (history && before) this.#onPresence?.(entityId(history.now.slot(row), before), how);
      if (after) entered.push(entityId(page.slot(row), after));
      this.#entityCount += Math.sign(after) - Math.sign(before);
    }
  }

  /**
   * @param {Header} header
   * @param {PageRecord[]} records
   */
  #commit(header, records) {
    const { update, tick, sequence } = header;
    /** @type {string[]} */
    const entered = [];
    for (const record of records) {
      if (record.page.sheet.number === 0) this.#announceDepartures(record, update, entered);
    }
    for (const record of records) {
      const { page } = record;
      const history = this.#pages.history(page.sheet, page.number) ?? new PageHistory(page);
      const before = history.now;
      history.store(record, update, tick);
      history.show(record, update);
      this.#digest = (this.#digest - before.digest + history.now.digest) | 0;
      this.#pages.put(history, before);
    }

    this.stats.missing += Math.max(sequence - this.#ackWindow.newest, 0) - 1;
    this.#ackWindow.add(sequence);
    if (!this.#newest || update > this.#newest.update) {
      this.#newest = header;
      this.stats.updates++;
    }
    const newest = this.#newest;
    newest.last ||= header.last && update === newest.update;
    if (this.exact) this.#exactMoments[newest.update % MAX_VERSIONS] = newest;
    for (const id of entered) this.#onPresence?.(id, "entered");
  }
}
