// What the state codec costs in CPU time and bytes, with senders wired straight to mirrors.
//
// bench_codec [updates|captures|sends]...
#include "base/memory.h"
#include "base/reader.h"
#include "bench/support/bench.h"
#include "games/bundled.h"
#include "replay/bots.h"
#include "sim/frame_readers.h"
#include "sim/inspect.h"
#include "state_mirror/mirror.h"
#include "state_sender/sender.h"

#include <math.h>

enum { MAX_CLIENTS = 8, MAX_DELAY = 8, WARM_TICKS = 40 };

typedef struct bench_case {
    const char *game, *settings;
    uint32_t rooms, clients, ticks;
    uint32_t delay; // Ticks that an ack takes beyond the next. A client's is this or less.
    uint32_t budget_bytes;
} bench_case;

typedef struct wired_client {
    ls_sender *sender;
    ls_mirror *mirror;
    ls_buffer datagrams, acks[MAX_DELAY + 1];
} wired_client;

typedef struct wired_room {
    ls_world *world;
    ls_inputs *inputs;
    ls_bots *bots;
    ls_stream *stream;
    wired_client clients[MAX_CLIENTS];
} wired_room;

typedef struct totals {
    uint64_t step_ns, capture_ns, send_ns, apply_ns, bytes, seen;
} totals;

// The thread's CPU time since the last call.
static uint64_t lap_ns(uint64_t *last_ns) {
    uint64_t before_ns = *last_ns;
    *last_ns = thread_cpu_ns();
    return *last_ns - before_ns;
}

static void open_room(wired_room *room, const ls_game *game, const bench_case *test,
                      uint64_t seed) {
    ls_error error;
    ls_world_options options = ls_world_defaults();
    options.seed = seed;
    options.settings_json = test->settings;
    require(room->world = ls_world_create(game, &options, &error), error.message);
    const ls_schema *schema = ls_world_schema(room->world);
    room->inputs = ls_inputs_create(schema);
    room->bots = ls_bots_create(schema, test->clients, seed);
    room->stream = ls_stream_create(schema);
    for (wired_client *client = room->clients; client < room->clients + test->clients; client++) {
        client->sender = ls_sender_create(room->stream);
        client->mirror = ls_mirror_create(schema, NULL, NULL);
        ls_mirror_keep_history(client->mirror, 0);
    }
}

static void close_client(wired_client *client) {
    ls_sender_destroy(client->sender);
    ls_mirror_destroy(client->mirror);
    ls_buffer_free(&client->datagrams);
    for (size_t i = 0; i < LS_COUNT_OF(client->acks); i++)
        ls_buffer_free(&client->acks[i]);
}

static void close_room(wired_room *room) {
    for (wired_client *client = room->clients; client < room->clients + MAX_CLIENTS; client++)
        close_client(client);
    ls_stream_destroy(room->stream);
    ls_bots_destroy(room->bots);
    ls_inputs_destroy(room->inputs);
    ls_world_destroy(room->world);
}

static void keep(void *data, ls_bytes datagram) {
    ls_write_blob(data, datagram.data, datagram.size);
}

static ls_buffer *ack_for(wired_room *room, const bench_case *test, uint32_t client,
                          uint32_t tick) {
    return &room->clients[client].acks[tick % (test->delay - client % (test->delay + 1) + 1)];
}

static void serve(wired_room *room, const bench_case *test, uint32_t tick, totals *sum) {
    uint64_t clock_ns = 0;
    ls_error error;
    ls_inputs_clear(room->inputs);
    ls_bots_fill(room->bots, room->world, room->inputs);
    lap_ns(&clock_ns);
    require(ls_world_step(room->world, room->inputs, &error), error.message);
    ls_world_hash(room->world);
    sum->step_ns += lap_ns(&clock_ns);
    ls_capture *capture = ls_stream_capture(room->stream, ls_world_frame(room->world));
    sum->capture_ns += lap_ns(&clock_ns);
    for (uint32_t c = 0; c < test->clients; c++) {
        wired_client *client = &room->clients[c];
        const ls_buffer *ack = ack_for(room, test, c, tick);
        if (ack->size)
            require(ls_sender_acknowledge(client->sender, ls_buffer_bytes(ack), &error),
                    error.message);
        client->datagrams.size = 0;
        ls_sender_update(
            client->sender, capture,
            &(ls_send_options){c, 1320, 0, test->budget_bytes, keep, &client->datagrams});
    }
    ls_capture_release(capture);
    sum->send_ns += lap_ns(&clock_ns);
}

