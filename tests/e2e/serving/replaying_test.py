"""`lockstep replay`."""

from harness import module
from serving_case import ServingCase


class Replaying(ServingCase):
    def record(self, *flags):
        flags = ("--bots=4", "--ticks=120", "--keyframe-ticks=50", "--tick-rate=200", *flags)
        *ticks, _ = self.lockstep("run", *flags, "--record=a.lsrec", "--hashes", "--json").lines
        return {line["tick"]: int(line["hash"], 16) for line in ticks}

    @staticmethod
    def await_rest(viewer, tick):
        while (timeline := viewer.expect("timeline"))["tick"] != tick or timeline["playing"]:
            pass
        return timeline

    def steer(self, viewer, action, value, tick):
        viewer.send("steer", action=action, value=value)
        return self.await_rest(viewer, tick)

    def test_a_viewer_seeks_and_steps_both_ways_to_the_recorded_hashes(self):
        hashes = self.record()
        server = self.serve("a.lsrec", command="replay")
        viewer = self.web_client(server)
        self.assertTrue(viewer.hello(room="any")["replay"])
        self.assertEqual(self.await_rest(viewer, 120)["last_tick"], 120)
        for action, value, tick in [
            ("seek", 7, 7),
            ("seek", 99, 99),
            ("step", 1, 100),
            ("step", -1, 99),
            ("seek", 50, 50),
            ("seek", 10**6, 120),
        ]:
            timeline = self.steer(viewer, action, value, tick)
            self.assertEqual((timeline["hash"], timeline["verified"]), (hashes[tick], True))
        viewer.socket.shutdown()
        server.stop()

    def test_a_tick_that_differs_here_is_shown_without_the_mark(self):
        hashes = self.record("--game", module("ledger"))
        server = self.serve("a.lsrec", "--game", module("ledger_unannounced"), command="replay")
        viewer = self.web_client(server)
        viewer.hello()
        self.assertFalse(self.await_rest(viewer, 120)["verified"])
        timeline = self.steer(viewer, "seek", 49, 49)
        self.assertFalse(timeline["verified"])
        self.assertNotEqual(timeline["hash"], hashes[49])
        self.assertTrue(self.steer(viewer, "seek", 1, 1)["verified"])
        viewer.socket.shutdown()
        server.stop()

    def test_an_enet_client_watches_an_unfinished_recording(self):
        self.record("--game=life")
        self.write("a.lsrec", (self.folder / "a.lsrec").read_bytes()[:-1])
        server = self.serve("a.lsrec", command="replay")
        seen = self.start_watch(server.address).wait_for_line(tick=120)
        dumped = self.lockstep("dump", "a.lsrec", "--tick=120", "--view=0").last
        self.assertTrue(seen["entities"])
        self.assertEqual(seen["entities"], dumped["entities"])
        server.stop()

    def test_a_recording_of_an_absent_game_is_refused_before_listening(self):
        self.record("--game", module("ledger"))
        result = self.lockstep("replay", "a.lsrec", "--port=0", "--json", status=2)
        self.assertIn("needs ledger with rules version 1", result.stderr)
        self.assertEqual(result.stdout, "")
