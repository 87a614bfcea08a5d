#include <lockstep/world.h>

#include "os/file.h"
#include "os/folder.h"
#include "support/scratch.h"
#include <fenv.h>
#include <float.h>

#define FLAWED(flaw) TEST_GAMES "/flawed_" flaw MODULE_SUFFIX

#ifdef _WIN32
#define SYSTEM_LIBRARY "kernel32.dll"
#define NO_MODULE "no DLL"
// The COFF header follows a signature, whose offset is at byte 60.
#define MACHINE_OFFSET(bytes) (ls_load_le((bytes) + 60, 4) + 4)
#else
#define SYSTEM_LIBRARY "libm.so.6"
#define NO_MODULE "no shared object"
#define MACHINE_OFFSET(bytes) 18
#endif

static void assert_refused(const char *path, ls_status status, const char *cause) {
    ls_error error;
    assert_null(ls_module_open(path, &error));
    assert_int_equal(error.status, status);
    assert_contains(error.message, path);
    assert_contains(error.message, cause);
}

static ls_buffer good_module(void) {
    ls_buffer bytes = {0};
    assert_true(ls_read_file(FLAWED("none"), 1 << 24, &bytes, NULL));
    return bytes;
}

static void put(const void *bytes, size_t size) {
    assert_true(ls_write_file("game.so", bytes, size, LS_CREATE_FORCE, NULL));
}

TEST(a_bare_name_is_a_file_in_the_working_folder) {
    ls_error error;
    ls_buffer bytes = good_module();
    put(bytes.data, bytes.size);
    ls_buffer_free(&bytes);
    ls_module *module = ls_module_open("game.so", &error);
    assert_ok(module, error);
    assert_string_equal(ls_module_game(module)->name, "flawed");
    assert_int_equal(ls_module_game(module)->rules_version, 7);
    ls_module_close(module);
    assert_refused(SYSTEM_LIBRARY, LS_ERROR_SYSTEM, "No such file");
}

// This program has no manifest, so on Windows its code page is not UTF-8, as an embedder's may not
// be.
TEST(a_name_may_be_in_any_script_and_lack_a_suffix) {
    const char *name = "игра 遊戯 🎲";
    ls_error error;
    ls_buffer bytes = good_module();
    assert_ok(ls_write_file(name, bytes.data, bytes.size, 0, &error), error);
    ls_buffer_free(&bytes);
    ls_module *module = ls_module_open(name, &error);
    assert_ok(module, error);
    ls_module_close(module);
    assert_true(ls_remove_file(name));
}

TEST(another_abi_or_simulation_version_is_refused) {
    assert_refused(FLAWED("abi"), LS_ERROR_VERSION, "module ABI 999");
    assert_refused(FLAWED("simulation"), LS_ERROR_VERSION, "simulation version 999");
}

TEST(what_is_no_module_is_refused) {
    assert_refused(FLAWED("no_game"), LS_ERROR_INVALID, "LS_GAME(...)");
#ifndef _WIN32
    assert_refused(FLAWED("import"), LS_ERROR_INVALID, "function_of_no_library");
#endif
    assert_refused(".", LS_ERROR_SYSTEM, "Is a directory");
    put("", 0);
    assert_refused("game.so", LS_ERROR_INVALID, NO_MODULE);
    put((char[64]){"int main(void);"}, 64);
    assert_refused("game.so", LS_ERROR_INVALID, NO_MODULE);
}

TEST(a_module_cut_short_or_for_another_cpu_is_refused) {
    ls_buffer bytes = good_module();
    for (size_t size = 64; size <= 2048; size *= 2) {
        put(bytes.data, size);
        assert_refused("game.so", LS_ERROR_INVALID, "cut short");
    }
    bytes.data[MACHINE_OFFSET(bytes.data)] ^= 1;
    put(bytes.data, bytes.size);
    assert_refused("game.so", LS_ERROR_INVALID, "another kind of CPU");
    ls_buffer_free(&bytes);
}

TEST(a_change_of_the_floating_point_mode_is_refused_and_undone) {
    assert_refused(FLAWED("rounding"), LS_ERROR_GAME, "rounding direction");
    assert_int_equal(fegetround(), FE_TONEAREST);
#if defined(__x86_64__) || defined(__aarch64__)
    assert_refused(FLAWED("flush"), LS_ERROR_GAME, "-ffast-math");
    volatile float least_normal = FLT_MIN;
    assert_true(least_normal / 2 > 0);
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_bare_name_is_a_file_in_the_working_folder),
        scratch_test(a_name_may_be_in_any_script_and_lack_a_suffix),
        cmocka_unit_test(another_abi_or_simulation_version_is_refused),
        scratch_test(what_is_no_module_is_refused),
        scratch_test(a_module_cut_short_or_for_another_cpu_is_refused),
        cmocka_unit_test(a_change_of_the_floating_point_mode_is_refused_and_undone),
    };
    return RUN_TESTS(tests);
}
