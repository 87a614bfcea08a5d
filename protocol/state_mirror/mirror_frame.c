// Pages list entities by slot, and a frame lists them by their set of components. The first pass
// splits the rows of each page into groups that have the same components, and counts each table's
// rows. The second copies each page into those tables, a lane at a time. A component's column is
// one array that runs through all its tables, so a lane needs only one index for each value.
#include "state_mirror/mirror_frame.h"

#include "base/cpu.h"
#include "state_mirror/mirror_state.h"
#include <lockstep/world.h>
#include <stdlib.h>

_Static_assert(LS_MAX_ENTITIES == LS_FIRST_DENSE_PAGE * LS_PAGE_ROWS, "slots end at dense pages");

// Free slots beyond the view's highest, so that predicted spawns rarely get ids like the server's.
enum { SPARE_SLOTS = 64 };

typedef struct table_draft {
    struct table_draft *next;
    ls_frame_table table;
    uint32_t starts[]; // By type id: where its rows start in that component's arrays.
} table_draft;

// One component's values in all tables. After the last row is a spare one, for unwanted values.
typedef struct component_arrays {
    uint32_t rows;
    uint8_t *values;  // Column by column.
    uint8_t *enabled; // A byte for each row, where the component is enableable.
} component_arrays;

// The same 64 rows in every entity sheet, and where each goes.
typedef struct page_set {
    struct page_set *next;
    const table_draft *drafts[LS_PAGE_ROWS];
    uint32_t places[LS_PAGE_ROWS]; // In those tables.
    // The components that occur in it, by rising id, and the rows that have each.
    uint32_t type_count;
    uint16_t *types;
    uint64_t *having;
    ls_slice slices[]; // By sheet, without the rows that belong to another generation.
} page_set;

typedef struct frame_builder {
    const ls_mirror *mirror;
    ls_arena *arena;
    table_draft *drafts;
    page_set *pages;
    uint32_t table_count, slot_count;
    uint16_t types[LS_MAX_TYPES]; // The components that are sent.
    uint32_t type_count;
    component_arrays *arrays; // By type id.
    uint8_t *generations;
    uint64_t *taken_slots; // A bit for each.
} frame_builder;

// The rows that have all of some parts of a component.
static uint64_t rows_with(const ls_wire_layout *wire, const page_set *pages, const uint32_t *parts,
                          uint32_t count) {
    uint64_t rows = pages->slices[0].rows;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t sheet = wire->parts[parts[i]].sheet;
        rows &= ls_slice_part_rows(pages->slices[sheet], parts[i] - wire->sheets[sheet].first_part);
    }
    return rows;
}

static table_draft *find_draft(frame_builder *builder, const uint16_t *ids, uint32_t count) {
    for (table_draft *draft = builder->drafts; draft; draft = draft->next) {
        uint32_t same = 0;
        while (draft->table.component_count == count && same < count &&
               draft->table.components[same].layout->id == ids[same])
            same++;
        if (draft->table.component_count == count && same == count)
            return draft;
    }
    ls_frame_component *components = ls_arena_take(builder->arena, count * sizeof *components);
    const ls_schema *schema = builder->mirror->wire.schema;
    table_draft *draft =
        ls_arena_take(builder->arena, sizeof *draft + schema->type_count * sizeof *draft->starts);
    draft->next = builder->drafts;
    draft->table = (ls_frame_table){.component_count = count, .components = components};
    for (uint32_t i = 0; i < count; i++)
        components[i] = (ls_frame_component){.layout = &schema->types[ids[i]]};
    builder->table_count++;
    return builder->drafts = draft;
}

