// A job's work within a tick. Its `extract` function copies items out of the world, the items are
// cut into chunks, `execute` runs on each chunk in parallel, and `merge` applies the results in
// chunk order. A job with no `extract` is zero-copy: its chunks are the matching rows themselves.
#include "sim/jobs.h"

#include "base/memory.h"
#include "base/tasks.h"
#include "sim/systems.h"

enum { DEFAULT_CHUNK_ITEMS = 64 };

static bool resolve_struct(ls_types *types, const ls_type *type, const ls_layout **layout,
                           ls_error *error) {
    *layout = type ? ls_types_resolve(types, type, error) : NULL;
    return !type || (*layout && ls_expect_role(*layout, LS_ROLE_STRUCT, error));
}

bool ls_job_init(ls_scheduled *system, ls_types *types, ls_error *error) {
    const ls_job *job = system->system->job;
    if (!job->execute)
        return LS_FAIL(error, LS_ERROR_GAME, "a job needs `execute`");
    if (job->extract ? !job->item : job->item || job->shared)
        return LS_FAIL(error, LS_ERROR_GAME,
                       "a job with `extract` needs an `item` type, and one without has no `item` "
                       "or `shared`");
    if (job->max_age_ticks > LS_MAX_JOB_AGE_TICKS || job->scratch_bytes > LS_MAX_VALUE_BYTES ||
        job->chunk_items > LS_MAX_ENTITIES)
        return LS_FAIL(error, LS_ERROR_GAME,
                       "a job's max_age_ticks is at most %d, its scratch_bytes %d and its "
                       "chunk_items %u",
                       LS_MAX_JOB_AGE_TICKS, LS_MAX_VALUE_BYTES, LS_MAX_ENTITIES);
    ls_job_state *state = system->job = LS_NEW(ls_job_state);
    state->job = job;
    state->chunk_items = job->chunk_items ? job->chunk_items : DEFAULT_CHUNK_ITEMS;
    state->max_age_ticks = ls_max_u32(job->max_age_ticks, 1);
    system->batch_rows = state->chunk_items;
    pthread_mutex_init(&state->lock, NULL);
    pthread_cond_init(&state->thread_left, NULL);
    return resolve_struct(types, job->item, &state->item, error) &&
           resolve_struct(types, job->shared, &state->shared, error) &&
           resolve_struct(types, job->result, &state->result, error);
}

void ls_job_free(ls_job_state *state) {
    if (!state)
        return;
    ls_job_run_release_all(state);
    ls_job_run_free_spares(state);
    pthread_mutex_destroy(&state->lock);
    pthread_cond_destroy(&state->thread_left);
    ls_free(state);
}

void *ls_api_job_data(ls_context *cx, const ls_type *type, bool shared) {
    ls_call *call = (ls_call *)cx;
    const ls_layout *layout = ls_call_resolve(call, type);
    ls_job_run *run = call->extracting;
    if (layout && (!run || layout != (shared ? run->state->shared : run->state->item))) {
        ls_call_fail(call, "%s(%s) works only in the `extract` of a job whose `%s` is that type",
                     shared ? "LS_JOB_SHARED" : "LS_JOB_ITEM", layout->name,
                     shared ? "shared" : "item");
        layout = NULL;
    }
    if (!layout)
        return ls_call_placeholder(call, type);
    if (shared)
        return run->shared.data;
    ls_budget *budget = &call->world->budget;
    const ls_layout *result = run->state->result;
    budget->job_bytes += (uint64_t)layout->native_size + (result ? result->native_size : 0);
    if (budget->job_bytes > budget->limit || run->item_count == UINT32_MAX) {
        atomic_store(&budget->refused, true);
        return ls_call_placeholder(call, type);
    }
    run->item_count++;
    return memcpy(ls_buffer_extend(&run->items, layout->native_size), layout->native_defaults,
                  layout->native_size);
}

