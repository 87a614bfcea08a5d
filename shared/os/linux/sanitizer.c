#include "os/sanitizer.h"

#include "base/memory.h"
#include "os/binary.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

// One process cannot have both.
bool ls_sanitizer_can_run(void) { return !dlsym(RTLD_DEFAULT, "__tsan_init"); }

// The runtime must come before every other library. NULL if none is to be added.
static const char *runtime_among(const ls_buffer *names) {
    if (dlsym(RTLD_DEFAULT, "__asan_init"))
        return NULL;
    for (size_t at = 0; at < names->size; at += strlen((const char *)names->data + at) + 1)
        if (strstr((const char *)names->data + at, "asan"))
            return (const char *)names->data + at;
    return NULL;
}

// Puts `value`, unless it is NULL, before the variable's list. Returns the old value or NULL.
static char *prepend(const char *name, const char *value) {
    const char *present = getenv(name);
    char *old = present ? ls_copy_text(present) : NULL;
    if (value) {
        ls_buffer list = {0};
        ls_write_format(&list, "%s%s%s", value, old && *old ? ":" : "", old ? old : "");
        setenv(name, (const char *)list.data, 1);
        ls_buffer_free(&list);
    }
    return old;
}

static bool start_writing_to(FILE *output, ls_process *process, const ls_process_options *options,
                             ls_error *error) {
    int own = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, LS_PARENT_FILE + 1);
    if (own >= 0)
        dup2(fileno(output), STDERR_FILENO);
    bool started = ls_process_start(process, options, error);
    if (own >= 0) {
        dup2(own, STDERR_FILENO);
        close(own);
    }
    return started;
}

bool ls_sanitizer_start(ls_process *process, const ls_process_options *options, const char *module,
                        FILE *output, ls_error *error) {
    ls_buffer libraries = {0}, folders = {0};
    bool started = ls_binary_libraries(module, &libraries, &folders, error);
    const char *const variables[][2] = {{"LD_PRELOAD", runtime_among(&libraries)},
                                        {"LD_LIBRARY_PATH", (const char *)folders.data},
                                        {"ASAN_OPTIONS", "detect_leaks=0:print_legend=0"}};
    char *old[LS_COUNT_OF(variables)];
    for (size_t i = 0; i < LS_COUNT_OF(variables); i++)
        old[i] = prepend(variables[i][0], variables[i][1]);
    started = started && start_writing_to(output, process, options, error);
    for (size_t i = 0; i < LS_COUNT_OF(variables); i++) {
        if (old[i])
            setenv(variables[i][0], old[i], 1);
        else
            unsetenv(variables[i][0]);
        ls_free(old[i]);
    }
    ls_buffer_free(&libraries);
    ls_buffer_free(&folders);
    return started;
}
