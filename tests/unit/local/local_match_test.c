// A match in the client's own process: what each seat sees, and when.
#include "base/buffer.h"
#include "os/clock.h"
#include "support/offset_allocator.h"
#include "unit/local/rig.h"

static offset_heap heap;

static uint64_t tick_of(const ls_client *client) { return ls_client_get_status(client).tick; }

TEST(each_seat_sees_through_its_own_fog_on_the_very_tick) {
    ls_local *local = create(stepped(2));
    ls_client *ada = join(local, NULL);
    step(local, 5);
    assert_int_equal(ls_local_get_status(local).state, LS_CLIENT_WAITING);
    ls_client *bob = join(local, NULL);
    step(local, 1);
    assert_int_equal(tick_of(bob), 1);
    assert_int_equal(scout_seen_by(bob, 1).password, 1);
    walk(ada, 1);
    for (int x = 1; x < 20; x++) {
        step(local, 1);
        assert_int_equal(scout_seen_by(ada, 0).x, x);
        assert_int_equal(scout_seen_by(bob, 0).x, abs(10 - x) <= 3 ? x : UNSEEN);
        assert_int_equal(scout_seen_by(bob, 0).password, 0);
    }
    assert_true(ls_local_set(local, "sight", "50", NULL));
    step(local, 1);
    assert_int_equal(scout_seen_by(bob, 0).x, 20);
    ls_client_destroy(ada);
    step(local, 1);
    assert_int_equal(true_scout(local, 0).x, UNSEEN);
    ls_client_destroy(bob);
    ls_local_destroy(local);
}

static void hear(void *user, ls_client *client, uint64_t tick LS_UNUSED, ls_value notice) {
    *(int *)user = LS_CLIENT_VALUE_AS(client, notice, Heard)->word;
}

TEST(inputs_reach_the_next_tick_at_any_rate_and_in_either_kind_of_client) {
    static const uint32_t rates[] = {1, 7, 30, 144, 1000};
    for (uint64_t seed = 0; seed < 10; seed++) {
        ls_local_options options = stepped(1);
        options.tick_rate_hz = rates[seed % 5];
        ls_local *local = create(options);
        int heard = 0, x = 0;
        ls_client_options own = ls_client_defaults();
        own.game = options.game;
        own.simulator = seed < 5 ? NULL : LS_SIMULATE;
        own.callbacks.notice = hear;
        own.user = &heard;
        ls_client *client = join(local, &own);
        step(local, 1);
        for (uint64_t random = seed, tick = 1; tick < 200;) {
            int move = (int)draw(&random, 3) - 1;
            uint8_t word = (uint8_t)draw(&random, 256);
            uint32_t more = draw(&random, 4) ? 0 : draw(&random, 20);
            walk(client, move);
            uint64_t order = ls_client_order(client, LS_VALUE(Shout, word), NULL);
            step(local, 1);
            assert_int_equal(ls_client_orders_applied(client), order);
            assert_int_equal(heard, word);
            step(local, more);
            assert_int_equal(tick_of(client), tick += 1 + more);
            assert_int_equal(scout_seen_by(client, 0).x, x += move * (int)(1 + more));
        }
        assert_int_equal(ls_client_get_stats(client).desyncs, 0);
        ls_client_destroy(client);
        ls_local_destroy(local);
    }
}

TEST(large_data_settings_and_a_join_are_there_for_the_first_tick) {
    enum { NUMBERS = 200000 };
    ls_buffer json = {0};
    uint64_t random = 1;
    ls_write_text(&json, "{\"gap\": 7, \"noise\": [0");
    for (int i = 1; i < NUMBERS; i++)
        ls_write_format(&json, ",%u", draw(&random, UINT32_MAX));
    ls_write_text(&json, "]}");
    ls_local_options options = stepped(1);
    options.data_files = &(ls_data_file){NULL, "course.json", json.data, json.size};
    options.data_file_count = 1;
    options.settings_json = "{\"sight\": 9}";
    ls_local *local = create(options);
    ls_buffer_free(&json);
    ls_local_join as = {sizeof as, .seat = 2, .team = 1, .value_json = "{\"password\": 42}"};
    ls_client *client = ls_local_connect(local, NULL, &as, NULL);
    step(local, 1);
    Scout scout = scout_seen_by(client, 2);
    assert_true(scout.x == 14 && scout.team == 1 && scout.password == 42);
    assert_int_equal(LS_CLIENT_DATA(client, Course)->noise.count, NUMBERS);
    Rules rules;
    assert_true(LS_CLIENT_SINGLETON(client, Rules, &rules) && rules.sight == 9);
    ls_client_destroy(client);
    ls_local_destroy(local);
}

