// Creates the parts of a host, watches its health, and shuts it down in order. Each part calls only
// those after it in this list: host, io, http and desync, upgrade, connections, room registry,
// room tasks.
#include "base/memory.h"
#include "host/agones.h"
#include "host/game_wasm.h"
#include "host/http.h"
#include "host/io.h"
#include "host/periodic_task.h"
#include "os/thread.h"
#include "recorder/retention.h"
#include "transport/udp.h"
#include <signal.h>
#include <stdio.h>

#define CHECK_MS 100
// On SIGINT, how long clients have to take the last view and the result.
#define CLOSING_NS (2 * LS_NS_PER_S)
// How long rooms have to write their last keyframes, before they are killed.
#define SUSPENDING_NS (2 * LS_NS_PER_S)
#define KEEP_ALIVE_NS (250 * LS_NS_PER_MS)
#define FLUSHING_NS LS_NS_PER_S
#define RETENTION_NS (60 * LS_NS_PER_S)

typedef enum ls_host_phase {
    LS_HOST_SERVING,
    LS_HOST_DRAINING,   // Matches go on, and nobody new is let in.
    LS_HOST_CLOSING,    // Every room has been told to end.
    LS_HOST_SUSPENDING, // Every room has been told to stop at once.
    LS_HOST_FLUSHING    // The rooms are gone, and the last messages are being delivered.
} ls_host_phase;

struct ls_host {
    ls_host_options options; // Constant once it runs, so any thread may read it.
    ls_host_phase phase;
    uint64_t phase_deadline_ns, checked_ns, keep_alive_ns;
    uint32_t stalled_rooms;

    uv_loop_t loop;
    uv_timer_t check_timer;
    uv_signal_t interrupt, terminate, hang_up;
    bool loop_open;

    ls_transport *udp;
    uint16_t port;
    uint32_t socket_buffer_bytes;

    ls_io io;
    ls_http *http;
    ls_desync_queries *desync_queries;
    ls_connections connections;
    ls_room_registry rooms;
    ls_upgrade upgrade;
    ls_totals totals;
    ls_agones *agones;
    ls_periodic_task *retention;
};

ls_host_options ls_host_defaults(void) {
    ls_host_options options = {.bind = "127.0.0.1",
                               .port = 7777,
                               .http = {.enabled = ls_host_has_http(), .port = 7780},
                               .limits = {.rooms = 512,
                                          .rooms_per_address = 16,
                                          .peers = 2048,
                                          .peers_per_address = 256,
                                          .handshakes_per_second = 2000,
                                          .join_timeout_ms = 15000,
                                          .request_timeout_ms = 15000,
                                          .messages_per_second = 20000,
                                          .bytes_per_second = 4 << 20,
                                          .queued_bytes = 20 << 20},
                               .room = ls_room_defaults(),
                               .world = ls_world_defaults(),
                               .retain_results = 100000,
                               .agones_wait_ms = 60000,
                               .drain_ms = 5000,
                               .stall_ms = 10000,
                               .step_timeout_ms = 10000};
    uint64_t machine = uv_get_total_memory(), container = uv_get_constrained_memory();
    options.room_memory_bytes = (container ? ls_min_u64(container, machine) : machine) / 2;
    ls_server_keys_generate(&options.keys);
    return options;
}

static void enter_phase(ls_host *host, ls_host_phase phase, uint64_t deadline_ns) {
    LS_ASSERT(phase != LS_HOST_SERVING && phase >= host->phase); // A shutdown is never undone.
    host->phase = phase;
    host->phase_deadline_ns = deadline_ns;
    host->rooms.accepting = phase == LS_HOST_DRAINING ? LS_ACCEPT_RETURNING : LS_ACCEPT_NONE;
}

static void tell_rooms(ls_host *host, const ls_room_message *message) {
    for (uint32_t i = 0; i < host->rooms.count; i++)
        ls_room_task_post(host->rooms.tasks[i], message);
}

static void suspend_rooms(ls_host *host) {
    tell_rooms(host, &(ls_room_message){.kind = LS_ROOM_MESSAGE_SUSPEND});
    enter_phase(host, LS_HOST_SUSPENDING, ls_now_ns() + SUSPENDING_NS);
}

// Nothing is gained by waiting for a match that nobody is playing.
static bool anyone_playing(const ls_host *host) {
    for (uint32_t i = 0; i < host->rooms.count; i++) {
        ls_room_status room = ls_room_task_get_status(host->rooms.tasks[i]).room;
        if (room.players && room.phase != LS_PHASE_WAITING)
            return true;
    }
    return false;
}

