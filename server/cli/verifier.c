#include "cli/verifier.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/folder.h"
#include "replay/recording_file.h"
#include "replay/trace.h"
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_TRACE_COPIES 10000

// ---- In the child.

// Only the first divergence can have the path of --trace. Others go beside it, and without the flag
// into the working folder, since an archive is often read-only. None of those replaces a file.
static char *save_trace(ls_verifiers *all, const ls_verifier *file, const ls_verify_flags *flags,
                        ls_bytes trace, ls_error *error) {
    if (flags->trace && !atomic_flag_test_and_set(&all->trace_taken))
        return ls_write_file(flags->trace, trace.data, trace.size,
                             flags->force ? LS_CREATE_FORCE : 0, error)
                   ? ls_copy_text(flags->trace)
                   : NULL;
    const char *slash = strrchr(file->path, '/'), *name = slash ? slash + 1 : file->path;
    const char *suffix = strstr(name, LS_RECORDING_SUFFIX);
    int stem = (int)(suffix ? (size_t)(suffix - name) : strlen(name));
    char *folder = flags->trace ? ls_path_parent(flags->trace) : NULL;
    ls_buffer path = {0};
    bool written = false;
    for (unsigned copy = 1; !written && copy <= MOST_TRACE_COPIES; copy++) {
        path.size = 0;
        ls_write_format(&path, "%s%s%.*s-tick-%" PRIu64, folder ? folder : "", folder ? "/" : "",
                        stem, name, file->verdict.divergence.tick);
        if (copy > 1)
            ls_write_format(&path, "-%u", copy);
        ls_write_text(&path, LS_TRACE_EXTENSION);
        written = ls_write_file((const char *)path.data, trace.data, trace.size, 0, error);
        if (!written && errno != EEXIST)
            break;
    }
    free(folder);
    if (!written)
        ls_buffer_free(&path);
    return (char *)path.data;
}

static void keep_trace(ls_verifiers *all, ls_verifier *own, const ls_verify_flags *flags,
                       ls_bytes trace) {
    char *path = trace.size ? save_trace(all, own, flags, trace, &own->verdict.untraced) : NULL;
    if (path)
        (void)snprintf(own->trace, sizeof own->trace, "%s", path);
    free(path);
}

// The report names the file itself.
static void drop_path(ls_error *error, const char *path) {
    ls_error prefix;
    ls_error_set(&prefix, LS_OK, "%s: ", path);
    size_t size = strlen(prefix.message);
    if (strncmp(error->message, prefix.message, size) == 0)
        memmove(error->message, error->message + size, strlen(error->message + size) + 1);
}

static void note_progress(void *self, uint64_t offset) {
    ls_verifier *own = self;
    atomic_store_explicit(&own->kib_read, (unsigned)(offset >> 10), memory_order_relaxed);
    atomic_store_explicit(&own->ticks, (unsigned)own->verdict.tick + 1, memory_order_relaxed);
}

static void note_divergence(void *self) { atomic_store(&((ls_verifier *)self)->tracing, true); }

static void verify_file(ls_verifiers *all, ls_verifier *own, const ls_verify_flags *flags) {
    ls_verdict *verdict = &own->verdict;
    ls_found_game found = {0};
    ls_tuning tuning;
    ls_pool *pool = NULL;
    ls_recording_file *recording = ls_recording_file_open(own->path, &verdict->error);
    if (!recording)
        drop_path(&verdict->error, own->path);
    else if (ls_find_recorded_game(&flags->shared, recording->header->schema, &found,
                                   &verdict->error))
        pool = ls_start_workers(&flags->shared, &tuning, &verdict->error);
    if (pool) {
        ls_buffer trace = {0};
        ls_verify_options options = {.tuning = &tuning,
                                     .reproduce = flags->reproduce,
                                     .progress = note_progress,
                                     .diverged = note_divergence,
                                     .self = own,
                                     .trace = &trace};
        ls_verify(recording->reader, found.game, &options, verdict);
        keep_trace(all, own, flags, ls_buffer_bytes(&trace));
        ls_buffer_free(&trace);
    }
    own->finished = true;
    ls_pool_destroy(pool);
    ls_recording_file_close(recording);
    ls_found_game_close(&found);
}

// ---- In the parent.

static sigset_t child_signal(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    return set;
}

