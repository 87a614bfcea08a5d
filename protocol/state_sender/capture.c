// Builds a capture: the visible state of one tick as immutable pages, which all clients share.
//
// Staging (staging.h) first quantises the frame's tables into lanes. This file then takes 64 entity
// slots at a time and gathers their lanes into one page for each sheet. The seats and the
// singletons are copied into pages as bytes. A page that equals the one in the previous capture is
// shared by reference, so a sender can tell from the pointer alone that it has not changed. A page
// that differs is hashed row by row, and notes which rows changed. Nothing here depends on the
// viewer: a client's view is a set of rows in each page, which ls_capture_slice selects.
//
// A large frame's pages are gathered in parallel, a range of them in each task. Those that staging
// knows to be unchanged are shared without being gathered.
#include "state_sender/capture.h"

#include "base/memory.h"
#include "base/tasks.h"
#include "base/warm.h"
#include "state_codec/row_map.h"
#include "state_sender/internal.h"

enum { MOST_TASKS = 64, LEAST_TASK_PAGES = 32 };

// Makes a range of a capture's pages.
typedef struct capture_builder {
    ls_stream *stream;
    const ls_frame *frame;
    ls_captured_page *pages;
    uint32_t page_count;
    uint64_t last_serial;
    uint32_t previous_at; // A cursor into the previous capture's pages.
    // Scratch, all zeros between pages: the page's rows in each part, and in each table.
    uint64_t *part_rows, *table_rows;
} capture_builder;

// Where each entity of a page is staged.
typedef struct page_sources {
    const uint32_t *starts[LS_PAGE_ROWS]; // Of each component among its lanes, by type id.
    const uint32_t *lanes[LS_PAGE_ROWS];
    // If they are all in one table, and otherwise NULL. Then `lanes` is by rank and not by row, and
    // `starts` is not set.
    const uint32_t *common_starts;
} page_sources;

uint32_t ls_capture_page_count(const ls_capture *capture) { return capture->page_count; }

ls_capture *ls_capture_retain(ls_capture *capture) {
    capture->references++;
    return capture;
}

void ls_capture_release(ls_capture *capture) {
    if (!capture || --capture->references)
        return;
    for (uint32_t i = 0; i < capture->page_count; i++)
        ls_page_release(capture->pages[i].page);
    ls_free(capture->pages);
    ls_free(capture->visibility.rows);
    ls_free(capture);
}

ls_stream *ls_stream_create(const ls_schema *schema) {
    ls_stream *stream = LS_NEW(ls_stream);
    ls_wire_layout_init(&stream->wire, schema);
    stream->byte_sheets = ls_allocate(stream->wire.sheet_count, sizeof *stream->byte_sheets);
    for (uint32_t s = stream->wire.entity_sheet_count; s < stream->wire.sheet_count; s++)
        stream->most_byte_pages += stream->wire.sheets[s].page_limit;
    return stream;
}

void ls_stream_set_unrounded(ls_stream *stream, ls_bytes types) {
    LS_ASSERT(!stream->previous);
    ls_wire_layout_unround(&stream->wire, types);
}

static void free_send_scratch(ls_send_scratch *scratch) {
    ls_free(scratch->merged.items);
    ls_free(scratch->queue.items);
    ls_body_cache_free(&scratch->cache);
}

void ls_stream_destroy(ls_stream *stream) {
    if (!stream)
        return;
    ls_capture_release(stream->previous);
    for (uint32_t s = 0; s < stream->wire.sheet_count; s++) {
        ls_byte_sheet *kept = &stream->byte_sheets[s];
        for (uint32_t p = 0; kept->pages && p < stream->wire.sheets[s].page_limit; p++)
            ls_page_release(kept->pages[p]);
        ls_free((void *)kept->pages);
        ls_free(kept->bytes);
    }
    ls_free(stream->byte_sheets);
    free_send_scratch(&stream->sending);
    for (uint32_t worker = 0; stream->sending_by_worker && worker < LS_MAX_WORKERS; worker++) {
        if (stream->sending_by_worker[worker])
            free_send_scratch(stream->sending_by_worker[worker]);
        ls_free_aligned(stream->sending_by_worker[worker]);
    }
    ls_free((void *)stream->sending_by_worker);
    ls_buffer_free(&stream->scratch);
    ls_staging_free(&stream->staging);
    ls_wire_layout_free(&stream->wire);
    ls_free(stream);
}

