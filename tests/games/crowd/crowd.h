// The crowd's state and the arithmetic of its start, which its engine-free twin shares.
// Units walk to random goals, push each other apart, and are hurt by the nearest enemy.
#ifndef LS_TESTS_CROWD_H
#define LS_TESTS_CROWD_H

#include <lockstep/game.h>

enum {
    METRE = 65536,
    COARSE_BITS = 8, // Distances are in 256ths of a metre, so that their squares fit 32 bits.
    SIGHT = 2 * METRE,
    SIGHT_SQUARED = (SIGHT >> COARSE_BITS) * (SIGHT >> COARSE_BITS),
    PUSH_SQUARED = SIGHT_SQUARED / 4,
    ARRIVED = 512,
    ROAMING = 32 * METRE,
    SPEED = 13107,
    FULL_HP = 100,
    TICKS_A_HIT = 20,
    TICKS_A_SORT = 16
};

// With `clumps`, units start in that many squares, at 16 times the usual density.
LS_SETTINGS(Crowd, (i32, units, LS_RANGE(1, 10000000), LS_DEFAULT(2000)),
            (i32, clumps, LS_RANGE(0, 1024)));

LS_COMPONENT(Unit, (i32, id), (i32, hp, LS_HINT("health")));
LS_COMPONENT(Position, (i32, x, LS_STEP(1024), LS_HINT("x per=65536 size=0.4")),
             (i32, y, LS_STEP(1024), LS_HINT("y per=65536")));
LS_COMPONENT_WITH(Side, LS_HIDDEN, (i32, team));
LS_COMPONENT_WITH(Walk, LS_HIDDEN, (i32, vx), (i32, vy), (i32, goal_x), (i32, goal_y), (u32, rng));
LS_COMPONENT_WITH(Fight, LS_HIDDEN, (i32, cooldown), (i32, nearest));

LS_INLINE int32_t crowd_size(int32_t units) {
    return ls_max32(1, (int32_t)ls_isqrt32(3 * (uint32_t)units / 5)) * SIGHT;
}

LS_INLINE uint32_t crowd_roll(uint32_t rng) { return rng * 1664525u + 1013904223u; }

// A goal past a wall is mirrored, or units would gather along the walls.
LS_INLINE int32_t crowd_goal(int32_t from, uint32_t rng, int32_t size) {
    int32_t goal = (int32_t)ls_magnitude32(from + (int32_t)(rng >> 10) - ROAMING);
    return ls_clamp32(ls_min32(goal, 2 * size - 1 - goal), 0, size - 1);
}

LS_INLINE int32_t crowd_start_at(uint32_t bits, uint32_t clump_bits, const Crowd *crowd) {
    uint64_t size = (uint64_t)crowd_size(crowd->units);
    uint64_t side = crowd->clumps ? size / ls_isqrt32(16 * (uint32_t)crowd->clumps) : size;
    return (int32_t)((clump_bits * (size - side) >> 32) + (bits * side >> 32));
}

LS_INLINE void crowd_start(const Crowd *crowd, int32_t id, Position *at, Walk *walk) {
    uint64_t bits = ls_mix64((UINT64_C(1) << 32) + (uint32_t)id);
    uint64_t clump = crowd->clumps ? ls_mix64((uint64_t)(id / 2 % crowd->clumps) + 1) : 0;
    int32_t size = crowd_size(crowd->units);
    at->x = crowd_start_at((uint32_t)bits, (uint32_t)clump, crowd);
    at->y = crowd_start_at((uint32_t)(bits >> 32), (uint32_t)(clump >> 32), crowd);
    uint32_t first = crowd_roll((uint32_t)ls_mix64(bits)), second = crowd_roll(first);
    *walk = (Walk){0, 0, crowd_goal(at->x, first, size), crowd_goal(at->y, second, size), second};
}

// The checksum is the sum of these, so the order of rows does not matter.
LS_INLINE uint64_t crowd_checksum_part(int32_t id, int32_t hp, int32_t x, int32_t y) {
    return ls_mix64(ls_mix64(((uint64_t)id << 32) + (uint64_t)hp) ^
                    (((uint64_t)x << 32) + (uint64_t)y));
}

#endif
