// Descriptors are a game's static declarations. These describe its data: each type has a table of
// its fields, from which the engine hashes, saves, sends, prints, compares and validates it. The
// macros of declare.h fill in these tables.
#ifndef LOCKSTEP_TYPES_H
#define LOCKSTEP_TYPES_H

#include <lockstep/common.h>

#define LS_MAX_TYPES 1024
#define LS_MAX_FIELDS 32              // Of one type. Nest structs for more.
#define LS_MAX_COLUMNS 256            // Of one type, once nested structs are flattened.
#define LS_MAX_NESTING 8              // Levels of structs in structs.
#define LS_MAX_FIELD_OPTIONS 6        // On one field.
#define LS_MAX_HINT_BYTES 255         // Of one hint.
#define LS_MAX_INPUT_BYTES 16384      // Of an order or the settings.
#define LS_MAX_JOIN_BYTES 4096        // Of a join value.
#define LS_MAX_HELD_BYTES 64          // Of the held input, which travels in every datagram.
#define LS_MAX_COMPONENT_BYTES 65536  // Of a component, an event or a notice.
#define LS_MAX_VALUE_BYTES (64 << 20) // Of a singleton or a job's data.
#define LS_MAX_DATA_BYTES (64 << 20)  // Of one data file, and of all of a match's data once loaded.

typedef enum ls_kind {
    LS_KIND_BOOL = 1,
    LS_KIND_I8,
    LS_KIND_U8,
    LS_KIND_I16,
    LS_KIND_U16,
    LS_KIND_I32,
    LS_KIND_U32,
    LS_KIND_I64,
    LS_KIND_U64,
    LS_KIND_FIXED,
    LS_KIND_F32,
    LS_KIND_F64,
    LS_KIND_ENTITY,
    LS_KIND_STRUCT
} ls_kind;

typedef enum ls_shape {
    LS_SHAPE_SINGLE,
    LS_SHAPE_ARRAY, // `capacity` elements.
    LS_SHAPE_LIST,  // struct { uint32_t count; element items[capacity]; }
    LS_SHAPE_TEXT,  // char[capacity + 1]: UTF-8 and a terminating zero. Its kind is LS_KIND_U8.
    LS_SHAPE_SPAN   // struct { uint32_t count; const element *items; }, in a data type only.
} ls_shape;

typedef enum ls_role {
    LS_ROLE_STRUCT,    // Nested in other types, a job's data, or a sweep's result.
    LS_ROLE_COMPONENT, // Stored on entities. One with no fields is a tag.
    LS_ROLE_TRAIT,     // An interface: a component implements it by having a field of this type.
    LS_ROLE_SINGLETON, // One value in the world.
    LS_ROLE_SETTINGS,  // The singleton that only operators change. At most one in a game.
    LS_ROLE_INPUT,     // What each player holds. At most one in a game.
    LS_ROLE_ORDER,     // What a player asks for once.
    LS_ROLE_EVENT,     // Sent from a system to an entity.
    LS_ROLE_DIFF,      // An event gathered from one implementer of a trait, and applied to it.
    LS_ROLE_NOTICE,    // Sent from a system to clients. It is no part of the state.
    LS_ROLE_RESULT,    // The outcome of a match. At most one in a game.
    LS_ROLE_DATA       // One read-only value, loaded from a file before the match starts.
} ls_role;

enum ls_type_flag {
    LS_ENABLEABLE = 1, // A component that switches on and off with no table move.
    LS_OPTIONAL = 2, // A singleton that does not exist until it is set, or data that needs no file.
    LS_HIDDEN = 4,   // A component, a singleton or data that no thin client learns of.
    LS_PRIVATE = 8,  // A notice that goes only to the player whom its LS_OWNER field names.
    LS_PREDICTED = 16, // A notice that a predicting client gets before the server has confirmed it.
    LS_REWOUND = 32 // A component that marks a target of lag compensation, as each LS_HISTORY does.
};

typedef enum ls_option_key {
    LS_OPTION_NONE,
    LS_OPTION_RANGE,
    LS_OPTION_DEFAULT,
    LS_OPTION_STEP,
    LS_OPTION_AUDIENCE,
    LS_OPTION_OWNER,
    LS_OPTION_SEEN_BY,
    LS_OPTION_REDUCE,
    LS_OPTION_HINT,
    LS_OPTION_METHODS,
    LS_OPTION_NAMES,
    LS_OPTION_REWIND,
    LS_OPTION_KEY,
    LS_OPTION_DECAY
} ls_option_key;

// Who is sent a field.
typedef enum ls_audience { LS_AUDIENCE_ALL, LS_AUDIENCE_OWNER, LS_AUDIENCE_SERVER } ls_audience;

typedef enum ls_reduction {
    LS_REDUCE_NONE,
    LS_REDUCE_SUM,
    LS_REDUCE_MIN,
    LS_REDUCE_MAX,
    LS_REDUCE_OR
} ls_reduction;

typedef struct ls_option {
    uint32_t key;
    int64_t first, second;
    const void *pointer;
} ls_option;

