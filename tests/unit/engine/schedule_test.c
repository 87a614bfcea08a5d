// Groups, run conditions, playback points, and the options that may not change a hash.
#include "sim/inspect.h"
#include "unit/engine/trial.h"

#include <stdio.h>

LS_SINGLETON(Diary, (text(200), text));
LS_SINGLETON_WITH(Storm, LS_OPTIONAL, (u8, force));
LS_COMPONENT(Count, (u32, value));
LS_COMPONENT(Shape, (u32, batch_rows), (u32, place));
LS_TAG(Mark);
LS_TAG_WITH(Awake, LS_ENABLEABLE);

static void note(Diary *diary, char letter) { diary->text[strlen(diary->text)] = letter; }

static void assert_diary(ls_world *world, const char *expected) {
    assert_string_equal(LS_WORLD_SINGLETON(world, Diary)->text, expected);
    ls_world_destroy(world);
}

#define NOTER(name, letter, ...)                                                                   \
    LS_TASK(name, (write_singleton, Diary, diary), __VA_ARGS__) { note(diary, (char)(letter)); }

NOTER(prepare, 'i', (group, LS_INITIALIZATION))
NOTER(early, 'a', (sequential))
NOTER(substep, '0' + cx->substep, (group, LS_FIXED_STEP))
NOTER(late, 'b', (group, LS_SIMULATION))
NOTER(settle, '.', (group, LS_FIXED_STEP))

TEST(groups_run_in_order_and_the_fixed_step_repeats_where_it_is_first_declared) {
    const ls_game *game = GAME(.fixed_steps = 3, LS_SYSTEMS(early, substep, late, settle, prepare));
    assert_diary(run_everywhere(game, 2, NULL), "ia0.1.2.bia0.1.2.b");
}

LS_TASK(show, (read_singleton, Diary, diary), (group, LS_PRESENTATION)) {
    if (cx->user)
        *(Diary *)cx->user = *diary;
}

LS_TASK(pry, (write_singleton, Diary, diary)) { note(diary, cx->user ? '!' : '-'); }

TEST(presentation_runs_last_and_alone_gets_the_embedders_pointer) {
    Diary shown = {0};
    ls_world_options options = ls_world_defaults();
    options.user = &shown;
    const ls_game *game = GAME(LS_SYSTEMS(show, pry, late));
    ls_world *world = open_world_with(game, options, NULL);
    step(world);
    assert_string_equal(shown.text, "-b");
    ls_world_destroy(world);
}

LS_QUERY(awake, (with, Awake));
NOTER(in_storm, 's', (if_singleton, Storm))
NOTER(reads_storm, 'r', (read_singleton, Storm, storm))
NOTER(if_awake, 'w', (if_any, awake))

LS_TASK(weather, (write_singleton, Diary, diary)) {
    note(diary, '|');
    if (cx->tick == 1)
        ls_set_singleton(cx, LS_VALUE(Storm, 3));
    if (cx->tick == 2)
        LS_SPAWN(cx, LS_DEFAULTS(Awake));
    if (cx->tick == 3)
        ls_remove_singleton(cx, LS_TYPE(Storm));
    if (cx->tick == 4)
        ls_disable(cx, nth(0), LS_TYPE(Awake));
}

TEST(a_system_runs_only_while_its_condition_holds) {
    const ls_game *game = GAME(LS_SYSTEMS(in_storm, reads_storm, if_awake, weather));
    assert_diary(run_everywhere(game, 5, NULL), "|sr|srw|w||");
}

// Watchers stand between all the playback points. The first to see the mark writes its name.
#define WATCHER(name, in_group)                                                                    \
    LS_TASK(name, (write_singleton, Diary, diary), (group, in_group)) {                            \
        if (!diary->text[0] && ls_count(cx, LS_TYPE(Mark)))                                        \
            (void)snprintf(diary->text, sizeof diary->text, #name " %u.%u", (unsigned)cx->tick,    \
                           cx->substep);                                                           \
    }

WATCHER(initialization, LS_INITIALIZATION)
WATCHER(before_fixed, LS_SIMULATION)
WATCHER(fixed, LS_FIXED_STEP)
WATCHER(after_fixed, LS_SIMULATION)

LS_TASK(presentation, (group, LS_PRESENTATION)) {
    uint64_t *first_tick = cx->user;
    if (first_tick && !*first_tick && ls_count(cx, LS_TYPE(Mark)))
        *first_tick = cx->tick;
}

static void mark_once(ls_context *cx, const ls_batch *rows LS_UNUSED) {
    if (cx->tick == 1 && cx->substep == 0)
        LS_SPAWN(cx, LS_DEFAULTS(Mark));
}

