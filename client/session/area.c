// The interest area: what the program last asked for, and telling the server of it.
#include "session/internal.h"

#include <lockstep/fixed.h>
#include <math.h>

enum { AREA_INTERVAL_MS = 50 }; // A camera moves on every frame, and each message is reliable.

static int64_t wire_edge(double edge) {
    return (int64_t)fmax(fmin(round(edge * LS_FIXED_ONE), (double)LS_MAX_TICK),
                         -(double)LS_MAX_TICK);
}

static void ask(ls_session *session, ls_area_request area) {
    ls_area_request *last = &session->hello.hello.area;
    bool changes = area.on != last->on || area.most != last->most || area.left != last->left ||
                   area.top != last->top || area.right != last->right ||
                   area.bottom != last->bottom;
    *last = area;
    session->area_unsent |= changes;
}

bool ls_session_set_area(ls_session *session, const double edges[4], uint32_t most,
                         ls_error *error) {
    if (!(edges[0] <= edges[2] && edges[1] <= edges[3]))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "an area needs left <= right and top <= bottom, but it has left %g, top %g, "
                       "right %g and bottom %g",
                       edges[0], edges[1], edges[2], edges[3]);
    ask(session, (ls_area_request){true, most, wire_edge(edges[0]), wire_edge(edges[1]),
                                   wire_edge(edges[2]), wire_edge(edges[3])});
    return true;
}

void ls_session_clear_area(ls_session *session) { ask(session, (ls_area_request){0}); }

uint64_t ls_session_area_due_ns(const ls_session *session) {
    bool can_send = session->status.state == LS_SESSION_IN_ROOM && !session->options.simulation;
    return session->area_unsent && can_send ? session->next_area_ns : UINT64_MAX;
}

uint64_t ls_session_send_area(ls_session *session) {
    if (session->now_ns >= ls_session_area_due_ns(session)) {
        ls_session_send(session,
                        &(ls_message){.kind = LS_MESSAGE_AREA, .area = session->hello.hello.area});
        session->area_unsent = false;
        session->next_area_ns = session->now_ns + ls_ms_to_ns(AREA_INTERVAL_MS);
    }
    return ls_session_area_due_ns(session);
}
