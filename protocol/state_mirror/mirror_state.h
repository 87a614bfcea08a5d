// The insides of a mirror.
#ifndef LS_STATE_MIRROR_MIRROR_STATE_H
#define LS_STATE_MIRROR_MIRROR_STATE_H

#include "state_mirror/ack_window.h"
#include "state_mirror/mirror.h"
#include "state_mirror/page_history.h"

typedef struct ls_keyed_shelf {
    uint64_t key;
    ls_shelf *shelf;
} ls_keyed_shelf;

typedef struct ls_moment {
    uint64_t update, tick;
} ls_moment;

struct ls_mirror {
    ls_wire_layout sheets;
    ls_presence_callback *callback;
    void *data;
    uint32_t history_updates;
    ls_keyed_shelf *shelves; // By rising key.
    uint32_t shelf_count, shelf_capacity;
    struct ls_decoded_record *records; // Of the datagram in hand.
    uint32_t record_count, record_capacity;
    ls_ack_window ack_window;
    ls_state_header newest; // With `last` set once the last datagram of that update has come.
    uint32_t digest, entity_count;
    // Recent updates at which it was exact, by update number modulo the length.
    ls_moment exact_moments[LS_PAGE_VERSIONS];
    size_t memory_bytes;
    ls_mirror_stats stats;
};

// NULL if there is none.
ls_shelf *ls_mirror_shelf(const ls_mirror *mirror, const ls_sheet *sheet, uint32_t page);

#endif
