// A player's inputs, from the call that gives them to the update that includes them.
#include "message/rewind.h"
#include "session/internal.h"

enum {
    MAX_PENDING_CHANGES = 256,
    MAX_PENDING_TICKS = 4096,
    MAX_DEFERRED_TICKS = 8, // Past this, it is left to the server to spread presses over ticks.
    HEARTBEAT_MS = 250,
    MAX_REWIND_DRIFT_TICKS = 2,
    REPORT_HEADER_BYTES = 24,
    TICK_BYTES = 7, // As a varint.
    COPY_HEAD_BYTES = TICK_BYTES + 4,
    MAX_COPY_BYTES = 256 // The most that order copies take of a report.
};

static bool check_playing(const ls_session *session, ls_error *error) {
    if (!session->schema)
        return LS_FAIL(error, LS_ERROR_INVALID, "the client has not joined a room yet");
    if (session->status.player == LS_NO_SEAT)
        return LS_FAIL(error, LS_ERROR_INVALID, "a spectator has no inputs");
    if (session->status.state >= LS_SESSION_LEAVING || session->status.phase == LS_PHASE_ENDED)
        return LS_FAIL(error, LS_ERROR_REFUSED, "the client is no longer in the match");
    return true;
}

// The first tick that an input sent now should reach in time, and that has not been predicted.
static uint64_t reachable_tick(const ls_session *session) {
    uint64_t tick = ls_input_clock_aim(&session->input_clock);
    if (ls_input_clock_runs(&session->input_clock))
        return tick;
    return ls_max_u64(tick, ls_link_clock_aim(&session->clock, session->now_ns));
}

// The tick to aim a new input at. It never goes back, and in a room that waits it lies past
// `through_tick`, for which the client has promised to send nothing more.
uint64_t ls_session_aim(const ls_session *session) {
    const ls_outbox *outbox = &session->outbox;
    uint64_t tick = ls_max_u64(outbox->latest_aim, reachable_tick(session));
    return session->waits ? ls_max_u64(tick, outbox->through_tick + 1) : tick;
}

static uint64_t aim(ls_session *session) {
    return session->outbox.latest_aim = ls_session_aim(session);
}

void ls_session_set_drawn_tick(ls_session *session, double tick) {
    session->has_drawn_tick = tick >= 0 && tick <= (double)LS_MAX_TICK;
    session->drawn_tick = tick;
}

// A simulating client that does not predict has only its newest tick to draw.
static double seen_moment(const ls_session *session) {
    if (session->has_drawn_tick)
        return session->drawn_tick;
    return session->options.simulation && !ls_session_predictor(session)
               ? (double)session->status.tick
               : ls_session_others_tick(session);
}

// Queues the held value as a change. One that undoes a press or a release of its own tick is aimed
// at the next, where the server would put it, so that the pending inputs predict the truth.
static void note_change(ls_session *session) {
    ls_outbox *outbox = &session->outbox;
    ls_buttons now = ls_buttons_of(session->schema->input, outbox->last_sent);
    ls_buttons next = ls_buttons_of(session->schema->input, outbox->held);
    bool counts = now != next && session->clock.running;
    uint64_t tick = aim(session);
    if (counts && tick == outbox->change_tick &&
        ls_buttons_undo(outbox->buttons_before, now, next) &&
        tick < reachable_tick(session) + MAX_DEFERRED_TICKS)
        tick = ++outbox->latest_aim;
    if (tick != outbox->change_tick)
        outbox->buttons_before = now;
    outbox->change_tick = tick;
    memcpy(outbox->last_sent, outbox->held, ls_held_size(session->schema));
    uint8_t value[LS_MAX_HELD_BYTES];
    memcpy(value, outbox->held, ls_held_size(session->schema));
    ls_rewind_set(session->schema->input, value, (double)tick - outbox->held_seen);
    outbox->last_rewind = ls_rewind_of(session->schema->input, value);
    if (outbox->changes.count == MAX_PENDING_CHANGES)
        ls_fifo_pop(&outbox->changes);
    ls_fifo_push(&outbox->changes, (ls_queued){++outbox->newest_change, tick, counts, 0},
                 (ls_bytes){value, ls_held_size(session->schema)});
    outbox->report_due = true;
}

const uint8_t *ls_session_held(const ls_session *session) { return session->outbox.held; }

