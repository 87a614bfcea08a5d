// The list of rooms.
import { element, field, fillRows, resize, write } from "./dom.js";

/**
 * @typedef {object} Listing
 * @property {string} game
 * @property {boolean} replay
 * @property {{name: string, state: string, players: number, max_players: number, spectators: number}[]} rooms
 */

const REFRESH_MS = 2000;

/** @returns {Promise<Listing | null>} null if the server does not answer */
export async function fetchListing() {
  try {
    const response = await fetch("api/rooms");
    return response.ok ? await response.json() : null;
  } catch {
    return null;
  }
}

/**
 * @param {string} room
 * @param {boolean} watch
 */
function enter(room, watch) {
  const name = field("join-name").value.trim();
  sessionStorage.setItem("name", name);
  // A token stays out of the address, where histories and logs would keep it.
  sessionStorage.setItem("token", field("join-token").value.trim());
  location.search = String(new URLSearchParams(watch ? { room, watch: "" } : { room, name }));
}

/** @param {Listing | null} listing */
function showRooms(listing) {
  const rooms = listing?.rooms ?? [];
  if (listing) write(element("lobby-game"), listing.game);
  const empty = rooms.length ? "" : "No room is open yet. Press Play to start one.";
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
        button.onclick = () => enter(room.name, watches === 1);
      },
    );
  });
}

/** @param {Listing | null} listing */
export function openLobby(listing) {
  element("lobby").hidden = false;
  field("join-name").value = sessionStorage.getItem("name") ?? "";
  field("join-room").value = listing?.rooms[0]?.name ?? "main";
  field("join-name").focus();
  element("join").addEventListener("submit", (event) => {
    event.preventDefault();
    enter(field("join-room").value.trim(), false);
  });
  showRooms(listing);
  setInterval(async () => showRooms(await fetchListing()), REFRESH_MS);
}
