#include "sim/job_run.h"

#include "base/memory.h"
#include "base/tasks.h"
#include "sim/call.h"

enum { MAX_THREADS_PER_RUN = 4, MAX_LINGERING_RUNS = 4 };

ls_job_run *ls_job_run_take(ls_job_state *state, uint64_t start_tick) {
    pthread_mutex_lock(&state->lock);
    ls_job_run **ref = &state->spare;
    while (*ref && (*ref)->threads)
        ref = &(*ref)->next;
    pthread_mutex_unlock(&state->lock);
    ls_job_run *run = *ref ? *ref : LS_NEW(ls_job_run);
    *ref = run->next;
    run->next = NULL;
    run->state = state;
    run->start_tick = start_tick;
    run->items.size = run->shared.size = run->record.size = 0;
    run->item_count = run->chunk_count = 0;
    run->decision = LS_UNDECIDED;
    run->handed_over = false;
    atomic_store(&run->scratch_taken, 0);
    atomic_store(&run->chunks_taken, 0);
    atomic_store(&run->chunks_done, 0);
    atomic_store(&run->cancelled, false);
    if (state->shared)
        ls_write_bytes(&run->shared, state->shared->native_defaults, state->shared->native_size);
    return run;
}

void ls_job_run_seal(ls_job_run *run) {
    const ls_layout *result = run->state->result;
    run->chunk_count = ls_divide_up(run->item_count, run->state->chunk_items);
    if (result)
        ls_buffer_reserve(&run->results, (size_t)run->item_count * result->native_size);
}

void ls_job_run_release(ls_job_run *run) {
    atomic_store(&run->cancelled, true);
    run->next = run->state->spare;
    run->state->spare = run;
}

void ls_job_run_release_all(ls_job_state *state) {
    for (ls_job_run *run; (run = state->in_flight);) {
        state->in_flight = run->next;
        ls_job_run_release(run);
    }
}

void ls_job_run_free_spares(ls_job_state *state) {
    for (ls_job_run *run; (run = state->spare);) {
        pthread_mutex_lock(&state->lock);
        while (run->threads)
            pthread_cond_wait(&state->thread_left, &state->lock);
        pthread_mutex_unlock(&state->lock);
        state->spare = run->next;
        ls_buffer_free(&run->items);
        ls_buffer_free(&run->shared);
        ls_buffer_free(&run->results);
        ls_buffer_free(&run->record);
        ls_buffer_free(&run->scratch);
        ls_free(run);
    }
}

bool ls_job_chunk_cancelled(const ls_chunk *chunk) {
    ls_job_run *run = ((const ls_job_chunk *)chunk)->run;
    return run && atomic_load_explicit(&run->cancelled, memory_order_relaxed);
}

ls_job_chunk ls_job_run_chunk(ls_job_run *run, uint32_t index) {
    const ls_job_state *state = run->state;
    size_t first = (size_t)index * state->chunk_items;
    ls_chunk chunk = {
        .index = index,
        .count = ls_min_u32(state->chunk_items, run->item_count - (uint32_t)first),
        .start_tick = run->start_tick,
        .items = run->items.data + first * state->item->native_size,
        .shared = state->shared ? run->shared.data : NULL,
        .results = state->result ? run->results.data + first * state->result->native_size : NULL,
        .cancelled = ls_job_chunk_cancelled};
    return (ls_job_chunk){.chunk = chunk, .run = run};
}

static const void *chunk_data(const ls_chunk *chunk, const ls_type *type) {
    const ls_world *world = ((const ls_job_chunk *)chunk)->world;
    const ls_layout *layout = ls_schema_match(world->schema, type, NULL);
    return layout ? ls_data_value(world->data, layout) : NULL;
}

