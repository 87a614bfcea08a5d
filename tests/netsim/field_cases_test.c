// Failures that other engines' users have reported, and what must happen here instead.
#include "message/datagram.h"
#include "netsim/expect.h"

typedef struct history {
    ls_input_kind kind;
    ls_player player;
    uint32_t count, most_in_a_tick, in_this_tick;
    uint64_t ticks[8], last_tick;
    int8_t first_bytes[8];
} history;

static void gather(void *data, uint64_t tick, const ls_input *input) {
    history *seen = data;
    if (input->kind != seen->kind || input->player != seen->player)
        return;
    seen->in_this_tick = tick == seen->last_tick ? seen->in_this_tick + 1 : 1;
    seen->most_in_a_tick = ls_max_u32(seen->most_in_a_tick, seen->in_this_tick);
    seen->last_tick = tick;
    if (seen->count < LS_COUNT_OF(seen->ticks)) {
        seen->ticks[seen->count] = tick;
        seen->first_bytes[seen->count] = input->value.size ? (int8_t)input->value.data[0] : 0;
    }
    seen->count++;
}

static history recorded(netsim *sim, ls_input_kind kind, int32_t player) {
    history seen = {.kind = kind, .player = (ls_player)player};
    netsim_visit_inputs(sim, gather, &seen);
    return seen;
}

static void run_to_tick(netsim *sim, uint64_t tick) {
    while (room_status(sim).tick < tick)
        netsim_run(sim, 1);
}

TEST(a_changed_setting_reaches_late_joiners_and_the_replay) {
    netsim *sim = netsim_create(11, NULL);
    sim->options.allow_simulating = true;
    netsim_start(sim);
    netsim_add(sim, PLAYER);
    run_to_tick(sim, 99);
    ls_error error;
    assert_false(ls_room_set(sim->room, "speed", "101", &error));
    assert_false(ls_room_set(sim->room, "sped", "9", &error));
    assert_contains(error.message, "speed");
    assert_ok(ls_room_set(sim->room, "speed", "9", &error), error);
    run_to_tick(sim, 200);
    netsim_add(sim, PLAYER);
    client *peer = netsim_add(sim, (client_plan){.link = GOOD_LINK, .simulate = true});
    netsim_run(sim, 2000);
    assert_int_equal(LS_WORLD_SINGLETON(ls_session_world(peer->session), Settings)->speed, 9);
    assert_int_equal(ls_session_get_stats(peer->session).desyncs, 0);
    history changes = recorded(sim, LS_INPUT_SETTINGS, 0);
    assert_int_equal(changes.count, 1);
    assert_int_equal(changes.ticks[0], 100);
    assert_finishes(sim);
}

TEST(a_client_that_dies_returns_to_its_seat_with_no_order_repeated) {
    for (int waits = 0; waits < 2; waits++) {
        netsim *sim = netsim_create(13, NULL);
        sim->options.wait_for_inputs = waits;
        netsim_start(sim);
        client *other = netsim_add(sim, PLAYER);
        netsim_run(sim, 500);
        client *victim = netsim_add(sim, (client_plan){.link = {.round_trip_ms = 100}});
        netsim_run(sim, 1000);
        // These reach the server, but their acknowledgement does not reach the client.
        for (int i = 0; i < 5; i++)
            assert_true(netsim_note(victim, 0));
        netsim_run(sim, 1);
        assert_int_equal(victim->status->last_order, 0);
        netsim_kill_client(victim);
        uint64_t tick = other->status->tick;
        netsim_run(sim, 20000);
        // Classic lockstep waits out one timeout, and no more.
        assert_in_range(other->status->tick - tick, waits ? 565 : 599, 601);
        netsim_revive_client(victim);
        netsim_run(sim, 1000);
        assert_int_equal(victim->status->player, 1);
        assert_int_equal(victim->status->last_order, 5);
        assert_true(netsim_note(victim, 0));
        assert_int_equal(recorded(sim, LS_INPUT_JOIN, 1).count, 1);
        assert_finishes(sim);
    }
}

// The mean number of ticks from giving an order to hearing of it.
static double order_delay(client *who) {
    uint64_t ticks = 0;
    for (int i = 0; i < 20; i++) {
        uint64_t from = room_status(who->sim).tick;
        assert_true(netsim_note(who, 0));
        while (who->status->last_order < who->notes_given)
            netsim_run(who->sim, 5);
        ticks += room_status(who->sim).tick - from;
    }
    return (double)ticks / 20;
}

