"""The installed libraries and headers, pkg-config, the build folder as a package, and the .deb."""

import re
import shutil
import unittest

from harness import BUILD, SOURCE
from installed import Installed

CLIENT_PROGRAM = """
#include <lockstep/client.h>
#include <stdio.h>

int main(void) {
    ls_client_options options = ls_client_defaults();
    ls_error error;
    options.address = "127.0.0.1:no-port";
    options.simulator = LS_SIMULATE;
    if (ls_client_connect(&options, &error))
        return 1;
    puts(ls_client_state_name(LS_CLIENT_CLOSED));
    return error.status != LS_ERROR_INVALID;
}
"""

CLIENT_PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(user CXX)
find_package(Lockstep 1.0 REQUIRED)
add_executable(user client.cpp)
target_link_libraries(user PRIVATE Lockstep::client)
"""


class Package(Installed):
    def declared(self, *headers):
        text = "".join((self.prefix / "include/lockstep" / name).read_text() for name in headers)
        return set(re.findall(r"^LS_API [^;(]*?(\w+)\(", text, re.M))

    def exported(self, library):
        table = self.call("nm", "-D", "--defined-only", self.libraries / library).stdout
        return {line.split()[-1] for line in table.splitlines()}

    def test_the_libraries_export_what_the_headers_declare_and_no_more(self):
        engine = self.declared("common.h", "executor.h", "inputs.h", "world.h")
        self.assertIn("ls_world_step", engine)
        self.assertEqual(self.exported("liblockstep.so"), engine)
        client = self.declared("common.h", "client.h", "local.h", "bindings.h")
        self.assertEqual(self.exported("liblockstep-client.so"), client)

    def test_a_static_library_keeps_to_its_prefix_and_reaches_the_heap_through_the_hooks(self):
        for library in ("liblockstep.a", "liblockstep-client.a"):
            table = self.call("nm", "-A", "-g", self.libraries / library).stdout
            defined = re.findall(r" [A-TV-Z] (\S+)$", table, re.M)
            self.assertEqual([name for name in defined if not name.startswith("ls_")], [])
            # A name lookup may outlive its client, and the embedder's heap with it. `binary` and
            # `instructions` free what the demangler and getline took from the C library.
            users = re.findall(r":(\w+)\.c\.o: +U (?:free|[mc]alloc|realloc|strdup)$", table, re.M)
            self.assertEqual(set(users) - {"lookup", "binary", "instructions"}, {"memory"})

    def test_the_engine_needs_no_network_library(self):
        needed = self.call("readelf", "-d", self.libraries / "liblockstep.so").stdout
        self.assertIn("libxxhash", needed)
        self.assertNotRegex(needed, "enet|libuv|websockets|sodium")

    def test_each_header_stands_alone_in_c_and_cpp(self):
        for compiler in ("cc -x c -std=c11", "c++ -x c++ -std=c++17"):
            self.shell(
                "for header in prefix/include/lockstep/*.h; do echo \"#include <${header#*e/}>\" |"
                f" {compiler} -Iprefix/include -Wall -Wextra -Wconversion -Werror -fsyntax-only -;"
                " done"
            )

    def test_programs_link_through_pkg_config(self):
        self.write("client.c", CLIENT_PROGRAM)
        self.env["LD_LIBRARY_PATH"] = self.libraries
        self.shell("""
            cc client.c $(pkg-config --cflags --libs lockstep-client) -o client
            ./client
            lockstep new g
            cc -shared g/game.c $(pkg-config --cflags --libs lockstep-game) -o g.so
            cc g/game_test.c $(pkg-config --cflags --libs lockstep) -o engine
            ./engine g.so
        """)
        version = self.shell("pkg-config --modversion lockstep").stdout.strip()
        self.assertIn(version, self.shell("lockstep --version").stdout.split())

    def test_programs_link_the_static_libraries(self):
        self.write("client.cpp", CLIENT_PROGRAM)
        self.write("CMakeLists.txt", CLIENT_PROJECT.replace("::client", "::client_static"))
        self.shell("""
            rm -r "$PKG_CONFIG_PATH"/../*.so.1
            cmake -B build; cmake --build build; build/user
            rm "$PKG_CONFIG_PATH"/../*.so*
            lockstep new g
            cc -shared g/game.c $(pkg-config --cflags --libs lockstep-game) -o g.so
            cc g/game_test.c $(pkg-config --static --cflags --libs lockstep) -o engine
            ./engine g.so
        """)
        symbols = self.call("nm", "build/user").stdout.split()
        self.assertIn("ls_session_create", symbols)
        self.assertNotIn("ls_room_create", symbols)  # It names nothing of local play.
        self.assertIn("ls_world_step", symbols)
        self.assertNotIn("ls_predictor_create", symbols)
        self.write("client.cpp", CLIENT_PROGRAM.replace("LS_SIMULATE", "NULL"))
        self.shell("cmake --build build --clean-first")
        self.assertNotIn("ls_world_step", self.call("nm", "build/user").stdout.split())

    def test_the_installed_card_game_builds_and_plays(self):
        played = self.shell("""
            cmake -S prefix/share/doc/lockstep/examples/cards -B build; cmake --build build
            build/cards_embedder build/cards.so
        """)
        self.assertIn("replayed", played.stdout)

    def test_the_installed_platformer_builds_with_its_data(self):
        played = self.shell("""
            cmake -S prefix/share/doc/lockstep/examples/platformer -B build; cmake --build build
            lockstep run --game build/platformer.so --bots 2 --ticks 60
        """)
        self.assertIn("platformer: 60 ticks", played.stdout)

    def test_a_cpp_client_links_through_cmake(self):
        self.write("client.cpp", CLIENT_PROGRAM)
        self.write("CMakeLists.txt", CLIENT_PROJECT)
        self.shell("cmake -B build; cmake --build build; build/user")

    def test_the_steps_that_new_prints_work_from_a_build_folder(self):
        shutil.rmtree(self.prefix)
        printed = self.lockstep("new", "it's a test").stdout
        steps = [line for line in printed.splitlines() if line.startswith("  ")]
        self.assertIn(" serve ", steps.pop())
        # The helper must undo a project's -ffast-math, or the loader would refuse the module.
        self.env["CFLAGS"] = "-ffast-math"
        self.assertIn("100% tests passed", self.shell("\n".join(steps)).stdout)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs Debian's tools")
    def test_the_deb_holds_the_package_and_names_its_dependencies(self):
        self.shell(f"cpack --config '{BUILD}/CPackConfig.cmake' -B . && dpkg -x lockstep_*.deb deb")
        depends = self.shell("dpkg -f lockstep_*.deb Depends").stdout
        for library in ("libenet", "libsodium", "libxxhash"):
            self.assertIn(library, depends)
        suggests = self.shell("dpkg -f lockstep_*.deb Suggests").stdout
        for tool in ("cmake", "binutils", "wasi-libc"):
            self.assertIn(tool, suggests)
        held, installed = (
            {path.name for path in root.rglob("*") if path.is_file()}
            for root in (self.folder / "deb", self.prefix)
        )
        self.assertEqual(held, installed)
        self.shell("deb/usr/bin/lockstep run --ticks 10; deb/usr/bin/lockstep-client --version")

    def test_the_javascript_library_is_installed_whole(self):
        library = {path.name for path in (SOURCE / "client/web/lib").iterdir()}
        installed = {path.name for path in (self.prefix / "share/lockstep/js").iterdir()}
        self.assertEqual(installed, library | {"package.json"})

    def test_no_installed_text_names_the_checkout(self):
        self.call("grep", "-rIlF", SOURCE, self.prefix, status=1)
