// A world that follows a recording: forward a tick at a time, or anywhere by way of a keyframe.
// Every tick that it reaches is compared with the recorded hash.
#ifndef LS_REPLAY_REPLAYER_H
#define LS_REPLAY_REPLAYER_H

#include "recording/reader.h"
#include "recording/replay_source.h"
#include <lockstep/world.h>

typedef struct ls_replayer ls_replayer;

typedef enum ls_replayer_result {
    LS_REPLAYER_AGREES,   // The world is at a new tick, with the recorded hash.
    LS_REPLAYER_DIVERGED, // See ls_replayer_divergence.
    LS_REPLAYER_ENDED,    // The recording has no further whole tick.
    LS_REPLAYER_FAILED    // The recording is damaged, or lacks the tick asked for.
} ls_replayer_result;

// Whether a game with the schema `here` can run what one with the schema `recorded` made. The
// error says which version is needed.
bool ls_replayer_accepts(const ls_schema *recorded, const ls_schema *here, ls_error *error);

// Refuses a game that did not make the recording. The reader must outlive the replayer, which moves
// it. `tuning` may be NULL. There is no world until a step or a seek.
ls_replayer *ls_replayer_create(ls_recording_reader *reader, const ls_game *game,
                                const ls_tuning *tuning, ls_error *error);
void ls_replayer_destroy(ls_replayer *replayer);

// Before the first step or seek. Otherwise a world may have LS_MAX_ENTITIES.
void ls_replayer_limit(ls_replayer *replayer, uint32_t max_entities);
// From now on, each keyframe that is passed is unpacked and compared too.
void ls_replayer_audit(ls_replayer *replayer);
// From now on, every byte is hashed again after each step, and not only at a keyframe.
void ls_replayer_rehash(ls_replayer *replayer);
// For a caller of ls_replayer_go_towards that never goes back.
void ls_replayer_keep_no_checkpoints(ls_replayer *replayer);

// The first step gives tick 0, and one that meets a gap gives the tick after it. The error is
// filled for a divergence too.
ls_replayer_result ls_replayer_step(ls_replayer *replayer, ls_error *error);
// Goes back to tick 0 by the start hook, and not by its keyframe.
ls_replayer_result ls_replayer_restart(ls_replayer *replayer, ls_error *error);
// Stops early at a divergence.
ls_replayer_result ls_replayer_seek(ls_replayer *replayer, uint64_t tick, ls_error *error);
// The `go_towards` of a replay source. It starts from a keyframe or a checkpoint before the tick,
// so that the tick is simulated wherever that is possible. It goes on past a divergence, for which
// it fills the error.
ls_world *ls_replayer_go_towards(ls_replayer *replayer, ls_replay_move *move, ls_error *error);
// The tick that ls_replayer_go_towards would simulate next, or 0 if it would load a keyframe.
uint64_t ls_replayer_next_step(const ls_replayer *replayer, const ls_replay_move *move);

// The same world from the first step or seek on, and NULL before.
ls_world *ls_replayer_world(const ls_replayer *replayer);
// The recorded hash of the world's tick.
uint64_t ls_replayer_recorded_hash(const ls_replayer *replayer);
// What the last step acted on: a hash, a mark at the start or after a gap, the end or a cut.
const ls_recording_event *ls_replayer_event(const ls_replayer *replayer);
// The inputs that the next step will use, in the world's schema, even if the recording ends before
// their hash. NULL if it holds none. Valid until the replayer next moves.
bool ls_replayer_peek(ls_replayer *replayer, const ls_inputs **inputs, ls_error *error);

typedef enum ls_divergence_kind {
    LS_DIVERGED_START,    // The start hook gave another state.
    LS_DIVERGED_STEP,     // The world is at that tick, with another hash.
    LS_DIVERGED_FAILURE,  // The step failed here. Only a seek can follow.
    LS_DIVERGED_KEYFRAME, // A keyframe is not the state that its tick's hash stands for.
    LS_DIVERGED_REHASH    // Hashing every byte gives another hash than following the writes did.
} ls_divergence_kind;

typedef struct ls_divergence {
    ls_divergence_kind kind;
    uint64_t tick, recorded_hash;
    ls_keyframe keyframe; // For the start and for a keyframe.
    uint64_t hash;        // What was found in place of the recorded one, unless a step failed.
} ls_divergence;

// The latest one.
const ls_divergence *ls_replayer_divergence(const ls_replayer *replayer);

#endif
