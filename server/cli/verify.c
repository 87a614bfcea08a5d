#include "base/memory.h"
#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/output.h"
#include "cli/verdicts.h"
#include "os/clock.h"
#include "os/folder.h"
#include "replay/recording_file.h"
#include "replay/trace.h"
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRESS_PERIOD_NS (100 * LS_NS_PER_MS)
#define MOST_TRACE_COPIES 10000

typedef struct verify_flags {
    ls_game_flags shared;
    const char *shard, *trace, *junit;
    bool require_complete, reproduce, force;
} verify_flags;

// Files are verified side by side, and reported in the order of their names.
typedef struct archive {
    const verify_flags *flags;
    ls_paths paths;
    ls_tuning tuning;
    atomic_uint next;
    atomic_flag trace_taken; // The path of --trace has gone to a file.

    pthread_mutex_t lock; // Over all below, the output, and loading modules.
    ls_file_verdict **finished;
    uint32_t reported;
    uint32_t counts[3]; // By exit status.
    ls_buffer junit_cases;
    bool shows_progress, progress_on_screen;
    uint64_t bytes, bytes_done;
} archive;

// ---- Choosing files.

static bool parse_shard(const char *text, unsigned long *index, unsigned long *count) {
    char *slash = NULL, *end = NULL;
    *index = strtoul(text, &slash, 10);
    if (slash == text || *slash != '/' || strchr(text, '-'))
        return false;
    *count = strtoul(slash + 1, &end, 10);
    return !*end && *index < *count;
}

static int by_path(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

// Every shard sorts the same list and takes each Nth of it, so that their shares are even.
static bool choose_files(const ls_command_line *line, const char *shard, ls_paths *chosen,
                         ls_error *error) {
    unsigned long index = 0, count = 1;
    if (shard && !parse_shard(shard, &index, &count))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "--shard takes I/N with I from 0 to N - 1, such as 0/4, not '%s'", shard);
    ls_paths all = {0};
    bool listed = true;
    for (uint32_t i = 0; listed && i < line->operands.count; i++) {
        const char *path = line->operands.items[i];
        if (ls_is_folder(path))
            listed = ls_list_files(path, LS_RECORDING_SUFFIX, true, &all, error);
        else
            ls_paths_add(&all, path);
    }
    if (listed && !all.count)
        listed = LS_FAIL(error, LS_ERROR_INVALID, "found no recording (*%s) in %s",
                         LS_RECORDING_SUFFIX, line->operands.items[0]);
    if (listed && shard)
        qsort((void *)all.items, all.count, sizeof *all.items, by_path);
    for (uint32_t i = 0; listed && i < all.count; i++)
        if (i % count == index)
            ls_paths_add(chosen, all.items[i]);
    ls_paths_free(&all);
    return listed;
}

static uint64_t size_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

// ---- Progress and results.

typedef struct progress {
    archive *all;
    uint64_t offset, due_ns;
} progress;

static void show_progress(void *self, uint64_t offset) {
    progress *own = self;
    uint64_t now_ns = ls_now_ns();
    if (now_ns < own->due_ns)
        return;
    archive *all = own->all;
    pthread_mutex_lock(&all->lock);
    all->bytes_done += offset - own->offset;
    (void)fprintf(stderr, "\r\033[KVerifying: %" PRIu64 "%%, %u of %u files done",
                  ls_min_u64(100, all->bytes_done * 100 / ls_max_u64(all->bytes, 1)), all->reported,
                  all->paths.count);
    all->progress_on_screen = true;
    pthread_mutex_unlock(&all->lock);
    *own = (progress){all, offset, now_ns + PROGRESS_PERIOD_NS};
}

static void report(archive *all, const ls_file_verdict *file) {
    enum ls_exit status = ls_file_verdict_status(file);
    ls_buffer out = {0};
    if (all->progress_on_screen)
        (void)fputs("\r\033[K", stderr);
    all->progress_on_screen = false;
    if (status == LS_EXIT_UNUSABLE) {
        ls_write_verdict_text(file, &out);
        (void)fprintf(stderr, "lockstep verify: %s", (const char *)out.data);
        out.size = 0;
    }
    if (all->flags->shared.json)
        ls_write_verdict_json(file, &out);
    else if (status != LS_EXIT_UNUSABLE)
        ls_write_verdict_text(file, &out);
    ls_print_buffer(&out);
    (void)fflush(stdout);
    ls_buffer_free(&out);
    if (all->flags->junit)
        ls_write_verdict_junit(file, &all->junit_cases);
    all->counts[status]++;
}

