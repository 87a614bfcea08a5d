"""Accounts and what tokens carry, on a real server, and the example backend from end to end."""

import json
import signal
import socket
import time
import urllib.error
import urllib.request

import jwt
from harness import BUILD, module
from serving_case import ADMIN, ServingCase

KEY = "a join key for tests, of 32 bytes or more"
SECRETS = {**ADMIN, "LOCKSTEP_JOIN_KEY": KEY, "LOCKSTEP_WEBHOOK_KEY": KEY[::-1]}
TUG = ("--game", module("tug"))
ENDLESS = ("--set", "rope=1000000")


def mint(algorithm="HS256", **claims):
    claims = {"room": "main", "exp": int(time.time()) + 600, **claims}
    return jwt.encode(claims, None if algorithm == "none" else KEY, algorithm)


class Accounts(ServingCase):
    def serve_tug(self, *flags):
        return self.serve(*TUG, *ENDLESS, *flags, env=SECRETS)

    def hello(self, server, **claims):
        """The answer to a hello. The connection stays open."""
        return self.web_client(server).hello(token=mint(**claims))

    def test_the_example_backend_gets_the_result_of_a_match_in_which_a_client_was_killed(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        hook = f"http://127.0.0.1:{port}/results"
        server = self.serve_tug("--admin-rooms-only", "--token-audience=tug", "--webhook", hook)
        backend = self.start(BUILD / "bin" / "example_backend",
                             f"http://127.0.0.1:{server.http_port}", port, "final", "ann", "bo",
                             env={**SECRETS, "no_proxy": "127.0.0.1"})
        tokens = {name: backend.wait_for_line(account=name)["token"] for name in ("ann", "bo")}
        self.assertEqual(jwt.decode(tokens["bo"], KEY, ["HS256"], audience="tug")["sub"], "bo")
        address = f"{server.address}/final"
        bo = self.start_watch(address, "--token", tokens["bo"])
        ann = self.start_bots(address, "--token", tokens["ann"])
        match = server.wait_for_line(event="room_started")["match"]
        self.await_tick(server, 5, "final")

        ann.kill()
        self.await_tick(server, self.room(server, "final")["tick"] + 105, "final")
        ann = self.start_bots(address, "--token", tokens["ann"])
        server.wait_for_line(event="reconnected", account="ann", player=0)
        self.await_tick(server, self.room(server, "final")["tick"] + 3, "final")

        unsigned = urllib.request.Request(hook, json.dumps({"match": match}).encode())
        with self.assertRaises(urllib.error.HTTPError) as refusal:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(unsigned)
        self.assertEqual(refusal.exception.code, 401)

        self.admin(server, "/final/settings", {"rope": 1})
        result = backend.wait().last
        self.assertEqual((result["match"], result["reason"]), (match, "the game ended the match"))
        self.assertEqual(result["accounts"], [
            {"player": 0, "account": "ann", "team": 0, "left": False},
            {"player": 1, "account": "bo", "team": 1, "left": False},
        ])
        self.assertEqual(result["result"]["winning_team"], 0)
        self.assertGreaterEqual(result["result"]["returns"][0], 1)
        self.assert_verifies(result, *TUG)
        self.assertEqual(ann.wait().last["connected"], 1)
        seen = [entity["Puller"] for entity in bo.wait().last["entities"]]
        self.assertEqual(seen, [{"player": 0, "boots": "spikes"},
                                {"player": 1, "strength": 1, "boots": "clogs"}])

        # The recording's script holds each join's team and loadout, and plays the same match.
        script = self.lockstep("inputs", result["recording"])
        joins = [(line["team"], line["value"]) for line in script.lines if "join" in line]
        self.assertEqual(joins, [(0, {"strength": 5, "boots": "spikes"}),
                                 (1, {"strength": 1, "boots": "clogs"})])
        links = [line["link"] for line in script.lines if "link" in line and line["player"] == 0]
        self.assertEqual(links[:2], [False, True])
        self.write("match.jsonl", script.stdout)
        again = self.lockstep("run", *TUG, "--inputs", "match.jsonl", "--json").last
        self.assertEqual(again["hash"], result["hash"])

    def test_a_killed_client_gets_its_seat_in_a_full_match_after_a_restart_too(self):
        flags = ("--game", "armies", "--set=units=10", "--resume")
        server = self.serve(*flags, env=SECRETS)
        seats = 0
        while self.hello(server, sub=f"u{seats}")["type"] == "welcome":
            seats += 1
        self.admin(server, "/main/kick", {"account": "u1", "bar": True})
        self.await_tick(server, self.room(server)["tick"] + 3)
        token = self.lockstep("token", "--account", "ann", env=SECRETS).stdout.strip()
        first = self.start_watch(server.address, "--token", token)
        self.assertEqual(first.wait_for_line(lambda line: line["tick"] > 0)["player"], 1)
        self.await_tick(server, self.room(server)["tick"] + 3)
        self.assertEqual(self.hello(server, sub="cy")["code"], "full")
        first.kill()
        second = self.start_watch(server.address, "--token", token)
        self.assertEqual(second.wait_for_line()["player"], 1)

        second.kill()
        server.kill()
        server = self.serve(*flags, env=SECRETS)
        third = self.start_watch(server.address, "--token", token)
        self.assertEqual(third.wait_for_line()["player"], 1)
        self.assertEqual(self.hello(server, sub="cy")["code"], "full")
        self.assertIn("barred", self.hello(server, sub="u1")["reason"])
        server.stop()
        ended = server.wait_for_line(event="room_ended")
        self.assertEqual([seat["account"] for seat in ended["accounts"][:2]], ["u0", "ann"])
        self.assert_verifies(ended)
        info = self.lockstep("info", ended["recording"], "--json").last
        self.assertEqual(info["format_version"], 1)

    def test_two_devices_have_one_seat_and_tokens_with_no_account_have_one_each(self):
        server = self.serve_tug()
        older = self.start_watch(server.address, "--token", mint(sub="ann"))
        older.wait_for_line(lambda line: line["tick"] > 0)
        self.assertEqual(self.hello(server, sub="ann")["player"], 0)
        self.assertIn("another connection", older.wait(1).stderr)
        self.assertEqual(self.room(server)["players"], 1)
        self.assertEqual([self.hello(server)["player"] for _ in range(2)], [1, 2])
        # A number is the same account as its digits.
        self.assertEqual([self.hello(server, sub=sub)["player"] for sub in (7, "7")], [3, 3])

    def test_a_draining_server_lets_an_account_back_in_and_no_other(self):
        server = self.serve_tug("--drain=100")
        self.hello(server, sub="ann")
        self.await_tick(server, 2)
        server.child.send_signal(signal.SIGTERM)
        server.wait_for_line(event="draining")
        self.assertEqual(self.hello(server, sub="ann")["player"], 0)
        self.assertEqual(self.hello(server, sub="bo")["code"], "unavailable")
        elsewhere = self.web_client(server).hello(room="x", token=mint(sub="ann", room="x"))
        self.assertEqual(elsewhere["code"], "unavailable")

    def test_the_game_removes_a_player_and_an_operator_kicks_by_account(self):
        server = self.serve_tug("--set=may_forfeit=true")
        self.hello(server, sub="bo")
        quitter = self.start_bots(server.address, "--token", mint(sub="ann"))
        server.wait_for_line(event="left", account="ann", reason="the game removed the player")
        quitter.wait(None)
        self.assertIn("barred", self.hello(server, sub="ann")["reason"])
        for body in ({}, {"player": 0, "account": "bo"}, {"account": ""}, {"player": 0, "bar": 1}):
            self.admin(server, "/main/kick", body, status=400)
        self.admin(server, "/main/kick", {"account": "cy"}, status=409)
        self.admin(server, "/main/kick", {"account": "bo"})
        server.wait_for_line(event="left", account="bo")
        self.assertEqual(self.hello(server, sub="bo")["type"], "welcome")

    def test_each_bad_token_is_refused_with_its_cause(self):
        server = self.serve_tug("--token-audience", "eu")
        for claims, cause in (
            ({"aud": None}, 'no "aud"'),
            ({"aud": "us"}, "audience"),
            ({"aud": ["us", "asia"]}, "audience"),
            ({"exp": int(time.time() * 1000)}, '"exp" is in milliseconds'),
            ({"nbf": int(time.time() * 1000)}, '"nbf" is in milliseconds'),
            ({"exp": "soon"}, "number of seconds"),
            ({"algorithm": "HS512"}, "its algorithm is HS512"),
            ({"algorithm": "none"}, "its algorithm is none"),
            ({"sub": "x" * 256}, "at most 255 bytes"),
            ({"lockstep": {"teem": 1}}, "no keys but"),
            ({"lockstep": {"team": "red"}}, "whole number"),
            ({"lockstep": {"team": 2}}, "teams 0 to 1"),
            ({"lockstep": {"seat": 4}}, "seats 0 to 3"),
            ({"lockstep": {"value": [1]}}, "JSON object"),
            ({"lockstep": {"value": {"strength": 6}}}, "strength"),
            ({"lockstep": {"value": {"boots": "x" * 16}}}, "boots"),
        ):
            answer = self.hello(server, **{"aud": "eu", **claims})
            self.assertEqual(answer.get("code"), "token", claims)
            self.assertIn(cause, answer["reason"])
        nulls = dict.fromkeys(("sub", "player", "role", "nbf", "lockstep"))
        for claims in (nulls, {"aud": ["us", "eu"]}, {"exp": 253402300799, "team": "our own"},
                       {"lockstep": dict.fromkeys(("seat", "team", "value"))}):
            self.assertEqual(self.hello(server, **{"aud": "eu", **claims})["type"], "welcome")
        open_server = self.lockstep("serve", "--port=0", "--token-audience=eu", status=2)
        self.assertIn("join key", open_server.stderr)

    def test_a_game_that_declares_no_teams_or_value_refuses_them(self):
        server = self.serve("--game", "arena", env=SECRETS)
        self.assertIn("no teams", self.hello(server, lockstep={"team": 0})["reason"])
        self.assertIn("no join_type", self.hello(server, lockstep={"value": {}})["reason"])
        self.assertEqual(self.hello(server, aud="any", lockstep={"seat": 5})["player"], 5)

    def test_the_token_command_writes_every_claim(self):
        flags = ("--account=ann", "--seat=3", "--team=0", "--audience=eu", '--value={"strength":2}')
        token = self.lockstep("token", *flags, env=SECRETS).stdout.strip()
        claims = jwt.decode(token, KEY, ["HS256"], audience="eu")
        self.assertEqual(claims["sub"], "ann")
        self.assertEqual(claims["lockstep"], {"seat": 3, "team": 0, "value": {"strength": 2}})
        for value, cause in (("{", "JSON object"), (json.dumps({"a": "x" * 1600}), "can send")):
            failed = self.lockstep("token", "--value", value, env=SECRETS, status=2)
            self.assertIn(cause, failed.stderr)

    def test_bots_bring_values_and_the_example_game_is_deterministic(self):
        self.lockstep("check", *TUG, "--set=may_forfeit=true", "--ticks=100")
