"""A running server takes a new build of its game."""

import os
import signal

from harness import module, wait_until
from serving_case import ADMIN, ServingCase, process_of


class Upgrade(ServingCase):
    def install(self, content):
        """Overwrites the module in place, as `cp` does."""
        self.write("game.so", content)

    def start_room(self, server, name):
        self.open_room(server, name)
        self.await_tick(server, 1, name)

    def rules_of(self, server, name):
        """Ends the match, and returns the rules version that it was played under."""
        self.admin(server, f"/{name}/end", {})
        ended = server.wait_for_line(event="room_ended", room=name, failed=False)
        version = self.lockstep("info", ended["recording"], "--json").last["rules_version"]
        self.assert_verifies(ended, "--game", module(("ledger", "ledger_patched")[version - 1]))
        return version

    def test_new_rooms_take_the_new_module_and_running_ones_finish_on_theirs(self):
        self.install(module("ledger").read_bytes())
        server = self.serve("--game=./game.so", "--set=bonus=3", env=ADMIN)
        bots = self.start_bots(f"{server.address}/old")
        self.await_tick(server, 1, "old")
        self.install(module("ledger_patched").read_bytes())
        self.start_room(server, "between")

        server.child.send_signal(signal.SIGHUP)
        server.wait_for_line(event="reloaded", game="ledger", rules_version=2, changed=True)
        self.start_room(server, "new")
        self.assertEqual(self.admin(server, "/new/settings")["bonus"], 3)
        # Its module's file is long gone.
        os.kill(self.room_process(server, "old"), signal.SIGKILL)
        self.await_tick(server, server.wait_for_line(event="room_restarted")["tick"] + 5, "old")
        self.assertEqual([self.rules_of(server, name) for name in ("old", "between", "new")],
                         [1, 1, 2])
        self.assertEqual(bots.wait().last["reconnects"], 0)

        self.reload(server)
        server.wait_for_line(event="reloaded", changed=False)
        self.install(module("ledger").read_bytes())
        self.reload(server)
        self.start_room(server, "back")
        self.assertEqual(self.rules_of(server, "back"), 1)

    def test_a_bad_module_is_refused_while_the_old_one_serves_on(self):
        sound = module("ledger").read_bytes()
        self.install(sound)
        server = self.serve("--game=./game.so", env=ADMIN)
        for content, reason in (
            (b"not a module", "not a game module"),
            (sound[: len(sound) // 4], "cut short"),
            (module("stuck").read_bytes(), "the game stuck"),
        ):
            self.install(content)
            self.assertIn(reason, self.reload(server, 409)["error"])
            server.wait_for_line(lambda line: reason in line["reason"], event="reload_refused")
        (self.folder / "game.so").unlink()
        self.assertIn("game.so", self.reload(server, 409)["error"])
        self.start_room(server, "main")
        self.assertEqual(self.rules_of(server, "main"), 1)

    def reload_a_module_whose_start_hook_hangs(self, timeout):
        cure = self.write("cured", "")
        server = self.serve("--game", module("faulty"), "--set=fault=8", "--step-timeout", timeout,
                            env=ADMIN)
        self.start_room(server, "main")
        cure.unlink()
        server.child.send_signal(signal.SIGHUP)
        return server

    def test_rooms_tick_while_a_new_modules_start_hook_hangs(self):
        server = self.reload_a_module_whose_start_hook_hangs(timeout=0)
        wait_until(lambda: process_of(server, "--max-entities"), "the process that tries it")
        self.await_tick(server, self.room(server)["tick"] + 3)
        self.assertEqual(server.events("reload_refused") + server.events("reloaded"), [])

    def test_a_module_whose_start_hook_hangs_is_refused(self):
        server = self.reload_a_module_whose_start_hook_hangs(timeout=3)
        self.assertIn("--step-timeout", server.wait_for_line(event="reload_refused")["reason"])

    def test_a_server_with_rooms_in_its_own_process_says_that_it_cannot(self):
        server = self.serve("--in-process", env=ADMIN)
        self.assertIn("own process", self.reload(server, 409)["error"])
