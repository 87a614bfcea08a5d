#include "games/bundled.h"

#include <lockstep/detail/preprocessor.h>
#include <string.h>

// The build defines LS_BUNDLED_IDS, from the names of the games' folders.
#define DECLARE(unused, place, id) extern const ls_game ls_game_##id;
#define ADDRESS(unused, place, id) &ls_game_##id,

LS_PP_EACH(DECLARE, _, LS_BUNDLED_IDS)

static const ls_game *const games[] = {LS_PP_EACH(ADDRESS, _, LS_BUNDLED_IDS)};

const ls_game *ls_bundled_game_at(size_t place) {
    return place < sizeof games / sizeof *games ? games[place] : NULL;
}

const ls_game *ls_bundled_game(const char *name) {
    const ls_game *game, *newest = NULL;
    for (size_t place = 0; (game = ls_bundled_game_at(place)); place++)
        if (!strcmp(game->name, name) && (!newest || game->rules_version > newest->rules_version))
            newest = game;
    return newest;
}
