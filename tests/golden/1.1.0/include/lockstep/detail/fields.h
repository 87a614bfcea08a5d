// What one field of a declaration expands to. Nothing here is for games to use.
#ifndef LOCKSTEP_DETAIL_FIELDS_H
#define LOCKSTEP_DETAIL_FIELDS_H

#include <lockstep/detail/preprocessor.h>
#include <lockstep/types.h>
#include <string.h>

// clang-format off
// Each field is parsed once, into the parts that every later step takes:
//     (T, name, check, shape, storage, C type, kind, (nested descriptor, implied options), capacity)
// A wrong field becomes a u8 whose check fails, so that the first error names the mistake.
//
// A type expands to `_, (its parts)`. What is no type stays one item, which LS_PP_SECOND passes over.
#define LS_PP_SCALAR(ctype, kind) _, (FINE, SINGLE, SCALAR, ctype, LS_KIND_##kind, (NULL, ), 1)
#define LS_PP_WRONG(check) (check, SINGLE, SCALAR, uint8_t, LS_KIND_U8, (NULL, ), 1)
#define LS_PP_T_bool LS_PP_SCALAR(bool, BOOL)
#define LS_PP_T__Bool LS_PP_SCALAR(bool, BOOL)
#define LS_PP_T_i8 LS_PP_SCALAR(int8_t, I8)
#define LS_PP_T_u8 LS_PP_SCALAR(uint8_t, U8)
#define LS_PP_T_i16 LS_PP_SCALAR(int16_t, I16)
#define LS_PP_T_u16 LS_PP_SCALAR(uint16_t, U16)
#define LS_PP_T_i32 LS_PP_SCALAR(int32_t, I32)
#define LS_PP_T_u32 LS_PP_SCALAR(uint32_t, U32)
#define LS_PP_T_i64 LS_PP_SCALAR(int64_t, I64)
#define LS_PP_T_u64 LS_PP_SCALAR(uint64_t, U64)
#define LS_PP_T_fixed LS_PP_SCALAR(ls_fixed, FIXED)
#define LS_PP_T_f32 LS_PP_SCALAR(float, F32)
#define LS_PP_T_f64 LS_PP_SCALAR(double, F64)
#define LS_PP_T_entity LS_PP_SCALAR(ls_entity, ENTITY)
#define LS_PP_T_nested(T) _, (NESTS, SINGLE, NESTED, T, LS_KIND_STRUCT, (&T##_type, ), 1)
#define LS_PP_T_enum(T) _, (FINE, SINGLE, SCALAR, uint8_t, LS_KIND_U8, (NULL, LS_NAMES(ls_pp_names_of_##T), ), 1)
#define LS_PP_T_vec2 LS_PP_T_nested(ls_vec2)
#define LS_PP_T_text(bytes) _, (FINE, TEXT, BLOCK, char, LS_KIND_U8, (NULL, ), bytes)
#define LS_PP_T_array(element, count) _, LS_PP_RESHAPE(ARRAY, count, LS_PP_ELEMENT(LS_PP_MANY_##element, LS_PP_T_##element))
#define LS_PP_T_list(element, count) _, LS_PP_RESHAPE(LIST, count, LS_PP_ELEMENT(LS_PP_MANY_##element, LS_PP_T_##element))
#define LS_PP_T_span(element) _, LS_PP_RESHAPE(SPAN, 1, LS_PP_ELEMENT(LS_PP_MANY_##element, LS_PP_T_##element))
#define LS_PP_ELEMENT(many, type) LS_PP_SECOND(many, LS_PP_SECOND(type, LS_PP_WRONG(UNKNOWN), _), _)
#define LS_PP_MANY_text(...) _, LS_PP_WRONG(TWO_LEVELS)
#define LS_PP_MANY_array LS_PP_MANY_text
#define LS_PP_MANY_list LS_PP_MANY_text
#define LS_PP_MANY_span LS_PP_MANY_text
#define LS_PP_RESHAPE(shape, count, parts) LS_PP_RESHAPE_OPEN(shape, count, LS_PP_OPEN parts)
#define LS_PP_RESHAPE_OPEN(...) LS_PP_RESHAPE_NOW(__VA_ARGS__)
#define LS_PP_RESHAPE_NOW(shape, count, check, was, storage, ctype, kind, nested, one) \
    (check, shape, BLOCK, ctype, kind, nested, count)

