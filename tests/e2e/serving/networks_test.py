"""The programs on IPv6, and on a path with a small MTU."""

import http.client
import socket
import unittest

import msgpack
import websocket
from harness import PATIENCE_S
from serving_case import Router, ServingCase


def has_ipv6():
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.bind(("::1", 0))
        return True
    except OSError:
        return False


class Networks(ServingCase):
    def watch_whole_world(self, address, *arguments):
        watch = self.start_watch(address, *arguments)
        watch.wait_for_line(lambda line: line.get("exact") and len(line["entities"]) > 100)
        watch.stop()

    def largest_datagram(self, server, *arguments):
        router = Router(self, server)
        for kind in ([], ["--simulate"]):
            self.watch_whole_world(router.address, *arguments, *kind)
        return max(len(data) for data in router.from_server + [d for _, d in router.from_clients])

    def test_no_datagram_is_over_the_lower_mtu_of_the_two_ends(self):
        usual = self.serve("--game", "arena", "--no-record")
        self.assertIn(self.largest_datagram(usual, "--mtu", 1400), range(1100, 1201))
        wide = self.serve("--game", "arena", "--no-record", "--mtu", 1400)
        self.assertIn(self.largest_datagram(wide), range(1100, 1201))
        self.assertIn(self.largest_datagram(wide, "--mtu", 1400), range(1300, 1401))
        self.assertIn(self.largest_datagram(wide, "--mtu", 600), range(500, 601))

    @unittest.skipUnless(has_ipv6(), "this machine has no IPv6")
    def test_enet_http_and_websocket_on_ipv6(self):
        server = self.serve("--game", "arena", "--no-record", "--bind", "::1")
        self.watch_whole_world(f"[::1]:{server.port}/six", "--lag", 20)
        brief = self.serve("--ticks", 5, "--no-record", "--bind", "::1")
        bots = self.client("bots", f"[::1]:{brief.port}", "--count=2", "--rooms=2")
        self.assertIn("2 bots played", bots.stdout)

        page = http.client.HTTPConnection("::1", server.http_port, timeout=PATIENCE_S)
        self.addCleanup(page.close)
        page.request("GET", "/healthz")
        self.assertEqual(page.getresponse().status, 200)

        authority = f"[::1]:{server.http_port}"
        web = websocket.create_connection(
            f"ws://{authority}/ws",
            subprotocols=["lockstep"],
            origin=f"http://{authority}",
            timeout=PATIENCE_S,
            http_no_proxy=["::1"],
        )
        self.addCleanup(web.shutdown)
        web.send_binary(b"\0" + msgpack.packb({"type": "hello", "protocol": 99}))
        server.wait_for_line(event="refused", address="::1", code="protocol")

    def test_an_ipv6_address_needs_its_brackets(self):
        for address in ("::1", "::1:7777", "fe80::1/main", "[::1", "[::1]7777"):
            self.assertIn("in brackets", self.client("watch", address, status=2).stderr)
