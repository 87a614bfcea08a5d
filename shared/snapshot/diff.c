#include "snapshot/diff.h"

#include "schema/json.h"
#include "snapshot/diff_values.h"
#include "snapshot/snapshot.h"
#include <stdio.h>

static ls_entity entity_at(const ls_frame_table *table, uint32_t row) {
    return ls_load_le((const uint8_t *)table->entities + (size_t)row * 8, 8);
}

static const uint8_t *cell(const ls_frame_component *component, uint32_t column, uint32_t row) {
    return (const uint8_t *)component->columns[column] +
           (size_t)row * component->layout->columns[column].size;
}

static bool is_enabled(const ls_frame_component *component, uint32_t row) {
    return !component->enabled || (((const uint8_t *)component->enabled)[row / 8] >> row % 8 & 1);
}

static bool found_in_type(const ls_layout *layout, ls_difference_kind part, ls_difference *found) {
    (void)snprintf(found->component, sizeof found->component, "%s", layout->name);
    found->part = part;
    return true;
}

// With `there` NULL, looks for a NaN.
static bool diff_row(const ls_frame_table *here, const ls_frame_table *there, uint32_t row,
                     const bool *ignored, ls_difference *found) {
    for (uint32_t i = 0; i < here->component_count; i++) {
        const ls_frame_component *ours = &here->components[i];
        const ls_frame_component *theirs = there ? &there->components[i] : NULL;
        if (ignored && ignored[ours->layout->id])
            continue;
        bool differs = theirs && ls_diff_scalar("(enabled)", LS_KIND_BOOL, is_enabled(ours, row),
                                                is_enabled(theirs, row), found);
        for (uint32_t j = 0; !differs && j < ours->layout->column_count; j++)
            differs = ls_diff_column(&ours->layout->columns[j], cell(ours, j, row),
                                     theirs ? cell(theirs, j, row) : NULL, found);
        if (differs) {
            found->entity = entity_at(here, row);
            return found_in_type(ours->layout, LS_DIFFERENCE_ENTITY, found);
        }
    }
    return false;
}

static bool rows_differ(const ls_frame_table *here, const ls_frame_table *there, uint32_t first,
                        uint32_t count, const bool *ignored) {
    for (uint32_t i = 0; i < here->component_count; i++) {
        const ls_frame_component *ours = &here->components[i], *theirs = &there->components[i];
        if (ignored && ignored[ours->layout->id])
            continue;
        for (uint32_t j = 0; j < ours->layout->column_count; j++)
            if (memcmp(cell(ours, j, first), cell(theirs, j, first),
                       (size_t)count * ours->layout->columns[j].size) != 0)
                return true;
        for (uint32_t row = first; ours->enabled && row < first + count; row++)
            if (is_enabled(ours, row) != is_enabled(theirs, row))
                return true;
    }
    return false;
}

// NULL where the frame lacks the entity.
static const ls_frame_table *locate(const ls_frame *frame, ls_entity entity, uint32_t *row) {
    for (uint32_t i = 0; i < frame->table_count; i++)
        for (*row = 0; *row < frame->tables[i].rows; ++*row)
            if (entity_at(&frame->tables[i], *row) == entity)
                return &frame->tables[i];
    return NULL;
}

static bool has_component(const ls_frame_table *table, const ls_layout *layout) {
    for (uint32_t i = 0; i < table->component_count; i++)
        if (table->components[i].layout == layout)
            return true;
    return false;
}

// Whether the entity exists in one frame only, or has other components. `rows` gets its rows.
static bool diff_structure(const ls_frame *here, const ls_frame *there, ls_entity entity,
                           uint32_t rows[2], ls_difference *found) {
    const ls_frame_table *ours = locate(here, entity, &rows[0]);
    const ls_frame_table *theirs = locate(there, entity, &rows[1]);
    found->entity = entity;
    found->part = LS_DIFFERENCE_ENTITY;
    if (!ours || !theirs)
        return ls_diff_scalar("(exists)", LS_KIND_BOOL, ours != NULL, theirs != NULL, found);
    for (uint32_t id = 0; id < here->schema->type_count; id++) {
        const ls_layout *layout = &here->schema->types[id];
        if (ls_diff_scalar("(exists)", LS_KIND_BOOL, has_component(ours, layout),
                           has_component(theirs, layout), found))
            return found_in_type(layout, LS_DIFFERENCE_ENTITY, found);
    }
    return false;
}