// Bots and a player on a bad link. Returns the last hash.
static uint64_t play_with_bots(uint64_t seed) {
    ls_local_options options = stepped(1);
    options.seed = seed;
    options.bots = 3;
    options.last_tick = 300;
    ls_local *local = create(options);
    ls_client_options own = ls_client_defaults();
    own.impairment = (ls_client_impairment){.lag_ms = 150, .jitter_ms = 20, .loss = 0.1, .seed = 5};
    ls_client *client = join(local, &own);
    step(local, 60);
    assert_int_equal(ls_client_get_status(client).player, 0);
    assert_string_equal(ls_client_player_name(client, 3), "bot 3");
    assert_in_range(ls_local_get_status(local).tick - tick_of(client), 2, 8);
    assert_in_range(ls_client_get_stats(client).round_trip_ms, 145, 185);
    assert_true(ls_client_get_stats(client).loss > 0);
    walk(client, 1);
    step(local, 2);
    assert_int_equal(true_scout(local, 0).x, 0);
    step(local, 400);
    assert_true(scout_seen_by(client, 0).x > 200);
    assert_int_equal(scout_seen_by(client, 0).x, true_scout(local, 0).x);
    ls_error error;
    Outcome outcome;
    assert_true(!ls_client_poll(client, &error) && error.status == LS_OK);
    assert_true(LS_CLIENT_RESULT(client, Outcome, &outcome) && outcome.shouts > 20);
    ls_local_status status = ls_local_get_status(local);
    assert_true(status.state == LS_CLIENT_ENDED && status.tick == 300);
    ls_client_destroy(client);
    ls_local_destroy(local);
    return status.hash;
}

TEST(a_stepped_match_repeats_exactly_with_bots_and_a_bad_link) {
    uint64_t hash = play_with_bots(1);
    assert_true(play_with_bots(1) == hash);
    assert_true(play_with_bots(2) != hash);
}

TEST(a_predicting_client_runs_ahead_of_the_room_by_its_lag_alone) {
    for (uint32_t kind = 0; kind < 4; kind++) {
        ls_local *local = create(stepped(1));
        ls_client_options own = ls_client_defaults();
        own.game = &ls_game_module;
        own.predictor = LS_PREDICT;
        own.simulator = kind & 1 ? LS_SIMULATE : NULL;
        own.impairment.lag_ms = kind & 2 ? 200 : 0;
        ls_client *client = join(local, &own);
        step(local, 60);
        walk(client, 1);
        step(local, 20);
        int ahead = scout_seen_by(client, 0).x - true_scout(local, 0).x;
        assert_in_range(ahead, kind & 2 ? 2 : 0, kind & 2 ? 8 : 0);
        walk(client, 0);
        step(local, 30);
        assert_int_equal(scout_seen_by(client, 0).x, true_scout(local, 0).x);
        assert_in_range(true_scout(local, 0).x, 19, 21);
        ls_client_destroy(client);
        ls_local_destroy(local);
    }
}

TEST(a_paused_match_keeps_its_tick_and_its_clients) {
    ls_local *local = create(stepped(1));
    ls_client *client = join(local, NULL);
    step(local, 3);
    assert_true(ls_local_pause(local, true, NULL));
    step(local, 3000);
    assert_int_equal(ls_client_get_status(client).state, LS_CLIENT_PAUSED);
    walk(client, 1);
    assert_true(ls_local_pause(local, false, NULL));
    step(local, 2);
    assert_int_equal(tick_of(client), 5);
    assert_int_equal(scout_seen_by(client, 0).x, 2);
    assert_int_equal(ls_client_get_stats(client).reconnects, 0);
    ls_client_destroy(client);
    ls_local_destroy(local);
}

