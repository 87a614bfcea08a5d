// One frame: a status line, the map, a panel of scores beside it, the feed and a line of help.
#include "terminal/player.h"
#include "terminal/screen.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define PANEL_COLUMNS 32
#define LEAST_COLUMNS_FOR_PANEL 72
#define FOOTER_ROWS 2
#define SCORE_COLUMNS 6
#define NAME_COLUMNS (PANEL_COLUMNS - 1 - LS_MAX_SCORES * SCORE_COLUMNS)

static void put(ls_tile_place place, char glyph, attr_t style) {
    if (place.row >= 0)
        mvaddch(LS_MAP_TOP + place.row, place.column, (chtype)(unsigned char)glyph | style);
}

// `terrain` may be NULL. It is a field of `value`. `glyphs` has one for each of its values.
static char ground_at(const ls_terminal *self, const ls_role_field *terrain, const void *value,
                      const char *glyphs, ls_spot spot) {
    const ls_terminal_scene *scene = &self->scene;
    if (scene->has_bounds && !(spot.x >= scene->least.x && spot.x < scene->most.x &&
                               spot.y >= scene->least.y && spot.y < scene->most.y))
        return ':';
    if (!terrain)
        return ' ';
    double cell = floor(spot.y / scene->cell_size) * round(scene->most.x / scene->cell_size) +
                  floor(spot.x / scene->cell_size);
    if (!(cell >= 0 && cell < ls_field_length(&terrain->field, value)))
        return ' ';
    double kind = ls_field_number(&terrain->field, value, (uint32_t)cell);
    size_t count = strlen(glyphs);
    char glyph = glyphs[kind >= 1 ? (size_t)fmin(kind, (double)(count - 1)) : 0];
    return glyph >= ' ' && glyph <= '~' ? glyph : '?';
}

static bool is_on_grid(double coordinate, double grid, double step) {
    double past = coordinate + step / 2;
    return past - floor(past / grid) * grid < step;
}

static void draw_ground(const ls_terminal *self, const char *hints) {
    const ls_terminal_scene *scene = &self->scene;
    const void *value;
    const ls_role_field *terrain =
        ls_field_roles_read_one(&self->roles, self->client, LS_FIELD_ROLE_TERRAIN, &value);
    ls_hint_text glyphs = ls_hint_value(terrain ? terrain->field.hint : "", "glyphs");
    // Dots show that a camera which follows the avatar is moving.
    double grid = 2 * ls_hint_number(hints, "grid", 0, 0), step = scene->units_a_row;
    for (ls_tile_place place = {0}; place.row < scene->rows; place.row++)
        for (place.column = 0; place.column < scene->columns; place.column++) {
            ls_spot spot = ls_terminal_scene_spot(scene, place);
            char glyph =
                ground_at(self, terrain, value, glyphs.text[0] ? glyphs.text : " ,X", spot);
            if (glyph == ' ' && grid >= 2 * step && is_on_grid(spot.x, grid, step / 2) &&
                is_on_grid(spot.y, grid, step))
                glyph = '.';
            if (glyph != ' ')
                put(place, glyph, A_DIM);
        }
}

static void draw_sprites(const ls_terminal *self) {
    const ls_terminal_scene *scene = &self->scene;
    for (uint32_t i = 0; i < scene->count; i++) {
        const ls_sprite *sprite = &scene->sprites[i];
        ls_tile_place place = ls_terminal_scene_place(scene, sprite->at);
        if (!sprite->placed || sprite->glyph == ' ' || place.row < 0)
            continue;
        attr_t style = ls_screen_colour(sprite->colour);
        if (sprite->label[0])
            ls_screen_print(LS_MAP_TOP + place.row, place.column + 2,
                            scene->columns - place.column - 2, style, "%s", sprite->label);
        put(place, sprite->glyph,
            style | (ls_terminal_is_selected(self, sprite->entity) ? A_REVERSE : A_NORMAL));
    }
    if (scene->avatar)
        put(ls_terminal_scene_place(scene, scene->avatar->at), '@',
            ls_screen_colour(scene->avatar->colour) | A_BOLD);
    if (self->pointing && self->cursor.column < scene->columns)
        mvchgat(LS_MAP_TOP + self->cursor.row, self->cursor.column, 1, A_REVERSE, 0, NULL);
}

