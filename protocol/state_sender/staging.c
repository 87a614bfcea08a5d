// The ECS stores entities by archetype table, but pages list them by slot. Staging is the step
// between the two. It reads each table a column at a time, in runs of rows that fit the cache,
// and writes every visible scalar as a quantised 32-bit lane. It notes the table and row of each
// slot, so that capture.c can gather a page's 64 slots. In the same pass it reads the owner and
// team-mask fields into the visibility sets: for each page, the rows that each seat owns and each
// team sees.
//
// A large frame is staged by blocks, in parallel, and a block whose hashes have not changed keeps
// its lanes. The sets by page would be written by every block, so one task makes them all.
#include "state_sender/staging.h"

#include "base/cpu.h"
#include "base/memory.h"
#include "base/tasks.h"
#include <lockstep/random.h>

#define RUN_ROWS 128
#define LEAST_SLOTS_BY_BLOCKS (4 * LS_BLOCK_ROWS)
#define TEAM_COUNT 256
#define TEAM_WORDS (TEAM_COUNT / 64)

typedef struct frame_stager {
    ls_staging *staging;
    const ls_wire_layout *wire;
    const ls_frame *frame;
    ls_visibility *visibility;
    uint64_t seated_teams[TEAM_WORDS];
    uint32_t team_words; // Those of `seated_teams` that matter.
    uint16_t team_at[TEAM_COUNT];
} frame_stager;

// Rows that are converted together, so that their lanes stay in the cache.
typedef struct row_run {
    uint32_t first, count;
    uint32_t slots[RUN_ROWS];
    ls_buffer *columns; // Scratch.
    bool fogged;
    uint64_t seen_by[TEAM_WORDS][RUN_ROWS];
} row_run;

// The packed values of one field in a run's rows.
typedef struct field_values {
    const uint8_t *first;
    size_t stride;
} field_values;

static void start_visibility(frame_stager *stager) {
    const ls_frame *frame = stager->frame;
    ls_visibility *visibility = stager->visibility;
    *visibility = (ls_visibility){.seat_count = frame->seat_count, .stride = 1 + frame->seat_count};
    if (!stager->wire->has_access)
        return;
    visibility->has_fog = stager->wire->has_fog;
    for (uint32_t seat = 0; seat < frame->seat_count; seat++) {
        uint32_t team = frame->seats[seat].team;
        if (!stager->team_at[team])
            stager->team_at[team] = (uint16_t)visibility->stride++;
        visibility->team_at[seat] = stager->team_at[team];
        stager->seated_teams[team / 64] |= ls_row_bit(team % 64);
        stager->team_words = ls_max_u32(stager->team_words, team / 64 + 1);
    }
    visibility->rows =
        ls_allocate(stager->staging->page_count, visibility->stride * sizeof(uint64_t));
}

static field_values read_field(const frame_stager *stager, const ls_frame_component *component,
                               const row_run *run, uint32_t column_number, uint32_t offset,
                               uint32_t *column_read) {
    const ls_column *column = &component->layout->columns[column_number];
    bool is_plain = LS_LITTLE_ENDIAN && !(column->content & ~(uint32_t)LS_HAS_ENTITIES);
    if (stager->frame->packed || is_plain) {
        const uint8_t *values = component->columns[column_number];
        values += (size_t)run->first * column->size;
        return (field_values){values + (offset - column->offset), column->size};
    }
    if (*column_read != column_number) {
        run->columns->size = 0;
        ls_frame_read_column(stager->frame, component, column_number, run->first, run->count,
                             ls_buffer_extend(run->columns, (size_t)column->size * run->count));
        *column_read = column_number;
    }
    return (field_values){run->columns->data + (offset - column->offset), column->size};
}

// Inlined with a constant size, for steps that are powers of two. A shift of the sign-extended
// value rounds down, and leaves the right low 32 bits.
LS_INLINE void shift_lane(field_values from, size_t size, bool is_signed, uint32_t shift,
                          uint32_t *to, size_t stride, uint32_t count) {
    uint64_t sign = (uint64_t)is_signed << (size * 8 - 1);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t value = (ls_load_le(from.first + i * from.stride, size) ^ sign) - sign;
        to[i * stride] = (uint32_t)(value >> shift);
    }
}

