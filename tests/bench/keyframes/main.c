// The work on whole snapshots, at a million `crowd` units: a keyframe, a simulating client's join
// and a seek. The last two are compared with the `lockstep` program that LOCKSTEP_BASELINE names,
// which needs its own ../games/crowd module.
//
// bench_keyframes [tick|join|seek]...
#include "bench/support/programs.h"
#include "keyframes.h"
#include <string.h>

void poll_client(ls_client *client) {
    ls_error error;
    ls_client_wait(client, 10);
    require(ls_client_poll(client, &error), error.message);
}

int main(int argc, char **argv) {
    check_parts(argc, argv, "tick join seek");
    const build ours = {"this build", SERVER, CROWD_MODULE};
    const char *given = getenv("LOCKSTEP_BASELINE");
    char program[4096], module[sizeof program + 32];
    const build baseline = {"the baseline", program, module};
    if (given && !realpath(given, program))
        err(EXIT_FAILURE, "%s", given);
    if (given)
        (void)snprintf(module, sizeof module, "%.*s/../games/crowd" MODULE_SUFFIX,
                       (int)(strrchr(program, '/') - program), program);
    ls_module *crowd = ls_module_open(ours.module, NULL);
    LS_ASSERT(crowd);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    enter_scratch_folder();
    if (wants_part(argc, argv, "tick"))
        measure_tick(ls_module_game(crowd));
    if (wants_part(argc, argv, "join"))
        measure_join(ls_module_game(crowd), &ours, given ? &baseline : NULL);
    if (wants_part(argc, argv, "seek"))
        measure_seek(&ours, given ? &baseline : NULL);
    remove_scratch_folder();
    ls_module_close(crowd);
    return 0;
}
