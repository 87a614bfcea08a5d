// The process that starts the trial processes, passes the reference's hashes to the trials, and
// turns what comes back into findings. It never runs the game.
#include "base/cpu.h"
#include "base/memory.h"
#include "check/internal.h"
#include "os/sanitizer.h"
#include "replay/match_file.h"
#include <errno.h>
#include <inttypes.h>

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
    ls_bytes trap;       // For LS_TRIAL_TRAP.
    ls_match_file match; // Where the inputs come from a file.
    ls_inputs *inputs;
    ls_buffer encoded_inputs;
    bool refused; // The reference did not accept them, and `body` says why.
    FILE *sanitizer_output;
    ls_coverage coverage;
} checker;

// In its first tick, a process only makes its world.
static uint64_t steps_of(const checker *check) { return check->tick - check->options->first_tick; }

static bool start_sanitized(checker *check, const ls_process_options *how, ls_error *error) {
    check->sanitizer_output = tmpfile();
    if (!check->sanitizer_output)
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot make a temporary file: %s", strerror(errno));
    return ls_sanitizer_start(&check->children[LS_TRIAL_SANITIZED], how,
                              check->options->sanitized_path, check->sanitizer_output, error);
}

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
    bool started = trial == LS_TRIAL_SANITIZED
                       ? start_sanitized(check, &how, error)
                       : ls_process_start(&check->children[trial], &how, error);
    free((void *)arguments);
    if (started)
        ls_ipc_send(check->children[trial].channel, LS_IPC_START, start.data, start.size);
    return started;
}

static void send_step(const checker *check, ls_trial trial) {
    ls_ipc_channel channel = check->children[trial].channel;
    if (check->inputs && steps_of(check))
        ls_ipc_send(channel, LS_IPC_INPUTS, check->encoded_inputs.data, check->encoded_inputs.size);
    ls_ipc_send(channel, LS_IPC_STEP, check->stages.data, check->stages.size);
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
    bool whole_tick = trial == LS_TRIAL_OVERLAP && steps_of(check);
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
    if (!steps_of(check))
        return trial == LS_TRIAL_SECOND_MATCH ? (ls_stage_label){0} : ls_start_label();
    if (trial == LS_TRIAL_OVERLAP || (trial == LS_TRIAL_REFERENCE && steps_of(check) == 1) ||
        (trial == LS_TRIAL_ROLLBACK && !stages_done))
        return (ls_stage_label){0};
    return label_at(trial == LS_TRIAL_REFERENCE ? &check->earlier_stages : &check->stages,
                    stages_done);
}

// False if the process ended without a report.
static bool record_sanitizer_report(checker *check, uint32_t stages_done) {
    char summary[sizeof check->report->findings->detail];
    if (!ls_sanitizer_report_read(check->sanitizer_output, summary, sizeof summary))
        return false;
    // Where the reference died in the same stage, it has not named that stage in this tick.
    ls_trial namer =
        stages_done < stage_count(&check->stages) ? LS_TRIAL_SANITIZED : LS_TRIAL_REFERENCE;
    ls_finding *finding = add_finding(check, LS_FINDING_SANITIZER, LS_TRIAL_SANITIZED,
                                      running_stage(check, namer, stages_done));
    if (finding)
        memcpy(finding->detail, summary, sizeof summary);
    return true;
}

static void record_failure(checker *check, ls_trial trial, uint8_t message, uint32_t stages_done) {
    ls_process_exit ended = ls_process_stop(&check->children[trial]);
    if (trial == LS_TRIAL_SANITIZED && record_sanitizer_report(check, stages_done))
        return;
    ls_finding *finding =
        add_finding(check, LS_FINDING_FAILURE, trial, running_stage(check, trial, stages_done));
    if (!finding)
        return;
    if (message != LS_IPC_CLOSED)
        (void)snprintf(finding->detail, sizeof finding->detail, "%s", (char *)check->body.data);
    else if (ended.kind != LS_PROCESS_EXITED)
        (void)snprintf(finding->detail, sizeof finding->detail, "the process died: %s",
                       ls_process_exit_cause(ended));
    else
        (void)snprintf(finding->detail, sizeof finding->detail, "the process exited with status %d",
                       ended.code);
}

// One finding for each variable and stage. They leave half of the report to other kinds.
static void record_static_write(checker *check, const ls_finding *sent) {
    ls_check_report *report = check->report;
    for (const ls_finding *known = report->findings;
         known < report->findings + report->finding_count; known++)
        if (known->kind == sent->kind && !strcmp(known->stage.name, sent->stage.name) &&
            !strcmp(known->detail, sent->detail))
            return;
    if (report->finding_count >= LS_MAX_FINDINGS / 2)
        return;
    ls_finding *finding = ls_report_add(report, sent->kind);
    *finding = *sent;
    finding->tick = check->tick;
    finding->trials = 1u << LS_TRIAL_REFERENCE;
}

