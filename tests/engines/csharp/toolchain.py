"""Compiles C# against the Unity package's sources, and runs the result on .NET and on Mono."""

import functools
import json
import os
import subprocess
from pathlib import Path

from harness import LOCKSTEP, SOURCE

HERE = Path(__file__).parent
PACKED = SOURCE / "build" / "engines" / "csharp"
UNITY_PACKAGE = PACKED / "com.lockstep.client"
NATIVE = UNITY_PACKAGE / "Plugins" / "linux-x64"
OUT = PACKED / "tests"
DOTNET = Path(os.environ["DOTNET_ROOT"])
RUNTIMES = {".NET": DOTNET / "dotnet", "Mono": "mono"}
ENVIRONMENT = {"LD_LIBRARY_PATH": f"{NATIVE}:{OUT}"}


def csc(output, *arguments):
    """C# 9 and netstandard2.1, which are what Unity has."""
    compiler = max(DOTNET.glob("sdk/*/Roslyn/bincore/csc.dll"))
    standard = DOTNET / "packs/NETStandard.Library.Ref/2.1.0/ref/netstandard2.1/netstandard.dll"
    OUT.mkdir(exist_ok=True)
    subprocess.run([DOTNET / "dotnet", compiler, "-nologo", "-langversion:9", "-optimize",
                    "-warnaserror", "-nostdlib", f"-r:{standard}", f"-out:{OUT / output}",
                    *arguments], check=True)
    return OUT / output


def cc(output, source, *flags):
    OUT.mkdir(exist_ok=True)
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", f"-I{SOURCE}/shared/include",
                    f"-I{SOURCE}/client/include", "-o", OUT / output, source, *flags], check=True)
    return OUT / output


@functools.cache
def library():
    return csc("Lockstep.Client.dll", "-t:library", "-unsafe", *UNITY_PACKAGE.glob("Runtime/*.cs"))


def bindings(game):
    OUT.mkdir(exist_ok=True)
    path = OUT / f"{Path(game).stem}.cs"
    path.write_bytes(subprocess.check_output([LOCKSTEP, "bindings", "--csharp", "--game", game]))
    return path


def program(name, *sources):
    """One file that both runtimes run. It may not be unsafe, as a Unity project may not."""
    framework = {"name": "Microsoft.NETCore.App", "version": "8.0.0"}
    built = csc(f"{name}.exe", f"-r:{library()}", *sources)
    config = {"runtimeOptions": {"framework": framework, "rollForward": "Major"}}
    (OUT / f"{name}.runtimeconfig.json").write_text(json.dumps(config))
    return built