static void advance_shutdown(ls_host *host, uint64_t now_ns) {
    bool overdue = now_ns >= host->phase_deadline_ns;
    if (host->phase == LS_HOST_DRAINING ? overdue || !anyone_playing(host)
                                        : host->phase == LS_HOST_CLOSING && overdue)
        suspend_rooms(host);
    else if (host->phase == LS_HOST_SUSPENDING && overdue)
        while (host->rooms.count)
            ls_room_task_abandon(host->rooms.tasks[host->rooms.count - 1]);
    if (host->phase >= LS_HOST_CLOSING && host->phase < LS_HOST_FLUSHING && !host->rooms.count)
        enter_phase(host, LS_HOST_FLUSHING, now_ns + FLUSHING_NS);
    if (host->phase != LS_HOST_FLUSHING)
        return;
    uint32_t closing = ls_transport_status_of(host->udp).closing +
                       (host->http ? ls_http_status(host->http).closing : 0);
    if (!closing || now_ns >= host->phase_deadline_ns)
        uv_stop(&host->loop);
}

static void report_to_agones(ls_host *host) {
    bool busy = host->phase != LS_HOST_SERVING || ls_results_get_status(host->rooms.results).unsent;
    ls_agones_report(host->agones,
                     (ls_agones_status){host->rooms.count, host->totals.rooms_opened, busy});
}

static void check_health(ls_host *host) {
    uint32_t stalled = ls_room_registry_summary(&host->rooms).stalled_rooms;
    if (host->agones)
        report_to_agones(host);
    if (stalled > host->stalled_rooms)
        ls_log(host->options.logger, LS_LOG_ERROR, "%u of %u rooms have stopped ticking", stalled,
               host->rooms.count);
    else if (!stalled && host->stalled_rooms)
        ls_log(host->options.logger, LS_LOG_INFO, "every room is ticking again");
    host->stalled_rooms = stalled;
}

static void check_rooms(ls_host *host, uint64_t now_ns) {
    uint64_t elapsed_ms = (now_ns - host->checked_ns) / LS_NS_PER_MS;
    host->checked_ns += elapsed_ms * LS_NS_PER_MS;
    // Time in which this process did not run, and so did not listen, is not held against a room.
    uint32_t counted_ms = (uint32_t)ls_min_u64(elapsed_ms, 2 * CHECK_MS);
    for (uint32_t i = 0; i < host->rooms.count; i++)
        ls_room_task_check(host->rooms.tasks[i], counted_ms);
    if (now_ns >= host->keep_alive_ns) {
        host->keep_alive_ns = now_ns + KEEP_ALIVE_NS;
        ls_connections_keep_alive(&host->connections);
    }
}

static void check_upgrade(ls_host *host) {
    uint64_t request;
    ls_error error;
    if (ls_upgrade_finish(&host->upgrade, &request, &error) && request)
        ls_http_reply(host->http, request, !error.status, error.message);
}

static void on_hang_up(uv_signal_t *handle, int number LS_UNUSED) {
    ls_upgrade_start(&((ls_host *)handle->data)->upgrade, 0, NULL);
}

static void on_check_timer(uv_timer_t *timer) {
    ls_host *host = timer->data;
    uint64_t now_ns = ls_now_ns();
    if (host->phase != LS_HOST_SERVING)
        advance_shutdown(host, now_ns);
    ls_connections_expire(&host->connections, now_ns, host->phase == LS_HOST_FLUSHING);
    check_rooms(host, now_ns);
    check_upgrade(host);
    check_health(host);
    // The I/O runs from a wakeup, not from this timer. It advances the loop's clock, so under load
    // two timers would keep each other due, and libuv would never poll for signals or HTTP.
    ls_io_wake(&host->io);
}

static void on_signal(uv_signal_t *handle, int number) {
    ls_host *host = handle->data;
    ls_logger *logger = host->options.logger;
    if (host->phase == LS_HOST_SERVING && number == SIGTERM) {
        enter_phase(host, LS_HOST_DRAINING, ls_now_ns() + host->options.drain_ms * LS_NS_PER_MS);
        ls_log_event(logger, "draining", json_pack("{si}", "rooms", (int)host->rooms.count),
                     "Draining: matches have %.1f s to end", host->options.drain_ms / 1000.0);
    } else if (host->phase < LS_HOST_CLOSING && number == SIGINT) {
        tell_rooms(host, &(ls_room_message){LS_ROOM_MESSAGE_END,
                                            .body = ls_terminated("the server stopped")});
        enter_phase(host, LS_HOST_CLOSING, ls_now_ns() + CLOSING_NS);
    } else if (host->phase < LS_HOST_SUSPENDING) {
        suspend_rooms(host);
    } else if (number == SIGINT) {
        host->phase_deadline_ns = 0;
    }
    uv_timer_start(&host->check_timer, on_check_timer, 0, CHECK_MS / 10);
}

