// What one term of a system or a query expands to. Nothing here is for games to use.
#ifndef LOCKSTEP_DETAIL_TERMS_H
#define LOCKSTEP_DETAIL_TERMS_H

#include <lockstep/context.h>

// Games linked into one program each define LS_GAME_ID, which keeps their symbols apart.
#ifndef LS_GAME_ID
#define LS_GAME_ID module
#endif

// clang-format off
#define LS_PP_SYSTEM(name) LS_PP_JOIN(LS_PP_JOIN(ls_system_, LS_GAME_ID), _##name)

// A term becomes: how it is passed, type, parameter name, (members of its ls_term).
#define LS_PP_TYPED(pass, kind, T, name) pass, T, name, (LS_TERM_##kind, &T##_type, NULL, 0, 0, NULL)
#define LS_PP_NUMBER(kind, number) NONE, _, _, (LS_TERM_##kind, NULL, NULL, number, 0, NULL)
#define LS_PP_K_read(T, name, ...) LS_PP_TYPED(READ, READ, T, name)
#define LS_PP_K_write(T, name, ...) LS_PP_TYPED(WRITE, WRITE, T, name)
#define LS_PP_K_maybe(T, name, ...) LS_PP_TYPED(MAYBE, MAYBE, T, name)
#define LS_PP_K_swept(T, name, ...) LS_PP_TYPED(READ, SWEPT, T, name)
#define LS_PP_K_with(T, ...) LS_PP_TYPED(NONE, WITH, T, _)
#define LS_PP_K_without(T, ...) LS_PP_TYPED(NONE, WITHOUT, T, _)
#define LS_PP_K_any(T, ...) LS_PP_TYPED(NONE, ANY, T, _)
#define LS_PP_K_even_disabled(T, ...) LS_PP_TYPED(NONE, EVEN_DISABLED, T, _)
#define LS_PP_K_lookup(T, ...) LS_PP_TYPED(NONE, LOOKUP, T, _)
#define LS_PP_K_modify(T, ...) LS_PP_TYPED(NONE, MODIFY, T, _)
#define LS_PP_K_read_singleton(T, name, ...) LS_PP_TYPED(IN, READ_SINGLETON, T, name)
#define LS_PP_K_write_singleton(T, name, ...) LS_PP_TYPED(OUT, WRITE_SINGLETON, T, name)
#define LS_PP_K_reduce(T, name, ...) LS_PP_TYPED(OUT, REDUCE, T, name)
#define LS_PP_K_reduce_with(T, name, merge, ...) OUT, T, name, (LS_TERM_REDUCE, &T##_type, NULL, 0, 0, merge)
#define LS_PP_K_send(T, ...) LS_PP_TYPED(NONE, SEND, T, _)
#define LS_PP_K_receive(T, name, ...) LS_PP_TYPED(INBOX, RECEIVE, T, name)
#define LS_PP_K_if_singleton(T, ...) LS_PP_TYPED(NONE, IF_SINGLETON, T, _)
#define LS_PP_K_if_any(query, ...) NONE, _, _, (LS_TERM_IF_ANY, NULL, &query, 0, 0, NULL)
#define LS_PP_K_near(index, ...) NONE, _, _, (LS_TERM_NEAR, NULL, &LS_PP_SYSTEM(index), 0, 0, NULL)
#define LS_PP_K_group(group, ...) LS_PP_NUMBER(GROUP, group)
#define LS_PP_K_playback(point, ...) LS_PP_NUMBER(PLAYBACK, point)
#define LS_PP_K_sequential(...) LS_PP_NUMBER(SEQUENTIAL, 0)
#define LS_PP_K_predicted(...) LS_PP_NUMBER(PREDICTED, 0)
#define LS_PP_K_batch(rows, ...) LS_PP_NUMBER(BATCH, rows)
#define LS_PP_K_cell(size, ...) LS_PP_NUMBER(CELL, size)
#define LS_PP_K_coarse(bits, ...) LS_PP_NUMBER(COARSE, bits)
#define LS_PP_K_sort_rows(period, ...) LS_PP_NUMBER(SORT_ROWS, period)
#define LS_PP_K_place(T, x, y, ...) NONE, _, _, (LS_TERM_PLACE, &T##_type, NULL, offsetof(T, x), offsetof(T, y), NULL)
#define LS_PP_K_carry(T, field, ...) CARRY, T, field, (LS_TERM_CARRY, &T##_type, NULL, offsetof(T, field), 0, NULL)