#define OWN_END LS_POINT_COUNT

// A system at the head of `group` spawns the mark in tick 1, for `point`.
static void assert_first_seen(ls_group group, ls_point point, const char *watcher,
                              uint64_t presented_tick) {
    const ls_term terms[] = {{.kind = LS_TERM_GROUP, .first = group},
                             {.kind = LS_TERM_PLAYBACK, .first = point}};
    const ls_system marker = {"marker", LS_FORM_TASK, point == OWN_END ? 1 : 2, terms, {mark_once}};
    const ls_system *const systems[] = {
        group == LS_FIXED_STEP ? LS_SYSTEM_OF(before_fixed) : &marker,
        group == LS_FIXED_STEP ? &marker : LS_SYSTEM_OF(before_fixed),
        LS_SYSTEM_OF(initialization),
        LS_SYSTEM_OF(fixed),
        LS_SYSTEM_OF(after_fixed),
        LS_SYSTEM_OF(presentation),
        NULL};
    const ls_game *game = GAME(.fixed_steps = 2, LS_TYPES(Mark), .systems = systems);
    assert_diary(run_everywhere(game, 3, NULL), watcher);
    uint64_t first_tick = 0;
    ls_world_options options = ls_world_defaults();
    options.user = &first_tick;
    ls_world *world = open_world_with(game, options, NULL);
    step(world);
    step(world);
    assert_int_equal(first_tick, presented_tick);
    ls_world_destroy(world);
}

TEST(begin_initialization_plays_first_in_the_next_tick) {
    assert_first_seen(LS_INITIALIZATION, LS_BEGIN_INITIALIZATION, "initialization 2.0", 2);
    assert_first_seen(LS_SIMULATION, LS_BEGIN_INITIALIZATION, "initialization 2.0", 2);
}

TEST(end_initialization_plays_before_simulation) {
    assert_first_seen(LS_INITIALIZATION, LS_END_INITIALIZATION, "before_fixed 1.0", 1);
    assert_first_seen(LS_SIMULATION, LS_END_INITIALIZATION, "before_fixed 2.0", 2);
}

TEST(begin_simulation_plays_before_its_first_system) {
    assert_first_seen(LS_INITIALIZATION, LS_BEGIN_SIMULATION, "before_fixed 1.0", 1);
    assert_first_seen(LS_SIMULATION, LS_BEGIN_SIMULATION, "before_fixed 2.0", 2);
}

TEST(begin_fixed_step_plays_before_the_next_substep) {
    assert_first_seen(LS_SIMULATION, LS_BEGIN_FIXED_STEP, "fixed 1.0", 1);
    assert_first_seen(LS_FIXED_STEP, LS_BEGIN_FIXED_STEP, "fixed 1.1", 1);
}

TEST(end_fixed_step_plays_after_each_substep) {
    assert_first_seen(LS_SIMULATION, LS_END_FIXED_STEP, "fixed 1.1", 1);
    assert_first_seen(LS_FIXED_STEP, LS_END_FIXED_STEP, "fixed 1.1", 1);
}

TEST(end_simulation_plays_before_presentation) {
    assert_first_seen(LS_INITIALIZATION, LS_END_SIMULATION, "initialization 2.0", 1);
    assert_first_seen(LS_FIXED_STEP, LS_END_SIMULATION, "initialization 2.0", 1);
}

TEST(by_default_commands_play_at_the_end_of_their_group) {
    assert_first_seen(LS_INITIALIZATION, OWN_END, "before_fixed 1.0", 1);
    assert_first_seen(LS_FIXED_STEP, OWN_END, "fixed 1.1", 1);
    assert_first_seen(LS_SIMULATION, OWN_END, "initialization 2.0", 1);
}

LS_TASK(mark_last, (group, LS_FIXED_STEP), (playback, LS_END_FIXED_STEP)) {
    if (cx->substep == 1)
        LS_SPAWN(cx, LS_DEFAULTS(Mark));
}

LS_TASK(mark_next, (group, LS_FIXED_STEP), (playback, LS_BEGIN_FIXED_STEP)) {
    if (cx->substep == 1)
        LS_SPAWN(cx, LS_DEFAULTS(Mark));
}

TEST(the_last_substep_tells_the_two_fixed_points_apart) {
    assert_diary(run_everywhere(GAME(.fixed_steps = 2, LS_TYPES(Mark),
                                     LS_SYSTEMS(before_fixed, mark_last, fixed, after_fixed)),
                                2, NULL),
                 "after_fixed 1.0");
    assert_diary(run_everywhere(GAME(.fixed_steps = 2, LS_TYPES(Mark),
                                     LS_SYSTEMS(before_fixed, mark_next, fixed, after_fixed)),
                                2, NULL),
                 "fixed 2.0");
}

