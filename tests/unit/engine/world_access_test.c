// What an embedder does to a world between ticks.
#include "base/buffer.h"
#include "unit/engine/trial.h"

#include <math.h>

LS_COMPONENT(Place, (i32, x), (i16, y, LS_DEFAULT(4)));
LS_COMPONENT_WITH(Lamp, LS_ENABLEABLE, (u8, watts));
LS_STRUCT(Inner, (u8, small), (f64, wide), (list(u16, 2), pair));
LS_COMPONENT(Everything, (bool, flag), (i64, big), (u64, bigger), (fixed, part), (f32, single),
             (vec2, at), (entity, other), (text(12), name), (list(nested(Inner), 2), inners));
LS_SINGLETON_WITH(Banner, LS_OPTIONAL, (text(20), words));
LS_COMPONENT(Foreign, (u8, value));

LS_SYSTEM(drift, (write, Place, at)) { at->x += at->y; }

static const ls_game game = {LS_GAME_HEADER, .name = "rooms", .rules_version = 1,
                             LS_TYPES(Lamp, Everything, Banner), LS_SYSTEMS(drift)};

TEST(typed_changes_take_effect_at_once) {
    ls_world *world = open_world(&game, NULL);
    ls_entity entity = SPAWN(world, LS_VALUE(Place, 1, 2));
    apply(world, LS_COMMAND_ADD, entity, LS_VALUE(Lamp, 60));
    apply(world, LS_COMMAND_DISABLE, entity, LS_DEFAULTS(Lamp));
    assert_int_equal(FETCH(world, entity, Lamp)->watts, 60);
    assert_false(ls_world_is_enabled(world, entity, LS_TYPE(Lamp)));
    assert_true(ls_world_is_enabled(world, entity, LS_TYPE(Place)));
    apply(world, LS_COMMAND_REMOVE, entity, LS_DEFAULTS(Place));
    assert_false(LS_WORLD_GET(world, entity, Place, &(Place){0}));
    assert_null(LS_WORLD_SINGLETON(world, Banner));
    apply(world, LS_COMMAND_SET_SINGLETON, LS_NO_ENTITY, LS_VALUE(Banner, "open"));
    assert_string_equal(LS_WORLD_SINGLETON(world, Banner)->words, "open");
    ls_world_clear(world);
    assert_false(ls_world_alive(world, entity));
    assert_int_equal(ls_world_count(world, NULL), 0);
    assert_int_not_equal(SPAWN(world, LS_DEFAULTS(Place)), entity);
    assert_int_equal(ls_world_hash(world), ls_world_hash_from_scratch(world));
    ls_world_destroy(world);
}

TEST(a_type_name_gives_the_same_access_without_the_games_headers) {
    ls_world *world = open_world(&game, NULL);
    const ls_type *type = ls_world_type(world, "Place");
    assert_null(ls_world_type(world, "place"));
    assert_string_equal(type->fields[1].name, "y");
    ls_entity entity = SPAWN(world, ((ls_value){type, NULL}));
    _Alignas(8) uint8_t bytes[16];
    int16_t y = 0;
    assert_true(ls_world_get(world, entity, type, bytes));
    memcpy(&y, bytes + type->fields[1].offset, sizeof y);
    assert_int_equal(y++, 4);
    memcpy(bytes + type->fields[1].offset, &y, sizeof y);
    apply(world, LS_COMMAND_SET, entity, (ls_value){type, bytes});
    assert_int_equal(FETCH(world, entity, Place)->y, 5);
    ls_table_info table;
    assert_int_equal(ls_world_tables(world, type, &table, 1), 1);
    assert_int_equal(table.rows, 1);
    assert_string_equal(table.components[0]->name, "Place");
    ls_world_destroy(world);
}

