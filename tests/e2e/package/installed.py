"""A test case that sees only an installed copy of the package."""

import os
import re
import shlex

from harness import BUILD, SOURCE, Case

# Compiling can take minutes on a loaded machine.
BUILD_PATIENCE_S = 550


def guide_blocks(page="write-a-game.md"):
    """The fenced blocks of a guide in order, as (language, text)."""
    guide = (SOURCE / "docs" / page).read_text()
    return re.findall(r"^```(\w+)\n(.*?)^```$", guide, re.M | re.S)


def console_command(start, page="write-a-game.md"):
    lines = "".join(text for kind, text in guide_blocks(page) if kind == "console").splitlines()
    return next(shlex.split(line)[1:] for line in lines if line.startswith(f"$ {start}"))


def replace_once(path, old, new):
    text = path.read_text()
    if text.count(old) != 1:
        raise AssertionError(f"{path.name} has this {text.count(old)} times:\n{old}")
    path.write_text(text.replace(old, new))


class Installed(Case):
    def setUp(self):
        super().setUp()
        # Moved after the install, which shows that no file holds its own path.
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "staged")
        self.prefix = (self.folder / "staged").rename(self.folder / "prefix")
        self.libraries = next(self.prefix.rglob("pkgconfig")).parent
        self.env = {
            "PATH": f"{self.prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": self.libraries / "pkgconfig",
            "CFLAGS": "-Werror",
            "CXXFLAGS": "-std=c++17",
        }

    def shell(self, script, cwd=None):
        return self.call("bash", "-ec", script, cwd=cwd, env=self.env, timeout_s=BUILD_PATIENCE_S)
