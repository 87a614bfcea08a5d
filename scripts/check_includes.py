"""Checks that each part includes only what lies below it: check_includes.py CHECKOUT."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SIDES = ("shared", "protocol", "server", "client")

FORMATS = {"message", "state_codec", "recording", "secure"}
SIMULATION = {"sim", "data_file", "snapshot", "schema"}
ROOM = SIMULATION | FORMATS | {"state_sender"}
SESSION = SIMULATION | FORMATS | {"state_mirror"}
REPLAY = SIMULATION | {"desync", "recording", "os", "flags"}
ROOM_PROCESS = ROOM | REPLAY | {"room", "replay", "recorder", "log"}
HOST = ROOM_PROCESS | {"transport", "room_process", "room_task"}
CONNECTION = SESSION | {"desync", "state_sender", "transport", "os", "session", "prediction"}

# What a part may include besides itself and `base`.
MAY_INCLUDE: dict[str, set[str]] = {
    "shared/base": set(),
    "shared/spatial": set(),
    "shared/schema": set(),
    "shared/os": set(),
    "shared/flags": {"os"},
    "shared/ecs": {"schema"},
    "shared/snapshot": {"schema"},
    "shared/data_file": {"schema"},
    "shared/sim": {"schema", "data_file", "spatial", "ecs", "snapshot"},
    "shared/desync": SIMULATION,
    "protocol/message": {"schema"},
    "protocol/state_codec": {"schema"},
    "protocol/state_sender": {"schema", "state_codec"},
    "protocol/state_mirror": {"schema", "state_codec"},
    "protocol/recording": {"schema"},
    "protocol/secure": {"schema"},
    "protocol/transport": {"os"},
    "server/log": {"os"},
    "server/room": ROOM,
    "server/replay": REPLAY | {"games"},
    "server/recorder": REPLAY | {"replay"},
    "server/check": REPLAY | {"replay"},
    "server/room_process": ROOM_PROCESS,
    "server/room_task": ROOM_PROCESS | {"room_process"},
    "server/host": HOST,
    # This part and client/local are the only ones that include both sides.
    "server/prediction_replay": ROOM | {"os", "room", "replay", "session", "prediction"},
    "server/cli": HOST | {"games", "check", "host", "prediction_replay"},
    "client/session": SESSION,
    "client/prediction": SESSION | {"session"},
    "client/connection": CONNECTION,
    "client/local": CONNECTION | ROOM | {"connection", "room", "replay", "recorder"},
    "client/godot": set(),
    "client/cli": CONNECTION | {"flags", "games", "connection"},
}
# These see the public headers and their own files, and not even `base`.
PUBLIC_ONLY = {"shared/games", "shared/include", "client/include", "client/web"}

# These are handed time, bytes and an executor, so that a seed replays all that they do.
PURE = {"shared/ecs", "shared/sim", "shared/snapshot", "shared/desync", "shared/games"}
PURE |= {"shared/data_file", "server/room", "client/session", "client/prediction"}
SYSTEM_ACCESS = re.compile(
    r"(time|unistd|fcntl|poll|uv|libwebsockets|sys/(socket|time|stat)|enet/\w+)\.h"
)

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')
PART_NAMES = {part.split("/")[1] for part in MAY_INCLUDE} | {"games"}


def fault_of(part: str, header: str, quoted: bool) -> str | None:
    side, name = part.split("/")
    folder = header.split("/")[0]
    if ".." in header.split("/") or folder in SIDES:
        return 'write it as "<part>/<name>.h"'
    if header == "lockstep/client.h" and side != "client":
        return f"{part} may not include the client library"
    if not quoted and part in PURE and SYSTEM_ACCESS.fullmatch(header):
        return f"{part} may not touch a clock, file or socket"
    if folder not in PART_NAMES or folder == name:
        return None
    if part in PUBLIC_ONLY:
        return f"{part} may include only the public headers"
    if folder != "base" and folder not in MAY_INCLUDE[part]:
        return f"{part} may not include {folder}"
    return None


def faults_in(root: Path, path: Path) -> Iterator[str]:
    relative = path.relative_to(root)
    part = "/".join(relative.parts[:2])
    if part not in MAY_INCLUDE and part not in PUBLIC_ONLY:
        yield f"{relative}: {part} is no known part; add it to {Path(__file__).name}"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        if include and (fault := fault_of(part, include[2], include[1] == '"')):
            yield f"{relative}:{number}: {include[2]}: {fault}"


def main() -> int:
    root = Path(sys.argv[1])
    paths = [path for side in SIDES for path in sorted((root / side).rglob("*.[ch]"))]
    paths = [path for path in paths if "node_modules" not in path.parts]
    faults = [fault for path in paths for fault in faults_in(root, path)]
    print("\n".join(faults) or f"{len(paths)} files include in the right direction")
    return 1 if faults or not paths else 0


if __name__ == "__main__":
    sys.exit(main())
