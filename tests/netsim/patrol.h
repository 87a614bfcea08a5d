// The simulator's game. Its rules are simple enough for a test to know what each player may see.
#ifndef LS_TESTS_PATROL_H
#define LS_TESTS_PATROL_H

#include <lockstep/game.h>

#define PATROL_PLAYERS 8
#define PATROL_TEAMS 2
#define PATROL_SPY 0 // The mark of the drone that nobody ever sees.

// Only hidden values depend on `salt`.
LS_SETTINGS(Settings, (u32, drones, LS_RANGE(0, 1000000), LS_DEFAULT(24)),
            (i32, speed, LS_RANGE(0, 100), LS_DEFAULT(3)), (u32, fail_at), (u32, end_at),
            (u32, salt, LS_SERVER_ONLY));
LS_INPUT(Pad, (i8, move, LS_RANGE(-100, 100)));
LS_ORDER(Note, (u8, author, LS_RANGE(0, 15)), (u32, number), (list(u32, 150), cargo));
LS_NOTICE(Echo, (u8, author), (u32, number), (u8, seen, LS_SEEN_BY));
LS_RESULT(Outcome, (u32, notes));
LS_SINGLETON(Tally, (u32, notes));
LS_COMPONENT(Avatar, (u8, player, LS_OWNER), (i32, x), (u32, secret, LS_OWNER_ONLY),
             (u32, plan, LS_SERVER_ONLY));
LS_COMPONENT(Drone, (u32, mark), (i32, x, LS_STEP(4)), (i32, y), (u8, seen, LS_SEEN_BY));

static inline bool patrol_sees(uint32_t team, uint32_t mark, uint64_t tick) {
    return mark != PATROL_SPY && (tick / 20 + mark + team) % 3 != 0;
}

extern const ls_game ls_game_patrol;

#endif
