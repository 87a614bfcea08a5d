// Carries messages between the room and its clients, with the delay and loss of an impairment.
// The room counts a client's whole queue as its backlog, so it bounds what waits for a client that
// is not polled. The queue to the room is emptied whenever the room runs.
#include "local/internal.h"
#include <lockstep/random.h>

enum {
    DIRECT_DATAGRAM_BYTES = 16000,
    IMPAIRED_DATAGRAM_BYTES = 1150 // About what UDP carries, so that a loss costs what it would.
};

uint32_t ls_local_datagram_bytes(const ls_local_link *link) {
    return link->client->link.direct ? DIRECT_DATAGRAM_BYTES : IMPAIRED_DATAGRAM_BYTES;
}

// From 0 up to 1.
static double draw(ls_client_impairment *impairment) {
    impairment->seed += UINT64_C(0x9e3779b97f4a7c15);
    return (double)(ls_mix64(impairment->seed) >> 11) * 0x1p-53;
}

static void push(ls_local_link *link, ls_fifo *queue, uint64_t *last_ns, ls_channel channel,
                 ls_bytes bytes, uint64_t now_ns) {
    ls_client_impairment *impairment = &link->impairment;
    if (channel == LS_CHANNEL_DATAGRAM && draw(impairment) < impairment->loss)
        return;
    double round_trip_ms = impairment->lag_ms + impairment->jitter_ms * draw(impairment);
    *last_ns = ls_max_u64(*last_ns, now_ns + (uint64_t)(round_trip_ms / 2 * LS_NS_PER_MS));
    ls_fifo_push(queue, (ls_queued){.when = *last_ns, .kind = channel}, bytes);
}

// ---- The room's host.

static ls_local_link *link_of(const ls_local *local, uint64_t peer) {
    LS_FOR_EACH_LINK(local, link) {
        if (link->peer == peer)
            return link;
    }
    return NULL;
}

static void send_to_client(void *self, uint64_t peer, ls_channel channel, ls_bytes bytes) {
    ls_local *local = self;
    ls_local_link *link = link_of(local, peer);
    if (link)
        push(link, &link->to_client, &link->last_to_client_ns, channel, bytes, local->now_ns);
}

// The session hangs up when it reads the bye.
static void close_peer(void *self LS_UNUSED, uint64_t peer LS_UNUSED, ls_bye_code code LS_UNUSED) {}

static size_t backlog_of(void *self, uint64_t peer) {
    const ls_local_link *link = link_of(self, peer);
    return link ? link->to_client.bytes : 0;
}

static void take_event(void *self, const ls_room_event *event) {
    ls_local *local = self;
    bool failed = event->kind == LS_ROOM_PHASE && ls_room_get_status(local->room).failed;
    if (!failed && event->kind != LS_ROOM_FAULT)
        return;
    ls_error_set(&local->fault, local->replay.replayer ? LS_ERROR_INVALID : LS_ERROR_GAME, "%s",
                 event->text);
    local->fault_is_new = true;
}

ls_room_host ls_local_room_host(ls_local *local) {
    return (ls_room_host){.self = local,
                          .send = send_to_client,
                          .close = close_peer,
                          .backlog = backlog_of,
                          .event = take_event};
}

// ---- Delivery.

void ls_local_send_to_room(ls_local_link *link, ls_channel channel, ls_bytes bytes,
                           uint64_t now_ns) {
    push(link, &link->to_room, &link->last_to_room_ns, channel, bytes, now_ns);
}

static void join(ls_local_link *link, ls_bytes bytes, uint64_t now_ns) {
    ls_message message;
    bool is_hello =
        ls_message_decode(bytes, NULL, &message, NULL) && message.kind == LS_MESSAGE_HELLO;
    LS_ASSERT(is_hello); // A session sends nothing before it.
    link->joined = true;
    ls_room_connect(link->local->room, link->peer, &message.hello, &link->grant,
                    ls_local_datagram_bytes(link), now_ns);
}

void ls_local_deliver_to_room(ls_local_link *link, uint64_t until_ns) {
    ls_local *local = link->local;
    const ls_queued *message;
    while ((message = ls_fifo_first(&link->to_room)) && message->when <= until_ns) {
        uint64_t arrival_ns = ls_min_u64(message->when, local->now_ns);
        if (link->joined)
            ls_room_receive(local->room, link->peer, (ls_channel)message->kind,
                            ls_queued_bytes(message), arrival_ns);
        else
            join(link, ls_queued_bytes(message), local->now_ns);
        ls_fifo_pop(&link->to_room);
    }
}

void ls_local_deliver_to_client(ls_local_link *link, uint64_t until_ns) {
    ls_client *client = link->client;
    const ls_queued *message;
    while ((message = ls_fifo_first(&link->to_client)) && message->when <= until_ns) {
        // It is copied, since the session or a callback may change the queue.
        ls_channel channel = (ls_channel)message->kind;
        link->arrived.size = 0;
        ls_write_bytes(&link->arrived, ls_queued_bytes(message).data, message->size);
        ls_fifo_pop(&link->to_client);
        client->earlier_bytes_received += link->arrived.size;
        client->entities_current = false;
        ls_session_receive(client->session, channel, ls_buffer_bytes(&link->arrived),
                           ls_client_now(client));
    }
}

uint64_t ls_local_next_arrival(const ls_local_link *link) {
    const ls_queued *up = ls_fifo_first(&link->to_room), *down = ls_fifo_first(&link->to_client);
    return ls_min_u64(up ? up->when : UINT64_MAX, down ? down->when : UINT64_MAX);
}
