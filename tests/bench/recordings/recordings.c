// Records 8-player `arena` with every aim changing on every tick, then verifies it and seeks in it.
// Usage: bench_recordings [HOURS], which also compares the memory that so many hours take.
#include "bench/support/bench.h"
#include "bench/support/programs.h"
#include "games/bundled.h"
#include "recorder/recorder.h"
#include "replay/bots.h"
#include "replay/recording_file.h"
#include "replay/verify.h"
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PLAYERS = 8, SECONDS_AN_HOUR = 3600 };

static void report_tick(ls_world *world, const ls_recording_sink *sink) {
    if (!sink->reached(sink->self, ls_world_tick(world), ls_world_hash(world)))
        return;
    ls_buffer snapshot = {0};
    ls_world_save(world, &snapshot);
    sink->keyframe(sink->self, &snapshot);
}

static void record(const char *path, uint32_t hours) {
    ls_error error;
    ls_world *world = ls_world_create(ls_bundled_game("arena"), NULL, &error);
    require(world, error.message);
    const ls_schema *schema = ls_world_schema(world);
    ls_recorder_options options = {ls_disk_worker_create(&error), path, .overwrite = true};
    require(options.disk_worker, error.message);
    ls_recording_header header = {schema, 1, .policy = LS_POLICY_DETERMINISTIC};
    ls_recorder *recorder = ls_recorder_create(&options, &header, &error);
    require(recorder, error.message);
    const ls_recording_sink *sink = ls_recorder_sink(recorder);
    ls_bots *bots = ls_bots_create(schema, PLAYERS, 1);
    ls_inputs *inputs = ls_inputs_create(schema);

    uint64_t ticks = (uint64_t)hours * SECONDS_AN_HOUR * schema->tick_rate_hz;
    report_tick(world, sink);
    while (ls_world_tick(world) < ticks) {
        ls_inputs_clear(inputs);
        ls_bots_fill(bots, world, inputs);
        sink->inputs(sink->self, inputs);
        require(ls_world_step(world, inputs, &error), error.message);
        report_tick(world, sink);
    }
    require(ls_recorder_finish(recorder, NULL, &error), error.message);
    ls_disk_worker_destroy(options.disk_worker);
    ls_inputs_destroy(inputs);
    ls_bots_destroy(bots);
    ls_world_destroy(world);
}

static void verify(const char *path, uint32_t hours) {
    ls_error error;
    uint64_t start_ns = ls_now_ns();
    ls_recording_file *file = ls_recording_file_open(path, &error);
    require(file, error.message);
    ls_verdict verdict;
    ls_verify(file->reader, ls_bundled_game("arena"), &(ls_verify_options){0}, &verdict);
    require(verdict.outcome == LS_VERIFIED, verdict.error.message);
    double seconds = ms_since(start_ns) / 1e3;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%2u h: %6.2f MB; verified in %.2f s on one thread, %.0fx real time; peak %.1f MB\n",
           hours, (double)file->size / 1e6, seconds, hours * SECONDS_AN_HOUR / seconds,
           (double)usage.ru_maxrss / 1e3);
    ls_recording_file_close(file);
}

// Each target is the tick before a keyframe, which is the longest way from the one before.
static void seek(const char *path, const char *label) {
    ls_error error;
    uint64_t start_ns = ls_now_ns();
    ls_recording_file *file = ls_recording_file_open(path, &error);
    require(file, error.message);
    ls_replayer *replayer =
        ls_replayer_create(file->reader, ls_bundled_game("arena"), NULL, &error);
    require(replayer, error.message);
    static const uint32_t minutes[] = {55, 5};
    for (size_t i = 0; i < LS_COUNT_OF(minutes); i++) {
        uint64_t tick = minutes[i] * 60 * file->header->tick_rate_hz - 1;
        require(ls_replayer_seek(replayer, tick, &error) == LS_REPLAYER_AGREES, error.message);
        printf("      seek to minute %2u, %s: %.0f ms\n", minutes[i], label, ms_since(start_ns));
        start_ns = ls_now_ns();
    }
    ls_replayer_destroy(replayer);
    ls_recording_file_close(file);
}

// So that each peak of memory is its own.
static void in_child(void (*work)(const char *path, uint32_t hours), const char *path,
                     uint32_t hours) {
    pid_t child = fork_child();
    if (child == 0) {
        work(path, hours);
        exit(0);
    }
    int status = 1;
    if (waitpid(child, &status, 0) != child || status != 0)
        exit(1);
}

int main(int argc, char **argv) {
    const char *path = "arena.lsrec";
    enter_scratch_folder();
    uint32_t hours = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 1;
    printf("Recordings of arena with %d players\n", PLAYERS);
    if (hours > 1) {
        in_child(record, path, hours);
        in_child(verify, path, hours);
    }
    in_child(record, path, 1);
    in_child(verify, path, 1);
    seek(path, "with the index");
    struct stat status;
    LS_ASSERT(stat(path, &status) == 0 && truncate(path, status.st_size - 1) == 0);
    seek(path, "without it");
    remove_scratch_folder();
    return 0;
}
