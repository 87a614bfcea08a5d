// Under the best-effort policy, a job's run may continue on background threads after its tick. The
// items that it was given are kept as pending state, so a restored world can start it again. When
// it finishes depends on timing, so the decision to merge or drop it is recorded as an input.
#include "schema/pending.h"
#include "sim/jobs.h"
#include <inttypes.h>

static const ls_executor *background(const ls_world *world) {
    return world->tuning.executor && world->executor.start ? &world->executor : NULL;
}

void ls_job_launch(ls_world *world, ls_job_run *run) {
    ls_job_state *state = run->state;
    if (world->disposable) { // No input will ever merge it.
        ls_job_run_release(run);
        return;
    }
    ls_pending_write(&run->record,
                     &(ls_pending){.kind = LS_PENDING_JOB,
                                   .queue = state->number,
                                   .type = LS_NO_TYPE,
                                   .entity = run->start_tick,
                                   .value_count = run->item_count + (state->shared != NULL)});
    if (state->shared)
        ls_pending_write_value(&run->record, state->shared, run->shared.data);
    for (size_t i = 0; i < run->item_count; i++)
        ls_pending_write_value(&run->record, state->item,
                               run->items.data + i * state->item->native_size);
    ls_job_run **ref = &state->in_flight;
    while (*ref)
        ref = &(*ref)->next;
    *ref = run;
    if (background(world))
        ls_job_run_hand_over(run, background(world));
}

static ls_job_run *find_run(const ls_world *world, const ls_input *decision) {
    ls_job_run *run = world->schedule.jobs[decision->subject]->job->in_flight;
    while (run && run->start_tick != decision->number)
        run = run->next;
    return run;
}

// Whether one of the first `count` inputs decides this run.
static bool is_decided(const ls_inputs *inputs, uint32_t count, uint16_t job, uint64_t start_tick) {
    for (uint32_t i = 0; i < count; i++) {
        ls_input input = ls_inputs_at(inputs, i);
        if (ls_input_decides_job(input.kind) && input.subject == job && input.number == start_tick)
            return true;
    }
    return false;
}

bool ls_job_check_decision(const ls_world *world, const ls_inputs *inputs, uint32_t index,
                           ls_error *error) {
    ls_input decision = ls_inputs_at(inputs, index);
    if (decision.subject >= world->schema->job_count)
        return LS_FAIL(error, LS_ERROR_INVALID, "the game has no job %u", decision.subject);
    if (!find_run(world, &decision) || is_decided(inputs, index, decision.subject, decision.number))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "job `%s` has no run from tick %" PRIu64 " left to merge or drop",
                       world->schema->jobs[decision.subject], decision.number);
    return true;
}

void ls_job_decide(ls_world *world, const ls_input *decision) {
    find_run(world, decision)->decision = decision->kind == LS_INPUT_JOB_MERGE ? LS_MERGE : LS_DROP;
}

static ls_policy next_policy(const ls_world *world, const ls_inputs *inputs) {
    ls_policy policy = world->policy;
    for (uint32_t i = 0, count = ls_inputs_count(inputs); i < count; i++)
        if (ls_inputs_at(inputs, i).kind == LS_INPUT_POLICY)
            policy = (ls_policy)ls_inputs_at(inputs, i).subject;
    return policy;
}

static bool decide_job(ls_world *world, const ls_scheduled *system, ls_inputs *inputs,
                       ls_error *error) {
    const ls_job_state *state = system->job;
    if (!state->in_flight)
        return true;
    uint64_t last_done = 0;
    for (ls_job_run *run = state->in_flight; run; run = run->next) {
        if (!background(world))
            ls_job_run_join(run, world, system);
        last_done = ls_job_run_done(run) ? run->start_tick : last_done;
    }
    bool may_stay = next_policy(world, inputs) == LS_POLICY_BEST_EFFORT;
    uint32_t given = ls_inputs_count(inputs);
    for (ls_job_run *run = state->in_flight; run; run = run->next) {
        if (may_stay && run->start_tick > last_done &&
            world->tick + 1 - run->start_tick < state->max_age_ticks) {
            ls_job_run_hand_over(run, background(world));
            continue;
        }
        // One that has finished since the count above must not overtake a run that stays.
        bool merges = run->start_tick <= last_done && ls_job_run_done(run);
        ls_input decision = {.kind = merges ? LS_INPUT_JOB_MERGE : LS_INPUT_JOB_DROP,
                             .subject = state->number,
                             .number = run->start_tick};
        if (!is_decided(inputs, given, decision.subject, decision.number) &&
            !ls_inputs_add(inputs, &decision, error))
            return false;
    }
    return true;
}

