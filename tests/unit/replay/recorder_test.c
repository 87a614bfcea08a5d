// Recording to real files: many at once, with large keyframes, and on a disk that fills.
#include "match.h"
#include "os/clock.h"
#include "os/folder.h"
#include "recorder/disk_worker.h"
#include "recorder/resume.h"
#include "support/replay_show.h"
#include "support/scratch.h"
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>

#define PATH "match.lsrec"

static atomic_uint syncs_by_main_thread, syncs_by_others;
static atomic_bool syncs_fail;

int __real_fsync(int descriptor);
int __wrap_fsync(int descriptor) {
    atomic_fetch_add(gettid() == getpid() ? &syncs_by_main_thread : &syncs_by_others, 1);
    if (!atomic_load(&syncs_fail))
        return __real_fsync(descriptor);
    errno = EIO;
    return -1;
}

// This thread's clock leaps ahead by this much at each reading.
static _Thread_local uint64_t leap_ns, leapt_ns;
// Other threads' clocks are ahead by this much, which puts off their deadlines.
static _Atomic uint64_t others_lead_ns;

uint64_t __real_ls_now_ns(void);
uint64_t __wrap_ls_now_ns(void) {
    leapt_ns += leap_ns;
    return __real_ls_now_ns() + leapt_ns + (gettid() == getpid() ? 0 : others_lead_ns);
}

static ls_buffer read_whole(const char *path) {
    ls_buffer bytes = {0};
    ls_error error;
    assert_ok(ls_read_file(path, SIZE_MAX, &bytes, &error), error);
    return bytes;
}

static ls_recorder_health health_of(ls_recorder *recorder) {
    ls_recorder_health health;
    ls_recorder_read_health(recorder, &health);
    return health;
}

// Writes past this size fail, as on a full disk.
static void limit_files(rlim_t bytes) {
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = bytes == RLIM_INFINITY ? limit.rlim_max : bytes;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void play_until(test_match *match, ls_recorder *recorder, bool failing) {
    while (health_of(recorder).failing != failing) {
        match_play(match, ls_recorder_sink(recorder), ls_world_tick(match->world) + 1);
        ls_sleep_ns(ls_world_tick(match->world) * 10 * LS_NS_PER_US); // For the disk worker.
    }
}

TEST(many_matches_share_one_disk_worker_and_each_tick_is_in_the_file_at_once) {
    enum { MATCHES = 12 };
    ls_disk_worker *disk_worker = ls_disk_worker_create(NULL);
    test_match *matches[MATCHES];
    ls_recorder *recorders[MATCHES];
    char paths[MATCHES][32];
    for (uint32_t i = 0; i < MATCHES; i++) {
        (void)snprintf(paths[i], sizeof paths[i], "%u.lsrec", i);
        matches[i] = match_create(1 + i % 4, i % 4 ? 0 : 20000);
        recorders[i] = start_recorder(
            matches[i], &(ls_recorder_options){disk_worker, paths[i], 7, .live = i % 2});
    }
    for (uint64_t tick = 1; tick <= 30; tick++) {
        for (uint32_t i = 0; i < MATCHES; i++)
            match_play(matches[i], ls_recorder_sink(recorders[i]), tick);
        assert_int_equal(verify_file(matches[1], paths[1]).tick, tick);
    }
    for (uint32_t i = 0; i < MATCHES; i++) {
        ls_error error;
        assert_ok(ls_recorder_finish(recorders[i], NULL, &error), error);
        ls_verdict verdict = verify_file(matches[i], paths[i]);
        assert_true(ls_verdict_complete(&verdict) && verdict.tick == 30);
        match_destroy(matches[i]);
    }
    ls_disk_worker_destroy(disk_worker);
}

// The keyframes of 320 ticks whose steps each seem to take `step_ms`.
static uint64_t keyframes_at_pace(uint32_t keyframe_ticks, uint64_t step_ms) {
    ls_recorder_options options = {ls_disk_worker_create(NULL), PATH, keyframe_ticks, true};
    test_match *match = match_create(1, 0);
    ls_recorder *recorder = start_recorder(match, &options);
    leap_ns = step_ms * LS_NS_PER_MS;
    match_play(match, ls_recorder_sink(recorder), 320);
    leap_ns = leapt_ns = 0;
    assert_true(ls_recorder_finish(recorder, NULL, NULL));
    assert_int_equal(verify_file(match, PATH).tick, 320);
    ls_recording_file *file = ls_recording_file_open(PATH, NULL);
    ls_recording_summary summary;
    assert_true(ls_recording_survey(file->reader, true, &summary, NULL));
    uint64_t count = summary.keyframe_count;
    ls_recording_summary_free(&summary);
    ls_recording_file_close(file);
    match_destroy(match);
    ls_disk_worker_destroy(options.disk_worker);
    return count;
}

TEST(slow_steps_bring_keyframes_closer_unless_the_spacing_is_given) {
    assert_int_equal(keyframes_at_pace(0, 0), 1);
    assert_int_equal(keyframes_at_pace(0, 1000), 4); // At tick 0, and then every 100.
    assert_int_equal(keyframes_at_pace(900, 1000), 1);
}

enum { NOISE_BYTES = 16 << 20 };

static void pass_gate(void *gate, ls_keyframe_packer *packer LS_UNUSED) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
}

