// The page: the list of rooms, or with ?room= in the address, one match.
import { Client, VIEW_ALL } from "../lib/client.js";
import { Controls } from "./controls.js";
import { Cooldowns } from "./cooldowns.js";
import { element, write } from "./dom.js";
import { Inspector } from "./inspector.js";
import { fetchListing, openLobby } from "./lobby.js";
import { announce, showNotice } from "./notices.js";
import { Scores } from "./scores.js";
import { Stage } from "./stage.js";
import { Header, showBanner } from "./status.js";
import { TimelineBar } from "./timeline.js";

/** @import { Match } from "../lib/client.js" */

const PANEL_MS = 100;

/**
 * A browser puts frames before messages, so on a slow machine updates would queue up without end.
 * Asking for each frame from a task lets the messages that are already waiting go first.
 * @param {(nowMs: number) => void} draw
 */
function eachFrame(draw) {
  const frame = () => {
    setTimeout(() => requestAnimationFrame(frame));
    draw(performance.now());
  };
  requestAnimationFrame(frame);
}

/**
 * @param {Client} client
 * @param {Match} first the first welcome
 */
function present(client, first) {
  const stage = new Stage(client, first, /** @type {HTMLCanvasElement} */ (element("field")));
  const controls = new Controls(client, first, stage);
  const header = new Header(client, first);
  const scores = new Scores(first.schema);
  const cooldowns = new Cooldowns(first.schema);
  const inspector = new Inspector(client, stage, controls);
  const timeline = first.replay ? new TimelineBar(client, inspector) : null;
  if (first.player >= 0) write(element("help"), stage.hints.text("help"));
  else if (first.reveals) client.watch(VIEW_ALL);

  element("recentre").addEventListener("click", () => stage.recentre());

  let [panelsAtMs, view] = [0, client.view];
  eachFrame((nowMs) => {
    const match = client.match ?? first;
    if (view !== client.view && stage.hints.has("follow")) stage.recentre();
    view = client.view;
    stage.draw(nowMs);
    controls.frame(nowMs);
    timeline?.show();
    if (nowMs < panelsAtMs) return;
    panelsAtMs = nowMs + PANEL_MS;
    header.show(client, match, stage.names);
    scores.show(match.mirror, stage, client.view);
    cooldowns.show(match, stage.scene);
    inspector.show(match);
  });
  return stage;
}

/**
 * @param {string} room
 * @param {string} name
 * @param {boolean} spectate
 */
function join(room, name, spectate) {
  element("match").hidden = false;
  // The tab keeps its resume token, so that a reload returns to the same seat.
  const seatKey = `seat:${room}`;
  const kept = spectate ? null : sessionStorage.getItem(seatKey);
  /** @type {Stage | undefined} */
  let stage;

  const onStatus = () => {
    if (client.link === "closed") sessionStorage.removeItem(seatKey);
    else if (client.resumeToken)
      sessionStorage.setItem(seatKey, JSON.stringify([...client.resumeToken]));
    if (kept && !client.match && client.farewell.code === "seat_gone")
      return join(room, name, spectate);
    stage?.invalidate();
    showBanner(client);
  };
  const client = new Client(new URL("ws", location.href.replace(/^http/, "ws")), {
    room,
    name,
    spectate,
    ownTimeline: true,
    onStatus,
    token: sessionStorage.getItem("token") || undefined,
    resume: kept ? Uint8Array.from(JSON.parse(kept)) : undefined,
    // For the browser's console, and for tests.
    onWelcome: (match) => Object.assign(window, { stage: (stage ??= present(client, match)) }),
    onUpdate: () => stage?.invalidate(),
    onNotice: (layout, notice) => stage && showNotice(layout, notice, stage),
    onWarning: announce,
  });
  Object.assign(window, { client });
  element("leave").onclick = () => client.leave();
  showBanner(client);
}

const query = new URLSearchParams(location.search);
const token = new URLSearchParams(location.hash.slice(1)).get("token");
if (token) {
  sessionStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.search);
}
if (query.has("room")) {
  join(query.get("room") ?? "", query.get("name") ?? "", query.has("watch"));
} else {
  const listing = await fetchListing();
  if (listing?.replay) join(listing.rooms[0]?.name ?? "", "", true);
  else openLobby(listing);
}
