// Keys and the mouse. A terminal never says that a key was let go, so an axis keeps its direction
// until the opposite key stops it, and a button stays down for a moment after each press.
#include "os/clock.h"
#include "terminal/player.h"

#include <curses.h>
#include <math.h>
#include <string.h>

#define PRESS_NS (250 * LS_NS_PER_MS)
#define ZOOM_STEP 1.5
#define MAX_ZOOM 4096.0
#define SEEK_SECONDS 10
#define MAX_MOUSE_EVENTS 8

static bool press_held(ls_terminal *self, const char *key, uint64_t until_ns) {
    bool bound = false;
    LS_FOR_EACH_GROUP(group, &self->roles, LS_ROLE_INPUT) {
        LS_FOR_EACH_ROLE_FIELD(role_field, group) {
            int change = ls_hint_lists(role_field->field.hint, "more", key) -
                         ls_hint_lists(role_field->field.hint, "less", key);
            bool pressed = ls_hint_lists(role_field->field.hint, "keys", key);
            if (role_field->direction != change)
                role_field->direction += change;
            if (pressed)
                role_field->pressed_until_ns = until_ns;
            bound |= change || pressed;
        }
    }
    return bound;
}

static bool press(ls_terminal *self, const char *key) {
    if (ls_client_get_status(self->client).player < 0)
        return false;
    bool held = press_held(self, key, self->now_ns + PRESS_NS);
    return ls_terminal_order(self, key) || held;
}

// At the edge of the map, the camera moves instead.
static void move_cursor(ls_terminal *self, int right, int down) {
    ls_terminal_scene *scene = &self->scene;
    ls_tile_place to = {self->cursor.column + 2 * right, self->cursor.row + down};
    self->pointing = true;
    if (to.column >= 0 && to.column < scene->columns && to.row >= 0 && to.row < scene->rows) {
        self->cursor = to;
        return;
    }
    scene->panned = true;
    scene->centre.x += right * scene->units_a_row;
    scene->centre.y += down * scene->units_a_row;
}

static void take_mouse_event(ls_terminal *self, MEVENT event) {
    self->cursor = (ls_tile_place){event.x, event.y - LS_MAP_TOP};
    self->pointing = true;
    if (event.bstate & BUTTON1_PRESSED) {
        self->drag_start = self->cursor;
        press(self, "mouse");
    } else if (event.bstate & BUTTON1_RELEASED) {
        ls_terminal_select(self, self->drag_start, self->cursor);
    } else if (event.bstate & BUTTON3_PRESSED) {
        press(self, "mouse_right");
    }
}

// ncurses reports events that came together as one key, and gives the newest first.
static void take_mouse(ls_terminal *self) {
    MEVENT events[MAX_MOUSE_EVENTS];
    int count = 0;
    while (count < MAX_MOUSE_EVENTS && getmouse(&events[count]) == OK)
        count++;
    while (count > 0)
        take_mouse_event(self, events[--count]);
}

static void stop(ls_terminal *self) {
    LS_FOR_EACH_GROUP(group, &self->roles, LS_ROLE_INPUT) {
        LS_FOR_EACH_ROLE_FIELD(role_field, group) role_field->direction = 0;
    }
}

static void steer_replay(ls_terminal *self, int key) {
    ls_client_status status = ls_client_get_status(self->client);
    uint64_t jump = (uint64_t)status.tick_rate_hz * SEEK_SECONDS;
    if (key == 'p')
        ls_client_replay_speed(self->client, status.state == LS_CLIENT_PAUSED ? 1 : 0);
    else if (key == '[')
        ls_client_replay_seek(self->client, status.tick > jump ? status.tick - jump : 0);
    else if (key == ']')
        ls_client_replay_seek(self->client, status.tick + jump);
}

