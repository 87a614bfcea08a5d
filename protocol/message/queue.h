// A first-in, first-out queue of records, each a fixed head and some bytes. Its user bounds it.
#ifndef LS_MESSAGE_QUEUE_H
#define LS_MESSAGE_QUEUE_H

#include "base/buffer.h"

typedef struct ls_queued {
    uint64_t number, when; // The user's.
    uint32_t kind;         // Likewise.
    uint32_t size;         // Of the bytes that follow.
} ls_queued;

// Start from all zeros. Pointers to records last until the next push.
typedef struct ls_record_queue {
    ls_buffer storage;
    size_t first;
    uint32_t count;
    size_t bytes; // Without the heads.
} ls_record_queue;

// `head.size` is set from the bytes.
void ls_queue_push(ls_record_queue *queue, ls_queued head, ls_bytes bytes);
// The record after `record`, or the first for NULL. NULL past the last.
ls_queued *ls_queue_next(const ls_record_queue *queue, const ls_queued *record);
void ls_queue_pop(ls_record_queue *queue);
// Empties the queue and releases its memory.
void ls_queue_clear(ls_record_queue *queue);

static inline ls_queued *ls_queue_first(const ls_record_queue *queue) {
    return ls_queue_next(queue, NULL);
}

static inline ls_bytes ls_queued_bytes(const ls_queued *record) {
    return (ls_bytes){(const uint8_t *)(record + 1), record->size};
}

#endif
