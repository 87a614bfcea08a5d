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

// Each term is parsed once, into the parts that every later step takes:
//     (position, how it is passed, type, parameter name, (members of its ls_term))
// A kind of term expands to `_, (its parts)`, as a field's type does.
#define LS_PP_TYPED(pass, kind, T, name) _, (pass, T, name, (LS_TERM_##kind, &T##_type, NULL, 0, 0, NULL))
#define LS_PP_NUMBER(kind, number) _, (NONE, _, _, (LS_TERM_##kind, NULL, NULL, number, 0, NULL))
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
#define LS_PP_K_reduce_with(T, name, merge, ...) _, (OUT, T, name, (LS_TERM_REDUCE, &T##_type, NULL, 0, 0, merge))
#define LS_PP_K_send(T, ...) LS_PP_TYPED(NONE, SEND, T, _)
#define LS_PP_K_receive(T, name, ...) LS_PP_TYPED(INBOX, RECEIVE, T, name)
#define LS_PP_K_if_singleton(T, ...) LS_PP_TYPED(NONE, IF_SINGLETON, T, _)
#define LS_PP_K_if_any(query, ...) _, (NONE, _, _, (LS_TERM_IF_ANY, NULL, &query, 0, 0, NULL))
#define LS_PP_K_near(index, ...) _, (NONE, _, _, (LS_TERM_NEAR, NULL, &LS_PP_SYSTEM(index), 0, 0, NULL))
#define LS_PP_K_group(group, ...) LS_PP_NUMBER(GROUP, group)
#define LS_PP_K_playback(point, ...) LS_PP_NUMBER(PLAYBACK, point)
#define LS_PP_K_sequential(...) LS_PP_NUMBER(SEQUENTIAL, 0)
#define LS_PP_K_predicted(...) LS_PP_NUMBER(PREDICTED, 0)
#define LS_PP_K_batch(rows, ...) LS_PP_NUMBER(BATCH, rows)
#define LS_PP_K_cell(size, ...) LS_PP_NUMBER(CELL, size)
#define LS_PP_K_coarse(bits, ...) LS_PP_NUMBER(COARSE, bits)
#define LS_PP_K_sort_rows(period, ...) LS_PP_NUMBER(SORT_ROWS, period)
#define LS_PP_K_place(T, x, y, ...) _, (NONE, _, _, (LS_TERM_PLACE, &T##_type, NULL, offsetof(T, x), offsetof(T, y), NULL))
#define LS_PP_K_carry(T, field, ...) _, (CARRY, T, field, (LS_TERM_CARRY, &T##_type, NULL, offsetof(T, field), 0, NULL))

// Calls `form(arguments, name, parsed terms...)`, after `check` has seen each term. A wrong term is
// passed as WRONG and has a message for its members, so that the first error names the mistake.
#define LS_PP_WITH_TERMS(check, form, arguments, name, ...) \
    LS_PP_CHECKED(check, form, arguments, name, LS_PP_PARSE(LS_PP_TERM, name, __VA_ARGS__))
#define LS_PP_CHECKED(check, form, arguments, name, ...) \
    LS_PP_TERMS(check, __VA_ARGS__) LS_PP_CALL(form, LS_PP_OPEN arguments name, __VA_ARGS__)
#define LS_PP_CALL(macro, ...) macro(__VA_ARGS__)
#define LS_PP_TERM(name, i, term) , LS_PP_JOIN(LS_PP_TERM_, LS_PP_FORM_OF(term))(name, i, term)
#define LS_PP_TERM_TOO_MANY(name) , LS_PP_TERM_PARTS(0, LS_PP_WRONG_TERM(#name " has more than 32 terms"))
#define LS_PP_TERM_BARE(name, i, term) LS_PP_TERM_PARTS(i, LS_PP_WRONG_TERM( \
    #name " needs terms in brackets, such as (read, T, name), or (sequential) if it has no other"))
