// Reading many entities in one call.
#include "base/memory.h"
#include "connection/internal.h"
#include <lockstep/bindings.h>
#include <math.h>

const ls_entity *ls_client_entities_with(ls_client *client, const ls_type *type, uint32_t *count) {
    const ls_layout *layout = ls_client_layout(client, type, NULL);
    if (count)
        *count = 0;
    if (!layout || !count)
        return NULL;
    uint32_t total;
    const ls_entity *all = ls_client_entities(client, &total);
    ls_entity *chosen = (ls_entity *)ls_reuse(&client->chosen, (total + 1) * sizeof *chosen);
    for (uint32_t i = 0; i < total; i++)
        if (ls_client_read_packed(client, all[i], layout, NULL))
            chosen[(*count)++] = all[i];
    return chosen;
}

static bool take_columns(const ls_layout *layout, const ls_client_field *fields, uint32_t count,
                         uint32_t *columns, ls_error *error) {
    for (uint32_t i = 0; i < count; i++) {
        columns[i] = fields[i].index;
        if (fields[i].type != fields->type || columns[i] >= layout->column_count)
            return LS_FAIL(error, LS_ERROR_INVALID, "field %u is not one of `%s`", i, layout->name);
        const ls_column *column = &layout->columns[columns[i]];
        if (column->member->shape != LS_SHAPE_SINGLE || column->member->kind == LS_KIND_ENTITY)
            return LS_FAIL(error, LS_ERROR_INVALID, "`%s.%s` is not a single number", layout->name,
                           column->path);
    }
    return true;
}

bool ls_client_interpolate_many(ls_client *client, const ls_client_field *fields,
                                uint32_t field_count, const ls_entity *entities, uint32_t count,
                                float *numbers, ls_error *error) {
    if (!LS_GIVEN(fields, error) ||
        (count && !(LS_GIVEN(entities, error) && LS_GIVEN(numbers, error))))
        return false;
    if (field_count < 1 || field_count > LS_MAX_FIELDS_AT_ONCE)
        return LS_FAIL(error, LS_ERROR_INVALID, "`field_count` is %u, and must be from 1 to %d",
                       field_count, LS_MAX_FIELDS_AT_ONCE);
    const ls_layout *layout = ls_client_layout_as(client, fields->type, LS_ROLE_COMPONENT, error);
    uint32_t columns[LS_MAX_FIELDS_AT_ONCE];
    if (!layout || !take_columns(layout, fields, field_count, columns, error))
        return false;
    _Static_assert(LS_MAX_FIELDS_AT_ONCE <= LS_MAX_BLENDED_COLUMNS, "one blend reads them all");
    double blended[LS_GROUP_SIZE * LS_MAX_FIELDS_AT_ONCE];
    const ls_blending what = {layout, columns, field_count, blended};
    for (uint32_t size; count; count -= size, entities += size) {
        size = ls_min_u32(count, LS_GROUP_SIZE);
        uint64_t set = ls_first_places(size);
        uint64_t missing = set & ~ls_client_blend(client, entities, set, &what);
        LS_FOR_EACH_PLACE(place, missing)
            for (uint32_t i = 0; i < field_count; i++)
                blended[place * field_count + i] = NAN;
        for (uint32_t i = 0; i < size * field_count; i++)
            *numbers++ = (float)blended[i];
    }
    return true;
}

bool ls_client_get_many(ls_client *client, const ls_type *type, const ls_entity *entities,
                        uint32_t count, void *values, ls_error *error) {
    const ls_layout *layout = ls_client_layout_as(client, type, LS_ROLE_COMPONENT, error);
    if (!layout || (count && !(LS_GIVEN(entities, error) && LS_GIVEN(values, error))))
        return false;
    uint8_t *value = values;
    for (uint32_t i = 0; layout->native_size && i < count; i++, value += layout->native_size) {
        if (ls_client_read_packed(client, entities[i], layout,
                                  ls_reuse(&client->packed, layout->size)))
            ls_value_unpack(layout, client->packed.data, value);
        else
            memset(value, 0, layout->native_size);
    }
    return true;
}
