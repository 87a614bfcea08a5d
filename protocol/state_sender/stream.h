// The insides of a stream and its views.
#ifndef LS_STATE_SENDER_STREAM_H
#define LS_STATE_SENDER_STREAM_H

#include "state_sender/body_cache.h"
#include "state_sender/staging.h"
#include "state_sender/view.h"

typedef struct ls_view_page {
    uint64_t key;
    ls_page *page;
} ls_view_page;

// One set of pages holds all that anyone may see; a viewer's share is a set of rows in each.
struct ls_capture {
    const ls_wire_layout *sheets;
    uint32_t references;
    uint64_t tick;
    ls_view_page *pages; // By rising key. None is empty.
    uint32_t page_count, page_capacity;
    ls_sight sight;
};

// The seats or a singleton, as last captured.
typedef struct ls_byte_sheet {
    uint8_t *bytes;
    ls_page **pages; // NULL where absent.
} ls_byte_sheet;

typedef struct ls_keyed_track {
    uint64_t key; // The page's key, or in the queue its rank.
    struct ls_track *track;
} ls_keyed_track;

typedef struct ls_track_list {
    ls_keyed_track *items;
    uint32_t count, capacity;
} ls_track_list;

struct ls_stream {
    ls_wire_layout sheets;
    ls_capture *previous;
    uint64_t last_serial;
    ls_staging staging;
    ls_byte_sheet *byte_sheets; // By sheet number.
    uint64_t *part_rows;        // Scratch, by part; all zeros between pages.
    ls_buffer scratch;
    ls_body_cache cache;
    ls_track_list merged, queue; // Scratch for the sender at work.
};

static inline ls_slice ls_view_slice(const ls_capture *view, ls_page *page, ls_viewer viewer) {
    const ls_sheet *sheet = page->sheet;
    if (!ls_sheet_has_entities(sheet) || viewer == LS_VIEWER_ALL)
        return ls_slice_of(page, LS_ALL_ROWS);
    uint64_t rows = ls_sight_owned(&view->sight, page->number, viewer);
    if (sheet->kind == LS_SHEET_PUBLIC)
        rows |= ls_sight_seen(&view->sight, page->number, viewer);
    return ls_slice_of(page, rows);
}

#endif
