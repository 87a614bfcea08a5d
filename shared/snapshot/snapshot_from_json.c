// Builds a packed frame from JSON. The checks of the binary form then judge it.
#include "base/memory.h"
#include "base/text.h"
#include "schema/json.h"
#include "snapshot/snapshot.h"
#include <lockstep/world.h>

#define REFUSE(error, ...) LS_FAIL(error, LS_ERROR_INVALID, __VA_ARGS__)

// Slots that the JSON does not mention cost memory and no text, so they have a bound of their own.
enum { MOST_DELETED_SLOTS = 1 << 20 };

typedef struct entity_row {
    json_t *json;
    ls_entity id;
    uint32_t place, type_count;
    const uint16_t *types; // Rising.
} entity_row;

typedef struct builder {
    ls_frame frame;
    ls_arena arena;
    ls_buffer pending;
    entity_row *rows;
    uint32_t row_count;
    uint64_t value_bytes; // What the values take once their defaults are filled in.
    ls_error *error;
} builder;

static void *take(builder *into, size_t count, size_t size) {
    return ls_arena_take_zeroed(&into->arena, count * size);
}

static bool read_over_defaults(const ls_layout *layout, const json_t *json, unsigned checks,
                               uint8_t *packed, ls_error *error) {
    memcpy(packed, layout->defaults, layout->size);
    return !json || ls_json_read_value(layout, json, checks, packed, error);
}

static bool read_seat(builder *into, const json_t *json, ls_seat *seat, ls_seat_status *status,
                      uint8_t *held) {
    static const ls_json_key keys[] = {{"name", JSON_STRING},     {"occupied", JSON_TRUE},
                                       {"team", JSON_NULL},       {"occupancy", JSON_NULL},
                                       {"last_order", JSON_NULL}, {"link_lost", JSON_TRUE},
                                       {"removal", JSON_NULL},    {"input", JSON_OBJECT}};
    const ls_layout *input = into->frame.schema->input;
    uint64_t team, occupancy, removal;
    if (!ls_json_check_keys(json, keys, LS_COUNT_OF(keys) - !input, into->error) ||
        !ls_json_read_count(json, "team", LS_MAX_PLAYERS - 1, &team, into->error) ||
        !ls_json_read_count(json, "removal", LS_REMOVAL_BAR, &removal, into->error) ||
        !ls_json_read_count(json, "occupancy", UINT32_MAX, &occupancy, into->error) ||
        !ls_json_read_count(json, "last_order", UINT64_MAX, &seat->last_order, into->error))
        return false;
    seat->team = (uint8_t)team;
    status->removal = (uint8_t)removal;
    status->link_lost = json_is_true(json_object_get(json, "link_lost"));
    seat->occupancy = (uint32_t)occupancy;
    seat->occupied = json_is_true(json_object_get(json, "occupied"));
    const json_t *name = json_object_get(json, "name");
    if (json_string_length(name) > LS_MAX_PLAYER_NAME_BYTES)
        return REFUSE(into->error, "a name has at most %d bytes", LS_MAX_PLAYER_NAME_BYTES);
    if (name)
        memcpy(seat->name, json_string_value(name), json_string_length(name));
    return !input || read_over_defaults(input, json_object_get(json, "input"), LS_CHECK_RANGES,
                                        held, into->error);
}

static bool read_seats(builder *into, const json_t *list) {
    const ls_schema *schema = into->frame.schema;
    size_t count = json_array_size(list), held_size = ls_held_size(schema);
    if (count > schema->max_players)
        return REFUSE(into->error, "`%s` has only %u seats", schema->game, schema->max_players);
    ls_seat *seats = take(into, count, sizeof *seats);
    ls_seat_status *statuses = take(into, count, sizeof *statuses);
    uint8_t *held = take(into, count, held_size);
    into->frame.seat_count = (uint32_t)count;
    into->frame.seats = seats;
    into->frame.seat_statuses = statuses;
    into->frame.held = held;
    for (size_t i = 0; i < count; i++)
        if (!read_seat(into, json_array_get(list, i), &seats[i], &statuses[i],
                       held + i * held_size))
            return LS_FAIL_WITHIN(into->error, "seats[%zu]", i);
    return true;
}

