// Showing one world to the guests who follow it.
#include "room/internal.h"

#include "sim/inspect.h"

enum {
    HEARTBEAT_MS = 250,
    MAX_ECHO_AGE_MS = 10000,
    // What encryption, ENet, UDP and IP add to a datagram, with a typical header of our own.
    DATAGRAM_OVERHEAD_BYTES = 19 + 12 + 28 + 10,
    // On a stream, such as a WebSocket, updates would only queue up behind this much.
    CONGESTED_BYTES = 128 << 10
};

void ls_audience_start(ls_room_audience *audience, ls_room *room, const ls_schema *schema) {
    audience->room = room;
    audience->stream = ls_stream_create(schema);
    audience->shown_ns = room->now_ns;
}

void ls_audience_finish(ls_room_audience *audience) {
    ls_capture_release(audience->scene);
    ls_stream_destroy(audience->stream);
    ls_inspector_destroy(audience->inspector);
}

void ls_audience_moved(ls_room_audience *audience, ls_world *world, uint64_t hash) {
    audience->world = world;
    audience->tick = ls_world_tick(world);
    audience->hash = hash;
    audience->scene_is_stale = true;
    FOR_EACH_GUEST(audience->room, guest) { guest->must_update |= guest->audience == audience; }
}

void ls_audience_stepped(ls_room_audience *audience, ls_world *world, uint64_t hash,
                         const ls_inputs *inputs) {
    ls_audience_moved(audience, world, hash);
    ls_notices_deliver(audience);
    if (inputs)
        ls_download_add_tick(audience, inputs);
    if (audience->inspector)
        ls_inspector_count_step(audience->inspector);
}

ls_viewer ls_viewer_of_sight(int32_t sight) {
    return sight == LS_SIGHT_ALL      ? LS_VIEWER_ALL
           : sight == LS_SIGHT_PUBLIC ? LS_VIEWER_PUBLIC
                                      : (ls_viewer)sight;
}

static const ls_capture *scene_of(ls_room_audience *audience) {
    if (audience->scene_is_stale && audience->world) {
        ls_capture *scene = ls_stream_capture(audience->stream, ls_world_frame(audience->world));
        ls_capture_release(audience->scene);
        audience->scene = scene;
        audience->scene_is_stale = false;
    }
    return audience->scene;
}

static void send_datagram(void *data, ls_bytes state) {
    ls_guest *guest = data;
    ls_room *room = guest->audience->room;
    guest->header.state = state;
    room->datagram.size = 0;
    ls_update_encode(&guest->header, &room->datagram);
    room->options.host.send(room->options.host.self, guest->peer, LS_CHANNEL_DATAGRAM,
                            ls_buffer_bytes(&room->datagram));
    guest->header.serial++;
    guest->header.has_echo = false;
    guest->last_update_ns = room->now_ns;
}

static bool is_up_to_date(const ls_guest *guest) {
    if (!guest->sender)
        return guest->download.following && !guest->download.snapshot &&
               !guest->download.ticks.count;
    return !guest->must_update && ls_sender_settled(guest->sender);
}

static void send_state(ls_guest *guest, uint32_t budget_bytes) {
    const ls_capture *scene = scene_of(guest->audience);
    if (!scene)
        return;
    ls_send_options options = {.viewer = ls_viewer_of_sight(guest->sight),
                               .datagram_bytes = guest->max_datagram - LS_MAX_UPDATE_HEADER_BYTES,
                               .overhead_bytes = DATAGRAM_OVERHEAD_BYTES,
                               .budget_bytes = budget_bytes,
                               .emit = send_datagram,
                               .data = guest};
    ls_sender_update(guest->sender, scene, &options);
    guest->must_update = false;
}

static void send_ticks(ls_guest *guest, uint32_t budget_bytes) {
    ls_bytes ticks = ls_download_pack_ticks(guest, budget_bytes);
    // Even without them, the header keeps the client's clock.
    if (ticks.size || guest->must_update)
        send_datagram(guest, ticks);
    guest->must_update = false;
    ls_download_continue(guest, ls_max_u32(budget_bytes - (uint32_t)ticks.size, budget_bytes / 2));
}

