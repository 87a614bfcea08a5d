#include "host/results.h"

#include "base/memory.h"
#include "host/periodic_task.h"
#include "host/webhook.h"
#include "os/clock.h"
#include "os/thread.h"
#include <stdatomic.h>
#include <stdio.h>

#define ROUND_NS LS_NS_PER_S
// Results that wait for the thread, which only a stuck disk makes many.
#define MAX_WAITING 65536

typedef struct result {
    char *room, *match;
    ls_buffer json;
    uint64_t serial; // Rooms of one name may end in another order than they were opened in.
} result;

typedef struct waiting_result {
    ls_result_id id;
    ls_buffer json;
    bool filed;
} waiting_result;

struct ls_results {
    const ls_host_options *options;
    result remembered[LS_REMEMBERED_RESULTS]; // A ring.
    uint32_t next;
    ls_periodic_task *task;
    ls_webhook *webhook; // Or NULL.

    pthread_mutex_t lock;
    waiting_result *waiting;
    uint32_t waiting_count, waiting_capacity;
    atomic_uint unhandled; // Those, and the ones that the thread has taken but not passed on.

    // The thread's own.
    bool unsent_on_disk; // The folder may hold unsent results that the webhook does not have.
    uint64_t until_pruning;
};

static void mark_sent(void *self, ls_result_id id) {
    const ls_host_options *options = ((ls_results *)self)->options;
    ls_error error;
    if (options->results_folder && !ls_result_file_mark_sent(options->results_folder, id, &error))
        ls_log(options->logger, LS_LOG_WARNING, "a result will be delivered again: %s",
               error.message);
}

static void handle_result(ls_results *results, const waiting_result *one) {
    const ls_host_options *options = results->options;
    ls_bytes json = ls_buffer_bytes(&one->json);
    ls_error error;
    bool filed = one->filed;
    if (!filed && options->results_folder) {
        filed = ls_result_file_write(options->results_folder, one->id, results->webhook != NULL,
                                     json, &error);
        if (!filed)
            ls_log(options->logger, LS_LOG_ERROR, "the result %s will not outlast the server: %s",
                   one->id.text, error.message);
    }
    if (!results->webhook || ls_webhook_send(results->webhook, one->id, json))
        return;
    results->unsent_on_disk |= filed;
    if (!filed)
        ls_log(options->logger, LS_LOG_ERROR,
               "the webhook's queue is full, so the result %s will not be delivered", one->id.text);
}

static void load_unsent(ls_results *results) {
    const ls_host_options *options = results->options;
    ls_paths paths = {0};
    ls_buffer json = {0};
    ls_error error;
    results->unsent_on_disk = false;
    if (!ls_result_files_list(options->results_folder, true, &paths, &error))
        ls_log(options->logger, LS_LOG_ERROR, "cannot look for unsent results: %s", error.message);
    for (uint32_t i = 0; i < paths.count && !results->unsent_on_disk; i++) {
        ls_result_id id;
        json.size = 0;
        if (ls_result_file_load(paths.items[i], &id, &json, &error))
            results->unsent_on_disk =
                !ls_webhook_send(results->webhook, id, ls_buffer_bytes(&json));
        else if (ls_path_exists(paths.items[i]))
            ls_log(options->logger, LS_LOG_ERROR, "cannot deliver a result: %s", error.message);
    }
    ls_buffer_free(&json);
    ls_paths_free(&paths);
}

static void prune(const ls_host_options *options, bool unsent) {
    ls_paths paths = {0};
    ls_error error;
    if (!ls_result_files_list(options->results_folder, unsent, &paths, &error))
        ls_log(options->logger, LS_LOG_WARNING, "retention: %s", error.message);
    for (uint32_t i = 0; i + options->retain_results < paths.count; i++)
        if (remove(paths.items[i]) == 0 && unsent)
            ls_log(options->logger, LS_LOG_ERROR,
                   "%s was never delivered, and is removed since more than %u results are unsent",
                   paths.items[i], options->retain_results);
    ls_paths_free(&paths);
}

static void run_round(void *self) {
    ls_results *results = self;
    const ls_host_options *options = results->options;
    if (results->unsent_on_disk &&
        ls_webhook_get_status(results->webhook).queued <= LS_WEBHOOK_QUEUE / 2)
        load_unsent(results);

    pthread_mutex_lock(&results->lock);
    waiting_result *taken = results->waiting;
    uint32_t count = results->waiting_count;
    results->waiting = NULL;
    results->waiting_count = results->waiting_capacity = 0;
    pthread_mutex_unlock(&results->lock);
    for (uint32_t i = 0; i < count; i++) {
        handle_result(results, &taken[i]);
        ls_buffer_free(&taken[i].json);
    }
    free(taken);
    atomic_fetch_sub(&results->unhandled, count);

    // Listing the folder is costly, so it may grow by a sixteenth between prunings.
    results->until_pruning -= ls_min_u64(results->until_pruning, count);
    if (options->results_folder && !results->until_pruning) {
        prune(options, false);
        prune(options, true);
        results->until_pruning = options->retain_results / 16 + 1;
    }
}

