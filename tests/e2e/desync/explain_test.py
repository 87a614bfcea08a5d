"""`verify` writes a trace, and `explain` names what differs."""

import os
import platform
import unittest
from pathlib import Path

from faults import BUNDLED, MATCH, SABOTAGE, reported_places, place, effective_faults
from harness import LOCKSTEP, SANITIZER, SOURCE, Case, module

DRIFT = ["--game", module("drift")]
DRIFTING = {"DRIFT_AT": 40}
DRIFT_PLACE = (40, "wander", "931v1", "Position", "x")


class ExplainTest(Case):
    def record(self, game, *flags, env=None, ticks=50):
        self.lockstep("run", *game, "--ticks", ticks, "--bots", 2, "--record", "match.lsrec",
                      "--force", *flags, env=env)

    def verify(self, game, env=None, status=1):
        return self.lockstep("verify", "match.lsrec", *game, "--trace", "match.lstrace", "--force",
                             "--json", env=env, status=status)

    def explain(self, game, env=None, status=1):
        return self.lockstep("explain", "match.lstrace", *game, "--json", env=env,
                             status=status).last

    def test_names_a_fault_of_the_verifier(self):
        self.record(DRIFT)
        self.assertEqual(self.verify(DRIFT, DRIFTING).last["tick"], 40)
        found = self.explain(DRIFT)
        self.assertEqual(place(found), DRIFT_PLACE)
        self.assertEqual(round((found["there"] - found["here"]) * 65536), 1)
        self.assertEqual(found["hash_here"], found["hash_recorded"])
        self.assertIn(platform.machine(), found["build_there"])
        text = self.lockstep("explain", "match.lstrace", *DRIFT, status=1).stdout
        self.assertIn("tick 40, system `wander`, entity 931v1, `Position.x`: "
                      f"{found['here']} here, {found['there']} there", text)

    def follow_verify(self, game):
        """Runs each command that `verify` prints, through a shell."""
        told = self.lockstep("verify", "match.lsrec", *game, "--trace", "a (b).lstrace", "--force",
                             status=1).stdout
        self.assertIn("a (b).lstrace", told)
        path = {"PATH": f"{LOCKSTEP.parent}:{os.environ['PATH']}"}
        return {line.split()[1]: self.call("sh", "-c", line + " --json", env=path, status=1).last
                for line in told.splitlines() if line.startswith("  lockstep ")}

    def test_each_command_that_verify_prints_finds_something_with_its_module(self):
        game = ["--game", self.write("Ann's games/drift $1.so", module("drift").read_bytes())]
        small = ["--set", "units=50", "--keyframe-ticks", 10]
        self.record(game, *small, env={"DRIFT_AT": 7}, ticks=12)
        found = self.follow_verify(game)
        self.assertEqual(list(found), ["diff", "check"])
        self.assertEqual(place(found["diff"]), (7, None, "31v1", "Position", "x"))
        self.assertEqual([(it["system"], it["detail"]) for it in found["check"]["findings"]],
                         [("wander", "getenv")])

        self.record(game, *small, env={"DRIFT_AT": 11}, ticks=12)
        self.assertEqual(list(self.follow_verify(game)), ["check"])

        (self.folder / "match.lsrec").rename(self.folder / "whole.lsrec")
        self.lockstep("run", *game, "--from", "whole.lsrec", "--from-tick", 3,
                      "--keyframe-ticks", 5, "--record", "match.lsrec", env={"DRIFT_AT": 7})
        found = self.follow_verify(game)
        self.assertEqual((found["diff"]["tick"], found["check"]["ticks"]), (7, 4))

        game = ["--game", module("const_write")]
        self.record(game, "--keyframe-ticks", 8, ticks=8)
        self.assertEqual(place(self.follow_verify(game)["explain"])[:2], (7, "peek"))

    def test_names_a_cache_that_the_traced_tick_fills(self):
        # The recorder's process has the table of an earlier match.
        self.record(["--game", module("filled_before")], "--set", "units=5", ticks=3)
        game = ["--game", module("filled_once")]
        self.verify(game)
        found = self.explain(game, status=0)
        self.assertEqual((found["static_writer"], found["static_variable"]), ("forage", "yields"))
        text = self.lockstep("explain", "match.lstrace", *game).stdout
        self.assertIn("tick 1, system `forage`: it writes the static variable `yields`\n", text)
        self.assertNotIn("no difference", text)

    def test_names_a_fault_of_the_recorder(self):
        self.record(DRIFT, env=DRIFTING)
        self.verify(DRIFT)
        found = self.explain(DRIFT, DRIFTING)
        self.assertEqual(place(found), DRIFT_PLACE)
        self.assertEqual(round((found["here"] - found["there"]) * 65536), 1)

    def test_says_what_no_difference_means(self):
        self.record(DRIFT, env=DRIFTING)
        self.verify(DRIFT)
        found = self.explain(DRIFT, status=0)
        self.assertEqual(place(found), (40, None, None, None, None))
        self.assertIn("machine and build that made the recording", found["meaning"])

    @unittest.skipIf(SANITIZER, "the match is long, and other tests cover its code")
    def test_the_guide_shows_what_the_commands_print(self):
        env = {"DRIFT_AT": 4812}
        guide = (SOURCE / "docs" / "debugging.md").read_text()
        self.record(DRIFT, env=env, ticks=4812)
        self.verify(DRIFT)
        lines = self.lockstep("explain", "match.lstrace", *DRIFT, env=env, status=1).stdout
        self.assertIn(lines.splitlines()[0], guide)
        self.assertIn(lines.splitlines()[-1], guide)

    def test_names_a_signed_char(self):
        signed, unsigned = (["--game", module(f"plain_char_{s}")] for s in ("signed", "unsigned"))
        self.record(signed)
        self.verify(unsigned)
        found = self.explain(signed)
        self.assertEqual(place(found), (28, "brood", "21v1", "Walker", "mood"))
        self.assertEqual((found["here"], found["there"]), (-128, 128))
        self.assertRegex(found["build_here"], "; module: .*(GCC|clang).* -fsigned-char")
        self.assertRegex(found["build_there"], "; module: .*(GCC|clang).* -funsigned-char")

    def test_names_an_undeclared_write_that_only_a_later_keyframe_shows(self):
        game = ["--game", module("const_write")]
        for spacing in (5, 7, 20):
            self.record(game, "--keyframe-ticks", spacing, ticks=20)
            self.assertIn("does not declare", self.verify(game).last["error"])
            found = self.explain(game)
            self.assertEqual(place(found), (7, "peek", "2000v1", "Walker", "mood"))
            self.assertEqual((found["compared_with"], found["there"], found["here"]),
                             ("before", 0, 42))

    def test_names_a_fused_multiply_add(self):
        if platform.machine() == "x86_64" and " fma " not in Path("/proc/cpuinfo").read_text():
            self.skipTest("this CPU cannot fuse")
        sound = ["--game", module("fused")]
        self.record(sound)
        self.verify(["--game", module("fused_fma")])
        self.assertEqual(place(self.explain(sound)), (10, "burn", "300v1", "Walker", "energy"))

    def test_names_a_clock(self):
        game = ["--game", module("wall_clock")]
        self.record(game)
        self.verify(game)
        found = self.explain(game)
        self.assertEqual(place(found), (5, "daydream", "77v1", "Walker", "mood"))
        self.assertIn("three results", found["meaning"])

    def test_locates_faults_put_into_the_bundled_games(self):
        for name, flags in BUNDLED.items():
            self.lockstep("run", "--game", name, *flags, *MATCH, "--record", "match.lsrec",
                          "--force")
            self.verify(SABOTAGE, {"SABOTAGE_GAME": name}, status=0)
            faults, located = effective_faults(self, name, 10), 0
            for env in faults:
                with self.subTest(**env):
                    verified = self.verify(SABOTAGE, env, status=None)
                    # A later system may overwrite the field, and then the tick is sound.
                    if verified.status != 0:
                        self.assertIn(place(self.explain([])), reported_places(verified.stderr))
                        located += 1
            self.assertGreaterEqual(located, len(faults) // 2, name)

    def test_a_trace_costs_little_more_than_what_changed(self):
        self.record(DRIFT, "--set", "units=50000", ticks=3)
        self.verify(DRIFT, {"DRIFT_AT": 2})
        self.assertEqual(place(self.explain(DRIFT)), (2, *DRIFT_PLACE[1:]))
        # One state has 40 bytes an entity, and the trace holds one for each stage.
        self.assertLess((self.folder / "match.lstrace").stat().st_size, 50000 * 40)

    def test_refuses_what_it_cannot_use(self):
        self.record(DRIFT)
        self.verify(DRIFT, DRIFTING)
        trace = (self.folder / "match.lstrace").read_bytes()
        self.write("cut.lstrace", trace[:-100])
        self.write("empty.lstrace", b"")
        for name, flags, message in [
            ("missing.lstrace", DRIFT, "No such file"),
            ("empty.lstrace", DRIFT, "not a trace"),
            ("match.lsrec", DRIFT, "not a trace"),
            ("cut.lstrace", DRIFT, "cut short"),
            ("match.lstrace", ["--game", "life"], "drift"),
            ("match.lstrace", [], "drift"),
        ]:
            with self.subTest(name=name, flags=flags):
                stderr = self.lockstep("explain", name, *flags, status=2).stderr
                self.assertIn(name, stderr)
                self.assertIn(message, stderr)
