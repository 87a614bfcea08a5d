"""Makes the folder of today's version from build/release: see README.md."""

import json
import re
import resource
import shutil
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

import surface  # noqa: E402
from harness import BUILD, SOURCE, Case, wait_until  # noqa: E402
from release import ANY, Release  # noqa: E402
from surface import ADMIN, ADMIN_TOKEN, join, request, until  # noqa: E402

COPIES = {
    "include": ["shared/include/lockstep", "client/include/lockstep"],
    "games": ["examples/orchard/orchard.c", "tests/fuzz/medley.c", "tests/games/zoo/drift.c",
              "tests/games/zoo/zoo.h", "examples/cards/cards.c", "examples/cards/cards.h"],
    "programs": ["examples/embed/embed.c", "examples/tuning/springs.c",
                 "examples/cards/embedder.c", "examples/cards/client.c"],
    "python": [f"tests/e2e/protocol/{name}.py"
               for name in ("client", "mirror", "records", "sheets", "wire")],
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
}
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
VARYING = re.compile("seconds|ms_per_tick.*|workers_used|build_here|trials|wave|conflicts|meaning")


def commands(recordings):
    for name in recordings:
        games = " --games {built}" if name.startswith(("orchard", "medley", "cards")) else ""
        yield f"{{bin}}/lockstep verify {name}{games} --workers 2 --json"
        yield f"{{bin}}/lockstep info {name} --json"
    for line in (
        "dump medley.lsrec --tick 100",
        "dump medley.lsrec --games {built} --tick 57 --view 1",
        "dump life.lsrec --tick 20",
        "inputs medley-served.lsrec",
        "run --inputs medley.jsonl --games {built} --json",
        "run --inputs life.jsonl --json",
        "run --game {built}/orchard.so --seed 7 --ticks 5 --hashes --policy serial --json",
        "schedule --game {built}/medley.so --json",
        "check --game {built}/orchard.so --ticks 10 --json",
        "explain drift.lstrace --games {built} --json",
    ):
        yield "{bin}/lockstep " + line
    for saved in ("medley.snapshot", "medley.json"):
        yield f"{{bin}}/golden_keeper load {{built}}/medley.so {saved} medley.inputs"
    for kind in ("thin", "waiting", "simulating"):
        for end in ("client", "server"):
            yield f"{{bin}}/golden_conversation {end} {kind} {{built}}/medley.so {kind}.wire"
    yield "{bin}/golden_conversation client thin {built}/medley.so armies.wire"
    yield "{built}/springs"
    yield "{built}/embedder {built}/cards.so 3"
    yield "{built}/embed {built}/orchard.so Tree height"


def steady(line):
    if not isinstance(line, dict):
        return ANY if line.startswith("runs ") else line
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
            for source in (SOURCE / source for source in sources):
                if source.is_dir():
                    shutil.copytree(source, folder / source.name, dirs_exist_ok=True)
                else:  # The fuzzers link their game in, and here it is a module.
                    text = source.read_text().replace("#define LS_GAME_ID medley\n", "")
                    (folder / source.name).write_text(text)
        self.call("cmake", "--build", BUILD, timeout_s=1800)

    def run_matches(self):
        games = ("--games", self.release.built())
        for name, flags in MATCHES.items():
            spacing = 250 if "armies" in name else 100  # Its terrain makes a keyframe large.
            self.lockstep("run", *flags.split(), *games, "--keyframe-ticks", spacing,
                          "--record", f"{name}.lsrec")
        for name in ("life", "medley"):
            self.write(f"{name}.jsonl", self.lockstep("inputs", f"{name}.lsrec").stdout)
        self.lockstep("run", "--game", "drift", *games, "--set", "units=20", "--bots", 1,
                      "--ticks", 20, "--record", "drift.made")
        self.lockstep("verify", "drift.made", *games, "--trace", "drift.lstrace",
                      env={"DRIFT_AT": 12}, status=1)
        (self.folder / "drift.made").unlink()

    def run_tools(self):
        medley, tools = self.release.built() / "medley.so", BUILD / "bin"
        self.call(tools / "golden_keeper", "save", medley, "medley.snapshot", "medley.json",
                  "medley.inputs")
        for kind in ("thin", "waiting", "simulating"):
            self.call(tools / "golden_conversation", "record", kind, medley, f"{kind}.wire")
        self.call(tools / "golden_conversation", "record", "thin", BUILD / "games" / "armies.so",
                  "armies.wire")

    def serve_a_troubled_match(self):
        """It is killed, resumed, paused and changed, and its disk fills for a while."""
        self.write("serve.ini", CONFIGURATION)
        self.lockstep("keygen", "join.key")
        token = self.lockstep("token", "--join-key-file", "join.key", "--player", "Zoë",
                              "--expires-in", 100 * 365 * 86400).stdout.strip()
        flags = ("--config", "serve.ini", "--game", self.release.built() / "medley.so")
        server = self.serve(*flags, "--join-key-file", "join.key")
        client = join(self.release, server, token=token)
        client.hold(move=1, fire=False, lean=-0.25)
        client.order("March", units=["1v1"], pace=0.5, cry=b"go")
        until(client, lambda: client.last_order and client.mirror.tick > 20)
        self.write("client.json", json.dumps({
            "server_key": server.kill().lines[0]["server_key"], "token": token,
            "resume": client.last("seated")["resume"].hex(), "last_order": client.last_order,
        }, indent=1) + "\n")
        (recording,) = (self.folder / "recordings").glob("*.lsrec")
        shutil.copy(recording, self.folder / "medley-unfinished.lsrec")

        server = self.serve(*flags, env=ADMIN)
        for action, body in (("pause", {}), ("settings", {"map": "moor"}), ("resume", {})):
            answer = request(server, f"/admin/rooms/main/{action}", body, token=ADMIN_TOKEN)
            self.assertEqual(answer.status, 200)
        size = recording.stat().st_size
        wait_until(lambda: recording.stat().st_size > size + 400)
        usual = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
        for limit, health in ((recording.stat().st_size, b"degraded"), (usual[0], b"ok")):
            resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (limit, usual[1]))
            wait_until(lambda: health in request(server, "/healthz").data)
        server.stop()
        recording.rename(self.folder / "medley-served.lsrec")
        recording.parent.rmdir()

    def test_freeze(self):
        self.release = release = Release(self.lockstep("--version").stdout.split()[1])
        self.assertFalse(release.folder.exists(), "this version is frozen already")
        self.copy_sources()
        self.run_matches()
        self.run_tools()
        self.serve_a_troubled_match()
        shutil.copytree(self.folder, release.folder / "stored")

        answers = {}
        for command in commands(sorted(path.name for path in self.folder.glob("*.lsrec"))):
            answer = release.answer(self, command)
            self.assertEqual(answer["status"], " explain " in command, command)
            answers[command] = {**answer, "lines": list(map(steady, answer["lines"]))}
        self.keep("answers.json", answers)
        (release.folder / "surface.json").write_text(json.dumps({
            "symbols": {name: surface.exported(self, name) for name in surface.LIBRARIES},
            "flags": surface.flags(self),
            "hosting": surface.hosting(self, release),
        }, indent=1) + "\n")
        (release.folder / "SHA256SUMS").write_text(release.checksums())


if __name__ == "__main__":
    unittest.main()
