// A temporary folder as the working directory of one cmocka test.
#ifndef LS_TESTS_SCRATCH_H
#define LS_TESTS_SCRATCH_H

#include "support/test.h"
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline int enter_scratch(void **state) {
#ifdef _WIN32
    char prefix[32];
    (void)snprintf(prefix, sizeof prefix, "lockstep-test-%d-", getpid());
    char *folder = *state = _tempnam(NULL, prefix);
    return folder && mkdir(folder) == 0 ? chdir(folder) : -1;
#else
    char *folder = *state = strdup(P_tmpdir "/lockstep-test-XXXXXX");
    return folder && mkdtemp(folder) ? chdir(folder) : -1;
#endif
}

static inline int remove_entry(const char *path, const struct stat *status LS_UNUSED, int kind,
                               struct FTW *place LS_UNUSED) {
    return kind == FTW_DP ? rmdir(path) : unlink(path);
}

static inline int leave_scratch(void **state) {
    int failed = chdir("/") || nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

#define scratch_test(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

#endif
