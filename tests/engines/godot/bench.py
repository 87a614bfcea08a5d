"""Reading 10,000 interpolated positions from GDScript, against the C call on the same match."""

from statistics import median

from harness import SOURCE, module
from project import HERE, GodotCase

ROUNDS = 5
LIBRARIES = SOURCE / "build" / "portable" / "lib"


def words(process, first):
    return next(line.split()[1:] for line in process.stdout.splitlines() if line.startswith(first))


def summary(values):
    return f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def measure(case):
    case.make_project("bench.gd")
    case.compile("bulk_read", HERE / "bench.c", f"-L{LIBRARIES}",
                 f"-Wl,-rpath,{LIBRARIES}", "-llockstep-client")
    times, ratios, singles = [], [], []
    for _ in range(ROUNDS):
        native = words(case.call("./bulk_read", module("armies")), "read")
        ran = case.run_godot("--script", "bench.gd", "--", module("armies"))
        script = words(ran, "read")
        case.assertEqual(native[1:], script[1:], "the two read other positions")
        times.append(float(native[0]))
        ratios.append(float(script[0]) / times[-1])
        singles.append(float(words(ran, "each")[0]) / times[-1])
    print(f"The median of {ROUNDS} rounds, and their range, at tick {native[2]}:\n"
          f"  C, one call, in microseconds:    {summary(times)}\n"
          f"  GDScript, one call, over C:      {summary(ratios)}; the target is 1.5\n"
          f"  GDScript, a call each, over C:   {summary(singles)}")


if __name__ == "__main__":
    bench = GodotCase()
    bench.setUp()
    try:
        measure(bench)
    finally:
        bench.doCleanups()
