// Settings, players' inputs, hooks, and lists, text and grids as state.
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
    const char *bad[][2] = {{"{\"speed\": 10}", "speed"}, {"{\"sped\": 1}", "sped"}, {"[", ""}};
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

LS_COMPONENT(Satchel, (list(u32, 4), items), (text(8), label), (f32, weight));
LS_SINGLETON(Terrain, (array(u8, 40000), heights), (list(u16, 4), trail));

static void start_satchel(ls_context *cx) { LS_SPAWN(cx, LS_DEFAULTS(Satchel)); }

// What lies past a list's count or a text's end, and which NaN it is, follow the hidden argument.
static void pack_satchel(Satchel *satchel, Terrain *terrain, uint32_t litter) {
    *satchel = (Satchel){{1, {5, litter}}, {'a', 0, (char)litter}, 0};
    memcpy(&satchel->weight, &(uint32_t){0x7fc00000 | litter}, sizeof(float));
    terrain->heights[39999]++;
    terrain->trail.items[3] = (uint16_t)litter;
}

LS_SYSTEM(pack_neatly, (write, Satchel, satchel), (write_singleton, Terrain, terrain)) {
    pack_satchel(satchel, terrain, 0);
}

LS_SYSTEM(pack_untidily, (write, Satchel, satchel), (write_singleton, Terrain, terrain)) {
    pack_satchel(satchel, terrain, 77);
}

TEST(unused_tails_and_the_kind_of_nan_are_no_state) {
    const ls_game *neat = GAME(.start = start_satchel, LS_SYSTEMS(pack_neatly));
    const ls_game *untidy = GAME(.start = start_satchel, LS_SYSTEMS(pack_untidily));
    ls_world *first = run_everywhere(neat, 2, NULL), *second = run_everywhere(untidy, 2, NULL);
    assert_int_equal(ls_world_hash(first), ls_world_hash(second));
    assert_int_equal(LS_WORLD_SINGLETON(second, Terrain)->heights[39999], 2);
    ls_world_destroy(first);
    ls_world_destroy(second);
}

LS_SINGLETON(Shelf, (list(u32, 4), items), (u32, recovered));

// A restored world has zeros there, so the running one must have too.
LS_SYSTEM(hide_and_seek, (write, Satchel, satchel), (write_singleton, Shelf, shelf)) {
    shelf->recovered += satchel->items.items[3]++ + shelf->items.items[3]++;
}

TEST(a_game_cannot_keep_a_value_in_an_unused_tail) {
    const ls_game *game = GAME(.start = start_satchel, LS_SYSTEMS(hide_and_seek));
    ls_world *world = run_everywhere(game, 3, NULL);
    assert_int_equal(LS_WORLD_SINGLETON(world, Shelf)->recovered, 0);
    ls_world_destroy(world);
}

LS_STRUCT(Scrap, (text(3), word), (f32, real));
LS_COMPONENT(Junk, (text(5), label), (u8, level, LS_RANGE(1, 3)), (entity, other), (f32, single),
             (f64, wide), (fixed, part), (list(nested(Scrap), 2), scraps));
LS_SINGLETON(Heap, (array(nested(Scrap), 3), scraps));
LS_EVENT(Litter, (nested(Scrap), scrap));

static void start_junk(ls_context *cx) {
    for (int i = 0; i < 200; i++)
        LS_SPAWN(cx, LS_DEFAULTS(Junk));
}

static void scribble(void *value, size_t size, uint64_t seed) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)value)[i] = (uint8_t)(draw(&seed, 4) ? draw(&seed, 256) : 0xff);
}

LS_TASK(sweep_up, (receive, Litter, litter)) {}

LS_SYSTEM(make_junk, (write, Junk, junk), (write_singleton, Heap, heap), (send, Litter),
          (playback, LS_BEGIN_INITIALIZATION)) {
    Litter litter;
    scribble(junk, sizeof *junk, ls_random(cx, self, 0));
    scribble(heap, sizeof *heap, ls_random(cx, self, 1));
    scribble(&litter, sizeof litter, ls_random(cx, self, 2));
    junk->scraps.count %= 3;
    junk->other &= ~LS_PROVISIONAL_BIT;
    ls_send(cx, self, (ls_value){LS_TYPE(Litter), &litter});
    ls_set(cx, self, (ls_value){LS_TYPE(Junk), junk});
}

// Text cut inside a character or with no end, values out of range, and every kind of float.
TEST(whatever_a_game_may_store_can_be_saved_and_restored) {
    const ls_game *game = GAME(.start = start_junk, LS_SYSTEMS(sweep_up, make_junk));
    ls_world *world = run_everywhere(game, 3, NULL);
    assert_true(strlen(FETCH(world, nth(0), Junk)->label) <= 5);
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_are_held_orders_apply_once_and_hooks_run_first),
        cmocka_unit_test(values_outside_the_schema_are_refused_as_they_are_added),
        cmocka_unit_test(inputs_that_do_not_fit_the_seats_change_nothing),
        cmocka_unit_test(settings_come_from_defaults_a_struct_and_json_within_their_ranges),
        cmocka_unit_test(an_ended_match_has_a_result_and_steps_no_more),
        cmocka_unit_test(unused_tails_and_the_kind_of_nan_are_no_state),
        cmocka_unit_test(a_game_cannot_keep_a_value_in_an_unused_tail),
        cmocka_unit_test(whatever_a_game_may_store_can_be_saved_and_restored),
    };
    return RUN_TESTS(tests);
}
