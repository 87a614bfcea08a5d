"""`verify` over folders of recordings, across rules versions."""

import json
import os
import shutil
import signal
import unittest
from xml.etree import ElementTree

from harness import LOCKSTEP, SANITIZER, Case, module

LEDGER = ("--game", module("ledger"))


class Archive(Case):
    def record(self, name, *flags, game="ledger"):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        flags = ("--bots=3", "--ticks=80", "--keyframe-ticks=30", *flags, "--json")
        return self.lockstep("run", "--game", module(game), "--record", name, *flags).last["hash"]

    def test_shards_cover_a_tree_once_and_results_keep_their_order(self):
        names = [f"all/{day}/{number}.lsrec" for day in "ab" for number in range(3)]
        hashes = {name: self.record(name, "--seed", seed) for seed, name in enumerate(names)}
        self.write("all/notes.txt", "not a recording")
        lines = self.lockstep("verify", "all", *LEDGER, "--workers=4", "--json").lines
        self.assertEqual([(line["file"], line["hash"]) for line in lines], list(hashes.items()))
        self.assertTrue(all(line["ok"] and line["complete"] for line in lines))

        shards = [
            self.lockstep("verify", "all", *LEDGER, f"--shard={index}/4", "--json").lines
            for index in range(4)
        ]
        self.assertEqual(sorted(line["file"] for shard in shards for line in shard), names)
        self.assertEqual(self.lockstep("verify", "all", *LEDGER, "--shard=998/999").stdout, "")

    def test_shards_are_near_even_and_keep_their_files_while_the_archive_changes(self):
        self.record("one.lsrec")
        for number in range(200):
            self.write(f"all/pod-{number}/match.lsrec", (self.folder / "one.lsrec").read_bytes())

        def shards(folder):
            runs = [self.lockstep("verify", folder, *LEDGER, f"--shard={index}/4", "--json")
                    for index in range(4)]
            return [{line["file"].split("/")[-2] for line in run.lines} for run in runs]

        before = shards("all")
        self.assertEqual(sum(map(len, before)), 200)
        self.assertTrue(all(35 <= len(share) <= 65 for share in before), before)
        (self.folder / "all/pod-7").rename(self.folder / "all/new")
        after = shards(f"{self.folder}/all/")
        self.assertEqual([share - {"new"} for share in after],
                         [share - {"pod-7"} for share in before])

    def test_finding_no_recording_is_an_error(self):
        self.assertIn("no recording", self.lockstep("verify", ".", status=2).stderr)

    def test_a_cut_recording_passes_unless_a_whole_one_is_required(self):
        self.record("a.lsrec")
        whole = (self.folder / "a.lsrec").read_bytes()
        self.write("a.lsrec", whole[: len(whole) * 2 // 3])
        last = self.lockstep("verify", "a.lsrec", *LEDGER, "--json").last
        self.assertTrue(last["ok"] and not last["complete"] and 0 < last["ticks"] < 80, last)
        info = self.lockstep("info", "a.lsrec", "--json").last
        self.assertEqual((info["ticks"], info["complete"]), (last["ticks"], False))
        script = self.lockstep("inputs", "a.lsrec").stdout
        again = self.lockstep("run", *LEDGER, "--inputs=-", "--json", stdin=script).last
        self.assertEqual(again["hash"], last["hash"])
        self.lockstep("verify", "a.lsrec", *LEDGER, "--require-complete", status=1)

    def test_after_a_patch_the_archived_module_runs_it_or_its_version_is_named(self):
        hashes = [self.record("r/1.lsrec"), self.record("r/2.lsrec", game="ledger_patched")]
        games = self.folder / "games"
        self.write("games/broken.so", "not a module")
        shutil.copy(module("ledger_patched"), games / "current.so")
        for flags in (("--game", module("ledger_patched")), ("--games", games), ()):
            message = self.lockstep("verify", "r/1.lsrec", *flags, status=2).stderr
            self.assertIn("needs ledger with rules version 1", message)

        shutil.copy(module("ledger_reshaped"), games / "a-reshaped.so")
        message = self.lockstep("verify", "r/1.lsrec", "--games", games, status=2).stderr
        self.assertIn("types changed with no new rules version", message)

        shutil.copy(module("ledger"), games / "archived.so")
        lines = self.lockstep("verify", "r", "--games", games, "--json").lines
        self.assertEqual([line["hash"] for line in lines], hashes)
        flags = ("--games", games, "--game=ledger", "--bots=3", "--ticks=80", "--json")
        self.assertEqual(self.lockstep("run", *flags).last["hash"], hashes[1])

    def test_a_divergence_gives_its_tick_and_a_trace_that_replaces_no_file(self):
        script = json.dumps({"tick": 45, "player": 0, "order": "Pay"})
        flags = ("--inputs=-", "--ticks=60", "--keyframe-ticks=30", "--record=a.lsrec")
        self.lockstep("run", *LEDGER, *flags, stdin=script)
        verify = ("verify", "a.lsrec", "--game", module("ledger_unannounced"), "--json")
        traces = []
        for flags in ((), (), ("--trace=mine",)):
            last = self.lockstep(*verify, *flags, status=1).last
            self.assertEqual((last["ok"], last["tick"], last["ticks"]), (False, 45, 44))
            traces.append(last["trace"])
        self.assertEqual(traces, ["a-tick-45.lstrace", "a-tick-45-2.lstrace", "mine"])
        self.assertIn("--force", self.lockstep(*verify, "--trace=mine", status=2).stderr)

        found = self.lockstep("explain", "mine", *LEDGER, "--json", status=None).last
        self.assertEqual((found["system"], found["field"]), ("keep_books", "total"))

    def test_junit_tells_failures_from_errors_whatever_the_names(self):
        self.record('r/<good> & "odd".lsrec', "--bots=0")
        self.record("r/patched.lsrec", game="ledger_unannounced")
        self.write("r/torn\x1b.lsrec", "rubbish")
        result = self.lockstep("verify", "r", *LEDGER, "--junit=report.xml", status=2)
        self.assertNotIn("\x1b", result.stdout + result.stderr)
        self.assertIn("verify: r/torn?.lsrec: not a Lockstep recording", result.stderr)
        suite = ElementTree.parse(self.folder / "report.xml").find("testsuite")
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], list("311"))
        self.assertEqual(
            {case.get("name"): [child.tag for child in case] for case in suite},
            {
                'r/<good> & "odd".lsrec': [],
                "r/patched.lsrec": ["failure"],
                "r/torn?.lsrec": ["error"],
            },
        )

    def test_a_game_that_crashes_costs_only_its_own_file(self):
        hashes = [self.record("r/1.lsrec"), self.record("r/3.lsrec", "--seed=3")]
        crashing = ("--ticks=9", "--set=crash_at=6", "--record=r/2.lsrec")
        self.lockstep("run", *LEDGER, *crashing, status=-signal.SIGABRT)
        verify = ("verify", *LEDGER, "--reproduce")
        first, crashed, last = self.lockstep(*verify, "r", "--junit=j", "--json", status=1).lines
        self.assertEqual([first["hash"], last["hash"]], hashes)
        self.assertEqual([crashed[key] for key in ("ok", "ticks", "tick")], [False, 5, 6])
        self.assertIn("crashed", crashed["error"])
        suite = ElementTree.parse(self.folder / "j").find("testsuite")
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], list("310"))
        self.lockstep(*verify, "r/2.lsrec", status=-signal.SIGABRT)  # Where a debugger sees it.

    def test_a_step_that_hangs_is_timed_out(self):
        game = ("--game", module("stuck"))
        self.lockstep("run", *game, "--ticks=9", "--set=stuck_from=4", "--record=a.lsrec")
        self.write("stuck", "")
        last = self.lockstep("verify", ".", *game, "--step-timeout=0.3", "--json", status=1).last
        self.assertIn("took over 0.3 s", last["error"])
        self.assertLessEqual(last["tick"], 4)  # On a loaded machine, an earlier step may be late.
        alone = ("verify", "a.lsrec", *game, "--step-timeout=0.3", "--reproduce")
        self.assertIn("took over 0.3 s", self.lockstep(*alone, status=1).stdout)

    def test_a_subfolder_that_cannot_be_read_is_reported_and_the_rest_is_verified(self):
        for name in "abc":
            self.record(f"all/{name}/match.lsrec")
        (self.folder / "all/b").chmod(0)
        self.addCleanup((self.folder / "all/b").chmod, 0o700)
        # Root may read any folder, unless it gives that right up.
        as_user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
        lines = self.call(*as_user, LOCKSTEP, "verify", "all", *LEDGER, "--json", status=2).lines
        self.assertEqual(
            [(line["file"], line["ok"]) for line in lines],
            [("all/a/match.lsrec", True), ("all/b", False), ("all/c/match.lsrec", True)],
        )
        self.assertIn("ermission", lines[1]["error"])

    def test_a_report_that_cannot_be_written_is_refused_before_the_work(self):
        self.record("a.lsrec")
        for flag in ("--junit=missing/r.xml", "--trace=missing/t", "--junit=.", "--junit=a.lsrec"):
            result = self.lockstep("verify", "a.lsrec", *LEDGER, flag, "--force", status=2)
            self.assertEqual(result.stdout, "")

    @unittest.skipIf(SANITIZER, "an hour's match is slow under a sanitizer")
    def test_an_hour_of_arena_is_small_and_seeks_to_the_hashes_of_straight_play(self):
        minute = 60 * 30
        flags = ("--bots=8", "--ticks", 60 * minute, "--workers=1", "--hashes", "--json")
        hashes = self.lockstep("run", *flags, "--record=hour.lsrec").lines
        self.assertLess((self.folder / "hour.lsrec").stat().st_size, 8_000_000)
        for tick in (55 * minute + 899, 5 * minute + 450):
            dump = self.lockstep("dump", "hour.lsrec", "--tick", tick).last
            self.assertEqual(dump["hash"], hashes[tick - 1]["hash"])
