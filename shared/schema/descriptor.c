// Checks on one field table, and what its options mean.
#include "base/text.h"
#include "schema/compile.h"
#include <inttypes.h>

bool ls_check_name(const char *what, const char *name, ls_error *error) {
    if (!name || !*name)
        return MISTAKE(error, "a %s has no name", what);
    size_t size = strlen(name);
    if (size > LS_MAX_NAME_BYTES)
        return MISTAKE(error, "the %s name `%.63s...` is longer than %d bytes", what, name,
                       LS_MAX_NAME_BYTES);
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    if (strspn(name, allowed) != size || name[0] == '-')
        return MISTAKE(error,
                       "the %s name `%s` may hold only letters, digits, `_` and, after the first "
                       "character, `-`",
                       what, name);
    return true;
}

static bool check_shape(const ls_field *field, ls_error *error) {
    if (field->kind < LS_KIND_BOOL || field->kind > LS_KIND_STRUCT)
        return MISTAKE(error, "its kind %u is no ls_kind", field->kind);
    if (field->shape > LS_SHAPE_SPAN)
        return MISTAKE(error, "its shape %u is no ls_shape", field->shape);
    if ((field->kind == LS_KIND_STRUCT) != (field->nested != NULL))
        return MISTAKE(error, "a field has a nested type exactly when its kind is LS_KIND_STRUCT");
    if (field->shape == LS_SHAPE_TEXT && field->kind != LS_KIND_U8)
        return MISTAKE(error, "the kind of a text must be LS_KIND_U8");
    if (field->shape == LS_SHAPE_SINGLE && field->capacity != 1)
        return MISTAKE(error, "the capacity of a single value must be 1");
    if (field->capacity < 1 || field->capacity > LS_MAX_VALUE_BYTES)
        return MISTAKE(error, "its capacity %u is not from 1 to %d", field->capacity,
                       LS_MAX_VALUE_BYTES);
    bool has_count = field->shape == LS_SHAPE_LIST || field->shape == LS_SHAPE_SPAN;
    if (has_count ? field->items_offset < 4 : field->items_offset != 0)
        return MISTAKE(error, "items_offset must be 0, or in a list past its uint32_t count");
    return true;
}

static bool check_field(const ls_type *type, uint32_t place, ls_error *error) {
    const ls_field *field = &type->fields[place];
    if (!check_shape(field, error))
        return false;
    if (field->shape == LS_SHAPE_SPAN && type->role != LS_ROLE_DATA)
        return MISTAKE(error, "only a data type may have a span; use a list");
    if (field->nested && field->nested->role == LS_ROLE_DATA)
        return MISTAKE(error, "a data type cannot be nested; use an LS_STRUCT");
    uint64_t end = (uint64_t)field->offset + field->size;
    if (end > type->size)
        return MISTAKE(error, "it ends at byte %" PRIu64 " of a struct of %u bytes", end,
                       type->size);
    for (const ls_field *other = type->fields; other < field; other++) {
        if (!strcmp(other->name, field->name))
            return MISTAKE(error, "two fields have this name");
        if (other->offset < end && field->offset < other->offset + other->size)
            return MISTAKE(error, "it overlaps `%s`; unions and bitfields cannot be state",
                           other->name);
    }
    return true;
}