// Options follow a field's name, in any order, and apply to each element of an array or a list.
// Their numbers are not scaled, so write LS_FIXED(0.5) for a fixed-point field. The options of a
// float field take whole numbers. A fraction does not compile.
// clang-format off
// Inputs, orders and settings outside this inclusive range are refused. Bots pick values in it.
#define LS_RANGE(least, most) {LS_OPTION_RANGE, LS_PP_WHOLE(least, "LS_RANGE"), LS_PP_WHOLE(most, "LS_RANGE"), NULL}
// The value where none is given. Without it, zero, or the end of the range that is nearest zero.
#define LS_DEFAULT(value) {LS_OPTION_DEFAULT, LS_PP_WHOLE(value, "LS_DEFAULT"), 0, NULL}
// Thin clients get this integer or fixed-point field rounded down to a multiple of `step`.
#define LS_STEP(step) {LS_OPTION_STEP, LS_PP_WHOLE(step, "LS_STEP"), 0, NULL}
#define LS_OWNER_ONLY {LS_OPTION_AUDIENCE, LS_AUDIENCE_OWNER, 0, NULL}
#define LS_SERVER_ONLY {LS_OPTION_AUDIENCE, LS_AUDIENCE_SERVER, 0, NULL}
// This u8 names a player who owns the entity or notice, always sees it, and gets the owner-only
// fields of all its components. It hides nothing by itself. LS_NO_PLAYER names nobody.
#define LS_OWNER {LS_OPTION_OWNER, 0, 0, NULL}
// This unsigned integer, or array of them, has a bit for each team that sees the entity or notice.
// The mask itself is never sent. What has no such field is seen by all.
#define LS_SEEN_BY {LS_OPTION_SEEN_BY, 0, 0, NULL}
// How a `reduce` term combines this field. Integer sums wrap.
#define LS_SUM {LS_OPTION_REDUCE, LS_REDUCE_SUM, 0, NULL}
#define LS_MIN {LS_OPTION_REDUCE, LS_REDUCE_MIN, 0, NULL}
#define LS_MAX {LS_OPTION_REDUCE, LS_REDUCE_MAX, 0, NULL}
#define LS_OR {LS_OPTION_REDUCE, LS_REDUCE_OR, 0, NULL}
// Tells generic clients what the field means, such as "x" or "health". It shapes no hash.
#define LS_HINT(text) {LS_OPTION_HINT, 0, 0, (text)}
// On a trait field, this implementer's own functions. A system finds them in `cx->batch->methods`.
#define LS_METHODS(table) {LS_OPTION_METHODS, 0, 0, (table)}
// Makes this u8 an enum, with up to 256 names for the values from 0: "idle walk run". The field
// type enum(T) of declare.h gives this option.
#define LS_NAMES(text) {LS_OPTION_NAMES, 0, 0, (text)}
// On a fixed field of the held input or of an order, for lag compensation. The client library fills
// in how many ticks before the input's own lies the moment that the player saw. The server keeps it
// within `ticks`. It counts as two options.
#define LS_REWIND(ticks) LS_RANGE(0, (int64_t)(ticks) * 65536), {LS_OPTION_REWIND, 0, 0, NULL}
// A predicting client takes two notices, or two spawns, for the same one only if their keys agree.
// In a component that has no LS_KEY, the entity fields and the LS_OWNER field are the keys.
#define LS_KEY {LS_OPTION_KEY, 0, 0, NULL}
// A predicting client guesses that other players go on holding their last input. With these it
// guesses that the field is at its default at once, or gets there evenly over so many ticks.
#define LS_RESETS LS_DECAYS(1)
#define LS_DECAYS(ticks) {LS_OPTION_DECAY, (ticks), 0, NULL}
// clang-format on

typedef struct ls_type ls_type;

typedef struct ls_field {
    const char *name;
    uint32_t kind, shape;
    uint32_t capacity;     // Elements of an array or a list, bytes of text, otherwise 1.
    uint32_t offset, size; // Within the C struct.
    uint32_t items_offset; // Of a list's or a span's `items` within the field, otherwise 0.
    const ls_type *nested; // For LS_KIND_STRUCT.
    ls_option options[LS_MAX_FIELD_OPTIONS + 1];
} ls_field;

// A type is known by its name, so each source file may hold its own copy of a descriptor.
// A descriptor must outlive every world and schema that has seen it.
struct ls_type {
    const char *name;
    uint32_t role, flags;
    uint32_t size; // Of the C struct.
    uint32_t field_count;
    const ls_field *fields;
};

typedef struct ls_value {
    const ls_type *type;
    const void *data; // The C struct, or NULL for the type's defaults.
} ls_value;

// The content of a JSON, CSV or Tiled JSON file that fills one data type. docs/data.md has the
// forms.
typedef struct ls_data_file {
    const char *type; // The type's name, in any letter case. NULL takes it from the file's name.
    const char *name; // For messages. Its extension, or else the content, gives the format.
    const void *bytes;
    size_t size;
} ls_data_file;

// Every type of a game, compiled. Worlds, recordings and clients each have one.
typedef struct ls_schema ls_schema;

#endif
