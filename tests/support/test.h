// cmocka, with what every test needs beside it.
#ifndef LS_TESTS_TEST_H
#define LS_TESTS_TEST_H

// Before cmocka, whose macro `fail` would catch the member of that name.
#include <lockstep/random.h>

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include <string.h>

#define TEST(name) static void name(void **state LS_UNUSED)

// cmocka returns the number of failures, which as an exit status wraps at 256.
#define RUN_TESTS(tests) (cmocka_run_group_tests(tests, NULL, NULL) != 0)

#define assert_ok(succeeded, error)                                                                \
    do {                                                                                           \
        if (!(succeeded))                                                                          \
            fail_msg("%s: %s", #succeeded, (error).message);                                       \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!*(part) || !strstr(text, part))                                                       \
            fail_msg("\"%s\" is not in \"%s\"", part, text);                                       \
    } while (0)

// A seeded number below `bound`.
static inline uint32_t draw(uint64_t *seed, uint32_t bound) {
    *seed += UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(((ls_mix64(*seed) >> 32) * bound) >> 32);
}

#endif
