"""The names that today's build offers to other programs. freeze.py keeps them, as JSON objects."""

import json
import re
import shutil
import signal
import sys
import time

from harness import BUILD, CLIENT, LOCKSTEP, PATIENCE_S, SOURCE
from release import ANY

sys.path.append(str(SOURCE / "tests" / "e2e" / "serving"))

from serving_case import ADMIN, ADMIN_TOKEN, request  # noqa: E402

LIBRARIES = ("liblockstep.so.1", "liblockstep-client.so.1")


def exported(case, library):
    table = case.call("nm", "-D", "--defined-only", BUILD / "lib" / library).stdout
    return sorted(line.split()[-1] for line in table.splitlines())


def flags(case):
    """Each command's flags and variables, and whether a flag takes a value."""
    found = {}
    for program in (LOCKSTEP, CLIENT):
        for command in re.findall(r"^  ([a-z]+)  ", case.call(program, "--help").stdout, re.M):
            page = case.call(program, command, "--help").stdout
            page = re.sub(r"(?m)^  --.*  Only for the process.*$", "", page)
            listed = re.findall(r"^  (--[\w-]+)( \S)?", page, re.M)
            found[f"{program.name} {command}"] = {
                **{flag: "value" if value else "switch" for flag, value in listed},
                **dict.fromkeys(re.findall(r"LOCKSTEP_[A-Z_]*[A-Z]", page), "variable"),
            }
    return found


def shape(value):
    """The keys and the kinds of a JSON value. A list has the shape of its first item."""
    if isinstance(value, dict):
        return {key: shape(member) for key, member in value.items()}
    if isinstance(value, list):
        return [shape(item) for item in value[:1]]
    return {type(None): ANY, bool: "bool", str: "string"}.get(type(value), "number")


def until(client, condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert client.connected and time.monotonic() < deadline, client.messages[1:]
        client.poll()
    return value


def join(release, server, **hello):
    client = release.python_client()(server.port, **hello)
    until(client, lambda: client.last("seated"))
    return client


def resume_stored_match(case, release, *flags):
    """A server on the release's own configuration, keys and unfinished recording."""
    release.copy_stored(case.folder)
    (case.folder / "recordings").mkdir()
    shutil.copy(case.folder / "medley-unfinished.lsrec", case.folder / "recordings")
    game = release.built() / "medley.so"
    return case.serve("--config", "serve.ini", "--game", game, *flags, env=ADMIN)


def hosting(case, release):
    """The shapes of a server's routes, metrics and events, and of other commands' output."""
    server = resume_stored_match(case, release, "--drain", 0.1, "--empty-timeout", 3600)
    found = {
        words: shape(case.lockstep(*words.split(), "--json").lines)
        for words in ("new made", "keygen made.key", "keygen --server made.server.key",
                      "token --join-key-file made.key")
    }

    def ask(path, body=None, token=ADMIN_TOKEN):
        response = request(server, path, body, token=token)
        kind = response.getheader("Content-Type").split(";")[0]
        answer = shape(json.loads(response.data)) if kind == "application/json" else kind
        found[f"{'GET' if body is None else 'POST'} {path} {response.status}"] = answer
        return response

    for path in ("/", "/healthz", "/readyz", "/api/rooms", "/admin/rooms"):
        ask(path)
    ask("/admin/rooms", token="not the token")
    ask("/admin/rooms", {"name": "b", "players": 1, "ticks": 10**6, "seed": 2, "settings": {}})
    player = join(release, server, room="b", name="Ada")
    watcher = case.start(CLIENT, "watch", f"{server.address}/b", "--json")
    found["watch"] = dict.fromkeys(watcher.wait_for_line(), ANY)
    watcher.stop()
    request(server, "/admin/rooms", {"name": "c", "ticks": 20}, token=ADMIN_TOKEN)
    bots = case.client("bots", f"{server.address}/c", "--count", 1, "--json")
    found["bots"] = shape(bots.last)
    for action, body in (("pause", {}), ("resume", {}), ("settings", {"map": "x"}),
                         ("kick", {"player": player.player, "reason": "x"}),
                         ("end", {"reason": "x"})):
        ask(f"/admin/rooms/b/{action}", body)
    server.wait_for_line(event="room_ended", room="b")
    for path in ("b/result", "b/recording", "nowhere/result"):
        ask(f"/admin/rooms/{path}")
    metrics = ask("/metrics").data.decode()
    found["metrics"] = dict(re.findall(r"^# TYPE (\w+) (\w+)", metrics, re.M))
    found["labels"] = dict.fromkeys(re.findall(r'^(\w+{(?!le=)\w+="\w+"})', metrics, re.M), ANY)
    case.client("watch", f"{server.address}/x", "--game", "life", status=1)
    server.wait_for_line(event="refused")
    for line in reversed(server.stop(signal.SIGTERM).lines):
        if line.get("room") != "c":
            found[f"event {line['event']}"] = dict.fromkeys(line, ANY)
    return found
