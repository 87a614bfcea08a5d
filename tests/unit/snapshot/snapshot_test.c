#include "base/hash.h"
#include "sim/inspect.h"
#include "states.h"
#include "support/bytes.h"

// Empty if the bytes are refused.
static ls_buffer json_of(const ls_schema *schema, ls_bytes snapshot) {
    ls_arena arena = {0};
    ls_frame frame;
    ls_buffer json = {0};
    if (ls_snapshot_read(schema, snapshot, &arena, &frame, NULL))
        assert_true(ls_snapshot_write_json(&frame, 0, &json, NULL, NULL));
    ls_arena_free(&arena);
    return json;
}

static ls_buffer snapshot_of(const ls_schema *schema, const ls_buffer *json) {
    ls_buffer bytes = {0};
    ls_error error;
    assert_ok(ls_snapshot_from_json(schema, (const char *)json->data, json->size, &bytes, &error),
              error);
    return bytes;
}

TEST(json_keeps_every_part_of_a_state_and_fills_in_defaults) {
    ls_buffer given = edited_json("", ""), bytes = snapshot_of(*state, &given);
    ls_buffer written = json_of(*state, ls_buffer_bytes(&bytes));
    json_t *expected = json_loads((const char *)given.data, 0, NULL);
    json_t *actual = json_loads((const char *)written.data, 0, NULL);
    json_t *singletons = json_object_get(actual, "singletons");
    assert_int_equal(
        json_integer_value(json_object_get(json_object_get(singletons, "Rules"), "units")), 40);
    assert_int_equal(json_object_del(singletons, "Rules") | json_object_del(singletons, "Terrain"),
                     0);
    assert_true(json_equal(expected, actual));
    // The same on every machine. It changes with the format, or with the simulation version.
    assert_int_equal(ls_hash(bytes.data, bytes.size), UINT64_C(0x223f8c61d17b0bcc));
    json_decref(expected);
    json_decref(actual);
    ls_buffer_free(&given);
    ls_buffer_free(&bytes);
    ls_buffer_free(&written);
}

static const ls_game still_game = {LS_GAME_HEADER, .name = "still",
                                   LS_TYPES(Scalars, Route, Padded, Place, Marked, Terrain, Storm)};

static ls_world *world_without_systems(void) {
    ls_error error;
    ls_world *world = ls_world_create(&still_game, NULL, &error);
    assert_ok(world, error);
    return world;
}

TEST(any_state_survives_a_world_and_json) {
    ls_world *world = world_without_systems();
    const ls_schema *schema = ls_world_schema(world);
    for (uint64_t round = 0, seed = 1; round < 60; round++) {
        ls_buffer bytes = drawn_state(schema, &seed, 300), saved = {0};
        ls_error error;
        assert_ok(ls_world_restore(world, bytes.data, bytes.size, &error), error);
        ls_world_save(world, &saved);
        assert_same_buffers(&bytes, &saved);
        ls_buffer json = {0};
        ls_world_save_json(world, &json);
        ls_buffer again = snapshot_of(schema, &json);
        assert_same_buffers(&bytes, &again);
        ls_buffer_free(&bytes);
        ls_buffer_free(&saved);
        ls_buffer_free(&json);
        ls_buffer_free(&again);
    }
    ls_world_destroy(world);
}

// Runs the tasks backwards, so that none can rely on an earlier one.
static void run_backwards(void *runs, ls_task_function *task, void *data, uint32_t count) {
    ++*(uint32_t *)runs;
    while (count--)
        task(data, count, count % 2);
}

TEST(an_executor_changes_neither_a_snapshot_nor_its_hash) {
    ls_world *world = world_without_systems();
    for (uint32_t i = 0; i < 40000; i++) {
        ls_value values[] = {LS_VALUE(Padded, .low = (uint8_t)i, .high = i),
                             LS_VALUE(Route, .stops = {1, {{.kind = 1, .when = i}}})};
        ls_entity entity = ls_world_spawn(world, values, i % 10 ? 1 : 2, NULL);
        assert_true(entity);
        if (i % 7 == 0)
            assert_true(ls_world_apply(world, LS_COMMAND_DISABLE, &entity, 1, values[0], NULL));
    }
    uint32_t runs = 0;
    ls_executor executor = {sizeof executor, 2, &runs, run_backwards};
    ls_buffer serial = {0}, parallel = {0};
    ls_world_save(world, &serial);
    ls_snapshot_write_on(&executor, ls_world_frame(world), true, &parallel);
    assert_same_buffers(&serial, &parallel);
    assert_int_equal(ls_frame_hash_on(&executor, ls_world_frame(world)), ls_world_hash(world));
    assert_int_equal(runs, 2);
    ls_buffer_free(&serial);
    ls_buffer_free(&parallel);
    ls_world_destroy(world);
}

