"""--data, --settings and enums on the command line, and what a recording keeps of them."""

import json

from harness import Case, module

GAME = ("--game", module("depot"))
UNITS = "name;weapon;health;speed;price;flies\nOgre;Rocket;500;0,5;1;no\n"


class DataFiles(Case):
    def record(self, *flags):
        flags = (*GAME, "--bots", 2, "--ticks", 30, "--keyframe-ticks", 10, *flags)
        return self.lockstep("run", *flags, "--record", "a.lsrec", "--json").last

    def test_a_recording_needs_no_other_file_and_holds_the_data_once(self):
        codes = [i * 0x9E3779B97F4A7C15 % 2**63 for i in range(150000)]
        files = [self.write("u.csv", UNITS), self.write("secrets.json", json.dumps(codes))]
        played = self.record("--data", "units=u.csv", "--data", "secrets.json")
        for file in files:
            file.unlink()
        verdict = self.lockstep("verify", *GAME, "a.lsrec", "--json").last
        self.assertEqual((verdict["ok"], verdict["hash"]), (True, played["hash"]))
        info = self.lockstep("info", "a.lsrec", "--json").last
        self.assertGreater(info["data_bytes"], 8 * len(codes))
        self.assertLess(info["bytes"], info["data_bytes"] * 1.1)

        dump = self.lockstep("dump", *GAME, "a.lsrec", "--tick", 25, "--json").last
        self.assertEqual(dump["data_hash"], info["data_hash"])
        unit = {"at": {"x": 0.5, "y": 0.5}, "weapon": "rocket", "health": 500}
        self.assertEqual([entity["Unit"] for entity in dump["entities"]], [unit])
        data = self.lockstep("data", "a.lsrec").last
        self.assertEqual(data["Secrets"]["codes"], [str(code) for code in codes])

        whole = (self.folder / "a.lsrec").read_bytes()
        self.write("cut.lsrec", whole[:500000])
        self.assertIn("cut short", self.lockstep("info", "cut.lsrec", status=2).stderr)
        self.write("bad.lsrec", whole[:500000] + bytes([whole[500000] ^ 1]) + whole[500001:])
        self.assertIn("damaged at offset", self.lockstep("info", "bad.lsrec", status=2).stderr)

    def test_a_script_names_enums_and_asks_for_its_data(self):
        played = self.record("--data", f"Units={self.write('u.csv', UNITS)}")
        script = self.lockstep("inputs", "a.lsrec").stdout
        self.assertIn('"favourite":"rocket"', script)
        self.assertRegex(script, '"weapon":"(rocket|long_bow)"')
        again = ("run", *GAME, "--inputs", self.write("a.jsonl", script), "--json")
        self.assertIn("had other data", self.lockstep(*again, status=2).stderr)
        self.write("units.json", self.lockstep("data", "a.lsrec", "--type", "units").stdout)
        self.assertEqual(self.lockstep(*again, "--data", "units.json").last["hash"], played["hash"])

    def test_a_trace_carries_the_data_to_another_machine(self):
        self.record("--data", self.write("secrets.json", '{"bonus": 1}'))
        self.lockstep("verify", "--game", module("depot_altered"), "a.lsrec", status=1)
        (trace,) = self.folder.glob("*.lstrace")
        self.assertIn("bonus", self.lockstep("explain", *GAME, trace, status=None).stdout)

    def test_check_and_schedule_take_data(self):
        self.write("u.csv", UNITS)
        self.lockstep("check", *GAME, "--ticks", 10, "--workers", 2, "--data", "Units=u.csv")
        self.write("u.csv", UNITS.replace("500", "many"))
        for command in ("check", "schedule", "data", "serve"):
            refusal = self.lockstep(command, *GAME, "--data", "Units=u.csv", status=2).stderr
            self.assertIn("u.csv: row 2, column C (`health`): `many` is not a number", refusal)

    def test_a_flag_that_cannot_be_used_is_explained(self):
        self.write("units.csv", UNITS)
        self.write("wide.csv", UNITS.encode("utf-16"))
        for flags, words in (
            (("--data", "Units=none.csv"), "none.csv"),
            (("--data", "wide.csv"), "no data type named `wide`; it has `Map`, `Units`"),
            (("--data", "Units=wide.csv"), 'save a sheet as "CSV UTF-8"'),
            (("--data", "units.csv", "--data", "UNITS=wide.csv"), "both given for `Units`"),
            (("--settings", "units.csv"), "units.csv: the JSON is malformed at line 1"),
        ):
            with self.subTest(flags):
                refusal = self.lockstep("run", *GAME, "--ticks", 1, *flags, status=2).stderr
                self.assertIn(words, refusal)
        refusal = self.lockstep("run", "--ticks", 1, "--data", "units.csv", status=2).stderr
        self.assertIn("arena has no data type named `units`; it has none", refusal)

    def test_set_applies_after_the_settings_file(self):
        self.write("s.json", '\ufeff{"favourite": "rifle",\r\n"units": [{"weapon": "long_bow"}]}')
        self.record("--set", "units[0].damage=7", "--settings", "s.json")
        self.assertEqual(
            self.lockstep("info", "a.lsrec", "--json").last["settings"],
            {"favourite": "rifle", "units": [{"weapon": "long_bow", "damage": 7}], "pair": [0, 0]},
        )
