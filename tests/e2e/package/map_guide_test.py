"""Follows docs/make-a-map.md outside the checkout, with only the installed package."""

import json

from installed import Installed, console_command, guide_blocks

PAGE = "make-a-map.md"
FILES = ("--game=skirmish", "--data=Map=harbour.tmj")


class MapGuide(Installed):
    def check_the_message(self, message):
        sheet = (self.folder / "units.csv").read_text()
        self.write("wrong/units.csv", sheet.replace("7,5", "fast"))
        refused = self.lockstep("data", *FILES, "--data=Units=wrong/units.csv", status=2)
        self.assertIn(message, refused.stderr)

    def check_the_hosted_match(self):
        """On free ports, and at a tick rate that makes it quick."""
        server = self.serve(*console_command("lockstep serve", PAGE)[2:],
                            "--tick-rate=500", "--ticks=300", program=self.prefix / "bin/lockstep")
        played = self.shell(f"lockstep-client bots {server.address} --json").last
        self.assertEqual((played["connected"], played["view_mismatches"]), (1, 0))
        recording = server.wait_for_line(event="room_ended")["recording"]
        self.assertEqual(self.data_of(recording), self.data_of("trial.lsrec"))

    def data_of(self, *source):
        return json.loads(self.lockstep("data", *source).stdout)

    def test_from_a_map_and_a_spreadsheet_to_a_played_match(self):
        home = self.env["HOME"] = self.folder
        (home / ".local").symlink_to(self.prefix)
        for kind, text in guide_blocks(PAGE):
            if kind == "sh":
                self.shell(text)
                self.folder = home / "harbour"
            elif kind == "csv":
                self.write("units.csv", text)
            elif kind == "cmake":
                self.write("CMakeLists.txt", text)
            elif kind == "text":
                self.check_the_message(text)
            elif kind == "console":
                self.check_the_hosted_match()

        data = self.data_of("trial.lsrec")
        self.assertEqual((data["Map"]["width"], data["Units"]["rows"][1]["speed"]), (31, 7.5))
        self.assertEqual(self.data_of("--game=build/harbour.so"), data)
        result = self.lockstep("info", "trial.lsrec", "--json").last["result"]
        self.assertGreater(min(sum(result["goals"]), *result["kills"]), 0)
        own = self.lockstep("run", "--game=build/harbour.so", "--ticks=9000", "--json").last
        self.assertEqual(own["result"], result)
