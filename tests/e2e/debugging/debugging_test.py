"""The game's log, and starting `run` and `serve` from a recording or a dump."""

import json
import re
import shutil

from harness import CLIENT, Case, module

FIRST, FASTER, RETYPED, UNSTARTABLE = (
    ("--game", module(f"tally_{build}")) for build in ("first", "faster", "retyped", "unstartable")
)


def from_tick(tick):
    return "--from", "match.lsrec", "--from-tick", tick


def logged(process):
    return re.findall(r"tick \d+ (?:start|count).*", process.stderr)


class Recorded(Case):
    def setUp(self):
        super().setUp()
        self.write("bonus.json", '{"points": 5}')
        self.original = self.lockstep(
            *("run", *FIRST, "--bots", 2, "--ticks", 60, "--seed", 9, "--set", "pace=2", "--json"),
            *("--data", "bonus.json", "--record", "match.lsrec", "--keyframe-ticks", 20, "--hashes")
        )

    def dump(self, tick, recording="match.lsrec", game=FIRST):
        return self.lockstep("dump", recording, *game, "--tick", tick).last

    def counters(self, field, *where):
        return [entity["Counter"][field] for entity in self.dump(*where)["entities"]]


class Log(Recorded):
    def test_lines_name_the_tick_the_system_and_the_entity(self):
        lines = self.original.stderr.splitlines()
        self.assertEqual(len(lines), 1 + 2 * 60)
        self.assertEqual(lines[0], "tick 0 start: begun")
        total = self.counters("total", 60)[1]
        self.assertEqual(lines[-1], f"tick 60 count 1v1: seat 1 has {total}")
        self.assertEqual(len(self.original.lines), 61)

    def test_silencing_it_changes_no_hash(self):
        runs = [self.lockstep("run", *FIRST, "--bots", 2, "--ticks", 9, "--json", *more)
                for more in ((), ("--no-log",))]
        self.assertEqual(runs[0].last["hash"], runs[1].last["hash"])
        self.assertEqual(runs[1].stderr, "")

    def test_a_replay_logs_only_when_asked(self):
        verify = "verify", "match.lsrec", *FIRST, "--json"
        self.assertEqual(self.lockstep(*verify).stderr, "")
        self.assertEqual(self.lockstep(*verify, "--log").stderr, self.original.stderr)
        dump = self.lockstep("dump", "match.lsrec", *FIRST, "--tick", 22, "--log")
        self.assertEqual(logged(dump), logged(self.original)[41:45])

    def test_tracing_a_divergence_repeats_no_line(self):
        diverged = self.lockstep("verify", "match.lsrec", *FASTER, "--log", status=1)
        self.assertEqual(logged(diverged), logged(self.original)[:3])

    def test_a_server_logs_each_tick_once(self):
        server = self.serve(*FIRST, "--ticks", 20, "--spectator-delay", 0.01)
        self.client("bots", server.address)
        server.wait_for_line(event="room_ended")
        ticks = [int(line.split()[1]) for line in logged(server.stop())]
        self.assertEqual(ticks, list(range(21)))


class Printing(Case):
    game = "--game", module("tally_printing")

    def assert_apart(self, process):
        self.assertTrue(process.lines)
        self.assertIn("printed", process.stderr)

    def test_what_a_game_prints_stays_out_of_json(self):
        match = "match.lsrec"
        for command in (
            ("run", "--bots", 2, "--ticks", 300, "--hashes", "--record", match),
            ("verify", match),
            ("dump", match, "--tick", 9),
            ("diff", match, match),
            ("predict", match, "--player", 0, "--simulate"),
            ("schedule",),
            ("data", "--data", self.write("bonus.json", "{}")),
        ):
            with self.subTest(command[0]):
                self.assert_apart(self.lockstep(*command, *self.game, "--json"))
        self.assert_apart(self.serve(match, *self.game, command="replay").stop())

    def test_a_server_and_its_clients_keep_it_out_too(self):
        server = self.serve(*self.game, "--in-process", "--players", 2, "--ticks", 20)
        clients = [self.start(CLIENT, command, server.address, "--simulate", *self.game, "--json")
                   for command in ("bots", "watch")]
        for client in clients:
            self.assert_apart(client.wait())
        self.assert_apart(server.stop())

    def test_without_json_it_stays_on_stdout(self):
        run = self.lockstep("run", *self.game, "--bots", 1, "--ticks", 2, "--hashes")
        self.assertRegex(run.stdout, "^printed while loading\nprinted in a system\n1 ")


