// Whether a parsed snapshot is a state that a world could have. A rollback passes through here on
// every restore, so the scans have no early exit and vectorise.
#include "schema/pending.h"
#include "snapshot/snapshot.h"

#define REFUSE(error, ...) LS_FAIL(error, LS_ERROR_INVALID, __VA_ARGS__)

enum { RUN_ROWS = 128 };

// gcc does not vectorise the partial copy that ls_load_le makes of four bytes.
static uint32_t u32_at(const void *array, size_t index) {
    uint32_t value;
    memcpy(&value, (const uint8_t *)array + index * 4, sizeof value);
    return LS_LITTLE_ENDIAN ? value : __builtin_bswap32(value);
}

static bool check_players(const ls_frame *frame, ls_error *error) {
    const ls_layout *input = frame->schema->input;
    for (uint32_t i = 0; i < frame->seat_count; i++) {
        const ls_seat *seat = &frame->seats[i];
        if (seat->team >= LS_MAX_PLAYERS)
            return REFUSE(error, "seat %u has the team %u", i, seat->team);
        if (!seat->occupied && ls_seat_flags(frame, i))
            return REFUSE(error, "seat %u is empty, so it has no lost link and no removal", i);
        if (input && !ls_value_check(input, frame->held + i * input->size, LS_CHECK_RANGES, error))
            return LS_FAIL_WITHIN(error, "seat %u", i);
    }
    return true;
}

static bool check_singletons(const ls_frame *frame, ls_error *error) {
    for (uint32_t id = 0; id < frame->schema->type_count; id++) {
        const ls_layout *layout = &frame->schema->types[id];
        if (frame->singletons[id] &&
            !ls_value_check(layout, frame->singletons[id],
                            layout->role == LS_ROLE_SETTINGS ? LS_CHECK_RANGES : 0, error))
            return false;
    }
    return true;
}

static bool check_columns(const ls_frame_table *table, ls_error *error) {
    for (uint32_t i = 0; i < table->component_count; i++) {
        const ls_frame_component *component = &table->components[i];
        const ls_layout *layout = component->layout;
        for (uint32_t j = 0; layout->content && j < layout->column_count; j++)
            if (!ls_column_check(&layout->columns[j], component->columns[j], table->rows, 0, error))
                return error && REFUSE(error, "%s.%s", layout->name, error->message);
        if (component->enabled && table->rows % 64 &&
            ls_load_le((const uint8_t *)component->enabled + table->rows / 64 * 8, 8) >>
                table->rows % 64)
            return REFUSE(error, "`%s` is enabled on a row past the last", layout->name);
    }
    return true;
}

// Entities that were spawned together have adjacent slots, and are checked as one run.
static bool claim_run(const ls_frame *frame, const uint8_t *ids, uint32_t rows, uint8_t *claimed) {
    uint32_t first = u32_at(ids, 0), differences = 0;
    if (first >= frame->slot_count || rows > frame->slot_count - first ||
        u32_at(ids, (size_t)(rows - 1) * 2) != first + rows - 1)
        return false;
    const uint8_t *generations = (const uint8_t *)frame->generations + (size_t)first * 4;
    uint32_t slot = first;
    for (size_t i = 0; i < rows; i++, slot++)
        differences |=
            (u32_at(ids, i * 2) ^ slot) | (u32_at(ids, i * 2 + 1) ^ u32_at(generations, i));
    if (!differences)
        memset(claimed + first, 1, rows);
    return !differences;
}

static bool claim_rows(const ls_frame *frame, const ls_frame_table *table, uint8_t *claimed,
                       ls_error *error) {
    const void *generations = frame->generations;
    uint32_t slot_count = frame->slot_count;
    for (uint32_t row = 0; row < table->rows; row += RUN_ROWS) {
        const uint8_t *ids = (const uint8_t *)table->entities + (size_t)row * 8;
        uint32_t rows = ls_min_u32(RUN_ROWS, table->rows - row);
        if (claim_run(frame, ids, rows, claimed))
            continue;
        for (size_t i = 0; i < rows; i++) {
            uint32_t slot = u32_at(ids, i * 2), generation = u32_at(ids, i * 2 + 1);
            if (slot >= slot_count || u32_at(generations, slot) != generation)
                return REFUSE(error, "entity %uv%u is not the one that its slot holds", slot,
                              generation);
            claimed[slot] = 1;
        }
    }
    return true;
}

// With as many claims as slots, and no slot unclaimed, none can have been claimed twice.
static bool check_slots(const ls_frame *frame, ls_arena *arena, ls_error *error) {
    uint32_t beyond = 0;
    for (size_t i = 0; i < frame->slot_count; i++)
        beyond |= u32_at(frame->generations, i) | (u32_at(frame->generations, i) - 1);
    if (beyond > LS_MAX_GENERATION)
        return REFUSE(error, "a generation is not from 1 to %u", LS_MAX_GENERATION);
    uint8_t *claimed = ls_arena_take_zeroed(arena, frame->slot_count);
    uint64_t claims = frame->free_count;
    for (size_t i = 0; i < frame->free_count; i++) {
        uint32_t slot = u32_at(frame->free_slots, i);
        if (slot >= frame->slot_count)
            return REFUSE(error, "the free slot %u does not exist", slot);
        claimed[slot] = 1;
    }
    for (uint32_t i = 0; i < frame->table_count; i++) {
        if (!claim_rows(frame, &frame->tables[i], claimed, error))
            return false;
        claims += frame->tables[i].rows;
    }
    return (claims == frame->slot_count && !memchr(claimed, 0, frame->slot_count)) ||
           REFUSE(error, "an entity slot is used twice, or is neither used nor free");
}

static bool check_tables(const ls_frame *frame, ls_error *error) {
    for (uint32_t i = 0; i < frame->table_count; i++) {
        if (i && ls_frame_table_order(&frame->tables[i - 1], &frame->tables[i]) >= 0)
            return REFUSE(error, "its tables are out of order");
        if (!check_columns(&frame->tables[i], error))
            return false;
    }
    return true;
}

bool ls_snapshot_read(const ls_schema *schema, ls_bytes bytes, ls_arena *arena, ls_frame *frame,
                      ls_error *error) {
    if (!ls_snapshot_parse(schema, bytes, arena, frame, error))
        return false;
    return (check_players(frame, error) && check_singletons(frame, error) &&
            check_slots(frame, arena, error) && check_tables(frame, error) &&
            ls_pending_check(schema, frame->pending, error)) ||
           LS_FAIL_WITHIN(error, "the snapshot is not a valid state");
}
