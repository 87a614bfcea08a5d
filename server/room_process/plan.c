#include "room_process/plan.h"

#include "base/reader.h"
#include "base/versions.h"
#include <stdio.h>

enum { NOTES_VERSION = 1 };

static void write_text(ls_buffer *out, const char *text) {
    ls_write_blob(out, text, text ? strlen(text) + 1 : 0);
}

// NULL for an empty blob.
static void *read_pointer(ls_reader *reader) {
    ls_bytes blob = ls_read_blob(reader, SIZE_MAX);
    return blob.size ? (void *)blob.data : NULL;
}

void ls_room_launch_write(const ls_room_launch *launch, ls_buffer *out) {
    const ls_room_plan *plan = &launch->plan;
    ls_buffer schema = {0};
    ls_schema_encode(plan->schema, &schema);
    ls_write_bytes(out, launch, sizeof *launch);
    ls_write_blob(out, schema.data, schema.size);
    ls_buffer_free(&schema);
    ls_write_blob(out, plan->settings, plan->settings ? plan->schema->settings->size : 0);
    write_text(out, plan->resume_path);
    write_text(out, launch->config.record_folder);
    write_text(out, launch->config.results_folder);
    write_text(out, launch->config.game_name);
    write_text(out, launch->config.games_folder);
    ls_write_blob(out, launch->start.data, launch->start.size);
    ls_write_blob(out, launch->handover.data, launch->handover.size);
}

ls_schema *ls_room_launch_read(ls_bytes bytes, ls_room_launch *launch, ls_error *error) {
    ls_reader reader = ls_reader_of(bytes.data, bytes.size);
    const uint8_t *head = ls_read_bytes(&reader, sizeof *launch);
    LS_ASSERT(head);
    memcpy(launch, head, sizeof *launch);
    ls_bytes encoded = ls_read_blob(&reader, SIZE_MAX);
    launch->plan.game = NULL;
    launch->plan.settings = read_pointer(&reader);
    launch->plan.resume_path = read_pointer(&reader);
    launch->config.record_folder = read_pointer(&reader);
    launch->config.results_folder = read_pointer(&reader);
    launch->config.game_name = read_pointer(&reader);
    launch->config.games_folder = read_pointer(&reader);
    launch->start = ls_read_blob(&reader, SIZE_MAX);
    launch->handover = ls_read_blob(&reader, SIZE_MAX);
    launch->plan.data = (ls_bytes){0};
    launch->plan.data_holder = NULL;
    LS_ASSERT(ls_reader_finished(&reader));
    ls_schema *schema = ls_schema_decode(encoded, error);
    launch->plan.schema = schema;
    return schema;
}

void ls_room_plan_write_notes(const ls_room_plan *plan, uint64_t digest, ls_buffer *notes) {
    ls_write_u8(notes, NOTES_VERSION);
    ls_write_bytes(notes, plan->id, sizeof plan->id);
    ls_write_varint(notes, plan->players_to_start);
    ls_write_varint(notes, plan->last_tick);
    ls_write_u64(notes, digest);
}

bool ls_room_plan_read(const ls_recording_header *header, ls_room_plan *plan, uint64_t *digest) {
    ls_reader notes = ls_reader_of(header->notes.data, header->notes.size);
    uint8_t version = ls_read_u8(&notes);
    const uint8_t *id = ls_read_bytes(&notes, sizeof plan->id);
    plan->players_to_start = (uint32_t)ls_read_varint(&notes, LS_MAX_PLAYERS);
    plan->last_tick = ls_read_varint(&notes, UINT64_MAX);
    if (!ls_version_is_known(version, LS_NOTES_FORMAT) || !id || notes.failed ||
        strlen(header->room) >= sizeof plan->name)
        return false;
    if (digest)
        *digest = ls_read_u64(&notes); // The notes of 1.0.0 end before it.
    memcpy(plan->id, id, sizeof plan->id);
    snprintf(plan->name, sizeof plan->name, "%s", header->room);
    plan->seed = header->seed;
    plan->tick_rate_hz = header->tick_rate_hz;
    return true;
}
