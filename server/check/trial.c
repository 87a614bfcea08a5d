// The process that plays one trial.
#include "base/memory.h"
#include "check/internal.h"
#include "os/system.h"
#include "replay/bots.h"
#include "replay/static_watch.h"

enum { SHUFFLE_WORKERS = 7 };

typedef struct trial_process {
    const ls_check_options *options;
    ls_trial trial;
    ls_ipc_channel channel;
    ls_world *world;
    ls_bots *bots;
    ls_inputs *inputs;
    ls_pool *pool;
    ls_executor shuffler;
    uint64_t random;
    ls_buffer expected; // The reference's results for this tick.
    uint32_t stages_done;
    bool differed;
    bool guessing;   // The steps are those that a rollback will undo.
    ls_buffer given; // The encoded inputs of the next step, where they come from a file.
    bool refused;
    // The reference's.
    ls_watch watch;
    ls_static_watch *statics;
    ls_stage_label stage;
    ls_coverage coverage;
    void *heap_padding; // Keeps later allocations off the addresses that the reference gets.
} trial_process;

static uint32_t draw_below(trial_process *self, uint32_t bound) {
    self->random = ls_mix_in(self->random, bound);
    return (uint32_t)(self->random % bound);
}

static uint32_t *shuffled_places(trial_process *self, uint32_t count) {
    uint32_t *places = ls_allocate(count, sizeof *places);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = draw_below(self, i + 1);
        places[i] = places[other];
        places[other] = i;
    }
    return places;
}

static void run_shuffled(void *self, ls_task_function *task, void *data, uint32_t count) {
    uint32_t *places = shuffled_places(self, count);
    for (uint32_t i = 0; i < count; i++)
        task(data, places[i], draw_below(self, SHUFFLE_WORKERS));
    free(places);
}

// Frees small blocks in a shuffled order, so that the game's own come back in another order.
static void shuffle_heap(trial_process *self) {
    enum { BLOCKS = 512 };
    void *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = ls_resize(NULL, 16 + i % 32 * 16, 1);
    uint32_t *places = shuffled_places(self, BLOCKS);
    for (size_t i = 0; i < BLOCKS; i++)
        free(blocks[places[i]]);
    free(places);
    self->heap_padding = ls_resize(self->heap_padding, 16 + draw_below(self, 4096), 1);
}

// Every other trial fills with zeros, so that only these two can expose an unset value.
static uint8_t poison_of(ls_trial trial) {
    return trial == LS_TRIAL_POISON ? 0xa5 : trial == LS_TRIAL_OTHER_POISON ? 0x5a : 0;
}

static void report_static_write(void *data, const char *variable) {
    const trial_process *self = data;
    ls_finding finding = {.kind = LS_FINDING_STATIC_WRITE, .stage = self->stage};
    (void)snprintf(finding.detail, sizeof finding.detail, "%s", variable);
    if (!ls_check_allows(self->options, variable))
        ls_ipc_send(self->channel, LS_IPC_FINDING, &finding, sizeof finding);
}

static void watch_stage(trial_process *self, const ls_stage_result *result,
                        const ls_system *system) {
    bool changed = ls_watch_stage(&self->watch, self->world, result, system, self->channel);
    if (system)
        ls_coverage_note_stage(&self->coverage, self->world, system, changed);
    self->stage = result->label;
    ls_static_watch_look(self->statics, report_static_write, self);
}

static void report_stage(trial_process *self, ls_stage_label label, const ls_system *system) {
    if (self->differed || self->guessing)
        return;
    ls_stage_result result = {label, ls_world_hash(self->world)};
    const ls_stage_result *expected = (const void *)self->expected.data;
    size_t count = self->expected.size / sizeof *expected;
    if (self->trial == LS_TRIAL_REFERENCE) {
        watch_stage(self, &result, system);
    } else {
        size_t place = self->trial == LS_TRIAL_OVERLAP ? count - 1 : self->stages_done++;
        self->differed = place >= count || expected[place].hash != result.hash;
    }
    if (!self->differed) {
        ls_ipc_send(self->channel, LS_IPC_STAGE, &result, sizeof result);
        return;
    }
    ls_buffer state = {0};
    ls_world_save_unchecked(self->world, &state);
    ls_ipc_send(self->channel, LS_IPC_STATE, state.data, state.size);
    ls_buffer_free(&state);
}

static void after_stage(void *data, ls_world *world LS_UNUSED, const ls_stage *stage) {
    report_stage(data, ls_label_of(stage), stage->system);
}

static bool tune(trial_process *self, ls_tuning *tuning, ls_error *error) {
    *tuning = ls_tuning_defaults();
    tuning->parallel_threshold = 0;
    tuning->max_simd = self->trial == LS_TRIAL_AVX2     ? LS_SIMD_AVX2
                       : self->trial == LS_TRIAL_AVX512 ? LS_SIMD_AVX512
                                                        : LS_SIMD_SCALAR;
    if (self->trial == LS_TRIAL_SHUFFLE) {
        self->shuffler =
            (ls_executor){sizeof(ls_executor), SHUFFLE_WORKERS, self, run_shuffled, NULL};
        tuning->executor = &self->shuffler;
    } else if (self->trial >= LS_TRIAL_TWO_WORKERS) {
        self->pool =
            ls_pool_create(self->trial == LS_TRIAL_TWO_WORKERS ? 2 : self->options->workers, error);
        if (!self->pool)
            return false;
        tuning->executor = ls_pool_executor(self->pool);
    }
    return true;
}

