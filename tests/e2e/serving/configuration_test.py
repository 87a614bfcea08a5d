"""The config file, the environment, and what `serve` refuses to start with."""

import json
import os
import re

from harness import LOCKSTEP, wait_until
from serving_case import ServingCase

CONFIG = """; A comment.
[match]
game = arena
  ticks = 3  # Short.
tick_rate = 100.0
record = "my #1 matches" # Quoted.

[Settings] ; Of the game.
pickups = 5"""


class Configuration(ServingCase):
    def fails(self, *arguments, **options):
        return self.lockstep("serve", "--port", 0, *arguments, status=2, **options).stderr

    def play(self, *arguments, **options):
        server = self.serve(*arguments, **options)
        self.start_bots(server.address).wait()
        return server.wait_for_line(event="room_ended")

    def test_a_config_file_reads_the_same_however_it_was_saved(self):
        for encoding, ending in (("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")):
            path = self.write("serve.ini", CONFIG.replace("\n", ending).encode(encoding))
            ended = self.play("--config", path)
            self.assertEqual(ended["ticks"], 3)
            self.assertTrue(ended["recording"].startswith("my #1 matches/"))
        world = self.lockstep("dump", ended["recording"], "--tick", 3, "--json").last
        self.assertEqual(world["singletons"]["Rules"]["pickups"], 5)

    def test_flags_and_the_environment_win_over_the_file(self):
        path = self.write("serve.ini", CONFIG)
        ended = self.play("--config", path, "--ticks", 2, env={"LOCKSTEP_RECORD": "elsewhere"})
        self.assertEqual(ended["ticks"], 2)
        self.assertTrue(ended["recording"].startswith("elsewhere/"))

    def test_a_mistake_in_the_file_is_given_with_its_line(self):
        for line, words in (
            ("plaers = 2", "players"),
            ("tick-rate = 1001", "1000"),
            ("just words", "key = value"),
            ("record = " + "x" * 300, "bytes"),
        ):
            path = self.write("serve.ini", f"# First.\n\n{line}\n")
            self.assertRegex(self.fails("--config", path), f"serve.ini: line 3: .*{words}")

    def test_quotes_keep_what_would_start_a_comment(self):
        for value, folder in (
            ('"a ;b" ; A comment.', "a ;b"),
            ("'c ; #d'", "c ; #d"),
            ("rock 'n ; It has no closing quote.", "rock 'n"),
            ("e;f \t", "e;f"),
        ):
            self.serve("--config", self.write("serve.ini", f"record = {value}\n")).stop()
            self.assertTrue((self.folder / folder).is_dir(), os.listdir(self.folder))

    def test_a_tilde_in_a_path_is_the_home_folder(self):
        path = self.write("serve.ini", 'record = ~/rec\nkey-file = "~/my key"\nresults = ~$x\n')
        self.serve("--config", path, env={"HOME": self.folder / "home"}).stop()
        self.assertEqual(sorted(os.listdir(self.folder / "home")), ["my key", "rec"])
        self.assertEqual(sorted(os.listdir(self.folder)), ["home", "serve.ini", "~$x"])

    def test_a_repeated_key_is_reported_and_the_last_one_wins(self):
        origins = "allow-origin = https://a.example\nallow-origin = https://b.example"
        text = f"{CONFIG}\npickups = 6\n[more]\ntick-rate = 90\nticks = 2\n{origins}\n"
        server = self.serve("--config", self.write("serve.ini", text))
        self.start_bots(server.address).wait()
        self.assertEqual(server.wait_for_line(event="room_ended")["ticks"], 2)
        self.assertEqual(
            re.findall(r"serve.ini: line (\d+): the (.*) is on line (\d+)", server.stop().stderr),
            [
                ("10", "setting `pickups`", "9"),
                ("12", "key `tick-rate`", "5"),
                ("13", "key `ticks`", "4"),
            ],
        )

    def test_a_port_variable_that_kubernetes_set_is_ignored(self):
        path = self.write("serve.ini", "port = 0\n")
        links = {"LOCKSTEP_PORT": "udp://127.0.0.1:1", "LOCKSTEP_HTTP_PORT": "tcp://127.0.0.1:1"}
        server = self.start(LOCKSTEP, "serve", "--json", "--config", path, env=links)
        self.assertGreater(server.wait_for_line(event="listening")["port"], 1)
        self.assertIn("LOCKSTEP_HTTP_PORT", self.fails(env={"LOCKSTEP_HTTP_PORT": "eighty"}))

    def test_the_longest_line_is_read_and_so_is_the_next(self):
        path = self.write("serve.ini", "ticks =".ljust(198) + "3\nplaers = 2\n")
        self.assertRegex(self.fails("--config", path), "serve.ini: line 2: .*players")

    def test_what_cannot_work_stops_the_server_before_it_listens(self):
        self.write("plain", "not a folder, nor a key")
        self.write("recordings/placeholder", "")
        self.assertIn("plain", self.fails("--record", "plain"))
        self.assertIn("plain", self.fails("--key-file", "plain"))
        self.assertIn("outside", self.fails("--key-file", "recordings/server.key"))
        self.assertIn("pickups", self.fails("--set", "pikups=1"))
        self.assertIn("--tls-key", self.fails("--tls-cert", "plain"))
        self.assertIn("LOCKSTEP_JOIN_KEY", self.fails(env={"LOCKSTEP_JOIN_KEY": ""}))

    def test_every_timeout_is_in_seconds(self):
        flags = ("wait-timeout", "empty-timeout", "stall-timeout", "join-timeout", "seat-hold")
        self.serve(*(f"--{flag}=0.5" for flag in flags)).stop()
        self.assertIn("--wait-timeout", self.fails("--wait-timeout=1000"))

    def test_logs_can_be_json_and_http_can_be_off(self):
        server = self.serve("--log-format", "json", "--no-http").stop()
        self.assertIsNone(server.http_port)
        first = json.loads(server.stderr.splitlines()[0])
        self.assertEqual(set(first), {"time", "level", "message"})

    def test_old_recordings_are_removed_only_when_asked(self):
        old = self.folder / self.play("--ticks", 1)["recording"]
        os.utime(old, (0, 0))
        new = self.folder / self.play("--ticks", 1)["recording"]
        self.assertTrue(old.exists())
        self.serve("--retain-days", 1)
        wait_until(lambda: not old.exists(), "the old recording to go")
        self.assertTrue(new.exists())