static void hand_in(archive *all, uint32_t index, ls_file_verdict *file, uint64_t bytes) {
    pthread_mutex_lock(&all->lock);
    all->bytes_done += bytes;
    all->finished[index] = file;
    for (; all->reported < all->paths.count && all->finished[all->reported]; all->reported++) {
        report(all, all->finished[all->reported]);
        free(all->finished[all->reported]->trace);
        free(all->finished[all->reported]);
    }
    pthread_mutex_unlock(&all->lock);
}

// ---- Traces.

// Only the first divergence can have the path of --trace. Others go beside it, and without the flag
// into the working folder, since an archive is often read-only. None of those replaces a file.
static char *save_trace(archive *all, const ls_file_verdict *file, ls_bytes trace,
                        ls_error *error) {
    const verify_flags *flags = all->flags;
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

static void keep_trace(archive *all, ls_file_verdict *file, ls_bytes trace) {
    ls_error error = file->verdict.untraced;
    if (trace.size)
        file->trace = save_trace(all, file, trace, &error);
    if (!file->trace)
        (void)fprintf(stderr, "lockstep verify: no trace was written: %s\n", error.message);
}

// ---- Verifying.

// The report names the file itself.
static void drop_path(ls_error *error, const char *path) {
    ls_error prefix;
    ls_error_set(&prefix, LS_OK, "%s: ", path);
    size_t size = strlen(prefix.message);
    if (strncmp(error->message, prefix.message, size) == 0)
        memmove(error->message, error->message + size, strlen(error->message + size) + 1);
}

static bool find_game(archive *all, const ls_recording_file *recording, ls_found_game *found,
                      ls_error *error) {
    pthread_mutex_lock(&all->lock);
    bool done = ls_find_recorded_game(&all->flags->shared, recording->header->schema, found, error);
    pthread_mutex_unlock(&all->lock);
    return done;
}

static void verify_file(archive *all, uint32_t index) {
    const verify_flags *flags = all->flags;
    uint64_t start_ns = ls_now_ns();
    ls_file_verdict *file = LS_NEW(ls_file_verdict);
    ls_verdict *verdict = &file->verdict;
    file->path = all->paths.items[index];
    file->game_flags = &flags->shared;
    verdict->outcome = LS_UNUSABLE;
    progress own = {all, 0, start_ns + PROGRESS_PERIOD_NS};
    ls_found_game found = {0};
    ls_recording_file *recording = ls_recording_file_open(file->path, &verdict->error);
    if (!recording) {
        drop_path(&verdict->error, file->path);
    } else if (find_game(all, recording, &found, &verdict->error)) {
        ls_buffer trace = {0};
        ls_verify_options options = {&all->tuning, flags->reproduce,
                                     all->shows_progress ? show_progress : NULL, &own, &trace};
        ls_verify(recording->reader, found.game, &options, verdict);
        if (verdict->outcome == LS_DIVERGED)
            keep_trace(all, file, ls_buffer_bytes(&trace));
        ls_buffer_free(&trace);
    }
    file->lacking =
        verdict->outcome == LS_VERIFIED && flags->require_complete && !ls_verdict_complete(verdict);
    uint64_t unreported = recording ? recording->size - own.offset : 0;
    ls_recording_file_close(recording);
    pthread_mutex_lock(&all->lock);
    ls_found_game_close(&found);
    pthread_mutex_unlock(&all->lock);
    file->seconds = (double)(ls_now_ns() - start_ns) / 1e9;
    hand_in(all, index, file, unreported);
}

static void verify_files(void *data, uint32_t task LS_UNUSED, uint32_t worker LS_UNUSED) {
    archive *all = data;
    for (uint32_t index; (index = atomic_fetch_add(&all->next, 1)) < all->paths.count;)
        verify_file(all, index);
}

static bool verify_archive(archive *all, ls_error *error) {
    ls_pool *pool = ls_start_workers(&all->flags->shared, &all->tuning, error);
    if (!pool)
        return false;
    all->shows_progress = isatty(STDERR_FILENO);
    for (uint32_t i = 0; all->shows_progress && i < all->paths.count; i++)
        all->bytes += size_of(all->paths.items[i]);
    all->finished = ls_allocate(all->paths.count, sizeof *all->finished);
    pthread_mutex_init(&all->lock, NULL);
    // One file has all the workers. With more, each worker takes a file, and finds the pool busy.
    const ls_executor *executor = all->tuning.executor;
    if (all->paths.count > 1)
        executor->run(executor->self, verify_files, all,
                      ls_min_u32(executor->workers, all->paths.count));
    else
        verify_files(all, 0, 0);
    pthread_mutex_destroy(&all->lock);
    free((void *)all->finished);
    ls_pool_destroy(pool);
    return true;
}

static bool write_junit(const archive *all, uint64_t start_ns, ls_error *error) {
    ls_buffer xml = {0};
    ls_write_junit_report(ls_buffer_bytes(&all->junit_cases), all->counts,
                          (double)(ls_now_ns() - start_ns) / 1e9, &xml);
    bool written = ls_write_file(all->flags->junit, xml.data, xml.size,
                                 all->flags->force ? LS_CREATE_FORCE : 0, error);
    ls_buffer_free(&xml);
    return written;
}

// Better said now than after an hour's work.
static bool may_write(const char *path, bool force, ls_error *error) {
    return !path || force || !ls_path_exists(path) ||
           LS_FAIL(error, LS_ERROR_INVALID, "%s: exists; give --force to replace it", path);
}

static int verify_all(const ls_command_line *line, const verify_flags *flags) {
    archive all = {.flags = flags, .trace_taken = ATOMIC_FLAG_INIT};
    uint64_t start_ns = ls_now_ns();
    ls_error error;
    bool done = may_write(flags->junit, flags->force, &error) &&
                may_write(flags->trace, flags->force, &error) &&
                choose_files(line, flags->shard, &all.paths, &error) &&
                verify_archive(&all, &error) &&
                (!flags->junit || write_junit(&all, start_ns, &error));
    if (done && all.paths.count != 1)
        (void)fprintf(stderr, "%u ok, %u failed, %u unusable\n", all.counts[LS_EXIT_DONE],
                      all.counts[LS_EXIT_NO], all.counts[LS_EXIT_UNUSABLE]);
    ls_buffer_free(&all.junit_cases);
    ls_paths_free(&all.paths);
    if (!done)
        return ls_command_failed(line, &error);
    if (all.counts[LS_EXIT_UNUSABLE])
        return LS_EXIT_UNUSABLE;
    return all.counts[LS_EXIT_NO] ? LS_EXIT_NO : LS_EXIT_DONE;
}

int ls_command_verify(int argc, char **argv) {
    verify_flags to = {.shared = LS_GAME_FLAG_DEFAULTS};
    const ls_flag flags[] = {
        LS_GAME_FLAGS(&to.shared),
        {"shard", "I/N", "Take only share I of N, counting from 0.", .text = &to.shard},
        {"trace", "FILE", "Where a divergence's trace goes. The default is NAME-tick-N.lstrace.",
         .text = &to.trace},
        {"junit", "FILE", "Write a JUnit report.", .text = &to.junit},
        {"require-complete", NULL, "Fail a recording that was cut short or has a gap.",
         .on = &to.require_complete},
        {"reproduce", NULL, "Also run a last step that never finished, as after a crash in it.",
         .on = &to.reproduce},
        {"force", NULL, "Replace the files of --trace and --junit.", .on = &to.force},
        LS_JSON_FLAG(&to.shared),
        {0}};
    ls_command_line line = {
        .command = "lockstep verify",
        .synopsis = "FILE|DIR...",
        .summary = "Simulates recordings again, and compares every tick and keyframe. At a\n"
                   "divergence it writes a trace for `lockstep explain`, and exits with 1.",
        .example = "lockstep verify recordings --games archive --junit report.xml",
        .flags = flags,
        .least_operands = 1,
        .most_operands = UINT32_MAX};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    int status = verify_all(&line, &to);
    ls_command_line_free(&line);
    return status;
}