static bool read_singletons(builder *into, json_t *object) {
    const ls_schema *schema = into->frame.schema;
    const char *name;
    json_t *json;
    json_object_foreach(object, name, json) {
        if (!(schema->settings && !strcmp(name, schema->settings->name)) &&
            !ls_schema_find_role(schema, name, LS_ROLE_SINGLETON, into->error))
            return false;
    }
    const void **values = (const void **)take(into, schema->type_count, sizeof *values);
    into->frame.singletons = values;
    for (uint32_t id = 0; id < schema->type_count; id++) {
        const ls_layout *layout = &schema->types[id];
        json = json_object_get(object, layout->name);
        bool is_settings = layout == schema->settings;
        if (!json && !is_settings &&
            (layout->role != LS_ROLE_SINGLETON || (layout->flags & LS_OPTIONAL)))
            continue;
        uint8_t *packed = take(into, layout->size, 1);
        values[id] = packed;
        if (!read_over_defaults(layout, json, is_settings ? LS_CHECK_RANGES : 0, packed,
                                into->error))
            return false;
    }
    return true;
}

static bool read_id(const json_t *json, ls_entity *id, ls_error *error) {
    if (!ls_json_read_entity(json, id, NULL) || ls_is_provisional(*id) ||
        !ls_entity_generation(*id))
        return REFUSE(error, "expected an id, such as \"12v1\"");
    return true;
}

