// The flags that commands share, and finding the game that they or a recording name.
//
//     ls_game_flags shared = LS_GAME_FLAG_DEFAULTS;
//     const ls_flag flags[] = {LS_GAME_FLAGS(&shared), LS_JSON_FLAG(&shared), {0}};
#ifndef LS_CLI_GAME_FLAGS_H
#define LS_CLI_GAME_FLAGS_H

#include "flags/flags.h"
#include "schema/schema.h"
#include <lockstep/world.h>

#define LS_DEFAULT_GAME "arena"

typedef struct ls_game_flags {
    const char *game, *games; // NULL where not given.
    uint64_t workers;         // 0 means one for each core, as for ls_pool_create.
    uint64_t seed;
    bool seed_given;
    ls_text_list set;
    bool json;
} ls_game_flags;

// clang-format off
#define LS_GAME_FLAG_DEFAULTS {.seed = 1}

// For whatever simulates.
#define LS_GAME_FLAGS(to) LS_GAME_FLAGS_WITH(to, "one for each core")
#define LS_GAME_FLAGS_WITH(to, workers_default)                                                    \
    {"game", "NAME|PATH", "A bundled game (arena, armies, life) or the path of a module.",         \
     .text = &(to)->game},                                                                         \
    {"games", "DIR", "A folder of modules, searched by name and rules version.",                   \
     .text = &(to)->games},                                                                        \
    {"workers", "N", "Threads that simulate. The default is " workers_default ".",                 \
     .number = &(to)->workers, .least = 1, .most = LS_MAX_WORKERS}

// For whatever starts a match. `seed_default` is text for the help: "1".
#define LS_MATCH_FLAGS(to, seed_default)                                                           \
    {"seed", "N", "The seed of the match. The default is " seed_default ".",                       \
     .number = &(to)->seed, .given = &(to)->seed_given},                                           \
    {"set", "KEY=VALUE", "Change a setting that the game declares. May repeat.",                   \
     .list = &(to)->set}

#define LS_JSON_FLAG(to) {"json", NULL, "Print results as JSON Lines.", .on = &(to)->json}
// clang-format on

typedef struct ls_found_game {
    const ls_game *game;
    ls_schema *schema;
    ls_module *module; // NULL for a bundled game.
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

// Appends " --game X" or " --games X" where one was given, for a command that the user is to run.
void ls_write_game_flags(ls_buffer *out, const ls_game_flags *flags);

// Starts the threads of --workers, and gives default tuning that uses them.
ls_pool *ls_start_workers(const ls_game_flags *flags, ls_tuning *tuning, ls_error *error);

// A match's settings in both forms. Both are zero for a game that has none.
typedef struct ls_match_settings {
    uint8_t *packed; // For a recording's header.
    ls_value native; // For ls_world_options.
} ls_match_settings;

// Applies each --set to `base`, which is packed, or NULL for the defaults.
bool ls_match_settings_read(const ls_game_flags *flags, const ls_schema *schema,
                            const uint8_t *base, ls_match_settings *settings, ls_error *error);
void ls_match_settings_free(ls_match_settings *settings);

#endif