static bool check_role(const ls_type *type, ls_error *error) {
    if (type->role > LS_ROLE_DATA)
        return MISTAKE(error, "its role %u is no ls_role", type->role);
    uint32_t unknown = type->flags & ~(uint32_t)(LS_ENABLEABLE | LS_OPTIONAL | LS_HIDDEN |
                                                 LS_PRIVATE | LS_PREDICTION_FLAGS);
    if (unknown)
        return MISTAKE(error, "its flags %#x are no ls_type_flag", unknown);
    uint32_t allowed = type->role == LS_ROLE_COMPONENT   ? LS_ENABLEABLE | LS_HIDDEN | LS_REWOUND
                       : type->role == LS_ROLE_SINGLETON ? LS_OPTIONAL | LS_HIDDEN
                       : type->role == LS_ROLE_DATA      ? LS_OPTIONAL | LS_HIDDEN
                       : type->role == LS_ROLE_SETTINGS  ? LS_HIDDEN
                       : type->role == LS_ROLE_NOTICE    ? LS_PRIVATE | LS_PREDICTED
                                                         : 0;
    if (type->flags & ~allowed)
        return MISTAKE(error,
                       "its flags do not suit a %s: LS_ENABLEABLE and LS_REWOUND are for "
                       "components, LS_OPTIONAL "
                       "for singletons and data, LS_HIDDEN for all three, and LS_PRIVATE and "
                       "LS_PREDICTED for notices",
                       ls_role_name((ls_role)type->role));
    if (type->role == LS_ROLE_COMPONENT &&
        (!strcmp(type->name, "id") || !strcmp(type->name, "disabled")))
        return MISTAKE(error, "an entity's JSON uses that key; give the component another name");
    return true;
}

bool ls_check_type(const ls_type *type, ls_error *error) {
    if (!check_role(type, error))
        return LS_FAIL_WITHIN(error, "type `%s`", type->name);
    if (type->field_count > LS_MAX_FIELDS)
        return MISTAKE(error, "type `%s` has %u fields, and the limit is %d; nest some in a struct",
                       type->name, type->field_count, LS_MAX_FIELDS);
    if (type->field_count && !type->fields)
        return MISTAKE(error, "type `%s` counts %u fields but has no field table", type->name,
                       type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!ls_check_name("field", type->fields[i].name, error))
            return LS_FAIL_WITHIN(error, "type `%s`", type->name);
        if (!check_field(type, i, error))
            return LS_FAIL_WITHIN(error, "field `%s.%s`", type->name, type->fields[i].name);
    }
    return true;
}

static bool same_field(const ls_field *known, const ls_field *other) {
    return other->name && !strcmp(known->name, other->name) && known->kind == other->kind &&
           known->shape == other->shape && known->capacity == other->capacity &&
           known->offset == other->offset && known->size == other->size &&
           known->items_offset == other->items_offset &&
           (!known->nested || ls_same_type(known->nested, other->nested));
}

// A decoded schema lacks LS_PREDICTION_FLAGS.
bool ls_same_type(const ls_type *known, const ls_type *other) {
    if (known == other)
        return true;
    if (!other || !other->name || strcmp(known->name, other->name) != 0 ||
        known->role != other->role || (known->flags ^ other->flags) & ~LS_PREDICTION_FLAGS ||
        known->size != other->size || known->field_count != other->field_count ||
        (other->field_count && !other->fields))
        return false;
    for (uint32_t i = 0; i < known->field_count; i++)
        if (!same_field(&known->fields[i], &other->fields[i]))
            return false;
    return true;
}

static bool at_most(ls_kind kind, int64_t a, int64_t b) {
    return kind == LS_KIND_U64 ? (uint64_t)a <= (uint64_t)b : a <= b;
}

static bool within(const ls_member *member, int64_t value) {
    return at_most(member->kind, member->least, value) &&
           at_most(member->kind, value, member->most);
}

static void set_natural_range(ls_member *member) {
    ls_kind kind = member->kind;
    if (kind == LS_KIND_BOOL) {
        member->most = 1;
    } else if (kind == LS_KIND_STRUCT || ls_kind_is_float(kind)) {
        member->least = INT64_MIN;
        member->most = INT64_MAX;
    } else {
        uint64_t all_bits = UINT64_MAX >> (64 - 8 * ls_kind_size(kind));
        member->most = (int64_t)(ls_kind_is_signed(kind) ? all_bits >> 1 : all_bits);
        member->least = ls_kind_is_signed(kind) ? -member->most - 1 : 0;
    }
}

