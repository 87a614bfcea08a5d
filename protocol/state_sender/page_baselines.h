// The versions of one page that were sent to one client, and which rows still need sending.
#ifndef LS_STATE_SENDER_PAGE_BASELINES_H
#define LS_STATE_SENDER_PAGE_BASELINES_H

#include "state_codec/record.h"

typedef struct ls_sent_version {
    uint64_t update;
    uint64_t ordinal; // Its place among all versions of this page that were ever sent.
    ls_slice slice;
    uint64_t sent, acknowledged; // Sets of rows.
} ls_sent_version;

typedef struct ls_page_baselines {
    const ls_sheet *sheet;
    uint32_t page;
    uint32_t digest;
    ls_slice now;
    uint64_t stale;     // Rows whose present state is neither at the client nor on its way.
    uint64_t changed;   // Rows that changed in the last update.
    uint64_t deferred;  // Rows that the budget cut off. They go before any row is sent again.
    uint64_t left;      // Rows that went out of view alive, until the client knows.
    uint64_t left_at;   // The update of the latest such departure.
    uint64_t held;      // Rows in which the client may have an entity, now or once all has arrived.
    uint64_t due_since; // The update since which it waits to be sent, or 0.
    bool audit_due;
    uint8_t audit_phase;
    uint32_t unacknowledged; // Records in flight, not counting audits.
    uint64_t version_total;
    ls_sent_version *versions; // Oldest first.
    uint32_t version_count, version_capacity;
} ls_page_baselines;

void ls_page_baselines_destroy(ls_page_baselines *baselines);

// In these functions, `threads` is as for ls_page_retain_among.

// Marks the rows that differ from the last update as stale. `now` has the page even where none of
// its rows is in view, which tells an entity that left the view from one that was destroyed.
void ls_page_baselines_observe(ls_page_baselines *baselines, ls_slice now, uint64_t update,
                               bool threads);

// Chooses the baselines for the head's range. Returns false if only part of the range has a
// baseline, in which case the caller should split it.
bool ls_page_baselines_predict(const ls_page_baselines *baselines, uint64_t update,
                               ls_record_head *head, ls_record_bases *from);

void ls_page_baselines_sent(ls_page_baselines *baselines, uint64_t update,
                            const ls_record_head *head, bool threads);
void ls_page_baselines_acknowledged(ls_page_baselines *baselines, uint64_t update, uint64_t range);
void ls_page_baselines_lost(ls_page_baselines *baselines, uint64_t update, uint64_t range);
// The client's copy is wrong, so every baseline is dropped and the page is sent as absolute values.
void ls_page_baselines_invalidate(ls_page_baselines *baselines);

#endif
