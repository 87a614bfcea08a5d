"""Today's headers, libraries, flags and bindings hold all that each release's did."""

import re
import shutil

import bindings
import surface
from harness import SOURCE
from headers import Headers
from release import RELEASES, GoldenCase, broken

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
GODOT, CSHARP = "client/godot/addon/lockstep_client.gd", "client/csharp/Runtime/"
BINDING_CHANGES = [
    (GODOT, "signal updated(tick: int)", "signal updated(tick: int, b: int)", "signal updated was"),
    (GODOT, "{ CONNECTING, ", "{ CONNECTING, NEW, ", "State.WAITING was 1"),
    (GODOT, "@export var token", "var token", "var token was"),
    (GODOT, "func leave()", "func leave(now: bool)", "leave.required was 0"),
    (GODOT, "func leave()", "func leave(now := false)", None),
    (GODOT, "_is_polling", "_is_busy", None),
    ("client/godot/extension/reading.c", '"render_tick"', '"drawn_tick"', "render_tick is gone"),
    (CSHARP + "LocalMatch.cs", "public void End()", "internal void End()", "End() is gone"),
    (CSHARP + "Options.cs", "Spectate { get; set; }", "Spectate { get; }", "Spectate.set is gone"),
    (CSHARP + "Errors.cs", "Invalid = 1", "Invalid = 2", "ErrorKind.Limit was 3"),
    (CSHARP + "Status.cs", "Rollbacks, Steps,", "Rollbacks, Ticks,", "Steps is gone"),
    (CSHARP + "Bindings.cs", "void Load(", "void Fill(", "Load(DataReader reader) is gone"),
    (CSHARP + "Handles.cs", "Own(", "Take(", None),
    ("client/web/lib/wasm_world.js", "  hash() {", "  digest() {", "World.hash is gone"),
    ("client/web/lib/wasm_client.js", "[simulate]", "[simulates]", "simulate is gone"),
    ("client/connection/wasm/link.c", "const char *why)", "int why)", "ls_js_link_closed[2] was"),
    ("cmake/LockstepGame.cmake", "add_game target)", "add_game target b)", "add_game was 1"),
]


class Interface(GoldenCase):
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
            today = surface.symbols(self, release)
            for library, symbols in release.load("surface.json")["symbols"].items():
                self.assertEqual(set(symbols) - set(today[library]), set())

    def test_every_command_keeps_its_flags(self):
        self.assert_keeps(surface.flags)

    def test_the_bindings_keep_their_declarations(self):
        self.assert_keeps(surface.declarations)

    def test_the_comparison_of_bindings_tells_a_break_from_growth(self):
        for folder in ("client", "cmake"):
            shutil.copytree(SOURCE / folder, self.folder / folder)
        frozen = bindings.declarations(self.folder)
        for name, old, new, complaint in BINDING_CHANGES:
            text = (SOURCE / name).read_text()
            self.assertIn(old, text)
            self.write(name, text.replace(old, new))
            breaks = "\n".join(broken(frozen, bindings.declarations(self.folder)))
            self.assertRegex(breaks, re.escape(complaint) if complaint else "^$")
            self.write(name, text)
