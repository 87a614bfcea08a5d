"""An author's mistakes that must not compile, and what gcc and clang say first about each."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TEMPLATE = (ROOT / "server/cli/template/CMakeLists.txt").read_text()
TYPES = """#include <lockstep/game.h>
LS_COMPONENT(Position, (i32, x), (i32, y), (array(u8, 2), flags));
LS_SINGLETON(Wind, (i32, x));
LS_INPUT(Pad, (i8, x));
LS_TAG(Frozen);
"""
INDEX = "LS_INDEX(Near, (place, Position, x, y), (cell, 8), %s);"
TWO_LEVELS = r"Bag\.items: .* put the inner one in an LS_STRUCT"
READ_ONLY = "read-only|const-qualified"


def numbered(pattern, count):
    return ", ".join(pattern % number for number in range(count))


# Each mistake is one line, and has a pattern that the first error must match.
MISTAKES = {
    "misspelt_term": (
        "LS_SYSTEM(move, (wirte, Position, at)) { at->x++; }", "move has the unknown term `wirte`"),
    "misspelt_term_in_a_batch_system": (
        "LS_BATCH_SYSTEM(move, (raed, Position, at)) {}", "unknown term `raed`"),
    "misspelt_term_in_a_task": ("LS_TASK(once, (sequentail)) {}", "unknown term `sequentail`"),
    "misspelt_term_in_a_job": ("LS_JOB(plan, NULL, (lokup, Position));", "unknown term `lokup`"),
    "misspelt_term_in_a_query": ("LS_QUERY(all, (wiht, Frozen));", "unknown term `wiht`"),
    "misspelt_term_in_an_index": (INDEX % "(cary, Position, x)", "unknown term `cary`"),
    "misspelt_type_in_a_term": ("LS_SYSTEM(move, (write, Positon, at)) {}", "Positon"),
    "term_without_brackets": ("LS_SYSTEM(move, Position) {}", "move needs terms in brackets"),
    "too_many_terms": (
        f"LS_SYSTEM(move, {numbered('(batch, %d)', 33)}) {{}}", "move has more than 32 terms"),
    "singleton_in_read": (
        "LS_SYSTEM(blow, (read, Wind, wind)) {}", r"\(read, Wind\).*use read_singleton"),
    "singleton_in_write": (
        "LS_BATCH_SYSTEM(blow, (write, Wind, wind)) {}", r"\(write, Wind\).*use write_singleton"),
    "tag_in_read": ("LS_SYSTEM(thaw, (read, Frozen, it)) {}", r"\(read, Frozen\).*tag use with"),
    "component_in_receive": (
        "LS_SYSTEM(hear, (receive, Position, all)) {}", "needs an LS_EVENT or an LS_DIFF"),
    "carry_in_a_system": ("LS_SYSTEM(move, (carry, Position, x)) {}", "belongs in an LS_INDEX"),
    "read_in_an_index": (INDEX % "(read, Position, at)", "name Position in a with or a carry"),
    "carried_array": (INDEX % "(carry, Position, flags)", r"Position, flags\) needs a number"),
    "unknown_field_type": ("LS_COMPONENT(Bag, (int, size));", r"Bag\.size has an unknown type"),
    "unknown_element_type": (
        "LS_ORDER(Bag, (list(float, 4), items));", r"Bag\.items has an unknown type"),
    "text_without_a_size": ("LS_EVENT(Bag, (text, label));", r"Bag\.label has an unknown type"),
    "field_without_a_name": ("LS_COMPONENT(Bag, (u8));", r"Bag needs fields of the form"),
    "field_without_a_comma": ("LS_COMPONENT(Bag, (u8 size));", r"Bag needs fields of the form"),
    "field_without_brackets": ("LS_COMPONENT(Bag, u8 size);", r"Bag needs fields of the form"),
    "too_many_fields": (
        f"LS_COMPONENT(Bag, {numbered('(u8, f%d)', 33)});", "Bag has more than 32 fields"),
    "list_of_texts": ("LS_COMPONENT(Bag, (list(text(31), 6), items));", TWO_LEVELS),
    "array_of_texts": ("LS_COMPONENT(Bag, (array(text(31), 6), items));", TWO_LEVELS),
    "array_of_arrays": ("LS_COMPONENT(Bag, (array(array(u8, 3), 3), items));", TWO_LEVELS),
    "array_of_lists": ("LS_SINGLETON(Bag, (array(list(u8, 3), 3), items));", TWO_LEVELS),
    "span_of_texts": ("LS_DATA(Bag, (span(text(9)), items));", TWO_LEVELS),
    "input_in_a_component": (
        "LS_COMPONENT(Ship, (nested(Pad), last));", r"Ship\.last cannot nest Pad.*LS_STRUCT"),
    "fractional_default": (
        "LS_SETTINGS(Rules, (fixed, drag, LS_DEFAULT(0.2)));", r"LS_DEFAULT .*LS_FIXED\(0.2\)"),
    "fractional_range": (
        "LS_SETTINGS(Rules, (f32, drag, LS_RANGE(0, 1.5F)));", "LS_RANGE takes a whole number"),
    "fractional_step": (
        "LS_COMPONENT(Ship, (fixed, x, LS_STEP(1.0 / 4)));", "LS_STEP takes a whole number"),
    "unknown_system_in_the_list": ('LS_GAME(.name = "g", LS_SYSTEMS(mvoe));', "mvoe"),
    "write_through_read": ("LS_SYSTEM(move, (read, Position, at)) { at->x = 1; }", READ_ONLY),
    "write_through_read_singleton": (
        "LS_TASK(blow, (read_singleton, Wind, wind)) { wind->x = 1; }", READ_ONLY),
    "write_to_a_read_column": (
        "LS_BATCH_SYSTEM(move, (read, Position, at)) { at.x[0] = 1; }", READ_ONLY),
    "undeclared_access": (
        "LS_SYSTEM(move, (read, Position, at)) { wind->x = at->x; }", "undeclared.*wind|wind.*und"),
    "context_in_a_job": (
        "void execute(const ls_chunk *chunk) { ls_destroy(chunk->cx, 0); }", "no member named"),
    "text_through_a_pointer": (
        'void label(char *to) { LS_SET_TEXT(to, "a"); }', "takes the text field itself"),
}

CORRECT = TYPES + f"""
LS_STRUCT(Label, (text(31), text));
LS_ENUM(Card, {numbered('c%d', 256)});
LS_COMPONENT(Body, (vec2, speed), (bool, asleep), (list(nested(Label), 6), labels),
             (array(enum(Card), 2), hand), (u64, all, LS_DEFAULT(INT64_MAX)));
