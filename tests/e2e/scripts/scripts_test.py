"""The ./dev dispatcher, its package installer, and the checks of includes and call cycles."""

import shutil
import sys

from harness import SOURCE, Case


class IncludeDirection(Case):
    def check(self, path, header, status):
        root = self.folder / "tree"
        shutil.rmtree(root, ignore_errors=True)
        self.write(f"tree/{path}", f"// A comment.\n#include {header}\n")
        script = SOURCE / "scripts" / "check_includes.py"
        return self.call(sys.executable, script, root, status=status).stdout

    def test_includes_that_point_down_pass(self):
        for path, header in [
            ("shared/sim/a.c", '"ecs/table.h"'),
            ("shared/os/a.c", "<pthread.h>"),
            ("server/room/a.h", '"state_sender/capture.h"'),
            ("server/cli/a.c", '"cli/commands.h"'),
            ("shared/games/life/a.c", "<lockstep/game.h>"),
        ]:
            with self.subTest(path=path):
                self.check(path, header, status=0)

    def test_each_wrong_direction_is_named_with_its_line(self):
        for path, header, cause in [
            ("shared/ecs/a.c", '"sim/world.h"', "may not include sim"),
            ("shared/ecs/a.c", "<sim/world.h>", "may not include sim"),
            ("shared/ecs/a.c", '"../sim/world.h"', "write it as"),
            ("server/host/a.c", '"session/session.h"', "may not include session"),
            ("server/room_task/a.c", '"host/host.h"', "may not include host"),
            ("protocol/state_mirror/a.c", '"state_sender/a.h"', "may not include state_sender"),
            ("server/cli/a.c", "<lockstep/client.h>", "client library"),
            ("client/cli/a.c", '"room/room.h"', "may not include room"),
            ("server/room/a.c", '"os/clock.h"', "may not include os"),
            ("client/session/a.c", "<time.h>", "may not touch a clock"),
            ("shared/games/life/a.c", '"base/error.h"', "only the public headers"),
        ]:
            with self.subTest(path=path, header=header):
                report = self.check(path, header, status=1)
                self.assertIn(f"{path}:2: ", report)
                self.assertIn(cause, report)

    def test_a_new_part_must_state_its_place(self):
        self.assertIn("no known part", self.check("server/extra/a.c", "<stdio.h>", status=1))


class CallCycles(Case):
    def compile(self, **callees):
        """Gives each named file one function, which calls the function of another file."""
        objects = self.folder / "build/shared/sim/CMakeFiles/ls_sim.dir"
        objects.mkdir(parents=True)
        for name, callee in callees.items():
            text = f"void {callee}(void);\nvoid {name}(void) {{ {callee}(); }}\n"
            source = self.write(f"tree/shared/sim/{name}.c", text)
            self.call("cc", "-c", source, "-o", objects / f"{name}.c.o")

    def check(self, status):
        script = SOURCE / "scripts" / "check_cycles.py"
        folders = self.folder / "tree", self.folder / "build"
        return self.call(sys.executable, "-B", script, *folders, status=status).stdout

    def test_calls_in_one_direction_pass(self):
        self.compile(a="b", b="c", c="elsewhere", d="b")
        self.assertIn("no call cycle", self.check(status=0))

    def test_a_cycle_is_named_with_its_calls_and_no_others(self):
        self.compile(a="b", b="c", c="a", d="a")
        self.assertEqual(self.check(status=1).splitlines(), [
            "shared/sim: 3 files call one another in a cycle",
            "  a.c -> b.c: b",
            "  b.c -> c.c: c",
            "  c.c -> a.c: a",
        ])

    def test_the_object_of_a_deleted_file_is_ignored(self):
        self.compile(a="b", b="a")
        (self.folder / "tree/shared/sim/b.c").unlink()
        self.assertIn("no call cycle", self.check(status=0))

    def test_an_empty_build_fails(self):
        self.assertIn("no object files", self.check(status=1))


class Dispatcher(Case):
    def test_help_lists_every_command(self):
        usage = self.call(SOURCE / "dev", "--help").stdout
        commands = [p.stem for p in (SOURCE / "scripts").glob("*.sh") if p.stat().st_mode & 0o100]
        self.assertIn("demo", commands)
        for command in commands:
            self.assertIn(f"\n  {command} ", usage)

    def test_bad_usage_is_refused_before_any_work(self):
        for arguments in (
            ["tset"],
            ["common"],
            ["test", "fast"],
            ["lint", "spelling"],
            ["cross", "amiga"],
            ["fresh", "11"],
            ["fresh", "13", "--kepe"],
        ):
            with self.subTest(arguments):
                refusal = self.call(SOURCE / "dev", *arguments, status=2)
                self.assertIn(f"'{arguments[-1]}'", refusal.stderr)


class Formatter(Case):
    """`./dev lint format`, with a PATH on which each clang-format only says that it ran."""

    def lint(self, versions, status):
        for name, version in versions.items():
            body = f'[ "$1" = --version ] && echo "clang-format version {version}" || echo {name}'
            self.write(f"bin/{name}", f"#!/bin/sh\n{body}\n").chmod(0o755)
        self.write("bin/git", "#!/bin/sh\nprintf 'dev\\0'\n").chmod(0o755)
        for name in ("bash", "dirname", "nproc", "xargs"):
            (self.folder / "bin" / name).symlink_to(shutil.which(name))
        path = {"PATH": self.folder / "bin"}
        return self.call(SOURCE / "dev", "lint", "format", env=path, status=status)

    def test_version_14_is_taken_before_a_newer_default(self):
        ran = self.lint({"clang-format": "19.1.7", "clang-format-14": "14.0.6"}, status=0)
        self.assertEqual(ran.stdout, "clang-format-14\n")

    def test_the_default_is_taken_if_it_is_version_14(self):
        self.assertEqual(self.lint({"clang-format": "14.0.6"}, status=0).stdout, "clang-format\n")

    def test_another_version_is_not_run_and_the_check_says_why(self):
        ran = self.lint({"clang-format": "19.1.7"}, status=1)
        self.assertEqual(ran.stdout, "")
        self.assertIn("laid out by clang-format 14", ran.stderr)


class Installer(Case):
    """`need`, with a PATH on which the package tools only log what they are asked."""

    def need(self, tools):
        packages = "a here gone new|old\nb other\na sed=sed nano=editor\na offered? dropped?\n"
        self.write("scripts/packages.txt", packages)
        for name, body in tools.items():
            self.write(f"bin/{name}", f"#!/bin/sh\n{body}\n").chmod(0o755)
        (self.folder / "bin").mkdir(exist_ok=True)
        for name in ("nproc", "env", "grep", "sed", "tr"):
            (self.folder / "bin" / name).symlink_to(shutil.which(name))
        script = f"source '{SOURCE}/scripts/common.sh'; need a"
        return self.call(shutil.which("bash"), "-c", script, env={"PATH": self.folder / "bin"})

    def test_installs_only_what_is_missing_and_says_which(self):
        said = self.need({
            "dpkg-query": '[ "$4" = here ] && echo installed',
            "apt-cache": '[ "$2" = new -o "$2" = offered ] && echo Version: 1',
            "apt-get": 'echo "$@" >>asked',
            "sudo": 'exec "$@"',
        })
        self.assertIn("Installing gone new|old editor", said.stderr)
        asked = (self.folder / "asked").read_text()
        self.assertRegex(asked, r"install .*=0 gone new editor offered\n")

    def test_lists_the_packages_on_a_system_without_apt(self):
        self.assertIn("packages: here gone new|old sed editor", self.need({}).stderr)
