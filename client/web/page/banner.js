// The banner that says why nothing is moving, and what the player can do about it.
import { element, resize, write } from "./dom.js";
import { fetchListing } from "./listing.js";
import { describeResult } from "./result.js";

/** @import { PageClient } from "./connection.js" */
/** @import { Stage } from "./stage.js" */

/**
 * @typedef {object} Banner
 * @property {string} title
 * @property {string} [above]
 * @property {string[]} [lines]
 * @property {boolean} [bad]
 * @property {string[]} [actions] the ids of its buttons
 */

// After these farewells the server may still hold the seat.
export const PASSING = ["lost", "slow", "unavailable"];
const ACTIONS = ["play-again", "retry", "banner-link"];
const USUAL_ENDING = "the game ended the match";
// The buttons at the end of a match work only once the player has stopped firing for this long.
const QUIET_MS = 1000;

/**
 * @param {PageClient} client
 * @param {Stage} [stage]
 * @returns {Banner | null}
 */
function bannerOf({ link, farewell, match, phase, outcome, waiting }, stage) {
  if (outcome && match && stage) {
    const { headline, details } = describeResult(match, outcome.result, stage);
    const reason = outcome.reason === USUAL_ENDING ? [] : [outcome.reason];
    const title = "The match is over";
    return {
      ...(headline ? { above: title, title: headline } : { title }),
      lines: [...details, ...reason],
      actions: match.player >= 0 ? ["play-again", "banner-link"] : ["banner-link"],
    };
  }
  if (link === "closed")
    return {
      title: match ? "Disconnected" : "Could not join",
      lines: [farewell.reason],
      bad: true,
      actions: PASSING.includes(farewell.code) ? ["retry", "banner-link"] : ["banner-link"],
    };
  if (link === "reconnecting")
    return {
      title: "Connection lost",
      lines: ["Trying to get back in…"],
      bad: true,
      actions: ["retry"],
    };
  if (link === "connecting") return { title: "Connecting…" };
  if (match?.replay || phase === "running") return null;
  if (phase !== "waiting") return { title: "The match is paused" };
  const lines = waiting ? [`${waiting.players} here, ${waiting.needed} needed`] : [];
  return { title: "Waiting for more players…", lines };
}

/** @param {Banner | null} banner */
export function drawBanner(banner) {
  const { title = "", above = "", lines = [], bad = false, actions = [] } = banner ?? {};
  element("banner").hidden = !banner;
  element("banner").classList.toggle("bad", bad);
  element("match").classList.toggle("stale", bad);
  write(element("banner-above"), above);
  write(element("banner-title"), title);
  resize(element("banner-text"), lines.length, "p").forEach((line, i) => write(line, lines[i]));
  for (const id of ACTIONS) element(id).hidden = !actions.includes(id);
  if (!bad) write(element("retry-note"), "");
}

function waitForQuiet() {
  const actions = element("banner-actions");
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  const listening = new AbortController();
  const restart = () => {
    actions.inert = true;
    clearTimeout(timer);
    timer = setTimeout(() => {
      actions.inert = false;
      listening.abort();
    }, QUIET_MS);
  };
  for (const type of ["pointerdown", "pointerup"])
    addEventListener(type, restart, { capture: true, signal: listening.signal });
  restart();
}

/**
 * @param {PageClient} client
 * @param {Stage} [stage]
 */
export function showBanner(client, stage) {
  drawBanner(bannerOf(client, stage));
  if (!client.outcome || element("match").classList.contains("over")) return;
  element("match").classList.add("over");
  element("link-close").click();
  waitForQuiet();
}

export function wireBanner() {
  element("play-again").onclick = () => location.reload();
  // Without a server, a reload would swap the page for the browser's own error.
  element("retry").onclick = async () => {
    write(element("retry-note"), "Trying…");
    if (await fetchListing()) location.reload();
    else write(element("retry-note"), "The server still does not answer.");
  };
}
