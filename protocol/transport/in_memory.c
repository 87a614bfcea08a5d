#include "transport/in_memory.h"

#include "base/memory.h"

#define DATAGRAM_BYTES 1372 // As over UDP.

typedef struct letter {
    struct letter *next;
    ls_transport_event event;
    uint8_t bytes[];
} letter;

typedef struct link {
    ls_peer id; // LS_NO_PEER while the slot is free.
    void *user;
    struct endpoint *other; // NULL once the connection is cut, until that is reported.
    ls_peer id_there;
    uint32_t unread_bytes; // The other end's queue.
} link;

typedef struct endpoint {
    ls_transport base;
    ls_transport_limits limits;
    link *links;
    uint32_t link_count, link_capacity, serial;
    letter *first, *last, *delivered;
    ls_transport_status totals;
} endpoint;

static endpoint *endpoint_of(ls_transport *transport) { return (endpoint *)transport; }

static link *link_of(endpoint *self, ls_peer peer) {
    uint32_t slot = (uint32_t)peer;
    bool known = peer != LS_NO_PEER && slot < self->link_count && self->links[slot].id == peer;
    return known ? &self->links[slot] : NULL;
}

static link *add_link(endpoint *self) {
    uint32_t slot = 0;
    while (slot < self->link_count && self->links[slot].id != LS_NO_PEER)
        slot++;
    LS_RESERVE(self->links, self->link_capacity, slot + 1);
    self->link_count = ls_max_u32(self->link_count, slot + 1);
    self->links[slot] = (link){.id = (uint64_t)++self->serial << 32 | slot};
    return &self->links[slot];
}

static void post(endpoint *to, ls_transport_event event) {
    letter *added = ls_allocate(1, sizeof *added + event.message.size);
    if (event.message.size)
        memcpy(added->bytes, event.message.data, event.message.size);
    added->event = event;
    added->event.message.data = added->bytes;
    *(to->first ? &to->last->next : &to->first) = added;
    to->last = added;
}

static void post_closed(endpoint *to, ls_peer peer, ls_close_reason reason) {
    post(to, (ls_transport_event){.kind = LS_PEER_CLOSED, .peer = peer, .reason = reason});
}

// Tells the other end, after all that was sent to it.
static void cut(endpoint *self, link *here, ls_close_reason reason) {
    if (!here->other)
        return;
    link_of(here->other, here->id_there)->other = NULL;
    post_closed(here->other, here->id_there, reason);
    here->other->totals.peers--;
    self->totals.peers--;
    here->other = NULL;
}

static bool memory_next(ls_transport *transport, ls_transport_event *event) {
    endpoint *self = endpoint_of(transport);
    for (;;) {
        free(self->delivered);
        self->delivered = self->first;
        if (!self->first)
            return false;
        *event = self->first->event;
        self->first = self->first->next;
        link *from = link_of(self, event->peer);
        if (!from)
            continue;
        event->user = from->user;
        from->unread_bytes -= (uint32_t)event->message.size;
        self->totals.bytes_received += event->message.size;
        self->totals.datagrams_received += event->kind == LS_PEER_MESSAGE;
        if (event->kind == LS_PEER_CLOSED)
            *from = (link){0};
        return true;
    }
}

static bool fail(endpoint *self, link *here, ls_close_reason reason) {
    cut(self, here, reason);
    post_closed(self, here->id, reason);
    return false;
}

static bool memory_send(ls_transport *transport, ls_peer peer, ls_channel channel,
                        ls_bytes message) {
    endpoint *self = endpoint_of(transport);
    link *here = link_of(self, peer);
    bool reliable = ls_channel_is_reliable(channel);
    if (!here || !here->other || (!reliable && message.size > DATAGRAM_BYTES))
        return false;
    link *there = link_of(here->other, here->id_there);
    if (message.size > self->limits.queued_bytes - there->unread_bytes)
        return reliable && fail(self, here, LS_CLOSE_BACKLOG);
    if (message.size > self->limits.message_bytes)
        return fail(self, here, LS_CLOSE_TOO_LARGE);
    there->unread_bytes += (uint32_t)message.size;
    self->totals.bytes_sent += message.size;
    self->totals.datagrams_sent++;
    post(here->other,
         (ls_transport_event){
             .kind = LS_PEER_MESSAGE, .peer = there->id, .channel = channel, .message = message});
    return true;
}

static void memory_flush(ls_transport *transport LS_UNUSED) {}

static void memory_attach(ls_transport *transport, ls_peer peer, void *user) {
    link *here = link_of(endpoint_of(transport), peer);
    if (here)
        here->user = user;
}

static void memory_close(ls_transport *transport, ls_peer peer) {
    link *here = link_of(endpoint_of(transport), peer);
    if (here) {
        cut(endpoint_of(transport), here, LS_CLOSE_NORMAL);
        *here = (link){0};
    }
}

static bool memory_info(ls_transport *transport, ls_peer peer, ls_peer_info *info) {
    link *here = link_of(endpoint_of(transport), peer);
    if (!here || !here->other)
        return false;
    *info = (ls_peer_info){.datagram_bytes = DATAGRAM_BYTES,
                           .queued_bytes = link_of(here->other, here->id_there)->unread_bytes};
    return true;
}

static ls_transport_status memory_status(ls_transport *transport) {
    ls_transport_status status = endpoint_of(transport)->totals;
    status.descriptor = -1;
    status.timeout_ms = endpoint_of(transport)->first ? 0 : 1;
    return status;
}

static void memory_destroy(ls_transport *transport) {
    endpoint *self = endpoint_of(transport);
    for (uint32_t slot = 0; slot < self->link_count; slot++)
        memory_close(transport, self->links[slot].id);
    ls_transport_event unwanted;
    LS_ASSERT(!memory_next(transport, &unwanted)); // Frees every letter, as no peer is left.
    free(self->links);
    free(self);
}

static const ls_transport_calls calls = {
    .next = memory_next,
    .send = memory_send,
    .flush = memory_flush,
    .attach = memory_attach,
    .close = memory_close,
    .info = memory_info,
    .status = memory_status,
    .destroy = memory_destroy,
};

ls_transport *ls_in_memory_listen(ls_transport_limits limits) {
    endpoint *self = LS_NEW(endpoint);
    *self = (endpoint){.base = {&calls}, .limits = ls_transport_limits_or_defaults(limits)};
    return &self->base;
}

static void join(endpoint *self, link *here, endpoint *other, const link *there) {
    here->other = other;
    here->id_there = there->id;
    self->totals.peers++;
    post(self, (ls_transport_event){.kind = LS_PEER_CONNECTED, .peer = here->id});
}

ls_transport *ls_in_memory_connect(ls_transport *listener) {
    endpoint *server = endpoint_of(listener);
    endpoint *client = endpoint_of(ls_in_memory_listen(server->limits));
    link *at_client = add_link(client);
    if (server->totals.peers >= server->limits.peers) {
        post_closed(client, at_client->id, LS_CLOSE_FULL);
    } else {
        link *at_server = add_link(server);
        join(client, at_client, server, at_server);
        join(server, at_server, client, at_client);
    }
    return &client->base;
}
