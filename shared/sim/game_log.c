#include "sim/game_log.h"

#include "base/text.h"
#include "sim/call.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct line {
    uint64_t key, number; // Of its call, and among its worker's lines.
    const char *system;
    ls_entity entity;
    char text[LS_MAX_LOG_BYTES + 1];
} line;

static int compare_lines(const void *left, const void *right) {
    const line *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

// A worker does not run its batches in serial order, so only sorting shows which lines come first.
static void keep_first_lines(ls_buffer *lines) {
    qsort(lines->data, lines->size / sizeof(line), sizeof(line), compare_lines);
    lines->size = ls_min_size(lines->size, LS_MAX_LOG_LINES * sizeof(line));
}

void ls_api_log(ls_context *cx, ls_entity entity, const char *format, ...) {
    ls_call *call = (ls_call *)cx;
    const ls_world *world = call->world;
    // A predicted tick is a guess, and is run again in each rollback.
    if (!ls_call_is_open(call) || !world->tuning.log || world->disposable || world->is_view)
        return;
    ls_worker *worker = call->worker;
    if (worker->log.size == sizeof(line) * 2 * LS_MAX_LOG_LINES)
        keep_first_lines(&worker->log);
    line added = {call->key, worker->log_count++, call->owner->name, entity, ""};
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(added.text, sizeof added.text, format, arguments);
    va_end(arguments);
    if (size > 0 && size <= LS_MAX_LOG_BYTES && added.text[size - 1] == '\n')
        added.text[size - 1] = 0; // Habit from printf.
    ls_make_printable(added.text);
    ls_write_bytes(&worker->log, &added, sizeof added);
}

void ls_flush_game_log(ls_world *world) {
    if (!world->tuning.log)
        return;
    ls_buffer *all = &world->workers[0]->log;
    uint64_t count = 0;
    for (uint32_t i = 0; i < world->worker_count; i++) {
        ls_worker *worker = world->workers[i];
        count += worker->log_count;
        worker->log_count = 0;
        if (i && worker->log.size) {
            ls_write_bytes(all, worker->log.data, worker->log.size);
            worker->log.size = 0;
        }
    }
    if (!count)
        return;
    keep_first_lines(all);
    const line *lines = (const line *)all->data;
    for (size_t i = 0; i < all->size / sizeof(line); i++)
        world->tuning.log(world->tuning.log_user, &(ls_log_entry){world->tick, lines[i].system,
                                                                  lines[i].entity, lines[i].text});
    all->size = 0;
    if (count <= LS_MAX_LOG_LINES)
        return;
    char text[96];
    (void)snprintf(text, sizeof text, "%" PRIu64 " more lines were dropped; a tick may log %d",
                   count - LS_MAX_LOG_LINES, LS_MAX_LOG_LINES);
    world->tuning.log(world->tuning.log_user, &(ls_log_entry){world->tick, "", LS_NO_ENTITY, text});
}
