// A page is 64 rows of a sheet at one moment. It never changes once it is hashed.
import { FIRST_DENSE_PAGE, PAGE_ROWS } from "./wire_layout.js";

/** @typedef {import("./wire_layout.js").Sheet} Sheet */

export const ABSENT = -1;

/**
 * @param {number} hash
 * @param {number} value
 */
export function fold(hash, value) {
  const product = Math.imul(hash ^ value, 0x9e3779b1);
  return product ^ (product >>> 15);
}

export class Page {
  /** The sum of its rows' hashes. */
  digest = 0;

  /**
   * @param {Sheet} sheet
   * @param {number} number
   * @param {Int16Array} starts At `part * 64 + row`: where that row's lanes are, or ABSENT.
   * @param {number} valueCount
   */
  constructor(sheet, number, starts, valueCount) {
    this.sheet = sheet;
    this.number = number;
    this.starts = starts;
    this.values = new Int32Array(valueCount);
  }

  /**
   * A page of zeros.
   * @param {Sheet} sheet
   * @param {number} number
   * @param {(place: number) => boolean} has Whether a row has a part, by its place in `starts`.
   */
  static shaped(sheet, number, has) {
    const starts = new Int16Array(sheet.laneCounts.length * PAGE_ROWS).fill(ABSENT);
    let count = 0;
    for (let place = 0; place < starts.length; place++) {
      if (!has(place)) continue;
      starts[place] = count;
      count += sheet.laneCounts[place >> 6];
    }
    return new Page(sheet, number, starts, count);
  }

  /**
   * A page with some rows from `newer`, and the others from `older`.
   * @param {Page | undefined} older
   * @param {Page} newer
   * @param {(row: number) => boolean} isNewer
   */
  static merged(older, newer, isNewer) {
    const source = (/** @type {number} */ place) => (isNewer(place % PAGE_ROWS) ? newer : older);
    const start = (/** @type {number} */ place) => source(place)?.starts[place] ?? ABSENT;
    const page = Page.shaped(newer.sheet, newer.number, (place) => start(place) !== ABSENT);
    page.starts.forEach((to, place) => {
      const values = source(place)?.values;
      if (to === ABSENT || !values) return;
      const from = start(place);
      page.values.set(values.subarray(from, from + page.sheet.laneCounts[place >> 6]), to);
    });
    return page.hash();
  }

  hash() {
    const { starts, values } = this;
    const { laneCounts } = this.sheet;
    const seed = fold(0, this.sheet.number + 1);
    let digest = 0;
    for (let row = 0; row < PAGE_ROWS; row++) {
      if (starts[row] === ABSENT) continue;
      let hash = fold(seed, this.number * PAGE_ROWS + row);
      for (let part = 0; part < laneCounts.length; part++) {
        const start = starts[part * PAGE_ROWS + row];
        if (start === ABSENT) continue;
        hash = fold(hash, part + 1);
        for (let lane = 0; lane < laneCounts[part]; lane++) hash = fold(hash, values[start + lane]);
      }
      digest = (digest + fold(hash, 0)) | 0;
    }
    this.digest = digest;
    return this;
  }

  /**
   * In an entity sheet. 0 for an absent row.
   * @param {number} row
   */
  generation(row) {
    const start = this.starts[row];
    return start === ABSENT ? 0 : this.values[start];
  }

  /**
   * In sheet 0, for a present row.
   * @param {number} row
   */
  slot(row) {
    const isDense = this.number >= FIRST_DENSE_PAGE;
    return isDense ? this.values[this.starts[row] + 1] >>> 0 : this.number * PAGE_ROWS + row;
  }
}
