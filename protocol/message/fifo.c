#include "message/fifo.h"

static size_t span_of(const ls_queued *record) {
    return sizeof *record + ls_align_up(record->size, _Alignof(ls_queued));
}

ls_queued *ls_fifo_push(ls_fifo *queue, ls_queued head, ls_bytes bytes) {
    ls_buffer *storage = &queue->storage;
    if (queue->first > storage->size / 2) {
        storage->size -= queue->first;
        memmove(storage->data, storage->data + queue->first, storage->size);
        queue->first = 0;
    }
    head.size = (uint32_t)bytes.size;
    uint8_t *record = ls_buffer_extend(storage, span_of(&head));
    memcpy(record, &head, sizeof head);
    if (bytes.size)
        memcpy(record + sizeof head, bytes.data, bytes.size);
    queue->count++;
    queue->bytes += bytes.size;
    return (ls_queued *)record;
}

ls_queued *ls_fifo_next(const ls_fifo *queue, const ls_queued *record) {
    size_t at = record ? (size_t)((const uint8_t *)record - queue->storage.data) + span_of(record)
                       : queue->first;
    return at < queue->storage.size ? (ls_queued *)(queue->storage.data + at) : NULL;
}

void ls_fifo_pop(ls_fifo *queue) {
    const ls_queued *record = ls_fifo_first(queue);
    LS_ASSERT(record);
    queue->first += span_of(record);
    queue->count--;
    queue->bytes -= record->size;
}

void ls_fifo_clear(ls_fifo *queue) {
    ls_buffer_free(&queue->storage);
    *queue = (ls_fifo){0};
}
