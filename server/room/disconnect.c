// Removing a client from the room: its download is cancelled, and its player slot is held or freed.
#include "room/match.h"

static void forget(ls_room_client *client, ls_bye_code code, const char *reason) {
    ls_room *room = client->group->room;
    LS_ASSERT(!client->gone);
    client->gone = true;
    ls_download_cancel(client);
    ls_room_tell_host(room, client,
                      (ls_room_event){.kind = LS_ROOM_DISCONNECTED, .code = code, .text = reason});
    if (client->player != LS_NO_SEAT)
        ls_player_slot_detach(room->match, client, code, reason);
}

void ls_room_client_close(ls_room_client *client, ls_bye_code code, const char *reason) {
    forget(client, code, reason);
    ls_room_say_bye(client->group->room, client->peer, code, reason);
}

void ls_room_close_all(ls_room *room, ls_bye_code code, const char *reason) {
    FOR_EACH_CLIENT(room, client) { ls_room_client_close(client, code, reason); }
}

void ls_room_disconnect(ls_room *room, uint64_t peer, uint64_t now_ns) {
    room->now_ns = ls_max_u64(room->now_ns, now_ns);
    ls_room_client *client = ls_room_client_find(room, peer);
    if (client)
        forget(client, LS_BYE_OTHER, "the link was lost");
}
