// A first-in, first-out queue of records, each a fixed head and some bytes. Its user bounds it.
#ifndef LS_MESSAGE_FIFO_H
#define LS_MESSAGE_FIFO_H

#include "base/buffer.h"

typedef struct ls_queued {
    uint64_t number, when; // The caller gives these their meaning.
    uint32_t kind;         // Likewise.
    uint32_t size;         // Of the bytes that follow.
} ls_queued;

// Start from all zeros. Pointers to records last until the next push.
typedef struct ls_fifo {
    ls_buffer storage;
    size_t first;
    uint32_t count;
    size_t bytes; // Without the heads.
} ls_fifo;

// `head.size` is set from the bytes. Returns the new record.
ls_queued *ls_fifo_push(ls_fifo *queue, ls_queued head, ls_bytes bytes);
// The record after `record`, or the first for NULL. NULL past the last.
ls_queued *ls_fifo_next(const ls_fifo *queue, const ls_queued *record);
void ls_fifo_pop(ls_fifo *queue);
// Empties the queue and releases its memory.
void ls_fifo_clear(ls_fifo *queue);

static inline ls_queued *ls_fifo_first(const ls_fifo *queue) { return ls_fifo_next(queue, NULL); }

static inline ls_bytes ls_queued_bytes(const ls_queued *record) {
    return (ls_bytes){(const uint8_t *)(record + 1), record->size};
}

static inline uint8_t *ls_queued_data(ls_queued *record) { return (uint8_t *)(record + 1); }

#endif
