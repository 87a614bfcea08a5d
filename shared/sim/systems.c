#include "sim/systems.h"

#include "base/memory.h"
#include "ecs/copy.h"
#include "sim/activity.h"
#include "sim/incremental_hash.h"
#include "sim/reduce.h"
#include "sim/spatial.h"

#define FOR_EACH_EXTRA(extra, system)                                                              \
    for (ls_extra * (extra) = (system)->extras;                                                    \
         (extra) < (system)->extras + (system)->extra_count; (extra)++)

static bool conditions_hold(ls_world *world, const ls_scheduled *system) {
    bool runs = true;
    FOR_EACH_EXTRA(extra, system) {
        uint32_t kind = extra->term->kind;
        if (kind == LS_TERM_IF_ANY)
            runs = runs && ls_cached_query_any(extra->condition, &world->store);
        else if (kind == LS_TERM_IF_SINGLETON || kind == LS_TERM_READ_SINGLETON ||
                 kind == LS_TERM_WRITE_SINGLETON)
            runs = runs && ls_read_singleton(world, extra->layout);
    }
    return runs;
}

bool ls_system_begin(ls_world *world, ls_scheduled *system) {
    FOR_EACH_EXTRA(extra, system) {
        if (extra->term->kind == LS_TERM_RECEIVE && system->access[extra->layout->id] & LS_DELIVERS)
            world->mailboxes[extra->layout->id] =
                ls_deliver(&world->events, extra->layout, &world->plans);
    }
    return conditions_hold(world, system);
}

static bool reached_a_receiver(const ls_world *world, const ls_scheduled *system) {
    bool delivered = false;
    FOR_EACH_EXTRA(extra, system) {
        delivered |=
            extra->term->kind == LS_TERM_RECEIVE && world->mailboxes[extra->layout->id].all.count;
    }
    for (uint32_t visit = 0; delivered && visit < system->rows.visit_count; visit++)
        if (system->marks[visit])
            return true;
    return false;
}

// Conditions and enabled rows change only at playback, so they are still as the system found them.
ls_activity ls_world_activity(ls_world *world, const ls_system *described) {
    ls_scheduled *system = world->schedule.systems;
    while (system->system != described)
        system++;
    if (!conditions_hold(world, system))
        return LS_ACTIVITY_NONE;
    if (described->form == LS_FORM_TASK || described->form == LS_FORM_JOB)
        return LS_ACTIVITY_MATCHED;
    bool matched = ls_cached_query_any(&system->rows, &world->store) &&
                   (!system->receives || reached_a_receiver(world, system));
    return matched ? LS_ACTIVITY_MATCHED : LS_ACTIVITY_RAN;
}

void ls_system_cut_batches(ls_world *world, ls_scheduled *system) {
    ls_cached_query *query = &system->rows;
    ls_cached_query_refresh(query, &world->store);
    if (system->batches_version == world->store.version)
        return;
    system->batches_version = world->store.version;
    system->batch_count = system->row_count = 0;
    for (uint32_t visit = 0, end; visit < query->visit_count; visit = end) {
        const ls_table *table = query->visits[visit].table;
        for (end = visit + 1; end < query->visit_count && query->visits[end].table == table;)
            end++;
        LS_RESERVE(system->batches, system->batch_capacity,
                   system->batch_count + ls_divide_up(table->rows, system->batch_rows));
        for (uint32_t first = 0; first < table->rows; first += system->batch_rows)
            system->batches[system->batch_count++] = (ls_row_batch){
                visit, end, first, ls_min_u32(system->batch_rows, table->rows - first)};
        system->row_count += table->rows;
    }
}

