// What the server says of itself and its rooms, before anybody joins.

/**
 * @typedef {object} Listing
 * @property {string} game
 * @property {boolean} replay
 * @property {boolean} needs_token and then it lists no rooms
 * @property {string | null} why_no_wasm null if the server has the file that predicts
 * @property {{name: string, state: string, players: number, max_players: number, spectators: number}[]} rooms
 */

export const MOST_NAME_BYTES = 31;
export const MOST_ROOM_BYTES = 63;
export const DEFAULT_ROOM = "main";
const PATIENCE_MS = 10000;

/** @returns {Promise<Listing | null>} null if the server does not answer */
export async function fetchListing() {
  try {
    const response = await fetch("api/rooms", { signal: AbortSignal.timeout(PATIENCE_MS) });
    return response.ok ? await response.json() : null;
  } catch {
    return null;
  }
}