static int by_id(const void *a, const void *b) {
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

static bool list_components(builder *into, entity_row *row) {
    if (!read_id(json_object_get(row->json, "id"), &row->id, into->error))
        return false;
    uint16_t *types = take(into, json_object_size(row->json), sizeof *types);
    row->types = types;
    const char *name;
    json_t *json;
    json_object_foreach(row->json, name, json) {
        if (!strcmp(name, "id") || !strcmp(name, "disabled"))
            continue;
        const ls_layout *layout =
            ls_schema_find_role(into->frame.schema, name, LS_ROLE_COMPONENT, into->error);
        if (!layout)
            return false;
        types[row->type_count++] = layout->id;
        into->value_bytes += layout->size;
    }
    qsort(types, row->type_count, sizeof *types, by_id);
    return into->value_bytes <= LS_MAX_EXPANDED_SNAPSHOT_BYTES ||
           LS_FAIL(into->error, LS_ERROR_LIMIT, "the components pass %u MiB",
                   LS_MAX_EXPANDED_SNAPSHOT_BYTES >> 20);
}

static int compare_types(const entity_row *a, const entity_row *b) {
    for (uint32_t i = 0; i < a->type_count && i < b->type_count; i++)
        if (a->types[i] != b->types[i])
            return a->types[i] - b->types[i];
    return (int)a->type_count - (int)b->type_count;
}

// Rows of a table keep the order that they have in the list.
static int by_table_and_place(const void *first, const void *second) {
    const entity_row *a = first, *b = second;
    int order = compare_types(a, b);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static bool disable(const ls_frame_table *table, uint32_t row, const json_t *name,
                    ls_error *error) {
    for (uint32_t i = 0; json_is_string(name) && i < table->component_count; i++) {
        uint8_t *bits = (uint8_t *)table->components[i].enabled;
        if (bits && !strcmp(table->components[i].layout->name, json_string_value(name))) {
            bits[row / 8] &= (uint8_t) ~(1u << row % 8);
            return true;
        }
    }
    return REFUSE(error, "`disabled` may name only the entity's own enableable components");
}

static bool fill_row(const ls_frame_table *table, uint32_t row, const json_t *json, uint8_t *packed,
                     ls_error *error) {
    for (uint32_t i = 0; i < table->component_count; i++) {
        const ls_frame_component *component = &table->components[i];
        const ls_layout *layout = component->layout;
        if (!read_over_defaults(layout, json_object_get(json, layout->name), 0, packed, error))
            return false;
        for (uint32_t j = 0; j < layout->column_count; j++)
            memcpy((uint8_t *)component->columns[j] + (size_t)row * layout->columns[j].size,
                   packed + layout->columns[j].offset, layout->columns[j].size);
        if (component->enabled)
            ((uint8_t *)component->enabled)[row / 8] |= (uint8_t)(1u << row % 8);
    }
    const json_t *disabled = json_object_get(json, "disabled");
    if (disabled && !json_is_array(disabled))
        return REFUSE(error, "`disabled` must be an array");
    for (size_t i = 0; i < json_array_size(disabled); i++)
        if (!disable(table, row, json_array_get(disabled, i), error))
            return false;
    return true;
}

static ls_frame_table empty_table(builder *into, const entity_row *first, uint32_t rows) {
    ls_frame_component *components = take(into, first->type_count, sizeof *components);
    for (uint32_t i = 0; i < first->type_count; i++) {
        const ls_layout *layout = &into->frame.schema->types[first->types[i]];
        void **columns = (void **)take(into, layout->column_count, sizeof *columns);
        for (uint32_t j = 0; j < layout->column_count; j++)
            columns[j] = take(into, rows, layout->columns[j].size);
        components[i] = (ls_frame_component){
            layout, columns,
            layout->flags & LS_ENABLEABLE ? take(into, ls_divide_up(rows, 64), 8) : NULL};
    }
    uint8_t *ids = take(into, rows, 8);
    for (size_t i = 0; i < rows; i++)
        ls_store_le(ids + i * 8, first[i].id, 8);
    return (ls_frame_table){rows, first->type_count, ids, components};
}

static bool read_entities(builder *into, const json_t *list) {
    if (json_array_size(list) > LS_MAX_ENTITIES)
        return LS_FAIL(into->error, LS_ERROR_LIMIT, "there are over %u entities", LS_MAX_ENTITIES);
    uint32_t count = into->row_count = (uint32_t)json_array_size(list);
    entity_row *rows = into->rows = take(into, count, sizeof *rows);
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = (entity_row){.json = json_array_get(list, i), .place = i};
        if (!list_components(into, &rows[i]))
            return LS_FAIL_WITHIN(into->error, "entities[%u]", i);
    }
    qsort(rows, count, sizeof *rows, by_table_and_place);
    ls_frame_table *table = take(into, count, sizeof *table);
    uint8_t *packed = ls_arena_take(&into->arena, LS_MAX_COMPONENT_BYTES);
    into->frame.tables = table;
    for (uint32_t first = 0, end = 0; first < count; first = end, table++) {
        while (end < count && !compare_types(&rows[first], &rows[end]))
            end++;
        *table = empty_table(into, &rows[first], end - first);
        into->frame.table_count++;
        for (uint32_t i = first; i < end; i++)
            if (!fill_row(table, i - first, rows[i].json, packed, into->error))
                return LS_FAIL_WITHIN(into->error, "entities[%u]", rows[i].place);
    }
    return true;
}

// `ids` are those of the entities, and then the free ones.
static bool build_allocator(builder *into, const ls_entity *ids, size_t count) {
    uint64_t slots = 0;
    uint32_t newest = 0;
    for (size_t i = 0; i < count; i++) {
        slots = ls_max_u64(slots, ls_entity_index(ids[i]) + UINT64_C(1));
        newest = ls_max_u32(newest, ls_entity_generation(ids[i]));
    }
    if (slots > LS_MAX_ENTITIES || slots > count + MOST_DELETED_SLOTS)
        return REFUSE(into->error, "the ids skip too many slots; list those in `free`");
    uint8_t *generations = take(into, (size_t)slots, 4), *free_slots = take(into, (size_t)slots, 4);
    for (size_t i = 0; i < count; i++) {
        uint8_t *generation = generations + (size_t)ls_entity_index(ids[i]) * 4;
        if (ls_load_le(generation, 4))
            return REFUSE(into->error, "two ids have the slot %u", ls_entity_index(ids[i]));
        ls_store_le(generation, ls_entity_generation(ids[i]), 4);
    }
    // A deleted entity's slot is used last, with a generation past every one that is listed.
    size_t free_count = 0;
    for (size_t slot = 0; slot < slots; slot++) {
        if (ls_load_le(generations + slot * 4, 4))
            continue;
        ls_store_le(generations + slot * 4, newest % LS_MAX_GENERATION + 1, 4);
        ls_store_le(free_slots + free_count++ * 4, slot, 4);
    }
    for (size_t i = into->row_count; i < count; i++)
        ls_store_le(free_slots + free_count++ * 4, ls_entity_index(ids[i]), 4);
    into->frame.slot_count = (uint32_t)slots;
    into->frame.free_count = (uint32_t)free_count;
    into->frame.generations = generations;
    into->frame.free_slots = free_slots;
    return true;
}

static bool read_free(builder *into, const json_t *list) {
    size_t count = into->row_count + json_array_size(list);
    ls_entity *ids = take(into, count, sizeof *ids);
    for (size_t i = 0; i < into->row_count; i++)
        ids[i] = into->rows[i].id;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_id(json_array_get(list, i), &ids[into->row_count + i], into->error))
            return LS_FAIL_WITHIN(into->error, "free[%zu]", i);
    return build_allocator(into, ids, count);
}

