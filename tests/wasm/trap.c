// A game that crashes in its third tick.
#include <lockstep/game.h>
#include <stdio.h>
#include <stdlib.h>

LS_COMPONENT(Fuse, (u32, burnt));

static void start(ls_context *cx) { LS_SPAWN(cx, LS_DEFAULTS(Fuse)); }

LS_SYSTEM(burn, (write, Fuse, fuse)) {
    if (++fuse->burnt == 3) {
        (void)fprintf(stderr, "the fuse is %s\n", "out");
        abort();
    }
}

LS_GAME(.name = "trap", .rules_version = 1, .start = start, LS_SYSTEMS(burn));
