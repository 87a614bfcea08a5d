// The host's state, for its own files. All of it belongs to the loop's thread unless marked.
#ifndef LS_HOST_INTERNAL_H
#define LS_HOST_INTERNAL_H

#include "host/rate_limiter.h"
#include "host/venue.h"
#include "secure/secure.h"
#include "transport/transport.h"
#include <stdatomic.h>
#include <uv.h>

// How many ended rooms the admin API still knows of.
#define LS_REMEMBERED_OUTCOMES 1024
#define LS_TICK_BUCKETS 12

// One connection, over ENet or WebSocket.
typedef struct ls_visitor {
    uint64_t id; // A serial number above its slot, or 0 while the slot is free.
    ls_transport *transport;
    ls_peer peer;
    ls_secure *secure; // NULL over WebSocket, where encryption is left to TLS.
    ls_venue *venue;   // NULL until its hello.
    uint64_t join_deadline_ns;
    ls_meter messages, bytes;
    // Shared with the rooms. They belong to the slot, and outlast a visitor.
    atomic_uint unread_bytes; // In its room's inbox.
    atomic_uint posted_bytes; // Reliable, and in the outbox.
    atomic_uint queued_bytes; // In the transport.
} ls_visitor;

// The rate of new connections on one port. Addresses share their meters by hash.
typedef struct ls_turnstile {
    ls_meter all, by_address[256];
} ls_turnstile;

// Totals that any thread adds to.
typedef struct ls_totals {
    atomic_ullong ticks, late_ticks, tick_ns, tick_buckets[LS_TICK_BUCKETS];
    atomic_ullong desyncs, view_mismatches, late_inputs, orders;
    atomic_ullong rooms_opened, refusals, recording_failures;
} ls_totals;

static inline void ls_total_add(atomic_ullong *total, uint64_t amount) {
    if (amount)
        atomic_fetch_add_explicit(total, amount, memory_order_relaxed);
}

// The upper bounds of the tick-time histogram: 125 microseconds, doubling.
static inline uint64_t ls_tick_bucket_ns(uint32_t bucket) { return UINT64_C(125000) << bucket; }

typedef struct ls_ended_room {
    char *name, *recording_path;
    ls_buffer json;
    uint64_t serial; // Its venue's. Rooms of one name need not go in the order that they came.
} ls_ended_room;

typedef enum ls_host_phase {
    LS_HOST_SERVING,
    LS_HOST_DRAINING, // Matches go on, and nobody new is let in.
    LS_HOST_CLOSING,  // Every room has been told to end or suspend.
    LS_HOST_PARTING   // The rooms are gone, and peers are taking their last messages.
} ls_host_phase;

struct ls_host {
    ls_host_options options; // Constant, so any thread may read it.
    ls_host_phase phase;
    uint64_t phase_deadline_ns;

    uv_loop_t loop;
    uv_poll_t socket_watch;
    uv_timer_t pump_timer, round_timer;
    uv_async_t doorbell;
    uv_signal_t interrupt, terminate;
    bool loop_open, watching;

    ls_transport *udp;
    uint16_t port;
    uint32_t socket_buffer_bytes;
    struct ls_http *http;
    struct ls_agones *agones;
    struct ls_chore *retention;
    struct ls_desync_queries *desync_queries;

    ls_visitor *visitors;
    uint32_t *free_slots;
    uint32_t free_count, slots_used; // The second is the most that have been in use at once.
    uint64_t next_serial;
    ls_turnstile handshakes;
    ls_meter complaints;
    ls_buffer plaintext, ciphertext;

    ls_venue **venues; // Oldest first.
    uint32_t venue_count, venue_capacity, stalled_rooms;
    ls_ended_room *outcomes; // A ring.
    uint32_t next_outcome;

    // For any thread.
    ls_runner *runner;
    ls_pool *pool;
    ls_disk_worker *disk_worker;
    ls_totals totals;
    atomic_uint room_count;
    pthread_mutex_t outbox_lock;
    ls_buffer outbox; // Under that lock, as is the next.
    bool resting;     // The loop will come back by itself, so nobody need ring.
    ls_buffer delivering;
};

static inline ls_visitor *ls_visitor_slot(const ls_host *host, uint64_t id) {
    return &host->visitors[id & UINT16_MAX];
}

// ---- pump.c

// Delivers the outbox, reads the UDP socket, and plans its own next call.
void ls_host_pump(ls_host *host);
// From any thread: hands the letters to the loop, and empties the buffer.
void ls_host_post(ls_host *host, ls_buffer *letters);

// ---- visitors.c

void ls_visitors_handle(ls_host *host, ls_transport *transport, const ls_transport_event *event);
// Whether one more may connect from this address now.
bool ls_turnstile_pass(ls_turnstile *turnstile, const ls_host_limits *limits,
                       const uint8_t from[16]);
// Reports `refused`, at a bounded rate. The address is that of an ls_peer_info.
void ls_visitors_complain(ls_host *host, const uint8_t from[16], ls_bye_code code,
                          const char *reason);
// NULL if it has gone.
ls_visitor *ls_visitor_find(const ls_host *host, uint64_t id);
void ls_visitor_send(ls_host *host, ls_visitor *visitor, ls_channel channel, ls_bytes plaintext);
// Hangs up, without a word to the visitor or its room.
void ls_visitor_close(ls_host *host, ls_visitor *visitor);
// Tells the visitor why, tells its room, and hangs up.
void ls_visitor_refuse(ls_host *host, ls_visitor *visitor, ls_bye_code code, const char *reason);
uint32_t ls_visitor_max_datagram(const ls_visitor *visitor);
uint32_t ls_visitor_count(const ls_host *host);
void ls_visitors_measure_queues(ls_host *host);
void ls_visitors_expire(ls_host *host, uint64_t now_ns);

// ---- lobby.c

// Takes a visitor's first message, and passes it to its room or refuses it.
void ls_lobby_greet(ls_host *host, ls_visitor *visitor, ls_bytes hello);
// The newest of that name, or NULL.
ls_venue *ls_lobby_find(const ls_host *host, const char *name);
ls_venue_plan ls_lobby_plan(const ls_host *host, const char *name);
// Takes the plan's memory, even when the server is full. The caller wakes the match.
ls_venue *ls_lobby_open(ls_host *host, ls_venue_plan *plan, ls_error *error);
void ls_lobby_retire(ls_host *host, uint64_t serial);
// The newest of that name that is remembered, or NULL.
const ls_ended_room *ls_lobby_outcome(const ls_host *host, const char *name);
void ls_lobby_destroy(ls_host *host);

typedef struct ls_census {
    uint32_t rooms[LS_PHASE_ENDED + 1]; // By phase.
    uint32_t players, spectators, stalled_rooms, failing_recordings;
    uint64_t entities;
} ls_census;

ls_census ls_lobby_census(const ls_host *host);

// ---- desync.c

// Takes LS_LETTER_DESYNC and LS_LETTER_ANSWER from a visitor that is still in its room.
void ls_desync_handle(ls_host *host, ls_visitor *visitor, const ls_letter *letter);
// Before the loop closes: ends all that is under way.
void ls_desync_stop(ls_host *host);

#endif
