// The inside of a world, for the files of this folder.
#ifndef LS_SIM_STATE_H
#define LS_SIM_STATE_H

#include "ecs/mailbox.h"
#include "schema/data.h"
#include "sim/inspect.h"
#include "sim/schedule.h"
#include "sim/seats.h"
#include "sim/view_world.h"
#include <pthread.h>
#include <string.h>

typedef struct ls_worker {
    struct ls_call *calls; // Two for each system and hook, for even and odd ticks.
    void *job_scratch;
    void *placeholder; // Returned by a refused call, so that the game has memory to write to.
    size_t placeholder_bytes;
    uint64_t batches;
    ls_context public_random; // Only its key is set.
    ls_buffer log;            // See game_log.h.
    uint64_t log_count;       // Of this tick's lines, dropped ones too.
} ls_worker;

// The error that failed the tick. If several systems of a wave fail, the first in serial order is
// kept, so the message never depends on timing.
typedef struct ls_fault {
    pthread_mutex_t lock;
    bool set;
    uint64_t key;
    ls_error error;
} ls_fault;

// The frame that ls_world_frame returns, with its arrays.
typedef struct ls_frame_cache {
    ls_frame frame;
    uint64_t version;
    ls_frame_table *tables;
    ls_frame_component *components;
    const void **singletons;
    uint32_t table_capacity, component_capacity;
} ls_frame_cache;

// What prediction.c has worked out about a table.
typedef struct ls_table_facts {
    bool is_known, is_stepped, is_rewound;
    uint8_t owner_count;
    uint32_t owner_columns[4];
} ls_table_facts;

// The client library holds a copy of the engine, and lends its world to the engine library. The two
// may be from different releases, so a world starts with this text in every release after 1.0.0.
#define LS_WORLD_STAMP "ls" LS_VERSION

struct ls_world {
    char stamp[16];
    const ls_game *game;
    ls_schema *schema;
    ls_schedule schedule;
    void *user;
    const ls_data *data;  // NULL if the game has no data types.
    uint64_t public_seed; // It follows from the seed, except in a view world.
    bool is_view;         // See view_world.h.
    ls_player viewer;

    // The state. Job inputs are in `pending` too.
    ls_store store;
    ls_seats seats;
    uint64_t tick, seed;
    ls_policy policy;
    ls_buffer pending;

    bool disposable, skips_presentation; // See prediction.h.
    ls_table_facts *table_facts;         // By table number.
    uint32_t table_facts_capacity;
    ls_tuning tuning;
    ls_executor executor; // A copy of the tuning's.
    ls_simd simd;
    ls_worker *workers[LS_MAX_WORKERS];
    uint32_t worker_count;

    // The tick under way.
    bool stepping;
    uint32_t substep;
    uint32_t round; // 0 before the fixed step, then one for each substep, and one after.
    ls_budget budget;
    ls_arena plans; // The engine's own memory for this tick.
    ls_queue commands[LS_POINT_COUNT], events;
    ls_mailbox *mailboxes; // By type id.
    ls_value *notices;
    uint32_t notice_count;
    ls_fault fault;

    ls_frame_cache frame_cache;
    ls_buffer scratch, digests;
    ls_arena parsed;     // Of the snapshot being restored.
    uint64_t hash_epoch; // Rises whenever stale blocks may have been hashed.
    struct ls_view *cached_queries;
    bool untidy; // A cached query may have left non-canonical bytes after a list or a text.
    ls_world_stats stats;
    ls_profiler profiler;
    ls_probe probe;
};

// A singleton, the settings or data. NULL where it does not exist.
static inline const void *ls_read_singleton(const ls_world *world, const ls_layout *layout) {
    return layout->role == LS_ROLE_DATA ? ls_data_value(world->data, layout)
                                        : ls_store_singleton(&world->store, layout);
}

_Noreturn void ls_refuse_other_release(const char *stamp);

// Each public function calls this before it reads a world.
static inline void ls_require_own_release(const ls_world *world) {
    if (LS_UNLIKELY(memcmp(world->stamp, LS_WORLD_STAMP, sizeof LS_WORLD_STAMP) != 0))
        ls_refuse_other_release(world->stamp);
}

// Where work on this many rows or items goes. NULL means the calling thread.
static inline const ls_executor *ls_executor_for(const ls_world *world, uint32_t rows) {
    return world->tuning.executor && world->policy != LS_POLICY_SERIAL &&
                   rows >= world->tuning.parallel_threshold
               ? &world->executor
               : NULL;
}

static inline uint64_t ls_span_begin(const ls_world *world) {
    return LS_UNLIKELY(world->profiler.span) ? world->profiler.now_ns() : 0;
}

static inline void ls_span_end(const ls_world *world, const char *name, uint32_t worker,
                               uint64_t begin) {
    if (LS_UNLIKELY(world->profiler.span))
        world->profiler.span(world->profiler.self, name, worker, begin, world->profiler.now_ns());
}

// For a function that may not be called from inside a step.
static inline bool ls_expect_idle(const ls_world *world, ls_error *error) {
    return !world->stepping ||
           LS_FAIL(error, LS_ERROR_INVALID, "the world is in the middle of a step");
}

// For one that changes the state, which a failed step also forbids.
static inline bool ls_expect_changeable(const ls_world *world, ls_error *error) {
    return ls_expect_idle(world, error) &&
           (!world->fault.set || LS_FAIL(error, world->fault.error.status,
                                         "a step has failed, so only a restore is accepted (%s)",
                                         world->fault.error.message));
}

// `source` is NULL unless it is to be a view world.
ls_world *ls_world_create_from(const ls_game *game, const ls_world_options *given,
                               const ls_view_source *source, ls_error *error);
// Takes a frame's tick, seed, policy, seats and pending state, and forgets a failed step.
void ls_world_load_outside_store(ls_world *world, const ls_frame *frame);
// Forgets the last tick's queues, notices and memory.
void ls_reset_tick(ls_world *world);
// Runs the start hook and plays its commands.
bool ls_start_match(ls_world *world, ls_error *error);
void ls_free_cached_queries(ls_world *world);

// Rewrites `pending` from the queues and the jobs in flight, which it leaves as they are.
void ls_write_pending(ls_world *world);
// Queues the commands and events of `pending`, ahead of all that this tick will add.
void ls_queue_pending(ls_world *world);

#endif
