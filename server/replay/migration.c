#include "replay/migration.h"

#include "base/memory.h"
#include "base/text.h"
#include "data_file/load.h"
#include "snapshot/snapshot.h"
#include <stdio.h>

enum { MOST_NOTES = 64 };

void ls_migration_free(ls_migration *migration) {
    ls_buffer_free(&migration->notes);
    json_decref(migration->noted);
}

// `type` is NULL unless the name is a field's.
static void note_missing(ls_migration *migration, const char *type, const char *name) {
    char path[2 * (LS_MAX_NAME_BYTES + 1)];
    (void)snprintf(path, sizeof path, "%s%s%s", type ? type : "", type ? "." : "", name);
    ls_make_printable(path);
    if (!migration->noted)
        migration->noted = json_object();
    if (json_object_get(migration->noted, path) || json_object_size(migration->noted) == MOST_NOTES)
        return;
    json_object_set_new(migration->noted, path, json_true());
    ls_write_format(&migration->notes, "this build of %s has no `%s`, so it is left out\n",
                    migration->schema->game, path);
}

static const ls_layout *find_type(ls_migration *migration, const char *name) {
    const ls_layout *layout = ls_schema_find(migration->schema, name);
    if (!layout)
        note_missing(migration, NULL, name);
    return layout;
}

// The job's place, or the number of jobs.
static uint32_t find_job(ls_migration *migration, const char *name) {
    const ls_schema *schema = migration->schema;
    uint32_t place = 0;
    while (place < schema->job_count && strcmp(schema->jobs[place], name) != 0)
        place++;
    if (place == schema->job_count)
        note_missing(migration, NULL, name);
    return place;
}

// ---- Removing what the new types lack. JSON of the wrong form is left for its reader to refuse.

// `json` is a value of the type, or an array of them.
static void prune_value(ls_migration *migration, const ls_layout *layout, json_t *json) {
    for (size_t i = 0; i < json_array_size(json); i++)
        if (json_is_object(json_array_get(json, i)))
            prune_value(migration, layout, json_array_get(json, i));
    const char *name;
    json_t *field;
    void *next;
    json_object_foreach_safe(json, next, name, field) {
        const ls_member *member = layout->members, *end = member + layout->member_count;
        while (member < end && strcmp(member->name, name) != 0)
            member++;
        if (member == end) {
            note_missing(migration, layout->name, name);
            json_object_del(json, name);
        } else if (member->nested) {
            prune_value(migration, member->nested, field);
        }
    }
}

// An object that has values under their types' names. An entity has two other keys.
static void prune_types(ls_migration *migration, json_t *object) {
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(object, next, name, value) {
        if (!strcmp(name, "id") || !strcmp(name, "disabled"))
            continue;
        const ls_layout *layout = find_type(migration, name);
        if (layout)
            prune_value(migration, layout, value);
        else
            json_object_del(object, name);
    }
}

static void prune_entity(ls_migration *migration, json_t *entity) {
    prune_types(migration, entity);
    json_t *disabled = json_object_get(entity, "disabled");
    for (size_t i = json_array_size(disabled); i--;) {
        const char *name = json_string_value(json_array_get(disabled, i));
        if (name && !find_type(migration, name))
            json_array_remove(disabled, i);
    }
}

// Returns whether anything is left of the record.
static bool prune_pending(ls_migration *migration, json_t *record) {
    const char *type = json_string_value(json_object_get(record, "type"));
    const char *job = json_string_value(json_object_get(record, "job"));
    if ((type && !find_type(migration, type)) ||
        (job && find_job(migration, job) == migration->schema->job_count))
        return false;
    json_t *values = json_object_get(record, "values");
    for (size_t i = json_array_size(values); i--;) {
        json_t *value = json_array_get(values, i);
        prune_types(migration, value);
        if (json_is_object(value) && !json_object_size(value))
            json_array_remove(values, i);
    }
    return true;
}

bool ls_migrate_state(ls_migration *migration, json_t *state, ls_buffer *snapshot,
                      ls_error *error) {
    const ls_schema *schema = migration->schema;
    prune_types(migration, json_object_get(state, "singletons"));
    json_t *list = json_object_get(state, "entities");
    for (size_t i = 0; i < json_array_size(list); i++)
        prune_entity(migration, json_array_get(list, i));
    list = json_object_get(state, "seats");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (schema->input)
            prune_value(migration, schema->input,
                        json_object_get(json_array_get(list, i), "input"));
        else
            json_object_del(json_array_get(list, i), "input");
    list = json_object_get(state, "pending");
    for (size_t i = json_array_size(list); i--;)
        if (!prune_pending(migration, json_array_get(list, i)))
            json_array_remove(list, i);
    return ls_snapshot_from_parsed_json(schema, state, snapshot, error);
}

