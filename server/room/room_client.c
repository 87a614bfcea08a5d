// Talking to one guest, and parting with it.
#include "room/match.h"

#include <stdio.h>

enum { WARNING_INTERVAL_MS = 1000 };

ls_guest *ls_guest_find(const ls_room *room, uint64_t peer) {
    FOR_EACH_GUEST(room, guest) {
        if (guest->peer == peer)
            return guest;
    }
    return NULL;
}

ls_bytes ls_room_encode(ls_room *room, const ls_message *message) {
    room->message.size = 0;
    ls_message_encode(message, &room->message);
    return ls_buffer_bytes(&room->message);
}

void ls_guest_send_bytes(const ls_guest *guest, ls_bytes message) {
    const ls_room_host *host = &guest->audience->room->options.host;
    host->send(host->self, guest->peer, LS_CHANNEL_CONTROL, message);
}

void ls_guest_send(const ls_guest *guest, const ls_message *message) {
    ls_guest_send_bytes(guest, ls_room_encode(guest->audience->room, message));
}

bool ls_guest_warn(ls_guest *guest, const char *code, const char *format, ...) {
    uint64_t now_ns = guest->audience->room->now_ns;
    if (now_ns < guest->next_warning_ns)
        return false;
    guest->next_warning_ns = now_ns + ls_ms_to_ns(WARNING_INTERVAL_MS);
    ls_message message = {.kind = LS_MESSAGE_WARNING};
    ls_copy_fitting(message.warning.code, sizeof message.warning.code, code);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.warning.text, sizeof message.warning.text, format, arguments);
    va_end(arguments);
    ls_guest_send(guest, &message);
    return true;
}

size_t ls_guest_backlog(const ls_guest *guest) {
    const ls_room_host *host = &guest->audience->room->options.host;
    return host->backlog ? host->backlog(host->self, guest->peer) : 0;
}

void ls_room_tell_host(const ls_room *room, const ls_guest *guest, ls_room_event event) {
    if (guest) {
        event.peer = guest->peer;
        event.player = guest->player;
    }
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

static void forget(ls_guest *guest, ls_bye_code code, const char *reason) {
    ls_room *room = guest->audience->room;
    guest->gone = true;
    ls_download_cancel(guest);
    ls_room_tell_host(room, guest,
                      (ls_room_event){.kind = LS_ROOM_DISCONNECTED, .code = code, .text = reason});
    if (guest->player != LS_NO_SEAT)
        ls_occupant_detach(room->match, guest, code, reason);
}

void ls_guest_close(ls_guest *guest, ls_bye_code code, const char *reason) {
    forget(guest, code, reason);
    ls_room_say_bye(guest->audience->room, guest->peer, code, reason);
}

void ls_room_close_all(ls_room *room, ls_bye_code code, const char *reason) {
    FOR_EACH_GUEST(room, guest) { ls_guest_close(guest, code, reason); }
}

void ls_room_disconnect(ls_room *room, uint64_t peer, uint64_t now_ns) {
    room->now_ns = ls_max_u64(room->now_ns, now_ns);
    ls_guest *guest = ls_guest_find(room, peer);
    if (guest)
        forget(guest, LS_BYE_OTHER, "the link was lost");
}

void ls_room_sweep(ls_room *room) {
    for (ls_guest **link = &room->guests; *link;) {
        ls_guest *guest = *link;
        if (!guest->gone) {
            link = &guest->next;
            continue;
        }
        *link = guest->next;
        if (guest->sender) {
            room->totals.view_mismatches += ls_sender_statistics(guest->sender).repairs;
            ls_sender_destroy(guest->sender);
        }
        free(guest);
    }
}
