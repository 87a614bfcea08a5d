"""`run --inputs` and `inputs`."""

import json

from harness import SANITIZER, Case, json_lines, module

LEDGER = ("--game", module("ledger"))
R_PENTOMINO = [(1, 0), (2, 0), (0, 1), (1, 1), (1, 2)]
EVERY_KIND = [
    {"seed": 9, "settings": {"bonus": 2}, "ticks": 12},
    {"tick": 1, "player": 2, "join": True, "name": "Zo\u00eb \U0001f600"},
    {"tick": 1, "player": 0, "order": "Pay", "amount": 5, "memo": "rent"},
    {"tick": 2, "player": 2, "input": {"aim": 7, "wide": "-9007199254740993", "lean": 0.1}},
    {"tick": 3, "player": 2, "input": {"fire": True}},
    {"tick": 4, "settings": {"end_at": 99}},
    {"tick": 5, "player": 0, "order": "Pay", "sequence": 40, "amount": 1},
    {"tick": 5, "player": 0, "order": "Stamp", "fields": {"tick": 8}},
    {"tick": 6, "policy": "serial"},
    {"tick": 7, "player": 2, "leave": True},
    {"tick": 8, "player": 2, "input": {"move": -1}},
]


def script(lines):
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


class Scripts(Case):
    def play(self, content, *flags, status=0):
        path = self.write("script.jsonl", content)
        return self.lockstep("run", "--inputs", path.name, "--json", *flags, status=status)

    def test_the_r_pentomino_settles_at_generation_1103_with_any_workers(self):
        places = script(
            {"tick": 1, "player": 0, "order": "Place", "x": x, "y": y} for x, y in R_PENTOMINO
        )
        flags = ("--game=life", "--hashes", "--parallel-threshold=0")
        self.assertEqual(self.play(places, *flags, "--ticks=1103").last["entities"], 118)
        runs = [
            self.play(places, *flags, "--ticks=1104", "--workers", workers).lines
            for workers in ((1, 2) if SANITIZER else (1, 2, 3, 8, 128))
        ]
        for *hashes, last in runs:
            self.assertEqual(last["entities"], 116)
            self.assertEqual(hashes, runs[0][:-1])

    def test_a_recordings_inputs_play_to_its_hash_and_a_changed_one_does_not(self):
        for game in (("--game=arena",), ("--game=life",), ("--game=armies", "--set=units=500")):
            with self.subTest(game):
                flags = ("--bots=4", "--ticks=90", "--seed=5", "--record=a.lsrec", "--force")
                recorded = self.lockstep("run", *game, *flags, "--json").last["hash"]
                lines = self.lockstep("inputs", "a.lsrec").lines
                self.assertEqual(self.play(script(lines)).last["hash"], recorded)
                if game == ("--game=arena",):
                    held = next(line for line in lines if "input" in line and line["tick"] == 40)
                    held["input"]["move_x"] = -held["input"]["move_x"] or 1
                else:
                    lines.remove(next(line for line in lines if "order" in line))
                self.assertNotEqual(self.play(script(lines)).last["hash"], recorded)

    def test_bots_command_their_own_living_units(self):
        flags = ("--bots=2", "--ticks=60", "--set=units=2000", "--record=a.lsrec")
        self.lockstep("run", "--game=armies", *flags)
        owners = {}
        for row in self.lockstep("dump", "a.lsrec", "--tick=0").last["entities"]:
            owners[row["id"]] = row.get("Unit", {}).get("team")
        orders = [line for line in self.lockstep("inputs", "a.lsrec").lines if line.get("units")]
        self.assertGreater(len(orders), 2)
        for order in orders:
            self.assertEqual({owners[unit] for unit in order["units"]}, {order["player"]})

    def test_every_kind_of_line_survives_a_recording(self):
        first = self.play(script(EVERY_KIND), *LEDGER, "--record=a.lsrec").last
        self.assertEqual(first["result"], {"orders": 2})
        printed = self.lockstep("inputs", "a.lsrec").stdout
        second = self.play(printed, *LEDGER, "--record=b.lsrec").last
        self.assertEqual(second["hash"], first["hash"])
        self.assertEqual(self.lockstep("inputs", "b.lsrec").stdout, printed)

        lines = json_lines(printed)
        aims = {line["tick"]: line["input"]["aim"] for line in lines if "input" in line}
        self.assertEqual(aims, {2: 7, 3: 7, 8: 0}, "a field keeps its value until a new join")
        settings = next(line["settings"] for line in lines[1:] if "settings" in line)
        self.assertEqual((settings["bonus"], settings["end_at"]), (2, 99))

    def test_flags_win_over_the_header(self):
        plain = self.play(script(EVERY_KIND), *LEDGER).last
        self.assertEqual(self.play(script(EVERY_KIND), *LEDGER, "--ticks=10").last["ticks"], 10)
        for flag in ("--seed=1", "--set=bonus=3"):
            changed = self.play(script(EVERY_KIND), *LEDGER, flag).last
            self.assertNotEqual(changed["hash"], plain["hash"])
        piped = self.lockstep("run", *LEDGER, "--inputs=-", "--json", stdin=script(EVERY_KIND))
        self.assertEqual(piped.last["hash"], plain["hash"])

    def test_a_script_reads_the_same_however_it_was_saved(self):
        clean = script(EVERY_KIND)
        windows = clean.replace("\n", "\r\n")
        expected = self.play(clean, *LEDGER).last["hash"]
        for name, content in {
            "byte-order mark": clean.encode("utf-8-sig"),
            "CRLF": windows,
            "CR": clean.replace("\n", "\r"),
            "blank lines": "\n" + clean.replace("\n", "\n \t\n"),
            "PowerShell": b"\xff\xfe" + windows.encode("utf-16-le"),
            "big-endian UTF-16": b"\xfe\xff" + clean.encode("utf-16-be"),
            "unmarked UTF-16": clean.encode("utf-16-le"),
            "unmarked big-endian UTF-16": clean.encode("utf-16-be"),
            "key order": script(dict(reversed(line.items())) for line in EVERY_KIND),
            "5.0": clean.replace(": 5,", ": 5.0,").replace(": 2,", ": 2.0,"),
            "no last newline": clean.rstrip(),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.play(content, *LEDGER).last["hash"], expected)

    def test_a_mistake_gives_its_line_even_past_the_last_tick(self):
        for line, cause in [
            ('{"tick": 60, "player": 0, "order": "Pya"}', "Pay"),
            ('{"tick": 60, "player": 0, "order": "Pay", "amont": 1}', "amount"),
            ('{"tick": 60, "player": 0, "order": "Stamp"}', '"fields"'),
            ('{"tick": 60, "player": 0, "inptu": {}}', 'did you mean "input"'),
            ('{"tick": 60, "player": 0, "input": {"move": 2}}', "move"),
            ('{"tick": 60, "player": 128, "join": true}', "127"),
            ('{"tick": 60, "player": 0, "join": true}', "already joined"),
            ('{"tick": 60, "player": 0, "leave": 1}', "true or false"),
            ('{"tick": 60, "merge": "route", "started": 1}', "unknown job"),
            ('{"tick": 60, "tick": 61, "player": 0}', "duplicate"),
            ('{"tick": 3, "player": 0}', "tick order"),
            ('{"tick": 0, "player": 0}', "begin at tick 1"),
            ('{"tick": 60.5, "player": 0}', "tick"),
            ('{"player": 0}', '"tick" is missing'),
            ('{"tick": 60, "player": 0', "one JSON object"),
            (b'{"tick": 60, "player": 1, "name": "Zo\xeb"}', "UTF-8"),
        ]:
            with self.subTest(line):
                content = b'{"tick": 50, "player": 0}\r\n\r\n'
                content += line if isinstance(line, bytes) else line.encode()
                result = self.play(content, *LEDGER, "--ticks=5", status=2)
                self.assertRegex(result.stderr, f"script.jsonl: line 3: .*{cause}")
                self.assertEqual(result.stdout, "")
        self.play(content, *LEDGER, "--ticks=5", "--record=a.lsrec", status=2)
        self.assertFalse((self.folder / "a.lsrec").exists())

    def test_a_header_never_loads_a_path(self):
        result = self.play(script([{"game": str(module("ledger")), "ticks": 1}]), status=2)
        self.assertIn("line 1: there is no game", result.stderr)

    def test_a_best_effort_match_verifies_and_its_inputs_play_again(self):
        game = ("--game", module("slow_job"))
        flags = ("--policy=best-effort", "--bots=1", "--ticks=60", "--paced", "--keyframe-ticks=7")
        # A slower tick gives a loaded machine more time for the quick jobs. A slow job takes six.
        for rate in (100, 20, 4):
            record = ("--tick-rate", rate, f"--set=slow_ms={6000 // rate}", "--record=a.lsrec")
            last = self.lockstep("run", *game, *flags, *record, "--force", "--json").last
            if last["job_merges"]:
                break
        self.assertTrue(last["job_merges"] and last["job_drops"], last)
        for workers in (1, 4):
            verdict = self.lockstep("verify", "a.lsrec", *game, "--workers", workers, "--json").last
            self.assertEqual(verdict["hash"], last["hash"])
        restored = self.lockstep("dump", "a.lsrec", *game, "--tick=60").last
        self.assertEqual(restored["hash"], last["hash"])
        lines = self.lockstep("inputs", "a.lsrec").lines
        self.assertEqual(self.play(script(lines), *game).last["hash"], last["hash"])
        merge = next(line for line in lines if "merge" in line)
        merge["drop"] = merge.pop("merge")
        self.assertNotEqual(self.play(script(lines), *game).last["hash"], last["hash"])
