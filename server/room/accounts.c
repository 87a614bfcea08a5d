// A match's accounts: who has each seat, who is barred, and writing both to the recording. Each
// change is written before any client can learn of it.
#include "room/match.h"

_Static_assert(LS_MAX_ACCOUNT_BYTES == LS_MAX_RECORDED_ACCOUNT_BYTES, "any account is recorded");

const char *ls_match_account(const ls_match *match, ls_player player) {
    const ls_player_slot *slot = player < match->slot_count ? &match->slots[player] : NULL;
    return slot && slot->state == LS_PLAYER_SLOT_JOINING && slot->client
               ? slot->client->account
               : ls_accounts_at(&match->accounts, player)->account;
}

int32_t ls_match_seat_of(const ls_match *match, const char *account) {
    for (uint32_t i = 0; *account && i < match->slot_count; i++) {
        ls_player_slot_state state = match->slots[i].state;
        if ((state == LS_PLAYER_SLOT_JOINING || state == LS_PLAYER_SLOT_SEATED) &&
            strcmp(ls_match_account(match, (ls_player)i), account) == 0)
            return (int32_t)i;
    }
    return LS_NO_SEAT;
}

void ls_match_record_accounts(ls_match *match) {
    for (uint32_t i = 0; match->sink.account && i < match->accounts.count; i++)
        match->sink.account(match->sink.self, &match->accounts.entries[i]);
}

static bool change(ls_match *match, uint8_t seat, uint32_t takeovers, const char *account) {
    ls_account_entry entry = {.seat = seat, .takeovers = takeovers};
    ls_copy_fitting(entry.account, sizeof entry.account, account);
    if (!ls_accounts_put(&match->accounts, &entry))
        return false;
    if (match->sink.account)
        match->sink.account(match->sink.self, &entry);
    return true;
}

void ls_match_set_account(ls_match *match, ls_player player, const char *account) {
    const ls_account_entry *entry = ls_accounts_at(&match->accounts, player);
    if (strcmp(entry->account, account) != 0)
        change(match, player, entry->takeovers, account);
}

void ls_match_count_takeover(ls_match *match, ls_player player) {
    const ls_account_entry *entry = ls_accounts_at(&match->accounts, player);
    change(match, player, entry->takeovers + 1, entry->account);
}

bool ls_match_bar(ls_match *match, const char *account, ls_error *error) {
    return ls_accounts_barred(&match->accounts, account) ||
           change(match, LS_ACCOUNT_BARRED, 0, account) ||
           LS_FAIL(error, LS_ERROR_LIMIT, "a match bars at most %d accounts",
                   LS_MAX_BARRED_ACCOUNTS);
}

bool ls_room_get_player(const ls_room *room, ls_player seat, ls_room_player *player) {
    const ls_match *match = room->match;
    if (!match || !ls_world_seat(match->world, seat)->occupancy)
        return false;
    *player = (ls_room_player){.account = ls_accounts_at(&match->accounts, seat)->account,
                               .team = ls_world_seat(match->world, seat)->team,
                               .left = match->slots[seat].state != LS_PLAYER_SLOT_SEATED};
    return true;
}