TEST(in_real_time_polling_runs_the_match_and_a_stall_holds_it) {
    ls_local_options options = stepped(1);
    options.stepped = false;
    options.bots = 2;
    options.tick_rate_hz = 100;
    options.last_tick = 60;
    uint64_t began_ns = ls_now_ns();
    ls_local *local = create(options);
    ls_client *client = join(local, NULL);
    ls_error error;
    assert_false(ls_local_step(local, 1, &error));
    assert_contains(error.message, "real time");
    assert_int_equal(ls_client_socket(client), -1);
    walk(client, 1);
    uint64_t before = ls_local_get_status(local).tick;
    ls_sleep_ns(700 * LS_NS_PER_MS);
    assert_true(ls_client_poll(client, NULL));
    // A stall counts for 250 ms, and a slow machine spreads those ticks over several polls.
    assert_in_range(tick_of(client) - before, 1, 26);
    uint32_t polls = 0;
    for (; ls_client_poll(client, &error); polls++)
        ls_client_wait(client, 1000);
    assert_int_equal(error.status, LS_OK);
    assert_true(polls < 1000); // It slept between ticks.
    assert_true(ls_now_ns() - began_ns >= 1000 * LS_NS_PER_MS);
    assert_int_equal(tick_of(client), 60);
    assert_int_equal(scout_seen_by(client, 0).x, 60 - before);
    ls_client_destroy(client);
    ls_local_destroy(local);
}

TEST(a_resume_token_takes_a_seat_over) {
    ls_local *local = create(stepped(1));
    ls_client *first = join(local, NULL);
    walk(first, 1);
    step(local, 4);
    ls_client_options own = ls_client_defaults();
    own.resume_token = ls_client_resume_token(first);
    ls_client *second = join(local, &own);
    assert_int_equal(scout_seen_by(second, 0).x, 4);
    assert_false(ls_client_poll(first, NULL));
    ls_client_destroy(first);
    ls_client_destroy(second);
    ls_local_destroy(local);
}

TEST(clients_may_outlive_their_match) {
    ls_local *local = create(stepped(1));
    ls_client *joined = join(local, NULL);
    step(local, 2);
    ls_client *unpolled = ls_local_connect(local, NULL, NULL, NULL), *idle = join(local, NULL);
    ls_local_destroy(local);
    ls_error error;
    assert_true(!ls_client_poll(joined, &error) && error.status == LS_OK);
    assert_string_equal(ls_client_get_status(joined).result, "{\"shouts\":0}");
    assert_false(ls_client_poll(unpolled, &error));
    assert_contains(error.message, "destroyed");
    ls_client_destroy(joined);
    ls_client_destroy(unpolled);
    ls_client_destroy(idle);
}

TEST(a_failed_tick_gives_its_cause_to_the_caller_and_to_each_client) {
    ls_local_options options = stepped(1);
    options.settings_json = "{\"fail_at\": 3}";
    ls_local *local = create(options);
    ls_client *client = join(local, NULL);
    ls_error error, own;
    assert_false(ls_local_step(local, 10, &error));
    assert_contains(error.message, "look");
    assert_false(ls_client_poll(client, &own));
    assert_string_equal(own.message, error.message);
    assert_string_equal(ls_local_get_status(local).fault, error.message);
    assert_null(ls_local_world(local));
    assert_false(ls_local_step(local, 1, NULL));
    ls_client_destroy(client);
    ls_local_destroy(local);
}

static int steps_refused;

static void step_again(void *local, ls_client *client LS_UNUSED) {
    ls_error error;
    assert_false(ls_local_step(local, 1, &error));
    assert_contains(error.message, "callback");
    steps_refused++;
}