static uint64_t save_with_padding(uint8_t padding, uint32_t high, ls_buffer *bytes) {
    Padded padded;
    Route route;
    memset(&padded, padding, sizeof padded);
    memset(&route, padding, sizeof route);
    padded.low = 1;
    padded.high = high;
    route.stops.count = 1;
    Stop *stop = &route.stops.items[0];
    stop->kind = 1;
    stop->when = 2;
    stop->label[0] = route.name[0] = '\0';
    stop->crew.count = route.weights.count = 0;
    memset(route.ends, 0, sizeof route.ends);
    memset(route.seen, 0, sizeof route.seen);
    ls_world *world = world_without_systems();
    ls_value values[] = {{LS_TYPE(Padded), &padded}, {LS_TYPE(Route), &route}};
    assert_true(ls_world_spawn(world, values, 2, NULL));
    uint64_t hash = ls_world_hash(world);
    bytes->size = 0;
    ls_world_save(world, bytes);
    ls_world_destroy(world);
    return hash;
}

TEST(padding_and_tails_reach_neither_hash_nor_snapshot) {
    ls_buffer zeroed = {0}, filled = {0};
    uint64_t hash = save_with_padding(0, 2, &zeroed);
    assert_true(hash == save_with_padding(0xab, 2, &filled));
    assert_same_buffers(&zeroed, &filled);
    assert_true(hash != save_with_padding(0, 3, &filled));
    ls_buffer_free(&zeroed);
    ls_buffer_free(&filled);
}

TEST(every_flipped_bit_and_every_cut_is_refused) {
    ls_buffer bytes = edited_state(*state, "", "", NULL);
    assert_true(bytes.size > 1000);
    for (size_t bit = 0; bit < bytes.size * 8; bit++) {
        flip_bit(bytes.data, bit);
        assert_null(json_of(*state, ls_buffer_bytes(&bytes)).data);
        flip_bit(bytes.data, bit);
    }
    for (int pass = 0; pass < 2; pass++) {
        for (size_t size = 0; size < bytes.size; size++)
            assert_null(json_of(*state, (ls_bytes){bytes.data, size}).data);
        drop_checksum(*state, &bytes);
    }
    ls_buffer_free(&bytes);
}

// JSON cannot say what a state cannot be, so a fault that the checks miss changes the bytes.
TEST(without_a_checksum_damage_is_refused_or_gives_another_true_state) {
    ls_buffer bytes = edited_state(*state, "", "", NULL);
    drop_checksum(*state, &bytes);
    uint32_t refused = 0;
    for (uint64_t round = 0, seed = 2; round < 4000; round++) {
        ls_bytes damaged = damaged_copy(&seed, ls_buffer_bytes(&bytes));
        ls_buffer json = json_of(*state, damaged);
        refused += !json.size;
        // A tick past 2^63 is no integer to the JSON parser.
        if (json.size && damaged.data[23] < 0x80) {
            ls_buffer again = snapshot_of(*state, &json);
            drop_checksum(*state, &again);
            assert_same_bytes(ls_buffer_bytes(&again), damaged);
            ls_buffer_free(&again);
        }
        ls_buffer_free(&json);
        free((void *)damaged.data);
    }
    assert_in_range(refused, 1000, 3500);
    ls_buffer_free(&bytes);
}

