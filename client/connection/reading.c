// Reading what a client knows: its mirror, the world that it simulates, or its prediction.
#include "base/memory.h"
#include "connection/internal.h"
#include "schema/json.h"
#include "state_mirror/mirror.h"
#include "state_sender/capture.h"
#include <inttypes.h>

struct ls_world *ls_client_world(ls_client *client) {
    return client ? ls_share_world(&client->engine_check, ls_session_world(client->session)) : NULL;
}

// NULL unless the client simulates, and has its world.
static const ls_frame *frame_of(ls_client *client) {
    struct ls_world *world = ls_session_world(client->session);
    return world ? client->options.simulator->frame(world) : NULL;
}

static void add_entity(ls_client *client, ls_entity entity) {
    LS_RESERVE(client->entities, client->entity_capacity, client->entity_count + 1);
    client->entities[client->entity_count++] = entity;
}

static void list_entities(ls_client *client) {
    const ls_frame *frame = frame_of(client);
    const ls_mirror *mirror = ls_session_mirror(client->session);
    client->entity_count = 0;
    client->entities_current = true;
    ls_predictor *predictor = ls_session_predictor(client->session);
    if (predictor) {
        uint32_t cursor = 0;
        for (ls_entity entity; (entity = predictor->next_entity(predictor, &cursor));)
            add_entity(client, entity);
    } else if (frame) {
        for (const ls_frame_table *table = frame->tables;
             table < frame->tables + frame->table_count; table++)
            for (uint32_t row = 0; row < table->rows; row++)
                add_entity(client, ls_frame_u64(frame, table->entities, row));
    } else if (mirror) {
        LS_RESERVE(client->entities, client->entity_capacity, ls_mirror_entity_count(mirror));
        client->entity_count = ls_mirror_list(mirror, client->entities, client->entity_capacity);
    }
}

const ls_entity *ls_client_entities(ls_client *client, uint32_t *count) {
    if (client && !client->entities_current)
        list_entities(client);
    if (count)
        *count = client ? client->entity_count : 0;
    return client ? client->entities : NULL;
}

static bool read_confirmed(ls_client *client, ls_entity entity, const ls_layout *layout,
                           uint8_t *packed) {
    struct ls_world *world = ls_session_world(client->session);
    if (world)
        return client->options.simulator->read(world, entity, layout, packed, &client->native);
    return ls_mirror_read(ls_session_mirror(client->session), entity, layout, packed);
}

bool ls_client_read_packed(ls_client *client, ls_entity entity, const ls_layout *layout,
                           uint8_t *packed) {
    if (!layout || layout->role != LS_ROLE_COMPONENT)
        return false;
    ls_predictor *predictor = ls_session_predictor(client->session);
    return predictor ? predictor->read(predictor, entity, layout, packed)
                     : read_confirmed(client, entity, layout, packed);
}

bool ls_client_has(ls_client *client, ls_entity entity, const ls_type *type) {
    return ls_client_read_packed(client, entity, ls_client_layout(client, type, NULL), NULL);
}

bool ls_client_is_enabled(ls_client *client, ls_entity entity, const ls_type *type) {
    const ls_layout *layout = ls_client_layout(client, type, NULL);
    if (!layout || layout->role != LS_ROLE_COMPONENT)
        return false;
    ls_predictor *predictor = ls_session_predictor(client->session);
    if (predictor)
        return predictor->is_enabled(predictor, entity, layout);
    struct ls_world *world = ls_session_world(client->session);
    return world ? client->options.simulator->is_enabled(world, entity, layout)
                 : ls_mirror_enabled(ls_session_mirror(client->session), entity, layout);
}

bool ls_client_get(ls_client *client, ls_entity entity, const ls_type *type, void *value) {
    const ls_layout *layout = ls_client_layout(client, type, NULL);
    if (!layout || (layout->native_size && !value) ||
        !ls_client_read_packed(client, entity, layout, ls_reuse(&client->packed, layout->size)))
        return false;
    if (layout->native_size)
        ls_value_unpack(layout, client->packed.data, value);
    return true;
}

bool ls_client_is_predicted(ls_client *client, ls_entity entity) {
    ls_predictor *predictor = client ? ls_session_predictor(client->session) : NULL;
    return predictor && predictor->is_predicted(predictor, entity);
}

ls_entity ls_client_server_entity(ls_client *client, ls_entity entity) {
    ls_predictor *predictor = client ? ls_session_predictor(client->session) : NULL;
    return predictor ? predictor->server_entity(predictor, entity) : entity;
}

bool ls_client_get_confirmed(ls_client *client, ls_entity entity, const ls_type *type,
                             void *value) {
    const ls_layout *layout = ls_client_layout(client, type, NULL);
    if (!layout || layout->role != LS_ROLE_COMPONENT || (layout->native_size && !value) ||
        !read_confirmed(client, ls_client_server_entity(client, entity), layout,
                        ls_reuse(&client->packed, layout->size)))
        return false;
    ls_predictor *predictor = ls_session_predictor(client->session);
    if (predictor)
        predictor->from_server(predictor, layout, client->packed.data);
    if (layout->native_size)
        ls_value_unpack(layout, client->packed.data, value);
    return true;
}

bool ls_client_singleton(ls_client *client, const ls_type *type, void *value) {
    const ls_layout *layout = ls_client_layout(client, type, NULL);
    if (!layout || (layout->native_size && !value) ||
        (layout->role != LS_ROLE_SINGLETON && layout->role != LS_ROLE_SETTINGS))
        return false;
    uint8_t *packed = ls_reuse(&client->packed, layout->size);
    ls_predictor *predictor = ls_session_predictor(client->session);
    const ls_frame *frame = predictor ? NULL : frame_of(client);
    if (predictor ? !predictor->read_singleton(predictor, layout, packed)
        : frame   ? !ls_frame_read_singleton(frame, &frame->schema->types[layout->id], packed)
                  : !ls_mirror_read_singleton(ls_session_mirror(client->session), layout, packed))
        return false;
    ls_value_unpack(layout, packed, value);
    return true;
}

