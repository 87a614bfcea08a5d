// Fingers on an emulated touch screen. Playwright itself can only tap.
export class Fingers {
  #session;
  #points = new Map();

  static async on(page) {
    const fingers = new Fingers();
    fingers.#session = await page.context().newCDPSession(page);
    return fingers;
  }

  /** Puts a finger down, or moves it. */
  async put(id, [x, y]) {
    const type = this.#points.has(id) ? "touchMove" : "touchStart";
    this.#points.set(id, { id, x, y });
    await this.#send(type, [...this.#points.values()]);
  }

  async liftAll() {
    this.#points.clear();
    await this.#send("touchEnd", []);
  }

  async drag(from, to) {
    await this.put(0, from);
    await this.put(0, [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2]);
    await this.put(0, to);
    await this.liftAll();
  }

  #send(type, touchPoints) {
    return this.#session.send("Input.dispatchTouchEvent", { type, touchPoints });
  }
}

/** A pixel of a control, from -1 to 1 between its edges. */
export async function within(page, selector, across = 0, down = 0) {
  const { x, y, width, height } = await page.locator(selector).boundingBox();
  return [x + ((1 + across) * width) / 2, y + ((1 + down) * height) / 2];
}
