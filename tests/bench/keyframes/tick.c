// A real room and recorder, at 30 Hz on all cores. `crowd` sorts its rows every 16 ticks, so a tick
// is compared with the median of those at the same point of that cycle which had no keyframe work.
#include "games/crowd/crowd.h"
#include "keyframes.h"
#include "recorder/recorder.h"
#include "room/room.h"

enum { KEYFRAME_TICKS = 100, KEYFRAMES = 5, TICKS = KEYFRAME_TICKS * (KEYFRAMES + 1) - 1 };

typedef enum tick_kind { PLAIN, KEYFRAME, COMPRESSING } tick_kind;

typedef struct timed_tick {
    tick_kind kind;
    double ms;
} timed_tick;

static void play(ls_room *room, ls_recorder *recorder, timed_tick *ticks) {
    for (uint64_t tick = 0, due_ns = 0; tick < TICKS;) {
        ls_sleep_until_ns(due_ns);
        ls_recorder_health health;
        ls_recorder_read_health(recorder, &health);
        LS_ASSERT(!health.failing);
        uint64_t began_ns = ls_now_ns();
        due_ns = ls_room_advance(room, began_ns);
        double ms = ms_since(began_ns);
        if (ls_room_get_status(room).tick == tick)
            continue;
        bool compressing = health.keyframes <= tick++ / KEYFRAME_TICKS;
        bool is_due = tick % KEYFRAME_TICKS == 0;
        LS_ASSERT(!is_due || !compressing); // The recorder would have put it off.
        ticks[tick] = (timed_tick){is_due ? KEYFRAME : compressing ? COMPRESSING : PLAIN, ms};
    }
}

static double plain_ms(const timed_tick *ticks, uint32_t like) {
    double values[TICKS];
    size_t count = 0;
    for (uint32_t tick = TICKS_A_SORT + like % TICKS_A_SORT; tick <= TICKS; tick += TICKS_A_SORT)
        if (ticks[tick].kind == PLAIN)
            values[count++] = ticks[tick].ms;
    return spread_of(values, count).median;
}

static void report(const timed_tick *ticks) {
    double added[COMPRESSING + 1][TICKS], mean_ms = 0;
    size_t counts[COMPRESSING + 1] = {0};
    for (uint32_t tick = 0; tick < TICKS_A_SORT; tick++)
        mean_ms += plain_ms(ticks, tick) / TICKS_A_SORT;
    for (uint32_t tick = KEYFRAME_TICKS; tick <= TICKS; tick++)
        added[ticks[tick].kind][counts[ticks[tick].kind]++] =
            (ticks[tick].ms - plain_ms(ticks, tick)) / mean_ms;
    printf("What a tick takes beyond a plain one, in mean ticks of %.1f ms\n", mean_ms);
    static const char *const names[] = {"plain ticks, for the noise", "a keyframe's own tick",
                                        "while it is compressed"};
    for (int kind = PLAIN; kind <= COMPRESSING; kind++) {
        if (!counts[kind])
            continue;
        spread each = spread_of(added[kind], counts[kind]);
        printf("  %-27s %5.2fx (%.2f to %.2f over %zu ticks)%s\n", names[kind], each.median,
               each.least, each.most, counts[kind], kind == KEYFRAME ? "; the target is 1x" : "");
    }
}

void measure_tick(const ls_game *crowd) {
    ls_pool *pool = ls_pool_create(0, NULL);
    ls_disk_worker *disk_worker = ls_disk_worker_create(NULL);
    LS_ASSERT(pool && disk_worker);
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = ls_pool_executor(pool);
    ls_world_options world = ls_world_defaults();
    world.settings_json = UNITS_JSON;
    world.tuning = &tuning;
    ls_room_options options = ls_room_defaults();
    options.players_to_start = options.empty_timeout_ms = 0;
    ls_room *room = ls_room_create(crowd, &world, &options, ls_now_ns(), NULL);
    LS_ASSERT(room);
    ls_recording_header header = {.schema = ls_world_schema(ls_room_world(room)),
                                  .settings = ls_room_settings(room)};
    ls_recorder *recorder = ls_recorder_create(
        &(ls_recorder_options){disk_worker, "tick.lsrec", KEYFRAME_TICKS, .live = true}, &header,
        NULL);
    LS_ASSERT(recorder);
    ls_room_record(room, ls_recorder_sink(recorder));
    timed_tick ticks[TICKS + 1];
    play(room, recorder, ticks);
    LS_ASSERT(ls_recorder_finish(recorder, NULL, NULL));
    report(ticks);
    ls_room_destroy(room);
    ls_disk_worker_destroy(disk_worker);
    ls_pool_destroy(pool);
}
