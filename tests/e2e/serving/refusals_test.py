"""What is turned away is told why, and costs nobody else anything."""

import random
import socket
import stat

from harness import module
from serving_case import BareEnet, ServingCase

HANDSHAKE = b"LKST\x01\x00" + bytes(range(1, 33))


class Refusals(ServingCase):
    def test_a_taken_port_is_named(self):
        server = self.serve()
        second = self.lockstep("serve", "--port", server.port, "--http-port", 0, status=2)
        self.assertRegex(second.stderr, f"UDP port {server.port} .* in use")
        if server.http_port:
            second = self.lockstep("serve", "--port", 0, "--http-port", server.http_port, status=2)
            self.assertRegex(second.stderr, f"HTTP port {server.http_port} .* in use")

    def test_malformed_packets_cost_only_their_sender(self):
        server = self.serve("--game", "life")
        watch = self.seat(server.address)
        noise = random.Random(1)
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
            for size in (0, 1, 4, 48, 1400, 5000, *(noise.randrange(200) for _ in range(200))):
                stranger.sendto(noise.randbytes(size), ("127.0.0.1", server.port))
        for first in (b"", b"GET / HTTP/1.1", HANDSHAKE[:-1], HANDSHAKE + b"!", bytes(100000)):
            peer = BareEnet(server)
            peer.send(first)
            peer.await_disconnect()
        forger = BareEnet(server)
        forger.send(HANDSHAKE)
        forger.await_answer()
        forger.send(noise.randbytes(64))
        forger.await_disconnect()

        tick = watch.last["tick"]
        watch.wait_for_line(lambda line: line["tick"] > tick + 2)
        server.stop()
        watch.wait()
        refusals = server.events("refused")
        self.assertEqual(len(refusals), 6, refusals)
        self.assertTrue(all(line["reason"] for line in refusals))
        self.assert_verifies(server.wait_for_line(event="room_ended"))

    def test_another_protocol_version(self):
        peer = BareEnet(self.serve())
        peer.send(HANDSHAKE.replace(b"\x01\x00", b"\x63\x00", 1))
        answer = peer.await_disconnect()
        self.assertEqual(answer[:3], b"\x01\x01\x00")
        self.assertIn(b"version", answer)

    def test_a_peer_that_never_says_hello(self):
        peer = BareEnet(self.serve("--join-timeout", 0.1))
        self.assertIn(b"no hello", peer.await_disconnect())

    def test_a_full_room(self):
        server = self.serve("--game", module("stuck"), "--players", 2)
        self.start_bots(server.address, "--count", 2)
        server.wait_for_line(event="room_started")
        self.assertIn("full", self.refused(server.address))
        self.assertEqual(self.start_bots(server.address).wait(status=1).last["connected"], 0)

    def test_another_game_or_version_of_it_leaves_no_room_behind(self):
        server = self.serve("--game", module("ledger"))
        self.assertIn("ledger", self.refused(server.address, "--game", "life"))
        newer = ("--game", module("ledger_patched"), "--simulate")
        self.assertIn("version", self.refused(server.address, *newer))
        server.stop()
        self.assertEqual(list((self.folder / "recordings").iterdir()), [])

    def test_a_game_with_fog_takes_no_simulating_client_unless_told_to(self):
        armies = ("--game", "armies", "--set", "units=100", "--ticks", 5)
        self.assertIn("hidden", self.refused(self.serve(*armies).address, "--simulate"))
        self.start_bots(self.serve(*armies, "--allow-simulating").address, "--simulate").wait()

    def test_the_limit_of_rooms(self):
        server = self.serve("--game", "life", "--max-rooms", 1)
        self.seat(server.address)
        self.assertIn("limit of 1 rooms", self.refused(f"{server.address}/second"))

    def test_the_limits_of_peers(self):
        for flag, reason in (("--max-peers", "no room"), ("--max-peers-per-address", "address")):
            server = self.serve("--game", "life", flag, 1)
            self.seat(server.address)
            self.assertIn(reason, self.refused(server.address))

    def test_the_limit_of_handshakes(self):
        server = self.serve("--game", "life", "--max-handshake-rate", 1, "--ticks", 2)
        bots = self.start_bots(server.address, "--count", 30).wait(status=1)
        self.assertIn("too many clients are connecting", bots.stderr)

    def test_the_limit_of_messages(self):
        server = self.serve("--game", "life", "--max-message-rate", 3)
        self.assertIn("over 3 messages", self.refused(server.address))

    def test_the_limit_of_entities_ends_only_that_match(self):
        server = self.serve("--game", module("ledger"), "--max-entities", 2, "--tick-rate", 500)
        self.start_bots(server.address).wait(status=None)
        self.assertIn("entities", server.wait_for_line(event="room_ended", failed=True)["reason"])
        server.stop()

    def test_a_pinned_key_holds_across_restarts_and_refuses_any_other(self):
        key = self.serve().stop().lines[0]["server_key"]
        self.assertEqual(stat.S_IMODE((self.folder / "recordings.key").stat().st_mode), 0o600)
        again = self.serve("--game", "life", "--ticks", 2)
        self.client("watch", again.address, "--server-key", key)
        impostor = self.serve("--key-file", "other.key")
        self.assertIn("key", self.refused(impostor.address, "--server-key", key))
        self.assertNotIn("joined", impostor.stop().stdout)

    def test_nobody_listening(self):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as silent:
            silent.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{silent.getsockname()[1]}"
            self.assertIn(address, self.refused(address, "--connect-timeout", 0.2))
            self.assertIn(address, self.refused(address, "--seconds", 0.1))

    def test_bad_addresses_are_bad_usage(self):
        for address in (":7777", "127.0.0.1:0", "127.0.0.1:65536", "127.0.0.1:77x", "udp://a:1"):
            self.assertIn(address, self.client("bots", address, status=2).stderr)
