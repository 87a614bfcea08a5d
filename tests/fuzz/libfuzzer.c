// The libFuzzer program. LS_FUZZ names the target, and without it the targets are listed.
// LS_FUZZ_SEEDS names a folder in which to put the target's seeds first.
#include "fuzz.h"

#include <stdio.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const fuzz_target *chosen(void) {
    const char *name = getenv("LS_FUZZ");
    const fuzz_target *target;
    for (size_t i = 0; (target = fuzz_target_at(i)); i++)
        if (!name)
            puts(target->name);
        else if (strcmp(name, target->name) == 0)
            return target;
    exit(name ? 2 : 0);
}

static void save_seed(void *self, ls_bytes seed) {
    ls_buffer path = {0};
    ls_write_format(&path, "%s/seed-%d", getenv("LS_FUZZ_SEEDS"), ++*(int *)self);
    FILE *file = fopen((const char *)path.data, "wb");
    LS_ASSERT(file && fwrite(seed.data, 1, seed.size, file) == seed.size && fclose(file) == 0);
    ls_buffer_free(&path);
}

int LLVMFuzzerInitialize(int *count LS_UNUSED, char ***arguments LS_UNUSED) {
    const fuzz_target *target = chosen();
    if (getenv("LS_FUZZ_SEEDS"))
        target->sow(&(fuzz_seeds){&(int){0}, save_seed});
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    chosen()->run((ls_bytes){data, size});
    return 0;
}
