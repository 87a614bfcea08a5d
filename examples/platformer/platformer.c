// A race to the flag, over a Tiled map. It shows data files, the 2D kit's mover with gravity and
// one-way ledges, and prediction. Lengths are in tiles, and y points down, as it does in Tiled.
#include "default_data.h"

#include <lockstep/kit.h>

#define TICK_RATE 60
#define HALF_SIZE LS_FIXED(0.4) // Of a runner.

// ---- The data: data/level.tmj and data/tuning.csv.

LS_ENUM(Tile, air, rock, ledge, spikes);
LS_ENUM(Kind, coin, flag);
LS_STRUCT(Placed, (enum(Kind), kind), (vec2, at), (vec2, size));
LS_STRUCT(Start, (vec2, at));
LS_DATA(Level, (u16, width),
        (span(enum(Tile)), tiles,
         LS_HINT("terrain square colour=#0f172a,#64748b,#a16207,#ef4444 glyphs=\" #=^\"")),
        (span(nested(Placed)), items), (span(nested(Start)), starts));
// Speeds are in tiles a second. A runner may still jump `grace_ticks` after leaving the ground.
LS_DATA(Tuning, (fixed, run_speed), (fixed, jump_speed), (fixed, fall_speed), (fixed, gravity),
        (u8, grace_ticks));

// ---- The state.

LS_INPUT(Pad, (i8, run, LS_RANGE(-1, 1), LS_HINT("axis less=a,left more=d,right")),
         (bool, jump, LS_HINT("button keys=space,w,up")));
LS_COMPONENT(Position, (vec2, at, LS_HINT("position")), (u8, respawns, LS_HINT("jump")));
LS_COMPONENT(Runner, (u8, seat, LS_OWNER, LS_HINT("team shape=square size=0.4")),
             (fixed, fall), // In tiles a tick.
             (u8, grace), (bool, held_jump));
LS_COMPONENT(Purse, (u16, coins, LS_HINT("score")));
LS_COMPONENT(Item, (enum(Kind), kind,
                    LS_HINT("look shape=star,diamond size=0.35,0.8 colour=#facc15,#22c55e")));
LS_EVENT(Touch, (enum(Kind), kind));
LS_PREDICTED_NOTICE(Jumped, (entity, runner, LS_KEY), (vec2, at, LS_HINT("position size=0.5")));
LS_SINGLETON(Race, (i8, winner, LS_DEFAULT(-1)));
LS_RESULT(Outcome, (i8, winner, LS_HINT("winner")));

// Each kind of tile is on the layer of its own number, so a scene can have just one of them.
static const ls_tile_kind KINDS[] = {[Tile_rock] = {.layers = LS_LAYER(Tile_rock)},
                                     [Tile_ledge] = {.layers = LS_LAYER(Tile_ledge)},
                                     [Tile_spikes] = {.layers = LS_LAYER(Tile_spikes)}};

static ls_scene scene_of(const Level *level, int tile) {
    ls_scene scene = {.ignores = ~LS_LAYER(tile)};
    scene.map = LS_TILEMAP(level->tiles.items, level->tiles.count, level->width, LS_FIXED(1));
    scene.map.kinds = KINDS;
    scene.map.kind_count = LS_ENUM_COUNT(Tile);
    return scene;
}

static ls_vec2 start_of(const Level *level, ls_player seat) {
    return level->starts.items[seat % level->starts.count].at;
}

// ---- Hooks.

static void start(ls_context *cx) {
    const Level *level = LS_READ_SINGLETON(cx, Level);
    if (!level->starts.count)
        ls_fail_tick(cx, "the map's layer `starts` needs a point");
    for (uint32_t i = 0; i < level->items.count; i++) {
        const Placed *item = &level->items.items[i];
        ls_vec2 half = ls_vec2_scale(item->size, LS_FIXED(0.5));
        LS_SPAWN(cx, LS_VALUE(Position, .at = ls_vec2_add(item->at, half)),
                 LS_VALUE(Item, item->kind),
                 LS_VALUE(ls_collider, .shape = ls_box(half.x, half.y)));
    }
}

static void join(ls_context *cx, ls_player player) {
    LS_SPAWN(cx, LS_VALUE(Position, .at = start_of(LS_READ_SINGLETON(cx, Level), player)),
             LS_VALUE(Runner, .seat = player), LS_DEFAULTS(Purse),
             LS_VALUE(ls_collider, .shape = ls_box(HALF_SIZE, HALF_SIZE)));
}

LS_QUERY(all_runners, (read, Runner, runner));

