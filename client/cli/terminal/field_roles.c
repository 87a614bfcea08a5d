#include "terminal/field_roles.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"

typedef struct meaning {
    const char *word;
    int value;
} meaning;

// A `vec2` arrives as two fields with one hint. Both start as LS_CUE_X.
static const meaning roles[] = {
    {"position", LS_CUE_X},          {"click", LS_CUE_X},
    {"pointer", LS_CUE_X},           {"x", LS_CUE_X},
    {"click_x", LS_CUE_X},           {"y", LS_CUE_Y},
    {"click_y", LS_CUE_Y},           {"heading", LS_CUE_HEADING},
    {"colour", LS_CUE_COLOUR},       {"team", LS_CUE_TEAM},
    {"health", LS_CUE_HEALTH},       {"look", LS_CUE_LOOK},
    {"score", LS_CUE_SCORE},         {"label", LS_CUE_LABEL},
    {"stat", LS_CUE_STAT},           {"terrain", LS_CUE_TERRAIN},
    {"cell_size", LS_CUE_CELL_SIZE}, {"axis", LS_CUE_AXIS},
    {"button", LS_CUE_BUTTON},       {"aim", LS_CUE_AIM},
    {"selection", LS_CUE_SELECTION}, {"target", LS_CUE_TARGET},
    {"random", LS_CUE_RANDOM},       {NULL, LS_CUE_OTHER},
};

static const meaning shapes[] = {
    {"circle", 'o'},         {"ring", 'O'},           {"square", '#'}, {"diamond", '%'},
    {"triangle", 'A'},       {"hexagon", 'H'},        {"star", '*'},   {"cross", '+'},
    {"ship", LS_GLYPH_SHIP}, {"bolt", LS_GLYPH_BOLT}, {"none", ' '},   {NULL, 0},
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

static ls_cue_role role_of(const ls_client_field *field) {
    ls_hint_text word = ls_hint_role(field->hint);
    ls_cue_role role = (ls_cue_role)look_up(roles, word.text);
    bool is_pair = role == LS_CUE_X && !strchr(word.text, 'x');
    // The hints come from the server, and may not suit the field.
    bool is_text = field->shape == LS_SHAPE_TEXT;
    bool wants_entity = role == LS_CUE_SELECTION || role == LS_CUE_TARGET;
    if (field->kind == LS_KIND_STRUCT || wants_entity != (field->kind == LS_KIND_ENTITY) ||
        (role != LS_CUE_STAT && is_text != (role == LS_CUE_LABEL)))
        return LS_CUE_OTHER;
    return is_pair && is_named(field, "y") ? LS_CUE_Y : role;
}

static ls_cue cue_of(const ls_client_field *field) {
    ls_cue cue = {*field, role_of(field), .per = ls_hint_number(field->hint, "per", 0, 1)};
    if (cue.per == 0)
        cue.per = 1;
    char glyph = 0;
    uint32_t colour = LS_NO_COLOUR;
    for (uint32_t look = 0; look < LS_MAX_LOOKS; look++) {
        ls_hint_text shape = ls_hint_item(field->hint, "shape", look);
        ls_hint_text hex = ls_hint_item(field->hint, "colour", look);
        if (shape.text[0])
            glyph = (char)look_up(shapes, shape.text);
        if (hex.text[0] == '#')
            colour = (uint32_t)strtoul(hex.text + 1, NULL, 16) & 0xffffff;
        cue.glyphs[look] = glyph;
        cue.colours[look] = colour;
    }
    return cue;
}

// The component to draw from where no hint gives a position, or NULL.
static const ls_type *assumed_position(const ls_client *client) {
    const ls_type *found = NULL, *type = NULL;
    for (uint32_t index = 0; (type = ls_client_type_at(client, index)); index++) {
        ls_client_field field;
        for (uint32_t i = 0;
             type->role == LS_ROLE_COMPONENT && ls_client_field_at(client, type, i, &field); i++) {
            if (role_of(&field) == LS_CUE_X)
                return NULL;
            if (is_named(&field, "x") && (!found || strcmp(type->name, "Position") == 0))
                found = type;
        }
    }
    return found;
}

void ls_cues_read(ls_cues *cues, const ls_client *client) {
    const ls_type *position = assumed_position(client), *type = NULL;
    uint32_t largest = 0;
    for (uint32_t index = 0; (type = ls_client_type_at(client, index)); index++) {
        ls_cue_group group = {.type = type};
        ls_client_field field;
        for (uint32_t i = 0; ls_client_field_at(client, type, i, &field); i++) {
            if (!field.hint[0])
                field.hint = assumed_hint(&field, position);
            if (!field.hint[0] && !field.is_owner)
                continue;
            LS_RESERVE(group.cues, group.capacity, group.count + 1);
            group.cues[group.count++] = cue_of(&field);
        }
        if (group.count == 0)
            continue;
        LS_RESERVE(cues->groups, cues->capacity, cues->count + 1);
        cues->groups[cues->count++] = group;
        largest = ls_max_u32(largest, type->size);
    }
    cues->value = ls_allocate(largest, 1);
}

void ls_cues_free(ls_cues *cues) {
    for (uint32_t i = 0; i < cues->count; i++)
        free(cues->groups[i].cues);
    free(cues->groups);
    free(cues->value);
}

const ls_cue *ls_cues_find(const ls_cues *cues, ls_role type_role, ls_cue_role role) {
    LS_FOR_EACH_GROUP(group, cues, type_role) {
        LS_FOR_EACH_CUE(cue, group) {
            if (cue->role == role)
                return cue;
        }
    }
    return NULL;
}

double ls_cue_number(const ls_cue *cue, const void *value) {
    return ls_field_length(&cue->field, value) ? ls_field_number(&cue->field, value, 0) / cue->per
                                               : 0;
}
