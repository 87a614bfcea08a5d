// Every harness on its seeds, on seeded mutants of them, and on the inputs kept in corpus/.
#include "support/test.h"

#include "fuzz.h"
#include "os/file.h"
#include <glob.h>
#include <unistd.h>

enum { MUTANTS = 150 }; // Of each seed.

typedef struct tally {
    const fuzz_target *target;
    uint64_t seed;
    uint32_t seeds, accepted, refused;
} tally;

static bool run_exactly(const fuzz_target *target, ls_bytes input) {
    uint8_t *copy = fuzz_copy(input);
    bool accepted = target->run((ls_bytes){copy, input.size});
    free(copy);
    return accepted;
}

static void try_seed(void *self, ls_bytes seed) {
    tally *count = self;
    count->seeds++;
    if (!run_exactly(count->target, seed))
        fail_msg("seed %u is refused", count->seeds);
    for (int i = 0; i < MUTANTS; i++) {
        uint8_t *mutant = fuzz_copy(seed);
        uint32_t at = draw(&count->seed, (uint32_t)seed.size), form = draw(&count->seed, 8);
        mutant[at] ^= (uint8_t)(form < 2 ? 0xff : 1u << draw(&count->seed, 8));
        if (run_exactly(count->target, (ls_bytes){mutant, form == 0 ? at : seed.size}))
            count->accepted++;
        else
            count->refused++;
        free(mutant);
    }
}

static void replay_corpus(const fuzz_target *target) {
    ls_buffer pattern = {0};
    ls_write_format(&pattern, "corpus/%s/*", target->name);
    glob_t found = {0};
    glob((const char *)pattern.data, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        ls_buffer input = {0};
        ls_error error;
        print_message("%s\n", found.gl_pathv[i]);
        assert_ok(ls_read_file(found.gl_pathv[i], 1 << 20, &input, &error), error);
        run_exactly(target, ls_buffer_bytes(&input));
        ls_buffer_free(&input);
    }
    globfree(&found);
    ls_buffer_free(&pattern);
}

static void survives_its_corpus(void **state) {
    tally count = {*state, 1};
    count.target->sow(&(fuzz_seeds){&count, try_seed});
    print_message("%u seeds; of their mutants, %u accepted and %u refused\n", count.seeds,
                  count.accepted, count.refused);
    // A harness that a checksum stopped would accept no mutant.
    assert_true(count.accepted > 0 && count.refused > 0);
    replay_corpus(count.target);
}

static void damage_handovers(void *self, ls_bytes seed) {
    static const uint8_t zeros[FUZZ_HANDOVER_BYTES] = {0};
    tally *count = self;
    uint8_t *copy = fuzz_copy(seed), *end = copy + seed.size;
    for (uint8_t *at = copy; (at = memmem(at, (size_t)(end - at), zeros, sizeof zeros));)
        for (size_t i = 0; i < sizeof zeros; i++, at++) {
            *at = 0xc3;
            count->refused += !count->target->run((ls_bytes){copy, seed.size});
            *at = 0;
        }
    free(copy);
}

TEST(a_room_refuses_a_damaged_handover_or_plays_on) {
    tally count = {&fuzz_room};
    fuzz_room.sow(&(fuzz_seeds){&count, damage_handovers});
    assert_true(count.refused > 0);
}

int main(void) {
    if (chdir(FUZZ_FOLDER) != 0)
        return 1;
    const struct CMUnitTest others[] = {
        cmocka_unit_test(a_room_refuses_a_damaged_handover_or_plays_on)};
    int failures = RUN_TESTS(others);
    const fuzz_target *target;
    for (size_t i = 0; (target = fuzz_target_at(i)); i++) {
        const struct CMUnitTest tests[] = {
            {target->name, survives_its_corpus, .initial_state = (void *)target}};
        failures += RUN_TESTS(tests);
    }
    return failures != 0;
}
