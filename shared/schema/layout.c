// Compiles one checked descriptor: packed offsets, columns and default values.
#include "schema/compile.h"
#include "schema/values.h"
#include <inttypes.h>
#include <stdio.h>

static bool is_flattened(const ls_member *member) {
    return member->nested && member->shape == LS_SHAPE_SINGLE;
}

static uint32_t content_of(const ls_member *member) {
    uint32_t content = member->nested                   ? member->nested->content
                       : ls_kind_is_float(member->kind) ? LS_HAS_FLOATS
                       : member->kind == LS_KIND_ENTITY ? LS_HAS_ENTITIES
                       : member->kind == LS_KIND_BOOL   ? LS_HAS_LOOSE_BYTES
                                                        : 0;
    if (member->shape == LS_SHAPE_LIST || member->shape == LS_SHAPE_TEXT)
        content |= LS_HAS_LOOSE_BYTES;
    bool has_byte_order =
        member->shape == LS_SHAPE_LIST || (!member->nested && member->element_size > 1);
    if (member->native_size != member->size || (has_byte_order && !LS_LITTLE_ENDIAN))
        content |= LS_NEEDS_PACKING;
    return content;
}

static bool measure(ls_member *member, ls_error *error) {
    const ls_layout *nested = member->nested;
    if (nested && !nested->member_count)
        return MISTAKE(error, "`%s` has no fields, so it cannot be nested", nested->name);
    member->element_size = nested ? nested->size : ls_kind_size(member->kind);
    member->native_element_size = nested ? nested->native_size : member->element_size;
    if (member->shape == LS_SHAPE_SPAN) {
        member->size = 4;
        member->content = content_of(member) | LS_NEEDS_PACKING;
        return member->native_size >= (uint64_t)member->native_items_offset + sizeof(void *) ||
               MISTAKE(error, "its %u bytes cannot hold a span", member->native_size);
    }
    uint64_t elements = (uint64_t)member->capacity + (member->shape == LS_SHAPE_TEXT);
    uint64_t needed = member->native_items_offset + elements * member->native_element_size;
    if (member->shape == LS_SHAPE_LIST ? member->native_size < needed
                                       : member->native_size != needed)
        return MISTAKE(error, "it has %u bytes, but its kind and capacity need %" PRIu64,
                       member->native_size, needed);
    // Packed is never larger than native, so this fits.
    member->size =
        (uint32_t)(elements * member->element_size) + (member->shape == LS_SHAPE_LIST ? 4 : 0);
    member->content = content_of(member);
    return true;
}

static bool has_nonzero_default(const ls_member *member) {
    if (member->shape == LS_SHAPE_LIST || member->shape == LS_SHAPE_SPAN)
        return false;
    if (!member->nested)
        return member->initial != 0;
    const uint8_t *bytes = member->nested->defaults;
    return bytes[0] || memcmp(bytes, bytes + 1, member->nested->size - 1) != 0;
}

// Large zero defaults are left untouched, and so take no memory.
static bool make_defaults(ls_schema *schema, ls_layout *layout, ls_error *error) {
    uint8_t *packed = ls_schema_try_take(schema, layout->size), *native = packed;
    if (layout->content & LS_NEEDS_PACKING)
        native = ls_schema_try_take(schema, layout->native_size);
    if (!packed || !native)
        return LS_FAIL(error, LS_ERROR_LIMIT, "there is no memory for the %u bytes of `%s`",
                       layout->size, layout->name);
    bool nonzero = false;
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        if (!has_nonzero_default(member))
            continue;
        nonzero = true;
        int64_t value = ls_kind_is_float(member->kind)
                            ? ls_float_bits(member->kind, (double)member->initial)
                            : member->initial;
        for (size_t j = 0; j < member->capacity; j++) {
            uint8_t *element = packed + member->offset + j * member->element_size;
            if (member->nested)
                memcpy(element, member->nested->defaults, member->element_size);
            else
                ls_scalar_store(member->kind, element, value);
        }
    }
    if (nonzero && native != packed)
        ls_value_unpack(layout, packed, native);
    layout->defaults = packed;
    layout->native_defaults = native;
    return true;
}

