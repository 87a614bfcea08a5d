// Pickups. Ships claim what they touch and the pickup chooses, so two never share one.
#include "arena.h"

enum { GEM_POINTS = 5, REPAIR_HP = 40, POWER_TICKS = 10 * TICKS_PER_SECOND, SCATTER_PER_TICK = 32 };
#define GRAB_RADIUS LS_FIXED(1.6)

void arena_drop(ls_context *cx, ls_vec2 at, uint8_t kind, uint32_t ticks) {
    LS_SPAWN(cx, LS_VALUE(Pickup, kind), LS_VALUE(Position, at),
             LS_VALUE(Lifetime, cx->tick + ticks));
}

LS_TASK(scatter_pickups, (read_singleton, Rules, rules)) {
    static const uint8_t rare[] = {REPAIR, REPAIR, SPREAD, RAPID};
    int32_t missing = rules->pickups - (int32_t)ls_count(cx, LS_TYPE(Pickup));
    for (int32_t i = 0; i < ls_min32(missing, SCATTER_PER_TICK); i++) {
        uint64_t key = UINT64_C(4) * (uint32_t)i;
        uint32_t roll = ls_random_below(cx, LS_NO_ENTITY, key + 2, 40);
        uint32_t ticks = 900 + ls_random_below(cx, LS_NO_ENTITY, key + 3, 1800);
        arena_drop(cx, random_place(cx, LS_NO_ENTITY, key, ARENA_REACH - LS_FIXED_ONE),
                   roll < sizeof rare ? rare[roll] : GEM, ticks);
    }
}

LS_SYSTEM(claim_pickups, (with, Ship), (without, Wreck), (read, Position, position), (near, Loot),
          (send, Claim)) {
    LS_FOR_EACH_NEAR(cx, Loot, pickup, position->at.x, position->at.y, GRAB_RADIUS)
        ls_send(cx, pickup.entity, LS_VALUE(Claim, self));
}

// Picks one claim at random, since the first claim would always be the same ship's.
LS_SYSTEM(award_pickups, (receive, Claim, claims), (read, Pickup, pickup), (send, Gift)) {
    const Claim *winner = &claims.items[ls_random_below(cx, self, 0, claims.count)];
    ls_send(cx, winner->by, LS_VALUE(Gift, pickup->kind));
    ls_destroy(cx, self);
}

LS_SYSTEM(use_pickups, (receive, Gift, gifts), (write, Ship, ship), (write, Hull, hull),
          (write, Gun, gun), (write_singleton, Tally, tally)) {
    tally->pickups += gifts.count;
    for (uint32_t i = 0; i < gifts.count; i++)
        switch (gifts.items[i].kind) {
        case REPAIR:
            hull->hp = (int16_t)ls_min32(hull->hp + REPAIR_HP, hull->full);
            break;
        case SPREAD:
            gun->spread_until = cx->tick + POWER_TICKS;
            break;
        case RAPID:
            gun->rapid_until = cx->tick + POWER_TICKS;
            break;
        default:
            ship->score += GEM_POINTS;
        }
}