// Two tables hold different entities, or only one holds any, at this row. Either may be NULL.
static bool diff_occupants(const ls_frame *here, const ls_frame *there,
                           const ls_frame_table *tables[2], uint32_t row, ls_difference *found) {
    uint32_t rows[2] = {0, 0};
    for (int side = 0; side < 2; side++)
        if (tables[side] && row < tables[side]->rows &&
            diff_structure(here, there, entity_at(tables[side], row), rows, found))
            return true;
    ls_diff_scalar("(row)", LS_KIND_U32, rows[0], rows[1], found);
    return true;
}

static bool diff_table(const ls_frame *here, const ls_frame *there, const ls_frame_table *tables[2],
                       const bool *ignored, ls_difference *found) {
    const ls_frame_table *ours = tables[0], *theirs = tables[1];
    uint32_t alike = 0;
    while (alike < ours->rows && alike < theirs->rows &&
           entity_at(ours, alike) == entity_at(theirs, alike))
        alike++;
    // A changed order or a missing entity moves values, so it is the better thing to report.
    if (alike < ours->rows || alike < theirs->rows)
        return diff_occupants(here, there, tables, alike, found);
    if (!rows_differ(ours, theirs, 0, alike, ignored))
        return false;
    for (uint32_t row = 0; row < alike; row++) {
        if (!rows_differ(ours, theirs, row, 1, ignored))
            continue;
        if (found->part)
            found->other_rows++;
        else
            diff_row(ours, theirs, row, ignored, found);
    }
    return true;
}

static bool diff_entities(const ls_frame *here, const ls_frame *there, const bool *ignored,
                          ls_difference *found) {
    for (uint32_t i = 0; i < here->table_count || i < there->table_count; i++) {
        const ls_frame_table *tables[2] = {i < here->table_count ? &here->tables[i] : NULL,
                                           i < there->table_count ? &there->tables[i] : NULL};
        int order = !tables[0] ? 1 : !tables[1] ? -1 : ls_frame_table_order(tables[0], tables[1]);
        if (order) {
            tables[order < 0] = NULL;
            return diff_occupants(here, there, tables, 0, found);
        }
        if (diff_table(here, there, tables, ignored, found))
            return true;
    }
    return false;
}

// With `there` NULL, looks for a NaN.
static bool diff_singletons(const ls_frame *here, const ls_frame *there, const bool *ignored,
                            ls_difference *found) {
    for (uint32_t id = 0; id < here->schema->type_count; id++) {
        const ls_layout *layout = &here->schema->types[id];
        const uint8_t *ours = here->singletons[id], *theirs = there ? there->singletons[id] : NULL;
        if (ignored && ignored[id])
            continue;
        if ((there &&
             ls_diff_scalar("(exists)", LS_KIND_BOOL, ours != NULL, theirs != NULL, found)) ||
            (ours && ls_diff_value(layout, ours, theirs, found)))
            return found_in_type(layout, LS_DIFFERENCE_SINGLETON, found);
    }
    return false;
}

static bool diff_names(const char *here, const char *there, ls_difference *found) {
    if (!strcmp(here, there))
        return false;
    ls_buffer json = {0};
    ls_json_write_string(&json, here);
    ls_diff_keep_json(&json, found->here);
    ls_json_write_string(&json, there);
    ls_diff_keep_json(&json, found->there);
    (void)snprintf(found->field, sizeof found->field, "name");
    return true;
}

static bool diff_seat(const ls_frame *here, const ls_frame *there, uint32_t player,
                      ls_difference *found) {
    if (player >= here->seat_count || player >= there->seat_count)
        return ls_diff_scalar("(exists)", LS_KIND_BOOL, player < here->seat_count,
                              player < there->seat_count, found);
    const ls_seat *ours = &here->seats[player], *theirs = &there->seats[player];
    ls_seat_status our_status = here->seat_statuses[player];
    ls_seat_status their_status = there->seat_statuses[player];
    const ls_layout *input = here->schema->input;
    return ls_diff_scalar("occupied", LS_KIND_BOOL, ours->occupied, theirs->occupied, found) ||
           ls_diff_scalar("occupancy", LS_KIND_U32, ours->occupancy, theirs->occupancy, found) ||
           ls_diff_scalar("team", LS_KIND_U8, ours->team, theirs->team, found) ||
           ls_diff_scalar("last_order", LS_KIND_U64, ours->last_order, theirs->last_order, found) ||
           ls_diff_scalar("link_lost", LS_KIND_BOOL, our_status.link_lost, their_status.link_lost,
                          found) ||
           ls_diff_scalar("removal", LS_KIND_U8, our_status.removal, their_status.removal, found) ||
           diff_names(ours->name, theirs->name, found) ||
           (input && ls_diff_value(input, here->held + player * input->size,
                                   there->held + player * input->size, found));
}

