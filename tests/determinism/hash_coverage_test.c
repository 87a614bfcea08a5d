// Whatever the engine stores, it hashes: each change below gives a hash that no other gives.
#include "unit/engine/trial.h"

#define ROWS 1100

LS_STRUCT(Pair, (u8, small), (i64, large));
LS_COMPONENT_WITH(Sample, LS_ENABLEABLE, (bool, flag), (i8, a), (u8, b), (i16, c), (u16, d),
                  (i32, e), (u32, f), (i64, g), (u64, h), (fixed, i), (vec2, j), (f32, k), (f64, l),
                  (entity, m), (nested(Pair), n), (array(u16, 3), o), (list(nested(Pair), 2), p),
                  (text(4), q));
LS_COMPONENT(Small, (u8, value));
LS_TAG(Red);
LS_TAG(Blue);
LS_SINGLETON(Map, (u8, weather), (array(u32, 30000), cells));
LS_SINGLETON_WITH(Eclipse, LS_OPTIONAL, (u8, depth));
LS_SETTINGS(Rules, (u8, level));
LS_INPUT(Pad, (u8, button));
LS_ORDER(Wave, (u8, hand));
LS_EVENT(Poke, (u8, force));
LS_STRUCT(Errand, (u8, length));

// What the next tick leaves waiting. It is wiped in that tick, so only what waits can differ.
LS_SINGLETON(Plan, (u32, command), (u8, target), (u8, value), (bool, later));

enum { POKE = 20, ERRAND };

static void follow(ls_context *cx, const Plan *plan) {
    ls_entity target = nth(plan->target);
    ls_value value = LS_VALUE(Sample, .b = plan->value);
    if (plan->command == POKE)
        ls_send(cx, target, LS_VALUE(Poke, plan->value));
    else if (plan->command == LS_COMMAND_SPAWN)
        ls_instantiate(cx, &(ls_prefab){&value, 1}, 1U + plan->target);
    else if (plan->command == LS_COMMAND_DESTROY)
        ls_destroy(cx, target);
    else if (plan->command == LS_COMMAND_CLEAR)
        ls_clear(cx, plan->target ? LS_TYPE(Red) : LS_TYPE(Blue));
    else if (plan->command == LS_COMMAND_SET_SINGLETON)
        ls_set_singleton(cx, LS_VALUE(Eclipse, plan->value));
    else if (plan->command == LS_COMMAND_REMOVE_SINGLETON)
        ls_remove_singleton(cx, LS_TYPE(Eclipse));
    else if (plan->command == LS_COMMAND_END_MATCH)
        ls_end_match(cx);
    else if (plan->command && plan->command != ERRAND)
        cx->api->command(cx, plan->command, target, value.type, value.data);
}

LS_TASK(feel, (receive, Poke, pokes)) {}

LS_TASK(for_sooner, (read_singleton, Plan, plan), (send, Poke), (playback, LS_END_INITIALIZATION)) {
    if (!plan->later)
        follow(cx, plan);
}

LS_TASK(for_later, (read_singleton, Plan, plan), (send, Poke), (playback, LS_BEGIN_SIMULATION)) {
    if (plan->later)
        follow(cx, plan);
}

static void extract(ls_context *cx) {
    const Plan *plan = LS_READ_SINGLETON(cx, Plan);
    if (plan->command == ERRAND) {
        LS_JOB_ITEM(cx, Errand)->length = plan->value;
        LS_JOB_SHARED(cx, Errand)->length = plan->target;
    }
}

static void execute(const ls_chunk *chunk LS_UNUSED) {}
static void merge(ls_context *cx LS_UNUSED, const ls_chunk *chunk LS_UNUSED) {}

static const ls_job errand = {LS_TYPE(Errand), LS_TYPE(Errand), NULL, extract, execute, merge};
LS_JOB(run_errand, &errand, (read_singleton, Plan));
LS_TASK(forget, (write_singleton, Plan, plan)) { *plan = (Plan){0}; }

static const Sample plain = {.p.count = 1, .q = "b"};

static void start(ls_context *cx) {
    ls_instantiate(cx, &(ls_prefab){&(ls_value){LS_TYPE(Sample), &plain}, 1}, ROWS);
    LS_SPAWN(cx, LS_DEFAULTS(Small), LS_DEFAULTS(Red));
}

