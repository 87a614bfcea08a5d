// The crowd's peak memory, alone and while it is recorded as a live match is.
#include "bench/support/programs.h"
#include "parts.h"
#include "recorder/recorder.h"
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void report(const ls_recording_sink *sink, ls_world *world) {
    uint64_t hash = ls_world_hash(world);
    if (!sink || !sink->reached(sink->self, ls_world_tick(world), hash))
        return;
    LS_ASSERT(ls_world_hash_from_scratch(world) == hash);
    ls_buffer snapshot = sink->spare_buffer(sink->self);
    ls_world_save_unchecked(world, &snapshot);
    sink->keyframe(sink->self, &snapshot);
}

// Keyframes come every `keyframe_ticks`, or with 0 nothing is recorded.
static void play(const ls_module *module, int32_t units, uint32_t ticks, uint32_t keyframe_ticks) {
    ls_error error;
    ls_pool *pool = ls_pool_create(2, &error);
    require(pool, error.message);
    ls_world *world = crowd_world(module, (Crowd){units, 0}, tuning_on(pool), &error);
    require(world, error.message);
    ls_recorder_options options = {ls_disk_worker_create(&error), "crowd.lsrec", keyframe_ticks,
                                   true, true};
    require(options.disk_worker, error.message);
    ls_recording_header header = {.schema = ls_world_schema(world),
                                  .seed = 1,
                                  .tick_rate_hz = 30,
                                  .settings = (const uint8_t *)LS_WORLD_SINGLETON(world, Crowd)};
    ls_recorder *recorder = keyframe_ticks ? ls_recorder_create(&options, &header, &error) : NULL;
    require(recorder || !keyframe_ticks, error.message);
    const ls_recording_sink *sink = recorder ? ls_recorder_sink(recorder) : NULL;
    ls_inputs *inputs = ls_inputs_create(header.schema);
    report(sink, world);
    for (uint32_t tick = 0; tick < ticks; tick++) {
        if (sink)
            sink->inputs(sink->self, inputs);
        require(ls_world_step(world, inputs, &error), error.message);
        report(sink, world);
    }
    require(!recorder || ls_recorder_finish(recorder, NULL, &error), error.message);
    ls_disk_worker_destroy(options.disk_worker);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
    ls_pool_destroy(pool);
}

void measure_memory(const ls_module *module) {
    enum { UNITS = 1000000, COMPONENT_BYTES = 48 };
    printf("\n%d units: peak resident memory of the process\n", UNITS);
    enter_scratch_folder();
    for (uint32_t recording = 0; recording < 2; recording++) {
        pid_t child = fork_child();
        if (!child) {
            play(module, UNITS, recording ? 200 : 40, recording ? 20 : 0);
            _exit(0);
        }
        int status;
        struct rusage usage;
        LS_ASSERT(wait4(child, &status, 0, &usage) == child && !status);
        double bytes = (double)usage.ru_maxrss * 1024;
        printf("  %-27s %6.1f MB  %.2fx the component bytes\n",
               recording ? "recording" : "not recording", bytes / 1e6,
               bytes / ((double)UNITS * COMPONENT_BYTES));
    }
    remove_scratch_folder();
}
