// A player slot goes from free to joining when a hello takes it, to seated when its join has been
// recorded, to leaving when it is given up, and back to free when its leave is sealed. A seated
// slot outlives its connection for `seat_hold_ms`, so that the player can resume it.
#include "room/match.h"

#include "sim/inspect.h"

static ls_player_slot *add_slot(ls_match *match) {
    LS_RESERVE(match->slots, match->slot_capacity, match->slot_count + 1);
    ls_player_slot *slot = &match->slots[match->slot_count++];
    *slot = (ls_player_slot){0};
    return slot;
}

void ls_player_slots_restore(ls_match *match) {
    const ls_frame *frame = ls_world_frame(match->world);
    const ls_layout *input = frame->schema->input;
    for (uint32_t i = 0; i < frame->seat_count; i++) {
        ls_player_slot *slot = add_slot(match);
        if (!frame->seats[i].occupied)
            continue;
        slot->state = LS_PLAYER_SLOT_SEATED;
        slot->lost_ns = match->room->now_ns;
        slot->thin = true;
        slot->unclaimed = match->room->options.inherits_seats;
        memcpy(slot->name, frame->seats[i].name, sizeof slot->name);
        ls_player_inputs_start(&slot->inputs, frame->schema,
                               input ? frame->held + (size_t)i * input->size : NULL,
                               frame->seats[i].last_order);
    }
}

ls_player_slot_state ls_player_slot_state_of(const ls_match *match, uint32_t seat) {
    return seat < match->slot_count ? match->slots[seat].state : LS_PLAYER_SLOT_FREE;
}

int32_t ls_player_slot_find_free(const ls_match *match) {
    for (uint32_t seat = 0; seat < match->room->schema->max_players; seat++)
        if (ls_player_slot_state_of(match, seat) == LS_PLAYER_SLOT_FREE)
            return (int32_t)seat;
    return LS_NO_SEAT;
}

void ls_player_slot_take(ls_match *match, ls_player player, const ls_join *join) {
    while (match->slot_count <= player)
        add_slot(match);
    ls_player_slot *slot = &match->slots[player];
    LS_ASSERT(slot->state == LS_PLAYER_SLOT_FREE && join->name.size < sizeof slot->name);
    LS_ASSERT(!slot->client && !slot->inputs.orders.count && !slot->notices.count);
    slot->state = LS_PLAYER_SLOT_JOINING;
    memcpy(memset(slot->name, 0, sizeof slot->name), join->name.data, join->name.size);
    slot->team = join->team;
    ls_free(slot->join_value);
    slot->join_value =
        join->layout ? memcpy(ls_allocate(1, join->layout->size), join->value, join->layout->size)
                     : NULL;
    ls_player_inputs_start(&slot->inputs, match->room->schema, NULL, 0);
}

void ls_player_slot_seal_join(ls_match *match, ls_player player) {
    const ls_player_slot *slot = &match->slots[player];
    ls_join join = {.name = {(const uint8_t *)slot->name, strlen(slot->name)},
                    .team = slot->team,
                    .layout = slot->join_value ? match->room->schema->join : NULL,
                    .value = slot->join_value};
    LS_ASSERT(ls_inputs_add_join(match->inputs, player, &join, NULL));
    ls_match_set_account(match, player, slot->client->account);
}

// What a resume token must hold. It rises with each join and each takeover of the seat.
static uint32_t token_number(const ls_match *match, ls_player player) {
    return ls_world_seat(match->world, player)->occupancy +
           ls_accounts_at(&match->accounts, player)->takeovers;
}

static ls_bytes match_id(const ls_match *match) {
    return (ls_bytes){match->room->options.match_id, LS_ROOM_ID_BYTES};
}

int32_t ls_player_slot_claim(const ls_match *match, ls_bytes token) {
    ls_resume_claim claim;
    if (!ls_resume_token_check(&match->room->options.resume_key, match_id(match), token, &claim) ||
        claim.seat >= match->slot_count ||
        match->slots[claim.seat].state != LS_PLAYER_SLOT_SEATED ||
        token_number(match, claim.seat) != claim.occupancy)
        return LS_NO_SEAT;
    return claim.seat;
}

