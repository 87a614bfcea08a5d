"""Follows docs/write-a-game.md outside the checkout, with only the installed package."""

import re
import shlex

from harness import SOURCE
from installed import Installed, console_command, guide_blocks, replace_once


def apply_diff(project, diff):
    for section in re.split(r"^--- ", diff, flags=re.M)[1:]:
        for hunk in section.split("@@\n")[1:]:
            lines = hunk.splitlines(keepends=True)
            old, new = ("".join(x[1:] for x in lines if x[0] != other) for other in "+-")
            replace_once(project / section.split()[0], old, new)


class Guide(Installed):
    def follow_the_steps(self):
        project = self.folder / "coins"
        for kind, text in guide_blocks():
            if kind == "sh":
                self.shell(text, cwd=project if project.exists() else None)
            elif kind == "c":
                (project / text.split()[1]).write_text(text)
            elif kind == "diff":
                apply_diff(project, text)
        self.folder = project

    def final_hash(self, game):
        return self.shell(f"lockstep run --json --game {game} --bots 8 --ticks 600").last["hash"]

    def check_that_the_rules_play(self):
        self.shell("lockstep run --game build/coins.so --bots 8 --ticks 900 --record b.lsrec")
        dump = self.shell("lockstep dump --json --game build/coins.so b.lsrec --tick 900").last
        scores = [each["Player"]["score"] for each in dump["entities"] if "Player" in each]
        self.assertEqual(sum("Hunter" in each for each in dump["entities"]), 1)
        self.assertGreater(max(scores), 0, "nobody took a coin")
        self.assertLess(min(scores), 0, "nobody was caught")

    def check_the_hosted_match(self):
        """On free ports, and at a tick rate that makes it quick."""
        server = self.serve(
            *console_command("lockstep serve")[2:],
            *("--tick-rate", 500, "--players", 3),
            program=self.prefix / "bin" / "lockstep",
        )
        bots = shlex.join(console_command("lockstep-client bots"))
        played = self.shell(bots.replace("127.0.0.1:7777", server.address) + " --json").last
        self.assertEqual((played["connected"], played["view_mismatches"]), (3, 0))
        ended = server.wait_for_line(event="room_ended")
        verified = self.shell(shlex.join(console_command("lockstep verify")) + " --json").last
        self.assertEqual((verified["ticks"], verified["hash"]), (900, ended["hash"]))

    def check_other_builds_play_alike(self):
        expected = self.final_hash("build/coins.so")
        self.assertEqual(self.final_hash("./coins.so"), expected, "built through pkg-config")
        replace_once(self.folder / "CMakeLists.txt", "LANGUAGES C", "LANGUAGES C CXX")
        for name in ("hunter", "game"):
            (self.folder / f"{name}.c").rename(self.folder / f"{name}.cpp")
            lists = self.folder / "CMakeLists.txt"
            lists.write_text(re.sub(rf"\b{name}\.c\b", f"{name}.cpp", lists.read_text()))
            self.shell("rm build/coins.so; cmake --build build")
            self.assertEqual(self.final_hash("build/coins.so"), expected, f"{name} as C++")

    def test_from_an_empty_folder_to_a_verified_match(self):
        self.follow_the_steps()
        self.check_that_the_rules_play()
        self.check_other_builds_play_alike()
        self.check_the_hosted_match()

    def test_the_readmes_game_and_commands(self):
        readme = (SOURCE / "README.md").read_text()
        game, commands = re.search(r"```c\n(.*?)```\s*```sh\n(.*?)```", readme, re.S).groups()
        *set_up, serve, verify = commands.splitlines()
        self.shell("\n".join(set_up))
        self.folder /= "mygame"
        self.write("game.c", game)
        self.shell("cmake --build build --target game")
        server = self.serve(*shlex.split(serve, comments=True)[2:], "--ticks=30", "--tick-rate=500",
                            program=self.prefix / "bin" / "lockstep")
        self.shell(f"lockstep-client bots {server.address}")
        ended = server.wait_for_line(event="room_ended")
        verified = self.shell(verify + " --json").last
        self.assertEqual((verified["ticks"], verified["hash"]), (30, ended["hash"]))
        for example in ("examples/orchard/orchard.c", "shared/games/life/life.c"):
            self.assertTrue((self.prefix / "share/doc/lockstep" / example).is_file())
