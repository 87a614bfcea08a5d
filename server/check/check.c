// The process that starts the trial processes, passes the reference's hashes to the trials, and
// turns what comes back into findings. It never runs the game.
#include "base/cpu.h"
#include "base/memory.h"
#include "check/internal.h"
#include <stdio.h>

typedef struct checker {
    const ls_check_options *options;
    ls_check_report *report;
    ls_process children[LS_TRIAL_COUNT];
    uint32_t live_trials; // Those that have not differed yet.
    uint64_t tick;
    // The reference's ls_stage_results, of this tick and the last.
    ls_buffer stages, earlier_stages;
    ls_buffer body, reference_state;
    ls_buffer start_state; // Of this tick, for the restore.
    bool stopped;
} checker;

// `start` is the body of LS_IPC_START. Trials get the reference's addresses, but for the two that
// are meant to differ, so that a game which depends on addresses does not fail in all of them.
static bool start_child(checker *check, ls_trial trial, ls_bytes start, ls_error *error) {
    const char *const *command = check->options->command;
    size_t count = 0;
    while (command[count])
        count++;
    char flag[24]; // Of one length for every trial, since the arguments shift the stack.
    (void)snprintf(flag, sizeof flag, "--trial=%02d", (int)trial);
    const char **arguments = (const char **)ls_allocate(count + 2, sizeof *arguments);
    memcpy((void *)(arguments + 1), (const void *)command, count * sizeof *arguments);
    arguments[0] = command[0];
    arguments[1] = flag;
    ls_process_options how = {.arguments = arguments,
                              .fixed_addresses =
                                  trial != LS_TRIAL_REPEAT && trial != LS_TRIAL_OTHER_BUILD};
    bool started = ls_process_start(&check->children[trial], &how, error);
    free((void *)arguments);
    if (started)
        ls_ipc_send(check->children[trial].channel, LS_IPC_START, start.data, start.size);
    return started;
}

static uint32_t stage_count(const ls_buffer *stages) {
    return (uint32_t)(stages->size / sizeof(ls_stage_result));
}

static ls_stage_label label_at(const ls_buffer *stages, uint32_t place) {
    const ls_stage_result *results = (const void *)stages->data;
    return place < stage_count(stages) ? results[place].label : (ls_stage_label){0};
}

static void fetch_state(checker *check, uint32_t stage, ls_buffer *state) {
    ls_ipc_channel channel = check->children[LS_TRIAL_REFERENCE].channel;
    ls_ipc_send(channel, LS_IPC_FETCH, &stage, sizeof stage);
    if (ls_ipc_read(channel, state) != LS_IPC_STATE)
        state->size = 0;
}

// One system is one finding, however many trials expose it. NULL if it is known already.
static ls_finding *add_finding(checker *check, ls_finding_kind kind, ls_trial trial,
                               ls_stage_label stage) {
    ls_check_report *report = check->report;
    for (uint32_t i = 0; i < report->finding_count; i++) {
        ls_finding *known = &report->findings[i];
        if (known->kind == kind && !strcmp(known->stage.name, stage.name)) {
            known->trials |= 1u << trial;
            return NULL;
        }
    }
    ls_finding *finding = ls_report_add(report, kind);
    if (finding) {
        finding->tick = check->tick;
        finding->stage = stage;
        finding->trials = 1u << trial;
    }
    return finding;
}

static void record_difference(checker *check, ls_trial trial, uint32_t stage) {
    const ls_schema *schema = check->options->schema;
    bool whole_tick = trial == LS_TRIAL_OVERLAP && check->tick;
    ls_difference difference = {.part = LS_DIFFERENCE_NONE};
    fetch_state(check, whole_tick ? stage_count(&check->stages) - 1 : stage,
                &check->reference_state);
    ls_diff_snapshots(schema, ls_buffer_bytes(&check->reference_state),
                      ls_buffer_bytes(&check->body), NULL, &difference, NULL);
    ls_stage_label label = whole_tick ? ls_sole_writer(check->options->game,
                                                       ls_schema_find(schema, difference.component))
                                      : label_at(&check->stages, stage);
    ls_finding *finding = add_finding(check, LS_FINDING_DIFFERENCE, trial, label);
    if (finding)
        finding->difference = difference;
}

