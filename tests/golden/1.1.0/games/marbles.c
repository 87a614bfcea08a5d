#include "marbles.h"

#define REACH LS_FIXED(0.5)
#define RADIUS LS_FIXED(0.3)

enum { GLASS = 1 };

static const ls_tile_kind KINDS[] = {{0, 1}, {0, 4}, {LS_LAYER(GLASS), 0}, {LS_ALL_LAYERS, 0}};

static ls_scene map_of(const Ground *ground) {
    ls_scene scene = {.map = LS_TILEMAP(ground->tiles, TILES, SIDE, LS_FIXED(1.25))};
    scene.map.origin = ls_vec2_of(LS_FIXED(-20), LS_FIXED(-20));
    scene.map.kinds = KINDS, scene.map.kind_count = 4;
    return scene;
}

static ls_scene walls_of(const Level *level) {
    ls_scene scene = map_of(&level->ground);
    scene.obstacles = level->pillars.items, scene.obstacle_count = level->pillars.count;
    return scene;
}

static ls_vec2 random_place(ls_context *cx, ls_entity entity, uint32_t key) {
    return ls_vec2_of(ls_random_between(cx, entity, 2 * key, LS_FIXED(-19), LS_FIXED(19)),
                      ls_random_between(cx, entity, 2 * key + 1, LS_FIXED(-19), LS_FIXED(19)));
}

static ls_convex shape_of(uint32_t number, ls_fixed size) {
    const ls_vec2 corners[] = {{size, 0}, {-size, size / 2}, {-size / 2, -size}};
    const ls_convex shapes[] = {ls_circle(size), ls_box(size, size / 2), ls_polygon(corners, 3),
                                ls_capsule(corners[0], corners[1], size / 3)};
    return ls_rotated(&shapes[number % 4], (ls_fixed)number * LS_DEGREES(15));
}

static void start(ls_context *cx) {
    Level *level = LS_WRITE_SINGLETON(cx, Level);
    for (uint32_t i = 0; i < TILES; i++)
        level->ground.tiles[i] = (uint8_t)ls_max32((int32_t)ls_random_below(cx, 1, i, 16) - 12, 0);
    for (uint32_t i = 0; i < PILLARS; i++)
        LS_APPEND(level->pillars,
                  (ls_obstacle){.at = random_place(cx, 2, i), .shape = shape_of(i, LS_FIXED(1.5))});
    for (uint32_t i = 0; i < LS_READ_SINGLETON(cx, Setup)->marbles; i++) {
        ls_entity marble = LS_SPAWN(
            cx, LS_VALUE(Position, random_place(cx, 3, i)), LS_DEFAULTS(Fog), LS_DEFAULTS(Tally),
            LS_VALUE(ls_collider, .shape = shape_of(i % 8 < 4 ? i : 0, RADIUS), .layer = 2),
            LS_VALUE(ls_body, .mass = LS_FIXED(0.5) * (ls_fixed)(1 + i % 5), .reports = true,
                     .bounce = LS_FIXED(0.3) * (ls_fixed)(i % 3), .friction = LS_FIXED(0.2),
                     .drag = LS_FIXED(0.1)));
        if (i < WATCHERS)
            ls_add(cx, marble, LS_DEFAULTS(Route));
    }
}

LS_TASK(find_flow, (read_singleton, Level, level), (write_singleton, Flow, flow)) {
    if (cx->tick % 100 != 1)
        return;
    const ls_scene scene = map_of(&level->ground);
    const ls_vec2 goals[] = {random_place(cx, 0, 0), random_place(cx, 0, 1),
                             random_place(cx, 0, 2)};
    const size_t bytes = LS_PATH_SCRATCH_BYTES(TILES);
    ls_find_flow(&scene, RADIUS, goals, 3, ls_scratch(cx, bytes), bytes, flow->ways);
}

// ---- Paths, as a job.

LS_STRUCT(Errand, (entity, marble), (vec2, from), (vec2, to));
LS_STRUCT(Answer, (list(vec2, 4), points));
LS_QUERY(walkers, (read, Route, route), (read, Position, position));

static void extract(ls_context *cx) {
    if (cx->tick % 20 != 1)
        return;
    *LS_JOB_SHARED(cx, Ground) = LS_READ_SINGLETON(cx, Level)->ground;
    LS_FOR_EACH(cx, walkers, marble) {
        Position position = {0};
        LS_GET(cx, marble, Position, &position);
        *LS_JOB_ITEM(cx, Errand) = (Errand){marble, position.at, random_place(cx, marble, 0)};
    }
}

static void execute(const ls_chunk *chunk) {
    const ls_scene scene = map_of(chunk->shared);
    const Errand *errand = chunk->items;
    Answer *answer = chunk->results;
    const ls_path_request request = {.from = errand->from, .to = errand->to, .radius = RADIUS};
    answer->points.count = ls_find_path(&scene, &request, chunk->scratch,
                                        LS_PATH_SCRATCH_BYTES(TILES), answer->points.items, 4)
                               .count;
}

