// Which account holds each seat of a match, and which accounts are barred from it. Accounts are no
// part of the world: they change no hash and reach no client. A recording keeps each change, so
// that a resumed match knows them.
#ifndef LS_RECORDING_ACCOUNTS_H
#define LS_RECORDING_ACCOUNTS_H

#include "base/buffer.h"

#define LS_MAX_RECORDED_ACCOUNT_BYTES 255
#define LS_MAX_BARRED_ACCOUNTS 1024
// In place of a seat.
#define LS_ACCOUNT_BARRED 255

typedef struct ls_account_entry {
    uint8_t seat;
    uint32_t takeovers; // How often the seat has been taken over, by any of its accounts.
    // Of the seat's latest player, who may have left. Empty if that player had none.
    char account[LS_MAX_RECORDED_ACCOUNT_BYTES + 1];
} ls_account_entry;

// Start from all zeros.
typedef struct ls_accounts {
    ls_account_entry *entries;
    uint32_t count, capacity;
} ls_accounts;

void ls_accounts_free(ls_accounts *accounts);
// Replaces the seat's entry, or adds a bar. False if there are too many bars.
bool ls_accounts_put(ls_accounts *accounts, const ls_account_entry *entry);
// Never NULL: a seat that has had no account has an empty one. It lasts until the next put.
const ls_account_entry *ls_accounts_at(const ls_accounts *accounts, ls_player seat);
bool ls_accounts_barred(const ls_accounts *accounts, const char *account);

// The payload of an account record.
void ls_account_entry_write(const ls_account_entry *entry, ls_buffer *out);
bool ls_account_entry_read(ls_bytes payload, ls_account_entry *entry);

#endif
