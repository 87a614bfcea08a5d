// The geometry of two convex shapes. Nothing here is for games to use.
//
// Shape A overlaps shape B exactly where A's position lies inside B grown by A's mirror image,
// which is their Minkowski difference. That is again a polygon with a radius, and its vertices are
// exact. So every pair of shapes needs only two routines: the depth of a point in such a hull, and
// the first hit of a ray on it. Both put the point, or the start of the ray, at the origin.
#ifndef LOCKSTEP_DETAIL_KIT_HULL_H
#define LOCKSTEP_DETAIL_KIT_HULL_H

#include <lockstep/kit/shapes.h>

// At least one vertex. Each edge turns from the last as +x turns to +y.
typedef struct ls_pp_hull {
    ls_pp_wide vertices[2 * LS_MAX_VERTICES];
    int64_t radius;
    uint32_t count;
} ls_pp_hull;

// `amount` is a depth or a distance. The normal is a direction, and points out of the hull.
typedef struct ls_pp_touch {
    ls_pp_wide normal;
    int64_t amount;
} ls_pp_touch;

// A cast ignores what it would enter by no more than `slop`.
typedef struct ls_pp_ray {
    ls_pp_wide motion, direction;
    int64_t length, slop;
} ls_pp_ray;

LS_INLINE ls_pp_ray ls_pp_ray_of(ls_pp_wide motion, int64_t slop) {
    ls_pp_ray ray = {motion, ls_pp_direction(motion), 0, slop};
    ray.length = ls_pp_along(ray.direction, motion);
    return ray;
}

// `sign` is -1 for the mirror image. A shape may come from a crafted state, so it is bounded here.
LS_KIT void ls_pp_hull_of(const ls_convex *shape, int64_t sign, ls_pp_hull *hull) {
    hull->radius = ls_clamp32(shape->radius, 0, LS_MAX_EXTENT);
    hull->count = (uint32_t)ls_pp_clamp(shape->vertices.count, 1, LS_MAX_VERTICES);
    hull->vertices[0] = ls_pp_wide_of(0, 0);
    for (uint32_t i = 0; i < hull->count && i < shape->vertices.count; i++)
        hull->vertices[i] = ls_pp_wide_of(sign * ls_pp_extent(shape->vertices.items[i].x),
                                          sign * ls_pp_extent(shape->vertices.items[i].y));
}

// The bounds of the hull at `at`, or with a `sign` of -1 those of its mirror image.
LS_KIT ls_pp_bounds ls_pp_bounds_of(const ls_pp_hull *hull, int64_t sign, ls_vec2 at) {
    ls_pp_bounds bounds = {{INT64_MAX, INT64_MAX}, {INT64_MIN, INT64_MIN}};
    for (uint32_t i = 0; i < hull->count; i++) {
        int64_t x = at.x + sign * hull->vertices[i].x, y = at.y + sign * hull->vertices[i].y;
        bounds.low.x = ls_pp_min(bounds.low.x, x - hull->radius);
        bounds.low.y = ls_pp_min(bounds.low.y, y - hull->radius);
        bounds.high.x = ls_pp_max(bounds.high.x, x + hull->radius);
        bounds.high.y = ls_pp_max(bounds.high.y, y + hull->radius);
    }
    return bounds;
}

// How far the hull reaches from its position, along x or y.
LS_INLINE int64_t ls_pp_reach_of(const ls_pp_hull *hull) {
    int64_t reach = 0;
    for (uint32_t i = 0; i < hull->count; i++)
        reach = ls_pp_max(
            reach, ls_pp_max(ls_pp_abs(hull->vertices[i].x), ls_pp_abs(hull->vertices[i].y)));
    return reach + hull->radius;
}

LS_INLINE uint32_t ls_pp_after(const ls_pp_hull *hull, uint32_t vertex) {
    return vertex + 1 < hull->count ? vertex + 1 : 0;
}

LS_INLINE ls_pp_wide ls_pp_edge(const ls_pp_hull *hull, uint32_t vertex) {
    return ls_pp_sub(hull->vertices[ls_pp_after(hull, vertex)], hull->vertices[vertex]);
}

LS_INLINE ls_pp_wide ls_pp_edge_normal(const ls_pp_hull *hull, uint32_t vertex) {
    ls_pp_wide edge = ls_pp_edge(hull, vertex);
    return ls_pp_direction(ls_pp_wide_of(edge.y, -edge.x));
}

LS_INLINE uint32_t ls_pp_lowest(const ls_pp_hull *hull) {
    const ls_pp_wide *at = hull->vertices;
    uint32_t lowest = 0;
    for (uint32_t i = 1; i < hull->count; i++)
        if (at[i].y < at[lowest].y || (at[i].y == at[lowest].y && at[i].x < at[lowest].x))
            lowest = i;
    return lowest;
}

// Positive where `a` has the smaller angle from +x, counted through a whole turn.
LS_INLINE int64_t ls_pp_angle_order(ls_pp_wide a, ls_pp_wide b) {
    int a_late = a.y < 0 || (!a.y && a.x < 0), b_late = b.y < 0 || (!b.y && b.x < 0);
    return a_late != b_late ? b_late - a_late : ls_pp_cross(a, b);
}

// The Minkowski sum, moved by `offset`: the edges of both, merged in the order of their angles.
LS_KIT void ls_pp_sum(const ls_pp_hull *a, const ls_pp_hull *b, ls_pp_wide offset,
                      ls_pp_hull *sum) {
    uint32_t i = ls_pp_lowest(a), a_left = a->count > 1 ? a->count : 0;
    uint32_t j = ls_pp_lowest(b), b_left = b->count > 1 ? b->count : 0;
    sum->radius = a->radius + b->radius;
    sum->count = 0;
    do {
        sum->vertices[sum->count++] = ls_pp_add(ls_pp_add(a->vertices[i], b->vertices[j]), offset);
        int64_t order = !b_left   ? 1
                        : !a_left ? -1
                                  : ls_pp_angle_order(ls_pp_edge(a, i), ls_pp_edge(b, j));
        if (order >= 0 && a_left)
            i = ls_pp_after(a, i), a_left--;
        if (order <= 0)
            j = ls_pp_after(b, j), b_left--;
    } while (a_left || b_left);
}

