// Clients that run the game themselves.
#include "netsim/expect.h"

#define PEER ((client_plan){.link = GOOD_LINK, .simulate = true, .busy = true})

static netsim *started(const char *settings) {
    netsim *sim = netsim_create(5, settings);
    sim->options.allow_simulating = true;
    netsim_start(sim);
    return sim;
}

TEST(a_large_snapshot_is_paced_and_its_client_catches_up) {
    netsim *sim = started("{\"drones\": 50000}");
    sim->backlog_bound = 64 << 10;
    netsim_add(sim, PEER);
    netsim_run(sim, 1500);
    client_plan slow = PEER;
    slow.link = (link_model){.round_trip_ms = 100, .bytes_per_second = 100000};
    client *joiner = netsim_add(sim, slow);
    netsim_run(sim, 1000);
    assert_null(ls_session_world(joiner->session));
    assert_true(joiner->most_backlog > 30000);
    assert_finishes(sim);
}

TEST(a_download_fills_a_fast_link_and_queues_little_on_a_slow_one) {
    static const uint32_t rates[] = {0, 2000000, 100000};
    for (size_t i = 0; i < LS_COUNT_OF(rates); i++) {
        netsim *sim = netsim_create(1, "{\"drones\": 100000}");
        sim->options.allow_simulating = true;
        sim->options.bytes_per_second = 100000000;
        // Two updates' worth of the link, with the least window and a chunk to spare.
        sim->backlog_bound = rates[i] ? rates[i] / 15 + (64 << 10) : (1 << 20) + (32 << 10);
        netsim_start(sim);
        client *peer = netsim_add(
            sim, (client_plan){.link = {.round_trip_ms = 2, .bytes_per_second = rates[i]},
                               .simulate = true});
        while (!ls_session_world(peer->session) && netsim_now_ms(sim) < 3000)
            netsim_run(sim, 5);
        if (i < 2)
            assert_true(ls_session_world(peer->session) && peer->most_backlog > 96 << 10);
        assert_no_failure(sim);
    }
}

static uint64_t bytes_after_the_snapshot(const char *settings) {
    netsim *sim = started(settings);
    client *peer = netsim_add(sim, (client_plan){.link = GOOD_LINK, .simulate = true});
    netsim_run(sim, 2000);
    uint64_t bytes = peer->bytes;
    netsim_run(sim, 1000);
    bytes = peer->bytes - bytes;
    assert_finishes(sim);
    return bytes;
}

TEST(the_download_does_not_depend_on_the_number_of_units) {
    assert_int_equal(bytes_after_the_snapshot("{\"drones\": 10}"),
                     bytes_after_the_snapshot("{\"drones\": 10000}"));
}

TEST(losses_do_not_hold_up_ticks_that_fit_a_datagram) {
    netsim *sim = started(NULL);
    client *peer = netsim_add(
        sim, (client_plan){.link = {.round_trip_ms = 250, .loss_percent = 20}, .simulate = true});
    netsim_run(sim, 15000);
    uint64_t most_behind = 0;
    for (int i = 0; i < 3000; i++) {
        netsim_hold(peer, (int8_t)(i % 100));
        netsim_run(sim, 20);
        most_behind = ls_max_u64(most_behind, room_status(sim).tick - peer->status->tick);
    }
    // The trip takes 4 ticks, and one resend of a reliable message would take 8 more.
    assert_in_range(most_behind, 4, 11);
    assert_finishes(sim);
}

// Replays the evidence, which must lead to the server's hash and not to the client's own.
static void begin(void *self, const ls_desync_evidence *evidence, ls_buffer *report) {
    ls_world_options options = ls_world_defaults();
    options.snapshot = evidence->snapshot.data;
    options.snapshot_size = evidence->snapshot.size;
    ls_world *world = ls_world_create(evidence->game, &options, NULL);
    assert_non_null(world);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    assert_true(ls_inputs_decode(inputs, evidence->inputs.data, evidence->inputs.size, NULL));
    assert_true(ls_world_step(world, inputs, NULL));
    assert_int_equal(ls_world_tick(world), evidence->tick);
    assert_int_equal(ls_world_hash(world), evidence->server_hash);
    assert_int_not_equal(ls_world_hash(evidence->world), evidence->server_hash);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
    ++*(int *)self;
    ls_write_text(report, "report");
}

