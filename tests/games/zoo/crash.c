// Broken on purpose: ends the process in the middle of a tick.
#include "zoo.h"
#include <signal.h>

#ifndef SIGKILL // Windows
#define SIGKILL SIGABRT
#endif

LS_TASK(stumble, (sequential)) {
    if (cx->tick == 3)
        (void)raise(SIGKILL);
}

ZOO_GAME("crash", stumble);
