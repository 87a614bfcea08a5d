#include "host/venue.h"

#include "base/memory.h"
#include "host/internal.h"
#include "schema/values.h"

// Past this, a room that is not keeping up takes no new connections.
#define MAX_INBOX_BYTES (16 << 20)
// Among other rooms, one shares out its ticks only while they take this long. A short tick would
// spend more on waking the pool than it gained, and keep the pool from a room that needs it.
#define POOL_FROM_NS (2 * LS_NS_PER_MS)
#define POOL_UNTIL_NS (LS_NS_PER_MS / 2)
// With many rooms, deadlines are rounded up to a grid, so that ticks and their sends come in runs.
#define GRID_FROM_ROOMS 16
#define GRID_MOST_NS (4 * LS_NS_PER_MS)
// With this many rooms, each has left the cache by its next tick.
#define COLD_FROM_ROOMS 8
#define HUGE_HEAP_BYTES (30 << 20) // From 32 MiB, glibc never takes a block from the heap.

static void send_to_peer(void *self, uint64_t peer, ls_channel channel, ls_bytes bytes) {
    ls_venue *venue = self;
    if (ls_channel_is_reliable(channel))
        atomic_fetch_add(&ls_visitor_slot(venue->host, peer)->posted_bytes, (unsigned)bytes.size);
    ls_letter_write(&venue->outbox,
                    &(ls_letter){LS_LETTER_SEND, (int32_t)channel, peer, .body = bytes});
}

static void close_peer(void *self, uint64_t peer, ls_bye_code code LS_UNUSED) {
    ls_venue *venue = self;
    ls_letter_write(&venue->outbox, &(ls_letter){LS_LETTER_CLOSE, .peer = peer});
}

static size_t backlog_of(void *self, uint64_t peer) {
    ls_visitor *slot = ls_visitor_slot(((ls_venue *)self)->host, peer);
    size_t posted = atomic_load(&slot->posted_bytes);
    return posted + atomic_load(&slot->queued_bytes);
}

static void run_tasks(void *self, ls_task_function *task, void *data, uint32_t count) {
    ls_venue *venue = self;
    if (venue->uses_pool) {
        const ls_executor *pool = ls_pool_executor(venue->host->pool);
        pool->run(pool->self, task, data, count);
        return;
    }
    for (uint32_t index = 0; index < count; index++)
        task(data, index, 0);
}

static bool start_work(void *self, void (*work)(void *data), void *data) {
    const ls_executor *pool = ls_pool_executor(((ls_venue *)self)->host->pool);
    return pool->start(pool->self, work, data);
}

static ls_room_options room_options_of(ls_venue *venue) {
    const ls_host_options *options = &venue->host->options;
    ls_room_options room = options->room;
    room.name = venue->plan.name;
    room.host = (ls_room_host){.self = venue,
                               .send = send_to_peer,
                               .close = close_peer,
                               .backlog = backlog_of,
                               .event = ls_venue_report_event,
                               .profile_now_ns = ls_now_ns};
    room.resume_key = options->keys.resume_key;
    memcpy(room.match_id, venue->plan.id, sizeof room.match_id);
    room.tick_rate_hz = venue->plan.tick_rate_hz;
    room.players_to_start = venue->plan.players_to_start;
    room.last_tick = venue->plan.last_tick;
    return room;
}

// A cold room also misses in the TLB, which huge pages spare it. malloc has no call for that, but
// the advice outlasts a block that is freed untouched, and the next rooms are made from it.
static void prefer_huge_heap(void) {
    void *block = malloc(HUGE_HEAP_BYTES);
    if (block)
        ls_prefer_huge_pages(block, HUGE_HEAP_BYTES);
    free(block);
}

static bool open_room(ls_venue *venue, ls_error *error) {
    const ls_venue_plan *plan = &venue->plan;
    ls_room_options room = room_options_of(venue);
    if (venue->host->options.replay_source) {
        venue->room =
            ls_room_create_replay(venue->host->options.replay_source, &room, ls_now_ns(), error);
        return venue->room;
    }

    const ls_executor *pool = ls_pool_executor(venue->host->pool);
    venue->executor = (ls_executor){sizeof(ls_executor), pool->workers, venue, run_tasks,
                                    pool->start ? start_work : NULL};
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = &venue->executor;
    ls_world_options world = venue->host->options.world;
    world.tuning = &tuning;
    world.seed = plan->seed;
    ls_value settings = ls_value_from_packed(plan->schema->settings, plan->settings);
    world.settings = settings;
    ls_buffer snapshot = {0};
    if (!plan->resume_path ||
        ls_venue_reopen_recording(venue, &tuning, &snapshot, &world, &room, error))
        venue->room = ls_room_create(plan->game, &world, &room, ls_now_ns(), error);
    ls_buffer_free(&snapshot);
    ls_value_free(&settings);
    return venue->room;
}

