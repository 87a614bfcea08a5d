#include "base/hash.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/verify_report.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/os_error.h"
#include "os/thread.h"
#include "replay/recording_file.h"
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define PROGRESS_PERIOD_NS (100 * LS_NS_PER_MS)

// Files are verified side by side, and reported in the order of their names.
typedef struct archive {
    const ls_verify_flags *flags;
    ls_paths paths;
    ls_verifiers *verifiers;
    uint32_t verifier_count; // How many of them are used.
    ls_file_verdict **finished;
    uint32_t started, reported;
    uint32_t counts[3]; // By exit status.
    ls_buffer junit_cases;
    bool shows_progress, progress_on_screen;
    uint64_t bytes, bytes_done, progress_due_ns;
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

// A file's share follows from its own name, so shards agree even while the archive changes.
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
        uint32_t first = all.count;
        bool is_folder = ls_is_folder(path);
        if (is_folder)
            listed = ls_list_tree(path, LS_RECORDING_SUFFIX, &all, error);
        else
            ls_paths_add(&all, path);
        for (uint32_t place = first; place < all.count; place++) {
            const char *name = all.items[place] + (is_folder ? strlen(path) : 0);
            name += strspn(name, LS_PATH_SEPARATORS);
            if (ls_hash(name, strlen(name)) % count == index)
                ls_paths_add(chosen, all.items[place]);
        }
    }
    if (listed && !all.count)
        listed = LS_FAIL(error, LS_ERROR_INVALID, "found no recording (*%s) in %s",
                         LS_RECORDING_SUFFIX, line->operands.items[0]);
    ls_paths_free(&all);
    return listed;
}

// ---- Progress and results.

static void show_progress(archive *all) {
    uint64_t now_ns = ls_now_ns(), done = all->bytes_done;
    if (!all->shows_progress || now_ns < all->progress_due_ns)
        return;
    for (uint32_t i = 0; i < all->verifier_count; i++)
        done += (uint64_t)atomic_load(&all->verifiers->each[i].kib_read) << 10;
    (void)fprintf(stderr, "\r\033[KVerifying: %" PRIu64 "%%, %u of %u files done",
                  ls_min_u64(100, done * 100 / ls_max_u64(all->bytes, 1)), all->reported,
                  all->paths.count);
    all->progress_on_screen = true;
    all->progress_due_ns = now_ns + PROGRESS_PERIOD_NS;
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
    if (file->verdict.outcome == LS_DIVERGED && !file->trace && *file->verdict.untraced.message)
        (void)fprintf(stderr, "lockstep verify: no trace was written: %s\n",
                      file->verdict.untraced.message);
    if (all->flags->shared.json)
        ls_write_verdict_json(file, &out);
    else if (status != LS_EXIT_UNUSABLE)
        ls_write_verdict_text(file, &out);
    ls_print_buffer(&out);
    (void)fflush(ls_results_stream());
    ls_buffer_free(&out);
    if (all->flags->junit)
        ls_write_verdict_junit(file, &all->junit_cases);
    all->counts[status]++;
}

static void report_in_order(archive *all, uint32_t index, ls_file_verdict *file) {
    if (all->shows_progress)
        all->bytes_done += ls_status_of_path(file->path, true).size;
    all->finished[index] = file;
    for (; all->reported < all->paths.count && all->finished[all->reported]; all->reported++) {
        report(all, all->finished[all->reported]);
        free(all->finished[all->reported]->trace);
        free(all->finished[all->reported]);
    }
}

// ---- Verifying.

// True if the verifier finished a file or was given one.
static bool poll_verifier(archive *all, ls_verifier *verifier, const ls_verify_flags *flags) {
    if (verifier->path) {
        uint32_t index = verifier->index;
        ls_file_verdict *file = ls_verifier_collect(verifier, all->flags);
        if (!file)
            return false;
        report_in_order(all, index, file);
        return true;
    }
    if (all->started == all->paths.count)
        return false;
    verifier->index = all->started++;
    verifier->path = all->paths.items[verifier->index];
    // Only a parent can time a step out.
    bool in_place = flags->reproduce && all->paths.count == 1 && flags->step_timeout_s <= 0;
    ls_verifier_start(all->verifiers, verifier, flags, in_place);
    return true;
}

static bool verify_archive(archive *all, ls_error *error) {
    all->verifiers = ls_verifiers_create(error);
    if (!all->verifiers)
        return false;
    // Each worker takes a file. With fewer files than workers, each file gets several threads.
    ls_verify_flags each = *all->flags;
    uint32_t cores = ls_min_u32(ls_core_count(), LS_MAX_WORKERS);
    uint32_t workers = each.shared.workers ? (uint32_t)each.shared.workers : cores;
    all->verifier_count = ls_min_u32(ls_min_u32(workers, ls_max_u32(cores, 2)), all->paths.count);
    each.shared.workers = ls_max_u32(workers / ls_max_u32(all->paths.count, 1), 1);

    all->shows_progress = isatty(STDERR_FILENO);
    all->progress_due_ns = ls_now_ns() + PROGRESS_PERIOD_NS;
    for (uint32_t i = 0; all->shows_progress && i < all->paths.count; i++)
        all->bytes += ls_status_of_path(all->paths.items[i], true).size;
    all->finished = ls_allocate(all->paths.count, sizeof *all->finished);
    while (all->reported < all->paths.count) {
        show_progress(all);
        bool moved = false;
        for (uint32_t i = 0; i < all->verifier_count; i++)
            moved |= poll_verifier(all, &all->verifiers->each[i], &each);
        if (!moved)
            ls_verifiers_wait(all->verifiers, PROGRESS_PERIOD_NS / LS_NS_PER_MS);
    }
    free((void *)all->finished);
    ls_verifiers_destroy(all->verifiers);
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

// Checked first, so that an unwritable report does not waste a long run.
static bool may_write(const char *path, bool force, ls_error *error) {
    if (!path)
        return true;
    if (ls_is_folder(path))
        return LS_FAIL(error, LS_ERROR_INVALID, "%s: is a folder; give the name of a file", path);
    if (ls_is_recording_path(path)) // As from `--junit *.lsrec`.
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "%s: is the name of a recording; give the report or trace another", path);
    if (ls_path_exists(path))
        return force ||
               LS_FAIL(error, LS_ERROR_INVALID, "%s: exists; give --force to replace it", path);
    char *folder = ls_path_parent(path);
    bool writable = ls_may_write_in(folder) || LS_OS_FAIL(error, path, "create it");
    free(folder);
    return writable;
}

static int verify_all(const ls_command_line *line, const ls_verify_flags *flags) {
    archive all = {.flags = flags};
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
    ls_verify_flags to = {.shared = LS_GAME_FLAG_DEFAULTS};
    const ls_flag flags[] = {
        LS_GAME_FLAGS(&to.shared),
        LS_LOG_FLAG(&to.shared),
        {"shard", "I/N", "Take only share I of N, counting from 0.", .text = &to.shard},
        {"trace", "FILE", "Where a divergence's trace goes. The default is NAME-tick-N.lstrace.",
         .text = &to.trace},
        {"junit", "FILE", "Write a JUnit report.", .text = &to.junit},
        {"require-complete", NULL, "Fail a recording that was cut short or has a gap.",
         .on = &to.require_complete},
        {"reproduce", NULL, "Also run a last step that never finished, as after a crash in it.",
         .on = &to.reproduce},
        {"step-timeout", "S", "Fail a file if one step takes longer. The default is no limit.",
         .decimal = &to.step_timeout_s},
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
