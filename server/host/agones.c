// The counter `rooms` is shared with Agones' allocator, which adds one for each match that it sends
// here. Any rise that we did not make is therefore a reservation: a room that is yet to be opened.
// We keep the count at the open rooms plus the reservations, and change it only by differences, so
// that an allocation between our read and our write is not lost.
#include "host/agones.h"

#include "base/memory.h"
#include "host/periodic_task.h"
#include "host/sidecar.h"
#include "os/clock.h"
#include "os/thread.h"
#include "schema/json.h"
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define ROUND_NS (250 * LS_NS_PER_MS)
// Agones wants one every 5 s by default.
#define HEALTH_NS LS_NS_PER_S
// The sidecar shows a new state only once Kubernetes has stored it.
#define STATE_CHANGE_NS (2 * LS_NS_PER_S)
#define COUNTER_RETRY_NS (10 * LS_NS_PER_S)
#define COUNTER "/v1beta1/counters/rooms"

struct ls_agones {
    const ls_host_options *options;
    ls_periodic_task *task;
    pthread_mutex_t lock;
    ls_agones_status status;
    bool reported; // Since the last round.

    // The thread's own.
    bool ready, unreachable, capacity_sent, warned_of_counter, allocated, stopping;
    uint64_t next_health_ns, next_state_ns, next_counter_ns;
    uint64_t count;         // As we left it.
    uint64_t rooms_opened;  // As of the last look at the counter.
    uint64_t *reservations; // When each one lapses, oldest first.
    uint32_t reservation_count;
    json_t *last_allocation; // Agones' own note of its time.
    uint64_t held_until_ns;  // The players of that allocation may still come.
};

static int call(const ls_agones *agones, const char *what, const char *body, json_t **answer) {
    return ls_sidecar_call(agones->options->agones_port, what, body, answer);
}

static bool post(ls_agones *agones, const char *what) {
    int status = call(agones, what, "{}", NULL);
    if (status != 200 && !agones->unreachable)
        ls_log(agones->options->logger, LS_LOG_WARNING,
               "the Agones sidecar on port %u %s %s; trying again", agones->options->agones_port,
               status ? "refused" : "did not answer", what);
    agones->unreachable = status != 200;
    return status == 200;
}

static bool change_counter(const ls_agones *agones, const char *key, int64_t value) {
    char body[64];
    snprintf(body, sizeof body, "{\"%s\":\"%" PRId64 "\"}", key, value);
    return call(agones, "PATCH " COUNTER, body, NULL) == 200;
}

static uint64_t end_of_wait(const ls_agones *agones, uint64_t now_ns) {
    return now_ns + agones->options->agones_wait_ms * LS_NS_PER_MS;
}

static void update_reservations(ls_agones *agones, uint64_t count, uint64_t opened,
                                uint64_t now_ns) {
    uint64_t *lapses = agones->reservations;
    for (; agones->count < count && agones->reservation_count < agones->options->limits.rooms;
         agones->count++)
        lapses[agones->reservation_count++] = end_of_wait(agones, now_ns);
    agones->count = count;
    // A room takes the newest, or on a busy server an abandoned one would never lapse.
    agones->reservation_count -=
        (uint32_t)ls_min_u64(agones->reservation_count, opened - agones->rooms_opened);
    agones->rooms_opened = opened;
    uint32_t lapsed = 0;
    while (lapsed < agones->reservation_count && lapses[lapsed] <= now_ns)
        lapsed++;
    agones->reservation_count -= lapsed;
    memmove(lapses, lapses + lapsed, agones->reservation_count * sizeof *lapses);
}

static void share_counter(ls_agones *agones, const ls_agones_status *status, uint64_t now_ns) {
    json_t *counter;
    int answered = call(agones, "GET " COUNTER, "", &counter);
    uint64_t count = 0, capacity = agones->options->limits.rooms;
    bool known = counter && ls_json_read_count(counter, "count", INT64_MAX, &count, NULL);
    json_decref(counter);
    update_reservations(agones, known ? count : agones->count, status->rooms_opened, now_ns);
    if (!known) {
        if (answered && !agones->warned_of_counter)
            ls_log(agones->options->logger, LS_LOG_WARNING,
                   "Agones refused the room count (HTTP %d): declare a counter named \"rooms\"",
                   answered);
        agones->warned_of_counter |= answered != 0;
        agones->next_counter_ns = answered ? now_ns + COUNTER_RETRY_NS : 0;
        return;
    }
    agones->capacity_sent =
        agones->capacity_sent || change_counter(agones, "capacity", (int64_t)capacity);
    uint64_t wanted = ls_min_u64((uint64_t)status->rooms + agones->reservation_count, capacity);
    if (wanted != count && change_counter(agones, "countDiff", (int64_t)wanted - (int64_t)count))
        agones->count = wanted;
}

