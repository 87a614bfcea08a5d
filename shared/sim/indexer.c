#include "base/memory.h"
#include "sim/spatial.h"

#define REFUSE(...) LS_FAIL(error, LS_ERROR_GAME, __VA_ARGS__)

enum { MAX_CELL_BITS = 30 };

static const ls_column *find_field(ls_scheduled *system, ls_types *types, const ls_term *term,
                                   int64_t offset, ls_indexed_field *field) {
    const ls_layout *layout = ls_types_resolve(types, term->type, NULL);
    ls_grant(system, layout->id, LS_READS_ROWS);
    for (uint32_t i = 0; i < layout->column_count; i++)
        if (layout->columns[i].native_offset == offset &&
            layout->columns[i].member->shape == LS_SHAPE_SINGLE) {
            *field = (ls_indexed_field){layout->id, i};
            return &layout->columns[i];
        }
    return NULL;
}

// How many columns a `carry` term copies, or 0. A nested struct starts where its first field does,
// so the offset alone would take it for a scalar.
static uint32_t carried_columns(const ls_term *term) {
    for (uint32_t i = 0; i < term->type->field_count; i++) {
        const ls_field *field = &term->type->fields[i];
        if (field->offset != term->first || field->shape != LS_SHAPE_SINGLE)
            continue;
        if (field->kind != LS_KIND_STRUCT)
            return 1;
        return LS_IS_TYPE(field->nested, ls_vec2) ? 2 : 0;
    }
    return 0;
}

static bool is_coordinate(const ls_column *column) {
    return column && (column->member->kind == LS_KIND_I32 || column->member->kind == LS_KIND_FIXED);
}

bool ls_indexer_init(ls_scheduled *system, ls_types *types, ls_error *error) {
    ls_indexer *indexer = system->indexer = LS_NEW(ls_indexer);
    uint32_t places = 0, carried = 0;
    ls_kind kinds[LS_GRID_MAX_COLUMNS];
    int64_t cell = 0, coarse = 0, period = 0;
    for (uint32_t i = 0; i < system->system->term_count; i++) {
        const ls_term *term = &system->system->terms[i];
        cell = term->kind == LS_TERM_CELL ? term->first : cell;
        coarse = term->kind == LS_TERM_COARSE ? term->first : coarse;
        period = term->kind == LS_TERM_SORT_ROWS ? term->first : period;
        places += term->kind == LS_TERM_PLACE;
        if (term->kind == LS_TERM_PLACE &&
            !(is_coordinate(find_field(system, types, term, term->first, &indexer->fields[0])) &&
              is_coordinate(find_field(system, types, term, term->second, &indexer->fields[1]))))
            return REFUSE("its `place` must be two i32 or fixed-point fields of `%s`",
                          term->type->name);
        if (term->kind != LS_TERM_CARRY)
            continue;
        uint32_t count = carried_columns(term);
        for (uint32_t part = 0; part == 0 || part < count; part++) {
            const ls_column *column =
                find_field(system, types, term, term->first + part * (int64_t)sizeof(ls_fixed),
                           &indexer->fields[2 + carried]);
            if (!column || !count)
                return REFUSE("it can carry only a single scalar or vec2 field of `%s`",
                              term->type->name);
            kinds[carried++] = column->member->kind;
        }
    }
    if (places != 1)
        return REFUSE("an index needs one `place` term");
    if (cell < 1 || cell > INT64_C(1) << MAX_CELL_BITS)
        return REFUSE("an index needs a `cell` from 1 to 2^%d", MAX_CELL_BITS);
    uint32_t cell_bits = 0;
    while (INT64_C(1) << cell_bits < cell)
        cell_bits++;
    if (coarse < 0 || coarse > cell_bits)
        return REFUSE("its `coarse` must be from 0 to the cell's %u bits", cell_bits);
    if (period < 0 || period > UINT32_MAX)
        return REFUSE("its `sort_rows` must be a number of ticks");
    indexer->sort_period = (uint32_t)period;
    system->exclusive = period != 0;
    ls_grid_init(&indexer->grid, cell_bits, (uint32_t)coarse, kinds, carried);
    return true;
}

void ls_indexer_free(ls_indexer *indexer) {
    if (!indexer)
        return;
    ls_grid_free(&indexer->grid);
    ls_free(indexer->blocks);
    ls_free(indexer->entities);
    ls_buffer_free(&indexer->order);
    ls_buffer_free(&indexer->spare);
    ls_free(indexer);
}

static void add_blocks(ls_world *world, ls_scheduled *system, const ls_visit *visit,
                       uint32_t *block_count) {
    ls_indexer *indexer = system->indexer;
    const ls_table *table = visit->table;
    void **columns = ls_arena_take(&world->plans, indexer->grid.column_count * sizeof *columns);
    for (uint32_t i = 0; i < indexer->grid.column_count; i++)
        columns[i] =
            table->columns[ls_table_find_component(table, indexer->fields[i].type)->first_column +
                           indexer->fields[i].column];
    // Enough for any pattern of enabled bits, so that switching them never allocates.
    LS_RESERVE(indexer->blocks, indexer->block_capacity,
               *block_count + ls_divide_up(table->rows, visit->masked ? 2 : LS_GRID_BLOCK_POINTS));
    for (uint32_t first = 0; first < table->rows; first += LS_GRID_BLOCK_POINTS) {
        uint32_t row = first, end = ls_min_u32(first + LS_GRID_BLOCK_POINTS, table->rows);
        for (uint32_t count;
             (count = ls_visit_next_run(&system->rows.filter, visit, NULL, &row, end));
             row += count)
            indexer->blocks[(*block_count)++] =
                (ls_grid_block){.columns = columns,
                                .first = row,
                                .count = count,
                                .member = indexer->member_count + row};
    }
}

// The index is read to the end of the tick, past playbacks that move rows.
static void copy_ids(const ls_scheduled *system) {
    ls_indexer *indexer = system->indexer;
    LS_RESERVE(indexer->entities, indexer->entity_capacity, indexer->member_count);
    indexer->grid.index.entities = indexer->entities;
    for (uint32_t i = 0; i < system->rows.visit_count; i++) {
        const ls_table *table = system->rows.visits[i].table;
        if (table->rows)
            memcpy(indexer->entities + indexer->first_members[table->number], ls_table_ids(table),
                   table->rows * sizeof(ls_entity));
    }
}

void ls_indexer_run(ls_world *world, ls_scheduled *system) {
    uint64_t begin = ls_span_begin(world);
    ls_indexer *indexer = system->indexer;
    ls_cached_query_refresh(&system->rows, &world->store);
    indexer->first_members =
        ls_arena_take(&world->plans, world->store.table_count * sizeof(uint32_t));
    indexer->member_count = 0;
    uint32_t block_count = 0;
    for (uint32_t i = 0; i < system->rows.visit_count; i++) {
        const ls_visit *visit = &system->rows.visits[i];
        indexer->first_members[visit->table->number] = indexer->member_count;
        if (visit->table->rows)
            add_blocks(world, system, visit, &block_count);
        indexer->member_count += visit->table->rows;
    }
    ls_grid_build(&indexer->grid, indexer->blocks, block_count,
                  ls_executor_for(world, indexer->member_count), world->simd);
    if (indexer->sort_period && (world->tick - 1) % indexer->sort_period == 0 && !world->substep &&
        indexer->grid.index.count)
        ls_indexer_sort_rows(world, system);
    if (indexer->searched)
        copy_ids(system);
    ls_span_end(world, system->name, 0, begin);
}
