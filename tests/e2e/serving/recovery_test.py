"""A server that is killed, a game that crashes, and a disk that fills."""

import random
import re
import shlex
import shutil
import signal
import time

from harness import BUILD, LOCKSTEP, module, wait_until
from serving_case import ADMIN, ServingCase, metric

LEDGER = ("--game", module("ledger"))


class Recovery(ServingCase):
    def start_payers(self, address, count=2):
        return [self.start(BUILD / "bin" / "payer", address) for _ in range(count)]

    @staticmethod
    def await_payment(payers):
        """Waits until each has had an order acknowledged that it has not yet sent."""
        before = [payer.last["applied"] if payer.stdout else 0 for payer in payers]
        for payer, applied in zip(payers, before):
            wait_until(lambda: payer.stdout and payer.last["applied"] > applied + 20, "orders")

    def only_recording(self):
        (path,) = (self.folder / "recordings").glob("*.lsrec")
        return path

    def dump(self, tick):
        return self.lockstep("dump", self.only_recording(), "--tick", tick, *LEDGER).last

    def test_twenty_kills_lose_no_seen_tick_and_repeat_no_order(self):
        chance = random.Random(8)
        # Keyframes are so close that orders fall before, on and after them, and kills inside them.
        flags = (*LEDGER, "--players=2", "--tick-rate=200", "--keyframe-ticks=7", "--resume")
        server = self.serve(*flags)
        flags += ("--port", server.port)
        payers = self.start_payers(server.address)
        last_seen = []
        for kill in range(20):
            self.await_payment(payers)
            time.sleep(chance.uniform(0, 0.03))
            server.kill()
            last_seen += [payer.last for payer in payers]
            recorded = self.lockstep("info", self.only_recording(), "--json").last
            self.assertFalse(recorded["complete"])
            self.assertGreaterEqual(recorded["ticks"], max(line["tick"] for line in last_seen))
            if kill % 4 == 0:
                resuming = self.start(LOCKSTEP, "serve", "--no-http", *flags)
                time.sleep(chance.uniform(0, 0.02))
                resuming.kill()
            server = self.serve(*flags)
            server.wait_for_line(event="room_resumed")
            for payer in payers:
                payer.child.send_signal(signal.SIGUSR1)
        self.await_payment(payers)
        ended = server.stop().wait_for_line(event="room_ended")

        self.assert_verifies(ended, *LEDGER)
        self.assert_each_order_applied_once(payers, ended, *LEDGER)
        # The digest takes in every earlier tick's held inputs, so a rewritten past would show.
        for seen in last_seen:
            books = self.dump(seen["tick"])["singletons"]["Books"]
            self.assertEqual(books["digest"], seen["digest"])

    def test_a_match_killed_halfway_ends_as_one_recording_with_its_changed_setting(self):
        flags = (*LEDGER, "--ticks=10000", "--tick-rate=1000")
        server = self.serve(*flags, env=ADMIN)
        payers = self.start_payers(server.address, 1)
        self.await_tick(server, 100)
        self.admin(server, "/main/settings", {"bonus": 7})
        self.await_tick(server, 5000)
        self.admin(server, "/main/pause", {})
        server.kill()

        # Neither the last tick nor the rate is given again, and the client's clock is left alone.
        server = self.serve(*LEDGER, "--resume", "--port", server.port, env=ADMIN)
        wait_until(lambda: self.room(server)["state"] == "paused", "the pause to be back")
        self.assertGreaterEqual(server.wait_for_line(event="room_resumed")["tick"], 5000)
        rival = self.serve(*LEDGER, "--resume").stop()
        self.assertNotIn("room_resumed", rival.stdout)
        joiner = self.start_bots(server.address, "--simulate", *LEDGER)
        wait_until(lambda: self.room(server)["connected"] == 2, "both clients")
        self.admin(server, "/main/resume", {})
        ended = server.wait_for_line(event="room_ended")
        self.assertEqual(ended["ticks"], 10000)
        self.assert_verifies(ended, *LEDGER)
        self.assertEqual(self.dump(10000)["singletons"]["Terms"]["bonus"], 7)
        totals = joiner.wait().last
        self.assertEqual((totals["connected"], totals["desyncs"]), (1, 0))
        self.assertGreater(totals["updates"], 0)
        self.assertEqual(payers[0].wait().last["reconnects"], 1)

    def test_a_match_killed_as_it_ended_is_closed_on_resuming(self):
        for ending in ("--ticks=30", "--set=end_at=30"):
            server = self.serve(*LEDGER, "--tick-rate=200", ending)
            self.start_bots(server.address).wait()
            ended = server.stop().wait_for_line(event="room_ended")
            self.write(ended["recording"], (self.folder / ended["recording"]).read_bytes()[:-3])
            server = self.serve(*LEDGER, "--resume")
            self.assertEqual(server.wait_for_line(event="room_ended")["hash"], ended["hash"])
            server.stop()
            self.assert_verifies(ended, *LEDGER)

    def test_after_an_upgrade_a_room_resumes_with_its_archived_module(self):
        server = self.serve(*LEDGER, env=ADMIN)
        self.start_bots(server.address)
        self.await_tick(server, 3)
        server.kill()
        upgraded = ("--game", module("ledger_patched"), "--resume")
        server = self.serve(*upgraded)
        wait_until(lambda: "needs ledger with rules version 1" in server.stderr, "the refusal")
        server.stop()

        self.write("archive/1.so", module("ledger").read_bytes())
        server = self.serve(*upgraded, "--games=archive")
        self.assertEqual(server.wait_for_line(event="room_resumed")["room"], "main")
        self.assert_verifies(server.stop().wait_for_line(event="room_ended"), *LEDGER)

    def test_a_best_effort_match_resumes_with_jobs_in_flight(self):
        game = ("--game", module("slow_job"))
        flags = (*game, "--policy=best-effort", "--tick-rate=100", "--keyframe-ticks=5", "--resume")
        server = self.serve(*flags, env=ADMIN)
        self.start_bots(server.address)
        for tick in (20, 40):
            self.await_tick(server, tick)
            server.kill()
            server = self.serve(*flags, env=ADMIN)
        self.await_tick(server, 60)
        ended = server.stop().wait_for_line(event="room_ended")
        self.assert_verifies(ended, *game)
        self.assertIn('"started"', self.lockstep("inputs", ended["recording"]).stdout)

    def test_a_room_that_crashes_again_is_set_aside_and_the_others_run(self):
        flags = (*LEDGER, "--tick-rate=200")
        server = self.serve(*flags, env=ADMIN)
        self.start_bots(f"{server.address}/sound")
        self.await_tick(server, 5, "sound")
        self.admin(server, "", {"name": "doomed", "settings": {"crash_at": 9}}, 201)
        self.start_bots(f"{server.address}/doomed")
        first = server.wait_for_line(event="room_set_aside", room="doomed")["recording"]
        server.kill()
        # As a server leaves it that dies together with the room.
        (self.folder / first).rename(self.folder / first.replace(".crashed", ""))

        shutil.copytree(self.folder / "recordings", self.folder / "a copy")
        told = self.start(LOCKSTEP, "serve", *flags, "--resume", "--record=a copy", "--port=0",
                          "--http-port=0")
        command = wait_until(lambda: re.search("`lockstep (verify .*)`", told.stdout), "a hint")[1]
        told.stop()
        self.lockstep(*shlex.split(command), status=-signal.SIGABRT)

        server = self.serve(*flags, "--resume", env=ADMIN)
        aside = server.wait_for_line(event="room_set_aside")["recording"]
        resumed = server.wait_for_line(event="room_resumed")
        self.assertEqual(resumed["room"], "sound")
        self.await_tick(server, resumed["tick"] + 5, "sound")
        ended = server.stop().wait_for_line(event="room_ended", room="sound")
        self.assert_verifies(ended, *LEDGER)
        self.assertEqual(self.lockstep("verify", aside, *LEDGER, "--json").last["ticks"], 8)
        self.lockstep("verify", aside, *LEDGER, "--reproduce", status=-signal.SIGABRT)
        self.assertNotIn("room_", self.serve(*flags, "--resume").stop().stdout)

    def test_play_goes_on_through_a_full_disk_which_leaves_a_gap(self):
        server = self.serve(*LEDGER, "--tick-rate=200", env=ADMIN)

        def await_health(status):
            wait_until(lambda: self.health(server)["status"] == status)

        payers = self.start_payers(server.address, 1)
        self.await_payment(payers)
        empty_disk = self.fill_disk(server, self.only_recording())
        await_health("degraded")
        self.await_payment(payers)
        self.assertEqual(metric(server, "recording_failures_total"), 1)
        before = self.lockstep("verify", self.only_recording(), *LEDGER, "--json").last["ticks"]

        empty_disk()
        await_health("ok")
        self.await_payment(payers)
        ended = server.stop().wait_for_line(event="room_ended")
        self.assertIn("not being recorded", server.stderr)
        verdict = self.lockstep("verify", ended["recording"], *LEDGER, "--json").last
        self.assertEqual((verdict["hash"], verdict["complete"]), (ended["hash"], False))
        self.assertEqual([gap["after"] for gap in verdict["gaps"]], [before])
        info = self.lockstep("info", ended["recording"], "--json").last
        self.assertEqual(info["gaps"], verdict["gaps"])
        self.lockstep("verify", ended["recording"], *LEDGER, "--require-complete", status=1)
        self.assertEqual(self.lockstep("inputs", ended["recording"]).lines[0]["ticks"], before)
        same = self.lockstep("diff", ended["recording"], *LEDGER, "--json").last
        self.assertEqual((same["tick"], same["stops_at_gap"]), (before, True))
        twice = self.lockstep("diff", ended["recording"], ended["recording"], *LEDGER).stdout
        self.assertIn(f"no difference in {before} ticks, after which a recording has a gap", twice)

    def test_verify_advises_no_command_that_a_gap_would_stop(self):
        drift = "--game", module("drift")
        server = self.serve(*drift, "--set=units=5", "--tick-rate=200", env=ADMIN)
        self.start_bots(server.address)
        self.await_tick(server, 5)
        empty_disk = self.fill_disk(server, self.only_recording())
        wait_until(lambda: self.room(server)["recording_failing"])
        empty_disk()
        wait_until(lambda: not self.room(server)["recording_failing"])
        self.await_tick(server, self.room(server)["tick"] + 5)
        ended = server.stop().wait_for_line(event="room_ended")
        for tick, advises in (3, True), (ended["ticks"], False):
            told = self.lockstep("verify", ended["recording"], *drift, env={"DRIFT_AT": tick},
                                 status=1).stdout
            self.assertIn("`explain` this trace", told)
            self.assertEqual("lockstep check" in told, advises)