LS_INDEX(Near, (place, Position, x, y), (cell, 8), (carry, Body, speed), (carry, Body, asleep));
LS_INDEX(Far, (place, Position, x, y), (cell, 64), (carry, Body, speed));
LS_SYSTEM(move, (write, Position, at), (near, Near)) {{
    LS_FOR_EACH_NEAR(cx, Near, other, at->x, at->y, 8) at->x += other.speed.y + other.asleep;
    LS_LOG(cx, self, "at %d", at->x);
}}
typedef char has_every_name[Card_c255 == 255 && LS_ENUM_COUNT(Card) == 256 ? 1 : -1];
"""


def compile_text(compiler, text, *flags):
    command = [compiler, "-fsyntax-only", f"-I{ROOT}/shared/include", *flags, "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False,
                          env={**os.environ, "LC_ALL": "C"})


class CompileErrors:
    def setUp(self):
        if not shutil.which(self.compiler):
            self.skipTest(f"{self.compiler} is not installed")

    def assert_compiles(self, text, *flags):
        strict = "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"
        done = compile_text(self.compiler, text, *strict, *flags)
        self.assertEqual(done.returncode, 0, done.stderr[:3000])

    def assert_first_error(self, line, pattern):
        flags = re.search(rf"{self.cmake_id}[\w,]*>:([^>]+)>", TEMPLATE)[1].split()
        done = compile_text(self.compiler, TYPES + line + "\n", "-xc", "-std=c11", *flags)
        self.assertNotEqual(done.returncode, 0)
        first = next(it for it in done.stderr.splitlines() if "error:" in it)
        self.assertRegex(first, pattern)
        self.assertRegex(first, rf"^<stdin>:{len(TYPES.splitlines()) + 1}:")
        self.assertLessEqual(len(done.stderr.splitlines()), 20, done.stderr)

    def test_the_cures_compile_as_c_and_cpp(self):
        self.assert_compiles(CORRECT, "-xc", "-std=c11", "-Wpedantic")
        self.assert_compiles(CORRECT, "-xc++", "-std=c++17", "-Wno-missing-field-initializers")

    def test_a_whole_number_may_be_written_as_a_float(self):
        line = "LS_SETTINGS(Rules, (f64, far, LS_RANGE(-2.0, 1e6), LS_DEFAULT(3.0F)));\n"
        self.assert_compiles(TYPES + line, "-xc", "-std=c11", "-Wpedantic")

    def test_a_tile_map_takes_only_integers_that_it_can_read(self):
        text = ("#include <lockstep/kit.h>\ntypedef struct pair { char a, b; } pair;\n"
                "typedef enum ground { air, rock } ground;\nextern const %s;\n"
                "ls_tilemap view(void) { return LS_TILEMAP(tiles, 4, 2, LS_FIXED(1)); }\n")
        for language in ("-xc", "-std=c11", "-Wpedantic"), ("-xc++", "-std=c++17"):
            for tiles in "uint8_t tiles[4]", "int16_t *tiles", "ground tiles[4]":
                self.assert_compiles(text % tiles, *language, "-Wno-missing-field-initializers")
            for tiles in "int64_t *tiles", "float *tiles", "pair *tiles", "uint8_t tiles[2][2]":
                with self.subTest(tiles=tiles, language=language):
                    done = compile_text(self.compiler, text % tiles, *language)
                    self.assertRegex(done.stderr, "error: .*LS_TILEMAP needs a flat array")

    def test_a_log_format_is_checked(self):
        line = 'LS_TASK(say, (sequential)) { LS_LOG(cx, 0, "%s", 1); }'
        self.assertIn("-Wformat", compile_text(self.compiler, TYPES + line, "-xc", "-Wall").stderr)

    def test_a_list_keeps_every_name_in_order(self):
        for count in 1, 32, 33, 64, 65, 1024:
            text = f"#include <lockstep/game.h>\nHERE LS_SYSTEMS({numbered('s%d', count)})"
            listed = compile_text(self.compiler, text, "-xc", "-E", "-P").stdout.split("HERE")[1]
            self.assertNotIn("LS_PP", listed)
            self.assertEqual(re.findall(r"&ls_system_module_s(\d+)", listed),
                             [str(number) for number in range(count)])


for name, mistake in MISTAKES.items():
    setattr(CompileErrors, f"test_{name}", lambda self, it=mistake: self.assert_first_error(*it))


class Gcc(CompileErrors, unittest.TestCase):
    compiler, cmake_id = "gcc", "GNU"


class Clang(CompileErrors, unittest.TestCase):
    compiler, cmake_id = "clang", "Clang"


if __name__ == "__main__":
    unittest.main()
