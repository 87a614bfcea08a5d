"""An earlier release's binaries, mixed with today's. `./dev promises` builds them and runs this.

LOCKSTEP_EARLIER is that release's source folder, which has its build in build/release.
"""

import os
import signal
import subprocess
from pathlib import Path

from harness import BUILD, CLIENT, LOCKSTEP, wait_until
from release import HERE, WEB_LIBRARY, GoldenCase, Release, broken
from serving_case import ServingCase

EARLIER = Path(os.environ["LOCKSTEP_EARLIER"]).resolve()
OLD = EARLIER / "build" / "release"
OLD_LOCKSTEP, OLD_CLIENT = OLD / "bin" / "lockstep", OLD / "bin" / "lockstep-client"
OLD_WEB_LIBRARY = EARLIER / "client" / "web" / "lib"
RELEASE = Release(subprocess.check_output([OLD_LOCKSTEP, "--version"], text=True).split()[1])
OLD_PROGRAMS = OLD / "golden" / RELEASE.version / "then"
TODAYS_LIBRARIES = {"LD_LIBRARY_PATH": BUILD / "lib"}
GAMES = {"arena": (), "armies": ("--set", "units=300"), "life": ()}
BAD_LINK = ("--lag", 60, "--jitter", 10, "--loss", 10)


class Binaries(GoldenCase, ServingCase):
    def test_its_embedders_give_their_answers_on_todays_libraries(self):
        for program in ("embedder", "client"):
            loaded = self.call("ldd", OLD_PROGRAMS / program, env=TODAYS_LIBRARIES).stdout
            self.assertIn(f"=> {BUILD}/lib/liblockstep", loaded)
            self.assertNotIn(f"{OLD}/lib", loaded)
        RELEASE.copy_stored(self.folder)
        self.assert_answers(RELEASE, lambda it: it.startswith(("{built}", "{bin}/golden_keeper")),
                            env=TODAYS_LIBRARIES, bin=OLD / "bin", built=OLD_PROGRAMS)

    def test_its_modules_give_their_answers_in_todays_program(self):
        RELEASE.copy_stored(self.folder)
        self.assert_answers(RELEASE, lambda it: "/lockstep " in it and "{built}" in it,
                            built=OLD_PROGRAMS)

    def test_its_bundled_games_have_the_same_hashes_and_schemas_in_either_program(self):
        for game, flags in GAMES.items():
            with self.subTest(game):
                recording = f"{game}.lsrec"
                self.call(OLD_LOCKSTEP, "run", "--game", game, *flags, "--bots", 4, "--seed", 11,
                          "--ticks", 600, "--keyframe-ticks", 100, "--record", recording)
                self.lockstep("verify", recording, "--require-complete")
                self.lockstep("verify", recording, "--game", OLD / "games" / f"{game}.so")
                for words in (("info", "--json"), ("inputs",), ("dump", "--tick", 450),
                              ("dump", "--tick", 450, "--view", 1)):
                    then = self.call(OLD_LOCKSTEP, *words, recording).lines
                    self.assertEqual(list(broken(then, self.lockstep(*words, recording).lines)), [])

    def test_its_client_program_plays_on_todays_library_and_server(self):
        server = self.serve("--game", OLD_PROGRAMS / "cards.so", "--players", 2, "--seed", 3,
                            "--tick-rate", 200, "--set", "turn_ticks=9000")
        players = [self.start(OLD_PROGRAMS / "client", server.address, "Ada", "--cheat", env=env)
                   for env in (TODAYS_LIBRARIES, None)]
        turns = server.wait_for_line(event="room_ended")["result"]["turns"]
        for player in players:
            self.assertRegex(player.wait().stdout, f"(?s)refused seat.* after {turns} turns")


