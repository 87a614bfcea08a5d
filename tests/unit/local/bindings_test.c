// The calls that bindings use: loaded modules, bulk reads, areas and views.
#include "base/error.h"
#include "unit/local/rig.h"
#include <lockstep/bindings.h>
#include <math.h>

enum { MOST = 256 };

// Returns how many of the entities were between two whole steps of the wire, so were blended.
static uint32_t compare_with_single_reads(ls_client *client) {
    const ls_type *position = ls_client_type(client, "Position");
    const ls_client_field at[] = {field_of(client, "Position", "at.x"),
                                  field_of(client, "Position", "at.y")};
    uint32_t count, with, blended = 0;
    ls_entity entities[MOST];
    const ls_entity *all = ls_client_entities(client, &count);
    assert_in_range(count, 1, MOST - 1);
    memcpy(entities, all, count * sizeof *all);
    entities[count++] = LS_NO_ENTITY;
    float xy[MOST][2];
    assert_true(ls_client_interpolate_many(client, at, 2, entities, count, xy[0], NULL));
    uint8_t values[MOST * 16], value[16];
    assert_in_range(position->size, 1, sizeof value);
    memset(values, 0xff, sizeof values);
    assert_true(ls_client_get_many(client, position, entities, count, values, NULL));
    for (uint32_t i = 0; i < count; i++) {
        double one[2];
        if (ls_client_interpolate_vec2(client, entities[i], position, "at", one))
            assert_true(xy[i][0] == (float)one[0] && xy[i][1] == (float)one[1]);
        else
            assert_true(isnan(xy[i][0]) && isnan(xy[i][1]));
        memset(value, 0, sizeof value);
        if (ls_client_get(client, entities[i], position, value))
            blended += xy[i][0] != (float)ls_field_number(at, value, 0);
        assert_true(ls_field_number(at, values + i * position->size, 0) ==
                    ls_field_number(at, value, 0));
    }
    const ls_type *unit = ls_client_type(client, "Unit");
    const ls_entity *units = ls_client_entities_with(client, unit, &with);
    assert_in_range(with, 1, count - 2); // The ball is no unit.
    for (uint32_t i = 0; i < count; i++)
        if (ls_client_has(client, entities[i], unit))
            assert_true(with-- && *units++ == entities[i]);
    assert_int_equal(with, 0);
    return blended;
}

TEST(bulk_reads_equal_single_reads_in_a_loaded_module_with_and_without_prediction) {
    ls_error error;
    struct ls_module *module = ls_client_module_open(TEST_GAMES "/skirmish" MODULE_SUFFIX, &error);
    assert_ok(module, error);
    for (int form = 0; form < 4; form++) {
        bool predicts = form & 1, simulates = form & 2;
        ls_local_options match = stepped(1);
        ls_client_options options = ls_client_defaults();
        options.game = match.game = ls_client_module_game(module);
        options.predictor = predicts ? LS_PREDICT : NULL;
        options.simulator = simulates ? LS_SIMULATE : NULL;
        options.impairment.lag_ms = 100;
        ls_local *local = create(match);
        ls_client *client = join(local, &options);
        step(local, 40);
        uint32_t blended = 0;
        for (int tick = 0; tick < 30; tick++) {
            step(local, 1);
            blended += compare_with_single_reads(client);
        }
        assert_int_equal(blended > 0, predicts || !simulates);
        assert_int_equal(ls_client_get_prediction(client).active, predicts);
        ls_client_destroy(client);
        ls_local_destroy(local);
    }
    ls_client_module_close(module);
    assert_null(ls_client_module_open("nowhere" MODULE_SUFFIX, &error));
    assert_contains(error.message, "nowhere");
}