static void leave(ls_context *cx, ls_player player) {
    LS_FOR_EACH_BATCH(cx, all_runners, rows) {
        for (uint32_t i = 0; i < rows.count; i++)
            if (rows.runner.seat[i] == player)
                ls_destroy(cx, rows.entities[i]);
    }
}

static void finish(ls_context *cx, void *result) {
    *(Outcome *)result = (Outcome){LS_READ_SINGLETON(cx, Race)->winner};
}

// ---- Systems.

// A ledge stops only feet that come down onto it, so the mover ignores ledges, and the soles are
// cast down afterwards. Soles that start inside a ledge get a hit with a depth.
static bool land_on_ledge(const Level *level, ls_fixed from_y, ls_vec2 *at) {
    const ls_scene ledges = scene_of(level, Tile_ledge);
    const ls_convex soles =
        ls_capsule(ls_vec2_of(-HALF_SIZE, HALF_SIZE), ls_vec2_of(HALF_SIZE, HALF_SIZE), 0);
    const ls_hit hit = ls_shape_cast(&ledges, &soles, ls_vec2_of(at->x, from_y), *at);
    if (!hit.kind || hit.depth)
        return false;
    *at = hit.at;
    return true;
}

LS_SYSTEM(run, (write, Runner, runner), (write, Position, position), (read, ls_collider, collider),
          (read_singleton, Level, level), (read_singleton, Tuning, tuning), (send, Jumped),
          (predicted)) {
    const Pad *pad = LS_INPUT_OF(cx, Pad, runner->seat);
    runner->fall = ls_min32(runner->fall + tuning->gravity / TICK_RATE / TICK_RATE,
                            tuning->fall_speed / TICK_RATE);
    if (pad->jump && !runner->held_jump && runner->grace) {
        runner->fall = -(tuning->jump_speed / TICK_RATE);
        runner->grace = 0;
        ls_notify(cx, LS_VALUE(Jumped, self, position->at));
    }
    runner->held_jump = pad->jump;

    const ls_scene rocks = scene_of(level, Tile_rock);
    const ls_vec2 motion = {pad->run * (tuning->run_speed / TICK_RATE), runner->fall};
    ls_moved moved = ls_move(&rocks, &collider->shape, position->at, motion);
    bool on_ground = motion.y > 0 && land_on_ledge(level, position->at.y, &moved.at);
    for (uint32_t i = 0; i < moved.hit_count; i++)
        on_ground |= moved.hits[i].normal.y < 0;
    position->at = moved.at;
    runner->fall = on_ground ? 0 : moved.velocity.y;
    runner->grace = on_ground ? tuning->grace_ticks : (uint8_t)ls_max32(runner->grace - 1, 0);

    const ls_scene spikes = scene_of(level, Tile_spikes);
    if (ls_overlap(&spikes, &collider->shape, position->at).kind) {
        position->at = start_of(level, runner->seat);
        position->respawns++;
        runner->fall = 0;
    }
}

LS_INDEX(Runners, (place, Position, at.x, at.y), (cell, LS_FIXED(1)), (with, Runner),
         (with, ls_collider));

// It is predicted, so a coin vanishes at once. Only the server counts it, in `score`.
LS_SYSTEM(touch, (read, Item, item), (read, Position, position), (read, ls_collider, collider),
          (near, Runners), (lookup, ls_collider), (send, Touch), (predicted)) {
    ls_scene scene = {0};
    LS_SCENE_USE_INDEX(&scene, cx, Runners);
    const ls_hit hit = ls_overlap(&scene, &collider->shape, position->at);
    if (!hit.kind)
        return;
    ls_send(cx, hit.entity, LS_VALUE(Touch, item->kind));
    if (item->kind == Kind_coin)
        ls_destroy(cx, self);
}

LS_SYSTEM(score, (read, Runner, runner), (write, Purse, purse), (receive, Touch, touches),
          (write_singleton, Race, race)) {
    for (uint32_t i = 0; i < touches.count; i++) {
        if (touches.items[i].kind == Kind_coin) {
            purse->coins++;
        } else {
            race->winner = (int8_t)runner->seat;
            ls_end_match(cx);
        }
    }
}

// clang-format off
LS_GAME(.name = "platformer",
        .rules_version = 1,
        .tick_rate_hz = TICK_RATE,
        .hints = "view=14 follow help=\"A and D run, and Space jumps. Reach the green flag.\"",
        .start = start,
        .join = join,
        .leave = leave,
        .finish = finish,
        .default_data = default_data,
        LS_TYPES(Pad, Outcome),
        LS_SYSTEMS(run, Runners, touch, score));
// clang-format on