static bool apply_range(ls_member *member, const ls_option *option, ls_error *error) {
    if (!at_most(member->kind, option->first, option->second))
        return MISTAKE(error, "LS_RANGE(%" PRId64 ", %" PRId64 ") is empty", option->first,
                       option->second);
    if (!within(member, option->first) || !within(member, option->second))
        return MISTAKE(error, "LS_RANGE(%" PRId64 ", %" PRId64 ") does not fit a field of type %s",
                       option->first, option->second,
                       member->names ? "enum" : ls_kind_name(member->kind));
    member->has_range = true;
    member->least = option->first;
    member->most = option->second;
    return true;
}

static bool apply_reduction(ls_member *member, int64_t reduction, ls_error *error) {
    if (reduction < LS_REDUCE_SUM || reduction > LS_REDUCE_OR)
        return MISTAKE(error, "its reduction is none of LS_SUM, LS_MIN, LS_MAX and LS_OR");
    if (member->shape == LS_SHAPE_LIST || member->shape == LS_SHAPE_TEXT ||
        (reduction == LS_REDUCE_OR && ls_kind_is_float(member->kind)) ||
        (reduction == LS_REDUCE_SUM &&
         (member->kind == LS_KIND_BOOL || member->kind == LS_KIND_ENTITY)))
        return MISTAKE(error, "its reduction does not suit its type; use `reduce_with`");
    member->reduction = (ls_reduction)reduction;
    return true;
}

static bool apply_visibility(ls_member *member, const ls_option *option, ls_error *error) {
    if (option->key == LS_OPTION_AUDIENCE) {
        if (option->first < LS_AUDIENCE_ALL || option->first > LS_AUDIENCE_SERVER)
            return MISTAKE(error, "its audience is no ls_audience");
        member->audience = (ls_audience)option->first;
    } else if (option->key == LS_OPTION_OWNER) {
        if (member->kind != LS_KIND_U8 || member->shape != LS_SHAPE_SINGLE)
            return MISTAKE(error, "LS_OWNER needs a single u8");
        member->is_owner = true;
    } else {
        if (!ls_kind_is_integer(member->kind) || ls_kind_is_signed(member->kind) ||
            member->shape > LS_SHAPE_ARRAY)
            return MISTAKE(error, "LS_SEEN_BY needs an unsigned integer, or an array of them");
        member->is_seen_by = true;
    }
    return true;
}

static bool apply_hint(ls_member *member, const char *hint, ls_error *error) {
    if (!hint || strlen(hint) > LS_MAX_HINT_BYTES ||
        ls_utf8_prefix(hint, strlen(hint)) != strlen(hint))
        return MISTAKE(error, "LS_HINT needs UTF-8 of at most %d bytes", LS_MAX_HINT_BYTES);
    member->hint = hint;
    return true;
}

static bool apply_names(ls_schema *schema, ls_member *member, const char *text, ls_error *error) {
    if (!text || member->kind != LS_KIND_U8 || member->shape == LS_SHAPE_TEXT)
        return MISTAKE(error, "LS_NAMES needs a u8 field and a text");
    char *name = ls_schema_keep_text(schema, text, strlen(text));
    const char **names = (const char **)ls_schema_take(
        schema, ls_min_size(strlen(text) / 2 + 1, LS_MAX_ENUM_NAMES), sizeof *names);
    uint32_t count = 0;
    for (char *end; *(name += strspn(name, " ")); name = end) {
        end = name + strcspn(name, " ");
        if (*end)
            *end++ = '\0';
        if (!ls_check_name("value", name, error))
            return false;
        if (*name >= '0' && *name <= '9')
            return MISTAKE(error, "the value name `%s` starts with a digit", name);
        for (uint32_t i = 0; i < count; i++)
            if (!strcmp(names[i], name))
                return MISTAKE(error, "two of its values are named `%s`", name);
        if (count == LS_MAX_ENUM_NAMES)
            return MISTAKE(error, "it has more than %d names", LS_MAX_ENUM_NAMES);
        names[count++] = name;
    }
    if (!count || strlen(text) > LS_MAX_ENUM_TEXT_BYTES)
        return MISTAKE(error, "LS_NAMES needs a name, and at most %d bytes",
                       LS_MAX_ENUM_TEXT_BYTES);
    member->names = names;
    member->name_count = count;
    // A range may narrow an enum, whichever option comes first.
    if (member->has_range)
        return member->most < count || MISTAKE(error, "its LS_RANGE passes its last name");
    member->has_range = true;
    member->most = count - 1;
    return true;
}