#define LS_PP_ENUM_CONSTANT(T, i, name) T##_##name,
#define LS_PP_ENUM_NAME(T, i, name) #name " "

#define LS_PP_FIELD(T, i, field) , LS_PP_FIELD_OPEN(T, LS_PP_TYPE_AND_NAME field, (), _)
#define LS_PP_FIELD_TOO_MANY(T) , LS_PP_FIELD_PARTS(T, _, LS_PP_WRONG(TOO_MANY))
#define LS_PP_TYPE_AND_NAME(...) LS_PP_FIRST_TWO(__VA_ARGS__, (), _)
#define LS_PP_FIRST_TWO(first, second, ...) first, second
#define LS_PP_FIELD_OPEN(...) LS_PP_FIELD_TYPE(__VA_ARGS__)
#define LS_PP_FIELD_TYPE(T, type, name, ...) LS_PP_JOIN(LS_PP_FIELD_NAME_, LS_PP_FORM_OF(name))( \
    T, name, LS_PP_SECOND(LS_PP_T_##type, LS_PP_WRONG(UNKNOWN), _))
#define LS_PP_FIELD_NAME_TUPLE(T, name, parts) LS_PP_FIELD_PARTS(T, _, LS_PP_WRONG(MALFORMED))
#define LS_PP_FIELD_NAME_BARE LS_PP_FIELD_PARTS
#define LS_PP_FIELD_PARTS(T, name, parts) (T, name, LS_PP_OPEN parts)

// Each type has the constant ls_pp_type_T, which says what terms and fields can make of it.
enum { LS_PP_IS_PLAIN, LS_PP_HAS_COLUMNS, LS_PP_HAS_INBOX };
#define LS_PP_MARK(T, form) enum { ls_pp_type_##T = (int)LS_PP_##form };
#define LS_PP_TYPE_IS(T, form) ((int)ls_pp_type_##T == (int)LS_PP_##form)

#define LS_PP_F_CHECK(T, f, check, shape, storage, ctype, ...) LS_PP_FIELD_IS_##check(#T, #f, storage, ctype, T)
#define LS_PP_FIELD_IS_FINE(...)
#define LS_PP_FIELD_IS_UNKNOWN(T, f, ...) LS_PP_REQUIRE(0, T "." f " has an unknown type; use bool, i8 to i64, " \
    "u8 to u64, fixed, vec2, f32, f64, entity, enum(T), nested(T), text(bytes), array(type, count) or list(type, capacity)");
#define LS_PP_FIELD_IS_TWO_LEVELS(T, f, ...) LS_PP_REQUIRE(0, T "." f ": an array, a list or a span cannot hold " \
    "a text, an array, a list or a span; put the inner one in an LS_STRUCT, and hold nested(ThatStruct)");
