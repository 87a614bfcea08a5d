// A game that uses every part of the 2D kit, for the matrix: marbles of every shape roll through a
// maze by a flow field and by paths, push one another, shoot, and are hidden by walls.
#ifndef LS_TESTS_MARBLES_H
#define LS_TESTS_MARBLES_H

#include <lockstep/kit.h>

enum { SIDE = 32, TILES = SIDE * SIDE, PILLARS = 6, WATCHERS = 4 };

LS_SETTINGS(Setup, (u32, marbles, LS_RANGE(WATCHERS, 1000), LS_DEFAULT(150)));
LS_STRUCT(Ground, (array(u8, TILES), tiles));
LS_SINGLETON(Level, (nested(Ground), ground), (list(nested(ls_obstacle), PILLARS), pillars));
LS_SINGLETON(Flow, (array(u8, TILES), ways));
LS_SINGLETON(Watch, (list(nested(ls_observer), WATCHERS), observers), (array(u8, TILES), seen));

LS_COMPONENT(Position, (vec2, at, LS_HINT("position")));
LS_COMPONENT(Route, (list(vec2, 4), points));
LS_COMPONENT(Fog, (u8, teams, LS_SEEN_BY));
LS_COMPONENT(Tally, (u32, walls), (u32, bodies), (u32, shots), (u32, neighbours), (i64, impact));

#endif
