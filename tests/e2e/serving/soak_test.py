"""Rooms and clients come and go, rooms are killed, and the game is reloaded. The server's memory,
open files and processes stay flat, summed over the front process and its rooms.

The tests run a few rounds. LOCKSTEP_SOAK_S=600 in the environment makes it a soak.
"""

import itertools
import os
import re
import signal
import time
from pathlib import Path

from harness import SANITIZER, module, wait_until
from serving_case import ADMIN, ServingCase, WebClient, children_of, process_of, request

SOAK_S = float(os.environ.get("LOCKSTEP_SOAK_S", 0))
ROOMS = 10  # At once, beside one that lasts for the whole soak.


def processes(server):
    return [server.pid, *children_of(server)]


def open_files(server):
    try:
        return sum(len(os.listdir(f"/proc/{process}/fd")) for process in processes(server))
    except OSError:  # One has just ended.
        return open_files(server)


def resident_kib(process):
    """Without mapped files, which the processes share."""
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{process}/status").read_text())[1])


class Soak(ServingCase):
    def await_players(self, server, count):
        def connected():
            rooms = self.admin(server, "")["rooms"]
            return sum(room["connected"] for room in rooms if room["name"] != "lasting")

        wait_until(lambda: connected() == count, f"{count} players")

    def play_round(self, server, number):
        room = f"round-{number}"
        address, first = f"{server.address}/{room}", f"{room}-1"
        thin = self.start_bots(address, "--count", 2 * ROOMS, "--rooms", ROOMS)
        self.await_tick(server, 1, first)
        simulating = self.start_bots(f"{address}-1", "--simulate")
        self.await_players(server, 2 * ROOMS + 1)
        for name in (first, "lasting"):
            vanishing = WebClient(server)
            vanishing.hello(room=name, spectate=name == "lasting")
            vanishing.socket.shutdown()
        request(server, "/")
        self.await_players(server, 2 * ROOMS + 1)
        os.kill(self.room_process(server, first), signal.SIGKILL)
        self.reload(server)
        self.await_tick(server, self.room(server, first)["tick"] + 10, first)
        self.admin(server, f"/{first}/end", {})
        simulating.wait()
        thin.stop()
        wait_until(lambda: len(self.admin(server, "")["rooms"]) == 1, "the rooms to go")

    def test_memory_open_files_and_processes_stay_flat(self):
        # A module, so that each reload makes a copy that must be let go again.
        flags = ("--game", module("arena"), "--keyframe-ticks", 8)
        server = self.serve(*flags, "--empty-timeout", 0.1, env=ADMIN)
        self.start_bots(f"{server.address}/lasting", "--count", 2)
        self.await_tick(server, 1, "lasting")
        lasting = {"front process": server.pid, "template": process_of(server, "template"),
                   "lasting room": self.room_process(server, "lasting")}
        idle, sizes, began = open_files(server), [], time.monotonic()
        for number in itertools.count():
            self.play_round(server, number)
            wait_until(lambda: set(processes(server)) == set(lasting.values()), "the others to go")
            # libuv keeps one in reserve, and the lasting room keeps the first copy of the module.
            wait_until(lambda: open_files(server) <= idle + 2, "open files to be closed")
            sizes.append([resident_kib(process) for process in lasting.values()])
            if number >= 3 and time.monotonic() - began >= SOAK_S:
                break
        server.stop()
        print(f"{ROOMS * len(sizes)} rooms; 3 processes and {idle} open files at rest")
        for name, series in zip(lasting, zip(*sizes)):
            print(f"{name}: KiB", *series[:: -(-len(series) // 10)], series[-1])
        if not SANITIZER:  # A sanitizer holds freed memory back, and reports leaks itself.
            self.assertLess(sum(sizes[-1]), sum(sizes[len(sizes) // 4]) + 4096)