static void receive(wired_room *room, const bench_case *test, uint32_t tick, totals *sum) {
    uint64_t clock_ns = 0;
    lap_ns(&clock_ns);
    for (uint32_t c = 0; c < test->clients; c++) {
        wired_client *client = &room->clients[c];
        ls_reader reader = ls_reader_of(client->datagrams.data, client->datagrams.size);
        while (ls_reader_left(&reader)) {
            ls_bytes datagram = ls_read_blob(&reader, SIZE_MAX);
            require(ls_mirror_apply(client->mirror, datagram) == LS_MIRROR_APPLIED,
                    "a datagram did not apply");
            sum->bytes += datagram.size;
        }
        require(test->budget_bytes < UINT32_MAX || ls_mirror_exact(client->mirror),
                "a mirror is not exact");
        sum->seen += ls_mirror_entity_count(client->mirror);
        ls_buffer *ack = ack_for(room, test, c, tick);
        ack->size = 0;
        ls_mirror_write_ack(client->mirror, ack);
    }
    sum->apply_ns += lap_ns(&clock_ns);
}

static void run(const ls_game *game, const bench_case *test) {
    wired_room *rooms = ls_allocate(test->rooms, sizeof *rooms);
    for (uint32_t r = 0; r < test->rooms; r++)
        open_room(&rooms[r], game, test, r + 1);
    totals sum = {0};
    for (uint32_t tick = 0; tick < WARM_TICKS + test->ticks; tick++) {
        if (tick == WARM_TICKS)
            sum = (totals){0};
        for (uint32_t r = 0; r < test->rooms; r++)
            serve(&rooms[r], test, tick, &sum);
        for (uint32_t r = 0; r < test->rooms; r++)
            receive(&rooms[r], test, tick, &sum);
    }
    double ticks = (double)test->ticks * test->rooms, updates = ticks * test->clients;
    printf("%-7s %-18s %5u %7u %5u %7.0f %7.0f %9.1f %9.1f %8.1f %8.1f %7.2f\n", test->game,
           test->settings, test->rooms, test->clients, test->delay, (double)sum.seen / updates,
           (double)sum.bytes / updates, (double)sum.step_ns / ticks / 1e3,
           (double)sum.capture_ns / ticks / 1e3, (double)sum.send_ns / updates / 1e3,
           (double)sum.apply_ns / updates / 1e3,
           (double)(sum.capture_ns + sum.send_ns) / (double)sum.step_ns);
    (void)fflush(stdout);
    for (uint32_t r = 0; r < test->rooms; r++)
        close_room(&rooms[r]);
    free(rooms);
}

static double capture_ms(ls_stream *stream, const ls_frame_source *source) {
    uint64_t began_ns = ls_now_ns();
    ls_capture_release(ls_stream_capture_source(stream, source));
    return ms_since(began_ns);
}

// A room's capture, against one that reads every entity on one thread. These are times on the
// clock.
static void compare_captures(const ls_game *crowd) {
    ls_pool *pool = ls_pool_create(0, NULL);
    ls_world_options options = ls_world_defaults();
    options.settings_json = "{\"units\":1000000}";
    ls_world *world = ls_world_create(crowd, &options, NULL);
    require(pool && world, "no world");
    ls_stream *plain = ls_stream_create(ls_world_schema(world));
    ls_stream *rooms = ls_stream_create(ls_world_schema(world));
    for (int moves = 1; moves >= 0; moves--) {
        double plain_ms = INFINITY, best_ms = INFINITY, worst_ms = 0;
        for (int round = 0; round < 12; round++) {
            require(!moves || ls_world_step(world, NULL, NULL), "a step failed");
            ls_world_hash(world);
            ls_frame_source source = {.frame = ls_world_frame(world)};
            plain_ms = fmin(plain_ms, capture_ms(plain, &source));
            source = (ls_frame_source){source.frame, ls_pool_executor(pool), ls_world_block_hashes,
                                       world};
            double ms = capture_ms(rooms, &source);
            best_ms = fmin(best_ms, ms);
            worst_ms = round < 2 ? 0 : fmax(worst_ms, ms);
        }
        printf("Capturing a million `crowd` units, %s: %.1f to %.1f ms, at best %.1fx as fast as "
               "reading all on one thread\n",
               moves ? "all moving" : "at rest", best_ms, worst_ms, plain_ms / best_ms);
    }
    ls_stream_destroy(plain);
    ls_stream_destroy(rooms);
    ls_world_destroy(world);
    ls_pool_destroy(pool);
}

enum { SENT_CLIENTS = 32, SENT_TICKS = 48 };