TEST(edited_json_is_refused_with_the_place_and_the_cause) {
    static const char *const cases[][3] = {
        {"'tick':7", "'tik':7", "did you mean `tick`?"},
        {"'tick':7", "'tick':7,", "line 1"},
        {"'ended':false", "'ended':0", "`ended` must be true or false"},
        {"'every_type'", "'other'", "the state is of `other`"},
        {"'Route'", "'Rout'", "entities[3]: `every_type` has no component named `Rout`; did you"},
        {"'high':4", "'high':-4", "entities[2]: Padded.high: expected"},
        {"'id':'4v1'", "'id':'0v2'", "two ids have the slot 0"},
        {"'id':'4v1'", "'id':'4v0'", "expected an id"},
        {"'id':'4v1'", "'id':'9000000v1'", "skip too many slots"},
        {"['Padded']", "['Marked']", "enableable"},
        {"'Storm'", "'Stick'", "no singleton named `Stick`"},
        {"'move':1", "'move':2", "seats[0]: Stick.move"},
        {"'new2'", "'new3'", "before its spawn"},
        {"'type':'Padded'", "'type':'Route'", "its type does not suit it"},
        {"'point':'begin_simulation'", "'point':'end_simulation'", "out of order"},
        {"{'Hit':{'damage':8}}", "{'Errand':{}}", "cannot hold a `Errand`"},
        {"'job':'errands'", "'job':'chores'", "there is no job `chores`"}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        ls_error error;
        ls_buffer bytes = edited_state(*state, cases[i][0], cases[i][1], &error);
        assert_int_equal(bytes.size, 0);
        assert_contains(error.message, cases[i][2]);
        ls_buffer_free(&bytes);
    }
}

TEST(a_deleted_entity_frees_its_slot_and_stays_dead) {
    ls_buffer bytes = edited_state(*state, "{'id':'4v1'},", "", NULL);
    ls_buffer json = json_of(*state, ls_buffer_bytes(&bytes));
    ls_write_text(&json, "");
    assert_contains((const char *)json.data, "\"free\":[\"4v4\",\"3v2\",\"1v2\"]");
    ls_buffer_free(&bytes);
    ls_buffer_free(&json);
}

static bool take_text(void *taken, ls_buffer *text) {
    assert_true(text->size < 70000);
    ls_write_bytes(taken, text->data, text->size);
    text->size = 0;
    return true;
}

static bool refuse_text(void *data LS_UNUSED, ls_buffer *text LS_UNUSED) { return false; }

TEST(a_large_state_streams_and_can_be_stopped) {
    uint64_t seed = 3;
    ls_buffer bytes = {0}, taken = {0}, rest = {0};
    while (bytes.size < 200000) {
        ls_buffer_free(&bytes);
        bytes = drawn_state(*state, &seed, 3000);
    }
    ls_buffer whole = json_of(*state, ls_buffer_bytes(&bytes));
    ls_arena arena = {0};
    ls_frame frame;
    assert_true(ls_snapshot_read(*state, ls_buffer_bytes(&bytes), &arena, &frame, NULL));
    assert_true(ls_snapshot_write_json(&frame, 0, &rest, take_text, &taken));
    take_text(&taken, &rest);
    assert_same_buffers(&whole, &taken);
    assert_false(ls_snapshot_write_json(&frame, 0, &rest, refuse_text, NULL));
    assert_true(rest.size < 70000);
    ls_arena_free(&arena);
    ls_buffer_free(&bytes);
    ls_buffer_free(&taken);
    ls_buffer_free(&rest);
    ls_buffer_free(&whole);
}

TEST(an_unknown_flag_asks_for_a_newer_build) {
    ls_buffer bytes = edited_state(*state, "", "", NULL);
    bytes.data[5] |= 16;
    ls_store_le(bytes.data + bytes.size - 8, ls_hash(bytes.data, bytes.size - 8), 8);
    ls_arena arena = {0};
    ls_frame frame;
    ls_error error;
    assert_false(ls_snapshot_read(*state, ls_buffer_bytes(&bytes), &arena, &frame, &error));
    assert_int_equal(error.status, LS_ERROR_VERSION);
    assert_contains(error.message, "flags 0x10");
    ls_arena_free(&arena);
    ls_buffer_free(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_keeps_every_part_of_a_state_and_fills_in_defaults),
        cmocka_unit_test(any_state_survives_a_world_and_json),
        cmocka_unit_test(an_executor_changes_neither_a_snapshot_nor_its_hash),
        cmocka_unit_test(padding_and_tails_reach_neither_hash_nor_snapshot),
        cmocka_unit_test(every_flipped_bit_and_every_cut_is_refused),
        cmocka_unit_test(without_a_checksum_damage_is_refused_or_gives_another_true_state),
        cmocka_unit_test(edited_json_is_refused_with_the_place_and_the_cause),
        cmocka_unit_test(a_deleted_entity_frees_its_slot_and_stays_dead),
        cmocka_unit_test(a_large_state_streams_and_can_be_stopped),
        cmocka_unit_test(an_unknown_flag_asks_for_a_newer_build)};
    return RUN_WITH_SCHEMA(tests);
}
