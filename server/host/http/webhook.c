// The headers and the signature are those of the Standard Webhooks specification.
#include "host/webhook.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/thread.h"
#include <curl/curl.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

#define PARALLEL_POSTS 8
#define POST_TIMEOUT_MS 15000L
#define FIRST_PAUSE_NS (LS_NS_PER_S / 2)
#define LONGEST_PAUSE_NS (300 * LS_NS_PER_S)
#define STOPPING_NS (2 * LS_NS_PER_S)
#define WARNING_INTERVAL_NS (10 * LS_NS_PER_S)

typedef struct delivery {
    ls_result_id id;
    ls_buffer body;
    uint64_t due_ns, pause_ns;
    CURL *post; // While a try is under way.
    struct curl_slist *headers;
    char failure[CURL_ERROR_SIZE];
} delivery;

struct ls_webhook {
    const ls_webhook_options *options;
    ls_logger *logger;
    void (*delivered)(void *self, ls_result_id id);
    void *self;
    CURLM *posts;
    pthread_t thread;

    pthread_mutex_t lock;
    delivery *queue[LS_WEBHOOK_QUEUE]; // Oldest first.
    ls_webhook_status status;
    uint64_t stop_by_ns; // 0 until it is told to stop.

    // The thread's own.
    uint32_t posting;
    uint64_t next_warning_ns;
};

static void add_header(delivery *one, const char *name, const char *value) {
    char line[128];
    snprintf(line, sizeof line, "%s:%s%s", name, *value ? " " : "", value);
    one->headers = curl_slist_append(one->headers, line);
    LS_ASSERT(one->headers);
}

// The time is signed too, and anew for each try, so that a receiver can refuse an old copy.
static void add_signature(ls_bytes key, delivery *one) {
    char now[24], prefix[sizeof one->id.text + sizeof now + 2];
    snprintf(now, sizeof now, "%" PRIu64, ls_unix_time_ms() / 1000);
    snprintf(prefix, sizeof prefix, "%s.%s.", one->id.text, now);
    uint8_t mac[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, key.data, key.size);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)prefix, strlen(prefix));
    crypto_auth_hmacsha256_update(&state, one->body.data, one->body.size);
    crypto_auth_hmacsha256_final(&state, mac);
    char signature[64] = "v1,";
    sodium_bin2base64(signature + 3, sizeof signature - 3, mac, sizeof mac,
                      sodium_base64_VARIANT_ORIGINAL);
    add_header(one, "webhook-id", one->id.text);
    add_header(one, "webhook-timestamp", now);
    add_header(one, "webhook-signature", signature);
}

static size_t ignore_response(char *bytes LS_UNUSED, size_t size, size_t count,
                              void *self LS_UNUSED) {
    return size * count;
}

