// What each command does, the written answers to conflicts, and the limits of a tick.
#include "unit/engine/trial.h"

LS_COMPONENT(Health, (i32, points, LS_DEFAULT(100)), (u8, armour));
LS_COMPONENT_WITH(Shield, LS_ENABLEABLE, (i32, charge));
LS_STRUCT(Bond, (u8, strength), (entity, with));
LS_COMPONENT(Family, (entity, parent), (list(entity, 3), children),
             (array(nested(Bond), 2), bonds));
LS_TAG(Seed);
LS_SINGLETON(Throne, (entity, heir));

LS_PREFAB(soldier, (Health, .points = 40, .armour = 2), (Shield, .charge = 5));
LS_PREFAB(seedling, (Seed));

static void start_three(ls_context *cx) { ls_instantiate(cx, &soldier, 3); }
static void start_seeds(ls_context *cx) { ls_instantiate(cx, &seedling, 1500); }

#define WITH(start_hook, ...)                                                                      \
    GAME(.start = (start_hook), LS_TYPES(Health, Shield, Family, Seed, Throne),                    \
         LS_SYSTEMS(__VA_ARGS__))

LS_TASK(recruit, (sequential)) {
    LS_SPAWN(cx, LS_DEFAULTS(Health));
    LS_INSTANTIATE(cx, &soldier, LS_VALUE(Health, .points = 7), LS_DEFAULTS(Seed));
    ls_entity first = ls_instantiate(cx, &soldier, 2000);
    ls_set(cx, first + 1999, LS_VALUE(Shield, 9));
    ls_instantiate(cx, &soldier, 0);
}

TEST(spawns_take_defaults_prefabs_and_overrides) {
    const ls_game *game = WITH(NULL, recruit);
    ls_world *world = run_everywhere(game, 1, NULL);
    assert_int_equal(ls_world_count(world, NULL), 2002);
    assert_int_equal(FETCH(world, nth(0), Health)->points, 100);
    assert_int_equal(FETCH(world, nth(1), Health)->points, 7);
    assert_int_equal(FETCH(world, nth(1), Shield)->charge, 5);
    assert_true(ls_world_has(world, nth(1), LS_TYPE(Seed)));
    assert_int_equal(FETCH(world, nth(2000), Health)->armour, 2);
    assert_int_equal(FETCH(world, nth(2000), Shield)->charge, 5);
    assert_int_equal(FETCH(world, nth(2001), Shield)->charge, 9);
    assert_true(ls_world_is_enabled(world, nth(2001), LS_TYPE(Shield)));
    ls_world_destroy(world);
}

static void found_family(ls_context *cx, ls_entity self) {
    if (cx->tick > 1)
        return;
    ls_entity elder = LS_SPAWN(cx, LS_VALUE(Family, .parent = self));
    ls_entity younger = LS_SPAWN(cx, LS_VALUE(Family, .parent = self, .bonds[1] = {1, elder}));
    ls_add(cx, self, LS_VALUE(Family, .children = {2, {elder, younger}}));
    ls_add(cx, younger, LS_DEFAULTS(Health));
    ls_set_singleton(cx, LS_VALUE(Throne, younger));
}

LS_SYSTEM(breed_now, (with, Seed), (batch, 64)) { found_family(cx, self); }

LS_SYSTEM(breed_later, (with, Seed), (batch, 64), (playback, LS_BEGIN_SIMULATION)) {
    found_family(cx, self);
}

static void assert_families(ls_world *world) {
    for (uint32_t i = 0; i < 1500; i++) {
        ls_entity elder = nth(1500 + 2 * i), younger = elder + 1;
        const Family *family = FETCH(world, nth(i), Family);
        assert_int_equal(family->children.items[0], elder);
        assert_int_equal(family->children.items[1], younger);
        assert_int_equal(FETCH(world, elder, Family)->parent, nth(i));
        assert_int_equal(FETCH(world, younger, Family)->bonds[1].with, elder);
        assert_true(ls_world_has(world, younger, LS_TYPE(Health)));
    }
    assert_int_equal(LS_WORLD_SINGLETON(world, Throne)->heir, nth(4499));
    ls_world_destroy(world);
}

TEST(playback_rewrites_provisional_handles_wherever_they_lie) {
    assert_families(run_everywhere(WITH(start_seeds, breed_now), 1, NULL));
}

