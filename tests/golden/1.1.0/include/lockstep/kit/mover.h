// A character mover: moves a shape through a scene, and slides it along what it meets.
//
// Each leg of a move is a cast, so no speed passes through a wall. A cast rounds, so it ignores
// what it would enter by only a few steps of 1/65536, or the shape would stick to a slope that it
// slides along. The end of each leg is then pushed out and tested, and the leg is shortened if that
// fails.
#ifndef LOCKSTEP_KIT_MOVER_H
#define LOCKSTEP_KIT_MOVER_H

#include <lockstep/detail/kit/scene_queries.h>

#define LS_MAX_MOVE_HITS 4

typedef struct ls_moved {
    ls_vec2 at;
    ls_vec2
        velocity; // The motion that was asked for, without its part into each wall that was hit.
    bool stuck;   // It began inside a wall, found no free place nearby, and has not moved.
    uint32_t hit_count;
    ls_hit
        hits[LS_MAX_MOVE_HITS]; // The first `hit_count`, in order. The last possible ends a move.
} ls_moved;

enum {
    LS_PP_SLOP = 4,
    LS_PP_LEAST_RADIUS = 4 * LS_PP_SLOP, // A thinner shape could slip between two tiles.
    LS_PP_PUSHES = 8,
    LS_PP_ESCAPE_TILES = 8
};

// Pushes the probe out of overlaps of up to `max_depth`. False, with the probe unmoved, if it
// fails.
LS_KIT bool ls_pp_push_out(ls_pp_probe *probe, int64_t max_depth) {
    const ls_vec2 start = probe->at;
    for (int push = 0; push <= LS_PP_PUSHES; push++) {
        ls_pp_found found = ls_pp_overlap(probe);
        if (!found.kind)
            return true;
        if (found.touch.amount > max_depth)
            break;
        bool slanted = found.touch.normal.x && found.touch.normal.y;
        int64_t depth = ls_pp_min(found.touch.amount + slanted, UINT32_MAX);
        probe->at = ls_pp_moved_by(probe->at, ls_pp_times(found.touch.normal, depth));
    }
    probe->at = start;
    return false;
}

// For a probe that is deep inside a wall: moves it to the nearest open tile in which it fits.
LS_KIT bool ls_pp_escape(ls_pp_probe *probe) {
    const ls_tilemap *map = &probe->scene->map;
    const ls_vec2 start = probe->at;
    const int64_t column = ls_tile_column(map, start.x), row = ls_tile_row(map, start.y);
    ls_vec2 best = start;
    uint64_t least = UINT64_MAX;
    for (int64_t y = row - LS_PP_ESCAPE_TILES; y <= row + LS_PP_ESCAPE_TILES; y++)
        for (int64_t x = column - LS_PP_ESCAPE_TILES; x <= column + LS_PP_ESCAPE_TILES; x++) {
            if (ls_pp_is_wall(probe->scene, x, y))
                continue;
            probe->at = ls_tile_centre(map, (int32_t)x, (int32_t)y);
            uint64_t squared = ls_vec2_distance_squared(start, probe->at);
            if (squared < least && ls_pp_push_out(probe, ls_pp_tile_size(map)))
                best = probe->at, least = squared;
        }
    probe->at = best;
    return least != UINT64_MAX;
}

// Moves the probe along a ray that is clear for `distance`, to a place where it overlaps nothing.
LS_KIT void ls_pp_advance(ls_pp_probe *probe, const ls_pp_ray *ray, int64_t distance) {
    const ls_vec2 start = probe->at;
    for (int64_t back = 0; back < distance; back = 4 * back + LS_PP_SLOP) {
        int64_t length = distance - back;
        probe->at = ls_pp_moved_by(
            start, length == ray->length ? ray->motion : ls_pp_times(ray->direction, length));
        if (ls_pp_push_out(probe, LS_PP_LEAST_RADIUS))
            return;
    }
    probe->at = start;
}

