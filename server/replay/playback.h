// A world that follows a recording: forward a tick at a time, or anywhere by way of a keyframe.
// Every tick that it reaches is compared with the recorded hash.
#ifndef LS_REPLAY_PLAYBACK_H
#define LS_REPLAY_PLAYBACK_H

#include "recording/reader.h"
#include <lockstep/world.h>

typedef struct ls_playback ls_playback;

typedef enum ls_playback_result {
    LS_PLAYBACK_AGREES,   // The world is at a new tick, with the recorded hash.
    LS_PLAYBACK_DIVERGED, // It is at a new tick with another hash, or the step failed here.
    LS_PLAYBACK_ENDED,    // The recording has no further whole tick.
    LS_PLAYBACK_FAILED    // The recording is damaged, or lacks the tick asked for.
} ls_playback_result;

// Refuses a game that did not make the recording, and says which one did. The reader must outlive
// the playback, which moves it. `tuning` may be NULL. There is no world until a step or a seek.
ls_playback *ls_playback_create(ls_recording_reader *reader, const ls_game *game,
                                const ls_tuning *tuning, ls_error *error);
void ls_playback_destroy(ls_playback *playback);

// The first step gives tick 0, and one that meets a gap gives the tick after it. The error is
// filled for a divergence too.
ls_playback_result ls_playback_step(ls_playback *playback, ls_error *error);
ls_playback_result ls_playback_seek(ls_playback *playback, uint64_t tick, ls_error *error);

// The same world from the first step or seek on, and NULL before.
ls_world *ls_playback_world(const ls_playback *playback);
// The recorded hash of the world's tick.
uint64_t ls_playback_recorded_hash(const ls_playback *playback);
// The inputs that the next step will use, in the world's schema, even if the recording ends before
// their hash. NULL if it holds none. Valid until the playback next moves.
bool ls_playback_peek(ls_playback *playback, const ls_inputs **inputs, ls_error *error);

#endif
