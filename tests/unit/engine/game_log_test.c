// LS_LOG: the order of its lines, their bounds, and when it is silent.
#include "base/buffer.h"
#include "sim/prediction.h"
#include "unit/engine/trial.h"

LS_COMPONENT(Number, (u32, value));

static void collect(void *out, const ls_log_entry *entry) {
    ls_write_format(out, "%u %s %u %s\n", (unsigned)entry->tick, entry->system,
                    ls_entity_index(entry->entity), entry->text);
}

static ls_world *open_logging(const ls_game *game, uint32_t entities, const ls_executor *executor,
                              ls_buffer *out) {
    ls_world *world = open_world(game, executor);
    for (uint32_t i = 0; i < entities; i++)
        SPAWN(world, LS_VALUE(Number, i));
    ls_tuning tuning = ls_tuning_defaults();
    tuning.parallel_threshold = 0;
    tuning.executor = executor;
    tuning.log = collect;
    tuning.log_user = out;
    assert_true(ls_world_tune(world, &tuning, NULL));
    ls_write_text(out, "");
    return world;
}

// `later` waits for `early`, so `last` runs before it.
LS_SYSTEM(early, (write, Number, number), (batch, 7)) { LS_LOG(cx, self, "%u", number->value++); }
LS_SYSTEM(later, (read, Number, number), (batch, 5)) { LS_LOG(cx, self, "%u", number->value); }
LS_TASK(last, (sequential)) { LS_LOG(cx, LS_NO_ENTITY, "done\n"); }

static const ls_game chatty = {LS_GAME_HEADER, .name = "chatty", LS_SYSTEMS(early, later, last)};

static void check_order(uint32_t entities, const ls_executor *executor) {
    ls_buffer expected = {0}, got = {0};
    uint32_t count = 2 * entities + 1;
    for (uint32_t tick = 1; tick <= 2; tick++) {
        for (uint32_t i = 0; i < count - 1 && i < LS_MAX_LOG_LINES; i++)
            ls_write_format(&expected, "%u %s %u %u\n", tick, i < entities ? "early" : "later",
                            i % entities, i % entities + i / entities + tick - 1);
        if (count <= LS_MAX_LOG_LINES)
            ls_write_format(&expected, "%u last 0 done\n", tick);
        else
            ls_write_format(&expected, "%u  0 %u more lines were dropped; a tick may log 1000\n",
                            tick, count - LS_MAX_LOG_LINES);
    }
    ls_world *world = open_logging(&chatty, entities, executor, &got);
    step(world);
    step(world);
    assert_string_equal((const char *)got.data, (const char *)expected.data);
    ls_world_destroy(world);
    ls_buffer_free(&expected);
    ls_buffer_free(&got);
}

TEST(any_executor_gives_the_first_lines_of_the_serial_run) {
    static const uint32_t sizes[] = {1, 40, 499, 500, 4000};
    ls_pool *pool = open_pool(4);
    for (uint32_t i = 0; i < LS_COUNT_OF(sizes); i++) {
        shuffler shuffled;
        check_order(sizes[i], NULL);
        check_order(sizes[i], start_shuffler(&shuffled, 3, i));
        check_order(sizes[i], ls_pool_executor(pool));
    }
    ls_pool_destroy(pool);
}

TEST(a_predicted_step_is_silent_and_has_the_same_hash) {
    ls_buffer real_lines = {0}, predicted_lines = {0};
    ls_world *real = open_logging(&chatty, 3, NULL, &real_lines);
    ls_world *predicted = open_logging(&chatty, 0, NULL, &predicted_lines);
    assert_true(ls_world_predict_from(predicted, real, NULL));
    assert_true(ls_world_step_predicted(predicted, NULL, true, NULL));
    step(real);
    assert_int_not_equal(real_lines.size, 0);
    assert_int_equal(predicted_lines.size, 0);
    assert_int_equal(ls_world_hash(predicted), ls_world_hash(real));
    ls_world_destroy(real);
    ls_world_destroy(predicted);
    ls_buffer_free(&real_lines);
    ls_buffer_free(&predicted_lines);
}

LS_TASK(unruly, (sequential)) {
    LS_LOG(cx, LS_NO_ENTITY, "a\033[2J\nb\xff");
    LS_LOG(cx, LS_NO_ENTITY, "%0999d", 1);
    ls_fail_tick(cx, "no");
}

TEST(a_failed_tick_gives_its_lines_and_each_is_one_short_line) {
    ls_buffer got = {0}, expected = {0};
    const ls_game *game = GAME(LS_SYSTEMS(unruly));
    ls_world *world = open_logging(game, 0, NULL, &got);
    assert_false(ls_world_step(world, NULL, NULL));
    ls_write_format(&expected, "1 unruly 0 a?[2J?b?\n1 unruly 0 %0*d\n", LS_MAX_LOG_BYTES, 0);
    assert_string_equal((const char *)got.data, (const char *)expected.data);
    ls_world_destroy(world);
    ls_buffer_free(&got);
    ls_buffer_free(&expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_executor_gives_the_first_lines_of_the_serial_run),
        cmocka_unit_test(a_predicted_step_is_silent_and_has_the_same_hash),
        cmocka_unit_test(a_failed_tick_gives_its_lines_and_each_is_one_short_line),
    };
    return RUN_TESTS(tests);
}