// Calls LS_PP_<step>_<how it is passed>(position, type, name) for each term.
#define LS_PP_TERMS(step, ...) LS_PP_EACH(LS_PP_TERM, step, __VA_ARGS__)
#define LS_PP_TERM(step, i, term) LS_PP_TERM_OPEN(step, i, LS_PP_OPEN term, _, _)
#define LS_PP_TERM_OPEN(...) LS_PP_TERM_KIND(__VA_ARGS__)
#define LS_PP_TERM_KIND(step, i, kind, ...) LS_PP_TERM_CALL(LS_PP_S_##step, i, LS_PP_K_##kind(__VA_ARGS__))
#define LS_PP_TERM_CALL(macro, ...) macro(__VA_ARGS__)

#define LS_PP_S_DESCRIBE(i, pass, T, name, members) {LS_PP_OPEN members},
#define LS_PP_DATA(i) (void *const *)ls_rows->data[i]

// The per-entity form: structs are loaded from the columns, and the written ones stored back.
#define LS_PP_S_PARAMETER(i, pass, T, name, members) LS_PP_PARAMETER_##pass(T, name)
#define LS_PP_PARAMETER_READ(T, name) , const T *name LS_UNUSED
#define LS_PP_PARAMETER_WRITE(T, name) , T *name LS_UNUSED
#define LS_PP_PARAMETER_MAYBE(T, name) , const T *name LS_UNUSED
#define LS_PP_PARAMETER_IN(T, name) , const T *name LS_UNUSED
#define LS_PP_PARAMETER_OUT(T, name) , T *name LS_UNUSED
#define LS_PP_PARAMETER_INBOX(T, name) , T##_inbox name LS_UNUSED
#define LS_PP_PARAMETER_NONE(T, name)

#define LS_PP_S_BIND(i, pass, T, name, members) LS_PP_BIND_##pass(i, T, name)
#define LS_PP_BIND_READ(i, T, name) \
    const T##_const_columns name##_from = T##_bind_const(LS_PP_DATA(i), ls_rows->first);
#define LS_PP_BIND_WRITE(i, T, name) \
    LS_PP_BIND_READ(i, T, name) const T##_columns name##_to = T##_bind(LS_PP_DATA(i), ls_rows->first);
