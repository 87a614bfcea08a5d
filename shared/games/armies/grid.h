// The map is always 64 x 64 cells, and the cells grow with the armies. A set of cells is then one
// 64-bit word for each row, which makes fog and goals cheap at any number of units.
#ifndef LS_GAMES_ARMIES_GRID_H
#define LS_GAMES_ARMIES_GRID_H

#include <lockstep/game.h>

enum { GRID = 64, CELLS = GRID * GRID };
enum { GRASS, FOREST, ROCK };

LS_STRUCT(CellSet, (array(u64, GRID), rows));

// The outermost cells are rock, so every cell that a unit can be in has eight neighbours.
LS_SINGLETON(Map, (fixed, cell_size, LS_HINT("cell_size")),
             (array(u8, CELLS), ground,
              LS_HINT("terrain width=64 fog=7 colour=#27402f,#1a3324,#5b6472")));

LS_INLINE bool has_cell(const CellSet *set, uint32_t cell) {
    return set->rows[cell / GRID % GRID] >> (cell % GRID) & 1;
}

LS_INLINE void add_cell(CellSet *set, uint32_t cell) {
    set->rows[cell / GRID] |= UINT64_C(1) << (cell % GRID);
}

// A place off the map gives some cell too.
LS_INLINE uint16_t cell_at(const Map *map, ls_vec2 at) {
    uint32_t row = (uint32_t)ls_divide32(at.y, map->cell_size);
    return (uint16_t)((row * GRID + (uint32_t)ls_divide32(at.x, map->cell_size)) % CELLS);
}

// The length of so many cells, plus `extra`.
LS_INLINE ls_fixed span_of(const Map *map, uint32_t cells, ls_fixed extra) {
    return (ls_fixed)(cells * (uint32_t)map->cell_size + (uint32_t)extra);
}

LS_INLINE ls_vec2 centre_of(const Map *map, uint32_t cell) {
    return ls_vec2_of(span_of(map, cell % GRID, map->cell_size / 2),
                      span_of(map, cell / GRID, map->cell_size / 2));
}

// A flow field tells each cell which way to go: eighths of a turn from +x, or one of these.
enum { DIRECTIONS = 8, ARRIVED = DIRECTIONS, NO_WAY };

LS_STRUCT(FlowField, (array(u8, CELLS), way));

#endif
