// Settings, players' inputs, and the hooks for a join, a leave and the result.
#include "unit/engine/trial.h"

LS_SETTINGS(Rules, (u8, speed, LS_RANGE(1, 9), LS_DEFAULT(2)), (u32, goal, LS_DEFAULT(1000)));
LS_INPUT(Pad, (i8, push, LS_RANGE(-1, 1)));
LS_ORDER(Select, (list(u8, 3), units, LS_RANGE(1, 9)));
LS_COMPONENT(Runner, (u8, player), (i32, place), (text(31), name));
LS_SINGLETON(Record, (u64, orders), (u32, leaves), (u32, seen_at_start));
LS_RESULT(Outcome, (u32, runners), (text(8), verdict));
LS_QUERY(runners, (read, Runner, runner));

static void join(ls_context *cx, ls_player player) {
    Runner runner = {.player = player};
    memcpy(runner.name, ls_seat_of(cx, player)->name, sizeof runner.name);
    LS_SPAWN(cx, ((ls_value){LS_TYPE(Runner), &runner}));
    ls_set_team(cx, player, player % 2);
}

static void leave(ls_context *cx, ls_player player LS_UNUSED) {
    LS_WRITE_SINGLETON(cx, Record)->leaves++;
}

static void finish(ls_context *cx, void *result) {
    *(Outcome *)result = (Outcome){ls_count(cx, LS_TYPE(Runner)), "done"};
}

LS_TASK(take_orders, (write_singleton, Record, record), (group, LS_INITIALIZATION)) {
    if (cx->tick == 1)
        record->seen_at_start = ls_count(cx, LS_TYPE(Runner));
    LS_FOR_EACH_ORDER(cx, Select, order, sender) {
        record->orders = record->orders * 10 + sender;
        for (uint32_t i = 0; i < order->units.count; i++)
            record->orders = record->orders * 10 + order->units.items[i];
    }
}

LS_SYSTEM(run, (write, Runner, runner), (read_singleton, Rules, rules)) {
    runner->place += LS_INPUT_OF(cx, Pad, runner->player)->push * rules->speed;
    if (runner->place >= (int32_t)rules->goal)
        ls_end_match(cx);
}

static const ls_game race = {LS_GAME_HEADER,
                             .name = "race",
                             .rules_version = 1,
                             .max_players = 4,
                             .join = join,
                             .leave = leave,
                             .finish = finish,
                             LS_TYPES(Pad, Select, Outcome),
                             LS_SYSTEMS(take_orders, run)};

static void race_script(ls_inputs *inputs, uint64_t tick) {
    if (tick == 1) {
        assert_true(ls_inputs_join(inputs, 3, "Zo\xc3\xab", NULL));
        assert_true(ls_inputs_join(inputs, 1, NULL, NULL));
        assert_true(ls_inputs_hold(inputs, 3, LS_VALUE(Pad, 1), NULL));
        assert_true(ls_inputs_hold(inputs, 1, LS_VALUE(Pad, -1), NULL));
    }
    if (tick == 2) {
        assert_true(ls_inputs_order(inputs, 3, LS_VALUE(Select, {2, {7, 8}}), NULL));
        assert_true(ls_inputs_order(inputs, 1, LS_VALUE(Select, {1, {9}}), NULL));
        assert_true(ls_inputs_order(inputs, 3, LS_DEFAULTS(Select), NULL));
    }
    if (tick == 3) {
        assert_true(ls_inputs_settings(inputs, LS_VALUE(Rules, 5, 1000), NULL));
        assert_true(ls_inputs_leave(inputs, 1, NULL));
    }
}

TEST(inputs_are_held_orders_apply_once_and_hooks_run_first) {
    ls_world *world = run_everywhere(&race, 4, race_script);
    assert_int_equal(FETCH(world, nth(0), Runner)->place, 2 + 2 + 5 + 5);
    assert_string_equal(FETCH(world, nth(0), Runner)->name, "Zo\xc3\xab");
    assert_true(FETCH(world, nth(1), Runner)->place == -4); // An empty seat holds the defaults.
    const Record *record = LS_WORLD_SINGLETON(world, Record);
    assert_int_equal(record->orders, 378193);
    assert_int_equal(record->leaves, 1);
    assert_int_equal(record->seen_at_start, 2);
    assert_int_equal(ls_world_seat(world, 3)->last_order, 2);
    assert_int_equal(ls_world_seat(world, 3)->team, 1);
    assert_false(ls_world_seat(world, 1)->occupied);
    assert_int_equal(ls_world_seat(world, 1)->occupancy, 1);
    assert_false(ls_world_seat(world, 127)->occupied);
    ls_world_destroy(world);
}

