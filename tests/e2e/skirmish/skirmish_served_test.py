"""A match of skirmish on a real server, with tokens, a killed client and data files of its own."""

import shutil

from harness import SOURCE
from serving_case import ADMIN, ServingCase

SECRETS = {**ADMIN, "LOCKSTEP_JOIN_KEY": "a join key for tests, of 32 bytes or more"}


def hero_of(world, player):
    return next((each for each in world["entities"]
                 if each.get("Hero", {}).get("player") == player), None)


class Skirmish(ServingCase):
    def token(self, account, team, hero):
        flags = ("--account", account, "--team", team, "--value", f'{{"hero": "{hero}"}}')
        return self.lockstep("token", *flags, env=SECRETS).stdout.strip()

    def test_a_token_picks_the_hero_and_the_ai_plays_it_while_its_player_is_gone(self):
        self.write("files/map.tmj", (SOURCE / "examples/harbour/harbour.tmj").read_text())
        units = (SOURCE / "shared/games/skirmish/data/units.csv").read_text()
        self.write("files/units.csv", units.replace("Heavy,270", "Heavy,9999"))
        server = self.serve("--game=skirmish", "--data=files/map.tmj", "--data=files/units.csv",
                            "--set=goals=0", "--set=seconds=0", "--tick-rate=60", "--seed=1",
                            env=SECRETS)
        no_hero = self.token("bo", 0, "minion")
        self.assertIn("hero", self.refused(server.address, "--token", no_hero))

        # Without a token's team, seat 0 would be blue.
        token = self.token("ann", 1, "heavy")
        ann = self.start_watch(server.address, "--token", token)
        first = ann.wait_for_line(lambda line: line["exact"] and hero_of(line, 0))
        hero = hero_of(first, 0)
        self.assertEqual((hero["Unit"]["team"], hero["Unit"]["kind"], hero["Health"]["full"]),
                         ("red", "heavy", 9999))
        ann.kill()
        server.wait_for_line(event="disconnected")
        self.await_tick(server, self.room(server)["tick"] + 30)
        ann = self.start_watch(server.address, "--token", token)
        back = ann.wait_for_line(lambda line: line["exact"] and hero_of(line, 0))
        self.assertEqual(hero_of(back, 0)["id"], hero["id"])
        self.await_tick(server, self.room(server)["tick"] + 5)
        ended = server.stop().wait_for_line(event="room_ended")

        shutil.rmtree(self.folder / "files")
        self.assert_verifies(ended)
        self.assert_view(first, ended)
        script = self.lockstep("inputs", ended["recording"]).lines
        lost, returned = [line["tick"] for line in script if "link" in line][-2:]

        def runs_at(tick):
            world = self.lockstep("dump", ended["recording"], "--tick", tick).last
            return any(hero_of(world, 0)["Intent"]["move"].values())

        self.assertFalse(runs_at(lost - 1))
        self.assertTrue(any(map(runs_at, range(lost, returned, 5))))
        self.assertFalse(runs_at(returned))
