"""Match ids, stored results, and the webhook against a receiver on loopback."""

import json
import signal
import ssl
import time

from harness import module, wait_until
from serving_case import ADMIN, ADMIN_TOKEN, Receiver, ServingCase, metric, request

KEY = "a webhook key for tests, of 32 bytes or more"
ENV = {**ADMIN, "LOCKSTEP_WEBHOOK_KEY": KEY, "no_proxy": "127.0.0.1"}


class ResultsCase(ServingCase):
    def by_id(self, server, match, action="result", body=None, status=200):
        response = request(server, f"/admin/matches/{match}/{action}", body, token=ADMIN_TOKEN)
        self.assertEqual(response.status, status, response.data)
        return response.data if action == "recording" else json.loads(response.data)

    def play(self, server, name="final", ticks=2):
        """The members of `room_ended` for a short match."""
        made = self.admin(server, "", {"name": name, "players": 0, "ticks": ticks}, 201)
        ended = server.wait_for_line(event="room_ended", match=made["match"])
        return {key: value for key, value in ended.items() if key != "event"}

    def stored(self, pattern="*"):
        return list((self.folder / "recordings" / ".results").glob(pattern))


class Results(ResultsCase):
    def test_a_result_stays_under_its_id_when_the_name_is_used_again_and_after_a_restart(self):
        server = self.serve(env=ADMIN)
        first, second = self.play(server, ticks=2), self.play(server, ticks=3)
        self.assertRegex(first["match"], "^[0-9a-f]{32}$")
        self.assertEqual(self.admin(server, "/final/result"), second)
        self.assertEqual(self.by_id(server, first["match"]), first)
        server.kill()
        server = self.serve(env=ADMIN)
        for ended in (first, second):
            self.assertEqual(self.by_id(server, ended["match"]), ended)
            recording = (self.folder / ended["recording"]).read_bytes()
            self.assertEqual(self.by_id(server, ended["match"], "recording"), recording)
        for unknown in ("0" * 32, "final", f"..%2F.results%2F{first['match']}"):
            self.by_id(server, unknown, status=404)

    def test_every_event_of_a_room_has_its_id_which_a_resume_keeps(self):
        server = self.serve("--drain", 0, env=ADMIN)
        self.start_bots(server.address)
        match = server.wait_for_line(event="room_started")["match"]
        self.by_id(server, match, status=409)
        self.by_id(server, match, "pause", {})
        server.stop(signal.SIGTERM)
        again = self.serve("--resume", env=ADMIN)
        again.wait_for_line(event="room_resumed")
        self.by_id(again, match, "end", {})
        again.wait_for_line(event="room_ended")
        events = [line for line in server.lines + again.lines if "room" in line]
        self.assertGreaterEqual(len({line["event"] for line in events}), 6)
        self.assertEqual({line.get("match") for line in events}, {match})

    def test_an_old_id_never_acts_on_the_next_match_of_that_name(self):
        server = self.serve(env=ADMIN)
        old = self.play(server)["match"]
        self.admin(server, "", {"name": "final"}, 201)
        wait_until(lambda: len(self.admin(server, "")["rooms"]) == 1, "the old room to go")
        self.by_id(server, old, "end", {}, 404)
        self.assertEqual(self.room(server, "final")["state"], "waiting")

    def test_a_late_join_reopens_no_room_that_only_the_admin_may_make(self):
        server = self.serve("--admin-rooms-only", env=ADMIN)
        self.assertIn("has not been made", self.refused(f"{server.address}/final"))
        self.admin(server, "", {"name": "final", "ticks": 3}, 201)
        self.start_bots(f"{server.address}/final").wait()
        server.wait_for_line(event="room_ended")
        result = self.admin(server, "/final/result")
        self.assertIn("has ended", self.refused(f"{server.address}/final"))
        self.assertEqual(self.admin(server, "/final/result"), result)
        refusal = self.lockstep("serve", "--port", 0, "--admin-rooms-only", status=2)
        self.assertIn("--admin-token-file", refusal.stderr)

    def test_a_match_whose_result_was_stored_does_not_go_on_after_a_crash(self):
        server = self.serve(env=ADMIN)
        match = self.open_room(server, "final")["match"]
        self.await_tick(server, 2, "final")
        self.by_id(server, match, "pause", {})
        server.wait_for_line(event="room_paused")
        (recording,) = (self.folder / "recordings").glob("*.lsrec")
        unfinished = recording.read_bytes()
        self.by_id(server, match, "end", {"reason": "forfeit"})
        ended = server.wait_for_line(event="room_ended")
        server.kill()
        recording.write_bytes(unfinished)
        again = self.serve("--resume", env=ADMIN).wait_for_line(event="room_ended")
        for key in ("match", "reason", "ticks", "hash", "result"):
            self.assertEqual(again[key], ended[key])

    def test_only_the_oldest_results_are_removed(self):
        server = self.serve("--retain-results", 2, env=ADMIN)
        foreign = self.write("recordings/.results/notes.json", "{}")
        for _ in range(3):
            self.play(server)
        time.sleep(1.1)  # The files are ordered by whole seconds.
        newest = self.play(server)["match"]
        server.stop()
        self.assertEqual(len(self.stored()), 3)
        self.assertTrue(foreign.exists() and self.stored(f"{newest}.json"))


