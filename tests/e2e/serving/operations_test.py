"""The admin API, health, metrics and draining."""

import json
import shutil
import signal

from harness import module, wait_until
from prometheus_client.parser import text_string_to_metric_families
from serving_case import ADMIN, ADMIN_TOKEN, ServingCase, request


class Operations(ServingCase):
    def test_a_spectator_has_no_seat_in_any_event_and_is_seen_to_leave(self):
        server = self.serve("--game=life")
        self.lockstep("run", "--game=life", "--ticks=0", "--record=a.lsrec")
        info = self.lockstep("info", "a.lsrec", "--json").last
        client = self.web_client(server)
        game = {key: info[key] for key in ("game", "rules_version", "simulation_version")}
        client.hello(spectate=True, simulate=True, fingerprint=int(info["schema"], 16), **game)
        client.expect("chunk")
        client.send("desync", tick=0, hash=1)
        client.send("leave")
        client.expect("bye")
        server.wait_for_line(event="desync")
        events = {line["event"]: line["player"] for line in server.stop().lines if "player" in line}
        self.assertEqual([events[name] for name in ("desync", "desync_explained", "left")],
                         [None] * 3)

    def test_an_operator_runs_a_match_from_start_to_archive(self):
        game = ("--game", module("ledger"))
        server = self.serve(*game, "--tick-rate", 100, env=ADMIN)
        plan = {"name": "a final", "players": 2, "seed": 5, "settings": {"bonus": 1}}
        self.assertEqual(self.admin(server, "", plan, 201)["state"], "waiting")
        self.admin(server, "", plan, 409)
        for bad in ({}, b"{", {**plan, "plyers": 2}, {**plan, "settings": {"bonus": 1001}}):
            self.admin(server, "", bad, 400)
        room, address = "/a%20final", f"{server.address}/a final"
        kicked = self.start_watch(address)
        server.wait_for_line(event="joined", player=0)
        bots = self.start_bots(address)
        self.await_tick(server, 5, "a final")

        self.admin(server, f"{room}/pause", b"")
        paused_at = server.wait_for_line(event="room_paused")["tick"]
        self.admin(server, f"{room}/settings", {"end_at": 1, "bonus": -1}, 400)
        self.admin(server, f"{room}/settings", {"bonus": 9})
        self.admin(server, f"{room}/kick", {"player": 7}, 409)
        self.admin(server, f"{room}/kick", {"player": 0, "reason": "for idling"})
        self.assertIn("for idling", kicked.wait(status=1).stderr)
        self.assertEqual(self.room(server, "a final")["tick"], paused_at)
        self.admin(server, f"{room}/recording", status=409)
        self.admin(server, "/-/resume?room=a%20final", {})
        self.await_tick(server, paused_at + 5, "a final")
        late = self.start_watch(address, "--simulate", *game)
        late.wait_for_line(lambda line: line["tick"] > paused_at + 10)
        self.admin(server, f"{room}/end", {})
        bots.wait()
        self.assertEqual(late.wait().last["singletons"]["Terms"]["bonus"], 9)

        ended = server.wait_for_line(event="room_ended")
        result = self.admin(server, f"{room}/result")
        self.assertEqual({"event": "room_ended", **result}, ended)
        self.assertIn("orders", result["result"])
        copy = request(server, f"/admin/rooms{room}/recording", token=ADMIN_TOKEN).data
        self.assert_verifies({**result, "recording": self.write("copy.lsrec", copy)}, *game)
        for tick, bonus in ((paused_at, 1), (paused_at + 1, 9)):
            world = self.lockstep("dump", "copy.lsrec", "--tick", tick, "--json", *game).last
            self.assertEqual(world["singletons"]["Terms"]["bonus"], bonus)
        self.admin(server, "/nowhere/pause", {}, 404)
        server.stop()

    def test_a_player_who_missed_the_end_gets_the_result_though_the_name_is_reused(self):
        server = self.serve("--game", module("ledger"), "--tick-rate", 200, env=ADMIN)
        away = self.web_client(server)
        self.assertEqual(away.hello()["room"], "main")
        token = away.expect("seated")["resume"]
        away.socket.shutdown()
        server.wait_for_line(event="disconnected")
        self.admin(server, "/main/pause", {})
        paused_at = server.wait_for_line(event="room_paused")["tick"]
        self.admin(server, "/main/settings", {"end_at": paused_at + 5})
        self.admin(server, "/main/resume", {})
        first = server.wait_for_line(event="room_ended")
        self.admin(server, "", {"name": "main", "players": 0, "ticks": 2}, 201)
        server.wait_for_line(event="room_ended", ticks=2)
        self.assertEqual(self.admin(server, "/main/result")["ticks"], 2)

        self.admin(server, "", {"name": "main"}, 201)
        back = self.web_client(server)
        self.assertEqual(back.hello(resume=token)["type"], "welcome")
        self.assertEqual(json.loads(back.expect("phase")["result"]), first["result"])
        back.socket.shutdown()

    def test_stuck_rooms_starve_no_other_and_show_in_health(self):
        obstacle = self.write("stuck", "")
        flags = ("--game", module("stuck"), "--workers", 1, "--stall-timeout", 0.3,
                 "--step-timeout", 0)
        server = self.serve(*flags, env=ADMIN)
        for number in (1, 2, 3):
            self.admin(server, "", {"name": f"slow-{number}", "settings": {"stuck_from": 2}}, 201)
        self.start_bots(f"{server.address}/slow", "--count", 3, "--rooms", 3)
        for number in (1, 2, 3):
            self.await_tick(server, 1, f"slow-{number}")
        wait_until(lambda: self.health(server)["stalled_rooms"] == 3)
        self.assertEqual(self.health(server)["status"], "degraded")
        self.start_bots(server.address)
        self.await_tick(server, 10)
        self.assertEqual(self.room(server, "slow-1")["tick"], 1)
        obstacle.unlink()
        self.await_tick(server, 10, "slow-1")
        wait_until(lambda: self.health(server)["status"] == "ok")
        server.stop()

    def test_metrics_count_what_happened(self):
        server = self.serve("--game", "life", "--ticks", 20, "--tick-rate", 200)
        bots = self.start_bots(server.address).wait().last
        server.wait_for_line(event="room_ended")
        text = request(server, "/metrics").data.decode()
        values = {
            (sample.name, *sample.labels.values()): sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
        }
        self.assertEqual(values["lockstep_tick_duration_seconds_count",], 20)
        self.assertEqual(values["lockstep_desyncs_total",], 0)
        self.assertGreaterEqual(values["lockstep_sent_bytes_total", "udp"], bots["bytes_received"])
        if shutil.which("promtool"):
            self.call("promtool", "check", "metrics", stdin=text)

    def test_draining_lets_a_match_finish_and_nobody_new_in(self):
        server = self.serve("--game", "life", "--drain", 600, env=ADMIN)
        bots = self.start_bots(server.address)
        self.await_tick(server, 1)
        self.assertEqual(request(server, "/readyz").status, 200)
        server.child.send_signal(signal.SIGTERM)
        server.wait_for_line(event="draining")
        self.assertEqual(request(server, "/readyz").status, 503)
        self.assertEqual(self.web_client(server).hello(room="new")["code"], "unavailable")
        self.await_tick(server, self.room(server)["tick"] + 3)
        self.admin(server, "/main/end", {})
        bots.wait()
        self.assert_verifies(server.wait().wait_for_line(event="room_ended"))

    def test_a_match_that_outlasts_the_drain_goes_on_in_the_next_server(self):
        first = self.serve("--game", "life", "--drain", 0.05, env=ADMIN)
        bots = self.start_bots(first.address, "--count", 2)
        wait_until(lambda: self.room(first).get("connected") == 2)
        self.await_tick(first, self.room(first)["tick"] + 3)
        suspended = first.stop(signal.SIGTERM).wait_for_line(event="room_suspended")
        second = self.serve("--resume", "--port", first.port, env=ADMIN)
        second.wait_for_line(event="room_resumed", tick=suspended["ticks"])
        for player in (0, 1):
            second.wait_for_line(event="reconnected", player=player)
        self.await_tick(second, self.room(second)["tick"] + 3)
        ended = second.stop().wait_for_line(event="room_ended", recording=suspended["recording"])
        self.assertEqual(bots.wait().last["view_mismatches"], 0)
        self.assert_verifies(ended)
