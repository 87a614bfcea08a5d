"""Whole matches between a server process and client processes, over UDP."""

import json
import re
import signal
import time

from harness import BUILD, json_lines, module
from serving_case import ServingCase


class ServedMatch(ServingCase):
    def play_busy_match(self):
        server = self.serve(
            *("--players", 8, "--ticks", 300, "--tick-rate", 100, "--workers", 4, "--seed", 7),
            env={"LS_CORES": 4},
        )
        bots = self.start_bots(server.address, "--count", 8).wait().last
        ended = server.wait_for_line(event="room_ended")
        server.stop()
        self.assertEqual((bots["connected"], bots["view_mismatches"], bots["desyncs"]), (8, 0, 0))
        self.assertGreater(bots["updates"], 8 * 150)
        self.assertGreater(bots["bytes_received"], bots["updates"] * 100)
        self.assertEqual(ended["ticks"], 300)
        self.assertGreaterEqual(ended["entities_mean"], 200)
        return ended

    def test_eight_bots_play_a_busy_match_that_verifies_and_replays_from_its_inputs(self):
        # The tick never waits for a worker to wake, and on a busy machine none may do so in time.
        for _ in range(10):
            ended = self.play_busy_match()
            if ended["workers_used"] > 1:
                break
        self.assertGreater(ended["workers_used"], 1)
        for workers in (1, 2, 8):
            self.assert_verifies(ended, "--workers", workers)
        world = self.lockstep("dump", ended["recording"], "--tick", 300, "--json").last
        for total in ("kills", "pickups", "respawns"):
            self.assertGreater(world["singletons"]["Tally"][total], 0, total)

        script = json_lines(self.lockstep("inputs", ended["recording"]).stdout)
        self.assertEqual(self.play(script), ended["hash"])
        held = next(line["input"] for line in script if "move_x" in line.get("input", {}))
        held["move_x"] = 0 if held["move_x"] else 1
        self.assertNotEqual(self.play(script), ended["hash"])

    def play(self, script):
        path = self.write("script.jsonl", "".join(json.dumps(line) + "\n" for line in script))
        return self.lockstep("run", "--inputs", path, "--json").last["hash"]

    def test_a_watcher_prints_what_the_recording_says_it_could_see_under_fog(self):
        server = self.serve("--game", "armies", "--set", "units=300", "--players", 2, "--ticks", 30)
        bots = self.start_bots(server.address)
        seen = [line for line in self.start_watch(server.address).wait().lines if line["exact"]]
        bots.wait()
        ended = server.wait_for_line(event="room_ended")
        self.assertEqual(seen[-1]["tick"], 30)
        self.assert_view(seen[len(seen) // 2], ended)
        self.assert_view(seen[-1], ended)
        world = self.lockstep("dump", ended["recording"], "--tick", 30, "--json").last
        self.assertLess(len(seen[-1]["entities"]), len(world["entities"]))

    def test_simulating_bots_find_the_game_and_agree_in_every_room(self):
        server = self.serve("--game", "life", "--players", 2, "--ticks", 60, "--tick-rate", 120)
        bots = self.start_bots(server.address, "--count", 6, "--rooms", 3, "--simulate").wait().last
        self.assertEqual((bots["connected"], bots["desyncs"]), (6, 0))
        rooms = [server.wait_for_line(event="room_ended", room=f"main-{i}") for i in (1, 2, 3)]
        self.assertEqual(len({ended["hash"] for ended in rooms}), 3)
        for ended in rooms:
            self.assert_verifies(ended)
        self.assertEqual(len(list((self.folder / "recordings").glob("*.lsrec"))), 3)

    def test_classic_pacing_plays_to_the_end(self):
        server = self.serve("--pacing", "wait", "--players", 2, "--ticks", 40, "--tick-rate", 100)
        self.start_bots(server.address, "--count", 2, "--simulate").wait()
        self.assert_verifies(server.wait_for_line(event="room_ended", ticks=40))

    def test_ticks_never_run_ahead_of_their_rate(self):
        server = self.serve("--game", "life", "--ticks", 500, "--tick-rate", 1000)
        began = time.monotonic()
        self.start_bots(server.address).wait()
        self.assertGreater(time.monotonic() - began, 0.499)
        server.wait_for_line(event="room_ended", ticks=500)

    def test_a_slow_best_effort_job_is_merged_or_dropped_and_never_waited_for(self):
        # A slow job takes an hour, so a tick that waited for one would end this test.
        game = ("--game", module("slow_job"))
        server = self.serve(
            *(*game, "--policy", "best-effort", "--workers", 4, "--ticks", 150, "--tick-rate", 60),
            *("--set", "slow_percent=15", "--set", "slow_ms=3600000", "--seed", 3),
            env={"LS_CORES": 4},
        )
        self.start_bots(server.address).wait()
        ended = server.wait_for_line(event="room_ended", ticks=150)
        self.assertGreater(ended["job_merges"], 0)
        self.assertGreater(ended["job_drops"], 0)
        self.assert_verifies(ended, *game)

    def test_an_interrupt_ends_the_match_for_its_players_and_closes_the_recording(self):
        server = self.serve()
        watch = self.start_watch(server.address)
        watch.wait_for_line(lambda line: line["tick"] >= 3)
        server.stop(signal.SIGINT)
        ended = server.wait_for_line(event="room_ended")
        self.assertEqual(watch.wait().last["tick"], ended["ticks"])
        self.assert_verifies(ended)

    def test_a_room_ends_once_it_has_been_empty_and_its_name_is_then_free(self):
        server = self.serve("--game", "life", "--empty-timeout", 0.05)
        recordings = set()
        for _ in range(2):
            self.seat(f"{server.address}/again").stop()
            ended = server.wait_for_line(
                lambda line: line["recording"] not in recordings, event="room_ended", room="again"
            )
            recordings.add(ended["recording"])

    def test_a_room_name_is_only_ever_text(self):
        server = self.serve("--game", "life", "--ticks", 2, "--record", "deep/down")
        name = "../../escape\x1b[2J\n<b>"
        self.start_bots(f"{server.address}/{name}").wait()
        ended = server.wait_for_line(event="room_ended", room=name)
        self.assertRegex(ended["recording"], r"^deep/down/[0-9a-f-]+\.lsrec$")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["deep"])
        self.assertNotIn("\x1b", server.stop().stdout + server.stderr)

    def test_the_example_predicts_its_own_ship(self):
        server = self.serve("--set", "drones=0", "--set", "drones_per_player=0")
        report = self.call(BUILD / "bin" / "predict", server.address, 100).stdout
        exact, checked, ahead = map(int, re.findall(r"\d+", report))
        # An input that a busy machine makes late spoils the predictions after it for a while.
        self.assertGreater(exact, checked // 3, report)
        self.assertGreaterEqual(ahead, 3)

    def test_bots_and_watch_predict_a_game_that_they_find_by_themselves(self):
        server = self.serve("--game", "skirmish", "--allow-simulating", "--players", 3)
        flags = ("--predict", "--lag", 100)
        watch = self.start_watch(server.address, *flags)
        kinds = [self.start_bots(server.address, *flags, *kind) for kind in ((), ("--simulate",))]
        watch.wait_for_line(lambda line: 90 <= line["tick"] < line.get("predicted_tick", 0))
        server.stop()
        for bots in kinds:
            totals = bots.wait().last
            self.assertEqual((totals["connected"], totals["desyncs"]), (1, 0))
            self.assertGreater(totals["predicted_steps"], 0)
        watch.wait()
