#include "room/match.h"

#include "sim/inspect.h"

static ls_occupant *add_seat(ls_match *match) {
    LS_RESERVE(match->seats, match->seat_capacity, match->seat_count + 1);
    ls_occupant *seat = &match->seats[match->seat_count++];
    *seat = (ls_occupant){0};
    return seat;
}

void ls_occupants_restore(ls_match *match) {
    const ls_frame *frame = ls_world_frame(match->world);
    const ls_layout *input = frame->schema->input;
    for (uint32_t i = 0; i < frame->seat_count; i++) {
        ls_occupant *seat = add_seat(match);
        if (!frame->seats[i].occupied)
            continue;
        seat->tenure = LS_TENURE_SEATED;
        seat->lost_ns = match->room->now_ns;
        seat->thin = true;
        memcpy(seat->name, frame->seats[i].name, sizeof seat->name);
        ls_player_inputs_start(&seat->inputs, frame->schema,
                               input ? frame->held + (size_t)i * input->size : NULL,
                               frame->seats[i].last_order);
    }
}

int32_t ls_occupant_take(ls_match *match, const char *name) {
    uint32_t player = 0;
    while (player < match->seat_count && match->seats[player].tenure != LS_TENURE_FREE)
        player++;
    if (player >= match->room->schema->max_players)
        return LS_NO_SEAT;
    ls_occupant *seat = player < match->seat_count ? &match->seats[player] : add_seat(match);
    seat->tenure = LS_TENURE_JOINING;
    ls_copy_fitting(seat->name, sizeof seat->name, name);
    ls_player_inputs_start(&seat->inputs, match->room->schema, NULL, 0);
    return (int32_t)player;
}

static ls_bytes match_id(const ls_match *match) {
    return (ls_bytes){match->room->options.match_id, LS_ROOM_ID_BYTES};
}

int32_t ls_occupant_claim(const ls_match *match, ls_bytes token) {
    ls_resume_claim claim;
    if (!ls_resume_token_check(&match->room->options.resume_key, match_id(match), token, &claim) ||
        claim.seat >= match->seat_count || match->seats[claim.seat].tenure != LS_TENURE_SEATED ||
        ls_world_seat(match->world, claim.seat)->occupancy != claim.occupancy)
        return LS_NO_SEAT;
    return claim.seat;
}

void ls_occupant_attach(ls_match *match, ls_guest *guest) {
    ls_occupant *seat = &match->seats[guest->player];
    if (seat->guest)
        ls_guest_close(seat->guest, LS_BYE_REPLACED,
                       "the seat was resumed from another connection");
    seat->guest = guest;
    seat->thin = guest->sender != NULL;
    seat->throttled = false;
    // Nobody waits for a player who comes into a match under way, until their inputs flow.
    seat->lagging = match->room->live.phase != LS_PHASE_WAITING;
    // Until its join is stepped, a seat's team and entities may be somebody else's.
    guest->sight = seat->tenure == LS_TENURE_SEATED ? guest->player : LS_SIGHT_PUBLIC;
    guest->header.last_order = seat->inputs.sealed_order;
}

// A token is issued only once its join is recorded. Before that, a crash or a lost link could give
// the same seat and occupancy to somebody else.
void ls_occupant_send_token(ls_match *match, const ls_guest *guest) {
    ls_player player = (ls_player)guest->player;
    uint8_t token[LS_RESUME_TOKEN_BYTES];
    ls_resume_claim claim = {player, ls_world_seat(match->world, player)->occupancy};
    ls_resume_token_make(&match->room->options.resume_key, match_id(match), claim, token);
    ls_guest_send(guest, &(ls_message){.kind = LS_MESSAGE_SEATED, .data = {token, sizeof token}});
}

void ls_occupant_give_up(ls_match *match, ls_player player, bool keep_orders, const char *reason) {
    ls_occupant *seat = &match->seats[player];
    bool recorded = seat->tenure != LS_TENURE_JOINING;
    seat->tenure = recorded ? LS_TENURE_LEAVING : LS_TENURE_FREE;
    ls_player_inputs_release(&seat->inputs, recorded && keep_orders);
    ls_fifo_clear(&seat->notices);
    ls_room_tell_host(match->room, NULL,
                      (ls_room_event){.kind = LS_ROOM_LEFT, .player = player, .text = reason});
}

void ls_occupant_detach(ls_match *match, const ls_guest *guest, ls_bye_code code,
                        const char *reason) {
    ls_occupant *seat = &match->seats[guest->player];
    seat->guest = NULL;
    seat->lost_ns = match->room->now_ns;
    seat->saw_end |= code == LS_BYE_ENDED;
    if (code == LS_BYE_LEFT || code == LS_BYE_KICKED || seat->tenure == LS_TENURE_JOINING)
        ls_occupant_give_up(match, (ls_player)guest->player, code == LS_BYE_LEFT, reason);
    else
        ls_player_inputs_release(&seat->inputs, false);
}

static bool is_overdue(const ls_match *match, const ls_occupant *seat) {
    return ls_ns_since(seat->lost_ns, match->room->now_ns) >=
           ls_ms_to_ns(match->room->options.seat_hold_ms);
}

void ls_occupants_expire(ls_match *match) {
    for (uint32_t i = 0; i < match->seat_count; i++) {
        const ls_occupant *seat = &match->seats[i];
        if (seat->tenure == LS_TENURE_SEATED && !seat->guest && is_overdue(match, seat))
            ls_occupant_give_up(match, (ls_player)i, false, "the player did not come back");
    }
}

bool ls_occupants_awaited(const ls_match *match) {
    if (match->room->now_ns >= match->awaits_absent_until_ns)
        return false;
    for (uint32_t i = 0; i < match->seat_count; i++) {
        const ls_occupant *seat = &match->seats[i];
        if (seat->tenure == LS_TENURE_SEATED && !seat->saw_end && !is_overdue(match, seat))
            return true;
    }
    return false;
}

uint32_t ls_occupants_taken(const ls_match *match) {
    uint32_t taken = 0;
    for (uint32_t i = 0; i < match->seat_count; i++)
        taken += match->seats[i].tenure == LS_TENURE_JOINING ||
                 match->seats[i].tenure == LS_TENURE_SEATED;
    return taken;
}
