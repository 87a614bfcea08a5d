// A game that logs, in five builds: the first, one with other rules, one with other types too, one
// whose start hook fails, and one that prints on stdout.
#include <lockstep/game.h>
#include <stdio.h>

#ifdef PRINTING
__attribute__((constructor)) static void greet(void) { puts("printed while loading"); }
#endif

LS_SETTINGS(Rules, (i32, pace, LS_RANGE(0, 100), LS_DEFAULT(1)));
LS_ORDER(Bump, (u8, by, LS_RANGE(1, 9)));
#ifdef RETYPED
LS_COMPONENT(Counter, (u8, added, LS_DEFAULT(7)), (i32, total), (u8, seat), (i32, ticks));
LS_ORDER(Added, (u8, by)); // It changes the other types' ids.
LS_INPUT(Pad, (u8, added), (u8, push, LS_RANGE(0, 3)));
LS_DATA_WITH(Bonus, LS_OPTIONAL, (i32, points), (i32, added));
#define EXTRA_TYPES Added
#else
LS_COMPONENT(Counter, (u8, seat), (i32, total), (i32, ticks), (i32, removed));
LS_TAG(Gone);
LS_ORDER(Dropped);
LS_INPUT(Pad, (u8, push, LS_RANGE(0, 3)), (bool, unused));
LS_DATA_WITH(Bonus, LS_OPTIONAL, (i32, old), (i32, points));
#define EXTRA_TYPES Gone, Dropped
#endif

static void start(ls_context *cx) {
    LS_LOG(cx, LS_NO_ENTITY, "begun");
#ifdef UNSTARTABLE
    ls_fail_tick(cx, "it cannot start");
#endif
}

static void join(ls_context *cx, ls_player player) {
    ls_entity made LS_UNUSED = LS_SPAWN(cx, LS_VALUE(Counter, .seat = player));
#ifndef RETYPED
    ls_add(cx, made, LS_DEFAULTS(Gone));
#endif
}

LS_SYSTEM(count, (write, Counter, counter), (read_singleton, Rules, rules)) {
    counter->total += LS_INPUT_OF(cx, Pad, counter->seat)->push;
    counter->total += LS_READ_SINGLETON(cx, Bonus)->points;
    LS_FOR_EACH_ORDER(cx, Bump, bump, sender)
        counter->total += sender == counter->seat ? bump->by : 0;
    counter->ticks += rules->pace;
#ifdef FASTER
    counter->ticks += 1000;
#endif
#ifdef PRINTING
    puts("printed in a system");
#endif
    LS_LOG(cx, self, "seat %u has %d", counter->seat, counter->total);
}

LS_GAME(.name = "tally", .rules_version = 1, .tick_rate_hz = 100, .max_players = 2, .start = start,
        .join = join, LS_TYPES(Bump, Pad, Bonus, EXTRA_TYPES), LS_SYSTEMS(count));
