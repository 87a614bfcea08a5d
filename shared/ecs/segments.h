// Command buffers and event queues. Each batch of a system writes a segment of its own, in the
// order that the game made its calls, so threads share no buffer. A segment is a list of runs, and
// a run is an array of entries of one kind and type. A finished segment is pushed on a queue in any
// order. Sorting the segments by key then gives the order of the serial run.
#ifndef LS_ECS_SEGMENTS_H
#define LS_ECS_SEGMENTS_H

#include "base/arena.h"
#include "schema/schema.h"

// Bounds the memory that commands, events and scratch may take in one tick. The total never depends
// on the number of workers.
typedef struct ls_budget {
    ls_arena arena;
    size_t limit;
    uint64_t job_bytes; // Extracted items and their results, which lie in their runs' buffers.
    atomic_bool refused;
} ls_budget;

// NULL past the limit.
void *ls_budget_take(ls_budget *budget, uint64_t bytes);

static inline bool ls_budget_exceeded(ls_budget *budget) {
    return atomic_load_explicit(&budget->refused, memory_order_relaxed) ||
           ls_arena_used(&budget->arena) + budget->job_bytes > budget->limit;
}

// One of the values that a spawn was given, and where it lies in an entry.
typedef struct ls_spawn_value {
    const ls_type *type;
    const ls_layout *layout;
    uint32_t offset, size;
} ls_spawn_value;

// The components of a spawn. An entry holds their C structs by rising id, each aligned to 8 bytes.
typedef struct ls_spawn_format {
    uint32_t given_count, type_count, stride, content;
    uint16_t *types;
    ls_spawn_value given[]; // Of two values of one type, the later wins.
} ls_spawn_format;

// The header of a run. Its entries follow it in memory. Except in spawns, an entry is an entity and
// a C struct.
typedef struct ls_run {
    _Alignas(8) struct ls_run *next;
    const ls_layout *layout;
    const ls_spawn_format *spawn_format;
    uint32_t count, stride;
    uint32_t copies;      // Entities that each entry of a spawn makes.
    uint16_t implementer; // Of diffs, otherwise LS_NO_TYPE.
    uint8_t kind;         // An ls_command, or LS_PENDING_EVENT.
} ls_run;

static inline uint8_t *ls_run_entry(const ls_run *run, uint32_t index) {
    return (uint8_t *)(run + 1) + (size_t)index * run->stride;
}

static inline uint32_t ls_entry_bytes(const ls_layout *layout) {
    return (uint32_t)ls_align_up(layout->native_size, 8);
}

typedef struct ls_segment {
    _Alignas(8) struct ls_segment *next;
    uint64_t key; // The system's place in the serial run, then the batch's in table and row order.
    ls_run *runs;
    uint32_t spawned;
    bool has_handles; // Some entry holds a provisional handle, whose low half counts `spawned`.
} ls_segment;

// Any thread may push. Start from all zeros.
typedef struct ls_queue {
    _Atomic(ls_segment *) head;
} ls_queue;

// Takes a list that is linked by `next`, and returns it by rising key.
ls_segment *ls_sort_segments(ls_segment *list);

// Sorts the queue and returns its first segment. No thread may be pushing.
ls_segment *ls_queue_sorted(ls_queue *queue);
void ls_queue_push(ls_queue *queue, ls_segment *segment);

// Builds one segment. Start from all zeros.
typedef struct ls_writer {
    uint8_t *cursor, *end;
    ls_run *run;
    ls_segment *segment;
    uint32_t chunk_bytes;
} ls_writer;

// Adds an entry to the current run. NULL if its chunk of memory is full.
static inline uint8_t *ls_writer_extend(ls_writer *writer) {
    uint8_t *entry = writer->cursor;
    if (LS_UNLIKELY(writer->run->stride > (size_t)(writer->end - entry)))
        return NULL;
    writer->cursor += writer->run->stride;
    writer->run->count++;
    return entry;
}

// These are NULL past the budget. An entry joins the current run if that is like `head`.
uint8_t *ls_writer_add(ls_writer *writer, ls_budget *budget, const ls_run *head);
// `given` needs its types and layouts.
const ls_spawn_format *ls_writer_spawn_format(ls_writer *writer, ls_budget *budget,
                                              const ls_spawn_value *given, uint32_t count);

// Returns the segment, or NULL if nothing was written, and leaves the writer as new.
ls_segment *ls_writer_finish(ls_writer *writer, uint64_t key);

#endif
