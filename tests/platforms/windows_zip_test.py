"""The Windows .zip, as someone who has only that file uses it."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import exports
from harness import BUILD, SOURCE, Case
from wine import WINDOWS, WINE, dll

TOOLS = "x86_64-w64-mingw32"
BUILD_PATIENCE_S = 550
# Without WINEPATH, which names the build folder's DLLs.
BARE_WINE = [word for word in WINE if not word.startswith("WINEPATH=")]
SYSTEM_DLLS = r"(kernel32|msvcrt|advapi32|ws2_32|winmm|api-ms-win-core-[-\w]+)\.dll"

STATIC_PROJECT = f"""
cmake_minimum_required(VERSION 3.21)
project(user C)
find_package(Lockstep REQUIRED)
add_executable(user "{SOURCE}/tests/platforms/hooked_client.c")
target_include_directories(user PRIVATE "{SOURCE}/tests")
target_link_libraries(user PRIVATE Lockstep::client_static Lockstep::engine_static -static)
add_library(plugin SHARED plugin.c)
target_link_libraries(plugin PRIVATE Lockstep::client_static -static)
"""
PLUGIN = """
#include <lockstep/client.h>
__declspec(dllexport) void *plugin_connect(void) { return ls_client_connect(NULL, NULL); }
"""


class Zip(Case):
    @classmethod
    def setUpClass(cls):
        folder = Path(tempfile.mkdtemp(prefix="lockstep-test-"))
        cls.addClassCleanup(shutil.rmtree, folder)
        subprocess.run(["cpack", "--config", WINDOWS / "CPackConfig.cmake", "-B", folder],
                       check=True, stdout=subprocess.DEVNULL)
        (archive,) = folder.glob("lockstep-*-windows.zip")
        shutil.unpack_archive(archive, folder / "unpacked here")
        (cls.prefix,) = (folder / "unpacked here").iterdir()

    def unpacked(self, *arguments, **options):
        return self.call(*BARE_WINE, self.prefix / "bin" / "lockstep.exe", *arguments, **options)

    def build(self, project):
        self.call("cmake", "-S", project, "-B", "build", "-G", "Ninja",
                  "-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_SYSTEM_PROCESSOR=AMD64",
                  f"-DCMAKE_C_COMPILER={TOOLS}-gcc-posix",
                  f"-DCMAKE_PREFIX_PATH={self.prefix}", "-DCMAKE_C_FLAGS=-Werror",
                  f"-DCMAKE_CROSSCOMPILING_EMULATOR={';'.join(BARE_WINE)}")
        self.call("cmake", "--build", "build", timeout_s=BUILD_PATIENCE_S)

    def test_the_dlls_export_what_the_headers_declare_and_no_more(self):
        self.assertIn("ls_client_socket", exports.exported(self.prefix / "bin/lockstep-client.dll"))
        self.assertEqual(list(exports.faults(self.prefix)), [])
        self.assertEqual(exports.exported(dll("arena")), {"ls_game_module"})

    def test_nothing_needs_a_dll_that_windows_lacks(self):
        files = list((self.prefix / "bin").iterdir())
        self.assertEqual(len(files), 4)
        for path in (*files, dll("arena")):
            table = self.call(f"{TOOLS}-objdump", "-p", path).stdout
            for name in re.findall(r"DLL Name: (\S+)", table):
                self.assertRegex(name.lower(), SYSTEM_DLLS, path.name)

    def test_a_new_project_builds_passes_its_tests_runs_and_verifies_on_both_systems(self):
        steps = self.unpacked("new", "Coin Hunt").stdout
        self.assertIn('cd "Coin Hunt"', steps)
        self.build("Coin Hunt")
        self.call("ctest", "--test-dir", "build", "-R", "rules|views", "--no-tests=error")
        game = ("--game", "build\\coin_hunt.dll")
        self.unpacked("check", *game, "--ticks", 3)
        command = steps.splitlines()[-1].split('lockstep.exe" ')[1].split()
        ran = self.unpacked(*command, "--record", "a.lsrec", "--json").last
        verdict = self.unpacked("verify", "a.lsrec", *game, "--json").last
        self.assertEqual(verdict["hash"], ran["hash"])

        self.call("cmake", "-S", "Coin Hunt", "-B", "linux", "-GNinja", f"-DLockstep_DIR={BUILD}")
        self.call("cmake", "--build", "linux", "--target", "game", timeout_s=BUILD_PATIENCE_S)
        verdict = self.lockstep("verify", "a.lsrec", "--game", "linux/coin_hunt.so", "--json").last
        self.assertEqual(verdict["hash"], ran["hash"])

    def test_the_static_libraries_play_and_add_no_export_to_a_users_dll(self):
        self.write("CMakeLists.txt", STATIC_PROJECT)
        self.write("plugin.c", PLUGIN)
        self.build(".")
        self.assertEqual(exports.exported(self.folder / "build/libplugin.dll"), {"plugin_connect"})
        server = self.serve("--game", "life", "--players", 2, "--ticks", 20)
        played = self.call(*BARE_WINE, "build/user.exe", server.address, dll("life")).last
        self.assertEqual((played["tick"], played["leaked"]), (20, 0))
