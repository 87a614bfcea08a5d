// Conway's Life, with one entity for each live cell. The plane is as wide as an i32.
#ifndef LS_GAMES_LIFE_H
#define LS_GAMES_LIFE_H

#include <lockstep/game.h>

LS_COMPONENT(Cell, (i32, x, LS_HINT("x shape=square size=0.45 colour=#5eead4")),
             (i32, y, LS_HINT("y")));

// Makes a cell alive in the tick that applies the order.
LS_ORDER(Place, (i32, x, LS_HINT("click_x button=left paint")), (i32, y, LS_HINT("click_y")));

// Places the five cells of a glider round a point. Its course is a number of quarter turns.
LS_ORDER(Glider, (i32, x, LS_HINT("click_x button=right")), (i32, y, LS_HINT("click_y")),
         (u8, course, LS_RANGE(0, 3), LS_HINT("random")));

#endif
