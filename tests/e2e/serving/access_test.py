"""Join tokens, checked against PyJWT in both directions, and the admin token."""

import base64
import json
import time

import jwt
from serving_case import ADMIN, ADMIN_TOKEN, ServingCase, request


class Access(ServingCase):
    def setUp(self):
        super().setUp()
        self.lockstep("keygen", "join.key")
        self.key = (self.folder / "join.key").read_text().strip()

    def mint(self, key=None, algorithm="HS256", **claims):
        claims = {"room": "main", "player": "red", "exp": int(time.time()) + 600, **claims}
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(claims, None if algorithm == "none" else key or self.key, algorithm)

    def altered(self):
        header, payload, signature = self.mint(room="other").split(".")
        claims = {**json.loads(base64.urlsafe_b64decode(payload + "==")), "room": "main"}
        payload = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
        return f"{header}.{payload}.{signature}"

    def test_bad_tokens_are_refused_while_the_match_beside_them_goes_on(self):
        server = self.serve("--game", "life", "--join-key-file", "join.key", env=ADMIN)
        token = self.mint()
        bots = self.start_bots(server.address, "--name", "blue", env={"LOCKSTEP_TOKEN": token})
        server.wait_for_line(event="joined", name="red")
        self.assertIn("needs a join token", self.refused(server.address))
        for bad, reason in (
            (self.mint(exp=int(time.time()) - 1), "expired"),
            (self.mint(exp=None), "exp"),
            (self.mint(nbf=int(time.time()) + 300), "not valid yet"),
            (self.altered(), "not signed"),
            (self.mint(algorithm="none"), "not signed"),
            (self.mint(algorithm="HS512"), "not signed"),
            (self.mint(key="k" * 32), "not signed"),
            (self.mint(room="other"), "another room"),
            (self.mint(role="spectator"), "spectate"),
            (self.mint(role="admin"), "role"),
            (self.mint(player="x" * 32), "at most"),
            ("nonsense", "not a JSON Web Token"),
        ):
            self.assertIn(reason, self.refused(server.address, "--token", bad))
        self.assertIn("spectate", self.refused(server.address, "--token", token, "--spectate"))
        # A made-up resume token is no way round the expiry, for a player or a spectator.
        for role in ("player", "spectator"):
            hello = {"token": self.mint(exp=1, role=role), "spectate": role == "spectator"}
            answer = self.web_client(server).hello(resume=bytes(21), **hello)
            self.assertEqual(answer["type"], "bye")
        for guess in (None, token):
            self.assertEqual(request(server, "/admin/rooms/main/end", {}, token=guess).status, 401)

        self.await_tick(server, self.room(server)["tick"] + 3)
        self.assertEqual(json.loads(request(server, "/api/rooms").data)["rooms"], [])
        server.stop()
        self.assertEqual(bots.wait().last["connected"], 1)
        ended = server.wait_for_line(event="room_ended")
        self.assert_verifies(ended)
        told = (server.stdout + server.stderr).encode()
        told += (self.folder / ended["recording"]).read_bytes()
        for secret in (self.key, ADMIN_TOKEN, token.split(".")[2]):
            self.assertNotIn(secret.encode(), told)

    def test_our_own_tokens_are_standard_and_let_their_holders_in(self):
        environment = {"LOCKSTEP_JOIN_KEY": self.key}
        flags = ("--room", "final", "--player", "grün", "--role", "spectator")
        token = self.lockstep("token", *flags, env=environment).stdout.strip()
        claims = jwt.decode(token, self.key, ["HS256"])
        self.assertEqual([claims[key] for key in ("room", "player", "role")], list(flags[1::2]))
        client = self.web_client(self.serve(env=environment))
        self.assertEqual(client.hello(room="final", token=token, spectate=True)["player"], -1)

    def test_token_finds_the_key_file_where_serve_does(self):
        token = self.lockstep("token", env={"LOCKSTEP_JOIN_KEY_FILE": "join.key"}).stdout.strip()
        self.assertEqual(jwt.decode(token, self.key, ["HS256"])["room"], "main")

    def test_keygen_keeps_what_exists_and_makes_server_keys(self):
        self.assertIn("join.key", self.lockstep("keygen", "join.key", status=2).stderr)
        public = self.lockstep("keygen", "--server", "server.key", "--json").last["server_key"]
        self.assertEqual(self.serve("--key-file", "server.key").lines[0]["server_key"], public)

    def test_admin_calls_need_the_token(self):
        self.assertEqual(request(self.serve(), "/admin/rooms", token=ADMIN_TOKEN).status, 403)
        server = self.serve(env=ADMIN)
        for token in (None, ADMIN_TOKEN[:-1], ADMIN_TOKEN + "x"):
            creation = request(server, "/admin/rooms", {"name": "a"}, token=token)
            self.assertEqual(creation.status, 401)
            self.assertEqual(request(server, "/admin/rooms/a/recording", token=token).status, 401)
        self.assertEqual(self.admin(server, ""), {"rooms": []})
