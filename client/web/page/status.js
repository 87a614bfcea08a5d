// The header, and the lines that explain what the field shows.
import { VIEW_ALL, VIEW_PUBLIC } from "../lib/client.js";
import { element, field, resize, write } from "./dom.js";

/** @import { Match } from "../lib/client.js" */
/** @import { PageClient } from "./connection.js" */
/** @import { Stage } from "./stage.js" */

/**
 * @param {PageClient} client
 * @param {Match} match
 */
function noteOnView({ view, sampling }, { schema, player, reveals }) {
  if (sampling > 1) return `This overview has 1 in ${sampling} of the units. Zoom in to see them all.`;
  const hasFog = schema.types.some(({ members }) => members.some(({ isSeenBy }) => isSeenBy));
  if (player >= 0 || view !== VIEW_PUBLIC || !hasFog) return "";
  return reveals
    ? "Units are hidden in the public view. The menu has the other views."
    : "Units are hidden from spectators. A server started with --allow-all-seeing shows them.";
}

// On a narrow screen the header's controls are in a menu, which any choice or touch closes.
export function wireMenu() {
  const menu = element("menu");
  addEventListener("click", ({ target }) => {
    const opens = target === menu && menu.getAttribute("aria-expanded") !== "true";
    if (target !== element("viewer")) menu.setAttribute("aria-expanded", String(opens));
  });
  element("viewer").addEventListener("change", () => menu.setAttribute("aria-expanded", "false"));
}

export class Header {
  #bytes = 0;
  #shownViews = "";
  #sinceMs = performance.now();

  /**
   * @param {PageClient} client
   * @param {Match} match
   */
  constructor(client, { schema, room, player, replay, delayMs, reveals }) {
    const watching = delayMs ? `watching, ${delayMs / 1000} s behind` : "watching";
    write(element("game"), schema.game);
    write(element("room"), replay ? "" : room);
    write(element("role"), player >= 0 ? `seat ${player}` : replay ? "replay" : watching);
    document.title = `${schema.game} · ${room} · Lockstep`;
    element("leave").hidden = element("link").hidden = replay;
    field("viewer").hidden = player >= 0 || !reveals;
    field("viewer").addEventListener("change", () => client.watch(Number(field("viewer").value)));
  }

  /**
   * @param {PageClient} client
   * @param {Match} match
   * @param {Stage} stage
   */
  show(client, match, stage) {
    const { mirror } = match;
    write(element("tick"), client.tick);
    write(element("entities"), mirror.entityCount.toLocaleString("en"));
    write(
      element("ping"),
      client.link === "open" && client.roundTripMs >= 0 ? Math.round(client.roundTripMs) : "-",
    );
    const elapsedMs = performance.now() - this.#sinceMs;
    if (elapsedMs >= 1000) {
      write(
        element("bandwidth"),
        Math.round((8 * (client.bytesReceived - this.#bytes)) / elapsedMs),
      );
      [this.#bytes, this.#sinceMs] = [client.bytesReceived, performance.now()];
    }

    write(element("hidden-note"), noteOnView(client, match));
    element("follow").hidden = !stage.strayed;
    if (!field("viewer").hidden) this.#showViews(client, match, stage.names);
  }

  /**
   * @param {PageClient} client
   * @param {Match} match
   * @param {string[]} names by seat
   */
  #showViews(client, { mirror }, names) {
    const present = mirror.seats().filter(({ occupied }) => occupied);
    const views = [
      { view: VIEW_ALL, text: "See everything" },
      { view: VIEW_PUBLIC, text: "Public view" },
      ...present.map(({ player }) => ({ view: player, text: `As ${names[player] ?? player}` })),
    ];
    if (mirror.exact && !views.some(({ view }) => view === client.view)) client.watch(VIEW_ALL);
    resize(field("viewer"), views.length, "option").forEach((option, place) => {
      write(option, views[place].text);
      option.setAttribute("value", String(views[place].view));
    });
    // An open menu keeps the viewer's place, unless the options have moved under it.
    const shown = `${client.view} ${views.map(({ view }) => view)}`;
    if (shown !== this.#shownViews) field("viewer").value = String(client.view);
    this.#shownViews = shown;
  }
}
