// Sends one world's updates to the clients that follow it: state to thin clients, and ticks to
// simulating ones.
#include "room/internal.h"

#include "base/reader.h"
#include "sim/frame_readers.h"
#include "sim/inspect.h"
#include "state_codec/scalars.h"

enum {
    HEARTBEAT_MS = 250,
    MAX_ECHO_AGE_MS = 10000,
    // At the default parallel threshold, workers are woken for about a millisecond of coding.
    PAGES_FOR_A_ROW = 32
};

void ls_broadcast_start(ls_broadcast_group *group, ls_room *room, const ls_schema *schema) {
    group->room = room;
    group->rounded.stream = ls_stream_create(schema);
    group->sent_ns = room->now_ns;
}

void ls_broadcast_finish(ls_broadcast_group *group) {
    ls_areas_finish(group);
    ls_capture_release(group->rounded.capture);
    ls_stream_destroy(group->rounded.stream);
    ls_capture_release(group->unrounded.capture);
    ls_stream_destroy(group->unrounded.stream);
    ls_buffer_free(&group->unrounded_types);
    ls_inspector_destroy(group->inspector);
}

// If the predicted systems write nothing that is rounded, one capture serves every client.
static ls_capture_source *predicting_source(ls_broadcast_group *group) {
    const ls_schema *schema = ls_world_schema(group->world);
    ls_buffer *types = &group->unrounded_types;
    types->size = 0;
    for (uint16_t id = 0; id < schema->type_count; id++) {
        if (!ls_world_predicts_type(group->world, id) || schema->types[id].flags & LS_HIDDEN ||
            !ls_secrets_of(&schema->types[id]).stepped)
            continue;
        while (types->size <= id / 8u)
            ls_write_u8(types, 0);
        types->data[id / 8] |= (uint8_t)(1u << id % 8);
    }
    if (types->size && !group->unrounded.stream) {
        group->unrounded.stream = ls_stream_create(schema);
        ls_stream_set_unrounded(group->unrounded.stream, ls_buffer_bytes(types));
    }
    return types->size ? &group->unrounded : &group->rounded;
}

void ls_broadcast_make_sender(ls_room_client *client) {
    client->source = client->predicts ? predicting_source(client->group) : &client->group->rounded;
    client->sender = ls_sender_create(client->source->stream);
}

void ls_broadcast_moved(ls_broadcast_group *group, ls_world *world, uint64_t hash) {
    group->world = world;
    group->tick = ls_world_tick(world);
    group->hash = hash;
    group->rounded.is_current = group->unrounded.is_current = false;
    FOR_EACH_CLIENT(group->room, client) { client->must_update |= client->group == group; }
}

void ls_broadcast_stepped(ls_broadcast_group *group, ls_world *world, uint64_t hash,
                          const ls_inputs *inputs) {
    ls_broadcast_moved(group, world, hash);
    ls_notices_deliver(group);
    if (inputs)
        ls_download_add_tick(group, inputs);
    ls_inspector_count_step(group->inspector);
}

static const ls_capture *capture_of(ls_capture_source *source, ls_world *world) {
    if (!source->is_current && world) {
        const ls_frame *frame = ls_world_frame(world);
        ls_capture *capture = ls_stream_capture_source(
            source->stream, &(ls_frame_source){frame, ls_world_executor(world, frame->slot_count),
                                               ls_world_block_hashes, world});
        ls_capture_release(source->capture);
        source->capture = capture;
        source->is_current = true;
    }
    return source->capture;
}

void ls_broadcast_capture(ls_broadcast_group *group) {
    uint32_t clients = 0, areas = 0;
    FOR_EACH_CLIENT(group->room, client) {
        clients += client->group == group;
        areas += client->group == group && client->area.asked.on;
    }
    if (!clients || areas < clients) {
        capture_of(&group->rounded, group->world);
    } else {
        ls_capture_release(group->rounded.capture);
        group->rounded.capture = NULL;
        group->rounded.is_current = false;
    }
}

static void send_datagram(void *data, ls_bytes state) {
    ls_room_client *client = data;
    ls_room *room = client->group->room;
    client->header.state = state;
    room->datagram.size = 0;
    ls_update_encode(&client->header, &room->datagram);
    room->options.host.send(room->options.host.self, client->peer, LS_CHANNEL_DATAGRAM,
                            ls_buffer_bytes(&room->datagram));
    client->header.serial++;
    client->header.has_echo = false;
    client->last_update_ns = room->now_ns;
}

static bool is_up_to_date(const ls_room_client *client) {
    if (!client->sender)
        return client->download.following && !client->download.snapshot &&
               !client->download.ticks.count;
    return !client->must_update && ls_sender_settled(client->sender);
}

static bool is_due_state(const ls_room_client *client) {
    return !client->data.left.size && !is_up_to_date(client) &&
           !ls_room_client_is_congested(client);
}

