// Ways in which other engines have desynced.
#include "base/memory.h"
#include "sim/inspect.h"
#include "unit/engine/trial.h"

LS_COMPONENT(Point, (i32, x), (i32, y));
LS_COMPONENT(Origin, (u32, system), (u32, number));
LS_SINGLETON(Rolls, (u64, left_first), (u64, right_first), (u64, unordered));
LS_TAG(Parent);

static uint64_t combine(uint64_t left, uint64_t right) { return left * 3 + right; }

LS_TASK(roll, (write_singleton, Rolls, rolls)) {
    uint64_t left = ls_random(cx, nth(0), 1);
    uint64_t right = ls_random(cx, nth(0), 2);
    rolls->left_first = combine(left, right);
    right = ls_random(cx, nth(0), 2);
    left = ls_random(cx, nth(0), 1);
    rolls->right_first = combine(left, right);
    // gcc evaluates these from the right and clang from the left.
    rolls->unordered = combine(ls_random(cx, nth(0), 1), ls_random(cx, nth(0), 2));
}

TEST(two_draws_in_one_argument_list_do_not_depend_on_the_compiler) {
    const ls_game *game = GAME(LS_SYSTEMS(roll));
    ls_world *world = run_everywhere(game, 1, NULL);
    const Rolls *rolls = LS_WORLD_SINGLETON(world, Rolls);
    assert_int_equal(rolls->unordered, rolls->left_first);
    assert_int_equal(rolls->unordered, rolls->right_first);
    assert_int_equal(rolls->unordered,
                     0x7e5832cf4d0735f2); // It changes with the simulation version.
    ls_world_destroy(world);
}

LS_SINGLETON(Draws, (list(u64, 32), seen));

static void draw_twice(ls_context *cx, Draws *draws) {
    draws->seen.items[draws->seen.count++] = ls_random(cx, nth(0), 0);
    draws->seen.items[draws->seen.count++] = ls_random(cx, nth(1), 0);
}

LS_TASK(draw_often, (write_singleton, Draws, draws), (group, LS_FIXED_STEP)) {
    draw_twice(cx, draws);
}

LS_TASK(draw_once, (write_singleton, Draws, draws)) { draw_twice(cx, draws); }

TEST(a_draw_depends_on_the_seed_tick_substep_system_and_entity) {
    const ls_game *game = GAME(.fixed_steps = 2, LS_SYSTEMS(draw_often, draw_once));
    uint64_t seen[24];
    for (size_t seed = 0; seed < 2; seed++) {
        ls_world_options options = ls_world_defaults();
        options.seed = seed;
        ls_world *world = open_world_with(game, options, NULL);
        step(world);
        step(world);
        memcpy(seen + 12 * seed, LS_WORLD_SINGLETON(world, Draws)->seen.items, sizeof seen / 2);
        ls_world_destroy(world);
    }
    for (size_t i = 0; i < LS_COUNT_OF(seen); i++)
        for (size_t other = 0; other < i; other++)
            assert_int_not_equal(seen[i], seen[other]);
}

LS_SINGLETON(Pick, (entity, target));
LS_INDEX(Targets, (place, Point, x, y), (cell, 8));

LS_TASK(aim, (near, Targets), (write_singleton, Pick, pick)) {
    pick->target = LS_NEAREST(cx, Targets, 0, 0, 100, NULL, NULL).entity;
}

TEST(of_equally_near_targets_the_pick_ignores_heap_table_and_cell_order) {
    const ls_game *game = GAME(LS_TYPES(Parent, Origin), LS_SYSTEMS(Targets, aim));
    const Point ring[] = {{30, 40}, {-50, 0}, {0, -50}, {40, -30}};
    for (uint64_t layout = 0; layout < 16; layout++) {
        uint64_t seed = layout;
        void *clutter[LS_COUNT_OF(ring)];
        ls_world *world = open_world(game, NULL);
        for (size_t i = 0; i < LS_COUNT_OF(ring); i++) {
            clutter[i] = ls_allocate(1 + draw(&seed, 200000), 1);
            SPAWN(world, ((ls_value){LS_TYPE(Point), &ring[(i + layout) % LS_COUNT_OF(ring)]}),
                  draw(&seed, 2) ? LS_DEFAULTS(Parent) : LS_DEFAULTS(Origin));
        }
        step(world);
        assert_int_equal(LS_WORLD_SINGLETON(world, Pick)->target, nth(0));
        for (size_t i = 0; i < LS_COUNT_OF(ring); i++)
            free(clutter[i]);
        ls_world_destroy(world);
    }
}

