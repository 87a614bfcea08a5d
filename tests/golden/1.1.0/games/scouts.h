// A game with all that local play must carry: fog, secrets, teams, a join value, data and orders.
// Scouts walk along a line, and the other team sees one only within the sight of the settings.
#ifndef LS_TESTS_SCOUTS_H
#define LS_TESTS_SCOUTS_H

#include <lockstep/game.h>

LS_SETTINGS(Rules, (i32, sight, LS_DEFAULT(3)), (u32, fail_at));
LS_DATA_WITH(Course, LS_OPTIONAL, (i32, gap, LS_DEFAULT(10)), (span(u32), noise));
LS_STRUCT(Kit, (u8, password, LS_DEFAULT(1)));
LS_INPUT(Pad, (i8, move, LS_RANGE(-1, 1)));
LS_ORDER(Shout, (u8, word));
LS_NOTICE(Heard, (u8, word));
LS_COMPONENT(Scout, (u8, seat, LS_OWNER), (u8, team), (i32, x), (u8, password, LS_OWNER_ONLY),
             (u8, teams, LS_SEEN_BY));
LS_SINGLETON(Tally, (u32, shouts));
LS_RESULT(Outcome, (u32, shouts));

#endif
