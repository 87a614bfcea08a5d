"""Makes the folder of today's version from a build. `./dev freeze` runs it: see README.md."""

import json
import re
import resource
import shutil

import server_surface
import surface
from harness import BUILD, SOURCE, Case, module, poll_until, wait_until
from release import ANY, Release
from server_surface import admin, join
from serving_case import ADMIN, Receiver, process_of, request

COPIES = {
    "include": ["shared/include/lockstep", "client/include/lockstep"],
    "games": ["examples/orchard/orchard.c", "tests/fuzz/medley.c", "tests/games/zoo/drift.c",
              "tests/games/zoo/static_counter.c", "tests/games/zoo/zoo.h",
              "examples/cards/cards.[ch]", "examples/backend/tug.c", "tests/netsim/gallery.[ch]",
              *(f"tests/games/{game}/{game}.[ch]" for game in ("depot", "marbles", "scouts"))],
    "games/depot": ["tests/games/depot/data/*"],
    "programs": ["examples/embed/embed.c", "examples/tuning/springs.c",
                 "examples/cards/embedder.c", "examples/cards/client.c",
                 "tests/golden/kit_results.c", "tests/platforms/local_player.c"],
    "python": [f"tests/e2e/protocol/{name}.py"
               for name in ("client", "mirror", "records", "wire", "wire_layout")],
}
MATCHES = {
    "arena": "--game arena --bots 4 --ticks 600 --set pickups=60",
    "armies": "--game armies --bots 2 --ticks 400 --set units=200",
    "armies-best-effort": "--game armies --bots 2 --ticks 90 --set units=40 --policy best-effort"
                          " --paced --tick-rate 100",
    "life": "--game life --bots 2 --ticks 150",
    "orchard": "--game orchard --ticks 120",
    "cards": "--game cards --bots 3 --ticks 9000",
    "medley": "--game medley --bots 3 --ticks 120 --policy best-effort",
    "skirmish": "--game skirmish --bots 4 --ticks 300",
    "marbles": "--game marbles --ticks 150 --set marbles=60",
    "gallery": "--game gallery --bots 2 --ticks 120",
    "depot": "--game depot --bots 1 --ticks 30 --data secrets.json",
    "drift": "--game drift --bots 1 --ticks 20 --set units=20",
    "from-state": "--from medley.lsrec --from-tick 50 --ticks 60",
}
# Each transcript's kind of client, and its game.
CONVERSATIONS = {
    "thin": ("thin", "medley"),
    "waiting": ("waiting", "medley"),
    "simulating": ("simulating", "medley"),
    "area": ("area", "marbles"),
    "predicting": ("predicting", "scouts"),
    "rewinding": ("predicting", "gallery"),
    "data": ("thin", "depot"),
    "hidden-data": ("simulating", "depot"),
}
PARTS = (surface.symbols, surface.flags, surface.messages, surface.declarations, surface.reports,
         server_surface.hosting, server_surface.faults, server_surface.backend,
         server_surface.room_data, server_surface.web_socket)
CENTURY_S = 100 * 365 * 86400
CONFIGURATION = """\
[network]
key-file = server.key

[rooms]
record = recordings
resume = true
tick-rate = 100

[settings]
units = 6
"""
# These tell of the machine or of the engine's methods, or are sentences for people.
VARYING = re.compile("seconds|ms_per_tick.*|workers_used|build_here|trials|lacks|wave|conflicts"
                     "|meaning|caveats|error|updates")


def commands(recordings):
    """Each command line, with its exit status."""
    for name in recordings:
        bundled = name.startswith(("arena", "armies", "life", "skirmish"))
        games = "" if bundled else " --games {built}"
        yield f"{{bin}}/lockstep verify {name}{games} --workers 2 --json", 0
        yield f"{{bin}}/lockstep info {name} --json", 0
    for line, status in (
        ("dump medley.lsrec --tick 100", 0),
        ("dump medley.lsrec --games {built} --tick 57 --view 1", 0),
        ("dump life.lsrec --tick 20", 0),
        ("inputs medley-served.lsrec", 0),
        ("inputs tug-unfinished.lsrec", 0),
        *((f"run --inputs {name}.jsonl --games {{built}} --json", 0)
          for name in ("medley", "tug-unfinished", "gallery")),
        ("run --inputs life.jsonl --json", 0),
        ("run --game {built}/orchard.so --seed 7 --ticks 5 --hashes --policy serial --json", 0),
        ("run --game {built}/depot.so --data secrets.json --from depot.json --ticks 25 --json", 0),
        ("schedule --game {built}/medley.so --json", 0),
        ("schedule --game {built}/scouts.so --json", 0),
        ("check --game {built}/orchard.so --ticks 10 --json", 0),
        ("data depot.lsrec", 0),
        ("data --game {built}/depot.so --data Map=map.tmj --data units.csv --data secrets.json", 0),
        ("diff medley.lsrec --games {built} --json", 0),
        ("diff medley.lsrec medley-unfinished.lsrec --games {built} --json", 1),
        ("explain drift.lstrace --games {built} --json", 1),
        ("explain depot.lstrace --games {built} --json", 1),
        ("verify medley-unfinished.lsrec --games {built} --require-complete --json", 1),
        ("verify life.damaged --json", 2),
        ("verify missing.lsrec --json", 2),
        ("verify medley.lsrec --json", 2),
    ):
        yield "{bin}/lockstep " + line, status
    yield "env DRIFT_AT=12 {bin}/lockstep verify drift.lsrec --games {built} --json", 1
    yield "env DRIFT_AT=12 {bin}/lockstep diff drift.lsrec --games {built} --json", 1
    for saved in ("medley.snapshot", "medley.json"):
        yield f"{{bin}}/golden_keeper load {{built}}/medley.so {saved} medley.inputs", 0
    for name, (kind, game) in CONVERSATIONS.items():
        for end in ("client", "server"):
            yield f"{{bin}}/golden_conversation {end} {kind} {{built}}/{game}.so {name}.wire", 0
    yield "{bin}/golden_conversation client thin {built}/medley.so armies.wire", 0
    for words in ("thin.wire Body x", "area.wire Position at.x", "replay.wire Unit at.x"):
        yield "node {golden}/web_client.js {library} " + words, 0
    for line in ("springs", "embedder {built}/cards.so 3", "embed {built}/orchard.so Tree height",
                 "kit_results", "local_player {built}/scouts.so local.made"):
        yield "{built}/" + line, 0