// The stage that was running is the one after those that were reported.
static ls_stage_label running_stage(const checker *check, ls_trial trial, uint32_t stages_done) {
    if (!check->tick)
        return ls_start_label();
    if (trial == LS_TRIAL_OVERLAP || (trial == LS_TRIAL_REFERENCE && check->tick == 1) ||
        (trial == LS_TRIAL_ROLLBACK && !stages_done))
        return (ls_stage_label){0};
    return label_at(trial == LS_TRIAL_REFERENCE ? &check->earlier_stages : &check->stages,
                    stages_done);
}

static void record_failure(checker *check, ls_trial trial, uint8_t message, uint32_t stages_done) {
    ls_process_exit ended = ls_process_stop(&check->children[trial]);
    ls_finding *finding =
        add_finding(check, LS_FINDING_FAILURE, trial, running_stage(check, trial, stages_done));
    if (!finding)
        return;
    if (message == LS_IPC_FAILED)
        (void)snprintf(finding->detail, sizeof finding->detail, "%s", (char *)check->body.data);
    else if (ended.kind != LS_PROCESS_EXITED)
        (void)snprintf(finding->detail, sizeof finding->detail, "the process died: %s",
                       ls_process_exit_cause(ended));
    else
        (void)snprintf(finding->detail, sizeof finding->detail, "the process exited with status %d",
                       ended.code);
}

static void record_own_finding(checker *check) {
    const ls_finding *sent = (const void *)check->body.data;
    ls_finding *finding = add_finding(check, sent->kind, LS_TRIAL_REFERENCE, sent->stage);
    if (finding)
        finding->difference = sent->difference;
    // Hashes mean nothing once a write has escaped them.
    if (sent->kind == LS_FINDING_UNDECLARED_WRITE)
        check->live_trials = 0;
}

// False if the trials are not to play this tick.
static bool step_reference(checker *check) {
    ls_ipc_channel channel = check->children[LS_TRIAL_REFERENCE].channel;
    ls_buffer spare = check->earlier_stages;
    check->earlier_stages = check->stages;
    check->stages = spare;
    check->stages.size = 0;
    ls_ipc_send(channel, LS_IPC_STEP, NULL, 0);
    for (;;) {
        uint8_t message = ls_ipc_read(channel, &check->body);
        if (message == LS_IPC_STAGE) {
            ls_write_bytes(&check->stages, check->body.data, check->body.size);
        } else if (message == LS_IPC_FINDING) {
            record_own_finding(check);
        } else if (message == LS_IPC_DONE) {
            check->stopped = check->body.data[0];
            return check->live_trials != 0;
        } else {
            record_failure(check, LS_TRIAL_REFERENCE, message, stage_count(&check->stages));
            return false;
        }
    }
}

static void collect(checker *check, ls_trial trial) {
    uint32_t stages_done = 0;
    uint8_t message;
    while ((message = ls_ipc_read(check->children[trial].channel, &check->body)) == LS_IPC_STAGE)
        stages_done++;
    if (message == LS_IPC_STATE)
        record_difference(check, trial, stages_done);
    else if (message != LS_IPC_DONE)
        record_failure(check, trial, message, stages_done);
    if (message != LS_IPC_DONE)
        check->live_trials &= ~(1u << trial);
    if (message != LS_IPC_DONE || trial == LS_TRIAL_RESTORE)
        ls_process_stop(&check->children[trial]);
}

static bool step_trials(checker *check, ls_error *error) {
    bool restores = check->live_trials >> LS_TRIAL_RESTORE & 1;
    if (restores && check->start_state.size &&
        !start_child(check, LS_TRIAL_RESTORE, ls_buffer_bytes(&check->start_state), error))
        return false;
    for (int trial = LS_TRIAL_REPEAT; trial < LS_TRIAL_COUNT; trial++)
        if (check->children[trial].id)
            ls_ipc_send(check->children[trial].channel, LS_IPC_STEP, check->stages.data,
                        check->stages.size);
    for (int trial = LS_TRIAL_REPEAT; trial < LS_TRIAL_COUNT; trial++)
        if (check->children[trial].id)
            collect(check, (ls_trial)trial);
    if (restores)
        fetch_state(check, stage_count(&check->stages) - 1, &check->start_state);
    return true;
}

