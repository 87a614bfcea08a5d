#include "match.h"

#include "base/memory.h"
#include "replay/recording_file.h"
#include "schema/values.h"

test_match *match_create(uint32_t bots, uint32_t ballast) {
    ls_error error;
    test_match *match = LS_NEW(test_match);
    match->module = ls_module_open(TEST_GAMES "/ledger" MODULE_SUFFIX, &error);
    assert_ok(match->module, error);
    match->game = ls_module_game(match->module);

    Terms terms = {.bonus = 3, .ballast = ballast};
    ls_world_options options = ls_world_defaults();
    options.seed = 77;
    options.settings = LS_VALUE_AT(Terms, &terms);
    match->world = ls_world_create(match->game, &options, &error);
    assert_ok(match->world, error);
    const ls_schema *schema = ls_world_schema(match->world);
    match->inputs = ls_inputs_create(schema);
    match->bots = ls_bots_create(schema, bots, options.seed);
    ls_value_pack(schema->settings, &terms, match->settings);
    match->header = (ls_recording_header){.schema = schema,
                                          .seed = options.seed,
                                          .settings = match->settings,
                                          .policy = options.policy,
                                          .tick_rate_hz = 10,
                                          .room = "test"};
    match->hashes[0] = ls_world_hash(match->world);
    return match;
}

void match_destroy(test_match *match) {
    ls_bots_destroy(match->bots);
    ls_inputs_destroy(match->inputs);
    ls_world_destroy(match->world);
    ls_module_close(match->module);
    free(match);
}

void match_report(test_match *match, const ls_recording_sink *sink) {
    if (!sink->reached(sink->self, ls_world_tick(match->world), ls_world_hash(match->world)))
        return;
    ls_buffer snapshot = sink->spare_buffer ? sink->spare_buffer(sink->self) : (ls_buffer){0};
    ls_world_save(match->world, &snapshot);
    sink->keyframe(sink->self, &snapshot);
}

void match_play(test_match *match, const ls_recording_sink *sink, uint64_t last_tick) {
    assert_true(last_tick <= MOST_TICKS);
    for (uint64_t tick = ls_world_tick(match->world) + 1; tick <= last_tick; tick++) {
        ls_error error;
        ls_bots_fill(match->bots, match->world, match->inputs);
        if (sink)
            sink->inputs(sink->self, match->inputs);
        assert_ok(ls_world_step(match->world, match->inputs, &error), error);
        ls_inputs_clear(match->inputs);
        match->hashes[tick] = ls_world_hash(match->world);
        if (sink)
            match_report(match, sink);
    }
}

ls_buffer match_record(test_match *match, uint64_t ticks, uint32_t keyframe_ticks, bool closed) {
    ls_memory_recording *recording = ls_memory_recording_create(&match->header, keyframe_ticks);
    match_report(match, ls_memory_recording_sink(recording));
    match_play(match, ls_memory_recording_sink(recording), ticks);
    if (closed)
        ls_memory_recording_end(recording, "{\"orders\":1}");
    ls_bytes bytes = ls_memory_recording_bytes(recording);
    ls_buffer copy = {0};
    ls_write_bytes(&copy, bytes.data, bytes.size);
    ls_memory_recording_destroy(recording);
    return copy;
}

ls_recording_reader *open_bytes(ls_bytes bytes) {
    ls_error error;
    ls_recording_source source = ls_recording_source_of(bytes);
    ls_recording_reader *reader = ls_recording_open(&source, &error);
    assert_ok(reader, error);
    return reader;
}

ls_verdict verify_file(const test_match *match, const char *path) {
    ls_error error;
    ls_recording_file *file = ls_recording_file_open(path, &error);
    assert_ok(file, error);
    ls_verdict verdict;
    ls_verify(file->reader, match->game, &(ls_verify_options){0}, &verdict);
    ls_recording_file_close(file);
    assert_ok(verdict.outcome == LS_VERIFIED, verdict.error);
    assert_int_equal(verdict.hash, match->hashes[verdict.tick]);
    return verdict;
}

ls_recorder *start_recorder(test_match *match, const ls_recorder_options *options) {
    ls_error error;
    ls_recorder *recorder = ls_recorder_create(options, &match->header, &error);
    assert_ok(recorder, error);
    match_report(match, ls_recorder_sink(recorder));
    return recorder;
}

ls_verdict verify_bytes(const test_match *match, ls_bytes bytes) {
    ls_verdict verdict = {.outcome = LS_UNUSABLE};
    ls_recording_source source = ls_recording_source_of(bytes);
    ls_recording_reader *reader = ls_recording_open(&source, &verdict.error);
    if (reader)
        ls_verify(reader, match->game, &(ls_verify_options){0}, &verdict);
    ls_recording_close(reader);
    return verdict;
}
