// Blends an entity's fields between two ticks, as the game's hints say: an angle turns the short
// way, and an entity that jumps stays where it was until the tick of the jump.
#ifndef LS_SESSION_INTERPOLATION_H
#define LS_SESSION_INTERPOLATION_H

#include "state_mirror/mirror.h"

typedef struct ls_interpolator ls_interpolator;

// The schema must outlive it.
ls_interpolator *ls_interpolator_create(const ls_schema *schema);
void ls_interpolator_destroy(ls_interpolator *self); // Takes NULL.

// One entity's values around a moment. The functions are false where it lacks the component.
typedef struct ls_history {
    const void *self;
    // As ls_mirror_bracket.
    bool (*bracket)(const void *self, const ls_layout *component, uint8_t *before, uint8_t *after,
                    ls_bracket *bracket);
    // The newest value. It is false for a disabled component too. `packed` may be NULL.
    bool (*read_enabled)(const void *self, const ls_layout *component, uint8_t *packed);
} ls_history;

// Gives `count` single columns of a component. `offsets` may be NULL, or has a number to add for
// each of the component's columns. False where the entity lacks the component.
bool ls_blend(ls_interpolator *self, ls_history history, const ls_layout *component,
              const double *offsets, const uint32_t *columns, uint32_t count, double *numbers);

typedef enum ls_change { LS_CHANGE_NONE, LS_CHANGE_SMOOTH, LS_CHANGE_JUMP } ls_change;

// How a component differs between the two sides of the moment. For a smooth change, `changes` gets
// a number for each column.
ls_change ls_measure_change(ls_interpolator *self, ls_history history, const ls_layout *component,
                            double *changes);
// The position in a component or a notice, in the game's units. False if it has none.
bool ls_place_of(const ls_interpolator *self, const ls_layout *layout, const uint8_t *packed,
                 double place[2]);

// ls_blend for an entity of a mirror, at a moment that is in ticks.
bool ls_interpolate(ls_interpolator *self, const ls_mirror *mirror, ls_entity entity,
                    const ls_layout *component, double tick, const uint32_t *columns,
                    uint32_t count, double *numbers);

// A scalar of ls_scalar_load as a number, with fixed point in units.
double ls_scalar_number(ls_kind kind, int64_t scalar);
double ls_column_number(const ls_column *column, const uint8_t *packed_value);

#endif
