// Skirmish's data. A player sees the map, the ball, their own team and whatever that team has in
// sight. Lengths are in tiles, and timers are the tick at which something ends.
//
// A state may come from anyone's recording, so each index that is read from it is bounded at its
// use, and its arithmetic wraps.
#ifndef LS_GAMES_SKIRMISH_H
#define LS_GAMES_SKIRMISH_H

#include <lockstep/kit.h>

enum { TICKS_PER_SECOND = 30, TEAMS = 2, HEROES_PER_TEAM = 3, MAX_MINIONS_PER_TEAM = 24 };
enum { REWIND_TICKS = TICKS_PER_SECOND / 2 }; // The most lag that the gun makes up for.
#define MAX_RADIUS LS_FIXED(0.75)
#define BALL_RADIUS LS_FIXED(0.5)
#define KICK_REACH LS_FIXED(0.6) // The widest gap between a hero and a ball that it can kick.
#define WIRE_STEP LS_STEP(LS_FIXED(1.0 / 64))

// ---- Data files.

LS_ENUM(Team, blue, red);
LS_ENUM(Tile, floor, wall, glass, mud, paint, blue_goal, red_goal);
LS_ENUM(Place, hero, minion, ball);

// Where something starts.
LS_STRUCT(Spawn, (enum(Place), kind), (vec2, at), (enum(Team), team));
LS_DATA(Map, (u16, width, LS_RANGE(1, 512)), (u16, height, LS_RANGE(1, 512)),
        (span(enum(Tile)), tiles,
         LS_HINT("terrain square opaque=1 glyphs=\" #=~ ::\" "
                 "colour=#1c3a36,#414f69,#4fa3b8,#4a3f2a,#27504a,#1d6fa5,#b03a3a")),
        (span(nested(Spawn)), spawns));

LS_ENUM(Kind, soldier, scout, heavy, minion);

// One row of the spreadsheet. Speeds are in tiles a second, and waits in seconds.
LS_STRUCT(Stats, (enum(Kind), kind), (i16, health, LS_RANGE(1, 10000)),
          (fixed, radius, LS_RANGE(LS_FIXED(0.1), MAX_RADIUS)),
          (fixed, mass, LS_RANGE(LS_FIXED(0.1), LS_FIXED(100))),
          (fixed, speed, LS_RANGE(0, LS_FIXED(15))), (fixed, sight, LS_RANGE(0, LS_FIXED(40))),
          (i16, gun_damage, LS_RANGE(0, 10000)), (fixed, gun_range, LS_RANGE(0, LS_FIXED(40))),
          (fixed, gun_wait, LS_RANGE(0, LS_FIXED(600))),
          (i16, rocket_damage, LS_RANGE(0, 10000), LS_DEFAULT(0)),
          (fixed, rocket_wait, LS_RANGE(0, LS_FIXED(600)), LS_DEFAULT(0)),
          (fixed, dash_wait, LS_RANGE(0, LS_FIXED(600)), LS_DEFAULT(0)),
          (fixed, kick_speed, LS_RANGE(0, LS_FIXED(27)), LS_DEFAULT(0)));
LS_DATA(Units, (span(nested(Stats)), rows));

// ---- What operators and players give.

LS_SETTINGS(Rules, (u8, goals, LS_DEFAULT(5)), (u16, seconds, LS_DEFAULT(240)), // 0 is no limit.
            (u8, minions, LS_RANGE(0, MAX_MINIONS_PER_TEAM), LS_DEFAULT(4)),
            (u8, bot_skill, LS_RANGE(0, 10), LS_DEFAULT(5)));

LS_STRUCT(Loadout, (enum(Kind), hero, LS_RANGE(Kind_soldier, Kind_heavy)));

LS_INPUT(Pad, (i8, move_x, LS_RANGE(-1, 1), LS_HINT("axis less=a,left more=d,right")),
         (i8, move_y, LS_RANGE(-1, 1), LS_HINT("axis less=w,up more=s,down")),
         (u16, aim, LS_HINT("aim per=65536")), (bool, fire, LS_HINT("button keys=mouse,f")),
         (bool, rocket, LS_HINT("button keys=mouse_right,e")),
         (bool, dash, LS_HINT("button keys=shift,r")), (bool, kick, LS_HINT("button keys=space")),
         (fixed, rewind, LS_REWIND(REWIND_TICKS)));