void ls_stream_warm(const ls_stream *stream) {
    const ls_wire_layout *wire = &stream->wire;
    LS_WARM(stream, 1);
    LS_WARM(stream->byte_sheets, wire->sheet_count);
    LS_WARM(stream->sending.merged.items, stream->sending.merged.count);
    LS_WARM(stream->sending.queue.items, stream->sending.queue.count);
    ls_body_cache_warm(&stream->sending.cache);
    LS_WARM(wire->sheets, wire->sheet_count);
    LS_WARM(wire->parts, wire->part_count);
    LS_WARM(wire->types, wire->schema->type_count);
    for (uint32_t t = 0; t < wire->schema->type_count; t++) {
        LS_WARM(wire->types[t].lanes, wire->types[t].lane_count);
        LS_WARM(wire->types[t].parts, wire->types[t].part_count);
    }
    for (uint32_t s = 0; s < wire->sheet_count; s++) {
        LS_WARM(stream->byte_sheets[s].bytes, 1);
        LS_WARM(stream->byte_sheets[s].pages, 1);
    }
}

static void seal(capture_builder *builder, ls_page *page, const ls_page *previous) {
    ls_page_seal(page);
    page->serial = ++builder->last_serial;
    if (previous) {
        page->changed_rows = ls_page_changed_rows(previous, page);
        page->previous_serial = previous->serial;
    }
}

static void add_page(capture_builder *builder, ls_page *page) {
    // Senders merge this list with their own, and readers search it by key.
    uint64_t key = ls_page_key(page->sheet, page->number);
    LS_ASSERT(page->parts[0].rows);
    LS_ASSERT(!builder->page_count || builder->pages[builder->page_count - 1].key < key);
    builder->pages[builder->page_count++] = (ls_captured_page){key, page};
}

static ls_page *previous_page(capture_builder *builder, uint64_t key) {
    const ls_capture *previous = builder->stream->previous;
    for (; previous && builder->previous_at < previous->page_count; builder->previous_at++) {
        const ls_captured_page *entry = &previous->pages[builder->previous_at];
        if (entry->key >= key)
            return entry->key == key ? entry->page : NULL;
        if (builder->previous_at + 2 < previous->page_count)
            __builtin_prefetch(entry[2].page);
    }
    return NULL;
}

static void gather_generations(const ls_page *page, const page_sources *sources) {
    uint32_t *to = page->values;
    for (size_t i = 0, count = sources->common_starts ? page->parts[0].count : 0; i < count; i++)
        to[i] = *sources->lanes[i];
    for (uint64_t rows = sources->common_starts ? 0 : page->parts[0].rows; rows;)
        *to++ = *sources->lanes[ls_take_row(&rows)];
}

static void gather_slots(const ls_page *page, const ls_entity *dense_entities) {
    const ls_entity *entities =
        dense_entities + (size_t)(page->number - LS_FIRST_DENSE_PAGE) * LS_PAGE_ROWS;
    uint32_t *to = ls_page_lane(page, 0, 1);
    for (uint64_t rows = page->parts[0].rows; rows;)
        *to++ = ls_entity_index(entities[ls_take_row(&rows)]);
}

// Inlined with the usual lane counts as constants.
LS_INLINE void gather_part(const ls_page *page, uint32_t number, ls_sheet_part part,
                           size_t lane_count, const page_sources *sources) {
    uint32_t *to = ls_page_lane(page, number, 0);
    size_t stride = page->parts[number].count;
    uint64_t rows = page->parts[number].rows;
    if (rows && sources->common_starts) {
        size_t start = (size_t)sources->common_starts[part.type] + part.first_lane;
        for (size_t i = 0; i < stride; i++)
            for (size_t lane = 0; lane < lane_count; lane++)
                to[lane * stride + i] = sources->lanes[i][start + lane];
        return;
    }
    for (; rows; to++) {
        uint32_t row = ls_take_row(&rows);
        const uint32_t *from =
            sources->lanes[row] + sources->starts[row][part.type] + part.first_lane;
        for (size_t lane = 0; lane < lane_count; lane++)
            to[lane * stride] = from[lane];
    }
}

