// Overlaps and casts against a tile map. Nothing here is for games to use.
//
// Each wall tile is a box. The faces and corners between two wall tiles are not part of the wall's
// surface, and a normal from one of them would snag a mover, so such normals are replaced.
#ifndef LOCKSTEP_DETAIL_KIT_TILE_QUERIES_H
#define LOCKSTEP_DETAIL_KIT_TILE_QUERIES_H

#include <lockstep/detail/kit/hull.h>
#include <lockstep/kit/scene.h>

// A shape that is being tested against a scene.
typedef struct ls_pp_probe {
    const ls_scene *scene;
    ls_vec2 at;
    uint8_t max_cost; // A tile that costs more counts as a wall.
    ls_pp_hull mirror;
} ls_pp_probe;

// A hit, before it is rounded for the game. `rank` orders hits of one kind.
typedef struct ls_pp_found {
    ls_pp_touch touch;
    ls_hit_kind kind;
    int64_t rank;
    int32_t column, row;
    ls_entity entity;
} ls_pp_found;

LS_INLINE void ls_pp_probe_of(const ls_scene *scene, const ls_convex *shape, ls_vec2 at,
                              ls_pp_probe *probe) {
    probe->scene = scene, probe->at = at, probe->max_cost = UINT8_MAX;
    ls_pp_hull_of(shape, -1, &probe->mirror);
}

LS_INLINE ls_pp_bounds ls_pp_probe_bounds(const ls_pp_probe *probe) {
    return ls_pp_bounds_of(&probe->mirror, -1, probe->at);
}

LS_INLINE ls_pp_found ls_pp_nothing(int64_t amount) {
    ls_pp_found found = {{{0, 0}, amount}, LS_HIT_NONE, 0, 0, 0, LS_NO_ENTITY};
    return found;
}

LS_INLINE ls_pp_found ls_pp_found_tile(ls_pp_touch touch, int64_t column, int64_t row) {
    ls_pp_found found = {touch, LS_HIT_TILE, 0, ls_pp_saturate(column), ls_pp_saturate(row), 0};
    found.rank = found.row * (int64_t)UINT32_MAX + found.column;
    return found;
}

// Keeps the hit with the greater amount, or with a `sign` of -1 the smaller.
LS_INLINE void ls_pp_keep(ls_pp_found *best, ls_pp_found other, int64_t sign) {
    int64_t gain = sign * (other.touch.amount - best->touch.amount);
    if (gain > 0 ||
        (!gain && (other.kind != best->kind ? other.kind < best->kind : other.rank < best->rank)))
        *best = other;
}

LS_INLINE bool ls_pp_is_wall(const ls_scene *scene, int64_t column, int64_t row) {
    return !ls_pp_in_map(&scene->map, column, row) ||
           (ls_tile_kind_at(&scene->map, column, row).layers & ~scene->ignores) != 0;
}

LS_INLINE bool ls_pp_blocks(const ls_pp_probe *probe, int64_t column, int64_t row) {
    return ls_pp_is_wall(probe->scene, column, row) ||
           ls_tile_kind_at(&probe->scene->map, column, row).cost > probe->max_cost;
}

// The probe's bounds, relative to the map's origin.
LS_INLINE ls_pp_bounds ls_pp_bounds_in_map(const ls_pp_probe *probe) {
    ls_pp_bounds bounds = ls_pp_probe_bounds(probe);
    bounds.low = ls_pp_sub(bounds.low, ls_pp_widen(probe->scene->map.origin));
    bounds.high = ls_pp_sub(bounds.high, ls_pp_widen(probe->scene->map.origin));
    return bounds;
}

// The column or row that holds a coordinate, at most one tile outside the map.
LS_INLINE int64_t ls_pp_line_of(int64_t coordinate, int64_t size, uint32_t lines) {
    return coordinate < 0 ? -1 : ls_pp_min(coordinate / size, lines);
}

