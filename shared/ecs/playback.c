// Playback applies command buffers to the store. Systems may run in parallel, so they never create,
// destroy or move rows themselves. Each batch records its commands in a segment (segments.h), and
// at a playback point the segments are sorted into the order of the serial run and played on one
// thread. A segment holds runs of like commands, and each run is applied at once, column by column.
//
// A spawn command cannot know its entity's id, so it returns a provisional handle, which numbers
// the spawns of its segment. Playback keeps the real ids that it has issued for the segment, and
// replaces each handle in a later target or value with one of them.
//
// A row that leaves a table becomes a hole, and the holes are closed once, after the last segment
// (changes.h).
#include "ecs/playback.h"

#include "ecs/changes.h"

// The ids of a segment's spawns so far. Only a segment with provisional handles keeps them.
typedef struct spawned {
    ls_entity *ids;
    uint32_t count;
} spawned;

void ls_value_visit_entities(const ls_layout *layout, void *value, ls_entity_visitor *visit,
                             void *data) {
    if (!(layout->content & LS_HAS_ENTITIES))
        return;
    for (const ls_column *field = layout->columns; field < layout->columns + layout->column_count;
         field++)
        if (field->content & LS_HAS_ENTITIES)
            ls_column_visit_entities(field, (uint8_t *)value + field->native_offset, 1, visit,
                                     data);
}

static void resolve_handle(void *data, ls_entity *entity) {
    const spawned *known = data;
    if (ls_is_provisional(*entity)) {
        LS_ASSERT(ls_entity_index(*entity) < known->count);
        *entity = known->ids[ls_entity_index(*entity)];
    }
}

static bool play_spawns(ls_store *store, const ls_run *run, spawned *known, ls_error *error) {
    ls_table *table =
        ls_store_table(store, run->spawn_format->types, run->spawn_format->type_count, error);
    if (!table)
        return false;
    uint32_t first = table->rows;
    if (!ls_store_append(store, table, (uint64_t)run->count * run->copies, error))
        return false;
    if (known->ids) {
        uint32_t added = table->rows - first;
        memcpy(known->ids + known->count, ls_table_ids(table) + first, added * sizeof(ls_entity));
        known->count += added;
    }
    uint32_t offset = 0;
    for (const ls_table_component *component = table->components;
         component < table->components + table->component_count; component++) {
        for (uint32_t i = 0; known->ids && i < run->count; i++)
            ls_value_visit_entities(component->layout, ls_run_entry(run, i) + offset,
                                    resolve_handle, known);
        if (run->copies == 1)
            ls_table_fill(table, component, first, run->count, ls_run_entry(run, 0) + offset,
                          run->stride);
        for (uint32_t i = 0; run->copies > 1 && i < run->count; i++)
            ls_table_fill(table, component, first + i * run->copies, run->copies,
                          ls_run_entry(run, i) + offset, 0);
        offset += ls_entry_bytes(component->layout);
    }
    return true;
}

static bool play_changes(ls_store *store, const ls_run *run, spawned *known, ls_error *error) {
    for (uint32_t i = 0; known->ids && i < run->count; i++) {
        ls_entity *entry = (ls_entity *)ls_run_entry(run, i);
        resolve_handle(known, entry);
        if (ls_command_has_value(run->kind))
            ls_value_visit_entities(run->layout, entry + 1, resolve_handle, known);
    }
    const uint8_t *entries = ls_run_entry(run, 0);
    ls_targets targets = {entries, entries + sizeof(ls_entity), run->stride, run->stride,
                          run->count};
    return ls_store_change(store, run->kind, run->layout, &targets, error);
}

bool ls_play(ls_store *store, ls_segment *segments, ls_budget *budget, uint64_t *played,
             ls_error *error) {
    LS_ASSERT(!store->holed);
    bool ok = true;
    for (const ls_segment *segment = segments; ok && segment; segment = segment->next) {
        spawned known = {0};
        if (segment->has_handles) {
            known.ids = ls_budget_take(budget, (uint64_t)segment->spawned * sizeof(ls_entity));
            if (!known.ids)
                break;
        }
        for (const ls_run *run = segment->runs; ok && run; run = run->next) {
            ok = run->kind == LS_COMMAND_SPAWN ? play_spawns(store, run, &known, error)
                                               : play_changes(store, run, &known, error);
            *played += run->count;
        }
        LS_ASSERT(!ok || !known.ids || known.count == segment->spawned);
    }
    ls_store_settle(store);
    return ok;
}