static void merge(ls_context *cx, const ls_chunk *chunk) {
    Route route;
    memcpy(&route, chunk->results, sizeof route);
    LS_PUT(cx, ((const Errand *)chunk->items)->marble, Route, &route);
}

static const ls_job routing = {.item = LS_TYPE(Errand),
                               .shared = LS_TYPE(Ground),
                               .result = LS_TYPE(Answer),
                               .extract = extract,
                               .execute = execute,
                               .merge = merge,
                               .chunk_items = 1,
                               .scratch_bytes = LS_PATH_SCRATCH_BYTES(TILES)};
LS_JOB(find_paths, &routing, (read_singleton, Level), (lookup, Position), (modify, Route));

// ---- Moving.

static void head_for(ls_body *body, ls_vec2 from, ls_vec2 to) {
    ls_vec2 direction = ls_vec2_normalise(ls_vec2_sub(to, from));
    body->velocity = ls_vec2_add(body->velocity, ls_vec2_scale(direction, LS_FIXED(0.03)));
}

LS_SYSTEM(follow_flow, (read, Position, position), (write, ls_body, body), (without, Route),
          (read_singleton, Level, level), (read_singleton, Flow, flow)) {
    const ls_scene scene = map_of(&level->ground);
    ls_vec2 next;
    if (ls_follow_flow(&scene.map, RADIUS, flow->ways, position->at, &next))
        head_for(body, position->at, next);
}

LS_SYSTEM(follow_path, (read, Position, position), (write, ls_body, body), (write, Route, route)) {
    if (route->points.count && ls_vec2_distance(position->at, route->points.items[0]) < RADIUS)
        LS_REMOVE_AT(route->points, 0);
    if (route->points.count)
        head_for(body, position->at, route->points.items[0]);
}

LS_PHYSICS(physics, Position, at, REACH, walls_of(level), (group, LS_SIMULATION),
           (read_singleton, Level, level), (batch, 32));

LS_SYSTEM(feel, (receive, ls_contact, contacts), (write, Tally, tally)) {
    for (uint32_t i = 0; i < contacts.count; i++) {
        ++*(contacts.items[i].other ? &tally->bodies : &tally->walls);
        tally->impact += contacts.items[i].speed;
    }
}

// ---- Queries and sight.

LS_INDEX(Colliders, (place, Position, at.x, at.y), (cell, REACH), (with, ls_collider));

LS_SYSTEM(shoot, (read, Position, position), (write, Tally, tally), (with, Route),
          (read_singleton, Level, level), (near, Colliders), (lookup, ls_collider)) {
    ls_scene scene = walls_of(level);
    scene.ignored_entity = self;
    LS_SCENE_USE_INDEX(&scene, cx, Colliders);
    const ls_vec2 target = random_place(cx, self, 0);
    const ls_convex shell = shape_of((uint32_t)(cx->tick % 24), LS_FIXED(0.1));
    const ls_convex blast = ls_circle(LS_FIXED(3));
    const ls_hit ray = ls_ray_cast(&scene, position->at, target);
    ls_hit hits[8];
    tally->shots += ray.kind == LS_HIT_ENTITY;
    tally->neighbours += ls_overlap_all(&scene, &blast, ray.at, hits, 8);
    tally->impact += (int64_t)ray.distance + ls_overlap(&scene, &blast, ray.at).depth +
                     ls_shape_cast(&scene, &shell, position->at, target).distance +
                     ls_move(&scene, &shell, position->at, target).at.x;
}

LS_TASK(look, (lookup, Position), (lookup, Route), (read_singleton, Level, level),
        (write_singleton, Watch, watch)) {
    ls_scene scene = map_of(&level->ground);
    scene.ignores = LS_LAYER(GLASS);
    memset(watch, 0, sizeof *watch);
    LS_FOR_EACH(cx, walkers, marble) {
        Position position = {0};
        LS_GET(cx, marble, Position, &position);
        const ls_observer observer = {position.at, LS_FIXED(8), (ls_fixed)(cx->tick % 256) * 256,
                                      LS_DEGREES(200), (uint8_t)watch->observers.count};
        LS_APPEND(watch->observers, observer);
        ls_field_of_view(&scene, &observer, watch->seen);
    }
}

LS_SYSTEM(reveal, (read, Position, position), (write, Fog, fog), (read_singleton, Level, level),
          (read_singleton, Watch, watch)) {
    ls_scene scene = walls_of(level);
    scene.ignores = LS_LAYER(GLASS);
    fog->teams = (uint8_t)ls_seen_by(&scene, watch->observers.items, watch->observers.count,
                                     position->at, RADIUS);
}

LS_GAME(.name = "marbles", .rules_version = 1, .max_players = WATCHERS, .start = start,
        LS_TYPES(Setup),
        LS_SYSTEMS(find_flow, find_paths, follow_flow, follow_path, LS_PHYSICS_SYSTEMS(physics),
                   feel, Colliders, shoot, look, reveal));
