"""`./dev demo` on a terminal, with this build's programs in place of its own."""

import re
import shutil
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from harness import CLIENT, SOURCE, Case, wait_until
from pseudo_terminal import Terminal


class Demo(Case):
    def start_demo(self, has_toolchain):
        shutil.copy(SOURCE / "dev", self.folder)
        shutil.copytree(SOURCE / "scripts", self.folder / "scripts")
        with open(self.folder / "scripts/common.sh", "a") as common:
            common.write("need() { :; }\nbuild() { :; }\n")
            common.write(f"have() {{ {'true' if has_toolchain else 'false'}; }}\n")
        # A WebAssembly build that never ends.
        (self.folder / "scripts/cross.sh").write_text("#!/bin/sh\nsleep 600 & echo $! >pid; wait\n")
        (self.folder / "build/demo").mkdir(parents=True)
        (self.folder / "build/demo/bin").symlink_to(CLIENT.parent)
        terminal = Terminal([self.folder / "dev", "demo"], {})
        self.addCleanup(terminal.close)
        terminal.expect("Press Ctrl-C")
        return terminal

    def test_it_builds_for_the_page_while_it_runs_and_no_longer(self):
        terminal, pid = self.start_demo(has_toolchain=True), self.folder / "pid"
        terminal.until(lambda: pid.exists() and pid.read_text().endswith("\n"), "the build")
        command = Path(f"/proc/{int(pid.read_text())}/cmdline")
        self.assertTrue(command.read_bytes())
        self.assertNotIn(b"./dev cross wasm", terminal.output)
        terminal.type("\x03")
        terminal.wait()

        def has_ended():
            try:
                return not command.read_bytes()
            except OSError:
                return True

        wait_until(has_ended, "the end of the build")

    def test_it_prints_an_address_runs_until_ctrl_c_and_verifies(self):
        terminal = self.start_demo(has_toolchain=False)
        self.assertIn(b"./dev cross wasm", terminal.output)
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
