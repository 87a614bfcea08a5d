// Which row of one client's dense pages each entity of its view has, and those rows as a frame.
#ifndef LS_STATE_SENDER_DENSE_ROWS_H
#define LS_STATE_SENDER_DENSE_ROWS_H

#include "base/arena.h"
#include "state_codec/row_map.h"
#include "state_sender/area_search.h"
#include "state_sender/sender.h"

// An entity that is due to be in the next update.
typedef struct ls_member_row {
    const ls_found *found;
    uint32_t row;  // Its slot's, or LS_NO_ROW.
    uint32_t rank; // The lower, the more it is wanted.
} ls_member_row;

typedef struct ls_dense_page {
    uint64_t present; // The rows that are in view.
    // Those, and the rows in which the client may still have an entity. Such a row is kept for that
    // entity's slot, so that a mirror never has a slot twice, whatever is lost or late.
    uint64_t taken;
    uint64_t chosen; // Scratch.
} ls_dense_page;

// Start from all zeros.
typedef struct ls_dense_rows {
    ls_row_map map;
    ls_dense_page *pages;
    ls_entity *entities; // By row, for the taken ones.
    uint32_t page_count, page_capacity, entity_capacity;
} ls_dense_rows;

void ls_dense_rows_free(ls_dense_rows *rows);
// Frees the rows that the client is known to have emptied.
void ls_dense_rows_release(ls_dense_rows *rows, const ls_sender *sender);

static inline bool ls_dense_rows_show(const ls_dense_rows *rows, uint32_t row, ls_entity entity) {
    return row != LS_NO_ROW && rows->entities[row] == entity &&
           rows->pages[row / LS_PAGE_ROWS].present >> row % LS_PAGE_ROWS & 1;
}

// Makes these the view. Those with no row get the lowest free ones, by rank. The sender is told
// which of the others have left alive.
void ls_dense_rows_assign(ls_dense_rows *rows, ls_member_row *members, uint32_t count,
                          const ls_frame *frame, ls_sender *sender, ls_arena *arena);

// A copy of the members' visible columns, in which each id has its row in place of its slot. The
// members are in the order of the frame's tables.
ls_frame ls_dense_rows_frame(const ls_dense_rows *rows, const ls_member_row *members,
                             uint32_t count, const ls_frame *frame, const ls_wire_layout *wire,
                             ls_arena *arena);

#endif
