// A predicting client's clock: inputs reach their tick, and are felt at once, on any link.
#include "netsim/expect.h"

enum { WARM_MS = 3000, MAX_TICKS = 8192, WIDE_WINDOW = 120 };

// A player who changes direction at random, and notes what the clock does.
typedef struct trial {
    netsim *sim;
    client *player;
    uint32_t rate_hz, frame_ms;
    int8_t move, predicted[MAX_TICKS]; // What was held in each tick when it was first predicted.
    uint64_t predicted_tick, first_tick;
    uint32_t key_ms, next_key_ms; // `key_ms` is 0 once the key has been felt.
    uint32_t keys, deepest;
    double slowest_key_ticks, slowest, fastest, least_margin_ticks;
    uint64_t late_before;
} trial;

static void forget(trial *t) {
    t->first_tick = t->predicted_tick + 1;
    t->keys = t->deepest = 0;
    t->slowest_key_ticks = t->fastest = 0;
    t->slowest = t->least_margin_ticks = 1e9;
    t->late_before = room_status(t->sim).late_inputs;
}

static void press_a_key(trial *t) {
    uint32_t now_ms = netsim_now_ms(t->sim);
    if (t->key_ms || now_ms < t->next_key_ms)
        return;
    t->move = (int8_t)(t->move % 100 + 1);
    netsim_hold(t->player, t->move);
    t->key_ms = now_ms;
    t->next_key_ms = now_ms + network_draw(&t->sim->net, 8000 / t->rate_hz);
    t->keys++;
}

static void play_frame(trial *t) {
    ls_session *session = t->player->session;
    double before = ls_session_present(session);
    press_a_key(t);
    netsim_run(t->sim, t->frame_ms);
    ls_session_update(session, t->sim->net.now_ns);
    uint64_t tick = ls_session_predicted_tick(session), confirmed = t->player->status->tick;
    double present = ls_session_present(session);
    assert_in_range(tick, ls_max_u64(confirmed, t->predicted_tick), MAX_TICKS - 1);
    assert_true(present >= (double)tick - 1 && present <= (double)tick);
    for (uint64_t next = t->predicted_tick + 1; next <= tick; next++)
        t->predicted[next] = (int8_t)*ls_session_held_at(session, next);
    t->predicted_tick = tick;
    if (t->key_ms && t->predicted[tick] == t->move) {
        double ticks = (netsim_now_ms(t->sim) - t->key_ms) * 1e-3 * t->rate_hz;
        t->slowest_key_ticks = ticks > t->slowest_key_ticks ? ticks : t->slowest_key_ticks;
        t->key_ms = 0;
    }
    double speed = (present - before) / (t->frame_ms * 1e-3 * t->rate_hz);
    double margin = ls_session_get_stats(session).input_margin_ms * 1e-3 * t->rate_hz;
    t->slowest = speed < t->slowest ? speed : t->slowest;
    t->fastest = speed > t->fastest ? speed : t->fastest;
    t->least_margin_ticks = margin < t->least_margin_ticks ? margin : t->least_margin_ticks;
    t->deepest = ls_max_u32(t->deepest, (uint32_t)(tick - confirmed));
}

static void play(trial *t, uint32_t duration_ms) {
    for (uint32_t end_ms = netsim_now_ms(t->sim) + duration_ms; netsim_now_ms(t->sim) < end_ms;)
        play_frame(t);
}

static void begin(trial *t, uint32_t rate_hz, link_model link, uint32_t window, bool waits) {
    *t = (trial){.sim = netsim_create(5, "{\"drones\": 0}"),
                 .rate_hz = rate_hz,
                 .frame_ms = rate_hz > 30 ? 1 : 4};
    t->sim->options.tick_rate_hz = rate_hz;
    t->sim->options.wait_for_inputs = waits;
    netsim_start(t->sim);
    t->player = netsim_add(t->sim, (client_plan){.link = link});
    ls_session_set_prediction_window(t->player->session, window);
    netsim_run(t->sim, WARM_MS);
    t->predicted_tick = ls_session_predicted_tick(t->player->session);
    play(t, WARM_MS);
    forget(t);
}

static uint64_t late_inputs(const trial *t) {
    return room_status(t->sim).late_inputs - t->late_before;
}

static void note_sealed(void *data, uint64_t tick, const ls_input *input) {
    if (input->kind == LS_INPUT_HELD)
        memset((int8_t *)data + tick, input->value.data[0], MAX_TICKS - tick);
}

// How many ticks the server sealed with another input than the client had predicted.
static uint32_t mispredicted_ticks(trial *t) {
    int8_t sealed[MAX_TICKS] = {0};
    netsim_visit_inputs(t->sim, note_sealed, sealed);
    uint32_t wrong = 0;
    for (uint64_t tick = t->first_tick; tick < room_status(t->sim).tick; tick++)
        wrong += sealed[tick] != t->predicted[tick];
    return wrong;
}

TEST(with_no_lag_no_input_is_late_at_10_or_120_ticks_a_second) {
    for (uint32_t rate_hz = 10; rate_hz <= 120; rate_hz += 110) {
        trial t;
        begin(&t, rate_hz, (link_model){0}, WIDE_WINDOW, false);
        play(&t, 20000);
        assert_true(t.keys > 30 && t.least_margin_ticks >= 1);
        assert_int_equal(room_status(t.sim).late_inputs, 0);
        assert_int_equal(mispredicted_ticks(&t), 0);
        assert_in_range(t.deepest, 1, 2);
        // The margin is real: the way to the server can suddenly take most of a tick longer.
        t.player->plan.link.round_trip_ms = 1800 / rate_hz;
        play(&t, 5000);
        assert_int_equal(late_inputs(&t), 0);
        assert_finishes(t.sim);
    }
}

