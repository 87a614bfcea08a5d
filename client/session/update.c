// The calls that drive all parts of a session: the periodic update, and leaving the room.
#include "session/internal.h"

enum {
    LEAVE_MS = 1000,
    TICKS_PER_UPDATE = 8 // So that catching up leaves a frame loop time to draw.
};

void ls_session_leave(ls_session *session, uint64_t now_ns) {
    ls_session_set_time(session, now_ns);
    if (session->status.state >= LS_SESSION_LEAVING)
        return;
    if (session->link != LS_LINK_UP) {
        ls_session_close(session, NULL);
        return;
    }
    ls_outbox_send_orders(session);
    ls_session_send(session, &(ls_message){.kind = LS_MESSAGE_LEAVE});
    session->status.state = LS_SESSION_LEAVING;
    session->give_up_ns = session->now_ns + ls_ms_to_ns(LEAVE_MS);
}

static uint64_t keep_up(ls_session *session) {
    uint64_t next_ns = ls_session_watch_link(session);
    if (session->status.state == LS_SESSION_IN_ROOM) {
        LS_ASSERT(session->link == LS_LINK_UP); // Losing the link always leaves this state.
        if (ls_session_simulate(session, TICKS_PER_UPDATE))
            next_ns = session->now_ns;
        if (session->input_clock.on)
            ls_input_clock_advance(&session->input_clock, &session->clock, session->status.tick,
                                   session->options.input_delay_ms * 1e-3, session->now_ns);
        next_ns = ls_min_u64(next_ns, ls_outbox_flush(session));
        next_ns = ls_min_u64(next_ns, ls_session_send_area(session));
        next_ns =
            ls_min_u64(next_ns, ls_input_clock_next_ns(&session->input_clock, &session->clock));
    }
    if (session->announced)
        ls_link_clock_render(&session->clock, session->status.tick,
                             session->options.interpolation_delay_ms * 1e-3, session->now_ns);
    return next_ns;
}

uint64_t ls_session_update(ls_session *session, uint64_t now_ns) {
    ls_session_set_time(session, now_ns);
    uint64_t next_ns = session->status.state == LS_SESSION_CLOSED ? UINT64_MAX : keep_up(session);
    // A session that has just closed has its last ticks and notices still to show.
    ls_predictor *predictor = ls_session_predictor(session);
    if (predictor)
        predictor->advance(predictor, session->now_ns);
    // Its callbacks may have given inputs.
    if (predictor && session->status.state == LS_SESSION_IN_ROOM)
        next_ns = ls_min_u64(next_ns, ls_outbox_flush(session));
    return session->status.state == LS_SESSION_CLOSED ? UINT64_MAX : next_ns;
}