static void assert_join_refused(ls_local *local, ls_local_join as, const char *cause) {
    ls_error error;
    as.struct_size = sizeof as;
    ls_client *client = ls_local_connect(local, NULL, &as, &error);
    assert_false(client && ls_client_poll(client, &error));
    assert_contains(error.message, cause);
    ls_client_destroy(client);
}

#define ASSERT_REFUSED_WITH(change, cause)                                                         \
    do {                                                                                           \
        ls_local_options options = stepped(1);                                                     \
        change;                                                                                    \
        assert_refused(options, cause);                                                            \
    } while (0)

TEST(mistakes_are_refused_by_name) {
    ls_data_file misnamed = {NULL, "corse.json", "{}", 2};
    ASSERT_REFUSED_WITH(options.game = NULL, "`game`");
    ASSERT_REFUSED_WITH(options.bots = 4, "scouts seats 4");
    ASSERT_REFUSED_WITH(options.bots = UINT32_MAX, "scouts seats 4");
    ASSERT_REFUSED_WITH(options.tick_rate_hz = 100000, "tick rate");
    ASSERT_REFUSED_WITH(options.settings_json = "{\"site\": 1}", "site");
    ASSERT_REFUSED_WITH(options.data_file_count = 1, "`data_files`");
    ASSERT_REFUSED_WITH((options.data_file_count = 1, options.data_files = &misnamed), "corse");
    ASSERT_REFUSED_WITH((options.record_path = "a", options.record_in_memory = true), "not both");

    ls_local *local = create(stepped(1));
    ls_client_options own = ls_client_defaults();
    own.callbacks.joined = step_again;
    own.user = local;
    ls_client *client = join(local, &own);
    assert_int_equal(steps_refused, 1);
    assert_join_refused(local, (ls_local_join){.seat = 0}, "is taken");
    assert_join_refused(local, (ls_local_join){.seat = 4}, "no seat 4");
    assert_join_refused(local, (ls_local_join){.seat = 256}, "not 256");
    assert_join_refused(local, (ls_local_join){.seat = 1, .team = 2}, "team");
    assert_join_refused(local, (ls_local_join){.seat = 1, .value_json = "[1"}, "JSON object");
    assert_join_refused(local, (ls_local_join){.seat = 1, .value_json = "{\"pass\": 1}"}, "pass");
    own.name = "\xff";
    assert_null(ls_local_connect(local, &own, NULL, NULL));
    assert_false(ls_local_set(local, "sight", "far", NULL));
    step(local, 1);
    assert_int_equal(tick_of(client), 1);
    ls_client_destroy(client);
    ls_local_destroy(local);
}

TEST(every_block_came_from_the_hooks_and_went_back) {
    assert_true(heap.total > 1000);
    assert_int_equal(heap.live, 0);
}

int main(void) {
    ls_hooks hooks = {sizeof hooks, &heap, offset_allocate, offset_resize, offset_release};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_seat_sees_through_its_own_fog_on_the_very_tick),
        cmocka_unit_test(inputs_reach_the_next_tick_at_any_rate_and_in_either_kind_of_client),
        cmocka_unit_test(large_data_settings_and_a_join_are_there_for_the_first_tick),
        cmocka_unit_test(a_stepped_match_repeats_exactly_with_bots_and_a_bad_link),
        cmocka_unit_test(a_predicting_client_runs_ahead_of_the_room_by_its_lag_alone),
        cmocka_unit_test(a_paused_match_keeps_its_tick_and_its_clients),
        cmocka_unit_test(in_real_time_polling_runs_the_match_and_a_stall_holds_it),
        cmocka_unit_test(a_resume_token_takes_a_seat_over),
        cmocka_unit_test(clients_may_outlive_their_match),
        cmocka_unit_test(a_failed_tick_gives_its_cause_to_the_caller_and_to_each_client),
        cmocka_unit_test(mistakes_are_refused_by_name),
        cmocka_unit_test(every_block_came_from_the_hooks_and_went_back)};
    return !ls_client_set_hooks(&hooks, NULL) || RUN_TESTS(tests);
}
