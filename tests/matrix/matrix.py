"""Records on each of six builds and verifies on the others. `./dev matrix` builds them first."""

import os
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from harness import SOURCE, Case  # noqa: E402

SHORT = "--short" in sys.argv
# An emulated or unoptimised build is tens of times slower.
PATIENCE_S = 1800


class Build:
    def __init__(self, name, folder, program_suffix="", module_suffix=".so"):
        self.name, self.folder = name, SOURCE / "build" / folder
        emulator = self.folder / "emulator.txt"
        self.launcher = emulator.read_text().splitlines() if emulator.exists() else []
        self.program = self.folder / "bin" / f"lockstep{program_suffix}"
        self.module_suffix = module_suffix
        # qemu cannot start the child that `verify` uses, and one file with this flag needs none.
        self.verify_flags = ["--reproduce"] if "qemu" in "".join(self.launcher[:1]) else []


GCC = Build("gcc -O3", "release")
CLANG = Build("clang -O0", "clang")  # Also built with -funsigned-char, where gcc's is signed.
AARCH64 = Build("aarch64", "aarch64")
WINDOWS = Build("windows", "windows", ".exe", ".dll")
BUILDS = [GCC, CLANG, AARCH64, Build("s390x", "s390x"), Build("i686", "i686"), WINDOWS]
WASM = Build("wasm", "wasm")  # It only verifies.
CHECKERS = [*BUILDS, WASM]


class Match:
    """`game` is a bundled game, or the file name of a test module."""

    def __init__(self, game, short_ticks, full_ticks, *flags):
        self.game, self.ticks, self.flags = game, short_ticks if SHORT else full_ticks, flags
        self.best_effort = "best-effort" in flags


MATCHES = [
    Match("arena", 200, 3000, "--bots=8"),
    Match("armies", 60, 600, "--bots=2", f"--set=units={1200 if SHORT else 5000}"),
    Match("life", 60, 400, "--bots=2"),
    Match("skirmish", 450, 1800, "--bots=2", "--set=goals=0"),
    Match("armies", 30, 300, "--bots=2", "--set=units=600", "--policy", "best-effort"),
    Match("slow_job.so", 60, 300, "--bots=2", "--set=slow_ms=40", "--policy", "best-effort",
          "--paced", "--tick-rate=100"),
    Match("draws.so", 20, 200),
    Match("marbles.so", 40, 400),
    Match("fused.so", 20, 200, "--set=units=400"),
]


