"""What the desync tests share."""

from harness import SANITIZER, module

# Small enough to be quick, and for armies large enough to fill more than one batch.
BUNDLED = {"arena": [], "armies": ["--set", "units=1500"], "life": [], "skirmish": []}
MATCH = ["--ticks", 16, "--bots", 4]
SABOTAGE = ["--game", module("sabotage")]


def effective_faults(case, name, count):
    """Environments for `count` faults. Seeds whose system has no rows that early are skipped."""
    faults = []
    for seed in range(200):
        env = {"SABOTAGE_GAME": name, "SABOTAGE_SEED": seed}
        if reported_places(case.lockstep("run", *SABOTAGE, *BUNDLED[name], *MATCH, env=env).stderr):
            faults.append(env)
        if len(faults) == (count // 2 if SANITIZER else count):
            return faults
    raise AssertionError(f"too few faults take effect in {name}")


def place(line):
    return tuple(line[key] for key in ("tick", "system", "entity", "component", "field"))


def reported_places(stderr):
    """The places that the game `sabotage` says it changed."""
    said = [line.split()[1:] for line in stderr.splitlines() if line.startswith("sabotage ")]
    return [
        (int(tick), system, None if entity == "0v0" else entity, component, field)
        for tick, system, entity, component, field in said
    ]