#define LS_PP_BIND_MAYBE(i, T, name) \
    const bool name##_present = ls_rows->data[i] != NULL; T##_const_columns name##_from; \
    LS_PP_COLUMNS_OR_NULLS(i, T, name##_from)
#define LS_PP_BIND_IN(i, T, name) const T *const name = (const T *)ls_rows->data[i];
#define LS_PP_BIND_OUT(i, T, name) T *const name = (T *)ls_rows->data[i];
#define LS_PP_BIND_INBOX(i, T, name)
#define LS_PP_BIND_NONE(i, T, name)
#define LS_PP_COLUMNS_OR_NULLS(i, T, target) \
    if (ls_rows->data[i]) target = T##_bind_const(LS_PP_DATA(i), ls_rows->first); \
    else memset(&target, 0, sizeof target);

#define LS_PP_S_FETCH(i, pass, T, name, members) LS_PP_FETCH_##pass(T, name)
#define LS_PP_FETCH_READ(T, name) T name; T##_load(&name##_from, ls_row, &name);
#define LS_PP_FETCH_WRITE(T, name) LS_PP_FETCH_READ(T, name)
#define LS_PP_FETCH_MAYBE(T, name) T name; if (name##_present) T##_load(&name##_from, ls_row, &name);
#define LS_PP_FETCH_IN(T, name)
#define LS_PP_FETCH_OUT(T, name)
#define LS_PP_FETCH_INBOX(T, name) const ls_inbox name = ls_inbox_of(cx, &T##_type, ls_ids[ls_row]);
#define LS_PP_FETCH_NONE(T, name)

#define LS_PP_S_ARGUMENT(i, pass, T, name, members) LS_PP_ARGUMENT_##pass(T, name)
#define LS_PP_ARGUMENT_READ(T, name) , &name
#define LS_PP_ARGUMENT_WRITE(T, name) , &name
#define LS_PP_ARGUMENT_MAYBE(T, name) , name##_present ? &name : NULL
#define LS_PP_ARGUMENT_IN(T, name) , name
#define LS_PP_ARGUMENT_OUT(T, name) , name
#define LS_PP_ARGUMENT_INBOX(T, name) , LS_PP_MAKE(T##_inbox, name.count, (const T *)name.items, name.targets)
#define LS_PP_ARGUMENT_NONE(T, name)

#define LS_PP_S_KEEP(i, pass, T, name, members) LS_PP_KEEP_##pass(T, name)
#define LS_PP_KEEP_READ(T, name)
#define LS_PP_KEEP_WRITE(T, name) T##_store(&name##_to, ls_row, &name);
#define LS_PP_KEEP_MAYBE(T, name)
#define LS_PP_KEEP_IN(T, name)
#define LS_PP_KEEP_OUT(T, name)
#define LS_PP_KEEP_INBOX(T, name)
#define LS_PP_KEEP_NONE(T, name)

// The column form, which tasks and queries share.
#define LS_PP_S_COLUMN_PARAMETER(i, pass, T, name, members) LS_PP_WHOLE_##pass(LS_PP_AS_PARAMETER, T, name)
#define LS_PP_S_COLUMN_MEMBER(i, pass, T, name, members) LS_PP_WHOLE_##pass(LS_PP_AS_MEMBER, T, name)
#define LS_PP_S_COLUMN_ARGUMENT(i, pass, T, name, members) LS_PP_WHOLE_##pass(LS_PP_AS_ARGUMENT, T, name)
#define LS_PP_AS_PARAMETER(type, name) , type name LS_UNUSED
#define LS_PP_AS_MEMBER(type, name) type name;
#define LS_PP_AS_ARGUMENT(type, name) , ls_bound.name
#define LS_PP_WHOLE_READ(as, T, name) as(T##_const_columns, name)
#define LS_PP_WHOLE_WRITE(as, T, name) as(T##_columns, name)
#define LS_PP_WHOLE_MAYBE(as, T, name) as(T##_const_columns, name)
#define LS_PP_WHOLE_IN(as, T, name) as(const T *, name)
#define LS_PP_WHOLE_OUT(as, T, name) as(T *, name)
#define LS_PP_WHOLE_INBOX(as, T, name) as(T##_inbox, name)
#define LS_PP_WHOLE_NONE(as, T, name)

#define LS_PP_S_VIEW(i, pass, T, name, members) LS_PP_VIEW_##pass(i, T, ls_bound.name)
#define LS_PP_VIEW_READ(i, T, to) to = T##_bind_const(LS_PP_DATA(i), ls_rows->first);
#define LS_PP_VIEW_WRITE(i, T, to) to = T##_bind(LS_PP_DATA(i), ls_rows->first);
#define LS_PP_VIEW_MAYBE(i, T, to) LS_PP_COLUMNS_OR_NULLS(i, T, to)
#define LS_PP_VIEW_IN(i, T, to) to = (const T *)ls_rows->data[i];
#define LS_PP_VIEW_OUT(i, T, to) to = (T *)ls_rows->data[i];
#define LS_PP_VIEW_INBOX(i, T, to) memcpy(&to, ls_rows->data[i], sizeof(ls_inbox));
#define LS_PP_VIEW_NONE(i, T, to)

#define LS_PP_ROWS(name, ...) \
    typedef struct name##_rows { \
        uint32_t count; const ls_entity *entities; LS_PP_TERMS(COLUMN_MEMBER, __VA_ARGS__) \
    } name##_rows; \
    LS_INLINE name##_rows name##_rows_of(const ls_batch *ls_rows) { \
        name##_rows ls_bound; ls_bound.count = ls_rows->count; ls_bound.entities = ls_rows->entities; \
        LS_PP_TERMS(VIEW, __VA_ARGS__) return ls_bound; }