static bool open_loop(ls_host *host, ls_error *error) {
    int failure = uv_loop_init(&host->loop);
    if (failure)
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot start the loop: %s", uv_strerror(failure));
    host->loop_open = true;
    host->check_timer.data = host->interrupt.data = host->terminate.data = host->hang_up.data =
        host;
    uv_timer_init(&host->loop, &host->check_timer);
    host->desync_queries =
        ls_desync_queries_create(&host->options, &host->loop, &host->connections);
    host->io = (ls_io){.udp = host->udp,
                       .connections = &host->connections,
                       .rooms = &host->rooms,
                       .desync_queries = host->desync_queries};
    if (!ls_io_open(&host->io, &host->loop) || uv_signal_init(&host->loop, &host->interrupt) ||
        uv_signal_init(&host->loop, &host->terminate) ||
        uv_signal_init(&host->loop, &host->hang_up))
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot start the loop: too many open files");
    return true;
}

static bool listen_udp(ls_host *host, ls_error *error) {
    const ls_host_options *options = &host->options;
    ls_transport_limits limits = {.peers = options->limits.peers,
                                  .peers_per_address = options->limits.peers_per_address,
                                  .message_bytes =
                                      LS_MAX_CLIENT_MESSAGE_BYTES + LS_SECURE_RELIABLE_OVERHEAD,
                                  .queued_bytes = options->limits.queued_bytes,
                                  .mtu = options->mtu};
    ls_udp_listener listener;
    if (!ls_udp_listen(options->bind, options->port, limits, &listener, error))
        return false;
    host->udp = host->connections.udp = listener.transport;
    host->port = listener.port;
    host->socket_buffer_bytes = listener.socket_buffer_bytes;
    return true;
}