class Run(Recorded):
    def test_it_goes_on_with_the_recorded_inputs_to_the_recorded_hashes(self):
        for tick in 0, 20, 33:
            run = self.lockstep("run", *FIRST, *from_tick(tick), "--hashes", "--json")
            self.assertEqual(run.lines[:-1], self.original.lines[tick:-1])
            self.assertEqual(run.stderr.splitlines(), logged(self.original)[1 + 2 * tick:])

    def test_a_bundled_game_is_found_by_itself(self):
        whole = self.lockstep("run", "--bots", 3, "--ticks", 50, "--record", "a.lsrec", "--json")
        rest = self.lockstep("run", "--from", "a.lsrec", "--from-tick", 31, "--json")
        self.assertEqual(rest.last["hash"], whole.last["hash"])

    def test_its_recording_verifies_and_replays(self):
        for tick in 0, 33:
            path = f"{tick}.lsrec"
            run = self.lockstep("run", *FASTER, *from_tick(tick), "--ticks", 5, "--record", path,
                                "--json")
            verdict = self.lockstep("verify", path, *FASTER, "--json").last
            self.assertEqual((verdict["ticks"], verdict["hash"]), (tick + 5, run.last["hash"]))
            replay = self.serve(path, *FASTER, command="replay")
            shown = self.start(CLIENT, "watch", replay.address, "--spectate", "--json")
            self.assertGreaterEqual(shown.wait_for_line(lambda it: "tick" in it)["tick"], tick)

    def test_changed_rules_start_from_the_recorded_state_if_its_build_is_archived(self):
        run = "run", *FASTER, *from_tick(33), "--ticks", 2, "--record", "b.lsrec", "--force"
        self.assertIn("not exactly the recorded one", self.lockstep(*run).stderr)
        self.assertEqual(self.counters("ticks", 35, "b.lsrec", FASTER), [70 + 15000] * 2)
        (self.folder / "archive").mkdir()
        shutil.copy(FIRST[1], self.folder / "archive")
        self.assertNotIn("not exactly", self.lockstep(*run, "--games", "archive").stderr)
        self.assertEqual(self.counters("ticks", 35, "b.lsrec", FASTER), [70 + 2000] * 2)

    def test_changed_types_take_the_state_the_data_and_the_inputs_by_name(self):
        run = self.lockstep("run", *RETYPED, *from_tick(25), "--record", "b.lsrec", "--no-log")
        self.assertEqual(self.counters("total", 60, "b.lsrec", RETYPED), self.counters("total", 60))
        self.assertEqual(self.counters("added", 60, "b.lsrec", RETYPED), [7, 7])
        self.assertEqual(sorted(re.findall(r"has no `(.*)`", run.stderr)),
                         ["Bonus.old", "Counter.removed", "Dropped", "Gone", "Pad.unused"])

    def test_a_dump_may_be_edited_and_flags_change_it(self):
        state = self.dump(30)
        state["entities"][0]["Counter"]["ticks"] = 500
        self.write("state.json", "\ufeff" + json.dumps(state, indent=1).replace("\n", "\r\n"))
        run = self.lockstep("run", *RETYPED, "--from", "state.json", "--ticks", 3, "--bots", 2,
                            "--set", "pace=10", "--seed", 4, "--record", "b.lsrec")
        self.assertIn("had other data", run.stderr)
        self.assertEqual(self.counters("ticks", 33, "b.lsrec", RETYPED), [530, 90])
        self.assertEqual(self.dump(33, "b.lsrec", RETYPED)["seed"], "4")

    def test_a_script_plays_from_the_tick_after_the_state(self):
        self.write("state.json", json.dumps(self.dump(30)))
        self.write("all.jsonl", self.lockstep("inputs", "match.lsrec").stdout)
        run = self.lockstep("run", *FIRST, "--from", "state.json", "--inputs", "all.jsonl",
                            "--data", "bonus.json", "--json")
        self.assertEqual(run.last["hash"], self.original.last["hash"])

    def test_a_script_goes_on_with_the_players_and_settings_of_the_state(self):
        def play(source, tick, record, *lines):
            self.write("part.jsonl", "\n".join(map(json.dumps, lines)))
            self.lockstep("run", *FIRST, "--from", source, "--from-tick", tick, "--ticks", 5,
                          "--inputs", "part.jsonl", "--record", record)
            return self.dump(tick + 5, record)

        play("match.lsrec", 30, "a.lsrec", {"tick": 31, "player": 0, "input": {"push": 3}})
        end = play("a.lsrec", 35, "b.lsrec",
                   {"tick": 1, "settings": {"pace": 50}},
                   {"tick": 36, "player": 0, "input": {"unused": True}},
                   {"tick": 36, "player": 1, "leave": True},
                   {"tick": 37, "settings": {}})
        self.assertEqual([seat["occupied"] for seat in end["seats"]], [True, False])
        self.assertEqual(end["seats"][0]["input"], {"push": 3, "unused": True})
        self.assertEqual(end["singletons"]["Rules"], {"pace": 2})

    def test_mistakes_are_named(self):
        self.write("state.json", json.dumps(self.dump(30)))
        self.write("broken.json", "{")
        for flags, words in (
            (("--from", "match.lsrec"), "with --from-tick"),
            (from_tick(61), "there is no tick 61"),
            (("--from-tick", 3, "--ticks", 1), "--from-tick needs --from"),
            (("--from", "state.json", "--from-tick", 3), "a dump has one tick"),
            (("--from", "state.json"), "missing --ticks"),
            (("--from", "broken.json"), "broken.json: is read as a JSON dump"),
            (("--from", "absent.json"), "absent.json"),
            ((*from_tick(3), "--policy", "best-effort"), "is not best-effort"),
            ((*from_tick(3), "--record", "match.lsrec", "--force"), "is the file of --from"),
        ):
            self.assertIn(words, self.lockstep("run", *FIRST, *flags, status=2).stderr)
        other = self.lockstep("run", "--game", "life", *from_tick(3), status=2)
        self.assertIn("is a state of `tally`", other.stderr)


