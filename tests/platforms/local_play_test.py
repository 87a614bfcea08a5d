"""Local play through the shared libraries, on Linux or under Wine."""

from harness import BUILD, Case, module
from wine import WINDOWS, WINE, dll


class LocalPlay(Case):
    def test_a_match_with_fog_verifies_shows_the_seats_view_and_replays(self):
        command = linux = [BUILD / "bin" / "local_player", module("scouts")]
        if WINDOWS:
            command = [*WINE, WINDOWS / "bin" / "local_player.exe", dll("scouts")]
        played, watched = self.call(*command, "match.lsrec").lines
        recording = ("match.lsrec", "--game", module("scouts"), "--json")
        verdict = self.lockstep("verify", *recording).last
        self.assertEqual((verdict["ticks"], verdict["complete"]), (200, True))
        self.assertEqual([played["hash"], watched["hash"]], [verdict["hash"]] * 2)
        self.assertLess(watched["updates"], 20)

        seen = played["view"]["entities"]
        dumped = self.lockstep("dump", *recording, "--tick", 200, "--view", 0).last
        self.assertEqual(seen, dumped["entities"])
        self.assertEqual([one["Scout"]["seat"] for one in seen if "password" in one["Scout"]], [0])
        self.assertLess(len(seen), 4)
        self.assertEqual(self.call(*linux, "again.lsrec").lines[0], played)
