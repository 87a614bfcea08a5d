// One tick. It queues the commands and events that the last tick left pending, applies the inputs,
// and then runs each tick phase, with playback points between them. A phase runs wave by wave on
// the executor, or system by system without one. Whatever is still queued at the end is serialised
// as pending state.
#include "base/tasks.h"
#include "ecs/playback.h"
#include "schema/pending.h"
#include "sim/game_log.h"
#include "sim/jobs.h"
#include "sim/spatial.h"
#include "sim/systems.h"

typedef struct member {
    ls_scheduled *system;
    uint32_t batch_count;
    uint32_t end_task; // The wave's tasks before this are its batches, or those of earlier members.
} member;

typedef struct wave {
    ls_world *world;
    member *members;
} wave;

static void run_wave_task(void *data, uint32_t task, uint32_t worker) {
    const wave *work = data;
    const member *owner = work->members;
    while (task >= owner->end_task)
        owner++;
    ls_system_run_batches(work->world, owner->system, task - (owner->end_task - owner->batch_count),
                          1, worker);
}

// Indexes, sweeps and jobs use the executor by themselves. Returns whether the system has batches.
static bool start_system(ls_world *world, ls_scheduled *system, uint32_t *batch_count) {
    if (world->is_view && !system->predicted) {
        if (system->receives) // Its events are delivered, so that they do not stay pending.
            (void)ls_system_begin(world, system);
        return false;
    }
    bool runs = ls_system_begin(world, system);
    if (system->indexer)
        ls_indexer_run(world, system);
    else if (system->sweeper)
        ls_sweeper_run(world, system);
    else if (system->job)
        ls_job_step(world, system, runs);
    else
        return runs && ls_system_prepare(world, system, batch_count);
    return false;
}

// No two of these systems conflict.
static bool run_wave(ls_world *world, ls_scheduled *const *systems, uint32_t count,
                     member *members) {
    uint32_t member_count = 0, task_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        ls_scheduled *system = systems[i];
        uint32_t batch_count;
        if (!start_system(world, system, &batch_count))
            continue;
        if (system->system->form == LS_FORM_ROWS && !system->sequential &&
            ls_executor_for(world, system->row_count)) {
            task_count += batch_count;
            members[member_count++] = (member){system, batch_count, task_count};
            continue;
        }
        ls_system_run_batches(world, system, 0, batch_count, 0);
        ls_system_finish(world, system, batch_count);
    }
    ls_run_tasks(&world->executor, run_wave_task, &(wave){world, members}, task_count);
    for (uint32_t i = 0; i < member_count; i++)
        ls_system_finish(world, members[i].system, members[i].batch_count);
    return ls_world_tick_ok(world);
}

static bool end_stage(ls_world *world, ls_stage_kind kind, const char *name,
                      const ls_system *system) {
    if (!ls_world_tick_ok(world))
        return false;
    if (LS_UNLIKELY(world->probe.after_stage)) {
        ls_write_pending(world);
        world->probe.after_stage(world->probe.data, world,
                                 &(ls_stage){kind, name, world->substep, system});
    }
    return true;
}

static bool run_phase(ls_world *world, ls_tick_phase phase) {
    const ls_schedule *schedule = &world->schedule;
    uint32_t first = schedule->phase_starts[phase], end = schedule->phase_starts[phase + 1];
    if (first == end)
        return true;
    member members[LS_MAX_SYSTEMS];
    if (world->probe.after_stage || !ls_executor_for(world, UINT32_MAX)) {
        for (ls_scheduled *system = schedule->systems + first; system < schedule->systems + end;
             system++)
            if (!run_wave(world, &system, 1, members) ||
                !end_stage(world, LS_STAGE_SYSTEM, system->name, system->system))
                return false;
        return true;
    }
    for (uint32_t next; first < end; first = next) {
        uint32_t number = schedule->by_wave[first]->wave;
        for (next = first + 1; next < end && schedule->by_wave[next]->wave == number;)
            next++;
        if (!run_wave(world, schedule->by_wave + first, next - first, members))
            return false;
    }
    return true;
}

static void play_queue(ls_world *world, ls_point point) {
    ls_queue *queue = &world->commands[point];
    if (!atomic_load_explicit(&queue->head, memory_order_relaxed))
        return;
    uint64_t begin = ls_span_begin(world);
    ls_error error;
    if (!ls_play(&world->store, ls_queue_sorted(queue), &world->budget, &world->stats.commands,
                 &error))
        ls_world_fail(world, 0, error.status, ls_point_name(point), error.message);
    atomic_store_explicit(&queue->head, NULL, memory_order_relaxed);
    ls_span_end(world, "playback", 0, begin);
}

