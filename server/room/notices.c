// A tick's notices, filtered for each viewer and sent reliably.
#include "room/match.h"

#include "state_codec/visibility.h"

enum {
    NOTICES_PER_MESSAGE = 4096,
    BYTES_PER_MESSAGE = 1 << 20, // And one notice more.
    // What a seat keeps, to repeat after a reconnect. A lost link is noticed well within the time.
    KEPT_BYTES = 64 << 10,
    KEPT_SECONDS = 15
};

// Some of one tick's notices, with the message last made from them.
typedef struct batch {
    ls_room_audience *audience;
    ls_notice_entry *all, *seen;
    uint32_t count;
    bool same_for_all, encoded;
    ls_bytes message; // Empty if the viewer gets none of them.
} batch;

// Packs as many of the notices as make one message.
static void pack(batch *notices, const ls_value *values, uint32_t count) {
    ls_room *room = notices->audience->room;
    const ls_layout *layout = NULL;
    room->packed.size = 0;
    notices->same_for_all = true;
    notices->encoded = false;
    uint32_t i = 0;
    for (; i < count && i < NOTICES_PER_MESSAGE && room->packed.size < BYTES_PER_MESSAGE; i++) {
        if (!layout || values[i].type != values[i - 1].type) {
            layout = ls_schema_find(room->schema, values[i].type->name);
            notices->same_for_all &= !ls_type_hides_state(layout);
        }
        ls_value_pack(layout, values[i].data ? values[i].data : layout->native_defaults,
                      ls_buffer_extend(&room->packed, layout->size));
        notices->all[i] = (ls_notice_entry){layout->id, {NULL, layout->size}};
    }
    notices->count = i;
    room->filtered.size = 0;
    ls_buffer_extend(&room->filtered, room->packed.size);
}

static ls_bytes message_for(batch *notices, int32_t sight) {
    if (notices->encoded && notices->same_for_all)
        return notices->message;
    const ls_room_audience *audience = notices->audience;
    ls_room *room = audience->room;
    const ls_seat *seat = sight >= 0 ? ls_world_seat(audience->world, (ls_player)sight) : NULL;
    ls_viewer viewer = ls_viewer_of_sight(sight);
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
                          .notices = {audience->tick, {notices->seen, seen}}};
    notices->message = seen ? ls_room_encode(room, &message) : (ls_bytes){0};
    notices->encoded = true;
    return notices->message;
}

static void keep(const ls_room *room, ls_occupant *seat, ls_bytes message) {
    uint64_t tick = room->live.tick, span = (uint64_t)KEPT_SECONDS * room->options.tick_rate_hz;
    ls_fifo_push(&seat->notices, (ls_queued){.when = tick}, message);
    const ls_queued *oldest;
    while ((oldest = ls_fifo_first(&seat->notices)) &&
           (seat->notices.bytes > KEPT_BYTES || (seat->guest && oldest->when + span < tick)))
        ls_fifo_pop(&seat->notices);
}

static void deliver(batch *notices) {
    ls_room *room = notices->audience->room;
    FOR_EACH_GUEST(room, guest) {
        if (guest->audience != notices->audience || guest->player != LS_NO_SEAT || !guest->sender)
            continue;
        ls_bytes message = message_for(notices, guest->sight);
        if (message.size)
            ls_guest_send_bytes(guest, message);
    }
    if (!room->match || notices->audience != &room->live)
        return;
    for (uint32_t i = 0; i < room->match->seat_count; i++) {
        ls_occupant *seat = &room->match->seats[i];
        if (seat->tenure != LS_TENURE_SEATED || !seat->thin)
            continue;
        ls_bytes message = message_for(notices, (int32_t)i);
        if (message.size && seat->guest)
            ls_guest_send_bytes(seat->guest, message);
        if (message.size)
            keep(room, seat, message);
    }
}

void ls_notices_deliver(ls_room_audience *audience) {
    uint32_t count;
    const ls_value *values = ls_world_notices(audience->world, &count);
    if (!count)
        return;
    size_t most = ls_min_u32(count, NOTICES_PER_MESSAGE);
    batch notices = {.audience = audience, .all = ls_allocate(2 * most, sizeof(ls_notice_entry))};
    notices.seen = notices.all + most;
    for (uint32_t first = 0; first < count; first += notices.count) {
        pack(&notices, values + first, count - first);
        deliver(&notices);
    }
    free(notices.all);
}
