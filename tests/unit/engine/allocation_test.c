// A warmed-up tick whose tables do not grow takes nothing from the heap. The linker sends every
// allocation in the engine through the counters here.
#include "unit/engine/trial.h"

#include <stdatomic.h>

static atomic_uint allocations;

#define COUNTED(result, name, parameters, arguments)                                               \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters {                                                              \
        allocations++;                                                                             \
        return __real_##name arguments;                                                            \
    }

COUNTED(void *, malloc, (size_t size), (size))
COUNTED(void *, calloc, (size_t count, size_t size), (count, size))
COUNTED(void *, realloc, (void *memory, size_t size), (memory, size))
#ifndef _WIN32
COUNTED(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
COUNTED(int, posix_memalign, (void **memory, size_t alignment, size_t size),
        (memory, alignment, size))
#endif

LS_INPUT(Pad, (i8, push));
LS_ORDER(Whistle, (u8, pitch));
LS_TRAIT(Timed, (u32, age));
LS_COMPONENT(Bird, (i32, x), (i32, y), (nested(Timed), timer));
LS_TAG(Singing);
LS_TAG_WITH(Hungry, LS_ENABLEABLE);
LS_SINGLETON(Flock, (u32, calls, LS_SUM));
LS_EVENT(Call, (u8, pitch));
LS_NOTICE(Song, (u8, pitch));
LS_STRUCT(Push, (i32, force));
LS_QUERY(birds, (read, Bird, bird));

static void hatch(ls_context *cx) {
    for (int32_t i = 0; i < 3000; i++)
        LS_SPAWN(cx, LS_VALUE(Bird, i % 60 * 8, i / 60 * 8, {(uint32_t)i}), LS_DEFAULTS(Hungry));
}

LS_INDEX(Sky, (place, Bird, x, y), (cell, 16), (sort_rows, 4));
LS_SWEEP(jostle, Sky, Push, 16) { result->force += offset.x; }
LS_SYSTEM(grow, (write, Timed, timer)) { timer->age++; }

LS_SYSTEM(live, (read, Bird, bird), (swept, Push, push), (near, Sky), (send, Call), (send, Song),
          (playback, LS_BEGIN_SIMULATION)) {
    uint32_t phase = bird->timer.age % 8;
    if (phase == 0) {
        ls_destroy(cx, self);
        LS_SPAWN(cx, ((ls_value){LS_TYPE(Bird), bird}), LS_DEFAULTS(Hungry));
    } else if (phase == 2) {
        ls_add(cx, self, LS_DEFAULTS(Singing));
        ls_notify(cx, LS_DEFAULTS(Song));
    } else if (phase == 4) {
        ls_remove(cx, self, LS_TYPE(Singing));
        ls_disable(cx, self, LS_TYPE(Hungry));
    } else {
        ls_send(cx, LS_NEAREST(cx, Sky, bird->x + 8, bird->y, 20, NULL, NULL).entity,
                LS_DEFAULTS(Call));
    }
}

LS_SYSTEM(hear, (with, Hungry), (receive, Call, calls), (reduce, Flock, flock)) {
    flock->calls += calls.count;
}

static void extract(ls_context *cx) {
    ls_scratch(cx, 5000);
    LS_FOR_EACH(cx, birds, bird) {
        LS_JOB_ITEM(cx, Push)->force = 1;
    }
}

static void execute(const ls_chunk *chunk) { memset(chunk->scratch, 0, 100); }
static void merge(ls_context *cx LS_UNUSED, const ls_chunk *chunk LS_UNUSED) {}

static const ls_job counting = {LS_TYPE(Push), NULL,  LS_TYPE(Push),       extract,
                                execute,       merge, .scratch_bytes = 100};
static const ls_job visiting = {.execute = execute, .scratch_bytes = 100};
LS_JOB(count_birds, &counting, (lookup, Bird));
LS_JOB(visit_birds, &visiting, (read, Bird));

static const ls_game aviary = {LS_GAME_HEADER,
                               .name = "aviary",
                               .rules_version = 1,
                               .start = hatch,
                               LS_TYPES(Pad, Whistle, Singing),
                               LS_SYSTEMS(grow, hear, Sky, jostle, live, count_birds, visit_birds)};

static void assert_steady(ls_policy policy, const ls_executor *executor) {
    ls_world_options options = ls_world_defaults();
    options.policy = policy;
    allocations = 0;
    ls_world *world = open_world_with(&aviary, options, executor);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    assert_true(ls_inputs_join(inputs, 0, NULL, NULL));
    for (int tick = 1; tick <= 80; tick++) {
        if (tick == 40)
            assert_true(atomic_exchange(&allocations, 0) > 0); // So the counters do work.
        assert_true(ls_inputs_hold(inputs, 0, LS_VALUE(Pad, (int8_t)tick), NULL));
        assert_true(ls_inputs_order(inputs, 0, LS_DEFAULTS(Whistle), NULL));
        assert_true(ls_world_decide_jobs(world, inputs, NULL));
        step_with(world, inputs);
        ls_world_hash(world);
        ls_inputs_clear(inputs);
    }
    assert_int_equal(allocations, 0);
    assert_true(LS_WORLD_SINGLETON(world, Flock)->calls > 300);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
}

TEST(a_steady_serial_tick_allocates_nothing) { assert_steady(LS_POLICY_SERIAL, NULL); }

TEST(a_steady_parallel_tick_allocates_nothing) {
    ls_pool *pool = open_pool(4);
    assert_steady(LS_POLICY_DETERMINISTIC, ls_pool_executor(pool));
    ls_pool_destroy(pool);
}

TEST(best_effort_jobs_reuse_their_buffers) { assert_steady(LS_POLICY_BEST_EFFORT, NULL); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_serial_tick_allocates_nothing),
        cmocka_unit_test(a_steady_parallel_tick_allocates_nothing),
        cmocka_unit_test(best_effort_jobs_reuse_their_buffers),
    };
    return RUN_TESTS(tests);
}
