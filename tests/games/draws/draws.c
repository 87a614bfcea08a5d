// Two random draws in one argument list, which gcc and clang evaluate in opposite orders.
// `--set counted=true` keys them by a counter, as a hidden generator would, and so desyncs.
#include <lockstep/game.h>

LS_SETTINGS(Rules, (bool, counted));
LS_COMPONENT(Walker, (i32, x), (i32, y));
LS_PREFAB(walker, (Walker));

static void start(ls_context *cx) { (void)ls_instantiate(cx, &walker, 200); }

static int32_t keyed(ls_context *cx, ls_entity self, uint64_t key) {
    return ls_random_between(cx, self, key, -100, 100);
}

static int32_t counted(ls_context *cx, ls_entity self, uint64_t *count) {
    return keyed(cx, self, (*count)++);
}

static void shift(Walker *at, int32_t x, int32_t y) {
    at->x += x;
    at->y += y;
}

LS_SYSTEM(walk, (write, Walker, at), (read_singleton, Rules, rules)) {
    uint64_t count = 0;
    if (rules->counted)
        shift(at, counted(cx, self, &count), counted(cx, self, &count));
    else
        shift(at, keyed(cx, self, 0), keyed(cx, self, 1));
}

LS_GAME(.name = "draws", .rules_version = 1, .start = start, LS_SYSTEMS(walk));
