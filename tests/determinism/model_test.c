// Random changes, made by commands from parallel systems and directly, against a plain model.
#include "base/memory.h"
#include "unit/engine/trial.h"

#define SLOTS 8192
#define TICKS 24
#define SEEDS 6
#define HOLE UINT32_MAX

enum { A, B, C, KINDS };

LS_COMPONENT(Alpha, (u8, low), (u64, value));
LS_COMPONENT_WITH(Beta, LS_ENABLEABLE, (u64, value), (list(u16, 3), extra));
LS_TAG_WITH(Gamma, LS_ENABLEABLE);

static const ls_type *const types[KINDS] = {LS_TYPE(Alpha), LS_TYPE(Beta), LS_TYPE(Gamma)};

typedef struct change {
    ls_command command; // Or 0.
    ls_entity target;
    uint32_t kind; // For a spawn, a mask of kinds.
    uint64_t value;
} change;

// A function of the tick, the system and the entity, so that the model can work it out too.
static change choose(uint64_t seed, ls_entity self) {
    static const ls_command commands[16] = {
        LS_COMMAND_SPAWN, LS_COMMAND_SPAWN,  LS_COMMAND_DESTROY, LS_COMMAND_DESTROY,
        LS_COMMAND_ADD,   LS_COMMAND_ADD,    LS_COMMAND_REMOVE,  LS_COMMAND_SET,
        LS_COMMAND_SET,   LS_COMMAND_ENABLE, LS_COMMAND_DISABLE};
    // Neighbours often make the same change, as in real games, which the engine handles in runs.
    uint64_t shared = ls_mix_in(seed, ls_entity_index(self) / 32);
    seed = ls_mix_in(seed, self);
    uint64_t *chooser = draw(&shared, 2) ? &shared : &seed;
    change chosen = {commands[draw(chooser, 16)], self, draw(chooser, KINDS), ls_mix64(seed)};
    if (chosen.command == LS_COMMAND_SPAWN)
        chosen.kind = draw(chooser, 4) ? 1 << A | 1 << B : draw(chooser, 1 << KINDS);
    else if (draw(&seed, 3) == 0) // A guess: perhaps dead, perhaps another system's target too.
        chosen.target = (uint64_t)(1 + draw(&seed, 2)) << 32 | draw(&seed, 400);
    if (chosen.command == LS_COMMAND_ENABLE || chosen.command == LS_COMMAND_DISABLE)
        chosen.kind = chosen.kind == A ? B : chosen.kind;
    return chosen;
}

typedef struct values {
    Alpha alpha;
    Beta beta;
    ls_value list[KINDS];
    uint32_t count;
} values;

static void fill_values(values *out, change change) {
    uint32_t mask = change.command == LS_COMMAND_SPAWN ? change.kind : 1U << change.kind;
    *out = (values){{(uint8_t)change.value, change.value},
                    {change.value, {change.value % 4, {1, 2, 3}}}};
    const void *data[KINDS] = {&out->alpha, &out->beta, NULL};
    for (int kind = 0; kind < KINDS; kind++)
        if (mask >> kind & 1)
            out->list[out->count++] = (ls_value){types[kind], data[kind]};
}

LS_SINGLETON(Dice, (u64, seed));

static uint64_t seed_of(uint64_t seed, uint64_t tick, int system) {
    return ls_mix_in(seed, tick * 2 + (uint64_t)system);
}

static void command(ls_context *cx, change change) {
    values given;
    fill_values(&given, change);
    if (change.command == LS_COMMAND_SPAWN)
        cx->api->spawn(cx, NULL, given.list, given.count, 1);
    else if (change.command == LS_COMMAND_DESTROY)
        ls_destroy(cx, change.target);
    else if (change.command)
        cx->api->command(cx, change.command, change.target, given.list->type, given.list->data);
}

LS_SYSTEM(first, (write, Alpha, alpha), (read_singleton, Dice, dice), (batch, 128)) {
    alpha->value++;
    command(cx, choose(seed_of(dice->seed, cx->tick, A), self));
}

LS_SYSTEM(second, (read, Beta, beta), (read_singleton, Dice, dice)) {
    command(cx, choose(seed_of(dice->seed, cx->tick, B), self));
}

static const ls_game game = {LS_GAME_HEADER, .name = "model", .rules_version = 1, LS_TYPES(Gamma),
                             LS_SYSTEMS(first, second)};

