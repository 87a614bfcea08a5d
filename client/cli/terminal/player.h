// All that the terminal client's files share.
#ifndef LS_TERMINAL_PLAYER_H
#define LS_TERMINAL_PLAYER_H

#include "terminal/scene.h"

#define LS_MAP_TOP 1 // The status line is above.
#define LS_MAX_SELECTED 1024

typedef struct ls_terminal {
    ls_client *client;
    ls_field_roles roles;
    ls_terminal_scene scene;
    uint64_t now_ns;
    bool quit;

    ls_tile_place cursor, drag_start;
    bool pointing; // The cursor has been used, so aim follows it and not the movement.
    double travel_turns;
    ls_entity selected[LS_MAX_SELECTED]; // Sorted.
    uint32_t selected_count;

    char feed[300]; // The latest notice or warning.
    uint64_t feed_until_ns;
} ls_terminal;

// controls.c. `key` is from ncurses.
void ls_terminal_take_key(ls_terminal *self, int key);
void ls_terminal_hold(ls_terminal *self);

// orders.c. A key has its name in docs/hints.md. False if no order is bound to it.
bool ls_terminal_order(ls_terminal *self, const char *key);
void ls_terminal_select(ls_terminal *self, ls_tile_place corner, ls_tile_place opposite);
bool ls_terminal_is_selected(const ls_terminal *self, ls_entity entity);

// feed.c
void ls_terminal_say(ls_terminal *self, const char *text);
void ls_terminal_take_notice(ls_terminal *self, ls_value notice);

// draw.c
void ls_terminal_draw(ls_terminal *self);

#endif
