// Finds a module's instructions whose results differ between CPUs or runs, and traps them.
#include "base/text.h"
#include "check/internal.h"
#include "os/binary.h"
#include <stdio.h>

static const ls_hazard hazards[] = {
    {"rsqrt* rcpss rcpps rcpsh rcpph rcp14* rcp28* frsqrte frecpe",
     "It is an estimate, whose last bits differ between makers and models of CPU.",
     "Divide, and use sqrtf or ls_sqrt, which are exact."},
    {"fsin fcos fsincos fptan fpatan f2xm1 fyl2x fyl2xp1",
     "Makers of CPU round it differently, and other CPUs lack it.",
     "Use the functions of <lockstep/fixed.h>."},
    {"fldt fstpt fmuls fmull fmulp fdivs fdivl fdivp fdivrp",
     "It computes a long double, whose precision differs between kinds of CPU.",
     "Use double, or fixed point."},
    {"cpuid xgetbv", "It asks which CPU this is, so the rules can differ between machines.",
     "Take one path everywhere. LS_SIMD_SYSTEM picks a vector width with no change of results."},
    {"rdtsc rdtscp rdpmc rdpid rdrand rdseed", "It reads a counter or a random source of the CPU.",
     "Take time from cx->tick and chance from ls_random."},
    {"syscall sysenter svc", "It calls the operating system, so no recording holds its result.",
     "Declare a setting or a data type, which are recorded."}};

// AVX's form of an instruction has a `v` in front.
static const char *plain_form(const char *mnemonic) { return mnemonic + (*mnemonic == 'v'); }

typedef struct search {
    const ls_check_options *options;
    ls_check_report *report;
} search;

static void judge(void *self, const char *mnemonic, const char *function, uint64_t place) {
    const search *work = self;
    ls_check_report *report = work->report;
    const char *name = plain_form(mnemonic);
    const ls_hazard *hazard = hazards;
    while (hazard < hazards + LS_COUNT_OF(hazards) && !ls_name_matches(hazard->names, name))
        hazard++;
    if (hazard == hazards + LS_COUNT_OF(hazards) || ls_check_allows(work->options, name))
        return;
    ls_finding *finding = NULL;
    for (uint32_t i = 0; i < report->finding_count; i++)
        if (report->findings[i].kind == LS_FINDING_INSTRUCTION &&
            !strcmp(report->findings[i].detail, name))
            finding = &report->findings[i];
    if (!finding &&
        (finding = ls_report_add_hazard(report, LS_FINDING_INSTRUCTION, name, hazard))) {
        (void)snprintf(finding->function, sizeof finding->function, "%s", function);
        ls_make_printable(finding->function);
    }
    if (finding)
        ls_write_bytes(&finding->places, &place, sizeof place);
}

bool ls_check_instructions(const ls_check_options *options, ls_check_report *report) {
    return ls_binary_disassemble(options->game, judge, &(search){options, report});
}
