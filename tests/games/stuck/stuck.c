// A game for two whose step does not return while the file "stuck" exists, from a chosen tick on.
// A step that waits makes the file "waiting".
#include <fcntl.h>
#include <lockstep/game.h>
#include <time.h>
#include <unistd.h>

LS_SETTINGS(Settings, (u32, stuck_from)); // 0 is never.

LS_TASK(dawdle, (read_singleton, Settings, settings)) {
    while (settings->stuck_from && cx->tick >= settings->stuck_from && access("stuck", F_OK) == 0) {
        close(creat("waiting", 0600));
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
}

LS_GAME(.name = "stuck", .rules_version = 1, .max_players = 2, LS_SYSTEMS(dawdle));