LS_TASK(leave_two, (playback, LS_END_INITIALIZATION)) {
    ls_set(cx, nth(0), LS_VALUE(Count, 1));
    ls_set(cx, nth(1), LS_VALUE(Count, 1));
}

LS_TASK(set_one, (group, LS_INITIALIZATION)) { ls_set(cx, nth(0), LS_VALUE(Count, 2)); }

LS_PREFAB(counter, (Count, 0), (Shape, 0));
static void start_99(ls_context *cx) { ls_instantiate(cx, &counter, 99); }
static void start_2500(ls_context *cx) { ls_instantiate(cx, &counter, 2500); }

TEST(commands_left_from_the_last_tick_play_before_this_ticks) {
    const ls_game *game =
        GAME(.start = start_99, LS_TYPES(Count, Shape), LS_SYSTEMS(set_one, leave_two));
    ls_world *world = run_everywhere(game, 2, NULL);
    assert_int_equal(FETCH(world, nth(0), Count)->value, 2);
    assert_int_equal(FETCH(world, nth(1), Count)->value, 1);
    ls_world_destroy(world);
}

LS_SYSTEM(increment, (write, Count, count), (batch, 64)) { count->value++; }
LS_SYSTEM(triple, (write, Count, count)) { count->value *= 3; }
LS_SYSTEM(in_turn, (write, Count, count), (batch, 64), (sequential)) { count->value++; }

LS_BATCH_SYSTEM(measure, (write, Shape, shape), (batch, 128)) {
    for (size_t i = 0; i < count; i++) {
        shape.batch_rows[i] = (uint32_t)count;
        shape.place[i] = (uint32_t)i;
    }
}

TEST(only_systems_that_conflict_wait_for_each_other) {
    const ls_game *game = GAME(.start = start_2500, LS_SYSTEMS(increment, measure, triple));
    ls_world *world = run_everywhere(game, 2, NULL);
    assert_int_equal(FETCH(world, nth(2499), Count)->value, 12);
    ls_schedule_entry entries[4];
    for (uint32_t place = 0; place < 4; place++)
        assert_int_equal(ls_world_schedule_entry(world, place, &entries[place]), place < 3);
    assert_int_equal(entries[0].wave, entries[1].wave);
    assert_true(entries[2].wave > entries[0].wave);
    assert_null(ls_world_conflict(world, 0, 1));
    assert_string_equal(ls_world_conflict(world, 0, 2), "Count");
    ls_world_destroy(world);
}

TEST(batches_follow_the_declared_size_alone) {
    const ls_game *game = GAME(.start = start_2500, LS_TYPES(Count), LS_SYSTEMS(measure));
    ls_world *world = run_everywhere(game, 1, NULL);
    for (uint32_t i = 0; i < 2500; i++) {
        assert_int_equal(FETCH(world, nth(i), Shape)->place, i % 128);
        assert_int_equal(FETCH(world, nth(i), Shape)->batch_rows, i < 2432 ? 128 : 68);
    }
    ls_world_destroy(world);
}

// One thread runs many batches in one call, and must start each as another thread would.
LS_BATCH_SYSTEM(scribble, (write, Count, counts), (batch, 100)) {
    counts.value[0] = (uint32_t)(cx->random_key + cx->tick + cx->substep);
    counts.value[1] = (uint32_t)(LS_SPAWN(cx, LS_DEFAULTS(Mark)) >> 32);
    counts.value[2] = (uint32_t)LS_SPAWN(cx, LS_DEFAULTS(Mark));
    cx->random_key++;
    cx->tick++;
    cx->substep++;
}

TEST(each_batch_starts_with_a_fresh_context_and_command_buffer) {
    const ls_game *game = GAME(.start = start_2500, LS_TYPES(Shape, Mark), LS_SYSTEMS(scribble));
    ls_world *world = run_everywhere(game, 2, NULL);
    assert_int_equal(FETCH(world, nth(2400), Count)->value, FETCH(world, nth(0), Count)->value);
    assert_int_not_equal(FETCH(world, nth(2401), Count)->value, FETCH(world, nth(1), Count)->value);
    assert_int_equal(FETCH(world, nth(2402), Count)->value, 1);
    assert_int_equal(ls_world_count(world, LS_TYPE(Mark)), 2 * 2 * 25);
    ls_world_destroy(world);
}

