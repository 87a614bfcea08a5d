// Changes that an embedder makes between ticks, which take effect before the call returns.
#ifndef LS_ECS_IMMEDIATE_H
#define LS_ECS_IMMEDIATE_H

#include "ecs/changes.h"

// Does a checked command to each target, and settles the store. A failure changes nothing.
bool ls_store_change_now(ls_store *store, ls_command command, const ls_layout *layout,
                         const ls_targets *targets, ls_error *error);

#endif
