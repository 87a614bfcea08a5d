// What every bundled game must do, played by random bots.
#include "match.h"
#include "schema/values.h"
#include "state_codec/visibility.h"

#include <stdio.h>

static const ls_player players = 4;
enum { TICKS = 240, COPIES = 3, NAMED_ENTITIES = 64 };

static void add_random(match *game, ls_player player, const ls_layout *layout, uint64_t *seed) {
    // The ids that the first entities of a world get, whether or not they still live.
    ls_entity entities[NAMED_ENTITIES];
    for (uint32_t i = 0; i < NAMED_ENTITIES; i++)
        entities[i] = nth(i);
    uint8_t packed[LS_MAX_INPUT_BYTES];
    uint64_t native[LS_MAX_INPUT_BYTES / 4];
    ls_value_random(layout, seed, entities, NAMED_ENTITIES, packed);
    ls_value_unpack(layout, packed, native);
    ls_value value = {layout->type, native};
    if (layout->role == LS_ROLE_INPUT)
        match_hold(game, player, value);
    else
        match_order(game, player, value);
}

// The inputs depend on the tick alone, so a copy gets what the original got.
static uint64_t play_tick(match *game) {
    const ls_schema *schema = ls_world_schema(game->world);
    uint64_t seed = ls_world_tick(game->world);
    for (ls_player player = 0; player < players; player++) {
        if (!ls_world_seat(game->world, player)->occupied)
            match_join(game, player);
        for (const ls_layout *type = schema->types; type < schema->types + schema->type_count;
             type++)
            if (type->role == LS_ROLE_INPUT || (type->role == LS_ROLE_ORDER && !draw(&seed, 16)))
                add_random(game, player, type, &seed);
    }
    match_step(game, 1);
    return ls_world_hash(game->world);
}

TEST(restored_copies_keep_step_with_the_original) {
    uint64_t seed = 7;
    for (size_t place = 0; ls_bundled_game_at(place); place++) {
        const char *name = ls_bundled_game_at(place)->name;
        match original = match_open(name, 1, NULL);
        for (int round = 0; round < 2 * COPIES; round++) {
            // Of another seed and age, so that nothing can carry over by luck.
            match copy = match_open(name, 2, NULL);
            play_tick(&copy);
            for (uint32_t wait = draw(&seed, 25); wait; wait--)
                play_tick(&original);
            assert_int_not_equal(ls_world_hash(copy.world), ls_world_hash(original.world));
            copy_world(original.world, copy.world, round % 2);
            for (int tick = 0; tick < 35; tick++)
                assert_int_equal(play_tick(&copy), play_tick(&original));
            assert_int_equal(ls_world_hash_from_scratch(copy.world), ls_world_hash(copy.world));
            match_close(&copy);
        }
        match_close(&original);
    }
}

static uint64_t digest_of_match(const ls_game *game, ls_simd simd) {
    ls_tuning tuning = ls_tuning_defaults();
    tuning.max_simd = simd;
    ls_world_options options = ls_world_defaults();
    options.tuning = &tuning;
    match played = match_open_with(game, &options);
    uint64_t digest = 0;
    for (int tick = 0; tick < TICKS; tick++)
        digest = ls_mix_in(digest, play_tick(&played));
    assert_true(ls_world_count(played.world, NULL) > 0);
    match_close(&played);
    return digest;
}

TEST(every_vector_width_and_the_module_give_the_same_hashes) {
    const ls_game *game;
    for (size_t place = 0; (game = ls_bundled_game_at(place)); place++) {
        uint64_t scalar = digest_of_match(game, LS_SIMD_SCALAR);
        assert_int_equal(digest_of_match(game, LS_SIMD_AVX2), scalar);

        ls_error error;
        char path[sizeof TEST_GAMES + LS_MAX_NAME_BYTES + 16];
        if (game == ls_bundled_game(game->name))
            snprintf(path, sizeof path, "%s/%s" MODULE_SUFFIX, TEST_GAMES, game->name);
        else
            snprintf(path, sizeof path, "%s/%s_%u" MODULE_SUFFIX, TEST_GAMES, game->name,
                     game->rules_version);
        ls_module *module = ls_module_open(path, &error);
        assert_ok(module, error);
        assert_int_equal(digest_of_match(ls_module_game(module), LS_SIMD_AVX512), scalar);
        ls_module_close(module);
    }
}

TEST(only_the_games_with_fog_hide_state) {
    const ls_game *game;
    for (size_t place = 0; (game = ls_bundled_game_at(place)); place++) {
        ls_schema *schema = ls_schema_create(game, NULL);
        const ls_game *newest = ls_bundled_game(game->name);
        assert_true(newest == game || newest->rules_version > game->rules_version);
        bool has_fog = !strcmp(game->name, "armies") || !strcmp(game->name, "skirmish");
        assert_int_equal(ls_schema_hides_state(schema), has_fog);
        ls_schema_destroy(schema);
    }
    assert_null(ls_bundled_game("chess"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(restored_copies_keep_step_with_the_original),
        cmocka_unit_test(every_vector_width_and_the_module_give_the_same_hashes),
        cmocka_unit_test(only_the_games_with_fog_hide_state),
    };
    return RUN_TESTS(tests);
}