// Codes the updates of the clients that have an area: of `only`, or for NULL of the whole group.
static void code_areas(ls_broadcast_group *group, const ls_room_client *only,
                       uint32_t budget_bytes) {
    ls_room_client **due = NULL;
    uint32_t count = 0, capacity = 0;
    FOR_EACH_CLIENT(group->room, client) {
        if (client->group != group || (only && client != only))
            continue;
        ls_areas_choose_stream(client);
        if (!client->area.view || !is_due_state(client))
            continue;
        if (!client->must_update && !ls_sender_statistics(client->sender).is_partial) {
            ls_areas_repeat_update(client, budget_bytes);
            continue;
        }
        LS_RESERVE(due, capacity, count + 1); // NOLINT(bugprone-*): it is an array of pointers.
        due[count++] = client;
    }
    ls_areas_code_updates(group, due, count, budget_bytes);
    ls_free((void *)due);
}

static bool has_whole_view(const ls_room_client *client, const ls_broadcast_group *group) {
    return client->group == group && client->sender && !client->area.view;
}

// Codes the updates of the thin clients with no area in parallel, if the last capture was large
// enough for that to pay. Otherwise each is coded as it is sent, which saves a copy.
static void code_whole_views(ls_broadcast_group *group, uint32_t budget_bytes) {
    uint64_t pages = 0;
    FOR_EACH_CLIENT(group->room, client) {
        if (has_whole_view(client, group) && client->source->capture)
            pages += ls_capture_page_count(client->source->capture);
    }
    uint32_t rows = (uint32_t)ls_min_u64(pages / PAGES_FOR_A_ROW, UINT32_MAX);
    const ls_executor *executor = group->world ? ls_world_executor(group->world, rows) : NULL;
    if (!executor)
        return;
    ls_sender_task *tasks = NULL;
    uint32_t count = 0, capacity = 0;
    FOR_EACH_CLIENT(group->room, client) {
        if (!has_whole_view(client, group) || !is_due_state(client))
            continue;
        LS_RESERVE(tasks, capacity, count + 1);
        tasks[count++] = (ls_sender_task){client->sender, capture_of(client->source, group->world),
                                          ls_room_client_send_options(client, budget_bytes)};
        client->is_coded = true;
        client->must_update = false;
    }
    ls_senders_update(tasks, count, executor);
    ls_free(tasks);
}

static void send_coded(ls_room_client *client) {
    ls_buffer *datagrams = &client->datagrams;
    for (ls_reader reader = ls_reader_of(datagrams->data, datagrams->size);
         ls_reader_left(&reader);)
        send_datagram(client, ls_read_blob(&reader, LS_MAX_STATE_DATAGRAM_BYTES));
    datagrams->size = 0;
    client->is_coded = false;
}

static void send_state(ls_room_client *client, uint32_t budget_bytes) {
    const ls_capture *capture = capture_of(client->source, client->group->world);
    if (!capture)
        return;
    ls_send_options options = ls_room_client_send_options(client, budget_bytes);
    options.emit = send_datagram;
    options.data = client;
    ls_sender_update(client->sender, capture, &options);
    client->must_update = false;
}

static void send_ticks(ls_room_client *client, uint32_t budget_bytes) {
    ls_bytes ticks = ls_download_pack_ticks(client, budget_bytes);
    // An update without ticks is still sent, because the client sets its clock by the header.
    if (ticks.size || client->must_update)
        send_datagram(client, ticks);
    client->must_update = false;
    uint32_t chunk_budget = ls_max_u32(budget_bytes - (uint32_t)ticks.size, budget_bytes / 2);
    if (!ls_download_continue(client, chunk_budget))
        ls_room_client_close(client, LS_BYE_SLOW, "the snapshot's download has stalled");
}

static void send_data(ls_room_client *client, uint32_t budget_bytes) {
    if (!ls_download_continue(client, budget_bytes))
        ls_room_client_close(client, LS_BYE_SLOW, "the data's download has stalled");
}

static void update_client(ls_room_client *client, uint32_t budget_bytes) {
    const ls_room *room = client->group->room;
    size_t backlog = ls_room_client_backlog(client);
    if (backlog > room->options.max_backlog_bytes) {
        ls_room_client_close(client, LS_BYE_SLOW, "the link is too slow for what the match sends");
        return;
    }
    uint64_t held_ms = ls_ns_since(client->stamp_arrival_ns, room->now_ns) / ls_ms_to_ns(1);
    client->header.has_echo = client->has_stamp && held_ms < MAX_ECHO_AGE_MS;
    client->header.echo_ms = (uint16_t)(client->stamp_ms + held_ms);
    client->header.tick = client->group->tick;
    if (client->data.left.size)
        send_data(client, budget_bytes);
    else if (!client->sender)
        send_ticks(client, budget_bytes);
    else if (client->area.view || client->is_coded)
        send_coded(client);
    else if (is_due_state(client))
        send_state(client, budget_bytes);
    if (!client->gone)
        ls_areas_tell_sampling(client);
    if (!client->gone &&
        ls_ns_since(client->last_update_ns, room->now_ns) >= ls_ms_to_ns(HEARTBEAT_MS))
        send_datagram(client, (ls_bytes){0});
}