static void begin_post(ls_webhook *webhook, delivery *one) {
    add_header(one, "Content-Type", "application/json");
    add_header(one, "Expect", ""); // Otherwise libcurl may wait a second before the body.
    add_signature(webhook->options->key, one);
    CURL *post = one->post = curl_easy_init();
    LS_ASSERT(post);
    *one->failure = 0;
    curl_easy_setopt(post, CURLOPT_URL, webhook->options->url);
    curl_easy_setopt(post, CURLOPT_USERAGENT, "lockstep/" LS_VERSION);
    curl_easy_setopt(post, CURLOPT_HTTPHEADER, one->headers);
    curl_easy_setopt(post, CURLOPT_POSTFIELDS, (char *)one->body.data);
    curl_easy_setopt(post, CURLOPT_POSTFIELDSIZE, (long)one->body.size);
    curl_easy_setopt(post, CURLOPT_WRITEFUNCTION, ignore_response);
    curl_easy_setopt(post, CURLOPT_TIMEOUT_MS, POST_TIMEOUT_MS);
    curl_easy_setopt(post, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(post, CURLOPT_ERRORBUFFER, one->failure);
    curl_easy_setopt(post, CURLOPT_PRIVATE, (void *)one);
    if (webhook->options->ca_file)
        curl_easy_setopt(post, CURLOPT_CAINFO, webhook->options->ca_file);
    curl_multi_add_handle(webhook->posts, post);
    webhook->posting++;
}

static void end_post(ls_webhook *webhook, delivery *one) {
    curl_multi_remove_handle(webhook->posts, one->post);
    curl_easy_cleanup(one->post);
    curl_slist_free_all(one->headers);
    one->post = NULL;
    one->headers = NULL;
    webhook->posting--;
}

static void free_delivery(delivery *one) {
    ls_buffer_free(&one->body);
    free(one);
}

static void take_success(ls_webhook *webhook, delivery *one) {
    webhook->delivered(webhook->self, one->id);
    pthread_mutex_lock(&webhook->lock);
    uint32_t place = 0;
    while (webhook->queue[place] != one)
        place++;
    memmove((void *)(webhook->queue + place), (void *)(webhook->queue + place + 1),
            (--webhook->status.queued - place) * sizeof *webhook->queue);
    webhook->status.deliveries++;
    pthread_mutex_unlock(&webhook->lock);
    free_delivery(one);
}

// The URL stays out of the log, since it may hold a password.
static void take_failure(ls_webhook *webhook, delivery *one) {
    uint64_t now_ns = ls_now_ns();
    one->pause_ns = ls_min_u64(ls_max_u64(2 * one->pause_ns, FIRST_PAUSE_NS), LONGEST_PAUSE_NS);
    pthread_mutex_lock(&webhook->lock);
    one->due_ns = webhook->stop_by_ns ? UINT64_MAX : now_ns + one->pause_ns;
    webhook->status.failed_tries++;
    pthread_mutex_unlock(&webhook->lock);
    if (now_ns < webhook->next_warning_ns)
        return;
    webhook->next_warning_ns = now_ns + WARNING_INTERVAL_NS;
    ls_log(webhook->logger, LS_LOG_WARNING,
           "the webhook did not take the result %s, which will be sent again: %s", one->id.text,
           one->failure);
}

static void collect_posts(ls_webhook *webhook) {
    int left;
    for (CURLMsg *done; (done = curl_multi_info_read(webhook->posts, &left));) {
        char *attached = NULL;
        long status = 0;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &attached);
        curl_easy_getinfo(done->easy_handle, CURLINFO_RESPONSE_CODE, &status);
        delivery *one = (void *)attached;
        if (status)
            snprintf(one->failure, sizeof one->failure, "it answered HTTP %ld", status);
        else if (!*one->failure)
            snprintf(one->failure, sizeof one->failure, "%s",
                     curl_easy_strerror(done->data.result));
        end_post(webhook, one);
        if (status / 100 == 2)
            take_success(webhook, one);
        else
            take_failure(webhook, one);
    }
}

// Returns when it should next be called, or 0 once the thread is to end.
static uint64_t begin_due_posts(ls_webhook *webhook, uint64_t now_ns) {
    pthread_mutex_lock(&webhook->lock);
    uint64_t stop_by_ns = webhook->stop_by_ns;
    uint64_t next_ns = stop_by_ns ? stop_by_ns : now_ns + LONGEST_PAUSE_NS;
    // Newest first, so that old results which the backend keeps failing on delay no fresh one.
    for (uint32_t i = webhook->status.queued; i-- && webhook->posting < PARALLEL_POSTS;) {
        delivery *one = webhook->queue[i];
        if (!one->post && one->due_ns <= now_ns)
            begin_post(webhook, one);
        else if (!one->post)
            next_ns = ls_min_u64(next_ns, one->due_ns);
    }
    pthread_mutex_unlock(&webhook->lock);
    return stop_by_ns && (now_ns >= stop_by_ns || !webhook->posting) ? 0 : next_ns;
}

