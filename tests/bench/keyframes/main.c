// The work on whole snapshots, at a million `crowd` units: a keyframe, a simulating client's join
// and a seek. The last two are compared with the `lockstep` program that LOCKSTEP_BASELINE names,
// which needs its own ../games/crowd module.
//
// bench_keyframes [tick|join|seek]
#include "../areas/programs.h"
#include "base/error.h"
#include "keyframes.h"
#include "os/clock.h"
#include <stdlib.h>
#include <string.h>

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

spread spread_of(double *values, size_t count) {
    LS_ASSERT(count > 0);
    qsort(values, count, sizeof *values, by_value);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return (spread){values[0], values[count / 2], sum / (double)count, values[count - 1]};
}

double ms_since(uint64_t start_ns) { return (double)(ls_now_ns() - start_ns) / 1e6; }

void poll_client(ls_client *client) {
    ls_error error;
    ls_client_wait(client, 10);
    if (!ls_client_poll(client, &error)) {
        (void)fprintf(stderr, "bench_keyframes: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv) {
    const build ours = {"this build", SERVER, TEST_GAMES "/crowd" MODULE_SUFFIX};
    const char *given = getenv("LOCKSTEP_BASELINE");
    char program[4096], module[sizeof program + 32];
    const build baseline = {"the baseline", program, module};
    if (given && !realpath(given, program)) {
        perror(given);
        return EXIT_FAILURE;
    }
    if (given)
        (void)snprintf(module, sizeof module, "%.*s/../games/crowd" MODULE_SUFFIX,
                       (int)(strrchr(program, '/') - program), program);
    ls_module *crowd = ls_module_open(ours.module, NULL);
    LS_ASSERT(crowd);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    enter_scratch_folder();
    if (argc < 2 || !strcmp(argv[1], "tick"))
        measure_tick(ls_module_game(crowd));
    if (argc < 2 || !strcmp(argv[1], "join"))
        measure_join(ls_module_game(crowd), &ours, given ? &baseline : NULL);
    if (argc < 2 || !strcmp(argv[1], "seek"))
        measure_seek(&ours, given ? &baseline : NULL);
    remove_scratch_folder();
    ls_module_close(crowd);
    return 0;
}
