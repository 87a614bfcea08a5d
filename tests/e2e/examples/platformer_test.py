"""The game of examples/platformer can be won, and its ledges, spikes and tuning work."""

import json

from harness import SOURCE, Case, module

GAME = ("--game", module("platformer"))
TO_THE_FLAG = (20, 60, 100, 140, 195, 240)


class Platformer(Case):
    def play(self, jumps, *flags, stop=None, ticks=300):
        """Runs to the right until the tick `stop`, and jumps at those ticks."""
        inputs = [(1, {"run": 1}), (stop or ticks, {"run": 0})]
        inputs += [(tick + late, {"jump": not late}) for tick in jumps for late in (0, 1)]
        self.write("script.jsonl", "".join(
            json.dumps({"tick": tick, "player": 0, "input": held}) + "\n"
            for tick, held in sorted(inputs, key=lambda pair: pair[0])))
        return self.lockstep("run", *GAME, "--inputs", "script.jsonl", "--ticks", ticks, "--json",
                             "--record", "race.lsrec", "--force", *flags).last

    def runner(self, tick):
        state = self.lockstep("dump", "race.lsrec", *GAME, "--tick", tick).last
        return next(entity for entity in state["entities"] if "Runner" in entity)

    def test_a_runner_wins_with_coins_and_is_predicted_exactly(self):
        race = self.play(TO_THE_FLAG)
        self.assertEqual((race["ended"], race["result"]), (True, {"winner": 0}))
        self.assertGreater(self.runner(race["ticks"])["Purse"]["coins"], 0)
        own = self.lockstep("predict", "race.lsrec", *GAME, "--player", 0, "--json").last["own"]
        self.assertTrue(own["exact"] == own["samples"] > 100, own)

    def test_a_ledge_lets_a_runner_through_from_below_and_then_holds_it(self):
        self.play([70], stop=46, ticks=120)
        self.assertEqual([self.runner(tick)["Position"]["at"]["y"] for tick in (69, 120)],
                         [12.6, 9.6])

    def test_spikes_send_a_runner_back(self):
        self.play([65], ticks=130)
        position = self.runner(130)["Position"]
        self.assertEqual(position["respawns"], 1)
        self.assertLess(position["at"]["x"], 8)

    def test_an_edited_sheet_changes_the_match(self):
        sheet = (SOURCE / "examples/platformer/data/tuning.csv").read_text()
        self.write("tuning.csv", sheet.replace("Jump speed,20", "Jump speed,12.5"))
        self.assertFalse(self.play(TO_THE_FLAG, "--data", "tuning.csv")["ended"])

    def test_it_is_deterministic(self):
        self.lockstep("check", *GAME, "--ticks", 60)
