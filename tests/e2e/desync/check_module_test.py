"""`check` looks into a module's memory, imports and instructions, plays its sanitized build, and
says what a match left untried."""

import json
import platform
import unittest
from pathlib import Path

from faults import place
from harness import LOCKSTEP, SANITIZER, Case, module

GAPS = ("unlisted", "never_ran", "never_matched", "never_changed", "never_ordered")
OPENING = json.dumps({"tick": 3, "player": 0, "order": "Open", "password": 271828}) + "\n"


def sanitized(game):
    return Path(f"{module(game)}.sanitized")


def brief(report):
    return [tuple(found[key] for key in ("kind", "tick", "system", "detail"))
            for found in report["findings"]]


class CheckModuleTest(Case):
    def run_check(self, game, *flags, status=1, env=None):
        path = game if isinstance(game, Path) else module(game)
        return self.lockstep("check", "--game", path, "--set", "units=8", "--ticks", 6, *flags,
                             status=status, env=env)

    def check(self, game, *flags, **options):
        return self.run_check(game, *flags, "--json", **options).last

    def stripped(self, game):
        self.call("strip", "-o", "stripped.so", module(game))
        return Path("stripped.so")

    def need_sanitizer(self):
        if SANITIZER or not sanitized("overrun").exists():
            self.skipTest("this build has no game both with and without AddressSanitizer")

    def check_with_report(self, game):
        """The harness would take a report on stderr for a fault of the program's own."""
        return self.call("sh", "-c", '"$@" 2>report.txt', "sh", LOCKSTEP, "check", "--game",
                         module(game), "--set", "units=8", "--ticks", 6, "--json", status=1).last

    def test_a_cache_that_is_filled_once(self):
        report = self.check("filled_once")
        self.assertEqual(brief(report), [("static_write", 1, "forage", "yields"),
                                         ("difference", 1, "forage", None),
                                         ("static_write", 3, "rest", "squares")])
        self.assertIn("second-match", report["findings"][1]["trials"])

    def test_a_static_write_in_a_stripped_module_still_has_its_system(self):
        writes = [it for it in brief(self.check(self.stripped("filled_once"))) if "static" in it[0]]
        self.assertEqual(writes, [("static_write", 1, "forage", None),
                                  ("static_write", 3, "rest", None)])

    def test_a_variable_can_be_allowed(self):
        text = self.run_check("filled_once", "--allow", "yie*").stdout
        self.assertIn("tick 3, system `rest`: it writes the static variable `squares`", text)
        self.assertNotIn("yields", text)

    def test_every_import_that_is_not_known_to_be_harmless(self):
        report = self.check("reads_file")
        self.assertCountEqual([(detail.removesuffix("64"), tick, system)
                               for _, tick, system, detail in brief(report)],
                              [("fopen", 4, "consult"), ("fclose", None, None),
                               ("localeconv", 6, "converse")])
        self.check("reads_file", "--allow", "f*", "--allow", "localeconv", status=0)

    @unittest.skipUnless(platform.machine() in ("x86_64", "aarch64"), "it has no such instruction")
    def test_an_instruction_that_differs_between_cpus(self):
        name = "rsqrtss" if platform.machine() == "x86_64" else "frsqrte"
        for game in ("estimate", self.stripped("estimate")):
            self.assertEqual(brief(self.check(game)), [("instruction", 3, "normalise", name)])
        self.assertRegex(self.run_check("estimate", "--ticks", 2).stdout,
                         f"`inverse_length.*` has the instruction `{name}`")
        self.check("estimate", "--allow", name, status=0)

    @unittest.skipUnless(platform.machine() == "x86_64", "it has no such instruction")
    def test_asking_for_the_cpu_model_and_a_long_double(self):
        found = brief(self.check("cpu_model"))
        self.assertIn(("instruction", 2, "compare", "cpuid"), found)
        self.assertEqual({each[:3] for each in found if each[3] != "cpuid"},
                         {("instruction", 4, "refine")})

    def test_says_that_it_has_no_disassembler(self):
        report = self.check("estimate", env={"PATH": "no-programs"}, status=0)
        self.assertEqual(report["lacks"], ["instruction"])

    def test_an_index_past_a_local_array(self):
        self.need_sanitizer()
        for game, message in (("overrun", r"overrun\.c:\d+:\d+: .*index 4 out of bounds"),
                              ("overrun_pointer", r"stack-buffer-overflow .*overrun")):
            ((kind, tick, system, detail),) = brief(self.check_with_report(game))
            self.assertEqual((kind, tick, system), ("sanitizer", 5, "haggle"))
            self.assertRegex(detail, message)
            self.assertIn(detail, (self.folder / "report.txt").read_text())

    def test_the_sanitizer_names_the_line_that_kills_the_reference(self):
        self.need_sanitizer()
        died, named = brief(self.check_with_report("overrun_far"))
        self.assertEqual((died[:3], named[:3]),
                         (("failure", 5, "haggle"), ("sanitizer", 5, "haggle")))
        self.assertIn("overrun.c:", named[3])

    def test_a_sound_game_passes_its_sanitized_build(self):
        self.need_sanitizer()
        self.assertIn("sanitized", self.check("patched_before", status=0)["trials"])
        self.assertNotIn("sanitized", self.check("patched_after", status=0)["trials"])

    def test_a_sanitized_build_that_cannot_be_loaded_is_a_finding(self):
        self.need_sanitizer()
        game = Path(self.write("game.so", module("patched_before").read_bytes()))
        self.write("game.so.sanitized", b"")
        checked = self.run_check(game, "--json")
        self.assertEqual([it["trials"] for it in checked.last["findings"]], [["sanitized"]])
        self.assertIn("game.so.sanitized", checked.stderr)

    def test_lists_what_the_bots_never_reached(self):
        report = self.check("lobby", "--bots", 0, status=0)
        self.assertEqual([sorted(report[key]) for key in GAPS],
                         [["confine", "forgotten"], ["age"], ["flinch", "rage"], ["admit"],
                          ["Open", "Resign"]])
        self.assertIn("Systems that never ran: age.\n", self.run_check("lobby", status=0).stdout)

    def test_a_script_or_its_recording_leaves_the_lobby(self):
        self.write("open.jsonl", OPENING)
        game = ["--game", module("lobby")]
        self.lockstep("run", *game, "--set", "units=8", "--seed", 9, "--inputs", "open.jsonl",
                      "--ticks", 5, "--record", "open.lsrec")
        recorded = self.lockstep("check", *game, "--inputs", "open.lsrec", "--json", status=1).last
        self.assertEqual(recorded["ticks"], 5)
        for report in (recorded, self.check("lobby", "--inputs", "open.jsonl")):
            self.assertEqual(brief(report)[0], ("static_write", 4, "rage", "grudges"))
            self.assertEqual(place(report["findings"][1])[1:], ("rage", "8v1", "Boss", "rage"))
            self.assertEqual([report[key] for key in GAPS[1:]], [[], ["flinch"], [], ["Resign"]])

    def test_a_match_from_a_saved_state_is_checked_from_there(self):
        game = ["--game", module("uninitialised")]
        self.lockstep("run", *game, "--ticks", 5, "--record", "early.lsrec")
        self.lockstep("run", *game, "--from", "early.lsrec", "--from-tick", 5, "--bots", 1,
                      "--ticks", 6, "--record", "late.lsrec")
        check = "check", *game, "--inputs", "late.lsrec", "--json"
        report = self.lockstep(*check, status=1).last
        self.assertEqual((report["ticks"], brief(report)), (6, [("difference", 9, "recall", None)]))
        self.assertEqual(self.lockstep(*check, "--ticks", 8).last["ticks"], 3)
        self.assertIn("starts at tick 5", self.lockstep(*check, "--ticks", 4, status=2).stderr)

    def test_a_recording_brings_its_game_settings_and_job_decisions(self):
        self.lockstep("run", "--game", "armies", "--set", "units=40", "--bots", 2, "--ticks", 8,
                      "--policy", "best-effort", "--record", "match.lsrec")
        report = self.lockstep("check", "--inputs", "match.lsrec", "--ticks", 99, "--json").last
        self.assertEqual((report["ok"], report["ticks"]), (True, 8))

    def test_unusable_inputs_are_named(self):
        self.write("late.jsonl", OPENING + '{"tick": 900, "player": 0, "order": "Opne"}\n')
        self.write("twice.jsonl", '{"tick": 2, "player": 0, "order": "Resign", "sequence": 1}\n'
                                  '{"tick": 3, "player": 0, "order": "Resign", "sequence": 1}\n')
        self.lockstep("run", "--game", "life", "--ticks", 1, "--record", "life.lsrec")
        for flags, message in ((["late.jsonl"], "late.jsonl: line 2"), (["-"], "plain file"),
                               (["none.jsonl"], "none.jsonl"), (["life.lsrec"], "not of lobby"),
                               (["twice.jsonl"], "twice.jsonl: line 2"),
                               (["late.jsonl", "--bots", 1], "not both")):
            self.assertIn(message, self.run_check("lobby", "--inputs", *flags, status=2).stderr)
        refused = self.lockstep("check", "--inputs", "life.lsrec", "--seed", 2, status=2)
        self.assertIn("its own seed", refused.stderr)
