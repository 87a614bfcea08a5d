// Jobs that are joined within their tick, in both forms.
#include "unit/engine/trial.h"

#define ITEMS 1300

LS_COMPONENT(Cell, (u32, number), (u64, square), (array(u16, 3), history));
LS_SINGLETON(Ledger, (u32, chunks), (u32, items), (u64, total), (bool, disordered));
LS_STRUCT(Question, (entity, cell), (u32, number), (u32, untouched, LS_DEFAULT(7)));
LS_STRUCT(Bias, (u64, offset));
LS_STRUCT(Answer, (u64, value));
LS_QUERY(cells, (read, Cell, cell));

static void populate(ls_context *cx) {
    for (uint32_t number = 0; number < ITEMS; number++)
        LS_SPAWN(cx, LS_VALUE(Cell, .number = number));
}

#define POPULATED(...) GAME(.start = populate, LS_TYPES(Cell), __VA_ARGS__)

static void ask(ls_context *cx) {
    LS_JOB_SHARED(cx, Bias)->offset = cx->tick;
    LS_FOR_EACH_BATCH(cx, cells, rows) {
        for (uint32_t i = 0; i < rows.count; i++) {
            Question *question = LS_JOB_ITEM(cx, Question);
            question->cell = rows.entities[i];
            question->number = rows.cell.number[i];
        }
    }
}

static void answer(const ls_chunk *chunk) {
    const Question *questions = chunk->items;
    uint64_t *squares = chunk->scratch;
    for (uint32_t i = 0; i < chunk->count; i++)
        squares[i] = (uint64_t)questions[i].number * questions[i].number;
    for (uint32_t i = 0; i < chunk->count; i++)
        ((Answer *)chunk->results)[i].value +=
            squares[i] + ((const Bias *)chunk->shared)->offset + questions[i].untouched;
}

static void enter_in_ledger(ls_context *cx, const ls_chunk *chunk) {
    Ledger *ledger = LS_WRITE_SINGLETON(cx, Ledger);
    if (chunk->index == 0)
        ledger->chunks = 0;
    ledger->disordered |= chunk->index != ledger->chunks++ || chunk->start_tick != cx->tick;
    ledger->items += chunk->count;
    for (uint32_t i = 0; i < chunk->count; i++)
        ledger->total += ((const Answer *)chunk->results)[i].value;
}

static void take_answers(ls_context *cx, const ls_chunk *chunk) {
    const Question *questions = chunk->items;
    const Answer *answers = chunk->results;
    enter_in_ledger(cx, chunk);
    for (uint32_t i = 0; i < chunk->count; i++)
        ls_set(cx, questions[i].cell,
               LS_VALUE(Cell, .number = questions[i].number, .square = answers[i].value));
}

static const ls_job squaring = {LS_TYPE(Question),
                                LS_TYPE(Bias),
                                LS_TYPE(Answer),
                                ask,
                                answer,
                                take_answers,
                                .chunk_items = 100,
                                .scratch_bytes = 100 * sizeof(uint64_t)};

LS_JOB(square, &squaring, (lookup, Cell), (write_singleton, Ledger));
LS_JOB(square_often, &squaring, (lookup, Cell), (write_singleton, Ledger), (group, LS_FIXED_STEP));

TEST(an_extracted_job_is_merged_in_chunk_order_within_its_tick) {
    const ls_game *game = POPULATED(LS_SYSTEMS(square));
    ls_world *world = run_everywhere(game, 3, NULL);
    const Ledger *ledger = LS_WORLD_SINGLETON(world, Ledger);
    assert_int_equal(ledger->chunks, 13);
    assert_int_equal(ledger->items, 3 * ITEMS);
    assert_false(ledger->disordered);
    for (uint32_t number = 0; number < ITEMS; number++)
        assert_int_equal(FETCH(world, nth(number), Cell)->square, number * number + 3 + 7);
    ls_world_destroy(world);
}

TEST(a_job_with_no_items_does_not_run) {
    const ls_game *game = GAME(LS_SYSTEMS(square));
    ls_world *world = run_everywhere(game, 2, NULL);
    assert_int_equal(LS_WORLD_SINGLETON(world, Ledger)->chunks, 0);
    ls_world_destroy(world);
}

static void *row_of(ls_flat flat, uint32_t row) {
    return (uint8_t *)flat.data + (size_t)row * flat.stride;
}

static void age_in_place(const ls_chunk *chunk) {
    ls_flat numbers = LS_FLAT(chunk, 0, Cell, number), histories = LS_FLAT(chunk, 0, Cell, history);
    for (uint32_t row = 0; row < chunk->count; row++) {
        uint32_t number = *(const uint32_t *)row_of(numbers, row);
        ((uint16_t *)row_of(histories, row))[2] += (uint16_t)number;
        ((Answer *)chunk->results)[row].value = number;
    }
}

static const ls_job ageing = {.result = LS_TYPE(Answer),
                              .execute = age_in_place,
                              .merge = enter_in_ledger,
                              .chunk_items = 128};

LS_JOB(age, &ageing, (write, Cell), (write_singleton, Ledger));

TEST(a_zero_copy_job_writes_live_columns_by_their_stride) {
    const ls_game *game = POPULATED(LS_SYSTEMS(age));
    ls_world *world = run_everywhere(game, 2, NULL);
    const Ledger *ledger = LS_WORLD_SINGLETON(world, Ledger);
    assert_int_equal(ledger->chunks, 11);
    assert_int_equal(ledger->total, ITEMS * (ITEMS - 1));
    assert_false(ledger->disordered);
    for (uint32_t number = 0; number < ITEMS; number++) {
        assert_int_equal(FETCH(world, nth(number), Cell)->history[1], 0);
        assert_int_equal(FETCH(world, nth(number), Cell)->history[2], 2 * number);
    }
    ls_world_destroy(world);
}

static uint32_t parallel_runs_of_a_step(const ls_game *game) {
    shuffler shuffled;
    ls_world *world = open_world(game, start_shuffler(&shuffled, 4, 1));
    shuffled.runs = 0;
    step(world);
    ls_world_destroy(world);
    return shuffled.runs;
}

TEST(a_jobs_chunks_go_to_the_executor) {
    assert_int_equal(parallel_runs_of_a_step(POPULATED(LS_SYSTEMS(square))), 1);
    assert_int_equal(parallel_runs_of_a_step(POPULATED(LS_SYSTEMS(age))), 1);
}

TEST(zero_copy_and_fixed_step_jobs_are_joined_under_best_effort_too) {
    const ls_game *game = POPULATED(.fixed_steps = 2, LS_SYSTEMS(age, square_often));
    ls_world_options options = ls_world_defaults();
    options.policy = LS_POLICY_BEST_EFFORT;
    ls_world *world = open_world_with(game, options, NULL);
    step(world);
    assert_int_equal(LS_WORLD_SINGLETON(world, Ledger)->items, 3 * ITEMS);
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_extracted_job_is_merged_in_chunk_order_within_its_tick),
        cmocka_unit_test(a_jobs_chunks_go_to_the_executor),
        cmocka_unit_test(a_job_with_no_items_does_not_run),
        cmocka_unit_test(a_zero_copy_job_writes_live_columns_by_their_stride),
        cmocka_unit_test(zero_copy_and_fixed_step_jobs_are_joined_under_best_effort_too),
    };
    return RUN_TESTS(tests);
}
