// Jobs that outlive their tick.
#include "base/memory.h"
#include "os/clock.h"
#include "schema/input_list.h"
#include "unit/engine/trial.h"

LS_SINGLETON(Arrivals, (u64, merges), (u64, started), (u64, merged), (u64, value));
LS_STRUCT(Parcel, (u64, value));

static void pack(ls_context *cx) { LS_JOB_ITEM(cx, Parcel)->value = cx->tick * 100; }

static void carry(const ls_chunk *chunk) {
    ((Parcel *)chunk->results)->value = ((const Parcel *)chunk->items)->value + 1;
}

static void unpack(ls_context *cx, const ls_chunk *chunk) {
    Arrivals *arrivals = LS_WRITE_SINGLETON(cx, Arrivals);
    *arrivals = (Arrivals){arrivals->merges + 1, chunk->start_tick, cx->tick,
                           ((const Parcel *)chunk->results)->value};
}

static const ls_job delivery = {LS_TYPE(Parcel), NULL, LS_TYPE(Parcel), pack, carry, unpack};
LS_JOB(deliver, &delivery, (write_singleton, Arrivals));

static const ls_game courier = {LS_GAME_HEADER, .name = "courier", .rules_version = 1,
                                LS_SYSTEMS(deliver)};

// An executor whose background work runs only when the test says so.
typedef struct backlog {
    ls_executor executor;
    struct {
        void (*work)(void *data);
        void *data;
    } items[256];
    uint32_t count;
} backlog;

static void run_in_order(void *self LS_UNUSED, ls_task_function *task, void *data, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        task(data, i, 0);
}

static bool put_off(void *data, void (*work)(void *), void *work_data) {
    backlog *self = data;
    assert_true(self->count < LS_COUNT_OF(self->items));
    self->items[self->count].work = work;
    self->items[self->count++].data = work_data;
    return true;
}

static void catch_up(backlog *self) {
    for (uint32_t i = 0; i < self->count; i++)
        self->items[i].work(self->items[i].data);
    self->count = 0;
}

static ls_world_options best_effort(const char *settings_json) {
    ls_world_options options = ls_world_defaults();
    options.policy = LS_POLICY_BEST_EFFORT;
    options.settings_json = settings_json;
    return options;
}

static ls_world *open_courier(backlog *waiting) {
    *waiting = (backlog){.executor = {sizeof(ls_executor), 2, waiting, run_in_order, put_off}};
    return open_world_with(&courier, best_effort(NULL), &waiting->executor);
}

static void decide_and_step(ls_world *world, ls_inputs *inputs) {
    ls_error error;
    assert_ok(ls_world_decide_jobs(world, inputs, &error), error);
    step_with(world, inputs);
}

static void step_live(ls_world *world) {
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    decide_and_step(world, inputs);
    ls_inputs_destroy(inputs);
}

static void assert_arrivals(ls_world *world, Arrivals expected) {
    const Arrivals *arrivals = LS_WORLD_SINGLETON(world, Arrivals);
    assert_int_equal(arrivals->merges, expected.merges);
    assert_int_equal(arrivals->started, expected.started);
    assert_int_equal(arrivals->merged, expected.merged);
    assert_int_equal(arrivals->value, expected.value);
}

TEST(a_result_is_merged_on_the_next_tick_or_else_dropped) {
    backlog waiting;
    ls_world *world = open_courier(&waiting);
    step_live(world);
    assert_arrivals(world, (Arrivals){0});
    catch_up(&waiting);
    step_live(world);
    assert_arrivals(world, (Arrivals){1, 1, 2, 101});
    step_live(world); // The work of tick 2 is late.
    assert_int_equal(world_stats(world).job_drops, 1);
    catch_up(&waiting);
    step_live(world);
    assert_arrivals(world, (Arrivals){2, 3, 4, 301});
    assert_int_equal(world_stats(world).job_merges, 2);
    catch_up(&waiting);
    ls_world_destroy(world);
}

