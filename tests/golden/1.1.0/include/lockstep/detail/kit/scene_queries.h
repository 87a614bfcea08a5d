// Overlaps and casts against all parts of a scene. Nothing here is for games to use.
#ifndef LOCKSTEP_DETAIL_KIT_SCENE_QUERIES_H
#define LOCKSTEP_DETAIL_KIT_SCENE_QUERIES_H

#include <lockstep/detail/kit/tile_queries.h>

// Visits the obstacles, and then the entities, whose bounds meet `bounds`.
typedef struct ls_pp_candidates {
    const ls_pp_probe *probe;
    ls_pp_bounds bounds;
    uint32_t next_obstacle;
    ls_search search;
    ls_pp_found found; // Names the one being visited,
    ls_pp_hull hull;   // and is its Minkowski difference with the probe.
} ls_pp_candidates;

LS_INLINE int64_t ls_pp_index_reach(const ls_index *index) {
    return INT64_C(1) << index->cell_bits;
}

LS_INLINE void ls_pp_find_candidates(const ls_pp_probe *probe, ls_pp_bounds bounds,
                                     ls_pp_candidates *all) {
    const ls_index *index = probe->scene->index;
    all->probe = probe, all->bounds = bounds, all->next_obstacle = 0;
    all->found = ls_pp_nothing(0);
    memset(&all->search, 0, sizeof all->search);
    if (!index)
        return;
    int64_t reach = ls_pp_index_reach(index);
    all->search = ls_search_box(index, bounds.low.x - reach, bounds.low.y - reach,
                                bounds.high.x + reach, bounds.high.y + reach);
}

LS_KIT bool ls_pp_take_candidate(ls_pp_candidates *all, const ls_pp_hull *hull, ls_vec2 at,
                                 uint8_t layer, ls_entity entity) {
    const ls_scene *scene = all->probe->scene;
    if (scene->ignores & LS_LAYER(layer) || (entity && entity == scene->ignored_entity) ||
        !ls_pp_bounds_meet(all->bounds, ls_pp_bounds_of(hull, 1, at)))
        return false;
    ls_pp_sum(hull, &all->probe->mirror, ls_pp_between(all->probe->at, at), &all->hull);
    all->found.entity = entity;
    return true;
}

LS_KIT bool ls_pp_next_candidate(ls_pp_candidates *all) {
    const ls_scene *scene = all->probe->scene;
    ls_pp_hull hull;
    while (all->next_obstacle < scene->obstacle_count) {
        all->found.kind = LS_HIT_OBSTACLE, all->found.rank = all->next_obstacle;
        const ls_obstacle *obstacle = &scene->obstacles[all->next_obstacle++];
        ls_pp_hull_of(&obstacle->shape, 1, &hull);
        if (ls_pp_take_candidate(all, &hull, obstacle->at, obstacle->layer, obstacle->entity))
            return true;
    }
    ls_vec2 at;
    uint64_t squared;
    while (scene->index && ls_search_next(&all->search, &at.x, &at.y, &squared)) {
        ls_entity entity = scene->index->entities[scene->index->members[all->search.slot - 1]];
        ls_collider collider;
        if (!LS_GET(scene->cx, entity, ls_collider, &collider))
            continue;
        ls_pp_hull_of(&collider.shape, 1, &hull);
        if (ls_pp_reach_of(&hull) > ls_pp_index_reach(scene->index))
            ls_fail_tick(scene->cx, "an ls_collider reaches farther than the `cell` of the scene's "
                                    "index, so queries could miss it; raise the `cell`");
        all->found.kind = LS_HIT_ENTITY, all->found.rank = ls_entity_index(entity);
        if (ls_pp_take_candidate(all, &hull, at, collider.layer, entity))
            return true;
    }
    return false;
}

// The deepest overlap.
LS_KIT ls_pp_found ls_pp_overlap(const ls_pp_probe *probe) {
    ls_pp_found best = ls_pp_overlap_tiles(probe);
    if (!probe->scene->obstacle_count && !probe->scene->index)
        return best;
    ls_pp_candidates all;
    for (ls_pp_find_candidates(probe, ls_pp_probe_bounds(probe), &all);
         ls_pp_next_candidate(&all);) {
        all.found.touch = ls_pp_depth(&all.hull);
        ls_pp_keep(&best, all.found, 1);
    }
    return best;
}

// Lowers `best` to the first hit on an obstacle or an entity. A long cast searches the index piece
// by piece, since the box around all of it would hold far too many entities.
LS_KIT void ls_pp_cast_shapes(const ls_pp_probe *probe, const ls_pp_ray *ray, ls_pp_found *best) {
    enum { MAX_PIECES = 64, MARGIN = 8 };
    const ls_scene *scene = probe->scene;
    if (!scene->obstacle_count && !scene->index)
        return;
    const int64_t piece =
        scene->index ? ls_pp_max(4 * ls_pp_index_reach(scene->index), ray->length / MAX_PIECES)
                     : ray->length + 1;
    for (int64_t start = 0; start <= best->touch.amount; start += piece) {
        int64_t end = start ? ls_pp_min(start + piece, best->touch.amount) : best->touch.amount;
        ls_pp_bounds bounds = ls_pp_probe_bounds(probe);
        ls_pp_wide skipped = ls_pp_times(ray->direction, start);
        bounds.low = ls_pp_add(bounds.low, ls_pp_add(skipped, ls_pp_wide_of(-MARGIN, -MARGIN)));
        bounds.high = ls_pp_add(bounds.high, ls_pp_add(skipped, ls_pp_wide_of(MARGIN, MARGIN)));
        ls_pp_candidates all;
        ls_pp_find_candidates(
            probe, ls_pp_swept(bounds, ls_pp_times(ray->direction, ls_pp_min(end - start, piece))),
            &all);
        // The obstacles are in no index, so the first piece tests them against the whole cast.
        all.bounds = ls_pp_swept(bounds, ls_pp_times(ray->direction, end - start));
        all.next_obstacle = start ? scene->obstacle_count : 0;
        while (ls_pp_next_candidate(&all))
            if (ls_pp_ray_hits(&all.hull, ray, &all.found.touch)) {
                if (!best->kind) // The hit of a cast with no length would tie with having none.
                    *best = all.found;
                ls_pp_keep(best, all.found, -1);
            }
    }
}

// The first hit of a probe that overlaps nothing where it starts.
LS_KIT ls_pp_found ls_pp_cast(const ls_pp_probe *probe, const ls_pp_ray *ray) {
    ls_pp_found best = ls_pp_nothing(ray->length);
    ls_pp_cast_tiles(probe, ray, &best);
    ls_pp_cast_shapes(probe, ray, &best);
    return best;
}

LS_KIT ls_hit ls_pp_hit_of(const ls_pp_found *found, ls_vec2 at, bool is_cast) {
    ls_hit hit;
    memset(&hit, 0, sizeof hit);
    hit.kind = found->kind, hit.entity = found->entity;
    hit.column = found->column, hit.row = found->row;
    hit.obstacle = found->kind == LS_HIT_OBSTACLE ? (uint32_t)found->rank : 0;
    hit.at = at, hit.normal = ls_pp_normal_of(found->touch.normal);
    *(is_cast ? &hit.distance : &hit.depth) = ls_pp_saturate(found->touch.amount);
    return hit;
}

#endif
