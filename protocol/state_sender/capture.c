// The second half of a capture: staged lanes, seats and singletons become pages.
#include "base/warm.h"
#include "state_sender/stream.h"

typedef struct view_builder {
    ls_stream *stream;
    const ls_frame *frame;
    ls_capture *view;
    uint32_t previous_at; // The previous view's first page that is not yet passed.
} view_builder;

// Where each entity of a page is staged.
typedef struct page_sources {
    const uint32_t *starts[LS_PAGE_ROWS]; // Of each component among its lanes, by type id.
    const uint32_t *lanes[LS_PAGE_ROWS];
} page_sources;

ls_stream *ls_stream_create(const ls_schema *schema) {
    ls_stream *stream = LS_NEW(ls_stream);
    ls_wire_layout_init(&stream->sheets, schema);
    stream->byte_sheets = ls_allocate(stream->sheets.sheet_count, sizeof *stream->byte_sheets);
    stream->part_rows = ls_allocate(stream->sheets.part_count, sizeof *stream->part_rows);
    return stream;
}

void ls_stream_destroy(ls_stream *stream) {
    if (!stream)
        return;
    ls_capture_release(stream->previous);
    for (uint32_t s = 0; s < stream->sheets.sheet_count; s++) {
        ls_byte_sheet *kept = &stream->byte_sheets[s];
        for (uint32_t p = 0; kept->pages && p < stream->sheets.sheets[s].page_limit; p++)
            ls_page_release(kept->pages[p]);
        free((void *)kept->pages);
        free(kept->bytes);
    }
    free(stream->byte_sheets);
    free(stream->part_rows);
    free(stream->merged.items);
    free(stream->queue.items);
    ls_buffer_free(&stream->scratch);
    ls_body_cache_free(&stream->cache);
    ls_staging_free(&stream->staging);
    ls_wire_layout_free(&stream->sheets);
    free(stream);
}

void ls_stream_warm(const ls_stream *stream) {
    const ls_wire_layout *sheets = &stream->sheets;
    LS_WARM(stream, 1);
    LS_WARM(stream->part_rows, sheets->part_count);
    LS_WARM(stream->byte_sheets, sheets->sheet_count);
    LS_WARM(stream->merged.items, stream->merged.count);
    LS_WARM(stream->queue.items, stream->queue.count);
    ls_body_cache_warm(&stream->cache);
    LS_WARM(sheets->sheets, sheets->sheet_count);
    LS_WARM(sheets->parts, sheets->part_count);
    LS_WARM(sheets->types, sheets->schema->type_count);
    for (uint32_t t = 0; t < sheets->schema->type_count; t++) {
        LS_WARM(sheets->types[t].lanes, sheets->types[t].lane_count);
        LS_WARM(sheets->types[t].parts, sheets->types[t].part_count);
    }
    for (uint32_t s = 0; s < sheets->sheet_count; s++) {
        LS_WARM(stream->byte_sheets[s].bytes, 1);
        LS_WARM(stream->byte_sheets[s].pages, 1);
    }
}

static void seal(ls_stream *stream, ls_page *page, const ls_page *previous) {
    ls_page_seal(page);
    page->serial = ++stream->last_serial;
    if (previous) {
        page->changed_rows = ls_page_changed_rows(previous, page);
        page->previous_serial = previous->serial;
    }
}

static void add_page(ls_capture *view, ls_page *page) {
    LS_RESERVE(view->pages, view->page_capacity, view->page_count + 1);
    view->pages[view->page_count++] = (ls_view_page){ls_page_key(page->sheet, page->number), page};
}

static ls_page *previous_page(view_builder *capture, uint64_t key) {
    const ls_capture *previous = capture->stream->previous;
    for (; previous && capture->previous_at < previous->page_count; capture->previous_at++) {
        const ls_view_page *entry = &previous->pages[capture->previous_at];
        if (entry->key >= key)
            return entry->key == key ? entry->page : NULL;
    }
    return NULL;
}

static void gather_generations(const ls_page *page, const page_sources *sources) {
    uint32_t *to = page->values;
    for (uint64_t rows = page->parts[0].rows; rows;)
        *to++ = *sources->lanes[ls_take_row(&rows)];
}

// Inlined with the usual lane counts as constants.
LS_INLINE void gather_part(const ls_page *page, uint32_t number, ls_sheet_part part,
                           size_t lane_count, const page_sources *sources) {
    uint32_t *to = ls_page_lane(page, number, 0);
    size_t stride = page->parts[number].count;
    for (uint64_t rows = page->parts[number].rows; rows; to++) {
        uint32_t row = ls_take_row(&rows);
        const uint32_t *from =
            sources->lanes[row] + sources->starts[row][part.type] + part.first_lane;
        for (size_t lane = 0; lane < lane_count; lane++)
            to[lane * stride] = from[lane];
    }
}