static void connect_peer(ls_venue *venue, const ls_letter *letter, uint64_t now_ns) {
    ls_arrival arrival;
    memcpy(&arrival, letter->body.data, sizeof arrival);
    arrival.hello.resume.data = arrival.resume;
    venue->visited |= ls_room_connect(venue->room, letter->peer, &arrival.hello,
                                      (uint32_t)letter->number, now_ns);
}

static bool change_settings(ls_room *room, const char *pairs, const char *end, ls_error *error) {
    for (const char *key = pairs, *value; key < end; key = value + strlen(value) + 1) {
        value = key + strlen(key) + 1;
        if (!ls_room_set(room, key, value, error))
            return false;
    }
    return true;
}

static bool obey(ls_venue *venue, const ls_letter *letter, uint64_t now_ns, ls_error *error) {
    const char *text = (const char *)letter->body.data;
    switch (letter->kind) {
    case LS_LETTER_PAUSE:
        return ls_room_pause(venue->room, letter->detail, now_ns, error);
    case LS_LETTER_KICK:
        return ls_room_kick(venue->room, (ls_player)letter->detail, text, error);
    case LS_LETTER_SET:
        return change_settings(venue->room, text, text + letter->body.size, error);
    default:
        ls_room_end(venue->room, text, now_ns);
        return true;
    }
}

static void reply(ls_venue *venue, uint64_t request, bool done, const char *why) {
    if (request)
        ls_letter_write(&venue->outbox, &(ls_letter){LS_LETTER_REPLY, done, .number = request,
                                                     .body = ls_terminated(why)});
}

static void read_letter(ls_venue *venue, const ls_letter *letter, uint64_t now_ns) {
    ls_error error = {0};
    switch (letter->kind) {
    case LS_LETTER_CONNECT:
        connect_peer(venue, letter, now_ns);
        break;
    case LS_LETTER_RECEIVE:
        ls_room_receive(venue->room, letter->peer, (ls_channel)letter->detail, letter->body,
                        letter->number);
        break;
    case LS_LETTER_DISCONNECT:
        ls_room_disconnect(venue->room, letter->peer, now_ns);
        break;
    case LS_LETTER_ASK:
        ls_room_ask(venue->room, letter->peer, letter->body);
        break;
    case LS_LETTER_SUSPEND:
        venue->suspended = ls_room_get_status(venue->room).phase != LS_PHASE_ENDED;
        ls_room_suspend(venue->room, "the server is shutting down");
        break;
    default:
        reply(venue, letter->number, obey(venue, letter, now_ns, &error), error.message);
    }
}

// With no room to take them, each letter gets `why` for an answer.
static void decline_letter(ls_venue *venue, const ls_letter *letter, ls_bye_code code,
                           const char *why) {
    if (letter->kind == LS_LETTER_CONNECT) {
        ls_buffer bye = {0};
        ls_bye_encode(code, why, &bye);
        send_to_peer(venue, letter->peer, LS_CHANNEL_CONTROL, ls_buffer_bytes(&bye));
        close_peer(venue, letter->peer, code);
        ls_buffer_free(&bye);
    } else if (letter->kind >= LS_LETTER_PAUSE) {
        reply(venue, letter->number, false, why);
    }
}

static void empty_inbox(ls_venue *venue, ls_bye_code code, const char *why) {
    pthread_mutex_lock(&venue->lock);
    ls_buffer_swap(&venue->inbox, &venue->reading);
    pthread_mutex_unlock(&venue->lock);
    uint64_t now_ns = ls_now_ns();
    ls_reader letters = ls_reader_of(venue->reading.data, venue->reading.size);
    for (ls_letter letter; ls_letter_read(&letters, &letter);) {
        if (letter.kind == LS_LETTER_RECEIVE)
            atomic_fetch_sub(&ls_visitor_slot(venue->host, letter.peer)->unread_bytes,
                             (unsigned)(sizeof letter + letter.body.size));
        if (why)
            decline_letter(venue, &letter, code, why);
        else
            read_letter(venue, &letter, now_ns);
    }
    venue->reading.size = 0;
}

