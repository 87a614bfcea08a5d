// When a predictor rolls back, what it guesses, and how it gives way on a slow machine.
#include "netsim/duel_player.h"
#include "netsim/expect.h"
#include "sim/inspect.h"

static Pilot pilot_of(const duel_player *player, ls_player seat) {
    Pilot pilot;
    assert_true(duel_read(player, duel_pilot_of(player, seat), LS_TYPE(Pilot), &pilot));
    return pilot;
}

static ls_fixed own_x(const duel_player *player) {
    Spot spot;
    assert_true(duel_read(player, player->pilot, LS_TYPE(Spot), &spot));
    return spot.at.x;
}

static uint64_t ticks_ahead(const duel_player *player) {
    return duel_predictor(player)->stats.tick - player->who->status->tick;
}

// Runs until one more tick has reached the player.
static void await_tick(duel_player *player) {
    for (uint64_t tick = player->who->status->tick; player->who->status->tick == tick;)
        netsim_run(player->who->sim, 1);
}

TEST(a_key_moves_the_avatar_within_two_ticks_and_the_server_agrees) {
    FOR_BOTH_SOURCES(kind)
    for (uint32_t round_trip_ms = 0; round_trip_ms <= 300; round_trip_ms += 100) {
        netsim *sim = duel_start(1);
        duel_player *player = duel_add(sim, kind, round_trip_ms);
        netsim_run(sim, 3000 + round_trip_ms / 10);
        duel_hold(player, (Stick){.move = 8});
        netsim_run(sim, 66);
        assert_true(own_x(player) > 0 && duel_drawn_x(player, player->pilot) > 0);
        duel_order(player, LS_VALUE(Shove, .victim = 0, .by = 50));
        netsim_run(sim, 66);
        assert_true(own_x(player) > LS_FIXED(50));
        netsim_run(sim, 1000);
        assert_int_equal(duel_predictor(player)->stats.corrections, 0);
        assert_duel_finishes(sim);
    }
}

TEST(a_chosen_input_delay_holds_a_key_back_and_leaves_less_to_predict) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(1);
        duel_player *prompt = duel_add(sim, kind, 300);
        duel_player *delayed = duel_add_planned(
            sim, kind, (client_plan){.link.round_trip_ms = 300, .input_delay_ms = 150});
        netsim_run(sim, 3000);
        // That is 4.5 ticks in place of half a tick.
        assert_in_range(duel_predictor(prompt)->stats.tick - duel_predictor(delayed)->stats.tick, 3,
                        5);
        duel_hold(delayed, (Stick){.move = 8});
        netsim_run(sim, 145);
        assert_int_equal(own_x(delayed), 0);
        netsim_run(sim, 45);
        assert_true(own_x(delayed) > 0);
        assert_duel_finishes(sim);
    }
}

TEST(a_simulating_client_rolls_back_only_for_inputs_that_it_did_not_predict) {
    netsim *sim = duel_start(2);
    duel_player *player = duel_add(sim, SIMULATING, 150), *other = duel_add(sim, PLAIN, 20);
    duel_hold(other, (Stick){.move = 3, .burst = true});
    netsim_run(sim, 3000);
    const ls_prediction_stats *stats = &duel_predictor(player)->stats, before = *stats;
    for (int i = 0; i < 40; i++) {
        duel_hold(player, (Stick){.move = (int8_t)(i % 8), .tap = i % 3 == 0});
        duel_order(player, LS_VALUE(Fire, 2));
        netsim_run(sim, 70);
    }
    assert_int_equal(stats->rollbacks, before.rollbacks);
    assert_int_equal(stats->steps - before.steps, stats->tick - before.tick);
    duel_hold(other, (Stick){.move = 4});
    netsim_run(sim, 1000);
    assert_int_equal(stats->rollbacks, before.rollbacks + 1);
    assert_duel_finishes(sim);
}

