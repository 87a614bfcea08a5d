#include "terminal/scene.h"

#include "base/error.h"
#include "base/memory.h"

#include <math.h>
#include <stdio.h>

#define DEFAULT_COLOUR 0xd0d0d0
#define LEAST_EXTENT 8.0

uint32_t ls_team_colour(const char *hints, int team) {
    ls_hint_text list = ls_hint_value(hints, "colours");
    uint32_t count = 1;
    for (const char *comma = list.text; (comma = strchr(comma, ',')); comma++)
        count++;
    ls_hint_text own = ls_hint_item(hints, "colours", (unsigned)team % count);
    if (own.text[0] == '#')
        return (uint32_t)strtoul(own.text + 1, NULL, 16) & 0xffffff;
    static const uint32_t colours[] = {0x38bdf8, 0xf87171, 0x4ade80, 0xfacc15,
                                       0xc084fc, 0xfb923c, 0x2dd4bf, 0xf472b6};
    return colours[(unsigned)team % LS_COUNT_OF(colours)];
}

// For numbers from the server, which may be anything.
static int bounded(double number, int most) {
    return number >= most ? most : number > 0 ? (int)number : 0;
}

static void take_number(ls_sprite *sprite, const ls_role_field *role_field, double number,
                        uint32_t *own_colour) {
    if (role_field->field.is_owner)
        sprite->owner = bounded(number, UINT8_MAX);
    if (role_field->role == LS_FIELD_ROLE_X)
        sprite->at.x = number;
    else if (role_field->role == LS_FIELD_ROLE_Y)
        sprite->at.y = number;
    else if (role_field->role == LS_FIELD_ROLE_HEADING)
        sprite->heading = number;
    else if (role_field->role == LS_FIELD_ROLE_HEALTH)
        sprite->health = number;
    else if (role_field->role == LS_FIELD_ROLE_TEAM)
        sprite->team = bounded(number, INT32_MAX);
    else if (role_field->role == LS_FIELD_ROLE_COLOUR)
        *own_colour = (uint32_t)bounded(number, 0xffffff);
    else if (role_field->role == LS_FIELD_ROLE_SCORE && sprite->score_count < LS_MAX_SCORES)
        sprite->scores[sprite->score_count++] = number;
}

static void take_role_field(ls_sprite *sprite, const ls_role_field *role_field, const void *value,
                            uint32_t *own_colour) {
    double number = 0;
    if (role_field->role == LS_FIELD_ROLE_LABEL)
        (void)snprintf(sprite->label, sizeof sprite->label, "%.*s", (int)role_field->field.capacity,
                       (const char *)value + role_field->field.offset);
    else if (role_field->role != LS_FIELD_ROLE_OTHER || role_field->field.is_owner)
        take_number(sprite, role_field, number = ls_role_field_number(role_field, value),
                    own_colour);
    bool is_position = role_field->role == LS_FIELD_ROLE_X || role_field->role == LS_FIELD_ROLE_Y;
    int look = role_field->role == LS_FIELD_ROLE_LOOK ? bounded(number, LS_MAX_LOOKS - 1) : 0;
    sprite->placed |= is_position;
    // A position's hint counts least.
    if (role_field->glyphs[look] && !(is_position && sprite->glyph))
        sprite->glyph = role_field->glyphs[look];
    if (role_field->colours[look] != LS_NO_COLOUR &&
        !(is_position && sprite->colour != LS_NO_COLOUR))
        sprite->colour = role_field->colours[look];
}

static char turned_glyph(char glyph, double heading) {
    double turns = heading - floor(heading);
    if (glyph == LS_GLYPH_SHIP)
        return ">v<^>"[bounded(turns * 4 + 0.5, 4)];
    if (glyph == LS_GLYPH_BOLT)
        return "-\\|/-\\|/-"[bounded(turns * 8 + 0.5, 8)];
    return glyph ? glyph : 'o';
}

static ls_sprite sprite_of(ls_client *client, const ls_field_roles *roles, ls_entity entity) {
    ls_sprite sprite = {entity, .health = NAN, .colour = LS_NO_COLOUR, .owner = -1, .team = -1};
    uint32_t own_colour = LS_NO_COLOUR;
    LS_FOR_EACH_GROUP(group, roles, LS_ROLE_COMPONENT) {
        if (ls_client_is_enabled(client, entity, group->type) &&
            ls_client_get(client, entity, group->type, roles->value))
            LS_FOR_EACH_ROLE_FIELD(role_field, group) {
                take_role_field(&sprite, role_field, roles->value, &own_colour);
            }
    }
    if (own_colour != LS_NO_COLOUR)
        sprite.colour = own_colour;
    else if (sprite.team >= 0)
        sprite.colour = ls_team_colour(ls_client_get_status(client).hints, sprite.team);
    else if (sprite.colour == LS_NO_COLOUR)
        sprite.colour = DEFAULT_COLOUR;
    sprite.glyph = turned_glyph(sprite.glyph, sprite.heading);
    sprite.placed &= isfinite(sprite.at.x) && isfinite(sprite.at.y);
    return sprite;
}

