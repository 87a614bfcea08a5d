// The LS_REWIND field of a held input or an order, which says how many ticks before the input's own
// lies the moment that its player saw. These keep it in its range, and leave a value of a type
// without one alone.
#ifndef LS_MESSAGE_REWIND_H
#define LS_MESSAGE_REWIND_H

#include "schema/schema.h"

double ls_rewind_of(const ls_layout *type, const uint8_t *packed);
double ls_rewind_clamp(const ls_layout *type, double ticks);
void ls_rewind_set(const ls_layout *type, uint8_t *packed, double ticks);
// Keeps the moment of an input that was aimed at one tick, and applies in another. An input that
// was aimed at tick 0 has no moment to keep.
void ls_rewind_move(const ls_layout *type, uint8_t *packed, uint64_t aimed, uint64_t applied);

#endif
