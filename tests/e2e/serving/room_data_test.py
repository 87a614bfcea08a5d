"""Each room's own data: from the admin API to its clients, its recording and a restart."""

import json

from harness import module
from serving_case import ADMIN, ADMIN_TOKEN, ServingCase, request

GAME = ("--game", module("depot"))


def units(health):
    return f"name,weapon,health,speed,price,flies\nOgre,rocket,{health},1,1,no\n"


class RoomData(ServingCase):
    def health_in(self, server, room, *flags):
        watcher = self.start_watch(f"{server.address}/{room}", *flags)
        seen = watcher.wait_for_line(lambda line: line.get("entities"))
        return seen["entities"][0]["Unit"]["health"]

    def test_a_room_takes_its_own_data_and_the_servers_for_the_rest(self):
        self.write("units.csv", units(11))
        server = self.serve(*GAME, "--data", "units.csv", "--allow-simulating", env=ADMIN)
        large = {"floor": [300] * 100000, "markers": [{}]}
        self.admin(server, "", {"name": "text", "data": {"units": units(22)}}, 201)
        self.admin(server, "", {"name": "json", "data": {"Map": large}}, 201)
        self.admin(server, "", {"name": "plain"}, 201)
        rooms = ("text", "json", "plain", "main")
        self.assertEqual([self.health_in(server, room) for room in rooms], [22, 11, 11, 11])
        self.assertEqual(self.health_in(server, "text", "--simulate", *GAME), 22)

        self.admin(server, "/json/end", {})
        ended = server.wait_for_line(event="room_ended", room="json")
        self.assert_verifies(ended, *GAME)
        recorded = self.lockstep("data", ended["recording"], "--type", "Map").last
        self.assertEqual(recorded["floor"], large["floor"])
        replay = self.serve(ended["recording"], *GAME, command="replay")
        self.assertGreater(self.web_client(replay).hello()["data_size"], 200000)

    def test_a_path_in_a_change_of_settings_is_tried_on_the_rooms_own_values(self):
        server = self.serve(*GAME, env=ADMIN)
        self.admin(server, "", {"name": "a", "settings": {"units": [{}, {}]}}, 201)
        self.admin(server, "/a/settings", {"units[2]": {}, "pair[1]": 4})
        before = self.admin(server, "/a/settings")
        self.assertEqual((len(before["units"]), before["pair"]), (3, [0, 4]))
        self.admin(server, "/a/settings", {"pair[0]": 5, "units[3]": {}}, 400)
        self.assertEqual(self.admin(server, "/a/settings"), before)

    def test_a_reload_reads_the_files_again_for_new_rooms(self):
        self.write("units.csv", units(11))
        server = self.serve(*GAME, "--data", "units.csv", env=ADMIN)
        self.assertEqual(self.health_in(server, "old"), 11)
        for health, status in (("many", 409), (33, 200)):
            self.write("units.csv", units(health))
            self.reload(server, status)
        self.assertEqual([self.health_in(server, room) for room in ("old", "new")], [11, 33])

    def test_bad_data_opens_no_room(self):
        server = self.serve(*GAME, env=ADMIN)
        for data, words in (
            ({"Units": units("x")}, "data: Units: row 2, column C (`health`)"),
            ({"Unit": []}, "no data type named `Unit`"),
            ({"Units": 3}, "Units: give the file's text as a string, or its JSON"),
            ([], "must be an object"),
        ):
            answer = self.admin(server, "", {"name": "bad", "data": data}, 400)
            self.assertIn(words, answer["error"])
        self.assertIn("not valid JSON", self.admin(server, "", b"{]", 400)["error"])
        self.assertEqual(self.admin(server, "")["rooms"], [])
        claim = {"Content-Length": str(1 << 20)}
        self.assertEqual(request(server, "/admin/rooms", b"", headers=claim).status, 413)
        claim = {"Content-Length": str((128 << 20) + 1)}
        refusal = request(server, "/admin/rooms", b"", token=ADMIN_TOKEN, headers=claim)
        self.assertEqual(refusal.status, 413, json.loads(refusal.data))

    def test_a_resumed_room_keeps_its_data_whatever_the_new_server_has(self):
        server = self.serve(*GAME, env=ADMIN)
        self.admin(server, "", {"name": "own", "data": {"Units": units(22)}}, 201)
        self.assertEqual(self.health_in(server, "own"), 22)
        self.await_tick(server, 5, "own")
        server.kill()
        server = self.serve(*GAME, "--resume", "--spectator-delay", 0.1, env=ADMIN)
        server.wait_for_line(event="room_resumed")
        self.assertEqual(self.health_in(server, "own", "--spectate"), 22)
        self.assertEqual(self.health_in(server, "fresh"), 80)

    def test_a_client_that_has_no_zstd_fetches_plain_bytes_and_never_the_hidden_ones(self):
        self.write("secrets.json", json.dumps([int.from_bytes(b"TOPSECRT", "little")]))
        server = self.serve(*GAME, "--data", "secrets.json")
        client = self.web_client(server)
        size = client.hello()["data_size"]
        client.send("fetch", **{"from": 2})
        data = client.expect("data")["data"]
        self.assertEqual((len(data), data[:3]), (size - 2, bytes([2, 0, 16])))
        self.assertIn(b"Scout", data)
        self.assertNotIn(b"TOPSECRT", data)
        client = self.web_client(server)
        client.hello()
        client.send("fetch", **{"from": size + 1})
        self.assertEqual(client.expect("bye")["code"], "malformed")
        refusal = self.refused(server.address, "--simulate", *GAME)
        self.assertIn("hidden state", refusal)
