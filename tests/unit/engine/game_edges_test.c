// Ordinary game code that meets the engine's bookkeeping.
#include "unit/engine/trial.h"

LS_COMPONENT(Luck, (u64, roll));
LS_INPUT(Pad, (u8, button));

static void join_with_luck(ls_context *cx, ls_player player LS_UNUSED) {
    ls_entity handle = LS_SPAWN(cx, LS_DEFAULTS(Luck));
    ls_set(cx, handle, LS_VALUE(Luck, ls_random(cx, handle, 0)));
}

TEST(an_input_that_changes_nothing_changes_no_handle) {
    const ls_game *game = GAME(.join = join_with_luck, LS_TYPES(Luck, Pad));
    uint64_t hashes[2];
    for (int repeats = 0; repeats < 2; repeats++) {
        ls_world *world = open_world(game, NULL);
        ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
        assert_true(ls_inputs_join(inputs, 0, NULL, NULL));
        if (repeats)
            assert_true(ls_inputs_hold(inputs, 0, LS_VALUE(Pad, 0), NULL));
        assert_true(ls_inputs_join(inputs, 1, NULL, NULL));
        step_with(world, inputs);
        assert_int_not_equal(FETCH(world, nth(0), Luck)->roll, FETCH(world, nth(1), Luck)->roll);
        hashes[repeats] = ls_world_hash(world);
        ls_inputs_destroy(inputs);
        ls_world_destroy(world);
    }
    assert_int_equal(hashes[0], hashes[1]);
}

LS_QUERY(lucky, (with, Luck));

static ls_entity first_lucky(ls_context *cx) {
    LS_FOR_EACH(cx, lucky, entity) {
        return entity;
    }
    return LS_NO_ENTITY;
}

LS_SYSTEM(look_briefly, (write, Luck, luck)) {
    LS_FOR_EACH_BATCH(cx, lucky, rows) {
        luck->roll = rows.count + ls_entity_generation(first_lucky(cx));
        break;
    }
}

static ls_world *open_small_world(const ls_game *game) {
    ls_world_options options = ls_world_defaults();
    options.max_tick_megabytes = 1;
    return open_world_with(game, options, NULL);
}

TEST(leaving_a_query_early_costs_no_memory) {
    enum { ENTITIES = 5000 };
    const ls_game *game = GAME(LS_SYSTEMS(look_briefly));
    ls_world *world = open_small_world(game);
    assert_true(ls_world_spawn_columns(world, &(ls_column_source){LS_TYPE(Luck), NULL}, 1, ENTITIES,
                                       NULL, NULL));
    step(world);
    assert_int_equal(FETCH(world, nth(ENTITIES - 1), Luck)->roll, ENTITIES + 1);
    ls_world_destroy(world);
}

LS_STRUCT(Item, (array(u8, 1000), bytes));
LS_SINGLETON_WITH(Board, LS_OPTIONAL, (u32, merges));

static void extract_many(ls_context *cx) {
    for (int i = 0; i < 600; i++)
        LS_JOB_ITEM(cx, Item);
}

static void execute_nothing(const ls_chunk *chunk LS_UNUSED) {}

static void merge_into_board(ls_context *cx, const ls_chunk *chunk LS_UNUSED) {
    if (!LS_WRITE_SINGLETON(cx, Board))
        ls_fail_tick(cx, "it ran without its singleton");
}

static const ls_job bulky = {
    .item = LS_TYPE(Item), .extract = extract_many, .execute = execute_nothing};
LS_JOB(first_bulky, &bulky, (sequential));
LS_JOB(second_bulky, &bulky, (sequential));

TEST(the_limit_counts_all_jobs_together) {
    const ls_game *one = GAME(LS_SYSTEMS(first_bulky));
    const ls_game *two = GAME(LS_SYSTEMS(first_bulky, second_bulky));
    ls_world *world = open_small_world(one);
    step(world);
    step(world);
    ls_world_destroy(world);
    world = open_small_world(two);
    ls_error error;
    assert_false(ls_world_step(world, NULL, &error));
    assert_int_equal(error.status, LS_ERROR_LIMIT);
    ls_world_destroy(world);
}

