// A room's life, its refusals, and its operator's calls.
#include "netsim/expect.h"

#include <time.h>

static netsim *started(const char *settings) {
    netsim *sim = netsim_create(1, settings);
    netsim_start(sim);
    return sim;
}

TEST(a_room_waits_runs_pauses_and_ends_with_the_result) {
    netsim *sim = netsim_create(1, "{\"end_at\": 90}");
    sim->options.players_to_start = 2;
    netsim_start(sim);
    client *first = netsim_add(sim, IDLER);
    netsim_run(sim, 9000);
    assert_int_equal(first->status->phase, LS_PHASE_WAITING);
    assert_int_equal(ls_session_get_stats(first->session).reconnects, 0);
    assert_false(netsim_pause(sim, true));
    assert_true(netsim_note(first, 0));
    netsim_add(sim, IDLER);
    netsim_run(sim, 1000);
    assert_int_equal(first->status->phase, LS_PHASE_RUNNING);
    assert_true(netsim_pause(sim, true));
    uint64_t tick = room_status(sim).tick;
    netsim_run(sim, 9000);
    assert_int_equal(first->status->phase, LS_PHASE_PAUSED);
    assert_int_equal(ls_session_get_stats(first->session).reconnects, 0);
    assert_true(netsim_pause(sim, false));
    netsim_run(sim, 1000);
    assert_int_equal(room_status(sim).tick, tick + 30);
    netsim_run(sim, 3000);
    assert_true(room_status(sim).finished);
    assert_int_equal(first->status->final_tick, 90);
    assert_string_equal(first->status->result, "{\"notes\":1}");
    client *latecomer = netsim_add(sim, IDLER);
    netsim_run(sim, 500);
    assert_closed(latecomer, LS_BYE_ENDED, "the match has ended");
    assert_finishes(sim);
}

TEST(ticks_do_not_drift_and_a_short_stall_is_made_up) {
    netsim *sim = netsim_create(1, "{\"drones\": 0}");
    sim->options.tick_rate_hz = 7;
    sim->options.players_to_start = sim->options.empty_timeout_ms = 0;
    sim->stall = (span){5000, 5800};
    netsim_start(sim);
    netsim_run(sim, 1000000);
    assert_int_equal(room_status(sim).tick, 7000);
    assert_in_range(room_status(sim).late_ticks, 4, 6);
    sim->stall = (span){1000100, 1010100};
    netsim_run(sim, 20100);
    assert_int_equal(room_status(sim).tick, 7071);
    assert_finishes(sim);
}

static netsim *with_costs(uint32_t tick_ms, uint32_t update_ms) {
    netsim *sim = started(NULL);
    netsim_add(sim, IDLER);
    netsim_run(sim, 1000);
    assert_int_equal(room_status(sim).tick_rate_hz, 30);
    sim->tick_cost_ms = tick_ms;
    sim->update_cost_ms = update_ms;
    return sim;
}

static uint64_t skipped_updates(const netsim *sim) {
    return room_status(sim).tick - sim->clients[0].sent_ticks;
}

TEST(a_late_room_that_is_catching_up_sends_every_update) {
    netsim *sim = with_costs(24, 8);
    uint64_t skipped = skipped_updates(sim);
    sim->stall = (span){2000, 2220};
    netsim_run(sim, 10000);
    assert_true(room_status(sim).late_ticks > 90); // For over three seconds.
    assert_int_equal(room_status(sim).lateness_ns, 0);
    assert_int_equal(skipped_updates(sim), skipped);
    assert_finishes(sim);
}

TEST(an_overloaded_room_skips_updates_and_keeps_its_tick_rate) {
    // By a fiftieth, and by a fifth.
    for (uint32_t update_ms = 14; update_ms <= 20; update_ms += 6) {
        netsim *sim = with_costs(20, update_ms);
        uint64_t tick = room_status(sim).tick, skipped = skipped_updates(sim);
        bool caught_up = false;
        netsim_run(sim, 10000);
        for (int tenths = 0; tenths < 100; tenths++) {
            netsim_run(sim, 100);
            caught_up |= room_status(sim).lateness_ns < ls_ms_to_ns(100);
        }
        assert_true(caught_up);
        assert_in_range(room_status(sim).tick - tick, 591, 600);
        assert_in_range(skipped_updates(sim) - skipped, 3, 300);
        sim->update_cost_ms = 1;
        netsim_run(sim, 1500);
        skipped = skipped_updates(sim);
        netsim_run(sim, 2000);
        assert_int_equal(skipped_updates(sim), skipped);
        assert_finishes(sim);
    }
}

