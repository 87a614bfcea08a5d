// What one field of a declaration expands to. Nothing here is for games to use.
#ifndef LOCKSTEP_DETAIL_FIELDS_H
#define LOCKSTEP_DETAIL_FIELDS_H

#include <lockstep/detail/preprocessor.h>
#include <lockstep/types.h>
#include <string.h>

// clang-format off
// A field's type becomes: shape, storage, C type, kind, (nested descriptor, implied options),
// capacity.
#define LS_PP_SCALAR(ctype, kind) SINGLE, SCALAR, ctype, LS_KIND_##kind, (NULL, ), 1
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
#define LS_PP_T_nested(T) SINGLE, NESTED, T, LS_KIND_STRUCT, (&T##_type, ), 1
#define LS_PP_T_enum(T) SINGLE, SCALAR, uint8_t, LS_KIND_U8, (NULL, LS_NAMES(ls_pp_names_of_##T), ), 1
#define LS_PP_T_vec2 LS_PP_T_nested(ls_vec2)
#define LS_PP_T_text(bytes) TEXT, BLOCK, char, LS_KIND_U8, (NULL, ), bytes
#define LS_PP_T_array(element, count) LS_PP_RESHAPE(ARRAY, count, LS_PP_T_##element)
#define LS_PP_T_list(element, count) LS_PP_RESHAPE(LIST, count, LS_PP_T_##element)
#define LS_PP_T_span(element) LS_PP_RESHAPE(SPAN, 1, LS_PP_T_##element)
#define LS_PP_RESHAPE(...) LS_PP_RESHAPE_NOW(__VA_ARGS__)
#define LS_PP_RESHAPE_NOW(shape, count, was, storage, ctype, kind, nested, one) \
    shape, BLOCK, ctype, kind, nested, count

#define LS_PP_ENUM_CONSTANT(T, i, name) T##_##name,
#define LS_PP_ENUM_NAME(T, i, name) #name " "

