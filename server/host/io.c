// Moves bytes between the sockets and the rooms.
#include "host/http.h"
#include "host/internal.h"

// Past this the loop is far behind the rooms, and their datagrams are dropped.
#define MAX_OUTBOX_BYTES (8 << 20)
#define LETTERS_BETWEEN_READS 512

static void append_without_datagrams(ls_buffer *to, const ls_buffer *from) {
    ls_reader letters = ls_reader_of(from->data, from->size);
    for (ls_letter letter; ls_letter_read(&letters, &letter);)
        if (letter.kind != LS_LETTER_SEND || letter.detail != LS_CHANNEL_DATAGRAM)
            ls_letter_write(to, &letter);
}

void ls_host_post(ls_host *host, ls_buffer *letters) {
    if (!letters->size)
        return;
    pthread_mutex_lock(&host->outbox_lock);
    if (host->outbox.size > MAX_OUTBOX_BYTES)
        append_without_datagrams(&host->outbox, letters);
    else
        ls_write_bytes(&host->outbox, letters->data, letters->size);
    bool ring = !host->resting;
    pthread_mutex_unlock(&host->outbox_lock);
    letters->size = 0;
    if (ring)
        uv_async_send(&host->doorbell);
}

static void deliver(ls_host *host, const ls_letter *letter) {
    if (letter->kind == LS_LETTER_FINISHED) {
        ls_lobby_retire(host, letter->number);
        return;
    }
    if (letter->kind == LS_LETTER_REPLY) {
        ls_http_reply(host->http, letter->number, letter->detail, (const char *)letter->body.data);
        return;
    }
    ls_visitor *visitor = ls_visitor_find(host, letter->peer);
    if (letter->kind == LS_LETTER_SEND) {
        ls_channel channel = (ls_channel)letter->detail;
        if (visitor)
            ls_visitor_send(host, visitor, channel, letter->body);
        if (ls_channel_is_reliable(channel))
            atomic_fetch_sub(&ls_visitor_slot(host, letter->peer)->posted_bytes,
                             (unsigned)letter->body.size);
    } else if (visitor && letter->kind == LS_LETTER_CLOSE) {
        ls_visitor_close(host, visitor);
    } else if (visitor && visitor->venue) {
        ls_desync_handle(host, visitor, letter);
    }
}

static void receive(ls_host *host) {
    for (ls_transport_event event; ls_transport_next(host->udp, &event);)
        ls_visitors_handle(host, host->udp, &event);
}

static void deliver_outbox(ls_host *host) {
    pthread_mutex_lock(&host->outbox_lock);
    ls_buffer_swap(&host->outbox, &host->delivering);
    pthread_mutex_unlock(&host->outbox_lock);
    ls_reader letters = ls_reader_of(host->delivering.data, host->delivering.size);
    uint32_t count = 0;
    for (ls_letter letter; ls_letter_read(&letters, &letter);) {
        deliver(host, &letter);
        // Unread acknowledgements make the next updates larger, and an overload feed itself.
        if (++count % LETTERS_BETWEEN_READS == 0)
            receive(host);
    }
    host->delivering.size = 0;
}

static void on_readable(uv_poll_t *watch, int status LS_UNUSED, int events LS_UNUSED) {
    ls_host *host = watch->data;
    host->watching = uv_is_active((uv_handle_t *)watch); // libuv stops a watch that had an error.
    ls_host_pump(host);
}

static void on_pump_timer(uv_timer_t *timer) { ls_host_pump(timer->data); }

// With many peers a pump is costly however little it finds, so the loop then runs by the timer.
static void plan_next_pump(ls_host *host) {
    ls_transport_status status = ls_transport_status_of(host->udp);
    bool resting = status.rest_ms > 0;
    pthread_mutex_lock(&host->outbox_lock);
    host->resting = resting;
    bool unannounced = host->outbox.size > 0;
    pthread_mutex_unlock(&host->outbox_lock);
    if (resting && host->watching)
        uv_poll_stop(&host->socket_watch);
    else if (!resting && !host->watching)
        uv_poll_start(&host->socket_watch, UV_READABLE, on_readable);
    host->watching = !resting;
    // libuv would run a timer of 0 again and again, ahead of every other handle.
    uint32_t wait_ms = ls_max_u32(resting ? status.rest_ms : status.timeout_ms, 1);
    uv_update_time(&host->loop);
    uv_timer_start(&host->pump_timer, on_pump_timer, wait_ms, 0);
    if (!resting && (unannounced || !status.timeout_ms))
        uv_async_send(&host->doorbell);
}

void ls_host_pump(ls_host *host) {
    deliver_outbox(host);
    receive(host);
    ls_transport_flush(host->udp);
    ls_visitors_measure_queues(host);
    plan_next_pump(host);
}