TEST(a_correction_runs_while_the_window_is_full) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(3);
        duel_player *player = duel_add_planned(
            sim, kind,
            (client_plan){.link.round_trip_ms = 60, .prediction.max_prediction_ms = 200});
        duel_player *other = duel_add(sim, PLAIN, 20);
        netsim_run(sim, 2000);
        duel_order(other, LS_VALUE(Shove, .victim = 0, .by = 5));
        netsim_run(sim, 15);
        // The server stops with the order in hand, so the window fills before the correction comes.
        sim->stall = (span){netsim_now_ms(sim), netsim_now_ms(sim) + 600};
        netsim_run(sim, 500);
        const ls_prediction_stats *stats = &duel_predictor(player)->stats, full = *stats;
        assert_int_equal(ticks_ahead(player), 6);
        netsim_run(sim, 100);
        assert_int_equal(stats->steps, full.steps);
        assert_int_equal(own_x(player), 0);
        for (int ms = 0; ms < 200; ms++) {
            netsim_run(sim, 1);
            assert_true(ticks_ahead(player) <= 6);
        }
        assert_int_equal(own_x(player), LS_FIXED(5));
        assert_true(stats->rollbacks > full.rollbacks);
        assert_duel_finishes(sim);
    }
}

TEST(a_misprediction_on_every_tick_is_no_desync) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(4);
        duel_player *player = duel_add(sim, kind, 150), *other = duel_add(sim, PLAIN, 20);
        netsim_run(sim, 2000);
        for (int i = 0; i < 300; i++) {
            duel_order(other, LS_VALUE(Shove, .victim = 0, .by = 1));
            netsim_run(sim, 20);
        }
        netsim_run(sim, 500);
        assert_in_range(duel_predictor(player)->stats.corrections, 170, 190);
        assert_int_equal(room_status(sim).desyncs, 0);
        assert_int_equal(own_x(player), LS_FIXED(300));
        assert_duel_finishes(sim);
    }
}

// How many shots of the other player are predicted beyond the one that was confirmed last.
static uint32_t shots_guessed_after(Stick pressed) {
    netsim *sim = duel_start(5);
    duel_player *player = duel_add(sim, SIMULATING, 150), *other = duel_add(sim, PLAIN, 20);
    netsim_run(sim, 2000);
    duel_hold(other, pressed);
    while (!player->echoes[1])
        netsim_run(sim, 1);
    uint32_t guessed = pilot_of(player, 1).shots - 1;
    assert_int_equal(player->bangs[1], guessed + 1);
    assert_duel_finishes(sim);
    return guessed;
}

TEST(a_tap_that_resets_is_not_repeated_while_its_release_is_awaited) {
    assert_int_equal(shots_guessed_after((Stick){.tap = true}), 0);
    assert_true(shots_guessed_after((Stick){.burst = true}) >= 5);
}

// The release is lost with the link, so the server too holds the button.
TEST(a_tap_before_a_stall_is_never_predicted_again) {
    netsim *sim = duel_start(5);
    duel_player *player = duel_add(sim, SIMULATING, 150), *other = duel_add(sim, PLAIN, 20);
    netsim_run(sim, 2000);
    duel_hold(other, (Stick){.tap = true});
    netsim_run(sim, 40);
    other->who->plan.link.outages[0] = (span){netsim_now_ms(sim), netsim_now_ms(sim) + 500};
    duel_hold(other, (Stick){0});
    for (int frame = 0; frame < 100; frame++) {
        netsim_run(sim, 10);
        assert_int_equal(pilot_of(player, 1).shots, player->echoes[1]);
    }
    assert_true(player->echoes[1] > 0 && ticks_ahead(player) >= 4);
    assert_int_equal(player->bangs[1], player->echoes[1]);
    assert_duel_finishes(sim);
}

TEST(a_field_decays_evenly_to_its_default) {
    for (uint32_t window = 1; window <= 5; window++) {
        netsim *sim = duel_start(6);
        duel_player *player = duel_add_planned(
            sim, SIMULATING,
            (client_plan){.link.round_trip_ms = 300, .prediction.max_prediction_ms = window * 33});
        duel_hold(duel_add(sim, PLAIN, 20), (Stick){.lean = -100});
        netsim_run(sim, 2000);
        sim->stall = (span){netsim_now_ms(sim), netsim_now_ms(sim) + 400};
        netsim_run(sim, 390);
        assert_int_equal(ticks_ahead(player), window);
        assert_int_equal(pilot_of(player, 1).lean, window < 4 ? -100 + 25 * (int)window : 0);
        assert_duel_finishes(sim);
    }
}

static uint64_t metered_ns(void) { return duel_metered.cpu_ns; }

