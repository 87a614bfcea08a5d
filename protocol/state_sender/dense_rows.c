#include "state_sender/dense_rows.h"

#include "base/memory.h"

void ls_dense_rows_free(ls_dense_rows *rows) {
    ls_row_map_free(&rows->map);
    ls_free(rows->pages);
    ls_free(rows->entities);
}

void ls_dense_rows_release(ls_dense_rows *rows, const ls_sender *sender) {
    for (uint32_t p = 0; p < rows->page_count; p++) {
        ls_dense_page *page = &rows->pages[p];
        uint64_t freed = page->taken & ~page->present;
        if (freed)
            freed &= ~ls_sender_held_rows(sender, LS_FIRST_DENSE_PAGE + p);
        page->taken &= ~freed;
        while (freed) {
            uint32_t row = p * LS_PAGE_ROWS + ls_take_row(&freed);
            ls_row_map_remove(&rows->map, ls_entity_index(rows->entities[row]), row);
        }
    }
    while (rows->page_count && !rows->pages[rows->page_count - 1].taken)
        rows->page_count--;
}

// The lowest free row on `page` or after it.
static uint32_t take_row(ls_dense_rows *rows, uint32_t page) {
    while (page < rows->page_count && rows->pages[page].taken == LS_ALL_ROWS)
        page++;
    if (page == rows->page_count) {
        LS_RESERVE(rows->pages, rows->page_capacity, page + 1);
        LS_RESERVE(rows->entities, rows->entity_capacity, (size_t)(page + 1) * LS_PAGE_ROWS);
        rows->pages[rows->page_count++] = (ls_dense_page){0};
    }
    uint64_t free_rows = ~rows->pages[page].taken;
    uint32_t row = ls_take_row(&free_rows);
    rows->pages[page].taken |= ls_row_bit(row);
    return page * LS_PAGE_ROWS + row;
}

static void choose(ls_dense_rows *rows, const ls_member_row *member) {
    rows->entities[member->row] = member->found->entity;
    rows->pages[member->row / LS_PAGE_ROWS].chosen |= ls_row_bit(member->row % LS_PAGE_ROWS);
}

static bool is_alive(const ls_frame *frame, ls_entity entity) {
    return ls_entity_index(entity) < frame->slot_count &&
           ls_frame_u32(frame, frame->generations, ls_entity_index(entity)) ==
               ls_entity_generation(entity);
}

void ls_dense_rows_assign(ls_dense_rows *rows, ls_member_row *members, uint32_t count,
                          const ls_frame *frame, ls_sender *sender, ls_arena *arena) {
    uint64_t *entering = ls_arena_take(arena, count * sizeof *entering);
    uint32_t entering_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (members[i].row == LS_NO_ROW)
            entering[entering_count++] = (uint64_t)members[i].rank << 32 | i;
        else
            choose(rows, &members[i]);
    qsort(entering, entering_count, sizeof *entering, ls_compare_keys);
    for (uint32_t i = 0, row = 0; i < entering_count; i++) {
        ls_member_row *member = &members[(uint32_t)entering[i]];
        member->row = row = take_row(rows, row / LS_PAGE_ROWS);
        ls_row_map_put(&rows->map, ls_entity_index(member->found->entity), row);
        choose(rows, member);
    }
    for (uint32_t p = 0; p < rows->page_count; p++) {
        ls_dense_page *page = &rows->pages[p];
        uint64_t left = 0;
        for (uint64_t gone = page->present & ~page->chosen; gone;) {
            uint32_t row = ls_take_row(&gone);
            left |= (uint64_t)is_alive(frame, rows->entities[p * LS_PAGE_ROWS + row]) << row;
        }
        if (left)
            ls_sender_mark_left(sender, LS_FIRST_DENSE_PAGE + p, left);
        page->present = page->chosen;
        page->chosen = 0;
    }
}

// ---- The frame.

enum { COPIED_ROWS = 1024, PREFETCH_EVERY = 8 };

// The members that lie in one table.
typedef struct table_rows {
    const ls_frame *frame;
    uint32_t *rows, count;
    ls_arena *arena;
} table_rows;

static void store_u64(const ls_frame *frame, uint64_t *to, uint64_t value) {
    if (frame->packed)
        ls_store_le(to, value, sizeof value);
    else
        *to = value;
}

