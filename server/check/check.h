// Hunts for non-determinism in a game. A reference process plays seeded bots on one thread, and a
// process for each trial plays the same match under one changed condition. Their hashes are
// compared after every stage, so a fault is named even if it would not happen twice.
#ifndef LS_CHECK_CHECK_H
#define LS_CHECK_CHECK_H

#include "desync/stage_label.h"
#include "os/ipc.h"
#include "snapshot/diff.h"

#define LS_MAX_FINDINGS 64

// Where several trials expose one system, the first of them gives the likely cause.
typedef enum ls_trial {
    LS_TRIAL_REFERENCE,
    LS_TRIAL_REPEAT,       // Other addresses, and a shuffled heap.
    LS_TRIAL_POISON,       // Stack, scratch and heap memory hold one byte...
    LS_TRIAL_OTHER_POISON, // ...or another, of the other sign.
    LS_TRIAL_RESTORE,      // Each tick runs in a new process, from a snapshot.
    LS_TRIAL_ROLLBACK,     // Before each tick, the world runs ahead on other inputs and goes back.
    LS_TRIAL_AVX2,
    LS_TRIAL_AVX512,
    LS_TRIAL_OTHER_BUILD,
    LS_TRIAL_IMPORT,  // Ends at the first call of one import. Only run to place that finding.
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
    LS_FINDING_FAILURE // The step failed, or the process died.
} ls_finding_kind;

typedef struct ls_finding {
    ls_finding_kind kind;
    bool is_uncalled; // An import that the match did not call has no tick or stage.
    uint64_t tick;
    ls_stage_label stage;
    ls_difference difference; // `here` is the reference's value, or the one before a write.
    uint32_t trials;          // A bit for each that exposed it.
    char detail[512];         // A failure's message, or an import's name.
    const char *cause, *cure;
} ls_finding;

typedef struct ls_check_options {
    const ls_game *game;
    const ls_schema *schema;
    ls_value settings;
    const ls_data *data;
    uint64_t seed, ticks;
    uint32_t bots, workers;
    bool is_module, has_other_build;
    const char *const *allowed_imports;
    uint32_t allowed_import_count;
    const char *trapped_import; // The check sets this itself, for LS_TRIAL_IMPORT.
    // The command and flags that start this program again, ending with NULL. With `--trial=N`
    // after the command, it must call ls_check_play for that trial on LS_PARENT_CHANNEL.
    const char *const *command;
    void (*progress)(uint64_t tick, uint64_t ticks); // May be NULL.
} ls_check_options;

typedef struct ls_check_report {
    uint64_t ticks;  // Fewer than asked for if the match ended, or a finding stopped it.
    uint32_t trials; // A bit for each that ran.
    uint32_t finding_count;
    ls_finding findings[LS_MAX_FINDINGS];
} ls_check_report;

bool ls_check_game(const ls_check_options *options, ls_check_report *report, ls_error *error);

// The other end: plays one trial until the channel closes.
void ls_check_play(const ls_check_options *options, ls_trial trial, ls_ipc_channel channel);

const char *ls_trial_name(ls_trial trial);
const char *ls_finding_kind_name(ls_finding_kind kind);

#endif
