"""Which files of a game's DATA folder become its default data."""

import re

from harness import SOURCE, Case

RULES = SOURCE / "cmake/LockstepGame.cmake"


class DefaultData(Case):
    def configure(self, names, folder="data", asked=None, status=0):
        for name in names:
            self.write(f"{folder}/{name}", "{}")
        self.write(
            "CMakeLists.txt",
            f'cmake_minimum_required(VERSION 3.21)\nproject(game NONE)\ninclude("{RULES}")\n'
            f'lockstep_default_data("{asked or folder}" "${{PROJECT_BINARY_DIR}}")\n')
        return self.call("cmake", "-B", "build", status=status)

    def embedded(self, *arguments):
        self.configure(*arguments)
        header = (self.folder / "build/default_data.h").read_text()
        return sorted(re.findall(r'NULL, "(.*)"', header))

    def test_an_extension_may_be_in_capitals(self):
        names = ["LEVEL.TMJ", "Rules.Json", "tuning.CSV", "units.tsv"]
        self.assertEqual(self.embedded(names), names)

    def test_hidden_files_and_pictures_are_left_out(self):
        names = ["level.tmj", "._level.tmj", ".#tuning.csv", "tiles.png"]
        self.assertEqual(self.embedded(names), ["level.tmj"])

    def test_a_folders_name_is_no_pattern(self):
        self.assertEqual(self.embedded(["level.tmj"], "maps [old]"), ["level.tmj"])

    def test_a_misspelt_folder_is_named(self):
        done = self.configure(["level.tmj"], asked="dtaa", status=1)
        self.assertRegex(done.stderr, r"dtaa\s+is\s+no\s+folder")