#define LS_PP_TERM_LIST(name, ...) static const ls_term name##_terms[] = {LS_PP_TERMS(DESCRIBE, __VA_ARGS__)};
#define LS_PP_DEFINE_SYSTEM(name, form, job, ...) \
    LS_PP_DEFINE const ls_system LS_PP_SYSTEM(name) = { \
        #name, LS_FORM_##form, sizeof name##_terms / sizeof(ls_term), name##_terms, {__VA_ARGS__}, job}

// Each path inlines the same loop, and so the same body, for its own instruction set.
#define LS_PP_PATH(name, path, target, ...) \
    target static void name##_##path(ls_context *cx, const ls_batch *rows) { name##_loop(cx, rows __VA_ARGS__); }
#define LS_PP_ONE_PATH(name, form) \
    LS_PP_PATH(name, scalar, , ) LS_PP_DEFINE_SYSTEM(name, form, NULL, name##_scalar, NULL, NULL);
#define LS_PP_ALL_PATHS(name, form) \
    LS_PP_PATH(name, scalar, , ) LS_PP_PATH(name, avx2, LS_PP_AVX2, ) LS_PP_PATH(name, avx512, LS_PP_AVX512, ) \
    LS_PP_DEFINE_SYSTEM(name, form, NULL, name##_scalar, name##_avx2, name##_avx512);

#define LS_PP_ENTITY_BODY(result, name, ...) \
    LS_INLINE result name##_body(ls_context *cx LS_UNUSED, ls_entity self LS_UNUSED LS_PP_TERMS(PARAMETER, __VA_ARGS__))
#define LS_PP_ENTITY_SYSTEM(paths, result, use, name, ...) \
    LS_PP_ENTITY_BODY(result, name, __VA_ARGS__); \
    LS_INLINE void name##_loop(ls_context *cx, const ls_batch *ls_rows) { \
        const ls_entity *const ls_ids = ls_rows->entities; const size_t ls_count_of_rows = ls_rows->count; \
        LS_PP_TERMS(BIND, __VA_ARGS__) \
        if (0 LS_PP_TERMS(SHARED, __VA_ARGS__)) { LS_PP_ROW_LOOP(use, name, __VA_ARGS__) } \
        else { LS_INDEPENDENT_ROWS LS_PP_ROW_LOOP(use, name, __VA_ARGS__) } } \
    LS_PP_TERM_LIST(name, __VA_ARGS__) paths(name, ROWS) LS_PP_ENTITY_BODY(result, name, __VA_ARGS__)
#define LS_PP_REMOVE_UNLESS(kept) if (!(kept)) ls_remove(cx, ls_ids[ls_row], ls_rows->implementer)

#define LS_PP_ROW_LOOP(use, name, ...) \
    for (size_t ls_row = 0; ls_row < ls_count_of_rows; ls_row++) { \
        LS_PP_TERMS(FETCH, __VA_ARGS__) \
        use(name##_body(cx, ls_ids[ls_row] LS_PP_TERMS(ARGUMENT, __VA_ARGS__))); \
        LS_PP_TERMS(KEEP, __VA_ARGS__) }

// Rows that all write one reduction or singleton are not independent.
#define LS_PP_S_SHARED(i, pass, T, name, members) LS_PP_SHARED_##pass
#define LS_PP_SHARED_READ
#define LS_PP_SHARED_WRITE
#define LS_PP_SHARED_MAYBE
#define LS_PP_SHARED_IN
#define LS_PP_SHARED_OUT + 1
#define LS_PP_SHARED_INBOX
#define LS_PP_SHARED_NONE

#define LS_PP_COLUMN_BODY(lead, name, ...) \
    LS_INLINE void name##_body(ls_context *cx LS_UNUSED LS_PP_OPEN lead LS_PP_TERMS(COLUMN_PARAMETER, __VA_ARGS__))
#define LS_PP_COLUMN_SYSTEM(paths, form, lead, lead_arguments, name, ...) \
    LS_PP_COLUMN_BODY(lead, name, __VA_ARGS__); LS_PP_ROWS(name, __VA_ARGS__) \
    LS_INLINE void name##_loop(ls_context *cx, const ls_batch *ls_rows) { \
        const name##_rows ls_bound LS_UNUSED = name##_rows_of(ls_rows); \
        name##_body(cx LS_PP_OPEN lead_arguments LS_PP_TERMS(COLUMN_ARGUMENT, __VA_ARGS__)); } \
    LS_PP_TERM_LIST(name, __VA_ARGS__) paths(name, form) LS_PP_COLUMN_BODY(lead, name, __VA_ARGS__)
#define LS_PP_BATCH_SYSTEM(paths, ...) \
    LS_PP_COLUMN_SYSTEM(paths, ROWS, (, size_t count LS_UNUSED, const ls_entity *entities LS_UNUSED), \
                        (, ls_bound.count, ls_bound.entities), __VA_ARGS__)

#define LS_PP_SYSTEM_ADDRESS(c, i, name) &LS_PP_SYSTEM(name),
#define LS_PP_TYPE_ADDRESS(c, i, T) &T##_type,
// clang-format on

#endif
