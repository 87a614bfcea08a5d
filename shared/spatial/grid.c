// Builds the grid from nothing on every tick, with a counting sort of the points by cell. A point's
// place in the sorted order is its slot, and a line is one row of cells.
//
// The build makes three passes. The first finds the bounding box of each block of points, which
// gives the grid its shape. The second counts the points in each cell. The third turns the counts
// into each cell's first slot, and copies the points, with their carried fields, to their slots.
//
// For the last two passes the lines are divided into bands, one for each task. A task reads every
// block whose box reaches its band, in order, and writes only its own cells and slots. So tasks
// need no lock, and the result does not depend on how many there are.
#include "spatial/grid.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/tasks.h"

enum {
    CELLS_PER_POINT = 4, // With SPARE_CELLS, the most that an unfolded grid may have.
    SPARE_CELLS = 1024,
    BLOCKS_PER_TASK = 8,
    MAX_BANDS = LS_MAX_WORKERS
};

typedef struct build build;

// The loops that vectorise, compiled for each instruction set.
typedef struct kernels {
    void (*measure)(ls_grid_block *block, uint32_t cell_bits);
    void (*find_cells)(const ls_grid *grid, const ls_grid_block *block, uint32_t *cells);
} kernels;

struct build {
    ls_grid *grid;
    ls_grid_block *blocks;
    uint32_t block_count, band_count;
    const kernels *kernels;
    uint32_t band_slots[MAX_BANDS]; // First how many points a band has, then its first slot.
};

LS_INLINE void measure(ls_grid_block *block, uint32_t cell_bits) {
    const int32_t *xs = (const int32_t *)block->columns[0] + block->first;
    const int32_t *ys = (const int32_t *)block->columns[1] + block->first;
    int32_t left = INT32_MAX, top = INT32_MAX, right = INT32_MIN, bottom = INT32_MIN;
    for (size_t i = 0, count = block->count; i < count; i++) {
        left = xs[i] < left ? xs[i] : left;
        right = xs[i] > right ? xs[i] : right;
        top = ys[i] < top ? ys[i] : top;
        bottom = ys[i] > bottom ? ys[i] : bottom;
    }
    block->box =
        (ls_cell_box){left >> cell_bits, top >> cell_bits, right >> cell_bits, bottom >> cell_bits};
}

LS_INLINE void find_cells(const ls_grid *grid, const ls_grid_block *block,
                          uint32_t *restrict cells) {
    const int32_t *xs = (const int32_t *)block->columns[0] + block->first;
    const int32_t *ys = (const int32_t *)block->columns[1] + block->first;
    const uint32_t bits = grid->index.cell_bits, width = grid->width;
    const uint32_t origin_x = grid->origin_x, origin_y = grid->origin_y;
    const uint32_t mask_x = grid->mask_x, mask_y = grid->mask_y;
    for (size_t i = 0, count = block->count; i < count; i++)
        cells[i] = (((uint32_t)(ys[i] >> bits) - origin_y) & mask_y) * width +
                   (((uint32_t)(xs[i] >> bits) - origin_x) & mask_x);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `target` is an attribute.
#define KERNELS(path, target)                                                                      \
    target static void measure_##path(ls_grid_block *block, uint32_t cell_bits) {                  \
        measure(block, cell_bits);                                                                 \
    }                                                                                              \
    target static void find_cells_##path(const ls_grid *grid, const ls_grid_block *block,          \
                                         uint32_t *cells) {                                        \
        find_cells(grid, block, cells);                                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)
KERNELS(scalar, )
KERNELS(avx2, LS_PP_AVX2)
KERNELS(avx512, LS_PP_AVX512)

static const kernels KERNELS_BY_SIMD[LS_SIMD_LEVELS] = {{measure_scalar, find_cells_scalar},
                                                        {measure_avx2, find_cells_avx2},
                                                        {measure_avx512, find_cells_avx512}};

