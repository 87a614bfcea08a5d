// A handover is what a room knows about its match and its clients that the recording does not hold.
// With one, a room that is made from that recording goes on with the same connections: it numbers
// its datagrams on from the old room's, and sends each client its whole view or a new snapshot.
// A client needs no special handling for that.
//
// The recording may be a tick ahead of the handover, if the old room died before it sent that tick.
// The world then decides who is seated and which orders have been applied.
//
// A faulty game may have overwritten the old room's memory, so the new room checks what it takes.
#include "room/match.h"

#include "base/reader.h"
#include "base/text.h"
#include "schema/values.h"
#include "sim/inspect.h"

// These are written as their bytes, since one program writes and reads them.
typedef struct saved_match {
    uint64_t tick;
    uint32_t slot_count, account_count;
    uint32_t phase;
    uint8_t settings_changed;
} saved_match;

typedef struct saved_slot {
    uint64_t lost_ns, sealed_change;
    uint32_t order_count;
    uint32_t state;
    uint8_t thin, silent;
} saved_slot;

typedef struct saved_client {
    uint64_t peer;
    ls_sender_position position;
    int64_t area[4]; // Left, top, right and bottom.
    size_t data_left;
    int32_t player, viewpoint;
    uint32_t max_datagram, sampling, area_most;
    uint16_t serial;
    uint8_t thin, predicts, inspecting, has_area, data_asked, data_compressed;
} saved_client;

static void save_slot(const ls_room *room, const ls_player_slot *slot, ls_buffer *out) {
    const ls_player_inputs *inputs = &slot->inputs;
    saved_slot saved = {slot->lost_ns, inputs->sealed_change, inputs->orders.count, slot->state,
                        slot->thin,    inputs->silent};
    ls_write_bytes(out, &saved, sizeof saved);
    ls_write_bytes(out, inputs->wanted, ls_held_size(room->schema));
    if (slot->state == LS_PLAYER_SLOT_JOINING) {
        ls_write_blob(out, slot->name, strlen(slot->name));
        ls_write_u32(out, (uint32_t)slot->team);
        ls_write_blob(out, slot->join_value, slot->join_value ? room->schema->join->size : 0);
    }
    for (const ls_queued *order = ls_fifo_first(&inputs->orders); order;
         order = ls_fifo_next(&inputs->orders, order))
        ls_write_bytes(out, order, sizeof *order + order->size);
}

void ls_room_save_handover(const ls_room *room, ls_buffer *out) {
    const ls_match *match = room->match;
    // A room with no tick starts again without its recording, which would have held the bars.
    saved_match saved = {room->live.tick, match->slot_count,
                         room->live.tick ? 0 : match->accounts.count, room->live.phase,
                         match->settings_changed};
    ls_write_bytes(out, &saved, sizeof saved);
    ls_buffer entry = {0};
    for (uint32_t i = 0; i < saved.account_count; i++, entry.size = 0) {
        ls_account_entry_write(&match->accounts.entries[i], &entry);
        ls_write_blob(out, entry.data, entry.size);
    }
    ls_buffer_free(&entry);
    if (match->settings_changed)
        ls_write_bytes(out, match->settings, room->schema->settings->size);
    for (uint32_t i = 0; i < match->slot_count; i++)
        save_slot(room, &match->slots[i], out);
    FOR_EACH_CLIENT(room, client) {
        const ls_area_request *area = &client->area.asked;
        saved_client one = {.peer = client->peer,
                            .area = {area->left, area->top, area->right, area->bottom},
                            .area_most = area->most,
                            .has_area = area->on,
                            .player = client->player,
                            .viewpoint = client->viewpoint,
                            .max_datagram = client->max_datagram,
                            .sampling = client->area.told_sampling,
                            .serial = client->header.serial,
                            .thin = client->sender != NULL,
                            .predicts = client->predicts,
                            .inspecting = client->inspecting,
                            .data_left = client->data.left.size,
                            .data_asked = client->data.asked,
                            .data_compressed = client->data.compressed};
        if (client->sender)
            one.position = ls_sender_get_position(client->sender);
        ls_write_bytes(out, &one, sizeof one);
        ls_write_blob(out, client->account, strlen(client->account));
    }
}

// ---- Taking over.

typedef struct takeover {
    ls_room *room;
    ls_reader reader;
    saved_match saved;
    bool advanced;                   // The world is past the handover's tick.
    bool owes_token[LS_MAX_PLAYERS]; // The seat's join was in the tick that was never sent.
} takeover;

static bool read_into(ls_reader *reader, void *to, size_t size) {
    const uint8_t *bytes = ls_read_bytes(reader, size);
    if (bytes)
        memcpy(to, bytes, size);
    return bytes;
}

// False if this or anything before it is damaged.
static bool expect(ls_reader *reader, bool sound) {
    reader->failed |= !sound;
    return !reader->failed;
}