static void go_idle(ls_agones *agones) {
    ls_logger *logger = agones->options->logger;
    if (agones->options->agones_idle == LS_AGONES_IDLE_SHUTDOWN) {
        ls_log(logger, LS_LOG_INFO, "the server is idle, and shuts down");
        agones->stopping = true;
        kill(getpid(), SIGTERM); // The usual shutdown, which tells Agones last.
    } else if (post(agones, "POST /ready")) {
        ls_log(logger, LS_LOG_INFO, "the server is idle, and told Agones that it is ready");
    }
}

static bool is_state(const json_t *server, const char *name) {
    const char *state =
        json_string_value(json_object_get(json_object_get(server, "status"), "state"));
    return state && strcmp(state, name) == 0;
}

// Only an allocated server is safe from a scale-down, and it stays allocated until it says not.
static void keep_state(ls_agones *agones, const ls_agones_status *status, uint64_t now_ns) {
    json_t *server;
    call(agones, "GET /gameserver", "", &server);
    if (!server)
        return;
    bool allocated = is_state(server, "Allocated");
    bool available = is_state(server, "Ready") || is_state(server, "Reserved");
    json_t *annotations = json_object_get(json_object_get(server, "object_meta"), "annotations");
    json_t *last = json_object_get(annotations, "agones.dev/last-allocated");
    if (allocated && (!agones->allocated || (last && !json_equal(last, agones->last_allocation))))
        agones->held_until_ns = end_of_wait(agones, now_ns);
    agones->allocated = allocated;
    json_decref(agones->last_allocation);
    agones->last_allocation = json_incref(last);
    json_decref(server);

    bool needed = status->rooms || agones->reservation_count;
    if (now_ns < agones->next_state_ns)
        return;
    if (needed && available)
        post(agones, "POST /allocate");
    else if (allocated && !needed && !status->busy && now_ns >= agones->held_until_ns)
        go_idle(agones);
    else
        return;
    agones->next_state_ns = now_ns + STATE_CHANGE_NS;
}

static void run_round(void *data) {
    ls_agones *agones = data;
    pthread_mutex_lock(&agones->lock);
    ls_agones_status status = agones->status;
    bool healthy = agones->reported;
    agones->reported = false;
    pthread_mutex_unlock(&agones->lock);
    if (!agones->ready) {
        agones->ready = post(agones, "POST /ready");
        if (!agones->ready)
            return;
        ls_log(agones->options->logger, LS_LOG_INFO, "told Agones that the server is ready");
    }
    uint64_t now_ns = ls_now_ns();
    if (healthy && now_ns >= agones->next_health_ns && post(agones, "POST /health"))
        agones->next_health_ns = now_ns + HEALTH_NS;
    if (now_ns >= agones->next_counter_ns)
        share_counter(agones, &status, now_ns);
    if (!agones->stopping)
        keep_state(agones, &status, now_ns);
}

static void destroy(ls_agones *agones) {
    pthread_mutex_destroy(&agones->lock);
    json_decref(agones->last_allocation);
    free(agones->reservations);
    free(agones);
}

ls_agones *ls_agones_start(const ls_host_options *options, ls_error *error) {
    ls_agones *agones = LS_NEW(ls_agones);
    agones->options = options;
    agones->reservations = ls_allocate(options->limits.rooms, sizeof *agones->reservations);
    pthread_mutex_init(&agones->lock, NULL);
    agones->task = ls_periodic_task_start("ls-agones", run_round, agones, ROUND_NS, error);
    if (agones->task)
        return agones;
    destroy(agones);
    return NULL;
}

void ls_agones_report(ls_agones *agones, ls_agones_status status) {
    pthread_mutex_lock(&agones->lock);
    agones->status = status;
    agones->reported = true;
    pthread_mutex_unlock(&agones->lock);
}

void ls_agones_stop(ls_agones *agones) {
    if (!agones)
        return;
    ls_periodic_task_stop(agones->task);
    call(agones, "POST /shutdown", "{}", NULL);
    destroy(agones);
}
