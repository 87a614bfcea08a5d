#include "ledger.h"

#include <stdlib.h>

#ifndef LEDGER_RULES
#define LEDGER_RULES 1
#endif
#ifndef LEDGER_FEE
#define LEDGER_FEE 0
#endif
#ifdef LEDGER_RESHAPED
LS_COMPONENT(Spare, (u16, value));
#else
LS_COMPONENT(Spare, (u8, value));
#endif

static void start(ls_context *cx) {
    for (uint32_t i = 0; i < LS_READ_SINGLETON(cx, Terms)->ballast; i++)
        LS_SPAWN(cx, LS_VALUE(Ballast, ls_random(cx, LS_NO_ENTITY, i)));
}

LS_TASK(keep_books, (read_singleton, Terms, terms), (write_singleton, Books, books)) {
    if (cx->tick == terms->crash_at)
        abort();
    if (cx->tick == terms->end_at)
        ls_end_match(cx);
    LS_FOR_EACH_ORDER(cx, Pay, pay, sender) {
        books->orders++;
        books->total += (uint64_t)pay->amount + terms->bonus + LEDGER_FEE;
        LS_SPAWN(cx, LS_VALUE(Receipt, sender, pay->amount, (uint32_t)cx->tick));
    }
    LS_FOR_EACH_ORDER(cx, Stamp, stamp, sender)
        books->digest = ls_mix_in(books->digest, stamp->tick);
    for (ls_player player = 0; player < 4; player++)
        books->digest = ls_mix_in(books->digest, LS_INPUT_OF(cx, Pad, player)->aim);
}

static void finish(ls_context *cx, void *result) {
    ((Balance *)result)->orders = LS_READ_SINGLETON(cx, Books)->orders;
}

LS_GAME(.name = "ledger", .rules_version = LEDGER_RULES, .start = start, .finish = finish,
        LS_TYPES(Pad, Pay, Stamp, Receipt, Ballast, Spare, Balance), LS_SYSTEMS(keep_books));