static bool apply_option(ls_schema *schema, ls_member *member, const ls_option *option,
                         ls_error *error) {
    bool is_number = member->shape != LS_SHAPE_TEXT && member->kind != LS_KIND_ENTITY;
    switch (option->key) {
    case LS_OPTION_RANGE:
        return is_number ? apply_range(member, option, error)
                         : MISTAKE(error, "a text or an entity takes no LS_RANGE");
    case LS_OPTION_DEFAULT:
        member->initial = option->first;
        member->has_default = true;
        return is_number || MISTAKE(error, "a text or an entity takes no LS_DEFAULT");
    case LS_OPTION_STEP:
        if (!is_number || !(ls_kind_is_integer(member->kind) || member->nested) ||
            option->first < 1)
            return MISTAKE(error, "LS_STEP needs an integer or fixed-point field, and a raw step "
                                  "of 1 or more, such as LS_FIXED(0.25)");
        member->step = option->first;
        return true;
    case LS_OPTION_AUDIENCE:
    case LS_OPTION_OWNER:
    case LS_OPTION_SEEN_BY:
        return apply_visibility(member, option, error);
    case LS_OPTION_REDUCE:
        return apply_reduction(member, option->first, error);
    case LS_OPTION_HINT:
        return apply_hint(member, option->pointer, error);
    case LS_OPTION_NAMES:
        return apply_names(schema, member, option->pointer, error);
    case LS_OPTION_REWIND:
        member->is_rewind = true;
        return (member->kind == LS_KIND_FIXED && member->shape == LS_SHAPE_SINGLE) ||
               MISTAKE(error, "LS_REWIND needs a single fixed field");
    case LS_OPTION_KEY:
        member->is_key = true;
        return true;
    case LS_OPTION_DECAY:
        member->decay_ticks = (uint32_t)option->first;
        return (option->first >= 1 && option->first <= UINT16_MAX) ||
               MISTAKE(error, "LS_DECAYS needs 1 to %d ticks", UINT16_MAX);
    case LS_OPTION_METHODS:
        member->methods = option->pointer;
        return (member->nested && member->nested->role == LS_ROLE_TRAIT) ||
               MISTAKE(error, "LS_METHODS belongs on a field whose type is a trait");
    default:
        return MISTAKE(error, "its option %u is no ls_option_key", option->key);
    }
}

bool ls_resolve_options(ls_schema *schema, ls_member *member, const ls_option *options,
                        ls_error *error) {
    set_natural_range(member);
    member->step = 1;
    uint32_t seen = 0;
    for (uint32_t i = 0; options[i].key != LS_OPTION_NONE; i++) {
        if (i == LS_MAX_FIELD_OPTIONS)
            return MISTAKE(error, "it has more than %d options", LS_MAX_FIELD_OPTIONS);
        if (!apply_option(schema, member, &options[i], error))
            return false;
        if (seen >> options[i].key & 1)
            return MISTAKE(error, "it has two options of the same kind");
        seen |= 1u << options[i].key;
    }
    if (within(member, member->initial))
        return true;
    if (member->has_default)
        return MISTAKE(error, "LS_DEFAULT(%" PRId64 ") is outside its range", member->initial);
    member->initial = at_most(member->kind, 0, member->least) ? member->least : member->most;
    return true;
}

const char *ls_role_name(ls_role role) {
    static const char *const names[] = {"struct",   "component", "trait",  "singleton",
                                        "settings", "input",     "order",  "event",
                                        "diff",     "notice",    "result", "data"};
    return names[role];
}
