// What the benchmarks share: failing, clocks, statistics, and choosing the parts to run.
#ifndef LS_BENCH_BENCH_H
#define LS_BENCH_BENCH_H

#include "base/error.h"
#include "os/clock.h"
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define CROWD_MODULE (TEST_GAMES "/crowd" MODULE_SUFFIX)

static inline void require(bool succeeded, const char *otherwise) {
    if (!succeeded)
        errx(EXIT_FAILURE, "%s", otherwise);
}

double ms_since(uint64_t start_ns);
uint64_t thread_cpu_ns(void);

typedef struct spread {
    double least, median, mean, most;
} spread;

// It sorts the values.
spread spread_of(double *values, size_t count);

// Ends the program if an argument is none of the words in `parts`.
void check_parts(int argc, char **argv, const char *parts);
// Whether an argument names this part, or there is no argument.
bool wants_part(int argc, char **argv, const char *part);

#endif