TEST(provisional_handles_survive_a_snapshot_of_waiting_commands) {
    assert_families(run_everywhere(WITH(start_seeds, breed_later), 2, NULL));
}

LS_TASK(quarrel, (sequential)) {
    ls_destroy(cx, nth(0));
    ls_destroy(cx, nth(0));
    LS_SPAWN(cx, LS_VALUE(Health, .points = 1)); // Takes the slot just freed.
    ls_set(cx, nth(0), LS_VALUE(Health, .points = 2));
    ls_add(cx, nth(0), LS_DEFAULTS(Seed));
    ls_destroy(cx, nth(0));
    ls_destroy(cx, LS_NO_ENTITY);
    ls_destroy(cx, nth(5000));

    ls_remove(cx, nth(1), LS_TYPE(Seed));
    ls_set(cx, nth(1), LS_DEFAULTS(Family));
    ls_set(cx, nth(1), LS_VALUE(Health, .points = 3));
    ls_set(cx, nth(1), LS_VALUE(Health, .points = 4));
    ls_disable(cx, nth(1), LS_TYPE(Shield));
    ls_add(cx, nth(1), LS_VALUE(Shield, 6));

    ls_disable(cx, nth(2), LS_TYPE(Shield));
    ls_remove(cx, nth(2), LS_TYPE(Shield));
    ls_add(cx, nth(2), LS_VALUE(Shield, 7));
    ls_add(cx, nth(2), LS_VALUE(Shield, 8));
}

TEST(conflicts_have_their_written_answers) {
    const ls_game *game = WITH(start_three, quarrel);
    ls_world *world = run_everywhere(game, 1, NULL);
    ls_entity successor = UINT64_C(2) << 32;
    assert_int_equal(ls_world_count(world, NULL), 3);
    assert_false(ls_world_alive(world, nth(0)));
    assert_int_equal(FETCH(world, successor, Health)->points, 1);
    assert_int_equal(ls_world_count(world, LS_TYPE(Seed)), 0);
    assert_false(ls_world_has(world, nth(1), LS_TYPE(Family)));
    assert_int_equal(FETCH(world, nth(1), Health)->points, 4);
    assert_int_equal(FETCH(world, nth(1), Shield)->charge, 6);
    assert_false(ls_world_is_enabled(world, nth(1), LS_TYPE(Shield)));
    assert_int_equal(FETCH(world, nth(2), Shield)->charge, 8);
    assert_true(ls_world_is_enabled(world, nth(2), LS_TYPE(Shield)));
    ls_world_destroy(world);
}

LS_TASK(flicker, (sequential)) {
    (cx->tick == 1 ? ls_disable : ls_enable)(cx, nth(0), LS_TYPE(Shield));
}

LS_QUERY(shields, (read, Shield, shield), (even_disabled, Shield));

TEST(switching_a_component_moves_no_row) {
    const ls_game *game = WITH(start_three, flicker);
    ls_world *world = open_world(game, NULL);
    ls_view *view = ls_world_view(world, &shields, NULL);
    for (int tick = 1; tick <= 2; tick++) {
        step(world);
        assert_int_equal(ls_world_is_enabled(world, nth(0), LS_TYPE(Shield)), tick == 2);
        uint32_t count = 0;
        const ls_batch *batches = ls_view_batches(view, &count);
        assert_int_equal(count, 1);
        assert_int_equal(batches->count, 3);
        for (uint32_t row = 0; row < 3; row++)
            assert_int_equal(batches->entities[row], nth(row));
    }
    ls_world_destroy(world);
}

LS_TASK(strip, (sequential)) {
    ls_clear(cx, LS_TYPE(Shield));
    ls_add(cx, nth(1), LS_VALUE(Shield, 1));
    ls_clear(cx, LS_TYPE(Health));
}

TEST(clear_removes_a_component_everywhere_and_destroys_nobody) {
    const ls_game *game = WITH(start_three, strip);
    ls_world *world = run_everywhere(game, 2, NULL);
    assert_int_equal(ls_world_count(world, NULL), 3);
    assert_int_equal(ls_world_count(world, LS_TYPE(Health)), 0);
    assert_int_equal(ls_world_count(world, LS_TYPE(Shield)), 1);
    ls_world_destroy(world);
}

LS_QUERY(seeds, (with, Seed));

