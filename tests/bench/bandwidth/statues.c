// Units that never move.
#include <lockstep/game.h>

LS_SETTINGS(Garden, (u32, units, LS_RANGE(0, 1000000)));
LS_COMPONENT(Position, (i32, x, LS_STEP(1024)), (i32, y, LS_STEP(1024)));
LS_COMPONENT(Unit, (i32, hp));

static void start(ls_context *cx) {
    for (uint32_t i = 0; i < LS_READ_SINGLETON(cx, Garden)->units; i++) {
        uint64_t bits = ls_mix64(i);
        LS_SPAWN(cx, LS_VALUE(Position, (int32_t)(bits & 0xffffff), (int32_t)(bits >> 40)),
                 LS_VALUE(Unit, 1 + (int32_t)(i % 100)));
    }
}

LS_GAME(.name = "statues", .rules_version = 1, .start = start, LS_TYPES(Garden, Position, Unit));
