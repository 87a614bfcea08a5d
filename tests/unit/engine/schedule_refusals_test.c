// Schedules that could race or make no sense are refused when the game loads.
#include "unit/engine/trial.h"

LS_TRAIT(Heavy, (u8, mass));
LS_COMPONENT(Stone, (nested(Heavy), heavy));
LS_TRAIT(Hot, (u8, heat));
LS_COMPONENT(Coal, (nested(Hot), hot));
LS_COMPONENT(Place, (i32, x), (i32, y), (u8, floor));
LS_SINGLETON(Score, (u32, points, LS_SUM));
LS_SINGLETON(Plain, (u32, points));
LS_SETTINGS(Rules, (u8, level));
LS_EVENT(Knock, (u8, times));
LS_STRUCT(Push, (i32, force));

#define WITH(...) GAME(LS_TYPES(Stone, Coal, Place), LS_SYSTEMS(__VA_ARGS__))
#define ASSERT_REFUSED(system, ...) assert_refused(WITH(system), WORDS(#system, __VA_ARGS__))
#define IDLE(name, ...)                                                                            \
    LS_SYSTEM(name, __VA_ARGS__) {}

IDLE(races, (write, Place, at), (lookup, Place))
IDLE(races_by_trait, (write, Heavy, heavy), (lookup, Stone))
IDLE(takes_turns, (write, Place, at), (lookup, Place), (sequential))

TEST(a_parallel_system_may_not_look_up_what_it_writes) {
    ASSERT_REFUSED(races, "Place", "sequential");
    ASSERT_REFUSED(races_by_trait, "Stone");
    ls_world_destroy(open_world(WITH(takes_turns), NULL));
}

IDLE(aliases, (write, Place, a), (read, Place, b))
IDLE(aliases_by_trait, (write, Heavy, heavy), (write, Stone, stone))
IDLE(two_traits, (read, Heavy, heavy), (read, Hot, hot))

TEST(two_terms_may_not_name_the_same_memory_or_two_traits) {
    ASSERT_REFUSED(aliases, "Place");
    ASSERT_REFUSED(two_traits, "trait");
}

TEST(a_trait_and_its_implementer_may_not_both_be_written) {
    ASSERT_REFUSED(aliases_by_trait, "Stone");
}

IDLE(paints, (write, Place, at), (group, LS_PRESENTATION))
IDLE(scores, (with, Place), (write_singleton, Score, score), (group, LS_PRESENTATION))
IDLE(sums, (with, Place), (reduce, Score, score), (group, LS_PRESENTATION))
IDLE(knocks_late, (with, Place), (send, Knock), (group, LS_PRESENTATION))
IDLE(answers, (with, Place), (receive, Knock, knocks))
IDLE(knocks, (with, Place), (send, Knock))

TEST(presentation_only_reads) {
    ASSERT_REFUSED(paints, "presentation");
    ASSERT_REFUSED(scores, "presentation");
    ASSERT_REFUSED(sums, "presentation");
    assert_refused(WITH(answers, knocks_late), WORDS("knocks_late", "presentation"));
}

TEST(an_event_that_nobody_receives_is_refused) { ASSERT_REFUSED(knocks, "Knock"); }

IDLE(filters_by_singleton, (with, Score))
IDLE(reads_component_once, (with, Stone), (read_singleton, Place, at))
IDLE(edits_rules, (with, Stone), (write_singleton, Rules, rules))
IDLE(sends_component, (with, Stone), (send, Place))
IDLE(reduces_by_nothing, (with, Stone), (reduce, Plain, plain))
LS_TASK(task_with_rows, (read, Place, at)) {}

TEST(a_term_needs_a_type_of_its_kind) {
    ASSERT_REFUSED(filters_by_singleton, "Score");
    ASSERT_REFUSED(reads_component_once, "Place");
    ASSERT_REFUSED(edits_rules, "Rules");
    ASSERT_REFUSED(sends_component, "Place");
    ASSERT_REFUSED(reduces_by_nothing, "Plain");
    ASSERT_REFUSED(task_with_rows, "no rows of its own");
}

