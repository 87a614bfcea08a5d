// The role that each field's hint gives it in the terminal client, such as a position, a score or a
// button.
#ifndef LS_TERMINAL_FIELD_ROLES_H
#define LS_TERMINAL_FIELD_ROLES_H

#include "schema/hints.h"

#include <lockstep/client.h>

#define LS_MAX_LOOKS 8
#define LS_NO_COLOUR UINT32_MAX

typedef enum ls_field_role {
    LS_FIELD_ROLE_OTHER,
    LS_FIELD_ROLE_X, // Of a position, a click or the pointer.
    LS_FIELD_ROLE_Y,
    LS_FIELD_ROLE_HEADING,
    LS_FIELD_ROLE_COLOUR,
    LS_FIELD_ROLE_TEAM,
    LS_FIELD_ROLE_HEALTH,
    LS_FIELD_ROLE_LOOK,
    LS_FIELD_ROLE_SCORE,
    LS_FIELD_ROLE_LABEL,
    LS_FIELD_ROLE_STAT,
    LS_FIELD_ROLE_TERRAIN,
    LS_FIELD_ROLE_CELL_SIZE,
    LS_FIELD_ROLE_AXIS,
    LS_FIELD_ROLE_BUTTON,
    LS_FIELD_ROLE_AIM,
    LS_FIELD_ROLE_SELECTION,
    LS_FIELD_ROLE_TARGET,
    LS_FIELD_ROLE_RANDOM
} ls_field_role;

// These two stand for a character that follows the heading.
enum { LS_GLYPH_SHIP = 1, LS_GLYPH_BOLT };

typedef struct ls_role_field {
    ls_client_field field;
    ls_field_role role;
    double per;
    char glyphs[LS_MAX_LOOKS];      // By look. 0 where the hint names no shape.
    uint32_t colours[LS_MAX_LOOKS]; // 0xRRGGBB, or LS_NO_COLOUR.
    // Of the held input.
    int direction;
    uint64_t pressed_until_ns;
} ls_role_field;

typedef struct ls_role_type {
    const ls_type *type;
    ls_role_field *fields;
    uint32_t count, capacity;
} ls_role_type;

// Only types that have a field with a role are here, sorted by name.
typedef struct ls_field_roles {
    ls_role_type *groups;
    uint32_t count, capacity;
    void *value; // Big enough for the C struct of any of them.
} ls_field_roles;

void ls_field_roles_read(ls_field_roles *roles, const ls_client *client);
void ls_field_roles_free(ls_field_roles *roles);

// The first field with `role` in a type whose own role is `type_role`, or NULL.
const ls_role_field *ls_field_roles_find(const ls_field_roles *roles, ls_role type_role,
                                         ls_field_role role);
// The first such field of a singleton or else of data, or NULL until its value has come. `*value`
// is that C struct, and may be the roles' own buffer.
const ls_role_field *ls_field_roles_read_one(const ls_field_roles *roles, ls_client *client,
                                             ls_field_role role, const void **value);
// In world units.
double ls_role_field_number(const ls_role_field *role_field, const void *value);

#define LS_FOR_EACH_GROUP(group, roles, type_role)                                                 \
    for (uint32_t group##_at = 0; group##_at < (roles)->count; group##_at++)                       \
        for (ls_role_type *group = &(roles)->groups[group##_at];                                   \
             group && group->type->role == (type_role); group = NULL)

#define LS_FOR_EACH_ROLE_FIELD(role_field, group)                                                  \
    for (ls_role_field *role_field = (group)->fields;                                              \
         role_field < (group)->fields + (group)->count; role_field++)

#endif