#define LS_PP_FIELD_IS_MALFORMED(T, ...) LS_PP_REQUIRE(0, T " needs fields of the form (type, name), in brackets");
#define LS_PP_FIELD_IS_TOO_MANY(T, ...) LS_PP_REQUIRE(0, T " has more than 32 fields; move some into an LS_STRUCT");
#define LS_PP_FIELD_IS_NESTS(T, f, storage, ctype, outer) LS_PP_NESTS_##storage(T, f, ctype, outer)
#define LS_PP_NESTS_BLOCK(...)
#define LS_PP_NESTS_NESTED(T, f, ctype, outer) \
    LS_PP_REQUIRE(LS_PP_TYPE_IS(ctype, HAS_COLUMNS) || !LS_PP_TYPE_IS(outer, HAS_COLUMNS), \
    T "." f " cannot nest " #ctype "; declare the fields as an LS_STRUCT, and nest that in both types");

#define LS_PP_F_TYPEDEF(T, f, check, shape, storage, ctype, kind, nested, n) \
    LS_PP_TYPEDEF_##shape(T##_##f##_field, ctype, n);
#define LS_PP_TYPEDEF_SINGLE(name, ctype, n) typedef ctype name
#define LS_PP_TYPEDEF_ARRAY(name, ctype, n) typedef ctype name[n]
#define LS_PP_TYPEDEF_TEXT(name, ctype, n) typedef ctype name[(n) + 1]
#define LS_PP_TYPEDEF_LIST(name, ctype, n) typedef struct name { uint32_t count; ctype items[n]; } name
#define LS_PP_TYPEDEF_SPAN(name, ctype, n) typedef struct name { uint32_t count; const ctype *items; } name

#define LS_PP_F_MEMBER(T, f, ...) T##_##f##_field f;

// Options are long, and only this step needs them. So it takes them from the unparsed fields.
#define LS_PP_DESCRIBE(T, i, field) LS_PP_DESCRIBE_OPEN(LS_PP_FIELD(T, i, field), LS_PP_OPTIONS field)
#define LS_PP_OPTIONS(...) LS_PP_OPTIONS_NOW(__VA_ARGS__, {0, 0, 0, NULL})
#define LS_PP_OPTIONS_NOW(type, name, ...) __VA_ARGS__
#define LS_PP_DESCRIBE_OPEN(...) LS_PP_DESCRIBE_PARTS(__VA_ARGS__)
#define LS_PP_DESCRIBE_PARTS(nothing, parts, ...) {LS_PP_F_DESCRIBE parts __VA_ARGS__}},
#define LS_PP_DESCRIBE_TOO_MANY(T) {NULL}
#define LS_PP_F_DESCRIBE(T, f, check, shape, storage, ctype, kind, nested, n) \
    #f, kind, LS_SHAPE_##shape, n, offsetof(T, f), sizeof(T##_##f##_field), \
    LS_PP_ITEMS_##shape(T##_##f##_field), LS_PP_NESTED nested, {LS_PP_IMPLIED nested
#define LS_PP_NESTED(type, ...) type
#define LS_PP_IMPLIED(type, ...) __VA_ARGS__
#define LS_PP_ITEMS_SINGLE(name) 0
#define LS_PP_ITEMS_ARRAY(name) 0
#define LS_PP_ITEMS_TEXT(name) 0
#define LS_PP_ITEMS_LIST(name) offsetof(name, items)
#define LS_PP_ITEMS_SPAN(name) offsetof(name, items)

// A nested struct has a column for each of its own fields; anything else is one column.
#define LS_PP_F_NUMBER(T, f, check, shape, storage, ctype, ...) \
    T##_##f##_column, T##_##f##_last_column = T##_##f##_column + LS_PP_WIDTH_##storage(ctype) - 1,
#define LS_PP_WIDTH_SCALAR(ctype) 1
#define LS_PP_WIDTH_BLOCK(ctype) 1
#define LS_PP_WIDTH_NESTED(ctype) (int)ctype##_column_count

#define LS_PP_F_WRITER(T, f, check, shape, storage, ctype, ...) \
    LS_PP_POINTER_##storage(T##_##f##_field, ctype##_columns) f;
#define LS_PP_F_READER(T, f, check, shape, storage, ctype, ...) \
    LS_PP_POINTER_##storage(const T##_##f##_field, ctype##_const_columns) f;
#define LS_PP_POINTER_SCALAR(field, columns) field *
#define LS_PP_POINTER_BLOCK(field, columns) field *
#define LS_PP_POINTER_NESTED(field, columns) columns

#define LS_PP_F_BIND(T, f, check, shape, storage, ctype, ...) \
    bound.f = LS_PP_BIND_##storage(T##_##f##_field, ctype##_bind, data + T##_##f##_column);
#define LS_PP_F_BIND_CONST(T, f, check, shape, storage, ctype, ...) \
    bound.f = LS_PP_BIND_##storage(const T##_##f##_field, ctype##_bind_const, data + T##_##f##_column);
#define LS_PP_BIND_SCALAR(field, bind, at) (field *)*(at) + first
#define LS_PP_BIND_BLOCK(field, bind, at) (field *)*(at) + first
#define LS_PP_BIND_NESTED(field, bind, at) bind(at, first)

#define LS_PP_F_LOAD(T, f, check, shape, storage, ctype, ...) LS_PP_LOAD_##storage(f, ctype##_load);
#define LS_PP_LOAD_SCALAR(f, load) value->f = columns->f[row]
#define LS_PP_LOAD_BLOCK(f, load) memcpy(&value->f, &columns->f[row], sizeof value->f)
#define LS_PP_LOAD_NESTED(f, load) load(&columns->f, row, &value->f)

#define LS_PP_F_STORE(T, f, check, shape, storage, ctype, ...) LS_PP_STORE_##storage(f, ctype##_store);
#define LS_PP_STORE_SCALAR(f, store) columns->f[row] = value->f
#define LS_PP_STORE_BLOCK(f, store) memcpy(&columns->f[row], &value->f, sizeof value->f)
#define LS_PP_STORE_NESTED(f, store) store(&columns->f, row, &value->f)

// A tile keeps each field of its results side by side, so that one vector holds them.
#define LS_PP_MAX_LANES 16
#define LS_PP_F_LANES(T, f, ...) T##_##f##_field f[LS_PP_MAX_LANES];
#define LS_PP_F_FROM_LANE(T, f, check, shape, storage, ...) LS_PP_COPY_##storage(value->f, lanes->f[lane]);
#define LS_PP_F_TO_LANE(T, f, check, shape, storage, ...) LS_PP_COPY_##storage(lanes->f[lane], value->f);
#define LS_PP_COPY_SCALAR(to, from) to = from
#define LS_PP_COPY_NESTED(to, from) to = from
#define LS_PP_COPY_BLOCK(to, from) memcpy(&to, &from, sizeof to)

#define LS_PP_STRUCT(T, ...) \
    LS_PP_APPLY(LS_PP_F_CHECK, __VA_ARGS__) LS_PP_APPLY(LS_PP_F_TYPEDEF, __VA_ARGS__) \
    typedef struct T { LS_PP_APPLY(LS_PP_F_MEMBER, __VA_ARGS__) } T;

#define LS_PP_COLUMNS(T, ...) \
    enum { LS_PP_APPLY(LS_PP_F_NUMBER, __VA_ARGS__) T##_column_count }; \
    typedef struct T##_columns { LS_PP_APPLY(LS_PP_F_WRITER, __VA_ARGS__) } T##_columns; \
    typedef struct T##_const_columns { LS_PP_APPLY(LS_PP_F_READER, __VA_ARGS__) } T##_const_columns; \
    LS_INLINE T##_columns T##_bind(void *const *data, size_t first) { \
        T##_columns bound; LS_PP_APPLY(LS_PP_F_BIND, __VA_ARGS__) return bound; } \
    LS_INLINE T##_const_columns T##_bind_const(void *const *data, size_t first) { \
        T##_const_columns bound; LS_PP_APPLY(LS_PP_F_BIND_CONST, __VA_ARGS__) return bound; } \
    LS_INLINE void T##_load(const T##_const_columns *columns, size_t row, T *value) { \
        LS_PP_APPLY(LS_PP_F_LOAD, __VA_ARGS__) } \
    LS_INLINE void T##_store(const T##_columns *columns, size_t row, const T *value) { \
        LS_PP_APPLY(LS_PP_F_STORE, __VA_ARGS__) }