LS_KIT void ls_pp_tile_hull(const ls_pp_probe *probe, int64_t column, int64_t row,
                            ls_pp_hull *hull) {
    const ls_tilemap *map = &probe->scene->map;
    const int64_t size = ls_pp_tile_size(map);
    ls_pp_hull tile;
    tile.vertices[0] = ls_pp_wide_of(0, 0), tile.vertices[1] = ls_pp_wide_of(size, 0);
    tile.vertices[2] = ls_pp_wide_of(size, size), tile.vertices[3] = ls_pp_wide_of(0, size);
    tile.radius = 0, tile.count = 4;
    ls_pp_wide corner = ls_pp_wide_of(column * size, row * size);
    ls_pp_sum(&tile, &probe->mirror, ls_pp_add(corner, ls_pp_between(probe->at, map->origin)),
              hull);
}

// Whether a normal of a tile leans towards a wall beside it, in x or in y.
LS_INLINE bool ls_pp_hidden_x(const ls_pp_probe *probe, const ls_pp_found *tile) {
    int32_t step = ls_pp_sign(tile->touch.normal.x);
    return step && ls_pp_blocks(probe, (int64_t)tile->column + step, tile->row);
}

LS_INLINE bool ls_pp_hidden_y(const ls_pp_probe *probe, const ls_pp_found *tile) {
    int32_t step = ls_pp_sign(tile->touch.normal.y);
    return step && ls_pp_blocks(probe, tile->column, (int64_t)tile->row + step);
}

// Replaces the way out of a tile with the shortest one through a face that is in the open, if any.
LS_KIT void ls_pp_leave_by_open_face(const ls_pp_probe *probe, ls_pp_bounds bounds,
                                     ls_pp_found *tile) {
    const int64_t size = ls_pp_tile_size(&probe->scene->map), x = tile->column, y = tile->row;
    const ls_pp_touch faces[] = {{{0, -LS_PP_UNIT}, bounds.high.y - y * size},
                                 {{LS_PP_UNIT, 0}, (x + 1) * size - bounds.low.x},
                                 {{0, LS_PP_UNIT}, (y + 1) * size - bounds.low.y},
                                 {{-LS_PP_UNIT, 0}, bounds.high.x - x * size}};
    int64_t least = INT64_MAX;
    for (const ls_pp_touch *face = faces; face < faces + 4; face++)
        if (face->amount < least &&
            !ls_pp_blocks(probe, x + ls_pp_sign(face->normal.x), y + ls_pp_sign(face->normal.y)))
            tile->touch = *face, least = face->amount;
}

// How far the probe is past an edge of the map.
LS_KIT ls_pp_found ls_pp_overlap_edges(const ls_pp_probe *probe, ls_pp_bounds bounds) {
    const ls_tilemap *map = &probe->scene->map;
    const int64_t size = ls_pp_tile_size(map), width = map->width, height = map->height;
    const ls_pp_touch edges[] = {{{0, LS_PP_UNIT}, -bounds.low.y},
                                 {{LS_PP_UNIT, 0}, -bounds.low.x},
                                 {{-LS_PP_UNIT, 0}, bounds.high.x - width * size},
                                 {{0, -LS_PP_UNIT}, bounds.high.y - height * size}};
    ls_pp_found best = ls_pp_nothing(0);
    for (int i = 0; i < 4; i++) {
        if (edges[i].amount <= best.touch.amount)
            continue;
        int64_t column = ls_pp_line_of((bounds.low.x + bounds.high.x) / 2, size, map->width);
        int64_t row = ls_pp_line_of((bounds.low.y + bounds.high.y) / 2, size, map->height);
        best = i % 3 ? ls_pp_found_tile(edges[i], i == 1 ? -1 : width, row)
                     : ls_pp_found_tile(edges[i], column, i ? height : -1);
    }
    return best;
}

