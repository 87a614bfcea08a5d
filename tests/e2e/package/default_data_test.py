"""Which files of a game's DATA folder become its default data."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

RULES = Path(__file__).resolve().parents[3] / "cmake/LockstepGame.cmake"


class DefaultData(unittest.TestCase):
    def configure(self, names, folder="data", asked=None):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.root = Path(temporary.name)
        (self.root / folder).mkdir()
        for name in names:
            (self.root / folder / name).write_text("{}")
        (self.root / "CMakeLists.txt").write_text(
            f'cmake_minimum_required(VERSION 3.21)\nproject(game NONE)\ninclude("{RULES}")\n'
            f'lockstep_default_data("{asked or folder}" "${{PROJECT_BINARY_DIR}}")\n')
        return subprocess.run(["cmake", "-B", "build"], cwd=self.root, capture_output=True,
                              text=True, check=False)

    def embedded(self, *arguments):
        done = self.configure(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return sorted(re.findall(r'NULL, "(.*)"', (self.root / "build/default_data.h").read_text()))

    def test_an_extension_may_be_in_capitals(self):
        names = ["LEVEL.TMJ", "Rules.Json", "tuning.CSV", "units.tsv"]
        self.assertEqual(self.embedded(names), names)

    def test_hidden_files_and_pictures_are_left_out(self):
        names = ["level.tmj", "._level.tmj", ".#tuning.csv", "tiles.png"]
        self.assertEqual(self.embedded(names), ["level.tmj"])

    def test_a_folders_name_is_no_pattern(self):
        self.assertEqual(self.embedded(["level.tmj"], "maps [old]"), ["level.tmj"])

    def test_a_misspelt_folder_is_named(self):
        done = self.configure(["level.tmj"], asked="dtaa")
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stderr, r"dtaa\s+is\s+no\s+folder")


if __name__ == "__main__":
    unittest.main()