static void count_tick(ls_venue *venue, const ls_room_status *status, uint64_t cost_ns) {
    ls_totals *totals = &venue->host->totals;
    uint32_t bucket = 0;
    while (bucket < LS_TICK_BUCKETS && cost_ns > ls_tick_bucket_ns(bucket))
        bucket++;
    ls_total_add(&totals->ticks, 1);
    ls_total_add(&totals->tick_ns, cost_ns);
    if (bucket < LS_TICK_BUCKETS)
        ls_total_add(&totals->tick_buckets[bucket], 1);
    venue->ticks_run++;
    venue->entity_ticks += status->entities;
    // One tick that was descheduled must not make a small room look big.
    cost_ns = ls_min_u64(cost_ns, 2 * POOL_FROM_NS);
    venue->tick_cost_ns = (7 * venue->tick_cost_ns + cost_ns) / 8;
}

static void count_progress(ls_venue *venue, const ls_room_status *status) {
    ls_totals *totals = &venue->host->totals;
    const ls_room_status *counted = &venue->counted;
    ls_total_add(&totals->late_ticks, status->late_ticks - counted->late_ticks);
    ls_total_add(&totals->desyncs, status->desyncs - counted->desyncs);
    ls_total_add(&totals->view_mismatches, status->view_mismatches - counted->view_mismatches);
    ls_total_add(&totals->late_inputs, status->late_inputs - counted->late_inputs);
    ls_total_add(&totals->orders, status->orders - counted->orders);
    venue->counted = *status;
}

static uint64_t on_grid(uint64_t due_ns, uint64_t now_ns, uint32_t rooms, uint32_t tick_rate_hz) {
    if (rooms < GRID_FROM_ROOMS || due_ns <= now_ns || due_ns >= LS_TASK_DONE)
        return due_ns;
    uint64_t grid_ns = ls_min_u64(GRID_MOST_NS, LS_NS_PER_S / 8 / ls_max_u32(tick_rate_hz, 1));
    return (due_ns + grid_ns - 1) / grid_ns * grid_ns;
}

static void publish(ls_venue *venue, const ls_room_status *status, uint64_t due_ns) {
    pthread_mutex_lock(&venue->lock);
    venue->status = (ls_venue_status){.room = *status,
                                      .due_ns = due_ns,
                                      .closed = venue->concluded,
                                      .recording_failing = venue->recording_failing};
    venue->status.room.reason = venue->status.room.result = "";
    pthread_mutex_unlock(&venue->lock);
}

// A room that was made for a client whom it then refused goes at once, and leaves no file.
static uint64_t close_if_unwanted(ls_venue *venue) {
    ls_host_post(venue->host, &venue->outbox);
    pthread_mutex_lock(&venue->lock);
    bool unwanted = venue->status.closed = !venue->inbox.size;
    pthread_mutex_unlock(&venue->lock);
    return unwanted ? LS_TASK_DONE : 0;
}

