"""An embedder with its own allocator and event loop, on Linux or under Wine."""

from harness import BUILD, Case, module
from wine import WINDOWS, WINE, dll


class Embedding(Case):
    def test_every_block_of_a_match_comes_from_the_hooks_and_goes_back(self):
        server = self.serve("--game", "arena", "--players", 2, "--ticks", 90, "--tick-rate", 60,
                            "--allow-simulating")
        if WINDOWS:
            command = [*WINE, WINDOWS / "bin" / "hooked_client.exe", server.address, dll("arena")]
        else:
            command = [BUILD / "bin" / "hooked_client", server.address, module("arena")]
        played = self.call(*command).last
        self.assertEqual((played["tick"], played["leaked"]), (90, 0))
        self.assertGreater(played["blocks"], 100)
        self.assertGreater(played["wakes"], 0)
