#include "recording/accounts.h"

#include "base/memory.h"
#include "base/reader.h"
#include "base/text.h"

void ls_accounts_free(ls_accounts *accounts) {
    ls_free(accounts->entries);
    *accounts = (ls_accounts){0};
}

// `account` tells bars apart, and is not read for a seat.
static ls_account_entry *find(const ls_accounts *accounts, uint8_t seat, const char *account) {
    for (uint32_t i = 0; i < accounts->count; i++) {
        ls_account_entry *entry = &accounts->entries[i];
        if (entry->seat == seat && (seat != LS_ACCOUNT_BARRED || !strcmp(entry->account, account)))
            return entry;
    }
    return NULL;
}

static uint32_t count_bars(const ls_accounts *accounts) {
    uint32_t bars = 0;
    for (uint32_t i = 0; i < accounts->count; i++)
        bars += accounts->entries[i].seat == LS_ACCOUNT_BARRED;
    return bars;
}

bool ls_accounts_put(ls_accounts *accounts, const ls_account_entry *entry) {
    ls_account_entry *place = find(accounts, entry->seat, entry->account);
    if (!place) {
        if (entry->seat == LS_ACCOUNT_BARRED && count_bars(accounts) == LS_MAX_BARRED_ACCOUNTS)
            return false;
        LS_RESERVE(accounts->entries, accounts->capacity, accounts->count + 1);
        place = &accounts->entries[accounts->count++];
    }
    *place = *entry;
    return true;
}

const ls_account_entry *ls_accounts_at(const ls_accounts *accounts, ls_player seat) {
    static const ls_account_entry none;
    const ls_account_entry *entry = find(accounts, seat, "");
    return entry ? entry : &none;
}

bool ls_accounts_barred(const ls_accounts *accounts, const char *account) {
    return find(accounts, LS_ACCOUNT_BARRED, account) != NULL;
}

void ls_account_entry_write(const ls_account_entry *entry, ls_buffer *out) {
    ls_write_u8(out, entry->seat);
    ls_write_varint(out, entry->takeovers);
    ls_write_blob(out, entry->account, strlen(entry->account));
}

bool ls_account_entry_read(ls_bytes payload, ls_account_entry *entry) {
    ls_reader reader = ls_reader_of(payload.data, payload.size);
    *entry = (ls_account_entry){.seat = ls_read_u8(&reader)};
    entry->takeovers = (uint32_t)ls_read_varint(&reader, UINT32_MAX);
    ls_bytes account = ls_read_blob(&reader, LS_MAX_RECORDED_ACCOUNT_BYTES);
    if (reader.failed || ls_utf8_prefix(account.data, account.size) != account.size)
        return false;
    if (account.size)
        memcpy(entry->account, account.data, account.size);
    return entry->seat < LS_MAX_PLAYERS || (entry->seat == LS_ACCOUNT_BARRED && account.size);
}
