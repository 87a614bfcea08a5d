#include "unit/engine/trial.h"

#include "base/memory.h"
#include "sim/inspect.h"

static void run_shuffled(void *data, ls_task_function *task, void *task_data, uint32_t count) {
    shuffler *self = data;
    uint32_t *order = ls_allocate(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = draw(&self->seed, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    self->runs += count > 1;
    for (uint32_t i = 0; i < count; i++)
        task(task_data, order[i], draw(&self->seed, self->executor.workers));
    free(order);
}

const ls_executor *start_shuffler(shuffler *self, uint32_t workers, uint64_t seed) {
    *self = (shuffler){{sizeof self->executor, workers, self, run_shuffled, NULL}, seed, 0};
    return &self->executor;
}

ls_pool *open_pool(uint32_t workers) {
    ls_error error;
    putenv((char *)"LS_CORES=128");
    ls_pool *pool = ls_pool_create(workers, &error);
    assert_ok(pool, error);
    return pool;
}

static ls_tuning eager(const ls_executor *executor) {
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = executor;
    tuning.parallel_threshold = 0;
    return tuning;
}

static ls_world *open_tuned(const ls_game *game, ls_world_options options, ls_tuning tuning) {
    ls_error error;
    options.tuning = &tuning;
    ls_world *world = ls_world_create(game, &options, &error);
    assert_ok(world, error);
    return world;
}

ls_world *open_world_with(const ls_game *game, ls_world_options options,
                          const ls_executor *executor) {
    return open_tuned(game, options, eager(executor));
}

ls_world *open_world(const ls_game *game, const ls_executor *executor) {
    return open_world_with(game, ls_world_defaults(), executor);
}

void step_with(ls_world *world, const ls_inputs *inputs) {
    ls_error error;
    assert_ok(ls_world_step(world, inputs, &error), error);
}

void step(ls_world *world) { step_with(world, NULL); }

ls_world_stats world_stats(const ls_world *world) {
    ls_world_stats stats = {.struct_size = sizeof stats};
    ls_world_read_stats(world, &stats);
    return stats;
}

void copy_world(ls_world *from, ls_world *to, bool as_json) {
    ls_buffer saved = {0};
    ls_error error;
    uint64_t hash = ls_world_hash(from);
    if (as_json) {
        ls_world_save_json(from, &saved);
        assert_ok(ls_world_restore_json(to, (const char *)saved.data, saved.size, &error), error);
    } else {
        ls_world_save(from, &saved);
        assert_ok(ls_world_restore(to, saved.data, saved.size, &error), error);
    }
    assert_int_equal(ls_world_hash(to), hash);
    ls_buffer_free(&saved);
}

typedef enum way {
    SERIAL,
    EIGHT_WORKERS,
    TWO_WORKERS,
    ONE_WORKER,
    SHUFFLED,
    SHUFFLED_AVX2,
    PROBED,
    FROM_BINARY,
    FROM_JSON,
    WAYS
} way;

// The others start no thread, so they would only cost the thread sanitizer time.
static const way ways_run = THREADED_WAYS_ONLY ? ONE_WORKER : WAYS;

static const char *const way_names[WAYS] = {
    "serially",           "on eight workers", "on two workers",         "on one worker", "shuffled",
    "shuffled with AVX2", "under a probe",    "from a binary snapshot", "from JSON",
};

typedef struct trial {
    ls_world *worlds[WAYS];
    ls_pool *pools[WAYS];
    shuffler shufflers[WAYS];
} trial;

static void hash_between_stages(void *data LS_UNUSED, ls_world *world,
                                const ls_stage *stage LS_UNUSED) {
    uint64_t hash = ls_world_hash(world);
    assert_int_equal(hash, ls_world_hash_from_scratch(world));
}

static void open_way(trial *self, const ls_game *game, way way) {
    static const uint32_t threads[WAYS] = {
        [ONE_WORKER] = 1, [TWO_WORKERS] = 2, [EIGHT_WORKERS] = 8};
    ls_world_options options = ls_world_defaults();
    ls_tuning tuning = eager(start_shuffler(&self->shufflers[way], LS_MAX_WORKERS, way));
    if (threads[way]) {
        self->pools[way] = open_pool(threads[way]);
        tuning.executor = ls_pool_executor(self->pools[way]);
    }
    if (way == SERIAL) {
        options.policy = LS_POLICY_SERIAL;
        tuning.executor = NULL;
        tuning.max_simd = LS_SIMD_SCALAR;
    }
    if (way == TWO_WORKERS)
        tuning.parallel_threshold = ls_tuning_defaults().parallel_threshold;
    if (way == SHUFFLED_AVX2) {
        tuning.max_simd = LS_SIMD_AVX2;
        tuning.hash_on_demand = true;
    }
    self->worlds[way] = open_tuned(game, options, tuning);
    if (way == PROBED)
        ls_world_probe(
            self->worlds[way],
            &(ls_probe){.after_stage = hash_between_stages, .poison = true, .poison_byte = 0xa5});
}

static void compare_hashes(const trial *self) {
    uint64_t expected = ls_world_hash(self->worlds[SERIAL]);
    for (way way = 0; way < ways_run; way++) {
        unsigned tick = (unsigned)ls_world_tick(self->worlds[way]);
        if (ls_world_hash(self->worlds[way]) != expected)
            fail_msg("tick %u differs when run %s", tick, way_names[way]);
        if (ls_world_hash_from_scratch(self->worlds[way]) != expected)
            fail_msg("tick %u, run %s, has another hash from scratch", tick, way_names[way]);
    }
}

// Into a new world, which has nothing left over from the ticks before.
static void reopen(trial *self, const ls_game *game, way way) {
    ls_world *old = self->worlds[way];
    open_way(self, game, way);
    copy_world(old, self->worlds[way], way == FROM_JSON);
    ls_world_destroy(old);
}

ls_world *run_everywhere(const ls_game *game, uint32_t ticks, input_script *script) {
    trial self = {0};
    for (way way = 0; way < ways_run; way++)
        open_way(&self, game, way);
    compare_hashes(&self);
    for (uint32_t tick = 1; tick <= ticks; tick++) {
        for (way way = FROM_BINARY; way < ways_run; way++)
            reopen(&self, game, way);
        for (way way = 0; way < ways_run; way++) {
            ls_inputs *inputs = ls_inputs_create(ls_world_schema(self.worlds[way]));
            if (script)
                script(inputs, tick);
            step_with(self.worlds[way], inputs);
            ls_inputs_destroy(inputs);
        }
        compare_hashes(&self);
    }
    for (way way = SERIAL + 1; way < ways_run; way++) {
        ls_world_destroy(self.worlds[way]);
        if (self.pools[way])
            ls_pool_destroy(self.pools[way]);
    }
    return self.worlds[SERIAL];
}

void assert_mentions(const ls_error *error, const char *const *words) {
    ls_error rest = *error;
    for (; *words; words++) {
        if (!**words || !strstr(rest.message, *words))
            fail_msg("\"%s\" is not in \"%s\"", *words, rest.message);
        for (char *at; (at = strstr(rest.message, *words));)
            memset(at, '*', strlen(*words));
    }
}

void assert_refused(const ls_game *game, const char *const *words) {
    ls_error error = {0};
    if (ls_world_create(game, NULL, &error))
        fail_msg("a game was accepted whose error would mention \"%s\"", words[0]);
    assert_int_not_equal(error.status, LS_OK);
    assert_mentions(&error, words);
}

void assert_step_fails(const ls_game *game, ls_status status, const char *const *words) {
    ls_error errors[3] = {0};
    for (uint32_t i = 0; i < LS_COUNT_OF(errors); i++) {
        shuffler shuffled;
        ls_world *world = open_world(game, i ? start_shuffler(&shuffled, 8, i) : NULL);
        for (int tick = 1; ls_world_step(world, NULL, &errors[i]); tick++)
            if (tick == 3)
                fail_msg("no step failed with an error that would mention \"%s\"", words[0]);
        assert_mentions(&errors[i], words);
        assert_int_equal(errors[i].status, status);
        assert_string_equal(errors[i].message, errors[0].message);
        ls_world_destroy(world);
    }
}

ls_entity spawn_values(ls_world *world, const ls_value *values, uint32_t count) {
    ls_error error;
    ls_entity entity = ls_world_spawn(world, values, count, &error);
    assert_ok(entity, error);
    return entity;
}

void apply(ls_world *world, ls_command command, ls_entity entity, ls_value value) {
    ls_error error;
    assert_ok(ls_world_apply(world, command, &entity, entity != LS_NO_ENTITY, value, &error),
              error);
}

void *fetch(ls_world *world, ls_entity entity, const ls_type *type, void *value) {
    if (!ls_world_get(world, entity, type, value))
        fail_msg("entity %u has no %s", ls_entity_index(entity), type->name);
    return value;
}
