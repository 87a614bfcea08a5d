// Blends a mirror's fields between two updates, as the game's hints say: an angle turns the short
// way, and an entity that jumps stays where it was until the tick of the jump.
#ifndef LS_SESSION_INTERPOLATION_H
#define LS_SESSION_INTERPOLATION_H

#include "state_mirror/mirror.h"

typedef struct ls_interpolator ls_interpolator;

// The schema must outlive it.
ls_interpolator *ls_interpolator_create(const ls_schema *schema);
void ls_interpolator_destroy(ls_interpolator *self); // Takes NULL.

// Gives `count` single columns of a component at a moment, which is in ticks. False where the
// entity lacks the component.
bool ls_interpolate(ls_interpolator *self, const ls_mirror *mirror, ls_entity entity,
                    const ls_layout *component, double tick, const uint32_t *columns,
                    uint32_t count, double *numbers);

// A scalar of ls_scalar_load as a number, with fixed point in units.
double ls_scalar_number(ls_kind kind, int64_t scalar);
double ls_column_number(const ls_column *column, const uint8_t *packed_value);

#endif