class Webhook(ResultsCase):
    def start_receiver(self, status=200, tls=False):
        context = None
        if tls:
            self.make_certificate()
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.folder / "cert.pem", self.folder / "key.pem")
        self.receiver = Receiver(self, status, context)
        return ("--webhook", self.receiver.url)

    def await_post(self, count=1):
        headers, result = self.receiver.await_signed_post(KEY.encode(), count)
        self.assertEqual(headers["webhook-id"], result["match"] + "-failed" * result["failed"])
        return result

    def await_metric(self, server, name, value):
        wait_until(lambda: metric(server, name) == value, f"{name} to be {value}")

    def test_a_room_that_is_set_aside_is_posted_as_failed_with_who_played(self):
        game = ("--game", module("ledger"), "--set=crash_at=3")
        server = self.serve(*game, *self.start_receiver(), env=ENV)
        self.start_bots(server.address)
        result = self.await_post()
        aside = server.wait_for_line(event="room_set_aside", match=result["match"])
        self.assertEqual((result["failed"], result["recording"]), (True, aside["recording"]))
        self.assertEqual([each["player"] for each in result["accounts"]], [0])

    def test_a_result_is_posted_signed_and_not_again_after_a_restart(self):
        flags = self.start_receiver()
        server = self.serve(*flags, env=ENV)
        ended = self.play(server)
        self.assertEqual(self.await_post(), ended)
        self.assert_verifies(ended)
        self.await_metric(server, "webhook_deliveries_total", 1)
        server.kill()
        server = self.serve(*flags, env=ENV)
        self.assertEqual(self.play(server), self.await_post(2))
        server.stop()
        self.assertEqual(len(self.receiver.posts), 2)

    def test_a_refused_result_is_tried_again_and_outlasts_a_kill(self):
        flags = self.start_receiver(status=500)
        server = self.serve(*flags, env=ENV)
        ended = self.play(server)
        self.assertEqual([self.await_post(1), self.await_post(2)], [ended, ended])
        self.await_metric(server, "unsent_results", 1)
        server.kill()
        self.assertIn("HTTP 500", server.stderr)
        self.assertNotIn(KEY, server.stderr + server.stdout)
        self.receiver.status = 204
        server = self.serve(*flags, env=ENV)
        self.await_metric(server, "webhook_deliveries_total", 1)
        self.assertEqual(self.await_post(len(self.receiver.posts)), ended)
        self.assertEqual(self.stored("*.unsent"), [])

    def test_a_receiver_that_hangs_holds_up_no_room_and_no_shutdown(self):
        server = self.serve(*self.start_receiver(), env=ENV)
        self.receiver.answers.clear()
        self.play(server)
        self.await_post()
        self.play(server, ticks=10)
        self.assertEqual(self.await_post(2)["ticks"], 10)
        self.assertEqual(metric(server, "webhook_failures_total"), 0)  # The first post still hangs.
        server.stop()
        self.assertEqual(len(self.stored("*.unsent")), 2)

    def test_the_matches_that_an_interrupt_ends_are_delivered_without_a_disk(self):
        server = self.serve(*self.start_receiver(), "--no-record", env=ENV)
        match = self.open_room(server, "final")["match"]
        self.await_tick(server, 1, "final")
        server.stop()
        self.assertEqual(self.await_post()["match"], match)

    def test_https_needs_a_certificate_that_is_trusted(self):
        flags = self.start_receiver(tls=True)
        server = self.serve(*flags, env=ENV)
        ended = self.play(server)
        wait_until(lambda: "certificate" in server.stderr, "the refusal")
        server.stop()
        self.assertEqual(self.receiver.posts, [])
        self.serve(*flags, "--webhook-ca", "cert.pem", env=ENV)
        self.assertEqual(self.await_post(), ended)

    def test_a_webhook_that_cannot_work_stops_the_server(self):
        serve = ("serve", "--port", 0, "--webhook")
        unsigned = self.lockstep(*serve, self.start_receiver()[1], status=2)
        self.assertIn("--webhook-key-file", unsigned.stderr)
        self.assertIn("https://", self.lockstep(*serve, "results", env=ENV, status=2).stderr)