// The most time that one update spends on predicted steps in this long.
static uint64_t longest_poll_ms(duel_player *player, uint32_t duration_ms) {
    uint64_t longest = 0;
    for (uint32_t ms = 0; ms < duration_ms; ms++) {
        uint64_t before = duel_predictor(player)->stats.time_ns;
        duel_hold(player, (Stick){.move = (int8_t)(ms / 100 % 8)});
        netsim_run(player->who->sim, 1);
        longest = ls_max_u64(longest, duel_predictor(player)->stats.time_ns - before);
    }
    return longest / ls_ms_to_ns(1);
}

TEST(a_slow_client_predicts_less_then_not_at_all_and_recovers) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(7);
        duel_player *player = duel_add_planned(
            sim, kind, (client_plan){.link.round_trip_ms = 300, .prediction.now_ns = metered_ns});
        duel_hold(duel_add(sim, PLAIN, 20), (Stick){.tap = true}); // Mispredicted on every tick.
        netsim_run(sim, 3000);
        const ls_prediction_stats *stats = &duel_predictor(player)->stats;
        assert_true(ticks_ahead(player) >= 9);

        duel_metered.step_cost_ns = ls_ms_to_ns(4);
        longest_poll_ms(player, 500);
        assert_int_equal(stats->window_ticks, 4);
        assert_in_range(longest_poll_ms(player, 1000), 8, 16);

        duel_metered.step_cost_ns = ls_ms_to_ns(20);
        assert_in_range(longest_poll_ms(player, 500), 20, 80);
        assert_int_equal(stats->window_ticks, 0);
        ls_fixed x = own_x(player);
        assert_true(longest_poll_ms(player, 11000) <= 20);
        assert_true(own_x(player) > x);
        assert_int_equal(player->who->status->state, LS_SESSION_IN_ROOM);
        assert_int_equal(ls_session_get_stats(player->who->session).reconnects, 0);

        duel_metered.step_cost_ns = 0;
        netsim_run(sim, 9000);
        assert_true(ticks_ahead(player) >= 9);
        assert_duel_finishes(sim);
    }
}

TEST(a_deep_rollback_is_cut_short_when_steps_turn_slow) {
    netsim *sim = duel_start(8);
    duel_player *player = duel_add_planned(
        sim, THIN, (client_plan){.link.round_trip_ms = 300, .prediction.now_ns = metered_ns});
    netsim_run(sim, 3000);
    duel_metered.step_cost_ns = ls_ms_to_ns(20);
    assert_in_range(longest_poll_ms(player, 500), 60, 80); // Ten ticks would take 200 ms.
    assert_duel_finishes(sim);
}

TEST(predicted_ticks_present_once_and_start_no_best_effort_job) {
    netsim *sim = netsim_create(9, NULL);
    sim->game = &ls_game_duel;
    sim->options.allow_simulating = true;
    sim->world.policy = LS_POLICY_BEST_EFFORT;
    netsim_start(sim);
    duel_player *player = duel_add(sim, SIMULATING, 150);
    netsim_run(sim, 2000);
    await_tick(player);
    const ls_prediction_stats *stats = &duel_predictor(player)->stats, before = *stats;
    uint64_t real_ticks = room_status(sim).tick + player->who->status->tick;
    duel_metered = (duel_meter){0};
    netsim_run(sim, 3000);
    real_ticks = room_status(sim).tick + player->who->status->tick - real_ticks;
    // Each tick's merge is an input that was not predicted.
    assert_true(stats->steps - before.steps > 400);
    assert_int_equal(duel_metered.presentations, real_ticks + stats->tick - before.tick);
    assert_int_equal(duel_metered.jobs_executed, real_ticks);
    assert_duel_finishes(sim);
}

TEST(a_step_that_fails_only_in_prediction_is_survived) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(10);
        duel_player *player = duel_add(sim, kind, 200), *other = duel_add(sim, PLAIN, 0);
        netsim_run(sim, 3000);
        duel_order(other, LS_VALUE(Dare, .victim = 0));
        duel_order(player, LS_VALUE(Fire, 13));
        netsim_run(sim, 70);
        assert_int_equal(ticks_ahead(player), 0);
        netsim_run(sim, 400);
        assert_int_equal(player->own_entered, 13);
        assert_true(ticks_ahead(player) >= 6);
        assert_duel_finishes(sim);
    }
}