bool ls_session_hold(ls_session *session, const uint8_t *packed, ls_error *error) {
    if (!check_playing(session, error))
        return false;
    const ls_layout *input = session->schema->input;
    if (!input)
        return LS_FAIL(error, LS_ERROR_INVALID, "%s has no held input", session->schema->game);
    if (!ls_value_check(input, packed, LS_CHECK_RANGES, error))
        return false;
    // Values that come between two reports merge, unless that would lose a press or a release.
    ls_outbox *outbox = &session->outbox;
    if (ls_buttons_undo(ls_buttons_of(input, outbox->last_sent), ls_buttons_of(input, outbox->held),
                        ls_buttons_of(input, packed)))
        note_change(session);
    uint8_t value[LS_MAX_HELD_BYTES];
    memcpy(value, packed, input->size);
    ls_rewind_set(input, value, 0);
    if (memcmp(outbox->held, value, input->size) != 0)
        outbox->held_seen = seen_moment(session);
    memcpy(outbox->held, value, input->size);
    return true;
}

static bool check_order(const ls_session *session, const ls_layout *type, const uint8_t *packed,
                        ls_error *error) {
    const ls_fifo *orders = &session->outbox.orders;
    if (type->role != LS_ROLE_ORDER)
        return LS_FAIL(error, LS_ERROR_INVALID, "%s is not an order", type->name);
    if (orders->count == LS_ORDER_WINDOW || orders->bytes + type->size > LS_ORDER_WINDOW_BYTES)
        return LS_FAIL(error, LS_ERROR_LIMIT,
                       "%u orders are still waiting to be applied; give this one again later",
                       orders->count);
    return ls_value_check(type, packed, LS_CHECK_RANGES, error);
}

uint64_t ls_session_order(ls_session *session, const ls_layout *type, const uint8_t *packed,
                          ls_error *error) {
    if (!check_playing(session, error) || !check_order(session, type, packed, error))
        return 0;
    ls_outbox *outbox = &session->outbox;
    // Until it is sent, the order's rewind counts from the tick after the moment that was seen.
    double seen = seen_moment(session);
    ls_queued head = {++outbox->newest_order, (uint64_t)seen + 1, type->id, 0};
    ls_queued *order = ls_fifo_push(&outbox->orders, head, (ls_bytes){packed, type->size});
    ls_rewind_set(type, ls_queued_data(order), (double)head.when - seen);
    return outbox->newest_order;
}

void ls_outbox_restart(ls_session *session, uint64_t last_order) {
    ls_outbox *outbox = &session->outbox;
    ls_outbox_retire(session, 0, last_order);
    outbox->newest_order = ls_max_u64(outbox->newest_order, last_order);
    outbox->sent_order = outbox->promised_order = 0;
    outbox->through_tick = outbox->latest_aim = outbox->change_tick = 0;
    outbox->report_due = true;
    ls_fifo_clear(&outbox->changes);
    // The server reset the held input when the old connection ended, so any value but the default
    // is a change.
    if (ls_held_size(session->schema)) {
        memcpy(outbox->last_sent, session->schema->input->defaults, ls_held_size(session->schema));
        memcpy(outbox->applied, outbox->last_sent, ls_held_size(session->schema));
    }
}

void ls_outbox_retire(ls_session *session, uint64_t held, uint64_t last_order) {
    ls_outbox *outbox = &session->outbox;
    session->status.last_order = ls_max_u64(session->status.last_order, last_order);
    const ls_queued *oldest;
    while ((oldest = ls_fifo_first(&outbox->changes)) && oldest->number <= held) {
        memcpy(outbox->applied, ls_queued_bytes(oldest).data, oldest->size);
        ls_fifo_pop(&outbox->changes);
    }
    while ((oldest = ls_fifo_first(&outbox->orders)) && oldest->number <= last_order)
        ls_fifo_pop(&outbox->orders);
}

// The server fills in trailing zeros, which are most of an order that holds a list.
static ls_sent_order to_send(const ls_queued *order) {
    ls_bytes value = ls_queued_bytes(order);
    while (value.size && !value.data[value.size - 1])
        value.size--;
    return (ls_sent_order){order->number, order->when, order->kind, value};
}

// Orders wait for the resume token. Were it lost with the link, the client would return to another
// seat, where nothing could tell which orders had been applied.
void ls_outbox_send_orders(ls_session *session) {
    ls_outbox *outbox = &session->outbox;
    if (!session->seated || outbox->sent_order == outbox->newest_order)
        return;
    for (ls_queued *order = ls_fifo_first(&outbox->orders); order;
         order = ls_fifo_next(&outbox->orders, order)) {
        if (order->number <= outbox->sent_order)
            continue;
        uint64_t tick = aim(session);
        ls_rewind_move(&session->schema->types[order->kind], ls_queued_data(order), order->when,
                       tick);
        order->when = tick;
        ls_session_send(session, &(ls_message){.kind = LS_MESSAGE_ORDER, .order = to_send(order)});
    }
    outbox->sent_order = outbox->newest_order;
    outbox->report_due = true;
}

static bool held_has_changed(const ls_session *session) {
    return memcmp(session->outbox.held, session->outbox.last_sent, ls_held_size(session->schema)) !=
           0;
}

