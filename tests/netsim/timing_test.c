// Pacing, prediction and the moment to draw.
#include "netsim/expect.h"

#define SHAKY_LINK ((link_model){.round_trip_ms = 150, .jitter_ms = 30, .loss_percent = 5})

static netsim *with_pacing(bool waits) {
    netsim *sim = netsim_create(3, "{\"drones\": 0}");
    sim->options.wait_for_inputs = waits;
    netsim_start(sim);
    return sim;
}

TEST(classic_lockstep_waits_for_a_stalled_player_and_applies_nothing_late) {
    for (int waits = 0; waits < 2; waits++) {
        netsim *sim = with_pacing(waits);
        netsim_add(sim, PLAYER);
        client_plan shaky = {.link = SHAKY_LINK, .busy = true};
        shaky.link.outages[0] = (span){5000, 5400};
        netsim_add(sim, shaky);
        netsim_run(sim, 4000);
        ls_room_status before = room_status(sim);
        netsim_run(sim, 4000);
        uint64_t ticks = room_status(sim).tick - before.tick;
        uint64_t late = room_status(sim).late_inputs - before.late_inputs;
        // The outage costs its own 12 ticks, less the lead, and then the resending of any large
        // order.
        assert_in_range(ticks, waits ? 90 : 120, waits ? 112 : 120);
        assert_true(waits ? late == 0 : late > 0);
        assert_int_equal(room_status(sim).wait_timeouts, 0);
        assert_finishes(sim);
    }
}

TEST(a_room_that_is_far_behind_does_not_send_the_ticks_that_it_hurries_through) {
    netsim *sim = with_pacing(false);
    client *player = netsim_add(sim, PLAYER);
    sim->stall = (span){2000, 2800};
    netsim_run(sim, 1900);
    uint64_t tick = room_status(sim).tick, updates = ls_session_get_stats(player->session).updates;
    netsim_run(sim, 2000);
    assert_int_equal(room_status(sim).tick - tick, 60);
    // Of the stall's 24 ticks, it sends the 7 of the last 250 ms.
    assert_in_range(ls_session_get_stats(player->session).updates - updates, 43, 47);
    assert_finishes(sim);
}

TEST(classic_lockstep_keeps_the_tick_rate_on_a_steady_link) {
    netsim *sim = with_pacing(true);
    netsim_add(sim, PLAYER);
    netsim_add(sim, (client_plan){.link = {.round_trip_ms = 250, .jitter_ms = 10}, .busy = true});
    netsim_run(sim, 3000);
    uint64_t tick = room_status(sim).tick;
    netsim_run(sim, 10000);
    assert_in_range(room_status(sim).tick - tick, 298, 300);
    assert_finishes(sim);
}

TEST(pending_inputs_predict_where_the_server_will_have_the_avatar) {
    enum { TICKS = 700, WARM_TICKS = 100 };
    netsim *sim = with_pacing(false);
    client *player = netsim_add(sim, (client_plan){.link = SHAKY_LINK, .busy = true});
    int32_t predicted[TICKS + 64] = {0}, unpredicted[TICKS + 64] = {0};
    bool known[TICKS + 64] = {0};
    uint32_t tried = 0, right = 0, right_without = 0;
    for (uint64_t tick = 0; tick < TICKS; netsim_run(sim, 4)) {
        if (room_status(sim).tick != tick && known[tick = room_status(sim).tick]) {
            tried++;
            right += predicted[tick] == netsim_avatar_x(sim, 0);
            right_without += unpredicted[tick] == netsim_avatar_x(sim, 0);
        }
        uint32_t ahead = ls_session_pending_ticks(player->session);
        if (tick < WARM_TICKS || !ahead)
            continue;
        assert_in_range(ahead, 1, 20);
        uint64_t then = player->status->tick + ahead;
        known[then] = true;
        predicted[then] = unpredicted[then] = netsim_mirrored_x(player);
        for (uint32_t i = 0; i < ahead; i++)
            predicted[then] += (int8_t)*ls_session_pending_held(player->session, i);
        assert_null(ls_session_pending_held(player->session, ahead));
    }
    print_message("%u of %u predictions were exact\n", right, tried);
    assert_true(tried > 500 && right > tried * 9 / 10 && right_without < tried / 10);
    assert_finishes(sim);
}

// How many of 200 orders are applied after the tick that they were aimed at.
static uint32_t late_orders(uint32_t cargo) {
    netsim *sim = with_pacing(false);
    client *player =
        netsim_add(sim, (client_plan){.link = {.round_trip_ms = 250, .loss_percent = 20}});
    netsim_run(sim, 8000);
    uint32_t late = 0;
    for (int i = 0; i < 200; i++) {
        uint64_t applied = room_status(sim).orders;
        assert_true(netsim_note(player, cargo));
        netsim_run(sim, 1);
        uint64_t aimed = player->status->tick + ls_session_pending_ticks(player->session);
        while (room_status(sim).orders == applied)
            netsim_run(sim, 5);
        late += room_status(sim).tick > aimed;
    }
    assert_finishes(sim);
    return late;
}

TEST(a_small_order_is_on_time_though_its_reliable_message_is_lost) {
    assert_in_range(late_orders(2), 0, 4);
    // These are too large to be copied into reports.
    assert_in_range(late_orders(100), 25, 200);
}

TEST(the_drawn_moment_runs_smoothly_behind_a_jittery_link) {
    netsim *sim = with_pacing(false);
    client *player = netsim_add(sim, (client_plan){.link = SHAKY_LINK});
    netsim_run(sim, 5000);
    uint32_t uneven = 0;
    for (int frame = 0; frame < 1000; frame++) {
        double before = ls_session_render_tick(player->session);
        netsim_run(sim, 10);
        ls_session_update(player->session, sim->net.now_ns);
        double drawn = ls_session_render_tick(player->session), step = (drawn - before) / 0.3;
        uneven += step < 0.85 || step > 1.15;
        assert_true((double)player->status->tick - drawn < 5);
    }
    assert_in_range(uneven, 0, 20);
    assert_finishes(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(classic_lockstep_waits_for_a_stalled_player_and_applies_nothing_late),
        cmocka_unit_test(a_room_that_is_far_behind_does_not_send_the_ticks_that_it_hurries_through),
        cmocka_unit_test(classic_lockstep_keeps_the_tick_rate_on_a_steady_link),
        cmocka_unit_test(pending_inputs_predict_where_the_server_will_have_the_avatar),
        cmocka_unit_test(a_small_order_is_on_time_though_its_reliable_message_is_lost),
        cmocka_unit_test(the_drawn_moment_runs_smoothly_behind_a_jittery_link),
    };
    return RUN_TESTS(tests);
}
