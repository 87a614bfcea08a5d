"""`lockstep replay`."""

import json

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

    def test_a_step_that_crashes_past_a_divergence_stops_only_its_timeline(self):
        hashes = self.record("--game", module("wobble"))
        server = self.serve("a.lsrec", "--game", module("wobble_astray_crashing"), command="replay")
        for own in (False, True):
            viewer = self.web_client(server)
            viewer.hello(own_timeline=own)
            self.assertRegex(viewer.expect("warning")["text"], "tick 75: its process crashed")
            self.assertEqual(self.await_rest(viewer, 74)["hash"], hashes[74])
            self.assertEqual(self.steer(viewer, "seek", 110, 110)["hash"], hashes[110])
            self.assertFalse(self.steer(viewer, "seek", 49, 49)["verified"])
            self.steer(viewer, "seek", 90, 74)
            viewer.socket.shutdown()
        server.stop()

    def test_only_a_viewer_who_asks_leaves_the_shared_timeline(self):
        self.record()
        server = self.serve("a.lsrec", command="replay")
        first, second, apart = (self.web_client(server) for _ in range(3))
        first.hello()
        second.hello()
        apart.hello(own_timeline=True)
        for viewer in (first, second, apart):
            self.assertEqual(self.await_rest(viewer, 120).get("own", False), viewer is apart)
        self.steer(apart, "seek", 30, 30)
        self.steer(first, "seek", 70, 70)
        self.steer(second, "step", 1, 71)
        self.steer(apart, "step", 1, 31)
        for viewer in (first, second, apart):
            viewer.socket.shutdown()
        server.stop()

    def test_the_true_state_of_each_tick_equals_its_dump_and_marks_the_changes(self):
        self.record("--game=skirmish")
        server = self.serve("a.lsrec", command="replay")
        viewer = self.web_client(server)
        viewer.hello(own_timeline=True)
        self.await_rest(viewer, 120)

        def flat(value, path):
            if not isinstance(value, dict):
                return {path: value}
            return {k: v for key in value for k, v in flat(value[key], f"{path}.{key}").items()}

        def entities(tick):
            dump = self.lockstep("dump", "a.lsrec", f"--tick={tick}").last
            return {entity.pop("id"): flat(entity, "") for entity in dump["entities"]}

        changes = 0
        for tick in (100, 51, 2):
            now, before = entities(tick), entities(tick - 1)
            self.steer(viewer, "seek", tick, tick)
            for name in sorted(now.keys() & before.keys()):
                slot, generation = map(int, name.split("v"))
                viewer.send("examine", on=True, entity=True, slot=slot, generation=generation)
                while True:
                    fields = viewer.expect("fields")
                    if (fields["tick"], fields.get("slot", 0)) == (tick, slot):
                        break
                rows = {"." + r["name"]: r for r in fields["rows"] if r["part"] == "entity"}
                for path, value in now[name].items():
                    if isinstance(value, list) or path not in before[name]:
                        continue
                    self.assertEqual(json.loads(rows[path]["value"]), value)
                    was = json.loads(rows[path].get("was", rows[path]["value"]))
                    self.assertEqual(was, before[name][path])
                    self.assertEqual("was" in rows[path], was != value)
                    changes += was != value
        self.assertGreater(changes, 10)
        viewer.socket.shutdown()
        server.stop()

    def test_a_live_match_gives_no_true_state(self):
        server = self.serve("--allow-all-seeing")
        viewer = self.web_client(server)
        viewer.hello(spectate=True)
        viewer.send("examine", on=True)
        self.assertEqual(viewer.expect("warning")["code"], "examine")
        viewer.socket.shutdown()
        server.stop()

    def test_a_trace_of_another_recording_is_refused_before_listening(self):
        ledger = ("--game", module("ledger"))
        self.record(*ledger, "--seed=1")
        astray = ("--game", module("ledger_unannounced"))
        self.lockstep("verify", "a.lsrec", *astray, "--trace=a.lstrace", status=1)
        self.record(*ledger, "--seed=2", "--force")
        for trace, cause in [("a.lstrace", "not a trace of this recording"), ("a.lsrec", "trace")]:
            result = self.lockstep("replay", "a.lsrec", *ledger, "--trace", trace, status=2)
            self.assertIn(cause, result.stderr)

    def test_an_enet_client_watches_an_unfinished_recording(self):
        self.record("--game=life")
        self.write("a.lsrec", (self.folder / "a.lsrec").read_bytes()[:-1])
        server = self.serve("a.lsrec", command="replay")
        seen = self.start_watch(server.address).wait_for_line(tick=120, exact=True)
        dumped = self.lockstep("dump", "a.lsrec", "--tick=120", "--view=0").last
        self.assertTrue(seen["entities"])
        self.assertEqual(seen["entities"], dumped["entities"])
        server.stop()

    def test_a_recording_of_an_absent_game_is_refused_before_listening(self):
        self.record("--game", module("ledger"))
        result = self.lockstep("replay", "a.lsrec", "--port=0", "--json", status=2)
        self.assertIn("needs ledger with rules version 1", result.stderr)
        self.assertEqual(result.stdout, "")