static ls_bytes read_text(ls_reader *reader, size_t most) {
    ls_bytes text = ls_read_blob(reader, most);
    expect(reader, ls_utf8_prefix(text.data, text.size) == text.size);
    return text;
}

static bool is_value(const ls_layout *layout, ls_bytes value) {
    return layout && value.size == layout->size &&
           ls_value_check(layout, value.data, LS_CHECK_RANGES, NULL);
}

// With no `inputs`, it passes over them.
static void take_orders(ls_reader *reader, uint32_t count, ls_player_inputs *inputs) {
    for (ls_queued head; count-- && read_into(reader, &head, sizeof head);) {
        ls_sent_order order = {.sequence = head.number,
                               .tick = head.when,
                               .type = head.kind,
                               .value = {ls_read_bytes(reader, head.size), head.size}};
        if (inputs && expect(reader, order.sequence <= LS_MAX_TICK))
            expect(reader, ls_player_inputs_order(inputs, &order,
                                                  (ls_tick_window){.last = LS_MAX_TICK}, NULL));
    }
}

static void take_join(takeover *from, ls_player player) {
    ls_match *match = from->room->match;
    ls_join join = {.name = read_text(&from->reader, LS_MAX_PLAYER_NAME_BYTES)};
    join.team = (int)ls_read_u32(&from->reader);
    ls_bytes value = ls_read_blob(&from->reader, LS_MAX_JOIN_BYTES);
    join.layout = value.size ? from->room->schema->join : NULL;
    join.value = value.data;
    expect(&from->reader, join.team >= LS_DEFAULT_TEAM &&
                              ls_join_check(from->room->schema, &join, NULL) &&
                              (!value.size || is_value(join.layout, value)));
    from->owes_token[player] = ls_player_slot_state_of(match, player) == LS_PLAYER_SLOT_SEATED;
    if (!from->owes_token[player] && !from->reader.failed)
        ls_player_slot_take(match, player, &join);
}

static void take_slot(takeover *from, uint32_t player) {
    ls_room *room = from->room;
    saved_slot saved = {0};
    uint8_t wanted[LS_MAX_HELD_BYTES];
    if (!read_into(&from->reader, &saved, sizeof saved) ||
        !read_into(&from->reader, wanted, ls_held_size(room->schema)) ||
        !expect(&from->reader,
                saved.state <= LS_PLAYER_SLOT_LEAVING && saved.sealed_change <= LS_MAX_TICK))
        return;
    if (saved.state == LS_PLAYER_SLOT_JOINING)
        take_join(from, (ls_player)player);
    if (ls_player_slot_state_of(room->match, player) == LS_PLAYER_SLOT_FREE) {
        take_orders(&from->reader, saved.order_count, NULL);
        return;
    }
    ls_player_slot *slot = &room->match->slots[player];
    if (saved.state == LS_PLAYER_SLOT_LEAVING)
        slot->state = LS_PLAYER_SLOT_LEAVING;
    slot->lost_ns = saved.lost_ns;
    slot->thin = saved.thin;
    // A client repeats only the changes after the last that it knows to be sealed.
    ls_player_inputs *inputs = &slot->inputs;
    inputs->newest_change = inputs->sealed_change = saved.sealed_change;
    memcpy(inputs->wanted, from->advanced && !saved.silent ? inputs->sealed : wanted,
           ls_held_size(room->schema));
    if (room->schema->input &&
        expect(&from->reader, is_value(room->schema->input,
                                       (ls_bytes){inputs->wanted, ls_held_size(room->schema)})))
        inputs->newest_buttons = ls_buttons_of(room->schema->input, inputs->wanted);
    take_orders(&from->reader, saved.order_count, inputs);
}

static bool is_sound(const ls_room *room, const saved_client *saved) {
    // Dense rows stay in use until the client has let go of them, so they may outnumber entities.
    enum { DENSE_ROWS_PER_SLOT = 4, SPARE_PAGES = 4096 };
    uint32_t slot_pages = ls_world_frame(room->match->world)->slot_count / LS_PAGE_ROWS;
    const ls_sender_position *position = &saved->position;
    int32_t seats = (int32_t)room->schema->max_players;
    return !ls_room_client_find(room, saved->peer) && saved->player >= LS_NO_SEAT &&
           saved->player < seats && saved->viewpoint >= LS_VIEWPOINT_ALL &&
           saved->viewpoint < seats && saved->max_datagram >= LS_MIN_DATAGRAM_BYTES &&
           position->sequence <= LS_MAX_TICK && position->update <= LS_MAX_TICK &&
           position->entity_pages <= slot_pages + SPARE_PAGES &&
           position->dense_pages <= DENSE_ROWS_PER_SLOT * slot_pages + SPARE_PAGES;
}

