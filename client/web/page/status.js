// The header, and the banner that says why nothing is moving.
import { VIEW_ALL, VIEW_PUBLIC } from "../lib/client.js";
import { element, field, resize, write } from "./dom.js";

/** @import { Client, Match } from "../lib/client.js" */

/** @param {unknown} result */
function describeResult(result) {
  return Object.entries(result ?? {})
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(" · ");
}

/**
 * @param {Client} client
 * @returns {{title: string, text?: string, bad?: boolean, final?: boolean} | null}
 */
function bannerOf({ link, farewell, match, phase, outcome }) {
  if (outcome)
    return {
      title: "The match is over",
      text: describeResult(outcome.result) || outcome.reason,
      final: true,
    };
  if (link === "closed")
    return {
      title: match ? "Disconnected" : "Could not join",
      text: farewell.reason,
      bad: true,
      final: true,
    };
  if (link === "reconnecting")
    return { title: "Connection lost", text: "Trying to get back in…", bad: true };
  if (link === "connecting") return { title: "Connecting…" };
  if (match?.replay || phase === "running") return null;
  return { title: phase === "waiting" ? "Waiting for more players…" : "The match is paused" };
}

/** @param {Client} client */
export function showBanner(client) {
  const banner = bannerOf(client);
  element("banner").hidden = !banner;
  element("banner").classList.toggle("bad", banner?.bad ?? false);
  element("match").classList.toggle("stale", banner?.bad ?? false);
  element("banner-link").hidden = !banner?.final;
  write(element("banner-title"), banner?.title ?? "");
  write(element("banner-text"), banner?.text ?? "");
}

export class Header {
  #bytes = 0;
  #sinceMs = performance.now();

  /**
   * @param {Client} client
   * @param {Match} match
   */
  constructor(client, { schema, room, player, replay, delayMs, reveals }) {
    const watching = delayMs ? `watching, ${delayMs / 1000} s behind` : "watching";
    write(element("game"), schema.game);
    write(element("room"), replay ? "" : room);
    write(element("role"), player >= 0 ? `seat ${player}` : replay ? "replay" : watching);
    document.title = `${schema.game} · ${room} · Lockstep`;
    element("leave").hidden = replay;
    field("viewer").hidden = player >= 0 || !reveals;
    field("viewer").addEventListener("change", () => client.watch(Number(field("viewer").value)));
  }

  /**
   * @param {Client} client
   * @param {Match} match
   * @param {string[]} names by seat
   */
  show(client, { mirror }, names) {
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

    const views = [
      { view: VIEW_ALL, text: "See everything" },
      { view: VIEW_PUBLIC, text: "Public view" },
      ...names.flatMap((name, view) => [{ view, text: `As ${name}` }]),
    ];
    resize(field("viewer"), views.length, "option").forEach((option, place) => {
      write(option, views[place].text);
      option.setAttribute("value", String(views[place].view));
    });
    if (document.activeElement !== field("viewer")) field("viewer").value = String(client.view);
  }
}
