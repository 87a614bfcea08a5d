// The game of the interest area tests: beasts that wander under fog, with every kind of field that
// an area must carry.
#ifndef LS_TESTS_HERD_H
#define LS_TESTS_HERD_H

#include <lockstep/game.h>

enum { HERD_SIDE = 200, HERD_MAX_AREA = 400, HERD_TEAMS = 2, HERD_SPY_EVERY = 10 };

// Only the spies, which nobody sees, depend on `salt`. Without `moving` nothing changes.
LS_SETTINGS(Pasture, (u32, beasts, LS_RANGE(0, 100000), LS_DEFAULT(300)),
            (bool, moving, LS_DEFAULT(1)), (u32, salt, LS_SERVER_ONLY));
LS_INPUT(Whistle, (i8, move, LS_RANGE(-100, 100)));
LS_COMPONENT(Place, (vec2, at, LS_STEP(1024), LS_HINT("position")));
LS_COMPONENT(Beast, (u32, mark), (u8, seen, LS_SEEN_BY));
LS_COMPONENT(Herder, (u8, player, LS_OWNER), (u32, secret, LS_OWNER_ONLY));
// It takes a second sheet.
LS_COMPONENT_WITH(Fleece, LS_ENABLEABLE, (array(u16, 80), curls));
// A position of another kind, in tenths.
LS_COMPONENT(Post, (i16, x, LS_HINT("x per=10")), (f32, y, LS_HINT("y per=10")));

// The beasts whose mark is a multiple of HERD_SPY_EVERY are the spies.
static inline bool herd_sees(uint32_t team, uint32_t mark, uint64_t tick) {
    return mark % HERD_SPY_EVERY && (tick / 40 + mark + team) % 4 != 0;
}

extern const ls_game ls_game_herd;

#endif
