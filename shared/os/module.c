#include <lockstep/world.h>

#include "base/memory.h"
#include "base/module_abi.h"
#include "base/versions.h"
#include "os/native.h"
#include <fenv.h>
#include <float.h>

#define HOW_TO_BUILD "build it with lockstep_add_game() against Lockstep " LS_VERSION

struct ls_module {
    void *library;
    const ls_game *game;
};

static bool check_file(const char *path, ls_error *error) {
    ls_file *file = ls_file_open(path, error);
    if (!file)
        return false;
    const char *fault = ls_native_module_fault(file);
    ls_file_close(file);
    return !fault || LS_FAIL(error, LS_ERROR_INVALID, "%s: %s; " HOW_TO_BUILD, path, fault);
}

// ---- The floating-point mode. It is found by its effects, which are the same on every CPU.

static const char *fault_of_float_mode(void) {
    if (ls_native_floats_trap())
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

typedef struct float_mode {
    fenv_t environment;
    unsigned vector_control; // MinGW's fesetenv does not restore this register.
} float_mode;

static float_mode enter_default_mode(void) {
    float_mode before = {.vector_control = 0};
#ifdef _WIN32
    enum { DEFAULT_CONTROL = 0x1f80 };
    before.vector_control = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(DEFAULT_CONTROL);
#endif
    (void)fegetenv(&before.environment);
    (void)fesetenv(FE_DFL_ENV);
    return before;
}

static void restore_mode(const float_mode *mode) {
    (void)fesetenv(&mode->environment);
#ifdef _WIN32
    __builtin_ia32_ldmxcsr(mode->vector_control);
#endif
}

static void *load(const char *path, ls_error *error) {
    float_mode callers_mode = enter_default_mode();
    void *library = ls_native_load(path, error);
    const char *fault = fault_of_float_mode();
    restore_mode(&callers_mode);
    if (!library) {
        ls_error_prefix(error, "%s: cannot load the module", path);
    } else if (fault) {
        ls_error_set(error, LS_ERROR_GAME,
                     "%s: would change the floating-point mode of every game in this process: "
                     "loading it %s; " HOW_TO_BUILD,
                     path, fault);
        ls_native_unload(library);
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
    if (!ls_version_is_known(game->simulation_version, LS_SIMULATION_VERSION))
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
    *module = (ls_module){library, ls_native_symbol(library, LS_GAME_SYMBOL)};
    if (check_game(module->game, path, error))
        return module;
    ls_module_close(module);
    return NULL;
}

const ls_game *ls_module_game(const ls_module *module) { return module->game; }

void ls_module_close(ls_module *module) {
    if (!module)
        return;
    ls_native_unload(module->library);
    ls_free(module);
}
