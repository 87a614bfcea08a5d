// A recording with its game and threads, ready to be shown at any tick.
#ifndef LS_CLI_VIEWING_H
#define LS_CLI_VIEWING_H

#include "cli/game_flags.h"
#include "replay/recording_file.h"
#include "replay/replayer.h"

typedef struct ls_viewing {
    ls_recording_file *file;
    ls_recording_summary summary;
    ls_error damage; // What cut the summary short, or LS_OK.
    // Once started.
    ls_found_game found;
    ls_pool *pool;
    ls_replayer *playback;
} ls_viewing;

// Needs no game code. Close it even after a failure. Errors name the file.
bool ls_viewing_open(ls_viewing *viewing, const char *path, ls_error *error);
bool ls_viewing_holds(const ls_viewing *viewing, uint64_t tick, ls_error *error);
bool ls_viewing_start(ls_viewing *viewing, const ls_game_flags *flags, ls_error *error);
void ls_viewing_close(ls_viewing *viewing);

// Puts the file's path before the error's message. Always false.
bool ls_viewing_blame(const ls_viewing *viewing, ls_error *error);

#endif