// Each change waits for the client's acknowledgement, which a link with no delay must not spin on.
TEST(an_area_is_set_sampled_and_cleared_in_the_middle_of_a_local_match) {
    struct ls_module *module = ls_client_module_open(TEST_GAMES "/skirmish" MODULE_SUFFIX, NULL);
    ls_local_options match = stepped(1);
    match.game = ls_client_module_game(module);
    ls_local *local = create(match);
    ls_client *client = join(local, NULL);
    uint32_t whole, count;
    step(local, 3);
    ls_client_entities(client, &whole);
    for (uint32_t most = 0; most < 2; most++) {
        double side = most ? 1000 : 0;
        assert_true(ls_client_set_area(client, 0, 0, side, side, most, NULL));
        step(local, 6);
        ls_client_entities(client, &count);
        assert_in_range(count, 1, whole - 1);
        ls_client_clear_area(client);
        step(local, 6);
        ls_client_entities(client, &count);
        assert_int_equal(count, whole);
    }
    ls_client_destroy(client);
    ls_local_destroy(local);
    ls_client_module_close(module);
}

// A predicting client's mirror is not rounded, but its JSON must be.
TEST(a_predicting_client_prints_the_same_view_as_one_that_does_not_predict) {
    struct ls_module *module = ls_client_module_open(TEST_GAMES "/skirmish" MODULE_SUFFIX, NULL);
    ls_buffer views[2] = {{0}};
    for (int predicts = 0; predicts < 2; predicts++) {
        ls_local_options match = stepped(1);
        ls_client_options options = ls_client_defaults();
        options.game = match.game = ls_client_module_game(module);
        options.predictor = predicts ? LS_PREDICT : NULL;
        ls_local *local = create(match);
        ls_client *client = join(local, &options);
        step(local, 40);
        assert_int_equal(ls_client_get_prediction(client).active, predicts);
        ls_client_write_json(client, &views[predicts]);
        ls_client_destroy(client);
        ls_local_destroy(local);
    }
    assert_string_equal(views[0].data, views[1].data);
    ls_buffer_free(&views[0]);
    ls_buffer_free(&views[1]);
    ls_client_module_close(module);
}

TEST(a_spectator_of_a_replay_sees_what_the_chosen_seat_sees) {
    ls_local_options options = stepped(2);
    options.record_in_memory = true;
    ls_local *local = create(options);
    ls_client *players[] = {join(local, NULL), join(local, NULL)};
    step(local, 20);
    ls_buffer recording = {0};
    assert_true(ls_local_end(local, NULL));
    ls_local_take_recording(local, &recording);
    ls_client_destroy(players[0]);
    ls_client_destroy(players[1]);
    ls_local_destroy(local);

    options = stepped(0);
    options.replay_bytes = recording.data;
    options.replay_size = recording.size;
    local = create(options);
    ls_client *viewer = ls_local_connect(local, NULL, NULL, NULL);
    const struct {
        int view;
        bool sees[2];
    } cases[] = {{1, {false, true}},
                 {0, {true, false}},
                 {LS_VIEW_PUBLIC, {false, false}},
                 {LS_VIEW_ALL, {true, true}}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) { // The first comes before the join.
        assert_true(ls_client_choose_view(viewer, cases[i].view, NULL));
        step(local, 3);
        for (int seat = 0; seat < 2; seat++)
            assert_int_equal(scout_seen_by(viewer, seat).x != UNSEEN, cases[i].sees[seat]);
    }
    ls_error error;
    assert_false(ls_client_choose_view(viewer, -3, &error));
    assert_contains(error.message, "there is no view -3");
    assert_false(ls_client_choose_view(viewer, LS_MAX_PLAYERS, NULL));
    ls_client_destroy(viewer);
    ls_local_destroy(local);
    ls_buffer_free(&recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            bulk_reads_equal_single_reads_in_a_loaded_module_with_and_without_prediction),
        cmocka_unit_test(an_area_is_set_sampled_and_cleared_in_the_middle_of_a_local_match),
        cmocka_unit_test(a_predicting_client_prints_the_same_view_as_one_that_does_not_predict),
        cmocka_unit_test(a_spectator_of_a_replay_sees_what_the_chosen_seat_sees),
    };
    return RUN_TESTS(tests);
}
