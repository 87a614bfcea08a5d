"""What every engine's binding must do. A subclass names a player program, written for that engine.

The program reads its environment, connects under the name "engine", and prints plain lines:

    LOCKSTEP_CASE     play, connect or unknown_field
    LOCKSTEP_ADDRESS
    LOCKSTEP_MODULE   a game module to predict with, or nothing
    LOCKSTEP_TOKEN    a join token, or nothing
    LOCKSTEP_LAG_MS   the lag that the client adds to its link

play           Prints `joined` at each join, and holds move_x = 1 and fire. Prints `moved` once its
               avatar is drawn one unit from where it started, `shot` at the first Shot of team 0,
               and `reconnecting` when that is its state. With an exact mirror, at least 30 ticks
               after the second join, it prints `predicting STEPS`, `round_trip MS` and `view JSON`,
               and leaves.
connect        Prints `error KIND MESSAGE` for the engine's error, whenever that comes.
unknown_field  Reads the field `altitude` of Position after the join, and prints the same.
"""

import json

from harness import module, wait_until
from serving_case import Router, ServingCase

JOIN_KEY = {"LOCKSTEP_JOIN_KEY": "a join key for tests, of 32 bytes or more"}
SKIRMISH = ("--game=skirmish", "--set=goals=0", "--set=seconds=0")


def said(process, word):
    """What follows `word` on each line that starts with it."""
    lines = (line.partition(" ") for line in process.stdout.splitlines())
    return [rest for first, _, rest in lines if first == word]


def await_word(process, word):
    wait_until(lambda: said(process, word) or process.status is not None, f"the line `{word}`")
    assert said(process, word), f"ended without the line `{word}`: {process}"


class Scenario(ServingCase):
    # The KIND that the program prints for each of: address, token, game and field.
    errors = {}

    def player_command(self):
        self.skipTest("a subclass names the program")

    def player_environment(self):
        return {}

    def start_player(self, case, address, game=None, token="", lag_ms=0):
        settings = {"CASE": case, "ADDRESS": address, "MODULE": module(game) if game else "",
                    "TOKEN": token, "LAG_MS": lag_ms}
        env = {f"LOCKSTEP_{key}": value for key, value in settings.items()}
        return self.start(*self.player_command(), env={**self.player_environment(), **env})

    def assert_error(self, player, kind, cause):
        errors = said(player.wait(), "error")
        self.assertEqual([error.split()[0] for error in errors], [self.errors[kind]], player)
        self.assertIn(cause, errors[0])

    def test_it_predicts_at_150_ms_moves_shoots_and_returns_after_losing_its_link(self):
        server = self.serve(*SKIRMISH)
        router = Router(self, server)
        player = self.start_player("play", router.address, "skirmish", lag_ms=150)
        await_word(player, "moved")
        await_word(player, "shot")
        router.cut()
        player.wait()
        ended = server.stop().wait_for_line(event="room_ended")

        self.assertTrue(said(player, "reconnecting"), player)
        self.assertGreaterEqual(len(said(player, "joined")), 2)
        events = [line["event"] for line in server.lines]
        self.assertEqual((events.count("joined"), "reconnected" in events), (1, True))
        self.assertGreater(int(said(player, "predicting")[0]), 30)
        self.assertGreater(float(said(player, "round_trip")[0]), 140)
        self.assert_verifies(ended)
        view = {**json.loads(said(player, "view")[0]), "player": 0}
        self.assert_view(view, ended)

        # The server, too, saw the hero run and shoot.
        script = self.lockstep("inputs", ended["recording"]).lines
        began = next(line for line in script if line.get("input", {}).get("fire"))
        self.assertEqual((began["player"], began["input"]["move_x"]), (0, 1))
        before = self.lockstep("dump", ended["recording"], "--tick", began["tick"] - 1).last
        first, last = (next(each for each in world["entities"]
                            if each.get("Hero", {}).get("player") == 0) for world in (before, view))
        self.assertNotEqual(first["Position"]["at"], last["Position"]["at"])
        self.assertGreater(int(last["Gun"]["ready_at"]), began["tick"])

    def test_a_wrong_address_is_an_error(self):
        self.assert_error(self.start_player("connect", "127.0.0.1:99999"), "address", "the port")

    def test_a_refused_token_is_an_error(self):
        server = self.serve(*SKIRMISH, env=JOIN_KEY)
        token = self.lockstep("token", "--room", "another", env=JOIN_KEY).stdout.strip()
        player = self.start_player("connect", server.address, token=token)
        self.assert_error(player, "token", "another room")

    def test_a_mismatched_game_is_an_error(self):
        player = self.start_player("connect", self.serve(*SKIRMISH).address, "arena")
        self.assert_error(player, "game", "skirmish")

    def test_an_unknown_field_is_an_error(self):
        player = self.start_player("unknown_field", self.serve(*SKIRMISH).address)
        self.assert_error(player, "field", "altitude")
