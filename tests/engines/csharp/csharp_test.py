"""The C# library on .NET and on Mono, and its two packages."""

import functools
import json
import os
import re
import tarfile
import zipfile

import scenario
import toolchain
import yaml
from harness import BUILD, SOURCE, Case, module
from toolchain import ENVIRONMENT, HERE, PACKED, RUNTIMES, UNITY_PACKAGE


@functools.cache
def games():
    return {"skirmish": module("skirmish"), "armies": module("armies"),
            "shapes": toolchain.cc("shapes.so", HERE / "shapes.c")}


@functools.cache
def checks():
    generated = [toolchain.bindings(game) for game in (*games().values(), "arena", "life")]
    sources = (HERE / name for name in ("Check.cs", "Player.cs", "Tests.cs"))
    return toolchain.program("Checks", *sources, *generated)


class OnRuntime:
    errors = {"address": "LockstepException.Invalid", "token": "LockstepException.Refused",
              "game": "LockstepException.Version", "field": "KeyNotFoundException"}

    @classmethod
    def setUpClass(cls):
        checks()

    def player_command(self):
        return [RUNTIMES[self.runtime], checks()]

    def player_environment(self):
        return ENVIRONMENT

    def test_the_library(self):
        names = re.findall(r"public static void (\w+)\(\)", (HERE / "Tests.cs").read_text())
        self.assertIn("AFrameAllocatesNothing", names)
        env = {**ENVIRONMENT, **{f"GAME_{name}": path for name, path in games().items()}}
        for name in names:
            with self.subTest(name):
                self.call(*self.player_command(), name, env=env)
        self.lockstep("verify", "match.lsrec")


class DotNet(OnRuntime, scenario.Scenario):
    runtime = ".NET"


class Mono(OnRuntime, scenario.Scenario):
    runtime = "Mono"


class Packages(Case):
    def test_the_unity_package_has_a_meta_file_for_everything(self):
        with tarfile.open(next(PACKED.glob("*.tgz"))) as archive:
            names = set(archive.getnames()) - {"package"}
            metas = {name.removesuffix(".meta"): yaml.safe_load(archive.extractfile(name))
                     for name in names if name.endswith(".meta")}
            manifest = json.load(archive.extractfile("package/package.json"))
        self.assertEqual(set(metas), {name for name in names if not name.endswith(".meta")})
        self.assertEqual(len({meta["guid"] for meta in metas.values()}), len(metas))
        self.assertIn(manifest["version"], self.lockstep("--version").stdout)
        plugin = metas["package/Plugins/linux-x64/liblockstep-client.so"]["PluginImporter"]
        enabled = [each["first"] for each in plugin["platformData"] if each["second"]["enabled"]]
        self.assertEqual(enabled, [{"Editor": "Editor"}, {"Standalone": "Linux64"}])

    def test_the_nuget_package_has_the_same_native_libraries_and_no_dependency(self):
        natives = {f"runtimes/{path.parent.name}/native/{path.name}"
                   for path in UNITY_PACKAGE.glob("Plugins/*/*") if path.suffix != ".meta"}
        with zipfile.ZipFile(next(PACKED.glob("*.nupkg"))) as package:
            names = set(package.namelist())
            self.assertNotIn(b"<dependency ", package.read("Lockstep.Client.nuspec"))
            licences = package.read("THIRD_PARTY.txt").decode()
        self.assertIn("==> enet.txt", licences)
        self.assertEqual("mingw-w64-common" in licences, any("win-x64" in it for it in natives))
        self.assertEqual({name for name in names if name.startswith("runtimes/")}, natives)
        self.assertIn("lib/netstandard2.1/Lockstep.Client.dll", names)


def guide_block(language, has):
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", (SOURCE / "docs/csharp.md").read_text(),
                        re.M | re.S)
    return next(block for block in blocks if has in block)


class Guide(Case):
    def shell(self, script, cwd):
        env = {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}", "PACKAGES": PACKED,
               "NUGET_PACKAGES": self.folder / "nuget", "GAME": module("skirmish")}
        return self.call("bash", "-ec", script, cwd=cwd, env=env, timeout_s=600)

    def test_from_an_empty_project_to_a_moving_avatar_with_the_nuget_package(self):
        self.shell(guide_block("sh", "dotnet new"), self.folder)
        self.write("Runner/Program.cs", guide_block("csharp", "// Program.cs"))
        server = self.serve("--game=skirmish")
        run = guide_block("sh", "dotnet run").replace("127.0.0.1:7777", server.address)
        played = self.shell(run, self.folder / "Runner")
        places = [float(x) for x in re.findall(r"^at ([-.\d]+) ", played.stdout, re.M)]
        self.assertGreater(places[-1], places[0] + 1, played)
        self.assertIn("predicted: True", played.stdout)

    def test_the_unity_script_moves_its_object_among_stand_ins_for_unity(self):
        script = self.write("LockstepAvatar.cs", guide_block("csharp", "MonoBehaviour"))
        program = toolchain.program("Avatar", script, HERE / "UnityEngine.cs",
                                    toolchain.bindings("skirmish"))
        played = self.call("mono", program, self.serve("--game=skirmish").address, env=ENVIRONMENT)
        self.assertEqual(played.stdout, "moved\n")
