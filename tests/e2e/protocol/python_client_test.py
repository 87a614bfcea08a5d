"""A client that shares no code with the product, only its documents, plays real matches."""

from client import Client
from harness import Case, module, poll_until

WOBBLE = "--game", module("wobble")


class PythonClient(Case):
    def join(self, server, **hello):
        client = Client(server.port, **hello)
        poll_until([client], lambda: client.last("seated"))
        return client

    def view_after(self, client, ticks):
        """The first exact view that is at least this many ticks on, with its tick."""
        mirror = client.mirror
        wanted = mirror.tick + ticks
        poll_until([client], lambda: mirror.exact and mirror.tick >= wanted)
        self.assertEqual(mirror.mismatches, 0)
        return {"tick": mirror.tick, **mirror.view()}

    def assert_views_match_dumps(self, server, client, views, *flags):
        """Ends the match, and returns its recording."""
        client.send(type="leave")
        self.assertEqual(poll_until([client], lambda: client.last("bye"))["code"], "left")
        client.vanish()
        recording = server.stop().wait_for_line(event="room_ended")["recording"]
        for view in views:
            dump = self.lockstep("dump", recording, "--tick", view["tick"], "--view", client.player,
                                 *flags)
            self.assertEqual({**view, "hash": dump.last["hash"]}, dump.last)
        return recording

    def test_flies_a_ship_in_arena(self):
        server = self.serve("--seed", 5, "--set", "drones=0", "--set", "drones_per_player=0")
        client = self.join(server, name="Pythön")
        views = [self.view_after(client, 2)]
        (ship,) = [each for each in views[0]["entities"] if "Ship" in each]
        towards_middle = -1 if ship["Position"]["at"]["x"] > 0 else 1
        client.hold(move_x=towards_middle, move_y=0, fire=True, aim=64)
        poll_until([client], lambda: client.held == 1)
        views += [self.view_after(client, 5) for _ in range(3)]

        entities = {each["id"]: each for each in views[-1]["entities"]}
        flown = entities[ship["id"]]["Position"]["at"]["x"] - ship["Position"]["at"]["x"]
        self.assertGreater(flown * towards_middle, 1)
        self.assertIn(ship["id"], [each["Bullet"]["shooter"] for each in entities.values()
                                   if "Bullet" in each])
        self.assertEqual(views[-1]["seats"][0]["name"], "Pythön")
        self.assert_views_match_dumps(server, client, views)

    def test_commands_an_army_under_fog(self):
        server = self.serve("--game", "armies", "--set", "units=300", "--tick-rate", 20)
        client = self.join(server)
        views = [self.view_after(client, 2)]
        units = [each["id"] for each in views[0]["entities"] if "Unit" in each]
        self.assertTrue(100 < len(units) < 300)
        client.order("Move", units=units[:20], to={"x": 1.5, "y": 2.25})
        poll_until([client], lambda: client.last_order == 1)
        views += [self.view_after(client, 4) for _ in range(2)]
        recording = self.assert_views_match_dumps(server, client, views)
        (order,) = [line for line in self.lockstep("inputs", recording).lines if "order" in line]
        self.assertEqual((order["units"], order["to"]), (units[:20], {"x": 1.5, "y": 2.25}))

    def test_moves_an_interest_area_and_ends_it(self):
        server = self.serve(*WOBBLE, "--set", "dots=420")
        client = self.join(server)
        views = {}
        # The dots drift to the right, so rows are freed and given to other slots all the while.
        for box in (0, 1, 60, 10), (20, 11, 30, 40), None:
            edges = zip(("left", "top", "right", "bottom"), (edge << 16 for edge in box or ()))
            client.send(type="area", area=bool(box), **dict(edges))
            wanted = {y for y in range(3, 39, 3) if not box or box[1] < y < box[3]}
            poll_until([client], lambda: wanted == {
                each["Position"]["y"] for each in self.view_after(client, 1)["entities"]})
            views[box] = self.view_after(client, 20)
        self.assertIn("left", [how for _, how in client.mirror.heard])
        recording = self.assert_views_match_dumps(server, client, [views.pop(None)], *WOBBLE)
        for (left, top, right, bottom), view in views.items():
            whole = self.lockstep("dump", recording, *WOBBLE, "--tick", view["tick"], "--view", 0)
            everyone = whole.last["entities"]
            self.assertEqual(view["entities"], [it for it in everyone if it in view["entities"]])
            self.assertLess(len(view["entities"]), len(everyone) / 3)
            for each in everyone:
                if left < each["Position"]["x"] < right and top < each["Position"]["y"] < bottom:
                    self.assertIn(each, view["entities"])

    def test_returns_to_its_seat_and_goes_on_with_its_orders(self):
        server = self.serve("--game", "life")
        client = self.join(server)
        client.order("Glider", x=0, y=0, course=0)
        poll_until([client], lambda: client.last_order == 1)
        client.vanish()

        client = self.join(server, resume=client.last("seated")["resume"])
        self.assertEqual((client.player, client.last("welcome")["last_order"]), (0, 1))
        client.order("Glider", x=-1000, y=1000, course=2)
        poll_until([client], lambda: client.last_order == 2)
        view = self.view_after(client, 8)
        self.assertEqual(len(view["entities"]), 10)
        self.assertIn("destroyed", [how for _, how in client.mirror.heard])
        self.assert_views_match_dumps(server, client, [view])