// A value that stays held keeps its rewind, which is right only while the latency stays the same.
// A change that is still on its way is left alone, since a newer one could replace it in its tick.
static bool rewind_has_drifted(const ls_session *session) {
    const ls_layout *input = session->schema->input;
    const ls_outbox *outbox = &session->outbox;
    if (!input || !input->rewind || !session->clock.running || !outbox->change_tick ||
        outbox->changes.count)
        return false;
    double rewind = ls_rewind_clamp(input, (double)reachable_tick(session) - seen_moment(session));
    double drift = rewind - outbox->last_rewind;
    return drift > (double)MAX_REWIND_DRIFT_TICKS || drift < -(double)MAX_REWIND_DRIFT_TICKS;
}

// Adds the changes from the one numbered `first`, or `most` of them.
static void add_changes(const ls_session *session, uint64_t first, uint32_t most,
                        ls_report *report) {
    const ls_fifo *changes = &session->outbox.changes;
    report->first_held = first;
    for (const ls_queued *change = ls_fifo_first(changes); change && report->change_count < most;
         change = ls_fifo_next(changes, change))
        if (change->number >= first)
            report->changes[report->change_count++] =
                (ls_held_change){change->when, ls_queued_bytes(change).data};
}

static void send_datagram(ls_session *session, const ls_report *report) {
    session->scratch.size = 0;
    ls_report_encode(report, ls_held_size(session->schema), &session->scratch);
    session->options.link.send(session->options.link.self, LS_CHANNEL_DATAGRAM,
                               ls_buffer_bytes(&session->scratch));
}

// Each report repeats as many of the newest changes as fit, so a lost report costs nothing. The
// server skips older ones that it has missed, so those that press or release a button go first, in
// reports of their own. The transport packs the reports together, which keeps them in order.
static void report_changes(ls_session *session, ls_report *report) {
    const ls_outbox *outbox = &session->outbox;
    const ls_fifo *changes = &outbox->changes;
    uint32_t capacity = session->max_datagram - REPORT_HEADER_BYTES - (uint32_t)report->ack.size;
    uint32_t most =
        ls_min_u32(LS_MAX_HELD_CHANGES, capacity / (TICK_BYTES + ls_held_size(session->schema)));
    LS_ASSERT(changes->count <= MAX_PENDING_CHANGES && changes->count <= outbox->newest_change);
    uint64_t first = outbox->newest_change + 1 - ls_min_u32(changes->count, most), covered = 0;
    for (const ls_queued *change = ls_fifo_first(changes); change && change->number < first;
         change = ls_fifo_next(changes, change)) {
        if (!change->kind || change->number < covered)
            continue;
        ls_report earlier = {.stamp_ms = report->stamp_ms};
        add_changes(session, change->number, (uint32_t)ls_min_u64(most, first - change->number),
                    &earlier);
        send_datagram(session, &earlier);
        covered = change->number + most;
    }
    add_changes(session, first, most, report);
}

// Adds copies of the newest orders, as many as fit beside the rest of the report.
static void add_copies(const ls_session *session, ls_report *report) {
    const ls_outbox *outbox = &session->outbox;
    size_t used = REPORT_HEADER_BYTES + report->ack.size + 1 + TICK_BYTES +
                  (size_t)report->change_count * (TICK_BYTES + ls_held_size(session->schema));
    size_t capacity = used < session->max_datagram
                          ? ls_min_size(session->max_datagram - used, MAX_COPY_BYTES)
                          : 0;
    ls_sent_order *copies = report->copies;
    uint32_t count = 0;
    for (const ls_queued *order = ls_fifo_first(&outbox->orders);
         order && order->number <= outbox->sent_order; order = ls_fifo_next(&outbox->orders, order))
        if (order->number + LS_MAX_ORDER_COPIES > outbox->sent_order)
            copies[count++] = to_send(order);
    uint32_t first = count;
    for (; first && COPY_HEAD_BYTES + copies[first - 1].value.size <= capacity; first--)
        capacity -= COPY_HEAD_BYTES + copies[first - 1].value.size;
    report->copy_count = count - first;
    memmove(copies, copies + first, report->copy_count * sizeof *copies);
}

// A predicting client can still aim at the reachable tick, since its margin leaves time for a later
// report to close it.
static uint64_t tick_to_promise(const ls_session *session) {
    return reachable_tick(session) - ls_input_clock_runs(&session->input_clock);
}

static void promise(ls_session *session, ls_report *report) {
    ls_outbox *outbox = &session->outbox;
    outbox->through_tick = ls_max_u64(outbox->through_tick, tick_to_promise(session));
    if (!session->waits)
        return;
    for (const ls_queued *order = ls_fifo_first(&outbox->orders);
         order && order->number <= outbox->sent_order && order->when <= outbox->through_tick;
         order = ls_fifo_next(&outbox->orders, order))
        outbox->promised_order = order->number;
    report->through_tick = outbox->through_tick;
    report->last_order = outbox->promised_order;
}

