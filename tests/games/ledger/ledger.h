// A game that keeps account of its inputs, so that one which is lost, repeated or altered shows.
#ifndef LS_TESTS_LEDGER_H
#define LS_TESTS_LEDGER_H

#include <lockstep/game.h>

LS_SETTINGS(Terms, (u32, bonus, LS_RANGE(0, 1000)),
            (u32, ballast, LS_RANGE(0, 1000000)), // Entities of noise, for large keyframes.
            (u32, crash_at), (u32, end_at));      // Ticks; 0 is never.

LS_INPUT(Pad, (i8, move, LS_RANGE(-1, 1)), (bool, fire), (u16, aim), (i64, wide), (f32, lean),
         (array(u8, 3), keys));

LS_ORDER(Pay, (u32, amount), (list(entity, 8), witnesses), (text(15), memo));
// Its field has the name of a key of an input script.
LS_ORDER(Stamp, (u32, tick));

LS_COMPONENT(Receipt, (u8, player, LS_OWNER), (u32, amount), (u32, issued));
LS_COMPONENT(Ballast, (u64, noise));
LS_SINGLETON(Books, (u32, orders), (u64, total), (u64, digest));
LS_RESULT(Balance, (u32, orders));

#endif
