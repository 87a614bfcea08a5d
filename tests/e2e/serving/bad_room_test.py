"""One bad room costs one room."""

import ctypes
import json
import os
import random
import signal
import socket
import time
from pathlib import Path

from harness import BUILD, LOCKSTEP, module, wait_until
from serving_case import ADMIN, ServingCase, children_of, metric, process_of, request

FAULTY = ("--game", module("faulty"))
LEDGER = ("--game", module("ledger"))
# By the number of the game's setting: a part of the reason, and how often it is restarted.
FAULTS = {
    "segfault": (1, "its process crashed", 1),
    "spin in a task": (2, "--step-timeout", 1),
    "spin in a system": (3, "--step-timeout", 1),
    "spawn fast": (4, "entities", 0),
    "leak": (5, "--max-room-memory", 1),
    "spawn slowly": (6, "entities", 0),
    "hang in finish": (7, "--step-timeout", 1),
    "hang in start": (8, "--step-timeout", 1),
    "sleep in a system": (9, "--step-timeout", 1),
    "data race": (10, "its process", 1),
    "stray write": (11, "malformed", 1),
    "exit": (12, "exited with status 0", 1),
}
PTRACE_SEIZE = 0x4206
# The faults are the test, so a sanitizer is not to report them.
UNREPORTED = {
    "ASAN_OPTIONS": "handle_segv=0:log_path=sanitizer",
}


