// How a ship moves. A client that does not link the engine can include this alone, and predict its
// own ship by calling arena_fly once for each input that is still pending.
#ifndef LS_GAMES_ARENA_FLIGHT_H
#define LS_GAMES_ARENA_FLIGHT_H

#include <lockstep/fixed.h>

// The field reaches this far from the origin, each way.
#define ARENA_REACH LS_FIXED(48)
// Clients get positions and speeds rounded to this step. Ships only ever have multiples of it, so
// the rounding loses nothing and a client's prediction is exact.
#define ARENA_GRAIN LS_FIXED(1.0 / 256)

LS_INLINE void arena_fly_axis(ls_fixed *at, ls_fixed *speed, int32_t wanted_grains) {
    *speed = (3 * (*speed / ARENA_GRAIN) + wanted_grains) / 4 * ARENA_GRAIN;
    *at = ls_clamp32(ls_fixed_add(*at, *speed), -ARENA_REACH, ARENA_REACH);
}

// One tick, with the stick's axes from -1 to 1. A ship with a Wreck does not move.
LS_INLINE void arena_fly(ls_vec2 *at, ls_vec2 *velocity, int32_t move_x, int32_t move_y) {
    int32_t top_grains = move_x && move_y ? 80 : 112;
    arena_fly_axis(&at->x, &velocity->x, move_x * top_grains);
    arena_fly_axis(&at->y, &velocity->y, move_y * top_grains);
}

#endif