#define LS_PP_TERM_TUPLE(name, i, term) LS_PP_TERM_OPEN(name, i, LS_PP_OPEN term, _, _, _)
#define LS_PP_TERM_OPEN(...) LS_PP_TERM_KIND(__VA_ARGS__)
#define LS_PP_TERM_KIND(name, i, kind, ...) LS_PP_TERM_PARTS(i, LS_PP_SECOND(LS_PP_K_##kind(__VA_ARGS__), \
    LS_PP_WRONG_TERM(#name " has the unknown term `" #kind "`; lockstep/systems.h lists the terms"), _))
#define LS_PP_TERM_PARTS(i, parts) (i, LS_PP_OPEN parts)
#define LS_PP_WRONG_TERM(message) (WRONG, _, _, (message))

// Calls LS_PP_S_<step> with the parts of each parsed term.
#define LS_PP_TERMS(step, apply, ...) apply(LS_PP_S_##step, __VA_ARGS__)

// A job's terms are passed to nothing, so the engine checks their types when the game loads.
#define LS_PP_S_CHECK_KIND(i, pass, T, name, members) LS_PP_SECOND(LS_PP_REPORT_##pass members, , _)
#define LS_PP_REPORT_WRONG(message) _, LS_PP_REQUIRE(0, message);

#define LS_PP_S_CHECK(i, pass, T, name, members) LS_PP_CHECK_##pass(T, name, members)
#define LS_PP_NEEDS_COLUMNS(T, term, cure) LS_PP_REQUIRE(LS_PP_TYPE_IS(T, HAS_COLUMNS), \
    "(" term ", " #T ") needs a component with fields, or a trait; for a singleton use " cure ", and for a tag use with");
#define LS_PP_CHECK_READ(T, name, members) LS_PP_NEEDS_COLUMNS(T, "read", "read_singleton")
#define LS_PP_CHECK_WRITE(T, name, members) LS_PP_NEEDS_COLUMNS(T, "write", "write_singleton")
#define LS_PP_CHECK_MAYBE(T, name, members) LS_PP_NEEDS_COLUMNS(T, "maybe", "LS_READ_SINGLETON")
#define LS_PP_CHECK_IN(T, name, members)
#define LS_PP_CHECK_OUT(T, name, members)
#define LS_PP_CHECK_INBOX(T, name, members) \
    LS_PP_REQUIRE(LS_PP_TYPE_IS(T, HAS_INBOX), "(receive, " #T ") needs an LS_EVENT or an LS_DIFF");
#define LS_PP_CHECK_NONE(T, name, members)
#define LS_PP_CHECK_CARRY(T, name, members) LS_PP_REQUIRE(0, "(carry, " #T ", " #name ") belongs in an LS_INDEX");
#define LS_PP_CHECK_WRONG(T, name, members) LS_PP_REQUIRE(0, LS_PP_OPEN members);

#define LS_PP_S_DESCRIBE(i, pass, T, name, members) {LS_PP_SECOND(LS_PP_NO_MEMBERS_##pass, LS_PP_OPEN, _) members},
#define LS_PP_NO_MEMBERS_WRONG _, 0 LS_PP_NOTHING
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
#define LS_PP_PARAMETER_WRONG(T, name)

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
#define LS_PP_BIND_WRONG(i, T, name)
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
#define LS_PP_FETCH_WRONG(T, name)

#define LS_PP_S_ARGUMENT(i, pass, T, name, members) LS_PP_ARGUMENT_##pass(T, name)
#define LS_PP_ARGUMENT_READ(T, name) , &name
#define LS_PP_ARGUMENT_WRITE(T, name) , &name
#define LS_PP_ARGUMENT_MAYBE(T, name) , name##_present ? &name : NULL
#define LS_PP_ARGUMENT_IN(T, name) , name
#define LS_PP_ARGUMENT_OUT(T, name) , name
#define LS_PP_ARGUMENT_INBOX(T, name) , LS_PP_MAKE(T##_inbox, name.count, (const T *)name.items, name.targets)
#define LS_PP_ARGUMENT_NONE(T, name)
#define LS_PP_ARGUMENT_WRONG(T, name)

#define LS_PP_S_KEEP(i, pass, T, name, members) LS_PP_KEEP_##pass(T, name)
#define LS_PP_KEEP_READ(T, name)
#define LS_PP_KEEP_WRITE(T, name) T##_store(&name##_to, ls_row, &name);
#define LS_PP_KEEP_MAYBE(T, name)
#define LS_PP_KEEP_IN(T, name)
#define LS_PP_KEEP_OUT(T, name)
#define LS_PP_KEEP_INBOX(T, name)
#define LS_PP_KEEP_NONE(T, name)
#define LS_PP_KEEP_WRONG(T, name)

// The column form, which tasks and queries share.
#define LS_PP_S_COLUMN_PARAMETER(i, pass, T, name, members) LS_PP_ALL_OF_##pass(LS_PP_AS_PARAMETER, T, name)
#define LS_PP_S_COLUMN_MEMBER(i, pass, T, name, members) LS_PP_ALL_OF_##pass(LS_PP_AS_MEMBER, T, name)
#define LS_PP_S_COLUMN_ARGUMENT(i, pass, T, name, members) LS_PP_ALL_OF_##pass(LS_PP_AS_ARGUMENT, T, name)
#define LS_PP_AS_PARAMETER(type, name) , type name LS_UNUSED
#define LS_PP_AS_MEMBER(type, name) type name;
#define LS_PP_AS_ARGUMENT(type, name) , ls_bound.name
#define LS_PP_ALL_OF_READ(as, T, name) as(T##_const_columns, name)
#define LS_PP_ALL_OF_WRITE(as, T, name) as(T##_columns, name)
#define LS_PP_ALL_OF_MAYBE(as, T, name) as(T##_const_columns, name)
#define LS_PP_ALL_OF_IN(as, T, name) as(const T *, name)
#define LS_PP_ALL_OF_OUT(as, T, name) as(T *, name)
#define LS_PP_ALL_OF_INBOX(as, T, name) as(T##_inbox, name)
#define LS_PP_ALL_OF_NONE(as, T, name)
#define LS_PP_ALL_OF_WRONG(as, T, name)

#define LS_PP_S_VIEW(i, pass, T, name, members) LS_PP_VIEW_##pass(i, T, ls_bound.name)
#define LS_PP_VIEW_READ(i, T, to) to = T##_bind_const(LS_PP_DATA(i), ls_rows->first);
#define LS_PP_VIEW_WRITE(i, T, to) to = T##_bind(LS_PP_DATA(i), ls_rows->first);
#define LS_PP_VIEW_MAYBE(i, T, to) LS_PP_COLUMNS_OR_NULLS(i, T, to)
#define LS_PP_VIEW_IN(i, T, to) to = (const T *)ls_rows->data[i];
#define LS_PP_VIEW_OUT(i, T, to) to = (T *)ls_rows->data[i];
#define LS_PP_VIEW_INBOX(i, T, to) memcpy(&to, ls_rows->data[i], sizeof(ls_inbox));
#define LS_PP_VIEW_NONE(i, T, to)
#define LS_PP_VIEW_WRONG(i, T, to)

#define LS_PP_ROWS(name, ...) \
    typedef struct name##_rows { \
        uint32_t count; const ls_entity *entities; LS_PP_TERMS(COLUMN_MEMBER, __VA_ARGS__) \
    } name##_rows; \
    LS_INLINE name##_rows name##_rows_of(const ls_batch *ls_rows) { \
        name##_rows ls_bound; ls_bound.count = ls_rows->count; ls_bound.entities = ls_rows->entities; \
        LS_PP_TERMS(VIEW, __VA_ARGS__) return ls_bound; }

#define LS_PP_TERM_LIST(name, ...) static const ls_term name##_terms[] = {LS_PP_TERMS(DESCRIBE, __VA_ARGS__)};
#define LS_PP_QUERY(name, ...) \
    LS_PP_TERM_LIST(name, __VA_ARGS__) LS_PP_ROWS(name, __VA_ARGS__) \
    static const ls_query name LS_UNUSED = {#name, name##_terms, sizeof name##_terms / sizeof(ls_term)}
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
        LS_PP_EITHER_LOOP(0 LS_PP_TERMS(SHARED, __VA_ARGS__), LS_PP_ROW_LOOP(use, name, __VA_ARGS__)) } \
    LS_PP_TERM_LIST(name, __VA_ARGS__) paths(name, ROWS) LS_PP_ENTITY_BODY(result, name, __VA_ARGS__)
#define LS_PP_EITHER_LOOP(shared, loop) if (shared) { loop } else { LS_INDEPENDENT_ROWS loop }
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
#define LS_PP_SHARED_WRONG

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
