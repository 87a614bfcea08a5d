"""A frozen release's folder, and how today's answers are held against its own."""

import hashlib
import importlib
import json
import shutil
import sys
from pathlib import Path

from harness import BUILD, SOURCE, Case

HERE = Path(__file__).resolve().parent
# `lockstep` as a later release might be, which CMakeLists.txt describes.
LATER = BUILD / "bin" / "golden_later_lockstep"
WEB_LIBRARY = SOURCE / "client" / "web" / "lib"
# In a frozen answer: the key must be there, with any value.
ANY = "*"


def broken(frozen, now, where=""):
    """Where `now` lacks or changes what `frozen` has. An object may gain keys."""
    if isinstance(frozen, dict) and isinstance(now, dict):
        for key, value in frozen.items():
            if key in now:
                yield from broken(value, now[key], f"{where}.{key}")
            else:
                yield f"{where}.{key} is gone"
    elif isinstance(frozen, list) and isinstance(now, list) and len(frozen) == len(now):
        for place, pair in enumerate(zip(frozen, now)):
            yield from broken(*pair, f"{where}[{place}]")
    elif frozen != ANY and frozen != now:
        yield f"{where} was {json.dumps(frozen)[:200]}, and is {json.dumps(now)[:200]}"


def shape(value):
    """The keys and the kinds of a JSON value. A list has the shape of its first item."""
    if isinstance(value, dict):
        return {key: shape(member) for key, member in value.items()}
    if isinstance(value, list):
        return [shape(item) for item in value[:1]]
    return {type(None): ANY, bool: "bool", str: "string"}.get(type(value), "number")


class Release:
    def __init__(self, version):
        self.version, self.folder = version, HERE / version

    def load(self, name):
        return json.loads((self.folder / name).read_text())

    def built(self, when="then"):
        """Its games and programs: built against its own headers, or with "now" against today's."""
        return BUILD / "golden" / self.version / when

    def copy_stored(self, folder):
        shutil.copytree(self.folder / "stored", folder, dirs_exist_ok=True)
        for key in folder.glob("*.key"):
            key.chmod(0o600)

    def checksums(self):
        paths = sorted(path for path in self.folder.rglob("*") if path.is_file())
        return "".join(
            f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(self.folder)}\n"
            for path in paths
            if path.name != "SHA256SUMS" and "__pycache__" not in path.parts
        )

    def answer(self, case, command, env=None, **places):
        """Runs a frozen command line in the case's folder, with any of its places replaced."""
        places = {"bin": BUILD / "bin", "built": self.built(), "golden": HERE,
                  "library": WEB_LIBRARY, **places}
        words = [word.format(**places) for word in command.split()]
        done = case.call(*words, status=None, env=env)
        lines = [json.loads(line) if line[:1] == "{" else line for line in done.stdout.splitlines()]
        return {"status": done.status, "lines": lines}

    def python_client(self):
        """The class Client, as that release had it."""
        folder = self.folder / "python"
        sys.path.insert(0, str(folder))
        try:
            return importlib.import_module("client").Client
        finally:
            sys.path.remove(str(folder))
            for path in folder.glob("*.py"):
                sys.modules.pop(path.stem, None)


RELEASES = [Release(path.name) for path in sorted(HERE.glob("[0-9]*"))]


class GoldenCase(Case):
    def each_release(self):
        """Each release, in a new folder that has its stored files."""
        for release in RELEASES:
            self.setUp()
            release.copy_stored(self.folder)
            yield release

    def assert_answers(self, release, chosen, **options):
        for command, frozen in release.load("answers.json").items():
            if chosen(command):
                with self.subTest(release=release.version, command=command):
                    now = release.answer(self, command, **options)
                    self.assertEqual(list(broken(frozen, now)), [])

    def assert_keeps(self, read):
        """The part of surface.json that this function made, in each release that has it."""
        self.assertTrue(any(read.__name__ in release.load("surface.json") for release in RELEASES))
        for release in self.each_release():
            if frozen := release.load("surface.json").get(read.__name__):
                now = json.loads(json.dumps(read(self, release)))
                self.assertEqual(list(broken(frozen, now)), [], release.version)