static void group_rows(frame_builder *builder, page_set *pages) {
    const ls_wire_layout *wire = &builder->mirror->wire;
    uint16_t *types = pages->types, ids[LS_MAX_TYPES];
    uint64_t *having = pages->having;
    uint32_t type_count = 0;
    for (uint32_t i = 0; i < builder->type_count; i++) {
        const ls_type_plan *plan = &wire->types[types[type_count] = builder->types[i]];
        having[type_count] = rows_with(wire, pages, plan->parts, plan->public_parts);
        type_count += having[type_count] != 0;
    }
    pages->type_count = type_count;
    for (uint64_t left = pages->slices[0].rows; left;) {
        uint64_t first = left & (0 - left), rows = left;
        uint32_t count = 0;
        for (uint32_t i = 0; i < type_count; i++) {
            rows &= having[i] & first ? having[i] : ~having[i];
            if (having[i] & first)
                ids[count++] = types[i];
        }
        table_draft *draft = find_draft(builder, ids, count);
        left &= ~rows;
        uint32_t place = draft->table.rows;
        while (rows) {
            uint32_t row = ls_take_row(&rows);
            pages->drafts[row] = draft;
            pages->places[row] = place++;
        }
        draft->table.rows = place;
    }
}

// The rows of a page of sheet 0 that are in view, each with a slot of its own.
static ls_slice rows_in_view(frame_builder *builder, ls_page *page) {
    const ls_row_map *dense = builder->mirror->dense;
    if (page->number < LS_FIRST_DENSE_PAGE) {
        if (!dense->count)
            builder->slot_count = (page->number + 1) * LS_PAGE_ROWS;
        return ls_slice_of(page, dense->count ? 0 : LS_ALL_ROWS);
    }
    ls_slice slice = {page, 0};
    for (uint64_t rows = page->parts[0].rows; rows;) {
        uint32_t row = ls_take_row(&rows), slot = ls_entity_index(ls_page_entity(page, row));
        if (ls_row_map_get(dense, slot) == page->number * LS_PAGE_ROWS + row)
            slice.rows |= ls_row_bit(row);
        builder->slot_count = ls_max_u32(builder->slot_count, slot + 1);
    }
    return slice;
}

static page_set *add_page_set(frame_builder *builder) {
    size_t sheets = builder->mirror->wire.entity_sheet_count, types = builder->type_count;
    page_set *pages =
        ls_arena_take(builder->arena, sizeof *pages + sheets * sizeof *pages->slices +
                                          types * (sizeof *pages->having + sizeof *pages->types));
    pages->next = builder->pages;
    memset(pages->slices, 0, sheets * sizeof *pages->slices);
    pages->having = (uint64_t *)(pages->slices + sheets);
    pages->types = (uint16_t *)(pages->having + types);
    return builder->pages = pages;
}

static bool group_all_rows(frame_builder *builder, ls_error *error) {
    const ls_mirror *mirror = builder->mirror;
    for (uint32_t type = 0; type < mirror->wire.schema->type_count; type++)
        if (mirror->wire.types[type].part_count)
            builder->types[builder->type_count++] = (uint16_t)type;
    for (uint32_t at = 0; at < mirror->history_count; at++) {
        ls_page *first = mirror->histories[at].history->now;
        if (first->sheet->number || !first->parts[0].rows)
            continue;
        if (builder->table_count > LS_MAX_TABLES)
            return LS_FAIL(error, LS_ERROR_LIMIT, "the view has more than a world can hold");
        page_set *pages = add_page_set(builder);
        pages->slices[0] = rows_in_view(builder, first);
        for (uint32_t next = at + 1;
             next < mirror->history_count && mirror->histories[next].key >> 32 == first->number;
             next++) {
            ls_slice slice = ls_slice_of(mirror->histories[next].history->now, LS_ALL_ROWS);
            slice.rows = ls_slice_common_rows(pages->slices[0], slice);
            pages->slices[slice.page->sheet->number] = slice;
        }
        group_rows(builder, pages);
    }
    return true;
}

static uint8_t *column_of(const component_arrays *arrays, const ls_column *column) {
    return arrays->values + ((size_t)arrays->rows + 1) * column->offset;
}

