// Jobs within a tick, and the decisions that merge or drop those that outlive it.
#ifndef LS_SIM_JOBS_H
#define LS_SIM_JOBS_H

#include "schema/input_list.h"
#include "sim/job_run.h"

bool ls_job_init(ls_scheduled *system, ls_types *types, ls_error *error);
// Cancels its runs and waits for them.
void ls_job_free(ls_job_state *state);

// At the job's place in the tick: merges or drops earlier runs, then starts another if `runs`.
void ls_job_step(ls_world *world, ls_scheduled *system, bool runs);
// Puts a sealed run in flight, where its input is state.
void ls_job_launch(ls_world *world, ls_job_run *run);

// For a merge or a drop among a tick's inputs.
bool ls_job_check_decision(const ls_world *world, const ls_inputs *inputs, uint32_t index,
                           ls_error *error);
void ls_job_decide(ls_world *world, const ls_input *decision);

// Appends the inputs of the runs in flight to `pending`.
void ls_jobs_write_pending(ls_world *world);
// Whether this game's jobs could have left those of a frame.
bool ls_jobs_check_frame(const ls_world *world, const ls_frame *frame, ls_error *error);
// Drops all runs, and starts those of `pending` afresh.
void ls_jobs_restart(ls_world *world);

#endif