TEST(a_room_ends_at_its_last_tick_or_when_it_stays_empty) {
    netsim *sim = netsim_create(1, NULL);
    sim->options.last_tick = 20;
    netsim_start(sim);
    netsim_add(sim, IDLER);
    netsim_run(sim, 2000);
    assert_int_equal(room_status(sim).tick, 20);
    assert_finishes(sim);

    sim = started("{\"drones\": 0}");
    client *only = netsim_add(sim, IDLER);
    netsim_run(sim, 1000);
    ls_session_leave(only->session, sim->net.now_ns);
    netsim_run(sim, 59000);
    assert_false(room_status(sim).finished);
    netsim_run(sim, 2000);
    assert_true(room_status(sim).finished);
    assert_contains(room_status(sim).reason, "nobody");
    assert_no_failure(sim);
}

TEST(each_refusal_gives_its_reason) {
    netsim *sim = netsim_create(1, NULL);
    sim->options.max_spectators = 0;
    netsim_start(sim);
    client *old = netsim_add(sim, (client_plan){.game = "patrol", .rules_version = 7});
    client *foreign = netsim_add(sim, (client_plan){.game = "chess", .rules_version = 1});
    client *simulating = netsim_add(sim, (client_plan){.simulate = true});
    client *spectator = netsim_add(sim, SPECTATOR);
    for (int i = 0; i < PATROL_PLAYERS; i++)
        netsim_add(sim, (client_plan){.game = "patrol", .rules_version = 1});
    client *surplus = netsim_add(sim, IDLER);
    netsim_run(sim, 1000);
    assert_closed(old, LS_BYE_GAME, "rules version 1; the client has patrol, rules version 7");
    assert_int_equal(old->status->error.status, LS_ERROR_VERSION);
    assert_closed(foreign, LS_BYE_GAME, "chess");
    assert_closed(simulating, LS_BYE_FORBIDDEN, "hidden state");
    assert_closed(spectator, LS_BYE_FULL, "0 spectators");
    assert_closed(surplus, LS_BYE_FULL, "it seats 8 players");
    assert_int_equal(sim->events[LS_ROOM_REFUSED], 5);
    assert_finishes(sim);
}

static void discard(void *self LS_UNUSED, uint64_t peer LS_UNUSED, ls_channel channel LS_UNUSED,
                    ls_bytes bytes LS_UNUSED) {}

static void keep_code(void *self, uint64_t peer LS_UNUSED, ls_bye_code code) {
    *(ls_bye_code *)self = code;
}

TEST(a_room_seats_128_and_takes_the_whole_budget_of_each_in_one_tick) {
    ls_game game = ls_game_patrol;
    game.max_players = LS_MAX_PLAYERS;
    ls_bye_code code = LS_BYE_OTHER;
    ls_room_options options = ls_room_defaults();
    options.host = (ls_room_host){.self = &code, .send = discard, .close = keep_code};
    options.allow_simulating = true;
    ls_room *room = ls_room_create(&game, NULL, &options, 0, NULL);
    const ls_schema *schema = ls_world_schema(ls_room_world(room));
    const ls_layout *note = ls_schema_find(schema, "Note");

    ls_hello hello = {.simulate = true, .game = "patrol", .rules_version = 1};
    hello.fingerprint = schema->fingerprint;
    assert_false(ls_room_connect(room, 0, &hello, NULL, LS_MIN_DATAGRAM_BYTES, 0));
    hello.simulation_version = LS_SIMULATION_VERSION;
    hello.fingerprint++;
    assert_false(ls_room_connect(room, 0, &hello, NULL, LS_MIN_DATAGRAM_BYTES, 0));
    assert_int_equal(code, LS_BYE_GAME);

    ls_buffer bytes = {0};
    for (uint64_t peer = 0; peer <= LS_MAX_PLAYERS; peer++) {
        assert_int_equal(
            ls_room_connect(room, peer, &(ls_hello){0}, NULL, LS_MIN_DATAGRAM_BYTES, 0),
            peer < LS_MAX_PLAYERS);
        for (uint64_t sequence = 1; sequence <= 200; sequence++) {
            bytes.size = 0;
            ls_message_encode(&(ls_message){LS_MESSAGE_ORDER, .order = {sequence, 0, note->id}},
                              &bytes);
            ls_room_receive(room, peer, LS_CHANNEL_CONTROL, ls_buffer_bytes(&bytes), 0);
        }
    }
    assert_int_equal(code, LS_BYE_FULL);
    ls_room_advance(room, ls_room_advance(room, 0));
    assert_int_equal(ls_room_get_status(room).players, LS_MAX_PLAYERS);
    assert_int_equal(LS_WORLD_SINGLETON(ls_room_world(room), Tally)->notes,
                     LS_MAX_PLAYERS * ls_divide_up(64 << 10, note->size));
    ls_buffer_free(&bytes);
    ls_room_destroy(room);
}