static ls_column own_column(const ls_member *member) {
    return (ls_column){.path = member->name,
                       .hint = member->hint,
                       .member = member,
                       .audience = member->audience,
                       .step = member->step,
                       .is_key = member->is_key,
                       .decay_ticks = member->decay_ticks,
                       .offset = member->offset,
                       .size = member->size,
                       .native_offset = member->native_offset,
                       .native_size = member->native_size,
                       .content = member->content};
}

static ls_column nested_column(ls_schema *schema, const ls_member *outer, ls_column column) {
    size_t path_size = strlen(outer->name) + strlen(column.path) + 2;
    char *path = ls_schema_take(schema, path_size, 1);
    (void)snprintf(path, path_size, "%s.%s", outer->name, column.path);
    column.path = path;
    column.offset += outer->offset;
    column.native_offset += outer->native_offset;
    if (!column.hint)
        column.hint = outer->hint;
    column.is_key |= outer->is_key;
    if (!column.decay_ticks)
        column.decay_ticks = outer->decay_ticks;
    if (outer->audience > column.audience)
        column.audience = outer->audience;
    if (column.step == 1 && ls_kind_is_integer(column.member->kind) &&
        column.member->shape != LS_SHAPE_TEXT)
        column.step = outer->step;
    return column;
}

static void make_columns(ls_schema *schema, ls_layout *layout) {
    ls_column *columns = ls_schema_take(schema, layout->column_count, sizeof *columns);
    layout->columns = columns;
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        if (!is_flattened(member)) {
            *columns++ = own_column(member);
            continue;
        }
        for (uint32_t j = 0; j < member->nested->column_count; j++)
            *columns++ = nested_column(schema, member, member->nested->columns[j]);
    }
}

// Hands a struct field's range and default down to the struct's members, in a copy of its layout.
static bool specialise(ls_schema *schema, ls_member *outer, const ls_field *field,
                       ls_error *error) {
    ls_option handed[LS_MAX_FIELD_OPTIONS + 1] = {{0}};
    uint32_t count = 0;
    for (const ls_option *option = field->options; option->key != LS_OPTION_NONE; option++)
        if (option->key == LS_OPTION_RANGE || option->key == LS_OPTION_DEFAULT)
            handed[count++] = *option;
    if (!count)
        return true;
    ls_layout *copy = ls_schema_take(schema, 1, sizeof *copy);
    *copy = *outer->nested;
    ls_member *members = ls_schema_take(schema, copy->member_count, sizeof *members);
    for (uint32_t i = 0; i < copy->member_count; i++) {
        ls_member *member = &members[i];
        *member = copy->members[i];
        if (copy->role != LS_ROLE_STRUCT || member->nested || member->has_range ||
            member->shape != LS_SHAPE_SINGLE)
            return MISTAKE(error,
                           "a range or a default suits a struct of plain numbers, such as a vec2; "
                           "put it on the fields of `%s`",
                           copy->name);
        int64_t step = member->step;
        if (!ls_resolve_options(schema, member, handed, error))
            return false;
        member->step = step;
    }
    copy->members = members;
    make_columns(schema, copy);
    outer->nested = copy;
    return make_defaults(schema, copy, error);
}

static bool compile_member(ls_schema *schema, const ls_field *field, ls_member *member,
                           ls_error *error) {
    *member =
        (ls_member){.name = field->name,
                    .nested = field->nested ? ls_schema_find(schema, field->nested->name) : NULL,
                    .kind = (ls_kind)field->kind,
                    .shape = (ls_shape)field->shape,
                    .capacity = field->capacity,
                    .native_offset = field->offset,
                    .native_size = field->size,
                    .native_items_offset = field->items_offset};
    return measure(member, error) && ls_resolve_options(schema, member, field->options, error) &&
           (!member->nested || specialise(schema, member, field, error));
}