static void mark_targets(ls_world *world, ls_scheduled *system, const ls_mailbox *mailbox,
                         const uint32_t *visits_by_table) {
    const ls_cached_query *query = &system->rows;
    for (uint32_t i = 0; i < mailbox->grouped.count; i++) {
        const ls_location *at =
            ls_entities_find(&world->store.entities, mailbox->grouped.targets[i]);
        if (!at || !visits_by_table[at->table])
            continue;
        const ls_table *table = world->store.tables[at->table];
        for (uint32_t visit = visits_by_table[at->table] - 1;
             visit < query->visit_count && query->visits[visit].table == table; visit++) {
            const ls_implementer *implementer = query->visits[visit].implementer;
            if (mailbox->implementers && implementer &&
                implementer->layout->id != mailbox->implementers[i])
                continue;
            if (!system->marks[visit])
                system->marks[visit] =
                    ls_arena_take_zeroed(&world->plans, (size_t)ls_divide_up(table->rows, 64) * 8);
            ls_put_bit(system->marks[visit], at->row, true);
        }
    }
}

// Returns whether any event was delivered.
static bool mark_receivers(ls_world *world, ls_scheduled *system) {
    const ls_cached_query *query = &system->rows;
    uint32_t *visits_by_table = NULL;
    FOR_EACH_EXTRA(extra, system) {
        if (extra->term->kind != LS_TERM_RECEIVE || !world->mailboxes[extra->layout->id].all.count)
            continue;
        if (!visits_by_table) {
            system->marks =
                ls_arena_take_zeroed(&world->plans, query->visit_count * sizeof *system->marks);
            visits_by_table =
                ls_arena_take_zeroed(&world->plans, world->store.table_count * sizeof(uint32_t));
            for (uint32_t visit = query->visit_count; visit--;)
                visits_by_table[query->visits[visit].table->number] = visit + 1;
        }
        mark_targets(world, system, &world->mailboxes[extra->layout->id], visits_by_table);
    }
    return visits_by_table != NULL;
}

// The pointer that the system gets for a singleton or an event term, or NULL for other terms.
static void *value_of(ls_world *world, const ls_extra *extra) {
    switch (extra->term->kind) {
    case LS_TERM_READ_SINGLETON:
        return (void *)ls_read_singleton(world, extra->layout);
    case LS_TERM_WRITE_SINGLETON:
        return ls_store_open_singleton(&world->store, extra->layout);
    case LS_TERM_RECEIVE:
        return &world->mailboxes[extra->layout->id].all;
    default:
        return NULL;
    }
}

// Whether a batch is one call of the body, with all its rows and the visit's own `data`.
static bool is_plain(const ls_scheduled *system, const ls_visit *visit) {
    return !(visit->masked | system->receives | system->reduces);
}

// Binds the extra terms. A plain visit writes every row, so its blocks are marked here in one pass.
static void prepare_visits(ls_world *world, ls_scheduled *system) {
    const ls_cached_query *query = &system->rows;
    for (uint32_t number = 0; number < query->visit_count; number++) {
        const ls_visit *visit = &query->visits[number];
        ls_table *table = visit->table;
        if (!table->rows)
            continue;
        void **data = ls_cached_query_data(query, number);
        if (query->filter.writes) {
            table->block_hashes.changed = true;
            if (is_plain(system, visit))
                ls_visit_touch(&query->filter, visit, data, 0, table->rows);
        }
        FOR_EACH_EXTRA(extra, system) {
            data[extra->position] = extra->term->kind == LS_TERM_SWEPT
                                        ? ls_sweeper_columns(extra->source, table, &world->plans)
                                        : value_of(world, extra);
        }
    }
}

bool ls_system_prepare(ls_world *world, ls_scheduled *system, uint32_t *batch_count) {
    *batch_count = 1;
    if (system->system->form == LS_FORM_ROWS) {
        ls_system_cut_batches(world, system);
        *batch_count = system->receives && !mark_receivers(world, system) ? 0 : system->batch_count;
        if (*batch_count)
            prepare_visits(world, system);
    }
    FOR_EACH_EXTRA(extra, system) {
        if (extra->term->kind != LS_TERM_REDUCE)
            continue;
        extra->partials =
            ls_budget_take(&world->budget, (uint64_t)*batch_count * ls_reduce_stride(extra));
        if (!extra->partials)
            return false;
    }
    return true;
}

