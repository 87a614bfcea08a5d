"""Local play through the shared libraries, on Linux or under Wine."""

from harness import BUILD, Case, module
from wine import WINDOWS, WINE, dll


class LocalPlay(Case):
    def test_a_match_with_fog_verifies_shows_the_seats_view_and_replays(self):
        command = linux = [BUILD / "bin" / "local_player", module("skirmish")]
        if WINDOWS:
            command = [*WINE, WINDOWS / "bin" / "local_player.exe", dll("skirmish")]
        played, watched = self.call(*command, "match.lsrec").lines
        verdict = self.lockstep("verify", "match.lsrec", "--json").last
        self.assertEqual((verdict["ticks"], verdict["complete"]), (200, True))
        self.assertEqual([played["hash"], watched["hash"]], [verdict["hash"]] * 2)
        self.assertLess(watched["updates"], 20)

        seat, everything = (
            self.lockstep("dump", "match.lsrec", "--tick", 200, *view, "--json").last
            for view in (("--view", 0), ())
        )
        self.assertEqual(played["view"]["entities"], seat["entities"])
        self.assertLess(len(seat["entities"]), len(everything["entities"]))
        self.assertEqual(self.call(*linux, "again.lsrec").lines[0], played)
