// The parts of a diff that look inside values and pending records.
#ifndef LS_SNAPSHOT_DIFF_VALUES_H
#define LS_SNAPSHOT_DIFF_VALUES_H

#include "snapshot/diff.h"

// Each fills in the field and both values, and is true if there was a difference. With `there`
// NULL, they look for a NaN in `here` instead.
bool ls_diff_column(const ls_column *column, const uint8_t *here, const uint8_t *there,
                    ls_difference *found);
// This one names the component too.
bool ls_diff_value(const ls_layout *layout, const uint8_t *here, const uint8_t *there,
                   ls_difference *found);
bool ls_diff_scalar(const char *field, ls_kind kind, uint64_t here, uint64_t there,
                    ls_difference *found);
bool ls_diff_pending(const ls_schema *schema, ls_bytes here, const ls_bytes *there,
                     ls_difference *found);

// Takes JSON text as one of a difference's two values, and empties the buffer.
void ls_diff_keep_json(ls_buffer *json, char value[static sizeof((ls_difference *)0)->here]);

#endif