static void gather_page(capture_builder *builder, const ls_sheet *sheet, uint32_t number,
                        const page_sources *sources) {
    uint64_t *part_rows = &builder->part_rows[sheet->first_part];
    ls_page *previous = previous_page(builder, ls_page_key(sheet, number));
    ls_page_prefetch(previous, previous ? previous->bytes : 0);
    ls_page *page = ls_page_create(sheet, number, part_rows);
    for (uint32_t p = 0; p < sheet->part_count; p++) {
        LS_DEBUG_ASSERT(!(page->parts[p].rows & ~page->parts[0].rows));
        ls_sheet_part part = sheet->parts[p];
        if (p == 0)
            gather_generations(page, sources);
        else if (part.lane_count == 1)
            gather_part(page, p, part, 1, sources);
        else if (part.lane_count == 2)
            gather_part(page, p, part, 2, sources);
        else if (part.lane_count)
            gather_part(page, p, part, part.lane_count, sources);
        part_rows[p] = 0;
    }
    if (sheet == builder->stream->wire.dense_sheet)
        gather_slots(page, builder->stream->dense_entities);
    if (previous && ls_page_equal(previous, page)) {
        ls_page_release(page);
        page = ls_page_retain(previous);
    } else {
        seal(builder, page, previous);
    }
    add_page(builder, page);
}

static void mark_parts(const capture_builder *builder, const ls_frame_table *table, uint64_t rows) {
    const ls_wire_layout *wire = &builder->stream->wire;
    builder->part_rows[0] |= rows;
    for (uint32_t c = 0; c < table->component_count; c++) {
        const ls_type_plan *plan = &wire->types[table->components[c].layout->id];
        for (uint32_t p = 0; p < plan->part_count; p++) {
            const ls_sheet *sheet = &wire->sheets[wire->parts[plan->parts[p]].sheet];
            builder->part_rows[plan->parts[p]] |= rows;
            builder->part_rows[sheet->first_part] |= rows;
        }
    }
}

// False if the page's entities are in several tables.
static bool find_in_one_table(const capture_builder *builder, uint64_t present,
                              const ls_place *places, page_sources *sources) {
    uint32_t number = places[__builtin_ctzll(present)].table;
    const ls_staged_table table = builder->stream->staging.tables[number];
    const uint32_t **next = sources->lanes;
    for (uint64_t rows = present; rows; next++) {
        ls_place place = places[ls_take_row(&rows)];
        if (place.table != number)
            return false;
        *next = table.lanes + (size_t)place.row * table.stride;
        __builtin_prefetch(*next);
    }
    sources->common_starts = table.lane_of_type;
    mark_parts(builder, &builder->frame->tables[number], present);
    return true;
}

static void find_in_tables(const capture_builder *builder, uint64_t rows, const ls_place *places,
                           page_sources *sources) {
    uint64_t *table_rows = builder->table_rows;
    uint32_t tables[LS_PAGE_ROWS] = {0}, table_count = 0;
    while (rows) {
        uint32_t row = ls_take_row(&rows);
        ls_place place = places[row];
        const ls_staged_table *table = &builder->stream->staging.tables[place.table];
        sources->starts[row] = table->lane_of_type;
        sources->lanes[row] = table->lanes + (size_t)place.row * table->stride;
        __builtin_prefetch(sources->lanes[row]);
        // With no branch, since tables mix at random.
        tables[table_count] = place.table;
        table_count += !table_rows[place.table];
        table_rows[place.table] |= ls_row_bit(row);
    }
    for (uint32_t t = 0; t < table_count; t++) {
        mark_parts(builder, &builder->frame->tables[tables[t]], table_rows[tables[t]]);
        table_rows[tables[t]] = 0;
    }
    sources->common_starts = NULL;
}

