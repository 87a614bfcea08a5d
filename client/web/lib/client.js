// A thin client over WebSocket: joins a room, keeps a mirror, sends inputs, and returns to its seat
// when the link drops. docs/javascript.md shows its use.
import { AREA_INTERVAL_MS, areaKeys } from "./area.js";
import { MalformedError, Reader, Writer, decodeText, encodeText } from "./bytes.js";
import { DataReceiver } from "./data.js";
import { HeldInput, Orders, rewindOf, withRewind } from "./inputs.js";
import { hex, inspectionOf, matchOf, standingOf } from "./messages.js";
import { Mirror } from "./mirror.js";
import { decode, encode } from "./msgpack.js";
import { readFields } from "./replay.js";
import { Role, decodeSchema, pack, unpack } from "./schema.js";

/** @import { Area } from "./area.js" */
/** @import { FlatMap } from "./msgpack.js" */
/** @import { Fields, Outline, Verdict } from "./replay.js" */
/** @import { Layout, Schema } from "./schema.js" */

/** @typedef {import("./replay.js").Timeline} Timeline */

/**
 * @typedef {object} Inspection
 * @property {number} tick
 * @property {string | null} hash null where the room withholds it
 * @property {{name: string, ns: number}[]} systems
 */

/**
 * @typedef {object} Match what a welcome brings. A reconnect replaces it.
 * @property {string} room
 * @property {Schema} schema
 * @property {Mirror} mirror
 * @property {number} player the seat, or -1 for a spectator
 * @property {number} tickRate
 * @property {number} delayMs
 * @property {boolean} waits
 * @property {boolean} reveals
 * @property {boolean} replay
 */

/**
 * @typedef {object} Options
 * @property {string} [room]
 * @property {string} [name]
 * @property {string} [token]
 * @property {boolean} [spectate]
 * @property {boolean} [ownTimeline] in a replay
 * @property {Area} [area] as for `setArea`, from the first update on
 * @property {Uint8Array} [resume] an earlier client's `resumeToken`
 * @property {typeof WebSocket} [WebSocket] a class to use in place of the global one
 * @property {(match: Match) => void} [onWelcome]
 * @property {() => void} [onUpdate] the mirror has changed
 * @property {() => void} [onStatus] the link, the phase, the view or the timeline has changed
 * @property {(layout: Layout, value: Record<string, any>, tick: number) => void} [onNotice]
 * @property {(id: string, presence: string) => void} [onPresence]
 * @property {(text: string) => void} [onWarning]
 */

export const VIEW_PUBLIC = -1;
export const VIEW_ALL = -2;

const PROTOCOL = 1;
const [CONTROL, DATAGRAM] = [0, 1];
// The first byte of a datagram. An update's has a bit for each optional field.
const [UPDATE, HAS_ECHO, HAS_HELD, HAS_ORDER, REPORT] = [0x10, 1, 2, 4, 0x20];
const BEAT_MS = 250;
// Silence is counted in timer callbacks and not in elapsed time, so a page that the browser froze
// does not drop a good link.
const SILENT_BEATS = 16;
const CONNECTING_BEATS = 60;
const RETRY_FOR_MS = 60000;

export class Client {
  /** @type {"connecting" | "open" | "reconnecting" | "closed"} */
  link = "connecting";
  /** Why the link is closed or was last lost: a bye's code, or "lost". */
  farewell = { code: "", reason: "" };
  /** @type {Match | null} */
  match = null;
  /** @type {"waiting" | "running" | "paused" | "ended"} */
  phase = "waiting";
  /** @type {{players: number, needed: number} | null} While a room waits, if the server says. */
  waiting = null;
  /** @type {{tick: number, hash: string, reason: string, result: unknown} | null} */
  outcome = null;
  /** @type {Timeline | null} */
  timeline = null;
  /** @type {Outline | null} */
  outline = null;
  /** @type {Verdict | null} */
  verdict = null;
  /** @type {Fields | null} */
  fields = null;
  /** @type {Inspection | null} */
  inspection = null;
  /** @type {Uint8Array | undefined} */
  resumeToken;
  /** A seat, VIEW_PUBLIC or VIEW_ALL. */
  view = VIEW_PUBLIC;
  /** The tick of the newest update. */
  tick = 0;
  /** @type {number | null} The moment on screen, for lag compensation. Null is `tick`. */
  drawnTick = null;
  /** Only the C client of wasm.js predicts. */
  predicting = false;
  /** One in this many of the area's entities is sent. 0 while the server applies no area. */
  sampling = 0;
  roundTripMs = NaN;
  bytesReceived = 0;
  held = new HeldInput();
  orders = new Orders();

