// Decodes the records of a state datagram. See docs/protocol-state.md.
import { ABSENT, Page, fold } from "./page.js";
import { FIRST_DENSE_PAGE, PAGE_ROWS } from "./wire_layout.js";

/** @typedef {import("./wire_layout.js").Sheet} Sheet */

/**
 * @typedef {object} PageRecord
 * @property {Page} page
 * @property {number} first The first row of its range.
 * @property {number} end
 * @property {number} reach How many updates back its oldest base is; 0 with none.
 * @property {number[]} left Rows whose entity went out of view alive.
 */

/**
 * Finds the version of a page from `age` updates before, provided that it covers the range.
 * @typedef {(sheet: Sheet, page: number, age: number, first: number, end: number) => Page} Bases
 */

const MAX_AGE = 2 ** 20;
const MAX_EXTRAPOLATED_AGE = 255;
const MAX_DEPTH = 6;

export class UndecodableError extends Error {}

/** @param {boolean} condition */
function expect(condition) {
  if (!condition) throw new UndecodableError("the state datagram does not decode");
}

/** @param {number} bits */
const signed = (bits) => (bits >>> 1) ^ -(bits & 1);

/** Rows that are predicted alike, with where their lanes start in each of three pages. */
class Group {
  count = 0;
  at = new Int32Array(PAGE_ROWS);
  baseAt = new Int32Array(PAGE_ROWS);
  olderAt = new Int32Array(PAGE_ROWS);
}

export class RecordReader {
  /** @type {Uint8Array} */
  #bytes = new Uint8Array(0);
  #position = 0;
  #picks = new Uint8Array(PAGE_ROWS);
  #known = new Group();
  #fresh = new Group();
  #denseSheet;

  /** @param {Sheet[]} sheets */
  constructor(sheets) {
    this.sheets = sheets;
    this.#denseSheet = { ...sheets[0], laneCounts: [2, ...sheets[0].laneCounts.slice(1)] };
  }

