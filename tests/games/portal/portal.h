// A game that counts presses, and has things that turn, glide and jump.
#ifndef LS_TESTS_PORTAL_H
#define LS_TESTS_PORTAL_H

#include <lockstep/game.h>

#define PORTAL_PERIOD 15 // Ticks between two jumps.

// The values of Body.mover.
typedef enum portal_mover {
    PORTAL_FAR,    // Jumps 1,000 units, with no mark.
    PORTAL_MARKED, // Jumps one unit, and marks it.
    PORTAL_FAST,   // Glides 10 units a tick, and has a mark that never changes.
    PORTAL_LARGE,  // Glides as fast with no mark, which is slow for its size.
    PORTAL_SLOW,   // Glides one unit a tick.
    PORTAL_MOVERS
} portal_mover;

LS_STRUCT(Triggers, (array(bool, 2), down));
LS_INPUT(Stick, (bool, jump, LS_HINT("button keys=j")), (u8, tilt), (nested(Triggers), triggers));
LS_ORDER(Say, (text(4), words), (list(u8, 2), seats));
LS_SINGLETON(Presses, (u32, count), (bool, down));
LS_COMPONENT(Body, (vec2, at, LS_HINT("position")), (u8, mover));
LS_COMPONENT(Bulk, (u8, radius, LS_HINT("size per=2")));
LS_COMPONENT(Warps, (u8, count, LS_HINT("jump")));
// Both turn by 10/256 of a turn a tick: one forward from zero, and one backward around zero.
LS_COMPONENT(Spin, (u8, facing, LS_HINT("heading per=256")),
             (i8, turret, LS_HINT("angle per=256")));

#endif
