"""The Windows client under Wine, against a Linux server."""

import signal

from harness import module
from wine import WINDOWS, WINE, WindowsCase, dll


class Network(WindowsCase):
    def start_client(self, *arguments):
        return self.start(*WINE, WINDOWS / "bin" / "lockstep-client.exe", *arguments, "--json")

    def test_thin_and_simulating_bots_play_a_match_that_both_systems_verify(self):
        server = self.serve("--game", "arena", "--players", 4, "--ticks", 150, "--tick-rate", 60,
                            "--allow-simulating")
        thin = self.start_client("bots", server.address, "--count", 2)
        simulating = self.start_client("bots", server.address, "--count", 2, "--simulate",
                                       "--game", dll("arena"), "--workers", 2)
        for bots in (thin.wait().last, simulating.wait().last):
            counts = [bots[key] for key in ("connected", "view_mismatches", "desyncs")]
            self.assertEqual(counts, [2, 0, 0])
        ended = server.wait_for_line(event="room_ended", ticks=150)
        self.assertIn('"move_x"', self.lockstep("inputs", ended["recording"]).stdout)
        for program in (self.lockstep, self.windows):
            verdict = program("verify", ended["recording"], "--json").last
            self.assertEqual(verdict["hash"], ended["hash"])

    def test_a_simulating_bot_notices_a_fault_of_its_own_build(self):
        server = self.serve("--game", module("plain_long"), "--set", "units=100", "--players", 1,
                            "--ticks", 90, "--allow-simulating")
        bots = self.start_client("bots", server.address, "--simulate", "--game", dll("plain_long"))
        self.assertGreater(bots.wait(status=1).last["desyncs"], 0)

    def test_watch_prints_what_the_recording_holds_over_a_bad_link(self):
        server = self.serve("--game", "life", "--players", 1, "--ticks", 60)
        watch = self.start_client("watch", server.address, "--name", "Зоя", "--lag=20", "--loss=5%")
        seen = [line for line in watch.wait().lines if line["exact"]][-1]
        recording = server.wait_for_line(event="room_ended")["recording"]
        flags = ("--tick", seen["tick"], "--view", seen["player"], "--json")
        dumped = self.lockstep("dump", recording, *flags).last
        self.assertEqual(seen["entities"], dumped["entities"])
        self.assertEqual(seen["singletons"], dumped["singletons"])
        self.assertIn("Зоя", self.lockstep("inputs", recording).stdout)

    def test_ctrl_c_ends_the_bots_with_their_report(self):
        server = self.serve("--game", "arena")
        bots = self.start_client("bots", server.address)
        server.wait_for_line(event="joined")
        self.assertIn("connected", bots.stop(signal.SIGINT, status=None).last)
