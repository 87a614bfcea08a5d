"""What today's libraries, commands and bindings offer to other programs.

Each function that takes a case and a release makes the part of surface.json that has its name. It
runs in a folder with that release's stored files.
"""

import re

import bindings
from harness import BUILD, CLIENT, LOCKSTEP, SOURCE
from release import ANY

LIBRARIES = ("liblockstep.so.1", "liblockstep-client.so.1")


def symbols(case, release):
    def exported(library):
        table = case.call("nm", "-D", "--defined-only", BUILD / "lib" / library).stdout
        return sorted(line.split()[-1] for line in table.splitlines())

    return {library: exported(library) for library in LIBRARIES}


def flags(case, release):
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


def messages(case, release):
    return case.call(BUILD / "bin" / "golden_messages").last


def declarations(case, release):
    generated = case.lockstep("bindings", "--csharp", "--game", release.built() / "depot.so").stdout
    return {**bindings.declarations(SOURCE), "generated": bindings.csharp(generated)}


def keys(value):
    """The keys of a JSON value, at every depth. A list has those of its first item."""
    if isinstance(value, dict):
        return {key: keys(member) for key, member in value.items()}
    return [keys(value[0])] if isinstance(value, list) and value and keys(value[0]) != ANY else ANY


def reports(case, release):
    """The keys of output whose values depend on the machine, or on the engine's methods."""
    games = ("--games", release.built())
    faulty = case.lockstep("check", "--game", "static_counter", *games, "--ticks", 9, "--json",
                           status=1).last
    felt = case.lockstep("predict", "skirmish.lsrec", "--player", 0, "--lag", 400, "--loss", 20,
                         "--json").last
    felt["own"]["causes"] = []  # A better predictor may have none. Those of `others` are alike.
    found = {"check": keys(faulty), "predict": keys(felt)}
    server = case.serve("--game", "scouts", *games, "--tick-rate", 100, "--no-record")
    predict = ("--predict", "--game", "scouts", *games, "--json")
    watcher = case.start(CLIENT, "watch", server.address, *predict)
    line = watcher.wait_for_line(lambda line: "predicted_tick" in line)
    found["watch"] = dict.fromkeys(line, ANY)
    bots = case.start(CLIENT, "bots", server.address, *predict)
    watcher.wait_for_line(lambda line: len(line["seats"]) == 2)
    server.stop()
    found["bots"] = keys(bots.wait().last)
    return found
