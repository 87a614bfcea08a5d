// The inside of a session. Its files are in layers, each calling only those before it: session.c,
// area.c, inputs.c, receive.c and update.c.
#ifndef LS_SESSION_INTERNAL_H
#define LS_SESSION_INTERNAL_H

#include "message/buttons.h"
#include "message/fifo.h"
#include "session/data_receiver.h"
#include "session/input_clock.h"
#include "session/predictor.h"
#include "session/session.h"
#include "session/simulation.h"
#include "state_mirror/mirror.h"

typedef enum ls_link_state { LS_LINK_DOWN, LS_LINK_DIALLING, LS_LINK_UP } ls_link_state;

// Inputs that no update has included yet.
typedef struct ls_outbox {
    uint8_t held[LS_MAX_HELD_BYTES], last_sent[LS_MAX_HELD_BYTES], applied[LS_MAX_HELD_BYTES];
    // `number` is the sequence, and `when` the tick. A change's `kind` is 1 if it must not be
    // skipped.
    ls_fifo changes, orders;
    uint64_t change_tick;      // That of the newest change.
    ls_buttons buttons_before; // As they were before that tick.
    uint64_t newest_change, newest_order, sent_order, promised_order;
    uint64_t through_tick, latest_aim;
    // For lag compensation. `held` and `last_sent` have no rewind; a queued change has.
    double held_seen, last_rewind; // The moment drawn when `held` was given; the newest change's.
    bool report_due;
    uint64_t reported_ns;
} ls_outbox;

struct ls_session {
    ls_session_options options;
    ls_message hello;
    ls_session_status status;
    ls_session_stats totals;
    uint64_t now_ns;

    ls_link_state link;
    uint32_t max_datagram, attempts;
    uint64_t heard_ns, dial_ns, give_up_ns;
    ls_error last_failure;
    uint64_t stall_ns,
        stall_end_ns;       // The latest time without a call that could have cost the link.
    ls_error stall_failure; // Set if it did, until the next welcome.
    bool seated, waits, inspecting, chose_view;
    int32_t view;
    bool area_unsent; // The area, which is kept in the hello, has changed since it was last sent.
    uint64_t next_area_ns;
    uint8_t resume[LS_MAX_RESUME_BYTES];

    ls_schema *schema;
    ls_buffer encoded_schema, result;
    ls_data_receiver data;
    ls_mirror *mirror;
    bool unannounced, announced, announced_exact;
    uint64_t announced_tick;
    ls_link_clock clock;
    ls_input_clock input_clock;
    ls_outbox outbox;
    bool has_drawn_tick;
    double drawn_tick;

    ls_arena arena;
    ls_buffer scratch, ack, reply;
};

// ---- session.c

// Every call that is handed the time starts with this.
void ls_session_set_time(ls_session *session, uint64_t now_ns);
void ls_session_send(ls_session *session, const ls_message *message);
void ls_session_tell(const ls_session *session, ls_session_event event);
// Hangs up for good. `error` is NULL for a good end.
void ls_session_close(ls_session *session, const ls_error *error);
// Hangs up, and dials again if the timeouts allow.
void ls_session_retry(ls_session *session, const char *why);
// Notices a silent link, gives up or dials when that is due, and returns when to call again.
uint64_t ls_session_watch_link(ls_session *session);

// ---- area.c

// Sends the area if that is due, and returns when it next is.
uint64_t ls_session_send_area(ls_session *session);

// ---- receive.c

// Steps a simulating client's waiting ticks. True if some are left.
bool ls_session_simulate(ls_session *session, uint32_t most_ticks);

// ---- inputs.c

// Resets the outbox for a new connection. `last_order` is the seat's latest applied order.
void ls_outbox_restart(ls_session *session, uint64_t last_order);
// Drops the inputs up to these sequence numbers, which an update has included.
void ls_outbox_retire(ls_session *session, uint64_t held, uint64_t last_order);
void ls_outbox_send_orders(ls_session *session);
// Sends the orders and any report that is due, and returns when the next one is.
uint64_t ls_outbox_flush(ls_session *session);

#endif
