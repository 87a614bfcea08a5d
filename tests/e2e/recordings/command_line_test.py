"""The conventions that every command shares, and `run`, `info`, `dump` and `schedule`."""

import json
import re
import signal

from harness import LOCKSTEP, Case, module

LEDGER = ("--game", module("ledger"))


class Conventions(Case):
    def test_every_command_has_help_with_an_example(self):
        commands = re.findall(r"^  (\w+)  +[A-Z]", self.lockstep("--help").stdout, re.MULTILINE)
        self.assertLessEqual({"run", "verify", "info", "dump", "inputs", "schedule"}, {*commands})
        for command in commands:
            text = self.lockstep(command, "--help").stdout
            self.assertRegex(text, rf"Example:\n  .*lockstep {command}")
        self.assertRegex(self.lockstep("--version").stdout, r"^lockstep \d+\.\d+\.\d+\n$")

    def test_bad_usage_exits_2_and_names_the_cure(self):
        for arguments, message in [
            ((), "Commands:"),
            (("verfy",), "did you mean 'verify'"),
            (("run", "--tciks", 5), "did you mean --ticks"),
            (("run", "-ticks", 5), "two dashes"),
            (("run",), "missing --ticks"),
            (("run", "--ticks"), "--ticks needs a value"),
            (("run", "--ticks", "--json"), "--ticks needs a value"),
            (("run", "--ticks", "-1"), "whole number"),
            (("run", "--ticks=1e3"), "whole number"),
            (("run", "--ticks=1", "--seed", 2**64), "whole number"),
            (("run", "--ticks=1", "--workers=129"), "from 1 to 128"),
            (("run", "--ticks=1", "--policy=fast"), "serial|deterministic|best-effort"),
            (("run", "--ticks=1", "extra"), "did not expect 'extra'"),
            (("run", "--ticks=1", "--bots=1", "--inputs=x"), "not both"),
            (("run", "--ticks=1", "--game=lfie"), "did you mean 'life'"),
            (("run", "--ticks=1", "--game=missing.so"), "missing.so"),
            (("run", "--ticks=1", *LEDGER, "--set=bonsu=1"), "bonus"),
            (("run", "--ticks=1", *LEDGER, "--set=bonus=1001"), "1000"),
            (("run", "--ticks=1", *LEDGER, "--set=bonus"), "KEY=VALUE"),
            (("info",), "missing FILE"),
            (("dump", "x.lsrec"), "missing --tick"),
            (("verify", ".", "--shard=4/4"), "0 to N - 1"),
        ]:
            with self.subTest(arguments):
                result = self.lockstep(*arguments, status=2)
                self.assertIn(message, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_unusable_files_exit_2_with_the_cause(self):
        self.lockstep("run", "--game=life", "--bots=2", "--ticks=200", "--record=good.lsrec")
        good = bytearray((self.folder / "good.lsrec").read_bytes())
        good[-300] ^= 4
        self.write("damaged.lsrec", good)
        self.write("empty.lsrec", "")
        self.write("foreign.lsrec", '{"tick": 1}\n')
        for name, cause in [
            ("missing.lsrec", "No such file"),
            ("empty.lsrec", "empty"),
            ("foreign.lsrec", "not a Lockstep recording"),
            ("damaged.lsrec", r"offset \d+.*last good tick is 1\d\d"),
        ]:
            for command in (["verify"], ["info"], ["inputs"], ["dump", "--tick=200"]):
                with self.subTest(name=name, command=command):
                    result = self.lockstep(*command, name, status=2)
                    self.assertRegex(result.stderr, f"{name}: .*{cause}")

    def test_no_file_is_replaced_without_force(self):
        kept = self.write("kept", "precious")
        run = ("run", *LEDGER, "--ticks=3")
        self.lockstep(*run, "--record=match.lsrec")
        for command in (
            (*run, "--record=kept"),
            (*run, "--profile-trace=kept"),
            ("verify", *LEDGER, "match.lsrec", "--junit=kept"),
        ):
            kept.write_text("precious")
            self.assertIn("--force", self.lockstep(*command, status=2).stderr)
            self.assertEqual(kept.read_text(), "precious")
            self.lockstep(*command, "--force")
            self.assertNotEqual(kept.read_bytes(), b"precious")

    def test_not_even_force_replaces_the_script_being_read(self):
        script = self.write("script", '{"ticks": 3}')
        for flag in ("--record", "--profile-trace"):
            refusal = self.lockstep("run", "--inputs=script", flag, "./script", "--force", status=2)
            self.assertIn("is the script of --inputs", refusal.stderr)
            self.assertEqual(script.read_text(), '{"ticks": 3}')

    def test_a_failed_run_leaves_a_whole_profile_trace_or_none(self):
        self.write("taken", "")
        self.lockstep("run", "--ticks=3", "--profile-trace=t", "--record=taken", status=2)
        self.assertFalse((self.folder / "t").exists())
        script = '{"tick": 3, "player": 0, "join": true}\n{"tick": 2}'
        self.lockstep("run", "--ticks=5", "--profile-trace=t", "--inputs=-", stdin=script, status=2)
        events = json.loads((self.folder / "t").read_text())["traceEvents"]
        self.assertIn("tick", [event["name"] for event in events])


class Running(Case):
    def test_hashes_follow_the_seed_and_not_the_workers(self):
        def hashes(*flags):
            *ticks, last = self.lockstep(
                "run", "--bots=4", "--ticks=60", "--hashes", "--json", *flags
            ).lines
            self.assertEqual([line["tick"] for line in ticks], list(range(1, 61)))
            self.assertEqual((last["ticks"], last["hash"]), (60, ticks[-1]["hash"]))
            self.assertGreater(last["entities"], 4)
            return ticks

        plain = hashes()
        self.assertEqual(plain, hashes("--seed=1", "--workers=3", "--parallel-threshold=0"))
        self.assertEqual(plain, hashes("--policy=serial"))
        self.assertNotEqual(plain[-1], hashes("--seed=2")[-1])

    def test_a_game_that_ends_stops_the_run_and_its_result_is_recorded(self):
        flags = ("--bots=3", "--ticks=500", "--set=end_at=90", "--seed", 2**64 - 1)
        last = self.lockstep("run", *LEDGER, *flags, "--record=a.lsrec", "--json").last
        self.assertEqual((last["ticks"], last["ended"]), (90, True))
        self.assertGreater(last["result"]["orders"], 0)
        info = self.lockstep("info", "a.lsrec", "--json").last
        expected = {"game": "ledger", "ticks": 90, "complete": True, "seed": str(2**64 - 1)}
        self.assertLessEqual(expected.items(), info.items())
        self.assertEqual((info["hash"], info["result"]), (last["hash"], last["result"]))
        self.assertIn("90 at 30 Hz", self.lockstep("info", "a.lsrec").stdout)

    def test_a_crashing_step_leaves_its_own_reproducer(self):
        run = ("run", *LEDGER, "--bots=2", "--ticks=50", "--set=crash_at=20", "--record=a.lsrec")
        self.lockstep(*run, status=-signal.SIGABRT)
        last = self.lockstep("verify", *LEDGER, "a.lsrec", "--json").last
        self.assertEqual((last["ticks"], last["complete"], last["step_pending"]), (19, False, True))
        self.lockstep("verify", *LEDGER, "a.lsrec", "--reproduce", status=-signal.SIGABRT)

    def test_a_full_disk_stops_a_run_and_what_was_written_verifies(self):
        run = (LOCKSTEP, "run", *LEDGER, "--bots=2", "--ticks=5000", "--record=a.lsrec")
        result = self.call("prlimit", "--fsize=20000", *run, status=2)
        self.assertIn("a.lsrec: cannot write", result.stderr)
        self.assertGreater(self.lockstep("verify", *LEDGER, "a.lsrec", "--json").last["ticks"], 50)

    def test_the_profile_times_each_system_and_its_trace_nests_in_ticks(self):
        *parts, _ = self.lockstep(
            "run", "--game=life", "--bots=8", "--ticks=40", "--profile-trace=t.json", "--json"
        ).lines
        names = {part["profile"] for part in parts}
        self.assertLessEqual({"evolve", "place", "hash"}, names)
        self.assertAlmostEqual(sum(part["share"] for part in parts), 1, places=2)
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        spans = [event for event in events if event["ph"] == "X"]
        ticks = {span["args"]["tick"]: span for span in spans if span["name"] == "tick"}
        self.assertEqual({span["name"] for span in spans}, names | {"tick"})
        for span in spans:
            tick = ticks[span["args"]["tick"]]
            self.assertGreaterEqual(span["ts"], tick["ts"])
            self.assertLessEqual(span["ts"] + span["dur"], tick["ts"] + tick["dur"] + 0.002)

    def test_the_spans_of_a_thread_nest_as_the_trace_event_format_requires(self):
        flags = ("--game=armies", "--set=units=5000", "--bots=2", "--ticks=12", "--workers=4")
        self.lockstep("run", *flags, "--profile-trace=t.json")
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        spans = sorted(
            (event["tid"], round(event["ts"] * 1000), -round(event["dur"] * 1000))
            for event in events
            if event["ph"] == "X"
        )
        open_ends = {event["tid"]: [] for event in events if event["name"] == "thread_name"}
        self.assertGreater(len(spans), 100)
        for thread, begin, minus_length in spans:
            ends = [end for end in open_ends[thread] if end > begin]
            self.assertTrue(not ends or begin - minus_length <= ends[-1], (thread, begin))
            open_ends[thread] = [*ends, begin - minus_length]

    def test_the_schedule_gives_order_conflicts_and_playback_points(self):
        route, walk = self.lockstep("schedule", "--game", module("slow_job"), "--json").lines
        self.assertEqual((route["system"], route["form"], walk["system"]), ("route", "job", "walk"))
        self.assertEqual(walk["conflicts"], [{"system": "route", "on": "Walker"}])
        self.assertEqual(walk["point_before"], "begin_simulation")
        self.assertLess(route["wave"], walk["wave"])
        text = self.lockstep("schedule", "--game", module("slow_job")).stdout
        self.assertIn("after route (Walker)", text)


class Dumping(Case):
    def test_a_keyframe_needs_no_game_and_other_ticks_name_the_one_needed(self):
        flags = ("--bots=4", "--ticks=60", "--keyframe-ticks=25", "--hashes", "--json")
        hashes = self.lockstep("run", *LEDGER, *flags, "--record=a.lsrec").lines
        for tick, game in ((50, ()), (49, LEDGER), (60, LEDGER)):
            dump = self.lockstep("dump", "a.lsrec", "--tick", tick, *game).last
            self.assertEqual((dump["tick"], dump["hash"]), (tick, hashes[tick - 1]["hash"]))
            self.assertTrue(all(row["Receipt"]["issued"] <= tick for row in dump["entities"]))
            self.assertTrue(dump["entities"])
        needed = self.lockstep("dump", "a.lsrec", "--tick=49", status=2).stderr
        self.assertIn("needs ledger with rules version 1", needed)
        past = self.lockstep("dump", "a.lsrec", "--tick=61", *LEDGER, status=2).stderr
        self.assertIn("the last one is 60", past)

    def test_a_view_leaves_out_what_is_in_fog(self):
        flags = ("--game=armies", "--set=units=400", "--bots=2", "--ticks=3")
        self.lockstep("run", *flags, "--record=a.lsrec")
        whole, view = (
            {row["id"] for row in self.lockstep("dump", "a.lsrec", "--tick=3", *v).last["entities"]}
            for v in ((), ("--view=0",))
        )
        self.assertTrue(view)
        self.assertLess(view, whole)
