"""`diff` names where two recordings, or two builds on one recording, first differ."""

import json

from faults import place
from harness import Case, module

BEFORE, AFTER = module("patched_before"), module("patched_after")
FAILING = module("patched_failing")
BUILDS = ["--game", BEFORE, "--against", AFTER]


class DiffTest(Case):
    def record(self, name, game, *flags, units=20, ticks=12):
        self.lockstep("run", "--game", game, "--set", f"units={units}", "--ticks", ticks,
                      "--keyframe-ticks", 8, "--record", name, *flags)

    def diff(self, *arguments, status=1):
        found = self.lockstep("diff", *arguments, "--json", status=status).last
        self.assertEqual(found["differs"], status == 1)
        return found

    def test_a_changed_rule_is_named_past_systems_that_only_moved(self):
        self.record("a.lsrec", BEFORE, "--bots", 2)
        found = self.diff("a.lsrec", *BUILDS)
        self.assertEqual(place(found), (6, "tire", "3v1", "Walker", "mood"))
        self.assertEqual((found["a"], found["b"]), (-6, -5))
        text = self.lockstep("diff", "a.lsrec", *BUILDS, status=1).stdout
        self.assertIn("tick 6, system `tire`, entity 3v1, `Walker.mood`: -6 in A, -5 in B\n", text)

    def test_a_system_that_one_build_lacks(self):
        self.record("a.lsrec", BEFORE, units=10)
        for builds in (BUILDS, ["--game", AFTER, "--against", BEFORE]):
            self.assertEqual(place(self.diff("a.lsrec", *builds)),
                             (9, "cheer", "5v1", "Walker", "energy"))

    def test_a_patch_that_changes_nothing(self):
        self.record("a.lsrec", BEFORE, units=4)
        self.assertEqual(self.diff("a.lsrec", *BUILDS, status=0)["tick"], 12)
        self.diff("a.lsrec", "--game", AFTER, status=0)

    def test_two_recordings_by_two_builds(self):
        self.record("a.lsrec", BEFORE)
        self.record("b.lsrec", AFTER)
        self.assertEqual(place(self.diff("a.lsrec", "b.lsrec", *BUILDS))[:3], (6, "tire", "3v1"))
        refused = self.lockstep("diff", "b.lsrec", "b.lsrec", "--game", BEFORE, status=2)
        self.assertIn("does not give its tick 6", refused.stderr)

    def test_without_the_other_build_a_keyframe_shows_the_field(self):
        self.record("a.lsrec", BEFORE)
        self.record("b.lsrec", AFTER)
        for arguments, side in ((["a.lsrec", "--game", AFTER], "a"),
                                (["a.lsrec", "b.lsrec", "--game", AFTER], "a"),
                                (["a.lsrec", "b.lsrec", "--game", BEFORE], "b")):
            found = self.diff(*arguments)
            self.assertEqual(place(found), (6, None, "3v1", "Walker", "mood"))
            self.assertEqual([found[key] for key in ("side", "keyframe", "a", "b")],
                             [side, 8, -8, -5])
        self.record("short.lsrec", BEFORE, ticks=7)
        self.assertEqual(place(self.diff("short.lsrec", "--game", AFTER)), (6, *[None] * 4))

    def test_two_recordings_with_other_inputs(self):
        for name, wind in (("a", 1), ("b", -1)):
            lines = [{"tick": 1, "player": 0, "input": {"x": 0}},
                     {"tick": 4, "player": 0, "input": {"x": wind}}]
            self.write("in.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
            self.record(f"{name}.lsrec", BEFORE, "--inputs", "in.jsonl")
        found = self.diff("a.lsrec", "b.lsrec", "--game", BEFORE)
        self.assertEqual([found[key] for key in ("tick", "system", "holder", "field", "given")],
                         [4, "inputs", "seat 0", "x", "inputs"])

    def test_other_starts_and_lengths(self):
        self.record("a.lsrec", BEFORE)
        self.record("seed.lsrec", BEFORE, "--seed", 2)
        self.record("units.lsrec", BEFORE, units=21)
        self.record("short.lsrec", BEFORE, ticks=5)
        for other, expected in (("seed", (0, "state", "seeds", None)),
                                ("units", (0, "state", "settings", None)),
                                ("short", (6, "length", None, "b"))):
            found = self.diff("a.lsrec", f"{other}.lsrec", "--game", BEFORE)
            keys = ("tick", "kind", "given", "side")
            self.assertEqual(tuple(found[key] for key in keys), expected)

    def test_a_step_that_fails_in_one_build_or_in_both(self):
        self.record("a.lsrec", BEFORE, units=4)
        for arguments, side in ((["--game", BEFORE, "--against", FAILING], "b"),
                                (["--game", FAILING, "--against", BEFORE], "a"),
                                (["--game", FAILING], "b")):
            found = self.diff("a.lsrec", *arguments)
            self.assertEqual([found[key] for key in ("tick", "kind", "side")], [7, "failure", side])
            self.assertIn("out of breath", found["failure"])
            self.assertRegex(self.lockstep("diff", "a.lsrec", *arguments, status=1).stdout,
                             f"^tick 7: the step fails in {side.upper()}: .*out of breath")
        both = self.lockstep("diff", "a.lsrec", "--game", FAILING, "--against", FAILING, status=2)
        self.assertRegex(both.stderr, "both builds fail at tick 7: .*out of breath")

    def test_a_match_from_a_saved_state_is_compared_from_there(self):
        self.record("whole.lsrec", BEFORE, "--bots", 2)
        for name, game in (("a.lsrec", BEFORE), ("b.lsrec", AFTER)):
            self.lockstep("run", "--game", game, "--from", "whole.lsrec", "--from-tick", 3,
                          "--record", name)
        for recordings in (["a.lsrec"], ["a.lsrec", "b.lsrec"]):
            self.assertEqual(place(self.diff(*recordings, *BUILDS))[:3], (6, "tire", "3v1"))
        self.assertEqual(self.diff("a.lsrec", "--game", AFTER)["tick"], 6)
        self.assertIn("no difference in 9 ticks\n",
                      self.lockstep("diff", "a.lsrec", "--game", BEFORE).stdout)
        refused = self.lockstep("diff", "a.lsrec", "whole.lsrec", "--game", BEFORE, status=2)
        self.assertIn("a.lsrec starts at tick 3, and whole.lsrec at tick 0", refused.stderr)

    def test_a_bundled_game_needs_no_flag_and_another_game_is_refused(self):
        for game in ("life", "arena"):
            self.lockstep("run", "--game", game, "--ticks", 3, "--record", f"{game}.lsrec")
        self.assertIn("no difference in 3 ticks", self.lockstep("diff", *["life.lsrec"] * 2).stdout)
        self.assertIn("is one of arena",
                      self.lockstep("diff", "life.lsrec", "arena.lsrec", status=2).stderr)
        self.write("text.lsrec", "no recording\n" * 9)
        refused = self.lockstep("diff", "life.lsrec", "text.lsrec", status=2)
        self.assertIn("text.lsrec", refused.stderr)
