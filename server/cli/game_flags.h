// The flags that commands share.
//
//     ls_game_flags shared = LS_GAME_FLAG_DEFAULTS;
//     const ls_flag flags[] = {LS_GAME_FLAGS(&shared), LS_JSON_FLAG(&shared), {0}};
#ifndef LS_CLI_GAME_FLAGS_H
#define LS_CLI_GAME_FLAGS_H

#include "replay/start_state.h"

// clang-format off
#define LS_GAME_FLAG_DEFAULTS {.seed = 1}

#define LS_GAME_CHOICE_FLAGS(to)                                                                   \
    {"game", "NAME|PATH", "A bundled game (arena, armies, life, skirmish) or a module's path.",         \
     .text = &(to)->game},                                                                         \
    {"games", "DIR", "A folder of modules, searched by name and rules version.",                   \
     .text = &(to)->games}

// For whatever simulates.
#define LS_GAME_FLAGS(to) LS_GAME_FLAGS_WITH(to, "one for each core")
#define LS_GAME_FLAGS_WITH(to, workers_default)                                                    \
    LS_GAME_CHOICE_FLAGS(to),                                                                      \
    {"workers", "N", "Threads that simulate. The default is " workers_default ".",                 \
     .number = &(to)->workers, .least = 1, .most = LS_MAX_WORKERS}

// For whatever starts a match. `seed_default` is text for the help: "1".
#define LS_MATCH_FLAGS(to, seed_default)                                                           \
    {"seed", "N", "The seed of the match. The default is " seed_default ".",                       \
     .number = &(to)->seed, .given = &(to)->seed_given},                                           \
    {"settings", "FILE", "Take settings from this JSON object.", .text = &(to)->settings},         \
    {"set", "KEY=VALUE", "Change a setting, such as units[0].damage=7. May repeat.",               \
     .list = &(to)->set},                                                                          \
    LS_DATA_FLAG(to)

#define LS_FROM_FLAGS(to)                                                                          \
    {"from", "FILE", "Start from a recording or a JSON dump, even one of an earlier build.",       \
     .text = &(to)->from},                                                                         \
    {"from-tick", "N", "The tick of that recording.",                                              \
     .number = &(to)->from_tick, .most = INT64_MAX, .given = &(to)->from_tick_given}

#define LS_LOG_FLAG(to) {"log", NULL, "Print the game's LS_LOG lines on stderr.", .on = &(to)->log}

#define LS_DATA_FLAG(to)                                                                           \
    {"data", "NAME=FILE", "Load a data type from JSON, CSV or a Tiled map. May repeat.",           \
     .list = &(to)->data}

#define LS_JSON_FLAG(to) {"json", NULL, "Print results as JSON Lines.", .on = &(to)->json}
// clang-format on

// Appends " --game X" or " --games X" where one was given, for a command that the user is to run.
void ls_write_game_flags(ls_buffer *out, const ls_game_flags *flags);

// What a match starts with: its settings in both forms, and its data. Each is zero for a game that
// has none.
typedef struct ls_match_settings {
    uint8_t *packed; // For a recording's header.
    ls_value native; // For ls_world_options.
    const ls_data *data;
} ls_match_settings;

// Applies --settings and then each --set to `base`, which is packed, or NULL for the defaults.
// Loads each --data.
bool ls_match_settings_read(const ls_game_flags *flags, const ls_found_game *game,
                            const uint8_t *base, ls_match_settings *settings, ls_error *error);
// The same over the settings and the data of an opened --from, which it loads.
bool ls_match_settings_read_from(const ls_game_flags *flags, const ls_found_game *game,
                                 ls_start_state *start, ls_match_settings *settings,
                                 ls_error *error);
void ls_match_settings_free(ls_match_settings *settings);

// Prints on stderr the notes that the state has gathered, and forgets them.
void ls_print_start_notes(ls_start_state *start);

#endif
