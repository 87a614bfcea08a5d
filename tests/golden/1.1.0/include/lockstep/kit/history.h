// Lag compensation: a history of chosen fields, and scenes in which entities are where a player saw
// them. How long ago that was comes with the player's input, in a field that has LS_REWIND.
//
//     LS_STRUCT(Pose, (vec2, at), (u8, jumps));
//     LS_HISTORY(Past, Pose, 15);
//     LS_SYSTEM(remember, (write, Past, past), (read, Position, position)) {
//         LS_REMEMBER(cx, Past, past, position->at, position->jumps);
//     }
#ifndef LOCKSTEP_KIT_HISTORY_H
#define LOCKSTEP_KIT_HISTORY_H

#include <lockstep/kit/scene.h>
#include <lockstep/systems.h>

// clang-format off
// Declares the hidden component `Name`, which keeps a T for each of the last `ticks` ticks. Spawn it
// with its defaults. T is an LS_STRUCT of the fields to keep. It must have the vec2 `at`, and an
// integer `jumps` that changes whenever the entity is moved without travelling.
#define LS_HISTORY(Name, T, ticks) \
    LS_COMPONENT_WITH(Name, LS_HIDDEN | LS_REWOUND, (u64, newest), (u32, count), (array(nested(T), ticks), kept)); \
    typedef T Name##_value; \
    LS_QUERY(Name##_colliders, (read, Name, past), (with, ls_collider)); \
    LS_PP_HISTORY_FUNCTIONS(Name, T, (uint32_t)(ticks)) \
    enum { Name##_ticks = (ticks) }

// Keeps this tick's T, from the initialisers of its fields. Call it in every tick, after everything
// has moved. A tick without it empties the history.
#define LS_REMEMBER(cx, Name, history, ...) \
    Name##_remember((cx)->tick, history, LS_PP_TEMPORARY(Name##_value, __VA_ARGS__))

// Gives an entity's T as it was `rewind` ticks before this one. Between two ticks, `at` is blended
// unless the entity jumped, and the other fields are the earlier tick's. False if the entity had
// no history then. Needs (lookup, Name).
#define LS_RECALL(cx, Name, entity, rewind, value) Name##_recall(cx, entity, rewind, value)

// Replaces a scene's obstacles by the entities that have a Name and an enabled ls_collider, each at
// its place `rewind` ticks before this one. The list is in ls_scratch. Needs (lookup, Name) and
// (lookup, ls_collider). An index in the same scene should have (without, Name).
#define LS_SCENE_USE_HISTORY(scene, cx, Name, rewind) Name##_place(scene, cx, rewind)

#define LS_PP_HISTORY_FUNCTIONS(Name, T, ticks) \
    LS_INLINE void Name##_remember(uint64_t tick, Name *history, const T *value) { \
        if (history->newest != tick) \
            history->count = history->newest + 1 == tick ? history->count + (history->count < ticks) : 1; \
        history->newest = tick; \
        history->kept[tick % ticks] = *value; \
    } \
    LS_INLINE bool Name##_recall(ls_context *cx, ls_entity entity, ls_fixed rewind, T *value) { \
        Name history; \
        ls_pp_moment moment; \
        if (!LS_GET(cx, entity, Name, &history) || \
            !ls_pp_find_moment(cx->tick, rewind, history.newest, history.count, ticks, &moment)) \
            return false; \
        const T *after = &history.kept[moment.after]; \
        *value = history.kept[moment.before]; \
        if (value->jumps == after->jumps) \
            value->at = ls_vec2_lerp(value->at, after->at, moment.fraction); \
        return true; \
    } \
    LS_INLINE void Name##_place(ls_scene *scene, ls_context *cx, ls_fixed rewind) { \
        ls_obstacle *all = (ls_obstacle *)ls_scratch(cx, ls_count(cx, &Name##_type) * sizeof(ls_obstacle)); \
        T then; \
        scene->obstacles = all; \
        scene->obstacle_count = 0; \
        if (all) \
            LS_FOR_EACH(cx, Name##_colliders, entity) \
                if (Name##_recall(cx, entity, rewind, &then)) \
                    scene->obstacle_count += ls_pp_obstacle_of(cx, entity, then.at, &all[scene->obstacle_count]); \
    }
// clang-format on

// Two places in a history's ring, and how far the moment lies from the first to the second.
typedef struct ls_pp_moment {
    uint32_t before, after;
    ls_fixed fraction;
} ls_pp_moment;

// A moment after the newest tick is taken as that tick, and one past the ring's reach as its
// oldest.
LS_INLINE bool ls_pp_find_moment(uint64_t tick, ls_fixed rewind, uint64_t newest, uint32_t count,
                                 uint32_t capacity, ls_pp_moment *moment) {
    if (tick - newest > 1)
        return false;
    const int64_t most = (int64_t)(capacity - 1) * LS_FIXED_ONE;
    int64_t age = rewind - (int64_t)(tick - newest) * LS_FIXED_ONE;
    age = age < 0 ? 0 : age > most ? most : age;
    const uint64_t back = (uint64_t)(age + LS_FIXED_ONE - 1) / LS_FIXED_ONE;
    moment->fraction = (ls_fixed)((int64_t)back * LS_FIXED_ONE - age);
    moment->before = (uint32_t)((newest - back) % capacity);
    moment->after = (moment->before + (moment->fraction != 0)) % capacity;
    return back < count;
}

LS_INLINE bool ls_pp_obstacle_of(ls_context *cx, ls_entity entity, ls_vec2 at,
                                 ls_obstacle *obstacle) {
    ls_collider collider;
    if (!LS_GET(cx, entity, ls_collider, &collider))
        return false;
    obstacle->entity = entity;
    obstacle->at = at;
    obstacle->shape = collider.shape;
    obstacle->layer = collider.layer;
    return true;
}

#endif
