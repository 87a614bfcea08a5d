// Builds the schedule once, when a world is created. The systems are put in serial order, by tick
// phase and then as the game lists them, and each one's terms say which types it reads and writes.
// Two systems conflict if one writes what the other accesses. A system's wave is one more than the
// highest wave of the earlier systems in its phase that it conflicts with. So the systems of one
// wave can run at once, and running the waves in turn gives the result of the serial order.
#include "sim/schedule.h"

#include "base/hash.h"
#include "base/memory.h"
#include "sim/jobs.h"
#include "sim/predicted.h"
#include "sim/spatial.h"

// A sweep is in the group of its index.
static int64_t declared_group(const ls_system *system, bool follow) {
    for (uint32_t i = 0; i < system->term_count; i++) {
        const ls_term *term = &system->terms[i];
        if (term->kind == LS_TERM_GROUP)
            return term->first;
        if (term->kind == LS_TERM_SWEEP && term->subject && follow)
            return declared_group(term->subject, false);
    }
    return LS_SIMULATION;
}

// The schema has checked the names and the number of the systems.
static bool check_groups(const ls_game *game, uint32_t *count, ls_error *error) {
    for (*count = 0; game->systems && game->systems[*count]; ++*count) {
        const ls_system *system = game->systems[*count];
        int64_t group = declared_group(system, true);
        if (group < LS_INITIALIZATION || group > LS_PRESENTATION)
            return LS_FAIL(error, LS_ERROR_GAME, "system `%s`: its `group` is not one of the four",
                           system->name);
    }
    return true;
}

static void enter(ls_schedule *schedule, uint32_t place, const char *name,
                  const ls_schema *schema) {
    ls_scheduled *entry = &schedule->systems[place];
    entry->name = name;
    entry->name_hash = ls_hash(name, strlen(name));
    entry->place = place;
    entry->batch_rows = LS_DEFAULT_BATCH_ROWS;
    entry->access = ls_allocate(schema->type_count, sizeof *entry->access);
}

static void put_in_serial_order(ls_schedule *schedule, const ls_game *game,
                                const ls_schema *schema) {
    static const ls_point ends[] = {LS_END_INITIALIZATION, LS_END_SIMULATION, LS_END_FIXED_STEP,
                                    LS_END_SIMULATION, LS_END_SIMULATION};
    uint32_t place = 0;
    for (ls_tick_phase wanted = 0; wanted < LS_TICK_PHASE_COUNT; wanted++) {
        bool fixed_seen = false;
        for (uint32_t i = 0; i < schedule->count; i++) {
            ls_group group = (ls_group)declared_group(game->systems[i], true);
            fixed_seen |= group == LS_FIXED_STEP;
            const ls_tick_phase phases[] = {LS_TICK_PHASE_INITIALIZATION,
                                            fixed_seen ? LS_TICK_PHASE_AFTER_FIXED
                                                       : LS_TICK_PHASE_BEFORE_FIXED,
                                            LS_TICK_PHASE_FIXED, LS_TICK_PHASE_PRESENTATION};
            if (phases[group] != wanted)
                continue;
            ls_scheduled *entry = &schedule->systems[place];
            enter(schedule, place++, game->systems[i]->name, schema);
            entry->system = game->systems[i];
            entry->group = group;
            entry->phase = wanted;
            entry->playback = ends[wanted];
            entry->read_only = group == LS_PRESENTATION;
        }
        schedule->phase_starts[wanted + 1] = place;
    }
    LS_ASSERT(place == schedule->count); // Each system is in exactly one phase.
}

static void enter_hooks(ls_schedule *schedule, const ls_schema *schema) {
    static const char *const names[LS_HOOKS] = {"start", "join", "leave", "link", "finish"};
    for (ls_hook hook = 0; hook < LS_HOOKS; hook++) {
        enter(schedule, schedule->count + hook, names[hook], schema);
        ls_scheduled *entry = ls_schedule_hook(schedule, hook);
        entry->playback = LS_BEGIN_INITIALIZATION;
        entry->read_only = hook == LS_HOOK_FINISH;
        for (uint32_t id = 0; id < schema->type_count; id++)
            entry->access[id] =
                LS_LOOKS_UP | LS_READS_SINGLETON |
                (entry->read_only ? 0 : LS_MODIFIES | LS_WRITES_SINGLETON | LS_SENDS);
    }
}

const char *ls_conflict(const ls_scheduled *earlier, const ls_scheduled *later,
                        const ls_schema *schema) {
    // Sends commute, because events are sorted when they are delivered.
    enum { WRITES = LS_WRITES_ROWS | LS_MODIFIES | LS_WRITES_SINGLETON | LS_REDUCES | LS_DELIVERS };
    for (uint32_t i = 0; i < earlier->touched_count; i++) {
        unsigned first = earlier->access[earlier->touched[i]];
        unsigned second = later->access[earlier->touched[i]];
        if (second && (first | second) & WRITES)
            return schema->types[earlier->touched[i]].name;
    }
    for (uint32_t i = 0; i < later->extra_count; i++)
        if (later->extras[i].source == earlier)
            return earlier->name;
    return earlier->exclusive ? earlier->name : later->exclusive ? later->name : NULL;
}

