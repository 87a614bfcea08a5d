// The computer's side. Darts ram, gunners circle and shoot, and a brute breaks into darts.
#include "arena.h"

enum { THINK_TICKS = 8, THOUGHTS_PER_SHOT = 6, BRUTE_DARTS = 3, LOOT_TICKS = 300 };
#define SIGHT LS_FIXED(20)
#define GUNNER_DISTANCE LS_FIXED(11)

static const struct breed {
    ls_fixed speed, radius;
    int16_t hp;
    uint16_t bounty;
} breeds[] = {
    [DART] = {LS_FIXED(0.27), LS_FIXED(0.7), 20, 10},
    [GUNNER] = {LS_FIXED(0.15), LS_FIXED(0.9), 40, 25},
    [BRUTE] = {LS_FIXED(0.1), LARGEST_HULL, 160, 50},
};

// The state may come from a stranger's recording, so the kind is bounded before it is an index.
static const struct breed *breed_of(uint8_t kind) { return &breeds[ls_min32(kind, BRUTE)]; }

static void spawn_drone(ls_context *cx, uint8_t kind, ls_vec2 at, uint8_t angle) {
    const struct breed *breed = breed_of(kind);
    LS_SPAWN(cx, LS_VALUE(Drone, kind), LS_VALUE(Position, at), LS_VALUE(Facing, angle),
             LS_VALUE(Velocity, along(angle, breed->speed)),
             LS_VALUE(Hull, breed->hp, breed->hp, breed->radius, DRONES));
}

static uint8_t angle_to(ls_vec2 from, ls_vec2 to) {
    return (uint8_t)((ls_vec2_angle(ls_vec2_sub(to, from)) + 128) >> 8);
}

// Spawns one drone a tick at the edge of the field, until there are enough.
LS_TASK(launch_drones, (read_singleton, Rules, rules)) {
    static const uint8_t mix[] = {DART, DART, DART, DART, DART, GUNNER, GUNNER, BRUTE};
    uint32_t wanted = rules->drones + rules->drones_per_player * ls_count(cx, LS_TYPE(Ship));
    if (ls_count(cx, LS_TYPE(Drone)) >= wanted)
        return;
    ls_vec2 at = random_place(cx, LS_NO_ENTITY, 0, ARENA_REACH);
    ls_fixed *axis = ls_random_below(cx, LS_NO_ENTITY, 2, 2) ? &at.x : &at.y;
    *axis = *axis < 0 ? -ARENA_REACH : ARENA_REACH;
    spawn_drone(cx, mix[ls_random_below(cx, LS_NO_ENTITY, 3, sizeof mix)], at,
                angle_to(at, ls_vec2_of(0, 0)));
}

// A predicting thin client lacks the seed, and its best guess at the draw is the middle.
static int32_t whim(ls_context *cx, ls_entity self, uint64_t key, int32_t most) {
    return ls_input_known(cx, DRONES) ? ls_random_between(cx, self, key, -most, most) : 0;
}

static uint8_t wander(ls_context *cx, ls_entity self, ls_vec2 at, uint8_t angle) {
    bool near_edge = ls_magnitude32(at.x) > ARENA_REACH - LS_FIXED(4) ||
                     ls_magnitude32(at.y) > ARENA_REACH - LS_FIXED(4);
    return near_edge ? angle_to(at, ls_vec2_of(0, 0)) : (uint8_t)(angle + whim(cx, self, 0, 16));
}

// Drones take turns to think, which spreads the searches and gives players time to dodge.
LS_SYSTEM(steer_drones, (read, Drone, drone), (read, Position, position), (write, Facing, facing),
          (write, Velocity, velocity), (near, Pilots), (predicted)) {
    uint64_t clock = cx->tick + ls_entity_index(self);
    if (clock % THINK_TICKS)
        return;
    ls_vec2 at = position->at;
    Pilots_hit prey = LS_NEAREST(cx, Pilots, at.x, at.y, SIGHT, NULL, NULL);
    facing->angle = prey.entity ? angle_to(at, ls_vec2_of(prey.x, prey.y))
                                : wander(cx, self, at, facing->angle);

    int32_t swerve = whim(cx, self, 1, 12);
    if (drone->kind == GUNNER && prey.entity) {
        if (clock / THINK_TICKS % THOUGHTS_PER_SHOT == 0)
            arena_shoot(cx, LS_NO_ENTITY, DRONES, at, facing->angle);
        if (prey.distance_squared < ls_fixed_squared(GUNNER_DISTANCE))
            swerve += 80;
    }
    velocity->per_tick = along((uint8_t)(facing->angle + swerve), breed_of(drone->kind)->speed);
}

LS_SYSTEM(damage_drones, (receive, Hit, hits), (read, Drone, drone), (write, Hull, hull),
          (read, Position, position), (send, Bounty), (send, Explosion), (predicted)) {
    const Hit *fatal = arena_take_hits(cx, hull, position->at, hits);
    if (!fatal)
        return;
    ls_destroy(cx, self);
    if (fatal->by) {
        ls_send(cx, fatal->by, LS_VALUE(Bounty, breed_of(drone->kind)->bounty));
        arena_drop(cx, position->at, drone->kind == BRUTE ? REPAIR : GEM, LOOT_TICKS);
    }
    for (int dart = 0; drone->kind == BRUTE && dart < BRUTE_DARTS; dart++) {
        uint8_t angle = (uint8_t)(dart * 256 / BRUTE_DARTS);
        spawn_drone(cx, DART, ls_vec2_add(position->at, along(angle, LARGEST_HULL)), angle);
    }
}