static const ls_job scoring = {.item = LS_TYPE(Item),
                               .extract = extract_many,
                               .execute = execute_nothing,
                               .merge = merge_into_board};
LS_JOB(score, &scoring, (write_singleton, Board, board));

TEST(a_late_result_is_dropped_once_its_singleton_is_gone) {
    ls_world_options options = ls_world_defaults();
    options.policy = LS_POLICY_BEST_EFFORT;
    const ls_game *game = GAME(LS_SYSTEMS(score));
    ls_world *world = open_world_with(game, options, NULL);
    apply(world, LS_COMMAND_SET_SINGLETON, LS_NO_ENTITY, LS_DEFAULTS(Board));
    step(world);
    apply(world, LS_COMMAND_REMOVE_SINGLETON, LS_NO_ENTITY, LS_DEFAULTS(Board));
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    assert_true(ls_world_decide_jobs(world, inputs, NULL));
    step_with(world, inputs);
    assert_int_equal(world_stats(world).job_drops, 1);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
}

LS_EVENT(Ping, (u8, value));
LS_TASK(listen_twice, (receive, Ping, first), (receive, Ping, second)) {}

TEST(one_event_type_is_received_once) {
    assert_refused(GAME(LS_SYSTEMS(listen_twice)), WORDS("listen_twice", "Ping"));
}

static void start_from_a_struct(ls_context *cx) {
    Luck luck = {7};
    LS_SPAWN(cx, LS_VALUE_AT(Luck, &luck));
}

TEST(a_value_may_be_an_existing_struct) {
    const ls_game *game = GAME(.start = start_from_a_struct, LS_TYPES(Luck));
    ls_world *world = open_world(game, NULL);
    assert_int_equal(FETCH(world, nth(0), Luck)->roll, 7);
    ls_world_destroy(world);
}

TEST(a_copy_of_a_descriptor_is_the_same_type) {
    const ls_type copy = *LS_TYPE(Luck);
    assert_true(LS_IS_TYPE(&copy, Luck));
    assert_false(LS_IS_TYPE(&copy, Ping));
}

LS_COMPONENT(Body, (i32, x), (i32, y), (i32, mass));
LS_STRUCT(Shove, (i32, x));
LS_INDEX(Bodies, (place, Body, x, y), (cell, 64), (carry, Body, mass));
LS_SWEEP(shove, Bodies, Shove, 64) { result->x += offset.x * other->mass / self->mass; }
LS_SYSTEM(give_way, (swept, Shove, pushed), (write, Body, body)) { body->x += pushed->x; }

static void place_bodies(ls_context *cx) {
    for (int32_t i = 0; i < 3; i++)
        LS_SPAWN(cx, LS_VALUE(Body, i, 0, 1 + i));
}

// Three entries fill no tile, and what lies past them has a mass of zero.
TEST(a_sweep_body_sees_only_real_entries) {
    ls_world *world =
        run_everywhere(GAME(.start = place_bodies, LS_SYSTEMS(Bodies, shove, give_way)), 1, NULL);
    assert_int_equal(FETCH(world, nth(0), Body)->x, -8);
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_input_that_changes_nothing_changes_no_handle),
        cmocka_unit_test(leaving_a_query_early_costs_no_memory),
        cmocka_unit_test(the_limit_counts_all_jobs_together),
        cmocka_unit_test(a_late_result_is_dropped_once_its_singleton_is_gone),
        cmocka_unit_test(one_event_type_is_received_once),
        cmocka_unit_test(a_sweep_body_sees_only_real_entries),
        cmocka_unit_test(a_value_may_be_an_existing_struct),
        cmocka_unit_test(a_copy_of_a_descriptor_is_the_same_type),
    };
    return RUN_TESTS(tests);
}
