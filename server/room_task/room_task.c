#include "room_task/room_task.h"

#include "base/memory.h"
#include "os/clock.h"
#include "room_task/internal.h"
#include "schema/json.h"
#include "schema/values.h"

// Past this, a room that is not keeping up takes no new connections.
#define MAX_INBOX_BYTES (16 << 20)
// When several rooms run, a room starts to use the worker pool once its tick takes POOL_FROM_NS,
// and stops below POOL_UNTIL_NS. A short tick would spend more on waking the pool than it gained,
// and would keep the pool from a room that needs it.
#define POOL_FROM_NS (2 * LS_NS_PER_MS)
#define POOL_UNTIL_NS (LS_NS_PER_MS / 2)
// With many rooms, deadlines are rounded up to a grid, so that ticks and their sends come in runs.
#define GRID_FROM_ROOMS 16
#define GRID_MOST_NS (4 * LS_NS_PER_MS)
// With this many rooms, each has left the cache by its next tick.
#define COLD_FROM_ROOMS 8
#define HUGE_HEAP_BYTES (30 << 20) // From 32 MiB, glibc never takes a block from the heap.

static void send_to_peer(void *self, uint64_t peer, ls_channel channel, ls_bytes bytes) {
    ls_room_task *task = self;
    if (ls_channel_is_reliable(channel))
        task->host.add_backlog(task->host.self, peer, bytes.size);
    ls_room_message_write(&task->outbox, &(ls_room_message){LS_ROOM_MESSAGE_SEND, (int32_t)channel,
                                                            peer, .body = bytes});
}

static void close_peer(void *self, uint64_t peer, ls_bye_code code LS_UNUSED) {
    ls_room_task *task = self;
    ls_room_message_write(&task->outbox, &(ls_room_message){LS_ROOM_MESSAGE_CLOSE, .peer = peer});
}

static size_t backlog_of(void *self, uint64_t peer) {
    const ls_room_task *task = self;
    return task->host.backlog(task->host.self, peer);
}

static void run_parallel(void *self, ls_task_function *function, void *data, uint32_t count) {
    ls_room_task *task = self;
    if (task->uses_pool) {
        const ls_executor *pool = ls_pool_executor(task->threads.pool);
        pool->run(pool->self, function, data, count);
        return;
    }
    for (uint32_t index = 0; index < count; index++)
        function(data, index, 0);
}

static bool start_work(void *self, void (*work)(void *data), void *data) {
    const ls_executor *pool = ls_pool_executor(((ls_room_task *)self)->threads.pool);
    return pool->start(pool->self, work, data);
}