#define LS_PP_LANES(T, ...) \
    typedef struct T##_lanes { LS_PP_APPLY(LS_PP_F_LANES, __VA_ARGS__) } T##_lanes; \
    LS_INLINE void T##_from_lane(const T##_lanes *lanes, size_t lane, T *value) { \
        LS_PP_APPLY(LS_PP_F_FROM_LANE, __VA_ARGS__) } \
    LS_INLINE void T##_to_lane(T##_lanes *lanes, size_t lane, const T *value) { \
        LS_PP_APPLY(LS_PP_F_TO_LANE, __VA_ARGS__) }

#define LS_PP_INBOX(T) \
    typedef struct T##_inbox { uint32_t count; const T *items; const ls_entity *targets; } T##_inbox;

#define LS_PP_DESCRIPTOR(T, role, flags, ...) \
    static const ls_field T##_fields[] = {LS_PP_EACH_TUPLE(LS_PP_DESCRIBE, T, __VA_ARGS__)}; \
    static const ls_type T##_type LS_UNUSED = { \
        #T, LS_ROLE_##role, flags, sizeof(T), sizeof T##_fields / sizeof(ls_field), T##_fields}

// `form` is one of the LS_PP_AS_ macros below, and declares what the type has besides its descriptor.
#define LS_PP_TYPE(form, T, role, flags, ...) \
    form(T, LS_PP_PARSE(LS_PP_FIELD, T, __VA_ARGS__)) LS_PP_DESCRIPTOR(T, role, flags, __VA_ARGS__)
