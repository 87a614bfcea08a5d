#include "host/upgrade.h"

static void report_refusal(const ls_upgrade *upgrade, const char *why) {
    ls_log_event(upgrade->rooms->options->logger, "reload_refused",
                 json_pack("{so}", "reason", ls_text_json(why)),
                 "The game was not reloaded, and the old one serves on: %s", why);
}

bool ls_upgrade_start(ls_upgrade *upgrade, uint64_t request, ls_error *error) {
    const ls_host_options *options = upgrade->rooms->options;
    if (!options->probe_arguments)
        return LS_FAIL(error, LS_ERROR_REFUSED,
                       "a server that runs its rooms in its own process cannot reload the game");
    if (upgrade->probe.process.id) {
        upgrade->repeat |= !request;
        return LS_FAIL(error, LS_ERROR_REFUSED, "the game is already being reloaded");
    }
    upgrade->request = request;
    ls_error why;
    if (ls_game_probe_start(&upgrade->probe, options->probe_arguments, options->step_timeout_ms,
                            &why))
        return true;
    report_refusal(upgrade, why.message);
    return LS_FAIL(error, why.status, "%s", why.message);
}

void ls_upgrade_warn_if_unpinned(ls_logger *logger, const ls_served_game *game) {
    if (game->unpinned.status)
        ls_log(logger, LS_LOG_WARNING,
               "each room loads the module from its file, so leave that file alone while the "
               "server runs. A copy of it in memory is not usable: %s",
               game->unpinned.message);
}

static bool take_game(ls_room_registry *rooms, ls_served_game *game, ls_error *error) {
    ls_logger *logger = rooms->options->logger;
    const ls_schema *schema = game->schema, *old = rooms->game->schema;
    if (strcmp(schema->game, old->game) != 0)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "the module is the game %s, and the server hosts %s", schema->game,
                       old->game);
    bool changed = !game->digest || game->digest != rooms->game->digest;
    if (changed && schema->rules_version == old->rules_version)
        ls_log(logger, LS_LOG_WARNING,
               "this build has the same rules version as the last, %u. If its rules differ, only "
               "the build that made a recording can verify or resume it",
               schema->rules_version);
    ls_upgrade_warn_if_unpinned(logger, game);
    ls_served_game_release(rooms->game);
    rooms->game = ls_served_game_retain(game);
    ls_log_event(logger, "reloaded",
                 json_pack("{ss sI sb}", "game", schema->game, "rules_version",
                           (json_int_t)schema->rules_version, "changed", changed),
                 "New rooms play %s with rules version %u%s", schema->game, schema->rules_version,
                 changed ? "" : ", whose binary has not changed");
    return true;
}

bool ls_upgrade_finish(ls_upgrade *upgrade, uint64_t *request, ls_error *error) {
    ls_served_game *game;
    if (!upgrade->probe.process.id || !ls_game_probe_finish(&upgrade->probe, 0, &game, error))
        return false;
    if (game && take_game(upgrade->rooms, game, error))
        *error = (ls_error){0};
    else
        report_refusal(upgrade, error->message);
    ls_served_game_release(game);
    *request = upgrade->request;
    if (upgrade->repeat)
        ls_upgrade_start(upgrade, 0, NULL);
    upgrade->repeat = false;
    return true;
}

void ls_upgrade_stop(ls_upgrade *upgrade) { ls_game_probe_stop(&upgrade->probe); }
