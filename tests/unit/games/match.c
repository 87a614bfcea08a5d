#include "match.h"

match match_open_with(const ls_game *game, const ls_world_options *options) {
    ls_error error;
    ls_world *world = ls_world_create(game, options, &error);
    assert_ok(world, error);
    return (match){world, ls_inputs_create(ls_world_schema(world))};
}

match match_open(const char *game, uint64_t seed, const char *settings) {
    ls_world_options options = ls_world_defaults();
    options.seed = seed;
    options.settings_json = settings;
    return match_open_with(ls_bundled_game(game), &options);
}

void match_close(match *game) {
    ls_inputs_destroy(game->inputs);
    ls_world_destroy(game->world);
}

void match_join(match *game, ls_player player) {
    ls_error error;
    assert_ok(ls_inputs_join(game->inputs, player, NULL, &error), error);
}

void match_hold(match *game, ls_player player, ls_value input) {
    ls_error error;
    assert_ok(ls_inputs_hold(game->inputs, player, input, &error), error);
}

void match_order(match *game, ls_player player, ls_value order) {
    ls_error error;
    assert_ok(ls_inputs_order(game->inputs, player, order, &error), error);
}

void match_step(match *game, uint32_t ticks) {
    for (uint32_t tick = 0; tick < ticks; tick++) {
        step_with(game->world, game->inputs);
        ls_inputs_clear(game->inputs);
    }
}

uint32_t match_entities(match *game, const ls_query *query, ls_entity *entities,
                        uint32_t capacity) {
    ls_error error;
    ls_view *view = ls_world_view(game->world, query, &error);
    assert_ok(view, error);
    uint32_t batch_count, count = 0;
    const ls_batch *batches = ls_view_batches(view, &batch_count);
    for (uint32_t batch = 0; batch < batch_count; batch++)
        for (uint32_t row = 0; row < batches[batch].count; row++, count++)
            if (count < capacity)
                entities[count] = batches[batch].entities[row];
    return count;
}

void match_assert_result(match *game, const char *json) {
    ls_error error;
    ls_buffer result = {0};
    assert_ok(ls_world_result_json(game->world, &result, &error), error);
    assert_string_equal((const char *)result.data, json);
    ls_buffer_free(&result);
}