// The change in a velocity that meets a surface. `bounce` and `friction` are from 0 to 1.
LS_KIT ls_pp_wide ls_pp_impulse(ls_pp_wide velocity, ls_pp_wide normal, int64_t bounce,
                                int64_t friction) {
    int64_t into = ls_pp_max(-ls_pp_along(normal, velocity), 0);
    int64_t out = into + (into * bounce >> 16), grip = out * friction >> 16;
    ls_pp_wide tangent = ls_pp_wide_of(-normal.y, normal.x);
    int64_t slowed = ls_pp_clamp(-ls_pp_along(tangent, velocity), -grip, grip);
    return ls_pp_add(ls_pp_times(normal, out), ls_pp_times(tangent, slowed));
}

// Whether the probe sweeps only open tiles, in a scene that has nothing else. Most moves do.
LS_KIT bool ls_pp_in_the_open(const ls_pp_probe *probe, ls_pp_wide motion) {
    const ls_scene *scene = probe->scene;
    if (scene->obstacle_count || scene->index)
        return false;
    if (!ls_pp_has_tiles(&scene->map))
        return true;
    const ls_pp_bounds bounds = ls_pp_swept(ls_pp_bounds_in_map(probe), motion);
    const int64_t size = ls_pp_tile_size(&scene->map), left = bounds.low.x / size;
    if (bounds.low.x < 0 || bounds.low.y < 0 ||
        ls_pp_abs(motion.x) + ls_pp_abs(motion.y) > 4 * size)
        return false;
    for (int64_t row = bounds.low.y / size; row * size < bounds.high.y; row++)
        for (int64_t column = left; column * size < bounds.high.x; column++)
            if (ls_pp_is_wall(scene, column, row))
                return false;
    return true;
}

LS_KIT void ls_pp_move(ls_pp_probe *probe, ls_vec2 velocity, int64_t bounce, int64_t friction,
                       ls_moved *moved) {
    const ls_pp_wide wanted = ls_pp_widen(velocity);
    if (probe->mirror.count < 3)
        probe->mirror.radius = ls_pp_max(probe->mirror.radius, LS_PP_LEAST_RADIUS);
    moved->velocity = velocity, moved->hit_count = 0, moved->stuck = false;
    if (ls_pp_in_the_open(probe, wanted)) {
        moved->at = probe->at = ls_pp_moved_by(probe->at, wanted);
        return;
    }
    moved->stuck = !ls_pp_push_out(probe, INT64_MAX) && !ls_pp_escape(probe);
    for (ls_pp_wide rest = wanted; !moved->stuck && (rest.x || rest.y);) {
        const ls_pp_ray ray = ls_pp_ray_of(rest, LS_PP_SLOP);
        const ls_pp_found found = ls_pp_cast(probe, &ray);
        ls_pp_advance(probe, &ray, found.touch.amount);
        if (!found.kind)
            break;
        moved->hits[moved->hit_count++] = ls_pp_hit_of(&found, probe->at, true);
        const ls_pp_wide normal = found.touch.normal, before = ls_pp_widen(moved->velocity);
        rest = ls_pp_sub(rest, ls_pp_times(ray.direction, found.touch.amount));
        rest = ls_pp_add(rest, ls_pp_impulse(rest, normal, bounce, friction));
        moved->velocity =
            ls_pp_moved_by(moved->velocity, ls_pp_impulse(before, normal, bounce, friction));
        // Sliding against the wanted motion would make it shake in a corner.
        if (!bounce && moved->hit_count > 1 && ls_pp_dot(ls_pp_direction(wanted), rest) < 0) {
            moved->velocity = ls_vec2_of(0, 0);
            break;
        }
        if (moved->hit_count == LS_MAX_MOVE_HITS)
            break;
    }
    moved->at = probe->at;
}

// Moves a shape by `motion`. Unless it is `stuck`, it overlaps nothing in the scene where it ends.
// A shape that starts in an overlap is first moved out of it.
LS_KIT ls_moved ls_move(const ls_scene *scene, const ls_convex *shape, ls_vec2 at, ls_vec2 motion) {
    ls_pp_probe probe;
    ls_moved moved;
    memset(&moved, 0, sizeof moved);
    ls_pp_probe_of(scene, shape, at, &probe);
    ls_pp_move(&probe, motion, 0, 0, &moved);
    return moved;
}

#endif