static bool open_http(ls_host *host, ls_error *error) {
    ls_http_host parts = {.options = &host->options,
                          .loop = &host->loop,
                          .udp = host->udp,
                          .connections = &host->connections,
                          .rooms = &host->rooms,
                          .upgrade = &host->upgrade,
                          .totals = &host->totals};
    bool opened = ls_http_open(&parts, &host->http, error);
    host->io.http = host->http;
    return opened;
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

static bool start_retention(ls_host *host, ls_error *error) {
    const ls_host_options *options = &host->options;
    if (!options->record_folder || (!options->retain_s && !options->retain_bytes))
        return true;
    host->retention =
        ls_periodic_task_start("ls-retention", apply_retention, host, RETENTION_NS, error);
    return host->retention;
}

static bool create_supervisor(ls_host *host, ls_error *error) {
    const ls_host_options *options = &host->options;
    ls_supervisor_options chosen = {
        .host = ls_io_task_host(&host->io, options->logger),
        .config = {.room = options->room,
                   .world = options->world,
                   .replay_source = options->replay_source,
                   .record_folder = options->record_folder,
                   .keyframe_ticks = options->keyframe_ticks,
                   .results_folder = options->results_folder,
                   .has_webhook = options->webhook.url != NULL,
                   .workers = options->workers ? options->workers
                                               : ls_min_u32(ls_core_count(), LS_MAX_WORKERS),
                   .game_name = options->game_name,
                   .games_folder = options->games_folder},
        .in_process = options->in_process,
        .step_timeout_ms = options->step_timeout_ms,
        .memory_bytes = options->room_memory_bytes};
    chosen.config.room.resume_key = options->keys.resume_key;
    if (options->replay_source)
        chosen.config.room.empty_timeout_ms = 0;
    host->rooms.supervisor = ls_supervisor_create(&chosen, error);
    ls_secure_wipe(&chosen, sizeof chosen);
    return host->rooms.supervisor;
}

static void announce(const ls_host *host) {
    const ls_host_options *options = &host->options;
    char key[LS_KEY_TEXT_BYTES], page[384] = "", name[264];
    bool bare_ipv6 = strchr(options->bind, ':') && options->bind[0] != '[';
    snprintf(name, sizeof name, bare_ipv6 ? "[%s]" : "%s", options->bind);
    ls_endpoint local;
    bool everywhere =
        ls_endpoint_parse(options->bind, 0, &local) && ls_address_is_any(local.address);
    ls_key_format(&options->keys.public_key, key);
    if (host->http)
        snprintf(page, sizeof page, "; open %s://%s:%u/",
                 options->http.certificate ? "https" : "http", everywhere ? "localhost" : name,
                 ls_http_port(host->http));
    json_t *http_port = host->http ? json_integer(ls_http_port(host->http)) : json_null();
    ls_log_event(options->logger, "listening",
                 json_pack("{si so so ss ss}", "port", host->port, "http_port", http_port, "bind",
                           ls_text_json(options->bind), "game", options->game->schema->game,
                           "server_key", key),
                 "Serving %s on UDP %s:%u%s", options->game->schema->game, name, host->port, page);
    ls_log(options->logger, LS_LOG_INFO, "clients can pin the server key %s", key);
    if (host->http && !options->replay_source)
        ls_game_wasm_report(options, options->game);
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
    host->rooms.options = host->connections.options = &host->options;
    host->rooms.totals = host->connections.totals = &host->totals;
    host->rooms.game = ls_served_game_retain(options->game);
    host->upgrade.rooms = &host->rooms;
    host->rooms.results = ls_results_create(&host->options);
    host->connections.rooms = &host->rooms;
    ls_connections_init(&host->connections);
    if (!create_supervisor(host, error) || !listen_udp(host, error) || !open_loop(host, error) ||
        (options->http.enabled && !open_http(host, error)) || !start_retention(host, error) ||
        !ls_results_start(host->rooms.results, error)) {
        ls_host_destroy(host);
        return NULL;
    }
    if (options->replay_source) {
        ls_room_plan plan = ls_room_registry_plan(&host->rooms, "replay");
        plan.keep_open = true;
        ls_room_registry_open(&host->rooms, &plan, NULL);
    }
    // A client that hangs up and a file at its size limit must be errors, not fatal signals.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    uv_signal_start(&host->interrupt, on_signal, SIGINT);
    uv_signal_start(&host->terminate, on_signal, SIGTERM);
    if (options->probe_arguments)
        uv_signal_start(&host->hang_up, on_hang_up, SIGHUP);
    announce(host);
    ls_upgrade_warn_if_unpinned(options->logger, options->game);
    host->options.game = NULL; // An upgrade may free it.
    return host;
}

bool ls_host_resume(ls_host *host, ls_error *error) {
    return ls_room_registry_resume(&host->rooms, error);
}

uint16_t ls_host_port(const ls_host *host) { return host->port; }

void ls_host_run(ls_host *host) {
    const ls_host_options *options = &host->options;
    if (options->agones_port) {
        ls_error error;
        host->agones = ls_agones_start(options, &error);
        if (!host->agones)
            ls_log(options->logger, LS_LOG_ERROR, "cannot report to Agones: %s", error.message);
    }
    host->checked_ns = ls_now_ns();
    uv_timer_start(&host->check_timer, on_check_timer, 0, CHECK_MS);
    uv_run(&host->loop, UV_RUN_DEFAULT);
}

static void close_loop(ls_host *host) {
    ls_desync_stop(host->desync_queries);
    if (host->http)
        ls_http_close(host->http);
    ls_io_close(&host->io);
    uv_handle_t *handles[] = {(uv_handle_t *)&host->check_timer, (uv_handle_t *)&host->interrupt,
                              (uv_handle_t *)&host->terminate, (uv_handle_t *)&host->hang_up};
    for (size_t i = 0; i < LS_COUNT_OF(handles); i++)
        if (handles[i]->loop)
            uv_close(handles[i], NULL);
    uv_run(&host->loop, UV_RUN_DEFAULT);
    if (host->http)
        ls_http_destroy(host->http);
    free(host->desync_queries);
    uv_loop_close(&host->loop);
}

void ls_host_destroy(ls_host *host) {
    ls_upgrade_stop(&host->upgrade);
    ls_connections_close_all(&host->connections);
    ls_room_registry_free(&host->rooms);
    ls_results_destroy(host->rooms.results);
    ls_periodic_task_stop(host->retention);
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
    ls_supervisor_destroy(host->rooms.supervisor);
    ls_transport_destroy(host->udp);
    ls_connections_free(&host->connections);
    ls_secure_wipe(&host->options.keys, sizeof host->options.keys);
    free(host);
}