TEST(a_step_in_the_round_trip_and_back_freezes_nothing) {
    trial t;
    begin(&t, 30, GOOD_LINK, WIDE_WINDOW, false);
    for (int leg = 0; leg < 4; leg++) {
        bool slow = leg % 2 == 0;
        t.player->plan.link.round_trip_ms = slow ? 250 : 20;
        forget(&t);
        play(&t, 1000);
        // No client can know of a longer way before a round trip has passed.
        assert_in_range(late_inputs(&t), 0, slow ? 4 : 0);
        assert_true(t.slowest >= 0.49 && t.fastest <= 1.51);
        forget(&t);
        play(&t, 4000);
        assert_int_equal(mispredicted_ticks(&t), 0);
        assert_true(t.slowest >= 0.49 && t.fastest <= 1.51);
        forget(&t);
        play(&t, 2000);
        assert_true(t.slowest > 0.95 && t.fastest < 1.05 && t.slowest_key_ticks <= 2);
        assert_in_range(t.deepest, slow ? 8 : 2, slow ? 10 : 3);
    }
    assert_finishes(t.sim);
}

TEST(a_key_is_felt_within_two_ticks_and_reaches_its_tick_on_a_lossy_link) {
    for (uint32_t round_trip_ms = 0; round_trip_ms <= 300; round_trip_ms += 150)
        for (uint32_t rate_hz = 30; rate_hz <= 60; rate_hz += 30) {
            trial t;
            link_model link = {.round_trip_ms = round_trip_ms, .jitter_ms = 20, .loss_percent = 5};
            begin(&t, rate_hz, link, rate_hz / 2, false); // The library's default window.
            play(&t, 60000);
            print_message(
                "%u ms, %u Hz: %u of %u late, felt in %.2f ticks, %u ahead, speed %.2f to %.2f\n",
                round_trip_ms, rate_hz, (uint32_t)late_inputs(&t), t.keys, t.slowest_key_ticks,
                t.deepest, t.slowest, t.fastest);
            assert_true(t.keys > 300 && t.slowest_key_ticks <= 2);
            assert_true(t.slowest > 0.9 && t.fastest < 1.1);
            assert_in_range(mispredicted_ticks(&t), 0, 2);
            assert_finishes(t.sim);
        }
}

TEST(latency_beyond_the_window_becomes_input_delay) {
    for (uint32_t window = 0; window <= 4; window += 4) {
        trial t;
        begin(&t, 30, (link_model){.round_trip_ms = 300}, window, false);
        play(&t, 10000);
        double delay_ticks = ls_session_get_stats(t.player->session).input_delay_ms * 0.03;
        assert_true(delay_ticks > 9 - window && delay_ticks < 11 - window);
        assert_true(t.deepest == window && t.slowest > 0.9 && t.fastest < 1.1);
        assert_int_equal(late_inputs(&t), 0);
        ls_session_set_prediction_window(t.player->session, WIDE_WINDOW);
        play(&t, 3000);
        forget(&t);
        play(&t, 3000);
        assert_true(t.keys > 10 && t.slowest_key_ticks <= 2);
        assert_finishes(t.sim);
    }
}

TEST(a_room_that_waits_keeps_its_rate_and_applies_what_was_predicted) {
    trial t;
    begin(&t, 30, (link_model){.round_trip_ms = 150, .jitter_ms = 10}, WIDE_WINDOW, true);
    uint64_t tick = room_status(t.sim).tick;
    play(&t, 10000);
    assert_in_range(room_status(t.sim).tick - tick, 299, 301);
    assert_true(t.slowest_key_ticks <= 2);
    assert_int_equal(mispredicted_ticks(&t), 0);
    assert_finishes(t.sim);
}

TEST(the_clock_stops_with_the_server_and_finds_it_again) {
    trial t;
    begin(&t, 30, (link_model){.round_trip_ms = 100}, WIDE_WINDOW, false);
    uint32_t now_ms = netsim_now_ms(t.sim);
    t.sim->stall = (span){now_ms, now_ms + 3000};
    play(&t, 7000);
    assert_in_range(t.deepest, 5, 22);
    forget(&t);
    play(&t, 3000);
    assert_in_range(t.deepest, 4, 6);
    assert_int_equal(mispredicted_ticks(&t), 0);
    assert_finishes(t.sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_lag_no_input_is_late_at_10_or_120_ticks_a_second),
        cmocka_unit_test(a_step_in_the_round_trip_and_back_freezes_nothing),
        cmocka_unit_test(a_key_is_felt_within_two_ticks_and_reaches_its_tick_on_a_lossy_link),
        cmocka_unit_test(latency_beyond_the_window_becomes_input_delay),
        cmocka_unit_test(a_room_that_waits_keeps_its_rate_and_applies_what_was_predicted),
        cmocka_unit_test(the_clock_stops_with_the_server_and_finds_it_again),
    };
    return RUN_TESTS(tests);
}
