// For a host that runs many small worlds in turn.
#ifndef LS_SIM_WARM_H
#define LS_SIM_WARM_H

#include <lockstep/world.h>

// Between steps, brings into the cache what a step, a hash and a frame touch. It changes nothing.
void ls_world_warm(const ls_world *world);

#endif