bool ls_world_decide_jobs(ls_world *world, ls_inputs *inputs, ls_error *error) {
    ls_require_own_release(world);
    if (!inputs)
        return LS_FAIL(error, LS_ERROR_INVALID, "decisions need a list of inputs to go into");
    bool ok = ls_expect_idle(world, error);
    for (uint32_t number = 0; ok && number < world->schema->job_count; number++)
        ok = decide_job(world, world->schedule.jobs[number], inputs, error);
    return ok;
}

void ls_jobs_write_pending(ls_world *world) {
    for (uint32_t number = 0; number < world->schema->job_count; number++)
        for (const ls_job_run *run = world->schedule.jobs[number]->job->in_flight; run;
             run = run->next)
            ls_write_bytes(&world->pending, run->record.data, run->record.size);
}

// Leaves the reader at the first value of the next job's record.
static bool next_job(ls_reader *reader, const ls_schema *schema, ls_pending *record) {
    const ls_layout *layout;
    while (ls_pending_read(reader, record)) {
        if (record->kind == LS_PENDING_JOB)
            return true;
        for (uint32_t i = 0; i < record->value_count; i++)
            ls_pending_read_value(reader, schema, &layout);
    }
    return false;
}

bool ls_jobs_check_frame(const ls_world *world, const ls_frame *frame, ls_error *error) {
    ls_reader reader = ls_reader_of(frame->pending.data, frame->pending.size);
    for (ls_pending record; next_job(&reader, world->schema, &record);) {
        const ls_scheduled *system = world->schedule.jobs[record.queue];
        const ls_job_state *state = system->job;
        uint32_t first_item = state->shared != NULL;
        bool ok = frame->best_effort && system->phase != LS_TICK_PHASE_FIXED &&
                  record.value_count > first_item && record.entity &&
                  record.entity <= frame->tick &&
                  frame->tick - record.entity < state->max_age_ticks &&
                  (!state->result || (uint64_t)record.value_count * state->result->native_size <=
                                         world->budget.limit);
        for (uint32_t i = 0; ok && i < record.value_count; i++) {
            const ls_layout *layout;
            ls_pending_read_value(&reader, world->schema, &layout);
            ok = layout == (i < first_item ? state->shared : state->item);
        }
        if (!ok)
            return LS_FAIL(error, LS_ERROR_INVALID,
                           "job `%s` cannot have this run from tick %" PRIu64 " in flight",
                           system->name, record.entity);
    }
    return true;
}

void ls_jobs_restart(ls_world *world) {
    for (uint32_t number = 0; number < world->schema->job_count; number++)
        ls_job_run_release_all(world->schedule.jobs[number]->job);
    ls_reader reader = ls_reader_of(world->pending.data, world->pending.size);
    for (ls_pending record; next_job(&reader, world->schema, &record);) {
        ls_job_run *run = ls_job_run_take(world->schedule.jobs[record.queue]->job, record.entity);
        for (uint32_t i = 0; i < record.value_count; i++) {
            const ls_layout *layout;
            const uint8_t *packed = ls_pending_read_value(&reader, world->schema, &layout);
            bool shared = !i && run->state->shared;
            ls_value_unpack(layout, packed,
                            shared ? run->shared.data
                                   : ls_buffer_extend(&run->items, layout->native_size));
            run->item_count += !shared;
        }
        ls_job_run_seal(run);
        ls_job_launch(world, run);
    }
}
