// A game's systems in serial order: what each may touch, and which may overlap.
#ifndef LS_SIM_SCHEDULE_H
#define LS_SIM_SCHEDULE_H

#include "base/memory.h"
#include "ecs/query.h"

// What a system does with one type.
enum ls_access {
    LS_READS_ROWS = 1 << 0,
    LS_WRITES_ROWS = 1 << 1,
    LS_LOOKS_UP = 1 << 2,
    LS_MODIFIES = 1 << 3,
    LS_READS_SINGLETON = 1 << 4,
    LS_WRITES_SINGLETON = 1 << 5,
    LS_WATCHES_SINGLETON = 1 << 6,
    LS_REDUCES = 1 << 7,
    LS_SENDS = 1 << 8,
    LS_RECEIVES = 1 << 9,
    LS_DELIVERS = 1 << 10 // It is the first receiver.
};

// The phases of a tick, which playback points separate.
typedef enum ls_tick_phase {
    LS_TICK_PHASE_INITIALIZATION,
    LS_TICK_PHASE_BEFORE_FIXED,
    LS_TICK_PHASE_FIXED,
    LS_TICK_PHASE_AFTER_FIXED,
    LS_TICK_PHASE_PRESENTATION,
    LS_TICK_PHASE_COUNT
} ls_tick_phase;

typedef enum ls_hook {
    LS_HOOK_START,
    LS_HOOK_JOIN,
    LS_HOOK_LEAVE,
    LS_HOOK_LINK,
    LS_HOOK_FINISH,
    LS_HOOKS
} ls_hook;

typedef struct ls_scheduled ls_scheduled;

// A term that is not part of the row filter, such as a singleton, an event or a run condition.
typedef struct ls_extra {
    const ls_term *term;
    const ls_layout *layout;
    uint32_t position;
    ls_scheduled *source;       // The index of `near` or of a sweep; the sweep of `swept`.
    ls_cached_query *condition; // Of `if_any`.
    void *identity;             // Of a reduction.
    uint8_t *partials;          // Of a reduction while it runs: one for each batch.
} ls_extra;

// Adjacent rows of one table, with all of that table's visits.
typedef struct ls_row_batch {
    uint32_t first_visit, end_visit, first, count;
} ls_row_batch;

// A system, or a hook.
struct ls_scheduled {
    const ls_system *system; // NULL for a hook.
    const char *name;
    uint64_t name_hash;
    uint32_t place, wave;
    ls_group group;
    ls_tick_phase phase;
    ls_point playback;
    bool sequential, read_only;
    bool exclusive; // It reorders rows, so nothing overlaps it.
    bool receives, reduces;
    bool predicted; // It runs in a view world.
    uint32_t batch_rows;

    uint16_t *access;  // By type id.
    uint16_t *touched; // The ids with any access.
    uint32_t touched_count, touched_capacity;
    ls_extra *extras;
    uint32_t extra_count;
    ls_cached_query rows;

    // Batch bounds, which follow from the tables and `batch_rows` alone.
    ls_row_batch *batches;
    uint32_t batch_count, batch_capacity, row_count;
    uint64_t batches_version;
    uint64_t **marks; // While it runs, by visit: the rows that were sent something, or NULL.

    struct ls_indexer *indexer;
    struct ls_sweeper *sweeper;
    struct ls_job_state *job;
};

typedef struct ls_schedule {
    ls_scheduled *systems; // In serial order. The hooks follow them.
    uint32_t count;
    uint32_t phase_starts[LS_TICK_PHASE_COUNT + 1];
    ls_scheduled **by_wave; // Within each tick phase, by wave and then by place.
    ls_scheduled **jobs;    // As the schema numbers them.
    uint32_t *last_writers; // By type id: the place of the last system to write that component.
    bool *received;         // By type id.
    bool *predicted_types;  // By type id: whether a predicted system writes it.
    bool predicts;          // Some system is predicted.
    uint32_t fixed_steps, job_scratch_bytes;
} ls_schedule;

// The schedule starts from all zeros. After a failure it must still be freed.
bool ls_schedule_init(ls_schedule *schedule, const ls_game *game, ls_types *types, ls_error *error);
void ls_schedule_free(ls_schedule *schedule);

static inline ls_scheduled *ls_schedule_hook(const ls_schedule *schedule, ls_hook hook) {
    return &schedule->systems[schedule->count + hook];
}

// The name of a type or an index on which two systems conflict, or NULL.
const char *ls_conflict(const ls_scheduled *earlier, const ls_scheduled *later,
                        const ls_schema *schema);

// Reads one system's terms, given the systems before it in serial order.
bool ls_read_terms(ls_scheduled *system, ls_schedule *schedule, ls_types *types, ls_error *error);

// Records that the system accesses a type in these ways, which are bits of ls_access.
static inline void ls_grant(ls_scheduled *system, uint16_t type, unsigned access) {
    if (!system->access[type]) {
        LS_RESERVE(system->touched, system->touched_capacity, system->touched_count + 1);
        system->touched[system->touched_count++] = type;
    }
    system->access[type] |= (uint16_t)access;
}

#endif