static void stage_lane(const ls_lane *lane, field_values from, uint32_t *to, size_t stride,
                       uint32_t count) {
    uint32_t size = ls_kind_size(lane->kind),
             shift = (uint32_t)__builtin_ctzll((uint64_t)lane->step);
    bool is_signed = ls_kind_is_signed(lane->kind);
    bool shifts = shift < size * 8 && lane->step >> shift == 1;
    if (shifts && size == 4) {
        shift_lane(from, 4, is_signed, shift, to, stride, count);
    } else if (shifts && size == 2) {
        shift_lane(from, 2, is_signed, shift, to, stride, count);
    } else if (shifts && size == 1) {
        shift_lane(from, 1, is_signed, shift, to, stride, count);
    } else if (lane->step == 1) {
        from.first += lane->use == LS_LANE_HIGH_HALF ? 4 : 0;
        shift_lane(from, 4, false, 0, to, stride, count);
    } else {
        for (uint32_t i = 0; i < count; i++) {
            int64_t value = ls_scalar_load(lane->kind, from.first + i * from.stride);
            value = ls_quantise(lane->kind, value, lane->step);
            to[i * stride] = (uint32_t)((uint64_t)value >> (lane->use == LS_LANE_SCALAR ? 0 : 32));
        }
    }
}

static void mark(const frame_stager *stager, uint32_t slot, uint32_t set) {
    ls_visibility *visibility = stager->visibility;
    visibility->rows[(size_t)(slot / LS_PAGE_ROWS) * visibility->stride + set] |=
        ls_row_bit(slot % LS_PAGE_ROWS);
}

static void stage_owners(const frame_stager *stager, const row_run *run, field_values from) {
    for (uint32_t i = 0; i < run->count; i++) {
        uint32_t seat = from.first[i * from.stride];
        if (seat < stager->visibility->seat_count)
            mark(stager, run->slots[i], 1 + seat);
    }
}

// An entity with several masks is seen by the teams that are in all of them.
static void stage_mask(const frame_stager *stager, row_run *run, field_values from, uint32_t size) {
    for (uint32_t word = 0; word < stager->team_words; word++) {
        size_t start = (size_t)word * 8, bytes = size > start ? ls_min_size(size - start, 8) : 0;
        for (uint32_t i = 0; i < run->count; i++) {
            uint64_t mask = 0;
            for (size_t byte = 0; byte < bytes; byte++)
                mask |= (uint64_t)from.first[i * from.stride + start + byte] << byte * 8;
            run->seen_by[word][i] =
                mask & (run->fogged ? run->seen_by[word][i] : stager->seated_teams[word]);
        }
    }
    run->fogged = true;
}

static void stage_component(const frame_stager *stager, const ls_frame_component *component,
                            const row_run *run, const ls_staged_table *table) {
    const ls_type_plan *plan = &stager->wire->types[component->layout->id];
    uint32_t column_read = UINT32_MAX;
    for (uint32_t l = 0; l < plan->lane_count; l++) {
        const ls_lane *lane = &plan->lanes[l];
        size_t stride = table->stride;
        uint32_t *to =
            table->lanes + run->first * stride + table->lane_of_type[component->layout->id] + l;
        if (lane->use == LS_LANE_ENABLED) {
            for (uint32_t i = 0; i < run->count; i++)
                to[i * stride] = ls_frame_enabled(stager->frame, component, run->first + i);
            continue;
        }
        field_values from =
            read_field(stager, component, run, lane->column, lane->offset, &column_read);
        stage_lane(lane, from, to, stride, run->count);
    }
}

