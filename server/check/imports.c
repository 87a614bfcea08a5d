// Finds a module's imports whose results differ between machines or runs, and traps their calls.
#include "check/internal.h"
#include "os/binary.h"
#include <stdio.h>
#include <stdlib.h>

typedef struct hazard {
    const char *names;    // Each with a space on both sides.
    const char *suffixes; // Letters that may follow a name, as in sinf and sinl.
    const char *cause, *cure;
} hazard;

static const hazard hazards[] = {
    {" rand rand_r srand random random_r srandom drand48 erand48 lrand48 nrand48 mrand48 jrand48 "
     "arc4random arc4random_buf arc4random_uniform getrandom getentropy ",
     "", "Its numbers come from state outside the world, and differ between C libraries.",
     "Draw with ls_random."},
    {" time clock clock_gettime gettimeofday timespec_get __time64 __clock_gettime64 "
     "__gettimeofday64 _ZNSt6chrono3_V212system_clock3nowEv _ZNSt6chrono3_V212steady_clock3nowEv ",
     "", "A clock gives every run another value.", "Count time in ticks, from cx->tick."},
    {" sin cos tan sincos asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 exp10 "
     "expm1 log log2 log10 log1p pow cbrt hypot erf erfc tgamma lgamma ",
     "fl", "C libraries, and one library on different CPUs, round it differently.",
     "Use the functions of <lockstep/fixed.h>. Of the float functions, sqrt, floor, ceil, trunc, "
     "round, fabs and fmod are exact."},
    {" getenv secure_getenv getpid gettid pthread_self sched_getcpu ", "",
     "Its result belongs to the process, and no recording holds it.",
     "Declare a setting, which is recorded."},
    {" pthread_create thrd_create ", "", "Threads of the game's own finish in any order.",
     "Declare a job, which the engine merges in order."}};

static bool lists(const hazard *kind, const char *name, size_t size) {
    char word[64];
    int length = snprintf(word, sizeof word, " %.*s ", (int)size, name);
    return length < (int)sizeof word && strstr(kind->names, word);
}

static void judge(const char *name, size_t size, ls_check_report *report) {
    for (const hazard *kind = hazards; size && kind < hazards + LS_COUNT_OF(hazards); kind++) {
        if (!lists(kind, name, size) &&
            !(strchr(kind->suffixes, name[size - 1]) && lists(kind, name, size - 1)))
            continue;
        ls_finding *finding = ls_report_add(report, LS_FINDING_IMPORT);
        if (finding) {
            (void)snprintf(finding->detail, sizeof finding->detail, "%.*s", (int)size, name);
            finding->cause = kind->cause;
            finding->cure = kind->cure;
        }
    }
}

static bool is_allowed(const ls_check_options *options, const char *name) {
    for (uint32_t i = 0; i < options->allowed_import_count; i++)
        if (!strcmp(name, options->allowed_imports[i]))
            return true;
    return false;
}

bool ls_check_imports(const ls_check_options *options, ls_check_report *report, ls_error *error) {
    ls_buffer names = {0};
    bool read = ls_binary_imports(options->game, &names, error);
    for (size_t at = 0; at < names.size;) {
        const char *name = (const char *)names.data + at;
        if (!is_allowed(options, name))
            judge(name, strlen(name), report);
        at += strlen(name) + 1;
    }
    ls_buffer_free(&names);
    return read;
}

static struct {
    const char *name;
    ls_ipc_channel channel;
} trapped;

static _Noreturn void spring_trap(void) {
    ls_ipc_send(trapped.channel, LS_IPC_FAILED, trapped.name, strlen(trapped.name) + 1);
    _Exit(0);
}

void ls_check_trap_import(const ls_game *game, const char *name, ls_ipc_channel channel) {
    trapped.name = name;
    trapped.channel = channel;
    ls_binary_redirect(game, name, spring_trap);
}
