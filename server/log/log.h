// What a server says: events on stdout and logs on stderr. Any thread may write, and none waits,
// so a reader that stops reading cannot stop a match.
#ifndef LS_LOG_LOG_H
#define LS_LOG_LOG_H

#include "base/error.h"
#include <jansson.h>

// Unwritten text for each stream. Lines past it are dropped, and their number is reported.
#define LS_LOG_QUEUE_BYTES (4 << 20)

typedef enum ls_log_level { LS_LOG_DEBUG, LS_LOG_INFO, LS_LOG_WARNING, LS_LOG_ERROR } ls_log_level;

typedef struct ls_logger_options {
    int event_fd, log_fd;
    bool json_events, json_logs;
    ls_log_level level;
} ls_logger_options;

typedef struct ls_logger ls_logger;

ls_logger *ls_logger_create(const ls_logger_options *options, ls_error *error);

// For a child process, whose parent does the writing. `event` releases `members`.
typedef struct ls_log_forwarding {
    void *self;
    void (*log)(void *self, ls_log_level level, const char *sentence);
    void (*event)(void *self, const char *name, json_t *members, const char *sentence);
} ls_log_forwarding;

// It calls back at once, on the thread that logs.
ls_logger *ls_logger_create_forwarding(const ls_log_forwarding *forwarding);
// Writes what is queued first. Takes NULL.
void ls_logger_destroy(ls_logger *logger);

// Prints {"event": name, ...members}, or else the sentence. It releases `members`, which may be
// NULL. Users' text is safe in both.
LS_PRINTF(4, 5)
void ls_log_event(ls_logger *logger, const char *name, json_t *members, const char *format, ...);
LS_PRINTF(3, 4) void ls_log(ls_logger *logger, ls_log_level level, const char *format, ...);

// For json_pack's "o". The first takes NULL, and text that is not UTF-8.
json_t *ls_text_json(const char *text);
json_t *ls_hash_json(uint64_t hash);
// Appends one line of ASCII, and releases `json`.
void ls_write_json_line(ls_buffer *out, json_t *json);

#endif
