// The games that are linked into the programs. Each also builds as a module.
#ifndef LS_GAMES_BUNDLED_H
#define LS_GAMES_BUNDLED_H

#include <lockstep/descriptors.h>

// The highest rules version of this name, or NULL.
const ls_game *ls_bundled_game(const char *name);

// The games in order of name, retired rules versions too, and NULL past the last.
const ls_game *ls_bundled_game_at(size_t place);

#endif