// Inlined with the usual sizes as constants.
LS_INLINE void copy_values(const table_rows *table, uint8_t *to, const uint8_t *from, size_t size) {
    const uint32_t *rows = table->rows;
    size_t count = table->count;
    // The rows come in short runs that lie far apart, which the CPU does not foresee.
    for (size_t first = 0; first < count; first += COPIED_ROWS) {
        size_t end = ls_min_size(first + COPIED_ROWS, count);
        for (size_t i = first; i < end; i += PREFETCH_EVERY)
            __builtin_prefetch(from + rows[i] * size);
        for (size_t i = first; i < end; i++)
            memcpy(to + i * size, from + rows[i] * size, size);
    }
}

static void copy_column(const table_rows *table, const ls_frame_component *from, uint32_t number,
                        void **columns) {
    if (columns[number])
        return;
    const ls_column *column = &from->layout->columns[number];
    size_t size = table->frame->packed ? column->size : column->native_size;
    uint8_t *to = columns[number] = ls_arena_take(table->arena, table->count * size);
    if (size == 4)
        copy_values(table, to, from->columns[number], 4);
    else if (size == 1)
        copy_values(table, to, from->columns[number], 1);
    else
        copy_values(table, to, from->columns[number], size);
}

static const void *copy_enabled(const table_rows *table, const ls_frame_component *from) {
    uint64_t *words = ls_arena_take(table->arena, (size_t)ls_divide_up(table->count, 64) * 8);
    for (uint32_t first = 0; first < table->count; first += 64) {
        uint64_t word = 0;
        for (uint32_t i = first; i < ls_min_u32(first + 64, table->count); i++)
            word |= (uint64_t)ls_frame_enabled(table->frame, from, table->rows[i]) << i % 64;
        store_u64(table->frame, &words[first / 64], word);
    }
    return words;
}

// A column that staging does not read stays NULL.
static ls_frame_component copy_component(const table_rows *table, const ls_frame_component *from,
                                         const ls_type_plan *plan) {
    void **columns =
        (void **)ls_arena_take_zeroed(table->arena, from->layout->column_count * sizeof(void *));
    ls_frame_component copy = {from->layout, columns, NULL};
    for (const ls_lane *lane = plan->lanes; lane && lane < plan->lanes + plan->lane_count; lane++)
        if (lane->use == LS_LANE_ENABLED)
            copy.enabled = copy_enabled(table, from);
        else
            copy_column(table, from, lane->column, columns);
    for (uint32_t a = 0; a < plan->access_count; a++)
        copy_column(table, from, plan->access[a].column, columns);
    return copy;
}

ls_frame ls_dense_rows_frame(const ls_dense_rows *rows, const ls_member_row *members,
                             uint32_t count, const ls_frame *frame, const ls_wire_layout *wire,
                             ls_arena *arena) {
    ls_frame_table *tables = ls_arena_take(arena, frame->table_count * sizeof *tables);
    uint64_t *ids = ls_arena_take(arena, count * sizeof *ids);
    uint32_t *table_row = ls_arena_take(arena, count * sizeof *table_row);
    ls_frame copy = *frame;
    copy.slot_count = rows->page_count * LS_PAGE_ROWS;
    copy.generations = copy.free_slots = NULL;
    copy.tables = tables;
    copy.table_count = copy.free_count = 0;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        uint32_t number = members[first].found->table;
        for (; end < count && members[end].found->table == number; end++) {
            uint64_t generation = ls_entity_generation(members[end].found->entity);
            store_u64(frame, &ids[end], generation << 32 | members[end].row);
            table_row[end] = members[end].found->row;
        }
        const ls_frame_table *from = &frame->tables[number];
        table_rows table = {frame, table_row + first, end - first, arena};
        ls_frame_component *components =
            ls_arena_take(arena, from->component_count * sizeof *components);
        for (uint32_t c = 0; c < from->component_count; c++)
            components[c] = copy_component(&table, &from->components[c],
                                           &wire->types[from->components[c].layout->id]);
        tables[copy.table_count++] =
            (ls_frame_table){table.count, from->component_count, ids + first, components};
    }
    return copy;
}
