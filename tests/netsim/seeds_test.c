// Hundreds of random matches on random bad networks.
#include "netsim/expect.h"

#include <inttypes.h>
#include <stdio.h>

enum { SEEDS = 500, TROUBLE_MS = 8000 };

typedef struct coverage {
    uint64_t reconnects, orders, late_inputs, wait_timeouts, left, destroyed, resumes, desyncs;
    uint64_t rollbacks, corrections, withdrawn_spawns;
} coverage;

static span random_span(uint64_t *seed, uint32_t one_in, uint32_t longest_ms) {
    uint32_t from_ms = draw(seed, TROUBLE_MS);
    uint32_t until_ms = ls_min_u32(from_ms + draw(seed, longest_ms), TROUBLE_MS);
    return draw(seed, one_in) ? (span){0} : (span){from_ms, until_ms};
}

static client_plan random_client(uint64_t *seed, bool may_watch) {
    client_plan plan = {0};
    if (draw(seed, 4)) {
        plan.link.round_trip_ms = draw(seed, 400);
        plan.link.jitter_ms = draw(seed, 120);
        plan.link.loss_percent = draw(seed, 25);
        plan.link.repeat_percent = draw(seed, 10);
    }
    plan.link.datagram_bytes = draw(seed, 3) ? 0 : LS_MIN_DATAGRAM_BYTES;
    plan.link.outages[0] = random_span(seed, 2, 1000);
    plan.link.outages[1] = random_span(seed, 2, 9000);
    plan.stall = random_span(seed, 4, 6000);
    plan.spectate = may_watch && !draw(seed, 4);
    plan.simulate = !draw(seed, 4);
    plan.busy = !plan.spectate;
    return plan;
}

static netsim *play(uint64_t number, sabotage fault, coverage *seen) {
    uint64_t seed = ls_mix64(number);
    char settings[32];
    snprintf(settings, sizeof settings, "{\"drones\": %u}",
             draw(&seed, 10) ? draw(&seed, 40) : draw(&seed, 600));
    netsim *sim = netsim_create(number, settings);
    sim->world.seed = ls_mix64(~number); // Large enough to be looked for in what clients are sent.
    sim->sabotage = fault;
    sim->stall = random_span(&seed, 3, 3000);
    sim->options.tick_rate_hz = draw(&seed, 4) ? 30 : 5 + draw(&seed, 56);
    sim->options.wait_for_inputs = !draw(&seed, 4);
    sim->options.spectator_delay_ms = draw(&seed, 4) ? 0 : draw(&seed, 3000);
    sim->options.allow_all_seeing = draw(&seed, 2);
    sim->options.allow_simulating = true;
    sim->options.orders_per_tick = 1 + draw(&seed, 8);
    sim->options.bytes_per_second = draw(&seed, 4) ? 250000 : 8000;
    netsim_start(sim);
    for (uint32_t count = 1 + draw(&seed, 4), i = 0; i < count; i++) {
        netsim_add(sim, random_client(&seed, i > 0));
        netsim_run(sim, draw(&seed, 1000));
    }
    for (int simulates = 0; simulates < 2; simulates++) {
        client_plan plan = random_client(&seed, false);
        plan.predict = true;
        plan.simulate = simulates;
        netsim_add(sim, plan);
    }
    netsim_run(sim, draw(&seed, 2000));
    ls_room_set(sim->room, "speed", "5", NULL);
    netsim_corrupt(&sim->clients[draw(&seed, sim->client_count)]);
    if (!draw(&seed, 4) && netsim_pause(sim, true)) {
        netsim_run(sim, draw(&seed, 1000));
        netsim_pause(sim, false);
    } else if (!draw(&seed, 4)) {
        netsim_kill_server(sim);
        netsim_run(sim, draw(&seed, 1000));
        netsim_resume_server(sim);
        seen->resumes++;
    }
    netsim_run(sim, TROUBLE_MS + 1000 - netsim_now_ms(sim));
    return sim;
}

