#include "terminal/field_roles.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"

typedef struct meaning {
    const char *word;
    int value;
} meaning;

// A `vec2` arrives as two fields with one hint. Both start as LS_FIELD_ROLE_X.
static const meaning known_hints[] = {
    {"position", LS_FIELD_ROLE_X},          {"click", LS_FIELD_ROLE_X},
    {"pointer", LS_FIELD_ROLE_X},           {"x", LS_FIELD_ROLE_X},
    {"click_x", LS_FIELD_ROLE_X},           {"y", LS_FIELD_ROLE_Y},
    {"click_y", LS_FIELD_ROLE_Y},           {"heading", LS_FIELD_ROLE_HEADING},
    {"colour", LS_FIELD_ROLE_COLOUR},       {"team", LS_FIELD_ROLE_TEAM},
    {"health", LS_FIELD_ROLE_HEALTH},       {"look", LS_FIELD_ROLE_LOOK},
    {"score", LS_FIELD_ROLE_SCORE},         {"label", LS_FIELD_ROLE_LABEL},
    {"stat", LS_FIELD_ROLE_STAT},           {"terrain", LS_FIELD_ROLE_TERRAIN},
    {"cell_size", LS_FIELD_ROLE_CELL_SIZE}, {"axis", LS_FIELD_ROLE_AXIS},
    {"button", LS_FIELD_ROLE_BUTTON},       {"aim", LS_FIELD_ROLE_AIM},
    {"selection", LS_FIELD_ROLE_SELECTION}, {"target", LS_FIELD_ROLE_TARGET},
    {"random", LS_FIELD_ROLE_RANDOM},       {NULL, LS_FIELD_ROLE_OTHER},
};

static const meaning shapes[] = {
    {"circle", 'o'},         {"ring", 'O'},           {"square", '#'}, {"diamond", '%'},
    {"triangle", 'A'},       {"hexagon", 'H'},        {"star", '*'},   {"cross", '+'},
    {"ship", LS_GLYPH_SHIP}, {"bolt", LS_GLYPH_BOLT}, {"turret", 'T'}, {"tank", 'M'},
    {"ball", '0'},           {"none", ' '},           {NULL, 0},
};

static int look_up(const meaning *table, const char *word) {
    while (table->word && strcmp(table->word, word) != 0)
        table++;
    return table->value;
}

static const char *last_name(const ls_client_field *field) {
    const char *dot = strrchr(field->path, '.');
    return dot ? dot + 1 : field->path;
}

static bool is_named(const ls_client_field *field, const char *name) {
    return strcmp(last_name(field), name) == 0;
}

// The hint that a field without one is taken to have.
static const char *assumed_hint(const ls_client_field *field, const ls_type *position) {
    if (position && field->type == position && (is_named(field, "x") || is_named(field, "y")))
        return "position";
    if (field->type->role != LS_ROLE_INPUT)
        return "";
    if (is_named(field, "move_x"))
        return "axis less=a,left more=d,right";
    if (is_named(field, "move_y"))
        return "axis less=w,up more=s,down";
    return is_named(field, "fire") ? "button keys=space" : "";
}

static ls_field_role role_of(const ls_client_field *field) {
    ls_hint_text word = ls_hint_role(field->hint);
    ls_field_role role = (ls_field_role)look_up(known_hints, word.text);
    bool is_pair = role == LS_FIELD_ROLE_X && !strchr(word.text, 'x');
    // The hints come from the server, and may not suit the field.
    bool is_text = field->shape == LS_SHAPE_TEXT;
    bool wants_entity = role == LS_FIELD_ROLE_SELECTION || role == LS_FIELD_ROLE_TARGET;
    if (field->kind == LS_KIND_STRUCT || wants_entity != (field->kind == LS_KIND_ENTITY) ||
        (role != LS_FIELD_ROLE_STAT && is_text != (role == LS_FIELD_ROLE_LABEL)))
        return LS_FIELD_ROLE_OTHER;
    return is_pair && is_named(field, "y") ? LS_FIELD_ROLE_Y : role;
}