TEST(progress_is_no_state) {
    backlog fast, slow;
    ls_world *done = open_courier(&fast), *pending = open_courier(&slow);
    step_live(done);
    step_live(pending);
    catch_up(&fast);
    assert_int_equal(ls_world_hash(done), ls_world_hash(pending));
    assert_int_equal(ls_world_hash_from_scratch(done), ls_world_hash(pending));
    catch_up(&slow);
    ls_world_destroy(done);
    ls_world_destroy(pending);
}

TEST(work_that_never_starts_blocks_nothing_and_stays_bounded) {
    backlog waiting;
    ls_world *world = open_courier(&waiting);
    for (int tick = 0; tick < 1000; tick++)
        step_live(world);
    assert_int_equal(world_stats(world).job_merges, 0);
    assert_int_equal(world_stats(world).job_drops, 999);
    catch_up(&waiting);
    ls_world_destroy(world);
}

TEST(with_no_background_thread_a_job_runs_between_ticks) {
    ls_world *world = open_world_with(&courier, best_effort(NULL), NULL);
    for (int tick = 0; tick < 3; tick++)
        step_live(world);
    assert_arrivals(world, (Arrivals){2, 2, 3, 201});
    ls_world_destroy(world);
}

TEST(a_verdict_on_a_job_that_is_not_in_flight_is_refused) {
    ls_world *world = open_world_with(&courier, best_effort(NULL), NULL);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    step_live(world);
    uint64_t hash = ls_world_hash(world);
    const uint64_t start_ticks[][2] = {{1, 7}, {1, 1}};
    for (size_t i = 0; i < LS_COUNT_OF(start_ticks); i++) {
        ls_error error;
        ls_inputs_clear(inputs);
        for (size_t k = 0; k < 2; k++)
            assert_true(ls_inputs_add(
                inputs, &(ls_input){.kind = LS_INPUT_JOB_MERGE, .number = start_ticks[i][k]},
                NULL));
        assert_false(ls_world_step(world, inputs, &error));
        assert_int_equal(error.status, LS_ERROR_INVALID);
        assert_contains(error.message, "deliver");
        assert_int_equal(ls_world_hash(world), hash);
    }
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
}

enum { MAX_TICKS = 20000 };

typedef struct match {
    const ls_game *game;
    uint32_t ticks;
    ls_buffer inputs[MAX_TICKS + 1];
    uint64_t hashes[MAX_TICKS + 1];
} match;

// A slow job takes an hour, so a tick that waited for one would never end.
static const char slow_settings[] = "{\"slow_ms\": 3600000, \"slow_percent\": 25}";

static void play(match *self, const ls_executor *executor) {
    ls_world *world = open_world_with(self->game, best_effort(slow_settings), executor);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    while (self->ticks < 60 || world_stats(world).job_merges < 20 ||
           world_stats(world).job_drops < 5) {
        assert_true(++self->ticks <= MAX_TICKS);
        ls_sleep_ns(2 * LS_NS_PER_MS);
        ls_inputs_clear(inputs);
        decide_and_step(world, inputs);
        ls_inputs_encode(inputs, &self->inputs[self->ticks]);
        self->hashes[self->ticks] = ls_world_hash(world);
    }
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
}

static void replay(const match *self, const ls_executor *executor, bool restoring) {
    ls_world *worlds[2];
    for (int i = 0; i < 2; i++)
        worlds[i] = open_world_with(self->game, best_effort(slow_settings), executor);
    for (uint32_t tick = 1; tick <= self->ticks; tick++) {
        ls_world *world = worlds[restoring ? tick % 2 : 0];
        ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
        assert_true(
            ls_inputs_decode(inputs, self->inputs[tick].data, self->inputs[tick].size, NULL));
        step_with(world, inputs);
        assert_int_equal(ls_world_hash(world), self->hashes[tick]);
        if (restoring)
            copy_world(world, worlds[1 - tick % 2], tick % 3 == 0);
        ls_inputs_destroy(inputs);
    }
    ls_world_destroy(worlds[0]);
    ls_world_destroy(worlds[1]);
}