static bool read_pending(builder *into, const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!ls_json_read_pending(into->frame.schema, json_array_get(list, i),
                                  LS_MAX_EXPANDED_SNAPSHOT_BYTES, &into->pending, into->error))
            return LS_FAIL_WITHIN(into->error, "pending[%zu]", i);
    into->frame.pending = ls_buffer_bytes(&into->pending);
    return true;
}

static bool read_state(builder *into, const json_t *root) {
    static const ls_json_key keys[] = {
        {"tick", JSON_NULL},   {"hash", JSON_STRING},       {"entities", JSON_ARRAY},
        {"game", JSON_STRING}, {"seed", JSON_NULL},         {"best_effort", JSON_TRUE},
        {"ended", JSON_TRUE},  {"singletons", JSON_OBJECT}, {"seats", JSON_ARRAY},
        {"free", JSON_ARRAY},  {"pending", JSON_ARRAY},     {"data_hash", JSON_STRING}};
    ls_frame *frame = &into->frame;
    if (!ls_json_check_keys(root, keys, LS_COUNT_OF(keys), into->error))
        return false;
    if (!json_object_get(root, "entities"))
        return REFUSE(into->error, "a state needs the key `entities`");
    const char *game = json_string_value(json_object_get(root, "game"));
    if (game && strcmp(game, frame->schema->game) != 0)
        return REFUSE(into->error, "the state is of `%.64s`, not `%s`", game, frame->schema->game);
    const char *data_hash = json_string_value(json_object_get(root, "data_hash"));
    if (data_hash && (strlen(data_hash) != 16 || strspn(data_hash, "0123456789abcdef") != 16))
        return REFUSE(into->error, "`data_hash` must be 16 hexadecimal digits");
    frame->data_hash = data_hash ? strtoull(data_hash, NULL, 16) : 0;
    frame->best_effort = json_is_true(json_object_get(root, "best_effort"));
    frame->ended = json_is_true(json_object_get(root, "ended"));
    return ls_json_read_count(root, "tick", UINT64_MAX, &frame->tick, into->error) &&
           ls_json_read_count(root, "seed", UINT64_MAX, &frame->seed, into->error) &&
           read_seats(into, json_object_get(root, "seats")) &&
           read_singletons(into, json_object_get(root, "singletons")) &&
           read_entities(into, json_object_get(root, "entities")) &&
           read_free(into, json_object_get(root, "free")) &&
           read_pending(into, json_object_get(root, "pending"));
}

bool ls_snapshot_from_parsed_json(const ls_schema *schema, const json_t *root, ls_buffer *out,
                                  ls_error *error) {
    builder into = {.frame = {.schema = schema, .packed = true}, .error = error};
    size_t start = out->size;
    bool valid = read_state(&into, root);
    if (valid) {
        ls_snapshot_write(&into.frame, true, out);
        valid = ls_snapshot_read(schema, (ls_bytes){out->data + start, out->size - start},
                                 &into.arena, &into.frame, error);
    }
    if (!valid)
        out->size = start;
    ls_arena_free(&into.arena);
    ls_buffer_free(&into.pending);
    return valid;
}

bool ls_snapshot_from_json(const ls_schema *schema, const char *text, size_t size, ls_buffer *out,
                           ls_error *error) {
    json_t *root = ls_json_parse(text, size, error);
    bool valid = root && ls_snapshot_from_parsed_json(schema, root, out, error);
    json_decref(root);
    return valid;
}
