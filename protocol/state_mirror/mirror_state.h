// The mirror's struct, which only this folder and its tests use.
#ifndef LS_STATE_MIRROR_MIRROR_STATE_H
#define LS_STATE_MIRROR_MIRROR_STATE_H

#include "state_codec/row_map.h"
#include "state_mirror/ack_window.h"
#include "state_mirror/mirror.h"
#include "state_mirror/page_history.h"

typedef struct ls_keyed_history {
    uint64_t key;
    ls_page_history *history;
} ls_keyed_history;

typedef struct ls_moment {
    uint64_t update, tick;
} ls_moment;

struct ls_mirror {
    ls_wire_layout wire;
    ls_presence_callback *callback;
    void *data;
    uint32_t history_updates;
    ls_keyed_history *histories; // By rising key.
    uint32_t history_count, history_capacity;
    ls_row_map *dense;                 // A pointer, since reading a mirror in order sorts it.
    struct ls_decoded_record *records; // Of the datagram being applied.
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
ls_page_history *ls_mirror_page_history(const ls_mirror *mirror, const ls_sheet *sheet,
                                        uint32_t page);

#endif
