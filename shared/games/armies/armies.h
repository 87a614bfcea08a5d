// Armies' data. Players see the map, their own team, and the enemies that their team can see.
// A state may come from anyone's recording, so each index that is read from it is bounded at its
// use.
#ifndef LS_GAMES_ARMIES_H
#define LS_GAMES_ARMIES_H

#include "grid.h"

enum { TEAMS = 2, SIGHT_CELLS = 7, MAX_SELECTION = 1024 };
enum { SWORDSMAN, ARCHER, LANCER };

// `units` counts both armies, and is read once, at the start.
LS_SETTINGS(Muster, (u32, units, LS_RANGE(2, 1000000), LS_DEFAULT(2000)));

// ---- Orders. Each acts only on the sender's team, which is their seat number modulo TEAMS.

// The units go to a place and hold it.
LS_ORDER(Move, (list(entity, MAX_SELECTION), units, LS_HINT("selection")),
         (vec2, to, LS_HINT("click button=right")));
// The units seek out the enemy again, as those without an order do.
LS_ORDER(Attack, (list(entity, MAX_SELECTION), units, LS_HINT("selection keys=f")));
// Units near a cell gather there for a while, and heal.
LS_ORDER(Rally, (u8, column, LS_RANGE(0, GRID - 1), LS_HINT("click_x cell keys=r")),
         (u8, row, LS_RANGE(0, GRID - 1), LS_HINT("click_y cell")));

// ---- Units.

LS_COMPONENT(Position, (vec2, at, LS_STEP(LS_FIXED(1.0 / 16)), LS_HINT("position")),
             (u16, cell, LS_SERVER_ONLY));
LS_COMPONENT(Unit, (u8, team, LS_HINT("team")),
             (u8, kind, LS_HINT("look shape=circle,diamond,square size=0.38,0.46,0.36")));
LS_COMPONENT(Health, (i16, hp, LS_DEFAULT(100), LS_HINT("health")));
LS_COMPONENT(Visibility, (u8, teams, LS_SEEN_BY));
LS_COMPONENT_WITH(Motion, LS_HIDDEN, (vec2, velocity), (vec2, wanted));
// Which route the unit follows. Once that route has another revision, the unit's order is over.
// A reserve stands still until its tick comes, or an order does.
LS_COMPONENT_WITH(Course, LS_HIDDEN, (u32, revision), (u8, route), (u16, in_reserve_until));

// One system fights with every weapon, and gets that weapon's table once for a batch.
typedef struct weapon_table {
    ls_fixed reach;
    uint8_t damage, reload_ticks;
    bool ignites;
} weapon_table;

static const weapon_table sword_table = {LS_FIXED(2), 40, 9, false};
static const weapon_table bow_table = {LS_FIXED(8), 25, 22, true};
static const weapon_table lance_table = {LS_FIXED(2), 70, 24, false};

LS_TRAIT(Weapon, (u8, reload));
LS_COMPONENT_WITH(Sword, LS_HIDDEN, (nested(Weapon), weapon, LS_METHODS(&sword_table)));
LS_COMPONENT_WITH(Bow, LS_HIDDEN, (nested(Weapon), weapon, LS_METHODS(&bow_table)));
LS_COMPONENT_WITH(Lance, LS_HIDDEN, (nested(Weapon), weapon, LS_METHODS(&lance_table)));

// Something that changes a unit's health for a time. A unit may have several.
LS_TRAIT(Effect, (u8, ticks_left), (i8, hp_per_pulse));
LS_COMPONENT_WITH(Burning, LS_HIDDEN, (nested(Effect), effect));
LS_COMPONENT_WITH(Inspired, LS_HIDDEN, (nested(Effect), effect));

LS_EVENT(Blow, (u8, damage), (bool, ignites));
LS_EVENT(Command, (u32, revision), (u8, route), (bool, inspires));

// ---- Neighbours.

enum { COARSE_BITS = 8 };
#define MELEE_REACH LS_FIXED(2)

LS_INDEX(Crowd, (place, Position, at.x, at.y), (cell, MELEE_REACH), (coarse, COARSE_BITS),
         (carry, Unit, team), (sort_rows, 16));

// The sweep's result for one unit, summed over its neighbours within MELEE_REACH.
LS_STRUCT(Contact, (i32, push_x), (i32, push_y), (i32, enemies));

// ---- Routes. Number t leads team t to the nearest enemy; the rest are for the players' orders.

enum { ROUTES_PER_TEAM = 12, ROUTES = TEAMS + TEAMS * ROUTES_PER_TEAM };

LS_STRUCT(Route, (vec2, goal), (u32, units), (fixed, camp_radius), (u64, ends_at), // 0 for never.
          (u32, revision), // Rises whenever the goal changes.
          (u32, solved),   // The revision that its flow field is for.
          (u64, ask_at));  // The job is not given it again before this tick.

LS_SINGLETON_WITH(Routes, LS_HIDDEN, (array(nested(Route), ROUTES), all),
                  (array(u8, TEAMS), latest), (array(u64, TEAMS), next_rally_at));
// This is separate from Routes because it is large and seldom written, and so seldom hashed again.
LS_SINGLETON_WITH(Flows, LS_HIDDEN, (array(nested(FlowField), ROUTES), of_route));

// ---- Fog of war, and the score.

// The cells that have units in them: GRID rows for each team.
LS_SINGLETON_WITH(Presence, LS_HIDDEN, (array(u64, TEAMS *GRID), rows, LS_OR));
LS_SINGLETON_WITH(Sight, LS_HIDDEN, (array(nested(CellSet), TEAMS), of_team));
LS_SINGLETON(Strength, (array(u32, TEAMS), units, LS_SUM, LS_HINT("score by=team")));

// The larger army, or -1 for a draw.
LS_RESULT(Victory, (i8, team, LS_HINT("winner by=team")),
          (array(u32, TEAMS), survivors, LS_HINT("score by=team")));

LS_INLINE CellSet cells_held(const Presence *presence, size_t team) {
    CellSet held;
    memcpy(held.rows, &presence->rows[team * GRID], sizeof held.rows);
    return held;
}

// The nearest unit within `radius` that is not of `team`. Needs (near, Crowd).
Crowd_hit armies_nearest_enemy(ls_context *cx, ls_vec2 at, ls_fixed radius, uint8_t team);
void armies_deploy(ls_context *cx);
// Fills `field` with the cheapest ways to any of `goals`. `scratch` has FLOW_SCRATCH_BYTES.
void armies_solve_flow(const uint8_t *ground, const CellSet *goals, void *scratch,
                       FlowField *field);
enum { FLOW_SCRATCH_BYTES = 8 * CELLS };

// orders.c
LS_DECLARE_SYSTEM(take_orders);
LS_DECLARE_SYSTEM(obey);
// paths.c
LS_DECLARE_SYSTEM(review_routes);
LS_DECLARE_SYSTEM(find_paths);
// movement.c
LS_DECLARE_SYSTEM(jostle);
LS_DECLARE_SYSTEM(navigate);
LS_DECLARE_SYSTEM(accelerate);
LS_DECLARE_SYSTEM(march);
// combat.c
LS_DECLARE_SYSTEM(fight);
LS_DECLARE_SYSTEM(suffer);
LS_DECLARE_SYSTEM(apply_effects);
// fog.c
LS_DECLARE_SYSTEM(take_census);
LS_DECLARE_SYSTEM(look_around);
LS_DECLARE_SYSTEM(reveal);

#endif
