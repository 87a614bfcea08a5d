// The systems that move bodies, stop them at walls, and let them push one another.
//
//     LS_PHYSICS(physics, Position, at, LS_FIXED(0.5), walls_of(level),
//                (group, LS_SIMULATION), (read_singleton, Level, level));
//     LS_GAME(.name = "marbles", LS_SYSTEMS(steer, LS_PHYSICS_SYSTEMS(physics), score));
#ifndef LOCKSTEP_KIT_PHYSICS_H
#define LOCKSTEP_KIT_PHYSICS_H

#include <lockstep/detail/kit/solver.h>

// clang-format off
// Defines the systems for every entity that has a T, an ls_body and an enabled ls_collider. Put it
// in the source file that has LS_GAME.
//   T, field    your component, and its vec2 field that holds the position
//   max_reach   how far any body's shape reaches from its position, along x or y. Keep it tight
//   walls       an expression that gives an ls_scene. It may use `cx` and the names of the terms
//   ...         a `group` term, and then any other terms, such as (predicted) and those that
//               `walls` needs
#define LS_PHYSICS(name, T, field, max_reach, walls, ...) \
    LS_PP_PHYSICS_PASS(name##_move, T, field, max_reach, (send, ls_contact), __VA_ARGS__) \
        ls_pp_move_bodies(&ls_pp_batch, walls); } \
    LS_PP_PHYSICS_INDEX(name##_moved, T, field, max_reach, LS_PP_FIRST(__VA_ARGS__, _), LS_PP_COUNTING_CARRIES); \
    LS_PP_PHYSICS_PASS(name##_count, T, field, max_reach, (near, name##_moved), __VA_ARGS__) \
        ls_pp_count_contacts(&ls_pp_batch, ls_index_of(cx, LS_SYSTEM_OF(name##_moved))); } \
    LS_PP_PHYSICS_INDEX(name##_counted, T, field, max_reach, LS_PP_FIRST(__VA_ARGS__, _), LS_PP_SOLVING_CARRIES); \
    LS_PP_PHYSICS_PASS(name##_resolve, T, field, max_reach, (near, name##_counted), (send, ls_contact), __VA_ARGS__) \
        ls_pp_resolve_contacts(&ls_pp_batch, ls_index_of(cx, LS_SYSTEM_OF(name##_counted)), walls); } \
    LS_TASK(name##_deliver, (receive, ls_contact, ls_pp_events), LS_PP_FIRST(__VA_ARGS__, _)) {} \
    LS_DECLARE_SYSTEM(name##_deliver)

// Its six names, for LS_SYSTEMS. The last is there so that a game need not receive ls_contact.
#define LS_PHYSICS_SYSTEMS(name) \
    name##_move, name##_moved, name##_count, name##_counted, name##_resolve, name##_deliver

#define LS_PP_FIRST(first, ...) first
#define LS_PP_PHYSICS_INDEX(name, T, field, max_reach, ...) \
    LS_INDEX(name, (place, T, field.x, field.y), (cell, 2 * (int64_t)(max_reach)), (with, ls_collider), __VA_ARGS__)
// Leaves the system's body open.
#define LS_PP_PHYSICS_PASS(name, T, field, max_reach, ...) \
    LS_BATCH_SYSTEM(name, (write, T, ls_pp_place), (write, ls_body, ls_pp_body), \
                    (read, ls_collider, ls_pp_collider), (lookup, ls_collider), __VA_ARGS__) { \
        const ls_pp_bodies ls_pp_batch = {cx, count, entities, ls_pp_place.field, ls_pp_body, ls_pp_collider, max_reach};
// clang-format on

#endif
