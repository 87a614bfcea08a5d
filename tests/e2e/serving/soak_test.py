"""Rooms and clients come and go, and the server's memory and open files stay flat.

The tests run a few rounds. LOCKSTEP_SOAK_S=600 in the environment makes it a soak.
"""

import itertools
import os
import time
from pathlib import Path

from harness import SANITIZER, wait_until
from serving_case import ADMIN, ServingCase, WebClient, request

SOAK_S = float(os.environ.get("LOCKSTEP_SOAK_S", 0))
ROOMS = 10  # At once. From eight, the server lays out its heap for many.


def open_files(server):
    return len(os.listdir(f"/proc/{server.pid}/fd"))


def resident_kib(server):
    pages = int(Path(f"/proc/{server.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") // 1024


class Soak(ServingCase):
    def play_round(self, server, number):
        room = f"round-{number}"
        address, first = f"{server.address}/{room}", f"{room}-1"
        thin = self.start_bots(address, "--count", 2 * ROOMS, "--rooms", ROOMS)
        self.await_tick(server, 1, first)
        simulating = self.start_bots(f"{address}-1", "--simulate")
        vanishing = WebClient(server)
        vanishing.hello(room=first)
        vanishing.socket.shutdown()
        request(server, "/")
        wait_until(lambda: self.room(server, first)["connected"] == 3, "the simulating bot")
        self.await_tick(server, self.room(server, first)["tick"] + 10, first)
        self.admin(server, f"/{first}/end", {})
        simulating.wait()
        thin.stop()
        wait_until(lambda: not self.admin(server, "")["rooms"], "the rooms to go")

    def test_memory_and_open_files_stay_flat(self):
        server = self.serve("--empty-timeout", 0.1, "--keyframe-ticks", 8, env=ADMIN)
        idle, sizes, began = open_files(server), [], time.monotonic()
        for number in itertools.count():
            self.play_round(server, number)
            # libuv keeps one in reserve once it has had a stream.
            wait_until(lambda: open_files(server) <= idle + 1, "open files to be closed")
            sizes.append(resident_kib(server))
            if number >= 3 and time.monotonic() - began >= SOAK_S:
                break
        server.stop()
        warm = sizes[len(sizes) // 4]
        print(f"{ROOMS * len(sizes)} rooms; {idle} open files;",
              f"KiB {sizes[:: -(-len(sizes) // 10)]}")
        if not SANITIZER:  # A sanitizer holds freed memory back, and reports leaks itself.
            self.assertLess(sizes[-1], warm + 4096)