static void stage_access(const frame_stager *stager, const ls_frame_component *component,
                         row_run *run) {
    const ls_type_plan *plan = &stager->wire->types[component->layout->id];
    uint32_t column_read = UINT32_MAX;
    for (uint32_t a = 0; a < plan->access_count; a++) {
        const ls_access_field *field = &plan->access[a];
        field_values from =
            read_field(stager, component, run, field->column, field->offset, &column_read);
        if (field->is_owner)
            stage_owners(stager, run, from);
        else
            stage_mask(stager, run, from, field->size);
    }
}

static void stage_values(const frame_stager *stager, uint32_t table_number, const row_run *run) {
    ls_staging *staging = stager->staging;
    const ls_frame_table *source = &stager->frame->tables[table_number];
    const ls_staged_table table = staging->tables[table_number];
    ls_place *places = staging->places;
    for (uint32_t i = 0, count = run->count, row = run->first; i < count; i++, row++) {
        places[run->slots[i]] = (ls_place){table_number, row};
        table.lanes[(size_t)row * table.stride] =
            ls_entity_generation(ls_frame_u64(stager->frame, source->entities, row));
    }
    for (uint32_t c = 0; c < source->component_count; c++)
        stage_component(stager, &source->components[c], run, &table);
    for (uint32_t i = 0; staging->block_count && i < run->count; i++) {
        atomic_bool *changed = &staging->changed[run->slots[i] / LS_PAGE_ROWS];
        // Reading first keeps the cache line shared between the workers.
        if (!atomic_load_explicit(changed, memory_order_relaxed))
            atomic_store_explicit(changed, true, memory_order_relaxed);
    }
}

static void stage_sets(const frame_stager *stager, const ls_frame_table *source, row_run *run) {
    uint64_t *present = stager->staging->present;
    for (uint32_t i = 0; i < run->count; i++)
        present[run->slots[i] / LS_PAGE_ROWS] |= ls_row_bit(run->slots[i] % LS_PAGE_ROWS);
    run->fogged = false;
    for (uint32_t c = 0; stager->wire->has_access && c < source->component_count; c++)
        stage_access(stager, &source->components[c], run);
    for (uint32_t i = 0; stager->visibility->has_fog && i < run->count; i++) {
        if (!run->fogged)
            mark(stager, run->slots[i], 0);
        for (uint32_t word = 0; run->fogged && word < stager->team_words; word++)
            for (uint64_t teams = run->seen_by[word][i]; teams;)
                mark(stager, run->slots[i], stager->team_at[word * 64 + ls_take_row(&teams)]);
    }
}

typedef enum staging_work { VALUES = 1, SETS = 2 } staging_work;

LS_INLINE void stage_rows_inline(const frame_stager *stager, uint32_t table, uint32_t first,
                                 uint32_t end, unsigned work, ls_buffer *columns) {
    const ls_frame *frame = stager->frame;
    const ls_frame_table *source = &frame->tables[table];
    row_run run;
    run.columns = columns;
    for (run.first = first; run.first < end; run.first += run.count) {
        run.count = ls_min_u32(end - run.first, RUN_ROWS);
        uint32_t highest = 0;
        for (size_t i = 0, count = run.count; i < count; i++) {
            run.slots[i] = ls_entity_index(ls_frame_u64(frame, source->entities, run.first + i));
            highest = ls_max_u32(highest, run.slots[i]);
        }
        LS_ASSERT(highest < frame->slot_count);
        if (work & VALUES)
            stage_values(stager, table, &run);
        if (work & SETS)
            stage_sets(stager, source, &run);
    }
}

static LS_AVX2_DISPATCH_VOID(stage_rows,
                             (const frame_stager *stager, uint32_t table, uint32_t first,
                              uint32_t end, unsigned work, ls_buffer *columns),
                             (stager, table, first, end, work, columns));

static void stage_tables(const frame_stager *stager, unsigned work) {
    for (uint32_t t = 0; t < stager->frame->table_count; t++)
        if (stager->staging->tables[t].stride)
            stage_rows(stager, t, 0, stager->frame->tables[t].rows, work,
                       &stager->staging->columns);
}

// ---- By blocks.