// What a view does not have stays zero.
static void allocate_arrays(frame_builder *builder) {
    const ls_schema *schema = builder->mirror->wire.schema;
    builder->arrays =
        ls_arena_take_zeroed(builder->arena, schema->type_count * sizeof *builder->arrays);
    for (table_draft *draft = builder->drafts; draft; draft = draft->next) {
        draft->table.entities = ls_arena_take(builder->arena, (size_t)draft->table.rows * 8);
        for (uint32_t i = 0; i < draft->table.component_count; i++) {
            uint16_t type = draft->table.components[i].layout->id;
            draft->starts[type] = builder->arrays[type].rows;
            builder->arrays[type].rows += draft->table.rows;
        }
    }
    for (uint32_t i = 0; i < builder->type_count; i++) {
        const ls_layout *layout = &schema->types[builder->types[i]];
        component_arrays *arrays = &builder->arrays[layout->id];
        size_t rows = (size_t)arrays->rows + 1;
        if (arrays->rows)
            arrays->values = ls_arena_take_zeroed(builder->arena, rows * layout->size);
        if (arrays->rows && layout->flags & LS_ENABLEABLE)
            arrays->enabled = ls_arena_take_zeroed(builder->arena, rows);
    }
}

// One lane of a part, and the row of its column that each value goes to.
typedef struct lane_copy {
    const uint32_t *values, *rows;
    uint32_t count;
} lane_copy;

LS_INLINE void copy_scalars(lane_copy from, ls_lane lane, size_t size, uint8_t *first,
                            size_t stride) {
    for (size_t i = 0; i < from.count; i++)
        ls_store_lane(&lane, size, from.values[i], first + from.rows[i] * stride);
}

// With a constant size and stride, each store is one instruction.
LS_INLINE void copy_sized(lane_copy from, ls_lane lane, size_t size, uint8_t *first,
                          size_t stride) {
    if (stride == size)
        copy_scalars(from, lane, size, first, size);
    else
        copy_scalars(from, lane, size, first, stride);
}

LS_INLINE void copy_lane(lane_copy from, ls_lane lane, const ls_layout *layout,
                         const component_arrays *arrays) {
    if (lane.use == LS_LANE_ENABLED) {
        for (uint32_t i = 0; i < from.count; i++)
            arrays->enabled[from.rows[i]] = from.values[i] != 0;
        return;
    }
    const ls_column *column = &layout->columns[lane.column];
    uint8_t *first = column_of(arrays, column) + (lane.offset - column->offset);
    uint32_t size = ls_kind_size(lane.kind);
    if (size == 1)
        copy_sized(from, lane, 1, first, column->size);
    else if (size == 2)
        copy_sized(from, lane, 2, first, column->size);
    else if (size == 4)
        copy_sized(from, lane, 4, first, column->size);
    else
        copy_sized(from, lane, 8, first, column->size);
}

LS_INLINE void copy_component(const frame_builder *builder, const page_set *pages, uint16_t type,
                              uint64_t wanted) {
    const ls_wire_layout *wire = &builder->mirror->wire;
    const ls_type_plan *plan = &wire->types[type];
    const component_arrays *arrays = &builder->arrays[type];
    for (uint32_t p = 0; p < plan->part_count; p++) {
        const ls_sheet_part *part = &wire->parts[plan->parts[p]];
        if (p == plan->public_parts)
            wanted = rows_with(wire, pages, plan->parts, plan->part_count);
        if (!wanted || !part->lane_count)
            continue;
        const ls_page *page = pages->slices[part->sheet].page;
        uint32_t number = plan->parts[p] - page->sheet->first_part, rows[LS_PAGE_ROWS], count = 0;
        for (uint64_t left = page->parts[number].rows; left;) {
            uint32_t row = ls_take_row(&left);
            rows[count++] = LS_LIKELY(wanted >> row & 1)
                                ? pages->drafts[row]->starts[type] + pages->places[row]
                                : arrays->rows;
        }
        for (uint32_t lane = 0; lane < part->lane_count; lane++)
            copy_lane((lane_copy){ls_page_lane(page, number, lane), rows, count},
                      plan->lanes[part->first_lane + lane], &wire->schema->types[type], arrays);
    }
}