static uint32_t size_limit(ls_role role) {
    switch (role) {
    case LS_ROLE_INPUT:
        return LS_MAX_HELD_BYTES;
    case LS_ROLE_ORDER:
    case LS_ROLE_SETTINGS:
        return LS_MAX_INPUT_BYTES;
    case LS_ROLE_STRUCT:
    case LS_ROLE_SINGLETON:
    case LS_ROLE_DATA:
        return LS_MAX_VALUE_BYTES;
    default:
        return LS_MAX_COMPONENT_BYTES;
    }
}

static uint32_t nesting_of(const ls_layout *layout) {
    uint32_t deepest = 0;
    for (uint32_t i = 0; i < layout->member_count; i++)
        if (layout->members[i].nested)
            deepest = ls_max_u32(deepest, layout->members[i].nested->nesting + 1);
    return deepest;
}

static bool check_limits(const ls_layout *layout, uint64_t *budget, ls_error *error) {
    if (layout->size > size_limit(layout->role))
        return MISTAKE(error, "it has %u bytes, and the limit for its role (%s) is %u",
                       layout->size, ls_role_name(layout->role), size_limit(layout->role));
    if (layout->column_count > LS_MAX_COLUMNS)
        return MISTAKE(error, "it flattens to %u columns, and the limit is %d; use an array",
                       layout->column_count, LS_MAX_COLUMNS);
    if (layout->role == LS_ROLE_DATA && layout->content & LS_HAS_ENTITIES)
        return MISTAKE(error, "data is loaded before any entity exists, so it cannot hold one");
    if (layout->nesting > LS_MAX_NESTING)
        return MISTAKE(error, "it nests structs more than %d deep", LS_MAX_NESTING);
    if (layout->native_size > *budget)
        return MISTAKE(error, "with it, the game's types pass %d MiB in all",
                       LS_MAX_SCHEMA_VALUE_BYTES >> 20);
    *budget -= layout->native_size;
    return true;
}

static bool claim_rewind(ls_layout *layout, const ls_member *member, ls_error *error) {
    if (layout->role != LS_ROLE_INPUT && layout->role != LS_ROLE_ORDER)
        return MISTAKE(error, "LS_REWIND belongs on a field of the held input or of an order");
    if (layout->rewind)
        return MISTAKE(error, "`%s` has LS_REWIND already", layout->rewind->name);
    if (member->least != 0 || member->most <= 0)
        return MISTAKE(error, "LS_REWIND needs at least one tick");
    layout->rewind = member;
    return true;
}

bool ls_compile_layout(ls_schema *schema, ls_layout *layout, uint64_t *budget, ls_error *error) {
    const ls_type *type = layout->type;
    ls_member *members = ls_schema_take(schema, type->field_count, sizeof *members);
    layout->role = (ls_role)type->role;
    layout->flags = type->flags;
    layout->native_size = type->size;
    layout->member_count = type->field_count;
    layout->members = members;
    for (uint32_t i = 0; i < type->field_count; i++) {
        ls_member *member = &members[i];
        if (!compile_member(schema, &type->fields[i], member, error) ||
            (member->is_rewind && !claim_rewind(layout, member, error)))
            return LS_FAIL_WITHIN(error, "field `%s.%s`", type->name, member->name);
        member->offset = layout->size;
        member->first_column = layout->column_count;
        layout->size += member->size;
        layout->column_count += is_flattened(member) ? member->nested->column_count : 1;
        layout->content |= member->content;
        if (member->offset != member->native_offset)
            layout->content |= LS_NEEDS_PACKING;
    }
    if (layout->size != layout->native_size)
        layout->content |= LS_NEEDS_PACKING;
    layout->nesting = nesting_of(layout);
    if (!check_limits(layout, budget, error))
        return LS_FAIL_WITHIN(error, "type `%s`", type->name);
    make_columns(schema, layout);
    return make_defaults(schema, layout, error);
}
