// A tick's notices, filtered for each viewer and sent reliably.
#include "room/match.h"

#include "message/notices.h"
#include "state_codec/visibility.h"

enum {
    NOTICES_PER_MESSAGE = 4096,
    BYTES_PER_MESSAGE = 1 << 20, // The last notice may go past it.
    // How much a player slot keeps, to send again after a reconnect. A lost link is noticed well
    // within this time.
    KEPT_BYTES = 64 << 10,
    KEPT_SECONDS = 15
};

// Some of one tick's notices, with the message last made from them.
typedef struct batch {
    ls_broadcast_group *group;
    ls_notice_entry *all, *seen;
    uint32_t count;
    bool same_for_all, encoded;
    ls_bytes message; // Empty if the viewer gets none of them.
} batch;

// Packs as many of the notices as make one message.
static void pack(batch *notices, const ls_value *values, uint32_t count) {
    ls_room *room = notices->group->room;
    const ls_notice_entry *all = notices->all;
    notices->count = ls_notices_pack(room->schema, values, ls_min_u32(count, NOTICES_PER_MESSAGE),
                                     BYTES_PER_MESSAGE, &room->packed, notices->all);
    notices->encoded = false;
    notices->same_for_all = true;
    for (uint32_t i = 0; i < notices->count; i++)
        if (!i || all[i].type != all[i - 1].type)
            notices->same_for_all &= !ls_type_hides_state(&room->schema->types[all[i].type]);
    room->filtered.size = 0;
    ls_buffer_extend(&room->filtered, room->packed.size);
}

static ls_bytes message_for(batch *notices, int32_t viewpoint) {
    if (notices->encoded && notices->same_for_all)
        return notices->message;
    const ls_broadcast_group *group = notices->group;
    ls_room *room = group->room;
    const ls_seat *seat = viewpoint >= 0 ? ls_world_seat(group->world, (ls_player)viewpoint) : NULL;
    ls_viewer viewer = ls_viewer_of_viewpoint(viewpoint);
    uint32_t seen = 0;
    size_t at = 0;
    for (uint32_t i = 0; i < notices->count; i++) {
        ls_notice_entry notice = notices->all[i];
        notice.value.data = room->filtered.data + at;
        if (ls_notice_filter(&room->schema->types[notice.type], room->packed.data + at, viewer,
                             seat ? seat->team : 0, room->filtered.data + at))
            notices->seen[seen++] = notice;
        at += notice.value.size;
    }
    ls_message message = {.kind = LS_MESSAGE_NOTICES,
                          .notices = {group->tick, {notices->seen, seen}}};
    notices->message = seen ? ls_room_encode(room, &message) : (ls_bytes){0};
    notices->encoded = true;
    return notices->message;
}

static void keep(const ls_room *room, ls_player_slot *slot, ls_bytes message) {
    uint64_t tick = room->live.tick, span = (uint64_t)KEPT_SECONDS * room->options.tick_rate_hz;
    ls_fifo_push(&slot->notices, (ls_queued){.when = tick}, message);
    const ls_queued *oldest;
    while ((oldest = ls_fifo_first(&slot->notices)) &&
           (slot->notices.bytes > KEPT_BYTES || (slot->client && oldest->when + span < tick)))
        ls_fifo_pop(&slot->notices);
}

static void deliver(batch *notices) {
    ls_room *room = notices->group->room;
    FOR_EACH_CLIENT(room, client) {
        if (client->group != notices->group || client->player != LS_NO_SEAT || !client->sender)
            continue;
        ls_bytes message = message_for(notices, client->viewpoint);
        if (message.size)
            ls_room_client_send_bytes(client, message);
    }
    if (!room->match || notices->group != &room->live)
        return;
    for (uint32_t i = 0; i < room->match->slot_count; i++) {
        ls_player_slot *slot = &room->match->slots[i];
        if (slot->state != LS_PLAYER_SLOT_SEATED || !slot->thin)
            continue;
        ls_bytes message = message_for(notices, (int32_t)i);
        if (message.size && slot->client)
            ls_room_client_send_bytes(slot->client, message);
        if (message.size)
            keep(room, slot, message);
    }
}

void ls_notices_send(ls_broadcast_group *group, const ls_value *values, uint32_t count) {
    if (!count)
        return;
    size_t most = ls_min_u32(count, NOTICES_PER_MESSAGE);
    batch notices = {.group = group, .all = ls_allocate(2 * most, sizeof(ls_notice_entry))};
    notices.seen = notices.all + most;
    for (uint32_t first = 0; first < count; first += notices.count) {
        pack(&notices, values + first, count - first);
        deliver(&notices);
    }
    ls_free(notices.all);
}

void ls_notices_deliver(ls_broadcast_group *group) {
    uint32_t count;
    const ls_value *values = ls_world_notices(group->world, &count);
    ls_notices_send(group, values, count);
}
