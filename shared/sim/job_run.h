// One run of a job over input that it owns, which may go on after its tick has ended.
#ifndef LS_SIM_JOB_RUN_H
#define LS_SIM_JOB_RUN_H

#include "sim/state.h"

typedef enum ls_decision { LS_UNDECIDED, LS_MERGE, LS_DROP } ls_decision;

typedef struct ls_job_run ls_job_run;

typedef struct ls_job_state {
    const ls_job *job;
    const ls_world *world;                   // Other threads may read only its schema and its data.
    const ls_layout *item, *shared, *result; // Each may be NULL.
    uint16_t number;
    uint32_t chunk_items, max_age_ticks;
    ls_job_run *in_flight; // Oldest first.
    ls_job_run *spare;     // Pooled. A dropped run stays unusable until its threads have left it.
    pthread_mutex_t lock;  // Guards each run's `threads`.
    pthread_cond_t thread_left;
} ls_job_state;

struct ls_job_run {
    ls_job_run *next;
    ls_job_state *state;
    uint64_t start_tick;
    ls_buffer items, shared, results;
    ls_buffer record;  // The input as pending state.
    ls_buffer scratch; // For background threads.
    uint32_t item_count, chunk_count;
    ls_decision decision;
    bool handed_over;
    uint32_t threads; // Background threads that have been promised it and have not left.
    atomic_uint scratch_taken, chunks_taken, chunks_done;
    atomic_bool cancelled;
};

// A run from the pool with no items, and the shared value at its defaults.
ls_job_run *ls_job_run_take(ls_job_state *state, uint64_t start_tick);
// After the last item.
void ls_job_run_seal(ls_job_run *run);
// Cancels what is left of it, and returns it to the pool.
void ls_job_run_release(ls_job_run *run);
void ls_job_run_release_all(ls_job_state *state); // Those in flight.
// Frees the pooled runs, each once its threads have left it.
void ls_job_run_free_spares(ls_job_state *state);

// Offers it to background threads, unless too many dropped runs are still on them.
void ls_job_run_hand_over(ls_job_run *run, const ls_executor *executor);
// Executes the chunks that nobody has taken, and waits for the others.
void ls_job_run_join(ls_job_run *run, ls_world *world, const ls_scheduled *system);

static inline bool ls_job_run_done(ls_job_run *run) {
    return atomic_load(&run->chunks_done) == run->chunk_count;
}

// A chunk, with what its `cancelled` function needs. `run` is NULL in a zero-copy job.
typedef struct ls_job_chunk {
    ls_chunk chunk;
    ls_job_run *run;
    const ls_world *world; // Set just before `execute`.
} ls_job_chunk;

ls_job_chunk ls_job_run_chunk(ls_job_run *run, uint32_t index);
bool ls_job_chunk_cancelled(const ls_chunk *chunk);
// On one of the world's workers.
void ls_job_execute(ls_world *world, const ls_scheduled *system, ls_job_chunk chunk,
                    uint32_t worker);

#endif
