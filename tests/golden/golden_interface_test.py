"""Today's headers, libraries and flags hold all that each release's did."""

import re
import shutil

import surface
from harness import SOURCE, Case
from headers import Headers
from release import RELEASES, broken

# A header, a change to it, and what the comparison says. None is no break.
CHANGES = [
    ("types.h", "    LS_KIND_I8,\n", "    LS_KIND_NEW,\n    LS_KIND_I8,\n", "LS_KIND_I8 was 2"),
    ("world.h", "(const ls_world *world, const char *name)", "(int a, int b)", "ls_world_type was"),
    ("context.h", "    void (*play_now)", "    int more;\n    void (*play_now)", "ls_api.play_now"),
    ("descriptors.h", "    const ls_job *job;\n", "    const ls_job *job, *b;\n", "cannot grow"),
    ("world.h", "    bool hash_on_demand;\n", "    bool hash_on_demand, b;\n", "have padding"),
    ("world.h", "LS_MAX_TABLES 65536", "LS_MAX_TABLES 100", "LS_MAX_TABLES was"),
    ("declare.h", "#define LS_IS_TYPE", "#define LS_TYPE_IS", "LS_IS_TYPE is gone"),
    ("common.h", "LS_MAX_PLAYERS 128", "LS_MAX_PLAYERS 200", "LS_MAX_PLAYERS was"),
    ("common.h", "(UINT64_C(1) << 63)", "(UINT64_C(1) << 62)", "LS_PROVISIONAL_BIT was"),
    ("lists.h", "LS_REMOVE_AT(list, index)", "LS_REMOVE_AT(list, index, b)", "another form"),
    ("client.h", '"main"', '"lobby"', "LS_DEFAULT_ROOM"),
    ("lists.h", "ls_pp_result", "ls_pp_outcome", None),
    ("world.h", "LS_MAX_TABLES 65536", "LS_MAX_TABLES 100000", None),
    ("world.h", "    ls_simd simd;\n", "    ls_simd simd;\n    uint64_t more;\n", None),
]


class Interface(Case):
    def test_the_headers_keep_every_name_prototype_value_and_layout(self):
        today = Headers(self, SOURCE / "shared/include", SOURCE / "client/include")
        for release in RELEASES:
            frozen = Headers(self, release.folder / "include")
            self.assertEqual(list(frozen.breaks_in(today)), [])

    def test_the_comparison_of_headers_tells_a_break_from_growth(self):
        original = RELEASES[0].folder / "include"
        frozen = Headers(self, original)
        for name, old, new, complaint in CHANGES:
            changed = shutil.copytree(original, self.folder / "changed", dirs_exist_ok=True)
            path = changed / "lockstep" / name
            self.assertIn(old, path.read_text())
            path.write_text(path.read_text().replace(old, new))
            breaks = "\n".join(frozen.breaks_in(Headers(self, changed)))
            self.assertRegex(breaks, re.escape(complaint) if complaint else "^$")

    def test_the_libraries_export_what_they_did_under_the_same_name(self):
        for release in RELEASES:
            for library, symbols in release.load("surface.json")["symbols"].items():
                self.assertEqual(set(symbols) - set(surface.exported(self, library)), set())

    def test_every_command_keeps_its_flags(self):
        today = surface.flags(self)
        for release in RELEASES:
            self.assertEqual(list(broken(release.load("surface.json")["flags"], today)), [])
