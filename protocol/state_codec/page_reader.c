#include "state_codec/page_reader.h"

#include "base/text.h"
#include "schema/json.h"
#include "state_codec/scalars.h"
#include "state_codec/visibility.h"

static ls_slice find_page(const ls_page_reader *reader, const ls_sheet *sheet, uint32_t page) {
    uint64_t key = ls_page_key(sheet, page);
    ls_slice slice = {0};
    return reader->seek(reader->source, key, &slice) == key ? slice : (ls_slice){0};
}

static bool is_dense(const ls_page_reader *reader) { return reader->dense && reader->dense->count; }

uint32_t ls_page_reader_row(const ls_page_reader *reader, uint32_t slot) {
    if (is_dense(reader))
        return ls_row_map_get(reader->dense, slot);
    return slot / LS_PAGE_ROWS < LS_FIRST_DENSE_PAGE ? slot : LS_NO_ROW;
}

// `first` is NULL if the entity lacks the part.
static ls_cells find_lanes(const ls_page_reader *reader, ls_entity entity, uint32_t part) {
    const ls_sheet *sheet = &reader->wire->sheets[reader->wire->parts[part].sheet];
    uint32_t place = ls_page_reader_row(reader, ls_entity_index(entity));
    if (place == LS_NO_ROW)
        return (ls_cells){0};
    uint32_t row = place % LS_PAGE_ROWS;
    ls_slice slice = find_page(reader, sheet, place / LS_PAGE_ROWS);
    part -= sheet->first_part;
    if (!(ls_slice_part_rows(slice, part) >> row & 1) ||
        ls_slice_generation(slice, row) != ls_entity_generation(entity))
        return (ls_cells){0};
    return ls_page_cells(slice.page, part, row);
}

static ls_entity next_dense(const ls_page_reader *reader, uint64_t least_slot) {
    uint32_t slot = ls_row_map_next_slot(reader->dense, least_slot);
    if (slot == LS_NO_ROW)
        return LS_NO_ENTITY;
    uint32_t place = ls_row_map_get(reader->dense, slot);
    ls_slice slice = find_page(reader, &reader->wire->sheets[0], place / LS_PAGE_ROWS);
    return (uint64_t)ls_slice_generation(slice, place % LS_PAGE_ROWS) << 32 | slot;
}

ls_entity ls_page_reader_next(const ls_page_reader *reader, ls_entity after) {
    uint64_t slot = after == LS_NO_ENTITY ? 0 : (uint64_t)ls_entity_index(after) + 1;
    if (is_dense(reader))
        return next_dense(reader, slot);
    for (uint64_t page = slot / LS_PAGE_ROWS; page < LS_FIRST_DENSE_PAGE; page++) {
        ls_slice slice = {0};
        uint64_t key = reader->seek(reader->source, page << 32, &slice);
        page = key >> 32;
        if (page >= LS_FIRST_DENSE_PAGE || (uint32_t)key != 0)
            continue;
        uint64_t rows = slice.rows;
        if (page == slot / LS_PAGE_ROWS)
            rows &= ~ls_first_rows(slot % LS_PAGE_ROWS);
        if (rows) {
            uint32_t row = ls_take_row(&rows);
            return (uint64_t)ls_slice_generation(slice, row) << 32 | (page * LS_PAGE_ROWS + row);
        }
    }
    return LS_NO_ENTITY;
}

bool ls_page_reader_contains(const ls_page_reader *reader, ls_entity entity) {
    return find_lanes(reader, entity, 0).first != NULL;
}

static bool has_parts(const ls_page_reader *reader, ls_entity entity, const uint32_t *parts,
                      uint32_t count) {
    for (uint32_t p = 0; p < count; p++)
        if (!find_lanes(reader, entity, parts[p]).first)
            return false;
    return true;
}

static const ls_type_plan *visible_plan(const ls_page_reader *reader, const ls_layout *layout) {
    const ls_type_plan *plan = &reader->wire->types[layout->id];
    return plan->visible ? plan : NULL;
}

