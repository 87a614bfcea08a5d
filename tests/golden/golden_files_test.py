"""What each release stored, and the programs written for it, give the answers that they gave."""

import re

from release import ANY, LATER, RELEASES, GoldenCase, broken


class Files(GoldenCase):
    def test_no_frozen_file_was_changed(self):
        self.assertTrue(RELEASES)
        for release in RELEASES:
            self.assertEqual(release.checksums(), (release.folder / "SHA256SUMS").read_text())

    def test_files_and_binaries_of_the_time(self):
        for release in self.each_release():
            self.assert_answers(release, lambda command: "{library}" not in command)

    def test_sources_that_are_built_again(self):
        for release in self.each_release():
            self.assert_answers(release, lambda command: "{built}" in command,
                                built=release.built("now"))

    def test_a_changed_byte_changes_the_answer(self):
        names = ("arena.lsrec", "medley.snapshot", "drift.lstrace", "skirmish.lsrec",
                 "depot.lstrace", "units.csv")
        for release in self.each_release():
            answers = release.load("answers.json")
            for path in (self.folder / name for name in names if (self.folder / name).exists()):
                data = path.read_bytes()
                changed = bytearray(data)
                changed[len(data) // 2] ^= 1
                path.write_bytes(changed)
                command = next(command for command in answers if path.name in command)
                self.assertTrue(list(broken(answers[command], release.answer(self, command))), path)
                path.write_bytes(data)

    def test_either_end_notices_another_kind_of_datagram(self):
        release = RELEASES[0]
        transcript = (release.folder / "stored" / "thin.wire").read_text()
        self.write("thin.wire", re.sub(r"(up|down) 1 .", r"\1 1 f", transcript))
        answers = release.load("answers.json")
        differences = [list(broken(answers[command], release.answer(self, command)))
                       for command in answers if "thin.wire" in command]
        self.assertEqual([bool(each) for each in differences], [True, True])

    def test_a_bundled_game_keeps_its_recordings_when_its_rules_change(self):
        """The program has the retired copy of arena that docs/development.md asks for."""
        RELEASES[0].copy_stored(self.folder)
        self.call(LATER, "verify", "arena.lsrec")
        self.write("old.jsonl", self.lockstep("inputs", "arena.lsrec").stdout)
        old = self.lockstep("info", "arena.lsrec", "--json").last
        self.assertEqual(self.call(LATER, "run", "--inputs", "old.jsonl", "--json").last["hash"],
                         old["hash"])
        match = ("run", "--bots", 4, "--ticks", 90, "--json")
        new = self.call(LATER, *match, "--record", "new.lsrec").last
        self.assertNotEqual(new["hash"], self.lockstep(*match).last["hash"])
        self.call(LATER, "verify", "new.lsrec")
        self.assertIn("rules version 1000", self.lockstep("verify", "new.lsrec", status=2).stderr)
        self.assertIn("are arena, armies, life, skirmish)",
                      self.call(LATER, "run", "--game", "chess", "--ticks", 1, status=2).stderr)

    def test_a_program_with_later_version_numbers_reads_the_same_files(self):
        for release in self.each_release():
            (self.folder / "lockstep").symlink_to(LATER)
            self.assert_answers(release, re.compile("/lockstep (verify|dump|explain) ").search,
                                bin=self.folder)

    def test_only_new_keys_are_no_break(self):
        frozen = {"a": [1, {"b": "2"}], "c": ANY}
        self.assertFalse(list(broken(frozen, {"a": [1, {"b": "2", "new": 0}], "c": None})))
        for now in ({"a": [1, {"b": "2"}]}, {"a": [1, {"b": 2}], "c": 0}, {"a": [1], "c": 0}):
            self.assertEqual(len(list(broken(frozen, now))), 1)
