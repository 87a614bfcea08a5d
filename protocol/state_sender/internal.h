// The structs of a stream and its captures, which only this folder uses.
#ifndef LS_STATE_SENDER_INTERNAL_H
#define LS_STATE_SENDER_INTERNAL_H

#include "state_sender/body_cache.h"
#include "state_sender/capture.h"
#include "state_sender/staging.h"

typedef struct ls_captured_page {
    uint64_t key;
    ls_page *page;
} ls_captured_page;

// One set of pages holds all that anyone may see; a view is a set of rows in each.
struct ls_capture {
    const ls_wire_layout *wire;
    uint32_t references;
    uint64_t tick;
    ls_captured_page *pages; // By rising key. None is empty.
    uint32_t page_count;
    ls_visibility visibility;
};

// The seats or a singleton, as last captured.
typedef struct ls_byte_sheet {
    uint8_t *bytes;
    ls_page **pages; // NULL where absent.
} ls_byte_sheet;

typedef struct ls_keyed_baselines {
    uint64_t key; // The page's key, or in the queue its rank.
    struct ls_page_baselines *baselines;
} ls_keyed_baselines;

typedef struct ls_baselines_list {
    ls_keyed_baselines *items;
    uint32_t count, capacity;
} ls_baselines_list;

// For whichever sender a worker is updating.
typedef struct ls_send_scratch {
    ls_body_cache cache;
    ls_baselines_list merged, queue;
} ls_send_scratch;

struct ls_stream {
    ls_wire_layout wire;
    // A dense stream's frames have rows of dense pages for slots, and this gives the true ids.
    bool is_dense;
    const ls_entity *dense_entities;
    ls_capture *previous;
    uint64_t last_serial;
    ls_staging staging;
    ls_byte_sheet *byte_sheets; // By sheet number.
    size_t most_byte_pages;
    ls_buffer scratch;
    ls_send_scratch sending; // For one thread.
    // For ls_senders_update, and NULL until then. Each worker makes its own.
    ls_send_scratch **sending_by_worker;
};

// The rows of a page that are in this viewer's view.
static inline ls_slice ls_capture_slice(const ls_capture *capture, ls_page *page,
                                        ls_viewer viewer) {
    const ls_sheet *sheet = page->sheet;
    if (!ls_sheet_has_entities(sheet) || viewer == LS_VIEWER_ALL)
        return ls_slice_of(page, LS_ALL_ROWS);
    uint32_t number = page->number % LS_FIRST_DENSE_PAGE;
    uint64_t rows = ls_visibility_owned(&capture->visibility, number, viewer);
    if (sheet->kind == LS_SHEET_PUBLIC)
        rows |= ls_visibility_seen(&capture->visibility, number, viewer);
    return ls_slice_of(page, rows);
}

#endif
