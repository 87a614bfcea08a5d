// Broken on purpose: where the environment has DRIFT_AT=T, `wander` nudges one entity at tick T.
#include "zoo.h"
#include <stdlib.h>

static bool drifts_at(uint64_t tick) {
    const char *setting = getenv("DRIFT_AT");
    return setting && strtoull(setting, NULL, 10) == tick;
}

LS_SYSTEM(wander, (read, Walker, walker), (read, Velocity, velocity), (write, Position, at),
          (read_singleton, Settings, settings)) {
    at->x += velocity->x;
    at->y += velocity->y;
    if (walker->number == 931 % settings->units && drifts_at(cx->tick))
        at->x += 1;
}

ZOO_GAME("drift", wander);
