// Paths and flow fields over a scene's tile map. They go round its walls and weigh its costs, and
// know nothing of its obstacles and entities. They need no `cx` and allocate nothing, so a job's
// `execute` may call them.
#ifndef LOCKSTEP_KIT_PATHS_H
#define LOCKSTEP_KIT_PATHS_H

#include <lockstep/detail/kit/path_search.h>

// The scratch memory that a search needs for a map of this many tiles, which is at most 16,777,216.
// It must be aligned to 8 bytes, and may hold anything.
#define LS_PATH_SCRATCH_BYTES(tiles) (LS_PP_BYTES_A_NODE * (tiles))

// `radius` is the unit's. The search gives up after visiting `max_tiles`, unless that is 0. An
// `unsmoothed` path has a point for each tile, starting with the unit's own.
LS_STRUCT(ls_path_request, (vec2, from), (vec2, to), (fixed, radius), (u32, max_tiles),
          (bool, unsmoothed));

typedef enum ls_path_status {
    LS_PATH_NONE,     // The unit does not fit where it starts.
    LS_PATH_FOUND,    // The path leads to the goal, or to the nearest place in its tile that fits.
    LS_PATH_PARTIAL,  // It leads to the visited tile that is nearest to the goal.
    LS_PATH_NO_MEMORY // The scratch memory is too small for the map, or there is no map.
} ls_path_status;

typedef struct ls_path {
    ls_path_status status;
    uint32_t count; // Of the points that were written.
    bool truncated; // There are more points than fit. Search again from the last one.
    uint64_t cost;  // Of the whole path before smoothing. A step across a tile of cost 1 is 65536.
} ls_path;

// Whether the unit can go straight, over tiles that cost no more than `max_cost`.
LS_KIT bool ls_pp_is_clear(const ls_scene *scene, ls_fixed radius, ls_vec2 from, ls_vec2 to,
                           uint32_t max_cost) {
    const ls_convex shape = ls_circle(ls_max32(radius, LS_PP_LEAST_RADIUS));
    const ls_pp_ray ray = ls_pp_ray_of(ls_pp_between(from, to), LS_PP_SLOP);
    ls_pp_found found = ls_pp_nothing(ray.length);
    ls_pp_probe probe;
    ls_pp_probe_of(scene, &shape, from, &probe);
    probe.max_cost = (uint8_t)max_cost;
    ls_pp_cast_tiles(&probe, &ray, &found);
    return !found.kind;
}

// The places of a path before smoothing: its nodes, and then perhaps the goal itself.
typedef struct ls_pp_route {
    const ls_pp_search *search;
    const ls_path_request *request;
    const uint32_t *nodes;
    uint32_t node_count, count;
} ls_pp_route;

LS_INLINE ls_vec2 ls_pp_route_point(const ls_pp_route *route, uint32_t place) {
    const ls_tilemap *map = &route->search->scene->map;
    if (place == route->node_count)
        return route->request->to;
    const uint32_t node = route->nodes[place];
    return ls_pp_node_centre(map, route->search->side, node % map->width, node / map->width);
}

// The farthest place that the unit can go straight to, from `at`, in place of going to `next`. A
// short cut crosses no tile that is dearer than its start, and skips no node that is cheaper, so it
// never costs more. The distance that is tried doubles until one fails, and the gap is then halved.
LS_KIT uint32_t ls_pp_short_cut(const ls_pp_route *route, ls_vec2 at, uint32_t next) {
    uint32_t good = next, bad = route->count;
    for (uint32_t stride = 1; good + 1 < bad; stride *= 2) {
        const uint32_t tried =
            bad < route->count ? (good + bad) / 2 : (uint32_t)ls_pp_min(good + stride, bad - 1);
        const uint16_t *marks = route->search->marks;
        const int cost = marks[route->nodes[next - (next > 0)]] >> 8;
        bool clear = true;
        for (uint32_t i = next; i <= tried && i < route->node_count; i++)
            clear &= marks[route->nodes[i]] >> 8 >= cost;
        clear = clear && ls_pp_is_clear(route->search->scene, route->request->radius, at,
                                        ls_pp_route_point(route, tried), (uint32_t)cost);
        *(clear ? &good : &bad) = tried;
    }
    return good;
}

