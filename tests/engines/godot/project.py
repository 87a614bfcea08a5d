"""Godot projects in a temporary folder, with the addon that `./dev engines godot` assembled."""

import os
import shutil
from pathlib import Path

from harness import SOURCE, Case

HERE = Path(__file__).parent
GODOT = os.environ["LOCKSTEP_GODOT"]
OUTPUT = SOURCE / "build" / "engines" / "godot"
ADDON = OUTPUT / "addons" / "lockstep"


class GodotCase(Case):
    def setUp(self):
        super().setUp()
        self.project = self.folder / "project"
        # Godot keeps its settings and logs in these.
        kinds = ("CONFIG", "DATA", "CACHE")
        self.home = {f"XDG_{kind}_HOME": self.folder / "home" for kind in kinds}

    def godot(self, *arguments):
        return (GODOT, "--path", self.project, "--audio-driver", "Dummy", *arguments)

    def run_godot(self, *arguments, env=None, display=False):
        """Runs to the end, which must come with no error from a script or the engine."""
        command = self.godot(*arguments) if display else self.godot("--headless", *arguments)
        screen = ("xvfb-run", "-a", "-s", "-screen 0 1152x720x24") if display else ()
        ran = self.call(*screen, *command, env={**self.home, **(env or {})}, timeout_s=500)
        faults = [line for line in ran.stderr.splitlines()
                  if ("ERROR" in line or "leaked" in line) and "ERROR: Lockstep: " not in line]
        self.assertEqual(faults, [], ran)
        return ran

    def add_scripts(self, *names):
        for name in names:
            shutil.copy(HERE / name, self.project)

    def make_project(self, *scripts, start_from=None):
        if start_from:
            shutil.copytree(start_from, self.project)
        else:
            self.write("project/project.godot", "config_version=5\n")
        shutil.copytree(ADDON, self.project / "addons" / "lockstep")
        self.add_scripts(*scripts)
        # All that an import would find, which saves starting the editor in each test.
        self.write("project/.godot/extension_list.cfg",
                   "res://addons/lockstep/lockstep.gdextension\n")
        classes = (f'{{"base": &"Node", "class": &"Lockstep{name.title()}", "icon": "", '
                   '"is_abstract": false, "is_tool": false, "language": &"GDScript", '
                   f'"path": "res://addons/lockstep/lockstep_{name}.gd"}}'
                   for name in ("client", "entities"))
        self.write("project/.godot/global_script_class_cache.cfg", f"list=[{', '.join(classes)}]\n")

    def compile(self, output, *arguments):
        includes = [f"-I{SOURCE / side / 'include'}" for side in ("shared", "client")]
        self.call("cc", "-O2", "-ffp-contract=off", *includes, *arguments, "-lm", "-o", output)