#define LS_PP_AS_VALUE(T, ...) LS_PP_MARK(T, IS_PLAIN) LS_PP_STRUCT(T, __VA_ARGS__)
#define LS_PP_AS_EVENT(T, ...) LS_PP_MARK(T, HAS_INBOX) LS_PP_STRUCT(T, __VA_ARGS__) LS_PP_INBOX(T)
#define LS_PP_AS_COLUMNS(T, ...) LS_PP_MARK(T, HAS_COLUMNS) LS_PP_STRUCT(T, __VA_ARGS__) LS_PP_COLUMNS(T, __VA_ARGS__)
#define LS_PP_AS_LANES(T, ...) LS_PP_AS_COLUMNS(T, __VA_ARGS__) LS_PP_LANES(T, __VA_ARGS__)
#define LS_PP_AS_DECLARED(T, ...) \
    LS_PP_MARK(T, HAS_COLUMNS) LS_PP_APPLY(LS_PP_F_TYPEDEF, __VA_ARGS__) LS_PP_COLUMNS(T, __VA_ARGS__)

#define LS_PP_EMPTY_TYPE(T, role, flags) \
    LS_PP_MARK(T, IS_PLAIN) static const ls_type T##_type LS_UNUSED = {#T, LS_ROLE_##role, flags, 0, 0, NULL}

// A value type that may have no fields. C has no empty struct, so T is then incomplete.
#define LS_PP_MESSAGE(role, flags, ...) \
    LS_PP_JOIN(LS_PP_MESSAGE_, LS_PP_FORM_OF(LS_PP_SECOND(__VA_ARGS__, _, _)))(role, flags, __VA_ARGS__)
#define LS_PP_MESSAGE_TUPLE(role, flags, T, ...) LS_PP_TYPE(LS_PP_AS_VALUE, T, role, flags, __VA_ARGS__)
#define LS_PP_MESSAGE_BARE(role, flags, T) typedef struct T T; LS_PP_EMPTY_TYPE(T, role, flags)
// clang-format on

LS_INLINE const void *ls_pp_value_as(ls_value value, const ls_type *type) {
    return value.type->size == type->size && !strcmp(value.type->name, type->name) ? value.data
                                                                                   : NULL;
}

#endif