LS_INLINE ls_pp_touch ls_pp_depth_in_disc(ls_pp_wide centre, int64_t radius) {
    ls_pp_wide away = ls_pp_wide_of(-centre.x, -centre.y);
    ls_pp_touch touch = {ls_pp_direction(away), -1};
    if (ls_pp_abs(away.x) <= radius && ls_pp_abs(away.y) <= radius)
        touch.amount = radius - ls_isqrt64((uint64_t)ls_pp_dot(away, away));
    else
        touch.amount = ls_pp_min(radius - ls_pp_along(touch.normal, away), -1);
    return touch;
}

// How deep the origin lies in the hull, and the shortest way out. Outside, the depth is negative.
LS_KIT ls_pp_touch ls_pp_depth(const ls_pp_hull *hull) {
    if (hull->count == 1)
        return ls_pp_depth_in_disc(hull->vertices[0], hull->radius);
    ls_pp_touch touch = {{0, 0}, 0};
    int64_t farthest = INT64_MIN;
    uint32_t edge = 0;
    for (uint32_t i = 0; i < hull->count; i++) {
        ls_pp_wide normal = ls_pp_edge_normal(hull, i);
        int64_t outside = -ls_pp_dot(normal, hull->vertices[i]);
        if (outside > farthest)
            farthest = outside, edge = i, touch.normal = normal;
    }
    if (farthest > 0 || hull->count == 2) {
        ls_pp_wide start = hull->vertices[edge], end = hull->vertices[ls_pp_after(hull, edge)];
        if (ls_pp_cross(touch.normal, start) > 0)
            return ls_pp_depth_in_disc(start, hull->radius);
        if (ls_pp_cross(touch.normal, end) < 0)
            return ls_pp_depth_in_disc(end, hull->radius);
    }
    touch.amount = hull->radius - (farthest >> 30);
    return touch;
}

// Where the ray's whole line enters the hull, which may be behind its start. Each vertex is placed
// to the side of the line just once, so rounding opens no gap between two edges.
LS_KIT bool ls_pp_line_enters(const ls_pp_hull *hull, const ls_pp_ray *ray, ls_pp_touch *touch) {
    const ls_pp_wide forward = ray->direction;
    const int64_t radius = hull->radius;
    int64_t aside[2 * LS_MAX_VERTICES], least = INT64_MAX, most = INT64_MIN;
    for (uint32_t i = 0; i < hull->count; i++) {
        aside[i] = ls_pp_round(ls_pp_cross(forward, hull->vertices[i]));
        least = ls_pp_min(least, aside[i]), most = ls_pp_max(most, aside[i]);
    }
    if (least - radius >= -ray->slop || most + radius <= ray->slop)
        return false;
    for (uint32_t i = 0; i < hull->count; i++) {
        uint32_t next = ls_pp_after(hull, i);
        if (aside[i] <= aside[next] || aside[i] < -radius || aside[next] > radius)
            continue;
        ls_pp_wide normal = ls_pp_edge_normal(hull, i), out = ls_pp_times(normal, radius);
        int64_t shift = ls_pp_clamp(ls_pp_round(ls_pp_cross(forward, out)), -radius, radius);
        if (aside[i] + shift < 0 || aside[next] + shift > 0)
            continue;
        int64_t start = ls_pp_along(forward, ls_pp_add(hull->vertices[i], out));
        int64_t length = ls_pp_along(forward, ls_pp_edge(hull, i));
        touch->amount = start + length * (aside[i] + shift) / (aside[i] - aside[next]);
        touch->normal = normal;
        return true;
    }
    // It meets no edge, so it meets a rounded corner.
    ls_pp_wide outward = {0, 0};
    touch->amount = INT64_MAX;
    for (uint32_t i = 0; i < hull->count; i++) {
        if (ls_pp_abs(aside[i]) > radius)
            continue;
        int64_t half_chord = ls_isqrt64((uint64_t)(radius * radius - aside[i] * aside[i]));
        int64_t distance = ls_pp_along(forward, hull->vertices[i]) - half_chord;
        if (distance < touch->amount)
            touch->amount = distance,
            outward = ls_pp_wide_of(forward.y * aside[i] - forward.x * half_chord,
                                    -forward.x * aside[i] - forward.y * half_chord);
    }
    touch->normal = ls_pp_direction(outward);
    return touch->amount != INT64_MAX;
}

// The ray's first hit on the hull. A ray with no slop that starts inside hits at once.
LS_KIT bool ls_pp_ray_hits(const ls_pp_hull *hull, const ls_pp_ray *ray, ls_pp_touch *touch) {
    enum { ROUNDING = 4 };
    if (!ls_pp_line_enters(hull, ray, touch) || touch->amount >= ray->length)
        return false;
    if (touch->amount < 0) {
        *touch = ls_pp_depth(hull);
        int64_t depth = touch->amount;
        touch->amount = 0;
        if (depth > 0 && !ray->slop)
            return true;
        if (depth < -ROUNDING)
            return false;
    }
    // The hull is convex, so the rest of the ray goes no deeper into it than past this tangent.
    int64_t slope = -ls_pp_along(ray->direction, touch->normal);
    return slope * (ray->length - touch->amount) > ray->slop * LS_PP_UNIT;
}

#endif