static void update_guest(ls_guest *guest, uint32_t budget_bytes) {
    const ls_room *room = guest->audience->room;
    size_t backlog = ls_guest_backlog(guest);
    if (backlog > room->options.max_backlog_bytes) {
        ls_guest_close(guest, LS_BYE_SLOW, "the link is too slow for what the match sends");
        return;
    }
    uint64_t held_ms = ls_ns_since(guest->stamp_arrival_ns, room->now_ns) / ls_ms_to_ns(1);
    guest->header.has_echo = guest->has_stamp && held_ms < MAX_ECHO_AGE_MS;
    guest->header.echo_ms = (uint16_t)(guest->stamp_ms + held_ms);
    guest->header.tick = guest->audience->tick;
    if (!guest->sender)
        send_ticks(guest, budget_bytes);
    else if (!is_up_to_date(guest) && backlog < CONGESTED_BYTES)
        send_state(guest, budget_bytes);
    if (!guest->gone &&
        ls_ns_since(guest->last_update_ns, room->now_ns) >= ls_ms_to_ns(HEARTBEAT_MS))
        send_datagram(guest, (ls_bytes){0});
}

static uint64_t refresh_interval_ns(const ls_room *room) {
    return ls_min_u64(ls_max_u64(2 * room->period_ns, ls_ms_to_ns(20)), ls_ms_to_ns(100));
}

static void update_guests(ls_room_audience *audience, uint64_t span_ns) {
    ls_room *room = audience->room;
    span_ns = ls_min_u64(span_ns, refresh_interval_ns(room));
    uint32_t budget_bytes =
        (uint32_t)(span_ns * room->options.bytes_per_second / ls_ms_to_ns(1000));
    audience->shown_ns = room->now_ns;
    FOR_EACH_GUEST(room, guest) {
        if (guest->audience == audience)
            update_guest(guest, ls_max_u32(budget_bytes, 1));
    }
    ls_inspector_update(audience);
}

void ls_audience_show(ls_room_audience *audience) {
    // A tick gets a whole period's bytes however late it is, unless a refresh has spent them.
    const ls_room *room = audience->room;
    update_guests(audience, audience->refreshed ? ls_ns_since(audience->shown_ns, room->now_ns)
                                                : room->period_ns);
    audience->refreshed = false;
}

static void see_out(ls_room_audience *audience) {
    ls_room *room = audience->room;
    bool overdue = ls_ns_since(audience->ended_ns, room->now_ns) >= ls_ms_to_ns(LS_LINGER_MS);
    FOR_EACH_GUEST(room, guest) {
        // While the result is on its way, heartbeats must go on, or the client would hang up.
        if (guest->audience == audience &&
            (overdue || (is_up_to_date(guest) && !ls_guest_backlog(guest))))
            ls_guest_close(guest, LS_BYE_ENDED, room->reason);
    }
}

uint64_t ls_audience_refresh(ls_room_audience *audience) {
    uint64_t interval_ns = refresh_interval_ns(audience->room);
    if (audience->room->now_ns >= audience->shown_ns + interval_ns) {
        if (audience->phase == LS_PHASE_ENDED)
            see_out(audience);
        update_guests(audience, interval_ns);
        audience->refreshed = true;
    }
    return audience->shown_ns + interval_ns;
}

static void send_phase(const ls_guest *guest) {
    const ls_room_audience *audience = guest->audience;
    const ls_room *room = audience->room;
    ls_message message = {.kind = LS_MESSAGE_PHASE,
                          .phase = {.phase = audience->phase, .tick = audience->tick}};
    if (audience->phase == LS_PHASE_ENDED) {
        message.phase.hash = audience->hash;
        message.phase.reason = (ls_bytes){(const uint8_t *)room->reason, strlen(room->reason)};
        message.phase.result = ls_buffer_bytes(&room->result);
    }
    ls_guest_send(guest, &message);
}

void ls_audience_set_phase(ls_room_audience *audience, ls_phase phase) {
    audience->phase = phase;
    audience->ended_ns = audience->room->now_ns;
    FOR_EACH_GUEST(audience->room, guest) {
        if (guest->audience == audience)
            send_phase(guest);
    }
}

void ls_audience_greet(ls_guest *guest) {
    guest->must_update = true;
    send_phase(guest);
    if (guest->player == LS_NO_SEAT)
        ls_guest_send(guest, &(ls_message){.kind = LS_MESSAGE_VIEW, .view = guest->sight});
}