static void answer(void *self LS_UNUSED, ls_bytes question, ls_buffer *out) {
    ls_write_text(out, "re: ");
    ls_write_bytes(out, question.data, question.size);
}

TEST(a_desync_is_reported_within_a_rate_limit_and_the_client_plays_on) {
    netsim *sim = started(NULL);
    int desyncs_seen = 0;
    client_plan plan = PEER;
    plan.desync_hooks = &(ls_desync_hooks){&desyncs_seen, begin, answer, NULL};
    client *peer = netsim_add(sim, plan);
    netsim_run(sim, 10000);
    uint64_t tick = peer->status->tick;
    netsim_corrupt(peer);
    netsim_run(sim, 1000);
    assert_int_equal(sim->events[LS_ROOM_DESYNC], 1);
    assert_int_equal(sim->last_event[LS_ROOM_DESYNC].tick, tick + 1);
    assert_memory_equal(sim->event_data.data, "report", 6);
    assert_true(peer->status->tick >= tick + 29);

    uint64_t asked = sim->last_event[LS_ROOM_DESYNC].peer;
    for (int i = 0; i < 9; i++)
        assert_int_equal(ls_room_ask(sim->room, asked, (ls_bytes){(const uint8_t *)"x?", 2}),
                         i < 8);
    netsim_run(sim, 100);
    assert_int_equal(sim->events[LS_ROOM_ANSWER], 8);
    assert_memory_equal(sim->event_data.data, "re: x?", 6);

    netsim_corrupt(peer);
    netsim_run(sim, 2000);
    assert_int_equal(desyncs_seen, 2);
    assert_int_equal(ls_session_get_stats(peer->session).desyncs, 2);
    assert_int_equal(room_status(sim).desyncs, 2);
    assert_int_equal(sim->events[LS_ROOM_DESYNC], 1);
    assert_finishes(sim);
}

TEST(a_best_effort_match_records_its_job_decisions_for_peers_and_delayed_spectators) {
    ls_error error;
    ls_module *module = ls_module_open(TEST_GAMES "/slow_job" MODULE_SUFFIX, &error);
    assert_ok(module, error);
    netsim *sim = netsim_create(5, "{\"slow_percent\": 0}");
    sim->game = ls_module_game(module);
    sim->world.policy = LS_POLICY_BEST_EFFORT;
    sim->options.spectator_delay_ms = 500;
    netsim_start(sim);
    client *peer = netsim_add(sim, (client_plan){.link = GOOD_LINK, .simulate = true});
    netsim_add(sim, (client_plan){.link = GOOD_LINK, .simulate = true, .spectate = true});
    netsim_run(sim, 2000);
    ls_world_stats stats = {.struct_size = sizeof stats};
    ls_world_read_stats(ls_session_world(peer->session), &stats);
    assert_true(stats.job_merges > 10);
    assert_int_equal(room_status(sim).desyncs, 0);
    assert_finishes(sim);
    ls_module_close(module);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_snapshot_is_paced_and_its_client_catches_up),
        cmocka_unit_test(a_download_fills_a_fast_link_and_queues_little_on_a_slow_one),
        cmocka_unit_test(the_download_does_not_depend_on_the_number_of_units),
        cmocka_unit_test(losses_do_not_hold_up_ticks_that_fit_a_datagram),
        cmocka_unit_test(a_desync_is_reported_within_a_rate_limit_and_the_client_plays_on),
        cmocka_unit_test(
            a_best_effort_match_records_its_job_decisions_for_peers_and_delayed_spectators),
    };
    return RUN_TESTS(tests);
}
