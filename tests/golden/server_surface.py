"""What today's server offers to other programs. surface.py says how these parts are used."""

import json
import os
import re
import shutil
import signal
import struct
import time

import msgpack
import websocket
from harness import CLIENT, PATIENCE_S, poll_until, wait_until
from release import ANY, shape
from serving_case import ADMIN, ADMIN_TOKEN, Receiver, WebClient, process_of, request


def join(release, server, **hello):
    client = release.python_client()(server.port, **hello)
    poll_until([client], lambda: client.last("seated"))
    return client


def leave_for_resume(case, name):
    (case.folder / "recordings").mkdir()
    shutil.copy(case.folder / name, case.folder / "recordings")


def resume_stored_match(case, release, *flags, **options):
    """A server on the release's own configuration, keys and unfinished recording."""
    leave_for_resume(case, "medley-unfinished.lsrec")
    game = release.built() / "medley.so"
    return case.serve("--config", "serve.ini", "--game", game, *flags, env=ADMIN, **options)


def events(lines):
    """The keys of the first event of each kind."""
    return {f"event {line['event']}": dict.fromkeys(line, ANY) for line in reversed(list(lines))}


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
        route = re.sub("[0-9a-f]{32}", "ID", path)
        found[f"{'GET' if body is None else 'POST'} {route} {response.status}"] = answer
        return response

    wait_until(lambda: request(server, "/readyz").status == 200, "the match to be resumed")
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
    ask("/admin/rooms/-/settings?room=b")
    ask("/admin/rooms/b/settings", {"nothing": 1})
    ask("/admin/rooms/b/result")
    ask("/admin/reload", {})
    for action, body in (("pause", {}), ("resume", {}), ("settings", {"map": "x"}),
                         ("kick", {"player": player.player, "reason": "x"}),
                         ("end", {"reason": "x"})):
        ask(f"/admin/rooms/b/{action}", body)
    match = server.wait_for_line(event="room_ended", room="b")["match"]
    ask(f"/admin/matches/{match}/recording")
    for path in ("b/result", "b/recording", "nowhere/result"):
        ask(f"/admin/rooms/{path}")
    metrics = ask("/metrics").data.decode()
    found["metrics"] = dict(re.findall(r"^# TYPE (\w+) (\w+)", metrics, re.M))
    found["labels"] = dict.fromkeys(re.findall(r'^(\w+{(?!le=)\w+="\w+"})', metrics, re.M), ANY)
    case.client("watch", f"{server.address}/x", "--game", "life", status=1)
    server.wait_for_line(event="refused")
    lines = server.stop(signal.SIGTERM).lines
    return {**found, **events(line for line in lines if line.get("room") != "c")}


def admin(case, server, path, body=None):
    response = request(server, f"/admin/{path}", body, token=ADMIN_TOKEN)
    case.assertLess(response.status, 300, response.data)
    return json.loads(response.data)


def faults(case, release):
    """The events of a desync, of rooms that fail, and of a module that does not load."""
    game = shutil.copy(release.built() / "drift.so", case.folder / "game.so")
    server = case.serve("--game", game, "--set", "units=20", "--tick-rate", 100, "--pacing", "wait",
                        env=ADMIN)
    case.start(CLIENT, "bots", server.address, "--simulate", "--game", release.built() / "drift.so",
               env={"DRIFT_AT": 12})
    match = server.wait_for_line(event="desync_explained")["match"]
    os.kill(process_of(server, match), signal.SIGKILL)
    server.wait_for_line(event="room_restarted")
    game.write_text("no module")
    refusal = request(server, "/admin/reload", {}, token=ADMIN_TOKEN)
    lines = server.stop().lines

    server = case.serve("--game", release.built() / "scouts.so", "--set", "fail_at=2", env=ADMIN)
    admin(case, server, "rooms", {"name": "failing", "players": 0})
    failed = server.wait_for_line(event="room_ended", failed=True)
    return {f"reload {refusal.status}": shape(json.loads(refusal.data)), "failed": shape(failed),
            **events(lines + server.stop().lines)}


def serve_for_backend(case, release, receiver, *flags):
    return case.serve(
        "--game", release.built() / "tug.so", "--set", "rope=1000000", "--tick-rate", 100,
        "--join-key-file", "join.key", "--token-audience", "tug", "--admin-rooms-only", "--resume",
        "--webhook", receiver.url, "--webhook-key-file", "webhook.key", *flags,
        env={**ADMIN, "no_proxy": "127.0.0.1"})


