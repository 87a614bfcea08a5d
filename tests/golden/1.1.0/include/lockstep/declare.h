// Declares a game's data. Each macro gives the C struct `T` and its descriptor, LS_TYPE(T).
//
//     LS_COMPONENT(Ship, (u8, player, LS_OWNER), (vec2, at), (list(entity, 4), escorts));
//
// A field is (type, name, options...). The types are bool, i8, u8, i16, u16, i32, u32, i64, u64,
// fixed, vec2, f32, f64, entity, enum(T), nested(T), array(type, count), list(type, capacity),
// text(bytes) and, in a data type, span(type). The last four can be elements only inside an
// LS_STRUCT. The options are in types.h.
#ifndef LOCKSTEP_DECLARE_H
#define LOCKSTEP_DECLARE_H

#include <lockstep/detail/fields.h>
#include <lockstep/lists.h>

// clang-format off
#define LS_TYPE(T) (&T##_type)
// Each source file has its own copy of a descriptor, so `==` does not tell types apart.
#define LS_IS_TYPE(type, T) (strcmp((type)->name, T##_type.name) == 0)
// It points at a temporary, which lasts to the end of the block in C and of the statement in C++.
// So a function must not return one.
#define LS_VALUE(T, ...) LS_PP_MAKE(ls_value, &T##_type, LS_PP_TEMPORARY(T, __VA_ARGS__))
// A struct that already exists.
#define LS_VALUE_AT(T, pointer) LS_PP_MAKE(ls_value, &T##_type, 1 ? (pointer) : (const T *)0)
// A tag, or a component with its default values.
#define LS_DEFAULTS(T) LS_PP_MAKE(ls_value, &T##_type, NULL)
// The struct in an ls_value that the engine gave, or NULL if it is no T.
#define LS_VALUE_AS(value, T) ((const T *)ls_pp_value_as(value, &T##_type))

// Components, traits and structs also give `T_columns` and `T_const_columns`, which have a pointer
// for each field. `flags` are from ls_type_flag.
#define LS_COMPONENT(T, ...) LS_PP_TYPE(LS_PP_AS_COLUMNS, T, COMPONENT, 0, __VA_ARGS__)
#define LS_COMPONENT_WITH(T, flags, ...) LS_PP_TYPE(LS_PP_AS_COLUMNS, T, COMPONENT, flags, __VA_ARGS__)
#define LS_TAG(T) LS_TAG_WITH(T, 0)
#define LS_TAG_WITH(T, flags) LS_PP_EMPTY_TYPE(T, COMPONENT, flags)
#define LS_TRAIT(T, ...) LS_PP_TYPE(LS_PP_AS_COLUMNS, T, TRAIT, 0, __VA_ARGS__)
#define LS_STRUCT(T, ...) LS_PP_TYPE(LS_PP_AS_LANES, T, STRUCT, 0, __VA_ARGS__)

#define LS_SINGLETON(T, ...) LS_SINGLETON_WITH(T, 0, __VA_ARGS__)
#define LS_SINGLETON_WITH(T, flags, ...) LS_PP_TYPE(LS_PP_AS_VALUE, T, SINGLETON, flags, __VA_ARGS__)
#define LS_SETTINGS(T, ...) LS_PP_TYPE(LS_PP_AS_VALUE, T, SETTINGS, 0, __VA_ARGS__)
#define LS_INPUT(T, ...) LS_PP_TYPE(LS_PP_AS_VALUE, T, INPUT, 0, __VA_ARGS__)
#define LS_RESULT(T, ...) LS_PP_TYPE(LS_PP_AS_VALUE, T, RESULT, 0, __VA_ARGS__)

// Read-only data from a file, such as a map. A span field has `count` and `items`, as a list does,
// and as many items as the file gives. `flags` may be LS_HIDDEN and LS_OPTIONAL.
#define LS_DATA(T, ...) LS_DATA_WITH(T, 0, __VA_ARGS__)
#define LS_DATA_WITH(T, flags, ...) LS_PP_TYPE(LS_PP_AS_VALUE, T, DATA, flags, __VA_ARGS__)

// LS_ENUM(Weapon, rifle, rocket) gives the constants Weapon_rifle and Weapon_rocket, which are 0 and
// 1, for fields of type enum(Weapon). Such a field is a uint8_t. It takes up to 256 names.
#define LS_ENUM(T, ...) \
    enum { LS_PP_EACH_NAME(LS_PP_ENUM_CONSTANT, T, __VA_ARGS__) ls_pp_count_of_##T }; \
    static const char ls_pp_names_of_##T[] LS_UNUSED = LS_PP_EACH_NAME(LS_PP_ENUM_NAME, T, __VA_ARGS__)
#define LS_ENUM_COUNT(T) ls_pp_count_of_##T

// These take a name and any fields. The value of one with none, as LS_ORDER(Pass), is LS_DEFAULTS.
#define LS_ORDER(...) LS_PP_MESSAGE(ORDER, 0, __VA_ARGS__)
#define LS_NOTICE(...) LS_PP_MESSAGE(NOTICE, 0, __VA_ARGS__)
#define LS_PRIVATE_NOTICE(...) LS_PP_MESSAGE(NOTICE, LS_PRIVATE, __VA_ARGS__)
#define LS_PREDICTED_NOTICE(...) LS_PP_MESSAGE(NOTICE, LS_PREDICTED, __VA_ARGS__)
// For both of those flags. It needs a field.
#define LS_NOTICE_WITH(T, flags, ...) LS_PP_TYPE(LS_PP_AS_VALUE, T, NOTICE, flags, __VA_ARGS__)

// Events and diffs also give `T_inbox`: count, items, and the target of each item.
#define LS_EVENT(T, ...) LS_PP_TYPE(LS_PP_AS_EVENT, T, EVENT, 0, __VA_ARGS__)
#define LS_DIFF(T, ...) LS_PP_TYPE(LS_PP_AS_EVENT, T, DIFF, 0, __VA_ARGS__)

LS_PP_TYPE(LS_PP_AS_DECLARED, ls_vec2, STRUCT, 0, (fixed, x), (fixed, y));
// clang-format on

#endif
