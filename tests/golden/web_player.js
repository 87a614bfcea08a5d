// Plays `arena` to its end with a copy of the browser library, and prints the last view as JSON.
//
//     node web_player.js LIBRARY_FOLDER URL
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ws } from "playwright-core/lib/utilsBundle";

globalThis.WebSocket ??= ws; // Node has its own from version 22.
const [folder, url] = process.argv.slice(2);
const { Client } = await import(pathToFileURL(join(folder, "client.js")));

const client = new Client(url, {
  name: "Zoë",
  onWelcome() {
    client.hold({ move_x: 1, fire: true });
    client.setArea?.({ left: -1e4, top: -1e4, right: 1e4, bottom: 1e4 });
  },
  onStatus() {
    if (client.link !== "closed") return;
    if (!client.match) throw new Error(client.farewell.reason);
    const { mirror, player } = client.match;
    const { tick, exact, stats } = mirror;
    const { code } = client.farewell;
    console.log(JSON.stringify({ ...mirror.toJSON(), tick, exact, stats, player, code }));
  },
});
