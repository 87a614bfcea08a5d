// A WebSocket that delays its messages and drops some, to show how a game feels on a bad link.

/** @typedef {{lagMs: number, loss: number}} Impairment lag on the round trip, and loss each way */

// As on a real link, only this channel loses messages.
const DATAGRAM = 1;

/** Runs tasks late, and in their order even when the delay shrinks. */
class Delay {
  /** @type {{dueMs: number, task: () => void}[]} */
  #queue = [];

  /**
   * @param {number} ms
   * @param {() => void} task
   */
  add(ms, task) {
    if (!ms && !this.#queue.length) return task();
    if (this.#queue.push({ dueMs: performance.now() + ms, task }) === 1) this.#run();
  }

  flush() {
    for (const { task } of this.#queue.splice(0)) task();
  }

  #run() {
    while (this.#queue.length) {
      const waitMs = this.#queue[0].dueMs - performance.now();
      if (waitMs > 0) return void setTimeout(() => this.#run(), Math.ceil(waitMs));
      this.#queue.shift()?.task();
    }
  }
}

/**
 * @param {Impairment} impairment which may change at any time
 * @returns {typeof WebSocket} for a user of `onmessage` and `onclose`, with binary messages
 */
export function impairedWebSocket(impairment) {
  const isLost = (/** @type {Uint8Array} */ bytes) =>
    bytes[0] === DATAGRAM && Math.random() < impairment.loss;

  return class extends WebSocket {
    #outgoing = new Delay();

    /** @param {ConstructorParameters<typeof WebSocket>} values */
    constructor(...values) {
      super(...values);
      const incoming = new Delay();
      addEventListener("pagehide", () => this.#outgoing.flush()); // A `leave` may be waiting.
      // These listeners come before the user's handlers, and call those later.
      this.addEventListener("message", (event) => {
        event.stopImmediatePropagation();
        if (!isLost(new Uint8Array(event.data)))
          incoming.add(impairment.lagMs / 2, () => this.onmessage?.(event));
      });
      this.addEventListener("close", (event) => {
        event.stopImmediatePropagation();
        incoming.add(impairment.lagMs / 2, () => this.onclose?.(event));
      });
    }

    /** @param {Uint8Array} bytes */
    send(bytes) {
      const send = () => this.readyState === this.OPEN && super.send(bytes);
      if (!isLost(bytes)) this.#outgoing.add(impairment.lagMs / 2, send);
    }

    close() {
      this.#outgoing.flush();
      super.close();
    }
  };
}