void ls_room_continue_download(ls_room *room, uint64_t peer) {
    ls_room_client *client = ls_room_client_find(room, peer);
    if (!client)
        return;
    ls_sender_stats stats =
        client->sender ? ls_sender_statistics(client->sender) : (ls_sender_stats){0};
    // A change of stream goes on only once the client has acknowledged, so more would not help it.
    bool has_more = stats.is_partial && !ls_sender_is_clearing(client->sender);
    bool unfinished =
        client->sender ? stats.waiting_pages || has_more : client->download.snapshot != NULL;
    if (!unfinished && !client->must_update)
        return;
    uint32_t budget_bytes = room->options.bytes_per_second / room->options.tick_rate_hz;
    code_areas(client->group, client, budget_bytes);
    update_client(client, budget_bytes);
}

static uint64_t refresh_interval_ns(const ls_room *room) {
    return ls_min_u64(ls_max_u64(2 * room->period_ns, ls_ms_to_ns(20)), ls_ms_to_ns(100));
}

static void update_clients(ls_broadcast_group *group, uint64_t span_ns) {
    ls_room *room = group->room;
    span_ns = ls_min_u64(span_ns, refresh_interval_ns(room));
    uint32_t budget_bytes =
        ls_max_u32((uint32_t)(span_ns * room->options.bytes_per_second / ls_ms_to_ns(1000)), 1);
    group->sent_ns = room->now_ns;
    if (group->search)
        code_areas(group, NULL, budget_bytes);
    code_whole_views(group, budget_bytes);
    FOR_EACH_CLIENT(room, client) {
        if (client->group == group)
            update_client(client, budget_bytes);
    }
    ls_inspector_update(group);
}

void ls_broadcast_send_updates(ls_broadcast_group *group) {
    // A tick gets a whole period's byte budget however late it is, unless a refresh has already
    // spent part of it.
    const ls_room *room = group->room;
    update_clients(group,
                   group->refreshed ? ls_ns_since(group->sent_ns, room->now_ns) : room->period_ns);
    group->refreshed = false;
}

static void close_finished_clients(ls_broadcast_group *group) {
    ls_room *room = group->room;
    bool overdue = ls_ns_since(group->ended_ns, room->now_ns) >= ls_ms_to_ns(LS_LINGER_MS);
    FOR_EACH_CLIENT(room, client) {
        // While the result is on its way, heartbeats must go on, or the client would hang up.
        if (client->group == group &&
            (overdue || (is_up_to_date(client) && !ls_room_client_backlog(client))))
            ls_room_client_close(client, LS_BYE_ENDED, room->reason);
    }
}

uint64_t ls_broadcast_refresh(ls_broadcast_group *group) {
    uint64_t interval_ns = refresh_interval_ns(group->room);
    if (group->room->now_ns >= group->sent_ns + interval_ns) {
        if (group->phase == LS_PHASE_ENDED)
            close_finished_clients(group);
        update_clients(group, interval_ns);
        group->refreshed = true;
    }
    return group->sent_ns + interval_ns;
}

static void send_phase(const ls_room_client *client) {
    const ls_broadcast_group *group = client->group;
    const ls_room *room = group->room;
    ls_message message = {.kind = LS_MESSAGE_PHASE,
                          .phase = {.phase = group->phase, .tick = group->tick}};
    if (group->phase == LS_PHASE_WAITING && group == &room->live) {
        message.phase.players = group->waiting_players;
        message.phase.needed = room->options.players_to_start;
    } else if (group->phase == LS_PHASE_ENDED) {
        message.phase.hash = group->hash;
        message.phase.reason = (ls_bytes){(const uint8_t *)room->reason, strlen(room->reason)};
        message.phase.result = ls_buffer_bytes(&room->result);
    }
    ls_room_client_send(client, &message);
}

void ls_broadcast_set_phase(ls_broadcast_group *group, ls_phase phase) {
    group->phase = phase;
    group->ended_ns = group->room->now_ns;
    FOR_EACH_CLIENT(group->room, client) {
        if (client->group == group)
            send_phase(client);
    }
}

void ls_broadcast_count_waiting(ls_broadcast_group *group, uint32_t players) {
    if (group->waiting_players == players)
        return;
    group->waiting_players = players;
    ls_broadcast_set_phase(group, LS_PHASE_WAITING);
}

void ls_broadcast_add_client(ls_room_client *client) {
    client->must_update = true;
    send_phase(client);
    if (client->player == LS_NO_SEAT)
        ls_room_client_send(client,
                            &(ls_message){.kind = LS_MESSAGE_VIEW, .view = client->viewpoint});
    // So that it steps every tick, even if the match starts before the next update.
    if (!client->sender && client->group->phase == LS_PHASE_WAITING)
        ls_download_continue(client, 0);
}
