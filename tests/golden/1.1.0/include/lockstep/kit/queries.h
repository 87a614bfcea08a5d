// Overlaps and casts. Shapes that only touch do not overlap, and a cast that only touches something
// does not hit it.
#ifndef LOCKSTEP_KIT_QUERIES_H
#define LOCKSTEP_KIT_QUERIES_H

#include <lockstep/detail/kit/scene_queries.h>

// The deepest overlap of a shape with anything in the scene.
LS_KIT ls_hit ls_overlap(const ls_scene *scene, const ls_convex *shape, ls_vec2 at) {
    ls_pp_probe probe;
    ls_pp_probe_of(scene, shape, at, &probe);
    ls_pp_found found = ls_pp_overlap(&probe);
    return ls_pp_hit_of(&found, at, false);
}

LS_INLINE bool ls_pp_hit_precedes(const ls_hit *a, const ls_hit *b) {
    return a->kind != b->kind         ? a->kind < b->kind
           : a->kind == LS_HIT_ENTITY ? ls_entity_index(a->entity) < ls_entity_index(b->entity)
                                      : a->obstacle < b->obstacle;
}

// Every obstacle and entity that a shape overlaps, in the order of ls_hit_kind's ties. It leaves
// out the map. Writes the first `capacity` of them, and returns how many it wrote.
LS_KIT uint32_t ls_overlap_all(const ls_scene *scene, const ls_convex *shape, ls_vec2 at,
                               ls_hit *hits, uint32_t capacity) {
    ls_pp_probe probe;
    ls_pp_candidates all;
    uint32_t count = 0;
    ls_pp_probe_of(scene, shape, at, &probe);
    for (ls_pp_find_candidates(&probe, ls_pp_probe_bounds(&probe), &all);
         ls_pp_next_candidate(&all);) {
        all.found.touch = ls_pp_depth(&all.hull);
        if (all.found.touch.amount <= 0)
            continue;
        const ls_hit hit = ls_pp_hit_of(&all.found, at, false);
        uint32_t place = count;
        for (; place && ls_pp_hit_precedes(&hit, &hits[place - 1]); place--)
            if (place < capacity)
                hits[place] = hits[place - 1];
        if (place < capacity)
            hits[place] = hit;
        count += count < capacity;
    }
    return count;
}

// The first hit on the line from `from` to `to`. A ray that starts inside something hits it at a
// distance of zero.
LS_KIT ls_hit ls_ray_cast(const ls_scene *scene, ls_vec2 from, ls_vec2 to) {
    const ls_pp_ray ray = ls_pp_ray_of(ls_pp_between(from, to), 0);
    ls_pp_wide offset = ray.motion;
    ls_pp_found found = ls_pp_nothing(0);
    if (ls_pp_has_tiles(&scene->map))
        found = ls_pp_trace_tiles(scene, from, ray.motion, &offset);
    if (!found.kind)
        found.touch.amount = ray.length;
    if (scene->obstacle_count || scene->index) {
        const ls_convex point = ls_circle(0);
        ls_pp_probe probe;
        ls_pp_probe_of(scene, &point, from, &probe);
        ls_pp_cast_shapes(&probe, &ray, &found);
    }
    if (found.kind > LS_HIT_TILE)
        offset = ls_pp_times(ray.direction, found.touch.amount);
    return ls_pp_hit_of(&found, ls_pp_moved_by(from, offset), true);
}

// The first hit of a shape that moves from `from` to `to`. If it starts in an overlap, the result
// is that of ls_overlap. By rounding, the shape may overlap a little where it stops: see ls_move.
LS_KIT ls_hit ls_shape_cast(const ls_scene *scene, const ls_convex *shape, ls_vec2 from,
                            ls_vec2 to) {
    if (shape->radius <= 0 && !shape->vertices.count)
        return ls_ray_cast(scene, from, to);
    ls_pp_probe probe;
    ls_pp_probe_of(scene, shape, from, &probe);
    ls_pp_found found = ls_pp_overlap(&probe);
    if (found.kind)
        return ls_pp_hit_of(&found, from, false);
    const ls_pp_ray ray = ls_pp_ray_of(ls_pp_between(from, to), 0);
    found = ls_pp_cast(&probe, &ray);
    if (found.kind)
        to = ls_pp_moved_by(from, ls_pp_times(ray.direction, found.touch.amount));
    return ls_pp_hit_of(&found, to, true);
}

#endif