static ls_buffer make_noise(void) {
    ls_buffer noise = {0};
    for (uint64_t i = 0; i < NOISE_BYTES / 8; i++)
        ls_write_u64(&noise, ls_mix64(i));
    return noise;
}

// Starts a live recording whose first keyframe does not compress, and begins a step at once.
static ls_recorder *step_beside_a_keyframe(test_match *match, ls_disk_worker *disk_worker) {
    ls_recorder *recorder = ls_recorder_create(
        &(ls_recorder_options){disk_worker, PATH, .overwrite = true, .live = true}, &match->header,
        NULL);
    const ls_recording_sink *sink = ls_recorder_sink(recorder);
    ls_buffer noise = make_noise();
    // The disk worker is held up until the step has begun.
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    ls_packing_task wait = {.run = pass_gate, .self = &gate};
    pthread_mutex_lock(&gate);
    ls_disk_worker_pack(disk_worker, &wait);
    assert_true(sink->reached(sink->self, 0, 0));
    sink->keyframe(sink->self, &noise);
    sink->inputs(sink->self, match->inputs);
    pthread_mutex_unlock(&gate);
    while (health_of(recorder).bytes < 1 << 18)
        ls_sleep_ns(LS_NS_PER_MS);
    return recorder;
}

TEST(a_live_keyframe_waits_for_a_step_and_is_done_however_close_the_steps_are) {
    ls_disk_worker *disk_worker = ls_disk_worker_create(NULL);
    test_match *match = match_create(0, 0);
    for (int fails = 0; fails < 2; fails++) {
        ls_recorder *recorder = step_beside_a_keyframe(match, disk_worker);
        const ls_recording_sink *sink = ls_recorder_sink(recorder);
        ls_sleep_ns(100 * LS_NS_PER_MS);
        assert_true(health_of(recorder).bytes < NOISE_BYTES / 8);
        for (uint64_t tick = 1; !fails && tick <= 75; tick++) {
            assert_false(sink->reached(sink->self, tick, 0));
            sink->inputs(sink->self, match->inputs);
        }
        while (!fails && !health_of(recorder).keyframes)
            ls_sleep_ns(LS_NS_PER_MS);
        assert_true(ls_recorder_suspend(recorder, NULL));
        ls_buffer file = read_whole(PATH);
        assert_true(file.size > NOISE_BYTES);
        ls_buffer_free(&file);
        assert_int_equal(unlink(PATH), 0);
    }
    match_destroy(match);
    ls_disk_worker_destroy(disk_worker);
}

