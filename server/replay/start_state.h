// The state that `--from` starts a match with: a tick of a recording, or a JSON dump. The game need
// not be the build that made it. Errors name the file.
#ifndef LS_REPLAY_START_STATE_H
#define LS_REPLAY_START_STATE_H

#include "replay/migration.h"
#include "replay/opened_recording.h"

typedef struct ls_start_state {
    const char *path;
    ls_opened_recording recording; // Its `file` is NULL for a dump.
    json_t *dump;
    ls_migration migration; // With the notes for the user.

    // Once it is loaded, all in the game's schema.
    ls_buffer snapshot;
    uint64_t tick, seed;
    uint64_t last_tick; // The last whose inputs the recording holds, up to its next gap.
    bool best_effort;
    uint8_t *settings;   // Packed, or NULL.
    const ls_data *data; // NULL for a dump, which has only the hash.
    uint64_t data_hash;  // Or 0.
} ls_start_state;

// Reads the file of --from, and finds the game of --game, or else the one that the file names.
// Close the state even after a failure, and before the game.
bool ls_start_state_open(ls_start_state *start, const ls_game_flags *flags, ls_found_game *found,
                         ls_error *error);
bool ls_start_state_load(ls_start_state *start, const ls_game_flags *flags,
                         const ls_found_game *found, ls_error *error);
void ls_start_state_close(ls_start_state *start);

// Appends the recorded inputs of `tick`, which rises by one from the state's to `last_tick`.
bool ls_start_state_fill(ls_start_state *start, uint64_t tick, ls_inputs *inputs, ls_error *error);

// Appends a copy of a snapshot that has this seed and these packed settings, and that a world with
// any data accepts.
bool ls_start_state_adjust(const ls_schema *schema, ls_bytes snapshot, uint64_t seed,
                           const uint8_t *settings, ls_buffer *out, ls_error *error);

#endif