static bool play(ls_world *world, ls_point point) {
    play_queue(world, point);
    ls_seats_take_removals(&world->seats);
    return end_stage(world, LS_STAGE_PLAYBACK, ls_point_name(point), NULL);
}

static bool run_fixed_steps(ls_world *world) {
    for (; world->substep < world->schedule.fixed_steps; world->substep++) {
        world->round++;
        if (!play(world, LS_BEGIN_FIXED_STEP) || !run_phase(world, LS_TICK_PHASE_FIXED) ||
            !play(world, LS_END_FIXED_STEP))
            return false;
    }
    world->substep = 0;
    world->round++;
    return true;
}

// With no array, it only counts them.
static uint32_t list_notices(ls_world *world, ls_value *notices) {
    uint32_t count = 0;
    for (const ls_segment *segment = ls_queue_sorted(&world->events); segment;
         segment = segment->next)
        for (const ls_run *run = segment->runs; run; run = run->next)
            for (uint32_t i = 0; run->layout->role == LS_ROLE_NOTICE && i < run->count;
                 i++, count++)
                if (notices)
                    notices[count] =
                        (ls_value){run->layout->type, ls_run_entry(run, i) + sizeof(ls_entity)};
    return count;
}

static bool end_tick(ls_world *world, bool ok, ls_error *error) {
    ls_flush_game_log(world);
    world->stepping = false;
    world->hash_epoch++;
    world->seats.order_count = 0;
    if (!ok) {
        if (error)
            *error = world->fault.error;
        return false;
    }
    world->notice_count = list_notices(world, NULL);
    if (world->notice_count) {
        world->notices = ls_arena_take(&world->plans, world->notice_count * sizeof(ls_value));
        list_notices(world, world->notices);
    }
    ls_write_pending(world);
    return true;
}

void ls_reset_tick(ls_world *world) {
    ls_arena_reset(&world->budget.arena);
    world->budget.job_bytes = 0;
    world->store.spawns.size = 0;
    ls_arena_reset(&world->plans);
    atomic_store_explicit(&world->budget.refused, false, memory_order_relaxed);
    for (ls_point point = 0; point < LS_POINT_COUNT; point++)
        atomic_store_explicit(&world->commands[point].head, NULL, memory_order_relaxed);
    atomic_store_explicit(&world->events.head, NULL, memory_order_relaxed);
    world->substep = world->round = world->notice_count = 0;
}

bool ls_start_match(ls_world *world, ls_error *error) {
    world->stepping = true;
    if (world->game->start) {
        ls_call *call =
            ls_call_open(world, ls_schedule_hook(&world->schedule, LS_HOOK_START), 0, 0);
        world->game->start(&call->cx);
        ls_call_close(call);
    }
    if (ls_world_tick_ok(world))
        play_queue(world, LS_BEGIN_INITIALIZATION);
    if (!end_tick(world, ls_world_tick_ok(world), error))
        return false;
    // Setting up takes far more than a tick does. Tick 0 has no notices, since no client is there.
    ls_arena_free(&world->budget.arena);
    ls_reset_tick(world);
    return true;
}

bool ls_world_step(ls_world *world, const ls_inputs *inputs, ls_error *error) {
    ls_require_own_release(world);
    if (!ls_world_check_inputs(world, inputs, error))
        return false;
    // Systems must see the same bytes whether or not the world has been hashed or saved since.
    if (world->untidy)
        ls_world_frame(world);
    world->untidy = false;
    ls_reset_tick(world);
    world->stepping = true;
    world->tick++;
    ls_queue_pending(world);
    // The last tick's commands come first, so that the hooks see them and have the last word.
    if (!play(world, LS_BEGIN_INITIALIZATION))
        return end_tick(world, false, error);
    ls_apply_inputs(world, inputs);
    bool ok = end_stage(world, LS_STAGE_INPUTS, "inputs", NULL) &&
              run_phase(world, LS_TICK_PHASE_INITIALIZATION) &&
              play(world, LS_END_INITIALIZATION) && play(world, LS_BEGIN_SIMULATION) &&
              run_phase(world, LS_TICK_PHASE_BEFORE_FIXED) && run_fixed_steps(world) &&
              run_phase(world, LS_TICK_PHASE_AFTER_FIXED) && play(world, LS_END_SIMULATION) &&
              (world->skips_presentation || run_phase(world, LS_TICK_PHASE_PRESENTATION));
    return end_tick(world, ok, error);
}
