// Bringing a match back from the recording that a crash or a shutdown left.
#ifndef LS_RECORDER_RESUME_H
#define LS_RECORDER_RESUME_H

#include "recorder/recorder.h"
#include "replay/recording_file.h"
#include <lockstep/world.h>

typedef struct ls_resumed {
    ls_buffer snapshot;   // The state to go on from, for ls_world_options. The caller frees it.
    ls_accounts accounts; // Likewise.
    const ls_data *data;  // The recording's. The caller releases it.
    uint64_t tick;
    ls_policy policy;
    bool paused;
    uint32_t epoch; // How many times the match has been resumed, this time included.
    // It stands at `tick`. Reporting that tick to its sink again, as a new room does, is harmless.
    ls_recorder *recorder;
} ls_resumed;

// All zeros is fine.
typedef struct ls_resume_options {
    const ls_tuning *tuning;
    uint32_t max_entities; // 0 is the most that a world can have.
    // Of the game's binary. Unless the recording was last written under the same one, it is
    // verified from tick 0. `noted_digest` gives that of the binary that began it, or 0 if that is
    // unknown.
    uint64_t digest;
    uint64_t (*noted_digest)(const ls_recording_header *header);
    // The match's clients are still there, and have seen `seen_tick` but not its end. The recording
    // must hold that tick, any later one is simulated, and an index is taken off again.
    bool restart;
    uint64_t seen_tick;
    void (*stepped)(void *self, ls_world *world); // After each step.
    void *self;
} ls_resume_options;

// Locks the file, simulates from its last keyframe, finishes a step whose inputs were written, cuts
// off a torn record and opens the file for appending. `schema` is the game's own, and must outlive
// the recorder. `how` may be NULL. The error is LS_ERROR_REFUSED if another process holds the file
// or it is complete, LS_ERROR_VERSION if the game is not the one that made it, and LS_ERROR_GAME if
// the game fails or diverges. A failure leaves the file as it was.
bool ls_resume(const ls_recorder_options *options, const ls_game *game, const ls_schema *schema,
               const ls_resume_options *how, ls_resumed *resumed, ls_error *error);

// Renames a recording that cannot be resumed to "<name>.crashed.lsrec", and appends that path to
// `new_path`. It is its own reproducer: `verify --reproduce` runs the step that never finished.
bool ls_resume_set_aside(const char *path, ls_buffer *new_path, ls_error *error);

// Whether this is a recording to resume: unfinished, not set aside, and held by no process. It
// reads only the two ends of the file. It waits for the lock until `deadline_ns`, since the rooms
// of a server that was killed take a moment to die.
bool ls_resume_wanted(const char *path, uint64_t deadline_ns);

#endif