// ---- Entities. Heroes and minions are units. They and the ball are the kit's bodies.

LS_COMPONENT(Position, (vec2, at, WIRE_STEP, LS_HINT("position")), (u8, jumps, LS_HINT("jump")));
LS_COMPONENT(Visibility, (u8, teams, LS_SEEN_BY));

LS_COMPONENT(Unit, (enum(Team), team, LS_HINT("team")),
             (enum(Kind), kind, LS_HINT("look shape=turret,ship,tank,diamond")),
             (fixed, radius, LS_HINT("size")), (fixed, sight, LS_HINT("sight")));
LS_COMPONENT(Health, (i16, hp, LS_HINT("health")), (i16, full, LS_HINT("full_health")),
             (u64, heals_at, LS_SERVER_ONLY));

// What a unit tries to do in this tick. A player's pad or the AI fills it, and the systems that act
// on it do not know which. `move` is at most one long, and `aim` is in turns. `facing` is the aim
// that others see. It has no LS_STEP, since a predicting client is sent this component unrounded.
LS_COMPONENT(Intent, (vec2, move, WIRE_STEP), (u16, aim, LS_OWNER_ONLY),
             (bool, fire, LS_OWNER_ONLY), (bool, rocket, LS_OWNER_ONLY),
             (bool, dash, LS_OWNER_ONLY), (bool, kick, LS_OWNER_ONLY),
             (u8, facing, LS_HINT("heading per=256")));

LS_COMPONENT(Gun, (u64, ready_at, LS_OWNER_ONLY));
LS_COMPONENT(Launcher, (u64, ready_at, LS_OWNER_ONLY, LS_HINT("cooldown name=Rocket")));
LS_COMPONENT(Dash, (u64, ready_at, LS_OWNER_ONLY, LS_HINT("cooldown name=Dash")));
LS_COMPONENT(Kick, (u64, ready_at, LS_OWNER_ONLY));

// The six heroes last for the whole match. `player` is LS_NO_PLAYER while no seat has this one.
LS_COMPONENT(Hero, (u8, player, LS_OWNER), (text(LS_MAX_PLAYER_NAME_BYTES), name, LS_HINT("label")),
             (vec2, home));
// Enabled while the AI plays the hero.
LS_TAG_WITH(Bot, LS_ENABLEABLE);
// A hero that waits to respawn. Its collider is disabled.
LS_COMPONENT(Wreck, (u64, until, LS_HINT("cooldown name=Respawn shape=ring")));
// It names an owner, who is nobody, so that a predicting client draws it in the past as it does
// other players' heroes. One rewind then suits every unit.
LS_COMPONENT(Minion, (u8, player, LS_OWNER, LS_DEFAULT(LS_NO_PLAYER)));

// Where a unit has been, so that a gun can hit it where its player saw it.
LS_STRUCT(Pose, (vec2, at), (u8, jumps));
LS_HISTORY(Past, Pose, REWIND_TICKS);

// Where the AI wants a unit to go, and the next corners on the way there.
LS_COMPONENT_WITH(Route, LS_HIDDEN, (vec2, goal), (list(vec2, 4), corners));
// The enemy that a unit's AI has noticed, and when it may start to shoot at it.
LS_COMPONENT_WITH(Target, LS_HIDDEN, (entity, enemy), (u64, reacts_at));

LS_COMPONENT(Ball, (fixed, radius, LS_HINT("size shape=ball colour=#fef9c3 beacon")));
LS_COMPONENT(Rocket, (enum(Team), team, LS_HINT("team shape=bolt size=0.55")),
             (u16, heading, LS_HINT("heading per=65536")), (entity, shooter, LS_SERVER_ONLY),
             (i16, damage), (u64, until));

// ---- The match.