static void mix_column(const ls_frame_source *source, uint32_t table, uint16_t type,
                       uint32_t column, uint64_t *keys, uint32_t count) {
    size_t stride = 0;
    const uint64_t *hashes = ls_source_block_hashes(source, table, type, column, &stride);
    for (uint32_t block = 0; block < count; block++)
        keys[block] = hashes && keys[block]
                          ? ls_mix_in(ls_mix_in(keys[block], type), hashes[block * stride]) | 1
                          : 0;
}

// Appends the table's blocks to the list, over the `known` ones of the last frame.
static void list_blocks(const frame_stager *stager, const ls_frame_source *source, uint32_t table,
                        uint32_t known) {
    ls_staging *staging = stager->staging;
    const ls_frame_table *from = &stager->frame->tables[table];
    uint32_t count = ls_divide_up(from->rows, LS_BLOCK_ROWS);
    staging->columns.size = 0;
    uint64_t *keys = (uint64_t *)ls_buffer_extend(&staging->columns, count * sizeof *keys);
    uint64_t shape = ls_mix_in(table, (uint64_t)(staging->tables[table].lanes - staging->words));
    for (uint32_t c = 0; c < from->component_count; c++)
        shape = ls_mix_in(shape, from->components[c].layout->id);
    for (uint32_t block = 0; block < count; block++)
        keys[block] = ls_mix_in(shape, block) | 1;
    mix_column(source, table, LS_NO_TYPE, 0, keys, count);
    for (uint32_t c = 0; c < from->component_count; c++) {
        const ls_layout *layout = from->components[c].layout;
        const ls_type_plan *plan = &stager->wire->types[layout->id];
        for (uint32_t l = 0, last = UINT32_MAX; l < plan->lane_count; l++) {
            const ls_lane *lane = &plan->lanes[l];
            uint32_t column = lane->use == LS_LANE_ENABLED ? layout->column_count : lane->column;
            if (column != last)
                mix_column(source, table, layout->id, column, keys, count);
            last = column;
        }
    }
    LS_RESERVE(staging->blocks, staging->block_capacity, staging->block_count + count);
    for (uint32_t block = 0; block < count; block++, staging->block_count++) {
        ls_staged_block *at = &staging->blocks[staging->block_count];
        bool is_stale = !keys[block] || staging->block_count >= known || at->key != keys[block];
        *at = (ls_staged_block){keys[block], table, block * LS_BLOCK_ROWS, is_stale};
    }
}

// The first task makes the sets, and each of the others stages a block.
static void run_task(void *data, uint32_t task, uint32_t worker LS_UNUSED) {
    const frame_stager *stager = data;
    if (task == 0) {
        stage_tables(stager, SETS);
        return;
    }
    const ls_staged_block *block = &stager->staging->blocks[task - 1];
    uint32_t rows = stager->frame->tables[block->table].rows;
    ls_buffer columns = {0};
    if (block->is_stale)
        stage_rows(stager, block->table, block->first_row,
                   ls_min_u32(block->first_row + LS_BLOCK_ROWS, rows), VALUES, &columns);
    ls_buffer_free(&columns);
}

static void stage_by_blocks(frame_stager *stager, const ls_frame_source *source, uint32_t known) {
    ls_staging *staging = stager->staging;
    for (uint32_t t = 0; t < stager->frame->table_count; t++)
        if (staging->tables[t].stride)
            list_blocks(stager, source, t, known);
    LS_RESERVE(staging->changed, staging->changed_capacity, staging->page_count);
    LS_RESERVE(staging->last_present, staging->last_present_capacity, staging->page_count);
    for (uint32_t page = 0; page < staging->page_count; page++)
        atomic_init(&staging->changed[page], false);
    ls_run_tasks(source->executor, run_task, stager, 1 + staging->block_count);
    // An entity that has gone is in no block. A page that the last frame lacked is empty or marked.
    for (uint32_t page = 0; page < staging->page_count; page++) {
        if (!staging->present[page] || (!ls_staged_page_changed(staging, page) &&
                                        staging->present[page] != staging->last_present[page]))
            atomic_store_explicit(&staging->changed[page], true, memory_order_relaxed);
        staging->last_present[page] = staging->present[page];
    }
}