ls_results *ls_results_create(const ls_host_options *options) {
    ls_results *results = LS_NEW(ls_results);
    results->options = options;
    pthread_mutex_init(&results->lock, NULL);
    return results;
}

bool ls_results_start(ls_results *results, ls_error *error) {
    const ls_host_options *options = results->options;
    if (options->webhook.url) {
        results->webhook =
            ls_webhook_start(&options->webhook, options->logger, mark_sent, results, error);
        if (!results->webhook)
            return false;
        results->unsent_on_disk = options->results_folder != NULL;
    }
    results->task = ls_periodic_task_start("ls-results", run_round, results, ROUND_NS, error);
    return results->task;
}

static void forget(result *one) {
    free(one->room);
    free(one->match);
    ls_buffer_free(&one->json);
}

void ls_results_destroy(ls_results *results) {
    if (results->task) {
        ls_periodic_task_stop(results->task);
        run_round(results);
    }
    if (results->webhook)
        ls_webhook_stop(results->webhook);
    for (uint32_t i = 0; i < LS_REMEMBERED_RESULTS; i++)
        forget(&results->remembered[i]);
    pthread_mutex_destroy(&results->lock);
    free(results);
}

static void pass_to_thread(ls_results *results, ls_result_id id, ls_bytes json, bool filed) {
    if (atomic_load(&results->unhandled) == MAX_WAITING) {
        ls_log(results->options->logger, LS_LOG_ERROR,
               "the results folder is not keeping up, so the result %s is passed over", id.text);
        return;
    }
    waiting_result one = {.id = id, .filed = filed};
    ls_write_bytes(&one.json, json.data, json.size);
    atomic_fetch_add(&results->unhandled, 1);
    pthread_mutex_lock(&results->lock);
    LS_RESERVE(results->waiting, results->waiting_capacity, results->waiting_count + 1);
    results->waiting[results->waiting_count++] = one;
    pthread_mutex_unlock(&results->lock);
    ls_periodic_task_wake(results->task);
}

void ls_results_add(ls_results *results, uint64_t serial, ls_bytes json, bool filed) {
    json_t *members = json_loadb((const char *)json.data, json.size, 0, NULL);
    const char *room = json_string_value(json_object_get(members, "room"));
    const char *match = json_string_value(json_object_get(members, "match"));
    if (room && match && ls_is_match_id(match)) {
        result *one = &results->remembered[results->next++ % LS_REMEMBERED_RESULTS];
        forget(one);
        *one = (result){ls_copy_text(room), ls_copy_text(match), .serial = serial};
        ls_write_bytes(&one->json, json.data, json.size);
        bool failed = json_is_true(json_object_get(members, "failed"));
        pass_to_thread(results, ls_result_id_of(match, failed), json, filed);
    } else {
        ls_log(results->options->logger, LS_LOG_ERROR, "a room sent a result that names no match");
    }
    json_decref(members);
}

uint64_t ls_results_find_room(const ls_results *results, const char *name, ls_buffer *json) {
    const result *newest = NULL;
    for (const result *one = results->remembered; one < results->remembered + LS_REMEMBERED_RESULTS;
         one++)
        if (one->room && strcmp(one->room, name) == 0 && (!newest || one->serial > newest->serial))
            newest = one;
    if (newest)
        ls_write_bytes(json, newest->json.data, newest->json.size);
    return newest ? newest->serial : 0;
}

bool ls_results_find_match(const ls_results *results, const char *match, ls_buffer *json) {
    for (uint32_t age = 1; age <= LS_REMEMBERED_RESULTS; age++) {
        const result *one = &results->remembered[(results->next - age) % LS_REMEMBERED_RESULTS];
        if (one->match && strcmp(one->match, match) == 0) {
            ls_write_bytes(json, one->json.data, one->json.size);
            return true;
        }
    }
    const char *folder = results->options->results_folder;
    return folder && ls_result_file_read(folder, match, json);
}

ls_results_status ls_results_get_status(ls_results *results) {
    if (!results->webhook)
        return (ls_results_status){0};
    // A result moves from here to the webhook, so reading in this order never misses one.
    uint32_t unhandled = atomic_load(&results->unhandled);
    ls_webhook_status webhook = ls_webhook_get_status(results->webhook);
    return (ls_results_status){unhandled + webhook.queued, webhook.deliveries,
                               webhook.failed_tries};
}
