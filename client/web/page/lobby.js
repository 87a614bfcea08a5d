// The list of rooms, and the form that joins one.
import { decodeText } from "../lib/bytes.js";
import { element, field, fillRows, limitBytes, resize, write } from "./dom.js";
import { DEFAULT_ROOM, MOST_NAME_BYTES, MOST_ROOM_BYTES, fetchListing } from "./listing.js";

/** @import { Listing } from "./listing.js" */

const REFRESH_MS = 2000;

/**
 * Only the server can tell whether they are true.
 * @param {string} token a JSON Web Token
 * @returns {{room: string, player?: string, role?: string} | null}
 */
function claimsOf(token) {
  try {
    const bytes = atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"));
    const claims = JSON.parse(decodeText(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))));
    return typeof claims.room === "string" ? claims : null;
  } catch {
    return null;
  }
}

/**
 * @param {string} room
 * @param {string | null} name null to watch
 */
function enter(room, name) {
  location.search = String(
    new URLSearchParams(name === null ? { room, watch: "" } : { room, name }),
  );
}

/** @param {string} room */
function play(room) {
  const name = field("join-name").value.trim();
  sessionStorage.setItem("name", name);
  if (field("join-name").reportValidity()) enter(room, name);
}

/** @param {Listing | null} listing */
function showRooms(listing) {
  const rooms = listing?.rooms ?? [];
  if (listing) write(element("lobby-game"), listing.game);
  const empty =
    rooms.length || listing?.needs_token ? "" : "No room is open yet. Press Play to start one.";
  write(element("lobby-note"), listing ? empty : "The server does not answer.");
  element("rooms").hidden = !rooms.length;
  const cells = rooms.map((room) => [
    room.name,
    room.state,
    `${room.players} / ${room.max_players}`,
    room.spectators,
    null,
  ]);
  fillRows(element("room-rows"), cells).forEach((line, place) => {
    const room = rooms[place];
    resize(/** @type {HTMLElement} */ (line.lastElementChild), 2, "button").forEach(
      (button, watches) => {
        write(button, watches ? "Watch" : "Play");
        button.toggleAttribute("disabled", room.state === "ended");
        button.onclick = () => (watches ? enter(room.name, null) : play(room.name));
      },
    );
  });
}

/** @param {Listing | null} listing */
function askForName(listing) {
  write(element("lobby-advice"), "Join a room, or name a new one.");
  element("join").hidden = false;
  field("join-name").value = sessionStorage.getItem("name") ?? "";
  field("join-room").value = listing?.rooms[0]?.name ?? DEFAULT_ROOM;
  limitBytes(field("join-name"), element("name-size"), MOST_NAME_BYTES);
  limitBytes(field("join-room"), element("room-size"), MOST_ROOM_BYTES);
  field("join-name").focus();
  element("join").addEventListener("submit", (event) => {
    event.preventDefault();
    play(field("join-room").value.trim());
  });
}

// The token decides the room, the name and whether its holder plays.
function askForToken() {
  write(element("lobby-advice"), "It lets you in with a join token.");
  element("join-by-token").hidden = false;
  const input = field("join-token");
  input.value = sessionStorage.getItem("token") ?? "";
  const read = () => {
    const claims = claimsOf(input.value.trim());
    const watches = claims?.role === "spectator";
    const who = claims?.player && !watches ? `, as \u2068${claims.player}\u2069` : "";
    const fault = input.value && !claims ? "This is not a whole join token." : "";
    input.setCustomValidity(fault);
    write(element("token-note"), claims ? `For the room \u2068${claims.room}\u2069${who}` : fault);
    write(element("token-go"), watches ? "Watch" : "Play");
    return claims;
  };
  input.addEventListener("input", read);
  (read() ? element("token-go") : input).focus();
  element("join-by-token").addEventListener("submit", (event) => {
    event.preventDefault();
    const claims = read();
    // A token stays out of the address, where histories and logs would keep it.
    sessionStorage.setItem("token", input.value.trim());
    if (claims) enter(claims.room, claims.role === "spectator" ? null : "");
  });
}

/** @param {Listing | null} listing */
export function openLobby(listing) {
  element("lobby").hidden = false;
  if (listing?.needs_token) askForToken();
  else askForName(listing);
  showRooms(listing);
  setInterval(async () => showRooms(await fetchListing()), REFRESH_MS);
}
