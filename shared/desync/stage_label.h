// Where in a tick something happened, for the tools that name a desync.
#ifndef LS_DESYNC_STAGE_LABEL_H
#define LS_DESYNC_STAGE_LABEL_H

#include "sim/inspect.h"
#include "snapshot/diff.h"

// An ls_stage that holds no pointer. The name is empty where no one stage can be told.
typedef struct ls_stage_label {
    ls_stage_kind kind;
    uint32_t substep;
    char name[LS_MAX_NAME_BYTES + 1];
} ls_stage_label;

ls_stage_label ls_label_of(const ls_stage *stage);
// The start hook, as if it were the inputs of tick 0.
ls_stage_label ls_start_label(void);
// The system that writes this type in place, if there is exactly one.
ls_stage_label ls_sole_writer(const ls_game *game, const ls_layout *layout);
// Between the snapshots on both sides of a system, which may be NULL: the first value that it
// changed without declaring so.
ls_difference ls_find_undeclared_write(const ls_schema *schema, const ls_system *system,
                                       ls_bytes here, ls_bytes there);

// Appends "tick 12, system `steer`".
void ls_label_write(ls_buffer *out, uint64_t tick, const ls_stage_label *label);
// Appends the keys "system", "stage" and "substep", each with a comma before it.
void ls_label_write_json(ls_buffer *out, const ls_stage_label *label);

#endif
