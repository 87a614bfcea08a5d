"""`./dev demo` on a terminal, with this build's programs in place of its own."""

import re
import shutil
from urllib.request import ProxyHandler, build_opener

from harness import CLIENT, SOURCE, Case
from terminal_test import Terminal


class Demo(Case):
    def test_it_prints_an_address_runs_until_ctrl_c_and_verifies(self):
        shutil.copy(SOURCE / "dev", self.folder)
        shutil.copytree(SOURCE / "scripts", self.folder / "scripts")
        with open(self.folder / "scripts/common.sh", "a") as common:
            common.write("need() { :; }\nbuild() { :; }\n")
        (self.folder / "build/demo").mkdir(parents=True)
        (self.folder / "build/demo/bin").symlink_to(CLIENT.parent)
        terminal = Terminal([self.folder / "dev", "demo"], {})
        self.addCleanup(terminal.close)
        terminal.expect("Press Ctrl-C")
        address = re.search(r"http://127\.0\.0\.1:\d+/", terminal.output.decode())[0]
        browser = build_opener(ProxyHandler({}))

        def fetch(path):
            with browser.open(address + path) as response:
                return response.read().decode()

        self.assertIn("<canvas", fetch(""))
        terminal.until(lambda: re.search(r'"tick": ?\d\d', fetch("api/rooms")), "ten ticks")
        terminal.type("\x03")
        self.assertEqual(terminal.wait(), 0, terminal.output)
        self.assertRegex(terminal.output, rb"(?s)with the hash (\w{16}).*: ok, \d+ ticks, hash \1")