// ---- Memory.

// 0 for a table with no visible component.
static uint32_t stride_of(const ls_wire_layout *wire, const ls_frame_table *table,
                          uint32_t *lane_of_type) {
    uint32_t stride = 1;
    bool visible = false;
    for (uint32_t c = 0; c < table->component_count; c++) {
        uint32_t type = table->components[c].layout->id;
        if (lane_of_type)
            lane_of_type[type] = stride;
        stride += wire->types[type].lane_count;
        visible |= wire->types[type].visible;
    }
    return visible ? stride : 0;
}

// With `roomy`, a count is rounded up by at most an eighth, so that what follows it seldom moves.
static size_t capacity_for(uint32_t count, bool roomy) {
    return roomy && count > 8 ? ls_align_up(count, (size_t)1 << (28 - __builtin_clz(count)))
                              : count;
}

static size_t place_words(const ls_frame *frame, bool roomy) {
    return capacity_for(frame->slot_count, roomy) * (sizeof(ls_place) / sizeof(uint32_t));
}

static size_t count_words(const ls_wire_layout *wire, const ls_frame *frame, bool roomy) {
    size_t words = place_words(frame, roomy);
    for (uint32_t t = 0; t < frame->table_count; t++)
        words += wire->schema->type_count + capacity_for(frame->tables[t].rows, roomy) *
                                                stride_of(wire, &frame->tables[t], NULL);
    return words;
}

static void divide_words(const frame_stager *stager, uint32_t *next, bool roomy) {
    ls_staging *staging = stager->staging;
    const ls_frame *frame = stager->frame;
    size_t type_count = stager->wire->schema->type_count;
    staging->places = (ls_place *)next;
    next += place_words(frame, roomy);
    LS_RESERVE(staging->tables, staging->table_capacity, frame->table_count);
    for (uint32_t t = 0; t < frame->table_count; t++) {
        uint32_t stride = stride_of(stager->wire, &frame->tables[t], next);
        staging->tables[t] = (ls_staged_table){next + type_count, stride, next};
        next += type_count + capacity_for(frame->tables[t].rows, roomy) * stride;
    }
}

void ls_stage_frame(ls_staging *staging, ls_staging_stack *stack, const ls_wire_layout *wire,
                    const ls_frame_source *source, ls_visibility *visibility) {
    const ls_frame *frame = source->frame;
    frame_stager stager = {
        .staging = staging, .wire = wire, .frame = frame, .visibility = visibility};
    bool by_blocks =
        (source->executor || source->block_hashes) && frame->slot_count >= LEAST_SLOTS_BY_BLOCKS;
    size_t words = count_words(wire, frame, by_blocks);
    bool on_stack = !by_blocks && words <= LS_COUNT_OF(stack->words);
    uint32_t capacity = staging->word_capacity;
    if (!on_stack)
        LS_RESERVE(staging->words, staging->word_capacity, words);
    if (capacity != staging->word_capacity) // Pages read it in no order.
        ls_prefer_huge_pages(staging->words, words * sizeof(uint32_t));
    divide_words(&stager, on_stack ? stack->words : staging->words, by_blocks);
    staging->page_count = ls_divide_up(frame->slot_count, LS_PAGE_ROWS);
    LS_RESERVE(staging->present, staging->present_capacity, staging->page_count + 1);
    memset(staging->present, 0, staging->page_count * sizeof *staging->present);
    start_visibility(&stager);
    uint32_t known = staging->block_count;
    staging->block_count = 0;
    if (by_blocks)
        stage_by_blocks(&stager, source, known);
    else
        stage_tables(&stager, VALUES | SETS);
}

void ls_staging_free(ls_staging *staging) {
    ls_free(staging->tables);
    ls_free(staging->present);
    ls_free(staging->words);
    ls_buffer_free(&staging->columns);
    ls_free(staging->blocks);
    ls_free(staging->changed);
    ls_free(staging->last_present);
}