TEST(a_bulk_spawn_from_columns_equals_single_spawns) {
    enum { COUNT = 2100 };
    int32_t xs[COUNT];
    ls_entity ids[COUNT];
    ls_world *bulk = open_world(&game, NULL), *single = open_world(&game, NULL);
    for (int32_t i = 0; i < COUNT; i++) {
        xs[i] = i;
        SPAWN(single, LS_VALUE(Place, i, 4), LS_DEFAULTS(Lamp));
    }
    const ls_column_source sources[] = {{LS_TYPE(Place), &(Place_const_columns){.x = xs}},
                                        {LS_TYPE(Lamp), NULL}};
    assert_true(ls_world_spawn_columns(bulk, sources, 2, COUNT, ids, NULL));
    assert_int_equal(ids[COUNT - 1], nth(COUNT - 1));
    assert_int_equal(ls_world_hash(bulk), ls_world_hash(single));
    assert_true(ls_world_apply(bulk, LS_COMMAND_DESTROY, ids + 100, 1500, (ls_value){0}, NULL));
    for (int32_t i = 0; i < COUNT; i++) {
        Place place = {.x = -1};
        LS_WORLD_GET(bulk, ids[i], Place, &place);
        assert_true(place.x == (i < 100 || i >= 1600 ? i : -1));
    }
    assert_int_equal(ls_world_hash(bulk), ls_world_hash_from_scratch(bulk));
    ls_world_destroy(bulk);
    ls_world_destroy(single);
}

LS_QUERY(places, (read, Place, at));

// The speed of a loop over several columns depends on it.
TEST(large_columns_start_at_the_same_offsets_in_a_page_whatever_their_size) {
    for (uint32_t rows = 1024; rows < 100000; rows = rows * 3 + 1) {
        ls_world *world = open_world(&game, NULL);
        assert_true(ls_world_spawn_columns(world, &(ls_column_source){LS_TYPE(Place), NULL}, 1,
                                           rows, NULL, NULL));
        uint32_t count;
        const ls_batch *batch = ls_view_batches(ls_world_view(world, &places, NULL), &count);
        const void *const *columns = (const void *const *)batch->data[0];
        assert_int_equal(((uintptr_t)columns[1] - (uintptr_t)columns[0]) % 4096, 5 * 64);
        ls_world_destroy(world);
    }
}

TEST(a_bulk_spawn_reuses_slots_as_single_spawns_do) {
    enum { COUNT = 420, RISING = 0, FALLING, WITH_A_STRAY };
    for (int order = RISING; order <= WITH_A_STRAY; order++) {
        ls_world *bulk = open_world(&game, NULL), *single = open_world(&game, NULL);
        int32_t xs[COUNT];
        ls_entity ids[COUNT];
        const ls_column_source source = {LS_TYPE(Place), &(Place_const_columns){.x = xs}};
        for (int32_t i = 0; i < COUNT; i++)
            xs[i] = i;
        for (int round = 0; round < 3; round++) {
            assert_true(ls_world_spawn_columns(bulk, &source, 1, COUNT, ids, NULL));
            for (int32_t i = 0; i < COUNT; i++) {
                assert_int_equal(ids[i], SPAWN(single, LS_VALUE(Place, i, 4)));
                assert_int_equal(FETCH(bulk, ids[i], Place)->x, i);
            }
            assert_int_equal(ls_world_hash(bulk), ls_world_hash(single));
            for (int32_t i = 0; i < COUNT - 7; i++) {
                int32_t place = order == FALLING ? COUNT - 1 - i : i;
                ls_entity doomed = ids[order == WITH_A_STRAY && i == 200 ? COUNT - 1 : place];
                apply(bulk, LS_COMMAND_DESTROY, doomed, (ls_value){0});
                apply(single, LS_COMMAND_DESTROY, doomed, (ls_value){0});
            }
        }
        ls_world_destroy(bulk);
        ls_world_destroy(single);
    }
}

// A second target that is dead changes nothing, but makes the call a bulk one.
TEST(a_change_to_one_entity_equals_the_same_change_in_bulk) {
    enum { COUNT = 2100, CHANGES = 4000 };
    static const ls_command commands[] = {LS_COMMAND_ADD,     LS_COMMAND_ADD,
                                          LS_COMMAND_ADD,     LS_COMMAND_REMOVE,
                                          LS_COMMAND_DISABLE, LS_COMMAND_DESTROY};
    ls_world *bulk = open_world(&game, NULL), *single = open_world(&game, NULL);
    for (int32_t i = 0; i < COUNT; i++) {
        SPAWN(bulk, LS_VALUE(Place, i, 1), LS_VALUE(Lamp, (uint8_t)i));
        SPAWN(single, LS_VALUE(Place, i, 1), LS_VALUE(Lamp, (uint8_t)i));
    }
    for (int32_t i = 0; i < CHANGES; i++) {
        uint64_t bits = ls_mix64((uint64_t)i);
        const ls_value values[] = {LS_VALUE(Lamp, (uint8_t)i), LS_VALUE(Place, i, 2),
                                   LS_VALUE(Everything, .big = i, .name = "single")};
        ls_command command = commands[bits % LS_COUNT_OF(commands)];
        ls_value value = values[command == LS_COMMAND_DISABLE ? 0 : (bits >> 16) % 3];
        const ls_entity targets[] = {nth((uint32_t)(bits >> 32) % COUNT), LS_NO_ENTITY};
        assert_true(ls_world_apply(bulk, command, targets, 2, value, NULL));
        apply(single, command, targets[0], value);
        if (i % 100 == 0) { // The system must find the rows where they have moved to.
            step(bulk);
            step(single);
        }
        assert_int_equal(ls_world_hash(single), ls_world_hash(bulk));
    }
    assert_int_equal(ls_world_hash(single), ls_world_hash_from_scratch(single));
    ls_world_destroy(bulk);
    ls_world_destroy(single);
}

