#include "host/io.h"

// Past this the loop is far behind the rooms, and their datagrams are dropped.
#define MAX_OUTBOX_BYTES (8 << 20)
#define MESSAGES_BETWEEN_READS 512

static void append_without_datagrams(ls_buffer *to, const ls_buffer *from) {
    ls_reader messages = ls_reader_of(from->data, from->size);
    for (ls_room_message message; ls_room_message_read(&messages, &message);)
        if (message.kind != LS_ROOM_MESSAGE_SEND || message.detail != LS_CHANNEL_DATAGRAM)
            ls_room_message_write(to, &message);
}

void ls_io_wake(ls_io *io) { uv_async_send(&io->wakeup); }

static void post(void *self, ls_buffer *messages) {
    ls_io *io = self;
    if (!messages->size)
        return;
    pthread_mutex_lock(&io->outbox_lock);
    if (io->outbox.size > MAX_OUTBOX_BYTES)
        append_without_datagrams(&io->outbox, messages);
    else
        ls_write_bytes(&io->outbox, messages->data, messages->size);
    bool wake = !io->resting;
    pthread_mutex_unlock(&io->outbox_lock);
    messages->size = 0;
    if (wake)
        ls_io_wake(io);
}

static void deliver(ls_io *io, const ls_room_message *message) {
    if (message->kind == LS_ROOM_MESSAGE_FINISHED) {
        ls_room_task *task = ls_room_registry_remove(io->rooms, message->number);
        ls_connections_detach_room(io->connections, task);
        ls_room_task_destroy(task);
        return;
    }
    if (message->kind == LS_ROOM_MESSAGE_RESULT) {
        ls_results_add(io->rooms->results, message->number, message->body, message->detail);
        return;
    }
    if (message->kind == LS_ROOM_MESSAGE_REPLY) {
        ls_http_reply(io->http, message->number, message->detail, (const char *)message->body.data);
        return;
    }
    ls_host_connection *connection = ls_connections_find(io->connections, message->peer);
    if (message->kind == LS_ROOM_MESSAGE_SEND) {
        ls_channel channel = (ls_channel)message->detail;
        if (connection)
            ls_connections_send(io->connections, connection, channel, message->body);
        if (ls_channel_is_reliable(channel))
            atomic_fetch_sub(&ls_connections_slot(io->connections, message->peer)->posted_bytes,
                             (unsigned)message->body.size);
    } else if (connection && message->kind == LS_ROOM_MESSAGE_CLOSE) {
        ls_connections_close(io->connections, connection);
    } else if (connection && connection->task) {
        ls_desync_handle(io->desync_queries, connection, message);
    }
}

static void receive(ls_io *io) {
    for (ls_transport_event event; ls_transport_next(io->udp, &event);)
        ls_connections_handle(io->connections, io->udp, &event);
}

static void deliver_outbox(ls_io *io) {
    pthread_mutex_lock(&io->outbox_lock);
    ls_buffer_swap(&io->outbox, &io->delivering);
    pthread_mutex_unlock(&io->outbox_lock);
    ls_reader messages = ls_reader_of(io->delivering.data, io->delivering.size);
    uint32_t count = 0;
    for (ls_room_message message; ls_room_message_read(&messages, &message);) {
        deliver(io, &message);
        // Unread acknowledgements make the next updates larger, which worsens an overload.
        if (++count % MESSAGES_BETWEEN_READS == 0)
            receive(io);
    }
    io->delivering.size = 0;
}

static void run_io(ls_io *io);

static void on_readable(uv_poll_t *watch, int status LS_UNUSED, int events LS_UNUSED) {
    run_io(watch->data);
}

static void on_timer(uv_timer_t *timer) { run_io(timer->data); }

