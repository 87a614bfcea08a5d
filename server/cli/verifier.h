// Verifies one file in a process of its own, so that a game which crashes or hangs costs only that
// file, and what a module keeps in static variables reaches no other.
#ifndef LS_CLI_VERIFIER_H
#define LS_CLI_VERIFIER_H

#include "cli/verdicts.h"
#include <limits.h>
#include <stdatomic.h>
#include <sys/types.h>

typedef struct ls_verify_flags {
    ls_game_flags shared;
    const char *shard, *trace, *junit;
    double step_timeout_s; // 0 means none.
    bool require_complete, reproduce, force;
} ls_verify_flags;

// It lies in memory that both processes share, so it holds how far a child got before it died.
typedef struct ls_verifier {
    // The parent's.
    const char *path; // NULL while it has no file.
    uint32_t index;
    pid_t pid;
    uint64_t start_ns, moved_ns;
    uint32_t ticks_seen;
    bool timed_out;

    // The child's. Only the atomic ones may be read while it runs.
    atomic_uint ticks, kib_read;
    atomic_bool tracing;
    bool finished;
    ls_verdict verdict;
    char trace[PATH_MAX];
} ls_verifier;

typedef struct ls_verifiers {
    atomic_flag trace_taken; // The path of --trace has gone to a file.
    ls_verifier each[LS_MAX_WORKERS];
} ls_verifiers;

// The process must have one thread, and no other use for SIGCHLD.
ls_verifiers *ls_verifiers_create(ls_error *error);
void ls_verifiers_destroy(ls_verifiers *all);
// Returns once a child has ended, or after that long.
void ls_verifiers_wait(uint64_t most_ns);

// `verifier` has its path and index. With `in_place` this process does the work, for a debugger.
void ls_verifier_start(ls_verifiers *all, ls_verifier *verifier, const ls_verify_flags *flags,
                       bool in_place);
// NULL while it runs. Free the result and its trace.
ls_file_verdict *ls_verifier_collect(ls_verifier *verifier, const ls_verify_flags *flags);

#endif
