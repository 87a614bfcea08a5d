// Convex shapes. Each is a polygon of up to eight vertices, grown by a radius: a circle has no
// vertices, and a capsule has two. Vertices are relative to the position that the shape is given.
#ifndef LOCKSTEP_KIT_SHAPES_H
#define LOCKSTEP_KIT_SHAPES_H

#include <lockstep/declare.h>
#include <lockstep/detail/kit/wide.h>

#define LS_MAX_VERTICES 8
// A larger radius, coordinate of a vertex or size of a tile is taken as this.
#define LS_MAX_EXTENT (4096 * LS_FIXED_ONE)

// Make one with the functions below, which put the vertices in order. You may then set `radius`, to
// round a polygon's corners. All zeros is a point.
LS_STRUCT(ls_convex, (fixed, radius), (list(vec2, LS_MAX_VERTICES), vertices));

LS_INLINE int32_t ls_pp_extent(int32_t value) {
    return ls_clamp32(value, -LS_MAX_EXTENT, LS_MAX_EXTENT);
}

LS_INLINE ls_convex ls_circle(ls_fixed radius) {
    ls_convex shape;
    memset(&shape, 0, sizeof shape);
    shape.radius = radius;
    return shape;
}

// The convex hull of the points, which may come in any order. Only the first LS_MAX_VERTICES count.
LS_KIT ls_convex ls_polygon(const ls_vec2 *points, uint32_t count) {
    ls_convex shape = ls_circle(0);
    ls_pp_wide all[LS_MAX_VERTICES];
    uint32_t first = 0;
    count = count < LS_MAX_VERTICES ? count : LS_MAX_VERTICES;
    for (uint32_t i = 0; i < count; i++) {
        all[i] = ls_pp_wide_of(ls_pp_extent(points[i].x), ls_pp_extent(points[i].y));
        if (all[i].y < all[first].y || (all[i].y == all[first].y && all[i].x < all[first].x))
            first = i;
    }
    // Gift wrapping: the next vertex is the farthest of those that have no point on their outside.
    for (uint32_t at = first; shape.vertices.count < count;) {
        shape.vertices.items[shape.vertices.count++] = ls_pp_narrow(all[at]);
        uint32_t next = at;
        for (uint32_t i = 0; i < count; i++) {
            ls_pp_wide best = ls_pp_sub(all[next], all[at]), other = ls_pp_sub(all[i], all[at]);
            int64_t turn = ls_pp_cross(best, other);
            if (turn < 0 || (!turn && ls_pp_dot(other, other) > ls_pp_dot(best, best)))
                next = i;
        }
        at = next;
        if (all[at].x == all[first].x && all[at].y == all[first].y)
            break;
    }
    return shape;
}

LS_KIT ls_convex ls_box(ls_fixed half_width, ls_fixed half_height) {
    ls_fixed x = ls_pp_extent(half_width), y = ls_pp_extent(half_height);
    const ls_vec2 corners[] = {{-x, -y}, {x, -y}, {x, y}, {-x, y}};
    return ls_polygon(corners, 4);
}

// Everything within `radius` of the line from `a` to `b`.
LS_KIT ls_convex ls_capsule(ls_vec2 a, ls_vec2 b, ls_fixed radius) {
    const ls_vec2 ends[] = {a, b};
    ls_convex shape = ls_polygon(ends, 2);
    shape.radius = radius;
    return shape;
}

// The shape, turned about its position. Rounding adds up, so turn the original each time.
LS_KIT ls_convex ls_rotated(const ls_convex *shape, ls_fixed turns) {
    ls_vec2 points[LS_MAX_VERTICES] = LS_PP_ZERO;
    uint32_t count = 0;
    for (; count < shape->vertices.count && count < LS_MAX_VERTICES; count++)
        points[count] = ls_vec2_rotate(shape->vertices.items[count], turns);
    ls_convex turned = ls_polygon(points, count);
    turned.radius = shape->radius;
    return turned;
}

#endif
