#include "netsim/network.h"

#include "base/memory.h"

#include <lockstep/random.h>

enum { USUAL_DATAGRAM_BYTES = 1353, TIMEOUT_MS = 10000, MAX_RESEND_MS = 8000, HANDSHAKE_TRIPS = 2 };

uint32_t network_draw(network *net, uint32_t bound) {
    return (uint32_t)(((ls_mix64(++net->seed) >> 32) * bound) >> 32);
}

bool span_holds(span when, uint64_t time_ns) {
    return time_ns >= ls_ms_to_ns(when.from_ms) && time_ns < ls_ms_to_ns(when.until_ms);
}

uint32_t link_datagram_bytes(const link_model *model) {
    return model->datagram_bytes ? model->datagram_bytes : USUAL_DATAGRAM_BYTES;
}

static bool is_before(const packet *a, const packet *b) {
    return a->arrival_ns != b->arrival_ns ? a->arrival_ns < b->arrival_ns : a->serial < b->serial;
}

static void push(network *net, packet *added) {
    LS_RESERVE(net->heap, net->capacity, net->count + 1);
    uint32_t at = net->count++;
    for (; at && is_before(added, net->heap[(at - 1) / 2]); at = (at - 1) / 2)
        net->heap[at] = net->heap[(at - 1) / 2];
    net->heap[at] = added;
    if (added->channel == LS_CHANNEL_CONTROL)
        added->on->backlog[added->way] += added->size;
}

packet *network_take(network *net) {
    packet *first = net->heap[0], *last = net->heap[--net->count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < net->count; at = child, child = 2 * at + 1) {
        child += child + 1 < net->count && is_before(net->heap[child + 1], net->heap[child]);
        if (!is_before(net->heap[child], last))
            break;
        net->heap[at] = net->heap[child];
    }
    net->heap[at] = last;
    if (first->channel == LS_CHANNEL_CONTROL)
        first->on->backlog[first->way] -= first->size;
    return first;
}

// It keeps its serial number, and so its place among the others that are put off.
void network_put_off(network *net, packet *taken, uint64_t until_ns) {
    taken->arrival_ns = until_ns;
    push(net, taken);
}

uint64_t network_next_ns(const network *net) {
    return net->count ? net->heap[0]->arrival_ns : UINT64_MAX;
}

static void post(network *net, const packet *head, ls_bytes bytes) {
    packet *added = ls_allocate(1, sizeof *head + bytes.size);
    *added = *head;
    added->serial = net->serial++;
    added->size = bytes.size;
    if (bytes.size)
        memcpy(added->bytes, bytes.data, bytes.size);
    uint32_t garble_percent = head->on->model->garble_percent[head->way];
    if (bytes.size && garble_percent && network_draw(net, 100) < garble_percent)
        added->bytes[network_draw(net, (uint32_t)bytes.size)] = (uint8_t)network_draw(net, 256);
    push(net, added);
}

bool network_loses(network *net, const link_model *model, uint64_t sent_ns) {
    for (int i = 0; i < NETWORK_OUTAGES; i++)
        if (span_holds(model->outages[i], sent_ns))
            return true;
    return network_draw(net, 100) < model->loss_percent;
}

static uint64_t flight_ns(network *net, const link_model *model) {
    return ls_ms_to_ns(model->round_trip_ms) / 2 + 50000 +
           (uint64_t)network_draw(net, model->jitter_ms * 1000) * 1000;
}

// When one packet gets through, with a timeout that doubles as that of a stock ENet does.
static uint64_t persist(network *net, const link_model *model, uint64_t sent_ns) {
    uint64_t timeout_ms = model->round_trip_ms + 2 * model->jitter_ms + 20;
    for (; network_loses(net, model, sent_ns);
         timeout_ms = ls_min_u64(2 * timeout_ms, MAX_RESEND_MS))
        sent_ns += ls_ms_to_ns(timeout_ms);
    return sent_ns + flight_ns(net, model);
}

static uint64_t reliable_arrival_ns(network *net, wire *on, direction way, size_t size) {
    const link_model *model = on->model;
    uint64_t sent_ns = ls_max_u64(net->now_ns, on->busy_until_ns[way]);
    if (model->bytes_per_second)
        sent_ns += ls_ms_to_ns(1000) * size / model->bytes_per_second;
    on->busy_until_ns[way] = sent_ns;
    for (size_t done = 0; done <= size; done += link_datagram_bytes(model))
        on->last_arrival_ns[way] =
            ls_max_u64(on->last_arrival_ns[way], persist(net, model, sent_ns));
    return on->last_arrival_ns[way];
}

wire *network_dial(network *net, const link_model *model, void *owner) {
    wire *added = LS_NEW(wire);
    *added = (wire){net->wires, model, owner, net->wires ? net->wires->id + 1 : 1, {true, true}};
    net->wires = added;
    uint64_t ready_ns = net->now_ns;
    for (int flight = 0; flight < 2 * HANDSHAKE_TRIPS; flight++)
        ready_ns = persist(net, model, ready_ns);
    post(net, &(packet){ready_ns, .kind = PACKET_OPENED, added, TO_CLIENT}, (ls_bytes){0});
    return added;
}

void network_send(network *net, wire *on, direction way, ls_channel channel, ls_bytes bytes) {
    packet head = {.on = on, .way = way, .channel = channel};
    if (channel == LS_CHANNEL_CONTROL) {
        head.arrival_ns = reliable_arrival_ns(net, on, way, bytes.size);
        post(net, &head, bytes);
        return;
    }
    if (network_loses(net, on->model, net->now_ns))
        return;
    for (int copies = 1 + (network_draw(net, 100) < on->model->repeat_percent); copies--;) {
        head.arrival_ns = net->now_ns + flight_ns(net, on->model);
        post(net, &head, bytes);
    }
}

void network_close(network *net, wire *on, direction way, bool heard) {
    on->open[!way] = false;
    uint64_t arrival_ns =
        heard ? reliable_arrival_ns(net, on, way, 0) : net->now_ns + ls_ms_to_ns(TIMEOUT_MS);
    post(net, &(packet){arrival_ns, .kind = PACKET_CLOSED, on, way}, (ls_bytes){0});
}

void network_free(network *net) {
    while (net->count)
        free(net->heap[--net->count]);
    free(net->heap);
    while (net->wires) {
        wire *older = net->wires->older;
        free(net->wires);
        net->wires = older;
    }
}