// Two sets of clients with no area, one sent to by this thread and one by a pool. The clients of a
// set have `kinds` different delays of their acks, and those of one kind share their coded bits.
static void compare_sends(const ls_game *crowd, const char *settings, uint32_t budget_bytes,
                          uint32_t kinds) {
    ls_pool *pool = ls_pool_create(0, NULL);
    ls_world_options options = ls_world_defaults();
    options.settings_json = settings;
    ls_world *world = ls_world_create(crowd, &options, NULL);
    require(pool && world, "no world");
    ls_stream *streams[2];
    wired_client clients[2][SENT_CLIENTS] = {0};
    double total_ms[2] = {0};
    for (int set = 0; set < 2; set++) {
        streams[set] = ls_stream_create(ls_world_schema(world));
        for (wired_client *each = clients[set]; each < clients[set] + SENT_CLIENTS; each++)
            each->sender = ls_sender_create(streams[set]);
    }
    for (uint32_t c = 0; c < kinds; c++)
        clients[0][c].mirror = ls_mirror_create(ls_world_schema(world), NULL, NULL);
    for (uint32_t tick = 0; tick < WARM_TICKS + SENT_TICKS; tick++) {
        require(ls_world_step(world, NULL, NULL), "a step failed");
        for (int set = 0; set < 2; set++) {
            ls_capture *capture = ls_stream_capture(streams[set], ls_world_frame(world));
            ls_sender_task tasks[SENT_CLIENTS];
            for (uint32_t c = 0; c < SENT_CLIENTS; c++) {
                wired_client *client = &clients[set][c];
                const ls_buffer *ack = &clients[0][c % kinds].acks[tick % (c % kinds + 1)];
                require(!ack->size ||
                            ls_sender_acknowledge(client->sender, ls_buffer_bytes(ack), NULL),
                        "an ack was refused");
                client->datagrams.size = 0;
                tasks[c] = (ls_sender_task){client->sender,
                                            capture,
                                            {LS_VIEWER_ALL, 1320, 0, budget_bytes, .emit = keep,
                                             .data = &client->datagrams}};
            }
            uint64_t began_ns = ls_now_ns();
            if (set)
                ls_senders_update(tasks, SENT_CLIENTS, ls_pool_executor(pool));
            for (uint32_t c = 0; !set && c < SENT_CLIENTS; c++)
                ls_sender_update(tasks[c].sender, capture, &tasks[c].options);
            total_ms[set] += tick < WARM_TICKS ? 0 : ms_since(began_ns);
            ls_capture_release(capture);
        }
        for (uint32_t c = 0; c < SENT_CLIENTS; c++) {
            wired_client *client = &clients[0][c];
            const ls_buffer *sent = &client->datagrams, *twin = &clients[1][c].datagrams;
            require(sent->size == twin->size && !memcmp(sent->data, twin->data, sent->size),
                    "the pool sent other bytes");
            if (!client->mirror)
                continue;
            for (ls_reader reader = ls_reader_of(sent->data, sent->size); ls_reader_left(&reader);)
                require(ls_mirror_apply(client->mirror, ls_read_blob(&reader, SIZE_MAX)) ==
                            LS_MIRROR_APPLIED,
                        "a datagram did not apply");
            client->acks[tick % (c + 1)].size = 0;
            ls_mirror_write_ack(client->mirror, &client->acks[tick % (c + 1)]);
        }
    }
    printf("Sending `crowd` %s to %d clients, in %u kinds: %.2f ms on one thread, and %.2fx as "
           "fast on the pool\n",
           settings, SENT_CLIENTS, kinds, total_ms[0] / SENT_TICKS, total_ms[0] / total_ms[1]);
    for (int set = 0; set < 2; set++) {
        for (wired_client *each = clients[set]; each < clients[set] + SENT_CLIENTS; each++)
            close_client(each);
        ls_stream_destroy(streams[set]);
    }
    ls_world_destroy(world);
    ls_pool_destroy(pool);
}

static void measure_updates(const ls_game *crowd) {
    const bench_case cases[] = {
        {"arena", "{}", 125, 8, 200, 0, UINT32_MAX},
        {"arena", "{}", 125, 8, 100, 3, UINT32_MAX},
        {"crowd", "{\"units\":2000}", 1, 1, 300, 0, UINT32_MAX},
        {"crowd", "{\"units\":2000}", 1, 1, 300, 3, UINT32_MAX},
        {"crowd", "{\"units\":20000}", 1, 1, 100, 0, UINT32_MAX},
        {"armies", "{\"units\":20000}", 1, 2, 300, 1, UINT32_MAX},
        {"armies", "{\"units\":1000000}", 1, 2, 20, 1, 8333},
    };
    printf("Times are CPU us: step and capture for a room's tick, send and apply for an update.\n"
           "%-26s %5s %7s %5s %7s %7s %9s %9s %8s %8s %7s\n",
           "", "rooms", "clients", "delay", "in view", "bytes", "step", "capture", "send", "apply",
           "x step");
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        const ls_game *bundled = ls_bundled_game(cases[i].game);
        run(bundled ? bundled : crowd, &cases[i]);
    }
}

int main(int argc, char **argv) {
    check_parts(argc, argv, "updates captures sends");
    ls_error error;
    ls_module *module = ls_module_open(CROWD_MODULE, &error);
    require(module, error.message);
    const ls_game *crowd = ls_module_game(module);
    if (wants_part(argc, argv, "updates"))
        measure_updates(crowd);
    if (wants_part(argc, argv, "captures"))
        compare_captures(crowd);
    if (wants_part(argc, argv, "sends")) {
        compare_sends(crowd, "{\"units\":7000}", 8333, 4);
        compare_sends(crowd, "{\"units\":20000}", UINT32_MAX, 1);
        compare_sends(crowd, "{\"units\":20000}", UINT32_MAX, 8);
        compare_sends(crowd, "{\"units\":200000}", 8333, 8);
    }
    ls_module_close(module);
    return EXIT_SUCCESS;
}
