// The ECS stores entities by archetype table, but pages list them by slot. Staging is the step
// between the two. It reads each table a column at a time, in blocks of rows that fit the cache,
// and writes every visible scalar as a quantised 32-bit lane. It notes the table and row of each
// slot, so that capture.c can gather a page's 64 slots. In the same pass it reads the owner and
// team-mask fields into the visibility sets: for each page, the rows that each seat owns and each
// team sees.
#include "state_sender/staging.h"

#include "base/cpu.h"
#include "base/memory.h"

#define BLOCK_ROWS 128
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
typedef struct row_block {
    uint32_t first, count;
    uint32_t slots[BLOCK_ROWS];
    bool fogged;
    uint64_t seen_by[TEAM_WORDS][BLOCK_ROWS];
} row_block;

// The packed values of one field in a block's rows.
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
                               const row_block *block, uint32_t column_number, uint32_t offset,
                               uint32_t *column_read) {
    const ls_column *column = &component->layout->columns[column_number];
    ls_staging *staging = stager->staging;
    bool is_plain = LS_LITTLE_ENDIAN && !(column->content & ~(uint32_t)LS_HAS_ENTITIES);
    if (stager->frame->packed || is_plain) {
        const uint8_t *values = component->columns[column_number];
        values += (size_t)block->first * column->size;
        return (field_values){values + (offset - column->offset), column->size};
    }
    if (*column_read != column_number) {
        LS_RESERVE(staging->columns, staging->column_capacity, (size_t)column->size * block->count);
        ls_frame_read_column(stager->frame, component, column_number, block->first, block->count,
                             staging->columns);
        *column_read = column_number;
    }
    return (field_values){staging->columns + (offset - column->offset), column->size};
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

static void stage_owners(const frame_stager *stager, const row_block *block, field_values from) {
    for (uint32_t i = 0; i < block->count; i++) {
        uint32_t seat = from.first[i * from.stride];
        if (seat < stager->visibility->seat_count)
            mark(stager, block->slots[i], 1 + seat);
    }
}

// An entity with several masks is seen by the teams that are in all of them.
static void stage_mask(const frame_stager *stager, row_block *block, field_values from,
                       uint32_t size) {
    for (uint32_t word = 0; word < stager->team_words; word++) {
        size_t start = (size_t)word * 8, bytes = size > start ? ls_min_size(size - start, 8) : 0;
        for (uint32_t i = 0; i < block->count; i++) {
            uint64_t mask = 0;
            for (size_t byte = 0; byte < bytes; byte++)
                mask |= (uint64_t)from.first[i * from.stride + start + byte] << byte * 8;
            block->seen_by[word][i] =
                mask & (block->fogged ? block->seen_by[word][i] : stager->seated_teams[word]);
        }
    }
    block->fogged = true;
}

static void stage_component(const frame_stager *stager, const ls_frame_component *component,
                            row_block *block, const ls_staged_table *table) {
    const ls_type_plan *plan = &stager->wire->types[component->layout->id];
    uint32_t column_read = UINT32_MAX;
    for (uint32_t l = 0; l < plan->lane_count; l++) {
        const ls_lane *lane = &plan->lanes[l];
        size_t stride = table->stride;
        uint32_t *to =
            table->lanes + block->first * stride + table->lane_of_type[component->layout->id] + l;
        if (lane->use == LS_LANE_ENABLED) {
            for (uint32_t i = 0; i < block->count; i++)
                to[i * stride] = ls_frame_enabled(stager->frame, component, block->first + i);
            continue;
        }
        field_values from =
            read_field(stager, component, block, lane->column, lane->offset, &column_read);
        stage_lane(lane, from, to, stride, block->count);
    }
    for (uint32_t a = 0; a < plan->access_count; a++) {
        const ls_access_field *field = &plan->access[a];
        field_values from =
            read_field(stager, component, block, field->column, field->offset, &column_read);
        if (field->is_owner)
            stage_owners(stager, block, from);
        else
            stage_mask(stager, block, from, field->size);
    }
}

static void stage_block(const frame_stager *stager, uint32_t table_number, row_block *block) {
    ls_staging *staging = stager->staging;
    const ls_frame_table *source = &stager->frame->tables[table_number];
    const ls_staged_table *table = &staging->tables[table_number];
    for (uint32_t i = 0; i < block->count; i++) {
        uint32_t row = block->first + i;
        ls_entity entity = ls_frame_u64(stager->frame, source->entities, row);
        uint32_t slot = block->slots[i] = ls_entity_index(entity);
        LS_ASSERT(slot < stager->frame->slot_count);
        staging->places[slot] = (ls_place){table_number, row};
        staging->present[slot / LS_PAGE_ROWS] |= ls_row_bit(slot % LS_PAGE_ROWS);
        table->lanes[(size_t)row * table->stride] = ls_entity_generation(entity);
    }
    block->fogged = false;
    for (uint32_t c = 0; c < source->component_count; c++)
        stage_component(stager, &source->components[c], block, table);
    for (uint32_t i = 0; stager->visibility->has_fog && i < block->count; i++) {
        if (!block->fogged)
            mark(stager, block->slots[i], 0);
        for (uint32_t word = 0; block->fogged && word < stager->team_words; word++)
            for (uint64_t teams = block->seen_by[word][i]; teams;)
                mark(stager, block->slots[i], stager->team_at[word * 64 + ls_take_row(&teams)]);
    }
}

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

static void reserve_memory(ls_staging *staging, ls_staging_stack *stack, const ls_wire_layout *wire,
                           const ls_frame *frame) {
    size_t place_words = frame->slot_count * (sizeof(ls_place) / sizeof(uint32_t));
    size_t words = place_words, type_count = wire->schema->type_count;
    for (uint32_t t = 0; t < frame->table_count; t++)
        words +=
            type_count + (size_t)frame->tables[t].rows * stride_of(wire, &frame->tables[t], NULL);
    staging->page_count = ls_divide_up(frame->slot_count, LS_PAGE_ROWS);
    LS_RESERVE(staging->tables, staging->table_capacity, frame->table_count);
    LS_RESERVE(staging->present, staging->present_capacity, staging->page_count + 1);
    memset(staging->present, 0, staging->page_count * sizeof *staging->present);
    uint32_t *next = stack->words;
    if (words > LS_COUNT_OF(stack->words)) {
        LS_RESERVE(staging->words, staging->word_capacity, words);
        next = staging->words;
    }
    staging->places = (ls_place *)next;
    next += place_words;
    for (uint32_t t = 0; t < frame->table_count; t++) {
        uint32_t stride = stride_of(wire, &frame->tables[t], next);
        staging->tables[t] = (ls_staged_table){next + type_count, stride, next, 0};
        next += type_count + (size_t)frame->tables[t].rows * stride;
    }
}

LS_INLINE void ls_stage_frame_inline(ls_staging *staging, ls_staging_stack *stack,
                                     const ls_wire_layout *wire, const ls_frame *frame,
                                     ls_visibility *visibility) {
    frame_stager stager = {
        .staging = staging, .wire = wire, .frame = frame, .visibility = visibility};
    reserve_memory(staging, stack, wire, frame);
    start_visibility(&stager);
    row_block block;
    for (uint32_t t = 0; t < frame->table_count; t++) {
        uint32_t rows = staging->tables[t].stride ? frame->tables[t].rows : 0;
        for (block.first = 0; block.first < rows; block.first += block.count) {
            block.count = ls_min_u32(rows - block.first, BLOCK_ROWS);
            stage_block(&stager, t, &block);
        }
    }
}

LS_AVX2_DISPATCH_VOID(ls_stage_frame,
                      (ls_staging * staging, ls_staging_stack *stack, const ls_wire_layout *wire,
                       const ls_frame *frame, ls_visibility *visibility),
                      (staging, stack, wire, frame, visibility));

void ls_staging_free(ls_staging *staging) {
    ls_free(staging->tables);
    ls_free(staging->present);
    ls_free(staging->words);
    ls_free(staging->columns);
}
