#include <lockstep/world.h>

#include "base/memory.h"
#include "base/module_abi.h"
#include "os/file.h"
#include "os/folder.h"
#include <dlfcn.h>
#include <fenv.h>
#include <float.h>
#include <link.h>

#define HOW_TO_BUILD "build it with lockstep_add_game() against Lockstep " LS_VERSION

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;

struct ls_module {
    void *library;
    const ls_game *game;
};

// ---- The file. dlopen crashes on one that is cut short, and calls one for another CPU missing.

static bool read_whole(ls_file *file, uint64_t offset, void *to, size_t size) {
    size_t got;
    return ls_file_read_at(file, offset, to, size, &got, NULL) && got == size;
}

static bool is_for_this_cpu(const elf_header *header) {
    static const char own_address = 0;
    Dl_info own;
    if (!dladdr(&own_address, &own))
        return true;
    const elf_header *ours = own.dli_fbase;
    return header->e_ident[EI_CLASS] == ours->e_ident[EI_CLASS] &&
           header->e_machine == ours->e_machine;
}

static bool holds_its_segments(ls_file *file, const elf_header *header, uint64_t size) {
    for (uint64_t i = 0; i < header->e_phnum; i++) {
        elf_segment segment;
        if (!read_whole(file, header->e_phoff + i * sizeof segment, &segment, sizeof segment) ||
            segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
            return false;
    }
    return true;
}

static const char *fault_of_file(ls_file *file) {
    elf_header header;
    uint64_t size;
    if (!read_whole(file, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return "is not a game module: it is no shared object";
    if (!is_for_this_cpu(&header))
        return "was built for another kind of CPU";
    if (!ls_file_size(file, &size, NULL) || !holds_its_segments(file, &header, size))
        return "is cut short or damaged";
    return NULL;
}

static bool check_file(const char *path, ls_error *error) {
    ls_file *file = ls_file_open(path, error);
    if (!file)
        return false;
    const char *fault = fault_of_file(file);
    ls_file_close(file);
    return !fault || LS_FAIL(error, LS_ERROR_INVALID, "%s: %s; " HOW_TO_BUILD, path, fault);
}

// ---- The floating-point mode. It is found by its effects, which are the same on every CPU.

static const char *fault_of_float_mode(void) {
    if (fegetexcept() > 0)
        return "makes floating-point exceptions trap";
    volatile float one = 1, small = FLT_EPSILON / 4, least_normal = FLT_MIN;
    volatile float above = one + small, below = one - small / 2;
    if (fegetround() != FE_TONEAREST || above != 1 || below != 1)
        return "changes the rounding direction";
    volatile float subnormal = least_normal / 2;
    volatile float doubled = subnormal * 2;
    if (doubled != FLT_MIN)
        return "flushes tiny numbers to zero, as linking with -ffast-math or -Ofast does";
    return NULL;
}

static void *load(const char *path, ls_error *error) {
    // A bare name would make dlopen search the library folders.
    char *exact = ls_path_join(strchr(path, '/') ? "" : ".", path);
    fenv_t callers_mode;
    (void)fegetenv(&callers_mode);
    (void)fesetenv(FE_DFL_ENV);
    void *library = dlopen(exact, RTLD_NOW | RTLD_LOCAL);
    const char *fault = fault_of_float_mode();
    (void)fesetenv(&callers_mode);
    ls_free(exact);
    if (!library) {
        ls_error_set(error, LS_ERROR_INVALID, "%s: cannot load the module: %s", path, dlerror());
    } else if (fault) {
        ls_error_set(error, LS_ERROR_GAME,
                     "%s: would change the floating-point mode of every game in this process: "
                     "loading it %s; " HOW_TO_BUILD,
                     path, fault);
        (void)dlclose(library);
        return NULL;
    }
    return library;
}

// ---- The descriptor. Only its header is checked here; ls_world_create checks the rest.

static bool check_game(const ls_game *game, const char *path, ls_error *error) {
    if (!game)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "%s: is not a game module: it exports no " LS_GAME_SYMBOL
                       "; put LS_GAME(...) in one of its source files",
                       path);
    if (!ls_abi_is_known(game->abi))
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "%s: was built for module ABI %u, and this engine has ABI %d; " HOW_TO_BUILD,
                       path, game->abi, LS_MODULE_ABI);
    if (game->struct_size < ls_game_size(game->abi))
        return LS_FAIL(error, LS_ERROR_GAME,
                       "%s: its game descriptor has %u bytes, not %zu; declare it with LS_GAME",
                       path, game->struct_size, ls_game_size(game->abi));
    if (game->simulation_version != LS_SIMULATION_VERSION)
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "%s: was built for simulation version %u, and this engine has version %d; "
                       "run it on the release that it was made for, or " HOW_TO_BUILD,
                       path, game->simulation_version, LS_SIMULATION_VERSION);
    if (!game->name)
        return LS_FAIL(error, LS_ERROR_GAME, "%s: the game has no name; give LS_GAME a .name",
                       path);
    return true;
}

ls_module *ls_module_open(const char *path, ls_error *error) {
    void *library = check_file(path, error) ? load(path, error) : NULL;
    if (!library)
        return NULL;
    ls_module *module = LS_NEW(ls_module);
    *module = (ls_module){library, dlsym(library, LS_GAME_SYMBOL)};
    if (check_game(module->game, path, error))
        return module;
    ls_module_close(module);
    return NULL;
}

const ls_game *ls_module_game(const ls_module *module) { return module->game; }

void ls_module_close(ls_module *module) {
    if (!module)
        return;
    (void)dlclose(module->library);
    ls_free(module);
}
