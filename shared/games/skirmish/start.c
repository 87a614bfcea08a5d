// Sets up a match from its data. The engine has checked each value, and this file checks that they
// make a game together.
#include "skirmish.h"

// Returns `holds`, and fails the start of the match if it is false.
static bool require(ls_context *cx, bool holds, const char *message) {
    if (!holds)
        ls_fail_tick(cx, message);
    return holds;
}

static bool check_units(ls_context *cx, const Units *units) {
    uint32_t kinds = 0, count = LS_ENUM_COUNT(Kind);
    for (uint32_t i = 0; i < units->rows.count; i++)
        kinds |= 1U << units->rows.items[i].kind;
    return require(cx, units->rows.count == count && kinds == (1U << count) - 1,
                   "the table of units needs one row each for soldier, scout, heavy and minion");
}

static bool check_spawns(ls_context *cx, const Map *map) {
    const ls_scene scene = level(cx, 0);
    uint32_t counts[LS_ENUM_COUNT(Place)][TEAMS] = {{0}};
    for (uint32_t i = 0; i < map->spawns.count; i++) {
        const Spawn *spawn = &map->spawns.items[i];
        counts[spawn->kind][spawn->team]++;
        if (!require(cx, !tile_under(&scene, spawn->at).layers,
                     "a point in the layer `spawns` lies in a wall, in a goal or off the map"))
            return false;
    }
    const uint32_t *heroes = counts[Place_hero], *balls = counts[Place_ball];
    return require(cx, heroes[Team_blue] == HEROES_PER_TEAM && heroes[Team_red] == HEROES_PER_TEAM,
                   "the layer `spawns` needs three points of class `hero` for each `team`") &&
           require(cx, balls[Team_blue] + balls[Team_red] == 1,
                   "the layer `spawns` needs one point of class `ball`");
}

// The middle of all tiles of one kind.
static bool find_goal(ls_context *cx, const Map *map, uint8_t tile, ls_vec2 *middle) {
    const ls_tilemap tiles = level(cx, 0).map;
    int64_t x = 0, y = 0, count = 0;
    for (uint32_t i = 0; i < map->tiles.count; i++)
        if (map->tiles.items[i] == tile) {
            ls_vec2 at =
                ls_tile_centre(&tiles, (int32_t)(i % map->width), (int32_t)(i / map->width));
            x += at.x, y += at.y, count++;
        }
    if (count)
        *middle = ls_vec2_of((ls_fixed)(x / count), (ls_fixed)(y / count));
    return require(cx, count > 0,
                   "the map needs tiles of class `blue_goal` and of class `red_goal`");
}

void skirmish_start(ls_context *cx) {
    const Map *map = LS_READ_SINGLETON(cx, Map);
    Pitch pitch = {0};
    if (!require(cx, map->tiles.count == (uint32_t)map->width * map->height,
                 "the map needs `width` times `height` tiles") ||
        !check_units(cx, LS_READ_SINGLETON(cx, Units)) || !check_spawns(cx, map) ||
        !find_goal(cx, map, Tile_blue_goal, &pitch.goals[Team_blue]) ||
        !find_goal(cx, map, Tile_red_goal, &pitch.goals[Team_red]))
        return;
    // Each team starts with one hero of each kind.
    uint8_t next_kind[TEAMS] = {Kind_soldier, Kind_soldier};
    for (uint32_t i = 0; i < map->spawns.count; i++) {
        const Spawn *spawn = &map->spawns.items[i];
        if (spawn->kind == Place_hero)
            skirmish_spawn_hero(cx, spawn, next_kind[spawn->team]++);
        if (spawn->kind == Place_ball) {
            pitch.centre = spawn->at;
            pitch.ball = skirmish_spawn_ball(cx, spawn->at);
        }
    }
    ls_set_singleton(cx, LS_VALUE_AT(Pitch, &pitch));
}
