// Loading the game again while the server runs. New rooms then take it, and running rooms keep the
// build that they have. For the event loop's thread.
#ifndef LS_HOST_UPGRADE_H
#define LS_HOST_UPGRADE_H

#include "host/room_registry.h"

// The owner sets the first member and zeroes the rest.
typedef struct ls_upgrade {
    ls_room_registry *rooms;
    ls_game_probe probe;
    uint64_t request;
    bool repeat; // A signal came during the probe, which may have read an older file.
} ls_upgrade;

// `request` is that of the admin API, or 0 for a signal.
bool ls_upgrade_start(ls_upgrade *upgrade, uint64_t request, ls_error *error);
// Call it often. True once for each upgrade, with its request and an error that is LS_OK if the
// game was taken.
bool ls_upgrade_finish(ls_upgrade *upgrade, uint64_t *request, ls_error *error);
void ls_upgrade_stop(ls_upgrade *upgrade);

void ls_upgrade_warn_if_unpinned(ls_logger *logger, const ls_served_game *game);

#endif
