// The parts of the browser library and the page that need no browser.
import assert from "node:assert/strict";
import test from "node:test";
import { HeldInput, Orders } from "../../../client/web/lib/inputs.js";
import { decode, encode } from "../../../client/web/lib/msgpack.js";
import { Flag, Kind, Role, Shape } from "../../../client/web/lib/schema.js";
import { decodeSchema, pack, unpack } from "../../../client/web/lib/schema.js";
import { Bindings } from "../../../client/web/page/bindings.js";
import { Hint, fieldsIn } from "../../../client/web/page/hints.js";
import { Looks } from "../../../client/web/page/looks.js";
import { Scene } from "../../../client/web/page/scene.js";
import { schemaBytes } from "./schemas.js";

const bytesOf = (hex) => Uint8Array.from(Buffer.from(hex.replaceAll(" ", ""), "hex"));

test("MessagePack reads every form, and refuses what is cut short or too long", () => {
  const forms = [
    ["7f", 127],
    ["e0", -32],
    ["cc ff", 255],
    ["d1 ff00", -256],
    ["ce ffffffff", 2 ** 32 - 1],
    ["cf ffffffffffffffff", 2n ** 64n - 1n],
    ["d3 ffffffffffffffff", -1],
    ["ca 3fc00000", 1.5],
    ["d9 02 c3a9", "é"],
    ["c5 0001 07", Uint8Array.of(7)],
    ["dc 0002 c2 c0", [false, null]],
    ["de 0001 a1 61 c3", { a: true }],
    ["92 d5 01 0000 05", [null, 5]],
  ];
  for (const [hex, value] of forms) {
    assert.deepEqual(decode(bytesOf(hex)), value);
    assert.throws(() => decode(bytesOf(hex).slice(0, -1)), RangeError);
    assert.throws(() => decode(bytesOf(`${hex}00`)), RangeError);
  }
  assert.throws(() => decode(bytesOf("dd 10000000")), RangeError);
  assert.throws(() => decode(bytesOf(`${"91".repeat(99)}00`)), RangeError);
  const message = {
    type: "é",
    tick: 2 ** 48,
    view: -2,
    far: -300,
    on: false,
    value: bytesOf("0102"),
  };
  assert.deepEqual(decode(encode({ ...message, absent: undefined })), message);
});

test("values pack to the documented bytes, within their ranges", () => {
  const [type] = decodeSchema(
    schemaBytes([
      { name: "level", kind: Kind.I16, range: [5, 9] },
      { name: "x", kind: Kind.FIXED },
      { name: "big", kind: Kind.U64 },
      { name: "ratio", kind: Kind.F32 },
      { name: "units", kind: Kind.ENTITY, shape: Shape.LIST, capacity: 2 },
      { name: "note", kind: Kind.U8, shape: Shape.TEXT, capacity: 2 },
    ]),
  ).types;
  const value = {
    level: 7,
    x: -0.1,
    big: "18446744073709551615",
    ratio: 0.1,
    units: ["5v2"],
    note: "é",
  };
  const packed =
    "0700 66e6ffff ffffffffffffffff cdcccc3d 01000000 0500000002000000 0000000000000000 c3a900";
  assert.deepEqual(pack(type, value), bytesOf(packed));
  assert.deepEqual(unpack(type, bytesOf(packed)), value);
  assert.equal(unpack(type, pack(type, {})).level, 5);
  assert.equal(unpack(type, pack(type, { level: 70000 })).level, 9);
  assert.throws(() => pack(type, { note: "aé" }), /2 bytes of UTF-8 at most/);
  assert.throws(() => pack(type, { levle: 1 }), /no field "levle"/);
  assert.throws(() => pack(type, { ratio: 1e300 }), /finite/);
  assert.throws(() => pack(type, { units: ["1v1", "2v1", "3v1"] }), /2 items at most/);
  assert.throws(() => decodeSchema(schemaBytes([{ name: "self", kind: Kind.STRUCT }])), /nested/);
});

test("orders keep to the window, and are sent again with their own numbers", () => {
  const orders = new Orders();
  for (let i = 0; i < 6; i++) orders.add(i, new Uint8Array(64 << 10), 9);
  const send = () => orders.takeSendable().map(({ id, sequence }) => [id, sequence]);
  assert.deepEqual(send(), [
    [0, 1],
    [1, 2],
    [2, 3],
    [3, 4],
  ]);
  assert.deepEqual(send(), []);
  orders.confirm(1);
  assert.deepEqual(send(), [[4, 5]]);
  orders.restart(3);
  assert.deepEqual(send(), [
    [3, 4],
    [4, 5],
    [5, 6],
  ]);
});