TEST(a_pause_shows_the_confirmed_state) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(11);
        duel_player *player = duel_add(sim, kind, 150);
        duel_hold(player, (Stick){.move = 8});
        netsim_run(sim, 2000);
        assert_true(netsim_pause(sim, true));
        netsim_run(sim, 1000);
        assert_int_equal(duel_predictor(player)->stats.tick, room_status(sim).tick);
        assert_true(netsim_pause(sim, false));
        netsim_run(sim, 2000);
        assert_true(ticks_ahead(player) >= 4);
        assert_duel_finishes(sim);
    }
}

TEST(a_desync_and_a_lost_link_are_both_recovered_from) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(12);
        duel_player *player = duel_add_planned(
            sim, kind, (client_plan){.link = {.round_trip_ms = 100, .outages = {{4000, 10000}}}});
        duel_hold(player, (Stick){.move = 1, .burst = true});
        netsim_run(sim, 2000);
        ls_world *confirmed = ls_session_world(player->who->session);
        if (confirmed)
            assert_true(ls_world_spawn(confirmed, &LS_DEFAULTS(Spot), 1, NULL));
        player->who->corruptions = confirmed != NULL;
        netsim_run(sim, 14000);
        ls_session_stats stats = ls_session_get_stats(player->who->session);
        assert_int_equal(stats.reconnects, 1);
        assert_int_equal(stats.desyncs, player->who->corruptions);
        assert_true(ticks_ahead(player) >= 3);
        assert_duel_finishes(sim);
    }
}

TEST(every_seed_converges_on_a_bad_link) {
    for (uint64_t seed = 1; seed <= 12; seed++) {
        netsim *sim = duel_start(seed);
        duel_player *players[DUEL_PLAYERS];
        for (uint32_t i = 0; i < DUEL_PLAYERS; i++) {
            link_model link = {.round_trip_ms = network_draw(&sim->net, 300),
                               .jitter_ms = network_draw(&sim->net, 60),
                               .loss_percent = network_draw(&sim->net, 20),
                               .repeat_percent = 3};
            players[i] =
                duel_add_planned(sim, i % 2 ? THIN : SIMULATING, (client_plan){.link = link});
        }
        netsim_run(sim, 2000);
        for (uint32_t turn = 0; turn < 300; turn++) {
            duel_player *player = players[network_draw(&sim->net, DUEL_PLAYERS)];
            uint8_t victim = (uint8_t)network_draw(&sim->net, DUEL_PLAYERS);
            uint32_t roll = network_draw(&sim->net, 20);
            if (roll < 10)
                duel_hold(player, (Stick){(int8_t)(roll - 5), roll == 1, roll == 2, 0, roll == 3});
            else
                duel_order(player, roll < 14   ? LS_VALUE(Fire, 3)
                                   : roll < 17 ? LS_VALUE(Shove, victim, 3, roll == 14)
                                   : roll < 19 ? LS_VALUE(Pop, player->own_bolt)
                                               : LS_VALUE(Stun, victim));
            netsim_run(sim, 20);
            for (uint32_t i = 0; i < player->seen_count; i++)
                duel_drawn_x(player, player->seen[i]);
        }
        assert_duel_finishes(sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_moves_the_avatar_within_two_ticks_and_the_server_agrees),
        cmocka_unit_test(a_chosen_input_delay_holds_a_key_back_and_leaves_less_to_predict),
        cmocka_unit_test(a_simulating_client_rolls_back_only_for_inputs_that_it_did_not_predict),
        cmocka_unit_test(a_correction_runs_while_the_window_is_full),
        cmocka_unit_test(a_misprediction_on_every_tick_is_no_desync),
        cmocka_unit_test(a_tap_that_resets_is_not_repeated_while_its_release_is_awaited),
        cmocka_unit_test(a_tap_before_a_stall_is_never_predicted_again),
        cmocka_unit_test(a_field_decays_evenly_to_its_default),
        cmocka_unit_test(a_slow_client_predicts_less_then_not_at_all_and_recovers),
        cmocka_unit_test(a_deep_rollback_is_cut_short_when_steps_turn_slow),
        cmocka_unit_test(predicted_ticks_present_once_and_start_no_best_effort_job),
        cmocka_unit_test(a_step_that_fails_only_in_prediction_is_survived),
        cmocka_unit_test(a_pause_shows_the_confirmed_state),
        cmocka_unit_test(a_desync_and_a_lost_link_are_both_recovered_from),
        cmocka_unit_test(every_seed_converges_on_a_bad_link),
    };
    return RUN_TESTS(tests);
}
