"""Real sockets that delay, lose, repeat and stop."""

from serving_case import Router, ServingCase

SMALL_ARENA = ("--set", "pickups=20", "--set", "drones=4")


class BadLinks(ServingCase):
    def test_a_match_at_250_ms_and_a_fifth_lost_ends_with_every_view_right(self):
        link = ("--lag", 250, "--jitter", 30, "--loss", 20, "--connect-timeout", 100)
        server = self.serve("--players", 4, "--ticks", 120, "--join-timeout", 100)
        thin = self.start_bots(server.address, "--count", 2, *link)
        simulating = self.start_bots(server.address, "--simulate", "--seed", 2, *link)
        watch = self.start_watch(server.address, *link)
        for bots in (thin.wait().last, simulating.wait().last):
            self.assertEqual((bots["view_mismatches"], bots["desyncs"]), (0, 0))
            self.assertGreater(bots["round_trip_ms"], 240)
        ended = server.wait_for_line(event="room_ended", ticks=120)
        self.assert_verifies(ended)
        self.assertLess(len({line["tick"] for line in watch.wait().lines}), 120)
        self.assertEqual((watch.last["tick"], watch.last["exact"]), (120, True))
        self.assert_view(watch.last, ended)

    def test_a_client_whose_link_dies_takes_its_seat_again_from_another_port(self):
        server = self.serve(*SMALL_ARENA)
        router = Router(self, server)
        bots = self.start_bots(server.address)
        server.wait_for_line(event="joined")
        watch = self.start_watch(router.address)
        before = watch.wait_for_line(lambda line: line["tick"] > 30 and len(line["seats"]) > 1)
        router.cut()
        server.wait_for_line(event="reconnected", player=1)
        returned = watch.last["tick"]
        after = watch.wait_for_line(lambda line: line["exact"] and line["tick"] > returned)
        server.stop()
        self.assertEqual((before["player"], after["player"]), (1, 1))
        self.assertEqual(len(server.events("joined")), 2)
        self.assertEqual(bots.wait().last["view_mismatches"], 0)
        self.assert_view(watch.wait().last, server.wait_for_line(event="room_ended"))

    def test_nothing_is_readable_on_the_wire_and_repeated_packets_change_nothing(self):
        server = self.serve("--game", "life", "--tick-rate", 100)
        router = Router(self, server)
        bots = self.start_bots(f"{router.address}/hidden-room", "--name", "hidden-name")
        watch = self.start_watch(f"{server.address}/hidden-room", "--spectate")
        tick = watch.wait_for_line(lambda line: len(line["entities"]) > 0)["tick"]
        router.repeat_all()
        watch.wait_for_line(lambda line: line["tick"] > tick + 50)
        server.stop()
        wire = b"".join([data for _, data in router.from_clients] + router.from_server)
        self.assertIn(b"LKST", wire)
        for word in (b"hidden", b"hello", b"welcome", b"Cell"):
            self.assertNotIn(word, wire)
        self.assertEqual(bots.wait().last["connected"], 1)
        self.assertEqual(len(server.events("joined", player=0)), 1)
        self.assert_verifies(server.wait_for_line(event="room_ended"))

    def test_a_lost_server_is_reported_once_the_time_to_reconnect_is_up(self):
        server = self.serve("--game", "life")
        watch = self.start_watch(server.address, "--reconnect-timeout", 0.2)
        watch.wait_for_line(lambda line: line["tick"] >= 2)
        server.kill()
        self.assertIn(server.address, watch.wait(status=1).stderr)