def in_parallel(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


class Matrix(Case):
    def verify_in_wasm(self, module, *paths, status=0):
        return self.call("node", SOURCE / "tests/matrix/verify.js", module.with_suffix(".wasm"),
                         *paths, status=status, timeout_s=PATIENCE_S)

    def on(self, build, command, game, *arguments, status=0):
        if build is WASM:
            module = WASM.folder / "games" / game
            return self.verify_in_wasm(module, arguments[0], status=status).last
        module = (build.folder / "games" / game).with_suffix(build.module_suffix)
        path = module if game.endswith(".so") else game
        return self.call(
            *build.launcher, build.program, command, "--json",
            *(build.verify_flags if command == "verify" else []),
            *("--game", path, *arguments), status=status, timeout_s=PATIENCE_S,
        ).last

    def record(self, build, match, name):
        """Worker counts vary too, and keyframes are frequent, so that snapshots cross over."""
        path = self.folder / f"{name}-{build.folder.name}.lsrec"
        ended = self.on(
            build, "run", match.game, *match.flags, "--ticks", match.ticks, "--record", path,
            *("--keyframe-ticks", match.ticks // 3, "--workers", 1 + BUILDS.index(build) % 3),
        )
        if match.best_effort:
            script = self.call(GCC.folder / "bin" / "lockstep", "inputs", path).stdout
            self.assertRegex(script, '"(merge|drop)":')
        return path, ended["hash"]

    def agrees(self, build, match, recording):
        path, final_hash = recording
        verdict = self.on(build, "verify", match.game, path, "--workers=2", status=None)
        if not verdict["ok"]:
            print(f"{build.name}: {verdict}", flush=True)
        return verdict["ok"] and (verdict["ticks"], verdict["hash"]) == (match.ticks, final_hash)

    def test_every_build_verifies_every_other_builds_recordings(self):
        pairs = [(maker, checker) for maker in BUILDS for checker in CHECKERS if maker != checker]
        equal = dict.fromkeys(pairs, 0)
        for number, match in enumerate(MATCHES):
            made = in_parallel(lambda build: self.record(build, match, number), BUILDS)
            recordings = dict(zip(BUILDS, made))
            verdicts = in_parallel(lambda p: self.agrees(p[1], match, recordings[p[0]]), pairs)
            for pair, agreed in zip(pairs, verdicts):
                equal[pair] += agreed
            print(f"{sum(verdicts):3} of {len(pairs)} agree on {match.ticks:4} ticks of",
                  match.game, *match.flags, flush=True)
            # A best-effort match follows the clock, so only its own recording can repeat it.
            with self.subTest(match.game):
                self.assertTrue(match.best_effort or len({digest for _, digest in made}) == 1)

        print(f"\nMatches equal on every tick, of {len(MATCHES)}. Rows record, columns verify.\n")
        print(" " * 10 + "".join(f"{checker.name:>11}" for checker in CHECKERS))
        for maker in BUILDS:
            cells = (equal.get((maker, checker), "-") for checker in CHECKERS)
            print(f"{maker.name:10}" + "".join(f"{cell:>11}" for cell in cells), flush=True)
        self.assertEqual(set(equal.values()), {len(MATCHES)})

    def test_every_build_verifies_each_releases_recordings(self):
        bundled = "arena", "armies", "life", "skirmish"

        def verdicts(build, folder):
            modules = build.folder / "golden" / folder.parent.name / "then"
            paths = [path for game in (*bundled, "medley")
                     for path in sorted(folder.glob(f"{game}*.lsrec"))]
            return [self.call(*build.launcher, build.program, "verify", *build.verify_flags, path,
                              "--games", modules, "--json", timeout_s=PATIENCE_S).last
                    for path in paths]

        for folder in (SOURCE / "tests" / "golden").glob("*/stored"):
            counts = in_parallel(lambda build: len(verdicts(build, folder)), BUILDS)
            self.assertGreaterEqual(min(counts), 7)
            modules = [WASM.folder / "games" / game for game in bundled]
            modules.append(WASM.folder / "golden" / folder.parent.name / "then" / "medley")
            runs = [self.verify_in_wasm(it, *folder.glob(f"{it.name}*.lsrec")) for it in modules]
            self.assertEqual(sum(len(run.lines) for run in runs), min(counts))

    def explain(self, match, maker, checker):
        """The two commands: `verify` where it differs, then `explain` where it was recorded."""
        path, _ = self.record(maker, match, "faulty")
        verdict = self.on(checker, "verify", match.game, path, status=1)
        found = self.on(maker, "explain", match.game, verdict["trace"], status=1)
        self.assertEqual(found["tick"], verdict["tick"])
        self.assertNotEqual(found["here"], found["there"])
        return found

    def assert_names(self, found, **expected):
        self.assertEqual({key: found[key] for key in expected}, expected)

    def test_draws_keyed_by_a_counter_differ_between_compilers(self):
        """The control for draws.so in the grid: the compilers do order arguments differently."""
        found = self.explain(Match("draws.so", 9, 9, "--set=counted=true"), GCC, CLANG)
        self.assert_names(found, tick=1, system="walk", component="Walker", field="x")

    def test_a_plain_char_is_named_from_x86_to_aarch64(self):
        found = self.explain(Match("plain_char.so", 40, 40, "--set=units=400"), GCC, AARCH64)
        self.assert_names(
            found, tick=28, system="brood", entity="21v1", component="Walker", field="mood",
            here=-128, there=128,
        )

    def test_a_plain_char_is_named_between_the_two_x86_builds(self):
        """The control for the grid's gcc and clang: their chars do differ in sign."""
        found = self.explain(Match("plain_char.so", 40, 40, "--set=units=400"), GCC, CLANG)
        self.assert_names(found, tick=28, field="mood")

    def test_a_plain_char_is_named_from_a_trace_that_wasm_wrote(self):
        found = self.explain(Match("plain_char.so", 40, 40, "--set=units=400"), CLANG, WASM)
        self.assert_names(found, tick=28, field="mood", here=128, there=-128)

    def test_arithmetic_in_long_on_windows_is_named_from_linux(self):
        found = self.explain(Match("plain_long.so", 20, 20, "--set=units=400"), GCC, WINDOWS)
        self.assert_names(
            found, tick=16, system="reckon", entity="33v1", component="Walker", field="mood",
            here=1 << 22, there=0,
        )

    def test_a_fused_multiply_add_is_named_without_the_helpers_flags(self):
        """With them, the same source is fused.so in the grid."""
        found = self.explain(Match("fused_unsafe.so", 20, 20, "--set=units=400"), GCC, AARCH64)
        self.assert_names(
            found, tick=10, system="burn", entity="300v1", component="Walker", field="energy"
        )


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
