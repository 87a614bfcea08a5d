// What the server does when a simulating client reports a hash that differs.
#include "host/internal.h"
#include <inttypes.h>

void ls_desync_handle(ls_host *host, ls_visitor *visitor, const ls_letter *letter) {
    if (letter->kind != LS_LETTER_DESYNC)
        return;
    const char *room = visitor->venue->plan.name;
    uint64_t claimed = ls_load_le(letter->body.data, 8);
    ls_journal_event(host->options.journal, "desync",
                     json_pack("{ss si sI so}", "room", room, "player", letter->detail, "tick",
                               (json_int_t)letter->number, "claimed_hash", ls_hash_json(claimed)),
                     "Room \"%s\": player %d claims the hash %016" PRIx64 " at tick %" PRIu64, room,
                     letter->detail, claimed, letter->number);
}

void ls_desync_stop(ls_host *host LS_UNUSED) {}