static void take_client(takeover *from, const saved_client *saved) {
    ls_room *room = from->room;
    ls_match *match = room->match;
    bool plays = saved->player != LS_NO_SEAT;
    ls_bytes account = read_text(&from->reader, LS_MAX_ACCOUNT_BYTES);
    if (!expect(&from->reader, is_sound(room, saved)))
        return;
    if (plays && ls_player_slot_state_of(match, (uint32_t)saved->player) == LS_PLAYER_SLOT_FREE) {
        ls_room_tell_host(
            room, NULL,
            (ls_room_event){.kind = LS_ROOM_LEFT,
                            .player = saved->player,
                            .text = "the client left",
                            .account = ls_match_account(match, (ls_player)saved->player)});
        ls_room_say_bye(room, saved->peer, LS_BYE_LEFT, "the client left");
        return;
    }
    const ls_player_slot *slot = plays ? &match->slots[saved->player] : NULL;
    if (slot && !expect(&from->reader, !slot->client && slot->state != LS_PLAYER_SLOT_LEAVING))
        return;
    ls_room_client *client =
        ls_room_add_client(room, saved->peer, saved->player, saved->thin, saved->predicts);
    memcpy(client->account, account.data, account.size);
    client->viewpoint = saved->viewpoint;
    client->max_datagram = saved->max_datagram;
    client->inspecting = saved->inspecting;
    client->header.serial = saved->serial;
    client->stamp_arrival_ns = room->now_ns;
    client->must_update = true;
    ls_bytes data = ls_data_bytes(room->data, saved->thin ? LS_DATA_VISIBLE : LS_DATA_WHOLE);
    if (saved->data_left && saved->data_left <= data.size)
        client->data.left = (ls_bytes){data.data + data.size - saved->data_left, saved->data_left};
    client->data.asked = saved->data_asked;
    client->data.compressed = saved->data_compressed;
    client->download.progress_ns = room->now_ns;
    ls_areas_ask(client, &(ls_area_request){saved->has_area, saved->area_most, saved->area[0],
                                            saved->area[1], saved->area[2], saved->area[3]});
    client->area.told_sampling = saved->sampling;
    if (client->sender)
        ls_sender_continue(client->sender, saved->position);
    if (!slot)
        return;
    ls_player_slot_attach(match, client);
    client->header.held = slot->inputs.sealed_change;
    if (from->owes_token[saved->player])
        ls_player_slot_send_token(match, client);
}

bool ls_room_take_over(ls_room *room, ls_bytes handover, const ls_value *notices,
                       uint32_t notice_count, ls_error *error) {
    LS_ASSERT(room->match && !room->clients);
    takeover from = {.room = room, .reader = ls_reader_of(handover.data, handover.size)};
    const saved_match *saved = &from.saved;
    read_into(&from.reader, &from.saved, sizeof from.saved);
    ls_account_entry entry;
    for (uint32_t i = 0; i < saved->account_count && !from.reader.failed; i++)
        if (expect(&from.reader,
                   ls_account_entry_read(ls_read_blob(&from.reader, SIZE_MAX), &entry)))
            ls_accounts_put(&room->match->accounts, &entry);
    from.advanced = room->live.tick > saved->tick;
    expect(&from.reader,
           saved->slot_count <= room->schema->max_players && saved->phase <= LS_PHASE_ENDED);
    if (saved->settings_changed && expect(&from.reader, room->schema->settings)) {
        size_t size = room->schema->settings->size;
        const uint8_t *settings = ls_read_bytes(&from.reader, size);
        room->match->settings_changed =
            expect(&from.reader,
                   settings && is_value(room->schema->settings, (ls_bytes){settings, size})) &&
            !from.advanced;
        if (room->match->settings_changed)
            memcpy(room->match->settings, settings, size);
    }
    // Without a tick, a new room cannot tell that its match has started.
    if (!room->live.tick && saved->phase != LS_PHASE_WAITING && !from.reader.failed) {
        room->live.phase = (ls_phase)saved->phase;
        if (room->delay)
            ls_delay_push_phase(room->delay, room->live.phase);
    }
    for (uint32_t i = 0; i < saved->slot_count && !from.reader.failed; i++)
        take_slot(&from, i);
    for (saved_client client; ls_reader_left(&from.reader);)
        if (read_into(&from.reader, &client, sizeof client))
            take_client(&from, &client);
    for (uint32_t i = 0; i < room->match->slot_count; i++)
        expect(&from.reader, room->match->slots[i].client ||
                                 room->match->slots[i].state != LS_PLAYER_SLOT_JOINING);
    if (from.reader.failed)
        return LS_FAIL(error, LS_ERROR_GAME, "what the room kept about its clients is damaged");
    if (room->live.phase != saved->phase)
        ls_broadcast_set_phase(&room->live, room->live.phase);
    ls_notices_send(&room->live, notices, notice_count);
    return true;
}
