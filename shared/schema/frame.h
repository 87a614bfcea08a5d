// A read-only picture of a whole state, which needs no game code. A live world gives one that
// points at its columns, and a snapshot parses to one that points at its bytes. Snapshots, JSON,
// diffs and clients' views are all made from a frame.
#ifndef LS_SCHEMA_FRAME_H
#define LS_SCHEMA_FRAME_H

#include "schema/values.h"

// Ids are made of a slot and a generation from 1 to this, after which the generation wraps to 1.
#define LS_MAX_GENERATION 0x7fffffffu

// The state is hashed in blocks of this many rows of a column, or bytes of a singleton.
#define LS_BLOCK_ROWS 1024u
#define LS_SINGLETON_BLOCK_BYTES 16384u

// For writers of a frame's JSON, which call it about every LS_TEXT_SINK_BYTES. It takes the text
// written so far, and may empty the buffer. False stops the writer.
typedef bool ls_text_sink(void *data, ls_buffer *text);
#define LS_TEXT_SINK_BYTES ((size_t)64 << 10)

// The state of a seat that is not in ls_seat, which cannot grow. All zeros for an empty seat.
typedef struct ls_seat_status {
    bool link_lost;
    uint8_t removal; // An ls_removal.
} ls_seat_status;

typedef struct ls_frame_component {
    const ls_layout *layout;
    void *const *columns; // `rows` values for each column of the layout. Never write to them.
    const void *enabled;  // A bit a row in u64 words, zero past the end. NULL unless enableable.
} ls_frame_component;

typedef struct ls_frame_table {
    uint32_t rows; // Never 0.
    uint32_t component_count;
    const void *entities;                 // u64s.
    const ls_frame_component *components; // By rising type id.
} ls_frame_table;

typedef struct ls_frame {
    const ls_schema *schema;
    // Whether columns, singletons, ids, words and u32s are packed, at any alignment, or native.
    bool packed;
    bool best_effort, ended;
    uint64_t tick, seed;
    uint64_t data_hash;  // 0 if the game has no data types, or an edited state leaves it out.
    uint32_t seat_count; // One past the highest seat ever joined.
    const ls_seat *seats;
    const ls_seat_status *seat_statuses;
    const uint8_t *held; // A value of `schema->input` for each of those seats, always packed.
    const void *const *singletons; // By type id, the settings too. NULL where there is none.
    uint32_t slot_count, free_count;
    const void *generations; // A u32 a slot: that of its entity, or if it is free, of its next.
    const void *free_slots;  // u32s. The last is used first.
    uint32_t table_count;
    const ls_frame_table *tables; // By their lists of type ids; a list precedes its extensions.
    ls_bytes pending;             // See pending.h.
} ls_frame;

static inline uint64_t ls_frame_u64(const ls_frame *frame, const void *array, size_t index) {
    return frame->packed ? ls_load_le((const uint8_t *)array + index * 8, 8)
                         : ((const uint64_t *)array)[index];
}

static inline uint32_t ls_frame_u32(const ls_frame *frame, const void *array, size_t index) {
    return frame->packed ? (uint32_t)ls_load_le((const uint8_t *)array + index * 4, 4)
                         : ((const uint32_t *)array)[index];
}

static inline bool ls_frame_enabled(const ls_frame *frame, const ls_frame_component *component,
                                    uint32_t row) {
    return !component->enabled ||
           (ls_frame_u64(frame, component->enabled, row / 64) >> (row % 64) & 1);
}

// Negative, zero or positive, as `a` comes before `b` in a frame, has its components, or follows
// it.
int ls_frame_table_order(const ls_frame_table *a, const ls_frame_table *b);

// Each copies out packed bytes, whichever form the frame has.
void ls_frame_read_column(const ls_frame *frame, const ls_frame_component *component,
                          uint32_t column, uint32_t first_row, uint32_t rows, uint8_t *packed);
void ls_frame_read_component(const ls_frame *frame, const ls_frame_component *component,
                             uint32_t row, uint8_t *packed);
// False where the singleton does not exist.
bool ls_frame_read_singleton(const ls_frame *frame, const ls_layout *layout, uint8_t *packed);

// The byte in which snapshots and the hash hold a seat's `occupied` and its status.
#define LS_MAX_SEAT_FLAGS (LS_REMOVAL_BAR << 2 | 3)
static inline uint8_t ls_seat_flags(const ls_frame *frame, uint32_t player) {
    ls_seat_status status = frame->seat_statuses[player];
    return (uint8_t)(frame->seats[player].occupied | status.link_lost << 1 | status.removal << 2);
}

static inline void ls_seat_take_flags(ls_seat *seat, ls_seat_status *status, uint8_t flags) {
    seat->occupied = flags & 1;
    *status = (ls_seat_status){.link_lost = flags & 2, .removal = flags >> 2};
}

#endif