static void capture_entities(capture_builder *builder, uint32_t number) {
    ls_stream *stream = builder->stream;
    uint64_t present = stream->staging.present[number];
    if (!present)
        return;
    const ls_place *places = &stream->staging.places[(size_t)number * LS_PAGE_ROWS];
    page_sources sources;
    if (!find_in_one_table(builder, present, places, &sources))
        find_in_tables(builder, present, places, &sources);
    number += stream->is_dense ? LS_FIRST_DENSE_PAGE : 0;
    for (uint32_t s = 0; s < stream->wire.entity_sheet_count; s++)
        if (builder->part_rows[stream->wire.sheets[s].first_part])
            gather_page(builder, ls_sheet_of_page(&stream->wire, s, number), number, &sources);
}

static void share_entities(capture_builder *builder, uint32_t number) {
    const ls_wire_layout *wire = &builder->stream->wire;
    for (uint32_t s = 0; s < wire->entity_sheet_count; s++) {
        ls_page *page = previous_page(builder, ls_page_key(&wire->sheets[s], number));
        if (page)
            add_page(builder, ls_page_retain(page));
    }
}

// Each range has the entries and the serials that its pages could need at most.
typedef struct entity_ranges {
    const capture_builder *whole;
    uint32_t range_pages;
    uint32_t page_counts[MOST_TASKS];
} entity_ranges;

static void capture_range(void *data, uint32_t range, uint32_t worker LS_UNUSED) {
    entity_ranges *ranges = data;
    capture_builder builder = *ranges->whole;
    const ls_stream *stream = builder.stream;
    uint32_t first = range * ranges->range_pages;
    uint32_t end = ls_min_u32(first + ranges->range_pages, stream->staging.page_count);
    builder.pages += (size_t)first * stream->wire.entity_sheet_count;
    builder.last_serial += (size_t)first * stream->wire.entity_sheet_count;
    if (first && stream->previous)
        builder.previous_at = ls_seek_key(stream->previous->pages, stream->previous->page_count,
                                          sizeof(ls_captured_page), (uint64_t)first << 32);
    uint64_t few[64] = {0};
    size_t words = (size_t)stream->wire.part_count + builder.frame->table_count;
    builder.part_rows = words > LS_COUNT_OF(few) ? ls_allocate(words, sizeof *few) : few;
    builder.table_rows = builder.part_rows + stream->wire.part_count;
    for (uint32_t number = first; number < end; number++)
        if (ls_staged_page_changed(&stream->staging, number))
            capture_entities(&builder, number);
        else
            share_entities(&builder, number);
    if (builder.part_rows != few)
        ls_free(builder.part_rows);
    ranges->page_counts[range] = builder.page_count;
}

static void capture_all_entities(capture_builder *builder, const ls_executor *executor) {
    uint32_t pages = builder->stream->staging.page_count;
    size_t sheets = builder->stream->wire.entity_sheet_count;
    entity_ranges ranges;
    ranges.whole = builder;
    ranges.range_pages =
        ls_max_u32(executor ? ls_divide_up(pages, MOST_TASKS) : pages, LEAST_TASK_PAGES);
    uint32_t count = ls_divide_up(pages, ranges.range_pages);
    ls_run_tasks(executor, capture_range, &ranges, count);
    for (uint32_t range = 0; range < count; builder->page_count += ranges.page_counts[range++])
        memmove(builder->pages + builder->page_count,
                builder->pages + range * sheets * ranges.range_pages,
                ranges.page_counts[range] * sizeof *builder->pages);
    builder->last_serial += pages * sheets;
}

// `bytes` has `row_count` whole rows.
static void capture_bytes(capture_builder *builder, const ls_sheet *sheet, const uint8_t *bytes,
                          uint32_t row_count) {
    ls_byte_sheet *kept = &builder->stream->byte_sheets[sheet->number];
    size_t row_bytes = sheet->parts[0].lane_count;
    if (!kept->pages) {
        kept->pages = (ls_page **)ls_allocate(sheet->page_limit, sizeof(ls_page *));
        kept->bytes = ls_allocate(sheet->singleton ? row_count : LS_MAX_PLAYERS, row_bytes);
    }
    for (uint32_t number = 0, first = 0; first < row_count; number++, first += LS_PAGE_ROWS) {
        uint64_t rows = ls_first_rows(row_count - first);
        size_t start = first * row_bytes, size = ls_count_rows(rows) * row_bytes;
        ls_page *page = kept->pages[number];
        if (!page || page->parts[0].rows != rows ||
            memcmp(kept->bytes + start, bytes + start, size) != 0) {
            memcpy(kept->bytes + start, bytes + start, size);
            page = ls_page_create(sheet, number, &rows);
            for (uint32_t lane = 0; lane < row_bytes; lane++)
                for (uint32_t row = 0; row < page->parts[0].count; row++)
                    ls_page_lane(page, 0, lane)[row] = bytes[start + row * row_bytes + lane];
            seal(builder, page, kept->pages[number]);
            ls_page_release(kept->pages[number]);
            kept->pages[number] = page;
        }
        add_page(builder, ls_page_retain(page));
    }
}

