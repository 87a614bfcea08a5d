"""Today's server, with each release's clients, keys, tokens and unfinished match."""

import server_surface
import surface
from harness import poll_until
from release import LATER, GoldenCase, broken
from server_surface import join, resume_stored_match
from serving_case import ServingCase


class Hosting(GoldenCase, ServingCase):
    def test_routes_metrics_and_events_keep_their_names(self):
        self.assert_keeps(server_surface.hosting)

    def test_faults_are_reported_as_they_were(self):
        self.assert_keeps(server_surface.faults)

    def test_a_backend_keeps_its_accounts_its_results_and_its_webhook(self):
        self.assert_keeps(server_surface.backend)

    def test_a_room_takes_the_data_files_that_it_took(self):
        self.assert_keeps(server_surface.room_data)

    def test_a_web_socket_keeps_its_framing(self):
        self.assert_keeps(server_surface.web_socket)

    def test_control_messages_keep_their_keys(self):
        self.assert_keeps(surface.messages)

    def test_reports_keep_their_keys(self):
        self.assert_keeps(surface.reports)

    def test_an_old_client_returns_to_its_seat_in_a_match_from_before_the_upgrade(self):
        for release in self.each_release():
            server = resume_stored_match(self, release, "--join-key-file", "join.key")
            held = release.load("stored/client.json")
            self.assertEqual(server.lines[0]["server_key"], held["server_key"])
            resume = bytes.fromhex(held["resume"])
            client = join(release, server, token=held["token"], resume=resume)
            self.assertEqual(client.last("welcome")["last_order"], held["last_order"])
            client.hold(move=-1, fire=True, lean=0.5)
            client.order("March", units=["2v1"], pace=1.25, cry=b"on")
            mirror = client.mirror
            poll_until([client], lambda: client.held and client.last_order > held["last_order"])
            poll_until([client], lambda: mirror.exact and client.last("notices"))
            client.vanish()

            recording = server.stop().wait_for_line(event="room_ended")["recording"]
            games = ("--games", release.built())
            self.lockstep("verify", recording, *games, "--require-complete")
            dump = self.lockstep("dump", recording, *games, "--tick", mirror.tick, "--view", 0).last
            self.assertEqual(list(broken(mirror.view(), dump)), [])
            self.assertEqual(mirror.mismatches, 0)
            script = self.lockstep("inputs", recording).lines
            *_, order = (line for line in script if "order" in line)
            self.assertEqual((order["units"], order["pace"], order["cry"]), (["2v1"], 1.25, "on"))

    def test_a_native_client_of_the_time_and_one_built_again_play_a_match(self):
        for release in self.each_release():
            server = self.serve("--game", release.built() / "cards.so", "--players", 2, "--seed", 3,
                                "--tick-rate", 200, "--set", "turn_ticks=9000")
            players = [self.start(release.built(when) / "client", server.address, when, "--cheat")
                       for when in ("then", "now")]
            turns = server.wait_for_line(event="room_ended")["result"]["turns"]
            for player in players:
                self.assertRegex(player.wait().stdout, f"(?s)refused seat.* after {turns} turns")
            self.assertGreater(turns, 5)

    def test_a_server_with_later_version_numbers_resumes_and_serves_earlier_clients(self):
        for release in self.each_release():
            server = resume_stored_match(self, release, "--allow-simulating", program=LATER)
            self.assertEqual(join(release, server).last("welcome")["protocol"], 1)
            watcher = self.start_watch(server.address, "--spectate", "--simulate",
                                       "--game", release.built() / "medley.so")
            watcher.wait_for_line()
            watcher.stop()
            self.assertIn("newest here is 2", self.web_client(server).hello(protocol=3)["reason"])
            self.assertEqual(server.wait_for_line(event="room_resumed")["room"], "main")
            self.assert_verifies(server.stop().wait_for_line(event="room_ended"),
                                 "--games", release.built())

    def test_an_old_join_token_opens_its_room(self):
        for release in self.each_release():
            server = self.serve("--game", "life", "--join-key-file", "join.key")
            join(release, server, token=release.load("stored/client.json")["token"])
            self.assertEqual(server.wait_for_line(event="joined")["name"], "Zoë")
