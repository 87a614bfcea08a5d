// Finds a module's imports whose results differ between machines or runs, and traps their calls.
#include "check/internal.h"
#include "replay/elf_file.h"
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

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

static bool is_named(ls_bytes symbol, const char *name) {
    return symbol.size && symbol.size == strlen(name) && !memcmp(symbol.data, name, symbol.size);
}

static bool is_allowed(const ls_check_options *options, ls_bytes symbol) {
    for (uint32_t i = 0; i < options->allowed_import_count; i++)
        if (is_named(symbol, options->allowed_imports[i]))
            return true;
    return false;
}

// Empty if the symbol is no import.
static ls_bytes import_at(ls_bytes file, const ElfW(Shdr) * symbols, uint64_t place) {
    ElfW(Shdr) names;
    ElfW(Sym) symbol;
    if (!ls_elf_section(file, symbols->sh_link, &names) ||
        !ls_elf_copy(file, symbols->sh_offset + place * sizeof symbol, &symbol, sizeof symbol) ||
        symbol.st_shndx != SHN_UNDEF || (uint64_t)names.sh_offset + symbol.st_name >= file.size)
        return (ls_bytes){NULL, 0};
    size_t at = (size_t)names.sh_offset + symbol.st_name;
    return (ls_bytes){file.data + at, strnlen((const char *)file.data + at, file.size - at)};
}

bool ls_check_imports(const ls_check_options *options, ls_check_report *report, ls_error *error) {
    ls_buffer file = {0};
    bool read = ls_elf_read(options->game, &file, error);
    ls_bytes bytes = ls_buffer_bytes(&file);
    ElfW(Shdr) section;
    for (size_t place = 0; read && ls_elf_section(bytes, place, &section); place++) {
        if (section.sh_type != SHT_DYNSYM)
            continue;
        for (uint64_t i = 0; i < ls_min_u64(section.sh_size, bytes.size) / sizeof(ElfW(Sym)); i++) {
            ls_bytes name = import_at(bytes, &section, i);
            if (!is_allowed(options, name))
                judge((const char *)name.data, name.size, report);
        }
    }
    ls_buffer_free(&file);
    return read;
}

// ---- The trap. Its address replaces the one that the loader wrote where the relocations say.

static struct {
    const char *name;
    ls_ipc_channel channel;
} trapped;

static _Noreturn void spring_trap(void) {
    ls_ipc_send(trapped.channel, LS_IPC_FAILED, trapped.name, strlen(trapped.name) + 1);
    _exit(0);
}

static void set_trap(uint8_t *slot) {
    void (*trap)(void) = spring_trap;
    size_t before = (uintptr_t)slot % (size_t)sysconf(_SC_PAGESIZE);
    if (mprotect(slot - before, before + sizeof trap, PROT_READ | PROT_WRITE) == 0)
        memcpy(slot, (const void *)&trap, sizeof trap);
}

static void trap_relocations(ls_bytes file, const ElfW(Shdr) * relocations, uint8_t *base) {
    size_t size = relocations->sh_type == SHT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    ElfW(Shdr) symbols;
    if (!ls_elf_section(file, relocations->sh_link, &symbols) || symbols.sh_type != SHT_DYNSYM)
        return;
    ElfW(Rel) entry; // A Rela starts the same way.
    for (uint64_t at = 0; at < relocations->sh_size &&
                          ls_elf_copy(file, relocations->sh_offset + at, &entry, sizeof entry);
         at += size) {
        uint64_t info = entry.r_info;
        uint64_t place = sizeof entry.r_info == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
        if (is_named(import_at(file, &symbols, place), trapped.name))
            set_trap(base + entry.r_offset);
    }
}

void ls_check_trap_import(const ls_game *game, const char *name, ls_ipc_channel channel) {
    trapped.name = name;
    trapped.channel = channel;
    ls_buffer file = {0};
    Dl_info module;
    bool read = dladdr(game, &module) && ls_elf_read(game, &file, NULL);
    ElfW(Shdr) section;
    for (size_t place = 0; read && ls_elf_section(ls_buffer_bytes(&file), place, &section); place++)
        if (section.sh_type == SHT_REL || section.sh_type == SHT_RELA)
            trap_relocations(ls_buffer_bytes(&file), &section, module.dli_fbase);
    ls_buffer_free(&file);
}