void ls_grid_init(ls_grid *grid, uint32_t cell_bits, uint32_t coarse_bits, const ls_kind *kinds,
                  uint32_t carried_count) {
    grid->index = (ls_index){.columns = grid->columns,
                             .coarse_bits = coarse_bits,
                             .cell_bits = cell_bits,
                             .next_run = ls_grid_next_run};
    grid->column_count = 2 + carried_count;
    for (uint32_t i = 0; i < grid->column_count; i++)
        grid->kinds[i] = i < 2 ? LS_KIND_I32 : kinds[i - 2];
}

static bool is_64_bits(ls_kind kind) {
    return kind == LS_KIND_I64 || kind == LS_KIND_U64 || kind == LS_KIND_F64 ||
           kind == LS_KIND_ENTITY;
}

void ls_grid_free(ls_grid *grid) {
    for (uint32_t i = 0; i < grid->column_count; i++)
        ls_free(grid->columns[i]);
    ls_free(grid->members);
    ls_free(grid->starts);
}

// Sized for the widest grid that this many points may get, so moving them never allocates.
static void reserve(ls_grid *grid, uint32_t count) {
    if (grid->starts && count <= grid->capacity)
        return;
    ls_grid_free(grid);
    grid->capacity = ls_max_u32(ls_max_u32(count, 64), grid->capacity * 2);
    // A tile's spare SIMD lanes read past the end.
    for (uint32_t i = 0; i < grid->column_count; i++)
        grid->columns[i] =
            ls_allocate(grid->capacity + LS_PP_MAX_LANES, is_64_bits(grid->kinds[i]) ? 8 : 4);
    grid->index.members = grid->members = ls_allocate(grid->capacity, sizeof(uint32_t));
    grid->starts =
        ls_allocate((size_t)grid->capacity * CELLS_PER_POINT + SPARE_CELLS + 1, sizeof(uint32_t));
}

static void measure_blocks(void *data, uint32_t task, uint32_t worker LS_UNUSED) {
    const build *work = data;
    uint32_t end = ls_min_u32((task + 1) * BLOCKS_PER_TASK, work->block_count);
    for (uint32_t i = task * BLOCKS_PER_TASK; i < end; i++)
        work->kernels->measure(&work->blocks[i], work->grid->index.cell_bits);
}

static uint32_t bits_for(uint64_t count) { return (uint32_t)(64 - __builtin_clzll(count - 1)); }

static void choose_shape(ls_grid *grid, const ls_grid_block *blocks, uint32_t block_count) {
    ls_cell_box box = blocks[0].box;
    for (const ls_grid_block *block = blocks + 1; block < blocks + block_count; block++) {
        box.left = block->box.left < box.left ? block->box.left : box.left;
        box.top = block->box.top < box.top ? block->box.top : box.top;
        box.right = block->box.right > box.right ? block->box.right : box.right;
        box.bottom = block->box.bottom > box.bottom ? block->box.bottom : box.bottom;
    }
    uint64_t width = (uint64_t)((int64_t)box.right - box.left) + 3;
    uint64_t height = (uint64_t)((int64_t)box.bottom - box.top) + 3;
    uint64_t most = (uint64_t)grid->index.count * CELLS_PER_POINT + SPARE_CELLS;
    grid->box = box;
    grid->origin_x = (uint32_t)box.left - 1;
    grid->origin_y = (uint32_t)box.top - 1;
    grid->mask_x = grid->mask_y = UINT32_MAX;
    grid->folded = width > most || height > most || width * height > most;
    if (grid->folded) {
        // At least four cells each way, so that a cell's neighbours are distinct.
        uint32_t bits = bits_for(ls_max_u64((uint64_t)grid->index.count * 2, 16));
        uint32_t line_bits = ls_min_u32(bits_for(height), bits / 2);
        width = UINT64_C(1) << ls_min_u32(bits_for(width), bits - line_bits);
        height = (UINT64_C(1) << bits) / width;
        grid->mask_x = (uint32_t)width - 1;
        grid->mask_y = (uint32_t)height - 1;
    }
    LS_ASSERT(width * height <= most); // `starts` was allocated for that many cells.
    grid->width = (uint32_t)width;
    grid->height = (uint32_t)height;
}