test("a held input is sent when it changes, and again on a new connection", () => {
  const held = new HeldInput();
  assert.deepEqual(
    [1, 1, 2].map((byte) => held.set(Uint8Array.of(byte), 5)),
    [true, false, true],
  );
  held.confirm(2);
  assert.deepEqual(held.pending, []);
  held.restart();
  assert.deepEqual(held.pending, [{ sequence: 1, tick: 0, value: Uint8Array.of(2) }]);
});

test("hints have a role, words, lists and quoted text", () => {
  const hint = new Hint('look  paint size=1,2 text="a b=c" per=x');
  assert.deepEqual([hint.role, hint.has("paint"), hint.list("size")], ["look", true, ["1", "2"]]);
  assert.deepEqual([hint.text("text"), hint.has("b"), hint.number("per", 1)], ["a b=c", false, 1]);
  assert.equal(new Hint("view=4 follow").role, "");
});

test("keys and the pointer fill the held input, with or without hints", () => {
  const bindings = new Bindings(
    decodeSchema(
      schemaBytes([
        { name: "move_x", kind: Kind.I8 },
        { name: "thrust", kind: Kind.FIXED, range: [-32768, 65536], hint: "axis less=q more=e" },
        { name: "aim", kind: Kind.U8, hint: "aim per=256" },
      ]),
    ),
  );
  const held = (keys, x, y) =>
    bindings.heldValue({ isDown: (key) => keys.includes(key), stick: { x: 0, y: 0 }, aim: { x, y } });
  assert.deepEqual(held(["left", "q"], 0, -1), { move_x: -1, thrust: -0.5, aim: 192 });
  assert.deepEqual(held(["a", "d", "e"], 1, -0.001), { move_x: 0, thrust: 1, aim: 0 });
});

test("the page asks for no field of a hidden type", () => {
  const count = (flags) => {
    const bytes = schemaBytes([{ name: "seat", kind: Kind.U8 }], { role: Role.COMPONENT, flags });
    return fieldsIn(decodeSchema(bytes), Role.COMPONENT).length;
  };
  assert.deepEqual([count(0), count(Flag.HIDDEN)], [1, 0]);
});

test("an entity whose size only its owner gets is drawn at the usual size", () => {
  const fields = ["x", "y", "size"].map((name) => ({ name, kind: Kind.U8, hint: name }));
  const looks = new Looks(decodeSchema(schemaBytes(fields, { role: Role.COMPONENT })));
  const values = { x: [1, 2], y: [1, 2], size: [3, NaN] };
  const rows = { count: 2, slots: [0, 1], generations: [1, 1], enabled: [1, 1] };
  const table = (_, paths) => ({ ...rows, columns: paths.map((path) => values[path]) });
  const scene = new Scene();
  looks.fill({ scene, mirror: { entityCount: 2, table }, viewer: 0, names: [] });
  assert.deepEqual([scene.radius[0], scene.radius[1]], [3, 0.5]);
});

test("an entity glides, but not across a jump, a seek or a reused slot", () => {
  const sceneOf = (places, before, ticks, nowMs) => {
    const scene = new Scene();
    scene.clear(places.length);
    places.forEach(([generation, x], slot) => scene.add(slot, generation, x, 0));
    scene.takeOver(before, ticks, nowMs);
    scene.advance(nowMs + 20);
    return scene;
  };
  const first = sceneOf(
    [
      [1, 0],
      [1, 0],
      [1, 0],
    ],
    new Scene(),
    1,
    33,
  );
  const second = sceneOf(
    [
      [1, 1],
      [1, 50],
      [2, 1],
    ],
    first,
    1,
    66,
  );
  assert(second.shownX(0) > 0 && second.shownX(0) < 1);
  assert.deepEqual([second.shownX(1), second.shownX(2)], [50, 1]);
  assert.equal(sceneOf([[1, 2]], second, 0, 99).shownX(0), 2);
});

test("a jump mark decides what glides, however far it moves", () => {
  const sceneOf = (places, before, nowMs) => {
    const scene = new Scene();
    scene.clear(places.length);
    for (const [slot, [x, jumps]] of places.entries()) {
      scene.add(slot, 1, x, 0);
      scene.jumps[slot] = jumps;
    }
    scene.takeOver(before, 1, nowMs);
    scene.advance(nowMs + 20);
    return scene;
  };
  const still = [0, 0];
  const [warped, fast] = [
    [1, 1],
    [50, 0],
  ];
  const second = sceneOf([warped, fast], sceneOf([still, still], new Scene(), 33), 66);
  assert.equal(second.shownX(0), 1);
  assert(second.shownX(1) > 0 && second.shownX(1) < 50);
});
