"""Each `lockstep` command of the Windows build under Wine, against the Linux one."""

import json
import shutil

from harness import SOURCE, module
from wine import WindowsCase, dll

FOLDER = "запись 記録 🎲"


class Commands(WindowsCase):
    def test_each_reader_prints_the_same_bytes_from_a_path_in_any_script(self):
        (self.folder / FOLDER).mkdir()
        match = ("run", "--bots", 3, "--ticks", 60, "--seed", 5, "--workers", 2, "--json")
        ran = self.windows(*match, "--record", f"{FOLDER}\\матч.lsrec").last
        self.assertEqual(ran["hash"], self.lockstep(*match).last["hash"])
        path = f"{FOLDER}/матч.lsrec"
        for command in (("info", path), ("dump", path, "--tick", 40), ("inputs", path),
                        ("dump", path, "--tick", 9, "--view", 1, "--json"),
                        ("schedule", "--game", "armies")):
            with self.subTest(command):
                self.assertEqual(self.windows(*command).stdout, self.lockstep(*command).stdout)
        shutil.copy(self.folder / path, self.folder / FOLDER / "写し.lsrec")
        verdicts = self.windows("verify", f"{FOLDER}\\", "--json").lines
        self.assertEqual([line["hash"] for line in verdicts if "hash" in line], [ran["hash"]] * 2)

    def test_a_script_is_read_as_windows_tools_save_it(self):
        lines = [{"game": "arena", "seed": 3, "ticks": 5},
                 {"tick": 1, "player": 0, "join": True, "name": "Зоя 🎲"}]
        text = "".join(json.dumps(line, ensure_ascii=False) + "\r\n" for line in lines)
        plain = self.lockstep("run", "--inputs", "-", "--json", stdin=text).last["hash"]
        for encoding in ("utf-8-sig", "utf-16", "utf-16-be"):
            self.write("ввод.jsonl", text.encode(encoding))
            for name in ("ввод.jsonl", "-"):
                ran = self.windows("run", "--inputs", name, "--json", stdin=text.encode(encoding))
                self.assertEqual(ran.last["hash"], plain)
        refused = self.windows("run", "--inputs", "ввод.jsonl", "--record", ".\\ввод.jsonl",
                               "--force", status=2)
        self.assertIn("is the script of --inputs", refused.stderr)

    def test_a_spreadsheets_export_gives_the_same_data(self):
        table = (SOURCE / "tests/games/depot/data/units.csv").read_text().replace("\n", "\r\n")
        self.write("отряды.csv", table.encode("utf-8-sig"))
        command = ("data", "--data", "Units=отряды.csv", "--game")
        self.assertEqual(self.windows(*command, dll("depot")).stdout,
                         self.lockstep(*command, module("depot")).stdout)

    def test_a_fault_is_traced_and_explained_on_windows(self):
        games = self.folder / FOLDER
        games.mkdir()
        shutil.copy(dll("drift"), games / "дрейф.dll")
        self.windows("run", "--game", f"{FOLDER}\\дрейф.dll", "--ticks=20", "--record=a.lsrec")
        verdict = self.windows("verify", ".\\a.lsrec", "--games", FOLDER, "--json",
                               env={"DRIFT_AT": 9}, status=1).lines[0]
        self.assertEqual(verdict["trace"], "a-tick-9.lstrace")
        found = self.windows("explain", verdict["trace"], "--games", FOLDER, "--json",
                             status=1).last
        self.assertEqual((found["system"], found["field"]), ("wander", "x"))

    def test_check_finds_a_fault_and_says_what_it_lacks(self):
        flags = ("check", "--set", "units=50", "--ticks", 14)
        report = self.windows(*flags, "--game", dll("stale_cache"), "--json", status=1).last
        self.assertEqual([it["trials"] for it in report["findings"]], [["restore"]])
        self.assertEqual(report["lacks"], ["import", "heap-poison", "fixed-addresses",
                                           "static-write", "sanitized", "instruction"])
        clean = ("check", "--game", "life", "--ticks", 2)
        self.assertIn("This system lacks", self.windows(*clean).stdout)
        self.assertEqual(self.lockstep(*clean, "--json").last["lacks"], [])

    def test_a_game_that_crashes_costs_only_its_process(self):
        report = self.windows("check", "--game", dll("crash"), "--set", "units=5", status=1).stdout
        self.assertRegex(report, "tick 3.*stumble.*the process died: Aborted")

    def test_a_linux_module_is_refused_by_its_cause(self):
        refused = self.windows("schedule", "--game", module("arena"), status=2)
        self.assertIn("no DLL", refused.stderr)

    def test_the_server_stays_on_linux(self):
        for command in ("serve", "replay"):
            self.assertRegex(self.windows(command, status=2).stderr, "Linux only.*container")

    def test_a_key_made_on_windows_signs_on_both_systems(self):
        self.windows("keygen", "ключ")
        self.assertIn("already exists", self.windows("keygen", "ключ", status=2).stderr)
        for program in (self.windows, self.lockstep):
            token = program("token", "--join-key-file", "ключ", "--player", "Ada").stdout
            self.assertEqual(token.count("."), 2)
