// The `fields` message: a replay's state as the simulation has it, unrounded and unfiltered, with
// what the last step changed. It covers one entity, the players' inputs and the singletons.
#include "room/timeline.h"

#include "base/text.h"
#include "schema/json.h"
#include "sim/inspect.h"
#include "snapshot/snapshot.h"

enum {
    MOST_ROWS = 2048,
    MOST_TEXT_BYTES = 200,
    // A longer array is cut short, so its first changed elements get rows of their own.
    SHOWN_ELEMENTS = 16,
    INTERVAL_MS = 100 // While the replay plays.
};

typedef struct listing {
    const ls_frame *now, *before; // `before` is NULL where no step led here.
    ls_field_entry *rows;
    uint32_t count, capacity, omitted;
    ls_field_entry model; // What the next rows have in common.
    ls_buffer name, text;
    ls_arena arena;
} listing;

// Empties the buffer, and returns a copy of its text that is cut to the bound.
static ls_bytes take_text(listing *list, ls_buffer *text) {
    if (text->size > MOST_TEXT_BYTES) {
        text->size = ls_utf8_prefix(text->data, MOST_TEXT_BYTES);
        ls_write_text(text, "…");
    }
    uint8_t *copy = ls_arena_take(&list->arena, text->size + 1);
    ls_bytes taken = {copy, text->size};
    if (text->size)
        memcpy(copy, text->data, text->size);
    text->size = 0;
    return taken;
}

static ls_bytes word(const char *text) { return (ls_bytes){(const uint8_t *)text, strlen(text)}; }

// Its name is what has been written to `list->name`. `was` is empty if it has not changed.
static void add_row(listing *list, ls_bytes value, ls_bytes was) {
    ls_field_entry row = list->model;
    row.name = take_text(list, &list->name);
    row.value = value;
    row.was = was;
    if (list->count == MOST_ROWS) {
        list->omitted++;
        return;
    }
    LS_RESERVE(list->rows, list->capacity, list->count + 1);
    list->rows[list->count++] = row;
}

static uint32_t count_of(const ls_member *member, const uint8_t *packed) {
    return member->shape == LS_SHAPE_TEXT ? 1 : ls_member_count(member, packed);
}

static const uint8_t *element_of(const ls_member *member, const uint8_t *packed, uint32_t index) {
    return packed + ls_member_items_offset(member) + (size_t)index * member->element_size;
}

static void write_element(listing *list, const ls_member *member, const uint8_t *element) {
    ls_member single = *member;
    single.shape = LS_SHAPE_SINGLE;
    ls_json_write_member(&list->text, &single, element);
}

static ls_bytes text_of(listing *list, const ls_member *member, const uint8_t *packed) {
    if (!packed)
        return word("(absent)");
    uint32_t count = count_of(member, packed);
    if (count <= SHOWN_ELEMENTS) {
        ls_json_write_member(&list->text, member, packed);
        return take_text(list, &list->text);
    }
    for (uint32_t i = 0; i < SHOWN_ELEMENTS; i++) {
        ls_write_text(&list->text, i ? "," : "[");
        write_element(list, member, element_of(member, packed, i));
    }
    ls_write_format(&list->text, ",… %u in all]", count);
    return take_text(list, &list->text);
}

static void add_changed_elements(listing *list, const char *type, const ls_column *column,
                                 const uint8_t *now, const uint8_t *before) {
    const ls_member *member = column->member;
    uint32_t count = ls_min_u32(count_of(member, now), count_of(member, before));
    for (uint32_t i = 0, added = 0; count > SHOWN_ELEMENTS && i < count; i++) {
        const uint8_t *is = element_of(member, now, i), *was = element_of(member, before, i);
        if (memcmp(is, was, member->element_size) == 0)
            continue;
        if (added++ == SHOWN_ELEMENTS)
            return;
        write_element(list, member, is);
        ls_bytes value = take_text(list, &list->text);
        write_element(list, member, was);
        ls_write_format(&list->name, "%s.%s[%u]", type, column->path, i);
        add_row(list, value, take_text(list, &list->text));
    }
}

// `now` and `before` are packed values, and either is NULL where there is none.
static void add_value(listing *list, const ls_layout *layout, const uint8_t *now,
                      const uint8_t *before) {
    bool hidden = layout->flags & LS_HIDDEN;
    if (!now && !before)
        return;
    if (!now || !layout->column_count) {
        list->model.hidden = hidden;
        ls_write_text(&list->name, layout->name);
        bool changed = list->before && !now != !before;
        add_row(list, word(now ? "(tag)" : "(absent)"),
                word(!changed ? ""
                     : now    ? "(absent)"
                              : "(present)"));
        return;
    }
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const ls_column *column = &layout->columns[i];
        const uint8_t *is = now + column->offset, *was = before ? before + column->offset : NULL;
        bool changed = list->before && (!was || memcmp(is, was, column->size) != 0);
        list->model.hidden =
            hidden || column->audience == LS_AUDIENCE_SERVER || column->member->is_seen_by;
        ls_write_format(&list->name, "%s.%s", layout->name, column->path);
        ls_bytes value = text_of(list, column->member, is);
        add_row(list, value, changed ? text_of(list, column->member, was) : word(""));
        if (changed && was)
            add_changed_elements(list, layout->name, column, is, was);
    }
}

// ---- The entity.

typedef struct entity_row {
    const ls_frame *frame;
    const ls_frame_table *table; // NULL if it does not exist.
    uint32_t row;
    ls_entity id;
} entity_row;

