// The two datagrams of the unreliable channel. Each is a small header before bytes of the state
// codec, so that the clock, acknowledgements and inputs need no packets of their own.
#ifndef LS_MESSAGE_DATAGRAM_H
#define LS_MESSAGE_DATAGRAM_H

#include "message/message.h"

#define LS_MAX_HELD_CHANGES 8 // In one datagram.
#define LS_MAX_ORDER_COPIES 8 // In one datagram.
#define LS_MAX_UPDATE_HEADER_BYTES 32
#define LS_MAX_TICK (UINT64_C(1) << 48) // Bounds sequence numbers too, so that sums cannot wrap.

// From the server.
typedef struct ls_update {
    uint16_t serial; // Counts this connection's datagrams, wrapping, to order them.
    bool has_echo;
    uint16_t echo_ms; // The client's latest stamp, plus the time that the server has held it.
    uint64_t tick;
    uint64_t held, last_order; // The sequence numbers of the newest inputs that `tick` includes.
    ls_bytes state;            // May be empty.
} ls_update;

typedef struct ls_held_change {
    uint64_t tick; // Not to be applied before this one.
    const uint8_t *value;
} ls_held_change;

// From a client.
typedef struct ls_report {
    uint16_t stamp_ms;
    uint64_t through_tick; // The client will aim nothing more at this tick or an earlier one.
    uint64_t last_order;   // The newest order that is aimed at those ticks.
    uint64_t first_held;   // The sequence number of changes[0]. The others follow on.
    uint32_t change_count;
    ls_held_change changes[LS_MAX_HELD_CHANGES];
    // Orders in sequence that were also sent reliably, so that a loss need not cost a round trip.
    uint32_t copy_count;
    ls_sent_order copies[LS_MAX_ORDER_COPIES];
    ls_bytes ack; // May be empty.
} ls_report;

// A client ignores any other datagram, which may be a later server's.
bool ls_is_update(ls_bytes datagram);

// Encoders append. Decoded pointers are into `bytes`. `held_size` is that of the game's LS_INPUT.
void ls_update_encode(const ls_update *update, ls_buffer *out);
bool ls_update_decode(ls_bytes bytes, ls_update *update, ls_error *error);
void ls_report_encode(const ls_report *report, uint32_t held_size, ls_buffer *out);
bool ls_report_decode(ls_bytes bytes, uint32_t held_size, ls_report *report, ls_error *error);

#endif
