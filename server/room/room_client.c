// The room's list of clients, and sending messages to them and events to the host.
#include "room/internal.h"

#include <stdio.h>

enum { WARNING_INTERVAL_MS = 1000 };

ls_room_client *ls_room_client_find(const ls_room *room, uint64_t peer) {
    FOR_EACH_CLIENT(room, client) {
        if (client->peer == peer)
            return client;
    }
    return NULL;
}

bool ls_room_reveals(const ls_room *room) {
    return !room->hides_state || room->options.allow_all_seeing || room->replay;
}

ls_viewer ls_viewer_of_viewpoint(int32_t viewpoint) {
    return viewpoint == LS_VIEWPOINT_ALL      ? LS_VIEWER_ALL
           : viewpoint == LS_VIEWPOINT_PUBLIC ? LS_VIEWER_PUBLIC
                                              : (ls_viewer)viewpoint;
}

ls_bytes ls_room_encode(ls_room *room, const ls_message *message) {
    room->message.size = 0;
    ls_message_encode(message, &room->message);
    return ls_buffer_bytes(&room->message);
}

void ls_room_client_send_bytes(const ls_room_client *client, ls_bytes message) {
    const ls_room_host *host = &client->group->room->options.host;
    host->send(host->self, client->peer, LS_CHANNEL_CONTROL, message);
}

void ls_room_client_send(const ls_room_client *client, const ls_message *message) {
    ls_room_client_send_bytes(client, ls_room_encode(client->group->room, message));
}

bool ls_room_client_warn(ls_room_client *client, const char *code, const char *format, ...) {
    uint64_t now_ns = client->group->room->now_ns;
    if (now_ns < client->next_warning_ns)
        return false;
    client->next_warning_ns = now_ns + ls_ms_to_ns(WARNING_INTERVAL_MS);
    ls_message message = {.kind = LS_MESSAGE_WARNING};
    ls_copy_fitting(message.warning.code, sizeof message.warning.code, code);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.warning.text, sizeof message.warning.text, format, arguments);
    va_end(arguments);
    ls_room_client_send(client, &message);
    return true;
}

static void keep_datagram(void *data, ls_bytes state) {
    ls_write_blob(data, state.data, state.size);
}

ls_send_options ls_room_client_send_options(ls_room_client *client, uint32_t budget_bytes) {
    // What encryption, ENet, UDP and IP add to a datagram, with a typical header of our own.
    enum { DATAGRAM_OVERHEAD_BYTES = 19 + 12 + 28 + 10 };
    return (ls_send_options){.viewer = ls_viewer_of_viewpoint(client->viewpoint),
                             .datagram_bytes = client->max_datagram - LS_MAX_UPDATE_HEADER_BYTES,
                             .overhead_bytes = DATAGRAM_OVERHEAD_BYTES,
                             .repeats = client->predicts,
                             .budget_bytes = budget_bytes,
                             .emit = keep_datagram,
                             .data = &client->datagrams};
}

size_t ls_room_client_backlog(const ls_room_client *client) {
    const ls_room_host *host = &client->group->room->options.host;
    return host->backlog ? host->backlog(host->self, client->peer) : 0;
}

void ls_room_tell_host(const ls_room *room, const ls_room_client *client, ls_room_event event) {
    if (client) {
        event.peer = client->peer;
        event.player = client->player;
        event.account = client->account;
    }
    event.account = event.account ? event.account : "";
    event.text = event.text ? event.text : "";
    if (room->options.host.event)
        room->options.host.event(room->options.host.self, &event);
}

void ls_room_say_bye(ls_room *room, uint64_t peer, ls_bye_code code, const char *reason) {
    const ls_room_host *host = &room->options.host;
    room->message.size = 0;
    ls_bye_encode(code, reason, &room->message);
    host->send(host->self, peer, LS_CHANNEL_CONTROL, ls_buffer_bytes(&room->message));
    host->close(host->self, peer, code);
}

void ls_room_sweep(ls_room *room) {
    for (ls_room_client **place = &room->clients; *place;) {
        ls_room_client *client = *place;
        if (!client->gone) {
            place = &client->next;
            continue;
        }
        LS_ASSERT(!client->download.snapshot); // Its share was released when it was closed.
        *place = client->next;
        if (client->sender) {
            room->totals.view_mismatches += ls_sender_statistics(client->sender).repairs;
            ls_sender_destroy(client->sender);
        }
        ls_area_view_destroy(client->area.view);
        ls_buffer_free(&client->datagrams);
        ls_free(client);
    }
}