// An id with generation 0 finds whichever entity has that slot.
static entity_row find_entity(const ls_frame *frame, ls_entity id) {
    uint64_t mask = ls_entity_generation(id) ? UINT64_MAX : UINT32_MAX;
    for (uint32_t i = 0; frame && i < frame->table_count; i++)
        for (uint32_t row = 0; row < frame->tables[i].rows; row++) {
            ls_entity found = ls_frame_u64(frame, frame->tables[i].entities, row);
            if ((found & mask) == id)
                return (entity_row){frame, &frame->tables[i], row, found};
        }
    return (entity_row){0};
}

static const uint8_t *read_component(listing *list, const entity_row *entity,
                                     const ls_layout *layout, bool *enabled) {
    *enabled = true;
    for (uint32_t i = 0; entity->table && i < entity->table->component_count; i++) {
        const ls_frame_component *component = &entity->table->components[i];
        if (component->layout->id != layout->id)
            continue;
        uint8_t *packed = ls_arena_take(&list->arena, layout->size + 1);
        ls_frame_read_component(entity->frame, component, entity->row, packed);
        *enabled = ls_frame_enabled(entity->frame, component, entity->row);
        return packed;
    }
    return NULL;
}

static void add_entity(listing *list, const entity_row *entity) {
    const ls_schema *schema = list->now->schema;
    entity_row earlier = find_entity(list->before, entity->id);
    list->model = (ls_field_entry){.part = LS_FIELD_ENTITY};
    for (const ls_layout *type = schema->types; type < schema->types + schema->type_count; type++) {
        bool is_enabled, was_enabled;
        const uint8_t *now = read_component(list, entity, type, &is_enabled);
        add_value(list, type, now, read_component(list, &earlier, type, &was_enabled));
        if (!now || (is_enabled && was_enabled))
            continue;
        list->model.hidden = type->flags & LS_HIDDEN;
        ls_write_format(&list->name, "%s.(enabled)", type->name);
        bool changed = list->before && is_enabled != was_enabled;
        add_row(list, word(ls_json_bool(is_enabled)),
                word(changed ? ls_json_bool(was_enabled) : ""));
    }
}

// ---- The rest.

static void add_inputs(listing *list, const ls_inputs *inputs) {
    const ls_frame *now = list->now, *before = list->before;
    const ls_layout *held = now->schema->input;
    for (uint32_t player = 0; held && player < now->seat_count; player++) {
        size_t at = (size_t)player * held->size;
        bool was_seated = before && player < before->seat_count;
        list->model = (ls_field_entry){.part = LS_FIELD_INPUT, .player = player};
        if (now->seats[player].occupied)
            add_value(list, held, now->held + at, was_seated ? before->held + at : NULL);
    }
    for (uint32_t i = 0; i < ls_inputs_count(inputs); i++) {
        ls_input input = ls_inputs_at(inputs, i);
        if (input.kind != LS_INPUT_ORDER)
            continue;
        const ls_layout *order = &now->schema->types[input.subject];
        list->model = (ls_field_entry){.part = LS_FIELD_ORDER, .player = input.player};
        ls_write_text(&list->name, order->name);
        ls_json_write_value(&list->text, order, input.value.data);
        add_row(list, take_text(list, &list->text), word(""));
    }
}

static const uint8_t *read_singleton(listing *list, const ls_frame *frame, const ls_layout *type) {
    if (!frame || !frame->singletons[type->id])
        return NULL;
    uint8_t *packed = ls_arena_take(&list->arena, type->size + 1);
    return ls_frame_read_singleton(frame, type, packed) ? packed : NULL;
}

static void add_singletons(listing *list) {
    const ls_schema *schema = list->now->schema;
    list->model = (ls_field_entry){.part = LS_FIELD_SINGLETON};
    for (const ls_layout *type = schema->types; type < schema->types + schema->type_count; type++)
        add_value(list, type, read_singleton(list, list->now, type),
                  read_singleton(list, list->before, type));
}

static void send_fields(const ls_room_timeline *timeline, ls_room_client *client) {
    listing list = {.now = ls_world_frame(timeline->world)};
    ls_frame before;
    if (timeline->previous.size &&
        ls_snapshot_parse(list.now->schema, ls_buffer_bytes(&timeline->previous), &list.arena,
                          &before, NULL))
        list.before = &before;
    ls_examination asked = client->fields.asked;
    ls_message message = {.kind = LS_MESSAGE_FIELDS, .fields = {.tick = list.now->tick}};
    entity_row entity =
        find_entity(asked.entity ? list.now : NULL, asked.slot | (uint64_t)asked.generation << 32);
    message.fields.found = entity.table;
    message.fields.slot = asked.slot;
    message.fields.generation = entity.table ? ls_entity_generation(entity.id) : asked.generation;
    if (entity.table)
        add_entity(&list, &entity);
    add_inputs(&list, timeline->move.inputs);
    add_singletons(&list);
    message.fields.omitted = list.omitted;
    message.fields.rows = (ls_entries){list.rows, list.count};
    ls_room_client_send(client, &message);
    ls_free(list.rows);
    ls_buffer_free(&list.name);
    ls_buffer_free(&list.text);
    ls_arena_free(&list.arena);
}

void ls_fields_send(ls_room_timeline *timeline) {
    ls_room *room = timeline->group->room;
    if (!timeline->group->world || !timeline->inspected)
        return;
    FOR_EACH_CLIENT(room, client) {
        if (client->group != timeline->group || !client->fields.asked.on || !client->fields.owed ||
            (timeline->status.playing && room->now_ns < client->fields.next_ns) ||
            ls_room_client_is_congested(client))
            continue;
        client->fields.owed = false;
        client->fields.next_ns = room->now_ns + ls_ms_to_ns(INTERVAL_MS);
        send_fields(timeline, client);
    }
}
