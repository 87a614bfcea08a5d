// Pages list entities by slot, and a frame lists them by their set of components. The first pass
// splits the rows of each page into groups that have the same components, and counts each table's
// rows. The second copies each page into those tables, a lane at a time.
#include "state_mirror/mirror_frame.h"

#include "state_mirror/mirror_state.h"
#include <lockstep/world.h>
#include <stdlib.h>

_Static_assert(LS_MAX_ENTITIES == LS_FIRST_DENSE_PAGE * LS_PAGE_ROWS, "slots end at dense pages");

// Free slots beyond the view's highest, so that predicted spawns rarely get ids like the server's.
enum { SPARE_SLOTS = 64 };

typedef struct table_draft {
    struct table_draft *next;
    ls_frame_table table;
    const ls_frame_component **by_type;
} table_draft;

// The same 64 rows in every entity sheet, and where each goes.
typedef struct page_set {
    struct page_set *next;
    ls_slice *slices; // By sheet, without the rows that belong to another generation.
    const table_draft *drafts[LS_PAGE_ROWS];
    uint32_t places[LS_PAGE_ROWS]; // In those tables.
} page_set;

typedef struct frame_builder {
    const ls_mirror *mirror;
    ls_arena *arena;
    table_draft *drafts;
    page_set *pages;
    uint32_t table_count, slot_count;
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
    table_draft *draft = ls_arena_take(builder->arena, sizeof *draft);
    *draft = (table_draft){builder->drafts,
                           {.component_count = count, .components = components},
                           (const ls_frame_component **)ls_arena_take(
                               builder->arena, schema->type_count * sizeof(void *))};
    for (uint32_t i = 0; i < count; i++) {
        components[i] = (ls_frame_component){.layout = &schema->types[ids[i]]};
        draft->by_type[ids[i]] = &components[i];
    }
    builder->table_count++;
    return builder->drafts = draft;
}

