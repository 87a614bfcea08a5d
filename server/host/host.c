// A host's life: it opens its ports and threads, watches its health, and shuts down in order.
#include "base/memory.h"
#include "host/agones.h"
#include "host/http.h"
#include "host/internal.h"
#include "host/periodic_task.h"
#include "os/thread.h"
#include "recorder/retention.h"
#include "transport/udp.h"
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>

#define ROUND_MS 100
// On SIGINT, how long clients have to take the last view and the result.
#define CLOSING_NS (2 * LS_NS_PER_S)
#define PARTING_NS LS_NS_PER_S
#define RETENTION_NS (60 * LS_NS_PER_S)

ls_host_options ls_host_defaults(void) {
    ls_host_options options = {.bind = "127.0.0.1",
                               .port = 7777,
                               .http = {.enabled = ls_host_has_http(), .port = 7780},
                               .limits = {.rooms = 512,
                                          .peers = 2048,
                                          .peers_per_address = 256,
                                          .handshakes_per_second = 2000,
                                          .join_timeout_ms = 15000,
                                          .messages_per_second = 20000,
                                          .bytes_per_second = 4 << 20,
                                          .queued_bytes = 20 << 20},
                               .room = ls_room_defaults(),
                               .world = ls_world_defaults(),
                               .drain_ms = 5000,
                               .stall_ms = 10000};
    ls_server_keys_generate(&options.keys);
    return options;
}

