"""What tests of a running server share: its routes, its processes, and peers for it that do not
use the client library."""

import base64
import contextlib
import hmac
import http.client
import json
import resource
import select
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import enet
import msgpack
import websocket
from harness import CLIENT, PATIENCE_S, Case, wait_until

ADMIN_TOKEN = "an admin token for tests"
ADMIN = {"LOCKSTEP_ADMIN_TOKEN": ADMIN_TOKEN}


def request(server, path, body=None, method=None, token=None, headers=None):
    """The response, with its body read into `.data`."""
    connection = http.client.HTTPConnection("127.0.0.1", server.http_port, timeout=PATIENCE_S)
    headers = {**(headers or {}), **({"Authorization": f"Bearer {token}"} if token else {})}
    data = body if isinstance(body, (bytes, type(None))) else json.dumps(body)
    try:
        connection.request(method or ("GET" if body is None else "POST"), path, data, headers)
        response = connection.getresponse()
        response.data = response.read()
        return response
    finally:
        connection.close()


def children_of(server):
    """The ids of the server's child processes, dead or alive."""
    children = []
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # It has just ended.
            if int((path / "stat").read_text().rpartition(")")[2].split()[1]) == server.pid:
                children.append(int(path.name))
    return children


def process_of(server, match):
    """The id of the living process that runs this match, or None."""
    for child in children_of(server):
        with contextlib.suppress(OSError):
            if match.encode() in Path(f"/proc/{child}/cmdline").read_bytes():
                return child
    return None


def metric(server, name):
    lines = request(server, "/metrics").data.decode().splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"lockstep_{name} "))


class ServingCase(Case):
    def admin(self, server, path, body=None, status=200):
        response = request(server, f"/admin/rooms{path}", body, token=ADMIN_TOKEN)
        self.assertEqual(response.status, status, response.data)
        return json.loads(response.data)

    def open_room(self, server, name, players=0, **settings):
        """With no players to wait for, it starts at once."""
        plan = {"name": name, "players": players, **({"settings": settings} if settings else {})}
        return self.admin(server, "", plan, 201)

    def reload(self, server, status=200):
        response = request(server, "/admin/reload", {}, token=ADMIN_TOKEN)
        self.assertEqual(response.status, status, response.data)
        return json.loads(response.data)

    def health(self, server):
        response = request(server, "/healthz")
        self.assertEqual(response.status, 200)
        return json.loads(response.data)

    def room(self, server, name="main"):
        return next((room for room in self.admin(server, "")["rooms"] if room["name"] == name), {})

    def room_process(self, server, name="main"):
        match = wait_until(lambda: self.room(server, name), "the room")["match"]
        return wait_until(lambda: process_of(server, match), "the room's process")

    def await_tick(self, server, tick, name="main"):
        wait_until(lambda: self.room(server, name).get("tick", -1) >= tick, f"tick {tick}")

    def start_bots(self, address, *arguments, **options):
        return self.start(CLIENT, "bots", address, "--json", *arguments, **options)

    def start_watch(self, address, *arguments):
        return self.start(CLIENT, "watch", address, "--json", *arguments)

    def seat(self, address):
        """A client that knows it is playing. The event `joined` comes before it does."""
        watch = self.start_watch(address)
        watch.wait_for_line(lambda line: line["tick"] >= 1)
        return watch

    def refused(self, address, *arguments):
        """What a client that is turned away prints."""
        return self.client("watch", address, *arguments, status=1).stderr

    def assert_verifies(self, ended, *arguments):
        verdict = self.lockstep("verify", ended["recording"], "--json", *arguments).last
        self.assertEqual(
            (verdict["ok"], verdict["complete"], verdict["ticks"], verdict["hash"]),
            (True, True, ended["ticks"], ended["hash"]),
        )

    def assert_view(self, seen, ended):
        """The line that `watch` printed is what the recording says that player could see."""
        flags = ("--tick", seen["tick"], "--view", seen["player"], "--json")
        dumped = self.lockstep("dump", ended["recording"], *flags).last
        self.assertEqual(seen["entities"], dumped["entities"])

    def make_certificate(self):
        """Writes cert.pem and key.pem, for 127.0.0.1."""
        self.call(
            *"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(),
            *"-keyout key.pem -out cert.pem -subj /CN=test".split(),
            *("-addext", "subjectAltName=IP:127.0.0.1"),
        )

    def assert_each_order_applied_once(self, payers, ended, *game):
        """For players of `ledger` that are the program `payer`."""
        world = self.lockstep("dump", ended["recording"], "--tick", ended["ticks"], *game).last
        receipts = [row["Receipt"] for row in world["entities"]]
        script = self.lockstep("inputs", ended["recording"]).lines
        self.assertEqual(sum("join" in line for line in script), len(payers))
        for payer in payers:
            seen = payer.wait().lines
            (seat,) = {line["player"] for line in seen}
            ticks = [line["tick"] for line in seen]
            self.assertEqual(ticks, sorted(ticks))
            paid = [receipt["amount"] for receipt in receipts if receipt["player"] == seat]
            self.assertEqual(paid, list(range(1, len(paid) + 1)))
            self.assertGreaterEqual(len(paid), seen[-1]["applied"])
            orders = [line for line in script if "order" in line and line["player"] == seat]
            self.assertEqual([order["amount"] for order in orders], paid)

    def fill_disk(self, server, recording):
        """Lets the room's recording grow no further, and returns a function that undoes that."""
        room = self.room_process(server)
        usual = resource.prlimit(room, resource.RLIMIT_FSIZE)
        resource.prlimit(room, resource.RLIMIT_FSIZE, (recording.stat().st_size, usual[1]))
        return lambda: resource.prlimit(room, resource.RLIMIT_FSIZE, usual)

    def web_client(self, server, **options):
        client = WebClient(server, **options)
        self.addCleanup(client.socket.shutdown)
        return client


