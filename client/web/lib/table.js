// One component of every entity in view, as typed arrays that are filled again for each frame.
import { ABSENT } from "./page.js";
import { Kind } from "./schema.js";
import { PAGE_ROWS } from "./wire_layout.js";
import { MAX_VERSIONS } from "./page_history.js";

/** @typedef {import("./page_reader.js").PageReader} PageReader */
/** @typedef {import("./page_history.js").PageHistory} PageHistory */
/** @typedef {import("./page_history.js").Version} Version */
/** @typedef {import("./wire_layout.js").Component} Component */
/** @typedef {{update: number, tick: number}} Moment */

/**
 * `lane` counts from the start of the component's first part, and `near` says that it lies there.
 * @typedef {{lane: number, kind: number, scale: number, near: boolean}} Field
 */

const floatBits = new DataView(new ArrayBuffer(8));

/**
 * @param {Field} field
 * @param {ArrayLike<number>} values
 * @param {number} start
 */
function readField({ lane, kind, scale }, values, start) {
  const low = values[start + lane];
  switch (kind) {
    case Kind.U32:
      return (low >>> 0) * scale;
    case Kind.I64:
      return (values[start + lane + 1] * 2 ** 32 + (low >>> 0)) * scale;
    case Kind.U64:
      return ((values[start + lane + 1] >>> 0) * 2 ** 32 + (low >>> 0)) * scale;
    case Kind.ENTITY:
      return values[start + lane + 1] ? low >>> 0 : NaN;
    case Kind.F32:
      floatBits.setInt32(0, low);
      return floatBits.getFloat32(0);
    case Kind.F64:
      floatBits.setInt32(0, values[start + lane + 1]);
      floatBits.setInt32(4, low);
      return floatBits.getFloat64(0);
    default:
      return low * scale;
  }
}

/**
 * An unchanged row is not sent, so it still held at any exact update before its next version.
 * @param {Moment[]} exactMoments By update, modulo MAX_VERSIONS.
 * @param {Version} earlier
 * @param {Version} later
 */
function lastTickHeld(exactMoments, earlier, later) {
  const oldest = Math.max(earlier.update, later.update - MAX_VERSIONS);
  for (let update = later.update - 1; update > oldest; update--) {
    const moment = exactMoments[update % MAX_VERSIONS];
    if (moment?.update === update && moment.tick >= earlier.tick && moment.tick < later.tick) {
      return moment.tick;
    }
  }
  return earlier.tick;
}

export class Table {
  /** How many rows are in use. Without an interest area, they come by rising slot. */
  count = 0;
  slots = new Uint32Array(0);
  generations = new Uint32Array(0);
  enabled = new Uint8Array(0);
  /**
   * One for each path. Fixed point is in units, and an entity is its slot. NaN stands for no
   * entity, and for an owner-only field of another's.
   * @type {Float64Array[]}
   */
  columns;
  #component;
  /** @type {Field[]} */
  #fields;

  /**
   * @param {Component} component
   * @param {string[]} paths
   */
  constructor(component, paths) {
    this.#component = component;
    this.columns = paths.map(() => new Float64Array(0));
    this.#fields = paths.map((path) => {
      const lane = component.lanes.findIndex((each) => each.size && each.path === path);
      if (lane < 0) throw new TypeError(`${component.layout.name} sends no field "${path}"`);
      const { kind, step, size } = component.lanes[lane];
      const scale = Number(step) / (kind === Kind.FIXED ? 65536 : 1);
      return { lane, kind, scale, near: lane + (size >> 3) < component.pieces[0].count };
    });
  }

  /**
   * @param {PageReader} pages
   * @param {number | undefined} tick
   * @param {Moment[]} exactMoments
   */
  fill(pages, tick, exactMoments) {
    const { pieces, enableable } = this.#component;
    const { sheet, part } = pieces[0];
    const fields = this.#fields;
    const spansParts = pieces.length > 1 || fields.some((field) => !field.near);
    const histories = pages.histories(sheet);
    this.#reserve(histories.length * PAGE_ROWS);
    const { slots, generations, enabled, columns } = this;
    this.count = 0;
    for (const history of histories) {
      const page = history.now;
      const first = sheet.number ? pages.history(pages.wire.all[0], page.number)?.now : page;
      for (let row = 0, place = part * PAGE_ROWS; first && row < PAGE_ROWS; row++, place++) {
        const start = page.starts[place];
        if (start === ABSENT || first.generation(row) !== page.generation(row)) continue;
        const at = this.count;
        slots[at] = first.slot(row);
        generations[at] = page.generation(row);
        enabled[at] = enableable ? page.values[start] : 1;
        if (spansParts && !this.#readFar(pages)) continue;
        for (let f = 0; f < fields.length; f++) {
          if (fields[f].near) columns[f][at] = readField(fields[f], page.values, start);
        }
        if (tick !== undefined) this.#interpolate(history, place, tick, exactMoments);
        this.count++;
      }
    }
    return this;
  }

  /** @param {number} rows */
  #reserve(rows) {
    if (rows <= this.slots.length) return;
    this.slots = new Uint32Array(rows * 2);
    this.generations = new Uint32Array(rows * 2);
    this.enabled = new Uint8Array(rows * 2);
    this.columns = this.columns.map(() => new Float64Array(rows * 2));
  }

  /**
   * The next row's fields that lie in other parts. False if the component has not all come.
   * @param {PageReader} pages
   */
  #readFar(pages) {
    const [slot, generation] = [this.slots[this.count], this.generations[this.count]];
    const values = pages.lanes(this.#component.pieces, slot, generation);
    if (!values) return false;
    const all = values.concat(pages.lanes(this.#component.ownedPieces, slot, generation) ?? []);
    this.#fields.forEach((field, f) => {
      this.columns[f][this.count] = field.lane < all.length ? readField(field, all, 0) : NaN;
    });
    return true;
  }

  /**
   * Replaces the next row's values with those interpolated at `tick`.
   * @param {PageHistory} history
   * @param {number} place
   * @param {number} tick
   * @param {Moment[]} exactMoments
   */
  #interpolate({ versions }, place, tick, exactMoments) {
    const row = place % PAGE_ROWS;
    let earlier, later;
    for (let i = versions.length - 1; i >= 0 && !earlier; i--) {
      const version = versions[i];
      if (!version.covered[row]) continue;
      const isSame = version.page.generation(row) === this.generations[this.count];
      const wentBack = later && version.tick > later.tick;
      if (!isSame || wentBack || version.page.starts[place] === ABSENT) break;
      if (version.tick <= tick) earlier = version;
      else later = version;
    }
    if (!later) return;
    const start = earlier ? lastTickHeld(exactMoments, earlier, later) : tick;
    const fraction = Math.max(0, (tick - start) / (later.tick - start));
    const before = (earlier ?? later).page;
    for (let f = 0; f < this.#fields.length; f++) {
      const field = this.#fields[f];
      if (!field.near) continue;
      const from = readField(field, before.values, before.starts[place]);
      const to = readField(field, later.page.values, later.page.starts[place]);
      const blends = field.kind !== Kind.BOOL && field.kind !== Kind.ENTITY;
      this.columns[f][this.count] = blends ? from + (to - from) * fraction : from;
    }
  }
}
