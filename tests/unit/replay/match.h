// A match of `ledger` between seeded bots, which remembers each tick's hash.
#ifndef LS_TESTS_MATCH_H
#define LS_TESTS_MATCH_H

#include "games/ledger/ledger.h"
#include "recorder/recorder.h"
#include "recording/writer.h"
#include "replay/bots.h"
#include "replay/verify.h"
#include "support/test.h"

#define MOST_TICKS 4000

typedef struct test_match {
    ls_module *module;
    const ls_game *game;
    ls_world *world;
    ls_inputs *inputs; // What a test adds is sealed with the next tick.
    ls_bots *bots;
    uint8_t settings[sizeof(Terms)];
    ls_recording_header header;
    uint64_t hashes[MOST_TICKS + 1];
} test_match;

test_match *match_create(uint32_t bots, uint32_t ballast);
void match_destroy(test_match *match);

// Tells the sink of the present tick.
void match_report(test_match *match, const ls_recording_sink *sink);
// `sink` may be NULL.
void match_play(test_match *match, const ls_recording_sink *sink, uint64_t last_tick);
// A whole match, left unfinished unless `closed`.
ls_buffer match_record(test_match *match, uint64_t ticks, uint32_t keyframe_ticks, bool closed);

ls_recording_reader *open_bytes(ls_bytes bytes);
// It has been told of the present tick.
ls_recorder *start_recorder(test_match *match, const ls_recorder_options *options);
// Fails the test unless the file verifies, to the hash that the match had at its last tick.
ls_verdict verify_file(const test_match *match, const char *path);
ls_verdict verify_bytes(const test_match *match, ls_bytes bytes);

#endif