// Calls LS_PP_F_<step> with the parts of one field.
#define LS_PP_FIELDS(step, T, ...) LS_PP_EACH(LS_PP_FIELD, (step, T), __VA_ARGS__)
#define LS_PP_FIELD(c, i, field) LS_PP_FIELD_OPEN(LS_PP_OPEN c, LS_PP_OPEN field, {0, 0, 0, NULL})
#define LS_PP_FIELD_OPEN(...) LS_PP_FIELD_TYPE(__VA_ARGS__)
#define LS_PP_FIELD_TYPE(step, T, type, name, ...) \
    LS_PP_FIELD_CALL(LS_PP_F_##step, T, name, (__VA_ARGS__), LS_PP_T_##type)
#define LS_PP_FIELD_CALL(macro, ...) macro(__VA_ARGS__)

#define LS_PP_F_TYPEDEF(T, f, o, shape, storage, ctype, kind, nested, n) \
    LS_PP_TYPEDEF_##shape(T##_##f##_field, ctype, n);
#define LS_PP_TYPEDEF_SINGLE(name, ctype, n) typedef ctype name
#define LS_PP_TYPEDEF_ARRAY(name, ctype, n) typedef ctype name[n]
#define LS_PP_TYPEDEF_TEXT(name, ctype, n) typedef ctype name[(n) + 1]
#define LS_PP_TYPEDEF_LIST(name, ctype, n) typedef struct name { uint32_t count; ctype items[n]; } name
#define LS_PP_TYPEDEF_SPAN(name, ctype, n) typedef struct name { uint32_t count; const ctype *items; } name

#define LS_PP_F_MEMBER(T, f, ...) T##_##f##_field f;

#define LS_PP_F_DESCRIBE(T, f, o, shape, storage, ctype, kind, nested, n) \
    {#f, kind, LS_SHAPE_##shape, n, offsetof(T, f), sizeof(T##_##f##_field), \
     LS_PP_ITEMS_##shape(T##_##f##_field), LS_PP_NESTED nested, {LS_PP_IMPLIED nested LS_PP_OPEN o}},
#define LS_PP_NESTED(type, ...) type
#define LS_PP_IMPLIED(type, ...) __VA_ARGS__
#define LS_PP_ITEMS_SINGLE(name) 0
#define LS_PP_ITEMS_ARRAY(name) 0
#define LS_PP_ITEMS_TEXT(name) 0
#define LS_PP_ITEMS_LIST(name) offsetof(name, items)
#define LS_PP_ITEMS_SPAN(name) offsetof(name, items)

// A nested struct has a column for each of its own fields; anything else is one column.
#define LS_PP_F_NUMBER(T, f, o, shape, storage, ctype, ...) \
    T##_##f##_column, T##_##f##_last_column = T##_##f##_column + LS_PP_WIDTH_##storage(ctype) - 1,
#define LS_PP_WIDTH_SCALAR(ctype) 1
#define LS_PP_WIDTH_BLOCK(ctype) 1
#define LS_PP_WIDTH_NESTED(ctype) (int)ctype##_column_count

#define LS_PP_F_WRITER(T, f, o, shape, storage, ctype, ...) \
    LS_PP_POINTER_##storage(T##_##f##_field, ctype##_columns) f;
#define LS_PP_F_READER(T, f, o, shape, storage, ctype, ...) \
    LS_PP_POINTER_##storage(const T##_##f##_field, ctype##_const_columns) f;
#define LS_PP_POINTER_SCALAR(field, columns) field *
#define LS_PP_POINTER_BLOCK(field, columns) field *
#define LS_PP_POINTER_NESTED(field, columns) columns

#define LS_PP_F_BIND(T, f, o, shape, storage, ctype, ...) \
    bound.f = LS_PP_BIND_##storage(T##_##f##_field, ctype##_bind, data + T##_##f##_column);
#define LS_PP_F_BIND_CONST(T, f, o, shape, storage, ctype, ...) \
    bound.f = LS_PP_BIND_##storage(const T##_##f##_field, ctype##_bind_const, data + T##_##f##_column);
#define LS_PP_BIND_SCALAR(field, bind, at) (field *)*(at) + first
#define LS_PP_BIND_BLOCK(field, bind, at) (field *)*(at) + first
#define LS_PP_BIND_NESTED(field, bind, at) bind(at, first)

#define LS_PP_F_LOAD(T, f, o, shape, storage, ctype, ...) LS_PP_LOAD_##storage(f, ctype##_load);
#define LS_PP_LOAD_SCALAR(f, load) value->f = columns->f[row]
#define LS_PP_LOAD_BLOCK(f, load) memcpy(&value->f, &columns->f[row], sizeof value->f)
#define LS_PP_LOAD_NESTED(f, load) load(&columns->f, row, &value->f)

#define LS_PP_F_STORE(T, f, o, shape, storage, ctype, ...) LS_PP_STORE_##storage(f, ctype##_store);
#define LS_PP_STORE_SCALAR(f, store) columns->f[row] = value->f
#define LS_PP_STORE_BLOCK(f, store) memcpy(&columns->f[row], &value->f, sizeof value->f)
#define LS_PP_STORE_NESTED(f, store) store(&columns->f, row, &value->f)

// A tile keeps each field of its results side by side, so that one vector holds them.
#define LS_PP_MAX_LANES 16
#define LS_PP_F_LANES(T, f, ...) T##_##f##_field f[LS_PP_MAX_LANES];
#define LS_PP_F_FROM_LANE(T, f, o, shape, storage, ...) LS_PP_COPY_##storage(value->f, lanes->f[lane]);
#define LS_PP_F_TO_LANE(T, f, o, shape, storage, ...) LS_PP_COPY_##storage(lanes->f[lane], value->f);
#define LS_PP_COPY_SCALAR(to, from) to = from
#define LS_PP_COPY_NESTED(to, from) to = from
#define LS_PP_COPY_BLOCK(to, from) memcpy(&to, &from, sizeof to)

#define LS_PP_STRUCT(T, ...) \
    LS_PP_FIELDS(TYPEDEF, T, __VA_ARGS__) \
    typedef struct T { LS_PP_FIELDS(MEMBER, T, __VA_ARGS__) } T;

#define LS_PP_COLUMNS(T, ...) \
    enum { LS_PP_FIELDS(NUMBER, T, __VA_ARGS__) T##_column_count }; \
    typedef struct T##_columns { LS_PP_FIELDS(WRITER, T, __VA_ARGS__) } T##_columns; \
    typedef struct T##_const_columns { LS_PP_FIELDS(READER, T, __VA_ARGS__) } T##_const_columns; \
    LS_INLINE T##_columns T##_bind(void *const *data, size_t first) { \
        T##_columns bound; LS_PP_FIELDS(BIND, T, __VA_ARGS__) return bound; } \
    LS_INLINE T##_const_columns T##_bind_const(void *const *data, size_t first) { \
        T##_const_columns bound; LS_PP_FIELDS(BIND_CONST, T, __VA_ARGS__) return bound; } \
    LS_INLINE void T##_load(const T##_const_columns *columns, size_t row, T *value) { \
        LS_PP_FIELDS(LOAD, T, __VA_ARGS__) } \
    LS_INLINE void T##_store(const T##_columns *columns, size_t row, const T *value) { \
        LS_PP_FIELDS(STORE, T, __VA_ARGS__) }

#define LS_PP_LANES(T, ...) \
    typedef struct T##_lanes { LS_PP_FIELDS(LANES, T, __VA_ARGS__) } T##_lanes; \
    LS_INLINE void T##_from_lane(const T##_lanes *lanes, size_t lane, T *value) { \
        LS_PP_FIELDS(FROM_LANE, T, __VA_ARGS__) } \
    LS_INLINE void T##_to_lane(T##_lanes *lanes, size_t lane, const T *value) { \
        LS_PP_FIELDS(TO_LANE, T, __VA_ARGS__) }

