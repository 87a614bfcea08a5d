// Declares systems, queries, jobs and the game. A system lists its terms, and those with a name
// become the parameters of its body, so undeclared access does not compile.
//
// Which rows:
//   (read, T, name)  (write, T, name)   has T, enabled; T is a component or a trait
//   (maybe, T, name)                    NULL where the row lacks T; the enabled bit is ignored
//   (with, T)  (without, T)             has T enabled; lacks T or has it disabled
//   (any, T)                            has at least one of the `any` components enabled
//   (even_disabled, T)                  the other terms ignore T's enabled bit
//   (swept, T, name)                    is in a sweep's index; gives that sweep's result
// What else:
//   (lookup, T)                         reads T on other entities
//   (modify, T)                         writes T on any entity; the system is then sequential
//   (read_singleton, T, name)           settings and data too; does not run while T is absent
//   (write_singleton, T, name)          the system is then sequential
//   (reduce, T, name)                   each batch fills its own T, from the identity of each
//                                       field's LS_SUM, LS_MIN, LS_MAX or LS_OR; the singleton T
//                                       is then replaced by all of them, merged in batch order
//   (reduce_with, T, name, merge)       likewise from T's defaults, with an ls_merge_function
//   (send, T)                           sends the event, diff or notice T
//   (receive, T, name)                  visits only rows that were sent a T, and gives a T_inbox:
//                                       the row's own, or in the other forms all that was sent;
//                                       with several, rows that were sent any of them
//   (near, Index)                       asks a spatial index
// When and how:
//   (if_singleton, T)  (if_any, query)  runs only while T exists; while the query is not empty
//   (group, LS_FIXED_STEP)  (playback, LS_BEGIN_SIMULATION)  (sequential)  (batch, rows)
//   (predicted)                         a predicting thin client runs it too; changes no hash
#ifndef LOCKSTEP_SYSTEMS_H
#define LOCKSTEP_SYSTEMS_H

#include <lockstep/detail/terms.h>

#if !LS_PP_GNU
#error                                                                                             \
    "A game's systems need gcc or clang. Code for another compiler, such as a client or an embedder, takes the game's types from <lockstep/declare.h>."
#endif

// clang-format off
// The body runs for each matching entity, with `cx`, `self` and a pointer for each named term.
#define LS_SYSTEM(name, ...) LS_PP_WITH_TERMS(CHECK, LS_PP_ENTITY_SYSTEM, (LS_PP_ONE_PATH, void, , ), name, __VA_ARGS__)

// The body runs for each batch, with `cx`, `count`, `entities` and columns: `at.x[i]`.
#define LS_BATCH_SYSTEM(name, ...) LS_PP_WITH_TERMS(CHECK, LS_PP_BATCH_SYSTEM, (LS_PP_ONE_PATH, ), name, __VA_ARGS__)

// The same two, compiled for AVX2 and AVX-512 as well. The engine picks a path at run time.
#define LS_SIMD_SYSTEM(name, ...) LS_PP_WITH_TERMS(CHECK, LS_PP_ENTITY_SYSTEM, (LS_PP_ALL_PATHS, void, , ), name, __VA_ARGS__)
#define LS_SIMD_BATCH_SYSTEM(name, ...) LS_PP_WITH_TERMS(CHECK, LS_PP_BATCH_SYSTEM, (LS_PP_ALL_PATHS, ), name, __VA_ARGS__)

// The body runs once, with `cx`, and visits no rows. A task needs at least one term, so give it
// (sequential) if it has nothing else to declare.
#define LS_TASK(name, ...) LS_PP_WITH_TERMS(CHECK, LS_PP_COLUMN_SYSTEM, (LS_PP_ONE_PATH, TASK, (), (), ), name, __VA_ARGS__)