// What the start hook found in the map. `goals` has the middle of the goal that each team defends.
LS_SINGLETON(Pitch, (entity, ball), (vec2, centre), (array(vec2, TEAMS), goals));
LS_SINGLETON(Score, (array(u16, TEAMS), goals, LS_HINT("score by=team")),
             (array(u16, TEAMS), kills, LS_HINT("score by=team")));
// After a goal, no other counts until the tick of the kickoff.
LS_SINGLETON(Clock, (u32, time, LS_HINT("stat clock")), (u64, kickoff_at));

LS_ENUM(Winner, blue, red, nobody);
LS_RESULT(Outcome, (enum(Winner), winner, LS_HINT("winner by=team none=nobody")),
          (array(u16, TEAMS), goals, LS_HINT("score by=team")),
          (array(u16, TEAMS), kills, LS_HINT("score by=team")));

LS_EVENT(Damage, (entity, by), (i16, amount));
LS_EVENT(Push, (vec2, velocity)); // It is added to the body's own.

LS_PREDICTED_NOTICE(Shot, (vec2, from, LS_HINT("position")),
                    (vec2, to, LS_HINT("line_to size=0.12")), (enum(Team), team, LS_HINT("team")),
                    (u8, teams, LS_SEEN_BY), (entity, by, LS_KEY));
LS_PREDICTED_NOTICE(Blast, (vec2, at, LS_HINT("position colour=#fdba74")),
                    (fixed, radius, LS_HINT("size")), (u8, teams, LS_SEEN_BY));
LS_NOTICE(Kill,
          (text(LS_MAX_PLAYER_NAME_BYTES), killer, LS_HINT("text=\"{killer} shot {victim}\"")),
          (text(LS_MAX_PLAYER_NAME_BYTES), victim));
LS_NOTICE(Goal, (vec2, at, LS_HINT("position size=9")),
          (enum(Team), team, LS_HINT("team headline text=\"{team} scores!\"")));

LS_INDEX(Colliders, (place, Position, at.x, at.y), (cell, LS_FIXED(2)), (with, ls_collider));

// ---- The map as the kit's scenes.

// A goal is a wall to units, and open to the ball. Each team has a layer for its goal and its
// units.
enum { WALLS, GLASS, BALL, GOALS, UNITS = GOALS + TEAMS };
#define BOTH_GOALS (LS_LAYER(GOALS + Team_blue) | LS_LAYER(GOALS + Team_red))

// The map's tiles, without the layers in `ignores`.
LS_INLINE ls_scene level(ls_context *cx, uint32_t ignores) {
    static const ls_tile_kind kinds[LS_ENUM_COUNT(Tile)] = {
        [Tile_wall] = {.layers = LS_LAYER(WALLS)},
        [Tile_glass] = {.layers = LS_LAYER(GLASS)},
        [Tile_mud] = {.cost = 2},
        [Tile_blue_goal] = {.layers = LS_LAYER(GOALS + Team_blue)},
        [Tile_red_goal] = {.layers = LS_LAYER(GOALS + Team_red)}};
    const Map *map = LS_READ_SINGLETON(cx, Map);
    ls_scene scene = {.map =
                          LS_TILEMAP(map->tiles.items, map->tiles.count, map->width, LS_FIXED(1)),
                      .ignores = ignores};
    scene.map.kinds = kinds;
    scene.map.kind_count = LS_ENUM_COUNT(Tile);
    return scene;
}

// What a team's shots can hit. Needs (near, Colliders) and (lookup, ls_collider).
LS_INLINE ls_scene targets_of(ls_context *cx, uint8_t team) {
    ls_scene scene = level(cx, BOTH_GOALS | LS_LAYER(UNITS + team));
    LS_SCENE_USE_INDEX(&scene, cx, Colliders);
    return scene;
}

LS_INLINE ls_tile_kind tile_under(const ls_scene *scene, ls_vec2 at) {
    const ls_tilemap *map = &scene->map;
    return ls_tile_kind_at(map, ls_tile_column(map, at.x), ls_tile_row(map, at.y));
}

// ---- Small helpers.