// Every band reads each block that reaches into it, so more bands only pay while rows are sorted.
static uint32_t count_bands(const build *work, const ls_executor *executor) {
    if (!executor || work->block_count < 2 * BLOCKS_PER_TASK)
        return 1;
    const ls_grid *grid = work->grid;
    uint64_t lines = 0;
    for (const ls_grid_block *block = work->blocks; block < work->blocks + work->block_count;
         block++)
        lines += grid->folded ? grid->height : (uint32_t)(block->box.bottom - block->box.top) + 1;
    uint64_t worthwhile = ls_max_u64((uint64_t)grid->height * work->block_count / lines / 2, 2);
    return (uint32_t)ls_min_u64(ls_min_u64(worthwhile, executor->workers), grid->height);
}

typedef struct band {
    uint32_t first_line, end_line, first_cell, cell_count;
} band;

static band band_at(const build *work, uint32_t number) {
    uint32_t width = work->grid->width, height = work->grid->height;
    uint32_t first = (uint32_t)((uint64_t)height * number / work->band_count);
    uint32_t end = (uint32_t)((uint64_t)height * (number + 1) / work->band_count);
    return (band){first, end, first * width, (end - first) * width};
}

// Gives the cells of the block's points that lie in the band, and returns how many there are.
// `rows` names them within the block, unless they are all of it.
static uint32_t points_in_band(const build *work, const ls_grid_block *block, band span,
                               uint32_t *cells, uint32_t *rows) {
    const ls_grid *grid = work->grid;
    uint32_t top = grid->folded ? 0 : (uint32_t)block->box.top - grid->origin_y;
    uint32_t bottom =
        grid->folded ? grid->height - 1 : (uint32_t)block->box.bottom - grid->origin_y;
    if (bottom < span.first_line || top >= span.end_line)
        return 0;
    work->kernels->find_cells(grid, block, cells);
    if (top >= span.first_line && bottom < span.end_line)
        return block->count;
    uint32_t kept = 0;
    for (uint32_t row = 0, count = block->count; row < count; row++) {
        uint32_t cell = cells[row];
        cells[kept] = cell;
        rows[kept] = row;
        kept += cell - span.first_cell < span.cell_count;
    }
    return kept;
}

// Cell n's count, and later its write cursor, is kept in starts[n + 1]. Once the cell is filled,
// its cursor is the first slot of cell n + 1, which is what that entry must finally hold.
static void count_band(void *data, uint32_t number, uint32_t worker LS_UNUSED) {
    build *work = data;
    band span = band_at(work, number);
    uint32_t *counts = work->grid->starts + 1, total = 0;
    uint32_t cells[LS_GRID_BLOCK_POINTS], rows[LS_GRID_BLOCK_POINTS];
    memset(counts + span.first_cell, 0, span.cell_count * sizeof *counts);
    for (uint32_t i = 0; i < work->block_count; i++) {
        uint32_t count = points_in_band(work, &work->blocks[i], span, cells, rows);
#pragma GCC unroll 4
        for (size_t point = 0; point < count; point++)
            counts[cells[point]]++;
        total += count;
    }
    work->band_slots[number] = total;
}

#define CARRY(Source, Held)                                                                        \
    _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) {                                   \
        Source value;                                                                              \
        memcpy(&value, from + (first + (rows ? rows[i] : i)) * sizeof value, sizeof value);        \
        memcpy(to + slots[i] * sizeof(Held), &(Held){value}, sizeof(Held));                        \
    }