static void merge_chunk(ls_call *call, const ls_chunk *chunk) {
    if (!call->owner->job->job->merge)
        return;
    uint64_t begin = ls_span_begin(call->world);
    call->cx.batch = chunk->rows;
    ls_before_game_code(call->world);
    call->owner->job->job->merge(&call->cx, chunk);
    ls_span_end(call->world, call->owner->name, 0, begin);
}

// `execute` gets no context, and one that it kept from `extract` must not work.
static void suspend(ls_call *call) {
    call->open = false;
    call->shortcut.kind = LS_NO_SHORTCUT;
}

static void join_and_merge(ls_call *call, ls_job_run *run) {
    suspend(call);
    ls_job_run_join(run, call->world, call->owner);
    call->open = true;
    for (uint32_t index = 0; index < run->chunk_count; index++) {
        ls_job_chunk chunk = ls_job_run_chunk(run, index);
        merge_chunk(call, &chunk.chunk);
    }
}

// `merge` may rely on the singletons that the job reads or writes, as `extract` does.
static bool has_its_singletons(const ls_call *call) {
    const ls_scheduled *system = call->owner;
    for (uint32_t i = 0; i < system->touched_count; i++)
        if (system->access[system->touched[i]] & LS_READS_SINGLETON &&
            !ls_read_singleton(call->world, &call->world->schema->types[system->touched[i]]))
            return false;
    return true;
}

// A run that no input names is dropped once it is too old, or once a later one is merged.
static void settle_runs(ls_call *call, bool may_stay) {
    ls_world *world = call->world;
    ls_job_state *state = call->owner->job;
    uint64_t last_merged = 0;
    for (const ls_job_run *run = state->in_flight; run; run = run->next)
        last_merged = run->decision == LS_MERGE ? run->start_tick : last_merged;
    for (ls_job_run **ref = &state->in_flight, *run; (run = *ref);) {
        if (may_stay && run->decision == LS_UNDECIDED && run->start_tick > last_merged &&
            world->tick - run->start_tick < state->max_age_ticks) {
            ref = &run->next;
            continue;
        }
        bool merges = run->decision == LS_MERGE && has_its_singletons(call);
        if (merges)
            join_and_merge(call, run);
        ++*(merges ? &world->stats.job_merges : &world->stats.job_drops);
        *ref = run->next;
        ls_job_run_release(run);
    }
}

// Normalises the extracted values, so that the job sees the same bytes as it would after a restore.
static bool validate_input(ls_call *call, const ls_layout *layout, ls_buffer *values) {
    ls_error error;
    for (size_t at = 0; at < values->size; at += layout->native_size) {
        if (!ls_validate_value(layout, values->data + at, NULL, &error))
            return ls_call_fail(call, "%s", error.message);
        if (layout->content & LS_HAS_FLOATS)
            ls_normalise_value(layout, values->data + at);
    }
    return true;
}

static void start_run(ls_call *call, bool outlives_tick) {
    ls_world *world = call->world;
    ls_job_state *state = call->owner->job;
    ls_job_run *run = call->extracting = ls_job_run_take(state, world->tick);
    uint64_t begin = ls_span_begin(world);
    ls_before_game_code(world);
    state->job->extract(&call->cx);
    ls_span_end(world, call->owner->name, 0, begin);
    call->extracting = NULL;
    if (run->item_count && validate_input(call, state->item, &run->items) &&
        (!state->shared || validate_input(call, state->shared, &run->shared)) &&
        ls_world_tick_ok(world)) {
        ls_job_run_seal(run);
        if (outlives_tick) {
            ls_job_launch(world, run);
            return;
        }
        join_and_merge(call, run);
    }
    ls_job_run_release(run);
}

// A zero-copy job's chunk is one run of matching rows.
typedef struct live_chunk {
    ls_batch rows;
    const ls_visit *visit;
    void *results;
} live_chunk;

typedef struct live_job {
    ls_world *world;
    const ls_scheduled *system;
    live_chunk *chunks;
    uint32_t *batch_starts; // By batch: its first chunk. One more ends the last.
} live_job;

