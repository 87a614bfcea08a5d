// A real host on another thread of this process, and clients of the public library that join it.
#ifndef LS_TESTS_HOST_THREAD_H
#define LS_TESTS_HOST_THREAD_H

#include "host/host.h"
#include "os/clock.h"
#include "os/thread.h"
#include "support/test.h"
#include <fcntl.h>
#include <lockstep/client.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define PATIENCE_NS (120 * LS_NS_PER_S)

#define poll_until(client, condition)                                                              \
    for (uint64_t give_up_ns = ls_now_ns() + PATIENCE_NS; !(condition);                            \
         ls_client_wait(client, 10))                                                               \
    assert_true(ls_client_poll(client, NULL) && ls_now_ns() < give_up_ns)

typedef struct server {
    ls_schema *schema;
    ls_logger *logger;
    ls_host *host;
    pthread_t thread;
    int sink;
    char address[32];
} server;

static void *run_host(void *host) {
    ls_host_run(host);
    return NULL;
}

static ls_host_options host_options(void) {
    ls_host_options options = ls_host_defaults();
    options.port = 0;
    options.http.enabled = false;
    options.fixed_seed = true;
    options.room.tick_rate_hz = 100;
    options.room.allow_simulating = true;
    return options;
}

static server start_server_with(const ls_game *game, ls_host_options options) {
    server made = {.schema = ls_schema_create(game, NULL), .sink = open("/dev/null", O_WRONLY)};
    made.logger = ls_logger_create(
        &(ls_logger_options){made.sink, STDERR_FILENO, .level = LS_LOG_WARNING}, NULL);
    options.logger = made.logger;
    options.game = ls_served_game_create(made.schema, NULL);
    options.game->loaded = game;
    options.game->data = made.schema->has_data ? ls_data_load(game, NULL, 0, NULL, NULL) : NULL;
    options.in_process = true;
    ls_error error;
    assert_ok(made.host = ls_host_create(&options, &error), error);
    ls_served_game_release(options.game);
    snprintf(made.address, sizeof made.address, "127.0.0.1:%u", ls_host_port(made.host));
    assert_true(ls_thread_start(&made.thread, "host", run_host, made.host, NULL));
    return made;
}

static server start_server(const ls_game *game) { return start_server_with(game, host_options()); }

static void stop_server_by(server *running, int signal) {
    raise(signal);
    ls_thread_join(running->thread);
    ls_host_destroy(running->host);
    ls_logger_destroy(running->logger);
    ls_schema_destroy(running->schema);
    close(running->sink);
}

static void stop_server(server *running) { stop_server_by(running, SIGINT); }

static ls_client *join(const server *running, ls_client_options options) {
    options.address = running->address;
    ls_error error;
    ls_client *client = ls_client_connect(&options, &error);
    assert_ok(client, error);
    assert_false(ls_client_hold(client, (ls_value){0}, &error));
    assert_contains(error.message, "not joined");
    poll_until(client, ls_client_get_status(client).tick > 0 && ls_client_get_status(client).exact);
    return client;
}

#endif