TEST(a_leavers_orders_are_applied_and_the_seat_is_reused) {
    netsim *sim = started(NULL);
    netsim_add(sim, IDLER);
    client *leaver = netsim_add(sim, IDLER);
    netsim_run(sim, 500);
    for (int i = 0; i < 300; i++)
        assert_true(netsim_note(leaver, 0));
    ls_session_leave(leaver->session, sim->net.now_ns);
    netsim_run(sim, 1000);
    assert_int_equal(leaver->status->state, LS_SESSION_CLOSED);
    assert_int_equal(leaver->status->error.status, LS_OK);
    assert_int_equal(room_status(sim).orders, 300);
    client *heir = netsim_add(sim, PLAYER);
    netsim_run(sim, 500);
    assert_int_equal(heir->status->player, 1);
    netsim_kill_client(leaver);
    netsim_revive_client(leaver);
    netsim_run(sim, 500);
    assert_closed(leaver, LS_BYE_SEAT_GONE, "given up");
    assert_finishes(sim);
}

TEST(a_seat_is_lost_by_a_kick_a_long_absence_or_a_forged_token) {
    netsim *sim = netsim_create(1, NULL);
    sim->options.seat_hold_ms = 3000;
    netsim_start(sim);
    client *kicked = netsim_add(sim, PLAYER), *absent = netsim_add(sim, IDLER);
    client *forger = netsim_add(sim, IDLER), *victim = netsim_add(sim, PLAYER);
    netsim_run(sim, 500);
    assert_true(ls_room_kick(sim->room, &(ls_kick){0, "be nice"}, NULL));
    assert_false(ls_room_kick(sim->room, &(ls_kick){0}, NULL));
    assert_false(ls_room_kick(sim->room, &(ls_kick){.player = 100}, NULL));
    netsim_kill_client(absent);
    netsim_kill_client(forger);
    forger->token[0] = (uint8_t)victim->status->player;
    netsim_revive_client(forger);
    netsim_run(sim, 14000);
    assert_closed(kicked, LS_BYE_KICKED, "be nice");
    assert_closed(forger, LS_BYE_SEAT_GONE, "resume token");
    assert_int_equal(room_status(sim).seats, 1);
    netsim_revive_client(absent);
    netsim_run(sim, 500);
    assert_closed(absent, LS_BYE_SEAT_GONE, "given up");
    assert_finishes(sim);
}

TEST(a_lost_player_lets_go_of_the_held_input_and_takes_it_up_again) {
    netsim *sim = started("{\"drones\": 0}");
    client *player = netsim_add(sim, (client_plan){.link = {.outages = {{1000, 17000}}}});
    netsim_run(sim, 500);
    netsim_hold(player, 1);
    netsim_run(sim, 15500);
    assert_int_equal(room_status(sim).players, 0);
    int32_t x = netsim_avatar_x(sim, 0);
    netsim_run(sim, 900);
    assert_int_equal(netsim_avatar_x(sim, 0), x);
    netsim_run(sim, 4000);
    assert_true(netsim_avatar_x(sim, 0) > x + 30);
    assert_int_equal(ls_session_get_stats(player->session).reconnects, 1);
    assert_finishes(sim);
}