static void start_partials(const ls_scheduled *system, uint32_t batch) {
    FOR_EACH_EXTRA(extra, system) {
        if (extra->term->kind == LS_TERM_REDUCE)
            memcpy(extra->partials + batch * ls_reduce_stride(extra), extra->identity,
                   extra->layout->native_size);
    }
}

static void bind_partials(const ls_scheduled *system, uint32_t batch, void **data) {
    FOR_EACH_EXTRA(extra, system) {
        if (extra->term->kind == LS_TERM_REDUCE)
            data[extra->position] = extra->partials + batch * ls_reduce_stride(extra);
    }
}

// What the batches of one system share while one worker runs them.
typedef struct batch_runner {
    ls_world *world;
    const ls_scheduled *system;
    ls_call *call;
    ls_run_function *body;
} batch_runner;

LS_INLINE void run_body(const batch_runner *runner, const ls_batch *batch) {
    runner->call->cx.batch = batch;
    ls_before_game_code(runner->world);
    runner->body(&runner->call->cx, batch);
}

static void run_task(const batch_runner *runner) {
    void *data[LS_MAX_TERMS] = {0};
    FOR_EACH_EXTRA(extra, runner->system) {
        data[extra->position] = value_of(runner->world, extra);
    }
    start_partials(runner->system, 0);
    bind_partials(runner->system, 0, data);
    run_body(runner, &(ls_batch){.data = data});
}

static void validate_rows(ls_call *call, const ls_visit *visit, uint32_t first, uint32_t count) {
    const ls_filter *filter = &call->owner->rows.filter;
    for (const ls_row_term *term = filter->terms; term < filter->terms + filter->count; term++)
        if (term->kind == LS_TERM_WRITE)
            ls_call_validate_columns(call, &(ls_written){NULL, visit->table,
                                                         ls_visit_columns(filter, visit, term),
                                                         first, count});
}

void ls_system_wrote(ls_call *call, const ls_visit *visit, void *const *data, uint32_t first,
                     uint32_t count) {
    ls_visit_touch(&call->owner->rows.filter, visit, data, first, count);
    if (ls_needs_validation(visit->table->content))
        validate_rows(call, visit, first, count);
}

__attribute__((noinline)) static void run_visit_by_runs(const batch_runner *runner, uint32_t number,
                                                        uint32_t batch_number) {
    const ls_scheduled *system = runner->system;
    const ls_cached_query *query = &system->rows;
    const ls_visit *visit = &query->visits[number];
    const uint64_t *marks = system->receives ? system->marks[number] : NULL;
    if (system->receives && !marks)
        return;
    void *own_data[LS_MAX_TERMS], **data = ls_cached_query_data(query, number);
    if (system->reduces) {
        data = memcpy(own_data, data, query->term_count * sizeof *data);
        bind_partials(system, batch_number, data);
    }
    const ls_row_batch *rows = &system->batches[batch_number];
    uint32_t row = rows->first, end = row + rows->count, first_run = end, reached = 0;
    for (uint32_t count; (count = ls_visit_next_run(&query->filter, visit, marks, &row, end));
         reached = row += count) {
        first_run = ls_min_u32(first_run, row);
        ls_batch batch = ls_visit_batch(visit, data, row, count);
        run_body(runner, &batch);
    }
    if (reached && query->filter.writes)
        ls_system_wrote(runner->call, visit, data, first_run, reached - first_run);
}