static ls_job_chunk live_chunk_at(const live_job *work, uint32_t index) {
    const live_chunk *live = &work->chunks[index];
    return (ls_job_chunk){.chunk = {.index = index,
                                    .count = live->rows.count,
                                    .start_tick = work->world->tick,
                                    .rows = &live->rows,
                                    .results = live->results,
                                    .cancelled = ls_job_chunk_cancelled}};
}

// A batch's chunks stay on one thread, since the visits of a trait share rows.
static void execute_live_batch(void *data, uint32_t batch, uint32_t worker) {
    const live_job *work = data;
    for (uint32_t index = work->batch_starts[batch]; index < work->batch_starts[batch + 1]; index++)
        ls_job_execute(work->world, work->system, live_chunk_at(work, index), worker);
}

// With no array, it only counts chunks and rows.
static uint32_t cut_live_chunks(const live_job *work, uint64_t *row_count) {
    const ls_scheduled *system = work->system;
    const ls_cached_query *query = &system->rows;
    uint32_t count = 0;
    *row_count = 0;
    for (uint32_t batch = 0; batch < system->batch_count; batch++) {
        const ls_row_batch *rows = &system->batches[batch];
        for (uint32_t number = rows->first_visit; number < rows->end_visit; number++) {
            const ls_visit *visit = &query->visits[number];
            uint32_t row = rows->first, end = row + rows->count;
            for (uint32_t run; (run = ls_visit_next_run(&query->filter, visit, NULL, &row, end));
                 row += run, *row_count += run, count++)
                if (work->chunks)
                    work->chunks[count] =
                        (live_chunk){.rows = ls_visit_batch(
                                         visit, ls_cached_query_data(query, number), row, run),
                                     .visit = visit};
        }
        work->batch_starts[batch + 1] = count;
    }
    return count;
}

static void run_zero_copy(ls_call *call) {
    ls_world *world = call->world;
    ls_scheduled *system = call->owner;
    ls_system_cut_batches(world, system);
    live_job work = {
        world, system, NULL,
        ls_arena_take_zeroed(&world->plans, (system->batch_count + 1) * sizeof(uint32_t))};
    uint64_t row_count;
    uint32_t count = cut_live_chunks(&work, &row_count);
    size_t result_size = system->job->result ? system->job->result->native_size : 0;
    uint8_t *results = ls_budget_take(&world->budget, row_count * result_size);
    if (!results)
        return;
    work.chunks = ls_arena_take(&world->plans, count * sizeof *work.chunks);
    cut_live_chunks(&work, &row_count);
    for (uint32_t index = 0; result_size && index < count; index++) {
        work.chunks[index].results = results;
        results += work.chunks[index].rows.count * result_size;
    }
    suspend(call);
    ls_run_tasks(system->sequential ? NULL : ls_executor_for(world, system->row_count),
                 execute_live_batch, &work, system->batch_count);
    call->open = true;
    for (uint32_t index = 0; index < count; index++) {
        const live_chunk *live = &work.chunks[index];
        ls_job_chunk chunk = live_chunk_at(&work, index);
        merge_chunk(call, &chunk.chunk);
        if (system->rows.filter.writes) {
            ls_system_wrote(call, live->visit, live->rows.data, live->rows.first, live->rows.count);
            live->visit->table->block_hashes.changed = true;
        }
    }
}

void ls_job_step(ls_world *world, ls_scheduled *system, bool runs) {
    ls_call *call = ls_call_open(world, system, 0, 0);
    bool outlives_tick =
        world->policy == LS_POLICY_BEST_EFFORT && system->phase != LS_TICK_PHASE_FIXED;
    settle_runs(call, outlives_tick);
    if (runs && system->job->job->extract)
        start_run(call, outlives_tick);
    else if (runs)
        run_zero_copy(call);
    ls_call_close(call);
    ls_system_finish(world, system, 1);
}
