"""What keeps the HTTP port usable when clients are slow or many."""

import resource
import select
import socket
import unittest

from harness import PATIENCE_S, SANITIZER, module, wait_until
from serving_case import ADMIN, ServingCase, request

UPGRADE = (
    b"GET /ws HTTP/1.1\r\nHost: test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n"
    b"Sec-WebSocket-Protocol: lockstep\r\n\r\n"
)
SLOW_BODY = b"POST /admin/rooms HTTP/1.1\r\nHost: test\r\nContent-Length: 60000\r\n\r\n{"
NO_RATE_LIMIT = ("--max-handshake-rate", 1000000)
MOST_FILES = resource.getrlimit(resource.RLIMIT_NOFILE)[1]


class HttpLimits(ServingCase):
    def connect(self, server, data, source="127.0.0.1"):
        link = socket.create_connection(("127.0.0.1", server.http_port), PATIENCE_S, (source, 0))
        self.addCleanup(link.close)
        link.sendall(data)
        return link

    def test_a_request_that_drips_is_cut_off(self):
        server = self.serve("--request-timeout", 1)
        player = self.web_client(server)
        player.hello()
        for start in (SLOW_BODY, b"GET / HTTP/1.1\r\nCookie: "):
            link = self.connect(server, start)
            # Five seconds of it, which is below the library's own limit on headers.
            for _ in range(50):
                if select.select([link], [], [], 0.1)[0]:
                    break
                link.sendall(b"x")
            else:
                self.fail(f"the connection outlasted its deadline: {start}")
        player.send("leave")
        self.assertEqual(player.expect("bye")["code"], "left")

    def assert_probes_get_through(self, server):
        self.assertEqual(request(server, "/healthz").status, 200)
        self.assertEqual(self.room(server)["connected"], 2)

    def fill(self, *flags):
        server = self.serve("--max-peers", 2, *NO_RATE_LIMIT, *flags, env=ADMIN)
        for _ in range(2):
            self.assertEqual(self.web_client(server).hello()["type"], "welcome")
        wait_until(lambda: self.room(server)["connected"] == 2, "both players")
        return server

    def test_probes_get_through_when_slow_requests_fill_the_connections(self):
        server = self.fill()
        for index in range(300):
            self.connect(server, SLOW_BODY, f"127.0.0.{2 + index % 20}")
        self.assert_probes_get_through(server)

    def test_probes_get_through_when_refused_players_fill_the_connections(self):
        server = self.fill()
        for index in range(300):
            link = self.connect(server, UPGRADE, f"127.0.0.{2 + index % 20}")
            self.assertIn(b" 101 ", link.recv(4096))
        self.assert_probes_get_through(server)

    def test_probes_get_through_a_proxy_whose_address_is_full(self):
        server = self.fill("--max-peers-per-address", 100)
        links = []

        def add_one():
            links.append(self.connect(server, SLOW_BODY))
            return len(links) > 130

        wait_until(add_one)  # Its pauses keep this within the address's rate.
        self.assert_probes_get_through(server)

    def test_probes_get_through_a_proxy_whose_players_have_all_its_websockets(self):
        server = self.serve("--max-peers-per-address", 4, "--join-timeout", 600)
        answers = [self.connect(server, UPGRADE).recv(4096)[9:12] for _ in range(24)]
        self.assertEqual(answers, [b"101"] * 4 + [b"503"] * 20)
        self.assertEqual(request(server, "/healthz").status, 200)

    @unittest.skipIf(SANITIZER or MOST_FILES < 4096, "it needs 4,096 files and a preloaded library")
    def test_a_huge_limit_on_files_does_not_lower_the_limit_on_websockets(self):
        resource.setrlimit(resource.RLIMIT_NOFILE, (4096, MOST_FILES))
        server = self.serve(
            *("--max-peers", 3000, "--join-timeout", 600, *NO_RATE_LIMIT),
            env={"LD_PRELOAD": module("huge_file_limit")},
        )
        for _ in range(27):
            for link in [self.connect(server, UPGRADE) for _ in range(100)]:
                self.assertIn(b" 101 ", link.recv(4096))

    def test_one_address_cannot_open_every_room(self):
        server = self.serve("--max-rooms-per-address", 2, "--empty-timeout", 0, env=ADMIN)

        def join(room, source):
            link = socket.create_connection(("127.0.0.1", server.http_port), 60, (source, 0))
            client = self.web_client(server, socket=link)
            answer = client.hello(room=room)
            client.socket.shutdown()
            return answer

        for room in ("a", "b"):
            self.assertEqual(join(room, "127.0.0.2")["type"], "welcome")
        self.assertIn("its limit of 2 rooms", join("c", "127.0.0.2")["reason"])
        self.assertEqual(join("c", "127.0.0.3")["type"], "welcome")
        self.assertEqual(join("c", "127.0.0.2")["type"], "welcome")
        self.admin(server, "", {"name": "d"}, 201)
        self.admin(server, "/a/end", {})
        server.wait_for_line(event="room_ended", room="a")
        wait_until(lambda: join("e", "127.0.0.2")["type"] == "welcome", "the room to be freed")
