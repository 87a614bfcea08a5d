// Going on with a recording after a crash or a restart.
#include "match.h"
#include "recorder/disk_worker.h"
#include "recorder/resume.h"
#include "recording/record.h"
#include "support/scratch.h"

#define PATH "match.lsrec"

// Bots are a function of the state, so a resumed match must end as the unbroken one did.
static void resume_and_finish(test_match *match, const ls_recorder_options *options, uint64_t ticks,
                              uint32_t epoch, bool finish) {
    ls_error error;
    ls_resumed resumed;
    ls_verdict before = verify_file(match, PATH);
    assert_true(ls_resume_wanted(PATH, 0));
    assert_ok(ls_resume(options, match->game, match->header.schema, NULL, &resumed, &error), error);
    assert_int_equal(resumed.tick, before.tick + before.step_pending);
    assert_int_equal(resumed.epoch, epoch);
    assert_true(ls_world_restore(match->world, resumed.snapshot.data, resumed.snapshot.size, NULL));
    ls_buffer_free(&resumed.snapshot);
    match_report(match, ls_recorder_sink(resumed.recorder));
    match_play(match, ls_recorder_sink(resumed.recorder), ticks);
    assert_true(finish ? ls_recorder_finish(resumed.recorder, NULL, NULL)
                       : ls_recorder_suspend(resumed.recorder, NULL));
}

TEST(a_match_resumes_from_a_crash_at_any_point_to_the_same_end) {
    ls_recorder_options options = {ls_disk_worker_create(NULL), PATH, 4};
    test_match *match = match_create(8, 0);
    ls_buffer whole = match_record(match, 9, 4, true);
    match_play(match, NULL, 14);
    uint64_t end = match->hashes[14];
    uint32_t unfinished_steps = 0;
    // A stride below the size of a hash's record, back through the last keyframe and the tick
    // before.
    for (ls_bytes cut = {whole.data, whole.size - 1};; cut.size -= 15) {
        ls_verdict before = verify_bytes(match, cut);
        if (before.tick < 7)
            break;
        unfinished_steps += before.step_pending;
        FILE *file = fopen(PATH, "wb");
        assert_true(fwrite(cut.data, 1, cut.size, file) == cut.size && fclose(file) == 0);
        resume_and_finish(match, &options, 11, 1, false);
        resume_and_finish(match, &options, 14, 2, true);
        ls_verdict verdict = verify_file(match, PATH);
        assert_true(ls_verdict_complete(&verdict));
        assert_int_equal(verdict.hash, end);
    }
    assert_true(unfinished_steps > 0);
    ls_buffer_free(&whole);
    match_destroy(match);
    ls_disk_worker_destroy(options.disk_worker);
}

TEST(a_recording_that_is_set_aside_keeps_its_last_inputs_and_is_not_resumed) {
    ls_recorder_options options = {ls_disk_worker_create(NULL), PATH};
    test_match *match = match_create(1, 0);
    ls_recorder *recorder = start_recorder(match, &options);
    const ls_recording_sink *sink = ls_recorder_sink(recorder);
    match_play(match, sink, 5);
    assert_true(ls_inputs_settings(match->inputs, LS_VALUE(Terms, .crash_at = 6), NULL));
    sink->inputs(sink->self, match->inputs);
    assert_true(ls_recorder_suspend(recorder, NULL));
    ls_disk_worker_destroy(options.disk_worker);

    ls_buffer path = {0};
    assert_true(ls_resume_set_aside(PATH, &path, NULL));
    assert_string_equal((char *)path.data, "match.crashed.lsrec");
    assert_false(ls_resume_wanted((char *)path.data, 0));
    assert_true(verify_file(match, (char *)path.data).step_pending);
    ls_buffer_free(&path);
    match_destroy(match);
}

TEST(a_pause_outlasts_each_restart_until_it_is_lifted) {
    ls_recorder_options options = {ls_disk_worker_create(NULL), PATH};
    // Large, so that pauses fall among a keyframe's chunks.
    test_match *match = match_create(1, 20000);
    ls_resumed resumed = {.recorder = start_recorder(match, &options)};
    const ls_recording_sink *sink = ls_recorder_sink(resumed.recorder);
    sink->paused(sink->self, true);
    sink->paused(sink->self, false);
    match_play(match, sink, 5);
    options.keyframe_ticks = 2; // So that the first resume writes a keyframe during the pause.
    for (int restart = 0; restart < 3; restart++) {
        sink = ls_recorder_sink(resumed.recorder);
        if (restart != 1)
            sink->paused(sink->self, restart == 0);
        assert_true(ls_recorder_suspend(resumed.recorder, NULL));
        assert_true(ls_resume(&options, match->game, match->header.schema, NULL, &resumed, NULL));
        assert_int_equal(resumed.paused, restart < 2);
        ls_buffer_free(&resumed.snapshot);
    }
    match_play(match, ls_recorder_sink(resumed.recorder), 9);
    assert_true(ls_recorder_finish(resumed.recorder, NULL, NULL));
    assert_int_equal(verify_file(match, PATH).tick, 9);
    match_destroy(match);
    ls_disk_worker_destroy(options.disk_worker);
}

TEST(a_recording_of_a_later_format_is_not_passed_over_in_silence) {
    ls_buffer bytes = {0};
    ls_write_bytes(&bytes, LS_RECORDING_MAGIC, LS_RECORDING_MAGIC_BYTES);
    const uint8_t version[4] = {LS_RECORDING_VERSION + 1};
    ls_record_write(&bytes, bytes.size, LS_RECORD_HEADER, (ls_bytes){version, sizeof version});
    assert_true(ls_write_file(PATH, bytes.data, bytes.size, 0, NULL));
    assert_true(ls_resume_wanted(PATH, 0));
    assert_true(ls_write_file("torn.lsrec", bytes.data, 3, 0, NULL));
    assert_false(ls_resume_wanted("torn.lsrec", 0));
    ls_buffer_free(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_match_resumes_from_a_crash_at_any_point_to_the_same_end),
        scratch_test(a_recording_that_is_set_aside_keeps_its_last_inputs_and_is_not_resumed),
        scratch_test(a_pause_outlasts_each_restart_until_it_is_lifted),
        scratch_test(a_recording_of_a_later_format_is_not_passed_over_in_silence),
    };
    return RUN_TESTS(tests);
}
