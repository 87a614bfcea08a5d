// Games at the limits on systems, tables and a tick's memory.
#include "unit/engine/trial.h"

LS_SINGLETON(Trail, (u32, count), (array(u8, 40), order));

// clang-format off
#define MARK(number) LS_TASK(s##number, (write_singleton, Trail, trail)) { trail->order[trail->count++] = number - 10; }
#define TEN(m, tens) m(tens##0) m(tens##1) m(tens##2) m(tens##3) m(tens##4) m(tens##5) m(tens##6) m(tens##7) m(tens##8) m(tens##9)
#define NAME(number) s##number,
TEN(MARK, 1) TEN(MARK, 2) TEN(MARK, 3) MARK(40) MARK(41) MARK(42) MARK(43)

TEST(a_list_of_34_systems_runs_in_order) {
    const ls_game *game = GAME(LS_SYSTEMS(TEN(NAME, 1) TEN(NAME, 2) TEN(NAME, 3) s40, s41, s42, s43));
    // clang-format on
    ls_world *world = open_world(game, NULL);
    step(world);
    const Trail *trail = LS_WORLD_SINGLETON(world, Trail);
    assert_int_equal(trail->count, 34);
    for (uint32_t i = 0; i < trail->count; i++)
        assert_int_equal(trail->order[i], i);
    ls_world_destroy(world);
}

LS_TASK(hoard, (sequential)) { ls_scratch(cx, 3 << 20); }

TEST(a_game_states_the_memory_of_its_tick) {
    assert_step_fails(GAME(.max_tick_megabytes = 2, LS_SYSTEMS(hoard)), LS_ERROR_LIMIT,
                      WORDS("2 MB", "max_tick_megabytes in LS_GAME"));
    ls_world_options options = ls_world_defaults();
    options.max_tick_megabytes = 1;
    const ls_game *game = GAME(.max_tick_megabytes = 8, LS_SYSTEMS(hoard));
    ls_world *world = open_world_with(game, options, NULL);
    step(world);
    ls_world_destroy(world);
    assert_refused(GAME(.max_tick_megabytes = LS_MAX_TICK_MEGABYTES + 1),
                   WORDS("max_tick_megabytes", "16384"));
}

enum { BITS = 16 };

static const char names[BITS + 2][2] = {"a", "b", "c", "d", "e", "f", "g", "h", "i",
                                        "j", "k", "l", "m", "n", "o", "p", "y", "z"};
static ls_type tags[BITS + 2];
static const ls_type *const extra = &tags[BITS], *const shared = &tags[BITS + 1];

// An entity with `shared`, and a tag for each bit of the number.
static ls_entity spawn_tagged(ls_world *world, uint32_t number) {
    ls_value values[BITS + 1] = {{shared, NULL}};
    uint32_t count = 1;
    for (uint32_t bit = 0; bit < BITS; bit++)
        if (number >> bit & 1)
            values[count++] = (ls_value){&tags[bit], NULL};
    return spawn_values(world, values, count);
}

TEST(a_change_that_passes_the_limit_on_tables_changes_nothing) {
    const ls_type *types[BITS + 3] = {NULL};
    for (uint32_t i = 0; i < BITS + 2; i++) {
        tags[i] = (ls_type){.name = names[i], .role = LS_ROLE_COMPONENT};
        types[i] = &tags[i];
    }
    const ls_game *game = GAME(.types = types);
    ls_world *world = open_world(game, NULL);
    // Nearly the order in which the store keeps its tables, so that few of them move.
    for (uint32_t i = LS_MAX_TABLES - 2; i--;) {
        uint32_t reversed = 0;
        for (uint32_t bit = 0; bit < BITS; bit++)
            reversed |= (i >> bit & 1) << (BITS - 1 - bit);
        spawn_tagged(world, reversed);
    }
    const ls_entity three[] = {nth(0), nth(1), nth(2)};
    const ls_value added = {extra, NULL}, removed = {shared, NULL};
    uint64_t hash = ls_world_hash_from_scratch(world);
    ls_error error;
    assert_false(ls_world_apply(world, LS_COMMAND_ADD, three, 3, added, &error));
    assert_int_equal(error.status, LS_ERROR_LIMIT);
    assert_false(ls_world_apply(world, LS_COMMAND_REMOVE, three, 3, removed, NULL));
    assert_false(ls_world_apply(world, LS_COMMAND_CLEAR, NULL, 0, removed, NULL));
    assert_int_equal(ls_world_hash_from_scratch(world), hash);
    // The two tables that were free still are.
    assert_true(ls_world_apply(world, LS_COMMAND_ADD, three + 1, 2, added, NULL));
    assert_int_equal(ls_world_count(world, extra), 2);
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_of_34_systems_runs_in_order),
        cmocka_unit_test(a_game_states_the_memory_of_its_tick),
        cmocka_unit_test(a_change_that_passes_the_limit_on_tables_changes_nothing),
    };
    return RUN_TESTS(tests);
}
