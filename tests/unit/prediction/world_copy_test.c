// Copying a world for a rollback, which skips the blocks that the two worlds agree on.
#include "games/bundled.h"
#include "replay/bots.h"
#include "sim/prediction.h"
#include "support/test.h"

enum { WORLDS = 4 };

static ls_world *create(const ls_game *game, const char *settings) {
    ls_world_options options = ls_world_defaults();
    options.seed = 7;
    options.settings_json = settings;
    ls_error error;
    ls_world *world = ls_world_create(game, &options, &error);
    assert_ok(world, error);
    return world;
}

static void play(ls_world *world, uint64_t seed, uint32_t ticks) {
    ls_bots *bots = ls_bots_create(ls_world_schema(world), 2, seed);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    for (; ticks && !ls_world_ended(world); ticks--) {
        ls_inputs_clear(inputs);
        ls_bots_fill(bots, world, inputs);
        assert_true(ls_world_step(world, inputs, NULL));
    }
    ls_inputs_destroy(inputs);
    ls_bots_destroy(bots);
}

static void assert_same(ls_world *copy, ls_world *source) {
    assert_int_equal(ls_world_hash_from_scratch(copy), ls_world_hash_from_scratch(source));
    for (uint32_t slot = 0; slot < ls_world_slot_count(source); slot++) {
        ls_entity id = ls_world_entity_in(source, slot);
        assert_int_equal(ls_world_entity_in(copy, slot), id);
        assert_true(!id || ls_world_rows_agree(source, id, copy, id, false));
    }
}

// What it leaves out must not pass for a copy later.
static void keep_some_types(ls_world *copy, ls_world *source, uint64_t bits) {
    static uint8_t got[1024], wanted[1024];
    if (copy == source)
        return;
    const ls_schema *schema = ls_world_schema(source);
    bool types[LS_MAX_TYPES];
    for (uint32_t id = 0; id < schema->type_count; id++)
        types[id] = ls_mix_in(bits, id) % 2;
    assert_true(ls_world_keep_types(copy, source, types, NULL));
    for (uint32_t slot = 0; slot < ls_world_slot_count(source); slot += 7)
        for (uint16_t type = 0; type < schema->type_count; type++) {
            ls_entity id = ls_world_entity_in(source, slot);
            if (!types[type] || !ls_world_read(source, id, type, wanted))
                continue;
            assert_true(ls_world_read(copy, id, type, got));
            assert_memory_equal(got, wanted, schema->types[type].size);
        }
}

static void copy_at_random(const ls_game *game, const char *settings, uint32_t turns) {
    ls_world *worlds[WORLDS];
    for (uint32_t i = 0; i < WORLDS; i++)
        worlds[i] = create(game, settings);
    for (uint64_t turn = 0; turn < turns; turn++) {
        uint64_t bits = ls_mix_in(1, turn);
        ls_world *world = worlds[bits % WORLDS];
        ls_world *other = worlds[(bits % WORLDS + 1 + (bits >> 8) % (WORLDS - 1)) % WORLDS];
        uint64_t action = (bits >> 16) % 6;
        if (action == 0) {
            play(world, turn, 1 + (uint32_t)(bits >> 24) % 12);
        } else if (action <= 2) {
            assert_int_equal(ls_world_hash(world), ls_world_hash_from_scratch(world));
        } else {
            if (action == 3)
                keep_some_types(world, worlds[(bits >> 32) % WORLDS], bits);
            assert_true(ls_world_predict_from(world, other, NULL));
            assert_same(world, other);
        }
    }
    for (uint32_t i = 0; i < WORLDS; i++)
        ls_world_destroy(worlds[i]);
}

TEST(a_copy_of_a_bundled_game_equals_its_source_whatever_either_did_before) {
    copy_at_random(ls_bundled_game("arena"), "{\"pickups\": 2100}", 400);
    copy_at_random(ls_bundled_game("skirmish"), NULL, 400);
    copy_at_random(ls_bundled_game("armies"), "{\"units\": 5000}", 200);
}

LS_COMPONENT_WITH(Lamp, LS_ENABLEABLE, (u32, lit_at));
LS_COMPONENT(Post, (u32, number));
LS_SINGLETON_WITH(Curfew, LS_OPTIONAL, (u64, since));
LS_INPUT(Switch, (u8, wish));
LS_QUERY(posts, (with, Post));

