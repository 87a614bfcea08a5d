#include "games/bundled.h"

#include <string.h>

extern const ls_game ls_game_arena, ls_game_armies, ls_game_life;

static const ls_game *const games[] = {&ls_game_arena, &ls_game_armies, &ls_game_life};

const ls_game *ls_bundled_game_at(size_t place) {
    return place < sizeof games / sizeof *games ? games[place] : NULL;
}

const ls_game *ls_bundled_game(const char *name) {
    const ls_game *game;
    for (size_t place = 0; (game = ls_bundled_game_at(place)); place++)
        if (strcmp(game->name, name) == 0)
            return game;
    return NULL;
}
