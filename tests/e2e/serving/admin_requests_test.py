"""The admin API, as real HTTP clients speak to it."""

import http.client
import json
import random
import ssl
import time
from urllib.parse import quote, quote_plus

from harness import PATIENCE_S
from serving_case import ADMIN, ADMIN_TOKEN, ServingCase, request

AUTHORISED = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
NAMES = [
    *("final", "final/", "/final", "x/../final", "./final", "..", ".", "a+b", "a b", "a%20b"),
    *("final\nx", "final\rx", "final&x", "final;x", "final?x", "final#x", "a=b", "-", "é/é"),
    "ü" * 31,
]


def head(target, *headers, method="POST"):
    lines = [f"{method} {target} HTTP/1.1", "Host: test", f"Authorization: Bearer {ADMIN_TOKEN}"]
    return "\r\n".join([*lines, *headers, "", ""]).encode()


class Plain(ServingCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve("--no-record", *self.prepare(), env=ADMIN)
        self.client = self.new_client()
        self.addCleanup(self.client.close)

    def prepare(self):
        return ()

    def new_client(self):
        return http.client.HTTPConnection("127.0.0.1", self.server.http_port, timeout=PATIENCE_S)

    def connect(self):
        client = self.new_client()
        client.connect()
        self.addCleanup(client.close)
        return client.sock

    def ask(self, path, body=None, status=200, headers=None):
        """Each GET leaves the connection open for the next request."""
        method, headers = "GET" if body is None else "POST", {**AUTHORISED, **(headers or {})}
        self.client.request(method, path, body and json.dumps(body) or None, headers)
        response = self.client.getresponse()
        answer = json.loads(response.read())
        self.assertEqual(response.status, status, (path, answer))
        return answer

    def open_rooms(self):
        rooms = self.ask("/admin/rooms")["rooms"]
        return {room["name"] for room in rooms if room["state"] != "ended"}

    def assert_each_ends_alone(self, names, path_of):
        matches = {name: self.ask("/admin/rooms", {"name": name}, 201)["match"] for name in names}
        left = set(names)
        for name in reversed(names):
            self.ask(path_of(name), {})
            self.server.wait_for_line(event="room_ended", match=matches[name])
            left.remove(name)
            self.assertEqual(self.open_rooms(), left, name)

    def test_a_name_in_the_path_ends_that_room_alone(self):
        self.assert_each_ends_alone(NAMES, lambda name: f"/admin/rooms/{quote(name, '')}/end")

    def test_a_name_in_the_query_ends_that_room_alone(self):
        self.assert_each_ends_alone(NAMES, lambda n: f"/admin/rooms/-/end?room={quote_plus(n)}")

    def test_random_names_with_as_little_escaping_as_a_path_allows(self):
        chance = random.Random(1)
        names = {"".join(chance.choices("a/.+ ;&%?=", k=chance.randint(1, 4))) for _ in range(60)}
        self.assert_each_ends_alone(
            sorted(names), lambda name: f"/admin/rooms/{quote(name, '/+;&=')}/end"
        )

    def test_a_name_that_no_room_has_ends_nothing(self):
        rooms = {"final", "a b", "-", "f" * 63}
        for name in rooms:
            self.ask("/admin/rooms", {"name": name}, 201)
        for name in ("final/", "final%2F", "x/../final", "a+b", "f" * 64, "f" * 300):
            self.ask(f"/admin/rooms/{name}/end", {}, 404)
        for name in ("final%0Ax", "final;x", "", "f" * 300):
            self.ask(f"/admin/rooms/-/end?room={name}", {}, 404)
        for path in ("-/end?room=final&room=a+b", "final/end?room=a+b"):
            self.ask(f"/admin/rooms/{path}", {}, 400)
        self.assertEqual(self.open_rooms(), rooms)

    def test_a_first_line_that_comes_in_pieces_is_read_whole(self):
        for name in ("final", "final/"):
            self.ask("/admin/rooms", {"name": name}, 201)
        link, data = self.connect(), head("/admin/rooms/final%2F/end", "Content-Length: 0")
        for piece in (data[:3], data[3:23], data[23:24], data[24:]):
            link.sendall(piece)
            time.sleep(0.03)
        self.assertIn(b" 200 ", link.recv(4096))
        self.assertEqual(self.server.wait_for_line(event="room_ended")["room"], "final/")

    def test_a_pipelined_request_never_takes_the_name_of_the_next(self):
        for name in ("a", "b"):
            self.ask("/admin/rooms", {"name": name}, 201)
        link = self.connect()
        link.sendall(head("/healthz", method="GET") + head("/admin/rooms/a/end"))
        link.sendall(head("/admin/rooms/b/end"))
        try:
            while link.recv(4096):
                pass
        except OSError:
            pass
        self.assertIn("b", self.open_rooms())

    def test_an_offer_of_http_2_is_answered_in_http_1(self):
        offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AA"}
        self.assertEqual(self.ask("/healthz", headers=offer)["status"], "ok")
        self.assertEqual(self.ask("/admin/rooms", {"name": "a"}, 201, offer)["name"], "a")

    def test_a_client_that_expects_100_continue_gets_it(self):
        link, body = self.connect(), b'{"name": "a"}'
        link.sendall(head("/admin/rooms", "Expect: 100-continue", f"Content-Length: {len(body)}"))
        self.assertEqual(link.recv(4096), b"HTTP/1.1 100 Continue\r\n\r\n")
        link.sendall(body)
        self.assertIn(b" 201 ", link.recv(4096))


class OverTls(Plain):
    def prepare(self):
        self.make_certificate()
        return ("--tls-cert", "cert.pem", "--tls-key", "key.pem")

    def new_client(self):
        trust = ssl.create_default_context(cafile=self.folder / "cert.pem")
        port = self.server.http_port
        return http.client.HTTPSConnection("127.0.0.1", port, timeout=PATIENCE_S, context=trust)


class Bodies(ServingCase):
    def test_a_byte_order_mark_is_accepted(self):
        server = self.serve(env=ADMIN)
        body = '{"name": "é"}'.encode("utf-8-sig")
        self.assertEqual(self.admin(server, "", body, 201)["name"], "é")

    def test_each_mistake_is_named_in_our_own_words(self):
        server = self.serve(env=ADMIN)
        for body, words in (
            (b"{}", "give the room a `name`"),
            (b'{"name": 5}', "`name` must be a string"),
            (b'{"name": "a", "player": 2}', "`player` is unknown; did you mean `players`?"),
            (b'{"name": "a", "name": "b"}', "repeats a key"),
            (b'{"name": "a", "seed": 18446744073709551615}', "as a string"),
            (b"{\n'name': 'a'}", "is not valid JSON (line 2, column 1)"),
            (b'{"name": "a"', "ends before its JSON does"),
            (b'{"name": "a\\u0000b"}', "has a zero"),
            ('{"name": "a"}'.encode("utf-16"), "is not UTF-8"),
            (b"[]", "must be a JSON object"),
        ):
            self.assertIn(words, self.admin(server, "", body, 400)["error"])

    def test_a_rooms_settings_can_be_read(self):
        server = self.serve("--game", "arena", env=ADMIN)
        made = self.admin(server, "", {"name": "a", "players": 0, "settings": {"pickups": 7}}, 201)
        self.assertEqual(self.admin(server, "/a/settings")["pickups"], 7)
        self.admin(server, "/a/settings", {"pickups": 9})
        by_id = request(server, f"/admin/matches/{made['match']}/settings", token=ADMIN_TOKEN)
        self.assertEqual(json.loads(by_id.data)["pickups"], 9)
        self.admin(server, "/b/settings", status=404)
