#include "portal.h"

static void start(ls_context *cx) {
    LS_SPAWN(cx, LS_VALUE(Body, .mover = PORTAL_FAR));
    LS_SPAWN(cx, LS_VALUE(Body, .mover = PORTAL_MARKED), LS_VALUE(Warps, 0));
    LS_SPAWN(cx, LS_VALUE(Body, .mover = PORTAL_FAST), LS_VALUE(Warps, 0));
    LS_SPAWN(cx, LS_VALUE(Body, .mover = PORTAL_LARGE), LS_VALUE(Bulk, 4));
    LS_SPAWN(cx, LS_VALUE(Body, .mover = PORTAL_SLOW), LS_VALUE(Spin, 0));
}

LS_SYSTEM(move, (write, Body, body)) {
    int32_t tick = (int32_t)(cx->tick % 3000), side = tick / PORTAL_PERIOD % 2;
    const int32_t places[] = {1000 * side, side, 10 * tick, 10 * tick, tick};
    body->at = ls_vec2_of(places[body->mover] * LS_FIXED_ONE, side * LS_FIXED_ONE);
}

LS_SYSTEM(mark, (read, Body, body), (write, Warps, warps)) {
    if (body->mover == PORTAL_MARKED)
        warps->count = (uint8_t)(cx->tick / PORTAL_PERIOD);
}

LS_SYSTEM(turn, (write, Spin, spin)) {
    spin->facing = (uint8_t)(10 * cx->tick);
    spin->turret = (int8_t)((int)(uint8_t)(128 - 10 * cx->tick) - 128);
}

LS_TASK(count_presses, (write_singleton, Presses, presses)) {
    bool down = LS_INPUT_OF(cx, Stick, 0)->jump;
    presses->count += down && !presses->down;
    presses->down = down;
}

LS_GAME(.name = "portal", .rules_version = 1, .start = start, LS_TYPES(Stick, Say, Bulk),
        LS_SYSTEMS(move, mark, turn, count_presses));
