// Creating, tuning and destroying a world, and its simple accessors.
#include "base/cpu.h"
#include "base/memory.h"
#include "base/module_abi.h"
#include "base/sized.h"
#include "data_file/load.h"
#include "schema/json.h"
#include "sim/call.h"
#include "sim/declarations.h"
#include "sim/job_run.h"
#include "sim/predicted.h"
#include "sim/public_seed.h"

static ls_worker *create_worker(ls_world *world) {
    uint32_t count = (world->schedule.count + LS_HOOKS) * 2;
    ls_worker *worker = ls_allocate_aligned(sizeof *worker);
    *worker = (ls_worker){.calls = ls_allocate_aligned(count * sizeof(ls_call)),
                          .job_scratch = ls_allocate_aligned(world->schedule.job_scratch_bytes)};
    for (uint32_t i = 0; i < count; i++) {
        ls_scheduled *owner = &world->schedule.systems[i / 2];
        bool presents = owner->system && owner->group == LS_PRESENTATION;
        worker->calls[i] =
            (ls_call){.cx = {.api = &ls_engine_api, .user = presents ? world->user : NULL},
                      .shortcut.kind = LS_NO_SHORTCUT,
                      .world = world,
                      .owner = owner,
                      .worker = worker};
    }
    return worker;
}

static void destroy_worker(ls_worker *worker) {
    ls_buffer_free(&worker->log);
    ls_free_aligned(worker->calls);
    ls_free_aligned(worker->job_scratch);
    ls_free_aligned(worker);
}

bool ls_world_tune(ls_world *world, const ls_tuning *given, ls_error *error) {
    ls_require_own_release(world);
    ls_tuning tuning = ls_tuning_defaults();
    ls_executor executor = {.workers = 1};
    if (!ls_expect_idle(world, error) ||
        !ls_take_sized(&tuning, sizeof tuning, given, "ls_tuning", error) ||
        !ls_take_sized(&executor, sizeof executor, tuning.executor, "ls_executor", error))
        return false;
    if (executor.workers < 1 || executor.workers > LS_MAX_WORKERS ||
        (tuning.executor && !executor.run))
        return LS_FAIL(error, LS_ERROR_INVALID, "an executor needs `run` and 1 to %d workers",
                       LS_MAX_WORKERS);
    if ((unsigned)tuning.max_simd >= LS_SIMD_LEVELS)
        return LS_FAIL(error, LS_ERROR_INVALID, "max_simd is not an ls_simd");
    world->tuning = tuning;
    world->executor = executor;
    ls_simd available = ls_simd_available();
    world->simd = tuning.max_simd < available ? tuning.max_simd : available;
    for (; world->worker_count < executor.workers; world->worker_count++)
        world->workers[world->worker_count] = create_worker(world);
    return true;
}

static bool read_settings_json(const ls_layout *layout, const char *text, uint8_t *packed,
                               ls_error *error) {
    json_error_t problem;
    json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    bool ok = json ? ls_json_read_value(layout, json, LS_CHECK_RANGES, packed, error)
                   : LS_FAIL(error, LS_ERROR_INVALID, "line %d, column %d: %s", problem.line,
                             problem.column, problem.text);
    json_decref(json);
    return ok;
}

static bool take_settings(ls_world *world, const ls_world_options *options, ls_error *error) {
    const ls_layout *layout = world->schema->settings;
    ls_value given = options->settings;
    if (!given.type && !given.data && !options->settings_json)
        return true;
    if (!layout)
        return LS_FAIL(error, LS_ERROR_INVALID, "the game declares no settings");
    const ls_layout *named =
        given.type || given.data ? ls_schema_match(world->schema, given.type, error) : layout;
    if (!named || !ls_expect_role(named, LS_ROLE_SETTINGS, error))
        return LS_FAIL_WITHIN(error, "settings");
    world->scratch.size = 0;
    uint8_t *packed = ls_buffer_extend(&world->scratch, layout->size);
    const void *native = given.data ? given.data : layout->native_defaults;
    ls_value_pack(layout, native, packed);
    if (!ls_value_packs_whole(layout, native, error) ||
        (options->settings_json &&
         !read_settings_json(layout, options->settings_json, packed, error)) ||
        !ls_value_check(layout, packed, LS_CHECK_RANGES, error))
        return LS_FAIL_WITHIN(error, "settings");
    ls_value_unpack(layout, packed, ls_store_open_singleton(&world->store, layout));
    return true;
}

static bool take_data(ls_world *world, const ls_data *given, ls_error *error) {
    if (given && !ls_data_suits(given, world->schema, error))
        return false;
    if (!world->schema->has_data || (world->is_view && !given))
        return true;
    world->data = given ? ls_data_retain(given)
                        : ls_data_from_files(world->game, world->schema, NULL, 0, NULL, error);
    return world->data != NULL;
}

