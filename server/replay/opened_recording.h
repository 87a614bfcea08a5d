// A recording with its game and threads, ready to be shown at any tick.
#ifndef LS_REPLAY_OPENED_RECORDING_H
#define LS_REPLAY_OPENED_RECORDING_H

#include "replay/game_search.h"
#include "replay/recording_file.h"
#include "replay/replayer.h"

typedef struct ls_opened_recording {
    ls_recording_file *file;
    ls_recording_summary summary;
    ls_error damage; // What cut the summary short, or LS_OK.
    // Once started.
    ls_found_game found;
    ls_pool *pool;
    ls_tuning tuning;
    ls_replayer *replayer;
} ls_opened_recording;

// Needs no game code. Close it even after a failure. Errors name the file.
bool ls_opened_recording_open(ls_opened_recording *opened, const char *path, ls_error *error);
bool ls_opened_recording_holds(const ls_opened_recording *opened, uint64_t tick, ls_error *error);
bool ls_opened_recording_start(ls_opened_recording *opened, const ls_game_flags *flags,
                               ls_error *error);
void ls_opened_recording_close(ls_opened_recording *opened);

// Puts the file's path before the error's message. Always false.
bool ls_opened_recording_blame(const ls_opened_recording *opened, ls_error *error);

#endif