class Matches(ServingCase):
    def play(self, program, client, kinds, watcher=()):
        """Bots of each kind and a watcher play each game, and the last view is the recorded one."""
        for game, flags in GAMES.items():
            with self.subTest(game):
                server = self.serve("--game", game, *flags, "--players", len(kinds) + 1, "--ticks",
                                    120, "--tick-rate", 60, "--allow-simulating", program=program)
                join = (server.address, "--game", game, "--json")
                bots = [self.start(client, "bots", *join, *kind) for kind in kinds]
                seen = self.start(client, "watch", *join, *watcher).wait().last
                ended = server.wait_for_line(event="room_ended")
                for bot in bots:
                    sums = bot.wait().last
                    self.assertEqual((sums["connected"], sums["view_mismatches"], sums["desyncs"]),
                                     (1, 0, 0))
                    self.assertGreater(sums["updates"], 5)
                    if {"--predict", "--simulate"} <= set(bot.command):
                        self.assertGreater(sums["predicted_steps"], 0)
                    elif "--predict" in bot.command and not sums["predicted_steps"]:
                        self.assertIn("playing without prediction", bot.wait().stderr)
                server.stop()
                self.assertEqual((seen["tick"], seen["exact"]), (120, True))
                self.assert_view(seen, ended)
                self.assert_verifies(ended)
                script = self.lockstep("inputs", ended["recording"]).lines
                active = {line["player"] for line in script if line.keys() & {"input", "order"}}
                self.assertGreaterEqual(len(active - {seen["player"]}), len(kinds))

    def test_its_clients_play_on_todays_server(self):
        self.play(LOCKSTEP, OLD_CLIENT, [BAD_LINK, ("--simulate",)])

    def test_todays_clients_play_on_its_server(self):
        self.play(OLD_LOCKSTEP, CLIENT, [BAD_LINK, ("--simulate",)])

    def test_todays_predicting_clients_play_on_its_server(self):
        self.play(OLD_LOCKSTEP, CLIENT, [("--predict", *BAD_LINK), ("--predict", "--simulate")],
                  watcher=("--predict",))

    def test_todays_clients_with_interest_areas_play_on_its_server(self):
        self.play(OLD_LOCKSTEP, CLIENT, [("--interest", 20), ("--interest", 20, "--predict")])

    def test_each_browser_library_plays_on_the_other_server(self):
        for program, library in ((LOCKSTEP, OLD_WEB_LIBRARY), (OLD_LOCKSTEP, WEB_LIBRARY)):
            server = self.serve("--ticks", 90, "--tick-rate", 60, program=program)
            seen = self.call("node", HERE / "web_player.js", library,
                             f"ws://127.0.0.1:{server.http_port}/ws").last
            ended = server.wait_for_line(event="room_ended")
            server.stop()
            self.assertEqual((seen["code"], seen["tick"], seen["exact"]), ("ended", 90, True))
            self.assertEqual(seen["stats"]["mismatches"], 0)
            self.assert_view(seen, ended)
            held = [line["input"] for line in self.lockstep("inputs", ended["recording"]).lines
                    if "input" in line]
            self.assertEqual((held[-1]["move_x"], held[-1]["fire"]), (1, True))

    def test_todays_browser_library_has_the_api_of_its_own(self):
        RELEASE.copy_stored(self.folder)
        for words in ("thin.wire Body x", "waiting.wire Body x", "armies.wire Position at.x"):
            command = "node {golden}/web_client.js {library} " + words
            then = RELEASE.answer(self, command, library=OLD_WEB_LIBRARY)
            self.assertEqual(then["status"], 0)
            self.assertEqual(list(broken(then, RELEASE.answer(self, command))), [])

    def test_each_client_watches_the_other_programs_replay(self):
        self.call(OLD_LOCKSTEP, "run", "--bots", 2, "--ticks", 30, "--record", "a.lsrec")
        for program, client in ((LOCKSTEP, OLD_CLIENT), (OLD_LOCKSTEP, CLIENT)):
            server = self.serve("a.lsrec", command="replay", program=program)
            watcher = self.start(client, "watch", server.address, "--spectate", "--json")
            self.assertTrue(watcher.wait_for_line(tick=30, exact=True)["entities"])
            watcher.stop()
            server.stop()

    def test_its_match_goes_on_after_an_upgrade_with_its_clients_still_running(self):
        game = ("--game", OLD / "games" / "ledger.so")
        for how, status in ((signal.SIGTERM, 0), (signal.SIGKILL, None)):
            self.setUp()
            flags = (*game, "--players", 2, "--tick-rate", 200, "--keyframe-ticks", 50, "--resume",
                     "--drain", 0)
            server = self.serve(*flags, program=OLD_LOCKSTEP)
            payers = [self.start(OLD / "bin" / "payer", server.address) for _ in range(2)]

            def await_orders():
                for payer in payers:
                    before = payer.last["applied"] if payer.stdout else 0
                    wait_until(lambda: payer.stdout and payer.last["applied"] > before + 100)

            await_orders()
            server.stop(how, status)
            server = self.serve(*flags, "--port", server.port)
            server.wait_for_line(event="room_resumed")
            await_orders()
            ended = server.stop().wait_for_line(event="room_ended")
            self.assert_verifies(ended, *game)
            self.assert_each_order_applied_once(payers, ended, *game)