#define LS_PP_INBOX(T) \
    typedef struct T##_inbox { uint32_t count; const T *items; const ls_entity *targets; } T##_inbox;

#define LS_PP_DESCRIPTOR(T, role, flags, ...) \
    static const ls_field T##_fields[] = {LS_PP_FIELDS(DESCRIBE, T, __VA_ARGS__)}; \
    static const ls_type T##_type LS_UNUSED = { \
        #T, LS_ROLE_##role, flags, sizeof(T), LS_PP_COUNT(__VA_ARGS__), T##_fields}

#define LS_PP_VALUE_TYPE(T, role, flags, ...) \
    LS_PP_STRUCT(T, __VA_ARGS__) LS_PP_DESCRIPTOR(T, role, flags, __VA_ARGS__)
#define LS_PP_COLUMN_TYPE(T, role, flags, ...) \
    LS_PP_STRUCT(T, __VA_ARGS__) LS_PP_COLUMNS(T, __VA_ARGS__) \
    LS_PP_DESCRIPTOR(T, role, flags, __VA_ARGS__)

// A value type that may have no fields. C has no empty struct, so T is then incomplete.
#define LS_PP_MESSAGE(role, flags, ...) \
    LS_PP_JOIN(LS_PP_MESSAGE_, LS_PP_FORM_OF(LS_PP_SECOND(__VA_ARGS__, _, _)))(role, flags, __VA_ARGS__)
#define LS_PP_MESSAGE_FIELDS(role, flags, T, ...) LS_PP_VALUE_TYPE(T, role, flags, __VA_ARGS__)
#define LS_PP_MESSAGE_BARE(role, flags, T) \
    typedef struct T T; static const ls_type T##_type LS_UNUSED = {#T, LS_ROLE_##role, flags, 0, 0, NULL}
#define LS_PP_FORM_OF(field) LS_PP_SECOND(LS_PP_IN_BRACKETS field, BARE, _)
#define LS_PP_IN_BRACKETS(...) _, FIELDS
#define LS_PP_SECOND(...) LS_PP_SECOND_NOW(__VA_ARGS__)
#define LS_PP_SECOND_NOW(first, second, ...) second
// clang-format on

LS_INLINE const void *ls_pp_value_as(ls_value value, const ls_type *type) {
    return value.type->size == type->size && !strcmp(value.type->name, type->name) ? value.data
                                                                                   : NULL;
}

#endif
