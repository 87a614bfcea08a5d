// Selecting entities, and filling orders from the cursor and the selection.
#include "terminal/player.h"

#include <lockstep/random.h>
#include <math.h>
#include <stdlib.h>

static int compare_entities(const void *left, const void *right) {
    ls_entity a = *(const ls_entity *)left, b = *(const ls_entity *)right;
    return (a > b) - (a < b);
}

static bool is_between(int value, int a, int b) {
    return (value >= a && value <= b) || (value >= b && value <= a);
}

void ls_terminal_select(ls_terminal *self, ls_tile_place corner, ls_tile_place opposite) {
    const ls_terminal_scene *scene = &self->scene;
    int player = ls_client_get_status(self->client).player;
    if (player < 0 || !ls_field_roles_find(&self->roles, LS_ROLE_ORDER, LS_FIELD_ROLE_SELECTION))
        return;
    int team = ls_client_player_team(self->client, (ls_player)player);
    self->selected_count = 0;
    for (uint32_t i = 0; i < scene->count && self->selected_count < LS_MAX_SELECTED; i++) {
        const ls_sprite *sprite = &scene->sprites[i];
        ls_tile_place place = ls_terminal_scene_place(scene, sprite->at);
        if (sprite->placed && place.row >= 0 &&
            (sprite->owner == player || (sprite->team >= 0 && sprite->team == team)) &&
            is_between(place.column, corner.column, opposite.column) &&
            is_between(place.row, corner.row, opposite.row))
            self->selected[self->selected_count++] = sprite->entity;
    }
    qsort(self->selected, self->selected_count, sizeof *self->selected, compare_entities);
}

bool ls_terminal_is_selected(const ls_terminal *self, ls_entity entity) {
    return bsearch(&entity, self->selected, self->selected_count, sizeof entity, compare_entities);
}

static ls_entity entity_under_cursor(const ls_terminal *self) {
    for (uint32_t i = 0; i < self->scene.count; i++) {
        const ls_sprite *sprite = &self->scene.sprites[i];
        ls_tile_place place = ls_terminal_scene_place(&self->scene, sprite->at);
        if (sprite->placed && place.row == self->cursor.row &&
            abs(place.column - self->cursor.column) <= 1)
            return sprite->entity;
    }
    return LS_NO_ENTITY;
}

// Returns how many of the selection, from `first`, the field took.
static uint32_t fill(const ls_terminal *self, const ls_role_field *role_field, uint32_t first,
                     void *value) {
    const ls_client_field *field = &role_field->field;
    ls_spot pointer = ls_terminal_scene_spot(&self->scene, self->cursor);
    uint32_t taken = 0;
    if (role_field->role == LS_FIELD_ROLE_X || role_field->role == LS_FIELD_ROLE_Y) {
        double units = role_field->role == LS_FIELD_ROLE_X ? pointer.x : pointer.y;
        ls_field_set_number(field, value, 0,
                            ls_hint_has(field->hint, "cell") ? floor(units / self->scene.cell_size)
                                                             : units * role_field->per);
    } else if (role_field->role == LS_FIELD_ROLE_TARGET) {
        ls_field_set_entity(field, value, 0, entity_under_cursor(self));
    } else if (role_field->role == LS_FIELD_ROLE_RANDOM) {
        double share = (double)(ls_mix_in(self->now_ns, field->index) >> 11) * 0x1p-53;
        ls_field_set_number(field, value, 0,
                            floor(field->least + share * (field->most - field->least + 1)));
    } else if (role_field->role == LS_FIELD_ROLE_SELECTION) {
        for (; taken < field->capacity && first + taken < self->selected_count; taken++)
            ls_field_set_entity(field, value, taken, self->selected[first + taken]);
    }
    return taken;
}

static void send_orders(ls_terminal *self, const ls_role_type *group, bool has_selection) {
    uint32_t first = 0;
    do {
        uint32_t taken = 0;
        ls_error error;
        ls_client_default_value(self->client, group->type, self->roles.value);
        LS_FOR_EACH_ROLE_FIELD(role_field, group)
        taken += fill(self, role_field, first, self->roles.value);
        if (has_selection && taken == 0) {
            ls_terminal_say(self, "Nothing is selected: drag over your units, or press Enter.");
            return;
        }
        if (!ls_client_order(self->client, (ls_value){group->type, self->roles.value}, &error)) {
            ls_terminal_say(self, error.message);
            return;
        }
        first += taken;
    } while (has_selection && first < self->selected_count);
}

bool ls_terminal_order(ls_terminal *self, const char *key) {
    const char *button = strcmp(key, "mouse") == 0         ? "left"
                         : strcmp(key, "mouse_right") == 0 ? "right"
                                                           : "";
    bool any = false;
    LS_FOR_EACH_GROUP(group, &self->roles, LS_ROLE_ORDER) {
        bool bound = false, has_selection = false;
        LS_FOR_EACH_ROLE_FIELD(role_field, group) {
            bound |= ls_hint_lists(role_field->field.hint, "keys", key) ||
                     ls_hint_lists(role_field->field.hint, "button", button);
            has_selection |= role_field->role == LS_FIELD_ROLE_SELECTION;
        }
        if (bound)
            send_orders(self, group, has_selection);
        any |= bound;
    }
    return any;
}