TEST(a_later_keyframe_is_spread_over_the_ticks_until_the_match_rests) {
    ls_disk_worker *disk_worker = ls_disk_worker_create(NULL);
    test_match *match = match_create(0, 0);
    others_lead_ns = 3600 * LS_NS_PER_S; // No rest is long enough.
    ls_recorder *recorder = step_beside_a_keyframe(match, disk_worker);
    const ls_recording_sink *sink = ls_recorder_sink(recorder);
    assert_false(sink->reached(sink->self, 1, 0));
    while (!health_of(recorder).keyframes) // The first does not wait for a rest.
        ls_sleep_ns(LS_NS_PER_MS);
    ls_recorder_await_keyframe(recorder);
    uint64_t bytes = health_of(recorder).bytes;

    ls_buffer noise = make_noise();
    sink->inputs(sink->self, match->inputs);
    sink->reached(sink->self, 2, 0);
    sink->keyframe(sink->self, &noise);
    ls_sleep_ns(200 * LS_NS_PER_MS);
    assert_true(health_of(recorder).bytes - bytes < NOISE_BYTES / 8);
    others_lead_ns = 0;
    sink->inputs(sink->self, match->inputs);
    assert_false(sink->reached(sink->self, 3, 0));
    while (health_of(recorder).keyframes < 2)
        ls_sleep_ns(LS_NS_PER_MS);
    assert_true(ls_recorder_suspend(recorder, NULL));
    assert_int_equal(unlink(PATH), 0);
    match_destroy(match);
    ls_disk_worker_destroy(disk_worker);
}

TEST(a_file_that_exists_or_is_being_written_is_left_alone) {
    ls_recorder_options options = {ls_disk_worker_create(NULL), PATH};
    test_match *match = match_create(1, 0);
    ls_recorder *recorder = start_recorder(match, &options);
    match_play(match, ls_recorder_sink(recorder), 5);

    ls_error error;
    ls_resumed resumed;
    assert_null(ls_recorder_create(&options, &match->header, &error));
    assert_contains(error.message, "--force");
    options.overwrite = true;
    assert_null(ls_recorder_create(&options, &match->header, &error));
    assert_false(ls_resume_wanted(PATH, 0));
    assert_false(ls_resume(&options, match->game, match->header.schema, NULL, &resumed, &error));
    assert_int_equal(error.status, LS_ERROR_REFUSED);

    assert_true(ls_recorder_finish(recorder, NULL, NULL));
    assert_false(ls_resume_wanted(PATH, 0));
    assert_false(ls_resume(&options, match->game, match->header.schema, NULL, &resumed, &error));
    assert_contains(error.message, "has ended");
    assert_int_equal(verify_file(match, PATH).tick, 5);
    match_destroy(match);
    ls_disk_worker_destroy(options.disk_worker);
}

TEST(a_full_disk_leaves_a_gap_and_harms_nothing_before_it) {
    ls_recorder_options options = {ls_disk_worker_create(NULL), PATH, .live = true};
    test_match *match = match_create(2, 5000);
    ls_recorder *recorder = start_recorder(match, &options);
    while (!health_of(recorder).keyframes)
        ls_sleep_ns(LS_NS_PER_MS);
    limit_files(health_of(recorder).bytes + 1000);
    play_until(match, recorder, true);
    uint64_t failed_at = ls_world_tick(match->world);
    assert_int_equal(verify_file(match, PATH).tick, failed_at - 1);

    // Now there is room for a gap record, but not for its keyframe.
    limit_files(health_of(recorder).bytes + 5000);
    match_play(match, ls_recorder_sink(recorder), failed_at + 40);
    assert_true(health_of(recorder).failing);
    assert_contains(health_of(recorder).error.message, PATH);

    limit_files(RLIM_INFINITY);
    play_until(match, recorder, false);
    match_play(match, ls_recorder_sink(recorder), ls_world_tick(match->world) + 5);
    assert_int_equal(health_of(recorder).failures, 1);
    assert_true(ls_recorder_finish(recorder, NULL, NULL));
    ls_verdict verdict = verify_file(match, PATH);
    assert_true(verdict.closed && !ls_verdict_complete(&verdict) && verdict.gap_count == 1);
    assert_int_equal(verdict.tick, ls_world_tick(match->world));
    assert_int_equal(verdict.gaps[0].after, failed_at - 1);

    ls_buffer bytes = read_whole(PATH);
    ls_recording_reader *reader = open_bytes(ls_buffer_bytes(&bytes));
    ls_replayer *replayer = ls_replayer_create(reader, match->game, NULL, NULL);
    ls_error error;
    bool agrees = false;
    assert_int_equal(ls_replayer_seek(replayer, failed_at, &error), LS_REPLAYER_FAILED);
    assert_contains(error.message, "lost in the gap");
    assert_int_equal(ls_world_tick(replay_show(replayer, failed_at, &agrees, NULL)),
                     verdict.gaps[0].before);
    // A crash before the gap's keyframe is whole ends the recording at the gap.
    ls_verdict cut = verify_bytes(match, (ls_bytes){bytes.data, bytes.size * 3 / 4});
    assert_true(cut.outcome == LS_VERIFIED && cut.tick == failed_at - 1 && !cut.gap_count);
    ls_replayer_destroy(replayer);
    ls_recording_close(reader);
    ls_buffer_free(&bytes);
    match_destroy(match);
    ls_disk_worker_destroy(options.disk_worker);
}

