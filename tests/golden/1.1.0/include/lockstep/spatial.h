// Spatial indexes, and the neighbour queries on them.
//
//     LS_INDEX(Nearby, (place, Position, x, y), (cell, LS_FIXED(2)), (carry, Team, team));
//
// An index is a copy, built at its place in LS_SYSTEMS and readable from there to the end of the
// tick. Its terms, besides with, without, any, even_disabled and group:
//   (place, T, x, y)    two i32 or fixed-point fields, which may be nested: at.x, at.y
//   (cell, size)        rounded up to a power of two; about the usual query radius is best
//   (carry, T, field)   a scalar or vec2 field to copy along, which queries give by that name
//   (coarse, bits)      drops the low bits of each place, so that a sweep's squares fit 32 bits
//   (sort_rows, ticks)  puts the rows in index order this often, which keeps neighbours in cache
// The visit order depends on the state alone.
#ifndef LOCKSTEP_SPATIAL_H
#define LOCKSTEP_SPATIAL_H

#include <lockstep/detail/neighbours.h>

// clang-format off
// Also defines the struct `Name`: x, y and the carried fields. It may stand in a shared header.
#define LS_INDEX(Name, ...) LS_PP_WITH_TERMS(CHECK_INDEX, LS_PP_INDEX, (), Name, __VA_ARGS__)

// Visits the entries within `radius` of a point, or in a box, edges included. Needs (near, Name).
// `other` is a `Name_hit`: entity, x, y, the carried fields, and for a radius distance_squared.
// The asking entity is visited too.
#define LS_FOR_EACH_NEAR(cx, Name, other, x, y, radius) \
    LS_PP_SEARCH(Name, other, ls_search_circle(ls_index_of(cx, LS_SYSTEM_OF(Name)), x, y, radius))
#define LS_FOR_EACH_IN_BOX(cx, Name, other, left, top, right, bottom) \
    LS_PP_SEARCH(Name, other, ls_search_box(ls_index_of(cx, LS_SYSTEM_OF(Name)), left, top, right, bottom))

// The nearest entry within `radius` that `accept(const Name_hit *, const void *argument)` takes
// (NULL takes all), as a `Name_hit`. Its entity is LS_NO_ENTITY if there is none. Of equally near
// entries, the one with the lowest ls_entity_index wins.
#define LS_NEAREST(cx, Name, x, y, radius, accept, argument) \
    Name##_nearest(ls_index_of(cx, LS_SYSTEM_OF(Name)), x, y, radius, accept, argument)

// Runs the body for each entry of an index and each other entry that is nearer than `radius`. The
// engine handles several entries at once, one in each SIMD lane of the CPU's widest vectors.
//
// The body gets `Result *result`, `const Name *self`, `const Name *other` and `ls_offset offset`,
// but no `cx`. Result is an LS_STRUCT that starts from its defaults, and systems read it with
// (swept, Result, name). Positions and offsets are in the index's coarse units. Carried fields of
// under 32 bits are `int` here. Give Result 32-bit fields too, so that it fills whole vectors.
//
// The radius may not exceed the cell size, and a cell may not exceed 8,192 coarse units. A sweep
// runs in its index's group, and no playback point may lie between the index and the reader.
#define LS_SWEEP(name, Name, Result, radius) LS_PP_SWEEP(name, Name, Result, radius)
// clang-format on

#endif
