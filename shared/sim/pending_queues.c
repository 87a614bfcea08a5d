// Commands and events can wait past the end of a tick, which makes them part of the state. The
// engine serialises them (schema/pending.h) when the tick ends and queues them again from those
// bytes on the next tick, so a running world takes the same code path as a restored one.
#include "ecs/changes.h"
#include "ecs/playback.h"
#include "schema/pending.h"
#include "sim/jobs.h"
#include "sim/state.h"

// A provisional handle counts the spawns of its own batch. In pending state it counts those of the
// whole queue.
static void renumber(void *data, ls_entity *entity) {
    if (ls_is_provisional(*entity))
        *entity = LS_PROVISIONAL_BIT + *(const uint32_t *)data + ls_entity_index(*entity);
}

static void write_value(ls_world *world, const ls_layout *layout, const void *value,
                        uint32_t spawned_before) {
    if (layout->content & LS_HAS_ENTITIES) {
        world->scratch.size = 0;
        ls_write_bytes(&world->scratch, value, layout->native_size);
        ls_value_visit_entities(layout, world->scratch.data, renumber, &spawned_before);
        value = world->scratch.data;
    }
    ls_pending_write_value(&world->pending, layout, value);
}

static void write_command(ls_world *world, ls_point point, const ls_run *run, const uint8_t *entry,
                          uint32_t spawned_before) {
    ls_pending record = {.kind = run->kind, .queue = (uint16_t)point, .type = LS_NO_TYPE};
    if (run->kind == LS_COMMAND_SPAWN) {
        record.copies = run->copies;
        record.value_count = run->spawn_format->type_count;
        ls_pending_write(&world->pending, &record);
        for (uint32_t i = 0; i < run->spawn_format->type_count; i++) {
            const ls_layout *layout = &world->schema->types[run->spawn_format->types[i]];
            write_value(world, layout, entry, spawned_before);
            entry += ls_entry_bytes(layout);
        }
        return;
    }
    record.entity = *(const ls_entity *)entry;
    renumber(&spawned_before, &record.entity);
    record.value_count = run->layout && ls_command_has_value(run->kind);
    record.type = run->layout && !record.value_count ? run->layout->id : LS_NO_TYPE;
    ls_pending_write(&world->pending, &record);
    if (record.value_count)
        write_value(world, run->layout, entry + sizeof(ls_entity), spawned_before);
}

static void write_commands(ls_world *world, ls_point point) {
    uint32_t spawned_before = 0;
    for (const ls_segment *segment = ls_queue_sorted(&world->commands[point]); segment;
         segment = segment->next) {
        for (const ls_run *run = segment->runs; run; run = run->next)
            for (uint32_t i = 0; i < run->count; i++)
                write_command(world, point, run, ls_run_entry(run, i), spawned_before);
        spawned_before += segment->spawned;
    }
}

// Writes the events of one type, and returns the next type that has any, or LS_NO_TYPE.
static uint32_t write_events(ls_world *world, const ls_segment *segment, uint32_t type) {
    uint32_t next = LS_NO_TYPE;
    for (; segment; segment = segment->next)
        for (const ls_run *run = segment->runs; run; run = run->next) {
            if (run->layout->role == LS_ROLE_NOTICE)
                continue;
            if (run->layout->id > type)
                next = ls_min_u32(next, run->layout->id);
            for (uint32_t i = 0; run->layout->id == type && i < run->count; i++) {
                const ls_entity *entry = (const ls_entity *)ls_run_entry(run, i);
                ls_pending_write(&world->pending, &(ls_pending){.kind = LS_PENDING_EVENT,
                                                                .type = run->implementer,
                                                                .entity = *entry,
                                                                .value_count = 1});
                ls_pending_write_value(&world->pending, run->layout, entry + 1);
            }
        }
    return next;
}

void ls_write_pending(ls_world *world) {
    world->pending.size = 0;
    for (ls_point point = 0; point < LS_POINT_COUNT; point++)
        if (atomic_load_explicit(&world->commands[point].head, memory_order_relaxed))
            write_commands(world, point);
    const ls_segment *events = ls_queue_sorted(&world->events);
    for (uint32_t type = 0; events && type != LS_NO_TYPE;)
        type = write_events(world, events, type);
    ls_jobs_write_pending(world);
}

static bool queue_spawn(ls_world *world, ls_writer *writer, const ls_pending *record,
                        ls_reader *reader) {
    ls_spawn_value given[LS_MAX_TYPES];
    ls_reader values = *reader;
    const ls_spawn_format *spawn_format = writer->run ? writer->run->spawn_format : NULL;
    bool same = spawn_format && spawn_format->type_count == record->value_count;
    for (uint32_t i = 0; i < record->value_count; i++) {
        given[i] = (ls_spawn_value){0};
        ls_pending_read_value(reader, world->schema, &given[i].layout);
        same = same && spawn_format->types[i] == given[i].layout->id;
    }
    if (!same)
        spawn_format = ls_writer_spawn_format(writer, &world->budget, given, record->value_count);
    if (!spawn_format)
        return false;
    ls_run head = {.kind = LS_COMMAND_SPAWN,
                   .spawn_format = spawn_format,
                   .stride = spawn_format->stride,
                   .copies = record->copies};
    uint8_t *entry = ls_writer_add(writer, &world->budget, &head);
    if (!entry)
        return false;
    for (uint32_t i = 0; i < record->value_count; i++) {
        const ls_layout *layout;
        const uint8_t *packed = ls_pending_read_value(&values, world->schema, &layout);
        ls_value_unpack(layout, packed, entry + spawn_format->given[i].offset);
    }
    ls_segment *segment = writer->segment;
    segment->spawned =
        (uint32_t)ls_min_u64((uint64_t)segment->spawned + record->copies, UINT32_MAX);
    segment->has_handles = true;
    return true;
}

static bool queue_entry(ls_world *world, ls_writer *writer, const ls_pending *record,
                        ls_reader *reader) {
    ls_run head = {.kind = record->kind, .stride = sizeof(ls_entity)};
    const uint8_t *packed = NULL;
    if (record->value_count) {
        packed = ls_pending_read_value(reader, world->schema, &head.layout);
        head.stride += ls_entry_bytes(head.layout);
        head.implementer = record->type;
    } else if (record->type != LS_NO_TYPE) {
        head.layout = &world->schema->types[record->type];
    }
    ls_entity *entry = (ls_entity *)ls_writer_add(writer, &world->budget, &head);
    if (!entry)
        return false;
    *entry = record->entity;
    if (packed)
        ls_value_unpack(head.layout, packed, entry + 1);
    return true;
}

void ls_queue_pending(ls_world *world) {
    if (!world->pending.size)
        return;
    ls_reader reader = ls_reader_of(world->pending.data, world->pending.size);
    ls_writer writers[LS_POINT_COUNT + 1] = {0};
    ls_pending record;
    while (ls_pending_read(&reader, &record) && record.kind != LS_PENDING_JOB) {
        ls_writer *writer =
            &writers[record.kind == LS_PENDING_EVENT ? LS_POINT_COUNT : record.queue];
        if (!(record.kind == LS_COMMAND_SPAWN ? queue_spawn(world, writer, &record, &reader)
                                              : queue_entry(world, writer, &record, &reader)))
            return;
    }
    for (uint32_t i = 0; i <= LS_POINT_COUNT; i++)
        if (writers[i].segment)
            ls_queue_push(i < LS_POINT_COUNT ? &world->commands[i] : &world->events,
                          ls_writer_finish(&writers[i], 0));
}
