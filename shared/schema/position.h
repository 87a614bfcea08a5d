// Which fields say where an entity or a notice is, by the rules in docs/hints.md.
#ifndef LS_SCHEMA_POSITION_H
#define LS_SCHEMA_POSITION_H

#include "schema/schema.h"

typedef struct ls_position {
    const ls_column *x, *y; // NULL for a type that has no position.
    double x_per, y_per;    // What each is divided by to give the game's units.
} ls_position;

ls_position ls_position_of(const ls_schema *schema, const ls_layout *layout);

// Whether the column is one number.
bool ls_column_is_number(const ls_column *column);
bool ls_column_has_role(const ls_column *column, const char *role);
// Its hint's `per`, or 1. Always above 0.
double ls_column_per(const ls_column *column);

#endif