def backend(case, release):
    """What a server makes of the release's tokens, accounts and results, and its webhook's post."""
    held = release.load("stored/backend.json")
    leave_for_resume(case, "tug-unfinished.lsrec")
    shutil.copytree(case.folder / "results", case.folder / "recordings" / ".results")
    receiver = Receiver(case)
    server = serve_for_backend(case, release, receiver)

    headers, posted = receiver.await_signed_post((case.folder / "webhook.key").read_bytes().strip())
    found = {
        "post": {"id": headers["webhook-id"], "type": headers["Content-Type"], "body": posted},
        "stored result": admin(case, server, f"matches/{held['sent']}/result"),
    }

    clients = {}
    for account, token in held["tokens"].items():
        clients[account] = client = release.python_client()(server.port, token=token)
        answer = poll_until([client], lambda: client.last("seated") or client.last("bye"))
        found[f"account {account}"] = answer.get("code") or client.player
    admin(case, server, f"matches/{held['unfinished']}/end", {})
    ended = json.loads(wait_until(lambda: receiver.posts[1:], "the match's result")[0][1])
    world = case.lockstep("dump", ended["recording"], "--games", release.built(),
                          "--tick", ended["ticks"]).last
    found["ended"] = {**shape(ended), "match": ended["match"], "accounts": ended["accounts"]}
    found["join values"] = [entity["Puller"] for entity in world["entities"]]
    return {**found, **events(server.stop().lines)}


def room_data(case, release):
    """A room that the admin API opens with data files, as text and as JSON."""
    server = case.serve("--game", release.built() / "depot.so", "--tick-rate", 1000, env=ADMIN)
    data = {"Units": (case.folder / "units.csv").read_text(),
            "Secrets": release.load("stored/secrets.json")}
    admin(case, server, "rooms", {"name": "a", "players": 0, "ticks": 5, "seed": 2, "data": data})
    return {"hash": server.wait_for_line(event="room_ended")["hash"]}


def watch_replay(case, release):
    """A viewer's WebSocket and the frames that it got, once it has had a replay's every message."""
    server = case.serve("depot.lsrec", "--games", release.built(), command="replay")
    viewer, frames, latest, echoed = WebClient(server), [], {}, False
    case.addCleanup(viewer.socket.shutdown)
    viewer.send("hello", protocol=1, own_timeline=True)
    viewer.send("fetch")
    viewer.send("view", view=100)
    viewer.send("inspect", on=True)
    viewer.send("examine", on=True, entity=True)
    viewer.send("steer", action="pause")
    viewer.send("steer", action="seek", value=20)

    def is_whole():
        return (latest.keys() >= {"warning", "inspection", "outline", "verdict"} and echoed
                and json.loads(latest["verdict"]["json"])["finished"]
                and all(latest.get(kind, {}).get("tick") == 20 for kind in ("timeline", "fields")))

    deadline = time.monotonic() + PATIENCE_S
    while not is_whole():
        case.assertLess(time.monotonic(), deadline, (echoed, latest))
        opcode, frame = viewer.socket.recv_data()
        case.assertEqual(opcode, websocket.ABNF.OPCODE_BINARY)
        frames.append(frame)
        if frame[0] == 0:
            message = msgpack.unpackb(frame[1:])
            latest[message["type"]] = message
        else:
            echoed |= frame[:2] == b"\x01\x11"
            if not echoed:  # A report is a datagram, so the server may drop it.
                viewer.socket.send_binary(struct.pack("<BBHBB", 1, 0x20, 1, 0, 0))
    return server, viewer, frames, latest


def web_socket(case, release):
    """The framing, and the JSON inside a replay's messages."""
    server, viewer, frames, latest = watch_replay(case, release)
    found = {
        "subprotocol": viewer.socket.getsubprotocol(),
        "channels": sorted({frame[0] for frame in frames}),
        **{kind: shape(json.loads(latest[kind]["json"])) for kind in ("outline", "verdict")},
    }
    viewer.send("leave")
    found["leave"] = [viewer.expect("bye")["code"], viewer.close_status()]
    later = WebClient(server)
    case.addCleanup(later.socket.shutdown)
    found["later protocol"] = [later.hello(protocol=60000)["code"], later.close_status()]
    server.stop()
    return found