typedef struct slot {
    uint32_t generation, row;
    bool alive;
    uint8_t has, disabled;
    uint64_t values[KINDS];
} slot;

// Row order is state, so the model keeps it: see `settle`.
typedef struct model {
    slot slots[SLOTS];
    uint32_t free_slots[SLOTS], rows[1 << KINDS][SLOTS];
    uint32_t slot_count, free_count, row_counts[1 << KINDS];
    uint64_t tick;
} model;

// Masks, as their tables sort by component names.
static const uint8_t table_order[] = {0, 1, 3, 7, 5, 2, 6, 4};

static ls_entity id_of(const model *self, uint32_t index) {
    return (uint64_t)self->slots[index].generation << 32 | index;
}

static void leave_table(model *self, const slot *leaving) {
    self->rows[leaving->has][leaving->row] = HOLE;
}

// After a playback, each table's holes are filled in order by the rows that lie past its new end.
static void settle(model *self) {
    for (uint32_t mask = 0; mask < 1 << KINDS; mask++) {
        uint32_t *rows = self->rows[mask], kept = 0, hole = 0;
        for (uint32_t row = 0; row < self->row_counts[mask]; row++)
            kept += rows[row] != HOLE;
        for (uint32_t row = kept; row < self->row_counts[mask]; row++) {
            if (rows[row] == HOLE)
                continue;
            while (rows[hole] != HOLE)
                hole++;
            rows[hole] = rows[row];
            self->slots[rows[hole]].row = hole;
        }
        self->row_counts[mask] = kept;
    }
}

static void enter_table(model *self, slot *entering, uint32_t mask) {
    entering->has = (uint8_t)mask;
    entering->disabled &= entering->has;
    entering->row = self->row_counts[mask]++;
    self->rows[mask][entering->row] = (uint32_t)(entering - self->slots);
}

static void model_spawn(model *self, change change) {
    uint32_t index = self->free_count ? self->free_slots[--self->free_count] : self->slot_count++;
    assert_true(index < SLOTS);
    slot *made = &self->slots[index];
    *made = (slot){made->generation + 1, .alive = true, .values = {change.value, change.value}};
    enter_table(self, made, change.kind);
}

static void model_change(model *self, change change) {
    uint32_t index = ls_entity_index(change.target), bit = 1U << change.kind;
    slot *target = &self->slots[index];
    if (change.command == LS_COMMAND_SPAWN)
        model_spawn(self, change);
    if (change.command <= LS_COMMAND_SPAWN || !target->alive || id_of(self, index) != change.target)
        return;
    bool has = target->has & bit;
    if (change.command == LS_COMMAND_DESTROY) {
        leave_table(self, target);
        target->alive = false;
        self->free_slots[self->free_count++] = index;
    } else if (change.command == (has ? LS_COMMAND_REMOVE : LS_COMMAND_ADD)) {
        leave_table(self, target);
        enter_table(self, target, target->has ^ bit);
    }
    if (change.command == LS_COMMAND_ADD || change.command == LS_COMMAND_SET)
        target->values[change.kind] = change.value;
    if (has && change.command == LS_COMMAND_ENABLE)
        target->disabled &= (uint8_t)~bit;
    if (has && change.command == LS_COMMAND_DISABLE)
        target->disabled |= (uint8_t)bit;
}

static void model_step(model *self, uint64_t seed) {
    change *changes = ls_allocate(2 * SLOTS, sizeof *changes);
    uint32_t count = 0;
    self->tick++;
    for (int kind = A; kind <= B; kind++)
        for (size_t table = 0; table < LS_COUNT_OF(table_order); table++)
            for (uint32_t row = 0; row < self->row_counts[table_order[table]]; row++) {
                uint32_t index = self->rows[table_order[table]][row];
                slot *visited = &self->slots[index];
                if (!((visited->has & ~visited->disabled) >> kind & 1))
                    continue;
                visited->values[A] += kind == A;
                changes[count++] = choose(seed_of(seed, self->tick, kind), id_of(self, index));
            }
    for (uint32_t i = 0; i < count; i++)
        model_change(self, changes[i]);
    settle(self);
    free(changes);
}