static void record_own_finding(checker *check) {
    const ls_finding *sent = (const void *)check->body.data;
    if (sent->kind == LS_FINDING_STATIC_WRITE) {
        record_static_write(check, sent);
        return;
    }
    ls_finding *finding = add_finding(check, sent->kind, LS_TRIAL_REFERENCE, sent->stage);
    if (finding)
        finding->difference = sent->difference;
    // Hashes mean nothing once a write has escaped them.
    if (sent->kind == LS_FINDING_UNDECLARED_WRITE)
        check->live_trials = 0;
}

// A stray write often kills the reference, and the sanitizer can name its line.
static void ask_sanitizer(checker *check) {
    ls_process *child = &check->children[LS_TRIAL_SANITIZED];
    if (!child->id)
        return;
    send_step(check, LS_TRIAL_SANITIZED);
    uint32_t stages_done = 0;
    while (ls_ipc_read(child->channel, &check->body) == LS_IPC_STAGE)
        stages_done++;
    ls_process_stop(child);
    record_sanitizer_report(check, stages_done);
}

// False if the trials are not to play this tick.
static bool step_reference(checker *check) {
    ls_ipc_channel channel = check->children[LS_TRIAL_REFERENCE].channel;
    ls_buffer_swap(&check->stages, &check->earlier_stages);
    check->stages.size = 0;
    send_step(check, LS_TRIAL_REFERENCE);
    for (;;) {
        uint8_t message = ls_ipc_read(channel, &check->body);
        if (message == LS_IPC_STAGE) {
            ls_write_bytes(&check->stages, check->body.data, check->body.size);
        } else if (message == LS_IPC_FINDING) {
            record_own_finding(check);
        } else if (message == LS_IPC_COVERAGE) {
            memcpy(&check->coverage, check->body.data, sizeof check->coverage);
        } else if (message == LS_IPC_REFUSED) {
            check->refused = true;
            return false;
        } else if (message == LS_IPC_DONE) {
            check->stopped = check->body.data[0];
            return check->live_trials != 0;
        } else {
            record_failure(check, LS_TRIAL_REFERENCE, message, stage_count(&check->stages));
            ask_sanitizer(check);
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
            send_step(check, (ls_trial)trial);
    for (int trial = LS_TRIAL_REPEAT; trial < LS_TRIAL_COUNT; trial++)
        if (check->children[trial].id)
            collect(check, (ls_trial)trial);
    if (restores)
        fetch_state(check, stage_count(&check->stages) - 1, &check->start_state);
    return true;
}

static uint32_t trials_for(const ls_check_options *options) {
    uint32_t trials =
        (1u << LS_TRIAL_COUNT) - 1 - (1u << LS_TRIAL_REFERENCE) - (1u << LS_TRIAL_TRAP);
    if (ls_simd_available() < LS_SIMD_AVX512)
        trials &= ~(1u << LS_TRIAL_AVX512);
    if (ls_simd_available() < LS_SIMD_AVX2)
        trials &= ~(1u << LS_TRIAL_AVX2);
    if (!options->has_other_build)
        trials &= ~(1u << LS_TRIAL_OTHER_BUILD);
    if (!options->sanitized_path)
        trials &= ~(1u << LS_TRIAL_SANITIZED);
    return trials;
}

static bool open_inputs(checker *check, ls_error *error) {
    const ls_check_options *options = check->options;
    if (!ls_match_file_open(&check->match, options->inputs, error))
        return false;
    if (check->match.script)
        ls_script_begin(check->match.script, options->schema, options->packed_settings);
    check->inputs = ls_inputs_create(options->schema);
    return true;
}

static bool read_inputs(checker *check, ls_error *error) {
    ls_inputs_clear(check->inputs);
    check->encoded_inputs.size = 0;
    if (!ls_match_file_fill(&check->match, check->tick, check->inputs, error))
        return false;
    ls_inputs_encode(check->inputs, &check->encoded_inputs);
    return true;
}

static bool blame_inputs(const checker *check, ls_error *error) {
    ls_error_set(error, LS_ERROR_INVALID, "%s", (const char *)check->body.data);
    return check->match.script
               ? ls_script_blame(check->match.script, error)
               : LS_FAIL_WITHIN(error, "%s: tick %" PRIu64, check->match.path, check->tick);
}

static bool play(checker *check, ls_error *error) {
    const ls_check_options *options = check->options;
    if (options->inputs && !open_inputs(check, error))
        return false;
    for (int trial = 0; trial < LS_TRIAL_COUNT; trial++)
        if ((trial == LS_TRIAL_REFERENCE || (check->live_trials >> trial & 1)) &&
            trial != LS_TRIAL_RESTORE &&
            !start_child(check, (ls_trial)trial,
                         trial == LS_TRIAL_TRAP ? check->trap : (ls_bytes){0}, error))
            return false;
    for (; check->tick <= options->ticks && !check->stopped && check->live_trials; check->tick++) {
        check->report->ticks = steps_of(check);
        if (check->inputs && steps_of(check) && !read_inputs(check, error))
            return false;
        if (!step_reference(check))
            return !check->refused || blame_inputs(check, error);
        if (!step_trials(check, error))
            return false;
        if (options->progress)
            options->progress(check->tick, options->ticks);
    }
    return true;
}

// The overlap trial cannot tell systems apart, and neither can a trial that dies in a tick which
// it would throw away. So these count only where the others found nothing alike.
static void drop_duplicate(ls_check_report *report, uint32_t trials) {
    ls_finding *end = report->findings + report->finding_count;
    for (ls_finding *duplicate = report->findings; duplicate < end; duplicate++) {
        for (const ls_finding *other = report->findings; other < end; other++) {
            if (duplicate->trials && !(duplicate->trials & ~trials) && other != duplicate &&
                (trials == 1u << LS_TRIAL_OVERLAP || !*duplicate->stage.name) &&
                other->kind == duplicate->kind) {
                memmove(duplicate, duplicate + 1,
                        (size_t)(end - duplicate - 1) * sizeof *duplicate);
                report->finding_count--;
                return;
            }
        }
    }
}

static bool run_trials(const ls_check_options *options, uint32_t trials, ls_bytes trap,
                       ls_check_report *report, ls_error *error) {
    report->trials = trials;
    checker check = {.options = options,
                     .report = report,
                     .live_trials = trials,
                     .tick = options->first_tick,
                     .trap = trap};
    bool done = play(&check, error);
    for (int trial = 0; trial < LS_TRIAL_COUNT; trial++)
        ls_process_stop(&check.children[trial]);
    ls_coverage_list_gaps(&check.coverage, options, report->gaps);
    if (check.sanitizer_output)
        (void)fclose(check.sanitizer_output);
    ls_inputs_destroy(check.inputs);
    ls_match_file_close(&check.match);
    ls_buffer *buffers[] = {&check.encoded_inputs, &check.stages,          &check.earlier_stages,
                            &check.body,           &check.reference_state, &check.start_state};
    for (size_t i = 0; i < LS_COUNT_OF(buffers); i++)
        ls_buffer_free(buffers[i]);
    return done;
}

// A trap cannot return a result, so the match is played again for each finding.
static bool place_first_use(const ls_check_options *options, ls_finding *finding, ls_error *error) {
    ls_buffer trap = {0};
    ls_trap_write(&trap, finding);
    ls_check_report *replay = LS_NEW(ls_check_report);
    bool done = run_trials(options, 1u << LS_TRIAL_TRAP, ls_buffer_bytes(&trap), replay, error);
    for (uint32_t i = 0; i < replay->finding_count; i++) {
        const ls_finding *use = &replay->findings[i];
        if (use->kind == LS_FINDING_FAILURE && !strcmp(use->detail, LS_TRAPPED)) {
            finding->is_uncalled = false;
            finding->tick = use->tick;
            finding->stage = use->stage;
        }
    }
    ls_check_report_free(replay);
    free(replay);
    ls_buffer_free(&trap);
    return done;
}

bool ls_check_game(const ls_check_options *options, ls_check_report *report, ls_error *error) {
    bool done = run_trials(options, trials_for(options), (ls_bytes){0}, report, error) &&
                (!options->is_module || ls_check_imports(options, report, error));
    report->lacks_disassembler =
        done && options->is_module && !ls_check_instructions(options, report);
    for (uint32_t i = 0; done && i < report->finding_count; i++)
        if (report->findings[i].is_uncalled)
            done = place_first_use(options, &report->findings[i], error);
    drop_duplicate(report, 1u << LS_TRIAL_OVERLAP);
    drop_duplicate(report, 1u << LS_TRIAL_ROLLBACK | 1u << LS_TRIAL_SECOND_MATCH);
    ls_check_diagnose(report);
    return done;
}
