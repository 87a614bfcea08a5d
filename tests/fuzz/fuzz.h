// One harness for each parser, shared by the libFuzzer program and the ordinary test.
#ifndef LS_TESTS_FUZZ_H
#define LS_TESTS_FUZZ_H

#include "base/memory.h"
#include "recording/sink.h"
#include "schema/schema.h"
#include "secure/join_token.h"
#include <lockstep/world.h>

// ---- Targets.

typedef struct fuzz_seeds {
    void *self;
    void (*take)(void *self, ls_bytes seed);
} fuzz_seeds;

typedef struct fuzz_target {
    const char *name;
    // Makes valid inputs with the product's own writers.
    void (*sow)(const fuzz_seeds *seeds);
    // Aborts on a broken promise. True if the input passed every check, as each seed must.
    bool (*run)(ls_bytes input);
} fuzz_target;

extern const fuzz_target fuzz_message, fuzz_room, fuzz_session, fuzz_desync_query, fuzz_schema,
    fuzz_mirror, fuzz_acks, fuzz_handshake, fuzz_token, fuzz_recording, fuzz_snapshot, fuzz_trace,
    fuzz_script, fuzz_json, fuzz_rules, fuzz_data_file, fuzz_config, fuzz_http, fuzz_children,
    fuzz_agones;

// A seed of `room` that restarts its room holds this many zeros, which are XORed with the handover.
#define FUZZ_HANDOVER_BYTES 400

// NULL past the last.
const fuzz_target *fuzz_target_at(size_t place);
// Hands over a seed, and frees it.
void fuzz_sow(const fuzz_seeds *seeds, ls_buffer *seed);

// ---- Inputs of several pieces. Each is a kind byte and a payload. A separator stands between
// them, since a length would not survive an insertion.

#define FUZZ_MAX_PIECES 128

typedef struct fuzz_pieces {
    ls_bytes rest;
    uint32_t count;
    uint8_t kind;
    uint8_t *data; // A copy of exactly `size` bytes, so that ASan sees a read past it.
    size_t size;
} fuzz_pieces;

void fuzz_write_piece(ls_buffer *out, unsigned kind, ls_bytes payload);
// Start from {input}, and call it until it is false.
bool fuzz_next_piece(fuzz_pieces *pieces);

static inline ls_bytes fuzz_payload(const fuzz_pieces *pieces) {
    return (ls_bytes){pieces->data, pieces->size};
}

static inline ls_bytes fuzz_text(const char *text) {
    return (ls_bytes){(const uint8_t *)text, strlen(text)};
}

uint8_t *fuzz_copy(ls_bytes bytes);
bool fuzz_equal(const ls_buffer *one, const ls_buffer *other);
// A refusal must have a status, and a message that is safe to print. Returns `accepted`.
bool fuzz_judge(bool accepted, const ls_error *error);
void fuzz_expect_printable(const char *text);
void fuzz_expect_json(const ls_buffer *text);

// ---- Matches.

extern const ls_game ls_game_medley, ls_game_sampler;

// With limits that keep a hostile state's step short. `settings` is JSON, or NULL.
ls_world_options fuzz_world_options(ls_policy policy, const char *settings);
ls_world *fuzz_world(const ls_game *game, ls_policy policy, const char *settings);
// The next tick's inputs from two bots. The caller destroys them.
ls_inputs *fuzz_bot_inputs(ls_world *world);
// Steps with those inputs. `sink` may be NULL. False if a step fails.
bool fuzz_play(ls_world *world, uint32_t ticks, const ls_recording_sink *sink);
// A match of at least this many ticks, with several keyframes.
#define FUZZ_RECORDED_TICKS 5
ls_buffer fuzz_record(const ls_game *game, ls_policy policy, bool closed);
// Signs a join token that has this JSON as its claims, and reads it.
bool fuzz_read_claims(ls_bytes json, ls_join_claims *claims);

// Makes the checksum right, if the snapshot says that it has one.
void fuzz_repair_snapshot(uint8_t *bytes, size_t size);
// What `dump` does with a snapshot and its schema. False if it is refused.
bool fuzz_dump(const ls_schema *schema, ls_bytes snapshot);
// Reads all that a client can of a mirror.
struct ls_mirror;
void fuzz_read_mirror(const struct ls_mirror *mirror, const ls_schema *schema);
// Whether a value of each type is small enough to print on every run.
bool fuzz_is_small(const ls_schema *schema);

#endif
