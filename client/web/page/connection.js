// Joins a room, and keeps the tab's seat in it across reloads.
import { decodeText, encodeText } from "../lib/bytes.js";
import { Client } from "../lib/client.js";
import { loadGame } from "../lib/wasm.js";
import { PASSING, drawBanner, showBanner, wireBanner } from "./banner.js";
import { element } from "./dom.js";
import { LinkPanel } from "./link_panel.js";
import { DEFAULT_ROOM, MOST_NAME_BYTES, MOST_ROOM_BYTES } from "./listing.js";
import { announce, showNote, showNotice } from "./notices.js";
import { PredictingClient } from "./predicting_client.js";
import { wireMenu } from "./status.js";

/** @import { Match, Options } from "../lib/client.js" */
/** @import { Game } from "../lib/wasm.js" */
/** @import { Listing } from "./listing.js" */
/** @import { Stage } from "./stage.js" */

/**
 * A client that has `advance` interpolates by itself, so its mirror changes with every frame.
 * @typedef {Client & {advance?: () => void}} PageClient
 */
/** @typedef {{room: string, name: string, spectate: boolean}} Wish */
/** @typedef {(client: PageClient, first: Match) => Stage} Present */

const NOTE_MS = 12000;
// A player who has waited this long for the game's file would rather play without it.
const WASM_PATIENCE_MS = 15000;

/** What a tab remembers of its seat in a room. */
class Seat {
  #tokenKey;
  #nameKey;

  /** @param {string} room */
  constructor(room) {
    this.#tokenKey = `seat:${room}`;
    this.#nameKey = `name:${room}`;
  }

  get token() {
    const kept = sessionStorage.getItem(this.#tokenKey);
    return kept ? Uint8Array.from(JSON.parse(kept)) : undefined;
  }

  get name() {
    return sessionStorage.getItem(this.#nameKey);
  }

  /**
   * @param {PageClient} client
   * @param {string} name
   */
  follow({ link, farewell, outcome, resumeToken }, name) {
    if (outcome || (link === "closed" && !PASSING.includes(farewell.code))) {
      sessionStorage.removeItem(this.#tokenKey);
      sessionStorage.removeItem(this.#nameKey);
    } else if (resumeToken) {
      sessionStorage.setItem(this.#tokenKey, JSON.stringify([...resumeToken]));
      sessionStorage.setItem(this.#nameKey, this.name ?? name);
    }
  }
}

/**
 * Why not to ask the server at all.
 * @param {Wish} wish
 * @param {Listing | null} listing
 */
function refusalOf({ room, spectate }, listing) {
  const size = encodeText(room).length;
  if (size > MOST_ROOM_BYTES) {
    const line = `It takes ${size} bytes, and ${MOST_ROOM_BYTES} is the most.`;
    return { title: "The room's name is too long", lines: [line], actions: ["banner-link"] };
  }
  // The server would open the room. That is right only for the default one, which is no mistake.
  const isListed =
    !listing || listing.needs_token || listing.rooms.some(({ name }) => name === room);
  if (!spectate || isListed || (room || DEFAULT_ROOM) === DEFAULT_ROOM) return null;
  const line = `No room named \u2068${room}\u2069 is open.`;
  return { title: "No such room", lines: [line], actions: ["retry", "banner-link"] };
}

/** @param {string} name */
const fitted = (name) => decodeText(encodeText(name, MOST_NAME_BYTES));

/**
 * Why the player does not get the name that they asked for, or "".
 * @param {string} asked
 * @param {string | null} held the name under which the tab took its seat
 */
function noteOnName(asked, held) {
  if (held !== null && fitted(held) !== fitted(asked)) {
    const as = held ? ` as \u2068${fitted(held)}\u2069` : "";
    return `You are back in your seat${as}. To take another name, leave and join again.`;
  }
  if (fitted(asked) === asked) return "";
  return `Your name is cut to \u2068${fitted(asked)}\u2069, since ${MOST_NAME_BYTES} bytes is the most.`;
}

/**
 * @param {Wish} wish
 * @param {Present} present
 * @param {LinkPanel} panel
 * @param {Game | null} game to predict with
 */
function connect(wish, present, panel, game) {
  const seat = wish.spectate ? null : new Seat(wish.room);
  const resume = seat?.token;
  const note = noteOnName(wish.name, resume ? seat.name : null);
  /** @type {Stage | undefined} */
  let stage;

  /** @type {Options} */
  const options = {
    ...wish,
    name: fitted(wish.name),
    resume,
    ownTimeline: true,
    token: sessionStorage.getItem("token") || undefined,
    WebSocket: panel.WebSocket,
    onStatus() {
      const { code, reason } = client.farewell;
      if (game && (code === "prediction" || (code === "game" && !client.match))) {
        // The file is of another build than the room's game, or its code has failed.
        console.warn(`The page cannot predict: ${reason}`);
        if (stage) return panel.switchPrediction(false);
        panel.showPrediction(reason);
        return connect(wish, present, panel, null);
      }
      seat?.follow(client, wish.name);
      if (resume && !client.match && code === "seat_gone")
        return connect(wish, present, panel, game);
      stage?.invalidate();
      showBanner(client, stage);
    },
    onWelcome(match) {
      if (game && !client.predicting)
        panel.showPrediction("this room's game marks no system as (predicted)");
      if (!stage && note) showNote(note, NOTE_MS);
      // For the browser's console, and for tests.
      Object.assign(window, { stage: (stage ??= present(client, match)) });
    },
    onUpdate: () => stage?.invalidate(),
    onNotice: (layout, notice) => stage && showNotice(layout, notice, stage),
    onWarning: announce,
  };
  const url = new URL("ws", location.href.replace(/^http/, "ws"));
  /** @type {PageClient} */
  const client = game
    ? /** @type {any} */ (new PredictingClient(game, url, options))
    : new Client(url, options);
  Object.assign(window, { client });
  element("leave").onclick = () => client.leave();
  showBanner(client);
}

/**
 * The game's .wasm file, or null with the reason on the panel.
 * @param {Wish} wish
 * @param {Listing | null} listing
 * @param {LinkPanel} panel
 */
async function loadPredictor({ spectate }, listing, panel) {
  const whyNot = spectate
    ? "a spectator has no moves"
    : listing
      ? listing.why_no_wasm
      : "the server did not answer";
  panel.showPrediction(whyNot ?? "");
  if (!panel.wantsPrediction) return null;
  drawBanner({ title: "Loading the game…" });
  try {
    return await loadGame(fetch("game.wasm", { signal: AbortSignal.timeout(WASM_PATIENCE_MS) }));
  } catch (error) {
    console.warn("The page cannot predict:", error);
    panel.showPrediction(
      `the game's .wasm file did not load (${/** @type {Error} */ (error).message})`,
    );
    return null;
  }
}

/**
 * @param {Wish} wish
 * @param {Listing | null} listing
 * @param {Present} present called at the first welcome
 */
export async function join(wish, listing, present) {
  element("match").hidden = false;
  wireBanner();
  wireMenu();
  const refusal = refusalOf(wish, listing);
  if (refusal) return drawBanner({ ...refusal, bad: true });
  const panel = new LinkPanel();
  const game = await loadPredictor(wish, listing, panel);
  try {
    connect(wish, present, panel, game);
  } catch (error) {
    // The C client checks its options, such as the length of a token, before it asks the server.
    const lines = [/** @type {Error} */ (error).message];
    drawBanner({ title: "Could not join", lines, bad: true, actions: ["banner-link"] });
  }
}