void ls_player_slot_attach(ls_match *match, ls_room_client *client) {
    ls_player_slot *slot = &match->slots[client->player];
    LS_ASSERT(!slot->client);
    LS_ASSERT(slot->state == LS_PLAYER_SLOT_JOINING || slot->state == LS_PLAYER_SLOT_SEATED);
    slot->client = client;
    slot->unclaimed = false;
    slot->thin = client->sender != NULL;
    slot->throttled = false;
    // Nobody waits for a player who comes into a match under way, until their inputs flow.
    slot->lagging = match->room->live.phase != LS_PHASE_WAITING;
    // Until its join is stepped, a seat's team and entities may be somebody else's.
    client->viewpoint = slot->state == LS_PLAYER_SLOT_SEATED ? client->player : LS_VIEWPOINT_PUBLIC;
    client->header.last_order = slot->inputs.sealed_order;
}

// A token is issued only once its join is recorded. Before that, a crash or a lost link could give
// the same seat and occupancy to somebody else.
void ls_player_slot_send_token(ls_match *match, const ls_room_client *client) {
    ls_player player = (ls_player)client->player;
    LS_ASSERT(match->slots[player].state == LS_PLAYER_SLOT_SEATED);
    uint8_t token[LS_RESUME_TOKEN_BYTES];
    ls_resume_claim claim = {player, token_number(match, player)};
    ls_resume_token_make(&match->room->options.resume_key, match_id(match), claim, token);
    ls_room_client_send(client,
                        &(ls_message){.kind = LS_MESSAGE_SEATED, .data = {token, sizeof token}});
}

static void give_up(ls_match *match, ls_player player, const char *account, bool keep_orders,
                    const char *reason) {
    ls_player_slot *slot = &match->slots[player];
    LS_ASSERT(!slot->client);
    LS_ASSERT(slot->state == LS_PLAYER_SLOT_JOINING || slot->state == LS_PLAYER_SLOT_SEATED);
    slot->unclaimed = false;
    bool recorded = slot->state != LS_PLAYER_SLOT_JOINING;
    slot->state = recorded ? LS_PLAYER_SLOT_LEAVING : LS_PLAYER_SLOT_FREE;
    ls_player_inputs_release(&slot->inputs, recorded && keep_orders);
    ls_fifo_clear(&slot->notices);
    ls_room_tell_host(
        match->room, NULL,
        (ls_room_event){
            .kind = LS_ROOM_LEFT, .player = player, .text = reason, .account = account});
}

void ls_player_slot_give_up(ls_match *match, ls_player player, const char *reason) {
    give_up(match, player, ls_match_account(match, player), false, reason);
}

void ls_player_slot_detach(ls_match *match, const ls_room_client *client, ls_bye_code code,
                           const char *reason) {
    ls_player_slot *slot = &match->slots[client->player];
    LS_ASSERT(slot->client == client);
    slot->client = NULL;
    slot->lost_ns = match->room->now_ns;
    slot->saw_end |= code == LS_BYE_ENDED;
    if (code == LS_BYE_LEFT || code == LS_BYE_KICKED || slot->state == LS_PLAYER_SLOT_JOINING)
        give_up(match, (ls_player)client->player, client->account, code == LS_BYE_LEFT, reason);
    else
        ls_player_inputs_release(&slot->inputs, false);
}

static bool is_overdue(const ls_match *match, const ls_player_slot *slot) {
    return ls_ns_since(slot->lost_ns, match->room->now_ns) >=
           ls_ms_to_ns(match->room->options.seat_hold_ms);
}

void ls_player_slots_expire(ls_match *match) {
    for (uint32_t i = 0; i < match->slot_count; i++) {
        ls_player_slot *slot = &match->slots[i];
        if (slot->unclaimed && match->room->live.phase == LS_PHASE_WAITING)
            slot->lost_ns = match->room->now_ns;
        if (slot->state == LS_PLAYER_SLOT_SEATED && !slot->client && is_overdue(match, slot))
            ls_player_slot_give_up(match, (ls_player)i, "the player did not come back");
    }
}

bool ls_player_slots_awaited(const ls_match *match) {
    if (match->room->now_ns >= match->awaits_absent_until_ns)
        return false;
    for (uint32_t i = 0; i < match->slot_count; i++) {
        const ls_player_slot *slot = &match->slots[i];
        if (slot->state == LS_PLAYER_SLOT_SEATED && !slot->saw_end && !slot->unclaimed &&
            !is_overdue(match, slot))
            return true;
    }
    return false;
}

uint32_t ls_player_slots_taken(const ls_match *match) {
    uint32_t taken = 0;
    for (uint32_t i = 0; i < match->slot_count; i++)
        taken += match->slots[i].state == LS_PLAYER_SLOT_JOINING ||
                 (match->slots[i].state == LS_PLAYER_SLOT_SEATED && !match->slots[i].unclaimed);
    return taken;
}
