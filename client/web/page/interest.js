// Asks the server for only what the camera shows, once the whole view has proved too much. Until
// then the page takes everything, since scores and beacons need entities that are off the screen.

/** @import { Box } from "./camera.js" */
/** @import { PageClient } from "./connection.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Stage } from "./stage.js" */

// The default byte budget carries about this many moving entities in every update.
const OVERVIEW_ENTITIES = 4096;
const MOST_ENTITIES = 50000;
// A view that has been behind for this long does not fit the budget.
const PATIENCE_TICKS = 60;
// Of the screen, on each side, so that an entity has come before it is panned into sight.
const PADDING = 0.1;

export class Interest {
  /** @type {Box | null} Round everything that was in view when the page first named an area. */
  world = null;
  #client;
  #tick = 0;
  #ticksBehind = 0;

  /** @param {PageClient} client */
  constructor(client) {
    this.#client = client;
  }

  /** For each change of the mirror, since a frame may never fall on an exact one. */
  noteUpdate() {
    const mirror = this.#client.match?.mirror;
    if (this.world || !mirror) return;
    if (mirror.entityCount <= OVERVIEW_ENTITIES || mirror.exact) this.#ticksBehind = 0;
    else if (mirror.tick !== this.#tick) this.#ticksBehind++;
    this.#tick = mirror.tick;
  }

  /** @param {Stage} stage */
  follow({ camera, hints, scene }) {
    const isTooMuch = scene.count > MOST_ENTITIES || this.#ticksBehind > PATIENCE_TICKS;
    if (isTooMuch || hints.has("max_area")) this.world ??= scene.extent();
    if (!this.world) return;
    const { width, height } = camera;
    const from = camera.toWorld({ x: -PADDING * width, y: -PADDING * height });
    const to = camera.toWorld({ x: (1 + PADDING) * width, y: (1 + PADDING) * height });
    const box = { left: from.x, top: from.y, right: to.x, bottom: to.y };
    if (to.x >= from.x && to.y >= from.y) this.#client.setArea({ ...box, most: OVERVIEW_ENTITIES });
  }

  /**
   * In an overview each entity stands for many, and is drawn with the area of them all.
   * @param {Scene} scene
   */
  enlarge(scene) {
    const { sampling, view } = this.#client;
    for (let i = 0; sampling > 1 && i < scene.count; i++)
      if (view < 0 || scene.owner[i] !== view) scene.radius[i] *= Math.sqrt(sampling);
  }
}