static void read_bounds(ls_terminal_scene *scene, ls_client *client, const ls_field_roles *roles,
                        const char *hints) {
    const void *value;
    const ls_role_field *cell =
        ls_field_roles_read_one(roles, client, LS_FIELD_ROLE_CELL_SIZE, &value);
    scene->cell_size = cell ? ls_role_field_number(cell, value) : 1;
    const ls_role_field *terrain =
        ls_field_roles_read_one(roles, client, LS_FIELD_ROLE_TERRAIN, &value);
    if (terrain) {
        const ls_client_field *cells = &terrain->field;
        ls_client_field own;
        bool has_width = cells->shape == LS_SHAPE_SPAN &&
                         ls_client_find_field(client, cells->type, "width", &own);
        double width = fmax(ls_hint_number(cells->hint, "width", 0,
                                           has_width ? ls_field_number(&own, value, 0) : 1),
                            1);
        if (!cell)
            scene->cell_size = ls_hint_number(cells->hint, "cell", 0, 1);
        scene->least = (ls_spot){0, 0};
        scene->most = (ls_spot){width * scene->cell_size,
                                ceil(ls_field_length(cells, value) / width) * scene->cell_size};
    } else if (ls_hint_has(hints, "bounds")) {
        scene->least =
            (ls_spot){ls_hint_number(hints, "bounds", 0, 0), ls_hint_number(hints, "bounds", 1, 0)};
        scene->most =
            (ls_spot){ls_hint_number(hints, "bounds", 2, 0), ls_hint_number(hints, "bounds", 3, 0)};
    } else {
        return;
    }
    scene->has_extent = scene->has_bounds = true;
}

// The drawn area only grows, so that the picture does not shake.
static void extend(ls_terminal_scene *scene, ls_spot spot) {
    if (!scene->has_extent)
        scene->least = scene->most = spot;
    scene->has_extent = true;
    scene->least = (ls_spot){fmin(scene->least.x, spot.x), fmin(scene->least.y, spot.y)};
    scene->most = (ls_spot){fmax(scene->most.x, spot.x), fmax(scene->most.y, spot.y)};
}

static void aim_camera(ls_terminal_scene *scene, const char *hints) {
    double view = ls_hint_number(hints, "view", 0, 0), grid = ls_hint_number(hints, "grid", 0, 0);
    double across = fmax(scene->columns / 2.0 - 1, 1), down = fmax(scene->rows - 1, 1);
    double units = fmax(fmax(scene->most.x - scene->least.x, LEAST_EXTENT) / across,
                        fmax(scene->most.y - scene->least.y, LEAST_EXTENT) / down);
    // Characters are far coarser than pixels, so a grid's cells are kept apart.
    if (view > 0)
        units = fmin(view / fmin(across, down), grid > 0 ? grid : INFINITY);
    scene->units_a_row = units / scene->zoom;
    if (scene->panned)
        return;
    if (scene->avatar && ls_hint_has(hints, "follow"))
        scene->centre = scene->avatar->at;
    else if (view <= 0 || scene->has_bounds)
        scene->centre =
            (ls_spot){(scene->least.x + scene->most.x) / 2, (scene->least.y + scene->most.y) / 2};
}

void ls_terminal_scene_update(ls_terminal_scene *scene, ls_client *client,
                              const ls_field_roles *roles) {
    ls_client_status status = ls_client_get_status(client);
    const ls_entity *entities = ls_client_entities(client, &scene->count);
    LS_RESERVE(scene->sprites, scene->capacity, scene->count);
    read_bounds(scene, client, roles, status.hints);
    scene->avatar = NULL;
    for (uint32_t i = 0; i < scene->count; i++) {
        ls_sprite *sprite = &scene->sprites[i];
        *sprite = sprite_of(client, roles, entities[i]);
        if (sprite->placed && !scene->has_bounds)
            extend(scene, sprite->at);
        if (sprite->placed && status.player >= 0 && sprite->owner == status.player &&
            (!scene->avatar || sprite->score_count > scene->avatar->score_count))
            scene->avatar = sprite;
    }
    aim_camera(scene, status.hints);
}

void ls_terminal_scene_free(ls_terminal_scene *scene) { free(scene->sprites); }

ls_tile_place ls_terminal_scene_place(const ls_terminal_scene *scene, ls_spot spot) {
    const ls_tile_place middle = {scene->columns / 2, scene->rows / 2};
    double column = round((spot.x - scene->centre.x) * 2 / scene->units_a_row) + middle.column;
    double row = round((spot.y - scene->centre.y) / scene->units_a_row) + middle.row;
    if (column >= 0 && column < scene->columns && row >= 0 && row < scene->rows)
        return (ls_tile_place){(int)column, (int)row};
    return (ls_tile_place){-1, -1};
}

ls_spot ls_terminal_scene_spot(const ls_terminal_scene *scene, ls_tile_place place) {
    int right = place.column - scene->columns / 2, down = place.row - scene->rows / 2;
    return (ls_spot){scene->centre.x + right * scene->units_a_row / 2,
                     scene->centre.y + down * scene->units_a_row};
}
