#include "replay/verifier.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/ipc.h"
#include "os/thread.h"
#include "replay/log_lines.h"
#include "replay/recording_file.h"
#include "replay/trace.h"
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define MOST_TRACE_COPIES 10000

enum {
    MESSAGE_FILE = 1, // To the child: a file_request, and then the path with its zero.
    MESSAGE_READY     // From it: the verdict is in shared memory, and it can take another file.
};

typedef struct file_request {
    uint64_t scout_to_tick;
    int memory_id;
    uint32_t place, workers; // `place` is that of its ls_verifier.
    bool reproduce, force, for_viewer, log;
} file_request;

// ---- In the child.

// Only the first divergence can have the path of --trace. Others go beside it, and without the flag
// into the working folder, since an archive is often read-only. None of those replaces a file.
static char *save_trace(ls_verifiers *all, const ls_verifier *file, const char *source,
                        const ls_verify_flags *flags, ls_bytes trace, ls_error *error) {
    if (flags->trace && !atomic_flag_test_and_set(&all->trace_taken))
        return ls_write_file(flags->trace, trace.data, trace.size,
                             flags->force ? LS_CREATE_FORCE : 0, error)
                   ? ls_copy_text(flags->trace)
                   : NULL;
    const char *name = ls_path_name(source);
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

static void keep_trace(ls_verifiers *all, ls_verifier *own, const char *source,
                       const ls_verify_flags *flags, ls_bytes trace) {
    char *path =
        trace.size ? save_trace(all, own, source, flags, trace, &own->verdict.untraced) : NULL;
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

// Tracing a divergence runs ticks again, whose lines have been printed.
static void log_until_divergence(void *verdict, const ls_log_entry *entry) {
    if (((const ls_verdict *)verdict)->outcome != LS_DIVERGED)
        ls_print_log_entry(NULL, entry);
}

// Returns whether this process is fit to verify another file.
static bool verify_file(ls_verifiers *all, ls_verifier *own, const char *path,
                        const ls_verify_flags *flags) {
    ls_verdict *verdict = &own->verdict;
    ls_found_game found = {0};
    ls_tuning tuning;
    ls_pool *pool = NULL;
    ls_recording_file *recording = ls_recording_file_open(path, &verdict->error);
    if (!recording)
        drop_path(&verdict->error, path);
    else if (ls_find_recorded_game(&flags->shared, recording->header->schema, &found,
                                   &verdict->error))
        pool = ls_start_workers(&flags->shared, &tuning, &verdict->error);
    if (pool) {
        tuning.log = flags->shared.log && !flags->for_viewer ? log_until_divergence : NULL;
        tuning.log_user = verdict;
        ls_buffer trace = {0};
        ls_verify_options options = {.tuning = &tuning,
                                     .reproduce = flags->reproduce,
                                     .progress = note_progress,
                                     .diverged = note_divergence,
                                     .self = own,
                                     .trace = flags->for_viewer ? NULL : &trace,
                                     .now_ns = flags->for_viewer ? ls_now_ns : NULL,
                                     .times = &all->times};
        if (flags->scout_to_tick)
            ls_play_to(recording->reader, found.game, &options, flags->scout_to_tick, verdict);
        else
            ls_verify(recording->reader, found.game, &options, verdict);
        keep_trace(all, own, path, flags, ls_buffer_bytes(&trace));
        ls_buffer_free(&trace);
    }
    own->finished = true;
    bool reusable = verdict->outcome == LS_VERIFIED && !found.module && !flags->shared.games;
    ls_pool_destroy(pool);
    ls_recording_file_close(recording);
    ls_found_game_close(&found);
    return reusable;
}

static const char *or_null(const char *argument) { return *argument ? argument : NULL; }

int ls_verifier_main(int argc, char **argv) {
    if (argc != 4 || !ls_process_attach(NULL))
        return LS_EXIT_UNUSABLE;
    ls_verify_flags flags = {.shared = {.game = or_null(argv[1]), .games = or_null(argv[2])},
                             .trace = or_null(argv[3])};
    ls_verifiers *all = NULL;
    ls_buffer body = {0};
    while (ls_ipc_read(LS_PARENT_CHANNEL, &body) == MESSAGE_FILE) {
        file_request request;
        LS_ASSERT(body.size > sizeof request);
        memcpy(&request, body.data, sizeof request);
        flags.shared.workers = request.workers;
        flags.reproduce = request.reproduce;
        flags.force = request.force;
        flags.shared.log = request.log;
        flags.for_viewer = request.for_viewer;
        flags.scout_to_tick = request.scout_to_tick;
        if (flags.for_viewer && !flags.scout_to_tick)
            ls_thread_lower_priority(); // Its workers inherit this, so seeks go first.
        if (!all)
            all = ls_shared_memory_open(request.memory_id, NULL);
        const char *path = (const char *)body.data + sizeof request;
        if (!all || !verify_file(all, &all->each[request.place], path, &flags))
            break;
        ls_ipc_send(LS_PARENT_CHANNEL, MESSAGE_READY, NULL, 0);
    }
    ls_buffer_free(&body);
    return all ? LS_EXIT_DONE : LS_EXIT_UNUSABLE;
}

// ---- In the parent.

ls_verifiers *ls_verifiers_create(ls_error *error) {
    int id;
    ls_verifiers *all = ls_shared_memory_create(sizeof *all, &id, error);
    if (all) {
        all->memory_id = id;
        atomic_flag_clear(&all->trace_taken);
    }
    return all;
}

void ls_verifiers_destroy(ls_verifiers *all) {
    for (size_t i = 0; i < LS_COUNT_OF(all->each); i++)
        ls_process_stop(&all->each[i].process);
    ls_shared_memory_close(all);
}

void ls_verifiers_wait(const ls_verifiers *all, uint32_t timeout_ms) {
    ls_ipc_channel channels[LS_COUNT_OF(all->each)];
    uint32_t count = 0;
    for (size_t i = 0; i < LS_COUNT_OF(all->each); i++)
        if (all->each[i].path && all->each[i].process.id)
            channels[count++] = all->each[i].process.channel;
    ls_ipc_wait(channels, count, timeout_ms);
}

static const char *or_empty(const char *text) { return text ? text : ""; }

void ls_verifier_start(ls_verifiers *all, ls_verifier *verifier, const ls_verify_flags *flags,
                       bool in_place) {
    verifier->start_ns = verifier->moved_ns = ls_now_ns();
    verifier->verdict.outcome = LS_UNUSABLE;
    if (in_place) {
        verify_file(all, verifier, verifier->path, flags);
        return;
    }
    const char *arguments[] = {LS_VERIFIER_COMMAND, or_empty(flags->shared.game),
                               or_empty(flags->shared.games), or_empty(flags->trace), NULL};
    if (!verifier->process.id &&
        !ls_process_start(&verifier->process, &(ls_process_options){.arguments = arguments},
                          &verifier->verdict.error)) {
        verifier->finished = true;
        return;
    }
    file_request request;
    memset(&request, 0, sizeof request); // Its padding is sent too.
    request.memory_id = all->memory_id;
    request.place = (uint32_t)(verifier - all->each);
    request.workers = (uint32_t)flags->shared.workers;
    request.reproduce = flags->reproduce;
    request.force = flags->force;
    request.log = flags->shared.log;
    request.for_viewer = flags->for_viewer;
    request.scout_to_tick = flags->scout_to_tick;
    ls_buffer body = {0};
    ls_write_bytes(&body, &request, sizeof request);
    ls_write_bytes(&body, verifier->path, strlen(verifier->path) + 1);
    ls_ipc_send(verifier->process.channel, MESSAGE_FILE, body.data, body.size);
    ls_buffer_free(&body);
}

static void watch_for_stall(ls_verifier *verifier, double timeout_s) {
    uint32_t ticks = atomic_load(&verifier->ticks);
    uint64_t now_ns = ls_now_ns();
    if (ticks != verifier->ticks_seen || atomic_load(&verifier->tracing)) {
        verifier->ticks_seen = ticks;
        verifier->moved_ns = now_ns;
    } else if (timeout_s > 0 && (double)(now_ns - verifier->moved_ns) / 1e9 > timeout_s) {
        verifier->timed_out = true;
        ls_process_kill(&verifier->process);
    }
}

// The recording holds a step that did not end here, which is a divergence.
static void judge_death(ls_verifier *verifier, ls_process_exit ended, double timeout_s) {
    ls_verdict *verdict = &verifier->verdict;
    // An operator or the kernel stopped it, which says nothing of the game.
    bool stopped = !verifier->timed_out && ended.kind == LS_PROCESS_KILLED;
    ls_error cause;
    if (verifier->timed_out)
        ls_error_set(&cause, LS_ERROR_GAME, "the step took over %g s", timeout_s);
    else if (stopped)
        ls_error_set(&cause, LS_ERROR_SYSTEM,
                     "its process was stopped (%s), perhaps for want of memory",
                     ls_process_exit_cause(ended));
    else if (ended.kind == LS_PROCESS_CRASHED)
        ls_error_set(&cause, LS_ERROR_GAME,
                     "its process crashed (%s); verify this file alone with --reproduce under a "
                     "debugger",
                     ls_process_exit_cause(ended));
    else
        ls_error_set(&cause, LS_ERROR_GAME, "its process exited with status %d", ended.code);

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

// Whether the child has finished its file, or has ended.
static bool child_is_done(ls_process *process, ls_process_exit *ended) {
    if (!ls_ipc_wait(&process->channel, 1, 0))
        return ls_process_wait(process, 0, ended);
    ls_buffer body = {0};
    bool ready = ls_ipc_read(process->channel, &body) == MESSAGE_READY;
    ls_buffer_free(&body);
    // The channel closes a moment before the process can be waited for.
    return ready || ls_process_wait(process, ls_now_ns() + 100 * LS_NS_PER_MS, ended);
}

ls_file_verdict *ls_verifier_collect(ls_verifier *verifier, const ls_verify_flags *flags) {
    ls_process_exit ended = {0};
    if (verifier->process.id && !child_is_done(&verifier->process, &ended)) {
        watch_for_stall(verifier, flags->step_timeout_s);
        return NULL;
    }
    if (!verifier->finished)
        judge_death(verifier, ended, flags->step_timeout_s);
    const ls_verdict *verdict = &verifier->verdict;
    ls_file_verdict *file = LS_NEW(ls_file_verdict);
    *file = (ls_file_verdict){.path = verifier->path,
                              .game_flags = &flags->shared,
                              .verdict = *verdict,
                              .lacking = verdict->outcome == LS_VERIFIED &&
                                         flags->require_complete && !ls_verdict_complete(verdict),
                              .trace = *verifier->trace ? ls_copy_text(verifier->trace) : NULL,
                              .seconds = (double)(ls_now_ns() - verifier->start_ns) / 1e9};
    ls_process process = verifier->process;
    if (verifier->timed_out) // It may have finished just before it was killed.
        ls_process_stop(&process);
    memset(verifier, 0, sizeof *verifier);
    verifier->process = process;
    return file;
}