static void start_in_stages(ls_context *cx) {
    ls_instantiate(cx, &seedling, 2);
    uint32_t before = ls_count(cx, LS_TYPE(Seed));
    ls_play_now(cx);
    LS_FOR_EACH(cx, seeds, seed) {
        ls_add(cx, seed, LS_VALUE(Health, .points = (int32_t)before));
    }
}

TEST(a_hook_can_play_its_commands_and_go_on) {
    const ls_game *game = WITH(start_in_stages, flicker);
    ls_world *world = run_everywhere(game, 0, NULL);
    assert_int_equal(FETCH(world, nth(1), Health)->points, 0);
    ls_world_destroy(world);
}

LS_SYSTEM(multiply, (with, Seed), (batch, 64)) { LS_SPAWN(cx, LS_DEFAULTS(Seed)); }

// The first tick that fails, which may not depend on the executor.
static uint64_t failing_tick(const ls_game *game, ls_world_options options, const char *word) {
    uint64_t ticks[2] = {0};
    ls_pool *pool = open_pool(4);
    for (int parallel = 0; parallel < 2; parallel++) {
        ls_world *world = open_world_with(game, options, parallel ? ls_pool_executor(pool) : NULL);
        ls_error error = {0};
        while (++ticks[parallel] < 12 && ls_world_step(world, NULL, &error))
            continue;
        assert_int_equal(error.status, LS_ERROR_LIMIT);
        assert_contains(error.message, word);
        ls_world_destroy(world);
    }
    ls_pool_destroy(pool);
    assert_int_equal(ticks[0], ticks[1]);
    return ticks[0];
}

TEST(the_entity_limit_counts_the_whole_tick) {
    ls_world_options options = ls_world_defaults();
    options.max_entities = 6000;
    assert_int_equal(failing_tick(WITH(start_seeds, multiply), options, "entities"), 3);
    options.max_entities = 5999;
    assert_int_equal(failing_tick(WITH(start_seeds, multiply), options, "entities"), 2);
}

LS_SYSTEM(chatter, (with, Seed), (batch, 64)) {
    for (uint64_t i = 0; i < cx->tick * 4; i++)
        ls_set(cx, self, LS_DEFAULTS(Family));
}

LS_TASK(hoard, (sequential)) {
    uint8_t *memory = ls_scratch(cx, (size_t)cx->tick * 400000);
    if (memory && (uintptr_t)memory % 64 == 0)
        memset(memory, 1, (size_t)cx->tick * 400000);
    else if (memory)
        ls_fail_tick(cx, "scratch is not aligned");
}

LS_TASK(ask_for_everything, (sequential)) {
    if (ls_scratch(cx, SIZE_MAX - 10))
        ls_fail_tick(cx, "the size wrapped");
}

LS_TASK(spawn_everything, (sequential)) {
    ls_instantiate(cx, &seedling, UINT32_MAX);
    ls_instantiate(cx, &seedling, 2);
}

TEST(the_memory_limit_counts_the_whole_tick) {
    ls_world_options options = ls_world_defaults();
    options.max_tick_megabytes = 1;
    assert_in_range(failing_tick(WITH(start_seeds, chatter), options, "max_tick_megabytes"), 2, 4);
    assert_int_equal(failing_tick(WITH(NULL, hoard), options, "max_tick_megabytes"), 3);
}

TEST(absurd_sizes_are_refused_before_any_memory_is_taken) {
    assert_int_equal(failing_tick(WITH(NULL, ask_for_everything), ls_world_defaults(), "1024 MB"),
                     1);
    assert_int_equal(failing_tick(WITH(NULL, spawn_everything), ls_world_defaults(), "entities"),
                     1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spawns_take_defaults_prefabs_and_overrides),
        cmocka_unit_test(playback_rewrites_provisional_handles_wherever_they_lie),
        cmocka_unit_test(provisional_handles_survive_a_snapshot_of_waiting_commands),
        cmocka_unit_test(conflicts_have_their_written_answers),
        cmocka_unit_test(switching_a_component_moves_no_row),
        cmocka_unit_test(clear_removes_a_component_everywhere_and_destroys_nobody),
        cmocka_unit_test(a_hook_can_play_its_commands_and_go_on),
        cmocka_unit_test(the_entity_limit_counts_the_whole_tick),
        cmocka_unit_test(the_memory_limit_counts_the_whole_tick),
        cmocka_unit_test(absurd_sizes_are_refused_before_any_memory_is_taken),
    };
    return RUN_TESTS(tests);
}