  #url;
  #options;
  #Socket;
  /** @type {WebSocket | null} */
  #socket = null;
  #timer;
  #silentBeats = 0;
  #lostAtMs = 0;
  #retries = 0;
  #seated = false;
  #inspecting = false;
  /** @type {FlatMap | null} */
  #examination = null;
  /** @type {number | null} */
  #wantedView = null;
  /** @type {FlatMap} */
  #area = {};
  #sentArea = "{}";
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #areaTimer;
  #through = 0;
  #noticesFrom = 1;
  /** @type {string | undefined} The first welcome's schema. */
  #schemaText;
  /** @type {DataReceiver | null} */
  #dataReceiver = null;

  /**
   * @param {string | URL} url such as ws://localhost:7780/ws
   * @param {Options} [options]
   */
  constructor(url, options = {}) {
    this.#url = url;
    this.#options = options;
    this.#Socket = options.WebSocket ?? WebSocket;
    this.resumeToken = options.resume;
    this.#area = areaKeys(options.area ?? null);
    this.#connect();
    this.#timer = setInterval(() => this.#beat(), BEAT_MS);
  }

  /** The match's data by type name. It comes before the first update, and is null until then. */
  get data() {
    return this.#dataReceiver?.values ?? null;
  }

  /**
   * Holds a value of the game's input type until the next call. A spectator's is ignored.
   * @param {Record<string, any>} value
   */
  hold(value) {
    const layout = this.match?.schema.types.find((type) => type.role === Role.INPUT);
    if (!layout || this.match?.player === -1) return;
    // A rewind counts back from a tick, so an input that has one cannot be aimed at tick 0.
    const soonest = layout.members.some(({ isRewind }) => isRewind) ? this.#reachableTick() : 0;
    const tick = this.match?.waits ? this.#through + 1 : soonest;
    if (this.held.set(pack(layout, value), tick, this.#rewind(layout, tick))) this.#report();
  }

  /**
   * Sends an order, exactly once. Those given together land in one tick, budget allowing.
   * False if this client has no seat, or too many are waiting.
   * @param {string} name
   * @param {Record<string, any>} [value]
   */
  order(name, value = {}) {
    if (!this.match || this.match.player < 0 || this.link === "closed") return false;
    const layout = this.match.schema.types.find((type) => type.name === name);
    if (layout?.role !== Role.ORDER) throw new TypeError(`the game has no order "${name}"`);
    const tick = this.#reachableTick() + 1;
    const packed = withRewind(pack(layout, value), this.#rewind(layout, tick));
    const added = this.orders.add(layout.id, packed, tick);
    queueMicrotask(() => this.#sendOrders());
    return added;
  }

  /** @param {number} view for a spectator: a seat, VIEW_PUBLIC or VIEW_ALL */
  watch(view) {
    this.#wantedView = view;
    this.#tell({ type: "view", view });
  }

  /**
   * Asks for only the entities in a box, the player's own, and those with no position. It may be
   * called on every frame.
   * @param {Area | null} area null for the whole view
   */
  setArea(area) {
    this.#area = areaKeys(area);
    this.#sendArea();
  }

  /** @param {boolean} on whether to keep `inspection` current */
  inspect(on) {
    this.#inspecting = on;
    this.#tell({ type: "inspect", on });
  }

  /**
   * @param {boolean} on whether a replay is to keep `fields` current
   * @param {{slot: number, generation?: number} | null} [entity] whose fields to include
   */
  examine(on, entity) {
    const { slot, generation } = entity ?? {};
    this.#examination = { type: "examine", on, entity: Boolean(entity), slot, generation };
    this.#tell(this.#examination);
  }

  /**
   * @param {"play" | "pause" | "speed" | "step" | "seek"} action
   * @param {number} [value]
   */
  steer(action, value) {
    this.#tell({ type: "steer", action, value });
  }

  /** Gives up the seat. */
  leave() {
    this.#sendOrders();
    this.#tell({ type: "leave" });
    this.#close("left", "You left the room.");
  }

  #connect() {
    const socket = (this.#socket = new this.#Socket(this.#url, "lockstep"));
    socket.binaryType = "arraybuffer";
    this.#silentBeats = 0;
    const { room, name, token, spectate } = this.#options;
    const hello = {
      type: "hello",
      protocol: PROTOCOL,
      room,
      token,
      spectate,
      own_timeline: this.#options.ownTimeline,
      name: decodeText(encodeText(name ?? "", 31)),
      resume: this.resumeToken,
      notices_from: this.match ? this.#noticesFrom : 0,
      ...this.#area,
    };
    this.#sentArea = JSON.stringify(this.#area);
    socket.onopen = () => this.#send(CONTROL, encode(hello));
    socket.onclose = () => this.#lose("lost", "The server does not answer.");
    socket.onmessage = (event) => this.#receive(new Uint8Array(event.data));
  }

  #dropSocket() {
    if (this.#socket) Object.assign(this.#socket, { onopen: null, onclose: null, onmessage: null });
    this.#socket?.close();
    this.#socket = null;
    this.#seated = false;
  }

  /**
   * @param {string} code
   * @param {string} reason
   */
  #close(code, reason) {
    clearInterval(this.#timer);
    clearTimeout(this.#areaTimer);
    this.#dropSocket();
    [this.link, this.farewell] = ["closed", { code, reason }];
    this.#options.onStatus?.();
  }

  /**
   * @param {string} code
   * @param {string} reason
   */
  #lose(code, reason) {
    if (this.link === "open") [this.#lostAtMs, this.#retries] = [performance.now(), 0];
    if (!this.match || this.phase === "ended" || performance.now() - this.#lostAtMs > RETRY_FOR_MS)
      return this.#close(code, reason);
    this.#dropSocket();
    [this.link, this.farewell, this.#silentBeats] = ["reconnecting", { code, reason }, 0];
    this.#retries++;
    this.#options.onStatus?.();
  }

  #beat() {
    this.#silentBeats++;
    if (!this.#socket) {
      if (this.#silentBeats >= Math.min(this.#retries, 8)) this.#connect();
    } else if (this.#silentBeats > (this.link === "open" ? SILENT_BEATS : CONNECTING_BEATS)) {
      this.#lose("lost", "The server does not answer.");
    } else {
      this.#report();
    }
  }

  /**
   * @param {number} channel
   * @param {Uint8Array} bytes
   */
  #send(channel, bytes) {
    if (this.#socket?.readyState === this.#Socket.OPEN)
      this.#socket.send(new Writer().put([channel]).put(bytes).finish());
  }

  /** @param {FlatMap} message */
  #tell(message) {
    if (this.link === "open") this.#send(CONTROL, encode(message));
  }

  /** The first tick that a message sent now will probably be in time for. */
  #reachableTick() {
    const ahead = Math.ceil(((this.roundTripMs || 0) * (this.match?.tickRate ?? 0)) / 1000);
    return Math.max(this.tick + ahead + 1, this.#through);
  }

  /**
   * @param {Layout} layout
   * @param {number} tick that the input is aimed at
   */
  #rewind(layout, tick) {
    return rewindOf(layout, tick - (this.drawnTick ?? this.tick));
  }

  #sendArea() {
    const text = JSON.stringify(this.#area);
    if (this.#areaTimer || this.link !== "open" || text === this.#sentArea) return;
    this.#tell({ type: "area", ...this.#area });
    this.#sentArea = text;
    this.#areaTimer = setTimeout(() => {
      this.#areaTimer = undefined;
      this.#sendArea();
    }, AREA_INTERVAL_MS);
  }

  #sendOrders() {
    if (!this.#seated) return;
    for (const { sequence, tick, id, value } of this.orders.takeSendable())
      this.#tell({ type: "order", sequence, tick, id, value });
  }

  #report() {
    if (this.link !== "open" || !this.match) return;
    const { waits, mirror } = this.match;
    const [changes, stamp] = [this.held.pending, Math.floor(performance.now())];
    if (waits) this.#through = this.#reachableTick();
    const due = this.orders.pending.findLast(
      ({ sequence, tick }) => sequence && tick <= this.#through,
    );
    const out = new Writer().put([REPORT + changes.length, stamp & 0xff, (stamp >> 8) & 0xff]);
    out.varint(this.#through).varint(waits && this.#seated ? (due?.sequence ?? 0) : 0);
    if (changes.length) out.varint(changes[0].sequence);
    for (const change of changes) out.varint(change.tick).put(change.value);
    if (mirror.ackDue) out.put(mirror.ack());
    this.#send(DATAGRAM, out.finish());
  }

  /** @param {Uint8Array} bytes */
  #receive(bytes) {
    this.#silentBeats = 0;
    this.bytesReceived += bytes.length;
    try {
      if (bytes[0] === CONTROL) this.#obey(decode(bytes.subarray(1)));
      else if (bytes[0] === DATAGRAM && this.link === "open" && this.match)
        this.#update(this.match.mirror, new Reader(bytes.subarray(1)));
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      this.#close("malformed", `The server sent a malformed message: ${error.message}.`);
    }
  }

  /**
   * @param {Mirror} mirror
   * @param {Reader} reader
   */
  #update(mirror, reader) {
    const flags = reader.u8();
    if ((flags & ~(HAS_ECHO | HAS_HELD | HAS_ORDER)) !== UPDATE) return;
    reader.u16(); // The serial number: a WebSocket neither loses nor reorders.
    const tick = reader.varint();
    if (flags & HAS_ECHO) {
      const sample = Math.max(((Math.floor(performance.now()) - reader.u16()) << 16) >> 16, 0);
      const mean = Number.isNaN(this.roundTripMs) ? sample : this.roundTripMs;
      this.roundTripMs = mean + (sample - mean) / 8;
    }
    if (flags & HAS_HELD) this.held.confirm(reader.varint());
    if (flags & HAS_ORDER) this.orders.confirm(reader.varint());
    const isNewTick = tick !== this.tick;
    this.tick = tick;
    this.#sendOrders();

    const result = reader.left ? mirror.apply(reader.take(reader.left)) : "ignored";
    if (result === "malformed") throw new MalformedError("its state cannot be read");
    if (isNewTick || (mirror.ackDue && mirror.updateFinished)) this.#report();
    if (result === "applied") this.#options.onUpdate?.();
  }

  /** @param {any} message */
  #welcome(message) {
    if (!(message.protocol >= 1 && message.protocol <= PROTOCOL)) {
      const versions = `protocol version ${message.protocol}, and this client ${PROTOCOL}`;
      return this.#close("protocol", `The server speaks ${versions}.`);
    }
    // Waiting inputs and the caller's own code depend on the first schema, so it must not change.
    const schemaText = message.schema.join();
    if (schemaText !== (this.#schemaText ??= schemaText))
      return this.#close("game", "The room now plays another version of the game.");
    const schema = decodeSchema(message.schema);
    this.match?.mirror.reset();
    const mirror = new Mirror(schema, { onPresence: this.#options.onPresence });
    this.match = matchOf(message, schema, mirror);
    [this.link, this.tick, this.#through] = ["open", 0, 0];
    if (message.player >= 0) this.view = message.player;
    this.held.restart();
    this.orders.restart(message.last_order);
    this.#fetchData(schema, message.data_size ?? 0, hex(message.data_hash));
    [this.timeline, this.verdict] = [null, null];
    this.sampling = 0;
    this.#sendArea();
    if (this.#inspecting) this.inspect(true);
    if (this.#examination) this.#tell(this.#examination);
    if (this.#wantedView !== null) this.watch(this.#wantedView);
    this.#options.onWelcome?.(this.match);
    this.#options.onStatus?.();
  }

  /**
   * @param {Schema} schema
   * @param {number} size
   * @param {string} hash
   */
  #fetchData(schema, size, hash) {
    if (this.#dataReceiver?.hash !== hash || this.#dataReceiver.size !== size)
      this.#dataReceiver = new DataReceiver(schema, size, hash);
    if (size) this.#tell({ type: "fetch", from: this.#dataReceiver.received });
  }

  /** @param {any} message */
  #obey(message) {
    switch (message?.type) {
      case "welcome":
        return this.#welcome(message);
      case "data":
        return this.#dataReceiver?.take(message.data);
      case "seated":
        [this.resumeToken, this.#seated] = [message.resume.slice(), true];
        this.#sendOrders();
        break;
      case "phase":
        Object.assign(this, standingOf(message));
        break;
      case "sampling":
        this.sampling = message.one_in ?? 0;
        break;
      case "view":
        this.view = message.view;
        break;
      case "timeline": {
        const { tick, speed, playing, verified, own = false, seeking = false } = message;
        const [firstTick, lastTick] = [message.first_tick, message.last_tick];
        const [hash, recordedHash] = [hex(message.hash), hex(message.recorded_hash)];
        const place = { tick, firstTick, lastTick, hash, recordedHash };
        this.timeline = { ...place, speed, playing, verified, own, seeking };
        break;
      }
      case "outline":
        this.outline = JSON.parse(message.json);
        break;
      case "verdict":
        this.verdict = JSON.parse(message.json);
        break;
      case "fields":
        this.fields = readFields(message);
        return;
      case "inspection":
        this.inspection = inspectionOf(message);
        return;
      case "notices":
        this.#noticesFrom = message.tick + 1;
        for (const { id, value } of message.notices) {
          const layout = this.match?.schema.types[id];
          if (layout) this.#options.onNotice?.(layout, unpack(layout, value), message.tick);
        }
        return;
      case "warning":
        return this.#options.onWarning?.(message.text);
      case "bye":
        return message.code === "slow" || message.code === "unavailable"
          ? this.#lose(message.code, message.reason)
          : this.#close(message.code, message.reason);
      default:
        return;
    }
    this.#options.onStatus?.();
  }
}