const void *ls_client_data(ls_client *client, const ls_type *type) {
    const ls_layout *layout = ls_client_layout(client, type, NULL);
    return layout ? ls_session_data_value(client->session, layout) : NULL;
}

bool ls_client_result(ls_client *client, const ls_type *type, void *value) {
    const ls_layout *layout = ls_client_layout(client, type, NULL);
    if (!layout || (layout->native_size && !value) || layout->role != LS_ROLE_RESULT)
        return false;
    uint8_t *packed =
        memcpy(ls_reuse(&client->packed, layout->size), layout->defaults, layout->size);
    json_t *json = json_loads(ls_session_get_status(client->session)->result, 0, NULL);
    bool read = json_is_object(json) &&
                ls_json_read_value(layout, json, LS_ALLOW_PROVISIONAL, packed, NULL);
    json_decref(json);
    if (read)
        ls_value_unpack(layout, packed, value);
    return read;
}

double ls_client_render_tick(const ls_client *client) {
    return client ? ls_session_others_tick(client->session) : 0;
}

static uint64_t read_newest(ls_client *client, const ls_entity *group, uint64_t set,
                            const ls_blending *what) {
    ls_scalars scalars[LS_MAX_BLENDED_COLUMNS];
    ls_sampling columns = {what->component, what->columns, what->column_count, false};
    set = client->options.simulator->sample(ls_session_world(client->session), group, set, &columns,
                                            scalars);
    for (uint32_t i = 0; i < what->column_count; i++) {
        ls_kind kind = what->component->columns[what->columns[i]].member->kind;
        LS_FOR_EACH_PLACE(place, set)
            what->numbers[place * what->column_count + i] =
                ls_scalar_number(kind, scalars[i][place]);
    }
    return set;
}

uint64_t ls_client_blend(ls_client *client, const ls_entity *group, uint64_t set,
                         const ls_blending *what) {
    ls_predictor *predictor = ls_session_predictor(client->session);
    if (predictor)
        return predictor->interpolate(predictor, group, set, what);
    if (ls_session_world(client->session))
        return read_newest(client, group, set, what);
    if (!client->interpolator)
        client->interpolator = ls_interpolator_create(ls_session_schema(client->session));
    return ls_interpolate(client->interpolator, ls_session_mirror(client->session), group, set,
                          ls_client_render_tick(client), what);
}

static bool interpolate(ls_client *client, ls_entity entity, const ls_layout *layout,
                        const uint32_t *columns, uint32_t count, double *numbers) {
    if (!numbers || layout->role != LS_ROLE_COMPONENT)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (columns[i] >= layout->column_count ||
            layout->columns[columns[i]].member->shape != LS_SHAPE_SINGLE)
            return false;
    return ls_client_blend(client, &entity, 1, &(ls_blending){layout, columns, count, numbers});
}

bool ls_client_interpolate(ls_client *client, ls_entity entity, const ls_client_field *field,
                           double *number) {
    const ls_layout *layout = field ? ls_client_layout(client, field->type, NULL) : NULL;
    return layout && interpolate(client, entity, layout, &field->index, 1, number);
}

// The number of columns if there is none.
static uint32_t find_column(const ls_layout *layout, const char *path, const char *suffix) {
    size_t length = strlen(path);
    uint32_t index = 0;
    while (index < layout->column_count &&
           (strncmp(layout->columns[index].path, path, length) != 0 ||
            strcmp(layout->columns[index].path + length, suffix) != 0))
        index++;
    return index;
}

bool ls_client_interpolate_vec2(ls_client *client, ls_entity entity, const ls_type *type,
                                const char *path, double *xy) {
    const ls_layout *layout = ls_client_layout(client, type, NULL);
    if (!layout || !path)
        return false;
    const uint32_t columns[] = {find_column(layout, path, ".x"), find_column(layout, path, ".y")};
    return interpolate(client, entity, layout, columns, 2, xy);
}

void ls_client_write_members(ls_client *client, ls_buffer *out) {
    const ls_session_status *status = ls_session_get_status(client->session);
    const ls_frame *frame = frame_of(client);
    const ls_mirror *mirror = ls_session_mirror(client->session);
    ls_write_format(out, "\"tick\":%" PRIu64 ",", status->tick);
    if (frame)
        ls_frame_write_view_json(
            frame, status->player == LS_NO_SEAT ? LS_VIEWER_ALL : (ls_viewer)status->player, out);
    else if (mirror)
        ls_mirror_write_rounded_json(mirror, out);
    else
        ls_write_text(out, "\"entities\":[]");
}

void ls_client_write_json(ls_client *client, ls_buffer *out) {
    if (!client || !out)
        return;
    ls_write_text(out, "{");
    ls_client_write_members(client, out);
    ls_write_text(out, "}");
}

bool ls_client_write_value_json(ls_client *client, ls_value value, ls_buffer *out) {
    const ls_layout *layout = out ? ls_client_layout(client, value.type, NULL) : NULL;
    if (layout && layout->role == LS_ROLE_DATA) {
        const ls_data *data = ls_session_data(client->session);
        bool known = ls_data_value(data, layout) != NULL;
        if (known)
            ls_data_write_json(data, layout, out);
        return known;
    }
    if (layout)
        ls_json_write_value(out, layout, ls_client_pack(client, layout, value.data));
    return layout;
}
