// One interface over several component types.
#include "unit/engine/trial.h"

#define BODIES 1500

LS_TRAIT(Timed, (i32, ticks_left));

typedef struct effect_methods {
    int32_t worth;
} effect_methods;

static const effect_methods burning_methods = {1}, frozen_methods = {1000};

LS_COMPONENT(Burning, (u8, heat), (nested(Timed), timer, LS_METHODS(&burning_methods)));
LS_COMPONENT_WITH(Frozen, LS_ENABLEABLE, (nested(Timed), timer, LS_METHODS(&frozen_methods)),
                  (u64, depth));
LS_COMPONENT(Body, (u32, number));
LS_SINGLETON(Census, (i32, worth, LS_SUM), (u32, strangers, LS_SUM));
LS_SINGLETON(Listing, (u32, effects), (u32, tables), (u32, rows), (u32, frozen_tables));
LS_DIFF(Extend, (i32, by));

// Every second body burns and every third is frozen, so every sixth has both.
static void populate(ls_context *cx) {
    for (uint32_t number = 0; number < BODIES; number++) {
        ls_entity body = LS_SPAWN(cx, LS_VALUE(Body, number));
        if (number % 2 == 0)
            ls_add(cx, body, LS_VALUE(Burning, .heat = 9, .timer = {2}));
        if (number % 3 == 0)
            ls_add(cx, body, LS_VALUE(Frozen, .timer = {3}, .depth = 8));
    }
}

#define POPULATED(...)                                                                             \
    GAME(.start = populate, LS_TYPES(Body, Burning, Frozen), LS_SYSTEMS(__VA_ARGS__))

static void assert_timers(ls_world *world, int32_t burning, int32_t frozen) {
    for (uint32_t number = 0; number < BODIES; number += 2) {
        assert_int_equal(FETCH(world, nth(number), Burning)->timer.ticks_left, burning);
        assert_int_equal(FETCH(world, nth(number), Burning)->heat, 9);
    }
    for (uint32_t number = 0; number < BODIES; number += 3) {
        assert_int_equal(FETCH(world, nth(number), Frozen)->timer.ticks_left, frozen);
        assert_int_equal(FETCH(world, nth(number), Frozen)->depth, 8);
    }
    ls_world_destroy(world);
}

LS_SYSTEM(count_down, (write, Timed, timer), (batch, 64)) { timer->ticks_left--; }

LS_BATCH_SYSTEM(count_down_in_turn, (write, Timed, timer), (sequential)) {
    for (size_t i = 0; i < count; i++)
        timer.ticks_left[i]--;
}

LS_SYSTEM(stoke, (write, Burning, burning)) { burning->timer.ticks_left *= 10; }

TEST(a_visit_writes_every_implementer_in_its_place_in_the_schedule) {
    assert_timers(run_everywhere(POPULATED(count_down, stoke, count_down_in_turn), 1, NULL), 9, 1);
}

LS_BATCH_SYSTEM(take_census, (read, Timed, timer), (read, Body, body), (reduce, Census, census)) {
    const effect_methods *methods = cx->batch->methods;
    bool burning = strcmp(cx->batch->implementer->name, "Burning") == 0;
    census->worth += methods->worth * (int32_t)count;
    for (size_t i = 0; i < count; i++)
        census->strangers +=
            entities[i] != nth(body.number[i]) || timer.ticks_left[i] != (burning ? 2 : 3);
    if (burning)
        census->strangers +=
            Burning_bind_const(cx->batch->implementer_columns, cx->batch->first).heat[0] != 9;
}

TEST(a_batch_holds_one_implementer_with_its_methods_and_skips_the_disabled) {
    const ls_game *game = POPULATED(take_census);
    ls_world *world = run_everywhere(game, 1, NULL);
    assert_int_equal(LS_WORLD_SINGLETON(world, Census)->worth, 750 + 500 * 1000);
    assert_int_equal(LS_WORLD_SINGLETON(world, Census)->strangers, 0);
    apply(world, LS_COMMAND_DISABLE, nth(6), LS_DEFAULTS(Frozen));
    step(world);
    assert_int_equal(LS_WORLD_SINGLETON(world, Census)->worth, 750 + 499 * 1000);
    ls_world_destroy(world);
}

