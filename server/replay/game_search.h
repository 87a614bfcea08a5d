// Finds the game that the command line or a recording names, among modules and the bundled games.
#ifndef LS_REPLAY_GAME_SEARCH_H
#define LS_REPLAY_GAME_SEARCH_H

#include "flags/flags.h"
#include "schema/schema.h"
#include <lockstep/world.h>

#define LS_DEFAULT_GAME "arena"

// The values of the flags that commands share.
typedef struct ls_game_flags {
    const char *game, *games; // NULL where not given.
    uint64_t workers;         // 0 means one for each core, as for ls_pool_create.
    uint64_t seed;
    bool seed_given;
    const char *settings;
    ls_text_list set, data;
    const char *from; // See start_state.h.
    uint64_t from_tick;
    bool from_tick_given;
    bool json, log;
} ls_game_flags;

typedef struct ls_found_game {
    const ls_game *game;
    ls_schema *schema;
    ls_module *module; // NULL for a bundled game.
    char *path;        // Of the module.
} ls_found_game;

// The game of --game, or else the default. A name is looked up in --games, where the highest rules
// version wins, and then among the bundled games. A failure leaves `found` all zeros.
bool ls_find_game(const ls_game_flags *flags, ls_found_game *found, ls_error *error);

// The same for a name that came from a file, and so is never a path. `rules_version` may be NULL.
bool ls_find_named_game(const ls_game_flags *flags, const char *name, const uint32_t *rules_version,
                        ls_found_game *found, ls_error *error);

// The game that made a recording or a trace: --game if given, or else the one in --games or bundled
// with this name, rules version and fingerprint. The error says which version is needed.
// The name is only compared, and never becomes a path.
bool ls_find_recorded_game(const ls_game_flags *flags, const ls_schema *recorded,
                           ls_found_game *found, ls_error *error);

// After its worlds are destroyed. All zeros is fine.
void ls_found_game_close(ls_found_game *found);

// Starts the threads of --workers, and gives default tuning that uses them and obeys --log.
ls_pool *ls_start_workers(const ls_game_flags *flags, ls_tuning *tuning, ls_error *error);

#endif
