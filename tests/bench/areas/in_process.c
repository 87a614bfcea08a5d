// The same areas with no socket and no recording, on one thread. The two worlds take turns.
#include "areas.h"
#include "bench/support/bench.h"
#include "games/crowd/crowd_world.h"
#include "sim/frame_readers.h"
#include "sim/inspect.h"
#include "state_mirror/mirror.h"
#include "state_sender/area_view.h"
#include <math.h>

enum { WARM_UP_TICKS = 16, TICKS = 96, BUDGET_BYTES = 250000 / 30 };

typedef struct watcher {
    ls_area_view *view;
    ls_sender *sender;
    ls_mirror *mirror;
    ls_buffer datagrams;
} watcher;

typedef struct cost {
    double search_ms, coding_ms;
} cost;

typedef struct served_world {
    int32_t units;
    ls_world *world;
    ls_stream *stream;
    ls_area_search *search;
    ls_area_scratch *scratch;
    watcher watchers[WATCHERS];
    cost moving, still;
} served_world;

static void open_world(served_world *served, const ls_module *module, int32_t units) {
    *served = (served_world){.units = units};
    served->world = crowd_world(module, (Crowd){units, 0}, ls_tuning_defaults(), NULL);
    LS_ASSERT(served->world);
    const ls_schema *schema = ls_world_schema(served->world);
    served->stream = ls_stream_create(schema);
    served->scratch = ls_area_scratch_create();
    served->search = ls_area_search_create(served->stream);
    for (watcher *each = served->watchers; each < served->watchers + WATCHERS; each++) {
        each->view = ls_area_view_create(schema, (ls_bytes){0});
        each->sender = ls_sender_create(ls_area_view_stream(each->view));
        each->mirror = ls_mirror_create(schema, NULL, NULL);
        ls_mirror_keep_history(each->mirror, 0);
    }
}

static void close_world(served_world *served) {
    for (watcher *each = served->watchers; each < served->watchers + WATCHERS; each++) {
        ls_sender_destroy(each->sender);
        ls_area_view_destroy(each->view);
        ls_mirror_destroy(each->mirror);
        ls_buffer_free(&each->datagrams);
    }
    ls_area_scratch_destroy(served->scratch);
    ls_area_search_destroy(served->search);
    ls_stream_destroy(served->stream);
    ls_world_destroy(served->world);
}

// Each goes round a place of its own, at the bots' pace.
static ls_area area_at(const served_world *served, uint32_t number, uint64_t tick) {
    double extent = (double)crowd_size(served->units) / METRE - 3 * AREA_SIDE;
    uint64_t bits = ls_mix64(number + 1);
    double angle = (double)tick / 150 + number;
    float left = (float)((double)(bits >> 32) * 0x1p-32 * extent + AREA_SIDE * (1 + cos(angle)));
    float top = (float)((uint32_t)bits * 0x1p-32 * extent + AREA_SIDE * (1 + sin(angle)));
    return (ls_area){{left, top, left + AREA_SIDE, top + AREA_SIDE}, 0};
}

static void keep(void *data, ls_bytes datagram) {
    ls_write_blob(data, datagram.data, datagram.size);
}

static void deliver(watcher *each, bool must_be_whole) {
    ls_reader reader = ls_reader_of(each->datagrams.data, each->datagrams.size);
    while (ls_reader_left(&reader))
        LS_ASSERT(ls_mirror_apply(each->mirror, ls_read_blob(&reader, SIZE_MAX)) ==
                  LS_MIRROR_APPLIED);
    LS_ASSERT(!must_be_whole ||
              (ls_mirror_exact(each->mirror) && ls_mirror_entity_count(each->mirror) > 1700));
    each->datagrams.size = 0;
    ls_mirror_write_ack(each->mirror, &each->datagrams);
    LS_ASSERT(ls_sender_acknowledge(each->sender, ls_buffer_bytes(&each->datagrams), NULL));
    each->datagrams.size = 0;
}

// `total` is NULL while warming up.
static void serve(served_world *served, uint64_t moment, cost *total) {
    const ls_frame *frame = ls_world_frame(served->world);
    ls_area_query *queries[WATCHERS];
    uint64_t began_ns = thread_cpu_ns();
    for (uint32_t i = 0; i < WATCHERS; i++)
        queries[i] = ls_area_view_query(served->watchers[i].view, area_at(served, i, moment),
                                        LS_VIEWER_PUBLIC, frame);
    ls_area_search_run(served->search,
                       &(ls_frame_source){frame, NULL, ls_world_block_hashes, served->world},
                       queries, WATCHERS);
    uint64_t searched_ns = thread_cpu_ns();
    for (watcher *each = served->watchers; each < served->watchers + WATCHERS; each++)
        ls_area_view_send(each->view, each->sender, frame,
                          (ls_send_options){LS_VIEWER_PUBLIC, 1120, 69, BUDGET_BYTES, .emit = keep,
                                            .data = &each->datagrams},
                          served->scratch);
    if (total) {
        total->search_ms += (double)(searched_ns - began_ns) / 1e6 / TICKS;
        total->coding_ms += (double)(thread_cpu_ns() - searched_ns) / 1e6 / TICKS;
    }
    for (watcher *each = served->watchers; each < served->watchers + WATCHERS; each++)
        deliver(each, total);
}

static void print_costs(const char *name, cost small, cost large) {
    printf("  %s: search %.2f and %.2f ms, coding %.2f and %.2f ms: %.2fx\n", name, small.search_ms,
           large.search_ms, small.coding_ms, large.coding_ms,
           (large.search_ms + large.coding_ms) / (small.search_ms + small.coding_ms));
}

void measure_in_process(void) {
    ls_module *module = ls_module_open(CROWD_MODULE, NULL);
    LS_ASSERT(module);
    served_world worlds[2];
    open_world(&worlds[0], module, SMALL_UNITS);
    open_world(&worlds[1], module, LARGE_UNITS);
    for (uint64_t moment = 0; moment < WARM_UP_TICKS + 2 * TICKS; moment++)
        for (served_world *served = worlds; served < worlds + 2; served++) {
            bool moves = moment < WARM_UP_TICKS + TICKS;
            LS_ASSERT(!moves || ls_world_step(served->world, NULL, NULL));
            (void)ls_world_hash(served->world);
            serve(served, moment,
                  moment < WARM_UP_TICKS ? NULL
                  : moves                ? &served->moving
                                         : &served->still);
        }
    printf("the CPU of an update's search and coding alone, at 100,000 and at a million units\n");
    print_costs("every unit moves", worlds[0].moving, worlds[1].moving);
    print_costs("only the areas move", worlds[0].still, worlds[1].still);
    close_world(&worlds[0]);
    close_world(&worlds[1]);
    ls_module_close(module);
}
