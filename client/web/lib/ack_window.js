// Which state datagrams were applied or failed, and the acknowledgements that say so.
import { Writer } from "./bytes.js";

const WINDOW = 1024;
const REPEATS = 4;
const MAX_FAILURES = 8;

export class AckWindow {
  newest = 0;
  /** Whether a datagram has come since the last acknowledgement. */
  due = false;
  /** The sequence number last applied at each place of the window. */
  #applied = new Float64Array(WINDOW);
  /** The oldest datagram applied in each of the last few intervals between acknowledgements. */
  #oldest = [Infinity];
  /** @type {{sequence: number, repeats: number}[]} */
  #failures = [];

  /** @param {number} sequence */
  isNew(sequence) {
    return this.newest - sequence < WINDOW && this.#applied[sequence % WINDOW] !== sequence;
  }

  /** @param {number} sequence */
  add(sequence) {
    this.#applied[sequence % WINDOW] = sequence;
    this.newest = Math.max(this.newest, sequence);
    this.#oldest[0] = Math.min(this.#oldest[0], sequence);
    this.due = true;
  }

  /** @param {number} sequence */
  addFailure(sequence) {
    this.#failures = [{ sequence, repeats: REPEATS }, ...this.#failures].slice(0, MAX_FAILURES);
    this.due = true;
  }

  ack() {
    const span = this.newest - Math.min(this.newest, ...this.#oldest);
    const earlier = new Uint8Array(Math.min(Math.floor(span / 8) + 1, WINDOW / 8));
    for (let back = 0; back < earlier.length * 8 && back + 1 < this.newest; back++) {
      const sequence = this.newest - 1 - back;
      if (this.#applied[sequence % WINDOW] === sequence) earlier[back >> 3] |= 1 << back % 8;
    }
    const writer = new Writer().varint(this.newest).varint(earlier.length).put(earlier);
    for (const failure of this.#failures) writer.varint(failure.sequence);
    this.#failures = this.#failures.filter((failure) => --failure.repeats > 0);
    this.#oldest = [Infinity, ...this.#oldest].slice(0, REPEATS);
    this.due = false;
    return writer.finish();
  }
}
