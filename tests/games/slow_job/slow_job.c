// Walkers whose goals come from a job that is slow at random. Under the best-effort policy some of
// its results are merged and some are dropped, and each merge changes the state.
#include <lockstep/game.h>
#include <time.h>

#define FIELD_RADIUS LS_FIXED(100)

LS_SETTINGS(Settings, (u32, walkers, LS_RANGE(1, 100000), LS_DEFAULT(100)),
            (u8, slow_percent, LS_RANGE(0, 100), LS_DEFAULT(30)),
            (u32, slow_ms, LS_RANGE(0, 3600000), LS_DEFAULT(150)));
LS_INPUT(Pad, (i8, move_x, LS_RANGE(-1, 1)));
LS_COMPONENT(Walker, (fixed, x, LS_HINT("x")), (fixed, y, LS_HINT("y")), (vec2, goal));
LS_SINGLETON(Progress, (u64, merged_chunks), (u64, oldest_merge_ticks));

LS_STRUCT(Request, (entity, walker), (u64, wish));
LS_STRUCT(Weather, (u32, delay_ms));
LS_STRUCT(Route, (vec2, goal));

LS_QUERY(walkers, (with, Walker));

static void start(ls_context *cx) {
    for (uint32_t i = 0; i < LS_READ_SINGLETON(cx, Settings)->walkers; i++)
        LS_SPAWN(cx, LS_DEFAULTS(Walker));
}

static void ask_for_routes(ls_context *cx) {
    const Settings *settings = LS_READ_SINGLETON(cx, Settings);
    bool slow = ls_random_below(cx, LS_NO_ENTITY, 0, 100) < settings->slow_percent;
    LS_JOB_SHARED(cx, Weather)->delay_ms = slow ? settings->slow_ms : 0;
    LS_FOR_EACH(cx, walkers, walker) {
        *LS_JOB_ITEM(cx, Request) = (Request){walker, ls_random(cx, walker, 0)};
    }
}

static ls_fixed coordinate(uint64_t bits) {
    return (ls_fixed)((uint32_t)bits % (2 * FIELD_RADIUS)) - FIELD_RADIUS;
}

static void find_routes(const ls_chunk *chunk) {
    const Weather *weather = chunk->shared;
    uint32_t delay_ms = chunk->index == 0 ? weather->delay_ms : 0;
    for (; delay_ms > 0 && !chunk->cancelled(chunk); delay_ms--)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    const Request *requests = chunk->items;
    Route *routes = chunk->results;
    for (uint32_t i = 0; i < chunk->count; i++)
        routes[i].goal =
            (ls_vec2){coordinate(requests[i].wish), coordinate(requests[i].wish >> 32)};
}

static void take_routes(ls_context *cx, const ls_chunk *chunk) {
    const Request *requests = chunk->items;
    const Route *routes = chunk->results;
    for (uint32_t i = 0; i < chunk->count; i++) {
        Walker walker;
        if (!LS_GET(cx, requests[i].walker, Walker, &walker))
            continue;
        walker.goal = routes[i].goal;
        LS_PUT(cx, requests[i].walker, Walker, &walker);
    }
    Progress *progress = LS_WRITE_SINGLETON(cx, Progress);
    progress->merged_chunks++;
    if (cx->tick - chunk->start_tick > progress->oldest_merge_ticks)
        progress->oldest_merge_ticks = cx->tick - chunk->start_tick;
}

static const ls_job routing = {
    .item = LS_TYPE(Request),
    .shared = LS_TYPE(Weather),
    .result = LS_TYPE(Route),
    .extract = ask_for_routes,
    .execute = find_routes,
    .merge = take_routes,
    .max_age_ticks = 3,
};

LS_JOB(route, &routing, (read_singleton, Settings), (modify, Walker), (write_singleton, Progress));

LS_SYSTEM(walk, (write, Walker, walker)) {
    walker->x += (walker->goal.x - walker->x) / 16 + LS_INPUT_OF(cx, Pad, 0)->move_x;
    walker->y += (walker->goal.y - walker->y) / 16;
}

LS_GAME(.name = "slow_job", .rules_version = 1, .start = start, LS_TYPES(Pad),
        LS_SYSTEMS(route, walk));