ls_verifiers *ls_verifiers_create(ls_error *error) {
    ls_verifiers *all =
        mmap(NULL, sizeof *all, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (all == MAP_FAILED) {
        ls_error_set(error, LS_ERROR_SYSTEM, "cannot map shared memory: %s", strerror(errno));
        return NULL;
    }
    atomic_flag_clear(&all->trace_taken);
    sigset_t set = child_signal();
    (void)signal(SIGCHLD, SIG_DFL); // Our own parent may have left it ignored.
    sigprocmask(SIG_BLOCK, &set, NULL);
    return all;
}

void ls_verifiers_destroy(ls_verifiers *all) { munmap(all, sizeof *all); }

void ls_verifiers_wait(uint64_t most_ns) {
    sigset_t set = child_signal();
    struct timespec span = {(time_t)(most_ns / LS_NS_PER_S), (long)(most_ns % LS_NS_PER_S)};
    (void)sigtimedwait(&set, NULL, &span);
}

void ls_verifier_start(ls_verifiers *all, ls_verifier *verifier, const ls_verify_flags *flags,
                       bool in_place) {
    verifier->start_ns = verifier->moved_ns = ls_now_ns();
    verifier->verdict.outcome = LS_UNUSABLE;
    if (in_place) {
        verify_file(all, verifier, flags);
        return;
    }
    (void)fflush(NULL); // Or the child would print our buffers a second time.
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(STDERR_FILENO, STDOUT_FILENO); // What the game prints is no result of ours.
        if (getppid() == parent)
            verify_file(all, verifier, flags);
        exit(0);
    }
    if (child > 0) {
        verifier->pid = child;
        return;
    }
    ls_error_set(&verifier->verdict.error, LS_ERROR_SYSTEM, "cannot start a process: %s",
                 strerror(errno));
    verifier->finished = true;
}

static void watch_for_stall(ls_verifier *verifier, double timeout_s) {
    uint32_t ticks = atomic_load(&verifier->ticks);
    uint64_t now_ns = ls_now_ns();
    if (ticks != verifier->ticks_seen || atomic_load(&verifier->tracing)) {
        verifier->ticks_seen = ticks;
        verifier->moved_ns = now_ns;
    } else if (timeout_s > 0 && (double)(now_ns - verifier->moved_ns) / 1e9 > timeout_s) {
        verifier->timed_out = true;
        kill(verifier->pid, SIGKILL);
    }
}

// The recording holds a step that did not end here, which is a divergence.
static void judge_death(ls_verifier *verifier, int status, double timeout_s) {
    ls_verdict *verdict = &verifier->verdict;
    int sent = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    // An operator or the kernel stopped it, which says nothing of the game.
    bool stopped = !verifier->timed_out && (sent == SIGKILL || sent == SIGTERM || sent == SIGINT);
    ls_error cause;
    if (verifier->timed_out)
        ls_error_set(&cause, LS_ERROR_GAME, "the step took over %g s", timeout_s);
    else if (stopped)
        ls_error_set(&cause, LS_ERROR_SYSTEM,
                     "its process was stopped (%s), perhaps for want of memory", strsignal(sent));
    else if (sent)
        ls_error_set(&cause, LS_ERROR_GAME,
                     "its process crashed (%s); verify this file alone with --reproduce under a "
                     "debugger",
                     strsignal(sent));
    else
        ls_error_set(&cause, LS_ERROR_GAME, "its process exited with status %d",
                     WEXITSTATUS(status));

    if (atomic_load(&verifier->tracing)) {
        verdict->untraced = cause;
        return;
    }
    uint64_t tick = verdict->started ? verdict->tick + 1 : 0;
    verdict->outcome = stopped ? LS_UNUSABLE : LS_DIVERGED;
    verdict->divergence = (ls_divergence){.kind = LS_DIVERGED_FAILURE, .tick = tick};
    verdict->error = cause;
    ls_error_prefix(&verdict->error, "%s tick %" PRIu64, stopped ? "at" : "diverges at", tick);
}

ls_file_verdict *ls_verifier_collect(ls_verifier *verifier, const ls_verify_flags *flags) {
    int status = 0;
    if (verifier->pid && waitpid(verifier->pid, &status, WNOHANG) == 0) {
        watch_for_stall(verifier, flags->step_timeout_s);
        return NULL;
    }
    if (!verifier->finished)
        judge_death(verifier, status, flags->step_timeout_s);
    const ls_verdict *verdict = &verifier->verdict;
    ls_file_verdict *file = LS_NEW(ls_file_verdict);
    *file = (ls_file_verdict){.path = verifier->path,
                              .game_flags = &flags->shared,
                              .verdict = *verdict,
                              .lacking = verdict->outcome == LS_VERIFIED &&
                                         flags->require_complete && !ls_verdict_complete(verdict),
                              .trace = *verifier->trace ? ls_copy_text(verifier->trace) : NULL,
                              .seconds = (double)(ls_now_ns() - verifier->start_ns) / 1e9};
    return file;
}