IDLE(no_group, (with, Stone), (group, 9))
IDLE(no_point, (with, Stone), (playback, LS_POINT_COUNT))
IDLE(no_rows, (with, Stone), (batch, 0))

TEST(numbers_out_of_range_are_refused) {
    ASSERT_REFUSED(no_group, "group");
    ASSERT_REFUSED(no_point, "playback");
    ASSERT_REFUSED(no_rows, "batch");
    assert_refused(GAME(.fixed_steps = LS_MAX_FIXED_STEPS + 1), WORDS("fixed"));
    assert_refused(GAME(.max_players = LS_MAX_PLAYERS + 1), WORDS("players"));
}

TEST(a_system_is_listed_once) {
    assert_refused(WITH(takes_turns, takes_turns), WORDS("takes_turns"));
}

LS_INDEX(Grid, (place, Place, x, y), (cell, 64));
LS_INDEX(NoPlace, (with, Place), (cell, 64));
LS_INDEX(NoCell, (place, Place, x, y), (cell, 0));
LS_INDEX(ByFloor, (place, Place, x, floor), (cell, 64));
LS_INDEX(TooCoarse, (place, Place, x, y), (cell, 64), (coarse, 40));
IDLE(searches, (with, Place), (near, Grid))

TEST(an_index_needs_a_place_and_a_cell_and_comes_before_its_readers) {
    ASSERT_REFUSED(NoPlace, "place");
    ASSERT_REFUSED(NoCell, "cell");
    ASSERT_REFUSED(ByFloor, "Place");
    ASSERT_REFUSED(TooCoarse, "coarse");
    ASSERT_REFUSED(searches, "Grid");
    assert_refused(WITH(searches, Grid), WORDS("searches", "Grid"));
    ls_world_destroy(open_world(WITH(Grid, searches), NULL));
}

LS_INDEX(Wide, (place, Place, x, y), (cell, 16384));
LS_INDEX(Early, (place, Place, x, y), (cell, 64), (group, LS_INITIALIZATION));
LS_SWEEP(fits, Grid, Push, 64) {}
LS_SWEEP(reaches_too_far, Grid, Push, 65) {}
LS_SWEEP(overflows, Wide, Push, 64) {}
LS_SWEEP(goes_stale, Early, Push, 64) {}
IDLE(pushed, (swept, Push, push))

TEST(a_sweep_fits_its_cells_and_its_result_is_read_before_rows_move) {
    assert_refused(WITH(Grid, reaches_too_far), WORDS("reaches_too_far", "radius"));
    assert_refused(WITH(Wide, overflows), WORDS("overflows", "coarse"));
    assert_refused(WITH(fits, Grid), WORDS("fits", "Grid"));
    assert_refused(WITH(Grid, pushed, fits), WORDS("pushed", "Push"));
    assert_refused(WITH(Early, goes_stale, pushed), WORDS("pushed", "playback"));
    ls_world_destroy(open_world(WITH(Grid, fits, pushed), NULL));
}

static void extract(ls_context *cx LS_UNUSED) {}
static void execute(const ls_chunk *chunk LS_UNUSED) {}

static const ls_job jobs[] = {
    {.item = LS_TYPE(Push), .extract = extract},
    {.extract = extract, .execute = execute},
    {.item = LS_TYPE(Push),
     .extract = extract,
     .execute = execute,
     .max_age_ticks = LS_MAX_JOB_AGE_TICKS + 1},
};

LS_JOB(no_execute, &jobs[0], (lookup, Place));
LS_JOB(no_item, &jobs[1], (lookup, Place));
LS_JOB(too_patient, &jobs[2], (lookup, Place));
LS_JOB(no_job, NULL, (lookup, Place));

