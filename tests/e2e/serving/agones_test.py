"""The calls to Agones, against a stand-in for its sidecar's REST interface."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import module, wait_until
from serving_case import ServingCase


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = (self.command, self.path)
        if call == ("PATCH", "/v1beta1/counters/rooms"):
            counter = json.loads(body)
            valid = 0 <= int(counter["count"]) <= int(counter["capacity"])
            self.server.counts.append(int(counter["count"]))
        else:
            valid = self.path in ("/ready", "/health", "/shutdown") and body == b"{}"
            valid = valid and self.command == "POST"
        self.server.calls.append(self.path if valid else f"bad {call}")
        self.send_response(200 if valid else 400)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    do_POST = do_PATCH = answer

    def log_message(self, *arguments):
        pass


class Agones(ServingCase):
    def test_ready_health_rooms_and_shutdown(self):
        sidecar = HTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        sidecar.calls, sidecar.counts = [], []
        sidecar.server_bind()
        self.addCleanup(sidecar.server_close)
        obstacle = self.write("stuck", "")
        server = self.serve(
            *("--game", module("stuck"), "--set", "stuck_from=2", "--stall-timeout", 0.2),
            env={"AGONES_SDK_HTTP_PORT": sidecar.server_port},
        )
        # The sidecar may start after the server.
        wait_until(lambda: "did not answer" in server.stderr, "a first try")
        sidecar.server_activate()
        threading.Thread(target=sidecar.serve_forever, args=(0.02,)).start()
        self.addCleanup(sidecar.shutdown)
        wait_until(lambda: "/health" in sidecar.calls and sidecar.counts == [0], "health")
        self.assertEqual(sidecar.calls[0], "/ready")

        self.start_bots(server.address)
        wait_until(lambda: sidecar.counts[-1] == 1, "the room to be counted")
        wait_until(lambda: "stopped ticking" in server.stderr, "the stall to be noticed")
        # Each new room is counted in a round of its own, and those rounds must carry no health.
        marks = []
        for rooms in range(2, 8):
            self.start_watch(f"{server.address}/{rooms}", "--spectate")
            wait_until(lambda: sidecar.counts[-1] == rooms, "the next count")
            marks.append(len(sidecar.calls))
        self.assertNotIn("/health", sidecar.calls[marks[0]:])
        obstacle.unlink()
        wait_until(lambda: "/health" in sidecar.calls[marks[-1]:], "health to return")
        server.stop()
        self.assertEqual(sidecar.calls[-1], "/shutdown")
        self.assertEqual([call for call in sidecar.calls if call.startswith("bad")], [])
