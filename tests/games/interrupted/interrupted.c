// A game whose process is killed in the first try of each step that has a join, a leave or an
// order. Those inputs are then in the recording, and no client has heard of their tick. A file
// named "tried-<tick>" marks the try.
#include <fcntl.h>
#include <lockstep/game.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

LS_INPUT(Pad, (u8, aim));
// Destroys every block, and makes this many.
LS_ORDER(Rebuild, (u16, blocks, LS_RANGE(0, 1000)));
LS_NOTICE(Rebuilt, (u16, blocks));
LS_COMPONENT(Block, (u16, number));
LS_SINGLETON(Tally, (u32, orders), (u32, joins), (u32, leaves), (u8, aim));
LS_QUERY(blocks, (read, Block, block));

static void die_once(const ls_context *cx) {
    char name[32];
    (void)snprintf(name, sizeof name, "tried-%llu", (unsigned long long)cx->tick);
    if (open(name, O_CREAT | O_EXCL | O_WRONLY, 0600) >= 0)
        (void)raise(SIGKILL);
}

static void join(ls_context *cx, ls_player player LS_UNUSED) {
    die_once(cx);
    LS_WRITE_SINGLETON(cx, Tally)->joins++;
}

static void leave(ls_context *cx, ls_player player LS_UNUSED) {
    die_once(cx);
    LS_WRITE_SINGLETON(cx, Tally)->leaves++;
}

LS_TASK(rebuild, (write_singleton, Tally, tally), (send, Rebuilt), (lookup, Block)) {
    tally->aim = LS_INPUT_OF(cx, Pad, 0)->aim;
    LS_FOR_EACH_ORDER(cx, Rebuild, order, sender) {
        die_once(cx);
        tally->orders++;
        LS_FOR_EACH_BATCH(cx, blocks, rows)
            for (uint32_t i = 0; i < rows.count; i++)
                ls_destroy(cx, rows.entities[i]);
        for (uint16_t i = 0; i < order->blocks; i++)
            LS_SPAWN(cx, LS_VALUE(Block, i));
        ls_notify(cx, LS_VALUE(Rebuilt, order->blocks));
    }
}

LS_GAME(.name = "interrupted", .rules_version = 1, .join = join, .leave = leave,
        LS_TYPES(Pad, Rebuild), LS_SYSTEMS(rebuild));
