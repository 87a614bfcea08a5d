"""`lockstep bindings`. tests/engines/csharp compiles its output, and plays with it."""

from harness import Case, module


class CSharp(Case):
    def bindings(self, *flags, **options):
        return self.lockstep("bindings", "--csharp", *flags, **options)

    def test_structs_have_the_c_layout_and_enums_are_shared(self):
        text = self.bindings("--game", "skirmish").stdout
        self.assertIn("namespace Skirmish\n", text)
        self.assertIn("public struct Pad : LS::IInput\n", text)
        self.assertIn("[Interop::FieldOffset(2)] public ushort Aim;\n", text)
        self.assertIn('"aim: u16 at 2"', text)
        self.assertEqual(text.count("{ Blue, Red }"), 1)
        self.assertIn("public enum Kind : byte { Soldier,", text)
        self.assertIn("public enum SpawnKind : byte { Hero,", text)
        self.assertIn("public Spawn[] Spawns;\n", text)
        self.assertNotIn("struct Damage", text, "no client meets an event")

    def test_a_module_gives_what_the_bundled_game_does(self):
        self.assertEqual(self.bindings("--game", module("armies")).stdout,
                         self.bindings("--game", "armies").stdout)

    def test_the_namespace_is_chosen_and_checked(self):
        self.assertIn("namespace My_2.Game\n", self.bindings("--namespace", "My_2.Game").stdout)
        for name in ("2d", "a..b", "a.", ".a", "a b", "a{", "a.2"):
            refused = self.bindings("--namespace", name, status=2)
            self.assertEqual(refused.stdout, "")
            self.assertIn("words joined by dots", refused.stderr)

    def test_the_language_must_be_named(self):
        self.assertIn("--csharp", self.lockstep("bindings", status=2).stderr)
