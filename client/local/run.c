// The clock of a local match, and the two ways in which it moves: with real time, or by steps.
#include "local/internal.h"

// Time in which nobody polls counts up to this much. A match therefore waits at a breakpoint or
// behind a loading screen, and neither times out nor hurries afterwards.
#define LONGEST_GAP_NS (250 * LS_NS_PER_MS)
// A long seek goes on over several polls, so that none of them holds up a frame.
#define LONGEST_RUN_NS (10 * LS_NS_PER_MS)

static uint64_t clock_at(const ls_local *local, uint64_t real_ns) {
    return local->now_ns + ls_min_u64(real_ns - local->real_ns, LONGEST_GAP_NS);
}

uint64_t ls_local_now(const ls_local *local) {
    return local->stepped ? local->now_ns : clock_at(local, ls_now_ns());
}

void ls_local_room_changed(ls_local *local) {
    ls_local_recording_watch(local);
    local->room_due_ns = 0;
}

static void advance_room(ls_local *local) {
    LS_FOR_EACH_LINK(local, link) { ls_local_deliver_to_room(link, local->now_ns); }
    local->room_due_ns = ls_room_advance(local->room, local->now_ns);
    ls_local_recording_watch(local);
}

static void poll_clients(ls_local *local, bool only_bots) {
    LS_FOR_EACH_LINK(local, link) {
        if (link->is_bot || !only_bots)
            ls_client_poll(link->client, NULL);
    }
}

void ls_local_run(ls_local *local) {
    uint64_t real_ns = ls_now_ns();
    local->now_ns = clock_at(local, real_ns);
    local->real_ns = real_ns;
    do {
        advance_room(local);
        poll_clients(local, true);
    } while (local->room_due_ns <= local->now_ns && ls_now_ns() - real_ns < LONGEST_RUN_NS);
}

static uint64_t next_event_ns(const ls_local *local) {
    uint64_t next_ns = local->room_due_ns;
    LS_FOR_EACH_LINK(local, link) {
        next_ns = ls_min_u64(next_ns, ls_local_next_arrival(link));
        if (ls_session_get_status(link->client->session)->state != LS_SESSION_CLOSED)
            next_ns = ls_min_u64(next_ns, link->client->update_due_ns);
    }
    return next_ns;
}

// Moves the clock from one event to the next, until the room's tick changes or a period has passed.
static void step_once(ls_local *local) {
    ls_room_status before = ls_room_get_status(local->room);
    uint64_t end_ns = local->now_ns + LS_NS_PER_S / before.tick_rate_hz + 1;
    for (;;) {
        advance_room(local);
        poll_clients(local, false);
        if (local->now_ns == end_ns || ls_room_get_status(local->room).tick != before.tick)
            return;
        local->now_ns = ls_min_u64(end_ns, ls_max_u64(next_event_ns(local), local->now_ns + 1));
    }
}

bool ls_local_step(ls_local *local, uint32_t ticks, ls_error *error) {
    if (!LS_GIVEN(local, error))
        return false;
    if (!local->stepped)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "this match runs in real time; set `stepped` in its options to step it");
    if (local->delivering)
        return LS_FAIL(error, LS_ERROR_INVALID, "a client's callback may not step its match");
    poll_clients(local, false);
    for (; ticks && !local->fault_is_new; ticks--)
        step_once(local);
    if (!local->fault_is_new)
        return true;
    local->fault_is_new = ls_room_get_status(local->room).failed; // Others are reported once.
    if (error)
        *error = local->fault;
    return false;
}
