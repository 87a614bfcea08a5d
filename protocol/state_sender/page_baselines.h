// What a sender knows of one page at one client.
#ifndef LS_STATE_SENDER_PAGE_BASELINES_H
#define LS_STATE_SENDER_PAGE_BASELINES_H

#include "state_codec/record.h"

typedef struct ls_sent_version {
    uint64_t update;
    uint64_t ordinal; // Its place among all versions of this page that were ever sent.
    ls_slice slice;
    uint64_t sent, acknowledged; // Unions of records' ranges.
} ls_sent_version;

typedef struct ls_track {
    const ls_sheet *sheet;
    uint32_t page;
    uint32_t digest;
    ls_slice now;
    uint64_t stale;     // Rows whose present state is neither at the client nor on its way.
    uint64_t owed;      // Rows that the budget cut off, which go before the others go again.
    uint64_t left;      // Rows that went out of view alive, until the client knows.
    uint64_t left_at;   // The update of the latest such departure.
    uint64_t due_since; // The update since which it waits to be sent, or 0.
    bool audit_due;
    uint8_t audit_phase;
    uint32_t unanswered; // Records with news that are neither acknowledged nor given up.
    uint64_t version_total;
    ls_sent_version *versions; // Oldest first.
    uint32_t version_count, version_capacity;
} ls_track;

void ls_track_destroy(ls_track *track);

// `now` has the page even where none of its rows is in view, which tells leaving from dying.
void ls_track_observe(ls_track *track, ls_slice now, uint64_t update);

// Fills in the bases for the head's range. False if its halves have bases and the whole has none.
bool ls_track_predict(const ls_track *track, uint64_t update, ls_record_head *head,
                      ls_prediction *from);

void ls_track_sent(ls_track *track, uint64_t update, const ls_record_head *head);
void ls_track_acknowledged(ls_track *track, uint64_t update, uint64_t range);
void ls_track_lost(ls_track *track, uint64_t update, uint64_t range);
// The client's copy is wrong, so the page is sent again from nothing.
void ls_track_distrust(ls_track *track);

#endif
