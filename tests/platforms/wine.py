"""The Windows build, run under Wine."""

import os
from pathlib import Path

from harness import Case

# Unset where the tests are those of a Linux build.
WINDOWS = Path(folder) if (folder := os.environ.get("LOCKSTEP_WINDOWS_BUILD")) else None
WINE = (WINDOWS / "emulator.txt").read_text().splitlines() if WINDOWS else []


def dll(name):
    return WINDOWS / "games" / f"{name}.dll"


class WindowsCase(Case):
    def windows(self, *arguments, program="lockstep", **options):
        return self.call(*WINE, WINDOWS / "bin" / f"{program}.exe", *arguments, **options)
