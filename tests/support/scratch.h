// A temporary folder as the working directory of one cmocka test.
#ifndef LS_TESTS_SCRATCH_H
#define LS_TESTS_SCRATCH_H

#include "support/test.h"
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline int enter_scratch(void **state) {
    char *folder = strdup(P_tmpdir "/lockstep-test-XXXXXX");
    *state = folder;
    return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status LS_UNUSED,
                               int kind LS_UNUSED, struct FTW *place LS_UNUSED) {
    return remove(path);
}

static inline int leave_scratch(void **state) {
    int failed = chdir("/") || nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

#define scratch_test(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

#endif