// A system over a trait whose body returns whether to keep the implementer that it was shown.
#define LS_RETAIN(name, ...) \
    LS_PP_WITH_TERMS(CHECK, LS_PP_ENTITY_SYSTEM, (LS_PP_ONE_PATH, bool, LS_PP_REMOVE_UNLESS, ), name, __VA_ARGS__)

// Schedules an ls_job. The terms declare what its `extract` and `merge` touch, and need no names.
#define LS_JOB(name, job, ...) \
    LS_PP_WITH_TERMS(CHECK_KIND, LS_PP_TERM_LIST, (), name, __VA_ARGS__) LS_PP_DEFINE_SYSTEM(name, JOB, job, NULL, NULL, NULL)

// For a system or job that another source file defines.
#define LS_DECLARE_SYSTEM(name) LS_PP_EXTERN const ls_system LS_PP_SYSTEM(name)
// The descriptor of a system, a job, an index or a sweep.
#define LS_SYSTEM_OF(name) (&LS_PP_SYSTEM(name))

// Defines the ls_query `name` from row terms, and `name_rows`: count, entities and its columns.
#define LS_QUERY(name, ...) LS_PP_WITH_TERMS(CHECK, LS_PP_QUERY, (), name, __VA_ARGS__)

// One-shot queries run on the calling thread, in table and row order. A query's `read` needs
// (lookup, T) on the system, and its `write` needs (modify, T).
#define LS_FOR_EACH(cx, query, entity) \
    for (LS_PP_CURSOR entity##_cursor = ls_cursor_of(cx, &query); entity##_cursor.open; entity##_cursor.open = false) \
        for (ls_entity entity; (entity = ls_next_entity(&entity##_cursor)) != LS_NO_ENTITY;)
#define LS_FOR_EACH_BATCH(cx, query, rows) \
    for (LS_PP_CURSOR rows##_cursor = ls_cursor_of(cx, &query); rows##_cursor.open; rows##_cursor.open = false) \
        for (query##_rows rows; ls_next_batch(&rows##_cursor) && (rows = query##_rows_of(&rows##_cursor.batch), true);)
#define LS_PP_CURSOR LS_PP_CLEANUP(ls_close_cursor) ls_cursor

// Members of LS_GAME, each for up to 1,024 names.
#define LS_TYPES(...) .types = LS_PP_LIST(ls_type, LS_PP_EACH_NAME(LS_PP_TYPE_ADDRESS, _, __VA_ARGS__))
#define LS_SYSTEMS(...) .systems = LS_PP_LIST(ls_system, LS_PP_EACH_NAME(LS_PP_SYSTEM_ADDRESS, _, __VA_ARGS__))

// Defines the module's one exported symbol from members of ls_game.
#define LS_GAME(...) \
    LS_PP_DEFINE LS_PP_EXPORT const ls_game LS_PP_JOIN(ls_game_, LS_GAME_ID) = {LS_GAME_HEADER, __VA_ARGS__}
// clang-format on

LS_INLINE ls_cursor ls_cursor_of(ls_context *cx, const ls_query *query) {
    ls_cursor cursor;
    memset(&cursor, 0, sizeof cursor);
    cursor.cx = cx;
    cursor.query = query;
    cursor.plays = cx->plays;
    cursor.open = true;
    return cursor;
}

LS_INLINE bool ls_next_batch(ls_cursor *cursor) { return cursor->cx->api->next_batch(cursor); }

// Gives back the memory of a query that is left before its end. The loops above call it.
LS_INLINE void ls_close_cursor(ls_cursor *cursor) {
    cursor->open = false;
    if (cursor->plan)
        ls_next_batch(cursor);
}

// LS_NO_ENTITY at the end.
LS_INLINE ls_entity ls_next_entity(ls_cursor *cursor) {
    if (cursor->row == cursor->batch.count || cursor->plays != cursor->cx->plays) {
        cursor->row = 0;
        if (!ls_next_batch(cursor))
            return LS_NO_ENTITY;
    }
    return cursor->batch.entities[cursor->row++];
}

#endif
