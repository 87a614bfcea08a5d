// Removing players, for an operator or for the game.
#include "room/match.h"

static bool kick_seat(ls_match *match, ls_player player, const char *reason) {
    ls_player_slot_state state = ls_player_slot_state_of(match, player);
    if (state == LS_PLAYER_SLOT_FREE || state == LS_PLAYER_SLOT_LEAVING)
        return false;
    if (match->slots[player].client)
        ls_room_client_close(match->slots[player].client, LS_BYE_KICKED, reason);
    else
        ls_player_slot_give_up(match, player, reason);
    return true;
}

// Removes its player and its spectators. False if it has none.
static bool kick_account(ls_match *match, const char *account, const char *reason) {
    int32_t seat = ls_match_seat_of(match, account);
    bool found = seat != LS_NO_SEAT && kick_seat(match, (ls_player)seat, reason);
    FOR_EACH_CLIENT(match->room, client) {
        if (strcmp(client->account, account) == 0) {
            ls_room_client_close(client, LS_BYE_KICKED, reason);
            found = true;
        }
    }
    return found;
}

bool ls_match_kick(ls_match *match, const ls_kick *kick, ls_error *error) {
    const char *reason = *kick->reason ? kick->reason : "the operator removed the player";
    char account[LS_MAX_ACCOUNT_BYTES + 1];
    ls_copy_fitting(account, sizeof account, kick->account);
    if (!*account) {
        ls_player_slot_state state = ls_player_slot_state_of(match, kick->player);
        if (state == LS_PLAYER_SLOT_FREE || state == LS_PLAYER_SLOT_LEAVING)
            return LS_FAIL(error, LS_ERROR_INVALID, "seat %u is empty", kick->player);
        if (!kick->bar)
            return kick_seat(match, kick->player, reason);
        ls_copy_fitting(account, sizeof account, ls_match_account(match, kick->player));
    }
    if (!*account)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "player %u has no account to bar: their join token had no \"sub\"",
                       kick->player);
    if (kick->bar && !ls_match_bar(match, account, error))
        return false;
    return kick_account(match, account, reason) || kick->bar ||
           LS_FAIL(error, LS_ERROR_INVALID, "that account is not in the room");
}

void ls_match_obey_removals(ls_match *match) {
    for (uint32_t i = 0; i < match->slot_count; i++) {
        ls_player player = (ls_player)i;
        ls_removal removal = ls_world_removal(match->world, player);
        if (removal == LS_REMOVAL_NONE)
            continue;
        ls_kick kick = {player, "the game removed the player", .bar = true};
        ls_copy_fitting(kick.account, sizeof kick.account, ls_match_account(match, player));
        // A player who cannot be barred is still removed.
        if (removal != LS_REMOVAL_BAR || !ls_match_kick(match, &kick, NULL))
            kick_seat(match, player, kick.reason);
    }
}
