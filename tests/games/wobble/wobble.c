// For the replay viewer: state that players get rounded or not at all.
#include <lockstep/game.h>
#include <stdlib.h>
#ifdef WOBBLE_SLOW
#include <unistd.h>
#endif

#ifndef WOBBLE_ASTRAY_AT
#define WOBBLE_ASTRAY_AT 0
#endif
#ifndef WOBBLE_CRASH_AT
#define WOBBLE_CRASH_AT 0
#endif

LS_SETTINGS(Settings, (u32, dots, LS_DEFAULT(12)));
LS_INPUT(Pad, (i8, push, LS_RANGE(-1, 1)));
LS_ORDER(Shout, (u8, volume));
LS_COMPONENT(Position, (fixed, x, LS_STEP(LS_FIXED(0.0625)), LS_HINT("x")),
             (fixed, y, LS_HINT("y")));
LS_COMPONENT(Dot, (u8, number, LS_HINT("team size=1")), (u32, luck, LS_SERVER_ONLY));
LS_COMPONENT_WITH(Plan, LS_HIDDEN, (u32, age));
LS_SINGLETON(Tally, (array(u16, 100), visits), (u32, shouts));
LS_RESULT(Score, (u32, shouts));

static void start(ls_context *cx) {
    for (uint32_t i = 0; i < LS_READ_SINGLETON(cx, Settings)->dots; i++)
        LS_SPAWN(cx,
                 LS_VALUE(Position, (ls_fixed)(i % 60) * LS_FIXED(1),
                          (ls_fixed)(i % 12 + 1) * LS_FIXED(3)),
                 LS_VALUE(Dot, (uint8_t)i, 7 * i), LS_DEFAULTS(Plan));
}

LS_SYSTEM(drift, (read, Dot, dot), (write, Position, at), (write, Plan, plan)) {
    at->x = (at->x + 1234 + 321 * dot->number) % LS_FIXED(60);
    at->x += cx->tick == WOBBLE_ASTRAY_AT && dot->number == 5;
    plan->age++;
}

LS_TASK(count, (write_singleton, Tally, tally)) {
    if (cx->tick == WOBBLE_CRASH_AT)
        abort();
#ifdef WOBBLE_SLOW
    usleep(10000);
#endif
    tally->visits[cx->tick % 100]++;
    LS_FOR_EACH_ORDER(cx, Shout, shout, sender)
        tally->shouts += shout->volume > 0;
}

static void finish(ls_context *cx, void *result) {
    ((Score *)result)->shouts = LS_READ_SINGLETON(cx, Tally)->shouts;
}

LS_GAME(.name = "wobble", .rules_version = 1, .hints = "bounds=0,0,60,40 grid=5", .start = start,
        .finish = finish, LS_TYPES(Settings, Pad, Shout, Score), LS_SYSTEMS(drift, count));
