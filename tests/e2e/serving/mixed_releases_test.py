"""A client library and an engine library from different releases do not share a world."""

import re
import signal
import sys

from harness import BUILD, SOURCE, Case, module

ENGINE = BUILD / "lib/liblockstep.so"
CALL = """import ctypes, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
world = ctypes.create_string_buffer(bytes.fromhex(sys.argv[3]), 16)
ctypes.CDLL(sys.argv[1])[sys.argv[2]](world)
"""


class MixedReleases(Case):
    def borrow(self, engine):
        server = self.serve("--game", "arena")
        return self.call(BUILD / "bin/world_borrower", server.address, module("arena"), engine)

    def test_the_libraries_of_one_release_share_a_world(self):
        borrower = self.borrow(ENGINE)
        self.assertGreater(borrower.last["client"], 0)
        self.assertEqual((borrower.last["engine"], borrower.stderr), (borrower.last["client"], ""))
        self.assertIn(borrower.last["version"], self.lockstep("--version").stdout)

    def test_the_client_library_keeps_its_world_from_another_release_and_plays_on(self):
        for release, source in [
            ("9.8.7", 'const char *ls_version(void) { return "9.8.7"; }'),
            ("1.0.0", "void ls_world_create(void) {}"),
        ]:
            with self.subTest(release):
                self.call("cc", "-shared", "-fPIC", self.write("engine.c", source), "-o", "e.so")
                borrower = self.borrow(self.folder / "e.so")
                self.assertEqual(borrower.last["engine"], -1)
                self.assertGreater(borrower.last["client"], 0)
                self.assertIn(f"the engine library of release {release}", borrower.stderr)

    def refusal(self, function, start):
        command = (sys.executable, "-S", "-c", CALL, ENGINE, function, start.hex())
        return self.call(*command, status=-signal.SIGABRT).stderr

    def test_every_engine_function_refuses_a_world_of_another_release(self):
        headers = "".join(it.read_text() for it in (SOURCE / "shared/include/lockstep").glob("*.h"))
        functions = re.findall(r"^LS_API [^;(]*?(\w+)\((?:const )?ls_world \*", headers, re.M)
        self.assertGreater(len(functions), 30)
        for function in functions:
            with self.subTest(f"{function} must start with ls_require_own_release"):
                self.assertIn("a world of release 9.8.7;", self.refusal(function, b"ls9.8.7"))
        pointer = (0x7F0012345670).to_bytes(8, sys.byteorder)
        self.assertIn("a world of release 1.0.0;", self.refusal("ls_world_tick", pointer))