LS_INLINE void carry(uint8_t *restrict to, const uint8_t *restrict from, size_t first, ls_kind kind,
                     const uint32_t *slots, const uint32_t *rows, uint32_t count) {
    if (kind == LS_KIND_BOOL || kind == LS_KIND_U8) {
        CARRY(uint8_t, int32_t)
    } else if (kind == LS_KIND_I8) {
        CARRY(int8_t, int32_t)
    } else if (kind == LS_KIND_U16) {
        CARRY(uint16_t, int32_t)
    } else if (kind == LS_KIND_I16) {
        CARRY(int16_t, int32_t)
    } else if (is_64_bits(kind)) {
        CARRY(uint64_t, uint64_t)
    } else {
        CARRY(uint32_t, uint32_t)
    }
}

// `cells` become slots.
LS_INLINE void place_points(ls_grid *grid, const ls_grid_block *block, uint32_t *restrict cells,
                            const uint32_t *rows, uint32_t count) {
    const int32_t *restrict xs = (const int32_t *)block->columns[0] + block->first;
    const int32_t *restrict ys = (const int32_t *)block->columns[1] + block->first;
    int32_t *restrict placed_xs = grid->columns[0], *restrict placed_ys = grid->columns[1];
    uint32_t *restrict cursors = grid->starts + 1, *restrict members = grid->members;
    const uint32_t bits = grid->index.coarse_bits, member = block->member;
    // A separate loop, so that the stores below do not wait for each cursor in turn.
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        cells[i] = cursors[cells[i]]++;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = cells[i], row = rows ? rows[i] : (uint32_t)i;
        placed_xs[slot] = xs[row] >> bits;
        placed_ys[slot] = ys[row] >> bits;
        members[slot] = member + row;
    }
    for (uint32_t column = 2; column < grid->column_count; column++)
        carry(grid->columns[column], block->columns[column], block->first, grid->kinds[column],
              cells, rows, count);
}

static void fill_band(void *data, uint32_t number, uint32_t worker LS_UNUSED) {
    const build *work = data;
    band span = band_at(work, number);
    uint32_t *cursors = work->grid->starts + 1 + span.first_cell, slot = work->band_slots[number];
#pragma GCC unroll 4
    for (size_t cell = 0; cell < span.cell_count; cell++) {
        uint32_t count = cursors[cell];
        cursors[cell] = slot;
        slot += count;
    }
    uint32_t cells[LS_GRID_BLOCK_POINTS], rows[LS_GRID_BLOCK_POINTS];
    for (const ls_grid_block *block = work->blocks; block < work->blocks + work->block_count;
         block++) {
        uint32_t count = points_in_band(work, block, span, cells, rows);
        if (count == block->count)
            place_points(work->grid, block, cells, NULL, count);
        else if (count)
            place_points(work->grid, block, cells, rows, count);
    }
}

void ls_grid_build(ls_grid *grid, ls_grid_block *blocks, uint32_t block_count,
                   const ls_executor *executor, ls_simd simd) {
    grid->index.count = 0;
    for (uint32_t i = 0; i < block_count; i++) {
        LS_ASSERT(blocks[i].count <= LS_GRID_BLOCK_POINTS);
        grid->index.count += blocks[i].count;
    }
    reserve(grid, grid->index.count);
    if (!grid->index.count)
        return;
    build work = {grid, blocks, block_count, 1, &KERNELS_BY_SIMD[simd], {0}};
    ls_run_tasks(executor, measure_blocks, &work, ls_divide_up(block_count, BLOCKS_PER_TASK));
    choose_shape(grid, blocks, block_count);
    work.band_count = count_bands(&work, executor);
    ls_run_tasks(executor, count_band, &work, work.band_count);
    for (uint32_t number = 0, slot = 0; number < work.band_count; number++) {
        uint32_t count = work.band_slots[number];
        work.band_slots[number] = slot;
        slot += count;
    }
    ls_run_tasks(executor, fill_band, &work, work.band_count);
    // Each point fell in exactly one band, so the last cell ends after the last slot.
    LS_ASSERT(grid->starts[(size_t)grid->width * grid->height] == grid->index.count);
}