class WebClient:
    """Control messages over a WebSocket."""

    def __init__(self, server, path="/ws", scheme="ws", **options):
        self.socket = websocket.create_connection(
            f"{scheme}://127.0.0.1:{server.http_port}{path}",
            subprotocols=["lockstep"],
            timeout=PATIENCE_S,
            http_no_proxy=["127.0.0.1"],
            **options,
        )

    def send(self, kind, **members):
        self.socket.send_binary(b"\0" + msgpack.packb({"type": kind, **members}))

    def hello(self, **members):
        """Returns the server's answer."""
        self.send("hello", **{"protocol": 1, **members})
        return self.expect("welcome", "bye")

    def expect(self, *kinds):
        while frame := self.socket.recv():
            if frame[0] == 0 and (message := msgpack.unpackb(frame[1:]))["type"] in kinds:
                return message
        raise AssertionError(f"closed before any of {kinds}")

    def close_status(self):
        while True:
            opcode, data = self.socket.recv_data()
            if opcode == websocket.ABNF.OPCODE_CLOSE:
                return int.from_bytes(data[:2], "big")


class Receiver(ThreadingHTTPServer):
    """A webhook's other end. It keeps `posts`, and answers `status` while `answers` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status = self.server.status
            self.server.posts.append((self.headers, body))
            self.server.answers.wait()
            self.send_response(status)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    def __init__(self, case, status=200, tls=None):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.status, self.posts, self.answers = status, [], threading.Event()
        self.answers.set()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/results"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()
        for step in (self.server_close, self.shutdown, self.answers.set):
            case.addCleanup(step)

    def await_signed_post(self, key, count=1):
        """That post's headers and JSON, once its signature and its time have been checked."""
        wait_until(lambda: len(self.posts) >= count, f"post {count}")
        headers, body = self.posts[count - 1]
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signature = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
        assert headers["webhook-signature"] == f"v1,{signature}", headers
        assert abs(int(headers["webhook-timestamp"]) - time.time()) < 300, headers
        return headers, json.loads(body)


class BareEnet:
    """An ENet connection that knows nothing of the cipher."""

    def __init__(self, server):
        self.host = enet.Host(None, 1, 2, 0, 0)
        self.peer = self.host.connect(enet.Address(b"127.0.0.1", server.port), 2)
        self.received = []
        self._await(enet.EVENT_TYPE_CONNECT)

    def _await(self, kind):
        def happened():
            event = self.host.service(5)
            if event.type == enet.EVENT_TYPE_RECEIVE:
                self.received.append(event.packet.data)
            return event.type == kind

        wait_until(happened, f"the ENet event {kind}")

    def send(self, data):
        self.peer.send(0, enet.Packet(data, enet.PACKET_FLAG_RELIABLE))

    def await_answer(self):
        self._await(enet.EVENT_TYPE_RECEIVE)

    def await_disconnect(self):
        self._await(enet.EVENT_TYPE_DISCONNECT)
        return b"".join(self.received)


class Router:
    """Forwards datagrams between clients and a server, as a NAT does, and keeps a copy."""

    def __init__(self, case, server):
        self.server = ("127.0.0.1", server.port)
        self.front = self._socket()
        self.address = f"127.0.0.1:{self.front.getsockname()[1]}"
        self.outward = {}  # For each client, the socket that speaks for it.
        self.cut_off = set()
        self.from_clients, self.from_server = [], []
        self.running = True
        self.thread = threading.Thread(target=self._run)
        self.thread.start()
        case.addCleanup(self._close)

    @staticmethod
    def _socket():
        made = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        made.bind(("127.0.0.1", 0))
        return made

    def cut(self):
        """Drops all of the present connections' traffic. New ones get through."""
        self.cut_off = set(self.outward)

    def repeat_all(self):
        for client, data in list(self.from_clients):
            self.outward[client].sendto(data, self.server)

    def _run(self):
        while self.running:
            for ready in select.select([self.front, *self.outward.values()], [], [], 0.05)[0]:
                data, sender = ready.recvfrom(4096)
                if ready is self.front and sender not in self.cut_off:
                    if sender not in self.outward:
                        self.outward[sender] = self._socket()
                    self.from_clients.append((sender, data))
                    self.outward[sender].sendto(data, self.server)
                for client, outward in self.outward.items():
                    if ready is outward and client not in self.cut_off:
                        self.from_server.append(data)
                        self.front.sendto(data, client)

    def _close(self):
        self.running = False
        self.thread.join()
        for opened in (self.front, *self.outward.values()):
            opened.close()