TEST(a_silent_players_held_input_rests_until_they_are_heard_again) {
    netsim *sim = started("{\"drones\": 0}");
    client *player = netsim_add(sim, (client_plan){.link = {.outages = {{1000, 4500}}}});
    netsim_run(sim, 500);
    netsim_hold(player, 1);
    netsim_run(sim, 1500);
    int32_t bridged = netsim_avatar_x(sim, 0);
    netsim_run(sim, 1100);
    int32_t resting = netsim_avatar_x(sim, 0);
    assert_true(resting > bridged + 20);
    netsim_run(sim, 1300);
    assert_int_equal(netsim_avatar_x(sim, 0), resting);
    netsim_run(sim, 1600);
    assert_true(netsim_avatar_x(sim, 0) > resting + 30);
    assert_int_equal(ls_session_get_stats(player->session).reconnects, 0);
    assert_finishes(sim);
}

TEST(a_player_who_is_away_at_the_end_has_a_while_to_return_for_the_result) {
    for (int returns = 0; returns < 2; returns++) {
        netsim *sim = started("{\"drones\": 0, \"end_at\": 450}");
        client *player =
            netsim_add(sim, (client_plan){.link = {.outages = {{1000, returns ? 20000 : 99000}}}});
        netsim_add(sim, IDLER);
        netsim_run(sim, 19000);
        assert_int_equal(room_status(sim).phase, LS_PHASE_ENDED);
        assert_true(!room_status(sim).players && !room_status(sim).finished);
        netsim_run(sim, returns ? 10000 : 27000);
        assert_true(room_status(sim).finished);
        assert_string_equal(player->status->result, returns ? "{\"notes\":0}" : "");
        player->dropped_out = !returns;
        assert_finishes(sim);
    }
}

TEST(a_suspended_room_gets_its_players_back_after_a_restart) {
    netsim *sim = started(NULL);
    client *player = netsim_add(sim, PLAYER);
    netsim_run(sim, 1000);
    ls_room_suspend(sim->room, NULL);
    assert_true(room_status(sim).finished);
    netsim_run(sim, 500);
    assert_int_equal(player->status->state, LS_SESSION_RECONNECTING);
    netsim_kill_server(sim);
    netsim_resume_server(sim);
    netsim_run(sim, 6000);
    assert_int_equal(sim->events[LS_ROOM_RESUMED], 1);
    assert_finishes(sim);
}

TEST(a_client_gives_up_when_the_server_stays_away) {
    netsim *sim = started(NULL);
    client *player = netsim_add(sim, IDLER);
    netsim_run(sim, 1000);
    netsim_kill_server(sim);
    netsim_run(sim, 63000);
    assert_int_equal(player->status->state, LS_SESSION_RECONNECTING);
    netsim_run(sim, 2000);
    assert_closed(player, LS_BYE_OTHER, "the connection was lost: the server did not answer");
    assert_no_failure(sim);
}

static void assert_costs_its_sender(ls_channel channel, ls_bytes bytes, ls_bye_code code,
                                    const char *words) {
    netsim *sim = started(NULL);
    netsim_add(sim, PLAYER);
    client *sender = netsim_add(sim, IDLER);
    netsim_run(sim, 200);
    netsim_inject(sender, channel, bytes);
    netsim_run(sim, 200);
    assert_closed(sender, code, words);
    assert_int_equal(ls_session_get_stats(sim->clients[0].session).reconnects, 0);
    assert_finishes(sim);
}

#define BYTES(text) ((ls_bytes){(const uint8_t *)(text), sizeof(text) - 1})

static void assert_order_is_refused(const char *type, ls_bytes value, const char *words) {
    ls_schema *schema = ls_schema_create(&ls_game_patrol, NULL);
    ls_buffer bytes = {0};
    ls_message_encode(&(ls_message){.kind = LS_MESSAGE_ORDER,
                                    .order = {1, 0, ls_schema_find(schema, type)->id, value}},
                      &bytes);
    assert_costs_its_sender(LS_CHANNEL_CONTROL, ls_buffer_bytes(&bytes), LS_BYE_MALFORMED, words);
    ls_buffer_free(&bytes);
    ls_schema_destroy(schema);
}

