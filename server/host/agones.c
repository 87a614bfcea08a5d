#include "host/agones.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "host/periodic_task.h"
#include "os/clock.h"
#include <netinet/in.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#define ROUND_NS (250 * LS_NS_PER_MS)
// Agones wants one every 5 s by default.
#define HEALTH_NS LS_NS_PER_S
#define CALL_TIMEOUT_S 2

struct ls_agones {
    uint16_t port;
    uint32_t room_capacity;
    ls_logger *logger;
    ls_periodic_task *task;
    atomic_uint rooms;
    atomic_bool healthy;

    // The thread's own.
    bool ready, unreachable, has_no_counter;
    int64_t rooms_sent;
    uint64_t next_health_ns;
};

static int read_status(int connection) {
    char line[16] = {0};
    if (recv(connection, line, sizeof line - 1, MSG_WAITALL) != sizeof line - 1 ||
        strncmp(line, "HTTP/1.", 7) != 0)
        return 0;
    // Closing on unread bytes would reset the connection.
    char rest[1024];
    for (int i = 0; i < 64 && recv(connection, rest, sizeof rest, 0) > 0;)
        i++;
    return (int)strtol(line + 9, NULL, 10);
}

// The HTTP status, or 0. Written by hand so that it works in a build without libwebsockets.
static int call(const ls_agones *agones, const char *method_and_path, const char *body) {
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return 0;
    struct timeval timeout = {.tv_sec = CALL_TIMEOUT_S};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(agones->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    ls_buffer request = {0};
    ls_write_format(&request,
                    "%s HTTP/1.1\r\nHost: localhost:%u\r\nContent-Type: application/json\r\n"
                    "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                    method_and_path, agones->port, strlen(body), body);
    int status = 0;
    if (connect(connection, (const struct sockaddr *)&address, sizeof address) == 0 &&
        send(connection, request.data, request.size, MSG_NOSIGNAL) == (ssize_t)request.size)
        status = read_status(connection);
    close(connection);
    ls_buffer_free(&request);
    return status;
}

static bool post(ls_agones *agones, const char *method_and_path) {
    int status = call(agones, method_and_path, "{}");
    if (status != 200 && !agones->unreachable)
        ls_log(agones->logger, LS_LOG_WARNING, "the Agones sidecar on port %u %s %s; trying again",
               agones->port, status ? "refused" : "did not answer", method_and_path);
    agones->unreachable = status != 200;
    return status == 200;
}

static void send_rooms(ls_agones *agones, uint32_t rooms) {
    char body[64];
    snprintf(body, sizeof body, "{\"count\":\"%u\",\"capacity\":\"%u\"}", rooms,
             agones->room_capacity);
    int status = call(agones, "PATCH /v1beta1/counters/rooms", body);
    if (status && status != 200 && !agones->has_no_counter) {
        agones->has_no_counter = true;
        ls_log(agones->logger, LS_LOG_WARNING,
               "Agones refused the room count (HTTP %d): declare a counter named \"rooms\"",
               status);
    }
    if (status)
        agones->rooms_sent = rooms;
}

static void send_round(void *data) {
    ls_agones *agones = data;
    uint32_t rooms = atomic_load(&agones->rooms);
    bool healthy = atomic_exchange(&agones->healthy, false);
    if (!agones->ready) {
        agones->ready = post(agones, "POST /ready");
        if (!agones->ready)
            return;
        ls_log(agones->logger, LS_LOG_INFO, "told Agones that the server is ready");
    }
    if (healthy && ls_now_ns() >= agones->next_health_ns && post(agones, "POST /health"))
        agones->next_health_ns = ls_now_ns() + HEALTH_NS;
    if (agones->rooms_sent != rooms)
        send_rooms(agones, rooms);
}

ls_agones *ls_agones_start(uint16_t port, uint32_t room_capacity, ls_logger *logger,
                           ls_error *error) {
    ls_agones *agones = LS_NEW(ls_agones);
    *agones = (ls_agones){
        .port = port, .room_capacity = room_capacity, .logger = logger, .rooms_sent = -1};
    agones->task = ls_periodic_task_start("ls-agones", send_round, agones, ROUND_NS, error);
    if (agones->task)
        return agones;
    free(agones);
    return NULL;
}

void ls_agones_report(ls_agones *agones, uint32_t rooms, bool healthy) {
    atomic_store(&agones->rooms, rooms);
    atomic_store(&agones->healthy, healthy);
}

void ls_agones_stop(ls_agones *agones) {
    if (!agones)
        return;
    ls_periodic_task_stop(agones->task);
    call(agones, "POST /shutdown", "{}");
    free(agones);
}
