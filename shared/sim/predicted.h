// The systems that a game marks as (predicted), which a thin client runs on its view.
#ifndef LS_SIM_PREDICTED_H
#define LS_SIM_PREDICTED_H

#include "sim/schedule.h"

// Extends the marks to the indexes and sweeps that marked systems use, and fills in the schedule's
// `predicted_types`. It refuses a marked system that could never run on a view.
bool ls_schedule_plan_prediction(ls_schedule *schedule, const ls_types *types, ls_error *error);

// Adds, to the rising ids of a view's table, the hidden components that marked systems write on
// such entities.
void ls_add_scratch_components(const ls_schedule *schedule, const ls_types *types, uint16_t *ids,
                               uint32_t *count);

// Appends a line for each thing that a marked system sees differently on a view.
void ls_write_caveats(const ls_schedule *schedule, const ls_scheduled *system,
                      const ls_types *types, ls_buffer *out);

#endif