ls_component_state ls_page_reader_read(const ls_page_reader *reader, ls_entity entity,
                                       const ls_layout *layout, uint8_t *packed) {
    const ls_type_plan *plan = visible_plan(reader, layout);
    ls_cells cells =
        plan && plan->parts ? find_lanes(reader, entity, plan->parts[0]) : (ls_cells){0};
    if (!cells.first || !has_parts(reader, entity, plan->parts + 1, plan->public_parts - 1))
        return (ls_component_state){0};
    ls_component_state state = {.present = true,
                                .enabled = !(layout->flags & LS_ENABLEABLE) || *cells.first,
                                .owned = has_parts(reader, entity, plan->parts + plan->public_parts,
                                                   plan->part_count - plan->public_parts)};
    if (!packed)
        return state;
    memset(packed, 0, layout->size);
    for (uint32_t p = 0; p < (state.owned ? plan->part_count : plan->public_parts); p++) {
        const ls_sheet_part *part = &reader->wire->parts[plan->parts[p]];
        if (p)
            cells = find_lanes(reader, entity, plan->parts[p]);
        const ls_lane *lanes = part->lane_count ? &plan->lanes[part->first_lane] : NULL;
        for (uint32_t i = 0; i < part->lane_count; i++)
            ls_store_lane(&lanes[i], ls_kind_size(lanes[i].kind), cells.first[i * cells.stride],
                          packed + lanes[i].offset);
    }
    ls_tidy_value(layout, packed);
    return state;
}

static void narrow(ls_cells cells, size_t count, uint8_t *bytes) {
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)cells.first[i * cells.stride];
}

bool ls_page_reader_read_singleton(const ls_page_reader *reader, const ls_layout *layout,
                                   uint8_t *packed) {
    const ls_type_plan *plan = visible_plan(reader, layout);
    if (!plan || layout->role == LS_ROLE_COMPONENT)
        return false;
    const ls_sheet *sheet = &reader->wire->sheets[plan->sheet];
    for (uint32_t page = 0; page < sheet->page_limit; page++)
        if (ls_first_rows(sheet->row_count - page * LS_PAGE_ROWS) &
            ~find_page(reader, sheet, page).rows)
            return false;
    ls_slice slice = {0};
    for (uint32_t row = 0; packed && row < sheet->row_count; row++) {
        size_t start = (size_t)row * LS_SINGLETON_ROW_BYTES;
        if (row % LS_PAGE_ROWS == 0)
            slice = find_page(reader, sheet, row / LS_PAGE_ROWS);
        LS_ASSERT(slice.page);
        narrow(ls_page_cells(slice.page, 0, row % LS_PAGE_ROWS),
               ls_min_size(layout->size - start, LS_SINGLETON_ROW_BYTES), packed + start);
    }
    if (packed)
        ls_tidy_value(layout, packed);
    return true;
}

bool ls_page_reader_read_seat(const ls_page_reader *reader, ls_player player, ls_seat *seat) {
    const ls_sheet *sheet = &reader->wire->sheets[reader->wire->entity_sheet_count];
    ls_slice slice = find_page(reader, sheet, player / LS_PAGE_ROWS);
    if (!(slice.rows >> player % LS_PAGE_ROWS & 1))
        return false;
    uint8_t row[LS_SEAT_ROW_BYTES];
    narrow(ls_page_cells(slice.page, 0, player % LS_PAGE_ROWS), sizeof row, row);
    *seat = (ls_seat){.occupancy = (uint32_t)ls_load_le(row + LS_SEAT_OCCUPANCY_AT, 4),
                      .occupied = row[LS_SEAT_OCCUPIED_AT] != 0,
                      .team = row[LS_SEAT_TEAM_AT]};
    memcpy(seat->name, row + LS_SEAT_NAME_AT,
           ls_utf8_prefix(row + LS_SEAT_NAME_AT, LS_MAX_PLAYER_NAME_BYTES));
    return seat->occupancy > 0;
}

