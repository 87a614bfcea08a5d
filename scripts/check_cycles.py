"""Checks that no files of one part call each other in a circle: check_cycles.py CHECKOUT BUILD.

File A calls file B when A's object file uses a symbol that B's defines. Reading objects, and not
source, also finds the calls that macros and inline functions make. Calls between parts need no
check here, because check_includes.py lets them point only downwards.
"""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from check_includes import SIDES

# For each file, the files that it calls and the symbols that it uses in each.
Calls = dict[Path, dict[Path, list[str]]]


def objects_by_part(root: Path, build: Path) -> dict[Path, dict[Path, Path]]:
    """Maps each part's source files to their objects, ignoring objects whose source is gone."""
    parts: dict[Path, dict[Path, Path]] = defaultdict(dict)
    for side in SIDES:
        # CMake compiles FOLDER/NAME.c to FOLDER/CMakeFiles/TARGET.dir/NAME.c.o.
        for path in sorted((build / side).rglob("*.c.o")):
            steps = path.relative_to(build).with_suffix("").parts
            at = steps.index("CMakeFiles")
            source = Path(*steps[:at], *steps[at + 2:])
            if (root / source).exists():
                parts[Path(*source.parts[:2])][source] = path
    return parts


def symbols(path: Path, which: str) -> list[str]:
    listing = subprocess.check_output(["nm", "-P", "-g", which, str(path)], text=True)
    return [line.split()[0] for line in listing.splitlines()]


def calls_among(objects: dict[Path, Path]) -> Calls:
    owners = {name: source for source, path in objects.items()
              for name in symbols(path, "--defined-only")}
    calls: Calls = {source: {} for source in objects}
    for source, path in objects.items():
        for name in symbols(path, "--undefined-only"):
            if name in owners:
                calls[source].setdefault(owners[name], []).append(name)
    return calls


def reachable(calls: Calls, start: Path) -> set[Path]:
    found: set[Path] = set()
    pending = [start]
    while pending:
        new = calls[pending.pop()].keys() - found
        found |= new
        pending += new
    return found


def describe_cycles(calls: Calls) -> Iterator[str]:
    """Yields each group of files that all reach one another, with the calls inside the group."""
    reach = {source: reachable(calls, source) for source in calls}
    groups = {tuple(sorted(b for b in reach[a] if a in reach[b])) for a in calls}
    for group in sorted(groups - {()}):
        yield f"{group[0].parent}: {len(group)} files call one another in a cycle"
        for caller in group:
            for callee in group:
                if callee in calls[caller]:
                    yield f"  {caller.name} -> {callee.name}: {', '.join(calls[caller][callee])}"


def main() -> int:
    root, build = map(Path, sys.argv[1:])
    parts = objects_by_part(root, build)
    if not parts:
        print(f"{build} holds no object files; build it first")
        return 1
    faults = [line for objects in parts.values() for line in describe_cycles(calls_among(objects))]
    print("\n".join(faults) or f"{len(parts)} parts have no call cycle")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