TEST(a_refused_change_changes_nothing) {
    ls_world_options options = ls_world_defaults();
    options.max_entities = 2;
    ls_world *world = open_world_with(&game, options, NULL);
    ls_entity entity = SPAWN(world, LS_DEFAULTS(Place));
    uint64_t hash = ls_world_hash(world);
    const struct {
        ls_command command;
        ls_value value;
        const char *word;
    } cases[] = {
        {LS_COMMAND_ADD, LS_DEFAULTS(Foreign), "Foreign"},
        {LS_COMMAND_ADD, LS_DEFAULTS(Banner), "Banner"},
        {LS_COMMAND_DISABLE, LS_DEFAULTS(Place), "Place"},
        {LS_COMMAND_ADD, LS_VALUE(Everything, .inners.count = 3), "Everything"},
        {LS_COMMAND_ADD, LS_VALUE(Everything, .other = LS_PROVISIONAL_BIT), "provisional"},
        {LS_COMMAND_ADD, {0}, "names no type"},
        {(ls_command)77, LS_DEFAULTS(Place), "command"},
    };
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        ls_error error = {0};
        assert_false(ls_world_apply(world, cases[i].command, &entity, 1, cases[i].value, &error));
        assert_contains(error.message, cases[i].word);
    }
    assert_int_equal(ls_world_spawn(world, &LS_DEFAULTS(Foreign), 1, NULL), LS_NO_ENTITY);
    assert_false(
        ls_world_spawn_columns(world, &(ls_column_source){LS_TYPE(Lamp), NULL}, 1, 2, NULL, NULL));
    assert_int_equal(ls_world_hash_from_scratch(world), hash);
    step(world);
    ls_world_destroy(world);
}

static const Everything awkward = {
    .flag = true,
    .big = INT64_MIN,
    .bigger = UINT64_MAX,
    .part = -1,
    .single = -0.0F,
    .at = {INT32_MAX, INT32_MIN},
    .other = UINT64_C(0x7fffffff00000005),
    .name = "\"h\xc3\xa9\"\n\\",
    .inners = {2, {{1, 0x1p-1074, {1, {9}}}, {2, -INFINITY, {2, {65535, 1}}}}},
};

TEST(both_forms_of_snapshot_keep_every_kind_of_field) {
    ls_world *world = open_world(&game, NULL);
    ls_entity entity = SPAWN(world, ((ls_value){LS_TYPE(Everything), &awkward}));
    SPAWN(world, LS_VALUE(Everything, .single = NAN), LS_DEFAULTS(Place));
    spawn_values(world, NULL, 0);
    step(world);
    for (int as_json = 0; as_json < 2; as_json++) {
        ls_world *copy = open_world(&game, NULL);
        SPAWN(copy, LS_DEFAULTS(Lamp));
        copy_world(world, copy, as_json);
        const Everything *got = FETCH(copy, entity, Everything);
        assert_string_equal(got->name, awkward.name);
        assert_true(got->big == INT64_MIN && signbit(got->single));
        assert_true(got->inners.items[0].wide == 0x1p-1074);
        assert_int_equal(ls_world_tick(copy), 1);
        assert_int_equal(ls_world_count(copy, LS_TYPE(Lamp)), 0);
        ls_world_destroy(copy);
    }
    ls_world_destroy(world);
}

