#include "host/io.h"

#define MESSAGES_BETWEEN_READS 512

void ls_io_wake(ls_io *io) { uv_async_send(&io->wakeup); }

static void receive(ls_io *io) {
    for (ls_transport_event event; ls_transport_next(io->udp, &event);)
        ls_connections_handle(io->connections, io->udp, &event);
}

static void deliver_to_peer(ls_io *io, ls_room_task *task, const ls_room_message *message) {
    ls_host_connection *connection = ls_connections_find(io->connections, message->peer);
    if (!connection || connection->task != task)
        return;
    if (message->kind == LS_ROOM_MESSAGE_SEND) {
        ls_channel channel = (ls_channel)message->detail;
        if (ls_channel_is_reliable(channel))
            connection->sent_bytes += (uint32_t)message->body.size;
        ls_connections_send(io->connections, connection, channel, message->body);
    } else if (message->kind == LS_ROOM_MESSAGE_CLOSE) {
        ls_connections_close(io->connections, connection);
    } else {
        ls_desync_handle(io->desync_queries, connection, message);
    }
}

static void deliver(void *self, ls_room_task *task, const ls_room_message *message) {
    ls_io *io = self;
    if (message->kind == LS_ROOM_MESSAGE_RESULT) {
        ls_results_add(io->rooms->results, ls_room_task_serial(task), message->body,
                       message->detail);
    } else if (message->kind != LS_ROOM_MESSAGE_REPLY) {
        deliver_to_peer(io, task, message);
        // Unread acknowledgements make the next updates larger, which worsens an overload.
        if (++io->delivered % MESSAGES_BETWEEN_READS == 0)
            receive(io);
    } else if (io->http) {
        ls_http_reply(io->http, message->number, (ls_reply_kind)message->detail,
                      (const char *)message->body.data);
    }
}

static void run_io(ls_io *io);

static void on_readable(uv_poll_t *watch, int status LS_UNUSED, int events LS_UNUSED) {
    run_io(watch->data);
}

static void on_timer(uv_timer_t *timer) { run_io(timer->data); }

// With many peers a run is costly even when it finds little, so the timer then paces the runs.
static void schedule_next_run(ls_io *io, uint32_t rooms_ms) {
    ls_transport_status status = ls_transport_status_of(io->udp);
    uint32_t timeout_ms = ls_min_u32(status.timeout_ms, rooms_ms);
    bool resting = status.rest_ms > 0;
    io->awake = resting;
    for (uint32_t i = 0; i < io->watch_count; i++)
        if (resting && uv_is_active((uv_handle_t *)&io->watches[i]))
            uv_poll_stop(&io->watches[i]);
        else if (!resting && !uv_is_active((uv_handle_t *)&io->watches[i]))
            uv_poll_start(&io->watches[i], UV_READABLE, on_readable);
    // libuv would run a timer of 0 again and again, ahead of every other handle.
    uint32_t wait_ms = ls_max_u32(resting ? status.rest_ms : timeout_ms, 1);
    uv_update_time(io->timer.loop);
    uv_timer_start(&io->timer, on_timer, wait_ms, 0);
    if (!resting && !timeout_ms)
        ls_io_wake(io);
}

// Schedules its own next call.
static void run_io(ls_io *io) {
    io->awake = true;
    ls_supervisor_read(io->rooms->supervisor);
    receive(io);
    ls_connections_measure_queues(io->connections);
    uint32_t rooms_ms = ls_supervisor_write(io->rooms->supervisor);
    ls_transport_flush(io->udp);
    schedule_next_run(io, rooms_ms);
}

static void on_wakeup(uv_async_t *wakeup) { run_io(wakeup->data); }

bool ls_io_open(ls_io *io, uv_loop_t *loop) {
    io->timer.data = io->wakeup.data = io;
    uv_timer_init(loop, &io->timer);
    ls_transport_status status = ls_transport_status_of(io->udp);
    const intptr_t descriptors[] = {ls_supervisor_descriptor(io->rooms->supervisor),
                                    status.descriptor, status.second_descriptor};
    uint32_t count = io->watch_count = status.second_descriptor < 0 ? 2 : 3;
    for (uint32_t i = 0; i < count; i++) {
        io->watches[i].data = io;
        if (uv_poll_init(loop, &io->watches[i], (int)descriptors[i]) != 0)
            return false;
    }
    return uv_async_init(loop, &io->wakeup, on_wakeup) == 0;
}

void ls_io_close(ls_io *io) {
    uv_handle_t *handles[] = {(uv_handle_t *)&io->watches[0], (uv_handle_t *)&io->watches[1],
                              (uv_handle_t *)&io->watches[2], (uv_handle_t *)&io->timer,
                              (uv_handle_t *)&io->wakeup};
    for (size_t i = 0; i < LS_COUNT_OF(handles); i++)
        if (handles[i]->loop)
            uv_close(handles[i], NULL);
}

static void mark_read(void *self, uint64_t peer, size_t bytes) {
    ls_host_connection *connection = ls_connections_find(((ls_io *)self)->connections, peer);
    if (connection)
        connection->unread_bytes -= (uint32_t)bytes;
}

static void count(void *self, const ls_room_counts *counts) {
    ls_totals_add_counts(((ls_io *)self)->rooms->totals, counts);
}

static void finished(void *self, ls_room_task *task) {
    ls_io *io = self;
    ls_room_registry_remove(io->rooms, task);
    ls_connections_detach_room(io->connections, task);
    ls_room_task_destroy(task);
}

static void wake(void *self) {
    if (!((ls_io *)self)->awake)
        ls_io_wake(self);
}

ls_room_task_host ls_io_task_host(ls_io *io, ls_logger *logger) {
    return (ls_room_task_host){.self = io,
                               .logger = logger,
                               .deliver = deliver,
                               .mark_read = mark_read,
                               .count = count,
                               .finished = finished,
                               .wake = wake};
}
