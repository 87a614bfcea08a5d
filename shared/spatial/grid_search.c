// Finding the runs of slots that a box, or a tile's neighbours, lie in.
#include "base/numbers.h"
#include "spatial/grid.h"

// In coarse units. With offsets in y below two cells, squared distances stay below 2^31.
enum { TILE_REACH = 5 * LS_GRID_MAX_SWEPT_CELL };

// The members of a search's `progress`.
enum { STARTED, LINE, LINES_LEFT, FIRST_CELL, CELL_COUNT, WRAPPED };

// Clips cells from `low` to `high` to the points' own, and returns how many are left, at most
// `size`.
static uint32_t clip(int32_t *low, int32_t high, int32_t least, int32_t most, uint32_t size) {
    *low = *low < least ? least : *low;
    high = high > most ? most : high;
    return *low > high ? 0 : (uint32_t)ls_min_u64((uint64_t)((int64_t)high - *low) + 1, size);
}

static void start_search(const ls_grid *grid, ls_search *search) {
    uint32_t *progress = search->progress, shift = grid->index.cell_bits - grid->index.coarse_bits;
    int32_t left = search->left >> shift, top = search->top >> shift;
    progress[STARTED] = 1;
    if (!grid->index.count)
        return;
    progress[CELL_COUNT] =
        clip(&left, search->right >> shift, grid->box.left, grid->box.right, grid->width);
    uint32_t lines =
        clip(&top, search->bottom >> shift, grid->box.top, grid->box.bottom, grid->height);
    progress[LINES_LEFT] = progress[CELL_COUNT] ? lines : 0;
    progress[FIRST_CELL] = ((uint32_t)left - grid->origin_x) & grid->mask_x;
    progress[LINE] = (uint32_t)top - grid->origin_y;
}

bool ls_grid_next_run(ls_search *search) {
    const ls_grid *grid = (const ls_grid *)search->index;
    uint32_t *progress = search->progress;
    if (!progress[STARTED])
        start_search(grid, search);
    while (progress[LINES_LEFT]) {
        const uint32_t *line = grid->starts + (size_t)(progress[LINE] & grid->mask_y) * grid->width;
        uint32_t first = progress[FIRST_CELL], end = first + progress[CELL_COUNT];
        bool wraps = end > grid->width, second_half = progress[WRAPPED];
        search->slot = line[second_half ? 0 : first];
        search->end = line[second_half ? end - grid->width : ls_min_u32(end, grid->width)];
        progress[WRAPPED] = wraps && !second_half;
        progress[LINE] += !progress[WRAPPED];
        progress[LINES_LEFT] -= !progress[WRAPPED];
        if (search->slot != search->end)
            return true;
    }
    return false;
}

static void add_run(ls_tile *tile, uint32_t begin, uint32_t end) {
    tile->runs[tile->run_count].begin = begin;
    tile->runs[tile->run_count++].end = end;
}

// Slots rise within a line, so an entry meets its neighbours in one order whatever its tile.
static void add_folded_runs(const ls_grid *grid, ls_tile *tile, uint32_t y, uint32_t left,
                            uint32_t right) {
    uint32_t width = grid->width;
    for (uint32_t step = 0; step < 3; step++) {
        const uint32_t *line = grid->starts + (size_t)((y + step - 1) & grid->mask_y) * width;
        if (right - left + 3 >= width) {
            add_run(tile, line[0], line[width]);
            continue;
        }
        if (right == width - 1)
            add_run(tile, line[0], line[1]);
        add_run(tile, line[left ? left - 1 : 0], line[ls_min_u32(right + 2, width)]);
        if (!left)
            add_run(tile, line[width - 1], line[width]);
    }
}

uint32_t ls_grid_tiles(const ls_grid *grid, uint32_t *slot, uint32_t end, uint32_t simd_lanes,
                       ls_tile *tiles, uint32_t capacity) {
    const int32_t *xs = grid->columns[0], *ys = grid->columns[1];
    const uint32_t shift = grid->index.cell_bits - grid->index.coarse_bits, width = grid->width;
    const uint32_t most_cells = ((uint32_t)TILE_REACH >> shift) - 1;
    uint32_t count = 0, first = *slot;
    while (first < end && count < capacity) {
        uint32_t y = ((uint32_t)(ys[first] >> shift) - grid->origin_y) & grid->mask_y;
        const uint32_t *line = grid->starts + (size_t)y * width;
        const uint32_t line_end = ls_min_u32(line[width], end);
        while (first < line_end && count < capacity) {
            uint32_t left = ((uint32_t)(xs[first] >> shift) - grid->origin_x) & grid->mask_x;
            uint32_t next = ls_min_u32(first + simd_lanes, line_end);
            uint32_t right = ((uint32_t)(xs[next - 1] >> shift) - grid->origin_x) & grid->mask_x;
            if (right - left >= most_cells) {
                right = left + most_cells - 1;
                next = line[right + 1];
            }
            ls_tile *tile = &tiles[count++];
            tile->first = first;
            tile->count = next - first;
            tile->run_count = 0;
            first = next;
            if (grid->folded)
                add_folded_runs(grid, tile, y, left, right);
            else
                for (const uint32_t *near = line - width; near <= line + width; near += width)
                    add_run(tile, near[left - 1], near[right + 2]);
        }
    }
    *slot = first;
    return count;
}
