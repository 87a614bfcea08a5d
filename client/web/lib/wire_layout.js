// The wire layout: how a schema's visible state is arranged in sheets, parts and 32-bit lanes. See
// docs/protocol-state.md.
import { Audience, Flag, Kind, Role, Shape, audienceOf } from "./schema.js";

/** @typedef {import("./schema.js").Schema} Schema */
/** @typedef {import("./schema.js").Layout} Layout */

/**
 * @typedef {object} Lane
 * @property {string} path Such as "at.x", "cells.3" or "escorts.count". Empty for the enabled bit.
 * @property {number} kind
 * @property {number} offset Of the scalar in the packed value.
 * @property {number} size Of the scalar; 0 for the enabled bit and for a 64-bit scalar's high half.
 * @property {bigint} step
 */

/**
 * @typedef {object} Sheet
 * @property {number} number
 * @property {boolean} hasEntities
 * @property {number[]} laneCounts By part.
 * @property {number} rowLimit
 */

/**
 * Where some of a component's lanes lie.
 * @typedef {{sheet: Sheet, part: number, first: number, count: number}} Piece
 */

/**
 * @typedef {object} Component
 * @property {Layout} layout
 * @property {boolean} enableable
 * @property {Lane[]} lanes The public ones, and then the owner's.
 * @property {number} publicLanes
 * @property {Piece[]} pieces The public ones.
 * @property {Piece[]} ownedPieces
 */

export const PAGE_ROWS = 64;
/** From here on, the server chooses each entity's row, and sheet 0 has its slot as a second lane. */
export const FIRST_DENSE_PAGE = 2 ** 20;
export const SINGLETON_ROW_BYTES = 16;
export const SEAT_ROW_BYTES = 37;

const SHEET_UNITS = 74;
const MAX_SEATS = 128;

/**
 * Appends the lanes of one audience.
 * @param {Lane[]} lanes
 * @param {Layout} layout
 * @param {number} wanted
 * @param {{prefix: string, offset: number, audience: number, step: bigint}} outer
 */
function gatherLanes(lanes, layout, wanted, outer) {
  for (const member of layout.members) {
    const audience = Math.max(outer.audience, audienceOf(member));
    const { kind, shape, nested, elementSize: size } = member;
    const name = outer.prefix + member.name;
    let offset = outer.offset + member.offset;
    if (shape === Shape.LIST) {
      if (audience === wanted) {
        lanes.push({ path: `${name}.count`, kind: Kind.U32, offset, size: 4, step: 1n });
      }
      offset += 4;
    }
    const stepped = nested || (shape !== Shape.TEXT && kind >= Kind.I8 && kind <= Kind.FIXED);
    const step = !stepped ? 1n : member.step > 1n ? member.step : outer.step;
    for (let i = 0; i < member.capacity; i++, offset += size) {
      const path = shape === Shape.SINGLE ? name : `${name}.${i}`;
      if (nested) {
        gatherLanes(lanes, nested, wanted, { prefix: `${path}.`, offset, audience, step });
      } else if (audience === wanted) {
        lanes.push({ path, kind, offset, size, step });
        if (size === 8) lanes.push({ path, kind, offset, size: 0, step });
      }
    }
  }
}

/**
 * @param {Layout} layout
 * @returns {Component}
 */
function planComponent(layout) {
  const enableable = (layout.flags & Flag.ENABLEABLE) !== 0;
  const top = { prefix: "", offset: 0, audience: Audience.ALL, step: 1n };
  /** @type {Lane[]} */
  const lanes = enableable ? [{ path: "", kind: 0, offset: 0, size: 0, step: 1n }] : [];
  gatherLanes(lanes, layout, Audience.ALL, top);
  const publicLanes = lanes.length;
  gatherLanes(lanes, layout, Audience.OWNER, top);
  return { layout, enableable, lanes, publicLanes, pieces: [], ownedPieces: [] };
}

export class WireLayout {
  /** @type {Sheet[]} */
  all = [];
  /** @type {Map<string, Component>} By rising type id. */
  components = new Map();
  /** @type {Map<string, {layout: Layout, sheet: Sheet}>} */
  singletons = new Map();
  #unitsLeft = 0;

  /** @param {Schema} schema */
  constructor(schema) {
    const visible = schema.types.filter((layout) => !(layout.flags & Flag.HIDDEN));
    const components = visible.filter(({ role }) => role === Role.COMPONENT).map(planComponent);
    for (const component of components) this.components.set(component.layout.name, component);

    // The sorts are stable, so ties stay in the order of type ids.
    this.#openEntitySheet();
    for (const each of [...components].sort((a, b) => a.publicLanes - b.publicLanes)) {
      this.#place(each.pieces, 0, each.publicLanes);
    }
    this.#unitsLeft = 0;
    const owned = (/** @type {Component} */ each) => each.lanes.length - each.publicLanes;
    for (const each of components.filter(owned).sort((a, b) => owned(a) - owned(b))) {
      this.#place(each.ownedPieces, each.publicLanes, each.lanes.length);
    }

    this.seats = this.#open(false, SEAT_ROW_BYTES, MAX_SEATS);
    for (const layout of visible) {
      if (layout.role !== Role.SINGLETON && layout.role !== Role.SETTINGS) continue;
      const rows = Math.max(1, Math.ceil(layout.size / SINGLETON_ROW_BYTES));
      const sheet = this.#open(false, Math.min(layout.size, SINGLETON_ROW_BYTES), rows);
      this.singletons.set(layout.name, { layout, sheet });
    }
  }

  /**
   * @param {boolean} hasEntities
   * @param {number} laneCount
   * @param {number} rowLimit
   */
  #open(hasEntities, laneCount, rowLimit) {
    const sheet = { number: this.all.length, hasEntities, laneCounts: [laneCount], rowLimit };
    this.all.push(sheet);
    return sheet;
  }

  #openEntitySheet() {
    this.#open(true, 1, 2 ** 32);
    this.#unitsLeft = SHEET_UNITS;
  }

  /**
   * @param {Piece[]} pieces
   * @param {number} first
   * @param {number} end
   */
  #place(pieces, first, end) {
    do {
      const count = Math.min(end - first, SHEET_UNITS - 1);
      if (count + 1 > this.#unitsLeft) this.#openEntitySheet();
      const sheet = this.all[this.all.length - 1];
      pieces.push({ sheet, part: sheet.laneCounts.push(count) - 1, first, count });
      this.#unitsLeft -= count + 1;
      first += count;
    } while (first < end);
  }
}
