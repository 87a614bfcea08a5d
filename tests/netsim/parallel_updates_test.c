// A room codes its clients' updates on its executor, where they are large enough.
#include "netsim/expect.h"
#include "netsim/herd.h"

// It tells the loops over clients from the others by their length.
typedef struct counting_executor {
    ls_executor executor;
    ls_pool *pool;
    uint32_t client_count, client_loops;
} counting_executor;

static void run_counted(void *self, ls_task_function *task, void *data, uint32_t count) {
    counting_executor *counting = self;
    const ls_executor *pool = ls_pool_executor(counting->pool);
    counting->client_loops += count == counting->client_count;
    pool->run(pool->self, task, data, count);
}

typedef struct scene {
    const char *settings;
    uint32_t client_count;
    bool has_areas, is_lossy, has_threads;
    uint32_t parallel_threshold; // 0 is the default.
} scene;

typedef struct outcome {
    uint64_t datagram_hashes[NETSIM_CLIENTS];
    uint32_t client_loops;
} outcome;

// Clients differ in their viewpoints, streams and baselines, and some are alike in all three.
static client_plan plan_for(scene played, uint32_t number) {
    client_plan plan = number < 8 ? IDLER : SPECTATOR;
    plan.on_event = ignore_event;
    plan.predict = number == 3 || number == 4;
    if (played.is_lossy && number % 3)
        plan.link = (link_model){.round_trip_ms = 4 * number, .loss_percent = 10};
    return plan;
}

static outcome play(scene played) {
    counting_executor counting = {{sizeof(ls_executor), 3, &counting, run_counted, NULL},
                                  ls_pool_create(3, NULL),
                                  played.client_count,
                                  0};
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = played.has_threads ? &counting.executor : NULL;
    if (played.parallel_threshold)
        tuning.parallel_threshold = played.parallel_threshold;
    netsim *sim = netsim_create(1, played.settings);
    sim->game = &ls_game_herd;
    sim->world.tuning = &tuning;
    sim->options.allow_all_seeing = true;
    netsim_start(sim);
    for (uint32_t i = 0; i < played.client_count; i++) {
        client *who = netsim_add(sim, plan_for(played, i));
        if (played.has_areas)
            assert_true(ls_session_set_area(who->session, (double[]){i, i, 180, 180}, 0, NULL));
    }
    netsim_run(sim, 1200);
    assert_int_equal(room_status(sim).view_mismatches, 0);
    outcome result = {.client_loops = counting.client_loops};
    for (uint32_t i = 0; i < played.client_count; i++) {
        assert_true(sim->clients[i].sent_ticks > 10);
        result.datagram_hashes[i] = sim->clients[i].datagram_hash;
    }
    assert_no_failure(sim);
    ls_pool_destroy(counting.pool);
    return result;
}

TEST(threads_send_each_client_the_bytes_that_one_thread_does) {
    for (int has_areas = 0; has_areas < 2; has_areas++) {
        scene played = {"{\"beasts\": 600}", 15, has_areas, .is_lossy = true,
                        .parallel_threshold = 4};
        outcome alone = play(played);
        played.has_threads = true;
        outcome together = play(played);
        assert_true(together.client_loops > 10);
        assert_memory_equal(alone.datagram_hashes, together.datagram_hashes,
                            sizeof alone.datagram_hashes);
    }
}

TEST(a_small_room_wakes_no_worker_for_its_updates) {
    for (int has_areas = 0; has_areas < 2; has_areas++)
        assert_int_equal(play((scene){NULL, 8, has_areas, .has_threads = true}).client_loops, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_send_each_client_the_bytes_that_one_thread_does),
        cmocka_unit_test(a_small_room_wakes_no_worker_for_its_updates),
    };
    return RUN_TESTS(tests);
}
