#include "host/rate_limiter.h"
#include "room_task/scheduler.h"
#include "support/test.h"
#include <stdatomic.h>

#define PATIENCE_NS (120 * LS_NS_PER_S)

#define await(condition)                                                                           \
    for (uint64_t give_up_ns = ls_now_ns() + PATIENCE_NS; !(condition); ls_sleep_ns(LS_NS_PER_MS)) \
    assert_true(ls_now_ns() < give_up_ns)

typedef struct ticker {
    ls_task task;
    uint64_t period_ns, due_ns; // A period of 0 runs only when woken.
    unsigned last_run;
    atomic_uint runs, inside;
    atomic_bool blocked, done, faulty;
} ticker;

static uint64_t tick(ls_task *task) {
    ticker *self = (ticker *)task;
    if (self->inside++ || ls_now_ns() < self->due_ns)
        self->faulty = true;
    unsigned runs = ++self->runs;
    while (self->blocked)
        ls_sleep_ns(LS_NS_PER_MS);
    self->due_ns = self->period_ns ? ls_now_ns() + self->period_ns : 0;
    self->inside--;
    return runs == self->last_run ? LS_TASK_DONE : self->period_ns ? self->due_ns : LS_TASK_IDLE;
}

static void finish(ls_task *task) { ((ticker *)task)->done = true; }

static void start(ls_scheduler *scheduler, ticker *self) {
    self->task = (ls_task){.run = tick, .done = finish};
    ls_scheduler_wake(scheduler, &self->task);
}

TEST(tasks_run_to_their_end_never_early_and_never_twice_at_once) {
    ticker tickers[200] = {0};
    ls_scheduler *scheduler = ls_scheduler_create(4, NULL);
    uint64_t seed = 1;
    for (size_t i = 0; i < 200; i++) {
        tickers[i].period_ns = (1 + draw(&seed, 3000)) * LS_NS_PER_US;
        tickers[i].last_run = 1 + draw(&seed, 30);
        start(scheduler, &tickers[i]);
    }
    for (size_t i = 0; i < 200; i++) {
        await(tickers[i].done);
        ls_scheduler_wake(scheduler, &tickers[i].task);
    }
    ls_scheduler_destroy(scheduler);
    for (size_t i = 0; i < 200; i++) {
        assert_false(tickers[i].faulty);
        assert_int_equal(tickers[i].runs, tickers[i].last_run);
    }
}

TEST(stuck_tasks_do_not_hold_up_the_others_on_one_core) {
    ticker stuck[12] = {0}, brisk = {.period_ns = LS_NS_PER_MS};
    ls_scheduler *scheduler = ls_scheduler_create(1, NULL);
    start(scheduler, &brisk);
    for (size_t i = 0; i < 12; i++) {
        stuck[i].blocked = true;
        start(scheduler, &stuck[i]);
        await(stuck[i].runs == 1);
    }
    unsigned before = brisk.runs;
    await(brisk.runs > before + 20);
    for (size_t i = 0; i < 12; i++)
        stuck[i].blocked = false;
    ls_scheduler_destroy(scheduler);
}

TEST(a_wake_during_a_run_is_not_lost) {
    ticker sleeper = {.blocked = true, .last_run = 2};
    ls_scheduler *scheduler = ls_scheduler_create(2, NULL);
    start(scheduler, &sleeper);
    await(sleeper.runs == 1);
    ls_scheduler_wake(scheduler, &sleeper.task);
    sleeper.blocked = false;
    await(sleeper.done);
    ls_scheduler_destroy(scheduler);
    assert_false(sleeper.faulty);
}

TEST(a_limiter_allows_a_second_at_once_and_then_its_rate) {
    ls_rate_limiter limiter = {0};
    uint64_t now_ns = 5 * LS_NS_PER_S;
    assert_true(ls_rate_limiter_take(&limiter, 100, 100, now_ns));
    assert_false(ls_rate_limiter_take(&limiter, 1, 100, now_ns));
    assert_true(ls_rate_limiter_take(&limiter, 10, 100, now_ns + 100 * LS_NS_PER_MS));
    assert_false(ls_rate_limiter_take(&limiter, 1, 100, now_ns + 100 * LS_NS_PER_MS));
    assert_false(ls_rate_limiter_take(&limiter, 101, 100, now_ns + 60 * LS_NS_PER_S));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_run_to_their_end_never_early_and_never_twice_at_once),
        cmocka_unit_test(stuck_tasks_do_not_hold_up_the_others_on_one_core),
        cmocka_unit_test(a_wake_during_a_run_is_not_lost),
        cmocka_unit_test(a_limiter_allows_a_second_at_once_and_then_its_rate)};
    return RUN_TESTS(tests);
}