def is_alive(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def cpu_seconds(process):
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Faults(ServingCase):
    def test_no_fault_costs_the_nine_other_rooms_a_tick_or_a_connection(self):
        limits = ("--step-timeout=4", "--max-room-memory=400", "--max-entities=20000")
        server = self.serve(*FAULTY, *limits, "--workers=2", "--players=2", "--allow-simulating",
                            env={**ADMIN, **UNREPORTED})
        address, spread = f"{server.address}/good", ("--count=9", "--rooms=9")
        # A simulating client steps every tick itself, so its count of them shows one that is lost.
        simulating = self.start_bots(address, *spread, "--simulate", *FAULTY)
        wait_until(lambda: len(server.events("joined")) == 9)
        thin = self.start_bots(address, *spread)
        good = [f"good-{number}" for number in range(1, 10)]
        for name in good:
            self.await_tick(server, 1, name)

        players = {}
        for name, (fault, _, _) in FAULTS.items():
            dots = 4096 if name == "data race" else 100
            plan = {"name": name, "players": 1, "settings": {"fault": fault, "dots": dots}}
            self.admin(server, "", {**plan, "ticks": 5 if name == "hang in finish" else 0}, 201)
            players[name] = self.start_bots(f"{server.address}/{name}", "--connect-timeout=600")
        wait_until(lambda: self.health(server) and len(server.events("room_ended")) == len(FAULTS))

        for name, (_, reason, restarts) in FAULTS.items():
            with self.subTest(name):
                ended = server.wait_for_line(event="room_ended", room=name)
                self.assertTrue(ended["failed"])
                self.assertIn(reason, ended["reason"])
                self.assertEqual(len(server.events("room_restarted", room=name)), restarts)
                self.assertEqual(self.admin(server, f"/-/result?room={name.replace(' ', '+')}"),
                                 {key: ended[key] for key in ended if key != "event"})
                self.assertIn("the game failed on the server", players[name].wait(1).stderr)
                self.assertEqual(players[name].last["reconnects"], 0)
                if name != "hang in start":
                    server.wait_for_line(event="room_set_aside", recording=ended["recording"])
                    self.assertTrue(ended["recording"].endswith(".crashed.lsrec"))
        counts = [metric(server, f"{name}_total")
                  for name in ("room_restarts", "rooms_failed", "rooms_set_aside")]
        self.assertEqual(counts, [10, 12, 11])
        self.assertEqual(self.health(server)["status"], "ok")

        for name in good:
            self.admin(server, f"/{name}/end", {})
        ends = [server.wait_for_line(event="room_ended", room=name) for name in good]
        for bots in (simulating, thin):
            totals = bots.wait().last
            self.assertEqual([totals[key] for key in ("reconnects", "desyncs", "view_mismatches")],
                             [0, 0, 0])
        # Each of them also counts the state that it starts from.
        self.assertEqual(simulating.last["updates"], sum(ended["ticks"] + 1 for ended in ends))
        restarted = {line["room"] for line in server.events("room_restarted")}
        self.assertEqual(restarted & set(good), set())
        self.assert_verifies(ends[0], *FAULTY)
        crashed = server.wait_for_line(event="room_set_aside", room="segfault")["recording"]
        self.lockstep("verify", crashed, *FAULTY)
        reproduced = self.lockstep("verify", crashed, *FAULTY, "--reproduce", status=None,
                                   env=UNREPORTED)
        self.assertNotEqual(reproduced.status, 0)

    def test_nine_rooms_play_on_while_one_spins(self):
        server = self.serve(*FAULTY, "--step-timeout=0", "--workers=2", env=ADMIN)
        self.open_room(server, "spinning", fault=2)
        self.start_bots(f"{server.address}/good", "--count=9", "--rooms=9")
        self.await_tick(server, 2, "spinning")
        for name in (f"good-{number}" for number in range(1, 10)):
            self.await_tick(server, self.room(server, name).get("tick", 0) + 5, name)
        self.assertEqual(self.room(server, "spinning")["tick"], 2)

    def test_a_room_that_hangs_once_keeps_its_players_through_the_silence(self):
        # Longer than the four seconds after which a client dials again.
        server = self.serve(*FAULTY, "--step-timeout=5", "--stall-timeout=1", env=ADMIN)
        bots = self.start_bots(server.address)
        self.await_tick(server, 10)
        os.kill(self.room_process(server), signal.SIGSTOP)
        self.assertIn("--step-timeout", server.wait_for_line(event="room_restarted")["reason"])
        self.assertIn("1 of 1 rooms have stopped ticking", server.stderr)
        self.await_tick(server, self.room(server)["tick"] + 10)
        self.assert_verifies(server.stop().wait_for_line(event="room_ended", failed=False), *FAULTY)
        self.assertEqual(bots.wait().last["reconnects"], 0)

    def test_a_request_to_a_hung_room_gets_504_and_may_still_be_carried_out(self):
        server = self.serve("--step-timeout=0", "--request-timeout=1", env=ADMIN)
        self.open_room(server, "main")
        self.await_tick(server, 2)
        hung = self.room_process(server)
        os.kill(hung, signal.SIGSTOP)
        self.assertIn("hung", self.admin(server, "/main/pause", {}, 504)["error"])
        self.assertIn("hung", self.admin(server, "/main/settings", status=504)["error"])
        os.kill(hung, signal.SIGCONT)
        server.wait_for_line(event="room_paused")
        server.stop()

    def test_a_dead_room_that_cannot_be_reaped_leaves_the_front_process_idle(self):
        server = self.serve("--game=life", env=ADMIN)
        self.open_room(server, "main")
        self.await_tick(server, 2)
        # As under a debugger: its parent cannot reap a traced process until the tracer has.
        held = self.room_process(server)
        if ctypes.CDLL(None).ptrace(PTRACE_SEIZE, held, None, None) != 0:
            self.skipTest("this user may not trace a process")
        os.kill(held, signal.SIGKILL)
        wait_until(lambda: not is_alive(held))
        before = cpu_seconds(server.pid)
        time.sleep(1)
        used, early = cpu_seconds(server.pid) - before, server.events("room_restarted")
        os.waitpid(held, 0)
        self.assertEqual(early, [])
        self.assertLess(used, 0.1)
        self.assertIn("from outside", server.wait_for_line(event="room_restarted")["reason"])
        self.await_tick(server, self.room(server)["tick"] + 2)

    def test_no_child_inherits_a_secret(self):
        secrets = {**ADMIN, "LOCKSTEP_JOIN_KEY": "j" * 32, "LOCKSTEP_WEBHOOK_KEY": "w" * 32}
        backend = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(backend.close)
        webhook = {"LOCKSTEP_WEBHOOK": f"http://ann:password@127.0.0.1:{backend.getsockname()[1]}"}

        def assert_clean(child, given):
            environment = Path(f"/proc/{child}/environ").read_bytes()
            self.assertIn(b"FOR_THE_GAME=1", environment)
            self.assertEqual([name for name in given if given[name].encode() in environment], [])

        for given in (secrets, {**secrets, **webhook}):
            server = self.serve(env={**given, "FOR_THE_GAME": 1})
            self.open_room(server, "main")
            assert_clean(self.room_process(server), given)
            assert_clean(process_of(server, "template"), given)
        # The probe, which runs the start hook before the server listens.
        server = self.start(LOCKSTEP, "serve", *FAULTY, "--set=fault=8", "--step-timeout=0",
                            env={**secrets, "FOR_THE_GAME": 1})
        assert_clean(wait_until(lambda: process_of(server, "--max-entities")), secrets)

    def test_without_a_recording_a_room_just_ends(self):
        server = self.serve(*LEDGER, "--no-record", "--set=crash_at=3")
        self.assertIn("the game failed", self.start_bots(server.address).wait(1).stderr)
        server.wait_for_line(event="room_ended", failed=True, recording=None, ticks=2)
        self.assertEqual(server.stop().events("room_restarted"), [])

    def test_a_deleted_recording_shows_in_health_and_cannot_restart_its_room(self):
        server = self.serve(env=ADMIN)
        self.open_room(server, "main")
        self.await_tick(server, 2)
        next(self.folder.glob("recordings/*.lsrec")).unlink()
        wait_until(lambda: self.health(server)["failing_recordings"] == 1)
        self.assertEqual(self.health(server)["status"], "degraded")
        wait_until(lambda: "has been deleted" in server.stderr)
        os.kill(self.room_process(server), signal.SIGKILL)
        server.wait_for_line(event="room_ended", failed=True, recording=None)
        wait_until(lambda: self.health(server)["status"] == "ok")

    def test_a_game_whose_start_hook_hangs_is_refused_at_the_start(self):
        refused = self.lockstep("serve", *FAULTY, "--set=fault=8", "--step-timeout=0.2", status=2)
        self.assertIn("--step-timeout", refused.stderr)

    def test_no_child_outlives_the_front_process(self):
        server = self.serve(*FAULTY, "--step-timeout=0", env=ADMIN)
        for fault in (0, 8, 9):
            self.open_room(server, f"room-{fault}", fault=fault)
        self.await_tick(server, 2, "room-9")
        children = children_of(server)
        self.assertEqual(len(children), 4)  # With the template.
        server.child.kill()
        wait_until(lambda: not any(map(is_alive, children)), "the rooms to die")

    def test_rooms_outlive_their_template_and_new_ones_get_another(self):
        server = self.serve("--game=life", env=ADMIN)
        self.open_room(server, "before")
        self.await_tick(server, 1, "before")
        template = process_of(server, "template")
        os.kill(template, signal.SIGKILL)
        wait_until(lambda: not is_alive(template), "the template to die")
        self.open_room(server, "after")
        for name in ("after", "before"):
            self.await_tick(server, self.room(server, name)["tick"] + 2, name)
        self.assertEqual((len(children_of(server)), server.events("room_restarted")), (3, []))

    def serve_with_a_stuck_template(self, timeout):
        """The room "before" runs, and the room "after" has been asked for."""
        server = self.serve("--game=life", "--step-timeout", timeout, env=ADMIN)
        self.open_room(server, "before")
        self.await_tick(server, 1, "before")
        os.kill(process_of(server, "template"), signal.SIGSTOP)
        self.open_room(server, "after")
        return server

    def test_a_stuck_template_holds_up_no_running_room(self):
        server = self.serve_with_a_stuck_template(timeout=0)
        self.await_tick(server, self.room(server, "before")["tick"] + 2, "before")
        self.assertEqual(self.room(server, "after")["tick"], 0)

    def test_a_stuck_template_is_replaced(self):
        server = self.serve_with_a_stuck_template(timeout=3)
        server.wait_for_line(event="room_restarted", room="after")
        self.await_tick(server, 2, "after")
        wait_until(lambda: len(children_of(server)) == 3, "the stuck template to go")

    def test_only_a_room_loads_the_game_unless_it_runs_in_the_servers_process(self):
        for flags, children, loaded in (((), 2, False), (("--in-process",), 0, True)):
            server = self.serve(*LEDGER, *flags, env=ADMIN)
            self.open_room(server, "main")
            self.await_tick(server, 2)
            maps = Path(f"/proc/{server.pid}/maps").read_text()
            self.assertEqual(len(children_of(server)), children)
            self.assertEqual("ledger.so" in maps or "memfd:game" in maps, loaded)
            self.assert_verifies(server.stop().wait_for_line(event="room_ended"), *LEDGER)


class Kills(ServingCase):
    def test_fifty_kills_of_a_room_lose_no_connection_and_repeat_no_order(self):
        chance = random.Random(16)
        # Keyframes are so close that kills fall inside them too.
        server = self.serve(*LEDGER, "--players=2", "--tick-rate=200", "--keyframe-ticks=7",
                            env=ADMIN)
        payers = [self.start(BUILD / "bin" / "payer", server.address) for _ in range(2)]
        self.await_tick(server, 1)
        simulating = self.start_watch(server.address, "--spectate", "--simulate", *LEDGER)
        watching = self.start_watch(server.address, "--spectate")
        wait_until(lambda: len(server.events("joined")) == 4)
        for kill in range(50):
            # Every third kill comes while the room is still being restarted.
            if kill % 3:
                self.await_tick(server, self.room(server)["tick"] + 2)
            victim = self.room_process(server)
            time.sleep(chance.uniform(0, 0.01))
            os.kill(victim, signal.SIGKILL)
            wait_until(lambda: len(server.events("room_restarted")) == kill + 1, "the restart")
        self.await_tick(server, self.room(server)["tick"] + 20)
        wait_until(lambda: all(payer.stdout and payer.last["applied"] > 30 for payer in payers))
        self.admin(server, "/main/end", {})
        ended = server.wait_for_line(event="room_ended", failed=False)

        self.assert_verifies(ended, *LEDGER)
        self.assert_each_order_applied_once(payers, ended, *LEDGER)
        self.assertEqual([payer.last["reconnects"] for payer in payers], [0, 0])
        world = self.lockstep("dump", ended["recording"], "--tick", ended["ticks"], *LEDGER).last
        for spectator in (simulating, watching):
            self.assertEqual(spectator.wait().last["singletons"], world["singletons"])
        self.assertEqual(watching.last["entities"], world["entities"])
        self.assertEqual(server.events("disconnected") + server.events("reconnected"), [])
        for name in ("desyncs_total", "view_mismatches_total"):
            self.assertEqual(metric(server, name), 0)

    def test_a_waiting_room_and_a_paused_one_keep_their_state_through_a_kill(self):
        server = self.serve(*LEDGER, "--players=2", "--spectator-delay=0.1", env=ADMIN)

        def kill():
            restarts = len(server.events("room_restarted"))
            os.kill(self.room_process(server), signal.SIGKILL)
            wait_until(lambda: len(server.events("room_restarted")) > restarts)

        first = self.start_bots(server.address, "--name=first")
        delayed = self.start_watch(server.address, "--spectate", "--simulate", *LEDGER)
        wait_until(lambda: len(server.events("joined")) == 2)
        kill()
        second = self.start_bots(server.address)
        wait_until(lambda: delayed.stdout and delayed.last["tick"] > 2)
        self.admin(server, "/main/pause", {})
        self.admin(server, "/main/settings", {"bonus": 7})
        kill()
        self.assertEqual(self.admin(server, "/main/settings")["bonus"], 7)
        self.assertEqual(self.room(server)["state"], "paused")
        self.admin(server, "/main/resume", {})
        wait_until(lambda: delayed.last["singletons"]["Terms"]["bonus"] == 7)
        ended = server.stop().wait_for_line(event="room_ended")
        self.assert_verifies(ended, *LEDGER)
        self.assertEqual([bots.wait().last["reconnects"] for bots in (first, second)], [0, 0])
        self.assertIn('"first"', self.lockstep("inputs", ended["recording"]).stdout)
        self.assertEqual(len(list(self.folder.glob("recordings/*.lsrec"))), 1)


class Resuming(ServingCase):
    def ticks(self, server):
        return {room["name"]: room["tick"] for room in self.admin(server, "")["rooms"]}

    def test_a_hundred_rooms_play_again_before_two_hung_ones_time_out(self):
        flags = (*FAULTY, "--tick-rate=5", "--empty-timeout=0")
        server = self.serve(*flags, "--step-timeout=0", env=ADMIN)
        sound = [f"room-{number}" for number in range(100)]
        self.open_room(server, "hung-1", fault=9, **{"from": 2})
        for name in sound:
            self.open_room(server, name)
        self.open_room(server, "hung-2", fault=9, **{"from": 2})
        wait_until(lambda: min(self.ticks(server).values()) >= 1)
        for hung in self.folder.glob("recordings/*.lsrec"):
            if b"hung-" in hung.read_bytes()[:200]:
                wait_until(lambda: self.lockstep("info", hung, "--json").last["step_pending"])
        server.kill()

        # With no timeout at all, the hundred cannot have waited for one.
        server = self.serve(*flags, "--resume", "--step-timeout=0", env=ADMIN)
        wait_until(lambda: len(server.events("room_resumed")) == 100)
        resumed = {line["room"]: line["tick"] for line in server.events("room_resumed")}
        wait_until(lambda: all(tick > resumed.get(name, -1)
                               for name, tick in self.ticks(server).items()))
        self.assertEqual(json.loads(request(server, "/readyz").data), {"status": "resuming"})
        self.assertEqual(self.health(server)["status"], "ok")
        server.stop(signal.SIGTERM)
        self.assertEqual(len(server.events("room_suspended")), 100)

        server = self.serve(*flags, "--resume", "--step-timeout=4", env=ADMIN)
        wait_until(lambda: request(server, "/readyz").status == 200)
        self.assertEqual(sorted(self.ticks(server)), sorted(sound))
        for name in ("hung-1", "hung-2"):
            server.wait_for_line(event="room_set_aside", room=name)

    def test_a_returning_client_waits_for_its_room(self):
        obstacle, flags = self.folder / "stuck", ("--game", module("stuck"), "--step-timeout=0")
        server = self.serve(*flags, "--set=stuck_from=1", env=ADMIN)
        away = self.web_client(server)
        away.hello()
        token = away.expect("seated")["resume"]
        server.kill()
        obstacle.write_text("")
        server = self.serve(*flags, "--resume", env=ADMIN)
        back = self.web_client(server)
        back.send("hello", protocol=1, resume=token)
        self.assertEqual([back.socket.recv() for _ in range(2)], [b"\1\0"] * 2)
        self.assertEqual(request(server, "/readyz").status, 503)
        obstacle.unlink()
        self.assertEqual(back.expect("welcome", "bye")["player"], 0)
        self.assertEqual(request(server, "/readyz").status, 200)

    def test_a_step_that_was_refused_is_never_recorded_as_whole(self):
        flags = (*FAULTY, "--max-entities=150000")
        server = self.serve(*flags, env=ADMIN)
        self.open_room(server, "main", fault=4)
        aside = self.folder / server.wait_for_line(event="room_set_aside")["recording"]
        server.stop()
        recorded = aside.read_bytes()
        aside.rename(str(aside).replace(".crashed", ""))
        server = self.serve(*flags, "--resume")
        self.assertIn("entities", server.wait_for_line(event="room_set_aside")["reason"])
        self.assertEqual(server.stop().events("room_resumed"), [])
        self.assertEqual(aside.read_bytes(), recorded)

    def test_a_build_whose_rules_changed_under_the_same_version_does_not_resume(self):
        def play(game, *flags):
            server = self.serve("--game", game, "--tick-rate=200", "--drain=0", *flags, env=ADMIN)
            payer = self.start(BUILD / "bin" / "payer", server.address)
            wait_until(lambda: payer.stdout and payer.last["applied"] > 2)
            payer.kill()
            return server.stop(signal.SIGTERM).wait_for_line(event="room_suspended")

        # SIGTERM leaves a keyframe of the last tick, so only a run from tick 0 meets an order.
        recording = self.folder / play(module("ledger"))["recording"]
        recorded = recording.read_bytes()
        server = self.serve("--game", module("ledger_unannounced"), "--resume")
        wait_until(lambda: "another build of the game made it" in server.stderr)
        self.assertNotIn("room_", server.stop().stdout)
        self.assertEqual(recording.read_bytes(), recorded)
        self.lockstep("verify", recording, *LEDGER)

        # Another binary with the same rules passes.
        rebuilt = self.write("rebuilt.so", module("ledger").read_bytes() + b"\0")
        play(rebuilt, "--resume")
        self.assertEqual(list(self.folder.glob("recordings/*.lsrec")), [recording])
        self.lockstep("verify", recording, *LEDGER)

    def test_only_the_binary_that_last_wrote_a_recording_is_spared_verifying_it(self):
        def resumes_without_a_step(game):
            """While the obstacle is there, any step hangs."""
            server = self.serve("--game", game, "--resume", "--step-timeout=0", env=ADMIN)
            wait_until(lambda: server.events("room_resumed") or waiting.exists())
            server.kill()
            waiting.unlink(missing_ok=True)
            return bool(server.events("room_resumed"))

        def suspend(game, *flags):
            server = self.serve("--game", game, "--set=stuck_from=1", *flags, env=ADMIN)
            if not flags:
                self.open_room(server, "main")
                self.await_tick(server, 2)
            self.admin(server, "/main/pause", {})
            server.stop(signal.SIGTERM)

        first, waiting = module("stuck"), self.folder / "waiting"
        second = self.write("rebuilt.so", first.read_bytes() + b"\0")
        for writer, other, flags in ((first, second, ()), (second, first, ("--resume",))):
            suspend(writer, *flags)
            obstacle = self.write("stuck", "")
            self.assertEqual([resumes_without_a_step(each) for each in (other, writer)],
                             [False, True])
            obstacle.unlink()


class Stopping(ServingCase):
    def test_sigterm_ends_a_server_whose_room_hangs_and_leaves_keyframes(self):
        server = self.serve(*FAULTY, "--step-timeout=0", "--drain=0.1", env=ADMIN)
        for name, fault in (("sound", 0), ("hung", 9), ("unborn", 8)):
            self.open_room(server, name, fault=fault)
        self.await_tick(server, 2, "hung")
        self.await_tick(server, 5, "sound")
        # As a service manager does it.
        for process in (*children_of(server), server.pid):
            os.kill(process, signal.SIGTERM)
        server.wait()
        sound, hung = (server.wait_for_line(event="room_suspended", room=name)
                       for name in ("sound", "hung"))
        for suspended in (sound, hung):
            verdict = self.lockstep("verify", suspended["recording"], *FAULTY, "--json").last
            self.assertEqual((verdict["ticks"], verdict["hash"]),
                             (suspended["ticks"], suspended["hash"]))
        # Without the game, only a keyframe can be dumped.
        self.lockstep("dump", sound["recording"], "--tick", sound["ticks"])
        self.assertEqual(server.events("room_restarted"), [])

    def test_sigterm_on_a_full_disk_reports_the_tick_that_is_on_it(self):
        server = self.serve("--game=life", "--tick-rate=200", env=ADMIN)
        self.open_room(server, "main")
        self.await_tick(server, 10)
        self.fill_disk(server, next(self.folder.glob("recordings/*.lsrec")))
        wait_until(lambda: self.health(server)["failing_recordings"])
        played = self.room(server)["tick"] + 10
        self.await_tick(server, played)
        suspended = server.stop(signal.SIGTERM).wait_for_line(event="room_suspended")
        verdict = self.lockstep("verify", suspended["recording"], "--json").last
        self.assertEqual((verdict["ticks"], verdict["hash"]),
                         (suspended["ticks"], suspended["hash"]))
        self.assertLess(suspended["ticks"], played)

    def test_sigterm_ends_a_server_whose_output_nobody_reads(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        os.set_blocking(writer, False)
        while True:
            try:
                os.write(writer, b"." * 4096)
            except BlockingIOError:
                break
        script = f'exec "$0" serve --port=0 --no-http > /proc/{os.getpid()}/fd/{writer}'
        server = self.start("sh", "-c", script, LOCKSTEP)
        self.addCleanup(os.close, writer)
        wait_until(lambda: "server key" in server.stderr)
        server.stop(signal.SIGTERM)