LS_INLINE void run_rows(const batch_runner *runner, uint32_t batch_number) {
    const ls_scheduled *system = runner->system;
    const ls_row_batch *rows = &system->batches[batch_number];
    if (system->reduces)
        start_partials(system, batch_number);
    for (uint32_t number = rows->first_visit; number < rows->end_visit; number++) {
        const ls_visit *visit = &system->rows.visits[number];
        if (!is_plain(system, visit)) {
            run_visit_by_runs(runner, number, batch_number);
            continue;
        }
        ls_batch batch = ls_visit_batch(visit, ls_cached_query_data(&system->rows, number),
                                        rows->first, rows->count);
        run_body(runner, &batch);
        if (ls_needs_validation(visit->table->content))
            validate_rows(runner->call, visit, batch.first, batch.count);
    }
}

// Hashes the blocks that a batch wrote while they are still in this core's cache. It skips
// components that a later system will write again.
static void hash_written(const ls_world *world, const ls_scheduled *system,
                         const ls_row_batch *rows) {
    const ls_filter *filter = &system->rows.filter;
    uint32_t first = ls_divide_up(rows->first, LS_BLOCK_ROWS);
    uint32_t end = (rows->first + rows->count) / LS_BLOCK_ROWS;
    for (uint32_t number = rows->first_visit; number < rows->end_visit; number++)
        for (const ls_row_term *term = filter->terms; term < filter->terms + filter->count;
             term++) {
            if (term->kind != LS_TERM_WRITE)
                continue;
            const ls_visit *visit = &system->rows.visits[number];
            ls_column_range columns = ls_visit_columns(filter, visit, term);
            if (world->schedule.last_writers[columns.component->id] == system->place)
                ls_refresh_block_hashes(visit->table, first, end, columns.first, columns.count,
                                        NULL);
        }
}

static bool hashes_at_once(const ls_world *world, const ls_scheduled *system) {
    return system->system->form == LS_FORM_ROWS && system->rows.filter.writes &&
           !world->tuning.hash_on_demand &&
           (system->phase != LS_TICK_PHASE_FIXED ||
            world->substep + 1 == world->schedule.fixed_steps);
}

void ls_system_run_batches(ls_world *world, ls_scheduled *system, uint32_t first, uint32_t count,
                           uint32_t worker) {
    if (!count)
        return;
    const bool has_rows = system->system->form == LS_FORM_ROWS;
    // No row may move between cutting the batches and running them.
    LS_DEBUG_ASSERT(!has_rows || (first + count <= system->batch_count &&
                                  system->batches_version == world->store.version));
    ls_call *call = ls_call_open(world, system, worker, first);
    const batch_runner runner = {world, system, call,
                                 system->system->run[ls_system_simd(world, system)]};
    const bool hashes = hashes_at_once(world, system);
    const uint64_t random_key = call->cx.random_key;
    uint64_t key = call->key;
    call->worker->batches += count;
    for (uint32_t batch = first; batch < first + count; batch++) {
        uint64_t begin = ls_span_begin(world);
        ls_call_start(call, key++, random_key);
        if (has_rows)
            run_rows(&runner, batch);
        else
            run_task(&runner);
        ls_call_end_batch(call);
        ls_span_end(world, system->name, worker, begin);
        if (hashes && system->batches[batch].count >= LS_BLOCK_ROWS) {
            begin = ls_span_begin(world);
            hash_written(world, system, &system->batches[batch]);
            ls_span_end(world, "hash", worker, begin);
        }
    }
    ls_call_close(call);
}

void ls_system_finish(ls_world *world, ls_scheduled *system, uint32_t batch_count) {
    FOR_EACH_EXTRA(extra, system) {
        uint32_t kind = extra->term->kind;
        if (kind == LS_TERM_REDUCE)
            ls_reduce_partials(extra, batch_count,
                               ls_store_open_singleton(&world->store, extra->layout));
        else if (kind != LS_TERM_WRITE_SINGLETON)
            continue;
        const ls_singleton *written = &world->store.singletons[extra->layout->id];
        ls_error error;
        if (written->exists && !ls_validate_value(extra->layout, written->value, NULL, &error)) {
            ls_call *call = ls_call_open(world, system, 0, batch_count);
            ls_call_fail(call, "%s", error.message);
            ls_call_close(call);
        }
    }
}
