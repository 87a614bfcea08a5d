// Reading the descriptor of a game that may have been built against earlier headers.
#ifndef LS_BASE_MODULE_ABI_H
#define LS_BASE_MODULE_ABI_H

#include "base/versions.h"
#include <lockstep/descriptors.h>
#include <string.h>

static inline bool ls_abi_is_known(uint32_t abi) { return ls_version_is_known(abi, LS_MODULE_ABI); }

// The size of an ls_game in a known ABI.
static inline size_t ls_game_size(uint32_t abi) {
    return abi == 1 ? offsetof(ls_game, systems) + sizeof(void *) : sizeof(ls_game);
}

// A copy in which the members that the game's ABI lacks are zero. Members after `systems` may be
// read only through this. The game's header must have been checked.
static inline ls_game ls_game_widened(const ls_game *game) {
    ls_game wide = {0};
    memcpy(&wide, game, ls_game_size(game->abi));
    return wide;
}

#endif