static void execute(const ls_job_state *state, ls_job_chunk *work, void *scratch) {
    work->world = state->world;
    work->chunk.data = chunk_data;
    if (work->chunk.results)
        memset(work->chunk.results, 0, (size_t)work->chunk.count * state->result->native_size);
    work->chunk.scratch = state->job->scratch_bytes ? scratch : NULL;
    state->job->execute(&work->chunk);
    if (work->run)
        atomic_fetch_add(&work->run->chunks_done, 1);
}

void ls_job_execute(ls_world *world, const ls_scheduled *system, ls_job_chunk chunk,
                    uint32_t worker) {
    uint64_t begin = ls_span_begin(world);
    void *scratch = world->workers[worker]->job_scratch;
    if (world->probe.poison)
        memset(scratch, world->probe.poison_byte, system->job->job->scratch_bytes);
    world->workers[worker]->batches++;
    ls_before_game_code(world);
    execute(system->job, &chunk, scratch);
    ls_span_end(world, system->name, worker, begin);
}

static size_t scratch_stride(const ls_job_run *run) {
    return ls_align_up(run->state->job->scratch_bytes, LS_CACHE_LINE);
}

static void count_thread(ls_job_run *run, bool enters) {
    ls_job_state *state = run->state;
    pthread_mutex_lock(&state->lock);
    run->threads = enters ? run->threads + 1 : run->threads - 1;
    pthread_cond_broadcast(&state->thread_left);
    pthread_mutex_unlock(&state->lock);
}

static void work_in_background(void *data) {
    ls_job_run *run = data;
    uint8_t *scratch = run->scratch.data + -(uintptr_t)run->scratch.data % LS_CACHE_LINE +
                       atomic_fetch_add(&run->scratch_taken, 1) * scratch_stride(run);
    for (uint32_t index; !atomic_load(&run->cancelled) &&
                         (index = atomic_fetch_add(&run->chunks_taken, 1)) < run->chunk_count;) {
        ls_job_chunk chunk = ls_job_run_chunk(run, index);
        execute(run->state, &chunk, scratch);
    }
    count_thread(run, false);
}

void ls_job_run_hand_over(ls_job_run *run, const ls_executor *executor) {
    ls_job_state *state = run->state;
    uint32_t lingering = 0;
    pthread_mutex_lock(&state->lock);
    for (const ls_job_run *dropped = state->spare; dropped; dropped = dropped->next)
        lingering += dropped->threads != 0;
    pthread_mutex_unlock(&state->lock);
    if (run->handed_over || lingering >= MAX_LINGERING_RUNS)
        return;
    uint32_t threads = ls_min_u32(ls_min_u32(run->chunk_count, MAX_THREADS_PER_RUN),
                                  ls_max_u32(executor->workers - 1, 1));
    ls_buffer_reserve(&run->scratch, threads * scratch_stride(run) + LS_CACHE_LINE);
    for (; threads; threads--) {
        count_thread(run, true);
        if (!executor->start(executor->self, work_in_background, run)) {
            count_thread(run, false);
            return;
        }
        run->handed_over = true;
    }
}

typedef struct join {
    ls_world *world;
    const ls_scheduled *system;
    ls_job_run *run;
    uint32_t first;
} join;

static void execute_task(void *data, uint32_t task, uint32_t worker) {
    const join *work = data;
    ls_job_execute(work->world, work->system, ls_job_run_chunk(work->run, work->first + task),
                   worker);
}

void ls_job_run_join(ls_job_run *run, ls_world *world, const ls_scheduled *system) {
    uint32_t first =
        ls_min_u32(atomic_exchange(&run->chunks_taken, run->chunk_count), run->chunk_count);
    // An item may be any amount of work, so the threshold on rows does not apply.
    ls_run_tasks(system->sequential ? NULL : ls_executor_for(world, UINT32_MAX), execute_task,
                 &(join){world, system, run, first}, run->chunk_count - first);
    if (ls_job_run_done(run))
        return;
    pthread_mutex_lock(&run->state->lock);
    while (!ls_job_run_done(run))
        pthread_cond_wait(&run->state->thread_left, &run->state->lock);
    pthread_mutex_unlock(&run->state->lock);
}
