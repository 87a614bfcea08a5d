// A game's types, checked and compiled into layouts.
//
// A value has two forms. Native is the C struct. Packed (canonical) is its fields in declaration
// order, little-endian, with no padding, one NaN, and zeros after the end of a list or a text.
// A packed list is a u32 count and `capacity` elements; packed text is `capacity` + 1 bytes.
// A packed span is only its u32 count, so a value of a data type needs the functions of data.h.
#ifndef LS_SCHEMA_SCHEMA_H
#define LS_SCHEMA_SCHEMA_H

#include "base/buffer.h"
#include <lockstep/descriptors.h>

#define LS_NO_TYPE UINT16_MAX
#define LS_MAX_GAME_HINT_BYTES 4096
#define LS_MAX_TICK_RATE_HZ 1000
// One native value of every type, together. It bounds what a decoded schema can allocate.
#define LS_MAX_SCHEMA_VALUE_BYTES (256 << 20)
// The type flags that only a predicting client reads. They are neither encoded nor fingerprinted.
#define LS_PREDICTION_FLAGS ((uint32_t)(LS_PREDICTED | LS_REWOUND))

typedef struct ls_layout ls_layout;

// A field, with its options resolved.
typedef struct ls_member {
    const char *name;
    const char *hint;         // Or NULL.
    const char *const *names; // Of an enum's values, from 0 to `name_count` - 1.
    uint32_t name_count;      // 0 unless it is an enum.
    const void *methods;      // Or NULL; always NULL in a decoded schema.
    // For LS_KIND_STRUCT. Where this field has a range or a default, as a vec2 may, it is a copy of
    // the schema's layout in which each member has them.
    const ls_layout *nested;
    ls_kind kind;
    ls_shape shape;
    ls_audience audience;
    ls_reduction reduction;
    bool has_range, has_default, is_owner, is_seen_by, is_rewind;
    int64_t least, most;  // Without a range, the kind's own; a u64's are then 0 and -1.
    int64_t initial;      // Like the range, a whole number for a float.
    int64_t step;         // 1 where none is declared.
    bool is_key;          // Like `decay_ticks`, it is not encoded.
    uint32_t decay_ticks; // 0 where the field repeats.
    uint32_t capacity;
    uint32_t offset, size, element_size; // Packed, within the type that declares it.
    uint32_t native_offset, native_size, native_element_size, native_items_offset;
    uint32_t first_column;
    uint32_t content; // Of ls_content.
} ls_member;

enum ls_content {
    LS_HAS_FLOATS = 1,
    LS_HAS_ENTITIES = 2,
    LS_HAS_LOOSE_BYTES = 4, // A bool, a list or a text: some bit patterns are not canonical.
    LS_NEEDS_PACKING = 8    // Normalised native bytes are not the packed ones: padding, byte order.
};

// A field that is not a single nested struct, reached through any that are.
typedef struct ls_column {
    const char *path; // "at.x"
    const char *hint; // Its own, or else that of the nearest enclosing field that has one, or NULL.
    const ls_member *member;
    // The strictest audience on the path, and the innermost step.
    ls_audience audience;
    int64_t step;
    bool is_key; // Like `decay_ticks`, its own or else that of an enclosing field.
    uint32_t decay_ticks;
    uint32_t offset, size;               // Packed, within the outermost type.
    uint32_t native_offset, native_size; // Likewise. `native_size` is the stride in a table.
    uint32_t content;                    // Of ls_content.
} ls_column;

struct ls_layout {
    const char *name;
    const ls_type *type; // The first descriptor seen; a decoded schema makes its own.
    uint16_t id;         // Its place in the schema.
    ls_role role;
    uint32_t flags;
    uint32_t size, native_size;
    uint32_t content; // Of all columns; LS_NEEDS_PACKING also for padding between them.
    uint32_t member_count, column_count;
    uint32_t nesting; // Levels of structs inside it.
    const ls_member *members;
    const ls_column *columns;
    const ls_member *rewind;                   // The field that has LS_REWIND, or NULL.
    const uint8_t *defaults, *native_defaults; // Never NULL.
};

struct ls_schema {
    const char *game, *hints; // `hints` may be empty.
    uint32_t rules_version, tick_rate_hz, max_players;
    uint32_t
        simulation_version; // The game's. The bytes lack it, so a decoded schema has the newest.
    uint32_t type_count;
    const ls_layout *types;                     // Sorted by name, bytewise. Nested types too.
    const ls_layout *settings, *input, *result; // Each may be NULL.
    // What the game asks of a host. These are not encoded, so a decoded schema has zeros.
    const ls_layout *join; // Or NULL.
    uint32_t teams;
    bool tracks_links;
    bool has_data, has_enums, has_rewinds;
    uint32_t job_count;
    const char *const *jobs; // The names of the LS_FORM_JOB systems, in declaration order.
    // Covers what shapes state and inputs; not hints, steps, audiences or the tick rate.
    uint64_t fingerprint;
    void *storage; // Private.
};

// Gathers `game->types`, the types of every term (those of `if_any` queries too) and job, and
// those nested in them. Checks the game's header, names, numbers and every field table; the rules
// on terms are the schedule's.
ls_schema *ls_schema_create(const ls_game *game, ls_error *error);
void ls_schema_destroy(ls_schema *schema);

// All of a schema but what only a holder of the game can use (methods, and the flags and options
// for prediction), for recordings and handshakes. Numbers are varints, and a text is its length and
// its bytes:
//   schema  1, game, hints, rules version, tick rate, max players, job count, each job's name,
//           type count, each type by id
//   type    name, role, flags, field count, each field
//   field   name, kind, shape, capacity, the nested type's id if any, option count, each option
//   option  key, then the text of a hint or of an enum's names, or else `first` and `second` in
//   zigzag form
void ls_schema_encode(const ls_schema *schema, ls_buffer *out);
// Native layouts are then those that a C compiler gives with each scalar aligned to its size.
ls_schema *ls_schema_decode(ls_bytes bytes, ls_error *error);

// NULL if there is none.
const ls_layout *ls_schema_find(const ls_schema *schema, const char *name);
// The type of that name and role. The error suggests the nearest name.
const ls_layout *ls_schema_find_role(const ls_schema *schema, const char *name, ls_role role,
                                     ls_error *error);
// The layout of this descriptor's name, provided that their fields and native offsets agree.
const ls_layout *ls_schema_match(const ls_schema *schema, const ls_type *type, ls_error *error);

// The packed size of the held input, or 0 in a game that has none.
static inline uint32_t ls_held_size(const ls_schema *schema) {
    return schema->input ? schema->input->size : 0;
}

static inline bool ls_is_singleton(const ls_layout *layout) {
    return layout->role == LS_ROLE_SINGLETON || layout->role == LS_ROLE_SETTINGS;
}

// Whether one value of the type is read by its type alone, and never changes within a tick.
static inline bool ls_is_read_only(const ls_layout *layout) {
    return layout->role == LS_ROLE_SETTINGS || layout->role == LS_ROLE_DATA;
}

uint32_t ls_kind_size(ls_kind kind);  // Of a scalar.
bool ls_kind_is_signed(ls_kind kind); // Signed integers and fixed point.
// Fixed point counts, and bools and entities do not.
static inline bool ls_kind_is_integer(ls_kind kind) {
    return kind >= LS_KIND_I8 && kind <= LS_KIND_FIXED;
}
static inline bool ls_kind_is_float(ls_kind kind) {
    return kind == LS_KIND_F32 || kind == LS_KIND_F64;
}
const char *ls_kind_name(ls_kind kind);
const char *ls_role_name(ls_role role);

#endif