static bool check_options(const ls_world_options *options, ls_error *error) {
    if ((unsigned)options->policy > LS_POLICY_BEST_EFFORT)
        return LS_FAIL(error, LS_ERROR_INVALID, "the policy is not an ls_policy");
    if (options->max_entities < 1 || options->max_entities > LS_MAX_ENTITIES)
        return LS_FAIL(error, LS_ERROR_INVALID, "max_entities must be from 1 to %u",
                       LS_MAX_ENTITIES);
    if (options->max_tick_megabytes < 1 || options->max_tick_megabytes > LS_MAX_TICK_MEGABYTES)
        return LS_FAIL(error, LS_ERROR_INVALID, "max_tick_megabytes must be from 1 to %d",
                       LS_MAX_TICK_MEGABYTES);
    return true;
}

static bool set_up(ls_world *world, const ls_world_options *options, ls_error *error) {
    const ls_schema *schema = world->schema;
    world->user = options->user;
    world->seed = options->seed;
    if (!world->is_view)
        world->public_seed = ls_public_seed_of(world->seed);
    world->policy = options->policy;
    uint64_t megabytes = ls_game_widened(world->game).max_tick_megabytes;
    if (megabytes > LS_MAX_TICK_MEGABYTES)
        return LS_FAIL(error, LS_ERROR_GAME, "the game's max_tick_megabytes may be %d at most",
                       LS_MAX_TICK_MEGABYTES);
    if (!megabytes)
        megabytes = options->max_tick_megabytes;
    world->budget.limit = (size_t)ls_min_u64(megabytes << 20, SIZE_MAX / 4 + 1);
    world->mailboxes = ls_allocate(schema->type_count, sizeof *world->mailboxes);
    world->frame_cache.singletons =
        ls_allocate(schema->type_count, sizeof *world->frame_cache.singletons);
    ls_seats_init(&world->seats, schema);
    if (!ls_check_declarations(world->game, schema, error) ||
        !take_data(world, options->data, error) ||
        !ls_store_init(&world->store, schema, options->max_entities, error) ||
        !ls_schedule_init(&world->schedule, world->game, &world->store.types, error) ||
        !ls_world_tune(world, options->tuning, error))
        return false;
    for (uint32_t i = 0; i < world->schedule.count; i++)
        if (world->schedule.systems[i].job)
            world->schedule.systems[i].job->world = world;
    if (world->is_view)
        return true;
    if (options->snapshot)
        return ls_world_restore(world, options->snapshot, options->snapshot_size, error);
    return take_settings(world, options, error) && ls_start_match(world, error);
}

ls_world *ls_world_create_from(const ls_game *game, const ls_world_options *given,
                               const ls_view_source *source, ls_error *error) {
    ls_world_options options = ls_world_defaults();
    if (!ls_take_sized(&options, sizeof options, given, "ls_world_options", error) ||
        !check_options(&options, error))
        return NULL;
    ls_schema *schema = ls_schema_create(game, error);
    if (!schema)
        return NULL;
    ls_world *world = LS_NEW(ls_world);
    memcpy(world->stamp, LS_WORLD_STAMP, sizeof LS_WORLD_STAMP);
    world->game = game;
    world->schema = schema;
    if (source) {
        world->is_view = true;
        world->viewer = source->player;
        world->public_seed = source->public_seed;
        options.data = source->data;
        options.policy = LS_POLICY_DETERMINISTIC;
    }
    pthread_mutex_init(&world->fault.lock, NULL);
    if (set_up(world, &options, error))
        return world;
    ls_world_destroy(world);
    return NULL;
}

ls_world *ls_world_create(const ls_game *game, const ls_world_options *given, ls_error *error) {
    return ls_world_create_from(game, given, NULL, error);
}

void ls_world_destroy(ls_world *world) {
    if (!world)
        return;
    ls_require_own_release(world);
    ls_free_cached_queries(world);
    ls_schedule_free(&world->schedule);
    ls_data_release(world->data);
    ls_store_free(&world->store);
    ls_seats_free(&world->seats);
    for (uint32_t i = 0; i < world->worker_count; i++)
        destroy_worker(world->workers[i]);
    ls_arena_free(&world->budget.arena);
    ls_arena_free(&world->plans);
    ls_arena_free(&world->parsed);
    ls_buffer_free(&world->pending);
    ls_buffer_free(&world->scratch);
    ls_buffer_free(&world->digests);
    ls_free(world->mailboxes);
    ls_free(world->table_facts);
    ls_free(world->frame_cache.tables);
    ls_free(world->frame_cache.components);
    ls_free(world->frame_cache.singletons);
    pthread_mutex_destroy(&world->fault.lock);
    ls_schema_destroy(world->schema);
    ls_free(world);
}

