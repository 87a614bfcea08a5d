// One build of a game, as the front process knows it: its types and where its code is. The front
// process never loads that code. A probe, which is a child process, loads it once, makes a trial
// world, and reports what it found.
#ifndef LS_ROOM_TASK_SERVED_GAME_H
#define LS_ROOM_TASK_SERVED_GAME_H

#include "os/process.h"
#include "schema/data.h"

typedef struct ls_served_game {
    uint32_t users;
    ls_schema *schema;
    uint8_t *settings;     // Packed, for new rooms. NULL if the game has none.
    const ls_data *data;   // For rooms that are given none. NULL if the game has none.
    int module;            // The file of a pinned game (room_process/pinned_game.h), or 0.
    uint64_t digest;       // Of its binary, or 0 if each room must find the game for itself.
    const ls_game *loaded; // Only where rooms run in the front process.
    ls_error unpinned;     // Why a module could not be pinned, or LS_OK.
    bool predicts;         // It marks a system as predicted.
    ls_buffer start;       // The snapshot that new rooms start from, or empty for the start hook.
    uint64_t start_seed;
    char *wasm_path; // Where its WebAssembly build belongs. Not set for a resumed room's game.
} ls_served_game;

// Copies both. `settings` is NULL for the defaults.
ls_served_game *ls_served_game_create(const ls_schema *schema, const uint8_t *settings);
ls_served_game *ls_served_game_retain(ls_served_game *game);
void ls_served_game_release(ls_served_game *game); // Takes NULL.

// All zeros while none runs.
typedef struct ls_game_probe {
    ls_process process;
    int module;
    uint64_t deadline_ns;
} ls_game_probe;

// The child gets `arguments`, and an empty file for the module as LS_PARENT_FILE. It must answer
// with one of the two calls at the end. A timeout of 0 is none.
bool ls_game_probe_start(ls_game_probe *probe, const char *const *arguments, uint32_t timeout_ms,
                         ls_error *error);
// False if it is still running after `wait_ms`. Otherwise `*game` is set, to NULL after a failure.
bool ls_game_probe_finish(ls_game_probe *probe, uint32_t wait_ms, ls_served_game **game,
                          ls_error *error);
void ls_game_probe_stop(ls_game_probe *probe);

// In the child. `game->module` says only whether the file was filled.
_Noreturn void ls_game_probe_accept(const ls_served_game *game);
_Noreturn void ls_game_probe_refuse(const ls_error *error);

#endif
