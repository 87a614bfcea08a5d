// Sorts each table's rows into the order of a spatial index, so that neighbours in the world are
// neighbours in memory.
#include "base/tasks.h"
#include "ecs/copy.h"
#include "sim/spatial.h"

enum { TASK_ROWS = 8192 }; // Whole words of enabled bits.

typedef struct permutation {
    ls_entities *entities;
    const ls_table *table;
    const uint32_t *order; // By new row: the old one.
    uint8_t *spare;
    uint32_t column;
} permutation;

static uint32_t rows_of_task(const permutation *work, uint32_t task) {
    return ls_min_u32(TASK_ROWS, work->table->rows - task * TASK_ROWS);
}

static void gather(void *data, uint32_t task, uint32_t worker LS_UNUSED) {
    const permutation *work = data;
    const ls_table *table = work->table;
    uint32_t first = task * TASK_ROWS, count = rows_of_task(work, task);
    size_t stride = table->strides[work->column];
    if (work->column < table->value_column_count) {
        ls_copy_gathered(work->spare + first * stride, table->columns[work->column], stride,
                         work->order + first, count);
        return;
    }
    uint64_t *words = (uint64_t *)work->spare;
    memset(words + first / 64, 0, (size_t)ls_divide_up(count, 64) * sizeof *words);
    for (uint32_t row = first; row < first + count; row++)
        ls_put_bit(words, row, ls_bit(table->columns[work->column], work->order[row]));
}

static void copy_back(void *data, uint32_t task, uint32_t worker LS_UNUSED) {
    const permutation *work = data;
    const ls_table *table = work->table;
    uint32_t first = task * TASK_ROWS, count = rows_of_task(work, task);
    bool bits = work->column >= table->value_column_count;
    size_t stride = table->strides[work->column], offset = bits ? first / 8 : first * stride;
    memcpy((uint8_t *)table->columns[work->column] + offset, work->spare + offset,
           bits ? (size_t)ls_divide_up(count, 64) * 8 : count * stride);
    if (!work->column)
        ls_entities_locate(work->entities, (ls_location){table->number, first}, count,
                           ls_table_ids(table) + first);
}

static void permute(ls_world *world, ls_indexer *indexer, ls_table *table, const uint32_t *order) {
    size_t widest = 0;
    for (uint32_t column = 0; column < table->column_count; column++)
        widest = ls_max_size(widest, table->strides[column]);
    ls_buffer_reserve(&indexer->spare, widest * table->rows);
    permutation work = {&world->store.entities, table, order, indexer->spare.data, 0};
    const ls_executor *executor = ls_executor_for(world, table->rows);
    for (; work.column < table->column_count; work.column++) {
        ls_run_tasks(executor, gather, &work, ls_divide_up(table->rows, TASK_ROWS));
        ls_run_tasks(executor, copy_back, &work, ls_divide_up(table->rows, TASK_ROWS));
    }
    ls_table_touch_rows(table, 0, table->rows);
}

// The last visit that starts at or before the member, which is one that has rows.
static uint32_t visit_of(const uint32_t *firsts, uint32_t count, uint32_t member) {
    uint32_t low = 0;
    for (; count > 1; count -= count / 2)
        low += firsts[low + count / 2] <= member ? count / 2 : 0;
    return low;
}

static void append_left_out(const ls_scheduled *system, const ls_visit *visit, uint32_t *order) {
    for (uint32_t row = 0, rows = visit->table->rows; row < rows;) {
        uint32_t run = row;
        uint32_t count = ls_visit_next_run(&system->rows.filter, visit, NULL, &run, rows);
        while (row < run)
            *order++ = row++;
        row += count;
    }
}

static void sort_tables(ls_world *world, const ls_scheduled *system) {
    ls_indexer *indexer = system->indexer;
    uint32_t visit_count = system->rows.visit_count, *members = indexer->grid.members;
    uint32_t *firsts = ls_arena_take(&world->plans, visit_count * sizeof *firsts);
    uint32_t *cursors = ls_arena_take(&world->plans, visit_count * sizeof *cursors);
    for (uint32_t i = 0; i < visit_count; i++)
        firsts[i] = cursors[i] = indexer->first_members[system->rows.visits[i].table->number];
    ls_buffer_reserve(&indexer->order, indexer->member_count * sizeof(uint32_t));
    uint32_t *order = (uint32_t *)indexer->order.data;
    for (uint32_t slot = 0; slot < indexer->grid.index.count; slot++) {
        uint32_t visit = visit_of(firsts, visit_count, members[slot]);
        order[cursors[visit]] = members[slot] - firsts[visit];
        members[slot] = cursors[visit]++;
    }
    for (uint32_t i = 0; i < visit_count; i++) {
        const ls_visit *visit = &system->rows.visits[i];
        if (!visit->table->rows)
            continue;
        append_left_out(system, visit, order + cursors[i]);
        permute(world, indexer, visit->table, order + firsts[i]);
    }
}

void ls_indexer_sort_rows(ls_world *world, ls_scheduled *system) {
    ls_indexer *indexer = system->indexer;
    uint32_t count = indexer->grid.index.count, *members = indexer->grid.members;
    world->store.version++;
    for (uint32_t i = 0; i < system->rows.visit_count; i++) {
        ls_table *table = system->rows.visits[i].table;
        if (table->rows != count || count != indexer->member_count)
            continue;
        // One table holds them all, so the index's own list is the new order.
        permute(world, indexer, table, members);
        for (uint32_t slot = 0; slot < count; slot++)
            members[slot] = slot;
        return;
    }
    sort_tables(world, system);
}