TEST(a_restored_world_reuses_ids_as_the_original_does) {
    const ls_game *game = GAME(LS_TYPES(Point));
    const uint32_t destroyed[] = {5, 2, 9};
    ls_world *worlds[] = {open_world(game, NULL), open_world(game, NULL), open_world(game, NULL)};
    for (int i = 0; i < 12; i++)
        SPAWN(worlds[0], LS_DEFAULTS(Point));
    for (int i = 0; i < 3; i++)
        apply(worlds[0], LS_COMMAND_DESTROY, nth(destroyed[i]), (ls_value){0});
    copy_world(worlds[0], worlds[1], false);
    copy_world(worlds[0], worlds[2], true);
    for (size_t w = 0; w < LS_COUNT_OF(worlds); w++) {
        for (int i = 2; i >= 0; i--)
            assert_int_equal(SPAWN(worlds[w], LS_DEFAULTS(Point)),
                             UINT64_C(2) << 32 | destroyed[i]);
        ls_world_destroy(worlds[w]);
    }
}

LS_TAG(Ash);
LS_TAG(Birch);
LS_TAG(Cedar);
LS_PREFAB(parent, (Parent), (Point, 0));
LS_QUERY(children, (read, Origin, origin));

static void start_parents(ls_context *cx) { ls_instantiate(cx, &parent, 10000); }
static void start_few(ls_context *cx) { ls_instantiate(cx, &parent, 640); }

LS_SYSTEM(found_tables, (with, Parent), (batch, 64)) {
    const ls_type *const trees[] = {LS_TYPE(Cedar), LS_TYPE(Ash), LS_TYPE(Birch)};
    uint32_t number = ls_entity_index(self);
    if (cx->tick == 1 && number % 64 == 0)
        LS_SPAWN(cx, LS_VALUE(Origin, 0, number / 64), ((ls_value){trees[number / 64 % 3], NULL}));
}

LS_TASK(list_children, (lookup, Origin), (write_singleton, Draws, draws)) {
    LS_FOR_EACH_BATCH(cx, children, rows) {
        for (uint32_t i = 0; i < rows.count; i++)
            draws->seen.items[draws->seen.count++] = rows.origin.number[i];
    }
}

TEST(tables_first_filled_by_parallel_jobs_are_visited_in_name_order) {
    const ls_game *game = GAME(.start = start_few, LS_TYPES(Point, Ash, Birch, Cedar),
                               LS_SYSTEMS(found_tables, list_children));
    ls_world *world = run_everywhere(game, 2, NULL);
    const uint64_t expected[] = {1, 4, 7, 2, 5, 8, 0, 3, 6, 9};
    assert_memory_equal(LS_WORLD_SINGLETON(world, Draws)->seen.items, expected, sizeof expected);
    ls_world_destroy(world);
}

static void crowd_in(ls_context *cx, ls_entity self, uint32_t system) {
    int32_t number = (int32_t)ls_entity_index(self);
    LS_SPAWN(cx, LS_VALUE(Origin, system, (uint32_t)number));
    ls_set(cx, nth(1), LS_VALUE(Point, (int32_t)system, number));
    ls_set(cx, nth(2), LS_VALUE(Point, (int32_t)system, number));
    if (number == 9999)
        ls_destroy(cx, nth(2));
}

LS_SYSTEM(left_hand, (with, Parent)) { crowd_in(cx, self, 1); }
LS_SYSTEM(right_hand, (with, Parent), (batch, 256)) { crowd_in(cx, self, 2); }

TEST(two_parallel_systems_get_stable_ids_and_the_last_write_wins) {
    const ls_game *game =
        GAME(.start = start_parents, LS_TYPES(Point, Origin), LS_SYSTEMS(left_hand, right_hand));
    ls_world *world = run_everywhere(game, 1, NULL);
    assert_null(ls_world_conflict(world, 0, 1));
    assert_int_equal(ls_world_count(world, NULL), 30000 - 1);
    assert_false(ls_world_alive(world, nth(2)));
    assert_int_equal(FETCH(world, nth(1), Point)->x, 2);
    assert_int_equal(FETCH(world, nth(1), Point)->y, 9999);
    for (uint32_t i = 0; i < 20000; i++) {
        // The second system's first spawn takes the slot that the first system freed.
        ls_entity id = i == 10000 ? UINT64_C(2) << 32 | 2 : nth(10000 + i - (i > 10000));
        assert_int_equal(FETCH(world, id, Origin)->system, 1 + i / 10000);
        assert_int_equal(FETCH(world, id, Origin)->number, i % 10000);
    }
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_draws_in_one_argument_list_do_not_depend_on_the_compiler),
        cmocka_unit_test(a_draw_depends_on_the_seed_tick_substep_system_and_entity),
        cmocka_unit_test(of_equally_near_targets_the_pick_ignores_heap_table_and_cell_order),
        cmocka_unit_test(a_restored_world_reuses_ids_as_the_original_does),
        cmocka_unit_test(tables_first_filled_by_parallel_jobs_are_visited_in_name_order),
        cmocka_unit_test(two_parallel_systems_get_stable_ids_and_the_last_write_wins),
    };
    return RUN_TESTS(tests);
}
