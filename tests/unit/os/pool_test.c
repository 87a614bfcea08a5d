#include <lockstep/executor.h>

#include "base/error.h"
#include "os/background.h"
#include "os/clock.h"
#include "os/thread.h"
#include "support/test.h"
#include <stdatomic.h>
#include <stdlib.h>

#define MOST_TASKS 300
#define NAP_NS (100 * LS_NS_PER_US)

// With a thread for each worker, whatever this machine has.
static ls_pool *pool_of(uint32_t workers) {
    assert_int_equal(putenv((char *)"LS_CORES=128"), 0);
    return ls_pool_create(workers, NULL);
}

static void await(atomic_uint *counter, uint32_t least) {
    while (atomic_load(counter) < least)
        ls_sleep_ns(NAP_NS);
}

// The plain members let TSan check that a run orders its tasks against the caller.
typedef struct tally {
    uint32_t workers, calls[MOST_TASKS];
    atomic_bool inside[LS_MAX_WORKERS];
} tally;

static void count_call(void *data, uint32_t index, uint32_t worker) {
    tally *seen = data;
    LS_ASSERT(worker < seen->workers && !atomic_exchange(&seen->inside[worker], true));
    seen->calls[index]++;
    if (index == MOST_TASKS - 2) // Long enough for the other threads to fall asleep.
        ls_sleep_ns(NAP_NS);
    atomic_store(&seen->inside[worker], false);
}

static void check_runs(const ls_executor *executor, uint64_t seed, uint32_t runs) {
    for (uint32_t run = 0; run < runs; run++) {
        tally seen = {.workers = executor->workers};
        uint32_t count = draw(&seed, run % 2 ? MOST_TASKS + 1 : 6);
        executor->run(executor->self, count_call, &seen, count);
        for (uint32_t index = 0; index < MOST_TASKS; index++)
            LS_ASSERT(seen.calls[index] == (index < count));
    }
}

TEST(each_task_runs_once_and_no_worker_overlaps_itself) {
    const uint32_t sizes[] = {1, 2, 3, 8, 128};
    for (size_t i = 0; i < LS_COUNT_OF(sizes); i++) {
        ls_pool *pool = pool_of(sizes[i]);
        assert_int_equal(ls_pool_executor(pool)->workers, sizes[i]);
        check_runs(ls_pool_executor(pool), i, sizes[i] > 8 ? 200 : 3000);
        ls_pool_destroy(pool);
    }
}

typedef struct meeting {
    atomic_uint arrived;
    uint32_t worker_of[8];
} meeting;

static void meet(void *data, uint32_t index, uint32_t worker) {
    meeting *all = data;
    all->worker_of[index] = worker;
    atomic_fetch_add(&all->arrived, 1);
    await(&all->arrived, LS_COUNT_OF(all->worker_of));
}

TEST(sleeping_threads_all_wake_and_take_their_own_share) {
    ls_pool *pool = pool_of(8);
    const ls_executor *executor = ls_pool_executor(pool);
    for (int round = 0; round < 20; round++) {
        meeting all = {0};
        executor->run(executor->self, meet, &all, 8);
        for (uint32_t index = 0; index < 8; index++)
            assert_int_equal(all.worker_of[index], index);
        ls_sleep_ns(10 * NAP_NS);
    }
    ls_pool_destroy(pool);
}

static void hold_the_first(void *data, uint32_t index, uint32_t worker LS_UNUSED) {
    if (index == 0)
        await(data, MOST_TASKS - 1);
    else
        atomic_fetch_add((atomic_uint *)data, 1);
}

TEST(the_share_of_a_stuck_worker_is_stolen) {
    ls_pool *pool = pool_of(2);
    atomic_uint others = 0;
    ls_pool_executor(pool)->run(ls_pool_executor(pool)->self, hold_the_first, &others, MOST_TASKS);
    assert_int_equal(others, MOST_TASKS - 1);
    ls_pool_destroy(pool);
}

static void run_nested(void *data, uint32_t index, uint32_t worker LS_UNUSED) {
    check_runs(ls_pool_executor(data), index, 10);
}

static void *share_the_pool(void *data) {
    const ls_executor *executor = ls_pool_executor(data);
    check_runs(executor, 7, 2000);
    executor->run(executor->self, run_nested, data, 16);
    return NULL;
}

TEST(threads_and_tasks_may_share_a_pool) {
    ls_pool *pool = pool_of(3);
    pthread_t threads[3];
    for (size_t i = 0; i < LS_COUNT_OF(threads); i++)
        assert_true(ls_thread_start(&threads[i], "sharer", share_the_pool, pool, NULL));
    for (size_t i = 0; i < LS_COUNT_OF(threads); i++)
        ls_thread_join(threads[i]);
    ls_pool_destroy(pool);
}

typedef struct gate {
    atomic_uint open, passed;
} gate;

static void pass_gate(void *data) {
    await(&((gate *)data)->open, 1);
    atomic_fetch_add(&((gate *)data)->passed, 1);
}

TEST(background_work_is_bounded_holds_no_worker_and_is_finished) {
    ls_pool *pool = pool_of(2);
    const ls_executor *executor = ls_pool_executor(pool);
    gate closed = {0};
    uint32_t accepted = 0;
    while (accepted < 2 * LS_MAX_BACKGROUND_QUEUE &&
           executor->start(executor->self, pass_gate, &closed))
        accepted++;
    assert_in_range(accepted, LS_MAX_BACKGROUND_QUEUE, LS_MAX_BACKGROUND_QUEUE + 2);
    atomic_uint others = 0;
    executor->run(executor->self, hold_the_first, &others, MOST_TASKS); // Needs both workers.
    atomic_store(&closed.open, 1);
    ls_pool_destroy(pool);
    assert_int_equal(closed.passed, accepted);
}

TEST(the_worker_count_defaults_to_the_cores_and_is_bounded) {
    ls_error error;
    assert_null(ls_pool_create(LS_MAX_WORKERS + 1, &error));
    assert_contains(error.message, "1 to 128 workers");
    assert_int_equal(putenv((char *)"LS_CORES=3"), 0);
    ls_pool *pool = ls_pool_create(0, NULL);
    assert_int_equal(ls_pool_executor(pool)->workers, 3);
    ls_pool_destroy(pool);
}

TEST(sleeps_and_timed_waits_last_to_their_deadline) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t never;
    ls_condition_init(&never);
    uint64_t deadline_ns = ls_now_ns() + 2 * LS_NS_PER_MS;
    pthread_mutex_lock(&mutex);
    while (ls_condition_wait_until(&never, &mutex, deadline_ns)) {
    }
    pthread_mutex_unlock(&mutex);
    assert_true(ls_now_ns() >= deadline_ns);
    ls_sleep_until_ns(deadline_ns + 2 * LS_NS_PER_MS);
    assert_true(ls_now_ns() >= deadline_ns + 2 * LS_NS_PER_MS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_and_no_worker_overlaps_itself),
        cmocka_unit_test(sleeping_threads_all_wake_and_take_their_own_share),
        cmocka_unit_test(the_share_of_a_stuck_worker_is_stolen),
        cmocka_unit_test(threads_and_tasks_may_share_a_pool),
        cmocka_unit_test(background_work_is_bounded_holds_no_worker_and_is_finished),
        cmocka_unit_test(the_worker_count_defaults_to_the_cores_and_is_bounded),
        cmocka_unit_test(sleeps_and_timed_waits_last_to_their_deadline),
    };
    return RUN_TESTS(tests);
}
