// What the files of the check share. Both ends of a channel are the same program, so structs travel
// as they lie in memory.
#ifndef LS_CHECK_INTERNAL_H
#define LS_CHECK_INTERNAL_H

#include "check/check.h"
#include <stdio.h>

// The kinds of message, sent through os/ipc.h.
enum {
    // To a trial process.
    LS_IPC_START = 1, // The snapshot to restore, or what ls_trap_write gave, or nothing.
    LS_IPC_INPUTS,    // The encoded inputs of the next step, where they come from a file.
    LS_IPC_STEP,  // The reference's ls_stage_result of each stage, or nothing for the reference.
    LS_IPC_FETCH, // A u32: the reference sends its state after that stage.
    // From one.
    LS_IPC_STAGE,    // An ls_stage_result that agrees with the reference's.
    LS_IPC_STATE,    // A snapshot: the one fetched, or that of the next stage, which differs.
    LS_IPC_FINDING,  // An ls_finding that the reference made by itself.
    LS_IPC_FAILED,   // The error's message, with its zero.
    LS_IPC_REFUSED,  // Why the world does not accept the file's inputs, with its zero.
    LS_IPC_COVERAGE, // The reference's ls_coverage so far.
    LS_IPC_DONE      // A bool: whether the match has ended.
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

// Sends any finding to the channel, and returns whether the state changed. `system` may be NULL.
bool ls_watch_stage(ls_watch *watch, ls_world *world, const ls_stage_result *stage,
                    const ls_system *system, ls_ipc_channel channel);
void ls_watch_next_tick(ls_watch *watch);
// Empty if it was not kept.
ls_bytes ls_watch_state(const ls_watch *watch, uint32_t stage);
void ls_watch_free(ls_watch *watch);

// Steps the world a few ticks on wrong inputs, and restores it.
bool ls_check_roll_back(const ls_check_options *options, ls_world *world, ls_error *error);

// Plays the start of a match with another seed, in a world of its own.
void ls_check_play_other_match(const ls_check_options *options, ls_world_options world_options);

// The furthest that a system has got.
typedef enum ls_reach {
    LS_REACH_NEVER_RAN,
    LS_REACH_NEVER_MATCHED,
    LS_REACH_NEVER_CHANGED,
    LS_REACH_FULL
} ls_reach;

typedef struct ls_coverage {
    uint8_t systems[LS_MAX_SYSTEMS]; // An ls_reach for each, in the order of the game's list.
    bool orders[LS_MAX_TYPES];       // By type id: whether one was given.
} ls_coverage;

void ls_coverage_note_stage(ls_coverage *coverage, ls_world *world, const ls_system *system,
                            bool changed);
void ls_coverage_note_inputs(ls_coverage *coverage, const ls_inputs *inputs);
void ls_coverage_list_gaps(const ls_coverage *coverage, const ls_check_options *options,
                           ls_buffer gaps[LS_GAP_COUNT]);

// Spaces separate the patterns, in which `*` stands for any text and `?` for one character.
bool ls_name_matches(const char *patterns, const char *name);
bool ls_check_allows(const ls_check_options *options, const char *name);

// Imports or instructions that are wrong for one reason.
typedef struct ls_hazard {
    const char *names; // Patterns.
    const char *cause, *cure;
} ls_hazard;

// Both give NULL once the report is full.
ls_finding *ls_report_add(ls_check_report *report, ls_finding_kind kind);
ls_finding *ls_report_add_hazard(ls_check_report *report, ls_finding_kind kind, const char *name,
                                 const ls_hazard *hazard);
// Adds a finding for each function that the game's module imports and should not.
bool ls_check_imports(const ls_check_options *options, ls_check_report *report, ls_error *error);
// The same for each kind of instruction. False if the system cannot list them.
bool ls_check_instructions(const ls_check_options *options, ls_check_report *report);

// Once the trap is set, the module's next use of the finding's import or instruction sends
// LS_IPC_FAILED with this message, and ends the process.
#define LS_TRAPPED "trapped"
void ls_trap_write(ls_buffer *trap, const ls_finding *finding);
void ls_trap_set(ls_bytes trap, const ls_game *game, ls_ipc_channel channel);

// Passes the output on to stderr, as far as a sanitizer's summary. False if it has none.
bool ls_sanitizer_report_read(FILE *output, char *summary, size_t size);

// Gives a cause and a cure to each finding that has none.
void ls_check_diagnose(ls_check_report *report);

#endif
