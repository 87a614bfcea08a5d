#include "log/log.h"

#include "base/memory.h"
#include "base/reader.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/thread.h"
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { SENTENCE_BYTES = 2048, STAMP_BYTES = 40 };

typedef struct log_stream {
    int fd;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t filled;
    ls_buffer queue;
    uint64_t dropped;
    bool started, closing;
} log_stream;

struct ls_logger {
    ls_logger_options options;
    log_stream events, logs;
    ls_log_forwarding forwarding;
};

static void write_all(int fd, ls_bytes text) {
    while (text.size) {
        ssize_t written = write(fd, text.data, text.size);
        if (written > 0)
            text = (ls_bytes){text.data + written, text.size - (size_t)written};
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return; // Nobody is listening any more.
    }
}

static void *run_log_stream(void *data) {
    log_stream *out = data;
    ls_buffer taken = {0};
    pthread_mutex_lock(&out->lock);
    while (out->queue.size || !out->closing) {
        if (!out->queue.size) {
            pthread_cond_wait(&out->filled, &out->lock);
            continue;
        }
        ls_buffer_swap(&taken, &out->queue);
        pthread_mutex_unlock(&out->lock);
        write_all(out->fd, ls_buffer_bytes(&taken));
        taken.size = 0;
        pthread_mutex_lock(&out->lock);
    }
    pthread_mutex_unlock(&out->lock);
    ls_buffer_free(&taken);
    return NULL;
}

static bool open_log_stream(log_stream *out, int fd, ls_error *error) {
    out->fd = fd;
    pthread_mutex_init(&out->lock, NULL);
    pthread_cond_init(&out->filled, NULL);
    out->started = ls_thread_start(&out->thread, "ls-log", run_log_stream, out, error);
    return out->started;
}

static void close_log_stream(log_stream *out) {
    if (!out->started)
        return;
    pthread_mutex_lock(&out->lock);
    out->closing = true;
    pthread_cond_signal(&out->filled);
    pthread_mutex_unlock(&out->lock);
    ls_thread_join(out->thread);
    pthread_cond_destroy(&out->filled);
    pthread_mutex_destroy(&out->lock);
    ls_buffer_free(&out->queue);
}

// Frees the line.
static void queue_line(log_stream *out, bool json, ls_buffer *line) {
    pthread_mutex_lock(&out->lock);
    if (out->queue.size + line->size > LS_LOG_QUEUE_BYTES) {
        out->dropped++;
    } else {
        if (out->dropped && json)
            ls_write_format(&out->queue, "{\"event\":\"lines_dropped\",\"count\":%" PRIu64 "}\n",
                            out->dropped);
        else if (out->dropped)
            ls_write_format(&out->queue, "%" PRIu64 " lines were dropped: nobody read them\n",
                            out->dropped);
        out->dropped = 0;
        ls_write_bytes(&out->queue, line->data, line->size);
        pthread_cond_signal(&out->filled);
    }
    pthread_mutex_unlock(&out->lock);
    ls_buffer_free(line);
}

ls_logger *ls_logger_create(const ls_logger_options *options, ls_error *error) {
    json_object_seed(0); // Before any other thread can make an object.
    ls_logger *logger = LS_NEW(ls_logger);
    logger->options = *options;
    if (open_log_stream(&logger->events, options->event_fd, error) &&
        open_log_stream(&logger->logs, options->log_fd, error))
        return logger;
    ls_logger_destroy(logger);
    return NULL;
}

ls_logger *ls_logger_create_forwarding(const ls_log_forwarding *forwarding) {
    ls_logger *logger = LS_NEW(ls_logger);
    logger->forwarding = *forwarding;
    return logger;
}

void ls_logger_destroy(ls_logger *logger) {
    if (!logger)
        return;
    close_log_stream(&logger->events);
    close_log_stream(&logger->logs);
    free(logger);
}

json_t *ls_text_json(const char *text) {
    if (!text)
        return json_null();
    json_t *json = json_string(text);
    if (!json) {
        char *mended = ls_copy_text(text);
        ls_make_printable(mended);
        json = json_string(mended);
        free(mended);
    }
    return json;
}

json_t *ls_hash_json(uint64_t hash) { return json_sprintf("%016" PRIx64, hash); }

static int append_json(const char *text, size_t size, void *out) {
    ls_write_bytes(out, text, size);
    return 0;
}

void ls_write_json_line(ls_buffer *out, json_t *json) {
    json_dump_callback(json, append_json, out,
                       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    ls_write_text(out, "\n");
    json_decref(json);
}

LS_PRINTF(2, 0)
static void format_sentence(char sentence[SENTENCE_BYTES], const char *format, va_list arguments) {
    vsnprintf(sentence, SENTENCE_BYTES, format, arguments);
    ls_make_printable(sentence);
}

void ls_log_event(ls_logger *logger, const char *name, json_t *members, const char *format, ...) {
    char sentence[SENTENCE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    format_sentence(sentence, format, arguments);
    va_end(arguments);
    if (logger->forwarding.event) {
        logger->forwarding.event(logger->forwarding.self, name, members, sentence);
        return;
    }
    ls_buffer line = {0};
    if (logger->options.json_events) {
        json_t *event = json_pack("{ss}", "event", name);
        json_object_update(event, members);
        ls_write_json_line(&line, event);
    } else {
        ls_write_format(&line, "%s\n", sentence);
    }
    json_decref(members);
    queue_line(&logger->events, logger->options.json_events, &line);
}

static void format_time(char stamp[STAMP_BYTES]) {
    uint64_t now_ms = ls_unix_time_ms();
    time_t seconds = (time_t)(now_ms / 1000);
    struct tm utc;
    size_t length = strftime(stamp, STAMP_BYTES, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &utc));
    snprintf(stamp + length, STAMP_BYTES - length, ".%03uZ", (unsigned)(now_ms % 1000));
}

void ls_log(ls_logger *logger, ls_log_level level, const char *format, ...) {
    static const char *const names[] = {"debug", "info", "warning", "error"};
    if (level < logger->options.level)
        return;
    char sentence[SENTENCE_BYTES], stamp[STAMP_BYTES];
    va_list arguments;
    va_start(arguments, format);
    format_sentence(sentence, format, arguments);
    va_end(arguments);
    if (logger->forwarding.log) {
        logger->forwarding.log(logger->forwarding.self, level, sentence);
        return;
    }
    format_time(stamp);

    ls_buffer line = {0};
    if (logger->options.json_logs)
        ls_write_json_line(&line, json_pack("{ss ss so}", "time", stamp, "level", names[level],
                                            "message", ls_text_json(sentence)));
    else
        ls_write_format(&line, "%s %s: %s\n", stamp, names[level], sentence);
    queue_line(&logger->logs, logger->options.json_logs, &line);
}
