// The fields of a schema that mean something to the terminal client.
#ifndef LS_TERMINAL_FIELD_ROLES_H
#define LS_TERMINAL_FIELD_ROLES_H

#include "terminal/hints.h"

#include <lockstep/client.h>

#define LS_MAX_LOOKS 8
#define LS_NO_COLOUR UINT32_MAX

typedef enum ls_cue_role {
    LS_CUE_OTHER,
    LS_CUE_X, // Of a position, a click or the pointer.
    LS_CUE_Y,
    LS_CUE_HEADING,
    LS_CUE_COLOUR,
    LS_CUE_TEAM,
    LS_CUE_HEALTH,
    LS_CUE_LOOK,
    LS_CUE_SCORE,
    LS_CUE_LABEL,
    LS_CUE_STAT,
    LS_CUE_TERRAIN,
    LS_CUE_CELL_SIZE,
    LS_CUE_AXIS,
    LS_CUE_BUTTON,
    LS_CUE_AIM,
    LS_CUE_SELECTION,
    LS_CUE_TARGET,
    LS_CUE_RANDOM
} ls_cue_role;

// These two stand for a character that follows the heading.
enum { LS_GLYPH_SHIP = 1, LS_GLYPH_BOLT };

typedef struct ls_cue {
    ls_client_field field;
    ls_cue_role role;
    double per;
    char glyphs[LS_MAX_LOOKS];      // By look. 0 where the hint names no shape.
    uint32_t colours[LS_MAX_LOOKS]; // 0xRRGGBB, or LS_NO_COLOUR.
    // Of the held input.
    int direction;
    uint64_t pressed_until_ns;
} ls_cue;

typedef struct ls_cue_group {
    const ls_type *type;
    ls_cue *cues;
    uint32_t count, capacity;
} ls_cue_group;

// Only types that have a cue are here, sorted by name.
typedef struct ls_cues {
    ls_cue_group *groups;
    uint32_t count, capacity;
    void *value; // Room for the C struct of any of them.
} ls_cues;

void ls_cues_read(ls_cues *cues, const ls_client *client);
void ls_cues_free(ls_cues *cues);

// The first with that role in a type of that role, or NULL.
const ls_cue *ls_cues_find(const ls_cues *cues, ls_role type_role, ls_cue_role role);
// In world units.
double ls_cue_number(const ls_cue *cue, const void *value);

#define LS_FOR_EACH_GROUP(group, cues, type_role)                                                  \
    for (uint32_t group##_at = 0; group##_at < (cues)->count; group##_at++)                        \
        for (ls_cue_group *group = &(cues)->groups[group##_at];                                    \
             group && group->type->role == (type_role); group = NULL)

#define LS_FOR_EACH_CUE(cue, group)                                                                \
    for (ls_cue *cue = (group)->cues; cue < (group)->cues + (group)->count; cue++)

#endif
