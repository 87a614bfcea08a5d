// One client's state datagrams, predicted from what it has acknowledged.
// Make a new sender for each connection, and reset the client's mirror with it. Nothing else needs
// a reset: the viewer may change, and ticks may repeat, skip or go back.
#ifndef LS_STATE_SENDER_SENDER_H
#define LS_STATE_SENDER_SENDER_H

#include "state_codec/record.h"
#include "state_sender/capture.h"

typedef struct ls_sender ls_sender;

typedef struct ls_send_options {
    ls_viewer viewer;
    uint32_t datagram_bytes; // The most in one datagram. At least the minimum; more is clamped.
    uint32_t overhead_bytes; // What the layers below add to each. It counts against the budget.
    // What this update may spend. Any run of updates overspends by less than one datagram, and
    // up to one update's unspent budget carries over.
    uint32_t budget_bytes;
    void (*emit)(void *data, ls_bytes datagram); // The bytes last until it returns.
    void *data;
    bool is_partial; // The capture lacks some of the view, so the mirror is not to count as exact.
    // Sends each change in two updates running. A single loss then leaves the mirror exact, where
    // it would otherwise mix ticks for a round trip.
    bool repeats;
} ls_send_options;

typedef struct ls_sender_stats {
    uint64_t bytes;         // With the overhead.
    uint64_t repairs;       // Datagrams that the client could not rebuild.
    uint32_t waiting_pages; // Pages that the last update had no budget for.
    bool is_partial;        // The last update held back some entities altogether.
    uint32_t in_flight;     // Datagrams remembered. At most 4,096.
} ls_sender_stats;

ls_sender *ls_sender_create(ls_stream *stream);
void ls_sender_destroy(ls_sender *sender);

// How far a sender has got on its connection.
typedef struct ls_sender_position {
    uint64_t sequence, update;
    uint32_t entity_pages; // The client has no entity on this page or a later one.
    uint32_t dense_pages;  // Likewise, counted from the first dense page.
} ls_sender_position;

ls_sender_position ls_sender_get_position(const ls_sender *sender);
// Has a new sender go on from another's position, with no reset of the mirror. It knows no
// baselines, so it sends every page that the client may hold.
void ls_sender_continue(ls_sender *sender, ls_sender_position position);

// Goes on with another stream in the same way.
void ls_sender_change_stream(ls_sender *sender, ls_stream *stream);
// Where the client may have entities in other rows than the stream would give them, the sender
// first empties those rows, and sends no entity until the client has acknowledged that.
bool ls_sender_is_clearing(const ls_sender *sender);

// For a dense page: the rows in which the client may have an entity, in any sheet.
uint64_t ls_sender_held_rows(const ls_sender *sender, uint32_t page);
// For a dense page: the entities of these rows are alive, though the next capture lacks them.
void ls_sender_mark_left(ls_sender *sender, uint32_t page, uint64_t rows);

// Emits one update, and returns how many datagrams it took: at least one, unless the budget is
// overspent. Only later updates detect and repair a loss, so while a room is paused or has just
// ended, keep passing its last capture until the sender is settled.
uint32_t ls_sender_update(ls_sender *sender, const ls_capture *capture,
                          const ls_send_options *options);

typedef struct ls_sender_task {
    ls_sender *sender;
    const ls_capture *capture;
    ls_send_options options;
} ls_sender_task;

// The same for different senders, in parallel and with the same bytes. `emit` runs on the workers.
// It reorders `tasks`.
void ls_senders_update(ls_sender_task *tasks, uint32_t count, const ls_executor *executor);

// Takes what ls_mirror_write_ack wrote; it may be lost, repeated or late. False if malformed.
bool ls_sender_acknowledge(ls_sender *sender, ls_bytes ack, ls_error *error);

// Whether the client is known to hold its exact view of the last capture, and that tick.
bool ls_sender_settled(const ls_sender *sender);

ls_sender_stats ls_sender_statistics(const ls_sender *sender);

// Brings into the cache what the next ack and update of each will touch.
void ls_senders_warm(const ls_sender *const *senders, uint32_t count);

#endif
