// The spatial index: points sorted by the cell of a grid, and within a cell as they were given.
// The grid covers the points' bounds. Where that would take too many cells it is folded, so that
// distant cells share one. Its shape depends on the points alone.
#ifndef LS_SPATIAL_GRID_H
#define LS_SPATIAL_GRID_H

#include <lockstep/executor.h>
#include <lockstep/spatial.h>

#define LS_GRID_BLOCK_POINTS 1024u
#define LS_GRID_MAX_COLUMNS (2 + 2 * LS_MAX_TERMS) // A carried vec2 takes two.
// Keeps the squared offsets within a tile below 2^31.
#define LS_GRID_MAX_SWEPT_CELL 8192

typedef struct ls_cell_box {
    int32_t left, top, right, bottom;
} ls_cell_box;

// Up to LS_GRID_BLOCK_POINTS adjacent rows of some columns: x, y, and the carried ones.
typedef struct ls_grid_block {
    void *const *columns;
    uint32_t first, count;
    uint32_t member; // The first row's number.
    ls_cell_box box; // Set by the build.
} ls_grid_block;

typedef struct ls_grid {
    ls_index index; // First, so that a search finds the grid.
    uint32_t column_count;
    ls_kind kinds[LS_GRID_MAX_COLUMNS]; // Of the sources. A column holds 32 or 64 bits.
    void *columns[LS_GRID_MAX_COLUMNS];
    uint32_t *members;
    uint32_t capacity;

    // Unless it is folded, a border of empty cells spares tiles any check for an edge.
    bool folded;
    ls_cell_box box;
    uint32_t origin_x, origin_y, mask_x, mask_y, width, height;
    uint32_t *starts; // By cell, line after line: its first slot. One more ends the last.
} ls_grid;

// The grid starts from all zeros. `kinds` are those of the carried columns.
void ls_grid_init(ls_grid *grid, uint32_t cell_bits, uint32_t coarse_bits, const ls_kind *kinds,
                  uint32_t carried_count);
void ls_grid_free(ls_grid *grid);

// A stable counting sort, parallel over bands of lines. `executor` may be NULL.
void ls_grid_build(ls_grid *grid, ls_grid_block *blocks, uint32_t block_count,
                   const ls_executor *executor, ls_simd simd);

bool ls_grid_next_run(ls_search *search);

// Cuts slots from `*slot` up to `end` into at most `capacity` tiles, and returns how many. A tile
// is up to `simd_lanes` points of one line, with the runs of slots that hold their neighbours.
uint32_t ls_grid_tiles(const ls_grid *grid, uint32_t *slot, uint32_t end, uint32_t simd_lanes,
                       ls_tile *tiles, uint32_t capacity);

#endif
