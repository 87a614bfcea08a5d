// What a finding most likely means, and what cures it.
#include "base/text.h"
#include "check/internal.h"

const char *ls_trial_name(ls_trial trial) {
    static const char *const names[LS_TRIAL_COUNT] = {
        "reference",    "repeat",      "poison-a5",    "poison-5a",   "restore",   "rollback",
        "second-match", "avx2",        "avx512",       "other-build", "sanitized", "trap",
        "shuffle",      "two-workers", "many-workers", "overlap"};
    return names[trial];
}

const char *ls_finding_kind_name(ls_finding_kind kind) {
    static const char *const names[] = {"difference",  "undeclared_write", "nan",
                                        "import",      "failure",          "static_write",
                                        "instruction", "sanitizer"};
    return names[kind];
}

ls_finding *ls_report_add(ls_check_report *report, ls_finding_kind kind) {
    if (report->finding_count == LS_MAX_FINDINGS)
        return NULL;
    ls_finding *finding = &report->findings[report->finding_count++];
    *finding = (ls_finding){.kind = kind};
    return finding;
}

ls_finding *ls_report_add_hazard(ls_check_report *report, ls_finding_kind kind, const char *name,
                                 const ls_hazard *hazard) {
    ls_finding *finding = ls_report_add(report, kind);
    if (finding) {
        (void)snprintf(finding->detail, sizeof finding->detail, "%s", name);
        ls_make_printable(finding->detail);
        finding->is_uncalled = true;
        finding->cause = hazard->cause;
        finding->cure = hazard->cure;
    }
    return finding;
}

void ls_check_report_free(ls_check_report *report) {
    for (uint32_t i = 0; i < report->finding_count; i++)
        ls_buffer_free(&report->findings[i].places);
    for (int kind = 0; kind < LS_GAP_COUNT; kind++)
        ls_buffer_free(&report->gaps[kind]);
}

static void say(ls_finding *finding, const char *cause, const char *cure) {
    finding->cause = cause;
    finding->cure = cure;
}

static void diagnose_by_trial(ls_finding *finding) {
    switch ((ls_trial)__builtin_ctz(finding->trials)) {
    case LS_TRIAL_REFERENCE:
        say(finding, "The game fails under ordinary inputs.",
            "Fix what the message names. `lockstep run` with the same --seed and --bots, or the "
            "same "
            "script, repeats it.");
        break;
    case LS_TRIAL_REPEAT:
        say(finding,
            "It uses a value from outside the match: a clock, the process, or an address, as when "
            "pointers are sorted or hashed.",
            "Take time from cx->tick and chance from ls_random, and order by entity id.");
        break;
    case LS_TRIAL_POISON:
    case LS_TRIAL_OTHER_POISON:
        say(finding,
            "It reads uninitialised memory: a variable, a struct's padding, or scratch or heap "
            "memory.",
            "Set every value before it is read, and compare or hash fields, never whole structs.");
        break;
    case LS_TRIAL_RESTORE:
        say(finding,
            "It keeps state outside the world, such as a static counter or a cache, which a "
            "restore or a late join lacks.",
            "Move that state into a component or a singleton, or compute it again on every tick.");
        break;
    case LS_TRIAL_ROLLBACK:
        say(finding,
            "It keeps state outside the world that a rollback does not undo, such as a cache that "
            "expects each tick to run once and in order. A predicting client would desync.",
            "Move that state into a component or a singleton, or compute it again on every call.");
        break;
    case LS_TRIAL_SECOND_MATCH:
        say(finding,
            "It keeps something from an earlier match in the same process, such as a cache that is "
            "filled once.",
            "Move that state into a component or a singleton, or compute it again on every call.");
        break;
    case LS_TRIAL_SANITIZED:
        say(finding,
            "It depends on how it was compiled, most often through an unset value, or the "
            "sanitized module is older than the game's.",
            "Build both again. If they still differ, set every value before it is read.");
        break;
    case LS_TRIAL_AVX2:
    case LS_TRIAL_AVX512:
        say(finding,
            "Its vector path gives other bits than its scalar path, most often through fused "
            "multiply-add or reordered float sums.",
            "Build with lockstep_add_game(), with no -ffast-math, or use fixed point.");
        break;
    case LS_TRIAL_OTHER_BUILD:
        say(finding,
            "It depends on the compiler or its flags: plain `char`, fused multiply-add, the order "
            "of arguments, or undefined behaviour.",
            "Use sized integers, build with lockstep_add_game(), and add "
            "lockstep_add_sanitized_game().");
        break;
    default:
        say(finding,
            "It has a data race: batches or systems share a variable, so the result depends on "
            "their order.",
            "Combine results with a `reduce` term or events, and keep no static variable.");
    }
}

void ls_check_diagnose(ls_check_report *report) {
    for (uint32_t i = 0; i < report->finding_count; i++) {
        ls_finding *finding = &report->findings[i];
        if (finding->kind == LS_FINDING_UNDECLARED_WRITE)
            say(finding,
                "It writes to something that it declared as read, or through a pointer that it "
                "kept, so the hash and the schedule miss the write. The check stops here.",
                "Declare the term as `write`, and never cast const away.");
        else if (finding->kind == LS_FINDING_NAN)
            say(finding,
                "A float became NaN, as 0/0 does. Its sign and its conversion to an integer differ "
                "between CPUs.",
                "Test for the zero, or the negative root, before the operation.");
        else if (finding->kind == LS_FINDING_STATIC_WRITE)
            say(finding,
                "No snapshot holds a static variable, and every match and thread in a process "
                "shares it.",
                "Keep state in a component or a singleton, working memory in ls_scratch, and "
                "tables in const arrays or a data type.");
        else if (finding->kind == LS_FINDING_SANITIZER)
            say(finding,
                "Its behaviour is undefined, so the result depends on the compiler, the CPU and "
                "what lies nearby in memory.",
                "Fix the line that the message names.");
        else if (!finding->cause)
            diagnose_by_trial(finding);
    }
}