TEST(a_job_needs_its_parts) {
    ASSERT_REFUSED(no_execute, "execute");
    ASSERT_REFUSED(no_item, "item");
    ASSERT_REFUSED(too_patient, "max_age_ticks");
    ASSERT_REFUSED(no_job, "nothing to run");
}

TEST(a_game_for_another_engine_is_refused) {
    ls_game game = *GAME(LS_TYPES(Place));
    game.abi++;
    assert_refused(&game, WORDS("ABI"));
    game.abi--;
    game.simulation_version++;
    assert_refused(&game, WORDS("simulation version"));
}

static void run_nothing(ls_context *cx LS_UNUSED, const ls_batch *rows LS_UNUSED) {}

TEST(a_broken_descriptor_is_an_error_and_no_crash) {
    const ls_term terms[] = {
        {.kind = 99}, {.kind = LS_TERM_READ}, {.kind = LS_TERM_NEAR}, {.kind = LS_TERM_IF_ANY}};
    const ls_system broken[] = {
        {"broken", 99, 0, NULL, {run_nothing}},
        {"broken", LS_FORM_TASK, 0, NULL, {NULL}},
        {"broken", LS_FORM_TASK, 1, NULL, {run_nothing}},
        {"broken", LS_FORM_TASK, LS_MAX_TERMS + 1, terms, {run_nothing}},
        {"broken", LS_FORM_TASK, 1, &terms[0], {run_nothing}},
        {"broken", LS_FORM_ROWS, 1, &terms[1], {run_nothing}},
        {"broken", LS_FORM_TASK, 1, &terms[2], {run_nothing}},
        {"broken", LS_FORM_TASK, 1, &terms[3], {run_nothing}},
        {"broken", LS_FORM_SWEEP, 0, NULL, {run_nothing}},
        {NULL, LS_FORM_TASK, 0, NULL, {run_nothing}},
    };
    for (size_t i = 0; i < LS_COUNT_OF(broken); i++)
        assert_refused(GAME(.systems = (const ls_system *const[]){&broken[i], NULL}),
                       WORDS(broken[i].name ? "broken" : "name"));
}

IDLE(two_groups, (with, Stone), (group, LS_SIMULATION), (group, LS_FIXED_STEP))
IDLE(two_points, (with, Stone), (playback, LS_END_SIMULATION), (playback, LS_BEGIN_SIMULATION))
LS_INDEX(TwoCells, (place, Place, x, y), (cell, 64), (cell, 8));

TEST(a_term_that_sets_a_number_is_given_once) {
    ASSERT_REFUSED(two_groups, "two `group`");
    ASSERT_REFUSED(two_points, "two `playback`");
    ASSERT_REFUSED(TwoCells, "two `cell`");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parallel_system_may_not_look_up_what_it_writes),
        cmocka_unit_test(two_terms_may_not_name_the_same_memory_or_two_traits),
        cmocka_unit_test(a_trait_and_its_implementer_may_not_both_be_written),
        cmocka_unit_test(presentation_only_reads),
        cmocka_unit_test(an_event_that_nobody_receives_is_refused),
        cmocka_unit_test(a_term_needs_a_type_of_its_kind),
        cmocka_unit_test(numbers_out_of_range_are_refused),
        cmocka_unit_test(a_system_is_listed_once),
        cmocka_unit_test(an_index_needs_a_place_and_a_cell_and_comes_before_its_readers),
        cmocka_unit_test(a_sweep_fits_its_cells_and_its_result_is_read_before_rows_move),
        cmocka_unit_test(a_job_needs_its_parts),
        cmocka_unit_test(a_game_for_another_engine_is_refused),
        cmocka_unit_test(a_broken_descriptor_is_an_error_and_no_crash),
        cmocka_unit_test(a_term_that_sets_a_number_is_given_once),
    };
    return RUN_TESTS(tests);
}
