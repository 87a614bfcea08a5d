// The schema, for clients that were compiled without the game's headers.
#include "connection/internal.h"
#include <lockstep/fixed.h>
#include <math.h>

const ls_layout *ls_client_layout(const ls_client *client, const ls_type *type, ls_error *error) {
    if (!LS_GIVEN(client, error))
        return NULL;
    const ls_schema *schema = ls_session_schema(client->session);
    if (!schema || !client->matched) {
        ls_error_set(error, LS_ERROR_INVALID, "the client has not joined a room yet");
        return NULL;
    }
    // Second, because a type that was looked up before the join is NULL for that reason.
    if (!LS_GIVEN(type, error))
        return NULL;
    const ls_layout *layout = type->name ? ls_schema_find(schema, type->name) : NULL;
    if (layout && (layout->type == type || client->matched[layout->id] == type))
        return layout;
    layout = ls_schema_match(schema, type, error);
    if (layout)
        client->matched[layout->id] = type;
    return layout;
}

const ls_layout *ls_client_layout_as(const ls_client *client, const ls_type *type, ls_role role,
                                     ls_error *error) {
    const ls_layout *layout = ls_client_layout(client, type, error);
    if (!layout || layout->role == role)
        return layout;
    ls_error_set(error, LS_ERROR_INVALID, "`%s` is declared as %s, and not as %s", layout->name,
                 ls_role_name(layout->role), ls_role_name(role));
    return NULL;
}

const ls_type *ls_client_type_at(const ls_client *client, uint32_t index) {
    const ls_schema *schema = client ? ls_session_schema(client->session) : NULL;
    return schema && index < schema->type_count ? schema->types[index].type : NULL;
}

const ls_type *ls_client_type(const ls_client *client, const char *name) {
    const ls_schema *schema = client && name ? ls_session_schema(client->session) : NULL;
    const ls_layout *layout = schema ? ls_schema_find(schema, name) : NULL;
    return layout ? layout->type : NULL;
}

bool ls_client_check_type(const ls_client *client, const ls_type *type, ls_error *error) {
    return ls_client_layout(client, type, error);
}

const void *ls_client_value_as(const ls_client *client, ls_value value, const ls_type *type) {
    const ls_layout *layout = ls_client_layout(client, type, NULL);
    return layout && layout->type == value.type ? value.data : NULL;
}

// The range of a float field is in whole numbers, and not in its own bits.
static double bound_of(const ls_member *member, int64_t bound, double unbounded) {
    if (ls_kind_is_float(member->kind))
        return member->has_range ? (double)bound : unbounded;
    return ls_scalar_number(member->kind, bound);
}

bool ls_client_field_at(const ls_client *client, const ls_type *type, uint32_t index,
                        ls_client_field *field) {
    const ls_layout *layout = ls_client_layout(client, type, NULL);
    if (!layout || !field || index >= layout->column_count)
        return false;
    const ls_column *column = &layout->columns[index];
    const ls_member *member = column->member;
    *field = (ls_client_field){.type = layout->type,
                               .index = index,
                               .path = column->path,
                               .hint = column->hint ? column->hint : "",
                               .kind = member->kind,
                               .shape = member->shape,
                               .capacity = member->capacity,
                               .offset = column->native_offset,
                               .items_offset = member->native_items_offset,
                               .element_size = member->native_element_size,
                               .has_range = member->has_range,
                               .is_owner = member->is_owner,
                               .least = bound_of(member, member->least, -HUGE_VAL),
                               .most = bound_of(member, member->most, HUGE_VAL)};
    return true;
}

bool ls_client_find_field(const ls_client *client, const ls_type *type, const char *path,
                          ls_client_field *field) {
    const ls_layout *layout = ls_client_layout(client, type, NULL);
    for (uint32_t i = 0; layout && path && i < layout->column_count; i++)
        if (strcmp(layout->columns[i].path, path) == 0)
            return ls_client_field_at(client, type, i, field);
    return false;
}

bool ls_client_default_value(const ls_client *client, const ls_type *type, void *value) {
    const ls_layout *layout = ls_client_layout(client, type, NULL);
    if (!layout || (layout->native_size && !value))
        return false;
    if (layout->native_size)
        memcpy(value, layout->native_defaults, layout->native_size);
    return true;
}

uint32_t ls_field_length(const ls_client_field *field, const void *value) {
    if (!field || !value)
        return 0;
    const char *start = (const char *)value + field->offset;
    if (field->shape == LS_SHAPE_TEXT)
        return (uint32_t)strnlen(start, field->capacity);
    if (field->shape == LS_SHAPE_LIST)
        return ls_min_u32((uint32_t)ls_scalar_load_native(LS_KIND_U32, start), field->capacity);
    if (field->shape == LS_SHAPE_SPAN)
        return (uint32_t)ls_scalar_load_native(LS_KIND_U32, start);
    return field->capacity;
}

static size_t offset_of(const ls_client_field *field, uint32_t element) {
    return field->offset + field->items_offset + (size_t)element * field->element_size;
}

static int64_t load(const ls_client_field *field, const void *value, uint32_t element) {
    if (field->kind == LS_KIND_STRUCT || element >= ls_field_length(field, value))
        return 0;
    const char *items = (const char *)value + offset_of(field, 0);
    if (field->shape == LS_SHAPE_SPAN)
        memcpy((void *)&items, (const void *)items, sizeof items);
    return ls_scalar_load_native(field->kind, items + (size_t)element * field->element_size);
}

static void store(const ls_client_field *field, void *value, uint32_t element, int64_t scalar) {
    if (!value || field->kind == LS_KIND_STRUCT || field->shape == LS_SHAPE_SPAN ||
        element >= field->capacity)
        return;
    if (field->shape == LS_SHAPE_LIST && element >= ls_field_length(field, value))
        ls_scalar_store_native(LS_KIND_U32, (char *)value + field->offset, element + 1);
    ls_scalar_store_native(field->kind, (char *)value + offset_of(field, element), scalar);
}

double ls_field_number(const ls_client_field *field, const void *value, uint32_t element) {
    return field ? ls_scalar_number(field->kind, load(field, value, element)) : 0;
}

ls_entity ls_field_entity(const ls_client_field *field, const void *value, uint32_t element) {
    return field && field->kind == LS_KIND_ENTITY ? (ls_entity)load(field, value, element)
                                                  : LS_NO_ENTITY;
}

static int64_t scalar_of(ls_kind kind, double number) {
    if (ls_kind_is_float(kind))
        return ls_float_bits(kind, number);
    number = round(kind == LS_KIND_FIXED ? number * LS_FIXED_ONE : number);
    // As doubles, the largest 64-bit integers are one past their types.
    if (kind == LS_KIND_U64)
        return number >= 0x1p64 ? -1 : (int64_t)(uint64_t)number;
    return number >= 0x1p63 ? INT64_MAX : (int64_t)number;
}

void ls_field_set_number(const ls_client_field *field, void *value, uint32_t element,
                         double number) {
    if (!field)
        return;
    number = fmin(fmax(isnan(number) ? 0 : number, field->least), field->most);
    if (field->kind != LS_KIND_ENTITY)
        store(field, value, element, scalar_of(field->kind, number));
}

void ls_field_set_entity(const ls_client_field *field, void *value, uint32_t element,
                         ls_entity entity) {
    if (field && field->kind == LS_KIND_ENTITY)
        store(field, value, element, (int64_t)entity);
}