static void assert_matches(ls_world *world, const model *self) {
    assert_int_equal(ls_world_count(world, NULL), self->slot_count - self->free_count);
    for (uint32_t index = 0; index < self->slot_count; index++) {
        const slot *expected = &self->slots[index];
        ls_entity id = id_of(self, index);
        assert_int_equal(ls_world_alive(world, id), expected->alive);
        for (int kind = 0; expected->alive && kind < KINDS; kind++) {
            assert_int_equal(ls_world_has(world, id, types[kind]), expected->has >> kind & 1);
            assert_int_equal(ls_world_is_enabled(world, id, types[kind]),
                             (expected->has & ~expected->disabled) >> kind & 1);
        }
        if (expected->alive && expected->has & 1 << A)
            assert_int_equal(FETCH(world, id, Alpha)->value, expected->values[A]);
        if (expected->alive && expected->has & 1 << B)
            assert_int_equal(FETCH(world, id, Beta)->value, expected->values[B]);
    }
}

enum { WORLDS = 3 };

typedef struct model_run {
    ls_world *worlds[WORLDS];
    model now, saved;
    ls_buffer snapshot;
    uint64_t seed;
} model_run;

static void change_directly(model_run *self, change change) {
    values given;
    fill_values(&given, change);
    for (int i = 0; i < WORLDS && change.command; i++)
        if (change.command == LS_COMMAND_SPAWN)
            spawn_values(self->worlds[i], given.list, given.count);
        else
            apply(self->worlds[i], change.command, change.target, given.list[0]);
    model_change(&self->now, change);
    if (change.command != LS_COMMAND_SPAWN)
        settle(&self->now);
}

// Saves, goes back to the last save, or passes one world's state to another.
static void save_or_restore(model_run *self, int turn) {
    if (turn % 8 == 2) {
        self->snapshot.size = 0;
        ls_world_save(self->worlds[draw(&self->seed, WORLDS)], &self->snapshot);
        self->saved = self->now;
    } else if (turn % 8 == 5) {
        for (int i = 0; i < WORLDS; i++)
            assert_true(
                ls_world_restore(self->worlds[i], self->snapshot.data, self->snapshot.size, NULL));
        self->now = self->saved;
    } else if (draw(&self->seed, 4) == 0) {
        copy_world(self->worlds[0], self->worlds[1], draw(&self->seed, 4) == 0);
    }
}

static void run_seed(uint64_t seed, ls_pool *pool) {
    model_run *self = LS_NEW(model_run);
    shuffler shuffled;
    const ls_executor *executors[WORLDS] = {NULL, start_shuffler(&shuffled, 8, seed),
                                            ls_pool_executor(pool)};
    self->seed = seed;
    for (int i = 0; i < WORLDS; i++) {
        self->worlds[i] = open_world(&game, executors[i]);
        apply(self->worlds[i], LS_COMMAND_SET_SINGLETON, LS_NO_ENTITY, LS_VALUE(Dice, seed));
    }
    for (uint64_t i = 0; i < 2300; i++)
        change_directly(self, (change){LS_COMMAND_SPAWN, 0, 1 << A | 1 << B, i});
    for (int turn = 0; turn < TICKS; turn++) {
        for (uint32_t count = draw(&self->seed, 40); count > 0; count--)
            change_directly(self, choose(self->seed, id_of(&self->now, draw(&self->seed, 2300))));
        save_or_restore(self, turn);
        model_step(&self->now, seed);
        for (int i = 0; i < WORLDS; i++)
            step(self->worlds[i]);
        uint64_t hash = ls_world_hash(self->worlds[0]);
        for (int i = 1; i < WORLDS; i++)
            if (ls_world_hash(self->worlds[i]) != hash)
                fail_msg("seed %d, turn %d: the order of jobs changed the hash", (int)seed, turn);
        assert_matches(self->worlds[turn % WORLDS], &self->now);
        if (turn % 3 == 2)
            assert_int_equal(ls_world_hash_from_scratch(self->worlds[turn / 3 % WORLDS]), hash);
    }
    assert_true(self->now.slot_count > 2048 && shuffled.runs >= TICKS);
    for (int i = 0; i < WORLDS; i++)
        ls_world_destroy(self->worlds[i]);
    ls_buffer_free(&self->snapshot);
    free(self);
}

TEST(the_world_follows_the_model_in_any_job_order) {
    ls_pool *pool = open_pool(4);
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        run_seed(seed, pool);
    ls_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_world_follows_the_model_in_any_job_order),
    };
    return RUN_TESTS(tests);
}