// Finds the cheapest path with A*, and writes up to `capacity` points for the unit to walk to, in
// order.
LS_KIT ls_path ls_find_path(const ls_scene *scene, const ls_path_request *request, void *scratch,
                            size_t scratch_bytes, ls_vec2 *points, uint32_t capacity) {
    const ls_tilemap *map = &scene->map;
    ls_path path = {LS_PATH_NO_MEMORY, 0, false, 0};
    ls_pp_search search;
    if (!ls_pp_start_search(scene, request->radius, scratch, scratch_bytes, &search))
        return path;
    const uint32_t start = ls_pp_node_at(map, search.side, request->from, &search, NULL);
    const uint32_t goal = ls_pp_node_at(map, search.side, request->to, &search, NULL);
    path.status = LS_PATH_NONE;
    if (start == LS_PP_NO_NODE)
        return path;
    search.has_goal = true;
    if (goal != LS_PP_NO_NODE) {
        search.goal_x = (int32_t)(goal % map->width), search.goal_y = (int32_t)(goal / map->width);
    } else {
        const int64_t column = ls_tile_column(map, request->to.x) - search.side / 2;
        const int64_t row = ls_tile_row(map, request->to.y) - search.side / 2;
        search.goal_x = (int32_t)ls_pp_clamp(column, 0, map->width - search.side);
        search.goal_y = (int32_t)ls_pp_clamp(row, 0, map->height - search.side);
    }
    ls_pp_add_source(&search, start);
    const uint32_t end =
        ls_pp_run_search(&search, request->max_tiles ? request->max_tiles : UINT32_MAX);
    path.status = end == goal ? LS_PATH_FOUND : LS_PATH_PARTIAL;
    path.cost = search.spent[end];

    // The heap is no longer needed, so its places take the nodes, from the end backwards.
    uint32_t *nodes = search.places + (size_t)map->width * map->height;
    ls_pp_route route = {&search, request, NULL, 1, 0};
    for (*--nodes = end; *nodes != start; nodes--, route.node_count++) {
        const uint32_t step = (search.marks[*nodes] & LS_PP_WAY) - 1U;
        nodes[-1] =
            *nodes + (uint32_t)ls_pp_step_y(step) * map->width + (uint32_t)ls_pp_step_x(step);
    }
    route.nodes = nodes;
    const ls_vec2 last = ls_pp_route_point(&route, route.node_count - 1);
    route.count =
        route.node_count + (end == goal && (last.x != request->to.x || last.y != request->to.y) &&
                            ls_pp_is_clear(scene, request->radius, last, request->to, UINT8_MAX));
    ls_vec2 at = request->from;
    // The unit's own node may lie behind it, and one that searches often would keep turning back.
    uint32_t next =
        !request->unsmoothed && route.count > 1 &&
        ls_pp_is_clear(scene, request->radius, at, ls_pp_route_point(&route, 1), UINT8_MAX);
    for (; next < route.count && path.count < capacity; next++) {
        next = request->unsmoothed ? next : ls_pp_short_cut(&route, at, next);
        points[path.count++] = at = ls_pp_route_point(&route, next);
    }
    path.truncated = next < route.count;
    return path;
}

// Fills `flow`, which has a byte for each tile, with the cheapest way from everywhere to any of the
// goals. A goal where the unit does not fit is left out. False, with `flow` untouched, where
// ls_find_path would give LS_PATH_NO_MEMORY.
LS_KIT bool ls_find_flow(const ls_scene *scene, ls_fixed radius, const ls_vec2 *goals,
                         uint32_t goal_count, void *scratch, size_t scratch_bytes, uint8_t *flow) {
    ls_pp_search search;
    if (!ls_pp_start_search(scene, radius, scratch, scratch_bytes, &search))
        return false;
    for (uint32_t i = 0; i < goal_count; i++) {
        uint32_t node = ls_pp_node_at(&scene->map, search.side, goals[i], &search, NULL);
        if (node != LS_PP_NO_NODE)
            ls_pp_add_source(&search, node);
    }
    ls_pp_run_search(&search, UINT32_MAX);
    for (uint32_t node = 0, count = scene->map.width * scene->map.height; node < count; node++)
        flow[node] = search.marks[node] & LS_PP_WAY;
    return true;
}

// Gives the place that a unit at `at` should head for: the next tile's centre, or in a goal's tile
// that tile's own. `radius` is that of the flow field. False where no goal can be reached.
LS_KIT bool ls_follow_flow(const ls_tilemap *map, ls_fixed radius, const uint8_t *flow, ls_vec2 at,
                           ls_vec2 *next) {
    const int64_t side = ls_pp_side_of(map, radius);
    const uint32_t node = ls_pp_node_at(map, side, at, NULL, flow);
    if (node == LS_PP_NO_NODE)
        return false;
    int64_t x = node % map->width, y = node / map->width;
    if (flow[node] < LS_PP_SOURCE)
        x += ls_pp_step_x(flow[node] - 1U), y += ls_pp_step_y(flow[node] - 1U);
    *next = ls_pp_node_centre(map, side, x, y);
    return true;
}

#endif
