// Reads a module's ELF symbol table for functions whose results differ between machines or runs.
#include "replay/check_parts.h"
#include "replay/elf_file.h"
#include <stdio.h>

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

static void judge_symbols(ls_bytes file, const ElfW(Shdr) * symbols, const ElfW(Shdr) * names,
                          ls_check_report *report) {
    ElfW(Sym) symbol;
    for (uint64_t at = 0; at < symbols->sh_size &&
                          ls_elf_copy(file, symbols->sh_offset + at, &symbol, sizeof symbol);
         at += sizeof symbol) {
        uint64_t name_at = (uint64_t)names->sh_offset + symbol.st_name;
        if (symbol.st_shndx != SHN_UNDEF || name_at >= file.size)
            continue;
        const char *name = (const char *)file.data + name_at;
        judge(name, strnlen(name, file.size - (size_t)name_at), report);
    }
}

bool ls_check_imports(const ls_game *game, ls_check_report *report, ls_error *error) {
    ls_buffer file = {0};
    bool read = ls_elf_read(game, &file, error);
    ls_bytes bytes = ls_buffer_bytes(&file);
    ElfW(Shdr) section, names;
    for (size_t place = 0; read && ls_elf_section(bytes, place, &section); place++)
        if (section.sh_type == SHT_DYNSYM && ls_elf_section(bytes, section.sh_link, &names))
            judge_symbols(bytes, &section, &names, report);
    ls_buffer_free(&file);
    return read;
}
