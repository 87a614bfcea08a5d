// The game's data. Each declaration gives a C struct, and all that the engine needs to hash, save
// and send it. Hints tell the web page and the terminal client how to draw and control the game.
#ifndef GAME_H
#define GAME_H

#include <lockstep/game.h>

#define FIELD_SIZE LS_FIXED(30)
#define REACH LS_FIXED(1)

// What `--set` may change.
LS_SETTINGS(Rules, (u16, coins, LS_RANGE(1, 1000), LS_DEFAULT(12)));

// What each player holds.
LS_INPUT(Pad, (i8, move_x, LS_RANGE(-1, 1), LS_HINT("axis less=a,left more=d,right")),
         (i8, move_y, LS_RANGE(-1, 1), LS_HINT("axis less=w,up more=s,down")));

LS_COMPONENT(Position, (fixed, x, LS_HINT("x")), (fixed, y, LS_HINT("y")));
LS_COMPONENT(Player, (u8, seat, LS_OWNER, LS_HINT("team size=0.7")),
             (i32, score, LS_HINT("score")));
LS_COMPONENT(Coin, (u8, worth, LS_HINT("look shape=star size=0.4 colour=#facc15")));

// A system writes only the entity that it visits. It reaches others through events.
LS_EVENT(Reward, (i32, points));

// Where the players are, for neighbour queries.
LS_INDEX(Players, (place, Position, x, y), (cell, LS_FIXED(4)), (with, Player));

// A draw depends on the tick, the system, the entity and a key, so each decision has its own key.
static inline Position random_position(ls_context *cx, ls_entity entity, uint64_t key) {
    Position at = {ls_random_between(cx, entity, 2 * key, 0, FIELD_SIZE),
                   ls_random_between(cx, entity, 2 * key + 1, 0, FIELD_SIZE)};
    return at;
}

#endif
