// The process that starts the players, passes the reference's hashes to the trials, and turns what
// comes back into findings. It never runs the game.
#include "base/cpu.h"
#include "base/memory.h"
#include "check/internal.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct child {
    pid_t pid; // 0 when it is not running.
    int socket;
} child;

typedef struct checker {
    const ls_check_options *options;
    ls_check_report *report;
    child children[LS_TRIAL_COUNT];
    uint32_t live_trials; // Those that have not differed yet.
    uint64_t tick;
    // The reference's ls_stage_results, of this tick and the last.
    ls_buffer stages, earlier_stages;
    ls_buffer body, reference_state;
    ls_buffer start_state; // Of this tick, for the restore.
    bool stopped;
} checker;

static _Noreturn void restart_program(const char *const *command, ls_trial trial, int socket) {
    size_t count = 0;
    while (command[count])
        count++;
    char number[16];
    (void)snprintf(number, sizeof number, "--trial=%d", (int)trial);
    const char **arguments = (const char **)ls_allocate(count + 2, sizeof *arguments);
    memcpy((void *)arguments, (const void *)command, count * sizeof *arguments);
    arguments[count] = number;
    if (dup2(socket, LS_CHILD_SOCKET) >= 0 && fcntl(LS_CHILD_SOCKET, F_SETFD, 0) == 0)
        execv("/proc/self/exe", (char *const *)arguments);
    perror("lockstep check: cannot start itself again");
    _exit(2);
}

static bool start_child(checker *check, ls_trial trial, ls_bytes snapshot, ls_error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot make a socket pair: %s", strerror(errno));
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        for (int i = 0; i < LS_TRIAL_COUNT; i++)
            if (check->children[i].pid)
                close(check->children[i].socket);
        dup2(STDERR_FILENO, STDOUT_FILENO); // What the game prints is no result of ours.
        if (trial == LS_TRIAL_REPEAT || trial == LS_TRIAL_OTHER_BUILD)
            restart_program(check->options->command, trial, ends[1]);
        ls_check_play(check->options, trial, snapshot, ends[1]);
        _exit(0);
    }
    if (pid < 0)
        ls_error_set(error, LS_ERROR_SYSTEM, "cannot start a process: %s", strerror(errno));
    else
        check->children[trial] = (child){pid, ends[0]};
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    return pid > 0;
}

// Returns how it ended, which matters only if it had died already.
static int stop_child(child *process) {
    int status = 0;
    if (!process->pid)
        return status;
    kill(process->pid, SIGKILL);
    close(process->socket);
    while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR) {
    }
    process->pid = 0;
    return status;
}

static uint32_t stage_count(const ls_buffer *stages) {
    return (uint32_t)(stages->size / sizeof(ls_stage_result));
}

static ls_stage_label label_at(const ls_buffer *stages, uint32_t place) {
    const ls_stage_result *results = (const void *)stages->data;
    return place < stage_count(stages) ? results[place].label : (ls_stage_label){0};
}

static void fetch_state(checker *check, uint32_t stage, ls_buffer *state) {
    int socket = check->children[LS_TRIAL_REFERENCE].socket;
    ls_note_send(socket, LS_NOTE_FETCH, &stage, sizeof stage);
    if (ls_note_read(socket, state) != LS_NOTE_STATE)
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

static void note_difference(checker *check, ls_trial trial, uint32_t stage) {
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
    if (trial == LS_TRIAL_OVERLAP || (trial == LS_TRIAL_REFERENCE && check->tick == 1))
        return (ls_stage_label){0};
    return label_at(trial == LS_TRIAL_REFERENCE ? &check->earlier_stages : &check->stages,
                    stages_done);
}

static void note_failure(checker *check, ls_trial trial, ls_note note, uint32_t stages_done) {
    int status = stop_child(&check->children[trial]);
    ls_finding *finding =
        add_finding(check, LS_FINDING_FAILURE, trial, running_stage(check, trial, stages_done));
    if (!finding)
        return;
    if (note == LS_NOTE_FAILED)
        (void)snprintf(finding->detail, sizeof finding->detail, "%s", (char *)check->body.data);
    else if (WIFSIGNALED(status))
        (void)snprintf(finding->detail, sizeof finding->detail, "the process died: %s",
                       strsignal(WTERMSIG(status)));
    else
        (void)snprintf(finding->detail, sizeof finding->detail, "the process exited with status %d",
                       WEXITSTATUS(status));
}

static void note_own_finding(checker *check) {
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
    int socket = check->children[LS_TRIAL_REFERENCE].socket;
    ls_buffer spare = check->earlier_stages;
    check->earlier_stages = check->stages;
    check->stages = spare;
    check->stages.size = 0;
    ls_note_send(socket, LS_NOTE_STEP, NULL, 0);
    for (;;) {
        ls_note note = ls_note_read(socket, &check->body);
        if (note == LS_NOTE_STAGE) {
            ls_write_bytes(&check->stages, check->body.data, check->body.size);
        } else if (note == LS_NOTE_FINDING) {
            note_own_finding(check);
        } else if (note == LS_NOTE_DONE) {
            check->stopped = check->body.data[0];
            return check->live_trials != 0;
        } else {
            note_failure(check, LS_TRIAL_REFERENCE, note, stage_count(&check->stages));
            return false;
        }
    }
}

static void collect(checker *check, ls_trial trial) {
    uint32_t stages_done = 0;
    ls_note note;
    while ((note = ls_note_read(check->children[trial].socket, &check->body)) == LS_NOTE_STAGE)
        stages_done++;
    if (note == LS_NOTE_STATE)
        note_difference(check, trial, stages_done);
    else if (note != LS_NOTE_DONE)
        note_failure(check, trial, note, stages_done);
    if (note != LS_NOTE_DONE)
        check->live_trials &= ~(1u << trial);
    if (note != LS_NOTE_DONE || trial == LS_TRIAL_RESTORE)
        stop_child(&check->children[trial]);
}

static bool step_trials(checker *check, ls_error *error) {
    bool restores = check->live_trials >> LS_TRIAL_RESTORE & 1;
    if (restores && check->start_state.size &&
        !start_child(check, LS_TRIAL_RESTORE, ls_buffer_bytes(&check->start_state), error))
        return false;
    for (int trial = LS_TRIAL_REPEAT; trial < LS_TRIAL_COUNT; trial++)
        if (check->children[trial].pid)
            ls_note_send(check->children[trial].socket, LS_NOTE_STEP, check->stages.data,
                         check->stages.size);
    for (int trial = LS_TRIAL_REPEAT; trial < LS_TRIAL_COUNT; trial++)
        if (check->children[trial].pid)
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
    for (int trial = 0; trial < LS_TRIAL_COUNT; trial++)
        if ((trial == LS_TRIAL_REFERENCE || (check->live_trials >> trial & 1)) &&
            trial != LS_TRIAL_RESTORE && !start_child(check, (ls_trial)trial, (ls_bytes){0}, error))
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

// That trial cannot tell systems apart, so it counts only where the others found nothing alike.
static void drop_echo_of_overlap(ls_check_report *report) {
    ls_finding *end = report->findings + report->finding_count;
    for (ls_finding *echo = report->findings; echo < end; echo++) {
        for (const ls_finding *other = report->findings; other < end; other++) {
            if (echo->trials == 1u << LS_TRIAL_OVERLAP && other != echo &&
                other->kind == echo->kind) {
                memmove(echo, echo + 1, (size_t)(end - echo - 1) * sizeof *echo);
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
        stop_child(&check.children[trial]);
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
    drop_echo_of_overlap(report);
    ls_check_diagnose(report);
    return done;
}