static int by_score(const void *left, const void *right) {
    const ls_sprite *a = *(const ls_sprite *const *)left, *b = *(const ls_sprite *const *)right;
    int order = (a->scores[0] < b->scores[0]) - (a->scores[0] > b->scores[0]);
    return order ? order : a->owner - b->owner;
}

static void print_name(const ls_terminal *self, int row, int width, int seat, attr_t style) {
    const char *name = ls_client_player_name(self->client, (ls_player)seat);
    if (name && *name)
        ls_screen_print(row, self->scene.columns + 1, width, style, "%s", name);
    else
        ls_screen_print(row, self->scene.columns + 1, width, style, "player %d", seat);
}

static void print_score(const ls_terminal *self, int row, uint32_t index, const char *text) {
    ls_screen_print(row, self->scene.columns + 1 + NAME_COLUMNS + (int)index * SCORE_COLUMNS,
                    SCORE_COLUMNS, A_NORMAL, " %*s", SCORE_COLUMNS - 1, text);
}

// Each of these returns the next free row.
static int draw_scores(const ls_terminal *self, int row, int end) {
    const ls_sprite *ranked[LS_MAX_PLAYERS];
    bool listed[LS_MAX_PLAYERS] = {0};
    uint32_t count = 0, headings = 0;
    for (uint32_t i = 0; i < self->scene.count; i++) {
        const ls_sprite *sprite = &self->scene.sprites[i];
        if (sprite->score_count && sprite->owner >= 0 && sprite->owner < LS_MAX_PLAYERS &&
            !listed[sprite->owner]) {
            listed[sprite->owner] = true;
            ranked[count++] = sprite;
        }
    }
    qsort(ranked, count, sizeof *ranked, by_score);
    LS_FOR_EACH_GROUP(group, &self->roles, LS_ROLE_COMPONENT) {
        LS_FOR_EACH_ROLE_FIELD(role_field, group) {
            if (count && role_field->role == LS_FIELD_ROLE_SCORE && headings < LS_MAX_SCORES)
                print_score(self, row, headings++, role_field->field.path);
        }
    }
    row += count > 0;
    for (uint32_t i = 0; i < count && row < end; i++, row++) {
        print_name(self, row, NAME_COLUMNS, ranked[i]->owner, ls_screen_colour(ranked[i]->colour));
        for (uint32_t k = 0; k < ranked[i]->score_count; k++) {
            char text[32];
            (void)snprintf(text, sizeof text, "%.5g", ranked[i]->scores[k]);
            print_score(self, row, k, text);
        }
    }
    for (int seat = 0; seat < LS_MAX_PLAYERS && row < end; seat++)
        if (!listed[seat] && ls_client_player_name(self->client, (ls_player)seat))
            print_name(self, row++, PANEL_COLUMNS - 1, seat, A_NORMAL);
    return row;
}

