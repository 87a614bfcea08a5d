// Units feel their neighbours, choose a direction, and move as far as the ground allows.
#include "armies.h"

enum { SCOUT_TICKS = 16, PERSONAL_SPACE = LS_FIXED(1.1) >> COARSE_BITS };
#define SCOUT_REACH LS_FIXED(8)
#define TOP_SPEED LS_FIXED(0.5) // Well under a cell, so that nobody steps over rock.
#define DIAGONAL LS_FIXED(0.70710678)

// Runs for every pair within reach, sixteen units at a time, so it has no branches.
LS_SWEEP(jostle, Crowd, Contact, MELEE_REACH) {
    int32_t overlap = ls_max32(PERSONAL_SPACE * PERSONAL_SPACE - offset.distance_squared, 0) >> 8;
    result->push_x += offset.x * overlap;
    result->push_y += offset.y * overlap;
    result->enemies += self->team != other->team;
}

static ls_vec2 toward(ls_vec2 from, ls_vec2 to, ls_fixed speed) {
    return ls_vec2_scale(ls_vec2_normalise(ls_vec2_sub(to, from)), speed);
}

static ls_vec2 downstream(uint8_t way, ls_fixed speed) {
    static const ls_vec2 directions[NO_WAY + 1] = {
        {LS_FIXED_ONE, 0},  {DIAGONAL, DIAGONAL},   {0, LS_FIXED_ONE},  {-DIAGONAL, DIAGONAL},
        {-LS_FIXED_ONE, 0}, {-DIAGONAL, -DIAGONAL}, {0, -LS_FIXED_ONE}, {DIAGONAL, -DIAGONAL}};
    return ls_vec2_scale(directions[way < NO_WAY ? way : NO_WAY], speed);
}

// A flow field ends at the enemy's cell, which in a large battle is many metres wide. Within it a
// unit looks about now and then, and meanwhile keeps going.
static ls_vec2 scout(ls_context *cx, ls_entity self, ls_vec2 at, uint8_t team, ls_fixed speed) {
    Crowd_hit enemy = armies_nearest_enemy(cx, at, SCOUT_REACH, team);
    if (enemy.entity)
        return toward(at, ls_vec2_of(enemy.x, enemy.y), speed);
    return downstream((uint8_t)ls_random_below(cx, self, 0, DIRECTIONS), speed);
}

LS_SYSTEM(navigate, (read, Unit, unit), (read, Position, position), (read, Course, course),
          (write, Motion, motion), (read_singleton, Routes, routes), (read_singleton, Flows, flows),
          (read_singleton, Map, map), (near, Crowd)) {
    static const ls_fixed speeds[] = {
        [SWORDSMAN] = LS_FIXED(0.27), [ARCHER] = LS_FIXED(0.25), [LANCER] = LS_FIXED(0.4)};
    size_t cell = position->cell % CELLS, team = unit->team % TEAMS;
    size_t number = course->route < ROUTES ? course->route : 0;
    ls_fixed speed = speeds[ls_min32(unit->kind, LANCER)] >> (map->ground[cell] == FOREST);
    const Route *route = &routes->all[number];
    bool ordered = number >= TEAMS && course->revision == route->revision;
    uint8_t way = flows->of_route[ordered ? number : team].way[cell];

    if (cx->tick < course->in_reserve_until || (!ordered && !routes->all[team].solved))
        return;
    if (ordered &&
        ls_vec2_distance_squared(position->at, route->goal) < ls_fixed_squared(route->camp_radius))
        motion->wanted = ls_vec2_of(0, 0);
    else if (ordered && (route->solved != route->revision || way == ARRIVED))
        motion->wanted = toward(position->at, route->goal, speed);
    else if (way != ARRIVED)
        motion->wanted = downstream(way, speed);
    else if ((cx->tick + ls_entity_index(self)) % SCOUT_TICKS == 0)
        motion->wanted = scout(cx, self, position->at, unit->team, speed);
}

LS_INLINE ls_fixed eased(ls_fixed speed, ls_fixed wanted, int32_t push, bool engaged) {
    uint32_t blend = 3 * (uint32_t)speed + (uint32_t)(engaged ? wanted / 4 : wanted);
    ls_fixed next = (ls_fixed)blend / 4 + push / 8;
    return ls_clamp32(next, -TOP_SPEED, TOP_SPEED);
}

// A unit with an enemy in reach slows to fight.
LS_SIMD_SYSTEM(accelerate, (write, Motion, motion), (swept, Contact, contact)) {
    bool engaged = contact->enemies > 0;
    motion->velocity.x = eased(motion->velocity.x, motion->wanted.x, contact->push_x, engaged);
    motion->velocity.y = eased(motion->velocity.y, motion->wanted.y, contact->push_y, engaged);
}

// One axis at a time where the whole step is blocked, so that units slide along rock.
LS_SYSTEM(march, (write, Position, position), (read, Motion, motion), (read_singleton, Map, map)) {
    ls_vec2 from = position->at, to = ls_vec2_add(from, motion->velocity);
    uint16_t cell = cell_at(map, to);
    if (map->ground[cell] == ROCK) {
        to.x = map->ground[cell_at(map, ls_vec2_of(to.x, from.y))] == ROCK ? from.x : to.x;
        to.y = map->ground[cell_at(map, to)] == ROCK ? from.y : to.y;
        cell = cell_at(map, to);
    }
    *position = (Position){to, cell};
}
