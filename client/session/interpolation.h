// Blends an entity's fields between two ticks, as the game's hints say: an angle turns the short
// way, and an entity that jumps stays where it was until the tick of the jump.
#ifndef LS_SESSION_INTERPOLATION_H
#define LS_SESSION_INTERPOLATION_H

#include "state_mirror/mirror.h"

typedef struct ls_interpolator ls_interpolator;

// The schema must outlive it.
ls_interpolator *ls_interpolator_create(const ls_schema *schema);
void ls_interpolator_destroy(ls_interpolator *self); // Takes NULL.

// The values of a group of entities around a moment.
typedef struct ls_history {
    const void *self;
    // As ls_mirror_sample.
    uint64_t (*sample)(const void *self, uint64_t set, const ls_sampling *what,
                       ls_samples *samples);
} ls_history;

#define LS_MAX_BLENDED_COLUMNS 4

typedef struct ls_blending {
    const ls_layout *component;
    const uint32_t *columns; // Single ones.
    uint32_t column_count;
    double *numbers; // Gets `column_count` for each place in the group.
} ls_blending;

// What to add to an entity's values: `share` times a number for each of the component's columns.
typedef struct ls_offsets {
    const double *by_column;
    double share;
} ls_offsets;

// Returns those of the set that have the component, and writes only their numbers. `offsets` is by
// place, and is read for the set `offset`.
uint64_t ls_blend(ls_interpolator *self, ls_history history, uint64_t set, const ls_blending *what,
                  const ls_offsets *offsets, uint64_t offset);

typedef double ls_numbers[LS_GROUP_SIZE];

typedef struct ls_changes {
    uint64_t smooth, jumped; // An entity whose numbers are the same is in neither set.
    ls_numbers *by_column;   // For `smooth`. It lasts until the interpolator is next used.
} ls_changes;

// How a component differs between the two sides of the moment.
ls_changes ls_measure_changes(ls_interpolator *self, ls_history history, uint64_t set,
                              const ls_layout *component);
// Whether a component is a position or has a jump mark.
bool ls_tells_jumps(const ls_interpolator *self, uint16_t type);
// The position in a component or a notice, in the game's units. False if it has none.
bool ls_place_of(const ls_interpolator *self, const ls_layout *layout, const uint8_t *packed,
                 double place[2]);

// ls_blend for entities of a mirror, at a moment that is in ticks.
uint64_t ls_interpolate(ls_interpolator *self, const ls_mirror *mirror, const ls_entity *group,
                        uint64_t set, double tick, const ls_blending *what);

// A scalar of ls_scalar_load as a number, with fixed point in units.
double ls_scalar_number(ls_kind kind, int64_t scalar);
double ls_column_number(const ls_column *column, const uint8_t *packed_value);

#endif