TEST(a_malformed_message_costs_only_its_sender) {
    static const uint8_t too_long[1000];
    assert_costs_its_sender(LS_CHANNEL_CONTROL, BYTES(""), LS_BYE_MALFORMED, "cut short");
    assert_costs_its_sender(LS_CHANNEL_CONTROL, BYTES("\xdd\x10\0\0\0"), LS_BYE_LIMIT, "values");
    assert_costs_its_sender(LS_CHANNEL_CONTROL, BYTES("\x81\xa4type\xa4tick"), LS_BYE_MALFORMED,
                            "only a server");
    assert_costs_its_sender(LS_CHANNEL_DATAGRAM, BYTES("\x21\0"), LS_BYE_MALFORMED, "report");
    assert_costs_its_sender(LS_CHANNEL_DATAGRAM, BYTES("\x21\0\0\0\0\1\0\x7f"), LS_BYE_MALFORMED,
                            "move");
    assert_order_is_refused("Note", BYTES("\xff"), "author");
    assert_order_is_refused("Note", (ls_bytes){too_long, sizeof too_long}, "not 1000");
    assert_order_is_refused("Settings", BYTES(""), "not an order");
}

TEST(peers_that_garble_their_messages_crash_nothing_and_disturb_nobody) {
    uint32_t closed_by[2] = {0};
    for (uint64_t seed = 0; seed < 150; seed++) {
        netsim *sim = netsim_create(seed, NULL);
        sim->options.allow_simulating = true;
        netsim_start(sim);
        client *bystander = netsim_add(sim, IDLER);
        netsim_run(sim, 100);
        for (uint32_t i = 0; i < 6; i++) {
            client_plan plan = {.link = GOOD_LINK, .simulate = i >= 4, .busy = true};
            plan.link.garble_percent[i % 2] = 5;
            netsim_add(sim, plan);
        }
        netsim_run(sim, 2000);
        for (uint32_t i = 0; i < 6; i++)
            closed_by[i % 2] += sim->clients[1 + i].status->state == LS_SESSION_CLOSED;
        assert_true(netsim_pause(sim, true));
        netsim_run(sim, 100);
        assert_int_equal(room_status(sim).tick, 61);
        assert_true(netsim_mirror_is(bystander, ls_room_world(sim->room), 0));
        netsim_destroy(sim);
    }
    assert_true(closed_by[TO_SERVER] > 100 && closed_by[TO_CLIENT] > 100);
}

TEST(orders_past_the_window_are_refused_at_both_ends) {
    netsim *sim = started(NULL);
    client *player = netsim_add(sim, IDLER);
    netsim_run(sim, 200);
    assert_true(netsim_pause(sim, true));
    while (netsim_note(player, 0))
        continue;
    const ls_layout *note = ls_schema_find(sim->schema, "Note");
    assert_int_equal(player->notes_given, LS_ORDER_WINDOW_BYTES / note->size);
    netsim_run(sim, 200);
    assert_int_equal(player->status->state, LS_SESSION_IN_ROOM);
    netsim_inject_message(player,
                          &(ls_message){.kind = LS_MESSAGE_ORDER, .order = {9999, 0, note->id}});
    netsim_run(sim, 200);
    assert_closed(player, LS_BYE_LIMIT, "are waiting");
    assert_no_failure(sim);
}

TEST(a_client_too_slow_for_its_notices_is_closed_before_its_queue_grows) {
    for (int hidden = 0; hidden < 2; hidden++) {
        netsim *sim = netsim_create(1, NULL);
        sim->sabotage = hidden ? SABOTAGE_HIDE_BACKLOG : SABOTAGE_NONE;
        sim->options.allow_all_seeing = true;
        sim->options.max_backlog_bytes = 20000;
        sim->backlog_bound = 24000;
        netsim_start(sim);
        client *player = netsim_add(sim, IDLER);
        netsim_add(sim, (client_plan){.link = {.bytes_per_second = 2000}, .spectate = true});
        for (int i = 0; i < 3000; i++) {
            netsim_note(player, 0);
            netsim_run(sim, 1);
        }
        if (hidden) {
            assert_contains(sim->failure, "queue grew");
        } else {
            assert_string_equal(sim->failure, "");
            assert_int_equal(sim->last_event[LS_ROOM_DISCONNECTED].code, LS_BYE_SLOW);
        }
        netsim_destroy(sim);
    }
}

