// Turns the players' orders into routes, and into a Command for each unit. An order is outside
// data: it may name anything, so each unit and place is checked here.
#include "armies.h"

enum { RALLY_CELLS = 4, RALLY_TICKS = 120, TICKS_BETWEEN_RALLIES = 90 };

static uint8_t team_of(ls_context *cx, ls_player player) {
    return ls_seat_of(cx, player)->team % TEAMS;
}

static bool is_own_unit(ls_context *cx, ls_entity entity, uint8_t team) {
    Unit unit;
    return LS_GET(cx, entity, Unit, &unit) && unit.team == team;
}

// A team's routes are a ring, so a new goal ends its oldest order. A long selection arrives as
// several orders with one goal, which share a route.
static Command route_to(Routes *routes, uint8_t team, ls_vec2 goal, uint64_t ends_at) {
    uint8_t first = (uint8_t)(TEAMS + team * ROUTES_PER_TEAM);
    Route *route = &routes->all[first + routes->latest[team] % ROUTES_PER_TEAM];
    if (route->goal.x != goal.x || route->goal.y != goal.y || route->ends_at != ends_at) {
        routes->latest[team] = (uint8_t)((routes->latest[team] + 1) % ROUTES_PER_TEAM);
        route = &routes->all[first + routes->latest[team]];
        *route = (Route){.goal = goal, .ends_at = ends_at, .revision = route->revision + 1};
    }
    return (Command){.revision = route->revision, .route = (uint8_t)(route - routes->all)};
}

// The camp round the goal grows to give each unit about a square metre.
static void enlist(ls_context *cx, Routes *routes, ls_entity unit, Command command) {
    Route *route = &routes->all[command.route];
    route->units++;
    route->camp_radius = (ls_fixed)(ls_isqrt32(route->units) * (uint32_t)LS_FIXED(0.6));
    ls_send(cx, unit, (ls_value){LS_TYPE(Command), &command});
}

static void move(ls_context *cx, Routes *routes, const Map *map, const Move *order, uint8_t team) {
    ls_fixed least = map->cell_size, most = span_of(map, GRID - 1, -1);
    ls_vec2 goal = {ls_clamp32(order->to.x, least, most), ls_clamp32(order->to.y, least, most)};
    for (uint32_t i = 0; i < order->units.count; i++)
        if (is_own_unit(cx, order->units.items[i], team))
            enlist(cx, routes, order->units.items[i], route_to(routes, team, goal, 0));
}

static void rally(ls_context *cx, Routes *routes, const Map *map, const Rally *order,
                  uint8_t team) {
    if (cx->tick < routes->next_rally_at[team])
        return;
    ls_vec2 goal = centre_of(map, (uint32_t)order->row * GRID + order->column);
    LS_FOR_EACH_NEAR(cx, Crowd, unit, goal.x, goal.y, span_of(map, RALLY_CELLS, 0))
        if (unit.team == team) {
            Command command = route_to(routes, team, goal, cx->tick + RALLY_TICKS);
            command.inspires = true;
            enlist(cx, routes, unit.entity, command);
            routes->next_rally_at[team] = cx->tick + TICKS_BETWEEN_RALLIES;
        }
}

// Where one tick has several orders for a unit, a Move beats an Attack, which beats a Rally.
LS_TASK(take_orders, (write_singleton, Routes, routes), (read_singleton, Map, map), (lookup, Unit),
        (near, Crowd), (send, Command)) {
    LS_FOR_EACH_ORDER(cx, Rally, order, sender)
        rally(cx, routes, map, order, team_of(cx, sender));
    LS_FOR_EACH_ORDER(cx, Attack, order, sender)
        for (uint32_t i = 0; i < order->units.count; i++)
            if (is_own_unit(cx, order->units.items[i], team_of(cx, sender)))
                ls_send(cx, order->units.items[i], LS_VALUE(Command, .route = team_of(cx, sender)));
    LS_FOR_EACH_ORDER(cx, Move, order, sender)
        move(cx, routes, map, order, team_of(cx, sender));
}

LS_SYSTEM(obey, (receive, Command, commands), (write, Course, course)) {
    const Command *last = &commands.items[commands.count - 1];
    *course = (Course){.revision = last->revision, .route = last->route};
    if (last->inspires)
        ls_add(cx, self, LS_VALUE(Inspired, {.ticks_left = RALLY_TICKS, .hp_per_pulse = 3}));
}