TEST(one_bad_link_delays_only_its_owner) {
    netsim *sim = netsim_create(14, NULL);
    netsim_start(sim);
    for (int i = 0; i < 3; i++)
        netsim_add(sim, PLAYER);
    netsim_run(sim, 3000);
    client *good = &sim->clients[0];
    good->plan.busy = false;
    double alone = order_delay(good);
    uint32_t lead = ls_session_get_stats(good->session).input_lead_ticks;

    client *bad = netsim_add(
        sim, (client_plan){.link = {.round_trip_ms = 400, .jitter_ms = 20, .loss_percent = 10},
                           .busy = true});
    netsim_run(sim, 5000);
    ls_room_status before = room_status(sim);
    uint64_t updates = ls_session_get_stats(good->session).updates;
    netsim_run(sim, 30000);
    assert_int_equal(room_status(sim).tick - before.tick, 900);
    assert_int_equal(room_status(sim).late_ticks, 0);
    assert_int_equal(ls_session_get_stats(good->session).updates - updates, 900);
    // It makes some 500 changes in that time.
    assert_in_range(room_status(sim).late_inputs - before.late_inputs, 0, 15);
    assert_true(order_delay(good) <= alone);
    assert_int_equal(ls_session_get_stats(good->session).input_lead_ticks, lead);
    assert_int_equal(lead, 1);

    ls_session_stats stats = ls_session_get_stats(bad->session);
    assert_in_range(stats.round_trip_ms, 400, 440);
    assert_in_range(stats.loss * 100, 5, 15);
    assert_in_range(stats.input_lead_ticks, 7, 10);
    bad->plan.link = GOOD_LINK;
    netsim_run(sim, 30000);
    assert_int_equal(ls_session_get_stats(bad->session).input_lead_ticks, 1);
    assert_finishes(sim);
}

TEST(nothing_newer_than_the_delay_reaches_a_spectator) {
    netsim *sim = netsim_create(15, NULL);
    sim->options.spectator_delay_ms = 30000;
    sim->options.allow_all_seeing = sim->options.allow_simulating = true;
    netsim_start(sim);
    netsim_add(sim, PLAYER);
    client *early = netsim_add(sim, SPECTATOR);
    ls_session_inspect(early->session, true);
    for (uint32_t second = 1; second <= 45; second++) {
        if (second == 35) {
            netsim_add(sim, SPECTATOR);
            netsim_add(sim, (client_plan){.link = GOOD_LINK, .spectate = true, .simulate = true});
        }
        netsim_run(sim, 1000);
        uint64_t allowed = room_status(sim).tick > 900 ? room_status(sim).tick - 900 : 0;
        for (uint32_t i = 1; i < sim->client_count; i++)
            assert_in_range(sim->clients[i].newest_tick, allowed ? allowed - 1 : 0, allowed);
    }
    assert_true(early->echoes > 10 && early->inspections > 10);
    sim->calm = true;
    netsim_run(sim, 1000);
    ls_room_end(sim->room, NULL, sim->net.now_ns);
    netsim_run(sim, 29900);
    assert_int_equal(early->status->phase, LS_PHASE_RUNNING);
    assert_string_equal(early->status->result, "");
    assert_finishes(sim);
}

TEST(a_resumed_match_is_hidden_from_delayed_spectators_at_first) {
    netsim *sim = netsim_create(15, NULL);
    sim->options.spectator_delay_ms = 5000;
    netsim_start(sim);
    netsim_add(sim, PLAYER);
    netsim_run(sim, 3000);
    netsim_kill_server(sim);
    netsim_resume_server(sim);
    client *spectator = netsim_add(sim, SPECTATOR);
    netsim_run(sim, 4900);
    assert_int_equal(spectator->status->state, LS_SESSION_IN_ROOM);
    assert_int_equal(spectator->newest_tick, 0);
    assert_finishes(sim);
}

typedef struct streams {
    uint64_t player, all_seeing;
} streams;

static streams streams_with_salt(const char *settings) {
    netsim *sim = netsim_create(16, settings);
    sim->options.allow_all_seeing = true;
    netsim_start(sim);
    client *player = netsim_add(sim, PLAYER);
    netsim_add(sim, PLAYER);
    client *spectator = netsim_add(sim, SPECTATOR);
    netsim_run(sim, 5000);
    assert_int_equal(player->status->player, 0);
    streams sent = {player->datagram_hash, spectator->datagram_hash};
    assert_finishes(sim);
    return sent;
}

TEST(a_players_stream_does_not_depend_on_what_is_hidden) {
    streams one = streams_with_salt("{\"salt\": 1}"), other = streams_with_salt("{\"salt\": 2}");
    assert_int_equal(one.player, other.player);
    assert_int_not_equal(one.all_seeing, other.all_seeing);
}

TEST(leaving_view_is_told_apart_from_dying) {
    // At speed 0 no drone dies.
    netsim *sim = netsim_create(16, "{\"speed\": 0}");
    netsim_start(sim);
    client *player = netsim_add(sim, IDLER);
    netsim_run(sim, 5000);
    assert_true(player->left > 20);
    assert_int_equal(player->destroyed, 0);
    assert_true(ls_room_set(sim->room, "speed", "1", NULL));
    netsim_run(sim, 5000);
    assert_true(player->destroyed > 5);
    assert_finishes(sim);
}

