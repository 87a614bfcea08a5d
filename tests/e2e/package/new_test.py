"""`lockstep new`: names, and what it will not overwrite."""

import shutil

from harness import LOCKSTEP, Case


class New(Case):
    def test_the_game_is_named_after_its_folder(self):
        for folder, name in [
            ("deep/er/coins/", "coins"),
            ("My Game!", "my_game"),
            ('3d "x"$(y)', "d_x_y"),
            ("２０", "game"),
            ("a" * 100, "a" * 63),
        ]:
            with self.subTest(folder):
                made = self.lockstep("new", "--json", folder).last
                self.assertEqual(made["game"], name)
                texts = [(self.folder / folder / file).read_text() for file in made["files"]]
                self.assertIn(f'.name = "{name}"', "".join(texts))
                self.assertNotIn("GAME_NAME", "".join(texts))

    def test_a_clash_writes_nothing_unless_forced(self):
        mine = self.write("g/game.c", "mine")
        refusal = self.lockstep("new", "g", status=2).stderr
        self.assertIn("g/game.c", refusal)
        self.assertIn("--force", refusal)
        self.assertEqual((list(mine.parent.iterdir()), mine.read_text()), ([mine], "mine"))
        self.lockstep("new", "g", "--force")
        self.assertIn("LS_GAME", mine.read_text())

    def test_what_a_server_leaves_in_the_project_is_kept_out_of_git(self):
        made = self.lockstep("new", "--json", ".").last
        self.serve().stop()
        left = {path.name for path in self.folder.iterdir()} - set(made["files"])
        ignored = {line.strip("/") for line in (self.folder / ".gitignore").read_text().split()}
        self.assertIn("recordings.key", left)
        self.assertLessEqual(left, ignored)

    def test_a_godot_project_gets_the_addon_that_is_installed_beside_the_program(self):
        program = shutil.copy(LOCKSTEP, self.write("prefix/bin/lockstep", ""))
        refusal = self.call(program, "new", "--godot", "g", status=2).stderr
        self.assertIn("./dev engines godot", refusal)
        self.assertFalse((self.folder / "g").exists())

        library = b"\0GAME_NAME\xff"
        self.write("prefix/share/lockstep/godot/addons/lockstep/library.so", library)
        made = self.call(program, "new", "--godot", "--json", "g").last
        self.assertLessEqual({"game.c", "godot/project.godot"}, set(made["files"]))
        self.assertEqual((self.folder / "g/godot/addons/lockstep/library.so").read_bytes(), library)
        self.assertIn("res://../build/g", (self.folder / "g/godot/main.tscn").read_text())

    def test_a_file_is_no_folder(self):
        self.write("file", "")
        self.assertIn("Not a directory", self.lockstep("new", "file", status=2).stderr)