TEST(a_live_match_starts_on_a_full_disk_and_may_end_on_one) {
    ls_recorder_options options = {ls_disk_worker_create(NULL), PATH, .live = true};
    test_match *match = match_create(2, 0);
    limit_files(10);
    assert_false(ls_recorder_finish(start_recorder(match, &options), NULL, NULL));
    assert_false(ls_path_exists(PATH));
    ls_recorder *recorder = start_recorder(match, &options);
    match_play(match, ls_recorder_sink(recorder), 15);
    assert_true(health_of(recorder).failing);
    limit_files(RLIM_INFINITY);
    play_until(match, recorder, false);
    limit_files(health_of(recorder).bytes + 500);
    play_until(match, recorder, true);
    limit_files(RLIM_INFINITY);
    assert_false(ls_recorder_finish(recorder, NULL, NULL));

    ls_verdict verdict = verify_file(match, PATH);
    assert_true(verdict.closed && verdict.gap_count == 2 && verdict.gaps[0].after == 0);
    assert_int_equal(verdict.gaps[1].before, ls_world_tick(match->world) + 1);
    match_destroy(match);
    ls_disk_worker_destroy(options.disk_worker);
}

TEST(a_live_match_is_synced_by_another_thread_and_a_failed_sync_leaves_a_gap) {
    ls_recorder_options options = {ls_disk_worker_create(NULL), PATH, .live = true};
    test_match *match = match_create(1, 0);
    atomic_store(&syncs_by_main_thread, 0);
    atomic_store(&syncs_fail, true);
    ls_recorder *recorder = start_recorder(match, &options);
    play_until(match, recorder, true);
    assert_contains(health_of(recorder).error.message, strerror(EIO));
    atomic_store(&syncs_fail, false);
    play_until(match, recorder, false);

    atomic_store(&syncs_by_others, 0);
    assert_true(ls_recorder_finish(recorder, NULL, NULL));
    ls_disk_worker_destroy(options.disk_worker);
    assert_int_not_equal(atomic_load(&syncs_by_others), 0);
    assert_int_equal(atomic_load(&syncs_by_main_thread), 0);
    assert_int_equal(verify_file(match, PATH).gap_count, 1);
    match_destroy(match);
}

int main(void) {
    (void)signal(SIGXFSZ, SIG_IGN);
    const struct CMUnitTest tests[] = {
        scratch_test(many_matches_share_one_disk_worker_and_each_tick_is_in_the_file_at_once),
        scratch_test(slow_steps_bring_keyframes_closer_unless_the_spacing_is_given),
        scratch_test(a_live_keyframe_waits_for_a_step_and_is_done_however_close_the_steps_are),
        scratch_test(a_later_keyframe_is_spread_over_the_ticks_until_the_match_rests),
        scratch_test(a_file_that_exists_or_is_being_written_is_left_alone),
        scratch_test(a_full_disk_leaves_a_gap_and_harms_nothing_before_it),
        scratch_test(a_live_match_starts_on_a_full_disk_and_may_end_on_one),
        scratch_test(a_live_match_is_synced_by_another_thread_and_a_failed_sync_leaves_a_gap),
    };
    return RUN_TESTS(tests);
}