  /**
   * @param {Uint8Array} bytes All that follows the header.
   * @param {Bases} bases
   * @returns {{records: PageRecord[], check: number}} The check so far, which lacks the header.
   */
  read(bytes, bases) {
    this.#bytes = bytes;
    this.#position = 0;
    const records = [];
    let [check, sheetNumber, number, age, gap] = [0, 0, -1, 0, 0];
    while (this.#bits(1)) {
      const moves = this.#bits(1);
      if (moves) sheetNumber = this.#code(0);
      number += moves ? signed(this.#code(0)) : 1;
      const isDense = sheetNumber === 0 && number >= FIRST_DENSE_PAGE;
      const sheet = isDense ? this.#denseSheet : this.sheets[sheetNumber];
      const depth = this.#code(0);
      expect(sheet && number >= 0 && number * PAGE_ROWS < sheet.rowLimit && depth <= MAX_DEPTH);
      const index = this.#bits(depth);
      const first = index * (PAGE_ROWS >> depth);
      const end = first + (PAGE_ROWS >> depth);
      if (this.#bits(1)) [age, gap] = [this.#code(0), this.#code(0)];
      expect(age <= MAX_AGE && gap <= MAX_AGE);
      expect(!gap || (age > 0 && age <= MAX_EXTRAPOLATED_AGE));
      const left = sheetNumber === 0 ? this.#rows(first, end) : [];
      const base = age ? bases(sheet, number, age, first, end) : undefined;
      const older = gap ? bases(sheet, number, age + gap, first, end) : undefined;
      const page = this.#shape(sheet, number, first, end, base);
      this.#values(page, base ?? page, older, gap ? Math.floor((256 * age) / gap) : 0, !base);
      records.push({ page: page.hash(), first, end, reach: age + gap, left });

      const halves = [0, 0];
      for (const row of left) halves[row >> 5] |= 1 << row % 32;
      const folded = [sheetNumber, number, 2 ** depth + index, ...halves, page.digest];
      check = folded.reduce(fold, check);
    }
    expect(Math.ceil(this.#position / 8) === bytes.length);
    return { records, check };
  }

  /** At least 25 bits. Those past the end are zeros. */
  #peek() {
    const bytes = this.#bytes;
    const at = this.#position >> 3;
    let word = 0;
    if (at + 4 <= bytes.length) {
      word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
    } else {
      for (let i = at; i < bytes.length; i++) word |= bytes[i] << ((i - at) * 8);
    }
    return word >> (this.#position & 7);
  }

  /**
   * @param {number} count
   * @returns {number}
   */
  #bits(count) {
    if (count > 24) return this.#bits(16) + this.#bits(count - 16) * 65536;
    const value = this.#peek() & ((1 << count) - 1);
    this.#position += count;
    return value;
  }

  /** @param {number} order */
  #code(order) {
    const word = this.#peek();
    const zeros = 31 - Math.clz32(word & -word);
    const width = zeros + order;
    if (zeros >= 0 && zeros + width < 25) {
      this.#position += zeros + 1 + width;
      return (1 << width) - (1 << order) + ((word >> (zeros + 1)) & ((1 << width) - 1));
    }
    let long = order;
    while (!this.#bits(1)) expect(++long <= 32);
    return (2 ** long - 2 ** order + this.#bits(long)) >>> 0;
  }

  /**
   * Reads a subset of `total` items into `#picks`, and returns how many it has.
   * @param {number} total
   */
  #subset(total) {
    const picks = this.#picks.fill(0);
    if (!this.#bits(1)) return 0;
    if (!this.#bits(1)) {
      picks.fill(1);
      return total;
    }
    let count = 0;
    if (!this.#bits(1)) {
      for (let i = 0; i < total; i++) count += picks[i] = this.#bits(1);
      return count;
    }
    count = this.#code(0) + 1;
    expect(count <= total);
    const order = 31 - Math.clz32(total / count);
    for (let i = 0, next = 0; i < count; i++) {
      next += this.#code(order);
      expect(next < total);
      picks[next++] = 1;
    }
    return count;
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  #rows(first, end) {
    const rows = [];
    if (this.#subset(end - first)) {
      for (let row = first; row < end; row++) if (this.#picks[row - first]) rows.push(row);
    }
    return rows;
  }

  /**
   * @param {Sheet} sheet
   * @param {number} number
   * @param {number} first
   * @param {number} end
   * @param {Page | undefined} base
   */
  #shape(sheet, number, first, end, base) {
    const reshaped = this.#bits(1);
    if (base && !reshaped && end - first === PAGE_ROWS) {
      return new Page(sheet, number, base.starts, base.values.length);
    }
    const has = new Uint8Array(sheet.laneCounts.length * PAGE_ROWS);
    let candidates = Array.from({ length: end - first }, (_, i) => first + i);
    for (let place = 0; place < has.length; place += PAGE_ROWS) {
      if (reshaped) this.#subset(candidates.length);
      candidates.forEach((row, i) => {
        const had = base && base.starts[place + row] !== ABSENT ? 1 : 0;
        has[place + row] = had ^ (reshaped & this.#picks[i]);
      });
      if (place === 0) candidates = candidates.filter((row) => has[row]);
    }
    return Page.shaped(sheet, number, (place) => has[place] === 1);
  }

  /**
   * @param {Page} page
   * @param {Page} base
   * @param {Page | undefined} older
   * @param {number} weight
   * @param {boolean} absolute Whether `base` is to be taken as empty.
   */
  #values(page, base, older, weight, absolute) {
    const { laneCounts, hasEntities } = page.sheet;
    const [known, fresh] = [this.#known, this.#fresh];
    for (let part = 0; part < laneCounts.length; part++) {
      known.count = fresh.count = 0;
      for (let row = 0, place = part * PAGE_ROWS; row < PAGE_ROWS; row++, place++) {
        if (page.starts[place] === ABSENT) continue;
        const had = !absolute && base.starts[place] !== ABSENT;
        if (!had || (part > 0 && base.generation(row) !== page.generation(row))) {
          fresh.at[fresh.count++] = page.starts[place];
          continue;
        }
        const trends = older && (!hasEntities || older.generation(row) === base.generation(row));
        known.at[known.count] = page.starts[place];
        known.baseAt[known.count] = base.starts[place];
        known.olderAt[known.count++] = trends ? older.starts[place] : ABSENT;
      }
      for (let lane = 0; known.count && lane < laneCounts[part]; lane++) {
        this.#knownLane(lane, page.values, base.values, (older ?? base).values, weight);
      }
      for (let lane = 0; fresh.count && lane < laneCounts[part]; lane++) {
        this.#freshLane(lane, page.values);
      }
    }
    for (let row = 0; hasEntities && row < PAGE_ROWS; row++) {
      expect(page.starts[row] === ABSENT || page.generation(row) > 0);
      if (page.sheet === this.#denseSheet && page.starts[row] !== ABSENT)
        expect(page.slot(row) < FIRST_DENSE_PAGE * PAGE_ROWS);
    }
  }

  /**
   * Adds a lane's residuals to the rows of a group.
   * @param {Group} group
   * @param {number} lane
   * @param {Int32Array} values
   */
  #residuals({ count, at }, lane, values) {
    const coded = this.#subset(count);
    const order = coded ? this.#bits(5) : 0;
    const least = coded === count ? 0 : 1;
    for (let i = 0; coded && i < count; i++) {
      if (this.#picks[i]) values[at[i] + lane] += signed(this.#code(order) + least);
    }
  }

  /**
   * @param {number} lane
   * @param {Int32Array} values
   * @param {Int32Array} base
   * @param {Int32Array} older
   * @param {number} weight
   */
  #knownLane(lane, values, base, older, weight) {
    const { count, at, baseAt, olderAt } = this.#known;
    const changed = this.#bits(1);
    const follows = changed && this.#bits(1);
    for (let i = 0; i < count; i++) {
      const value = base[baseAt[i] + lane];
      const moved = follows && olderAt[i] !== ABSENT ? (value - older[olderAt[i] + lane]) | 0 : 0;
      values[at[i] + lane] = value + Math.floor((moved * weight + 128) / 256);
    }
    if (changed) this.#residuals(this.#known, lane, values);
  }

  /**
   * @param {number} lane
   * @param {Int32Array} values
   */
  #freshLane(lane, values) {
    const { count, at } = this.#fresh;
    if (!this.#bits(1)) return;
    const follows = this.#bits(1);
    this.#residuals(this.#fresh, lane, values);
    for (let i = 1; follows && i < count; i++) values[at[i] + lane] += values[at[i - 1] + lane];
  }
}