bool ls_is_loopback_name(const char *host) {
    struct in_addr address;
    return strcmp(host, "localhost") == 0 ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static void tell_rooms(ls_host *host, const ls_letter *letter) {
    for (uint32_t i = 0; i < host->venue_count; i++)
        ls_venue_post(host->venues[i], letter, true);
}

static void suspend_rooms(ls_host *host) {
    tell_rooms(host, &(ls_letter){.kind = LS_LETTER_SUSPEND});
    host->phase = LS_HOST_CLOSING;
    host->phase_deadline_ns = UINT64_MAX;
}

// Nothing is gained by waiting for a match that nobody is playing.
static bool anyone_playing(const ls_host *host) {
    for (uint32_t i = 0; i < host->venue_count; i++) {
        ls_room_status room = ls_venue_get_status(host->venues[i]).room;
        if (room.players && room.phase != LS_PHASE_WAITING)
            return true;
    }
    return false;
}

static void go_on_closing(ls_host *host, uint64_t now_ns) {
    bool overdue = now_ns >= host->phase_deadline_ns;
    if (host->phase == LS_HOST_DRAINING ? overdue || !anyone_playing(host)
                                        : host->phase == LS_HOST_CLOSING && overdue)
        suspend_rooms(host);
    if (host->phase == LS_HOST_CLOSING && !host->venue_count) {
        host->phase = LS_HOST_PARTING;
        host->phase_deadline_ns = now_ns + PARTING_NS;
    }
    if (host->phase != LS_HOST_PARTING)
        return;
    uint32_t closing = ls_transport_status_of(host->udp).closing +
                       (host->http ? ls_http_status(host->http).closing : 0);
    if (!closing || now_ns >= host->phase_deadline_ns)
        uv_stop(&host->loop);
}

static void check_health(ls_host *host) {
    uint32_t stalled = ls_lobby_census(host).stalled_rooms;
    if (host->agones)
        ls_agones_report(host->agones, host->venue_count, !stalled);
    if (stalled > host->stalled_rooms)
        ls_log(host->options.logger, LS_LOG_ERROR, "%u of %u rooms have stopped ticking", stalled,
               host->venue_count);
    else if (!stalled && host->stalled_rooms)
        ls_log(host->options.logger, LS_LOG_INFO, "every room is ticking again");
    host->stalled_rooms = stalled;
}

static void on_round_timer(uv_timer_t *timer) {
    ls_host *host = timer->data;
    uint64_t now_ns = ls_now_ns();
    if (host->phase != LS_HOST_SERVING)
        go_on_closing(host, now_ns);
    ls_visitors_expire(host, now_ns);
    check_health(host);
    // No pump from here: it moves the loop's clock on, and under load two timers that did so would
    // keep each other due, and libuv from ever polling for signals and HTTP.
    uv_async_send(&host->doorbell);
}

static void on_signal(uv_signal_t *handle, int number) {
    ls_host *host = handle->data;
    ls_logger *logger = host->options.logger;
    if (host->phase == LS_HOST_SERVING && number == SIGTERM) {
        host->phase = LS_HOST_DRAINING;
        host->phase_deadline_ns = ls_now_ns() + host->options.drain_ms * LS_NS_PER_MS;
        ls_log_event(logger, "draining", json_pack("{si}", "rooms", (int)host->venue_count),
                     "Draining: matches have %.1f s to end", host->options.drain_ms / 1000.0);
    } else if (host->phase < LS_HOST_CLOSING && number == SIGINT) {
        tell_rooms(host, &(ls_letter){LS_LETTER_END, .body = ls_terminated("the server stopped")});
        host->phase = LS_HOST_CLOSING;
        host->phase_deadline_ns = ls_now_ns() + CLOSING_NS;
    } else if (host->phase == LS_HOST_DRAINING) {
        suspend_rooms(host);
    } else if (number == SIGINT) {
        // The way out if a room's game code never returns. Recordings survive a kill.
        ls_log(logger, LS_LOG_WARNING, "still closing; one more interrupt kills the server");
        uv_signal_stop(handle);
    }
    uv_timer_start(&host->round_timer, on_round_timer, 0, ROUND_MS / 10);
}

static void on_doorbell(uv_async_t *doorbell) { ls_host_pump(doorbell->data); }

static bool open_loop(ls_host *host, ls_error *error) {
    int failure = uv_loop_init(&host->loop);
    if (failure)
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot start the loop: %s", uv_strerror(failure));
    host->loop_open = true;
    host->socket_watch.data = host->pump_timer.data = host->round_timer.data = host;
    host->doorbell.data = host->interrupt.data = host->terminate.data = host;
    uv_timer_init(&host->loop, &host->pump_timer);
    uv_timer_init(&host->loop, &host->round_timer);
    if (uv_async_init(&host->loop, &host->doorbell, on_doorbell) ||
        uv_signal_init(&host->loop, &host->interrupt) ||
        uv_signal_init(&host->loop, &host->terminate) ||
        uv_poll_init(&host->loop, &host->socket_watch,
                     ls_transport_status_of(host->udp).descriptor))
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot start the loop: too many open files");
    return true;
}

static bool listen_udp(ls_host *host, ls_error *error) {
    const ls_host_options *options = &host->options;
    ls_transport_limits limits = {.peers = options->limits.peers,
                                  .peers_per_address = options->limits.peers_per_address,
                                  .message_bytes =
                                      LS_MAX_CLIENT_MESSAGE_BYTES + LS_SECURE_RELIABLE_OVERHEAD,
                                  .queued_bytes = options->limits.queued_bytes};
    ls_udp_listener listener;
    if (!ls_udp_listen(options->bind, options->port, limits, &listener, error))
        return false;
    host->udp = listener.transport;
    host->port = listener.port;
    host->socket_buffer_bytes = listener.socket_buffer_bytes;
    return true;
}

static void report_removal(void *logger, const char *path, uint64_t bytes) {
    ls_log(logger, LS_LOG_INFO, "retention removed %s (%llu bytes)", path,
           (unsigned long long)bytes);
}

static void apply_retention(void *host) {
    const ls_host_options *options = &((ls_host *)host)->options;
    ls_retention retention = {options->retain_s, options->retain_bytes, report_removal,
                              options->logger};
    ls_error error;
    if (!ls_retention_apply(&retention, options->record_folder, ls_unix_time_ms() / 1000, &error))
        ls_log(options->logger, LS_LOG_WARNING, "retention: %s", error.message);
}

static bool start_threads(ls_host *host, ls_error *error) {
    const ls_host_options *options = &host->options;
    host->runner = ls_runner_create(options->workers ? options->workers : ls_core_count(), error);
    host->pool = host->runner ? ls_pool_create(options->workers, error) : NULL;
    if (!host->pool || !options->record_folder)
        return host->pool;
    host->disk_worker = ls_disk_worker_create(error);
    if (!host->disk_worker || (!options->retain_s && !options->retain_bytes))
        return host->disk_worker;
    host->retention = ls_chore_start("ls-retention", apply_retention, host, RETENTION_NS, error);
    return host->retention;
}

static void announce(const ls_host *host) {
    const ls_host_options *options = &host->options;
    char key[LS_KEY_TEXT_BYTES], page[384] = "";
    ls_key_format(&options->keys.public_key, key);
    if (host->http)
        snprintf(page, sizeof page, "; open %s://%s:%u/",
                 options->http.certificate ? "https" : "http",
                 strcmp(options->bind, "0.0.0.0") == 0 ? "localhost" : options->bind,
                 ls_http_port(host->http));
    json_t *http_port = host->http ? json_integer(ls_http_port(host->http)) : json_null();
    ls_log_event(
        options->logger, "listening",
        json_pack("{si so so ss ss}", "port", host->port, "http_port", http_port, "bind",
                  ls_text_json(options->bind), "game", options->schema->game, "server_key", key),
        "Serving %s on UDP %s:%u%s", options->schema->game, options->bind, host->port, page);
    ls_log(options->logger, LS_LOG_INFO, "clients can pin the server key %s", key);
    if (ls_is_loopback_name(options->bind))
        return;
    if (!options->join_key.size)
        ls_log(options->logger, LS_LOG_WARNING,
               "the server is open: anyone who can reach %s may join. --join-key-file closes it",
               options->bind);
    if (host->socket_buffer_bytes < LS_UDP_SOCKET_BUFFER_BYTES)
        ls_log(
            options->logger, LS_LOG_WARNING,
            "the kernel allows a socket buffer of only %u bytes, so bursts from many clients may "
            "be lost: raise net.core.rmem_max and net.core.wmem_max to %u",
            host->socket_buffer_bytes, LS_UDP_SOCKET_BUFFER_BYTES);
}

ls_host *ls_host_create(const ls_host_options *options, ls_error *error) {
    ls_host *host = LS_NEW(ls_host);
    host->options = *options;
    host->visitors = ls_allocate(options->limits.peers, sizeof *host->visitors);
    host->free_slots = ls_allocate(options->limits.peers, sizeof *host->free_slots);
    host->outcomes = ls_allocate(LS_REMEMBERED_OUTCOMES, sizeof *host->outcomes);
    pthread_mutex_init(&host->outbox_lock, NULL);
    if (!listen_udp(host, error) || !open_loop(host, error) ||
        (options->http.enabled && !ls_http_open(host, error)) || !start_threads(host, error)) {
        ls_host_destroy(host);
        return NULL;
    }
    if (options->replay_source) {
        ls_venue_plan plan = ls_lobby_plan(host, "replay");
        plan.standing = true;
        host->options.room.empty_timeout_ms = 0;
        ls_lobby_open(host, &plan, NULL);
    }
    // A client that hangs up and a file at its size limit are errors to handle, and no more.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    uv_signal_start(&host->interrupt, on_signal, SIGINT);
    uv_signal_start(&host->terminate, on_signal, SIGTERM);
    announce(host);
    return host;
}

uint16_t ls_host_port(const ls_host *host) { return host->port; }

void ls_host_run(ls_host *host) {
    const ls_host_options *options = &host->options;
    if (options->agones_port) {
        ls_error error;
        host->agones =
            ls_agones_start(options->agones_port, options->limits.rooms, options->logger, &error);
        if (!host->agones)
            ls_log(options->logger, LS_LOG_ERROR, "cannot report to Agones: %s", error.message);
    }
    for (uint32_t i = 0; i < host->venue_count; i++)
        ls_runner_wake(host->runner, &host->venues[i]->task);
    uv_timer_start(&host->round_timer, on_round_timer, 0, ROUND_MS);
    uv_run(&host->loop, UV_RUN_DEFAULT);
}

static void close_loop(ls_host *host) {
    ls_desync_stop(host);
    if (host->http)
        ls_http_close(host->http);
    uv_handle_t *handles[] = {(uv_handle_t *)&host->socket_watch, (uv_handle_t *)&host->pump_timer,
                              (uv_handle_t *)&host->round_timer,  (uv_handle_t *)&host->doorbell,
                              (uv_handle_t *)&host->interrupt,    (uv_handle_t *)&host->terminate};
    for (size_t i = 0; i < LS_COUNT_OF(handles); i++)
        if (handles[i]->loop)
            uv_close(handles[i], NULL);
    uv_run(&host->loop, UV_RUN_DEFAULT);
    if (host->http)
        ls_http_destroy(host->http);
    uv_loop_close(&host->loop);
}

void ls_host_destroy(ls_host *host) {
    ls_runner_destroy(host->runner);
    for (ls_visitor *visitor = host->visitors; visitor < host->visitors + host->slots_used;
         visitor++)
        if (visitor->id)
            ls_visitor_close(host, visitor);
    ls_lobby_destroy(host);
    ls_chore_stop(host->retention);
    ls_disk_worker_destroy(host->disk_worker);
    if (host->pool)
        ls_pool_destroy(host->pool);
    // Agones is told last, with every recording on disk. The SIGTERM that it answers with must not
    // cut off the logger.
    if (host->agones) {
        sigset_t answer;
        sigemptyset(&answer);
        sigaddset(&answer, SIGTERM);
        pthread_sigmask(SIG_BLOCK, &answer, NULL);
    }
    ls_agones_stop(host->agones);
    if (host->loop_open)
        close_loop(host);
    ls_transport_destroy(host->udp);
    pthread_mutex_destroy(&host->outbox_lock);
    ls_buffer_free(&host->outbox);
    ls_buffer_free(&host->delivering);
    ls_buffer_free(&host->plaintext);
    ls_buffer_free(&host->ciphertext);
    free(host->visitors);
    free(host->free_slots);
    ls_secure_wipe(&host->options.keys, sizeof host->options.keys);
    free(host);
}
