"""What the desync tests share."""

from harness import SANITIZER, module

# Small enough to be quick, and for armies large enough to fill more than one batch.
BUNDLED = {"arena": [], "armies": ["--set", "units=1500"], "life": []}
SABOTAGE = ["--game", module("sabotage")]


def seeds(count):
    return range(count // 3 if SANITIZER else count)


def place(line):
    return tuple(line[key] for key in ("tick", "system", "entity", "component", "field"))


def confessions(stderr):
    """The places that the sabotaged game says it struck."""
    said = [line.split()[1:] for line in stderr.splitlines() if line.startswith("sabotage ")]
    return [
        (int(tick), system, None if entity == "0v0" else entity, component, field)
        for tick, system, entity, component, field in said
    ]