def steady(command, line):
    if not isinstance(line, dict):
        return ANY if line.startswith("runs ") else line
    if "local_player" in command:  # It has bots, whose inputs are not promised.
        return dict.fromkeys(line, ANY)
    return {key: ANY if VARYING.fullmatch(key) else value for key, value in line.items()}


class Freeze(Case):
    def keep(self, name, members):
        """One member a line."""
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in members.items())
        (self.release.folder / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")

    def copy_sources(self):
        for name, sources in COPIES.items():
            folder = self.release.folder / name
            folder.mkdir(parents=True)
            for pattern in sources:
                self.assertTrue(list(SOURCE.glob(pattern)), pattern)
                for source in SOURCE.glob(pattern):
                    if source.is_dir():
                        shutil.copytree(source, folder / source.name, dirs_exist_ok=True)
                    else:  # Some tests link their game in, and here each is a module.
                        text = re.sub(r"#define LS_GAME_ID \w+\n|netsim/", "", source.read_text())
                        (folder / source.name).write_text(text)
        self.call("cmake", "--build", BUILD, "--target", "golden", timeout_s=3600)

    def run_matches(self):
        games = ("--games", self.release.built())
        shutil.copytree(self.release.folder / "games" / "depot", self.folder, dirs_exist_ok=True)
        self.write("secrets.json", '{"bonus": 3, "codes": ["18446744073709551615", 7]}\n')
        for name, flags in MATCHES.items():
            spacing = 250 if "armies" in name else 100  # Its terrain makes a keyframe large.
            self.lockstep("run", *flags.split(), *games, "--keyframe-ticks", spacing,
                          "--record", f"{name}.lsrec")
        self.write("depot.json", self.lockstep("dump", "depot.lsrec", *games, "--tick", 20).stdout)
        self.lockstep("verify", "drift.lsrec", *games, "--trace", "drift.lstrace",
                      env={"DRIFT_AT": 12}, status=1)
        self.lockstep("verify", "depot.lsrec", "--game", module("depot_altered"),
                      "--trace", "depot.lstrace", status=1)
        damaged = bytearray((self.folder / "life.lsrec").read_bytes())
        damaged[len(damaged) // 2] ^= 1
        self.write("life.damaged", bytes(damaged))

    def run_tools(self):
        medley, tools = self.release.built() / "medley.so", BUILD / "bin"
        self.call(tools / "golden_keeper", "save", medley, "medley.snapshot", "medley.json",
                  "medley.inputs")
        for name, (kind, game) in CONVERSATIONS.items():
            self.call(tools / "golden_conversation", "record", kind,
                      self.release.built() / f"{game}.so", f"{name}.wire")
        self.call(tools / "golden_conversation", "record", "thin", BUILD / "games" / "armies.so",
                  "armies.wire")
        server, _, frames, _ = server_surface.watch_replay(self, self.release)
        server.stop()
        self.write("replay.wire", "".join(f"0 down {it[0]} {it[1:].hex()}\n" for it in frames))

    def token(self, *flags):
        return self.lockstep("token", "--join-key-file", "join.key", "--expires-in", CENTURY_S,
                             *flags).stdout.strip()

    def serve_a_troubled_match(self):
        """It is killed, resumed, paused and changed, and its disk fills for a while."""
        self.write("serve.ini", CONFIGURATION)
        self.lockstep("keygen", "join.key")
        token = self.token("--player", "Zoë")
        flags = ("--config", "serve.ini", "--game", self.release.built() / "medley.so")
        server = self.serve(*flags, "--join-key-file", "join.key")
        client = join(self.release, server, token=token)
        client.hold(move=1, fire=False, lean=-0.25)
        client.order("March", units=["1v1"], pace=0.5, cry=b"go")
        poll_until([client], lambda: client.last_order and client.mirror.tick > 20)
        self.write("client.json", json.dumps({
            "server_key": server.kill().lines[0]["server_key"], "token": token,
            "resume": client.last("seated")["resume"].hex(), "last_order": client.last_order,
        }, indent=1) + "\n")
        (recording,) = (self.folder / "recordings").glob("*.lsrec")
        shutil.copy(recording, self.folder / "medley-unfinished.lsrec")

        server = self.serve(*flags, env=ADMIN)
        room = process_of(server, server.wait_for_line(event="room_resumed")["match"])
        for action, body in (("pause", {}), ("settings", {"map": "moor"}), ("resume", {})):
            admin(self, server, f"rooms/main/{action}", body)
        size = recording.stat().st_size
        wait_until(lambda: recording.stat().st_size > size + 400)
        usual = resource.prlimit(room, resource.RLIMIT_FSIZE)
        for limit, health in ((recording.stat().st_size, b"degraded"), (usual[0], b"ok")):
            resource.prlimit(room, resource.RLIMIT_FSIZE, (limit, usual[1]))
            wait_until(lambda: health in request(server, "/healthz").data)
        server.stop()
        recording.rename(self.folder / "medley-served.lsrec")
        shutil.rmtree(recording.parent)

    def serve_a_backend(self):
        """One result is delivered and one is not. In the match that is killed, ann loses her link
        and returns, bo is barred, and cy has yet to join."""
        self.lockstep("keygen", "webhook.key")
        receiver, held = Receiver(self), {}
        server = server_surface.serve_for_backend(self, self.release, receiver,
                                                  "--key-file", "server.key")
        results = self.folder / "recordings" / ".results"
        for name in ("sent", "unsent"):
            held[name] = admin(self, server, "rooms",
                               {"name": name, "players": 0, "ticks": 3})["match"]
            wait_until(lambda: any(held[name] == it["webhook-id"] for it, _ in receiver.posts))
            receiver.status = 503
        wait_until((results / f"{held['sent']}.json").exists)

        held["unfinished"] = admin(self, server, "rooms", {"name": "main"})["match"]
        held["tokens"] = tokens = {
            account: self.token("--account", account, "--audience", "tug", "--seat", seat,
                                "--team", seat % 2, "--value",
                                json.dumps({"strength": seat + 1, "boots": "spiké"}))
            for account, seat in (("ann", 1), ("bo", 0), ("cy", 2))
        }
        recording = wait_until(lambda: [
            path for path in results.parent.glob(f"*{held['unfinished'][:12]}.lsrec")])[0]

        def await_input(**members):
            wait_until(lambda: any(members.items() <= line.items()
                                   for line in self.lockstep("inputs", recording).lines), members)

        join(self.release, server, token=tokens["ann"]).vanish()
        await_input(link=False)
        clients = [join(self.release, server, token=tokens[name]) for name in ("ann", "bo")]
        admin(self, server, "rooms/main/kick", {"account": "bo", "bar": True})
        poll_until([clients[1]], lambda: clients[1].last("bye"))
        await_input(link=True)
        await_input(leave=True)
        server.kill()
        self.write("backend.json", json.dumps(held, indent=1) + "\n")
        recording.rename(self.folder / "tug-unfinished.lsrec")
        results.rename(self.folder / "results")
        shutil.rmtree(results.parent)

    def freeze(self):
        release = self.release
        self.copy_sources()
        self.run_matches()
        self.run_tools()
        self.serve_a_troubled_match()
        self.serve_a_backend()
        for name in ("life", "medley", "tug-unfinished", "gallery"):
            self.write(f"{name}.jsonl", self.lockstep("inputs", f"{name}.lsrec").stdout)
        shutil.copytree(self.folder, release.folder / "stored")

        answers = {}
        for command, status in commands(sorted(path.name for path in self.folder.glob("*.lsrec"))):
            answer = release.answer(self, command)
            self.assertEqual((answer["status"], bool(answer["lines"])), (status, True), command)
            answers[command] = {**answer, "lines": [steady(command, it) for it in answer["lines"]]}
        self.keep("answers.json", answers)
        parts = {}
        for read in PARTS:
            self.setUp()
            release.copy_stored(self.folder)
            parts[read.__name__] = read(self, release)
        (release.folder / "surface.json").write_text(json.dumps(parts, indent=1) + "\n")
        (release.folder / "SHA256SUMS").write_text(release.checksums())

    def version(self):
        return self.lockstep("--version").stdout.split()[1]

    def test_freeze(self):
        self.release = Release(self.version())
        self.assertFalse(self.release.folder.exists(), "this version is frozen already")
        try:
            self.freeze()
        except BaseException:
            shutil.rmtree(self.release.folder)  # Or the tests would take it for a release.
            raise