static void take_own_key(ls_terminal *self, int key) {
    ls_terminal_scene *scene = &self->scene;
    int right = (key == 'l' || key == KEY_RIGHT) - (key == 'j' || key == KEY_LEFT);
    int down = (key == 'k' || key == KEY_DOWN) - (key == 'i' || key == KEY_UP);
    if (right || down) {
        move_cursor(self, right, down);
    } else if (key == '\n' || key == '\t') {
        self->pointing = true;
        if (!press(self, key == '\n' ? "mouse" : "mouse_right") && key == '\n')
            ls_terminal_select(self, (ls_tile_place){0, 0},
                               (ls_tile_place){scene->columns, scene->rows});
    } else if (key == '+' || key == '=' || key == '-') {
        scene->zoom *= key == '-' ? 1 / ZOOM_STEP : ZOOM_STEP;
        scene->zoom = fmin(fmax(scene->zoom, 1 / MAX_ZOOM), MAX_ZOOM);
    } else if (key == 'c') {
        scene->zoom = 1;
        scene->centre = (ls_spot){0, 0};
        scene->panned = self->pointing = false;
    } else if (key == 'x') {
        stop(self);
    } else if (key == 'q') {
        self->quit = true;
    } else {
        steer_replay(self, key);
    }
}

static const char *name_of(int key, char letter[2]) {
    switch (key) {
    case KEY_LEFT:
        return "left";
    case KEY_RIGHT:
        return "right";
    case KEY_UP:
        return "up";
    case KEY_DOWN:
        return "down";
    case ' ':
        return "space";
    case '\n':
        return "enter";
    default:
        letter[0] = (char)(key > ' ' && key <= '~' ? key : '?');
        return letter;
    }
}

void ls_terminal_take_key(ls_terminal *self, int key) {
    char letter[2] = {0};
    if (key >= 'A' && key <= 'Z')
        key += 'a' - 'A';
    if (key == KEY_MOUSE)
        take_mouse(self);
    else if (!press(self, name_of(key, letter))) // The game's bindings come first.
        take_own_key(self, key);
}

static double turns_of(double x, double y) {
    double turns = atan2(y, x) / (2 * M_PI);
    return turns - floor(turns);
}

// A signed field holds half a turn each way.
static double angle_for(const ls_role_field *role_field, double turns) {
    return role_field->per * (role_field->field.least < 0 && turns > 0.5 ? turns - 1 : turns);
}

static double held_number(const ls_terminal *self, const ls_role_field *role_field) {
    ls_spot pointer = ls_terminal_scene_spot(&self->scene, self->cursor);
    const ls_sprite *avatar = self->scene.avatar;
    switch (role_field->role) {
    case LS_FIELD_ROLE_AXIS:
        if (!role_field->field.has_range || !role_field->direction)
            return role_field->direction;
        return role_field->direction < 0 ? role_field->field.least : role_field->field.most;
    case LS_FIELD_ROLE_BUTTON:
        return self->now_ns < role_field->pressed_until_ns;
    case LS_FIELD_ROLE_AIM:
        return angle_for(role_field, avatar && self->pointing ? turns_of(pointer.x - avatar->at.x,
                                                                         pointer.y - avatar->at.y)
                                                              : self->travel_turns);
    case LS_FIELD_ROLE_X:
        return pointer.x * role_field->per;
    case LS_FIELD_ROLE_Y:
        return pointer.y * role_field->per;
    default:
        return NAN;
    }
}

// The first two axes are taken to be x and y.
static void note_travel(ls_terminal *self, const ls_role_type *group) {
    int directions[2] = {0}, axes = 0;
    LS_FOR_EACH_ROLE_FIELD(role_field, group) {
        if (role_field->role == LS_FIELD_ROLE_AXIS && axes < 2)
            directions[axes++] = role_field->direction;
    }
    if (directions[0] || directions[1])
        self->travel_turns = turns_of(directions[0], directions[1]);
}

void ls_terminal_hold(ls_terminal *self) {
    void *value = self->roles.value;
    LS_FOR_EACH_GROUP(group, &self->roles, LS_ROLE_INPUT) {
        note_travel(self, group);
        ls_client_default_value(self->client, group->type, value);
        LS_FOR_EACH_ROLE_FIELD(role_field, group) {
            double number = held_number(self, role_field);
            if (!isnan(number))
                ls_field_set_number(&role_field->field, value, 0, number);
        }
        // Refused for a spectator and while reconnecting, and sent again with each frame.
        (void)ls_client_hold(self->client, (ls_value){group->type, value}, NULL);
    }
}