static uint32_t trials_for(const ls_check_options *options) {
    uint32_t trials =
        (1u << LS_TRIAL_COUNT) - 1 - (1u << LS_TRIAL_REFERENCE) - (1u << LS_TRIAL_IMPORT);
    if (ls_simd_available() < LS_SIMD_AVX512)
        trials &= ~(1u << LS_TRIAL_AVX512);
    if (ls_simd_available() < LS_SIMD_AVX2)
        trials &= ~(1u << LS_TRIAL_AVX2);
    if (!options->has_other_build)
        trials &= ~(1u << LS_TRIAL_OTHER_BUILD);
    return trials;
}

static bool play(checker *check, ls_error *error) {
    const ls_check_options *options = check->options;
    const char *name = options->trapped_import;
    ls_bytes import = {(const uint8_t *)name, name ? strlen(name) + 1 : 0};
    for (int trial = 0; trial < LS_TRIAL_COUNT; trial++)
        if ((trial == LS_TRIAL_REFERENCE || (check->live_trials >> trial & 1)) &&
            trial != LS_TRIAL_RESTORE &&
            !start_child(check, (ls_trial)trial, trial == LS_TRIAL_IMPORT ? import : (ls_bytes){0},
                         error))
            return false;
    for (; check->tick <= options->ticks && !check->stopped && check->live_trials; check->tick++) {
        check->report->ticks = check->tick;
        if (!step_reference(check))
            break;
        if (!step_trials(check, error))
            return false;
        if (options->progress)
            options->progress(check->tick, options->ticks);
    }
    return true;
}

// The overlap trial cannot tell systems apart, and neither can the rollback trial when it dies in a
// tick that it would undo. So these count only where the others found nothing alike.
static void drop_duplicate(ls_check_report *report, ls_trial trial) {
    ls_finding *end = report->findings + report->finding_count;
    for (ls_finding *duplicate = report->findings; duplicate < end; duplicate++) {
        for (const ls_finding *other = report->findings; other < end; other++) {
            if (duplicate->trials == 1u << trial && other != duplicate &&
                (trial == LS_TRIAL_OVERLAP || !*duplicate->stage.name) &&
                other->kind == duplicate->kind) {
                memmove(duplicate, duplicate + 1,
                        (size_t)(end - duplicate - 1) * sizeof *duplicate);
                report->finding_count--;
                return;
            }
        }
    }
}

static bool run_trials(const ls_check_options *options, uint32_t trials, ls_check_report *report,
                       ls_error *error) {
    memset(report, 0, sizeof *report);
    report->trials = trials;
    checker check = {.options = options, .report = report, .live_trials = trials};
    bool done = play(&check, error);
    for (int trial = 0; trial < LS_TRIAL_COUNT; trial++)
        ls_process_stop(&check.children[trial]);
    ls_buffer *buffers[] = {&check.stages, &check.earlier_stages, &check.body,
                            &check.reference_state, &check.start_state};
    for (size_t i = 0; i < LS_COUNT_OF(buffers); i++)
        ls_buffer_free(buffers[i]);
    return done;
}

// A trap cannot return a result, so the match is played again for each import.
static bool place_import(ls_check_options options, ls_finding *import, ls_error *error) {
    options.trapped_import = import->detail;
    ls_check_report *replay = LS_NEW(ls_check_report);
    bool done = run_trials(&options, 1u << LS_TRIAL_IMPORT, replay, error);
    import->is_uncalled = true;
    for (uint32_t i = 0; i < replay->finding_count; i++) {
        const ls_finding *call = &replay->findings[i];
        if (!strcmp(call->detail, import->detail)) {
            import->is_uncalled = false;
            import->tick = call->tick;
            import->stage = call->stage;
        }
    }
    free(replay);
    return done;
}

bool ls_check_game(const ls_check_options *options, ls_check_report *report, ls_error *error) {
    bool done = run_trials(options, trials_for(options), report, error) &&
                (!options->is_module || ls_check_imports(options, report, error));
    for (uint32_t i = 0; done && i < report->finding_count; i++)
        if (report->findings[i].kind == LS_FINDING_IMPORT)
            done = place_import(*options, &report->findings[i], error);
    drop_duplicate(report, LS_TRIAL_OVERLAP);
    drop_duplicate(report, LS_TRIAL_ROLLBACK);
    ls_check_diagnose(report);
    return done;
}
