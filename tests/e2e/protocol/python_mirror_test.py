"""The Python mirror must make of a bad network's transcript what the C mirror did."""

from harness import BUILD, Case
from mirror import Mirror
from wire import decode_schema


class Transcripts(Case):
    def test_results_departures_and_views_match_the_c_mirror(self):
        for seed in (1, 6):
            first, *lines = self.call(BUILD / "bin" / "stream_transcript", seed).lines
            mirror = Mirror(decode_schema(bytes.fromhex(first["schema"])))
            for line in lines:
                if "view" in line:
                    self.assertEqual(mirror.view(), line["view"])
                if "datagram" in line:
                    applied = mirror.apply(bytes.fromhex(line["datagram"]))
                    self.assertEqual(
                        (applied, mirror.tick, mirror.exact, sorted(mirror.heard)),
                        (line["result"] == "applied", line["tick"], line["exact"],
                         sorted(line["heard"])),
                    )
                    mirror.heard.clear()
            self.assertTrue(mirror.exact)
            self.assertGreater(mirror.mismatches, 0)