// Its tables grow and shrink by whole blocks, and most ticks write one block or none.
LS_TASK(tend, (lookup, Post), (lookup, Lamp)) {
    uint32_t wish = ls_random_below(cx, LS_NO_ENTITY, LS_INPUT_OF(cx, Switch, 0)->wish, 24);
    uint32_t count = ls_count(cx, LS_TYPE(Post)), row = 0;
    uint32_t chosen = ls_random_below(cx, LS_NO_ENTITY, 1000, count);
    for (uint32_t i = 0; wish < 3 && count < 5000 && i < (wish ? 1024 : 700); i++)
        LS_SPAWN(cx, LS_VALUE(Post, i), LS_DEFAULTS(Lamp));
    LS_FOR_EACH(cx, posts, post) {
        if (wish == 3 && row >= chosen / 1024 * 1024)
            ls_destroy(cx, post);
        if (row++ != chosen)
            continue;
        if (wish == 4)
            ls_destroy(cx, post);
        if (wish == 5)
            ls_remove(cx, post, LS_TYPE(Lamp));
        if (wish == 6 && ls_has(cx, post, LS_TYPE(Lamp)))
            ls_disable(cx, post, LS_TYPE(Lamp));
        if (wish == 7)
            ls_set(cx, post, LS_VALUE(Post, (uint32_t)cx->tick));
    }
    if (wish == 8)
        ls_set_singleton(cx, LS_VALUE(Curfew, cx->tick));
    if (wish == 9)
        ls_remove_singleton(cx, LS_TYPE(Curfew));
}

LS_GAME(.name = "street", .rules_version = 1, LS_TYPES(Lamp, Post, Curfew, Switch),
        LS_SYSTEMS(tend));

TEST(a_copy_equals_its_source_when_few_blocks_change) {
    copy_at_random(&ls_game_module, NULL, 2500);
}

// A write that marks no block dirty shows whether a block was copied.
static uint32_t *first_number(ls_world *world) {
    const ls_frame_table *table = ls_world_raw_frame(world)->tables;
    return table->components[table->component_count - 1].columns[0];
}

TEST(a_block_is_copied_only_if_one_of_the_worlds_has_written_it) {
    ls_world *source = create(&ls_game_module, NULL), *copy = create(&ls_game_module, NULL);
    ls_entity post = ls_world_spawn(source, &LS_VALUE(Post, 1), 1, NULL);
    ls_world_hash(source);
    assert_true(ls_world_predict_from(copy, source, NULL));
    *first_number(copy) = 2;
    assert_true(ls_world_predict_from(copy, source, NULL));
    assert_int_equal(*first_number(copy), 2);
    assert_true(ls_world_apply(copy, LS_COMMAND_SET, &post, 1, LS_VALUE(Post, 3), NULL));
    assert_true(ls_world_predict_from(copy, source, NULL));
    assert_int_equal(*first_number(copy), 1);
    assert_true(ls_world_apply(source, LS_COMMAND_SET, &post, 1, LS_VALUE(Post, 4), NULL));
    ls_world_hash(source);
    assert_true(ls_world_predict_from(copy, source, NULL));
    assert_int_equal(*first_number(copy), 4);
    ls_world_destroy(source);
    ls_world_destroy(copy);
}

// Each removal moves the last row into the gap.
TEST(an_entity_that_moves_to_another_row_is_listed_as_changed_only_if_its_value_is) {
    ls_world *before = create(&ls_game_module, NULL), *after = create(&ls_game_module, NULL);
    ls_entity ids[6];
    for (uint32_t i = 0; i < LS_COUNT_OF(ids); i++)
        ids[i] = ls_world_spawn(before, &LS_VALUE(Post, i), 1, NULL);
    assert_true(ls_world_predict_from(after, before, NULL));
    assert_true(ls_world_apply(after, LS_COMMAND_DESTROY, ids, 2, (ls_value){0}, NULL));
    assert_true(ls_world_apply(after, LS_COMMAND_SET, &ids[5], 1, LS_VALUE(Post, 9), NULL));
    ls_buffer listed = {0};
    ls_world_list_changed(after, before, ls_schema_find(ls_world_schema(after), "Post")->id,
                          &listed);
    assert_int_equal(listed.size, sizeof(ls_entity));
    assert_memory_equal(listed.data, &ids[5], sizeof(ls_entity));
    ls_buffer_free(&listed);
    ls_world_destroy(before);
    ls_world_destroy(after);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_of_a_bundled_game_equals_its_source_whatever_either_did_before),
        cmocka_unit_test(a_copy_equals_its_source_when_few_blocks_change),
        cmocka_unit_test(a_block_is_copied_only_if_one_of_the_worlds_has_written_it),
        cmocka_unit_test(
            an_entity_that_moves_to_another_row_is_listed_as_changed_only_if_its_value_is),
    };
    return RUN_TESTS(tests);
}