static uint64_t run_venue(ls_task *task) {
    ls_venue *venue = (ls_venue *)task;
    ls_host *host = venue->host;
    uint32_t rooms = atomic_load_explicit(&host->room_count, memory_order_relaxed);
    venue->uses_pool =
        rooms <= 1 || venue->tick_cost_ns > (venue->uses_pool ? POOL_UNTIL_NS : POOL_FROM_NS);
    if (!venue->room) {
        ls_error error;
        if (rooms >= COLD_FROM_ROOMS)
            prefer_huge_heap();
        if (!open_room(venue, &error)) {
            ls_log(host->options.logger, LS_LOG_ERROR, "room \"%s\" cannot open: %s",
                   venue->plan.name, error.message);
            empty_inbox(venue, LS_BYE_OTHER,
                        "the server could not open the room; its log says why");
            return LS_TASK_DONE;
        }
        venue->counted = ls_room_get_status(venue->room);
    }
    // A run for a message alone touches too little for this to pay, and a big room too much.
    if (rooms >= COLD_FROM_ROOMS && !venue->uses_pool && ls_now_ns() >= venue->due_ns)
        ls_room_warm(venue->room);
    empty_inbox(venue, LS_BYE_OTHER, NULL);
    if (!venue->visited && !venue->plan.standing)
        return close_if_unwanted(venue);
    if (!venue->recording_begun)
        ls_venue_begin_recording(venue);

    uint64_t began_ns = ls_now_ns();
    uint64_t due_ns = venue->due_ns = ls_room_advance(venue->room, began_ns);
    uint64_t now_ns = ls_now_ns();
    ls_room_status status = ls_room_get_status(venue->room);
    if (status.tick != venue->counted.tick)
        count_tick(venue, &status, now_ns - began_ns);
    count_progress(venue, &status);
    ls_venue_watch_recording(venue);
    if (!venue->concluded && (status.phase == LS_PHASE_ENDED || status.finished)) {
        venue->concluded = true;
        ls_venue_close_recording(venue, venue->suspended || status.failed ? NULL : status.result);
        // Its name is free before anyone hears that it has ended.
        publish(venue, &status, due_ns);
        ls_venue_report_end(venue, &status);
    }
    publish(venue, &status, due_ns);
    ls_host_post(host, &venue->outbox);
    return status.finished ? LS_TASK_DONE : on_grid(due_ns, now_ns, rooms, status.tick_rate_hz);
}

static void release_room(ls_venue *venue) {
    ls_venue_close_recording(venue, NULL);
    if (venue->room)
        ls_room_destroy(venue->room);
    venue->room = NULL;
}

static void finish_venue(ls_task *task) {
    ls_venue *venue = (ls_venue *)task;
    release_room(venue);
    // The loop may free the venue as soon as it has the last letter.
    ls_buffer letters = {0};
    ls_buffer_swap(&letters, &venue->outbox);
    ls_letter_write(&letters, &(ls_letter){LS_LETTER_FINISHED, .number = venue->serial});
    ls_host_post(venue->host, &letters);
    ls_buffer_free(&letters);
}

ls_venue *ls_venue_create(ls_host *host, const ls_venue_plan *plan) {
    ls_venue *venue = LS_NEW(ls_venue);
    venue->task = (ls_task){.run = run_venue, .done = finish_venue};
    venue->host = host;
    venue->serial = ++host->next_serial;
    venue->plan = *plan;
    venue->status.due_ns = LS_TASK_IDLE;
    pthread_mutex_init(&venue->lock, NULL);
    return venue;
}

void ls_venue_destroy(ls_venue *venue) {
    release_room(venue);
    empty_inbox(venue, LS_BYE_ENDED, "the room has ended");
    ls_host_post(venue->host, &venue->outbox);
    pthread_mutex_destroy(&venue->lock);
    ls_buffer_free(&venue->inbox);
    ls_buffer_free(&venue->reading);
    ls_buffer_free(&venue->outbox);
    ls_buffer_free(&venue->outcome);
    free(venue->recording_path);
    free(venue->plan.settings);
    free(venue->plan.resume_path);
    free(venue);
}

void ls_venue_post(ls_venue *venue, const ls_letter *letter, bool wake) {
    pthread_mutex_lock(&venue->lock);
    ls_letter_write(&venue->inbox, letter);
    // With no tick ahead to collect it, a datagram would lie unanswered.
    wake |= venue->status.room.phase != LS_PHASE_RUNNING;
    pthread_mutex_unlock(&venue->lock);
    if (wake)
        ls_runner_wake(venue->host->runner, &venue->task);
}

ls_admission ls_venue_admit(ls_venue *venue, const ls_letter *letter, bool returning) {
    ls_admission admission = LS_ADMITTED;
    pthread_mutex_lock(&venue->lock);
    if (venue->status.closed && !returning)
        admission = LS_VENUE_CLOSED;
    else if (venue->inbox.size > MAX_INBOX_BYTES)
        admission = LS_VENUE_SWAMPED;
    else
        ls_letter_write(&venue->inbox, letter);
    pthread_mutex_unlock(&venue->lock);
    if (admission == LS_ADMITTED)
        ls_runner_wake(venue->host->runner, &venue->task);
    return admission;
}

ls_venue_status ls_venue_get_status(ls_venue *venue) {
    pthread_mutex_lock(&venue->lock);
    ls_venue_status status = venue->status;
    pthread_mutex_unlock(&venue->lock);
    return status;
}