static bool diff_seats(const ls_frame *here, const ls_frame *there, ls_difference *found) {
    for (uint32_t i = 0; i < here->seat_count || i < there->seat_count; i++) {
        if (diff_seat(here, there, i, found)) {
            (void)snprintf(found->holder, sizeof found->holder, "seat %u", i);
            found->part = LS_DIFFERENCE_SEAT;
            return true;
        }
    }
    return false;
}

static bool diff_numbers(const char *name, const uint8_t *here, const uint8_t *there, size_t count,
                         ls_difference *found) {
    for (size_t i = 0; i < count; i++) {
        if (ls_diff_scalar("", LS_KIND_U32, ls_load_le(here + i * 4, 4),
                           ls_load_le(there + i * 4, 4), found)) {
            (void)snprintf(found->field, sizeof found->field, "%s[%zu]", name, i);
            return true;
        }
    }
    return false;
}

static bool diff_allocator(const ls_frame *here, const ls_frame *there, ls_difference *found) {
    if (!ls_diff_scalar("slot_count", LS_KIND_U32, here->slot_count, there->slot_count, found) &&
        !ls_diff_scalar("free_count", LS_KIND_U32, here->free_count, there->free_count, found) &&
        !diff_numbers("generations", here->generations, there->generations, here->slot_count,
                      found) &&
        !diff_numbers("free_slots", here->free_slots, there->free_slots, here->free_count, found))
        return false;
    (void)snprintf(found->holder, sizeof found->holder, "the entity allocator");
    found->part = LS_DIFFERENCE_ALLOCATOR;
    return true;
}

static bool diff_match(const ls_frame *here, const ls_frame *there, ls_difference *found) {
    if (!ls_diff_scalar("tick", LS_KIND_U64, here->tick, there->tick, found) &&
        !ls_diff_scalar("seed", LS_KIND_U64, here->seed, there->seed, found) &&
        !ls_diff_scalar("data_hash", LS_KIND_U64, here->data_hash, there->data_hash, found) &&
        !ls_diff_scalar("best_effort", LS_KIND_BOOL, here->best_effort, there->best_effort,
                        found) &&
        !ls_diff_scalar("ended", LS_KIND_BOOL, here->ended, there->ended, found))
        return false;
    (void)snprintf(found->holder, sizeof found->holder, "the match");
    found->part = LS_DIFFERENCE_MATCH;
    return true;
}

static ls_difference diff_frames(const ls_frame *here, const ls_frame *there, const bool *ignored) {
    LS_ASSERT(here->packed && there->packed && here->schema == there->schema);
    ls_difference found = {.part = LS_DIFFERENCE_NONE};
    (void)(diff_entities(here, there, ignored, &found) ||
           diff_singletons(here, there, ignored, &found) ||
           ls_diff_pending(here->schema, here->pending, &there->pending, &found) ||
           diff_seats(here, there, &found) || diff_allocator(here, there, &found) ||
           diff_match(here, there, &found));
    return found;
}

bool ls_diff_snapshots(const ls_schema *schema, ls_bytes here, ls_bytes there, const bool *ignored,
                       ls_difference *difference, ls_error *error) {
    ls_arena arena = {0};
    ls_frame ours, theirs;
    bool parsed = ls_snapshot_parse(schema, here, &arena, &ours, error) &&
                  ls_snapshot_parse(schema, there, &arena, &theirs, error);
    if (parsed)
        *difference = diff_frames(&ours, &theirs, ignored);
    ls_arena_free(&arena);
    return parsed;
}

static bool has_floats(const ls_frame_table *table) {
    uint32_t content = 0;
    for (uint32_t i = 0; i < table->component_count; i++)
        content |= table->components[i].layout->content;
    return content & LS_HAS_FLOATS;
}

ls_difference ls_find_nan(const ls_frame *frame) {
    LS_ASSERT(frame->packed);
    ls_difference found = {.part = LS_DIFFERENCE_NONE};
    for (uint32_t i = 0; i < frame->table_count; i++) {
        const ls_frame_table *table = &frame->tables[i];
        for (uint32_t row = 0, rows = has_floats(table) ? table->rows : 0; row < rows; row++)
            if (diff_row(table, NULL, row, NULL, &found))
                return found;
    }
    if (!diff_singletons(frame, NULL, NULL, &found))
        ls_diff_pending(frame->schema, frame->pending, NULL, &found);
    return found;
}