static const ls_game game = {LS_GAME_HEADER,
                             .name = "coverage",
                             .rules_version = 1,
                             .start = start,
                             LS_TYPES(Sample, Small, Red, Blue, Map, Eclipse, Rules, Pad, Wave),
                             LS_SYSTEMS(feel, for_sooner, for_later, run_errand, forget)};

typedef struct hashes {
    uint64_t seen[256];
    uint32_t count;
} hashes;

static ls_world *fresh(void) {
    ls_world_options options = ls_world_defaults();
    options.policy = LS_POLICY_BEST_EFFORT;
    ls_world *world = open_world_with(&game, options, NULL);
    ls_world_hash(world);
    return world;
}

// The hash must be new, and survive a snapshot.
static void assert_new(hashes *self, ls_world *world) {
    uint64_t hash = ls_world_hash(world);
    for (uint32_t i = 0; i < self->count; i++)
        if (self->seen[i] == hash)
            fail_msg("change %u hashes as change %u does", self->count, i);
    assert_int_equal(ls_world_hash_from_scratch(world), hash);
    ls_world *copy = fresh();
    copy_world(world, copy, false);
    assert_true(self->count < LS_COUNT_OF(self->seen));
    self->seen[self->count++] = hash;
    ls_world_destroy(copy);
    ls_world_destroy(world);
}

static void assert_applied_is_new(hashes *self, ls_command command, ls_entity entity,
                                  ls_value value) {
    ls_world *world = fresh();
    apply(world, command, entity, value);
    assert_new(self, world);
}

#define AT(field) offsetof(Sample, field)

TEST(each_field_and_enabled_bit_of_each_block_changes_the_hash) {
    const size_t offsets[] = {AT(flag),
                              AT(a),
                              AT(b),
                              AT(c),
                              AT(d),
                              AT(e),
                              AT(f),
                              AT(g),
                              AT(h),
                              AT(i),
                              AT(j.x),
                              AT(j.y),
                              AT(k),
                              AT(l),
                              AT(m) + 3,
                              AT(q),
                              AT(n.small),
                              AT(n.large),
                              AT(o[0]),
                              AT(o[2]),
                              AT(p.items[0].small),
                              AT(p.items[0].large)};
    const uint32_t rows[] = {0, 1023, 1024, ROWS - 1};
    hashes all = {0};
    assert_new(&all, fresh());
    for (size_t row = 0; row < LS_COUNT_OF(rows); row++) {
        for (size_t i = 0; i <= LS_COUNT_OF(offsets); i++) {
            Sample changed = plain;
            if (i < LS_COUNT_OF(offsets))
                ((uint8_t *)&changed)[offsets[i]] ^= 1;
            else
                changed.p.count++;
            assert_applied_is_new(&all, LS_COMMAND_SET, nth(rows[row]),
                                  (ls_value){LS_TYPE(Sample), &changed});
        }
        assert_applied_is_new(&all, LS_COMMAND_DISABLE, nth(rows[row]), LS_DEFAULTS(Sample));
    }
}

TEST(each_tag_singleton_and_free_slot_changes_the_hash) {
    hashes all = {0};
    assert_new(&all, fresh());
    assert_applied_is_new(&all, LS_COMMAND_ADD, nth(ROWS), LS_DEFAULTS(Blue));
    assert_applied_is_new(&all, LS_COMMAND_REMOVE, nth(ROWS), LS_DEFAULTS(Red));
    assert_applied_is_new(&all, LS_COMMAND_SET_SINGLETON, 0, LS_DEFAULTS(Eclipse));
    assert_applied_is_new(&all, LS_COMMAND_SET_SINGLETON, 0, LS_VALUE(Eclipse, 1));
    assert_applied_is_new(&all, LS_COMMAND_SET_SINGLETON, 0, LS_VALUE(Map, .weather = 1));
    assert_applied_is_new(&all, LS_COMMAND_SET_SINGLETON, 0, LS_VALUE(Map, .cells[29999] = 1));
    assert_applied_is_new(&all, LS_COMMAND_END_MATCH, 0, (ls_value){0});
    ls_world *world = fresh();
    apply(world, LS_COMMAND_REMOVE, nth(ROWS), LS_DEFAULTS(Red));
    apply(world, LS_COMMAND_ADD, nth(ROWS), LS_DEFAULTS(Blue));
    assert_new(&all, world);
    // The same entities each time: only the order of the free list or a generation differs.
    for (int way = 0; way < 3; way++) {
        world = fresh();
        ls_entity two[2];
        for (int i = 0; i < 2; i++)
            two[i] = SPAWN(world, LS_DEFAULTS(Blue));
        apply(world, LS_COMMAND_DESTROY, two[way % 2], (ls_value){0});
        apply(world, LS_COMMAND_DESTROY, two[1 - way % 2], (ls_value){0});
        if (way == 2)
            apply(world, LS_COMMAND_DESTROY, SPAWN(world, LS_DEFAULTS(Blue)), (ls_value){0});
        assert_new(&all, world);
    }
}

