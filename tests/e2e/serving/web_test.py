"""HTTP and WebSocket."""

import json
import shutil
import socket
import ssl

import websocket
from harness import PATIENCE_S, SOURCE, module, wait_until
from serving_case import ServingCase, request

PAGE = SOURCE / "client" / "web"


class Web(ServingCase):
    def test_the_page_and_its_modules_are_served_from_the_binary(self):
        server = self.serve()
        page = request(server, "/")
        self.assertEqual(page.data, (PAGE / "index.html").read_bytes())
        self.assertIn("default-src 'self'", page.headers["content-security-policy"])
        unchanged = request(server, "/", headers={"If-None-Match": page.headers["etag"]})
        self.assertEqual((unchanged.status, unchanged.data), (304, b""))
        self.assertEqual(request(server, "/", method="HEAD").status, 200)
        for path in PAGE.glob("*/*.js"):
            script = request(server, f"/{path.relative_to(PAGE)}")
            self.assertEqual(script.data, path.read_bytes())
            self.assertIn("text/javascript", script.headers["content-type"])

    def test_the_games_wasm_file_is_served_once_it_is_there(self):
        shutil.copy(module("arena"), self.folder / "my.arena.so")
        server = self.serve("--game", self.folder / "my.arena.so")
        listing = json.loads(request(server, "/api/rooms").data)
        self.assertIn("no .wasm file", listing["why_no_wasm"])
        self.assertEqual(request(server, "/game.wasm").status, 404)
        known = {}
        for content in (b"one" * 50000, b"another"):
            (self.folder / "my.arena.wasm").write_bytes(content)
            answer = request(server, "/game.wasm", headers=known)
            self.assertEqual((answer.status, answer.data), (200, content))
            known = {"If-None-Match": answer.headers["etag"]}
            self.assertEqual(request(server, "/game.wasm", headers=known).status, 304)
        self.assertIsNone(json.loads(request(server, "/api/rooms").data)["why_no_wasm"])
        server.stop()
        self.assertRegex(server.stderr, r"does not predict until there is a file \S*my.arena.wasm")

    def test_a_wasm_file_is_withheld_with_a_reason(self):
        for game in ("arena", "life", "parlour"):
            shutil.copy(module(game), self.folder)
            (self.folder / f"{game}.wasm").write_bytes(b"code")
        for game, flags, reason in (
            ("arena", ["--no-wasm"], "--no-wasm"),
            ("life", [], "marks no system"),
            ("parlour", [], "hidden data"),
            ("parlour", ["--wasm", self.folder / "parlour.wasm"], None),
        ):
            server = self.serve("--game", self.folder / f"{game}.so", *flags)
            self.assertEqual(request(server, "/game.wasm").status, 404 if reason else 200)
            server.stop()
            self.assertIn(reason or "the page predicts with", server.stderr)

    def test_nothing_on_the_disk_is_served(self):
        server = self.serve()
        for path in ("/recordings.key", "/../recordings.key", "/recordings/", "/" + "a" * 999):
            self.assertIn(request(server, path).status, (403, 404), path)
        self.assertEqual(request(server, "/", b"x").status, 405)
        self.assertEqual(request(server, "/", b"", headers={"Content-Length": "99999"}).status, 413)

    def test_no_plugin_is_loaded_from_the_working_folder(self):
        # libwebsockets 4.3 looks there first.
        shutil.copy(module("impostor_plugin"), self.folder / "libwebsockets-evlib_uv.so")
        server = self.serve()
        self.assertEqual(request(server, "/healthz").status, 200)
        server.stop()
        self.assertNotIn("impostor loaded", server.stderr)

    def test_bad_requests_and_idle_connections_hurt_nobody(self):
        server = self.serve()
        for data in (b"", b"\0" * 5000, b"GET", b"GET / HTTP/1.1\r\nA: " + b"a" * 20000):
            connection = socket.create_connection(("127.0.0.1", server.http_port), PATIENCE_S)
            self.addCleanup(connection.close)
            connection.sendall(data)
        self.assertEqual(request(server, "/healthz").status, 200)
        server.stop()

    def test_an_address_that_connects_too_often_leaves_room_for_others(self):
        server = self.serve("--max-peers-per-address", 1, "--max-handshake-rate", 40)

        def is_served(source):
            with socket.create_connection(("127.0.0.1", server.http_port), 60, (source, 0)) as link:
                try:
                    link.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
                    return b" 200 " in link.recv(4096)
                except ConnectionError:
                    return False

        wait_until(lambda: not all([is_served("127.0.0.1") for _ in range(100)]), "a refusal")
        self.assertTrue(is_served("127.0.0.2"))

    def test_a_websocket_player_shares_a_room_with_an_enet_bot(self):
        server = self.serve("--players", 2)
        name = "<b>\x1b</b>"
        client = self.web_client(server)
        self.assertEqual(client.hello(room=name, name="web")["player"], 0)

        def rooms():
            return json.loads(request(server, "/api/rooms").data)["rooms"]

        wait_until(lambda: rooms()[0]["players"] == 1)
        self.assertEqual([(room["name"], room["state"]) for room in rooms()], [(name, "waiting")])
        self.start_bots(f"{server.address}/{name}")
        resume = client.expect("seated")["resume"]
        wait_until(lambda: client.socket.recv()[0] == 1, "a datagram")
        client.socket.shutdown()
        server.wait_for_line(event="disconnected", player=0)
        client = self.web_client(server)
        self.assertEqual(client.hello(room=name, resume=resume)["player"], 0)
        client.send("leave")
        self.assertEqual(client.expect("bye")["code"], "left")
        self.assertEqual(client.close_status(), 1000)
        server.stop()

    def test_bad_frames_close_their_own_socket_with_a_reason(self):
        server = self.serve("--game", "life")
        self.assertEqual(self.web_client(server).hello(protocol=99)["code"], "protocol")
        self.assertEqual(self.web_client(server).hello(resume=bytes(21))["code"], "seat_gone")
        for frame, status in (("text", 1003), (b"", 1003), (b"\7x", 1003), (bytes(68000), 1009)):
            client = self.web_client(server)
            (client.socket.send if isinstance(frame, str) else client.socket.send_binary)(frame)
            self.assertEqual(client.close_status(), status)
        client = self.web_client(server)
        client.hello()
        client.socket.send_binary(b"\0\xc1")
        self.assertEqual(client.expect("bye")["code"], "malformed")
        server.stop()

    def upgrade_status(self, server, **options):
        try:
            return self.web_client(server, **options).socket.status
        except websocket.WebSocketBadStatusException as refusal:
            return refusal.status_code

    def test_a_foreign_origin_is_refused_unless_configured(self):
        strict, generous = self.serve(), self.serve("--allow-origin", "https://game.example")
        self.assertEqual(self.upgrade_status(strict), 101)
        self.assertEqual(self.upgrade_status(strict, suppress_origin=True), 101)
        self.assertEqual(self.upgrade_status(strict, path="/other"), 404)
        for origin in ("https://game.example", "null", "http://127.0.0.1:1"):
            self.assertEqual(self.upgrade_status(strict, origin=origin), 403)
        rebound = {"origin": "http://rebound.example", "host": "rebound.example"}
        self.assertEqual(self.upgrade_status(strict, **rebound), 403)
        self.assertEqual(self.upgrade_status(generous, origin="https://game.example"), 101)
        self.assertEqual(self.upgrade_status(generous, origin="https://game.example.net"), 403)

    def test_tls(self):
        self.make_certificate()
        server = self.serve("--tls-cert", "cert.pem", "--tls-key", "key.pem")
        trust = {"ca_certs": str(self.folder / "cert.pem"), "cert_reqs": ssl.CERT_REQUIRED}
        client = self.web_client(server, scheme="wss", sslopt=trust)
        self.assertEqual(client.hello()["type"], "welcome")
        server.stop()
        swapped = ("--tls-cert", "key.pem", "--tls-key", "cert.pem")
        self.assertIn("PEM", self.lockstep("serve", "--port", 0, *swapped, status=2).stderr)
