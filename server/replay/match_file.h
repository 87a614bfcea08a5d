// A recording or an input script, read as a match to play again from its start. The game need not
// be the build that played it. Errors name the file.
#ifndef LS_REPLAY_MATCH_FILE_H
#define LS_REPLAY_MATCH_FILE_H

#include "replay/game_search.h"
#include "replay/recording_file.h"
#include "replay/script.h"

typedef struct ls_match_file {
    const char *path;
    ls_script *script; // One of these two is NULL.
    ls_recording_file *recording;
    ls_script_header
        header; // For a recording too. Its ticks stop at the first gap after the start.
    // Only of a recording.
    ls_recording_summary summary;
    uint64_t hash; // Of the tick that was last filled, or else of the first.
    // A match that began from a saved state starts at that tick, from this snapshot.
    uint64_t first_tick;
    ls_buffer start;
} ls_match_file;

// Close it even after a failure. The first goes by the file's suffix.
bool ls_match_file_open(ls_match_file *match, const char *path, ls_error *error);
bool ls_match_file_open_recording(ls_match_file *match, const char *path, ls_error *error);
void ls_match_file_close(ls_match_file *match);

// The game of --game, or else the one that the file names. For a recording, it must have the
// recorded types, and may have another rules version.
bool ls_match_file_find_game(const ls_match_file *match, const ls_game_flags *flags,
                             ls_found_game *found, ls_error *error);

// Appends the inputs of `tick`, which rises by one from the tick after the first. A script needs
// ls_script_begin first.
bool ls_match_file_fill(ls_match_file *match, uint64_t tick, ls_inputs *inputs, ls_error *error);

#endif