static void *run_webhook(void *self) {
    ls_webhook *webhook = self;
    for (uint64_t now_ns, next_ns; (next_ns = begin_due_posts(webhook, now_ns = ls_now_ns()));) {
        int running;
        curl_multi_poll(webhook->posts, NULL, 0, (int)((next_ns - now_ns) / LS_NS_PER_MS) + 1,
                        NULL);
        curl_multi_perform(webhook->posts, &running);
        collect_posts(webhook);
    }
    return NULL;
}

static bool check_options(const ls_webhook_options *options, ls_error *error) {
    CURLU *url = curl_url();
    char *scheme = NULL;
    bool valid = curl_url_set(url, CURLUPART_URL, options->url, 0) == CURLUE_OK &&
                 curl_url_get(url, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
                 (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0);
    curl_free(scheme);
    curl_url_cleanup(url);
    if (!valid)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "--webhook takes a URL that starts with https:// or http://");
    ls_file *certificates = options->ca_file ? ls_file_open(options->ca_file, error) : NULL;
    valid = certificates || !options->ca_file;
    ls_file_close(certificates);
    return valid;
}

static void destroy(ls_webhook *webhook) {
    for (uint32_t i = 0; i < webhook->status.queued; i++) {
        if (webhook->queue[i]->post)
            end_post(webhook, webhook->queue[i]);
        free_delivery(webhook->queue[i]);
    }
    curl_multi_cleanup(webhook->posts);
    curl_global_cleanup();
    pthread_mutex_destroy(&webhook->lock);
    free(webhook);
}

ls_webhook *ls_webhook_start(const ls_webhook_options *options, ls_logger *logger,
                             void (*delivered)(void *self, ls_result_id id), void *self,
                             ls_error *error) {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        ls_error_set(error, LS_ERROR_SYSTEM, "libcurl would not start");
        return NULL;
    }
    ls_webhook *webhook = LS_NEW(ls_webhook);
    webhook->options = options;
    webhook->logger = logger;
    webhook->delivered = delivered;
    webhook->self = self;
    webhook->posts = curl_multi_init();
    pthread_mutex_init(&webhook->lock, NULL);
    if ((webhook->posts || LS_FAIL(error, LS_ERROR_SYSTEM, "libcurl would not start")) &&
        check_options(options, error) &&
        ls_thread_start(&webhook->thread, "ls-webhook", run_webhook, webhook, error))
        return webhook;
    destroy(webhook);
    return NULL;
}

bool ls_webhook_send(ls_webhook *webhook, ls_result_id id, ls_bytes body) {
    pthread_mutex_lock(&webhook->lock);
    bool queued = false;
    for (uint32_t i = 0; !queued && i < webhook->status.queued; i++)
        queued = strcmp(webhook->queue[i]->id.text, id.text) == 0;
    if (!queued && webhook->status.queued < LS_WEBHOOK_QUEUE) {
        delivery *one = webhook->queue[webhook->status.queued++] = LS_NEW(delivery);
        one->id = id;
        ls_write_text(&one->body, ""); // With no body at all, libcurl would read one from stdin.
        ls_write_bytes(&one->body, body.data, body.size);
        queued = true;
    }
    pthread_mutex_unlock(&webhook->lock);
    curl_multi_wakeup(webhook->posts);
    return queued;
}

void ls_webhook_stop(ls_webhook *webhook) {
    pthread_mutex_lock(&webhook->lock);
    webhook->stop_by_ns = ls_now_ns() + STOPPING_NS;
    for (uint32_t i = 0; i < webhook->status.queued; i++)
        webhook->queue[i]->due_ns = 0;
    pthread_mutex_unlock(&webhook->lock);
    curl_multi_wakeup(webhook->posts);
    ls_thread_join(webhook->thread);
    if (webhook->status.queued)
        ls_log(webhook->logger, LS_LOG_WARNING, "the webhook has not taken %u results",
               webhook->status.queued);
    destroy(webhook);
}

ls_webhook_status ls_webhook_get_status(ls_webhook *webhook) {
    pthread_mutex_lock(&webhook->lock);
    ls_webhook_status status = webhook->status;
    pthread_mutex_unlock(&webhook->lock);
    return status;
}
