// Arena's data. Every player sees all of it, so simulating clients may join.
//
// Timers are the tick at which something ends, not a countdown: a field that does not change is
// neither hashed again nor sent again.
#ifndef LS_GAMES_ARENA_H
#define LS_GAMES_ARENA_H

#include "flight.h"

#include <lockstep/game.h>

enum { TICKS_PER_SECOND = 30, RESPAWN_TICKS = 60, SHIELD_TICKS = 45, SHIP_HP = 100 };
// Stands for the computer's side wherever a seat number is expected.
enum { DRONES = 255 };
enum { DART, GUNNER, BRUTE };
enum { GEM, REPAIR, SPREAD, RAPID };

LS_SETTINGS(Rules, (u32, score_limit), // 0 plays on until stopped.
            (u16, drones, LS_RANGE(0, 2000), LS_DEFAULT(24)),
            (u8, drones_per_player, LS_RANGE(0, 50), LS_DEFAULT(4)),
            (u16, pickups, LS_RANGE(0, 5000), LS_DEFAULT(170)));

LS_INPUT(Pad, (i8, move_x, LS_RANGE(-1, 1), LS_HINT("axis less=a,left more=d,right")),
         (i8, move_y, LS_RANGE(-1, 1), LS_HINT("axis less=w,up more=s,down")),
         (bool, fire, LS_HINT("button keys=mouse,space")), (u8, aim, LS_HINT("aim per=256")));

LS_COMPONENT(Position, (vec2, at, LS_STEP(ARENA_GRAIN), LS_HINT("position")));
LS_COMPONENT(Velocity, (vec2, per_tick, LS_STEP(ARENA_GRAIN)));
LS_COMPONENT(Facing, (u8, angle, LS_HINT("heading per=256")));
LS_COMPONENT(Lifetime, (u64, until));

// What can be shot.
LS_COMPONENT(Hull, (i16, hp, LS_HINT("health")), (i16, full, LS_HINT("full_health")),
             (fixed, radius, LS_HINT("size")), (u8, side));

LS_COMPONENT(Ship, (u8, player, LS_OWNER, LS_HINT("team shape=ship")),
             (u32, score, LS_HINT("score")), (u32, kills, LS_HINT("score")),
             (u32, deaths, LS_HINT("score")), (u64, shielded_until));
LS_COMPONENT(Gun, (u64, loaded_at), (u64, spread_until), (u64, rapid_until));
// Takes the place of a ship's Hull until it respawns.
LS_COMPONENT(Wreck, (u64, until, LS_HINT("look shape=ring size=0.9")));

LS_COMPONENT(Drone,
             (u8, kind,
              LS_HINT("look shape=triangle,diamond,hexagon colour=#fb7185,#fb923c,#c084fc")));

LS_COMPONENT(Bullet, (entity, shooter), (u8, side),
             (bool, hostile,
              LS_HINT("look shape=bolt,circle size=0.5,0.3 colour=#e0f2fe,#fb923c")));

LS_COMPONENT(Pickup, (u8, kind,
                      LS_HINT("look shape=diamond,cross,star,star size=0.28,0.55,0.7 "
                              "colour=#2dd4bf,#4ade80,#facc15,#60a5fa")));

// Totals for the match. `kills` counts ships and drones that players shot down.
LS_SINGLETON(Tally, (u32, kills, LS_HINT("stat")), (u32, pickups, LS_HINT("stat")),
             (u32, respawns, LS_HINT("stat")));

// `by` is the ship to credit, or no entity.
LS_EVENT(Hit, (entity, by), (u8, side), (u8, damage));
LS_EVENT(Bounty, (u16, points));
LS_EVENT(Claim, (entity, by));
LS_EVENT(Gift, (u8, kind));

LS_PREDICTED_NOTICE(Explosion, (vec2, at, LS_STEP(ARENA_GRAIN), LS_HINT("position colour=#fdba74")),
                    (fixed, radius, LS_HINT("size")));
LS_NOTICE(ShotDown, (u8, killer, LS_HINT("player text=\"{killer} shot down {victim}\"")),
          (u8, victim, LS_HINT("player")));

// The lowest seat wins a tie, and -1 means that nobody was playing.
LS_RESULT(Outcome, (i16, winner, LS_HINT("winner")), (u32, score, LS_HINT("score")));

LS_INDEX(Targets, (place, Position, at.x, at.y), (cell, LS_FIXED(8)), (carry, Hull, radius),
         (carry, Hull, side));
LS_INDEX(Pilots, (place, Position, at.x, at.y), (cell, LS_FIXED(32)), (with, Ship), (with, Hull));
LS_INDEX(Loot, (place, Position, at.x, at.y), (cell, LS_FIXED(8)), (with, Pickup));

#define LARGEST_HULL LS_FIXED(1.6)

// A random position within `reach` of the origin, rounded to the step in which positions are sent.
// It uses the random keys `key` and `key + 1`.
LS_INLINE ls_vec2 random_place(ls_context *cx, ls_entity entity, uint64_t key, ls_fixed reach) {
    int32_t grains = reach / ARENA_GRAIN;
    return ls_vec2_of(ls_random_between(cx, entity, key, -grains, grains) * ARENA_GRAIN,
                      ls_random_between(cx, entity, key + 1, -grains, grains) * ARENA_GRAIN);
}

// Angles in the state are 256ths of a turn.
LS_INLINE ls_vec2 along(uint8_t angle, ls_fixed length) {
    return ls_vec2_scale(ls_vec2_from_angle(angle * 256), length);
}

void arena_join(ls_context *cx, ls_player player);
void arena_leave(ls_context *cx, ls_player player);
void arena_shoot(ls_context *cx, ls_entity shooter, uint8_t side, ls_vec2 from, uint8_t angle);
// The hit that destroys the hull, or NULL if it holds.
const Hit *arena_take_hits(ls_context *cx, Hull *hull, ls_vec2 at, Hit_inbox hits);
void arena_drop(ls_context *cx, ls_vec2 at, uint8_t kind, uint32_t ticks);

// ships.c
LS_DECLARE_SYSTEM(fly);
LS_DECLARE_SYSTEM(fire);
LS_DECLARE_SYSTEM(damage_ships);
LS_DECLARE_SYSTEM(collect_bounties);
LS_DECLARE_SYSTEM(respawn);
// drones.c
LS_DECLARE_SYSTEM(launch_drones);
LS_DECLARE_SYSTEM(steer_drones);
LS_DECLARE_SYSTEM(damage_drones);
// combat.c
LS_DECLARE_SYSTEM(drift);
LS_DECLARE_SYSTEM(strike);
LS_DECLARE_SYSTEM(collide);
LS_DECLARE_SYSTEM(expire);
// pickups.c
LS_DECLARE_SYSTEM(scatter_pickups);
LS_DECLARE_SYSTEM(claim_pickups);
LS_DECLARE_SYSTEM(award_pickups);
LS_DECLARE_SYSTEM(use_pickups);

#endif
