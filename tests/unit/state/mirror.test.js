// The browser library's mirror must make of a transcript exactly what the C mirror did.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";

import { Mirror } from "../../../client/web/lib/mirror.js";
import { decodeSchema } from "../../../client/web/lib/schema.js";

const bytesOf = (hex) => Uint8Array.from(Buffer.from(hex, "hex"));

function transcript(seed) {
  const text = execFileSync(process.argv[2], [seed], { encoding: "utf8", maxBuffer: 1 << 26 });
  const [{ schema }, ...lines] = text.trimEnd().split("\n").map(JSON.parse);
  return { schema: decodeSchema(bytesOf(schema)), lines };
}

function assertTable(mirror, entities, name, paths, expected) {
  const table = mirror.table(name, paths);
  const rows = Array.from({ length: table.count }, (_, row) => [
    `${table.slots[row]}v${table.generations[row]}`,
    table.enabled[row] === 1,
    ...table.columns.map((column) => column[row]),
  ]);
  const holders = entities.filter((entity) => entity[name]);
  const wanted = (each) => [each.id, !each.disabled?.includes(name), ...expected(each[name])];
  assert.deepEqual(rows, holders.map(wanted));
}

function assertView(mirror, view) {
  assert.deepEqual(mirror.toJSON(), view);
  assert.equal(mirror.entityCount, view.entities.length);
  const check = assertTable.bind(null, mirror, view.entities);
  check("Body", ["x", "y"], ({ x, y }) => [x, Math.round(y * 65536) / 65536]);
  check("Marked", [], () => []);
  check("Purse", ["player"], ({ player }) => [player]);
  check("Cargo", ["crates.0", "crates.149"], ({ crates }) => [crates[0], crates[149]]);
  check("Stall", ["glow", "heat", "mood", "takings", "partner", "wares.count"], (stall) => [
    Math.fround(stall.glow),
    stall.heat,
    stall.mood,
    Number(stall.takings),
    parseInt(stall.partner),
    stall.wares.length,
  ]);
  const gold = mirror.table("Purse", ["gold"]).columns[0];
  view.entities
    .filter((entity) => entity.Purse)
    .forEach(({ Purse }, row) => {
      if (Purse.gold === undefined) assert.ok(Number.isNaN(gold[row]));
      else assert.ok(Math.abs(gold[row] - Number(Purse.gold)) <= Math.abs(gold[row]) * 1e-15);
    });
}

for (let seed = 1; seed <= 6; seed++) {
  test(`results, callbacks, acks and views match on bad network ${seed}`, () => {
    const { schema, lines } = transcript(seed);
    const heard = [];
    const mirror = new Mirror(schema, {
      onPresence(id, presence) {
        assert.ok(mirror.entity(id).Body);
        heard.push([id, presence]);
      },
    });
    for (const line of lines) {
      if (line.view) assertView(mirror, line.view);
      if (line.ack) assert.deepEqual(mirror.ack(), bytesOf(line.ack));
      if (!line.result) continue;
      const result = mirror.apply(bytesOf(line.datagram));
      assert.deepEqual([result, mirror.tick, mirror.exact], [line.result, line.tick, line.exact]);
      assert.deepEqual(heard.splice(0).sort(), line.heard.sort());
    }
    assert.ok(mirror.exact && mirror.stats.mismatches > 0 && mirror.stats.ignored > 0);
    const count = mirror.entityCount;
    mirror.reset();
    assert.equal(heard.filter(([, presence]) => presence === "left").length, count);
    assert.deepEqual(mirror.toJSON(), { entities: [], singletons: {}, seats: [] });
  });
}

test("a table at a past moment lies between the ticks around it", () => {
  const { schema, lines } = transcript(0);
  const mirror = new Mirror(schema);
  const xs = (tick) => {
    const { count, slots, generations, columns } = mirror.table("Body", ["x"], tick);
    const entry = (_, row) => [`${slots[row]}v${generations[row]}`, columns[0][row]];
    return new Map(Array.from({ length: count }, entry));
  };
  const history = new Map();
  for (const line of lines.filter((each) => each.result)) {
    mirror.apply(bytesOf(line.datagram));
    if (mirror.exact) history.set(mirror.tick, xs());
  }
  let moved = 0;
  for (let tick = mirror.tick - 30; tick < mirror.tick; tick++) {
    for (const [id, x] of xs(tick + 0.25)) {
      const [from, to] = [history.get(tick).get(id), history.get(tick + 1).get(id)];
      if (from === undefined) continue;
      assert.equal(x, from + (to - from) / 4);
      moved += from !== to;
    }
  }
  assert.ok(moved > 1000);
  assert.deepEqual(xs(mirror.tick + 5), xs());
  assert.throws(() => mirror.table("Body", ["secret"]), /sends no field "secret"/);
  assert.throws(() => mirror.table("Fog", []), /sends no component "Fog"/);
});
