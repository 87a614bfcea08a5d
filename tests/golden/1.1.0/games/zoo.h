// What the broken games share: a field of walkers, and a sound system on each side of the fault.
#ifndef LS_TESTS_ZOO_H
#define LS_TESTS_ZOO_H

#include <lockstep/game.h>

LS_COMPONENT(Position, (fixed, x), (fixed, y));
LS_COMPONENT(Velocity, (fixed, x), (fixed, y));
LS_COMPONENT(Walker, (u32, number), (i32, mood), (f32, energy));
// The default fills three batches.
LS_SETTINGS(Settings, (u32, units, LS_RANGE(1, 1000000), LS_DEFAULT(2500)));
LS_INPUT(Wind, (i8, x, LS_RANGE(-1, 1)), (i8, y, LS_RANGE(-1, 1)));

// Walker n is entity n.
static void start(ls_context *cx) {
    uint32_t units = LS_READ_SINGLETON(cx, Settings)->units;
    for (uint32_t i = 0; i < units; i++)
        LS_SPAWN(cx, LS_VALUE(Walker, .number = i, .energy = 1), LS_DEFAULTS(Velocity),
                 LS_VALUE(Position, .x = (ls_fixed)(i % 1000) * LS_FIXED(1),
                          .y = (ls_fixed)(i / 1000) * LS_FIXED(1)));
}

LS_SYSTEM(blow, (write, Velocity, velocity)) {
    const Wind *wind = LS_INPUT_OF(cx, Wind, 0);
    velocity->x = (wind->x + ls_random_between(cx, self, 0, -1, 1)) * LS_FIXED(0.125);
    velocity->y = (wind->y + ls_random_between(cx, self, 1, -1, 1)) * LS_FIXED(0.125);
}

LS_SYSTEM(confine, (write, Position, at)) {
    at->x %= LS_FIXED(1024);
    at->y %= LS_FIXED(1024);
}

#define ZOO_GAME(game_name, ...)                                                                   \
    LS_GAME(.name = game_name, .rules_version = 1, .start = start,                                 \
            LS_TYPES(Settings, Wind, Walker), LS_SYSTEMS(blow, __VA_ARGS__, confine))

#endif