static uint32_t parallel_runs(ls_world *world, uint32_t threshold) {
    shuffler shuffled;
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = start_shuffler(&shuffled, 4, 1);
    tuning.parallel_threshold = threshold;
    assert_true(ls_world_tune(world, &tuning, NULL));
    step(world);
    ls_world_destroy(world);
    return shuffled.runs;
}

TEST(the_threshold_sequential_systems_and_the_serial_policy_keep_work_inline) {
    const ls_game *small = GAME(.start = start_99, LS_TYPES(Shape), LS_SYSTEMS(increment));
    const ls_game *sequential = GAME(.start = start_99, LS_TYPES(Shape), LS_SYSTEMS(in_turn));
    assert_int_equal(ls_tuning_defaults().parallel_threshold, 100);
    assert_int_equal(parallel_runs(open_world(small, NULL), 100), 0);
    assert_true(parallel_runs(open_world(small, NULL), 99) > 0);
    assert_int_equal(parallel_runs(open_world(sequential, NULL), 99), 0);
    ls_world_options options = ls_world_defaults();
    options.policy = LS_POLICY_SERIAL;
    assert_int_equal(parallel_runs(open_world_with(small, options, NULL), 0), 0);
}

TEST(every_option_can_change_between_ticks) {
    const ls_game *game = GAME(.start = start_2500, LS_SYSTEMS(increment, measure, triple));
    ls_world *steady = open_world(game, NULL), *changing = open_world(game, NULL);
    ls_pool *pools[] = {open_pool(3), open_pool(LS_MAX_WORKERS)};
    uint64_t seed = 1;
    for (int tick = 0; tick < 40; tick++) {
        shuffler shuffled;
        const ls_executor *executors[] = {
            NULL, ls_pool_executor(pools[0]), ls_pool_executor(pools[1]),
            start_shuffler(&shuffled, 1 + draw(&seed, LS_MAX_WORKERS), seed)};
        ls_tuning tuning = ls_tuning_defaults();
        tuning.executor = executors[draw(&seed, 4)];
        tuning.parallel_threshold = draw(&seed, 4000);
        tuning.max_simd = (ls_simd)draw(&seed, LS_SIMD_LEVELS);
        tuning.hash_on_demand = draw(&seed, 2);
        assert_true(ls_world_tune(changing, &tuning, NULL));
        step(steady);
        step(changing);
        assert_int_equal(ls_world_hash(changing), ls_world_hash(steady));
    }
    ls_world_destroy(steady);
    ls_world_destroy(changing);
    ls_pool_destroy(pools[0]);
    ls_pool_destroy(pools[1]);
}

TEST(an_executor_with_too_few_or_too_many_workers_is_refused) {
    const ls_game *game = GAME(LS_SYSTEMS(triple));
    ls_world *world = open_world(game, NULL);
    for (uint32_t workers = 0; workers < 200; workers += LS_MAX_WORKERS + 1) {
        shuffler shuffled;
        ls_error error;
        ls_tuning tuning = ls_tuning_defaults();
        tuning.executor = start_shuffler(&shuffled, workers, 1);
        assert_false(ls_world_tune(world, &tuning, &error));
        assert_contains(error.message, "workers");
    }
    step(world);
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_run_in_order_and_the_fixed_step_repeats_where_it_is_first_declared),
        cmocka_unit_test(presentation_runs_last_and_alone_gets_the_embedders_pointer),
        cmocka_unit_test(a_system_runs_only_while_its_condition_holds),
        cmocka_unit_test(begin_initialization_plays_first_in_the_next_tick),
        cmocka_unit_test(end_initialization_plays_before_simulation),
        cmocka_unit_test(begin_simulation_plays_before_its_first_system),
        cmocka_unit_test(begin_fixed_step_plays_before_the_next_substep),
        cmocka_unit_test(end_fixed_step_plays_after_each_substep),
        cmocka_unit_test(end_simulation_plays_before_presentation),
        cmocka_unit_test(by_default_commands_play_at_the_end_of_their_group),
        cmocka_unit_test(the_last_substep_tells_the_two_fixed_points_apart),
        cmocka_unit_test(commands_left_from_the_last_tick_play_before_this_ticks),
        cmocka_unit_test(only_systems_that_conflict_wait_for_each_other),
        cmocka_unit_test(batches_follow_the_declared_size_alone),
        cmocka_unit_test(each_batch_starts_with_a_fresh_context_and_command_buffer),
        cmocka_unit_test(the_threshold_sequential_systems_and_the_serial_policy_keep_work_inline),
        cmocka_unit_test(every_option_can_change_between_ticks),
        cmocka_unit_test(an_executor_with_too_few_or_too_many_workers_is_refused),
    };
    return RUN_TESTS(tests);
}