static bool copy_ids(const frame_builder *builder, const page_set *pages, ls_error *error) {
    const ls_page *page = pages->slices[0].page;
    const uint32_t *values = ls_page_lane(page, 0, 0);
    const uint32_t *slots = page->number >= LS_FIRST_DENSE_PAGE ? ls_page_lane(page, 0, 1) : NULL;
    uint32_t first_slot = page->number * LS_PAGE_ROWS;
    uint64_t wanted = pages->slices[0].rows;
    uint8_t *generations = builder->generations;
    if (!slots && wanted)
        builder->taken_slots[page->number] = wanted;
    size_t rank = 0;
    for (uint64_t left = page->parts[0].rows; left; rank++) {
        uint32_t row = ls_take_row(&left), slot = slots ? slots[rank] : first_slot + row;
        uint64_t generation = values[rank];
        if (!(wanted >> row & 1))
            continue;
        if (!generation || generation > LS_MAX_GENERATION)
            return LS_FAIL(error, LS_ERROR_INVALID, "the view has an id that no entity can have");
        if (slots)
            builder->taken_slots[slot / 64] |= UINT64_C(1) << slot % 64;
        ls_store_le(generations + (size_t)slot * 4, generation, 4);
        ls_store_le((uint8_t *)pages->drafts[row]->table.entities + (size_t)pages->places[row] * 8,
                    generation << 32 | slot, 8);
    }
    return true;
}

static void tidy_arrays(const component_arrays *arrays, const ls_layout *layout) {
    for (const ls_column *column = layout->columns; column < layout->columns + layout->column_count;
         column++) {
        if (!(column->content & (LS_HAS_LOOSE_BYTES | LS_HAS_FLOATS)))
            continue;
        uint8_t *values = column_of(arrays, column);
        if (column->member->kind == LS_KIND_BOOL && column->member->shape == LS_SHAPE_SINGLE)
            for (uint32_t row = 0, rows = arrays->rows; row < rows; row++)
                values[row] = values[row] != 0;
        else
            for (uint32_t row = 0; row < arrays->rows; row++)
                ls_tidy_member(column->member, values + (size_t)row * column->size);
    }
}

// Points its components at their rows of the arrays.
static ls_frame_table finish_table(const frame_builder *builder, const table_draft *draft) {
    ls_frame_table table = draft->table;
    size_t column_count = 0;
    for (uint32_t i = 0; i < table.component_count; i++)
        column_count += table.components[i].layout->column_count;
    void **columns = (void **)ls_arena_take(builder->arena, column_count * sizeof(void *));
    for (uint32_t i = 0; i < table.component_count; i++) {
        ls_frame_component *component = (ls_frame_component *)&table.components[i];
        const ls_layout *layout = component->layout;
        const component_arrays *arrays = &builder->arrays[layout->id];
        size_t start = draft->starts[layout->id];
        component->columns = columns;
        for (uint32_t c = 0; c < layout->column_count; c++)
            *columns++ = column_of(arrays, &layout->columns[c]) + start * layout->columns[c].size;
        if (!arrays->enabled)
            continue;
        uint8_t *bits =
            ls_arena_take_zeroed(builder->arena, (size_t)ls_divide_up(table.rows, 64) * 8);
        for (uint32_t row = 0; row < table.rows; row++)
            bits[row / 8] |= (uint8_t)(arrays->enabled[start + row] << row % 8);
        component->enabled = bits;
    }
    return table;
}

static void list_free_slots(const frame_builder *builder, ls_frame *frame) {
    uint8_t *free_slots = ls_arena_take(builder->arena, (size_t)frame->slot_count * 4);
    size_t count = 0;
    for (uint32_t first = 0; first < frame->slot_count; first += 64)
        for (uint64_t left =
                 ~builder->taken_slots[first / 64] & ls_first_rows(frame->slot_count - first);
             left;)
            ls_store_le(free_slots + count++ * 4, first + ls_take_row(&left), 4);
    frame->free_slots = free_slots;
    frame->free_count = (uint32_t)count;
}

static int compare_tables(const void *a, const void *b) { return ls_frame_table_order(a, b); }

