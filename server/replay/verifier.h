// Verifies one file in a child process, so that a game which crashes or hangs costs only that file.
// A child that loaded a module ends with its file, so that the module's static variables reach no
// other. One that verified a bundled game takes the next file, which saves starting a program.
#ifndef LS_REPLAY_VERIFIER_H
#define LS_REPLAY_VERIFIER_H

#include "os/folder.h"
#include "os/process.h"
#include "replay/game_search.h"
#include "replay/verify.h"
#include <stdatomic.h>

// The hidden command that a child is started with. It must lead to ls_verifier_main.
#define LS_VERIFIER_COMMAND "internal-verify"

typedef struct ls_verify_flags {
    ls_game_flags shared;
    const char *shard, *trace, *junit;
    double step_timeout_s; // 0 means none.
    bool require_complete, reproduce, force;
    bool for_viewer; // Time the systems, and write no trace. Only one file may run at a time.
    uint64_t scout_to_tick; // If not 0, the child calls ls_play_to in place of ls_verify.
} ls_verify_flags;

typedef struct ls_file_verdict {
    const char *path;
    const ls_game_flags *game_flags;
    ls_verdict verdict;
    bool lacking; // It verified, but --require-complete refuses it.
    char *trace;  // The path of the trace that was written, or NULL.
    double seconds;
} ls_file_verdict;

// It lies in memory that both processes share, so it holds how far a child got before it died.
typedef struct ls_verifier {
    // The parent's.
    const char *path; // NULL while it has no file.
    uint32_t index;
    ls_process process;
    uint64_t start_ns, moved_ns;
    uint32_t ticks_seen;
    bool timed_out;

    // The child's. Only the atomic ones may be read while it runs.
    atomic_uint ticks, kib_read;
    atomic_bool tracing;
    bool finished;
    ls_verdict verdict;
    char trace[LS_MAX_PATH_BYTES];
} ls_verifier;

typedef struct ls_verifiers {
    int memory_id;
    atomic_flag trace_taken; // The path of --trace has gone to a file.
    ls_verified_times times; // With `for_viewer`.
    ls_verifier each[LS_MAX_WORKERS];
} ls_verifiers;

ls_verifiers *ls_verifiers_create(ls_error *error);
void ls_verifiers_destroy(ls_verifiers *all);
// Returns once a child has finished its file or ended, or after that long.
void ls_verifiers_wait(const ls_verifiers *all, uint32_t timeout_ms);

// `verifier` has its path and index. With `in_place` this process does the work, for a debugger.
void ls_verifier_start(ls_verifiers *all, ls_verifier *verifier, const ls_verify_flags *flags,
                       bool in_place);
// NULL while it runs. Otherwise the verifier is free again. Free the result and its trace.
ls_file_verdict *ls_verifier_collect(ls_verifier *verifier, const ls_verify_flags *flags);

int ls_verifier_main(int argc, char **argv);

#endif