static void send_report(ls_session *session) {
    LS_ASSERT(session->schema && session->mirror); // Both come with the first welcome.
    ls_report report = {.stamp_ms = ls_stamp_ms(session->now_ns)};
    session->ack.size = 0;
    if (session->options.simulation)
        session->options.simulation->acknowledge(session->options.simulation, &session->ack);
    else if (ls_mirror_ack_due(session->mirror))
        ls_mirror_write_ack(session->mirror, &session->ack);
    report.ack = ls_buffer_bytes(&session->ack);
    if (session->status.player != LS_NO_SEAT) {
        if (held_has_changed(session)) {
            note_change(session);
        } else if (rewind_has_drifted(session)) {
            session->outbox.held_seen = seen_moment(session);
            note_change(session);
        }
        report_changes(session, &report);
        add_copies(session, &report);
        promise(session, &report);
    }
    send_datagram(session, &report);
    session->outbox.report_due = false;
    session->outbox.reported_ns = session->now_ns;
}

// A predicting client sends a tick's first change at once, since a wait could cost it that tick. In
// a room that waits, it closes each tick as soon as it has passed.
static bool is_urgent(const ls_session *session) {
    const ls_outbox *outbox = &session->outbox;
    if (session->status.player == LS_NO_SEAT)
        return false;
    return (held_has_changed(session) && outbox->change_tick < reachable_tick(session)) ||
           (session->waits && outbox->through_tick < tick_to_promise(session));
}

// A report answers each update, which makes one a tick. The timer stands in for a lost update. A
// predicting client also repeats its inputs twice a tick, while they could still arrive in time.
static uint64_t next_report_ns(const ls_session *session) {
    const ls_outbox *outbox = &session->outbox;
    uint64_t period_ns = ls_ms_to_ns(1000) / session->status.tick_rate_hz;
    uint64_t wait_ns = ls_ms_to_ns(HEARTBEAT_MS);
    if (ls_input_clock_runs(&session->input_clock) && is_urgent(session))
        return session->now_ns;
    if (outbox->report_due || held_has_changed(session))
        wait_ns = ls_min_u64(period_ns / 4, ls_ms_to_ns(10));
    else if (ls_input_clock_reaches(&session->input_clock, outbox->latest_aim))
        wait_ns = period_ns / 2;
    else if (session->clock.running &&
             (session->waits || outbox->changes.count || outbox->orders.count))
        wait_ns = ls_min_u64(wait_ns, period_ns + period_ns / 4);
    return outbox->reported_ns + wait_ns;
}

uint64_t ls_outbox_flush(ls_session *session) {
    LS_ASSERT(session->outbox.sent_order <= session->outbox.newest_order);
    ls_outbox_send_orders(session);
    if (session->now_ns >= next_report_ns(session))
        send_report(session);
    return next_report_ns(session);
}

uint32_t ls_session_pending_ticks(const ls_session *session) {
    uint64_t last = ls_max_u64(session->outbox.through_tick, session->outbox.latest_aim);
    if (!session->announced || last <= session->status.tick ||
        session->status.phase == LS_PHASE_ENDED)
        return 0;
    return (uint32_t)ls_min_u64(last - session->status.tick, MAX_PENDING_TICKS);
}

const uint8_t *ls_session_held_at(const ls_session *session, uint64_t tick) {
    if (!ls_held_size(session->schema))
        return NULL;
    const ls_fifo *changes = &session->outbox.changes;
    const uint8_t *held = session->outbox.applied;
    for (const ls_queued *change = ls_fifo_first(changes); change && change->when <= tick;
         change = ls_fifo_next(changes, change))
        held = ls_queued_bytes(change).data;
    return held;
}

const uint8_t *ls_session_pending_held(const ls_session *session, uint32_t index) {
    if (index >= ls_session_pending_ticks(session))
        return NULL;
    return ls_session_held_at(session, session->status.tick + 1 + index);
}

static const ls_queued *pending_order(const ls_session *session, uint32_t index) {
    const ls_queued *order = ls_fifo_first(&session->outbox.orders);
    for (; order && index; index--)
        order = ls_fifo_next(&session->outbox.orders, order);
    return order;
}

uint64_t ls_session_pending_order_tick(const ls_session *session, uint32_t index) {
    const ls_queued *order = pending_order(session, index);
    return order && order->number <= session->outbox.sent_order ? order->when : UINT64_MAX;
}

const uint8_t *ls_session_pending_order(const ls_session *session, uint32_t index,
                                        const ls_layout **type) {
    const ls_queued *order = pending_order(session, index);
    if (!order)
        return NULL;
    *type = &session->schema->types[order->kind];
    return ls_queued_bytes(order).data;
}