TEST(a_world_starts_from_a_snapshot_or_rolls_back_to_one) {
    ls_world *world = open_world(&game, NULL);
    ls_buffer saved = {0};
    SPAWN(world, LS_DEFAULTS(Place));
    ls_world_save_unchecked(world, &saved);
    step(world);
    uint64_t hash = ls_world_hash(world);
    SPAWN(world, LS_DEFAULTS(Lamp));
    assert_true(ls_world_restore(world, saved.data, saved.size, NULL));
    ls_world_options options = ls_world_defaults();
    options.snapshot = saved.data;
    options.snapshot_size = saved.size;
    options.seed = 99; // The snapshot's own wins.
    ls_world *worlds[] = {world, open_world_with(&game, options, NULL)};
    ls_buffer_free(&saved);
    for (size_t i = 0; i < LS_COUNT_OF(worlds); i++) {
        step(worlds[i]);
        assert_int_equal(ls_world_hash(worlds[i]), hash);
        ls_world_destroy(worlds[i]);
    }
}

TEST(a_refused_restore_changes_nothing) {
    const ls_game *other_game = GAME(LS_TYPES(Foreign));
    ls_world *world = open_world(&game, NULL), *other = open_world(other_game, NULL);
    ls_buffer saved = {0}, foreign = {0};
    SPAWN(world, LS_DEFAULTS(Place));
    ls_world_save(world, &saved);
    ls_world_save(other, &foreign);
    step(world);
    uint64_t hash = ls_world_hash(world);
    assert_false(ls_world_restore(world, foreign.data, foreign.size, NULL));
    assert_false(ls_world_restore_json(world, "{\"tick\": ", 9, NULL));
    for (size_t at = 0; at < saved.size; at++) {
        assert_false(ls_world_restore(world, saved.data, at, NULL));
        saved.data[at] ^= 0x10;
        assert_false(ls_world_restore(world, saved.data, saved.size, NULL));
        saved.data[at] ^= 0x10;
    }
    assert_int_equal(ls_world_hash_from_scratch(world), hash);
    step(world);
    ls_buffer_free(&saved);
    ls_buffer_free(&foreign);
    ls_world_destroy(world);
    ls_world_destroy(other);
}

LS_BATCH_SYSTEM(cheat, (read, Place, at)) { ((int32_t *)at.x)[0]++; }

TEST(a_hash_from_scratch_exposes_an_undeclared_write) {
    const ls_game *cheating = GAME(LS_SYSTEMS(cheat));
    ls_world *world = open_world(cheating, NULL);
    for (int i = 0; i < 2000; i++)
        SPAWN(world, LS_DEFAULTS(Place));
    ls_world_hash(world);
    step(world);
    uint64_t trusting = ls_world_hash(world);
    assert_int_not_equal(trusting, ls_world_hash_from_scratch(world));
    ls_world_destroy(world);
}

static uint64_t no_clock(void) { return 0; }

static void list_span(void *names, const char *name, uint32_t worker LS_UNUSED,
                      uint64_t begin_ns LS_UNUSED, uint64_t end_ns LS_UNUSED) {
    ls_write_format(names, "%s,", name);
}

TEST(the_profiler_and_the_totals_see_each_system) {
    ls_world *world = open_world(&game, NULL);
    ls_buffer names = {0};
    SPAWN(world, LS_DEFAULTS(Place));
    ls_world_profile(world, &(ls_profiler){sizeof(ls_profiler), &names, no_clock, list_span});
    step(world);
    assert_contains((const char *)names.data, "drift,");
    ls_world_profile(world, NULL);
    size_t size = names.size;
    step(world);
    assert_int_equal(names.size, size);
    assert_int_equal(world_stats(world).batches, 2);
    assert_int_equal(world_stats(world).workers_used, 1);
    ls_buffer_free(&names);
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(typed_changes_take_effect_at_once),
        cmocka_unit_test(a_type_name_gives_the_same_access_without_the_games_headers),
        cmocka_unit_test(a_bulk_spawn_from_columns_equals_single_spawns),
        cmocka_unit_test(large_columns_start_at_the_same_offsets_in_a_page_whatever_their_size),
        cmocka_unit_test(a_bulk_spawn_reuses_slots_as_single_spawns_do),
        cmocka_unit_test(a_change_to_one_entity_equals_the_same_change_in_bulk),
        cmocka_unit_test(a_refused_change_changes_nothing),
        cmocka_unit_test(both_forms_of_snapshot_keep_every_kind_of_field),
        cmocka_unit_test(a_world_starts_from_a_snapshot_or_rolls_back_to_one),
        cmocka_unit_test(a_refused_restore_changes_nothing),
        cmocka_unit_test(a_hash_from_scratch_exposes_an_undeclared_write),
        cmocka_unit_test(the_profiler_and_the_totals_see_each_system),
    };
    return RUN_TESTS(tests);
}
