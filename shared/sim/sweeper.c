#include "base/memory.h"
#include "base/tasks.h"
#include "sim/spatial.h"
#include "sim/systems.h"

enum { TASK_SLOTS = 2048, TILES_AT_ONCE = 128 };

bool ls_sweeper_init(ls_scheduled *system, ls_error *error) {
    if (system->extra_count != 1)
        return LS_FAIL(error, LS_ERROR_GAME, "a sweep has exactly one term");
    const ls_extra *extra = system->extras;
    const ls_index *index = &extra->source->indexer->grid.index;
    int64_t radius = extra->term->first, cell = INT64_C(1) << index->cell_bits;
    if (radius >> index->coarse_bits < 1 || radius > cell)
        return LS_FAIL(error, LS_ERROR_GAME,
                       "its radius must be from one coarse unit to the cell size of `%s`",
                       extra->source->name);
    if (cell >> index->coarse_bits > LS_GRID_MAX_SWEPT_CELL)
        return LS_FAIL(error, LS_ERROR_GAME,
                       "its squared distances would overflow; give `%s` the term (coarse, %d)",
                       extra->source->name,
                       __builtin_ctzll((uint64_t)cell / LS_GRID_MAX_SWEPT_CELL));
    system->sweeper = LS_NEW(ls_sweeper);
    *system->sweeper =
        (ls_sweeper){.index = extra->source,
                     .result = extra->layout,
                     .radius = (int32_t)(radius >> index->coarse_bits),
                     .columns = ls_allocate(extra->layout->column_count, sizeof(void *))};
    return true;
}

void ls_sweeper_free(ls_sweeper *sweeper) {
    if (!sweeper)
        return;
    for (uint32_t i = 0; i < sweeper->result->column_count; i++)
        ls_free(sweeper->columns[i]);
    ls_free(sweeper->columns);
    ls_free(sweeper);
}

typedef struct sweep {
    ls_world *world;
    const ls_scheduled *system;
} sweep;

static void sweep_slots(void *data, uint32_t task, uint32_t worker) {
    const sweep *work = data;
    uint64_t begin = ls_span_begin(work->world);
    const ls_sweeper *sweeper = work->system->sweeper;
    const ls_grid *grid = &sweeper->index->indexer->grid;
    ls_simd simd = ls_system_simd(work->world, work->system);
    ls_tile tiles[TILES_AT_ONCE];
    ls_tiles given = {.index = &grid->index,
                      .tiles = tiles,
                      .results = sweeper->columns,
                      .initial = sweeper->result->native_defaults,
                      .radius = sweeper->radius,
                      .folded = grid->folded};
    void *terms[] = {&given};
    uint32_t slot = task * TASK_SLOTS, end = ls_min_u32(slot + TASK_SLOTS, grid->index.count);
    while ((given.tile_count = ls_grid_tiles(grid, &slot, end, 4u << simd, tiles, TILES_AT_ONCE))) {
        ls_before_game_code(work->world);
        work->system->system->run[simd](NULL, &(ls_batch){.data = terms});
    }
    work->world->workers[worker]->batches++;
    ls_span_end(work->world, work->system->name, worker, begin);
}

void ls_sweeper_run(ls_world *world, ls_scheduled *system) {
    ls_sweeper *sweeper = system->sweeper;
    const ls_indexer *indexer = sweeper->index->indexer;
    if (indexer->member_count > sweeper->capacity) {
        sweeper->capacity =
            ls_max_u32(ls_max_u32(indexer->member_count, 64), sweeper->capacity * 2);
        for (uint32_t i = 0; i < sweeper->result->column_count; i++) {
            ls_free(sweeper->columns[i]);
            sweeper->columns[i] =
                ls_allocate(sweeper->capacity, sweeper->result->columns[i].native_size);
        }
    }
    uint32_t count = indexer->grid.index.count;
    ls_run_tasks(ls_executor_for(world, count), sweep_slots, &(sweep){world, system},
                 ls_divide_up(count, TASK_SLOTS));
}

void **ls_sweeper_columns(const ls_scheduled *sweep_system, const ls_table *table,
                          ls_arena *arena) {
    const ls_sweeper *sweeper = sweep_system->sweeper;
    size_t first = sweeper->index->indexer->first_members[table->number];
    void **columns = ls_arena_take(arena, sweeper->result->column_count * sizeof *columns);
    for (uint32_t i = 0; i < sweeper->result->column_count; i++)
        columns[i] =
            (uint8_t *)sweeper->columns[i] + first * sweeper->result->columns[i].native_size;
    return columns;
}
