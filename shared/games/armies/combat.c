// Weapons send blows as events, so any number of threads may strike one unit at once.
#include "armies.h"

enum { FULL_HP = 100, PULSE_TICKS = 10, BURN_TICKS = 40 };

static bool is_enemy(const Crowd_hit *other, const void *team) {
    return other->team != *(const uint8_t *)team;
}

Crowd_hit armies_nearest_enemy(ls_context *cx, ls_vec2 at, ls_fixed radius, uint8_t team) {
    return LS_NEAREST(cx, Crowd, at.x, at.y, radius, is_enemy, &team);
}

// Whether the enemy holds a cell that a shot of this reach could land in.
static bool enemy_in_range(const Presence *presence, const Map *map, ls_vec2 at, ls_fixed reach,
                           uint8_t team) {
    ls_fixed edge = span_of(map, GRID, -1);
    ls_vec2 low = ls_vec2_sub(at, ls_vec2_of(reach, reach));
    ls_vec2 high = ls_vec2_add(at, ls_vec2_of(reach, reach));
    uint32_t first = cell_at(map, ls_vec2_of(ls_max32(low.x, 0), ls_max32(low.y, 0)));
    uint32_t last = cell_at(map, ls_vec2_of(ls_min32(high.x, edge), ls_min32(high.y, edge)));
    uint64_t held = 0;
    for (uint32_t row = first / GRID; row <= last / GRID; row++)
        held |= presence->rows[(1U - team % TEAMS) * GRID + row];
    return held & UINT64_MAX << first % GRID & UINT64_MAX >> (GRID - 1 - last % GRID);
}

// Searching for the nearest enemy is costly, so only a unit that is likely to find one searches.
// For a hand weapon the sweep has already found whether one is in reach. For a bow, the unit asks
// whether the enemy holds any cell in range.
LS_SYSTEM(fight, (write, Weapon, weapon), (read, Unit, unit), (read, Position, position),
          (swept, Contact, contact), (read_singleton, Presence, presence),
          (read_singleton, Map, map), (near, Crowd), (send, Blow)) {
    const weapon_table *table = cx->batch->methods;
    if (weapon->reload) {
        weapon->reload--;
        return;
    }
    if (table->reach <= MELEE_REACH && !contact->enemies)
        return;
    // A random delay keeps a whole regiment from striking in the same tick.
    weapon->reload = (uint8_t)(table->reload_ticks + ls_random_below(cx, self, 0, 8));
    if (!enemy_in_range(presence, map, position->at, table->reach, unit->team))
        return;
    Crowd_hit enemy = armies_nearest_enemy(cx, position->at, table->reach, unit->team);
    if (enemy.entity)
        ls_send(cx, enemy.entity,
                LS_VALUE(Blow, table->damage, table->ignites && !ls_random_below(cx, self, 1, 4)));
}

// Runs for each effect that a unit has, and removes those that are over. Burns never kill.
LS_RETAIN(apply_effects, (write, Effect, effect), (write, Health, health)) {
    if (effect->ticks_left % PULSE_TICKS == 0)
        health->hp = (int16_t)ls_clamp32(health->hp + effect->hp_per_pulse, 1, FULL_HP);
    return --effect->ticks_left > 0;
}

LS_SYSTEM(suffer, (receive, Blow, blows), (write, Health, health)) {
    bool ignited = false;
    for (uint32_t i = 0; i < blows.count; i++) {
        health->hp = (int16_t)ls_max32(health->hp - blows.items[i].damage, 0);
        ignited |= blows.items[i].ignites;
    }
    if (health->hp == 0)
        ls_destroy(cx, self);
    else if (ignited)
        ls_add(cx, self, LS_VALUE(Burning, {.ticks_left = BURN_TICKS, .hp_per_pulse = -4}));
}
