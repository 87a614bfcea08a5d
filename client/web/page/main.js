// The page: the list of rooms, or with ?room= in the address, one match.
import { VIEW_ALL } from "../lib/client.js";
import { showBanner } from "./banner.js";
import { join } from "./connection.js";
import { Controls } from "./controls.js";
import { Cooldowns } from "./cooldowns.js";
import { listenToDesktop } from "./desktop.js";
import { element, write } from "./dom.js";
import { Gamepads } from "./gamepad.js";
import { Inspector } from "./inspector.js";
import { fetchListing } from "./listing.js";
import { openLobby } from "./lobby.js";
import { OrderBar } from "./orders.js";
import { Scores } from "./scores.js";
import { Stage } from "./stage.js";
import { Header } from "./status.js";
import { TimelineBar } from "./timeline.js";
import { listenToTouch } from "./touch.js";

/** @import { Match } from "../lib/client.js" */
/** @import { PageClient } from "./connection.js" */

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
 * @param {PageClient} client
 * @param {Match} first the first welcome
 */
function present(client, first) {
  const stage = new Stage(client, first, /** @type {HTMLCanvasElement} */ (element("field")));
  const controls = new Controls(client, first, stage);
  const [gamepads, orderBar] = [new Gamepads(controls, stage), new OrderBar(controls)];
  const header = new Header(client, first);
  const scores = new Scores(first.schema);
  const cooldowns = new Cooldowns(first.schema);
  const inspector = new Inspector(client, stage, controls);
  const timeline = first.replay ? new TimelineBar(client, stage, inspector) : null;
  if (first.player >= 0) write(element("help"), stage.hints.text("help"));
  else if (first.reveals) client.watch(VIEW_ALL);
  listenToDesktop(controls, stage);
  listenToTouch(controls, stage);

  for (const id of ["recentre", "follow"]) element(id).onclick = () => stage.recentre();

  let [panelsAtMs, view] = [0, client.view];
  eachFrame((nowMs) => {
    const match = client.match ?? first;
    if (view !== client.view && stage.hints.has("follow")) stage.recentre();
    view = client.view;
    stage.draw(nowMs);
    gamepads.frame(nowMs);
    controls.frame(nowMs);
    timeline?.show();
    if (nowMs < panelsAtMs) return;
    panelsAtMs = nowMs + PANEL_MS;
    header.show(client, match, stage);
    showBanner(client, stage);
    orderBar.show();
    scores.show(match.mirror, stage, client.view);
    cooldowns.show(match, stage.scene);
    inspector.show(match);
  });
  return stage;
}

const query = new URLSearchParams(location.search);
const token = new URLSearchParams(location.hash.slice(1)).get("token");
if (token) {
  sessionStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.search);
}
const listing = await fetchListing();
const [room, name] = [query.get("room"), query.get("name") ?? ""];
if (listing?.replay)
  join({ room: listing.rooms[0]?.name ?? "", name, spectate: true }, listing, present);
else if (room !== null) join({ room, name, spectate: query.has("watch") }, listing, present);
else openLobby(listing);