static void send_change(client *who, uint64_t sequence, uint64_t tick, uint8_t move) {
    ls_buffer bytes = {0};
    ls_report_encode(
        &(ls_report){.first_held = sequence, .change_count = 1, .changes = {{tick, &move}}}, 1,
        &bytes);
    netsim_inject(who, LS_CHANNEL_DATAGRAM, ls_buffer_bytes(&bytes));
    ls_buffer_free(&bytes);
}

TEST(the_recording_holds_early_late_and_repeated_inputs_as_they_were_applied) {
    netsim *sim = netsim_create(17, NULL);
    netsim_start(sim);
    client *player = netsim_add(sim, IDLER);
    run_to_tick(sim, 10);
    send_change(player, 1, 30, 7); // Early.
    send_change(player, 1, 30, 7);
    run_to_tick(sim, 40);
    send_change(player, 3, 35, 9); // Late.
    send_change(player, 2, 34, 8); // Overtaken.
    run_to_tick(sim, 50);
    send_change(player, 1, 55, 7);      // Repeated long after.
    send_change(player, 4, 1000000, 1); // Absurdly early.
    run_to_tick(sim, 150);
    history held = recorded(sim, LS_INPUT_HELD, 0);
    assert_int_equal(held.count, 3);
    assert_memory_equal(held.ticks, ((uint64_t[]){30, 41, 111}), 3 * sizeof(uint64_t));
    assert_memory_equal(held.first_bytes, ((int8_t[]){7, 9, 1}), 3);
    assert_int_equal(room_status(sim).late_inputs, 1);
    assert_finishes(sim);
}

TEST(small_and_huge_updates_mix_under_loss_and_nothing_starves) {
    netsim *sim = netsim_create(21, "{\"drones\": 4000, \"speed\": 0}");
    sim->options.bytes_per_second = 60000;
    sim->backlog_bound = 16 << 10;
    netsim_start(sim);
    client *player = netsim_add(
        sim, (client_plan){.link = {.round_trip_ms = 80, .loss_percent = 5}, .busy = true});
    for (int round = 0; round < 3; round++) {
        assert_true(ls_room_set(sim->room, "speed", "100", NULL));
        uint64_t bytes = player->bytes, notes = player->notes_given;
        netsim_run(sim, 3000);
        assert_in_range(player->bytes - bytes, 3 * 60000 * 3 / 4, 3 * 60000 * 21 / 20);
        assert_true(player->last_echo > notes);
        assert_true(ls_room_set(sim->room, "speed", "0", NULL));
        netsim_run(sim, 1000);
        assert_true(netsim_pause(sim, true));
        netsim_run(sim, 2000);
        assert_true(netsim_mirror_is(player, ls_room_world(sim->room), 0));
        assert_true(netsim_pause(sim, false));
    }
    assert_finishes(sim);
}

TEST(a_flood_of_orders_meets_its_budget_and_hurts_nobody_else) {
    netsim *sim = netsim_create(22, NULL);
    sim->options.orders_per_tick = 16;
    netsim_start(sim);
    client *flooder = netsim_add(sim, IDLER), *other = netsim_add(sim, IDLER);
    netsim_run(sim, 1000);
    for (int i = 0; i < 400; i++)
        assert_true(netsim_note(flooder, 0));
    assert_true(order_delay(other) <= 2);
    netsim_run(sim, 2000);
    history orders = recorded(sim, LS_INPUT_ORDER, 0);
    assert_int_equal(orders.count, 400);
    assert_int_equal(orders.most_in_a_tick, 16);
    assert_string_equal(flooder->warning, "throttled");
    assert_int_equal(other->warnings, 0);
    assert_int_equal(room_status(sim).late_ticks, 0);
    assert_finishes(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_changed_setting_reaches_late_joiners_and_the_replay),
        cmocka_unit_test(a_client_that_dies_returns_to_its_seat_with_no_order_repeated),
        cmocka_unit_test(one_bad_link_delays_only_its_owner),
        cmocka_unit_test(nothing_newer_than_the_delay_reaches_a_spectator),
        cmocka_unit_test(a_resumed_match_is_hidden_from_delayed_spectators_at_first),
        cmocka_unit_test(a_players_stream_does_not_depend_on_what_is_hidden),
        cmocka_unit_test(leaving_view_is_told_apart_from_dying),
        cmocka_unit_test(the_recording_holds_early_late_and_repeated_inputs_as_they_were_applied),
        cmocka_unit_test(small_and_huge_updates_mix_under_loss_and_nothing_starves),
        cmocka_unit_test(a_flood_of_orders_meets_its_budget_and_hurts_nobody_else),
    };
    return RUN_TESTS(tests);
}
