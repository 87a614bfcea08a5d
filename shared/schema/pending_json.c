#include "schema/json.h"
#include "schema/pending.h"
#include "schema/values.h"
#include <inttypes.h>

#define REFUSE(error, ...) LS_FAIL(error, LS_ERROR_INVALID, __VA_ARGS__)

void ls_json_write_pending(ls_buffer *out, const ls_schema *schema, ls_reader *pending) {
    ls_pending record;
    if (!ls_pending_read(pending, &record) || !ls_pending_kind_name(record.kind)) {
        pending->failed = true;
        ls_write_text(out, "null");
        return;
    }
    ls_write_format(out, "{\"kind\":\"%s\"", ls_pending_kind_name(record.kind));
    if (record.kind == LS_PENDING_JOB && record.queue < schema->job_count)
        ls_write_format(out, ",\"job\":\"%s\",\"start_tick\":\"%" PRIu64 "\"",
                        schema->jobs[record.queue], record.entity);
    if (record.kind < LS_PENDING_EVENT && record.queue < LS_POINT_COUNT)
        ls_write_format(out, ",\"point\":\"%s\"", ls_point_name((ls_point)record.queue));
    if (record.type < schema->type_count)
        ls_write_format(out, ",\"type\":\"%s\"", schema->types[record.type].name);
    if (record.entity && record.kind != LS_PENDING_JOB) {
        ls_write_text(out, ",\"entity\":");
        ls_json_write_entity(out, record.entity);
    }
    if (record.copies)
        ls_write_format(out, ",\"copies\":%u", record.copies);
    if (record.value_count)
        ls_write_text(out, ",\"values\":[");
    for (uint32_t i = 0; i < record.value_count; i++) {
        const ls_layout *layout;
        const uint8_t *packed = ls_pending_read_value(pending, schema, &layout);
        if (!packed)
            break;
        ls_write_format(out, "%s{\"%s\":", i ? "," : "", layout->name);
        ls_json_write_value(out, layout, packed);
        ls_write_text(out, "}");
    }
    ls_write_text(out, record.value_count ? "]}" : "}");
}

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool read_kind(const json_t *object, ls_pending *record, ls_error *error) {
    for (record->kind = 1; record->kind <= LS_PENDING_JOB; record->kind++) {
        const char *name = ls_pending_kind_name(record->kind);
        if (name && !strcmp(name, text_of(object, "kind")))
            return true;
    }
    return REFUSE(error, "`%.64s` is no kind of pending record", text_of(object, "kind"));
}

static bool read_queue(const ls_schema *schema, const json_t *object, ls_pending *record,
                       ls_error *error) {
    if (record->kind == LS_PENDING_EVENT)
        return true;
    bool is_job = record->kind == LS_PENDING_JOB;
    const char *key = is_job ? "job" : "point", *name = text_of(object, key);
    for (; record->queue < (is_job ? schema->job_count : LS_POINT_COUNT); record->queue++)
        if (!strcmp(name,
                    is_job ? schema->jobs[record->queue] : ls_point_name((ls_point)record->queue)))
            return true;
    return REFUSE(error, "there is no %s `%.64s`", key, name);
}

static const ls_layout *find_type(const ls_schema *schema, const char *name, ls_error *error) {
    const ls_layout *layout = ls_schema_find(schema, name);
    if (!layout)
        ls_error_set(error, LS_ERROR_INVALID, "`%s` has no type `%.64s`", schema->game, name);
    return layout;
}

static bool read_head(const ls_schema *schema, const json_t *object, ls_pending *record,
                      ls_error *error) {
    uint64_t copies;
    if (!read_kind(object, record, error) || !read_queue(schema, object, record, error) ||
        !ls_json_read_count(object, "copies", UINT32_MAX, &copies, error))
        return false;
    bool implied = record->kind == LS_COMMAND_SPAWN && !json_object_get(object, "copies");
    record->copies = implied ? 1 : (uint32_t)copies;
    if (json_object_get(object, "type")) {
        const ls_layout *layout = find_type(schema, text_of(object, "type"), error);
        if (!layout)
            return false;
        record->type = layout->id;
    }
    if (record->kind == LS_PENDING_JOB)
        return ls_json_read_count(object, "start_tick", UINT64_MAX, &record->entity, error);
    const json_t *entity = json_object_get(object, "entity");
    return !entity || ls_json_read_entity(entity, &record->entity, error);
}

static bool read_value(const ls_schema *schema, json_t *object, size_t most_bytes, ls_buffer *out,
                       ls_error *error) {
    if (json_object_size(object) != 1)
        return REFUSE(error, "each value is an object whose one key is its type");
    void *only = json_object_iter(object);
    const ls_layout *layout = find_type(schema, json_object_iter_key(only), error);
    if (!layout)
        return false;
    if (out->size + layout->size > most_bytes)
        return LS_FAIL(error, LS_ERROR_LIMIT, "the pending records pass %zu bytes", most_bytes);
    ls_write_u16(out, layout->id);
    uint8_t *packed = memcpy(ls_buffer_extend(out, layout->size), layout->defaults, layout->size);
    return ls_json_read_value(layout, json_object_iter_value(only), LS_ALLOW_PROVISIONAL, packed,
                              error);
}

bool ls_json_read_pending(const ls_schema *schema, const json_t *object, size_t most_bytes,
                          ls_buffer *out, ls_error *error) {
    static const ls_json_key keys[] = {{"kind", JSON_STRING}, {"point", JSON_STRING},
                                       {"job", JSON_STRING},  {"start_tick", JSON_NULL},
                                       {"type", JSON_STRING}, {"entity", JSON_NULL},
                                       {"copies", JSON_NULL}, {"values", JSON_ARRAY}};
    const json_t *values = json_object_get(object, "values");
    ls_pending record = {.type = LS_NO_TYPE, .value_count = (uint32_t)json_array_size(values)};
    if (!ls_json_check_keys(object, keys, LS_COUNT_OF(keys), error) ||
        !read_head(schema, object, &record, error))
        return false;
    ls_pending_write(out, &record);
    for (uint32_t i = 0; i < record.value_count; i++)
        if (!read_value(schema, json_array_get(values, i), most_bytes, out, error))
            return false;
    return true;
}
