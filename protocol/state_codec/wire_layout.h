// The wire layout: how a schema's visible state is arranged for replication. A sheet is a table
// with a row for each entity slot, or for each seat, or for each 16 bytes of a singleton. Its
// columns are 32-bit lanes, grouped into parts. A wide schema takes several sheets, so that one row
// always fits a datagram. Both ends derive the same layout, by the rules in docs/protocol-state.md.
#ifndef LS_STATE_CODEC_WIRE_LAYOUT_H
#define LS_STATE_CODEC_WIRE_LAYOUT_H

#include "state_codec/scalars.h"

#define LS_PAGE_ROWS 64
#define LS_MAX_ENTITY_PAGES (1u << 26)
// An entity's row is its slot, except from this page on, where no slot lies. These dense pages hold
// an interest area, in rows that the sender chooses, and sheet 0 has the slot after the generation.
#define LS_FIRST_DENSE_PAGE (1u << 20)
// The lanes and parts of an entity sheet add up to at most this, so any row fits any datagram.
#define LS_SHEET_CAPACITY 76
#define LS_SINGLETON_ROW_BYTES 16

// A seat's row.
enum {
    LS_SEAT_OCCUPIED_AT = 0,
    LS_SEAT_TEAM_AT = 1,
    LS_SEAT_OCCUPANCY_AT = 2,
    LS_SEAT_NAME_AT = 6,
    LS_SEAT_ROW_BYTES = LS_SEAT_NAME_AT + LS_MAX_PLAYER_NAME_BYTES
};

typedef enum ls_lane_use {
    LS_LANE_SCALAR,
    LS_LANE_HIGH_HALF, // Of the 64-bit scalar whose low half is the lane before.
    LS_LANE_ENABLED
} ls_lane_use;

typedef struct ls_lane {
    ls_lane_use use;
    ls_kind kind;
    uint32_t offset; // Of the scalar in the packed component.
    uint32_t column;
    int64_t step;
} ls_lane;

// Writes a lane's share of its scalar, which has `size` bytes. Multiplication distributes over a
// scalar's halves, which may lie in different parts.
static inline void ls_store_lane(const ls_lane *lane, size_t size, uint32_t value,
                                 uint8_t *scalar) {
    uint64_t scaled = value * (uint64_t)lane->step;
    if (lane->use == LS_LANE_SCALAR && size == 4)
        ls_store_le(scalar, scaled, 4);
    else if (lane->use == LS_LANE_SCALAR)
        ls_store_le(scalar, scaled, size);
    else if (lane->use == LS_LANE_HIGH_HALF)
        ls_store_le(scalar, ls_load_le(scalar, 8) + (scaled << 32), 8);
}

// Lanes that a row has all or none of. The first part of an entity sheet is the generation.
typedef struct ls_sheet_part {
    uint32_t sheet;
    uint32_t lane_count;
    uint32_t type, first_lane; // Which of that component's lanes these are.
} ls_sheet_part;

typedef enum ls_sheet_kind {
    LS_SHEET_PUBLIC,
    LS_SHEET_OWNED,
    LS_SHEET_SEATS,
    LS_SHEET_SINGLETON
} ls_sheet_kind;

typedef struct ls_sheet {
    ls_sheet_kind kind;
    uint32_t number;
    uint32_t first_part, part_count;
    const ls_sheet_part *parts;
    uint32_t page_limit;
    const ls_layout *singleton;
    uint32_t row_count; // Of a singleton.
} ls_sheet;

// A field that says who owns or sees an entity.
typedef struct ls_access_field {
    bool is_owner;
    uint32_t column, offset, size;
} ls_access_field;

typedef struct ls_type_plan {
    bool visible;
    ls_secrets secrets;
    uint32_t sheet; // Of a singleton.
    // Of a component. In both lists, the public ones come before the owner's.
    ls_lane *lanes;
    uint32_t *parts;
    uint32_t lane_count, public_lanes, part_count, public_parts;
    ls_access_field *access;
    uint32_t access_count;
} ls_type_plan;

typedef struct ls_wire_layout {
    const ls_schema *schema;
    ls_type_plan *types; // By type id.
    ls_sheet *sheets;    // The entity sheets, then the seats, then the singletons.
    ls_sheet_part *parts;
    ls_sheet *dense_sheet; // Sheet 0, as dense pages have it.
    uint32_t sheet_count, entity_sheet_count, part_count;
    bool has_access, has_fog; // Any owner or team mask field; any team mask field.
} ls_wire_layout;

void ls_wire_layout_init(ls_wire_layout *wire, const ls_schema *schema);
// Ignores the LS_STEP of some types. `types` has a bit for each type id, low bits first.
void ls_wire_layout_unround(ls_wire_layout *wire, ls_bytes types);
void ls_wire_layout_free(ls_wire_layout *wire);

static inline bool ls_sheet_has_entities(const ls_sheet *sheet) {
    return sheet->kind <= LS_SHEET_OWNED;
}

static inline const ls_sheet *ls_sheet_of_page(const ls_wire_layout *wire, uint32_t sheet,
                                               uint32_t page) {
    return sheet == 0 && page >= LS_FIRST_DENSE_PAGE ? wire->dense_sheet : &wire->sheets[sheet];
}

// Orders pages so that the sheets of the same entities are adjacent, and travel together.
static inline uint64_t ls_page_key(const ls_sheet *sheet, uint32_t page) {
    return ls_sheet_has_entities(sheet)
               ? (uint64_t)page << 32 | sheet->number
               : (uint64_t)(LS_MAX_ENTITY_PAGES + sheet->number) << 32 | page;
}

#endif