static void add_coverage(const netsim *sim, coverage *seen) {
    seen->orders += room_status(sim).orders;
    seen->late_inputs += room_status(sim).late_inputs;
    seen->wait_timeouts += room_status(sim).wait_timeouts;
    for (const client *who = sim->clients; who < sim->clients + sim->client_count; who++) {
        seen->reconnects += ls_session_get_stats(who->session).reconnects;
        seen->left += who->left;
        seen->destroyed += who->destroyed;
        seen->desyncs += ls_session_get_stats(who->session).desyncs;
        const ls_predictor *predictor = ls_session_predictor(who->session);
        seen->rollbacks += predictor ? predictor->stats.rollbacks : 0;
        seen->corrections += predictor ? predictor->stats.corrections : 0;
        seen->withdrawn_spawns += predictor ? predictor->stats.withdrawn_spawns : 0;
    }
}

TEST(matches_survive_random_bad_networks) {
    seed_range seeds = chosen_seeds(SEEDS);
    coverage seen = {0};
    uint32_t failures = 0;
    for (uint64_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        netsim *sim = play(seed, SABOTAGE_NONE, &seen);
        if (*netsim_finish(sim)) {
            print_error("NETSIM_SEED=%" PRIu64 " fails %s\n", seed, sim->failure);
            failures++;
        }
        add_coverage(sim, &seen);
        netsim_destroy(sim);
    }
    assert_int_equal(failures, 0);
    print_message("%" PRIu64 " seeds: %" PRIu64 " orders, %" PRIu64 " reconnects, %" PRIu64
                  " server restarts\n",
                  seeds.count, seen.orders, seen.reconnects, seen.resumes);
    if (seeds.count >= SEEDS)
        assert_true(seen.reconnects > 100 && seen.orders > 10000 && seen.late_inputs > 100 &&
                    seen.wait_timeouts > 10 && seen.left > 1000 && seen.destroyed > 1000 &&
                    seen.desyncs > 20 && seen.rollbacks > 10000 && seen.corrections > 10000 &&
                    seen.withdrawn_spawns > 1000);
}

TEST(a_seed_gives_the_same_run_again) {
    coverage seen = {0};
    netsim *once = play(7, SABOTAGE_NONE, &seen), *again = play(7, SABOTAGE_NONE, &seen);
    assert_int_equal(room_status(once).hash, room_status(again).hash);
    assert_int_equal(once->net.serial, again->net.serial);
    assert_int_equal(once->clients[0].datagram_hash, again->clients[0].datagram_hash);
    netsim_destroy(once);
    netsim_destroy(again);
}

static void assert_noticed(sabotage fault, const char *words) {
    netsim *sim = netsim_create(1, NULL);
    sim->sabotage = fault;
    sim->options.allow_all_seeing = true;
    netsim_start(sim);
    // Leaves it to the recording to show what became of an order.
    netsim_add(sim, PLAYER)->ignores_echoes = true;
    netsim_add(sim, SPECTATOR);
    netsim_run(sim, 3000);
    const char *failure = netsim_finish(sim);
    if (words)
        assert_contains(failure, words);
    else
        assert_string_equal(failure, "");
    netsim_destroy(sim);
}

TEST(each_check_notices_its_fault) {
    assert_noticed(SABOTAGE_NONE, NULL);
    assert_noticed(SABOTAGE_REPEAT_ORDER, "order 2 in the place of 3");
    assert_noticed(SABOTAGE_LOSE_ORDER, "order 4 in the place of 3");
    assert_noticed(SABOTAGE_LOSE_STATE, "did not converge");
    assert_noticed(SABOTAGE_REVEAL, "was sent hidden");
    assert_noticed(SABOTAGE_SKIP_INPUTS, "the recording does not verify");
}

LS_SYSTEM(stumble, (write, Avatar, avatar), (predicted)) { avatar->x++; }
LS_SYSTEM(expose, (write, Drone, drone)) { drone->seen = UINT8_MAX; }

