// What the files of the check share. Both ends of a channel are the same program, so structs travel
// as they lie in memory.
#ifndef LS_CHECK_INTERNAL_H
#define LS_CHECK_INTERNAL_H

#include "check/check.h"

// The kinds of message, sent through os/ipc.h.
enum {
    // To a trial process.
    LS_IPC_START = 1, // The snapshot to restore, or the name of the import to trap, or nothing.
    LS_IPC_STEP,  // The reference's ls_stage_result of each stage, or nothing for the reference.
    LS_IPC_FETCH, // A u32: the reference sends its state after that stage.
    // From one.
    LS_IPC_STAGE,   // An ls_stage_result that agrees with the reference's.
    LS_IPC_STATE,   // A snapshot: the one fetched, or that of the next stage, which differs.
    LS_IPC_FINDING, // An ls_finding that the reference made by itself.
    LS_IPC_FAILED,  // The error's message, with its zero.
    LS_IPC_DONE     // A bool: whether the match has ended.
};

typedef struct ls_stage_result {
    ls_stage_label label;
    uint64_t hash;
} ls_stage_result;

// The reference's states in one tick, and its own checks on them.
typedef struct ls_watch {
    ls_buffer *states; // By stage. Empty where the stage changed nothing, or past the budget.
    uint32_t *holders; // For each stage, the place in `states` of its state, or UINT32_MAX.
    uint32_t count, capacity;
    ls_buffer latest, before;
    size_t kept_bytes;
    uint64_t hash;
    bool seen_nan, seen_write;
} ls_watch;

// Sends any finding to the channel. `system` may be NULL.
void ls_watch_stage(ls_watch *watch, ls_world *world, const ls_stage_result *stage,
                    const ls_system *system, ls_ipc_channel channel);
void ls_watch_next_tick(ls_watch *watch);
// Empty if it was not kept.
ls_bytes ls_watch_state(const ls_watch *watch, uint32_t stage);
void ls_watch_free(ls_watch *watch);

// Steps the world a few ticks on wrong inputs, and restores it.
bool ls_check_roll_back(const ls_check_options *options, ls_world *world, ls_error *error);

// NULL once the report is full.
ls_finding *ls_report_add(ls_check_report *report, ls_finding_kind kind);
// Adds a finding for each function that the game's module imports and should not.
bool ls_check_imports(const ls_check_options *options, ls_check_report *report, ls_error *error);
// The module's next call of that function sends LS_IPC_FAILED with the name, and ends the process.
void ls_check_trap_import(const ls_game *game, const char *name, ls_ipc_channel channel);
// Gives a cause and a cure to each finding that has none.
void ls_check_diagnose(ls_check_report *report);

#endif