TEST(an_empty_table_does_not_change_the_hash) {
    ls_world *world = fresh();
    uint64_t hash = ls_world_hash(world);
    apply(world, LS_COMMAND_ADD, nth(ROWS), LS_DEFAULTS(Blue));
    apply(world, LS_COMMAND_REMOVE, nth(ROWS), LS_DEFAULTS(Blue));
    assert_int_equal(ls_world_hash(world), hash);
    ls_world_destroy(world);
}

static void assert_plan_is_new(hashes *self, Plan plan) {
    ls_world *world = fresh();
    apply(world, LS_COMMAND_SET_SINGLETON, LS_NO_ENTITY, (ls_value){LS_TYPE(Plan), &plan});
    step(world);
    assert_new(self, world);
}

TEST(each_waiting_command_event_and_job_input_changes_the_hash) {
    const uint8_t with_target[] = {LS_COMMAND_SPAWN,
                                   LS_COMMAND_DESTROY,
                                   LS_COMMAND_ADD,
                                   LS_COMMAND_REMOVE,
                                   LS_COMMAND_SET,
                                   LS_COMMAND_ENABLE,
                                   LS_COMMAND_DISABLE,
                                   LS_COMMAND_CLEAR,
                                   POKE,
                                   ERRAND};
    const uint8_t with_value[] = {LS_COMMAND_SPAWN,         LS_COMMAND_ADD, LS_COMMAND_SET,
                                  LS_COMMAND_SET_SINGLETON, POKE,           ERRAND};
    hashes all = {0};
    assert_new(&all, fresh());
    assert_plan_is_new(&all, (Plan){0});
    for (uint32_t command = LS_COMMAND_SPAWN; command <= LS_COMMAND_END_MATCH; command++) {
        assert_plan_is_new(&all, (Plan){.command = command});
        assert_plan_is_new(&all, (Plan){.command = command, .later = true});
    }
    assert_plan_is_new(&all, (Plan){.command = POKE});
    assert_plan_is_new(&all, (Plan){.command = ERRAND});
    for (size_t i = 0; i < sizeof with_target; i++)
        assert_plan_is_new(&all, (Plan){.command = with_target[i], .target = 1});
    for (size_t i = 0; i < sizeof with_value; i++)
        assert_plan_is_new(&all, (Plan){.command = with_value[i], .value = 1});
}

TEST(each_seat_held_input_setting_and_the_seed_change_the_hash) {
    hashes all = {0};
    for (int way = 0; way < 9; way++) {
        ls_world_options options = ls_world_defaults();
        options.seed += way == 1;
        ls_world *world = open_world_with(&game, options, NULL);
        ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
        ls_inputs_join(inputs, way == 2, way == 3 ? "name" : NULL, NULL);
        if (way == 4)
            ls_inputs_hold(inputs, 0, LS_VALUE(Pad, 1), NULL);
        if (way == 5)
            ls_inputs_order(inputs, 0, LS_DEFAULTS(Wave), NULL);
        if (way == 6)
            ls_inputs_leave(inputs, 0, NULL);
        if (way == 7)
            ls_inputs_settings(inputs, LS_VALUE(Rules, 1), NULL);
        if (way == 8)
            ls_inputs_policy(inputs, LS_POLICY_BEST_EFFORT, NULL);
        step_with(world, inputs);
        ls_inputs_destroy(inputs);
        assert_new(&all, world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_field_and_enabled_bit_of_each_block_changes_the_hash),
        cmocka_unit_test(each_tag_singleton_and_free_slot_changes_the_hash),
        cmocka_unit_test(an_empty_table_does_not_change_the_hash),
        cmocka_unit_test(each_waiting_command_event_and_job_input_changes_the_hash),
        cmocka_unit_test(each_seat_held_input_setting_and_the_seed_change_the_hash),
    };
    return RUN_TESTS(tests);
}
