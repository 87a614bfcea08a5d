"""A frozen release's folder, and how today's answers are held against its own."""

import hashlib
import importlib
import json
import shutil
import sys
from pathlib import Path

from harness import BUILD

HERE = Path(__file__).resolve().parent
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

    def answer(self, case, command, when="then"):
        """Runs a frozen command line in the case's folder."""
        words = [word.format(bin=BUILD / "bin", built=self.built(when)) for word in command.split()]
        done = case.call(*words, status=None)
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
