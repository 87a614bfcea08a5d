// A sound game, and with PATCH its next version, for `lockstep diff`. That has one more system, and
// two others in the opposite order. From 20 walkers on, it also changes a rule. With FAILING, a
// step fails.
#include "zoo.h"

LS_SYSTEM(tire, (write, Walker, walker), (read_singleton, Settings, settings)) {
    bool is_spared = PATCH && settings->units >= 20 && cx->tick >= 6 && walker->number == 3;
    walker->mood -= !is_spared;
#ifdef FAILING
    if (cx->tick == 7)
        ls_fail_tick(cx, "out of breath");
#endif
}

LS_SYSTEM(stroll, (read, Velocity, velocity), (write, Position, at)) { at->x += velocity->x; }

#if PATCH
LS_SYSTEM(cheer, (write, Walker, walker)) {
    if (cx->tick >= 9 && walker->number == 5)
        walker->energy = 2;
}
#define RULES stroll, tire, cheer
#else
#define RULES tire, stroll
#endif

#define GAME(...)                                                                                  \
    LS_GAME(.name = "patched", .rules_version = 1 + PATCH, .start = start,                         \
            LS_TYPES(Settings, Wind), LS_SYSTEMS(blow, __VA_ARGS__, confine))
GAME(RULES);
