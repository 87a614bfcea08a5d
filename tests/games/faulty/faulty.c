// A game with a fault that a setting chooses, so that one room among several can be given it.
// While the file "cured" exists, no room has any.
#include <lockstep/game.h>
#include <stdlib.h>
#include <unistd.h>

enum fault {
    SOUND,
    SEGFAULT,
    SPIN_IN_TASK,
    SPIN_IN_SYSTEM,
    SPAWN_FAST,
    LEAK,
    SPAWN_SLOWLY,
    HANG_IN_FINISH,
    HANG_IN_START,
    SLEEP_IN_SYSTEM,
    DATA_RACE,
    STRAY_WRITE, // To the channel to the front process.
    CALL_EXIT
};

LS_SETTINGS(Settings, (u32, fault), (u32, from, LS_DEFAULT(3)), (u32, dots, LS_DEFAULT(100)));
LS_COMPONENT(Dot, (u32, number), (u64, value));
LS_COMPONENT_WITH(Bulk, LS_HIDDEN, (array(u64, 32), words));
LS_INPUT(Pad, (u8, aim));
LS_RESULT(Score, (u32, points));

static char *volatile nowhere, *volatile leaked;
static volatile int threads_inside;

static bool has(const Settings *settings, enum fault fault) {
    return settings->fault == fault && access("cured", F_OK) != 0;
}

static void start(ls_context *cx) {
    const Settings *settings = LS_READ_SINGLETON(cx, Settings);
    while (has(settings, HANG_IN_START))
        usleep(10000);
    for (uint32_t i = 0; i < settings->dots; i++)
        LS_SPAWN(cx, LS_VALUE(Dot, .number = i));
}

// Sound on one thread. The sleep makes the step slow enough to be given workers, and holds the
// window open.
static void use_unguarded_global(void) {
    if (threads_inside++)
        abort();
    usleep(1000);
    threads_inside--;
}

LS_SYSTEM(churn, (write, Dot, dot), (read_singleton, Settings, settings)) {
    dot->value = ls_mix_in(dot->value, cx->tick);
    if (cx->tick < settings->from || dot->number % 512)
        return;
    while (has(settings, SPIN_IN_SYSTEM)) {
    }
    while (has(settings, SLEEP_IN_SYSTEM))
        usleep(10000);
    if (has(settings, DATA_RACE))
        use_unguarded_global();
}

LS_TASK(misbehave, (read_singleton, Settings, settings)) {
    if (cx->tick < settings->from)
        return;
    if (has(settings, SEGFAULT))
        *nowhere = 1;
    while (has(settings, SPIN_IN_TASK)) {
    }
    int spawns = has(settings, SPAWN_FAST) ? 100000 : has(settings, SPAWN_SLOWLY) ? 5000 : 0;
    for (int i = 0; i < spawns; i++)
        LS_SPAWN(cx, LS_DEFAULTS(Bulk));
    if (has(settings, LEAK) && (leaked = malloc(32 << 20)))
        memset(leaked, 1, 32 << 20);
    if (has(settings, STRAY_WRITE) && write(3, "not a batch", 11) < 0)
        abort();
    if (has(settings, CALL_EXIT))
        _exit(0);
}

static void finish(ls_context *cx, void *result LS_UNUSED) {
    while (has(LS_READ_SINGLETON(cx, Settings), HANG_IN_FINISH))
        usleep(10000);
}

LS_GAME(.name = "faulty", .rules_version = 1, .start = start, .finish = finish,
        LS_TYPES(Pad, Bulk, Score), LS_SYSTEMS(churn, misbehave));
