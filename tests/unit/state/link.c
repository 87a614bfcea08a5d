#include "link.h"

#include "support/test.h"

#include "base/memory.h"

static void post(state_link *link, ls_bytes bytes, bool is_ack) {
    uint32_t copies = 1 + (draw(&link->seed, 100) < link->duplicate_percent);
    for (; copies > 0; copies--) {
        if (draw(&link->seed, 100) < link->loss_percent)
            continue;
        link_packet packet = {.due = link->now + link->delay + draw(&link->seed, link->jitter + 1),
                              .is_ack = is_ack};
        ls_write_bytes(&packet.bytes, bytes.data, bytes.size);
        if (!is_ack && bytes.size && draw(&link->seed, 100) < link->damage_percent) {
            uint32_t at = draw(&link->seed, (uint32_t)bytes.size);
            if (draw(&link->seed, 4))
                packet.bytes.data[at] ^= (uint8_t)(1 + draw(&link->seed, 255));
            else
                packet.bytes.size = at;
        }
        LS_RESERVE(link->packets, link->packet_capacity, link->packet_count + 1);
        link->packets[link->packet_count++] = packet;
    }
}

static void emit(void *data, ls_bytes datagram) {
    state_link *link = data;
    LS_ASSERT(datagram.size <= link->options.datagram_bytes);
    link->update_bytes += datagram.size + link->options.overhead_bytes;
    post(link, datagram, false);
}

state_link *link_create(ls_stream *stream, const ls_schema *schema, ls_viewer viewer,
                        ls_presence_callback *callback) {
    state_link *link = LS_NEW(state_link);
    link->sender = ls_sender_create(stream);
    link->mirror = ls_mirror_create(schema, callback, link);
    link->options = (ls_send_options){viewer, 1300, 40, UINT32_MAX, emit, link};
    return link;
}

void link_destroy(state_link *link) {
    for (uint32_t i = 0; i < link->packet_count; i++)
        ls_buffer_free(&link->packets[i].bytes);
    free(link->packets);
    ls_sender_destroy(link->sender);
    ls_mirror_destroy(link->mirror);
    free(link);
}

static void deliver(state_link *link, bool acks) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < link->packet_count; i++) {
        link_packet packet = link->packets[i];
        ls_bytes bytes = ls_buffer_bytes(&packet.bytes);
        if (packet.due > link->now || packet.is_ack != acks) {
            link->packets[kept++] = packet;
            continue;
        }
        if (acks) {
            LS_ASSERT(ls_sender_acknowledge(link->sender, bytes, NULL));
        } else {
            ls_mirror_result result = ls_mirror_apply(link->mirror, bytes);
            if (link->observer)
                link->observer(link, bytes, false, result);
        }
        ls_buffer_free(&packet.bytes);
    }
    link->packet_count = kept;
}

void link_update(state_link *link, const ls_capture *capture) {
    link->update_bytes = 0;
    ls_sender_update(link->sender, capture, &link->options);
    deliver(link, false);
    if (ls_mirror_ack_due(link->mirror)) {
        ls_buffer ack = {0};
        ls_mirror_write_ack(link->mirror, &ack);
        LS_ASSERT(ack.size <= LS_MAX_STATE_ACK_BYTES);
        if (link->observer)
            link->observer(link, ls_buffer_bytes(&ack), true, LS_MIRROR_APPLIED);
        post(link, ls_buffer_bytes(&ack), true);
        ls_buffer_free(&ack);
    }
    deliver(link, true);
    link->now++;
}

static void keep(void *data, ls_bytes datagram) {
    ls_write_blob(data, datagram.data, datagram.size);
}

uint32_t link_intercept(state_link *link, const ls_capture *capture, ls_buffer *datagrams) {
    ls_send_options options = link->options;
    options.emit = keep;
    options.data = datagrams;
    return ls_sender_update(link->sender, capture, &options);
}

bool link_settle(state_link *link, const ls_capture *capture, uint32_t most_updates) {
    do
        link_update(link, capture);
    while (!ls_sender_settled(link->sender) && --most_updates);
    return most_updates > 0;
}
