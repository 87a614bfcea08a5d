"""Plays a match inside the built image. `./dev image` builds it, and runs this."""

import json
import os
import unittest
from contextlib import closing
from http.client import HTTPConnection

from harness import Case, Server

BUILDAH = os.environ["BUILDAH"].splitlines()
IMAGE = "localhost/lockstep"


class Image(Case):
    def setUp(self):
        super().setUp()
        described = json.loads(self.call(*BUILDAH, "inspect", "--type=image", IMAGE).stdout)
        self.config = described["Docker"]["config"]
        container = self.call(*BUILDAH, "from", "--pull-never", IMAGE).stdout.strip()
        self.addCleanup(self.call, *BUILDAH, "rm", container)
        self.run_inside = (*BUILDAH, "run", container, "--")

    def inside(self, *command, **options):
        return self.call(*self.run_inside, *command, **options)

    def check_health(self, port, status):
        check = self.config["Healthcheck"]["Test"][1:]
        self.inside("env", f"LOCKSTEP_HTTP_PORT={port}", *check, status=status)

    def test_its_server_hosts_a_match_that_verifies(self):
        self.assertEqual(self.inside("id", "-u").stdout, "10001\n")
        self.inside("sh", "-c", "command -v cc", status=127)

        # The container shares this machine's network, so its own command is kept to loopback.
        command = [word.replace("0.0.0.0", "127.0.0.1") for word in self.config["Cmd"]]
        server = self.start(
            *(*self.run_inside, "sh", "-c", 'echo $$ >/tmp/server.pid; exec "$@"', "sh"),
            *(*self.config["Entrypoint"], *command),
            *("--port=0", "--http-port=0", "--players=4", "--ticks=90"),
            kind=Server,
        )
        stop = ("bash", "-c", "kill -TERM $(cat /tmp/server.pid)")
        self.addCleanup(lambda: server.status is None and self.inside(*stop, status=None))
        server.await_listening()
        self.check_health(server.http_port, status=0)
        with closing(HTTPConnection("127.0.0.1", server.http_port)) as web:
            web.request("GET", "/game.wasm")
            self.assertEqual(web.getresponse().read()[:4], b"\0asm")

        bots = self.inside("lockstep-client", "bots", server.address, "--count=4", "--json").last
        self.assertEqual((bots["connected"], bots["view_mismatches"]), (4, 0))
        ended = server.wait_for_line(event="room_ended")
        self.inside(*stop)
        server.wait()
        self.check_health(server.http_port, status=1)

        verified = self.inside("lockstep", "verify", "--json", "--shard=0/1", "/data").last
        self.assertEqual((verified["ticks"], verified["hash"]), (90, ended["hash"]))


if __name__ == "__main__":
    unittest.main()
