"""A server names the field at which a simulating client parted from it."""

from harness import module, wait_until
from serving_case import ServingCase, metric

DRIFT = ["--game", module("drift")]


class ClientDesyncTest(ServingCase):
    def desync(self, *flags, count=1, server_env=None, client_env=None):
        """Plays until the server has explained a desync, and gives that event."""
        # The room waits for this client, so it cannot join after the bad tick.
        self.server = self.serve(*DRIFT, "--tick-rate", 100, "--pacing", "wait", *flags,
                                 "--players", count, env=server_env)
        self.bots = self.start_bots(self.server.address, "--simulate", *DRIFT, "--count", count,
                                    env=client_env)
        return self.server.wait_for_line(event="desync_explained")

    def assert_names_the_drift(self, event, nudge):
        self.assertEqual(
            [event[key] for key in ("player", "tick", "system", "entity", "component", "field")],
            [0, 60, "wander", "931v1", "Position", "x"])
        self.assertEqual(round((event["claimed"] - event["here"]) * 65536), nudge)

    def test_names_a_fault_of_the_client_and_keeps_its_own_state(self):
        self.assert_names_the_drift(self.desync(client_env={"DRIFT_AT": 60}), 1)
        self.assertEqual(self.bots.stop(status=None).last["desyncs"], 1)
        self.server.stop()
        self.assertTrue(self.lockstep("verify", "recordings", *DRIFT, "--json").last["ok"])

    def test_names_a_fault_of_the_server(self):
        self.assert_names_the_drift(self.desync(server_env={"DRIFT_AT": 60}), -1)
        self.server.stop()

    def test_looks_into_one_desync_of_a_room_at_a_time(self):
        self.assertEqual(self.desync(count=3, client_env={"DRIFT_AT": 60})["field"], "x")
        if not self.server.http_port:
            self.skipTest("this build has no HTTP")
        wait_until(lambda: metric(self.server, "desyncs_total") == 3, "all three reports")
        self.assertEqual(len(self.server.stop().events("desync_explained")), 1)

    def test_says_why_it_cannot_without_a_recording(self):
        event = self.desync("--no-record", client_env={"DRIFT_AT": 60})
        self.assertIn("not being recorded", event["remark"])
        self.server.stop()
