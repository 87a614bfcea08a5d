#include "cli/game_flags.h"

#include "base/memory.h"
#include "games/bundled.h"
#include "os/folder.h"

static void offer_game(ls_game_list *list, const ls_game *game, const char *wanted_name) {
    if (wanted_name && strcmp(game->name, wanted_name) != 0)
        return;
    LS_RESERVE(list->games, list->capacity, list->count + 1);
    list->games[list->count++] = game;
}

static bool offer_module(ls_game_list *list, const char *path, const char *wanted_name,
                         ls_error *error) {
    ls_module *module = ls_module_open(path, error);
    if (!module)
        return false;
    LS_RESERVE(list->modules, list->module_capacity, list->module_count + 1);
    list->modules[list->module_count++] = module;
    offer_game(list, ls_module_game(module), wanted_name);
    return true;
}

static bool find_games(ls_game_list *list, const ls_client_game_flags *flags, ls_error *error) {
    const char *game = flags->game, *folder = flags->games;
    if (game && strpbrk(game, LS_PATH_SEPARATORS "."))
        return offer_module(list, game, NULL, error);
    ls_paths paths = {0};
    bool listed = !folder || ls_list_files(folder, LS_MODULE_SUFFIX, true, &paths, error);
    for (uint32_t i = 0; listed && i < paths.count; i++)
        offer_module(list, paths.items[i], game, NULL);
    ls_paths_free(&paths);
    for (size_t i = 0; ls_bundled_game_at(i); i++)
        offer_game(list, ls_bundled_game_at(i), game);
    return listed && (list->count ||
                      LS_FAIL(error, LS_ERROR_INVALID,
                              "there is no game '%s'; give its module's path, or --games", game));
}

bool ls_game_list_open(ls_game_list *list, const ls_client_game_flags *flags,
                       ls_client_options *options, ls_error *error) {
    options->simulator = flags->simulate ? LS_SIMULATE : NULL;
    options->predictor = flags->predict ? LS_PREDICT : NULL;
    return !(flags->simulate || flags->predict || flags->game) || find_games(list, flags, error);
}

void ls_game_list_close(ls_game_list *list) {
    for (uint32_t i = 0; i < list->module_count; i++)
        ls_module_close(list->modules[i]);
    ls_free(list->modules);
    ls_free(list->games);
}
