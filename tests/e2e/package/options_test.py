"""The build's options, on a machine that has only the libraries which they should need."""

import os
import shutil
from pathlib import Path

from harness import BUILD, SOURCE, Case
from installed import BUILD_PATIENCE_S

ENGINE = ["libxxhash", "jansson"]
CLIENT = [*ENGINE, "libzstd", "libsodium", "libenet", "msgpack-c", "msgpack"]
SERVER = [*CLIENT, "libuv", "inih", "libwebsockets", "libcurl", "libssl", "ncursesw"]


class Options(Case):
    def reveal(self, name, visible):
        """Copies a module's .pc file, with those that it requires itself."""
        found = self.call("pkg-config", "--variable=pcfiledir", name, status=None)
        if found.status or (visible / f"{name}.pc").exists():
            return
        shutil.copy(Path(found.stdout.strip(), f"{name}.pc"), visible)
        for flag in ("--print-requires", "--print-requires-private"):
            for line in self.call("pkg-config", flag, name).stdout.splitlines():
                self.reveal(line.split()[0], visible)

    def configure(self, modules, *options, status=0):
        visible = self.folder / "pkgconfig"
        visible.mkdir(exist_ok=True)
        for name in modules:
            self.reveal(name, visible)
        return self.call(
            *("cmake", "-S", SOURCE, "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None"),
            *options,
            env={"PKG_CONFIG_LIBDIR": visible, "PKG_CONFIG_PATH": ""},
            status=status,
        )

    def build(self, *arguments):
        jobs = ("--parallel", os.cpu_count())
        self.call("cmake", "--build", "build", *jobs, *arguments, timeout_s=BUILD_PATIENCE_S)

    def libraries(self):
        return {path.name.split(".")[0] for path in (self.folder / "build/lib").iterdir()}

    def test_the_engine_builds_alone_and_each_option_adds_its_part(self):
        self.configure(ENGINE, "-DLOCKSTEP_CLIENT=OFF")
        self.build()
        self.assertEqual(self.libraries(), {"liblockstep"})

        self.configure(CLIENT, "-DLOCKSTEP_CLIENT=ON", "-DLOCKSTEP_PROGRAMS=OFF")
        self.build()
        self.assertEqual(self.libraries(), {"liblockstep", "liblockstep-client"})
        self.call("cmake", "--install", "build", "--prefix", "prefix")
        self.assertFalse((self.folder / "prefix/bin").exists())

        without = ("-DLOCKSTEP_SERVER=OFF", "-DLOCKSTEP_TERMINAL=OFF")
        self.configure(CLIENT, "-DLOCKSTEP_PROGRAMS=ON", *without)
        self.build()
        lockstep = self.folder / "build/bin/lockstep"
        self.call(lockstep, "run", "--bots", 2, "--ticks", 10, "--record", "match.lsrec")
        self.call(BUILD / "bin/lockstep", "verify", "match.lsrec")
        for command in ("serve", "replay"):
            self.assertIn("container", self.call(lockstep, command, status=2).stderr)

    def test_a_missing_library_is_named(self):
        self.assertIn("cannot find libzstd", self.configure(ENGINE, status=1).stderr)

    def test_the_tests_are_skipped_without_cmocka_unless_they_were_asked_for(self):
        self.assertIn("Skipped the tests, which need: cmocka", self.configure(SERVER).stdout)
        refusal = self.configure(SERVER, "-DLOCKSTEP_BUILD_TESTS=ON", status=1)
        self.assertIn("the tests need: cmocka", refusal.stderr)
