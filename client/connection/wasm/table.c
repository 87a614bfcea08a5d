// What the page reads on every frame, in bulk, since a call from JavaScript for each value is slow.
#include "base/memory.h"
#include "connection/internal.h"

static void write_number(ls_buffer *out, double number) {
    ls_write_bytes(out, &number, sizeof number);
}

LS_API uint32_t ls_js_client_entity_count(ls_client *client) {
    uint32_t count;
    ls_client_entities(client, &count);
    return count;
}

// The index of a field for the next call, or -1.
LS_API int ls_js_client_find_field(ls_client *client, const char *component, const char *path) {
    ls_client_field field;
    return ls_client_find_field(client, ls_client_type(client, component), path, &field)
               ? (int)field.index
               : -1;
}

typedef struct wanted_field {
    uint32_t index, interpolated;
} wanted_field;

// Appends a row of doubles for each entity that has the component: its index, its generation,
// whether the component is enabled, and each of the fields.
LS_API void ls_js_client_write_table(ls_client *client, const char *component,
                                     const wanted_field *wanted, uint32_t wanted_count,
                                     ls_buffer *out) {
    const ls_type *type = ls_client_type(client, component);
    if (!type)
        return;
    ls_client_field *fields = ls_allocate(wanted_count + 1, sizeof *fields);
    for (uint32_t f = 0; f < wanted_count; f++)
        LS_ASSERT(ls_client_field_at(client, type, wanted[f].index, &fields[f]));
    void *value = ls_allocate(type->size + 1, 1);
    uint32_t count;
    const ls_entity *entities = ls_client_entities(client, &count);
    for (uint32_t i = 0; i < count; i++) {
        if (!ls_client_get(client, entities[i], type, value))
            continue;
        write_number(out, ls_entity_index(entities[i]));
        write_number(out, ls_entity_generation(entities[i]));
        write_number(out, ls_client_is_enabled(client, entities[i], type));
        for (uint32_t f = 0; f < wanted_count; f++) {
            double number;
            if (!wanted[f].interpolated ||
                !ls_client_interpolate(client, entities[i], &fields[f], &number))
                number = ls_field_number(&fields[f], value, 0);
            write_number(out, number);
        }
    }
    ls_free(value);
    ls_free(fields);
}

LS_API void ls_js_client_inspect(ls_client *client, bool on) {
    ls_session_inspect(client->session, on);
}
