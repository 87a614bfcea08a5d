// Hunts for non-determinism in a game. A reference process plays a match on one thread, and a
// process for each trial plays the same match under one changed condition. Their hashes are
// compared after every stage, so a fault is named even if it would not happen twice.
#ifndef LS_CHECK_CHECK_H
#define LS_CHECK_CHECK_H

#include "desync/stage_label.h"
#include "os/ipc.h"
#include "snapshot/diff.h"

#define LS_MAX_FINDINGS 64
// After a module's whole name, so that a search of its folder for modules passes the file by.
#define LS_SANITIZED_SUFFIX ".sanitized"

// Where several trials expose one system, the first of them gives the likely cause.
typedef enum ls_trial {
    LS_TRIAL_REFERENCE,
    LS_TRIAL_REPEAT,       // Other addresses, and a shuffled heap.
    LS_TRIAL_POISON,       // Stack, scratch and heap memory hold one byte...
    LS_TRIAL_OTHER_POISON, // ...or another, of the other sign.
    LS_TRIAL_RESTORE,      // Each tick runs in a new process, from a snapshot.
    LS_TRIAL_ROLLBACK,     // Before each tick, the world runs ahead on other inputs and goes back.
    LS_TRIAL_SECOND_MATCH, // The process has played a different match before.
    LS_TRIAL_AVX2,
    LS_TRIAL_AVX512,
    LS_TRIAL_OTHER_BUILD,
    LS_TRIAL_SANITIZED,
    LS_TRIAL_TRAP, // Ends at the first use of an import or an instruction, to place that finding.
    LS_TRIAL_SHUFFLE, // Batches and chunks run in a shuffled order, on one thread.
    LS_TRIAL_TWO_WORKERS,
    LS_TRIAL_MANY_WORKERS,
    LS_TRIAL_OVERLAP, // Systems overlap as in a real match, so only whole ticks are compared.
    LS_TRIAL_COUNT
} ls_trial;

typedef enum ls_finding_kind {
    LS_FINDING_DIFFERENCE,
    LS_FINDING_UNDECLARED_WRITE,
    LS_FINDING_NAN,
    LS_FINDING_IMPORT,
    LS_FINDING_FAILURE, // The step failed, or the process died.
    LS_FINDING_STATIC_WRITE,
    LS_FINDING_INSTRUCTION,
    LS_FINDING_SANITIZER
} ls_finding_kind;

typedef struct ls_finding {
    ls_finding_kind kind;
    bool
        is_uncalled; // An import or an instruction that the match did not use has no tick or stage.
    uint64_t tick;
    ls_stage_label stage;
    ls_difference difference; // `here` is the reference's value, or the one before a write.
    uint32_t trials;          // A bit for each that exposed it.
    char detail[512];         // A message, or the name of an import, a variable or an instruction.
    char function[128];       // The first that holds the instruction.
    ls_buffer places;         // A u64 for each copy of the instruction.
    const char *cause, *cure;
} ls_finding;

typedef struct ls_check_options {
    const ls_game *game;
    const ls_schema *schema;
    ls_value settings;
    const uint8_t *packed_settings;
    ls_policy policy;
    const char *inputs; // A recording or a script to play in place of the bots, or NULL.
    const ls_data *data;
    ls_bytes start; // A snapshot of `first_tick` to take the place of the start hook, or empty.
    uint64_t seed, first_tick, ticks; // `ticks` is the number of the last tick.
    uint32_t bots, workers;
    bool is_module, has_other_build;
    const char *sanitized_path; // The module's sanitized build, or NULL.
    const char *const *allowed; // Patterns for the imports, variables and instructions to accept.
    uint32_t allowed_count;
    // The command and flags that start this program again, ending with NULL. With `--trial=N`
    // after the command, it must call ls_check_play for that trial on LS_PARENT_CHANNEL.
    const char *const *command;
    void (*progress)(uint64_t tick, uint64_t ticks); // May be NULL.
} ls_check_options;

// What a match left untried. None of these is a finding.
typedef enum ls_gap_kind {
    LS_GAP_UNLISTED, // Systems that the module defines, and the game does not list.
    LS_GAP_NEVER_RAN,
    LS_GAP_NEVER_MATCHED,
    LS_GAP_NEVER_CHANGED,
    LS_GAP_NEVER_ORDERED,
    LS_GAP_COUNT
} ls_gap_kind;

typedef struct ls_check_report {
    uint64_t ticks;  // Fewer than asked for if the match ended, or a finding stopped it.
    uint32_t trials; // A bit for each that ran.
    uint32_t finding_count;
    ls_finding findings[LS_MAX_FINDINGS];
    ls_buffer gaps[LS_GAP_COUNT]; // Names, with a zero after each.
    bool lacks_disassembler;
} ls_check_report;

// The report starts as zeros. Free it even after a failure.
bool ls_check_game(const ls_check_options *options, ls_check_report *report, ls_error *error);
void ls_check_report_free(ls_check_report *report);

// The other end: plays one trial until the channel closes.
void ls_check_play(const ls_check_options *options, ls_trial trial, ls_ipc_channel channel);

const char *ls_trial_name(ls_trial trial);
const char *ls_finding_kind_name(ls_finding_kind kind);

#endif