static int draw_stat(const ls_terminal *self, const ls_role_field *role_field, int row, int end) {
    const ls_client_field *field = &role_field->field;
    const char *value = self->roles.value;
    int column = self->scene.columns + 1, width = PANEL_COLUMNS - 1;
    if (role_field->role == LS_FIELD_ROLE_STAT && field->shape == LS_SHAPE_TEXT)
        ls_screen_print(row++, column, width, A_NORMAL, "%s %.*s", field->path,
                        (int)field->capacity, value + field->offset);
    else if (role_field->role == LS_FIELD_ROLE_STAT)
        ls_screen_print(row++, column, width, A_NORMAL, "%s %.10g", field->path,
                        ls_role_field_number(role_field, value));
    bool by_team = ls_hint_lists(field->hint, "by", "team");
    for (uint32_t i = 0; role_field->role == LS_FIELD_ROLE_SCORE && i < LS_MAX_PLAYERS &&
                         i < ls_field_length(field, value) && row < end;
         i++)
        if (by_team || ls_client_player_name(self->client, (ls_player)i)) {
            const char *hints = ls_client_get_status(self->client).hints;
            ls_hint_text name = ls_hint_item(by_team ? hints : "", "teams", i);
            if (!name.text[0])
                (void)snprintf(name.text, sizeof name.text, "%s %u", by_team ? "team" : "player",
                               i);
            ls_screen_print(row++, column, width, ls_screen_colour(ls_team_colour(hints, (int)i)),
                            "%s: %s %.10g", name.text, field->path,
                            ls_field_number(field, value, i) / role_field->per);
        }
    return row;
}

static void draw_panel(const ls_terminal *self) {
    int end = LS_MAP_TOP + self->scene.rows, row = LS_MAP_TOP;
    mvvline(LS_MAP_TOP, self->scene.columns, '|' | A_DIM, self->scene.rows);
    LS_FOR_EACH_GROUP(group, &self->roles, LS_ROLE_SINGLETON) {
        if (ls_client_singleton(self->client, group->type, self->roles.value))
            LS_FOR_EACH_ROLE_FIELD(role_field, group) {
                row = row < end ? draw_stat(self, role_field, row, end) : row;
            }
    }
    row += row > LS_MAP_TOP;
    if (row < end)
        draw_scores(self, row, end);
}

static void draw_status(const ls_terminal *self, const ls_client_status *status) {
    const ls_sprite *avatar = self->scene.avatar;
    char player[96] = "";
    if (avatar && !isnan(avatar->health))
        (void)snprintf(player, sizeof player, "  health %.5g", avatar->health);
    else if (self->selected_count)
        (void)snprintf(player, sizeof player, "  %u selected", self->selected_count);
    else if (status->player < 0 && status->state != LS_CLIENT_CONNECTING)
        (void)snprintf(player, sizeof player, "  spectating");
    mvhline(0, 0, ' ' | A_REVERSE, COLS);
    ls_screen_print(0, 0, COLS, A_REVERSE, " %s  %s  tick %llu  %.0f ms%s  room %s", status->game,
                    ls_client_state_name(status->state), (unsigned long long)status->tick,
                    ls_client_get_stats(self->client).round_trip_ms, player, status->room);
}

void ls_terminal_draw(ls_terminal *self) {
    ls_client_status status = ls_client_get_status(self->client);
    ls_terminal_scene *scene = &self->scene;
    bool has_panel = COLS >= LEAST_COLUMNS_FOR_PANEL;
    scene->columns = has_panel ? COLS - PANEL_COLUMNS : COLS;
    scene->rows = LINES > LS_MAP_TOP + FOOTER_ROWS ? LINES - LS_MAP_TOP - FOOTER_ROWS : 0;
    if (!self->pointing || self->cursor.column >= COLS || self->cursor.row >= scene->rows ||
        self->cursor.row < 0)
        self->cursor = (ls_tile_place){scene->columns / 2, scene->rows / 2};
    erase();
    if (self->roles.value) {
        ls_terminal_scene_update(scene, self->client, &self->roles);
        draw_ground(self, status.hints);
        draw_sprites(self);
        if (has_panel)
            draw_panel(self);
    }
    ls_screen_print(LINES - 2, 0, COLS, A_BOLD, "%s",
                    self->now_ns < self->feed_until_ns ? self->feed
                                                       : ls_hint_value(status.hints, "help").text);
    ls_screen_print(LINES - 1, 0, COLS - 1, A_DIM,
                    "q quit  x stop  ijkl cursor  Enter/Tab left/right click  +- zoom  c centre");
    draw_status(self, &status);
    refresh();
}