TEST(a_match_with_a_randomly_slow_job_replays_and_restores_with_jobs_in_flight) {
    ls_error error;
    ls_module *module = ls_module_open(TEST_GAMES "/slow_job" MODULE_SUFFIX, &error);
    assert_ok(module, error);
    ls_pool *pool = open_pool(4);
    match *played = LS_NEW(match);
    played->game = ls_module_game(module);
    play(played, ls_pool_executor(pool));
    for (int restoring = 0; restoring < 2; restoring++) {
        replay(played, NULL, restoring);
        replay(played, ls_pool_executor(pool), restoring);
    }
    for (uint32_t tick = 0; tick <= played->ticks; tick++)
        ls_buffer_free(&played->inputs[tick]);
    free(played);
    ls_pool_destroy(pool);
    ls_module_close(module);
}

TEST(the_policy_changes_by_an_input_that_a_replay_obeys) {
    const ls_policy policies[] = {LS_POLICY_BEST_EFFORT, LS_POLICY_DETERMINISTIC,
                                  LS_POLICY_BEST_EFFORT, LS_POLICY_SERIAL};
    ls_pool *pool = open_pool(3);
    ls_world *live = open_world(&courier, ls_pool_executor(pool));
    ls_world *again = open_world(&courier, NULL);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(live));
    ls_inputs *copy = ls_inputs_create(ls_world_schema(again));
    ls_buffer bytes = {0};
    for (uint32_t tick = 0; tick < 3 * LS_COUNT_OF(policies); tick++) {
        ls_policy policy = policies[tick / 3];
        ls_inputs_clear(inputs);
        if (tick % 3 == 0)
            assert_true(ls_inputs_policy(inputs, policy, NULL));
        decide_and_step(live, inputs);
        assert_int_equal(ls_world_policy(live), policy);
        assert_int_equal(LS_WORLD_SINGLETON(live, Arrivals)->started == tick + 1,
                         policy != LS_POLICY_BEST_EFFORT);
        bytes.size = 0;
        ls_inputs_encode(inputs, &bytes);
        assert_true(ls_inputs_decode(copy, bytes.data, bytes.size, NULL));
        step_with(again, copy);
        assert_int_equal(ls_world_hash(again), ls_world_hash(live));
    }
    ls_buffer_free(&bytes);
    ls_inputs_destroy(inputs);
    ls_inputs_destroy(copy);
    ls_world_destroy(live);
    ls_world_destroy(again);
    ls_pool_destroy(pool);
}

static const ls_type Ticket_type = {.name = "Ticket", .role = LS_ROLE_STRUCT};

static void take_ticket(ls_context *cx) { cx->api->job_data(cx, &Ticket_type, false); }
static void idle(const ls_chunk *chunk LS_UNUSED) {}

static const ls_job queueing = {.item = &Ticket_type, .extract = take_ticket, .execute = idle};
LS_JOB(queue_up, &queueing, (sequential));

TEST(items_with_no_fields_are_saved_with_their_run) {
    const ls_game *game = GAME(LS_SYSTEMS(queue_up));
    ls_world *world = open_world_with(game, best_effort(NULL), NULL);
    ls_world *copy = open_world(game, NULL);
    step_live(world);
    copy_world(world, copy, false);
    step_live(copy);
    assert_int_equal(world_stats(copy).job_merges, 1);
    ls_world_destroy(world);
    ls_world_destroy(copy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_is_merged_on_the_next_tick_or_else_dropped),
        cmocka_unit_test(progress_is_no_state),
        cmocka_unit_test(work_that_never_starts_blocks_nothing_and_stays_bounded),
        cmocka_unit_test(with_no_background_thread_a_job_runs_between_ticks),
        cmocka_unit_test(a_verdict_on_a_job_that_is_not_in_flight_is_refused),
        cmocka_unit_test(a_match_with_a_randomly_slow_job_replays_and_restores_with_jobs_in_flight),
        cmocka_unit_test(the_policy_changes_by_an_input_that_a_replay_obeys),
        cmocka_unit_test(items_with_no_fields_are_saved_with_their_run),
    };
    return RUN_TESTS(tests);
}
