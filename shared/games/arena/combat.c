// Bullets and collisions. Nothing here writes to another entity: it sends a Hit, and the target
// takes its hits in serial order, so the same shooter gets the kill on any number of threads.
#include "arena.h"

enum { BULLET_DAMAGE = 20, RAM_DAMAGE = 30, BULLET_TICKS = 26, HOSTILE_BULLET_TICKS = 60 };
#define BULLET_RADIUS LS_FIXED(0.3)

void arena_shoot(ls_context *cx, ls_entity shooter, uint8_t side, ls_vec2 from, uint8_t angle) {
    bool hostile = side == DRONES;
    LS_SPAWN(cx, LS_VALUE(Bullet, shooter, side, hostile), LS_VALUE(Facing, angle),
             LS_VALUE(Position, ls_vec2_add(from, along(angle, LS_FIXED_ONE))),
             LS_VALUE(Velocity, along(angle, hostile ? LS_FIXED(0.4) : LS_FIXED(1.1))),
             LS_VALUE(Lifetime, cx->tick + (hostile ? HOSTILE_BULLET_TICKS : BULLET_TICKS)));
}

const Hit *arena_take_hits(ls_context *cx, Hull *hull, ls_vec2 at, Hit_inbox hits) {
    for (const Hit *hit = hits.items; hit < hits.items + hits.count; hit++) {
        hull->hp = (int16_t)ls_max32(hull->hp - hit->damage, 0);
        if (hull->hp == 0) {
            ls_notify(cx, LS_VALUE(Explosion, at, ls_fixed_mul(LS_FIXED(3), hull->radius)));
            return hit;
        }
    }
    return NULL;
}

LS_SIMD_SYSTEM(drift, (write, Position, position), (read, Velocity, velocity), (any, Bullet),
               (any, Drone), (predicted)) {
    position->at = ls_vec2_add(position->at, velocity->per_tick);
}

static bool touches(const Targets_hit *other, ls_fixed radius) {
    return other->distance_squared <= ls_fixed_squared(ls_fixed_add(other->radius, radius));
}

LS_SYSTEM(strike, (read, Bullet, bullet), (read, Position, position), (near, Targets), (send, Hit),
          (predicted)) {
    LS_FOR_EACH_NEAR(cx, Targets, other, position->at.x, position->at.y,
                     LARGEST_HULL + BULLET_RADIUS)
        if (other.side != bullet->side && touches(&other, BULLET_RADIUS)) {
            ls_send(cx, other.entity, LS_VALUE(Hit, bullet->shooter, bullet->side, BULLET_DAMAGE));
            ls_destroy(cx, self);
            return;
        }
}

// A drone that touches a ship is destroyed, and earns nobody anything.
LS_SYSTEM(collide, (with, Ship), (read, Hull, hull), (read, Position, position), (near, Targets),
          (send, Hit), (predicted)) {
    LS_FOR_EACH_NEAR(cx, Targets, other, position->at.x, position->at.y,
                     ls_fixed_add(LARGEST_HULL, hull->radius))
        if (other.side == DRONES && touches(&other, hull->radius)) {
            ls_send(cx, self, LS_VALUE(Hit, LS_NO_ENTITY, DRONES, RAM_DAMAGE));
            ls_send(cx, other.entity, LS_VALUE(Hit, LS_NO_ENTITY, hull->side, UINT8_MAX));
        }
}

LS_SYSTEM(expire, (read, Lifetime, lifetime), (predicted)) {
    if (cx->tick >= lifetime->until)
        ls_destroy(cx, self);
}
