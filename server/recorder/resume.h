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

// Locks the file, simulates from its last keyframe, finishes a step whose inputs were written, cuts
// off a torn record and opens the file for appending. `schema` is the game's own, and must outlive
// the recorder. The error is LS_ERROR_REFUSED if another process holds the file or it is complete,
// and LS_ERROR_GAME if the game fails or diverges. A failure leaves the file as it was.
bool ls_resume(const ls_recorder_options *options, const ls_game *game, const ls_schema *schema,
               const ls_tuning *tuning, ls_resumed *resumed, ls_error *error);

// Does that simulation in a child process and changes nothing, so that game code which crashes or
// hangs again takes no other match with it: that is LS_ERROR_GAME.
// The child gets `arguments`, which must lead it to ls_resume_dry_run_child.
bool ls_resume_dry_run(const char *path, const char *const *arguments, ls_error *error);
// It runs the finish hook too. That and the unfinished step get a twentieth of the timeout.
_Noreturn void ls_resume_dry_run_child(const char *path, const ls_game *game, uint32_t timeout_s);

// Renames a recording that cannot be resumed to "<name>.crashed.lsrec", and appends that path to
// `new_path`. It is its own reproducer: `verify --reproduce` runs the step that never finished.
bool ls_resume_set_aside(const char *path, ls_buffer *new_path, ls_error *error);

// Whether this is a recording to resume: unfinished, not set aside, and held by no process.
bool ls_resume_wanted(const char *path);

#endif
