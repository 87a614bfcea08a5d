#include "cli/serve_game.h"

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/package.h"
#include "cli/serve_flags.h"
#include "os/folder.h"
#include "room_process/pinned_game.h"
#include "sim/inspect.h"
#include <signal.h>

// Beside a module, with another suffix. A bundled game's is in the package.
static char *wasm_path_of(const ls_found_game *found) {
    ls_buffer path = {0};
    if (found->path) {
        const char *suffix = strrchr(ls_path_name(found->path), '.');
        size_t length = suffix ? (size_t)(suffix - found->path) : strlen(found->path);
        ls_write_format(&path, "%.*s.wasm", (int)length, found->path);
    } else {
        char *prefix = ls_package_folder();
        ls_write_format(&path, "%s/share/lockstep/wasm32/games/%s.wasm", prefix,
                        found->schema->game);
        free(prefix);
    }
    return (char *)path.data;
}

// `start` is all zeros without --from. Close it even after a failure.
static bool find_game(const ls_game_flags *flags, ls_start_state *start, ls_found_game *found,
                      ls_error *error) {
    *start = (ls_start_state){0};
    *found = (ls_found_game){0};
    return flags->from ? ls_start_state_open(start, flags, found, error)
                       : ls_find_game(flags, found, error);
}

// A mistake in the game should stop the server now, and not its first player later.
static ls_served_game *try_game(const ls_found_game *found, const ls_game_flags *flags,
                                ls_start_state *start, const ls_host_options *options,
                                ls_error *error) {
    const ls_schema *schema = found->schema;
    if (options->room.players_to_start > schema->max_players) {
        ls_error_set(error, LS_ERROR_INVALID, "--players is %u, but %s has at most %u",
                     options->room.players_to_start, schema->game, schema->max_players);
        return NULL;
    }
    ls_match_settings settings;
    uint64_t digest;
    if (!ls_found_game_digest(found, &digest, error) ||
        !(start->path ? ls_match_settings_read_from(flags, found, start, &settings, error)
                      : ls_match_settings_read(flags, found, NULL, &settings, error)))
        return NULL;
    ls_world_options trial = options->world;
    trial.seed = flags->seed;
    trial.data = settings.data;
    trial.settings = settings.native;
    ls_buffer snapshot = {0};
    bool sound =
        !start->path || ls_start_state_adjust(schema, ls_buffer_bytes(&start->snapshot),
                                              start->seed, settings.packed, &snapshot, error);
    trial.snapshot = snapshot.data;
    trial.snapshot_size = snapshot.size;
    ls_world *world = sound ? ls_world_create(found->game, &trial, error) : NULL;
    ls_served_game *game = NULL;
    if (world) {
        game = ls_served_game_create(schema, settings.packed);
        game->predicts = ls_world_has_predicted_systems(world);
        ls_world_destroy(world);
        game->data = ls_data_retain(settings.data);
        game->digest = digest;
        game->start = snapshot;
        game->start_seed = start->seed;
    } else {
        ls_buffer_free(&snapshot);
    }
    ls_match_settings_free(&settings);
    return game;
}

int ls_command_probe(int argc, char **argv) {
    (void)signal(SIGHUP, SIG_IGN); // The whole process group may be sent another.
    ls_serve_flags flags;
    if (!ls_process_attach(NULL) || !ls_serve_flags_parse(&flags, argc, argv))
        return LS_EXIT_UNUSABLE;
    ls_found_game found;
    ls_error error, unpinned = {0};
    ls_start_state start;
    if (!find_game(&flags.shared, &start, &found, &error))
        ls_game_probe_refuse(&error);
    char *wasm_path = wasm_path_of(&found); // Pinning changes the module's path.
    bool pinned = found.module && ls_pin_game(&found, LS_PARENT_FILE, &unpinned);
    if (!found.game && !find_game(&flags.shared, &start, &found, &error))
        ls_game_probe_refuse(&error);
    ls_served_game *game = try_game(&found, &flags.shared, &start, &flags.hosting.options, &error);
    if (!game)
        ls_game_probe_refuse(&error);
    game->wasm_path = wasm_path;
    game->module = pinned;
    game->unpinned = unpinned;
    if (unpinned.status)
        game->digest = 0;
    ls_game_probe_accept(game);
}

static void add_text(ls_serve_game *game, const char *text) {
    LS_RESERVE(game->arguments, game->argument_capacity, game->argument_count + 1);
    game->arguments[game->argument_count++] = text ? ls_copy_text(text) : NULL;
}

static void add_flag(ls_serve_game *game, const char *flag, const char *value) {
    ls_buffer text = {0};
    if (value) {
        ls_write_format(&text, "--%s=%s", flag, value);
        add_text(game, (const char *)text.data);
    }
    ls_buffer_free(&text);
}

static void add_number(ls_serve_game *game, const char *flag, uint64_t number) {
    ls_buffer text = {0};
    ls_write_format(&text, "%llu", (unsigned long long)number);
    add_flag(game, flag, (const char *)text.data);
    ls_buffer_free(&text);
}

// The probe reads serve's own flags. It is given their values, and no config file, which may have
// changed by the time of an upgrade.
static void write_arguments(ls_serve_game *game, const ls_game_flags *flags,
                            const ls_host_options *options) {
    add_text(game, LS_PROBE_COMMAND);
    add_flag(game, "config", "/dev/null");
    add_flag(game, "game", flags->game);
    add_flag(game, "games", flags->games);
    add_number(game, "seed", flags->seed);
    add_number(game, "players", options->room.players_to_start);
    add_number(game, "max-entities", options->world.max_entities);
    add_flag(game, "from", flags->from);
    if (flags->from_tick_given)
        add_number(game, "from-tick", flags->from_tick);
    add_flag(game, "settings", flags->settings);
    for (uint32_t i = 0; i < flags->data.count; i++)
        add_flag(game, "data", flags->data.items[i]);
    for (uint32_t i = 0; i < flags->set.count; i++)
        add_flag(game, "set", flags->set.items[i]);
    add_text(game, NULL);
}

bool ls_serve_game_open(ls_serve_game *game, const ls_game_flags *flags, ls_host_options *options,
                        ls_error *error) {
    if (options->in_process) {
        ls_start_state start;
        if (find_game(flags, &start, &game->found, error))
            options->game = try_game(&game->found, flags, &start, options, error);
        ls_start_state_close(&start);
        if (options->game) {
            options->game->loaded = game->found.game;
            options->game->wasm_path = wasm_path_of(&game->found);
        }
        return options->game;
    }
    write_arguments(game, flags, options);
    options->probe_arguments = (const char *const *)game->arguments;
    ls_game_probe probe;
    if (!ls_game_probe_start(&probe, options->probe_arguments, options->step_timeout_ms, error))
        return false;
    while (!ls_game_probe_finish(&probe, 100, &options->game, error)) {
    }
    return options->game;
}

void ls_serve_game_close(ls_serve_game *game) {
    for (uint32_t i = 0; i < game->argument_count; i++)
        free(game->arguments[i]);
    free((void *)game->arguments);
    ls_found_game_close(&game->found);
}