// With many peers a run is costly even when it finds little, so the timer then paces the runs.
static void schedule_next_run(ls_io *io) {
    ls_transport_status status = ls_transport_status_of(io->udp);
    bool resting = status.rest_ms > 0;
    pthread_mutex_lock(&io->outbox_lock);
    io->resting = resting;
    bool pending = io->outbox.size > 0;
    pthread_mutex_unlock(&io->outbox_lock);
    for (uint32_t i = 0; i < io->socket_count; i++)
        if (resting && uv_is_active((uv_handle_t *)&io->socket_watches[i]))
            uv_poll_stop(&io->socket_watches[i]);
        else if (!resting && !uv_is_active((uv_handle_t *)&io->socket_watches[i]))
            uv_poll_start(&io->socket_watches[i], UV_READABLE, on_readable);
    // libuv would run a timer of 0 again and again, ahead of every other handle.
    uint32_t wait_ms = ls_max_u32(resting ? status.rest_ms : status.timeout_ms, 1);
    uv_update_time(io->timer.loop);
    uv_timer_start(&io->timer, on_timer, wait_ms, 0);
    if (!resting && (pending || !status.timeout_ms))
        ls_io_wake(io);
}

// Delivers the outbox, reads the socket, and schedules its own next call.
static void run_io(ls_io *io) {
    deliver_outbox(io);
    receive(io);
    ls_transport_flush(io->udp);
    ls_connections_measure_queues(io->connections);
    schedule_next_run(io);
}

static void on_wakeup(uv_async_t *wakeup) { run_io(wakeup->data); }

bool ls_io_open(ls_io *io, uv_loop_t *loop) {
    pthread_mutex_init(&io->outbox_lock, NULL);
    io->timer.data = io->wakeup.data = io;
    uv_timer_init(loop, &io->timer);
    ls_transport_status status = ls_transport_status_of(io->udp);
    const intptr_t sockets[] = {status.descriptor, status.second_descriptor};
    io->socket_count = status.second_descriptor < 0 ? 1 : 2;
    for (uint32_t i = 0; i < io->socket_count; i++) {
        io->socket_watches[i].data = io;
        if (uv_poll_init(loop, &io->socket_watches[i], (int)sockets[i]) != 0)
            return false;
    }
    return uv_async_init(loop, &io->wakeup, on_wakeup) == 0;
}

void ls_io_close(ls_io *io) {
    uv_handle_t *handles[] = {(uv_handle_t *)&io->socket_watches[0],
                              (uv_handle_t *)&io->socket_watches[1], (uv_handle_t *)&io->timer,
                              (uv_handle_t *)&io->wakeup};
    for (size_t i = 0; i < LS_COUNT_OF(handles); i++)
        if (handles[i]->loop)
            uv_close(handles[i], NULL);
}

void ls_io_free(ls_io *io) {
    pthread_mutex_destroy(&io->outbox_lock);
    ls_buffer_free(&io->outbox);
    ls_buffer_free(&io->delivering);
}

static size_t backlog(void *self, uint64_t peer) {
    ls_host_connection *slot = ls_connections_slot(((ls_io *)self)->connections, peer);
    // Bytes move from posted to queued, so reading in this order never misses any.
    size_t posted = atomic_load(&slot->posted_bytes);
    return posted + atomic_load(&slot->queued_bytes);
}

static void add_backlog(void *self, uint64_t peer, size_t bytes) {
    ls_io *io = self;
    atomic_fetch_add(&ls_connections_slot(io->connections, peer)->posted_bytes, (unsigned)bytes);
}

static void mark_read(void *self, uint64_t peer, size_t bytes) {
    ls_io *io = self;
    atomic_fetch_sub(&ls_connections_slot(io->connections, peer)->unread_bytes, (unsigned)bytes);
}

static void report(void *self, const ls_room_counts *counts) {
    ls_totals_add_counts(((ls_io *)self)->rooms->totals, counts);
}

static uint32_t room_count(void *self) {
    return atomic_load_explicit(&((ls_io *)self)->rooms->shared_count, memory_order_relaxed);
}

ls_room_task_host ls_io_task_host(ls_io *io, ls_logger *logger) {
    return (ls_room_task_host){.self = io,
                               .logger = logger,
                               .post = post,
                               .backlog = backlog,
                               .add_backlog = add_backlog,
                               .mark_read = mark_read,
                               .report = report,
                               .room_count = room_count};
}