static bool create_world(trial_process *self, ls_bytes snapshot, ls_error *error) {
    ls_tuning tuning;
    ls_world_options options = ls_world_defaults();
    options.seed = self->options->seed;
    options.policy = self->options->policy;
    options.settings = self->options->settings;
    options.data = self->options->data;
    options.tuning = &tuning;
    if (!tune(self, &tuning, error))
        return false;
    if (self->trial == LS_TRIAL_SECOND_MATCH)
        ls_check_play_other_match(self->options, options);
    if (!snapshot.size)
        snapshot = self->options->start;
    options.snapshot = snapshot.data;
    options.snapshot_size = snapshot.size;
    self->world = ls_world_create(self->options->game, &options, error);
    if (!self->world)
        return false;
    const ls_schema *schema = ls_world_schema(self->world);
    self->bots = ls_bots_create(schema, self->options->bots, self->options->seed);
    self->inputs = ls_inputs_create(schema);
    if (self->trial != LS_TRIAL_OVERLAP)
        ls_world_probe(self->world, &(ls_probe){self, after_stage, true, poison_of(self->trial)});
    return true;
}

static bool gather_inputs(trial_process *self, ls_error *error) {
    ls_inputs_clear(self->inputs);
    if (self->options->inputs)
        self->refused =
            !ls_inputs_decode(self->inputs, self->given.data, self->given.size, error) ||
            !ls_world_check_inputs(self->world, self->inputs, error);
    else
        ls_bots_fill(self->bots, self->world, self->inputs);
    ls_coverage_note_inputs(&self->coverage, self->inputs);
    return !self->refused;
}

static bool play_tick(trial_process *self, ls_bytes snapshot, ls_error *error) {
    self->stages_done = 0;
    ls_watch_next_tick(&self->watch);
    if (self->trial == LS_TRIAL_REPEAT)
        shuffle_heap(self);
    if (!self->world) {
        if (!create_world(self, snapshot, error))
            return false;
        if (!snapshot.size) {
            report_stage(self, ls_start_label(), NULL);
            return true;
        }
    }
    self->guessing = self->trial == LS_TRIAL_ROLLBACK;
    if (self->guessing && !ls_check_roll_back(self->options, self->world, error))
        return false;
    self->guessing = false;
    if (!gather_inputs(self, error) || !ls_world_step(self->world, self->inputs, error))
        return false;
    if (self->trial == LS_TRIAL_OVERLAP)
        report_stage(self, (ls_stage_label){0}, NULL);
    return true;
}

static void serve(trial_process *self, ls_bytes snapshot) {
    for (uint8_t message;
         (message = ls_ipc_read(self->channel, &self->expected)) != LS_IPC_CLOSED;) {
        ls_error error;
        if (message == LS_IPC_FETCH) {
            uint32_t stage;
            memcpy(&stage, self->expected.data, sizeof stage);
            ls_bytes state = ls_watch_state(&self->watch, stage);
            ls_ipc_send(self->channel, LS_IPC_STATE, state.data, state.size);
        } else if (message == LS_IPC_INPUTS) {
            self->given.size = 0;
            ls_write_bytes(&self->given, self->expected.data, self->expected.size);
        } else if (play_tick(self, snapshot, &error)) {
            if (self->trial == LS_TRIAL_REFERENCE)
                ls_ipc_send(self->channel, LS_IPC_COVERAGE, &self->coverage, sizeof self->coverage);
            bool ended = ls_world_ended(self->world);
            ls_ipc_send(self->channel, LS_IPC_DONE, &ended, sizeof ended);
        } else {
            ls_ipc_send(self->channel, self->refused ? LS_IPC_REFUSED : LS_IPC_FAILED,
                        error.message, strlen(error.message) + 1);
        }
    }
}

void ls_check_play(const ls_check_options *options, ls_trial trial, ls_ipc_channel channel) {
    ls_poison_heap(poison_of(trial));
    ls_buffer start = {0};
    ls_ipc_read(channel, &start);
    if (trial == LS_TRIAL_TRAP && start.size)
        ls_trap_set(ls_buffer_bytes(&start), options->game, channel);
    trial_process self = {
        .options = options, .trial = trial, .channel = channel, .random = options->seed};
    if (trial == LS_TRIAL_REFERENCE)
        self.statics = ls_static_watch_create(options->game);
    serve(&self, trial == LS_TRIAL_RESTORE ? ls_buffer_bytes(&start) : (ls_bytes){0});
    ls_buffer_free(&start);
    if (self.world) {
        ls_inputs_destroy(self.inputs);
        ls_bots_destroy(self.bots);
        ls_world_destroy(self.world);
    }
    if (self.pool)
        ls_pool_destroy(self.pool);
    ls_watch_free(&self.watch);
    ls_static_watch_destroy(self.statics);
    ls_buffer_free(&self.given);
    ls_buffer_free(&self.expected);
    free(self.heap_padding);
}
