"""The calls to Agones, against a stand-in for its sidecar's REST interface."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import module, wait_until
from serving_case import ServingCase

COUNTER = "/v1beta1/counters/rooms"
STATES = {"/ready": "Ready", "/allocate": "Allocated", "/shutdown": "Shutdown"}


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            answer = self.server.answer(self.command, self.path, body)
            self.server.calls.append(self.path if answer is not None else f"bad {self.path}")
        self.send_response(400 if answer is None else 200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *arguments):
        pass


class Sidecar(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.lock, self.calls = threading.RLock(), []
        self.state, self.count, self.capacity, self.allocations = "Scheduled", 0, 1, 0
        self.has_counter, self.allocates_before_a_change = True, False
        self.takes_results = False  # It stands in for the backend too.

    def allocate(self, rooms=1):
        """What Agones' allocator does."""
        with self.lock:
            self.state = "Allocated"
            self.allocations += 1
            self.count += rooms

    def answer(self, method, path, body):
        if (method, path) == ("GET", "/gameserver"):
            annotations = {"agones.dev/last-allocated": str(self.allocations)}
            return {"object_meta": {"annotations": annotations}, "status": {"state": self.state}}
        if method == "POST" and body == b"{}" and path in (*STATES, "/health"):
            self.state = STATES.get(path, self.state)
            return {}
        if path == "/results":
            return {} if self.takes_results else None
        if path != COUNTER or not self.has_counter:
            return None
        if method == "PATCH":
            if self.allocates_before_a_change:
                self.allocates_before_a_change = False
                self.allocate()
            change = {key: int(value) for key, value in json.loads(body).items()}
            self.capacity = change.get("capacity", self.capacity)
            count = change.get("count", self.count) + change.get("countDiff", 0)
            if not 0 <= count <= self.capacity:
                return None
            self.count = count
        return {"name": "rooms", "count": str(self.count), "capacity": str(self.capacity)}


class Agones(ServingCase):
    def setUp(self):
        super().setUp()
        self.sidecar = Sidecar()
        self.addCleanup(self.sidecar.server_close)

    def launch(self, *arguments):
        sidecar = self.sidecar
        env = {"AGONES_SDK_HTTP_PORT": sidecar.server_port, "no_proxy": "127.0.0.1"}
        server = self.serve(*arguments, env=env)
        # The sidecar may start after the server.
        wait_until(lambda: "did not answer" in server.stderr, "a first try")
        sidecar.server_activate()
        threading.Thread(target=sidecar.serve_forever, args=(0.02,)).start()
        self.addCleanup(sidecar.shutdown)
        self.await_rounds(1)
        return server

    def await_rounds(self, count):
        total = self.sidecar.calls.count("/gameserver") + count
        wait_until(lambda: self.sidecar.calls.count("/gameserver") >= total, "the next rounds")

    def await_state(self, state, count):
        wait_until(lambda: (self.sidecar.state, self.sidecar.count) == (state, count), state)

    def assert_stays(self, state, count):
        self.await_rounds(3)
        self.assertEqual((self.sidecar.state, self.sidecar.count), (state, count))

    def test_a_server_is_allocated_while_it_has_rooms_and_then_ready_again(self):
        server = self.launch("--empty-timeout", 0.05, "--agones-wait", 0, "--max-rooms", 9)
        self.assertEqual((self.sidecar.calls[0], self.sidecar.capacity), ("/ready", 9))
        player = self.seat(server.address)
        self.await_state("Allocated", 1)
        self.assert_stays("Allocated", 1)
        player.stop()
        self.await_state("Ready", 0)
        server.stop()
        self.assertIn("/health", self.sidecar.calls)
        self.assertEqual(self.sidecar.calls[-1], "/shutdown")
        self.assertEqual([call for call in self.sidecar.calls if call.startswith("bad")], [])

    def test_an_allocation_stays_counted_until_its_room_has_come_and_gone(self):
        server = self.launch("--empty-timeout", 0.05, "--agones-wait", 600)
        self.sidecar.allocate(2)
        self.assert_stays("Allocated", 2)
        player = self.seat(server.address)
        self.assert_stays("Allocated", 2)
        self.sidecar.allocates_before_a_change = True
        player.stop()
        wait_until(lambda: self.sidecar.allocations == 2, "the room to be subtracted")
        self.assert_stays("Allocated", 2)

    def test_an_allocation_whose_players_never_come_lapses(self):
        server = self.launch("--agones-wait", 0.5, "--agones-idle", "shutdown")
        self.assert_stays("Ready", 0)
        self.sidecar.allocate()
        server.wait()
        self.assertEqual((self.sidecar.state, self.sidecar.count), ("Shutdown", 0))

    def test_a_server_is_not_idle_until_its_results_are_delivered(self):
        if self.serve().stop().http_port is None:
            self.skipTest("this build has no webhook")
        server = self.launch(
            *("--webhook", f"http://127.0.0.1:{self.sidecar.server_port}/results"),
            *("--webhook-key-file", self.write("webhook.key", "k" * 32)),
            *("--empty-timeout", 0.05, "--agones-wait", 0, "--agones-idle", "shutdown"),
        )
        player = self.seat(server.address)
        self.await_state("Allocated", 1)
        player.stop()
        self.await_state("Allocated", 0)
        self.await_rounds(8)
        self.assert_stays("Allocated", 0)
        self.sidecar.takes_results = True
        server.wait()
        self.assertEqual(self.sidecar.state, "Shutdown")

    def test_without_a_counter_an_allocation_is_held_for_its_players(self):
        self.sidecar.has_counter = False
        server = self.launch("--agones-wait", 600)
        self.sidecar.allocate(0)
        self.assert_stays("Allocated", 0)
        self.assertEqual(server.stop().stderr.count("declare a counter"), 1)

    def test_a_server_with_a_stalled_room_goes_on_sending_health(self):
        self.write("stuck", "")
        server = self.launch(
            *("--game", module("stuck"), "--set", "stuck_from=2", "--stall-timeout", 0.2),
            "--step-timeout=0",
        )
        self.start_bots(server.address)
        wait_until(lambda: "stopped ticking" in server.stderr, "the stall to be noticed")
        self.await_rounds(2)
        self.sidecar.calls.clear()
        wait_until(lambda: "/health" in self.sidecar.calls, "health")