static uint8_t *room_for(ls_buffer *scratch, const ls_layout *layout) {
    scratch->size = 0;
    return ls_buffer_extend(scratch, layout->size);
}

static void write_entity(const ls_page_reader *reader, ls_entity entity, bool rounds,
                         ls_buffer *scratch, ls_buffer *out) {
    const ls_schema *schema = reader->wire->schema;
    const char *disabled[LS_MAX_TYPES];
    uint32_t disabled_count = 0;
    ls_write_text(out, "{\"id\":");
    ls_json_write_entity(out, entity);
    for (uint32_t t = 0; t < schema->type_count; t++) {
        const ls_layout *layout = &schema->types[t];
        if (layout->role != LS_ROLE_COMPONENT)
            continue;
        ls_component_state state =
            ls_page_reader_read(reader, entity, layout, room_for(scratch, layout));
        if (!state.present)
            continue;
        ls_write_text(out, ",");
        ls_json_write_string(out, layout->name);
        ls_write_text(out, ":");
        if (rounds)
            ls_filter_value(layout, LS_AUDIENCE_SERVER, true, scratch->data);
        ls_json_write_visible(out, layout, scratch->data, state.owned);
        if (!state.enabled)
            disabled[disabled_count++] = layout->name;
    }
    for (uint32_t i = 0; i < disabled_count; i++) {
        ls_write_text(out, i ? "," : ",\"disabled\":[");
        ls_json_write_string(out, disabled[i]);
    }
    ls_write_text(out, disabled_count ? "]}" : "}");
}

static void write_singletons(const ls_page_reader *reader, bool rounds, ls_buffer *scratch,
                             ls_buffer *out) {
    const ls_wire_layout *wire = reader->wire;
    const char *separator = "";
    for (uint32_t s = wire->entity_sheet_count + 1; s < wire->sheet_count; s++) {
        const ls_layout *layout = wire->sheets[s].singleton;
        if (!ls_page_reader_read_singleton(reader, layout, room_for(scratch, layout)))
            continue;
        ls_write_text(out, separator);
        ls_json_write_string(out, layout->name);
        ls_write_text(out, ":");
        if (rounds)
            ls_filter_value(layout, LS_AUDIENCE_SERVER, true, scratch->data);
        ls_json_write_visible(out, layout, scratch->data, false);
        separator = ",";
    }
}

static void write_seats(const ls_page_reader *reader, ls_buffer *out) {
    const char *separator = "";
    for (uint32_t player = 0; player < LS_MAX_PLAYERS; player++) {
        ls_seat seat;
        if (!ls_page_reader_read_seat(reader, (ls_player)player, &seat))
            continue;
        ls_write_format(out, "%s{\"player\":%u,\"occupied\":%s,\"team\":%u,\"name\":", separator,
                        (unsigned)player, seat.occupied ? "true" : "false", seat.team);
        ls_json_write_string(out, seat.name);
        ls_write_text(out, "}");
        separator = ",";
    }
}

void ls_page_reader_write_json(const ls_page_reader *reader, bool rounds, ls_buffer *out,
                               ls_text_sink *sink, void *sink_data) {
    ls_buffer scratch = {0};
    size_t size_after_sink = 0;
    const char *separator = "";
    ls_write_text(out, "\"entities\":[");
    for (ls_entity entity = LS_NO_ENTITY; (entity = ls_page_reader_next(reader, entity));) {
        ls_write_text(out, separator);
        write_entity(reader, entity, rounds, &scratch, out);
        separator = ",";
        if (!sink || out->size - size_after_sink < LS_TEXT_SINK_BYTES)
            continue;
        if (!sink(sink_data, out))
            break;
        size_after_sink = out->size;
    }
    ls_write_text(out, "],\"singletons\":{");
    write_singletons(reader, rounds, &scratch, out);
    ls_write_text(out, "},\"seats\":[");
    write_seats(reader, out);
    ls_write_text(out, "]");
    ls_buffer_free(&scratch);
}