static void group_rows(frame_builder *builder, page_set *pages) {
    const ls_wire_layout *wire = &builder->mirror->wire;
    uint16_t types[LS_MAX_TYPES], ids[LS_MAX_TYPES];
    uint64_t having[LS_MAX_TYPES];
    uint32_t type_count = 0;
    for (uint32_t type = 0; type < wire->schema->type_count; type++) {
        const ls_type_plan *plan = &wire->types[type];
        having[type_count] =
            plan->part_count ? rows_with(wire, pages, plan->parts, plan->public_parts) : 0;
        if (having[type_count])
            types[type_count++] = (uint16_t)type;
    }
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

static bool group_all_rows(frame_builder *builder, ls_error *error) {
    const ls_mirror *mirror = builder->mirror;
    for (uint32_t at = 0; at < mirror->history_count; at++) {
        ls_page *first = mirror->histories[at].history->now;
        if (first->sheet->number || !first->parts[0].rows)
            continue;
        if (builder->table_count > LS_MAX_TABLES)
            return LS_FAIL(error, LS_ERROR_LIMIT, "the view has more than a world can hold");
        page_set *pages = ls_arena_take(builder->arena, sizeof *pages);
        pages->next = builder->pages;
        builder->pages = pages;
        pages->slices = ls_arena_take_zeroed(builder->arena,
                                             mirror->wire.entity_sheet_count * sizeof(ls_slice));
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

static void allocate_columns(ls_frame_table *table, ls_arena *arena) {
    table->entities = ls_arena_take(arena, (size_t)table->rows * 8);
    for (uint32_t i = 0; i < table->component_count; i++) {
        ls_frame_component *component = (ls_frame_component *)&table->components[i];
        const ls_layout *layout = component->layout;
        void **columns = (void **)ls_arena_take(arena, layout->column_count * sizeof(void *));
        uint8_t *values = ls_arena_take_zeroed(arena, (size_t)table->rows * layout->size);
        for (uint32_t c = 0; c < layout->column_count; c++)
            columns[c] = values + (size_t)table->rows * layout->columns[c].offset;
        component->columns = columns;
        if (layout->flags & LS_ENABLEABLE)
            component->enabled =
                ls_arena_take_zeroed(arena, (size_t)ls_divide_up(table->rows, 64) * 8);
    }
}

// Where some rows lie in a part of their page, and where they go in their tables.
typedef struct row_map {
    uint32_t count;
    uint8_t ranks[LS_PAGE_ROWS];
    uint32_t places[LS_PAGE_ROWS];
    const ls_frame_component *components[LS_PAGE_ROWS];
} row_map;

static void map_rows(const page_set *pages, uint16_t type, uint64_t wanted, uint64_t part_rows,
                     row_map *map) {
    uint32_t count = 0;
    for (uint8_t rank = 0; part_rows; rank++) {
        uint32_t row = ls_take_row(&part_rows);
        if (!(wanted >> row & 1))
            continue;
        map->ranks[count] = rank;
        map->places[count] = pages->places[row];
        map->components[count++] = pages->drafts[row]->by_type[type];
    }
    map->count = count;
}

LS_INLINE void copy_scalars(ls_lane lane, size_t size, const ls_column *column,
                            const uint32_t *values, const row_map *map) {
    size_t stride = column->size, offset = lane.offset - column->offset;
    for (uint32_t i = 0, count = map->count; i < count; i++)
        ls_store_lane(&lane, size, values[map->ranks[i]],
                      (uint8_t *)map->components[i]->columns[lane.column] + offset +
                          map->places[i] * stride);
}

static void copy_lane(const ls_layout *layout, ls_lane lane, const uint32_t *values,
                      const row_map *map) {
    if (lane.use == LS_LANE_ENABLED) {
        for (uint32_t i = 0; i < map->count; i++)
            ((uint8_t *)map->components[i]->enabled)[map->places[i] / 8] |=
                (uint8_t)((values[map->ranks[i]] != 0) << map->places[i] % 8);
        return;
    }
    // With a constant size, each store is one instruction.
    const ls_column *column = &layout->columns[lane.column];
    uint32_t size = ls_kind_size(lane.kind);
    if (size == 1)
        copy_scalars(lane, 1, column, values, map);
    else if (size == 2)
        copy_scalars(lane, 2, column, values, map);
    else if (size == 4)
        copy_scalars(lane, 4, column, values, map);
    else
        copy_scalars(lane, 8, column, values, map);
}

static void copy_component(const ls_wire_layout *wire, const page_set *pages,
                           const ls_layout *layout) {
    const ls_type_plan *plan = &wire->types[layout->id];
    for (uint32_t p = 0; p < plan->part_count; p++) {
        const ls_sheet_part *part = &wire->parts[plan->parts[p]];
        uint64_t wanted = rows_with(wire, pages, plan->parts,
                                    p < plan->public_parts ? plan->public_parts : plan->part_count);
        if (!wanted || !part->lane_count)
            continue;
        const ls_page *page = pages->slices[part->sheet].page;
        uint32_t number = plan->parts[p] - page->sheet->first_part;
        row_map map;
        map_rows(pages, layout->id, wanted, page->parts[number].rows, &map);
        for (uint32_t lane = 0; lane < part->lane_count; lane++)
            copy_lane(layout, plan->lanes[part->first_lane + lane],
                      ls_page_lane(page, number, lane), &map);
    }
}

static bool copy_page(const ls_wire_layout *wire, const page_set *pages, uint8_t *generations,
                      ls_error *error) {
    for (uint32_t type = 0; type < wire->schema->type_count; type++)
        if (wire->types[type].part_count)
            copy_component(wire, pages, &wire->schema->types[type]);
    const ls_page *page = pages->slices[0].page;
    const uint32_t *values = ls_page_lane(page, 0, 0);
    bool is_dense = page->number >= LS_FIRST_DENSE_PAGE;
    for (uint64_t rows = page->parts[0].rows; rows; values++) {
        uint32_t row = ls_take_row(&rows);
        uint32_t slot = is_dense ? values[page->parts[0].count] : page->number * LS_PAGE_ROWS + row;
        uint64_t generation = *values;
        if (!(pages->slices[0].rows >> row & 1))
            continue;
        if (!generation || generation > LS_MAX_GENERATION)
            return LS_FAIL(error, LS_ERROR_INVALID, "the view has an id that no entity can have");
        ls_store_le(generations + (size_t)slot * 4, generation, 4);
        ls_store_le((uint8_t *)pages->drafts[row]->table.entities + (size_t)pages->places[row] * 8,
                    generation << 32 | slot, 8);
    }
    return true;
}

static void tidy_table(const ls_frame_table *table) {
    for (uint32_t i = 0; i < table->component_count; i++) {
        const ls_layout *layout = table->components[i].layout;
        for (uint32_t c = 0; c < layout->column_count; c++) {
            const ls_column *column = &layout->columns[c];
            uint8_t *values = table->components[i].columns[c];
            for (uint32_t row = 0;
                 column->content & (LS_HAS_LOOSE_BYTES | LS_HAS_FLOATS) && row < table->rows; row++)
                ls_tidy_member(column->member, values + (size_t)row * column->size);
        }
    }
}

static int compare_tables(const void *a, const void *b) { return ls_frame_table_order(a, b); }

static bool read_entities(frame_builder *builder, ls_frame *frame, ls_error *error) {
    if (!group_all_rows(builder, error))
        return false;
    frame->slot_count = ls_min_u32(builder->slot_count + SPARE_SLOTS, LS_MAX_ENTITIES);
    uint8_t *generations = ls_arena_take_zeroed(builder->arena, (size_t)frame->slot_count * 4);
    uint8_t *free_slots = ls_arena_take(builder->arena, (size_t)frame->slot_count * 4);
    for (table_draft *draft = builder->drafts; draft; draft = draft->next)
        allocate_columns(&draft->table, builder->arena);
    for (const page_set *pages = builder->pages; pages; pages = pages->next)
        if (!copy_page(&builder->mirror->wire, pages, generations, error))
            return false;
    for (uint32_t slot = 0; slot < frame->slot_count; slot++)
        if (!ls_load_le(generations + (size_t)slot * 4, 4)) {
            ls_store_le(generations + (size_t)slot * 4, LS_MAX_GENERATION / 2, 4);
            ls_store_le(free_slots + (size_t)frame->free_count++ * 4, slot, 4);
        }
    ls_frame_table *tables = ls_arena_take(builder->arena, builder->table_count * sizeof *tables);
    for (const table_draft *draft = builder->drafts; draft; draft = draft->next) {
        tidy_table(&draft->table);
        tables[frame->table_count++] = draft->table;
    }
    qsort(tables, frame->table_count, sizeof *tables, compare_tables);
    frame->tables = tables;
    frame->generations = generations;
    frame->free_slots = free_slots;
    return true;
}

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