static void assign_waves(ls_schedule *schedule, ls_tick_phase phase, const ls_schema *schema) {
    uint32_t first = schedule->phase_starts[phase], end = schedule->phase_starts[phase + 1];
    for (uint32_t place = first; place < end; place++) {
        ls_scheduled *system = &schedule->systems[place];
        for (const ls_scheduled *earlier = &schedule->systems[first]; earlier < system; earlier++)
            if (earlier->wave >= system->wave && ls_conflict(earlier, system, schema))
                system->wave = earlier->wave + 1;
        // Presentation systems have effects that the embedder sees, so they run in serial order.
        if (phase == LS_TICK_PHASE_PRESENTATION)
            system->wave = place - first;
        uint32_t at = place;
        for (; at > first && schedule->by_wave[at - 1]->wave > system->wave; at--)
            schedule->by_wave[at] = schedule->by_wave[at - 1];
        schedule->by_wave[at] = system;
    }
    // A parallel run equals the serial run only if systems that conflict keep their serial order.
    for (uint32_t later = first; later < end; later++)
        for (uint32_t earlier = first; earlier < later; earlier++)
            LS_DEBUG_ASSERT(
                schedule->systems[earlier].wave < schedule->systems[later].wave ||
                !ls_conflict(&schedule->systems[earlier], &schedule->systems[later], schema));
}

static bool note_access(ls_schedule *schedule, ls_scheduled *system, const ls_schema *schema,
                        ls_error *error) {
    for (uint32_t i = 0; i < system->touched_count; i++) {
        const ls_layout *layout = &schema->types[system->touched[i]];
        unsigned access = system->access[layout->id];
        if (access & (LS_WRITES_ROWS | LS_MODIFIES))
            schedule->last_writers[layout->id] = system->place;
        if (access & LS_SENDS && layout->role != LS_ROLE_NOTICE && !schedule->received[layout->id])
            return LS_FAIL(error, LS_ERROR_GAME,
                           "system `%s`: it sends `%s`, which no system receives", system->name,
                           layout->name);
    }
    for (uint32_t number = 0; system->job && number < schema->job_count; number++)
        if (!strcmp(schema->jobs[number], system->name)) {
            schedule->jobs[number] = system;
            system->job->number = (uint16_t)number;
            schedule->job_scratch_bytes =
                ls_max_u32(schedule->job_scratch_bytes, system->system->job->scratch_bytes);
        }
    return true;
}

bool ls_schedule_init(ls_schedule *schedule, const ls_game *game, ls_types *types,
                      ls_error *error) {
    const ls_schema *schema = types->schema;
    uint32_t count;
    if (!check_groups(game, &count, error))
        return false;
    schedule->count = count;
    schedule->fixed_steps = ls_max_u32(game->fixed_steps, 1);
    schedule->systems = ls_allocate(count + LS_HOOKS, sizeof *schedule->systems);
    schedule->by_wave = ls_allocate(count, sizeof(ls_scheduled *));
    schedule->jobs = ls_allocate(schema->job_count, sizeof(ls_scheduled *));
    schedule->last_writers = ls_allocate(schema->type_count, sizeof *schedule->last_writers);
    schedule->received = ls_allocate(schema->type_count, sizeof *schedule->received);
    put_in_serial_order(schedule, game, schema);
    enter_hooks(schedule, schema);
    for (ls_scheduled *system = schedule->systems; system < schedule->systems + count; system++)
        if (!ls_read_terms(system, schedule, types, error)) {
            if (error)
                error->status = LS_ERROR_GAME;
            return LS_FAIL_WITHIN(error, "system `%s`", system->name);
        }
    for (uint32_t place = 0; place < count; place++)
        if (!note_access(schedule, &schedule->systems[place], schema, error))
            return false;
    for (ls_tick_phase phase = 0; phase < LS_TICK_PHASE_COUNT; phase++)
        assign_waves(schedule, phase, schema);
    return ls_schedule_plan_prediction(schedule, types, error);
}

static void free_system(ls_scheduled *system) {
    for (ls_extra *extra = system->extras; extra && extra < system->extras + system->extra_count;
         extra++) {
        if (extra->condition)
            ls_cached_query_free(extra->condition);
        ls_free(extra->condition);
        ls_free(extra->identity);
    }
    ls_indexer_free(system->indexer);
    ls_sweeper_free(system->sweeper);
    ls_job_free(system->job);
    ls_cached_query_free(&system->rows);
    ls_free(system->extras);
    ls_free(system->access);
    ls_free(system->touched);
    ls_free(system->batches);
}

void ls_schedule_free(ls_schedule *schedule) {
    for (uint32_t place = 0; schedule->systems && place < schedule->count + LS_HOOKS; place++)
        free_system(&schedule->systems[place]);
    ls_free(schedule->systems);
    ls_free(schedule->by_wave);
    ls_free(schedule->jobs);
    ls_free(schedule->last_writers);
    ls_free(schedule->received);
    ls_free(schedule->predicted_types);
}