// The same types and version, with one more system.
static ls_game patrol_with(const ls_system *extra, const ls_system *systems[8]) {
    ls_game game = ls_game_patrol;
    size_t count = 0;
    for (; game.systems[count]; count++)
        systems[count] = game.systems[count];
    systems[count] = extra;
    systems[count + 1] = NULL;
    game.systems = systems;
    return game;
}

static netsim *play_predicting(const ls_game *room_game, const ls_game *own_game, sabotage fault,
                               const char *settings) {
    netsim *sim = netsim_create(1, settings);
    sim->game = room_game;
    sim->world.seed = ls_mix64(1);
    sim->sabotage = fault;
    netsim_start(sim);
    netsim_add(sim, (client_plan){.link.round_trip_ms = 150,
                                  .busy = true,
                                  .predict = true,
                                  .predicted_game = own_game});
    netsim_run(sim, 1000);
    netsim_add(sim, PLAYER);
    netsim_run(sim, 3000);
    return sim;
}

static void assert_predicting_fails(const ls_game *room_game, const ls_game *own_game,
                                    sabotage fault, const char *words) {
    netsim *sim = play_predicting(room_game, own_game, fault, NULL);
    assert_contains(netsim_finish(sim), words);
    netsim_destroy(sim);
}

TEST(each_check_of_a_predicting_client_notices_its_fault) {
    const ls_system *systems[2][8];
    const ls_game *right = &ls_game_patrol;
    const ls_game wrong = patrol_with(LS_SYSTEM_OF(stumble), systems[0]);
    const ls_game leaky = patrol_with(LS_SYSTEM_OF(expose), systems[1]);
    assert_predicting_fails(right, &wrong, SABOTAGE_NONE, "client 0's prediction did not converge");
    assert_predicting_fails(&leaky, right, SABOTAGE_NONE, "client 0 was sent hidden drone");
    assert_predicting_fails(right, right, SABOTAGE_LEAK_SEED, "client 0 was sent the secret seed");
}

// The byte budget is too small for any update to be whole.
TEST(a_leak_is_noticed_in_a_view_that_is_never_exact) {
    const ls_system *systems[8];
    const ls_game leaky = patrol_with(LS_SYSTEM_OF(expose), systems);
    netsim *sim = netsim_create(1, "{\"drones\": 2000}");
    sim->game = &leaky;
    sim->options.bytes_per_second = 8000;
    netsim_start(sim);
    netsim_run(sim, 100);
    client *who = netsim_add(sim, (client_plan){.predict = true});
    for (int ms = 0; ms < 3000; ms++) {
        netsim_run(sim, 1);
        assert_true(!who->status->tick || !ls_mirror_exact(ls_session_mirror(who->session)));
    }
    assert_contains(sim->failure, "client 0 was sent hidden drone");
    netsim_destroy(sim);
}

// `salt` changes only what the first seat may not see, in the very types that it gets unrounded.
TEST(what_a_predicting_client_is_sent_does_not_depend_on_what_is_hidden) {
    netsim *one = play_predicting(&ls_game_patrol, NULL, SABOTAGE_NONE, "{\"salt\": 1}");
    netsim *other = play_predicting(&ls_game_patrol, NULL, SABOTAGE_NONE, "{\"salt\": 2}");
    assert_int_not_equal(room_status(one).hash, room_status(other).hash);
    assert_int_equal(one->clients[0].datagram_hash, other->clients[0].datagram_hash);
    assert_int_equal(one->clients[0].control_hash, other->clients[0].control_hash);
    assert_int_not_equal(one->clients[1].datagram_hash, other->clients[1].datagram_hash);
    assert_finishes(one);
    assert_finishes(other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_check_notices_its_fault),
        cmocka_unit_test(each_check_of_a_predicting_client_notices_its_fault),
        cmocka_unit_test(a_leak_is_noticed_in_a_view_that_is_never_exact),
        cmocka_unit_test(what_a_predicting_client_is_sent_does_not_depend_on_what_is_hidden),
        cmocka_unit_test(a_seed_gives_the_same_run_again),
        cmocka_unit_test(matches_survive_random_bad_networks),
    };
    return RUN_TESTS(tests);
}
