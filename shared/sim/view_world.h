// A view world holds one player's view, and steps it with only the systems that the game marks as
// (predicted). It runs no hook, has no secret seed, and knows no other player's input. In all else
// it is an ordinary world.
#ifndef LS_SIM_VIEW_WORLD_H
#define LS_SIM_VIEW_WORLD_H

#include "schema/frame.h"
#include <lockstep/world.h>

typedef struct ls_view_source {
    ls_player player;
    uint64_t public_seed;
    const ls_data *data; // The visible part is enough. NULL for a game without data.
} ls_view_source;

// It is empty until it is loaded. Of `options`, which may be NULL, only the tuning, the user's
// pointer and the limits count.
ls_world *ls_view_world_create(const ls_game *game, const ls_view_source *source,
                               const ls_world_options *options, ls_error *error);

// Replaces all its state with a packed frame from ls_mirror_frame, whose schema must have this
// game's fingerprint. A singleton that the view lacks has its defaults, unless it is optional.
bool ls_view_world_load(ls_world *world, const ls_frame *view, ls_error *error);

#endif
