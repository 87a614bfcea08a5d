"""The Godot addon, its sample project, its guide and `lockstep new --godot`, in a real Godot."""

import os
import re
import shutil

import scenario
from harness import BUILD, SOURCE, module
from project import ADDON, HERE, OUTPUT, GodotCase
from scenario import said


class Scenario(GodotCase, scenario.Scenario):
    errors = {"address": "Invalid_parameter", "token": "Connection_error",
              "game": "Invalid_data", "field": "Does_not_exist"}

    def player_command(self):
        self.make_project("player.gd")
        return self.godot("--headless", "--script", "player.gd")

    def player_environment(self):
        return self.home


class Projects(GodotCase):
    def add_games(self, *names):
        (self.project / "games").mkdir()
        for name in names:
            shutil.copy(module(name), self.project / "games")

    def drive(self, *arguments, **settings):
        """What driver.gd reports."""
        self.add_scripts("driver.gd")
        env = {f"LOCKSTEP_{key.upper()}": value for key, value in settings.items()}
        ran = self.run_godot("--script", "driver.gd", "--", *arguments, env=env,
                             display="picture" in settings)
        return said(ran, "reached")[0]

    def assert_avatar_moves(self, *arguments):
        """In the game of `lockstep new`, whose field it may start at the edge of."""
        report = self.drive(*arguments, avatar="Player", keys="Right Up",
                            until="moved.length() > 12",
                            report="moved.x >= 0 and moved.y <= 0 and entities.nodes.size()")
        self.assertEqual(report, "true")

    def shell(self, script):
        env = {**self.home, "CMAKE_PREFIX_PATH": BUILD, "LOCKSTEP": SOURCE,
               "PATH": f"{BUILD}/bin:{os.path.dirname(self.godot()[0])}:{os.environ['PATH']}"}
        return self.call("bash", "-ec", script, env=env, timeout_s=500)

    def test_the_features(self):
        self.make_project("checks.gd")
        self.add_games("skirmish", "armies")
        for source in (HERE / "echo.c", SOURCE / "tests/games/scouts/scouts.c"):
            self.compile(self.project / "games" / f"{source.stem}.so", "-shared", "-fPIC", source)
        # A headless Godot keeps no MultiMesh.
        ran = self.run_godot("--rendering-driver", "opengl3", "--script", "checks.gd", display=True)
        tests = re.findall(r"^func (test_\w+)", (HERE / "checks.gd").read_text(), re.M)
        self.assertEqual(sorted(said(ran, "passed")), sorted(tests))
        self.lockstep("verify", "--game", "project/games/scouts.so", "project/match.lsrec")

    def test_the_sample_plays_skirmish(self):
        self.make_project(start_from=SOURCE / "examples" / "godot")
        self.add_games("skirmish")
        server = self.serve(*scenario.SKIRMISH)
        report = self.drive(server.address, avatar="Hero", keys="D Mouse",
                            until="moved.x > 200 and notices.get('Shot', 0) > 20 and tick > 150",
                            report="client.get_stats().predicting", picture=OUTPUT / "skirmish.png")
        self.assertEqual(report, "true")

    def test_the_sample_draws_20000_units(self):
        self.make_project(start_from=SOURCE / "examples" / "godot")
        self.add_games("armies")
        # The room waits for a player, so no unit dies before the spectator has them all.
        server = self.serve("--game=armies", "--set=units=20000", "--allow-all-seeing")
        drawn = "entities.multimesh.visible_instance_count"
        report = self.drive(server.address, scene="armies.tscn",
                            report="mini(pixels_of(entities.palette[0]), "
                                   "pixels_of(entities.palette[1]))",
                            until=f"{drawn} == 20000 and current_scene.get_node('Terrain').texture",
                            picture=OUTPUT / "armies.png")
        self.assertGreater(int(report), 5000, "an army is not on the screen")
        # In local play, they are the player's own army, which is on the move.
        report = self.drive(scene="armies.tscn", until="tick > 5", report=drawn)
        self.assertGreaterEqual(int(report), 20000)

    def test_a_new_project_plays_its_game(self):
        made = self.lockstep("new", "--godot", "--json", "coins").last
        self.assertIn("godot/addons/lockstep/lockstep.gdextension", made["files"])
        self.shell("cd coins; cmake -B build; cmake --build build --target game\n"
                   "godot --path godot --headless --import")
        self.project = self.folder / "coins" / "godot"
        self.assert_avatar_moves()

    def test_the_guide_leads_to_a_moving_avatar(self):
        guide = (SOURCE / "docs" / "godot.md").read_text().partition("\n## The client")[0]
        self.project = self.folder / "coins-godot"
        server = None
        for kind, text in re.findall(r"^```(\w+)\n(.*?)^```$", guide, re.M | re.S):
            if kind == "sh":
                self.shell(text.replace("./dev engines godot", ""))
            elif kind == "console":
                server = self.serve(*re.search(r"lockstep serve (.*)", text)[1].split())
            else:
                self.write(self.project / text.split()[1], text)
        script = self.project / "main.gd"
        script.write_text(script.read_text().replace("127.0.0.1:7777", server.address))
        self.assert_avatar_moves()
        self.assertEqual(server.wait_for_line(event="joined")["name"], "Ada")

    def test_the_linux_library_needs_only_the_c_library_and_exports_one_function(self):
        library = ADDON / "lockstep-godot.portable.so"
        needed = re.findall(r"NEEDED\s+(\S+)", self.call("objdump", "-p", library).stdout)
        self.assertLessEqual(set(needed), {"libc.so.6", "libm.so.6", "ld-linux-x86-64.so.2"})
        exported = self.call("nm", "-D", "--defined-only", "-j", library).stdout.split()
        self.assertEqual(exported, ["ls_godot_init"])