// The deepest overlap with a wall.
LS_KIT ls_pp_found ls_pp_overlap_tiles(const ls_pp_probe *probe) {
    const ls_tilemap *map = &probe->scene->map;
    if (!ls_pp_has_tiles(map))
        return ls_pp_nothing(0);
    const ls_pp_bounds bounds = ls_pp_bounds_in_map(probe);
    const int64_t size = ls_pp_tile_size(map);
    const int64_t left = ls_pp_max(bounds.low.x, 0) / size, top = ls_pp_max(bounds.low.y, 0) / size;
    ls_pp_found best = ls_pp_overlap_edges(probe, bounds), at_corner = ls_pp_nothing(0);
    for (int64_t row = top; row < map->height && row * size < bounds.high.y; row++)
        for (int64_t column = left; column < map->width && column * size < bounds.high.x;
             column++) {
            if (!ls_pp_blocks(probe, column, row))
                continue;
            ls_pp_hull hull;
            ls_pp_tile_hull(probe, column, row, &hull);
            ls_pp_found tile = ls_pp_found_tile(ls_pp_depth(&hull), column, row);
            if (tile.touch.amount <= 0)
                continue;
            const bool hidden = ls_pp_hidden_x(probe, &tile) || ls_pp_hidden_y(probe, &tile);
            const bool slanted = tile.touch.normal.x && tile.touch.normal.y;
            if (hidden)
                ls_pp_leave_by_open_face(probe, bounds, &tile);
            ls_pp_keep(hidden && slanted ? &at_corner : &best, tile, 1);
        }
    // A hidden corner counts only when no other tile gives a way out.
    return best.kind ? best : at_corner;
}

LS_KIT void ls_pp_cast_at_tile(const ls_pp_probe *probe, const ls_pp_ray *ray, int64_t column,
                               int64_t row, ls_pp_found *best) {
    ls_pp_hull hull;
    ls_pp_touch touch;
    ls_pp_tile_hull(probe, column, row, &hull);
    if (!ls_pp_ray_hits(&hull, ray, &touch) || touch.amount > best->touch.amount)
        return;
    // A hidden face or corner is reached only together with the open face next to it.
    ls_pp_found tile = ls_pp_found_tile(touch, column, row);
    bool hidden_x = ls_pp_hidden_x(probe, &tile), hidden_y = ls_pp_hidden_y(probe, &tile);
    if (hidden_x && ray->motion.y)
        tile.touch.normal = ls_pp_wide_of(0, -ls_pp_sign(ray->motion.y) * LS_PP_UNIT);
    else if (hidden_x || hidden_y)
        tile.touch.normal = ls_pp_wide_of(-ls_pp_sign(ray->motion.x) * LS_PP_UNIT, 0);
    // Moving along the open face, it can have met the hidden one only by rounding.
    if (hidden_x != hidden_y && ls_pp_dot(tile.touch.normal, touch.normal) < 0)
        return;
    if (!tile.touch.normal.x && !tile.touch.normal.y)
        tile.touch.normal = touch.normal;
    ls_pp_keep(best, tile, -1);
}

LS_INLINE ls_pp_wide ls_pp_swapped(ls_pp_wide vector, bool swap) {
    return swap ? ls_pp_wide_of(vector.y, vector.x) : vector;
}

// The first hit of a probe that starts inside the map. It visits the lines of tiles that cross the
// motion's longer axis, here called x, nearest first, and in each line the tiles that it may sweep.
LS_KIT void ls_pp_cast_tiles(const ls_pp_probe *probe, const ls_pp_ray *ray, ls_pp_found *best) {
    enum { MARGIN = 8 }; // For the rounding of the slope.
    const ls_tilemap *map = &probe->scene->map;
    if (!ls_pp_has_tiles(map))
        return;
    const bool swap = ls_pp_abs(ray->motion.y) > ls_pp_abs(ray->motion.x);
    const ls_pp_bounds bounds = ls_pp_bounds_in_map(probe);
    const ls_pp_wide low = ls_pp_swapped(bounds.low, swap), high = ls_pp_swapped(bounds.high, swap);
    const ls_pp_wide motion = ls_pp_swapped(ray->motion, swap);
    const uint32_t lines = swap ? map->height : map->width,
                   across = swap ? map->width : map->height;
    const int64_t size = ls_pp_tile_size(map), step = motion.x < 0 ? -1 : 1, run = step * motion.x;
    const int64_t slope = run ? motion.y * LS_PP_UNIT / run : 0;
    for (int64_t line = ls_pp_line_of(step > 0 ? low.x : high.x, size, lines);
         line >= -1 && line <= lines; line += step) {
        int64_t enters = step > 0 ? line * size - high.x : low.x - (line + 1) * size;
        if (enters > ls_pp_min(run, best->touch.amount + MARGIN))
            return;
        int64_t first = ls_pp_round(slope * ls_pp_max(enters, 0));
        int64_t last = ls_pp_round(slope * ls_pp_clamp(enters + size + high.x - low.x, 0, run));
        int64_t end = ls_pp_line_of(high.y + ls_pp_max(first, last) + MARGIN, size, across);
        for (int64_t i = ls_pp_line_of(low.y + ls_pp_min(first, last) - MARGIN, size, across);
             i <= end; i++)
            if (ls_pp_blocks(probe, swap ? i : line, swap ? line : i))
                ls_pp_cast_at_tile(probe, ray, swap ? i : line, swap ? line : i, best);
    }
}

