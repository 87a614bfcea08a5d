// How far a system got in a stage, for tools that say what a match has exercised.
#ifndef LS_SIM_ACTIVITY_H
#define LS_SIM_ACTIVITY_H

#include <lockstep/world.h>

// Each includes those before it.
typedef enum ls_activity {
    LS_ACTIVITY_NONE,
    LS_ACTIVITY_RAN,    // Its run conditions held.
    LS_ACTIVITY_MATCHED // Its code was given a row, or it needs none.
} ls_activity;

// Only for a probe to call, straight after that system's stage.
ls_activity ls_world_activity(ls_world *world, const ls_system *described);

#endif