TEST(values_outside_the_schema_are_refused_as_they_are_added) {
    ls_world *world = open_world(&race, NULL);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    ls_error error;
    assert_false(ls_inputs_hold(inputs, 0, LS_VALUE(Pad, 2), &error));
    assert_contains(error.message, "push");
    assert_false(ls_inputs_order(inputs, 0, LS_VALUE(Select, {1, {10}}), &error));
    assert_contains(error.message, "units");
    assert_false(ls_inputs_order(inputs, 0, LS_VALUE(Select, {4, {1, 1, 1}}), NULL));
    assert_false(ls_inputs_order(inputs, 0, LS_DEFAULTS(Pad), NULL));
    assert_false(ls_inputs_settings(inputs, LS_VALUE(Rules, 0, 0), &error));
    assert_contains(error.message, "speed");
    step_with(world, inputs);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
}

TEST(inputs_that_do_not_fit_the_seats_change_nothing) {
    ls_world *world = open_world(&race, NULL);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    uint64_t hash = ls_world_hash(world);
    for (int mistake = 0; mistake < 4; mistake++) {
        ls_error error;
        ls_inputs_clear(inputs);
        assert_true(ls_inputs_join(inputs, 0, NULL, NULL));
        assert_true(mistake == 0   ? ls_inputs_join(inputs, 0, NULL, NULL)
                    : mistake == 1 ? ls_inputs_leave(inputs, 1, NULL)
                    : mistake == 2 ? ls_inputs_hold(inputs, 1, LS_DEFAULTS(Pad), NULL)
                                   : ls_inputs_order(inputs, 1, LS_DEFAULTS(Select), NULL));
        assert_false(ls_world_step(world, inputs, &error));
        assert_int_equal(error.status, LS_ERROR_INVALID);
        assert_int_equal(ls_world_hash_from_scratch(world), hash);
    }
    ls_inputs_clear(inputs);
    assert_false(ls_inputs_join(inputs, 4, NULL, NULL) && ls_world_step(world, inputs, NULL));
    step(world);
    assert_int_equal(ls_world_count(world, NULL), 0);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
}

TEST(settings_come_from_defaults_a_struct_and_json_within_their_ranges) {
    ls_world_options options = ls_world_defaults();
    options.settings = LS_VALUE(Rules, .speed = 3, .goal = 5);
    options.settings_json = "{\"goal\": 6}";
    ls_world *world = open_world_with(&race, options, NULL);
    assert_int_equal(LS_WORLD_SINGLETON(world, Rules)->speed, 3);
    assert_int_equal(LS_WORLD_SINGLETON(world, Rules)->goal, 6);
    ls_world_destroy(world);
    const char *bad[][2] = {
        {"{\"speed\": 10}", "speed"}, {"{\"sped\": 1}", "sped"}, {"[", "line 1"}};
    ls_error error;
    for (size_t i = 0; i < LS_COUNT_OF(bad); i++) {
        options.settings_json = bad[i][0];
        assert_null(ls_world_create(&race, &options, &error));
        assert_contains(error.message, bad[i][1]);
    }
    options.settings_json = NULL;
    options.settings = LS_VALUE(Rules, .speed = 0);
    assert_null(ls_world_create(&race, &options, &error));
    assert_contains(error.message, "speed");
}

static void sprint_script(ls_inputs *inputs, uint64_t tick) {
    race_script(inputs, tick);
    if (tick == 1)
        assert_true(ls_inputs_settings(inputs, LS_VALUE(Rules, 2, 4), NULL));
}

TEST(an_ended_match_has_a_result_and_steps_no_more) {
    ls_world *world = run_everywhere(&race, 2, sprint_script), *copy = open_world(&race, NULL);
    ls_buffer json = {0};
    ls_error error;
    uint64_t hash = ls_world_hash(world);
    assert_ok(ls_world_result_json(world, &json, &error), error);
    assert_string_equal((const char *)json.data, "{\"runners\":2,\"verdict\":\"done\"}");
    assert_int_equal(ls_world_hash_from_scratch(world), hash);
    copy_world(world, copy, true);
    assert_true(ls_world_ended(copy));
    assert_false(ls_world_step(copy, NULL, &error));
    assert_contains(error.message, "ended");
    ls_buffer_free(&json);
    ls_world_destroy(world);
    ls_world_destroy(copy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_are_held_orders_apply_once_and_hooks_run_first),
        cmocka_unit_test(values_outside_the_schema_are_refused_as_they_are_added),
        cmocka_unit_test(inputs_that_do_not_fit_the_seats_change_nothing),
        cmocka_unit_test(settings_come_from_defaults_a_struct_and_json_within_their_ranges),
        cmocka_unit_test(an_ended_match_has_a_result_and_steps_no_more),
    };
    return RUN_TESTS(tests);
}