// One axis of a ray's walk from tile to tile.
typedef struct ls_pp_axis {
    int64_t line, step;
    uint64_t next, run; // From the ray's start to the next edge of a tile, and to its end.
    bool on_edge;       // The ray runs along the edge between `line` and the line before it.
} ls_pp_axis;

LS_INLINE ls_pp_axis ls_pp_axis_of(int64_t start, int64_t motion, int64_t size) {
    int64_t line = ls_pp_floor_divide(start - (motion < 0), size), within = start - line * size;
    ls_pp_axis axis = {line, ls_pp_sign(motion), (uint64_t)(motion < 0 ? within : size - within),
                       (uint64_t)ls_pp_abs(motion), !motion && !within};
    return axis;
}

// A ray's first hit, and its offset from the start. Every comparison is exact, so a ray is clear
// one way exactly when it is clear the other. It may run along a wall or touch a corner, but it may
// not pass between two walls that touch.
LS_KIT ls_pp_found ls_pp_trace_tiles(const ls_scene *scene, ls_vec2 from, ls_pp_wide motion,
                                     ls_pp_wide *offset) {
    const int64_t size = ls_pp_tile_size(&scene->map);
    const ls_pp_wide start = ls_pp_between(scene->map.origin, from);
    ls_pp_axis x = ls_pp_axis_of(start.x, motion.x, size),
               y = ls_pp_axis_of(start.y, motion.y, size);
    const ls_pp_axis *crossed = NULL;
    for (bool one_side = false, other_side = false;;) {
        bool wall = ls_pp_is_wall(scene, x.line, y.line);
        bool beside = x.on_edge || y.on_edge
                          ? ls_pp_is_wall(scene, x.line - x.on_edge, y.line - y.on_edge)
                          : wall;
        if ((wall || one_side) && (beside || other_side)) {
            if (!wall)
                x.line -= x.on_edge, y.line -= y.on_edge;
            break;
        }
        one_side = wall, other_side = beside;
        bool more_x = x.next < x.run, more_y = y.next < y.run;
        if (!more_x && !more_y)
            return ls_pp_nothing(0);
        if (more_x && more_y) {
            uint64_t x_time = x.next * y.run, y_time = y.next * x.run;
            more_x = x_time <= y_time, more_y = y_time <= x_time;
        }
        crossed = more_x ? &x : &y;
        if (more_x && more_y) { // Through a corner.
            bool wall_x = ls_pp_is_wall(scene, x.line + x.step, y.line);
            if (wall_x && ls_pp_is_wall(scene, x.line, y.line + y.step))
                more_y = false;
            else if (!wall_x && ls_pp_is_wall(scene, x.line, y.line + y.step))
                crossed = &y;
        }
        if (more_x)
            x.line += x.step, x.next += (uint64_t)size;
        if (more_y)
            y.line += y.step, y.next += (uint64_t)size;
    }
    ls_pp_touch touch = {ls_pp_direction(ls_pp_wide_of(-motion.x, -motion.y)), 0};
    *offset = ls_pp_wide_of(0, 0);
    if (crossed) {
        uint64_t gone = crossed->next - (uint64_t)size;
        *offset = ls_pp_wide_of(x.step * (int64_t)(gone * x.run / crossed->run),
                                y.step * (int64_t)(gone * y.run / crossed->run));
        touch.amount = -ls_pp_along(touch.normal, *offset);
        touch.normal = ls_pp_swapped(ls_pp_wide_of(-crossed->step * LS_PP_UNIT, 0), crossed == &y);
    }
    return ls_pp_found_tile(touch, x.line, y.line);
}

#endif
