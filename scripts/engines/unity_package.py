"""unity_package.py FOLDER VERSION PRESET...: assembles the Unity package, and FOLDER-VERSION.tgz.

It carries the client library that each preset has built.
"""

import json
import shutil
import sys
import tarfile
import uuid
from pathlib import Path
from typing import NamedTuple

SOURCE = Path("client/csharp")


class Plugin(NamedTuple):
    library: str  # Within the preset's build folder.
    folder: str  # NuGet's name for the platform, since the NuGet package takes these folders.
    player: str  # This and the rest are Unity's names.
    system: str
    cpu: str


DYLIB = "lib/liblockstep-client.dylib"
PLUGINS = {
    "portable": Plugin("lib/liblockstep-client.so", "linux-x64", "Linux64", "Linux", "x86_64"),
    "windows": Plugin("bin/lockstep-client.dll", "win-x64", "Win64", "Windows", "x86_64"),
    "macos-arm64": Plugin(DYLIB, "osx-arm64", "OSXUniversal", "OSX", "ARM64"),
    "macos-x86_64": Plugin(DYLIB, "osx-x64", "OSXUniversal", "OSX", "x86_64"),
}


def importer(plugin: Plugin) -> str:
    """Enables a native library for its own system's editor and player, and for no other."""
    platforms = [("Any:", 0, "{}"),
                 ("Editor: Editor", 1, f"{{CPU: {plugin.cpu}, OS: {plugin.system}}}"),
                 (f"Standalone: {plugin.player}", 1, f"{{CPU: {plugin.cpu}}}")]
    return "PluginImporter:\n  serializedVersion: 2\n  platformData:\n" + "".join(
        f"  - first:\n      {name}\n    second:\n      enabled: {on}\n      settings: {settings}\n"
        for name, on, settings in platforms)


def assemble(package: Path, version: str, presets: list[str]) -> None:
    shutil.copytree(SOURCE / "Runtime", package / "Runtime")
    for file in (SOURCE / "README.md", Path("LICENSE")):
        shutil.copy(file, package)
    manifest = {**json.loads((SOURCE / "package.json").read_text()), "version": version}
    (package / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")

    importers = {}
    for preset in presets:
        plugin = PLUGINS[preset]
        folder = package / "Plugins" / plugin.folder
        folder.mkdir(parents=True)
        copy = shutil.copy(Path("build", preset, plugin.library), folder)
        importers[Path(copy)] = importer(plugin)

    # Unity ignores a package's file that has no .meta, and projects refer to the file by its guid.
    for path in sorted(package.rglob("*")):
        guid = uuid.uuid5(uuid.NAMESPACE_URL, f"{manifest['name']}/{path.relative_to(package)}").hex
        rest = "folderAsset: yes\n" if path.is_dir() else importers.get(path, "")
        Path(f"{path}.meta").write_text(f"fileFormatVersion: 2\nguid: {guid}\n{rest}")
    with tarfile.open(f"{package}-{version}.tgz", "w:gz") as archive:
        archive.add(package, "package")


if __name__ == "__main__":
    assemble(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