LS_RETAIN(expire, (write, Timed, timer)) { return --timer->ticks_left > 0; }

TEST(retain_removes_only_the_implementer_that_it_was_shown) {
    const ls_game *game = POPULATED(expire);
    ls_world *world = run_everywhere(game, 2, NULL);
    assert_int_equal(ls_world_count(world, LS_TYPE(Burning)), 0);
    assert_int_equal(ls_world_count(world, LS_TYPE(Timed)), 500);
    assert_int_equal(FETCH(world, nth(6), Frozen)->timer.ticks_left, 1);
    ls_world_destroy(world);
}

LS_SYSTEM(gather_reading, (read, Timed, timer), (send, Extend), (batch, 64)) {
    if (cx->tick == 1)
        ls_gather(cx, self, LS_VALUE(Extend, timer->ticks_left * 100));
}

LS_SYSTEM(gather_writing, (write, Timed, timer), (send, Extend)) {
    if (cx->tick == 1)
        ls_gather(cx, self, LS_VALUE(Extend, timer->ticks_left--));
}

LS_SYSTEM(extend, (write, Timed, timer), (receive, Extend, diffs)) {
    for (uint32_t i = 0; i < diffs.count; i++)
        timer->ticks_left = timer->ticks_left * 2 + diffs.items[i].by;
}

TEST(a_diff_returns_to_the_implementer_that_it_came_from) {
    assert_timers(run_everywhere(POPULATED(gather_reading, gather_writing, extend), 2, NULL),
                  (1 * 2 + 200) * 2 + 2, (2 * 2 + 300) * 2 + 3);
}

TEST(a_diff_can_wait_for_the_next_tick) {
    assert_timers(run_everywhere(POPULATED(extend, gather_reading), 3, NULL), 204, 306);
}

LS_TASK(list_then_clear, (write_singleton, Listing, listing)) {
    ls_table_info tables[8];
    *listing = (Listing){.effects = ls_count(cx, LS_TYPE(Timed)),
                         .tables = ls_tables(cx, LS_TYPE(Timed), tables, 8)};
    for (uint32_t i = 0; i < listing->tables; i++) {
        listing->rows += tables[i].rows;
        listing->frozen_tables += strcmp(tables[i].component->name, "Frozen") == 0;
    }
    ls_clear(cx, LS_TYPE(Timed));
}

TEST(implementers_are_counted_listed_and_cleared) {
    const ls_game *game = GAME(.start = populate, LS_TYPES(Body, Burning, Frozen, Timed),
                               LS_SYSTEMS(list_then_clear));
    ls_world *world = run_everywhere(game, 1, NULL);
    const Listing expected = {.effects = 1250, .tables = 4, .rows = 1250, .frozen_tables = 2};
    assert_memory_equal(LS_WORLD_SINGLETON(world, Listing), &expected, sizeof expected);
    assert_int_equal(ls_world_count(world, LS_TYPE(Timed)), 0);
    assert_int_equal(ls_world_tables(world, LS_TYPE(Timed), NULL, 0), 0);
    assert_int_equal(ls_world_count(world, NULL), BODIES);
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_visit_writes_every_implementer_in_its_place_in_the_schedule),
        cmocka_unit_test(a_batch_holds_one_implementer_with_its_methods_and_skips_the_disabled),
        cmocka_unit_test(retain_removes_only_the_implementer_that_it_was_shown),
        cmocka_unit_test(a_diff_returns_to_the_implementer_that_it_came_from),
        cmocka_unit_test(a_diff_can_wait_for_the_next_tick),
        cmocka_unit_test(implementers_are_counted_listed_and_cleared),
    };
    return RUN_TESTS(tests);
}
