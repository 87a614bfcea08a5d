#include "schema/position.h"

#include "schema/hints.h"

#include <math.h>

bool ls_column_is_number(const ls_column *column) {
    return column->member->shape == LS_SHAPE_SINGLE && !column->member->nested;
}

bool ls_column_has_role(const ls_column *column, const char *role) {
    return column->hint && strcmp(ls_hint_role(column->hint).text, role) == 0;
}

double ls_column_per(const ls_column *column) {
    double per = column->hint ? fabs(ls_hint_number(column->hint, "per", 0, 1)) : 1;
    return per > 0 ? per : 1;
}

static const ls_column *find_axis(const ls_layout *layout, const char *axis, bool guess) {
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const ls_column *column = &layout->columns[i];
        bool named = strcmp(column->member->name, axis) == 0;
        if (ls_column_is_number(column) && column->audience != LS_AUDIENCE_SERVER &&
            (guess ? named
                   : ls_column_has_role(column, axis) ||
                         (named && ls_column_has_role(column, "position"))))
            return column;
    }
    return NULL;
}

static ls_position find_position(const ls_layout *layout, bool guess) {
    const ls_column *x = find_axis(layout, "x", guess), *y = find_axis(layout, "y", guess);
    if (!x || !y || (guess && layout->role != LS_ROLE_COMPONENT))
        return (ls_position){0};
    return (ls_position){x, y, ls_column_per(x), ls_column_per(y)};
}

// The component that is taken for the position in a game with no position hint, or else NULL.
static const ls_layout *guess_component(const ls_schema *schema) {
    const ls_layout *guessed = NULL;
    for (const ls_layout *type = schema->types; type < schema->types + schema->type_count; type++) {
        if (type->role == LS_ROLE_COMPONENT && find_position(type, false).x)
            return NULL;
        if ((!guessed || strcmp(type->name, "Position") == 0) && find_position(type, true).x)
            guessed = type;
    }
    return guessed;
}

ls_position ls_position_of(const ls_schema *schema, const ls_layout *layout) {
    ls_position guessed = find_position(layout, true);
    return guessed.x && guess_component(schema) == layout ? guessed : find_position(layout, false);
}
