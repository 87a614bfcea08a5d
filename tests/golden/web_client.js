// Gives the server's side of a transcript to the browser library, uses each documented member, and
// prints what came of it as JSON. conversation.c describes a transcript.
//
//     node web_client.js LIBRARY_FOLDER TRANSCRIPT COMPONENT FIELD
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, transcript, component, field] = process.argv.slice(2);
const load = (name) => import(pathToFileURL(join(folder, name)));
const [{ Client, VIEW_ALL, VIEW_PUBLIC }, { decode }] = await Promise.all(
  ["client.js", "msgpack.js"].map(load),
);

const ORDER_ROLE = 6;
const CLIENT = `link farewell data phase outcome timeline inspection outline verdict fields waiting
  predicting tick view sampling drawnTick resumeToken bytesReceived`;
const MATCH = "room player tickRate delayMs waits reveals replay";
const pick = (from, names) => Object.fromEntries(names.split(/\s+/).map((it) => [it, from[it]]));
const kinds = (from) => Object.fromEntries(Object.keys(from).map((it) => [it, typeof from[it]]));

// Of callbacks and of sent messages, it keeps the first of each kind.
const found = { VIEW_ALL, VIEW_PUBLIC, socket: {}, sent: {}, called: {} };

class Socket {
  static OPEN = 1;
  static latest;
  readyState = Socket.OPEN;

  constructor(url, subprotocol) {
    Object.assign(found.socket, { url, subprotocol });
    Socket.latest = this;
  }

  send(bytes) {
    if (bytes[0] !== 0) return (found.socket.datagramChannel = bytes[0]);
    // A client is free to choose the tick that it aims at.
    const message = { ...decode(bytes.subarray(1)), tick: undefined };
    return (found.sent[message.type] ??= message);
  }

  close() {}
}

// Members that a release lacks are left out of the output, where a comparison finds them gone.
function useEveryCall({ schema }) {
  const order = schema.types.find(({ role }) => role === ORDER_ROLE);
  client.hold({});
  found.ordered = order && client.order(order.name);
  found.pending = [client.held.pending.length, client.orders.pending.length];
  client.watch(VIEW_ALL);
  client.inspect(true);
  client.steer("seek", 20);
  client.examine?.(true, { slot: 1, generation: 2 });
  client.setArea?.({ left: -1, top: -2, right: 3.5, bottom: 4, most: 5 });
}

globalThis.WebSocket = Socket;
const client = new Client("ws://127.0.0.1/ws", {
  room: "final",
  name: "Zoë",
  token: "a token",
  spectate: true,
  ownTimeline: true,
  resume: Uint8Array.of(1, 2),
  area: { left: 0, top: 0, right: 1, bottom: 1 },
  onWelcome(match) {
    found.called.onWelcome ??= pick(match, MATCH);
    useEveryCall(match);
  },
  onUpdate: () => (found.called.onUpdate ??= client.tick),
  onStatus: () => (found.called[`onStatus ${client.link} ${client.phase}`] = true),
  onPresence: (id, how) => (found.called[`onPresence ${how}`] ??= id),
  onNotice: (type, value, tick) => (found.called.onNotice ??= [type.name, value, tick]),
  onWarning: (text) => (found.called.onWarning ??= text),
});

Socket.latest.onopen();
for (const line of readFileSync(transcript, "utf8").trim().split("\n")) {
  const [, direction, channel, hex] = line.split(" ");
  const frame = Uint8Array.from([Number(channel), ...Buffer.from(hex, "hex")]);
  if (direction === "down") Socket.latest.onmessage?.({ data: frame.buffer });
  await Promise.resolve(); // The library sends orders from a microtask.
}

const { mirror } = client.match;
const table = (tick) => {
  const { count, columns, slots, generations, enabled } = mirror.table(component, [field], tick);
  const first = (column) => [...column.slice(0, Math.min(count, 3))];
  const rows = { slots: first(slots), generations: first(generations), enabled: first(enabled) };
  return { count, columns: columns.map(first), ...rows };
};
const { entities, ...rest } = mirror.toJSON();
found.client = { ...pick(client, CLIENT), roundTripMs: typeof client.roundTripMs };
found.mirror = {
  ...pick(mirror, "tick exact entityCount"),
  stats: kinds(mirror.stats),
  toJSON: { entities: entities.slice(0, 3), ...rest },
  entity: mirror.entity(entities.at(-1).id),
  singleton: Object.keys(rest.singletons).map((name) => mirror.singleton(name)),
  seats: mirror.seats(),
  table: table(),
  interpolated: table(mirror.tick - 0.5),
};
client.leave();
found.left = client.link;

const plain = (_, value) =>
  ArrayBuffer.isView(value) ? [...value] : typeof value === "bigint" ? `${value}` : value;
console.log(JSON.stringify(found, plain));