// Frees the text.
static json_t *parse_pruned(ls_migration *migration, const ls_layout *layout, ls_buffer *text,
                            ls_error *error) {
    json_t *json = ls_json_parse(text->data, text->size, error);
    ls_buffer_free(text);
    prune_value(migration, layout, json);
    return json;
}

ls_data *ls_migrate_data(ls_migration *migration, const ls_game *game, const ls_schema *old,
                         ls_bytes bytes, ls_error *error) {
    ls_data *recorded = ls_data_decode(old, bytes, error);
    ls_data_file *files = ls_allocate(old->type_count, sizeof *files);
    uint32_t count = 0;
    bool parsed = recorded != NULL;
    for (const ls_layout *type = NULL;
         parsed && (type = ls_next_data_type(old, LS_DATA_WHOLE, type));) {
        const ls_layout *layout = find_type(migration, type->name);
        if (!layout)
            continue;
        ls_buffer text = {0};
        ls_data_write_json(recorded, type, &text);
        json_t *json = parse_pruned(migration, layout, &text, error);
        ls_json_write_parsed(&text, json);
        files[count++] = (ls_data_file){type->name, type->name, text.data, text.size};
        parsed = json != NULL;
        json_decref(json);
    }
    ls_data *data =
        parsed ? ls_data_from_files(game, migration->schema, files, count, NULL, error) : NULL;
    while (count--)
        ls_free((void *)files[count].bytes);
    ls_free(files);
    ls_data_release(recorded);
    return data;
}

// ---- Inputs.

static bool migrate_value(ls_migration *migration, const ls_layout *old, const uint8_t *value,
                          const ls_layout *layout, uint8_t *packed, ls_error *error) {
    ls_buffer text = {0};
    ls_json_write_value(&text, old, value);
    json_t *json = parse_pruned(migration, layout, &text, error);
    memcpy(packed, layout->defaults, layout->size);
    bool read = json && ls_json_read_value(layout, json, LS_CHECK_RANGES, packed, error);
    json_decref(json);
    return read;
}

static bool migrate_join(ls_migration *migration, const ls_schema *old, const ls_input *input,
                         ls_inputs *inputs, ls_error *error) {
    uint8_t packed[LS_MAX_JOIN_BYTES];
    ls_join join = ls_join_of(old, input);
    const ls_layout *layout = join.layout ? migration->schema->join : NULL;
    if (layout && !migrate_value(migration, join.layout, join.value, layout, packed, error))
        return false;
    join.layout = layout;
    join.value = packed;
    return ls_inputs_add_join(inputs, input->player, &join, error);
}

static bool migrate_input(ls_migration *migration, const ls_schema *old, ls_input input,
                          ls_inputs *inputs, ls_error *error) {
    const ls_schema *schema = migration->schema;
    if (ls_input_is_join(input.kind))
        return migrate_join(migration, old, &input, inputs, error);
    if (ls_input_decides_job(input.kind)) {
        input.subject = (uint16_t)find_job(migration, old->jobs[input.subject]);
        return input.subject == schema->job_count || ls_inputs_add(inputs, &input, error);
    }
    const ls_layout *was = input.kind == LS_INPUT_HELD       ? old->input
                           : input.kind == LS_INPUT_SETTINGS ? old->settings
                           : input.kind == LS_INPUT_ORDER    ? &old->types[input.subject]
                                                             : NULL;
    if (!was)
        return ls_inputs_add(inputs, &input, error);
    const ls_layout *layout = ls_schema_find(schema, was->name);
    if (!layout || layout->role != was->role) {
        note_missing(migration, NULL, was->name);
        return true;
    }
    uint8_t packed[LS_MAX_INPUT_BYTES];
    if (!migrate_value(migration, was, input.value.data, layout, packed, error))
        return false;
    input.subject = layout->id;
    input.value = (ls_bytes){packed, layout->size};
    return ls_inputs_add(inputs, &input, error);
}

bool ls_migrate_inputs(ls_migration *migration, const ls_inputs *old, ls_inputs *inputs,
                       ls_error *error) {
    const ls_schema *schema = ls_inputs_schema(old);
    bool same = schema->fingerprint == migration->schema->fingerprint;
    for (uint32_t i = 0; i < ls_inputs_count(old); i++) {
        ls_input input = ls_inputs_at(old, i);
        if (input.kind == LS_INPUT_LINK && !migration->schema->tracks_links)
            continue;
        if (!(same ? ls_inputs_add(inputs, &input, error)
                   : migrate_input(migration, schema, input, inputs, error)))
            return false;
    }
    return true;
}