class Serve(Recorded):
    def check_that_players_take_over_the_seats(self, *flags):
        server = self.serve(*RETYPED, *from_tick(33), "--players", 2, "--ticks", 70, *flags)
        first = self.start(CLIENT, "bots", server.address, "--simulate", *RETYPED)
        server.wait_for_line(event="joined", player=0)
        self.client("bots", server.address)
        first.wait()
        recording = server.wait_for_line(event="room_ended")["recording"]
        self.assertEqual(self.lockstep("verify", recording, *RETYPED, "--json").last["ticks"], 70)
        self.assertEqual(self.counters("total", 33, recording, RETYPED), self.counters("total", 33))
        self.assertEqual(self.counters("ticks", 70, recording, RETYPED), [140, 140])
        self.assertEqual(self.dump(70, recording, RETYPED)["seed"], "9")

    def test_players_take_over_the_seats(self):
        self.check_that_players_take_over_the_seats()

    def test_they_do_so_in_one_process_too(self):
        self.check_that_players_take_over_the_seats("--in-process")

    def test_a_bad_state_stops_the_server_at_once(self):
        refused = self.lockstep("serve", *FIRST, *from_tick(61), "--port=0", "--no-http", status=2)
        self.assertIn("there is no tick 61", refused.stderr)


class Schedule(Case):
    def test_it_does_not_run_the_start_hook(self):
        failed = self.lockstep("run", *UNSTARTABLE, "--ticks", 1, status=None)
        self.assertIn("it cannot start", failed.stderr)
        self.assertEqual(self.lockstep("schedule", *UNSTARTABLE, "--json").last["system"], "count")
