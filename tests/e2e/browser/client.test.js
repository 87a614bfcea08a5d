// The browser library's client, against a server that the test plays by hand.
import assert from "node:assert/strict";
import test from "node:test";
import { Client } from "../../../client/web/lib/client.js";
import { decode, encode } from "../../../client/web/lib/msgpack.js";
import { Kind, Role } from "../../../client/web/lib/schema.js";
import { schemaBytes } from "./schemas.js";

class Socket {
  static OPEN = 1;
  static latest;
  readyState = Socket.OPEN;
  /** The control messages that the client has sent. */
  heard = [];

  constructor() {
    Socket.latest = this;
  }

  send(bytes) {
    if (bytes[0] === 0) this.heard.push(decode(bytes.subarray(1)));
  }

  close() {}

  deliver(...bytes) {
    this.onmessage({ data: Uint8Array.from(bytes).buffer });
  }

  say(message) {
    this.deliver(0, ...encode(message));
  }

  welcome(changes = {}) {
    const schema = schemaBytes([{ name: "volume", kind: Kind.U8 }], { role: Role.ORDER });
    const usual = { protocol: 1, room: "main", schema, player: 0, tick_rate: 30, last_order: 0 };
    this.onopen();
    this.say({ type: "welcome", ...usual, ...changes });
  }
}

globalThis.WebSocket = Socket;

function connect(context, options) {
  const client = new Client("ws://127.0.0.1/ws", options);
  context.after(() => client.leave());
  return [client, Socket.latest];
}

test("what a later server adds is passed over", (context) => {
  const [client, server] = connect(context);
  server.welcome({ new: true });
  server.say({ type: "phase", phase: "paused", tick: 0 });
  server.deliver(1, 0x10, 0, 0, 5);
  server.say({ type: "new" });
  server.say({ type: "phase", phase: "new", tick: 0 });
  server.deliver(1, 0x18, 0, 0, 6);
  server.deliver(1, 0x40);
  server.deliver(2, 0x10, 0, 0, 7);
  assert.deepEqual([client.link, client.phase, client.tick], ["open", "paused", 5]);
  server.deliver(1, 0x10);
  assert.deepEqual([client.link, client.farewell.code], ["closed", "malformed"]);
});

function rewindingGame(role) {
  const rewind = { name: "rewind", kind: Kind.FIXED, range: [0, 15 * 65536], rewind: true };
  return { schema: schemaBytes([rewind, { name: "fire", kind: Kind.BOOL }], { role }) };
}

/** The moment that an input says its player saw. */
function momentOf({ tick, value }) {
  return tick - new DataView(value.buffer, value.byteOffset).getInt32(0, true) / 65536;
}

test("a held input says which moment was drawn, within the game's bound", (context) => {
  const [client, server] = connect(context);
  server.welcome(rewindingGame(Role.INPUT));
  server.deliver(1, 0x10, 0, 0, 100);
  client.hold({ fire: true });
  client.drawnTick = 97.25;
  client.hold({ fire: true });
  client.hold({ fire: false });
  client.drawnTick = 3;
  client.hold({ fire: true });
  assert.deepEqual(client.held.pending.map(momentOf), [100, 97.25, 101 - 15]);

  // Once it is confirmed, the same value is sent again only if the lag has changed.
  server.deliver(1, 0x12, 1, 0, 101, 3);
  client.hold({ fire: true });
  assert.deepEqual(client.held.pending, []);
  client.drawnTick = 99.5;
  client.hold({ fire: true });
  assert.deepEqual(client.held.pending.map(momentOf), [99.5]);
});

test("an order says which moment was drawn", (context) => {
  const [client, server] = connect(context);
  server.welcome(rewindingGame(Role.ORDER));
  server.deliver(1, 0x10, 0, 0, 100);
  client.drawnTick = 98.5;
  client.order("Pad", { fire: true });
  assert.deepEqual(client.orders.pending.map(momentOf), [98.5]);
});

test("a welcome of another protocol is refused with both versions", (context) => {
  const [client, server] = connect(context);
  server.welcome({ protocol: 2 });
  assert.deepEqual([client.link, client.match, client.farewell.code], ["closed", null, "protocol"]);
  assert.match(client.farewell.reason, /version 2.* 1/);
});

test("a room that comes back with another game is refused", async (context) => {
  const [client, server] = connect(context);
  server.welcome();
  server.onclose();
  while (Socket.latest === server) await new Promise((resolve) => setTimeout(resolve, 20));
  Socket.latest.welcome({ schema: schemaBytes([]) });
  assert.deepEqual([client.link, client.farewell.code], ["closed", "game"]);
});

test("a callback's own error is not blamed on the server", (context) => {
  const [client, server] = connect(context, { onWarning: () => new Array(-1) });
  server.welcome();
  assert.throws(() => server.say({ type: "warning", code: "view", text: "" }), RangeError);
  assert.equal(client.link, "open");
});

test("an order given just before leaving is sent", (context) => {
  const [client, server] = connect(context);
  server.welcome();
  server.say({ type: "seated", resume: Uint8Array.of(1) });
  client.order("Pad", { volume: 1 });
  client.leave();
  assert.deepEqual(
    server.heard.map(({ type }) => type),
    ["hello", "order", "leave"],
  );
});

test("an option that is null is left out", (context) => {
  const [, server] = connect(context, { room: null, name: null, token: null, resume: null });
  server.onopen();
  assert.deepEqual(server.heard, [{ type: "hello", protocol: 1, name: "", notices_from: 0 }]);
});
