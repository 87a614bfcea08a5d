"""A room dies between recording a tick and sending it. A client that knows nothing of restarts,
and never reconnects, must not be able to tell."""

from client import Client
from harness import Case, module, poll_until

GAME = ("--game", module("interrupted"))


class Handover(Case):
    def until(self, condition):
        return poll_until(self.clients, condition)

    def join(self, **hello):
        client = Client(self.server.port, **hello)
        self.clients.append(client)
        self.until(lambda: client.last("welcome" if hello.get("spectate") else "seated"))
        return client

    def tally(self, client):
        """The Tally of the client's view, if that is exact."""
        return client.mirror.view()["singletons"]["Tally"] if client.mirror.exact else {}

    def setUp(self):
        super().setUp()
        self.server, self.clients = self.serve(*GAME), []

    def test_joins_orders_notices_and_leaves_of_the_lost_tick_each_happen_once(self):
        first = self.join(name="first")
        second, spectator = self.join(name="second"), self.join(spectate=True)
        first.hold(aim=77)
        self.until(lambda: first.held == 1)
        # Going down to none empties pages that the new process has never sent.
        sizes, views = (300, 0, 130, 1), []
        for count, blocks in enumerate(sizes, 1):
            first.order("Rebuild", blocks=blocks)
            for client in self.clients:
                self.until(lambda: self.tally(client).get("orders") == count)
                views.append({"tick": client.mirror.tick, **client.mirror.view()})
                self.assertEqual(len(views[-1]["entities"]), blocks)
            self.assertEqual(first.last_order, count)

        self.clients.remove(second)
        second.send(type="leave")
        self.until(lambda: second.poll() or second.last("bye"))
        self.until(lambda: self.tally(first).get("leaves") == 1)
        self.assertEqual(self.tally(first), {"orders": 4, "joins": 2, "leaves": 1, "aim": 77})
        for client in (first, spectator):
            kinds = [message["type"] for message in client.messages]
            self.assertEqual((kinds.count("welcome"), client.mirror.mismatches), (1, 0))
            notices = [each["notices"] for each in client.messages if each["type"] == "notices"]
            self.assertEqual([int.from_bytes(one["value"], "little") for (one,) in notices],
                             list(sizes))
            client.vanish()

        ended = self.server.stop().wait_for_line(event="room_ended")
        counts = [len(self.server.events(event)) for event in ("room_restarted", "joined")]
        self.assertEqual(counts, [7, 3])
        self.assertFalse(ended["failed"])
        self.assertEqual(len(list(self.folder.glob("recordings/*.lsrec"))), 1)
        self.lockstep("verify", ended["recording"], *GAME, "--require-complete")
        for view in views[::3]:
            dump = self.lockstep("dump", ended["recording"], *GAME, "--tick", view["tick"],
                                 "--view", 0).last
            self.assertEqual({**view, "hash": dump["hash"]}, dump)

    def test_an_order_that_waits_for_its_tick_outlasts_a_restart(self):
        client = self.join()
        layout = next(each for each in client.schema.types if each.name == "Rebuild")
        self.until(lambda: client.mirror.exact)
        # The first kills the room while the second, which is never sent again, is in its queue.
        for sequence, lead in ((1, 15), (2, 30)):
            client.send(type="order", sequence=sequence, tick=client.mirror.tick + lead,
                        id=layout.id, value=layout.pack({"blocks": sequence}))
        self.until(lambda: client.last_order == 2 and self.tally(client).get("orders") == 2)
