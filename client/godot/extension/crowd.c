// Reading many entities into packed arrays, and into a MultiMesh's buffer.
#include "base/memory.h"
#include "connection.h"
#include "values.h"
#include <math.h>
#include <string.h>

#define TURN 6.283185307179586

typedef struct crowd {
    const ls_entity *entities;
    uint32_t count;
} crowd;

static crowd crowd_of(const method_call *request) {
    crowd all;
    all.entities = items_of(request->arguments[0], &all.count);
    return all;
}

static bool blend(method_call *request, const char *const *paths, uint32_t width, crowd all,
                  float *numbers) {
    ls_client_field fields[2];
    for (uint32_t i = 0; i < width; i++)
        if (!find_number(request, paths[i], &fields[i]))
            return false;
    return ls_client_interpolate_many(request->client, fields, width, all.entities, all.count,
                                      numbers, &request->error);
}

static bool read_wholes(method_call *request, const char *path, crowd all, int64_t *numbers) {
    ls_client_field field;
    if (!find_number(request, path, &field))
        return false;
    if (!is_whole(field.kind))
        return LS_FAIL(&request->error, LS_ERROR_INVALID, "`%s` is not an integer", path);
    char *value = scratch(request->self, field.type->size);
    for (uint32_t i = 0; i < all.count; i++)
        numbers[i] = ls_client_get(request->client, all.entities[i], field.type, value)
                         ? load_whole(field.kind, value + field.offset)
                         : 0;
    return true;
}

static variant entities(method_call *request) {
    const char *component = text_at(request, 0);
    place found;
    if (*component && !find_component_place(request, component, &found))
        return (variant){0};
    crowd all;
    all.entities = *component ? ls_client_entities_with(request->client, found.type, &all.count)
                              : ls_client_entities(request->client, &all.count);
    void *items;
    variant array = packed(TYPE(PACKED_INT64_ARRAY), all.count, &items);
    if (all.count)
        memcpy(items, all.entities, all.count * sizeof *all.entities);
    return array;
}

static variant interpolate_floats(method_call *request) {
    crowd all = crowd_of(request);
    void *items;
    variant array = packed(TYPE(PACKED_FLOAT32_ARRAY), all.count, &items);
    (void)blend(request, (const char *[]){text_at(request, 1)}, 1, all, items);
    return array;
}

static variant interpolate_pairs(method_call *request) {
    crowd all = crowd_of(request);
    void *items;
    variant array = packed(TYPE(PACKED_VECTOR2_ARRAY), all.count, &items);
    (void)blend(request, (const char *[]){text_at(request, 1), text_at(request, 2)}, 2, all, items);
    return array;
}

static variant read_ints(method_call *request) {
    crowd all = crowd_of(request);
    void *items;
    variant array = packed(TYPE(PACKED_INT64_ARRAY), all.count, &items);
    (void)read_wholes(request, text_at(request, 1), all, items);
    return array;
}

// ---- A MultiMesh. In 3D, the game's y is z.

typedef struct poses {
    float *places, *headings;
    int64_t *colours;
} poses;

static bool read_poses(method_call *request, crowd all, const variant *look, poses *out) {
    const char *axes[] = {text_option(request, look, "x"), text_option(request, look, "y")};
    const char *heading = text_option(request, look, "heading"),
               *colour = text_option(request, look, "colour");
    *out = (poses){ls_allocate(all.count, 2 * sizeof(float)), ls_allocate(all.count, sizeof(float)),
                   ls_allocate(all.count, sizeof(int64_t))};
    if (!axes[0] || !axes[1])
        return LS_FAIL(&request->error, LS_ERROR_INVALID, "a MultiMesh needs a position field");
    return blend(request, axes, 2, all, out->places) &&
           (!heading || blend(request, &heading, 1, all, out->headings)) &&
           (!colour || read_wholes(request, colour, all, out->colours));
}

// An entity that has no position gets no size.
static void write_transform(float *rows, bool is_3d, float x, float y, float angle) {
    bool placed = !isnan(x);
    angle = isnan(angle) ? 0 : angle;
    float size = placed ? 1 : 0, c = size * cosf(angle), s = size * sinf(angle);
    x = placed ? x : 0;
    y = placed ? y : 0;
    if (is_3d)
        memcpy(rows, (float[]){c, 0, -s, x, 0, size, 0, 0, s, 0, c, y}, 12 * sizeof *rows);
    else
        memcpy(rows, (float[]){c, -s, 0, x, s, c, 0, y}, 8 * sizeof *rows);
}

// With no palette, the field is 0xRRGGBB.
static void write_colour(float *rgba, int64_t value, const float *palette, uint32_t colours) {
    if (colours) {
        memcpy(rgba, palette + 4 * ((uint64_t)value % colours), 4 * sizeof *rgba);
        return;
    }
    for (int i = 0; i < 3; i++)
        rgba[i] = (float)((uint64_t)value >> (16 - 8 * i) & 0xff) / 0xff;
    rgba[3] = 1;
}

// Arguments: the entities, a Dictionary that lockstep_entities.gd fills, and the palette.
static variant instance_buffer(method_call *request) {
    crowd all = crowd_of(request);
    const variant *look = request->arguments[1];
    uint32_t colours, capacity = count_option(request, look, "capacity");
    const float *palette = items_of(request->arguments[2], &colours);
    bool is_3d = count_option(request, look, "is_3d"),
         coloured = count_option(request, look, "use_colors");
    uint32_t transform = is_3d ? 12 : 8,
             stride = transform + (coloured ? 4 : 0) +
                      (count_option(request, look, "use_custom_data") ? 4 : 0);
    if (capacity < all.count || capacity > INT32_MAX / stride)
        ls_error_set(&request->error, LS_ERROR_LIMIT,
                     "a MultiMesh of %u instances cannot hold %u entities", capacity, all.count);
    poses read = {0};
    variant buffer = {0};
    if (request->error.status == LS_OK && read_poses(request, all, look, &read)) {
        float scale = (float)number_option(look, "scale"),
              radians = (float)(TURN / number_option(look, "turn"));
        void *items;
        buffer = packed(TYPE(PACKED_FLOAT32_ARRAY), capacity * stride, &items);
        for (size_t i = 0; i < all.count; i++) {
            float *instance = (float *)items + i * stride;
            write_transform(instance, is_3d, read.places[2 * i] * scale,
                            read.places[2 * i + 1] * scale, read.headings[i] * radians);
            if (coloured)
                write_colour(instance + transform, read.colours[i], palette, colours);
        }
    }
    ls_free(read.places);
    ls_free(read.headings);
    ls_free(read.colours);
    return buffer;
}

const method crowd_methods[] = {{"entities", "I:s", entities},
                                {"interpolate_floats", "F:Is", interpolate_floats},
                                {"interpolate_pairs", "P:Iss", interpolate_pairs},
                                {"read_ints", "I:Is", read_ints},
                                {"instance_buffer", "F:IdC", instance_buffer},
                                {0}};
