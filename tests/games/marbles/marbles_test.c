// A game's hashes depend on every bit that the kit returns, so a released kit may never change one.
#include "support/test.h"

#include "marbles.h"
#include <lockstep/world.h>

extern const ls_game ls_game_module;

LS_QUERY(tallies, (read, Tally, tally), (read, Fog, fog));

TEST(the_kit_gives_the_hashes_that_it_gave_when_it_was_released) {
    ls_error error;
    ls_world *world = ls_world_create(&ls_game_module, NULL, &error);
    assert_ok(world, error);
    uint64_t hashes = 0;
    for (int tick = 0; tick < 300; tick++) {
        assert_ok(ls_world_step(world, NULL, &error), error);
        hashes = ls_mix_in(hashes, ls_world_hash(world));
    }
    // The hashes say little unless each part of the kit had work to do.
    uint32_t count, walls = 0, bodies = 0, shots = 0, neighbours = 0, seen = 0;
    const ls_batch *batches = ls_view_batches(ls_world_view(world, &tallies, NULL), &count);
    for (uint32_t i = 0; i < count; i++) {
        const tallies_rows rows = tallies_rows_of(&batches[i]);
        for (uint32_t row = 0; row < rows.count; row++) {
            walls += rows.tally.walls[row], bodies += rows.tally.bodies[row];
            shots += rows.tally.shots[row], neighbours += rows.tally.neighbours[row];
            seen += rows.fog.teams[row] != 0;
        }
    }
    assert_true(walls > 1000 && bodies > 1000 && shots > 100 && neighbours > 100);
    assert_in_range(seen, WATCHERS, 140);
    assert_int_equal(hashes, 0xc4888b72906b810a);
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kit_gives_the_hashes_that_it_gave_when_it_was_released),
    };
    return RUN_TESTS(tests);
}