static void gather_page(view_builder *capture, const ls_sheet *sheet, uint32_t number,
                        const page_sources *sources) {
    uint64_t *part_rows = &capture->stream->part_rows[sheet->first_part];
    ls_page *previous = previous_page(capture, ls_page_key(sheet, number));
    ls_page_prefetch(previous, previous ? previous->bytes : 0);
    ls_page *page = ls_page_create(sheet, number, part_rows);
    for (uint32_t p = 0; p < sheet->part_count; p++) {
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
    if (previous && ls_page_equal(previous, page)) {
        ls_page_release(page);
        page = ls_page_retain(previous);
    } else {
        seal(capture->stream, page, previous);
    }
    add_page(capture->view, page);
}

static void mark_parts(ls_stream *stream, const ls_frame_table *table, uint64_t rows) {
    const ls_wire_layout *sheets = &stream->sheets;
    stream->part_rows[0] |= rows;
    for (uint32_t c = 0; c < table->component_count; c++) {
        const ls_type_plan *plan = &sheets->types[table->components[c].layout->id];
        for (uint32_t p = 0; p < plan->part_count; p++) {
            const ls_sheet *sheet = &sheets->sheets[sheets->parts[plan->parts[p]].sheet];
            stream->part_rows[plan->parts[p]] |= rows;
            stream->part_rows[sheet->first_part] |= rows;
        }
    }
}

static void capture_entities(view_builder *capture, uint32_t number) {
    ls_stream *stream = capture->stream;
    const ls_staging *staging = &stream->staging;
    page_sources sources;
    uint32_t tables[LS_PAGE_ROWS], table_count = 0;
    for (uint64_t rows = staging->present[number]; rows;) {
        uint32_t row = ls_take_row(&rows);
        ls_place place = staging->places[(size_t)number * LS_PAGE_ROWS + row];
        ls_staged_table *table = &staging->tables[place.table];
        sources.starts[row] = table->lane_of_type;
        sources.lanes[row] = table->lanes + (size_t)place.row * table->stride;
        __builtin_prefetch(sources.lanes[row]);
        // With no branch, since tables mix at random.
        tables[table_count] = place.table;
        table_count += !table->page_rows;
        table->page_rows |= ls_row_bit(row);
    }
    for (uint32_t t = 0; t < table_count; t++) {
        ls_staged_table *table = &staging->tables[tables[t]];
        mark_parts(stream, &capture->frame->tables[tables[t]], table->page_rows);
        table->page_rows = 0;
    }
    for (uint32_t s = 0; table_count && s < stream->sheets.entity_sheet_count; s++)
        if (stream->part_rows[stream->sheets.sheets[s].first_part])
            gather_page(capture, &stream->sheets.sheets[s], number, &sources);
}

// `bytes` has `row_count` whole rows.
static void capture_bytes(view_builder *capture, const ls_sheet *sheet, const uint8_t *bytes,
                          uint32_t row_count) {
    ls_byte_sheet *kept = &capture->stream->byte_sheets[sheet->number];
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
            seal(capture->stream, page, kept->pages[number]);
            ls_page_release(kept->pages[number]);
            kept->pages[number] = page;
        }
        add_page(capture->view, ls_page_retain(page));
    }
}

static void capture_seats(view_builder *capture, const ls_sheet *sheet) {
    const ls_frame *frame = capture->frame;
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
    capture_bytes(capture, sheet, rows, frame->seat_count);
}

static void capture_singleton(view_builder *capture, const ls_sheet *sheet) {
    const ls_layout *layout = sheet->singleton;
    ls_secrets secrets = capture->stream->sheets.types[layout->id].secrets;
    ls_buffer *scratch = &capture->stream->scratch;
    scratch->size = 0;
    uint8_t *packed = ls_buffer_extend(scratch, layout->size + LS_SINGLETON_ROW_BYTES);
    // All viewers share a singleton's pages, so one that is meant for some teams goes to none.
    if (secrets.seen_by || !ls_frame_read_singleton(capture->frame, layout, packed))
        return;
    memset(packed + layout->size, 0, LS_SINGLETON_ROW_BYTES);
    if (secrets.withheld || secrets.stepped)
        ls_filter_value(layout, LS_AUDIENCE_ALL, packed);
    capture_bytes(capture, sheet, packed, sheet->row_count);
}

ls_capture *ls_stream_capture(ls_stream *stream, const ls_frame *frame) {
    const ls_wire_layout *sheets = &stream->sheets;
    ls_capture *view = LS_NEW(ls_capture);
    *view = (ls_capture){.sheets = sheets, .references = 1, .tick = frame->tick};
    if (stream->previous)
        LS_RESERVE(view->pages, view->page_capacity, stream->previous->page_count);
    view_builder capture = {.stream = stream, .frame = frame, .view = view};
    ls_staging_stack stack;
    ls_stage_frame(&stream->staging, &stack, sheets, frame, &view->sight);
    for (uint32_t number = 0; number < stream->staging.page_count; number++)
        capture_entities(&capture, number);
    capture_seats(&capture, &sheets->sheets[sheets->entity_sheet_count]);
    for (uint32_t s = sheets->entity_sheet_count + 1; s < sheets->sheet_count; s++)
        capture_singleton(&capture, &sheets->sheets[s]);
    ls_body_cache_clear(&stream->cache);
    ls_capture_release(stream->previous);
    stream->previous = ls_capture_retain(view);
    return view;
}