TEST(a_failing_game_tells_the_operator_why_and_clients_only_that_it_did) {
    netsim *sim = started("{\"fail_at\": 10}");
    client *player = netsim_add(sim, IDLER);
    netsim_run(sim, 1000);
    assert_true(room_status(sim).failed && room_status(sim).finished);
    assert_contains(room_status(sim).reason, "the spy is at large");
    assert_closed(player, LS_BYE_OTHER, "the game failed");
    assert_null(strstr(player->status->error.message, "spy"));
    assert_int_equal(player->newest_tick, 9);
    assert_no_failure(sim);
}

static uint64_t ticking_clock(void) { return (uint64_t)clock(); }

TEST(hidden_state_is_kept_from_spectators_and_the_inspector_unless_allowed) {
    for (int allowed = 0; allowed < 2; allowed++) {
        netsim *sim = netsim_create(1, NULL);
        sim->options.allow_all_seeing = allowed;
        sim->options.host.profile_now_ns = ticking_clock;
        netsim_start(sim);
        client *player = netsim_add(sim, PLAYER), *spectator = netsim_add(sim, SPECTATOR);
        ls_session_inspect(spectator->session, true);
        ls_session_choose_view(spectator->session, 0);
        ls_session_choose_view(player->session, LS_VIEWPOINT_ALL);
        netsim_run(sim, 1000);
        assert_true(netsim_pause(sim, true));
        netsim_run(sim, 1000);
        assert_string_equal(player->warning, "view");
        assert_int_equal(spectator->view, allowed ? 0 : LS_VIEWPOINT_PUBLIC);
        assert_int_equal(spectator->inspected_tick, room_status(sim).tick);
        assert_int_equal(spectator->inspected_hash, allowed ? room_status(sim).hash : 0);
        assert_true(allowed ? spectator->timed_systems >= 3 : !spectator->timed_systems);
        assert_true(netsim_pause(sim, false));
        assert_finishes(sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_room_waits_runs_pauses_and_ends_with_the_result),
        cmocka_unit_test(ticks_do_not_drift_and_a_short_stall_is_made_up),
        cmocka_unit_test(a_late_room_that_is_catching_up_sends_every_update),
        cmocka_unit_test(an_overloaded_room_skips_updates_and_keeps_its_tick_rate),
        cmocka_unit_test(a_room_ends_at_its_last_tick_or_when_it_stays_empty),
        cmocka_unit_test(each_refusal_gives_its_reason),
        cmocka_unit_test(a_room_seats_128_and_takes_the_whole_budget_of_each_in_one_tick),
        cmocka_unit_test(a_leavers_orders_are_applied_and_the_seat_is_reused),
        cmocka_unit_test(a_seat_is_lost_by_a_kick_a_long_absence_or_a_forged_token),
        cmocka_unit_test(a_lost_player_lets_go_of_the_held_input_and_takes_it_up_again),
        cmocka_unit_test(a_silent_players_held_input_rests_until_they_are_heard_again),
        cmocka_unit_test(a_player_who_is_away_at_the_end_has_a_while_to_return_for_the_result),
        cmocka_unit_test(a_suspended_room_gets_its_players_back_after_a_restart),
        cmocka_unit_test(a_client_gives_up_when_the_server_stays_away),
        cmocka_unit_test(a_malformed_message_costs_only_its_sender),
        cmocka_unit_test(peers_that_garble_their_messages_crash_nothing_and_disturb_nobody),
        cmocka_unit_test(orders_past_the_window_are_refused_at_both_ends),
        cmocka_unit_test(a_client_too_slow_for_its_notices_is_closed_before_its_queue_grows),
        cmocka_unit_test(a_failing_game_tells_the_operator_why_and_clients_only_that_it_did),
        cmocka_unit_test(hidden_state_is_kept_from_spectators_and_the_inspector_unless_allowed),
    };
    return RUN_TESTS(tests);
}
