// A real front process for the harnesses, on loopback, whose event loop they turn themselves. It
// hosts sampler, on threads, and writes only to a temporary folder.
#ifndef LS_TESTS_FUZZ_FRONT_H
#define LS_TESTS_FUZZ_FRONT_H

#include "fuzz.h"

#include "host/http/internal.h"

#define FUZZ_ADMIN_TOKEN "0123456789abcdef"

// The first call starts it, and it lasts until the program exits. Its ids start again with each
// call, so that an input means the same in any run.
ls_http *fuzz_front(void);

#endif
