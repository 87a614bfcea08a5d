#include "base/memory.h"
#include "os/native.h"
#include <dlfcn.h>

void *ls_native_load(const char *path, ls_error *error) {
    // A bare name would make dlopen search the library folders.
    char *exact = ls_path_join(strchr(path, '/') ? "" : ".", path);
    void *library = dlopen(exact, RTLD_NOW | RTLD_LOCAL);
    ls_free(exact);
    if (!library)
        ls_error_set(error, LS_ERROR_INVALID, "%s", dlerror());
    return library;
}

void *ls_native_symbol(void *library, const char *name) { return dlsym(library, name); }

void ls_native_unload(void *library) { (void)dlclose(library); }
