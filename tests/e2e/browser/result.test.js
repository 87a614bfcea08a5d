import assert from "node:assert/strict";
import test from "node:test";
import { Role, Shape } from "../../../client/web/lib/schema.js";
import { describeResult } from "../../../client/web/page/result.js";

function describe(hints, result, player = 0, names = []) {
  const member = (name) => ({ name, hint: hints[name], names, shape: Shape.SINGLE, audience: 0 });
  const schema = { types: [{ role: Role.RESULT, members: Object.keys(result).map(member) }] };
  const teamName = (team) => ["Blue", "Red"][team];
  const stage = { names: ["Ada", "Bob"], team: player < 0 ? -1 : 1, teamName };
  const { headline, details } = describeResult({ schema, player }, result, stage);
  return [headline, ...details].join(" | ").replace(/[\u2068\u2069]/g, "");
}

test("a result names its winner", () => {
  const hints = { winner: "winner", score: "score" };
  assert.equal(describe(hints, { winner: 1, score: 30 }), "Bob wins with 30");
  assert.equal(describe(hints, { winner: 0 }), "You win");
  assert.equal(describe(hints, { winner: -1, score: 0 }, -1), "Nobody wins");
  assert.equal(
    describe(hints, { winner: 5, score: [3, 2, 0] }),
    "Player 5 wins | score: Ada 3, Bob 2",
  );
});

test("a result names a team, which may be an enum's value", () => {
  const hints = { won: "winner by=team none=draw", goals: "score by=team" };
  const names = ["blue", "red", "draw"];
  assert.equal(describe(hints, { won: 0, goals: [3, 1] }), "Blue wins | goals: Blue 3, Red 1");
  assert.equal(describe(hints, { won: "red" }, 0, names), "You win");
  assert.equal(describe(hints, { won: "red" }, -1, names), "Red wins");
  assert.equal(describe(hints, { won: "draw" }, 0, names), "Nobody wins");
});

test("a result without hints is listed", () => {
  assert.equal(describe({}, { best_lap: 1234.5, laps: [1, 2] }), " | best lap 1,234.5 | laps 1, 2");
});
