// Line of sight, and fields of view. Whatever stops a ray in the scene blocks sight, so let the
// scene ignore the layers that can be seen through.
#ifndef LOCKSTEP_KIT_SIGHT_H
#define LOCKSTEP_KIT_SIGHT_H

#include <lockstep/kit/queries.h>

// It sees as far as `range`, in a cone of `arc` turns whose middle is the angle `facing`. An arc of
// 0 means all round. Teams are from 0 to 63.
LS_STRUCT(ls_observer, (vec2, at), (fixed, range), (fixed, facing), (fixed, arc), (u8, team));

// Whether a ray between two places hits nothing. The answer is the same in both directions.
LS_KIT bool ls_line_of_sight(const ls_scene *scene, ls_vec2 a, ls_vec2 b) {
    ls_pp_wide offset;
    if (!scene->obstacle_count && !scene->index)
        return !ls_pp_has_tiles(&scene->map) ||
               !ls_pp_trace_tiles(scene, a, ls_pp_between(a, b), &offset).kind;
    bool in_order = a.x < b.x || (a.x == b.x && a.y < b.y);
    return !ls_ray_cast(scene, in_order ? a : b, in_order ? b : a).kind;
}

LS_KIT bool ls_pp_in_cone(const ls_observer *observer, ls_vec2 at) {
    uint64_t squared = ls_vec2_distance_squared(observer->at, at);
    if (observer->range < 0 || squared > ls_fixed_squared(observer->range))
        return false;
    if (observer->arc <= 0 || !squared)
        return true;
    int32_t turn =
        ls_fixed_sub(ls_vec2_angle(ls_vec2_sub(at, observer->at)), observer->facing) & 0xffff;
    return 2 * ls_min32(turn, LS_FIXED_ONE - turn) <= observer->arc;
}

// Whether an observer sees the centre of a circle, or either end of the diameter that faces it.
LS_KIT bool ls_sees(const ls_scene *scene, const ls_observer *observer, ls_vec2 at,
                    ls_fixed radius) {
    if (ls_pp_in_cone(observer, at) && ls_line_of_sight(scene, observer->at, at))
        return true;
    if (radius <= 0 ||
        ls_vec2_distance_squared(observer->at, at) > ls_fixed_squared(observer->range))
        return false;
    const ls_pp_wide forward = ls_pp_direction(ls_pp_between(observer->at, at));
    for (int64_t sign = -1; sign <= 1; sign += 2) {
        ls_vec2 side =
            ls_pp_moved_by(at, ls_pp_times(ls_pp_wide_of(-forward.y, forward.x), sign * radius));
        if (ls_pp_in_cone(observer, side) && ls_line_of_sight(scene, observer->at, side))
            return true;
    }
    return false;
}

// A bit for each team that has an observer who sees the circle: the value of an LS_SEEN_BY field.
LS_KIT uint64_t ls_seen_by(const ls_scene *scene, const ls_observer *observers,
                           uint32_t observer_count, ls_vec2 at, ls_fixed radius) {
    uint64_t teams = 0;
    for (uint32_t i = 0; i < observer_count; i++) {
        uint64_t bit = observers[i].team < 64 ? UINT64_C(1) << observers[i].team : 0;
        if (bit & ~teams && ls_sees(scene, &observers[i], at, radius))
            teams |= bit;
    }
    return teams;
}

// Sets the bit of the observer's team, which must be below 8, in a byte for each tile of the map:
// for each open tile whose centre the observer sees, and for each wall that touches such a tile.
LS_KIT void ls_field_of_view(const ls_scene *scene, const ls_observer *observer, uint8_t *seen) {
    const ls_tilemap *map = &scene->map;
    const uint8_t bit = (uint8_t)(observer->team < 8 ? 1U << observer->team : 0U);
    const ls_vec2 low = ls_pp_moved_by(
        observer->at, ls_pp_wide_of(-(int64_t)observer->range, -(int64_t)observer->range));
    const ls_vec2 high =
        ls_pp_moved_by(observer->at, ls_pp_wide_of(observer->range, observer->range));
    const int64_t left = ls_max32(ls_tile_column(map, low.x), 0);
    const int64_t right = ls_pp_min(ls_tile_column(map, high.x), (int64_t)map->width - 1);
    const int64_t bottom = ls_pp_min(ls_tile_row(map, high.y), (int64_t)map->height - 1);
    for (int64_t row = ls_max32(ls_tile_row(map, low.y), 0); row <= bottom; row++)
        for (int64_t column = left; column <= right; column++) {
            if (ls_pp_is_wall(scene, column, row) ||
                !ls_sees(scene, observer, ls_tile_centre(map, (int32_t)column, (int32_t)row), 0))
                continue;
            seen[row * map->width + column] |= bit;
            for (int64_t y = row - 1; y <= row + 1; y++)
                for (int64_t x = column - 1; x <= column + 1; x++)
                    if (ls_pp_in_map(map, x, y) && ls_pp_is_wall(scene, x, y))
                        seen[y * map->width + x] |= bit;
        }
}

#endif