static ls_room_options room_options_of(ls_room_task *task) {
    ls_room_options room = task->options.room;
    room.name = task->plan.name;
    room.host = (ls_room_host){.self = task,
                               .send = send_to_peer,
                               .close = close_peer,
                               .backlog = backlog_of,
                               .event = ls_room_task_report_event,
                               .profile_now_ns = ls_now_ns};
    memcpy(room.match_id, task->plan.id, sizeof room.match_id);
    room.tick_rate_hz = task->plan.tick_rate_hz;
    room.players_to_start = task->plan.players_to_start;
    room.last_tick = task->plan.last_tick;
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

static bool open_room(ls_room_task *task, ls_error *error) {
    const ls_room_plan *plan = &task->plan;
    ls_room_options room = room_options_of(task);
    if (task->options.replay_source) {
        task->room = ls_room_create_replay(task->options.replay_source, &room, ls_now_ns(), error);
        return task->room;
    }

    const ls_executor *pool = ls_pool_executor(task->threads.pool);
    task->executor = (ls_executor){sizeof(ls_executor), pool->workers, task, run_parallel,
                                   pool->start ? start_work : NULL};
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = &task->executor;
    ls_world_options world = task->options.world;
    world.tuning = &tuning;
    world.seed = plan->seed;
    ls_value settings = ls_value_from_packed(plan->schema->settings, plan->settings);
    world.settings = settings;
    ls_buffer snapshot = {0};
    if (!plan->resume_path)
        world.data = ls_data_decode(plan->schema, plan->data, error);
    if (plan->resume_path
            ? ls_room_task_reopen_recording(task, &tuning, &snapshot, &world, &room, error)
            : world.data != NULL)
        task->room = ls_room_create(plan->game, &world, &room, ls_now_ns(), error);
    ls_buffer_free(&snapshot);
    ls_accounts_free(&room.accounts);
    ls_value_free(&settings);
    ls_data_release(world.data);
    return task->room;
}

static void connect_peer(ls_room_task *task, const ls_room_message *message, uint64_t now_ns) {
    ls_owned_hello owned;
    LS_ASSERT(message->body.size == sizeof owned);
    memcpy(&owned, message->body.data, sizeof owned);
    owned.hello.resume.data = owned.resume;
    task->had_client |= ls_room_connect(task->room, message->peer, &owned.hello, &owned.grant,
                                        (uint32_t)message->number, now_ns);
}

static bool change_settings(ls_room *room, const char *pairs, const char *end, ls_error *error) {
    for (const char *key = pairs, *value; key < end; key = value + strlen(value) + 1) {
        value = key + strlen(key) + 1;
        if (!ls_room_set(room, key, value, error))
            return false;
    }
    return true;
}

static bool kick(ls_room *room, ls_bytes body, ls_error *error) {
    ls_kick request;
    LS_ASSERT(body.size == sizeof request);
    memcpy(&request, body.data, sizeof request);
    return ls_room_kick(room, &request, error);
}

static bool apply_admin_request(ls_room_task *task, const ls_room_message *message, uint64_t now_ns,
                                ls_error *error) {
    const char *text = (const char *)message->body.data;
    switch (message->kind) {
    case LS_ROOM_MESSAGE_PAUSE:
        return ls_room_pause(task->room, message->detail, now_ns, error);
    case LS_ROOM_MESSAGE_KICK:
        return kick(task->room, message->body, error);
    case LS_ROOM_MESSAGE_SET:
        return change_settings(task->room, text, text + message->body.size, error);
    default:
        LS_ASSERT(message->kind == LS_ROOM_MESSAGE_END);
        ls_room_end(task->room, text, now_ns);
        return true;
    }
}

static void reply(ls_room_task *task, uint64_t request, bool done, const char *why) {
    if (request)
        ls_room_message_write(&task->outbox,
                              &(ls_room_message){LS_ROOM_MESSAGE_REPLY, done, .number = request,
                                                 .body = ls_terminated(why)});
}

static void reply_with_settings(ls_room_task *task, uint64_t request) {
    const uint8_t *settings = ls_room_settings(task->room);
    ls_buffer json = {0};
    if (settings)
        ls_json_write_value(&json, task->plan.schema->settings, settings);
    reply(task, request, true, settings ? (const char *)json.data : "{}");
    ls_buffer_free(&json);
}

static void read_message(ls_room_task *task, const ls_room_message *message, uint64_t now_ns) {
    ls_error error = {0};
    switch (message->kind) {
    case LS_ROOM_MESSAGE_CONNECT:
        connect_peer(task, message, now_ns);
        break;
    case LS_ROOM_MESSAGE_RECEIVE:
        ls_room_receive(task->room, message->peer, (ls_channel)message->detail, message->body,
                        message->number);
        break;
    case LS_ROOM_MESSAGE_DISCONNECT:
        ls_room_disconnect(task->room, message->peer, now_ns);
        break;
    case LS_ROOM_MESSAGE_ASK:
        ls_room_ask(task->room, message->peer, message->body);
        break;
    case LS_ROOM_MESSAGE_SUSPEND:
        task->suspended = ls_room_get_status(task->room).phase != LS_PHASE_ENDED;
        ls_room_suspend(task->room, "the server is shutting down");
        break;
    case LS_ROOM_MESSAGE_READ_SETTINGS:
        reply_with_settings(task, message->number);
        break;
    default:
        reply(task, message->number, apply_admin_request(task, message, now_ns, &error),
              error.message);
    }
}

// Answers a message with `why` when the room failed to open or has been destroyed.
static void decline_message(ls_room_task *task, const ls_room_message *message, ls_bye_code code,
                            const char *why) {
    if (message->kind == LS_ROOM_MESSAGE_CONNECT) {
        ls_buffer bye = {0};
        ls_bye_encode(code, why, &bye);
        send_to_peer(task, message->peer, LS_CHANNEL_CONTROL, ls_buffer_bytes(&bye));
        close_peer(task, message->peer, code);
        ls_buffer_free(&bye);
    } else if (message->kind >= LS_ROOM_MESSAGE_PAUSE) {
        reply(task, message->number, false, why);
    }
}

// With `why`, it declines each message. With NULL, it passes each to the room.
static void drain_inbox(ls_room_task *task, ls_bye_code code, const char *why) {
    pthread_mutex_lock(&task->lock);
    ls_buffer_swap(&task->inbox, &task->reading);
    pthread_mutex_unlock(&task->lock);
    uint64_t now_ns = ls_now_ns();
    ls_reader messages = ls_reader_of(task->reading.data, task->reading.size);
    for (ls_room_message message; ls_room_message_read(&messages, &message);) {
        if (message.kind == LS_ROOM_MESSAGE_RECEIVE)
            task->host.mark_read(task->host.self, message.peer, sizeof message + message.body.size);
        if (why)
            decline_message(task, &message, code, why);
        else
            read_message(task, &message, now_ns);
    }
    task->reading.size = 0;
}

static void count_tick(ls_room_task *task, const ls_room_status *status, uint64_t cost_ns) {
    task->ticks_run++;
    task->entity_ticks += status->entities;
    // One tick that was descheduled must not make a small room look big.
    cost_ns = ls_min_u64(cost_ns, 2 * POOL_FROM_NS);
    task->tick_cost_ns = (7 * task->tick_cost_ns + cost_ns) / 8;
}

static void count_progress(ls_room_task *task, const ls_room_status *status, uint64_t cost_ns) {
    const ls_room_status *counted = &task->counted;
    ls_room_counts counts = {.ticked = status->tick != counted->tick,
                             .tick_ns = cost_ns,
                             .late_ticks = status->late_ticks - counted->late_ticks,
                             .late_inputs = status->late_inputs - counted->late_inputs,
                             .orders = status->orders - counted->orders,
                             .desyncs = status->desyncs - counted->desyncs,
                             .view_mismatches = status->view_mismatches - counted->view_mismatches};
    if (counts.ticked)
        count_tick(task, status, cost_ns);
    ls_room_task_count(task, counts);
    task->counted = *status;
}

static uint64_t on_grid(uint64_t due_ns, uint64_t now_ns, uint32_t rooms, uint32_t tick_rate_hz) {
    if (rooms < GRID_FROM_ROOMS || due_ns <= now_ns || due_ns >= LS_TASK_DONE)
        return due_ns;
    uint64_t grid_ns = ls_min_u64(GRID_MOST_NS, LS_NS_PER_S / 8 / ls_max_u32(tick_rate_hz, 1));
    return (due_ns + grid_ns - 1) / grid_ns * grid_ns;
}

static void publish(ls_room_task *task, const ls_room_status *status, uint64_t due_ns) {
    pthread_mutex_lock(&task->lock);
    task->status = (ls_room_task_status){.room = *status,
                                         .due_ns = due_ns,
                                         .closed = task->concluded,
                                         .recording_failing = task->recording_failing,
                                         .suspended = task->suspended};
    task->status.room.reason = task->status.room.result = "";
    pthread_mutex_unlock(&task->lock);
}

// A room that refused the client for whom it was created closes at once, and leaves no recording.
static uint64_t close_if_unused(ls_room_task *task) {
    task->host.post(task->host.self, &task->outbox);
    pthread_mutex_lock(&task->lock);
    bool unused = task->status.closed = !task->inbox.size;
    pthread_mutex_unlock(&task->lock);
    return unused ? LS_TASK_DONE : 0;
}

static uint64_t run_room(ls_task *scheduled) {
    ls_room_task *task = (ls_room_task *)scheduled;
    uint32_t rooms = task->host.room_count(task->host.self);
    task->uses_pool =
        rooms <= 1 || task->tick_cost_ns > (task->uses_pool ? POOL_UNTIL_NS : POOL_FROM_NS);
    if (!task->room) {
        ls_error error;
        if (rooms >= COLD_FROM_ROOMS)
            prefer_huge_heap();
        if (!open_room(task, &error)) {
            ls_log(task->host.logger, LS_LOG_ERROR, "room \"%s\" cannot open: %s", task->plan.name,
                   error.message);
            drain_inbox(task, LS_BYE_OTHER, "the server could not open the room; its log says why");
            return LS_TASK_DONE;
        }
        task->counted = ls_room_get_status(task->room);
    }
    // A run for a message alone touches too little for this to pay, and a big room too much.
    if (rooms >= COLD_FROM_ROOMS && !task->uses_pool && ls_now_ns() >= task->due_ns)
        ls_room_warm(task->room);
    drain_inbox(task, LS_BYE_OTHER, NULL);
    if (!task->had_client && !task->plan.keep_open)
        return close_if_unused(task);
    if (!task->recording_begun)
        ls_room_task_begin_recording(task);

    uint64_t began_ns = ls_now_ns();
    uint64_t due_ns = task->due_ns = ls_room_advance(task->room, began_ns);
    uint64_t now_ns = ls_now_ns();
    ls_room_status status = ls_room_get_status(task->room);
    count_progress(task, &status, now_ns - began_ns);
    ls_room_task_watch_recording(task);
    if (!task->concluded && (status.phase == LS_PHASE_ENDED || status.finished)) {
        task->concluded = true;
        // A complete recording is never resumed, so the result must be on disk before it is.
        ls_room_task_file_result(task, &status);
        ls_room_task_close_recording(task, task->suspended || status.failed ? NULL : status.result);
        // Its name is free before anyone hears that it has ended.
        publish(task, &status, due_ns);
        ls_room_task_report_end(task, &status);
    }
    publish(task, &status, due_ns);
    task->host.post(task->host.self, &task->outbox);
    return status.finished ? LS_TASK_DONE : on_grid(due_ns, now_ns, rooms, status.tick_rate_hz);
}

static void release_room(ls_room_task *task) {
    ls_room_task_close_recording(task, NULL);
    if (task->room)
        ls_room_destroy(task->room);
    task->room = NULL;
}

static void finish_room(ls_task *scheduled) {
    ls_room_task *task = (ls_room_task *)scheduled;
    release_room(task);
    // The loop may free the task as soon as it has the last message.
    ls_buffer messages = {0};
    ls_buffer_swap(&messages, &task->outbox);
    ls_room_message_write(&messages,
                          &(ls_room_message){LS_ROOM_MESSAGE_FINISHED, .number = task->serial});
    task->host.post(task->host.self, &messages);
    ls_buffer_free(&messages);
}

ls_room_task *ls_room_task_create(uint64_t serial, const ls_room_plan *plan,
                                  const ls_room_task_options *options,
                                  const ls_room_threads *threads, const ls_room_task_host *host) {
    ls_room_task *task = LS_NEW(ls_room_task);
    task->scheduled = (ls_task){.run = run_room, .done = finish_room};
    task->host = *host;
    task->options = *options;
    task->threads = *threads;
    task->serial = serial;
    task->plan = *plan;
    task->status.due_ns = LS_TASK_IDLE;
    pthread_mutex_init(&task->lock, NULL);
    return task;
}

void ls_room_task_destroy(ls_room_task *task) {
    release_room(task);
    drain_inbox(task, LS_BYE_ENDED, "the room has ended");
    task->host.post(task->host.self, &task->outbox);
    pthread_mutex_destroy(&task->lock);
    ls_buffer_free(&task->inbox);
    ls_buffer_free(&task->reading);
    ls_buffer_free(&task->outbox);
    ls_buffer_free(&task->outcome);
    free(task->recording_path);
    free(task->plan.settings);
    ls_data_release(task->plan.data_holder);
    free(task->plan.resume_path);
    free(task);
}

void ls_room_task_wake(ls_room_task *task) {
    ls_scheduler_wake(task->threads.scheduler, &task->scheduled);
}

void ls_room_task_post(ls_room_task *task, const ls_room_message *message, bool wake) {
    pthread_mutex_lock(&task->lock);
    ls_room_message_write(&task->inbox, message);
    // A room that is not ticking would not read the message until something else woke it.
    wake |= task->status.room.phase != LS_PHASE_RUNNING;
    pthread_mutex_unlock(&task->lock);
    if (wake)
        ls_room_task_wake(task);
}

ls_admission ls_room_task_admit(ls_room_task *task, const ls_room_message *message,
                                bool returning) {
    ls_admission admission = LS_ADMITTED;
    pthread_mutex_lock(&task->lock);
    if (task->status.closed && !returning)
        admission = LS_ADMISSION_CLOSED;
    else if (task->inbox.size > MAX_INBOX_BYTES)
        admission = LS_ADMISSION_INBOX_FULL;
    else
        ls_room_message_write(&task->inbox, message);
    pthread_mutex_unlock(&task->lock);
    if (admission == LS_ADMITTED)
        ls_room_task_wake(task);
    return admission;
}

ls_room_task_status ls_room_task_get_status(ls_room_task *task) {
    pthread_mutex_lock(&task->lock);
    ls_room_task_status status = task->status;
    pthread_mutex_unlock(&task->lock);
    return status;
}

uint64_t ls_room_task_serial(const ls_room_task *task) { return task->serial; }

const ls_room_plan *ls_room_task_get_plan(const ls_room_task *task) { return &task->plan; }

const char *ls_room_task_recording_path(ls_room_task *task) {
    pthread_mutex_lock(&task->lock);
    const char *recording_path = task->recording_path;
    pthread_mutex_unlock(&task->lock);
    return recording_path;
}

ls_bytes ls_room_task_outcome(ls_room_task *task) {
    pthread_mutex_lock(&task->lock);
    ls_bytes outcome = ls_buffer_bytes(&task->outcome);
    pthread_mutex_unlock(&task->lock);
    return outcome;
}
