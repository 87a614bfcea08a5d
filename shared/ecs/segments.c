#include "ecs/segments.h"

#include "ecs/types.h"

enum { FIRST_CHUNK_BYTES = 512, LARGEST_CHUNK_BYTES = 32768 };

void *ls_budget_take(ls_budget *budget, uint64_t bytes) {
    if (bytes <= budget->limit && ls_arena_used(&budget->arena) <= budget->limit - bytes)
        return ls_arena_take(&budget->arena, (size_t)bytes);
    atomic_store_explicit(&budget->refused, true, memory_order_relaxed);
    return NULL;
}

ls_segment *ls_queue_sorted(ls_queue *queue) {
    ls_segment *head = atomic_load_explicit(&queue->head, memory_order_relaxed);
    if (head && head->next) {
        head = ls_sort_segments(head);
        atomic_store_explicit(&queue->head, head, memory_order_relaxed);
    }
    return head;
}

// The join that ends a wave orders these writes before any read of the queue.
void ls_queue_push(ls_queue *queue, ls_segment *segment) {
    segment->next = atomic_exchange_explicit(&queue->head, segment, memory_order_relaxed);
}

static void *take(ls_writer *writer, ls_budget *budget, size_t bytes) {
    if (!writer->cursor || bytes > (size_t)(writer->end - writer->cursor)) {
        writer->chunk_bytes = writer->segment
                                  ? ls_min_u32(writer->chunk_bytes * 4, LARGEST_CHUNK_BYTES)
                                  : FIRST_CHUNK_BYTES;
        size_t size = ls_max_size(writer->chunk_bytes, bytes + sizeof(ls_segment));
        uint8_t *chunk = ls_budget_take(budget, size);
        if (!chunk)
            return NULL;
        writer->cursor = chunk;
        writer->end = chunk + size;
        if (!writer->segment) {
            writer->segment = memset(chunk, 0, sizeof(ls_segment));
            writer->cursor += sizeof(ls_segment);
        }
    }
    writer->cursor += bytes;
    return writer->cursor - bytes;
}

static bool alike(const ls_run *run, const ls_run *head) {
    return run->kind == head->kind && run->layout == head->layout &&
           run->spawn_format == head->spawn_format && run->copies == head->copies &&
           run->implementer == head->implementer;
}

uint8_t *ls_writer_add(ls_writer *writer, ls_budget *budget, const ls_run *head) {
    uint8_t *entry = writer->run && alike(writer->run, head) ? ls_writer_extend(writer) : NULL;
    if (entry)
        return entry;
    ls_run *run = take(writer, budget, sizeof(ls_run) + head->stride);
    if (!run) {
        writer->end = writer->cursor;
        return NULL;
    }
    // Entries are read in place, as entities and C structs.
    LS_DEBUG_ASSERT((uintptr_t)run % 8 == 0 && head->stride % 8 == 0);
    *run = *head;
    run->next = NULL;
    run->count = 1;
    *(writer->run ? &writer->run->next : &writer->segment->runs) = run;
    writer->run = run;
    return ls_run_entry(run, 0);
}

const ls_spawn_format *ls_writer_spawn_format(ls_writer *writer, ls_budget *budget,
                                              const ls_spawn_value *given, uint32_t count) {
    size_t head = sizeof(ls_spawn_format) + count * sizeof *given;
    ls_spawn_format *spawn_format =
        take(writer, budget, ls_align_up(head + count * sizeof(uint16_t), 8));
    if (!spawn_format)
        return NULL;
    *spawn_format =
        (ls_spawn_format){.given_count = count, .types = (uint16_t *)(spawn_format->given + count)};
    for (uint32_t i = 0; i < count; i++) {
        spawn_format->given[i] = given[i];
        spawn_format->given[i].size = given[i].layout->native_size;
        spawn_format->content |= given[i].layout->content;
        ls_insert_type(spawn_format->types, &spawn_format->type_count, given[i].layout->id);
    }
    for (uint32_t at = 0; at < spawn_format->type_count; at++) {
        uint32_t offset = spawn_format->stride;
        for (uint32_t i = 0; i < count; i++)
            if (given[i].layout->id == spawn_format->types[at]) {
                spawn_format->given[i].offset = offset;
                spawn_format->stride = offset + ls_entry_bytes(given[i].layout);
            }
    }
    return spawn_format;
}

ls_segment *ls_writer_finish(ls_writer *writer, uint64_t key) {
    ls_segment *segment = writer->segment;
    if (segment) {
        segment->key = key;
        *writer = (ls_writer){0};
    }
    return segment;
}