// The start hook has checked that each kind has a row.
LS_INLINE const Stats *stats_of(ls_context *cx, uint8_t kind) {
    static const Stats none = {0};
    const Units *units = LS_READ_SINGLETON(cx, Units);
    for (uint32_t i = 0; i < units->rows.count; i++)
        if (units->rows.items[i].kind == kind)
            return &units->rows.items[i];
    return &none;
}

// The tick that comes this many seconds from now.
LS_INLINE uint64_t after(const ls_context *cx, ls_fixed seconds) {
    return cx->tick + (uint64_t)ls_fixed_round(seconds * TICKS_PER_SECOND);
}

LS_INLINE ls_fixed per_tick(ls_fixed per_second) { return per_second / TICKS_PER_SECOND; }
LS_INLINE uint8_t team_bit(uint8_t team) { return (uint8_t)(1U << team % TEAMS); }

LS_INLINE ls_vec2 along(uint16_t angle, ls_fixed length) {
    return ls_vec2_scale(ls_vec2_from_angle(angle), length);
}

LS_INLINE ls_vec2 direction(ls_vec2 from, ls_vec2 to) {
    return ls_vec2_normalise(ls_vec2_sub(to, from));
}

// Needs (lookup, Position).
LS_INLINE ls_vec2 position_of(ls_context *cx, ls_entity entity) {
    Position position = {0};
    LS_GET(cx, entity, Position, &position);
    return position.at;
}

// Needs (lookup, ls_body).
LS_INLINE ls_vec2 velocity_of(ls_context *cx, ls_entity entity) {
    ls_body body = {0};
    LS_GET(cx, entity, ls_body, &body);
    return body.velocity;
}

// units.c
ls_entity skirmish_spawn_unit(ls_context *cx, uint8_t team, uint8_t kind, ls_vec2 at);
// Gives a unit the size, the mass and the full health of a kind.
void skirmish_equip(ls_context *cx, ls_entity unit, uint8_t team, uint8_t kind);
LS_DECLARE_SYSTEM(take_damage);
LS_DECLARE_SYSTEM(heal);
// heroes.c
void skirmish_spawn_hero(ls_context *cx, const Spawn *spawn, uint8_t kind);
void skirmish_join(ls_context *cx, ls_player player);
void skirmish_leave(ls_context *cx, ls_player player);
void skirmish_link(ls_context *cx, ls_player player, bool connected);
LS_DECLARE_SYSTEM(respawn);
// movement.c
LS_DECLARE_SYSTEM(read_pads);
LS_DECLARE_SYSTEM(face);
LS_DECLARE_SYSTEM(run);
LS_DECLARE_SYSTEM(dash);
LS_DECLARE_SYSTEM(take_pushes);
// ball.c
ls_entity skirmish_spawn_ball(ls_context *cx, ls_vec2 at);
LS_DECLARE_SYSTEM(kick);
LS_DECLARE_SYSTEM(return_ball);
LS_DECLARE_SYSTEM(score_goals);
// weapons.c
LS_DECLARE_SYSTEM(shoot);
LS_DECLARE_SYSTEM(remember);
LS_DECLARE_SYSTEM(launch_rockets);
LS_DECLARE_SYSTEM(fly_rockets);
LS_DECLARE_SYSTEM(explode_rockets);
// fog.c
LS_DECLARE_SYSTEM(list_observers);
LS_DECLARE_SYSTEM(reveal);
// routes.c
// Writes the first corners of the shortest way for a circle, and returns how many it wrote.
uint32_t skirmish_find_way(ls_context *cx, const ls_scene *scene, const ls_path_request *request,
                           ls_vec2 *corners, uint32_t capacity);
LS_DECLARE_SYSTEM(follow_routes);
// targets.c
LS_DECLARE_SYSTEM(fight);
// minions.c
LS_DECLARE_SYSTEM(send_minions);
LS_DECLARE_SYSTEM(lead_minions);
// bots.c
LS_DECLARE_SYSTEM(plan_attacks);
LS_DECLARE_SYSTEM(play_ball);
// start.c
void skirmish_start(ls_context *cx);

#endif