LS_INLINE bool read_entities_inline(frame_builder *builder, ls_frame *frame, ls_error *error) {
    if (!group_all_rows(builder, error))
        return false;
    size_t slots = frame->slot_count =
        ls_min_u32(builder->slot_count + SPARE_SLOTS, LS_MAX_ENTITIES);
    uint8_t *generations = ls_arena_take(builder->arena, slots * 4);
    for (size_t slot = 0; slot < slots; slot++)
        ls_store_le(generations + slot * 4, LS_MAX_GENERATION / 2, 4);
    frame->generations = builder->generations = generations;
    builder->taken_slots = ls_arena_take_zeroed(builder->arena, (slots + 63) / 64 * 8);
    allocate_arrays(builder);
    for (const page_set *pages = builder->pages; pages; pages = pages->next) {
        for (uint32_t i = 0; i < pages->type_count; i++)
            copy_component(builder, pages, pages->types[i], pages->having[i]);
        if (!copy_ids(builder, pages, error))
            return false;
    }
    list_free_slots(builder, frame);
    for (uint32_t i = 0; i < builder->type_count; i++)
        if (builder->arrays[builder->types[i]].rows)
            tidy_arrays(&builder->arrays[builder->types[i]],
                        &frame->schema->types[builder->types[i]]);
    ls_frame_table *tables = ls_arena_take(builder->arena, builder->table_count * sizeof *tables);
    for (const table_draft *draft = builder->drafts; draft; draft = draft->next)
        tables[frame->table_count++] = finish_table(builder, draft);
    qsort(tables, frame->table_count, sizeof *tables, compare_tables);
    frame->tables = tables;
    return true;
}

static LS_AVX2_DISPATCH(bool, read_entities,
                        (frame_builder * builder, ls_frame *frame, ls_error *error),
                        (builder, frame, error));

static void read_singletons(const ls_mirror *mirror, ls_arena *arena, ls_frame *frame) {
    const ls_wire_layout *wire = &mirror->wire;
    const void **values =
        (const void **)ls_arena_take_zeroed(arena, wire->schema->type_count * sizeof(void *));
    for (uint32_t sheet = wire->entity_sheet_count + 1; sheet < wire->sheet_count; sheet++) {
        const ls_layout *layout = wire->sheets[sheet].singleton;
        uint8_t *packed = ls_arena_take(arena, layout->size);
        values[layout->id] = ls_mirror_read_singleton(mirror, layout, packed) ? packed : NULL;
    }
    frame->singletons = values;
}

static void read_seats(const ls_mirror *mirror, ls_arena *arena, ls_frame *frame) {
    const ls_wire_layout *wire = &mirror->wire;
    const ls_sheet *sheet = &wire->sheets[wire->entity_sheet_count];
    for (uint32_t page = 0; page < sheet->page_limit; page++) {
        const ls_page_history *history = ls_mirror_page_history(mirror, sheet, page);
        uint64_t rows = history ? history->now->parts[0].rows : 0;
        if (rows)
            frame->seat_count = (page + 1) * LS_PAGE_ROWS - (uint32_t)__builtin_clzll(rows);
    }
    const ls_layout *input = wire->schema->input;
    size_t count = frame->seat_count, held_size = ls_held_size(wire->schema);
    ls_seat *seats = ls_arena_take_zeroed(arena, count * sizeof *seats);
    uint8_t *held = ls_arena_take(arena, count * held_size);
    for (size_t player = 0; player < count; player++) {
        ls_mirror_read_seat(mirror, (ls_player)player, &seats[player]);
        if (input)
            memcpy(held + player * held_size, input->defaults, held_size);
    }
    frame->seats = seats;
    frame->seat_statuses = ls_arena_take_zeroed(arena, count * sizeof(ls_seat_status));
    frame->held = held;
}

bool ls_mirror_frame(const ls_mirror *mirror, ls_arena *arena, ls_frame *frame, ls_error *error) {
    *frame = (ls_frame){mirror->wire.schema, .packed = true, .tick = ls_mirror_tick(mirror)};
    frame_builder builder = {.mirror = mirror, .arena = arena};
    read_singletons(mirror, arena, frame);
    read_seats(mirror, arena, frame);
    return read_entities(&builder, frame, error);
}