static void capture_seats(capture_builder *builder, const ls_sheet *sheet) {
    const ls_frame *frame = builder->frame;
    uint8_t rows[LS_MAX_PLAYERS * LS_SEAT_ROW_BYTES];
    for (uint32_t s = 0; s < frame->seat_count; s++) {
        const ls_seat *seat = &frame->seats[s];
        uint8_t *row = &rows[(size_t)s * LS_SEAT_ROW_BYTES];
        memset(row, 0, LS_SEAT_ROW_BYTES);
        row[LS_SEAT_OCCUPIED_AT] = seat->occupied;
        row[LS_SEAT_TEAM_AT] = seat->team;
        ls_store_le(row + LS_SEAT_OCCUPANCY_AT, seat->occupancy, sizeof seat->occupancy);
        memcpy(row + LS_SEAT_NAME_AT, seat->name, strnlen(seat->name, LS_MAX_PLAYER_NAME_BYTES));
    }
    capture_bytes(builder, sheet, rows, frame->seat_count);
}

static void capture_singleton(capture_builder *builder, const ls_sheet *sheet) {
    const ls_layout *layout = sheet->singleton;
    ls_secrets secrets = builder->stream->wire.types[layout->id].secrets;
    ls_buffer *scratch = &builder->stream->scratch;
    scratch->size = 0;
    uint8_t *packed = ls_buffer_extend(scratch, layout->size + LS_SINGLETON_ROW_BYTES);
    // All viewers share a singleton's pages, so one that is meant for some teams goes to none.
    if (secrets.seen_by || !ls_frame_read_singleton(builder->frame, layout, packed))
        return;
    memset(packed + layout->size, 0, LS_SINGLETON_ROW_BYTES);
    if (secrets.withheld || secrets.stepped)
        ls_filter_value(layout, LS_AUDIENCE_ALL, secrets.stepped, packed);
    capture_bytes(builder, sheet, packed, sheet->row_count);
}

ls_capture *ls_stream_capture_source(ls_stream *stream, const ls_frame_source *source) {
    const ls_wire_layout *wire = &stream->wire;
    ls_capture *capture = LS_NEW(ls_capture);
    *capture = (ls_capture){.wire = wire, .references = 1, .tick = source->frame->tick};
    ls_staging_stack stack;
    ls_stage_frame(&stream->staging, &stack, wire, source, &capture->visibility);
    size_t most_pages =
        (size_t)stream->staging.page_count * wire->entity_sheet_count + stream->most_byte_pages;
    capture->pages = ls_resize(NULL, most_pages, sizeof *capture->pages);
    capture_builder builder = {stream, source->frame, capture->pages,
                               .last_serial = stream->last_serial};
    capture_all_entities(&builder, source->executor);
    capture_seats(&builder, &wire->sheets[wire->entity_sheet_count]);
    for (uint32_t s = wire->entity_sheet_count + 1; s < wire->sheet_count; s++)
        capture_singleton(&builder, &wire->sheets[s]);
    capture->page_count = builder.page_count;
    stream->last_serial = builder.last_serial;
    ls_body_cache_clear(&stream->sending.cache);
    for (uint32_t worker = 0; stream->sending_by_worker && worker < LS_MAX_WORKERS; worker++)
        if (stream->sending_by_worker[worker])
            ls_body_cache_clear(&stream->sending_by_worker[worker]->cache);
    ls_capture_release(stream->previous);
    stream->previous = ls_capture_retain(capture);
    return capture;
}