static ls_role_field role_field_of(const ls_client_field *field) {
    ls_role_field role_field = {*field, role_of(field),
                                .per = ls_hint_number(field->hint, "per", 0, 1)};
    if (role_field.per == 0)
        role_field.per = 1;
    char glyph = 0;
    uint32_t colour = LS_NO_COLOUR;
    for (uint32_t look = 0; look < LS_MAX_LOOKS; look++) {
        ls_hint_text shape = ls_hint_item(field->hint, "shape", look);
        ls_hint_text hex = ls_hint_item(field->hint, "colour", look);
        if (shape.text[0])
            glyph = (char)look_up(shapes, shape.text);
        if (hex.text[0] == '#')
            colour = (uint32_t)strtoul(hex.text + 1, NULL, 16) & 0xffffff;
        role_field.glyphs[look] = glyph;
        role_field.colours[look] = colour;
    }
    return role_field;
}

// The component to draw from where no hint gives a position, or NULL.
static const ls_type *assumed_position(const ls_client *client) {
    const ls_type *found = NULL, *type = NULL;
    for (uint32_t index = 0; (type = ls_client_type_at(client, index)); index++) {
        ls_client_field field;
        for (uint32_t i = 0;
             type->role == LS_ROLE_COMPONENT && ls_client_field_at(client, type, i, &field); i++) {
            if (role_of(&field) == LS_FIELD_ROLE_X)
                return NULL;
            if (is_named(&field, "x") && (!found || strcmp(type->name, "Position") == 0))
                found = type;
        }
    }
    return found;
}

void ls_field_roles_read(ls_field_roles *roles, const ls_client *client) {
    const ls_type *position = assumed_position(client), *type = NULL;
    uint32_t largest = 0;
    for (uint32_t index = 0; (type = ls_client_type_at(client, index)); index++) {
        ls_role_type group = {.type = type};
        ls_client_field field;
        for (uint32_t i = 0; ls_client_field_at(client, type, i, &field); i++) {
            if (!field.hint[0])
                field.hint = assumed_hint(&field, position);
            if (!field.hint[0] && !field.is_owner)
                continue;
            LS_RESERVE(group.fields, group.capacity, group.count + 1);
            group.fields[group.count++] = role_field_of(&field);
        }
        if (group.count == 0)
            continue;
        LS_RESERVE(roles->groups, roles->capacity, roles->count + 1);
        roles->groups[roles->count++] = group;
        largest = ls_max_u32(largest, type->size);
    }
    roles->value = ls_allocate(largest, 1);
}

void ls_field_roles_free(ls_field_roles *roles) {
    for (uint32_t i = 0; i < roles->count; i++)
        free(roles->groups[i].fields);
    free(roles->groups);
    free(roles->value);
}

const ls_role_field *ls_field_roles_find(const ls_field_roles *roles, ls_role type_role,
                                         ls_field_role role) {
    LS_FOR_EACH_GROUP(group, roles, type_role) {
        LS_FOR_EACH_ROLE_FIELD(role_field, group) {
            if (role_field->role == role)
                return role_field;
        }
    }
    return NULL;
}

const ls_role_field *ls_field_roles_read_one(const ls_field_roles *roles, ls_client *client,
                                             ls_field_role role, const void **value) {
    const ls_role_field *found = ls_field_roles_find(roles, LS_ROLE_SINGLETON, role);
    *value = roles->value;
    if (found)
        return ls_client_singleton(client, found->field.type, roles->value) ? found : NULL;
    found = ls_field_roles_find(roles, LS_ROLE_DATA, role);
    return found && (*value = ls_client_data(client, found->field.type)) ? found : NULL;
}

double ls_role_field_number(const ls_role_field *role_field, const void *value) {
    return ls_field_length(&role_field->field, value)
               ? ls_field_number(&role_field->field, value, 0) / role_field->per
               : 0;
}
