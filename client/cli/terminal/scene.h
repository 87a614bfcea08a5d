// What there is to draw, and where the camera puts it.
#ifndef LS_TERMINAL_SCENE_H
#define LS_TERMINAL_SCENE_H

#include "terminal/field_roles.h"

#define LS_MAX_SCORES 3

typedef struct ls_spot {
    double x, y;
} ls_spot;

typedef struct ls_tile_place {
    int column, row;
} ls_tile_place;

typedef struct ls_sprite {
    ls_entity entity;
    ls_spot at;
    double heading, health; // Health is NaN where there is none.
    double scores[LS_MAX_SCORES];
    uint32_t score_count, colour;
    int owner, team; // Or -1.
    char glyph;
    bool placed;
    char label[24];
} ls_sprite;

typedef struct ls_terminal_scene {
    ls_sprite *sprites;
    uint32_t count, capacity;
    const ls_sprite *avatar; // Or NULL.
    double cell_size;        // Of the terrain.
    ls_spot least, most;     // The field, or else all that has been seen.
    bool has_extent, has_bounds;

    // The map is `columns` by `rows` characters, each twice as tall as it is wide.
    int columns, rows;
    ls_spot centre;
    double units_a_row;
    double zoom; // From 1.
    bool panned; // The player has placed the camera.
} ls_terminal_scene;

// Reads the mirror and aims the camera.
void ls_terminal_scene_update(ls_terminal_scene *scene, ls_client *client,
                              const ls_field_roles *roles);
void ls_terminal_scene_free(ls_terminal_scene *scene);

// The row is -1 for a spot that is off the map.
ls_tile_place ls_terminal_scene_place(const ls_terminal_scene *scene, ls_spot spot);
ls_spot ls_terminal_scene_spot(const ls_terminal_scene *scene, ls_tile_place place);
// `hints` are the game's.
uint32_t ls_team_colour(const char *hints, int team);

#endif
