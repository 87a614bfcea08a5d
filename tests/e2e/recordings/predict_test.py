"""`predict` measures a recorded player's predictions, and names what was behind the errors."""

import json

from harness import Case, module

CALM = ["--set", "drones=0", "--set", "drones_per_player=0", "--set", "pickups=0"]


def causes(errors):
    return [tuple(cause[key] for key in ("system", "event", "component", "field", "reason"))
            for cause in errors["causes"]]


class PredictTest(Case):
    def record(self, game, *flags, ticks=300):
        self.lockstep("run", "--game", game, "--ticks", ticks, "--record", "match.lsrec", *flags)

    def predict(self, *flags, player=0):
        return self.lockstep("predict", "match.lsrec", "--player", player, "--json", *flags).last

    def test_a_player_alone_is_never_wrong_at_any_lag(self):
        self.record("arena", "--bots", 1, *CALM, ticks=150)
        for flags in (["--lag", 0], ["--lag", 300], ["--loss", 20], ["--simulate"]):
            with self.subTest(flags=flags):
                report = self.predict(*flags)
                self.assertGreater(report["own"]["samples"], 80)
                self.assertEqual(report["own"]["exact"], report["own"]["samples"])
                self.assertEqual((report["own"]["causes"], report["withdrawn_spawns"]), ([], 0))
                self.assertGreater(report["time_ns"], 0)

    def test_errors_grow_with_the_lag_and_come_from_the_secret_seed(self):
        self.record("arena", "--bots", 1, "--set", "pickups=0", ticks=150)
        near, far = self.predict("--lag", 50), self.predict("--lag", 300)
        self.assertAlmostEqual(far["ticks_ahead"] - near["ticks_ahead"], 7.5, delta=1.5)
        self.assertGreater(far["others"]["mean_error"], 2 * near["others"]["mean_error"])
        self.assertEqual(causes(far["others"])[0],
                         ("steer_drones", None, "Velocity", "per_tick", "unforeseen"))
        self.assertEqual(self.predict("--simulate")["others"]["corrections"], 0)

    def test_an_error_is_traced_to_a_system_that_is_not_predicted(self):
        game = ("--game", module("slider"))
        self.record(module("slider"), "--bots", 1, "--set", "slope=10", ticks=120)
        self.assertEqual(causes(self.predict(*game)["others"]),
                         [("slip", None, "Slider", "y", "not_predicted")])
        text = self.lockstep("predict", "match.lsrec", "--player", 0, *game).stdout
        self.assertIn("`Slider.y` set by `slip`, which is not predicted", text)

    def script(self, game, lines, *flags, ticks):
        self.write("script.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
        self.record(game, "--inputs", "script.jsonl", *flags, ticks=ticks)

    def test_another_players_turn_is_traced_to_its_tick(self):
        self.script("arena", [{"tick": 1, "player": 0, "join": True},
                              {"tick": 1, "player": 1, "join": True},
                              {"tick": 90, "player": 1, "input": {"move_x": 1}}], *CALM, ticks=120)
        others = self.predict("--simulate")["others"]
        self.assertEqual(causes(others), [("fly", None, "Position", "at", "unforeseen")])
        self.assertEqual((others["corrections"], others["causes"][0]["tick"]), (1, 90))
        self.assertEqual(self.predict("--simulate", player=1)["rollbacks"], 0)

    def test_an_error_is_a_distance_in_the_games_units(self):
        self.script(module("slider"), [{"tick": 1, "player": 0, "join": True},
                                       {"tick": 90, "player": 1, "input": {"push": True}},
                                       {"tick": 92, "player": 1, "input": {"push": False}}],
                    ticks=120)
        others = self.predict("--simulate", "--game", module("slider"))["others"]
        self.assertEqual(causes(others), [("slide", None, "Slider", "x", "unforeseen")])
        self.assertEqual(others["causes"][0]["tick"], 90)
        self.assertIn(others["largest_error"], range(2, 12))

    def test_a_repeated_input_is_no_wrong_guess(self):
        held = [{"tick": tick, "player": player, "input": {"move_x": 1}}
                for tick in range(1, 121) for player in (0, 1)]
        self.script("arena", held, *CALM, ticks=120)
        self.assertEqual(self.predict("--simulate")["rollbacks"], 0)

    def test_an_event_is_traced_to_its_sender_and_notices_are_counted(self):
        self.record("skirmish", "--bots", 6, ticks=600)
        report = self.predict("--simulate", player=1)
        self.assertIn(("kick", "Push", "ls_body", "velocity", "unforeseen"),
                      causes(report["own"]) + causes(report["others"]))
        (shots,) = [notice for notice in report["notices"] if notice["type"] == "Shot"]
        self.assertTrue(0 < shots["cancelled"] < shots["predicted"] / 2, shots)

    def test_own_orders_are_predicted(self):
        rally = {"player": 0, "order": "Rally", "column": 30, "row": 30}
        self.script("armies", [{"tick": 1, "player": 0, "join": True},
                               {"tick": 1, "player": 1, "join": True}, {"tick": 70, **rally}],
                    "--set", "units=100", ticks=100)
        self.assertEqual(self.predict("--simulate")["rollbacks"], 0)
        self.assertEqual(self.predict("--simulate", player=1)["rollbacks"], 1)
        self.assertIn("marks no system as (predicted)", self.refusal("--player", 0))

    def refusal(self, *flags):
        return self.lockstep("predict", "match.lsrec", *flags, status=2).stderr

    def test_it_covers_the_ticks_in_which_the_player_is_seated(self):
        self.script("arena", [{"tick": 20, "player": 2, "join": True},
                              {"tick": 120, "player": 2, "leave": True}], *CALM, ticks=150)
        report = self.predict(player=2)
        self.assertEqual(report["last_tick"], 119)
        self.assertTrue(50 <= report["first_tick"] <= 65, report)
        self.assertEqual(self.predict("--from", 30, "--ticks", 60, player=2)["last_tick"], 90)
        self.assertIn("nobody plays in seat 1", self.refusal("--player", 1))
        self.assertIn("nobody plays in seat 2", self.refusal("--player", 2, "--from", 120))
        self.assertIn("before a client has joined", self.refusal("--player", 2, "--from", 119))
