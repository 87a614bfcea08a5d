// What a mirror keeps of one page: its present rows, and the versions that it received.
import { Page } from "./page.js";
import { PAGE_ROWS } from "./wire_layout.js";

/** @typedef {import("./records.js").PageRecord} PageRecord */

/**
 * `covered` has a 1 for each row that the update's records covered.
 * @typedef {{update: number, tick: number, covered: Uint8Array, page: Page}} Version
 */

export const MAX_VERSIONS = 64;
const HISTORY_UPDATES = 32;
const WHOLE_PAGE = new Uint8Array(PAGE_ROWS).fill(1);

export class PageHistory {
  /** @type {Version[]} Oldest first. */
  versions = [];
  /** The update that each row of `now` came from. */
  rowUpdates = new Float64Array(PAGE_ROWS);

  /** @param {Page} like */
  constructor(like) {
    this.now = Page.shaped(like.sheet, like.number, () => false);
  }

  /**
   * The page at an update, if its records covered this range.
   * @param {number} update
   * @param {number} first
   * @param {number} end
   */
  base(update, first, end) {
    const version = this.versions.findLast((each) => each.update === update);
    const hole = version ? version.covered.indexOf(0, first) : first;
    return hole < 0 || hole >= end ? version?.page : undefined;
  }

  /**
   * @param {PageRecord} record
   * @param {number} update
   * @param {number} tick
   */
  store({ page, first, end, reach }, update, tick) {
    const { versions } = this;
    const whole = end - first === PAGE_ROWS;
    const at = versions.findLastIndex((each) => each.update < update) + 1;
    const partial = versions[at]?.update === update ? versions[at] : undefined;
    const version = { update, tick, covered: WHOLE_PAGE, page };
    if (!whole) {
      version.covered = (partial?.covered.slice() ?? new Uint8Array(PAGE_ROWS)).fill(1, first, end);
      const inRange = (/** @type {number} */ row) => row >= first && row < end;
      if (partial) version.page = Page.merged(partial.page, page, inRange);
    }
    versions.splice(at, partial ? 1 : 0, version);

    const oldestBase = whole && reach ? update - reach : 0;
    const isNeedless = () =>
      versions[0].update < oldestBase && versions[1].update + HISTORY_UPDATES <= update;
    while (versions.length > MAX_VERSIONS || (versions.length > 1 && isNeedless())) {
      versions.shift();
    }
  }

  /**
   * Replaces those rows of the record's range that show something older.
   * @param {PageRecord} record
   * @param {number} update
   */
  show({ page, first, end }, update) {
    const { rowUpdates } = this;
    let count = 0;
    for (let row = first; row < end; row++) if (rowUpdates[row] < update) count++;
    const isNewer = (/** @type {number} */ row) =>
      row >= first && row < end && rowUpdates[row] < update;
    if (count) this.now = count === PAGE_ROWS ? page : Page.merged(this.now, page, isNewer);
    for (let row = first; row < end; row++) rowUpdates[row] = Math.max(rowUpdates[row], update);
  }
}