uint64_t ls_world_tick(const ls_world *world) {
    ls_require_own_release(world);
    return world->tick;
}
uint64_t ls_world_seed(const ls_world *world) {
    ls_require_own_release(world);
    return world->seed;
}
ls_policy ls_world_policy(const ls_world *world) {
    ls_require_own_release(world);
    return world->policy;
}
const ls_game *ls_world_game(const ls_world *world) { return world->game; }
const ls_schema *ls_world_schema(const ls_world *world) {
    ls_require_own_release(world);
    return world->schema;
}
bool ls_world_ended(const ls_world *world) {
    ls_require_own_release(world);
    return world->store.ended;
}
const ls_data *ls_world_data(const ls_world *world) {
    ls_require_own_release(world);
    return world->data;
}

const ls_value *ls_world_notices(const ls_world *world, uint32_t *count) {
    ls_require_own_release(world);
    *count = world->notice_count;
    return world->notices;
}

void ls_world_read_stats(const ls_world *world, ls_world_stats *stats) {
    ls_require_own_release(world);
    ls_world_stats totals = world->stats;
    totals.simd = world->simd;
    for (uint32_t i = 0; i < world->worker_count; i++) {
        totals.workers_used += world->workers[i]->batches != 0;
        totals.batches += world->workers[i]->batches;
    }
    ls_give_sized(stats, &totals, sizeof totals);
}

void ls_world_profile(ls_world *world, const ls_profiler *profiler) {
    ls_require_own_release(world);
    world->profiler = (ls_profiler){0};
    if (profiler)
        memcpy(&world->profiler, profiler, ls_min_size(profiler->struct_size, sizeof *profiler));
    if (!world->profiler.now_ns)
        world->profiler.span = NULL;
}

void ls_world_probe(ls_world *world, const ls_probe *probe) {
    world->probe = probe ? *probe : (ls_probe){0};
}

bool ls_world_schedule_entry(const ls_world *world, uint32_t place, ls_schedule_entry *entry) {
    static const ls_point points_before[LS_TICK_PHASE_COUNT] = {
        LS_BEGIN_INITIALIZATION, LS_BEGIN_SIMULATION, LS_BEGIN_FIXED_STEP, LS_END_FIXED_STEP,
        LS_END_SIMULATION};
    if (place >= world->schedule.count)
        return false;
    const ls_scheduled *system = &world->schedule.systems[place];
    *entry = (ls_schedule_entry){.system = system->system,
                                 .group = system->group,
                                 .point_before = points_before[system->phase],
                                 .playback = system->playback,
                                 .wave = system->wave,
                                 .predicted = system->predicted,
                                 .sequential =
                                     system->sequential || system->system->form == LS_FORM_TASK};
    return true;
}

uint64_t ls_world_public_seed(const ls_world *world) { return world->public_seed; }
bool ls_world_has_predicted_systems(const ls_world *world) { return world->schedule.predicts; }
bool ls_world_predicts_type(const ls_world *world, uint16_t type) {
    return world->schedule.predicted_types[type];
}

bool ls_world_predicts(const ls_world *world, ls_entity entity, uint16_t type) {
    const ls_location *at = ls_entities_find(&world->store.entities, entity);
    ls_table *table = at ? world->store.tables[at->table] : NULL;
    if (!table || !ls_world_predicts_type(world, type) || !ls_table_find_component(table, type))
        return false;
    for (uint32_t place = 0; place < world->schedule.count; place++) {
        const ls_scheduled *system = &world->schedule.systems[place];
        unsigned access = system->predicted ? system->access[type] : 0;
        ls_visit visit;
        if (access & LS_MODIFIES ||
            (access & LS_WRITES_ROWS &&
             ls_filter_next_visit(&system->rows.filter, table, &(uint32_t){0}, &visit)))
            return true;
    }
    return false;
}

void ls_world_write_caveats(const ls_world *world, uint32_t place, ls_buffer *out) {
    ls_write_caveats(&world->schedule, &world->schedule.systems[place], &world->store.types, out);
}

const char *ls_world_conflict(const ls_world *world, uint32_t place, uint32_t other_place) {
    uint32_t earlier = ls_min_u32(place, other_place), later = ls_max_u32(place, other_place);
    if (earlier == later || later >= world->schedule.count)
        return NULL;
    return ls_conflict(&world->schedule.systems[earlier], &world->schedule.systems[later],
                       world->schema);
}
