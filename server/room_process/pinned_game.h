// A pinned game is a module that has been copied into a file in memory. Room processes load that
// copy, so nothing that later happens to the module's own file changes what they run.
#ifndef LS_ROOM_PROCESS_PINNED_GAME_H
#define LS_ROOM_PROCESS_PINNED_GAME_H

#include "replay/game_search.h"

// A hash of the game's binary: its module, or this program for a bundled game. It is never 0.
bool ls_found_game_digest(const ls_found_game *found, uint64_t *digest, ls_error *error);

// An empty file in memory for ls_pin_game, or -1.
int ls_pinned_game_create_file(void);
// Closes `found`, which is a module, copies it to that file, and opens the copy in its place.
// This fails for a module that finds its libraries by its own path.
bool ls_pin_game(ls_found_game *found, int file, ls_error *error);
bool ls_pinned_game_open(int file, ls_found_game *found, ls_error *error);

#endif
