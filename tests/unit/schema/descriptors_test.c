#include "support/bytes.h"
#include "support/every_type.h"

TEST(types_are_sorted_and_nested_ones_are_gathered) {
    const ls_schema *schema = *state;
    assert_int_equal(schema->type_count, 14);
    for (uint32_t id = 1; id < schema->type_count; id++)
        assert_true(strcmp(schema->types[id - 1].name, schema->types[id].name) < 0);
    assert_non_null(ls_schema_find(schema, "Errand"));
    assert_string_equal(schema->jobs[0], "errands");
    assert_string_equal(schema->settings->name, "Rules");
    assert_int_equal(schema->tick_rate_hz, 30);
}

TEST(columns_inherit_options_and_defaults_respect_ranges) {
    const ls_layout *place = ls_schema_find(*state, "Place");
    assert_int_equal(place->column_count, 3);
    assert_string_equal(place->columns[1].path, "at.y");
    assert_string_equal(place->columns[1].hint, "place");
    assert_int_equal(place->columns[1].step, 256);
    assert_int_equal(place->columns[1].audience, LS_AUDIENCE_OWNER);
    assert_int_equal(place->columns[2].step, 1);
    assert_int_equal(((const Place *)(const void *)place->native_defaults)->height, 5);
    const Storm *storm = (const void *)ls_schema_find(*state, "Storm")->native_defaults;
    assert_true(storm->strength == 2.0f);
}

static ls_schema *schema_of(const ls_type *first, const ls_type *second, ls_error *error) {
    const ls_type *types[] = {first, second, NULL};
    return ls_schema_create(&(ls_game){LS_GAME_HEADER, .name = "one", .types = types}, error);
}

static void assert_refused(const ls_type *first, const ls_type *second, const char *message) {
    ls_error error;
    assert_null(schema_of(first, second, &error));
    assert_int_equal(error.status, LS_ERROR_GAME);
    assert_contains(error.message, message);
}

#define BYTE(...)                                                                                  \
    {                                                                                              \
        "a", LS_KIND_U8, LS_SHAPE_SINGLE, 1, 0, 1, 0, NULL, { __VA_ARGS__ }                        \
    }

TEST(a_bad_field_is_refused_with_its_name_and_the_reason) {
    static const struct {
        ls_field field;
        const char *message;
    } cases[] = {
        {BYTE(LS_RANGE(3, 2)), "field `T.a`: LS_RANGE(3, 2) is empty"},
        {BYTE(LS_RANGE(0, 256)), "does not fit a field of type u8"},
        {BYTE(LS_RANGE(1, 5), LS_DEFAULT(0)), "LS_DEFAULT(0) is outside its range"},
        {BYTE(LS_STEP(0)), "LS_STEP needs"},
        {BYTE(LS_SUM, LS_MAX), "two options of the same kind"},
        {BYTE(LS_METHODS("")), "whose type is a trait"},
        {BYTE(LS_HINT("\xff")), "LS_HINT needs UTF-8"},
        {BYTE({77, 0, 0, NULL}), "no ls_option_key"},
        {{"a", LS_KIND_I32, LS_SHAPE_SINGLE, 1, 0, 4, 0, NULL, {LS_OWNER}}, "a single u8"},
        {{"a", LS_KIND_I32, LS_SHAPE_SINGLE, 1, 0, 4, 0, NULL, {LS_SEEN_BY}}, "unsigned"},
        {{"a", LS_KIND_I32, LS_SHAPE_SINGLE, 1, 0, 8, 0, NULL, {{0}}}, "has 8 bytes, but"},
        {{"a", LS_KIND_I32, LS_SHAPE_SINGLE, 1, 6, 4, 0, NULL, {{0}}}, "ends at byte 10"},
        {{"a", LS_KIND_STRUCT, LS_SHAPE_SINGLE, 1, 0, 4, 0, NULL, {{0}}}, "nested type"},
        {{"a", LS_KIND_U8, LS_SHAPE_ARRAY, 0, 0, 0, 0, NULL, {{0}}}, "its capacity 0"},
        {{"a", LS_KIND_U8, LS_SHAPE_LIST, 4, 0, 8, 0, NULL, {{0}}}, "items_offset"},
        {{"a", 99, LS_SHAPE_SINGLE, 1, 0, 4, 0, NULL, {{0}}}, "no ls_kind"},
        {{"a\"b", LS_KIND_U8, LS_SHAPE_SINGLE, 1, 0, 1, 0, NULL, {{0}}}, "may hold only"},
        {{NULL, LS_KIND_U8, LS_SHAPE_SINGLE, 1, 0, 1, 0, NULL, {{0}}}, "a field has no name"}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++)
        assert_refused(&(ls_type){"T", LS_ROLE_COMPONENT, 0, 8, 1, &cases[i].field}, NULL,
                       cases[i].message);
}

LS_INPUT(Wide, (array(u8, 65), bytes));
LS_INPUT(Other, (u8, byte));

TEST(a_bad_type_is_refused) {
    assert_refused(LS_TYPE(Wide), NULL, "the limit for its role (input) is 64");
    assert_refused(LS_TYPE(Stick), LS_TYPE(Other), "a game has only one");
    assert_refused(&(ls_type){"T", LS_ROLE_ORDER, LS_ENABLEABLE, 0, 0, NULL}, NULL, "its flags");
    assert_refused(&(ls_type){"id", LS_ROLE_COMPONENT, 0, 0, 0, NULL}, NULL, "JSON uses that key");
    assert_refused(LS_TYPE(Hit), &(ls_type){"Hit", LS_ROLE_EVENT, 0, 0, 0, NULL}, "two different");
    ls_field fields[] = {BYTE({0}), BYTE({0})};
    ls_type type = {"T", LS_ROLE_STRUCT, 0, 1, 2, fields};
    assert_refused(&type, NULL, "two fields have this name");
    fields[1].name = "b";
    assert_refused(&type, NULL, "it overlaps `a`");
    fields[0].kind = LS_KIND_STRUCT;
    fields[0].nested = &type;
    type.field_count = 1;
    assert_refused(&type, NULL, "or in itself");
}

TEST(a_bad_header_is_refused) {
    ls_error error;
    ls_game game = every_type;
    game.abi++;
    assert_null(ls_schema_create(&game, &error));
    assert_int_equal(error.status, LS_ERROR_VERSION);
    game = every_type;
    game.name = "../up";
    assert_null(ls_schema_create(&game, &error));
    assert_contains(error.message, "the game name");
    game = every_type;
    game.systems = (const ls_system *const[]){&errands, &errands, NULL};
    assert_null(ls_schema_create(&game, &error));
    assert_contains(error.message, "two systems are named `errands`");
}

TEST(a_copy_of_a_descriptor_matches_and_a_changed_one_does_not) {
    ls_field fields[2] = {Padded_fields[0], Padded_fields[1]};
    ls_type copy = Padded_type;
    copy.fields = fields;
    ls_error error;
    assert_ptr_equal(ls_schema_match(*state, &copy, &error), ls_schema_find(*state, "Padded"));
    fields[1].kind = LS_KIND_I32;
    assert_null(ls_schema_match(*state, &copy, &error));
    assert_contains(error.message, "other fields");
    assert_null(ls_schema_match(*state, LS_TYPE(Other), &error));
    assert_contains(error.message, "LS_TYPES");
}

static uint64_t fingerprint_with(ls_field field, uint32_t struct_size) {
    ls_type type = {"T", LS_ROLE_COMPONENT, 0, struct_size, 1, &field};
    ls_schema *schema = schema_of(&type, NULL, NULL);
    uint64_t fingerprint = schema->fingerprint;
    ls_schema_destroy(schema);
    return fingerprint;
}

TEST(the_fingerprint_follows_state_and_not_presentation_or_padding) {
    uint64_t plain = fingerprint_with((ls_field)BYTE({0}), 1);
    assert_true(plain ==
                fingerprint_with((ls_field)BYTE(LS_HINT("x"), LS_STEP(2), LS_SERVER_ONLY), 4));
    assert_true(plain != fingerprint_with((ls_field)BYTE(LS_RANGE(0, 9)), 1));
    assert_true(plain != fingerprint_with((ls_field)BYTE(LS_DEFAULT(1)), 1));
    assert_true(plain != fingerprint_with((ls_field)BYTE(LS_SUM), 1));
}

TEST(a_decoded_schema_is_the_same_schema) {
    const ls_schema *schema = *state;
    ls_buffer bytes = {0}, again = {0};
    ls_schema_encode(schema, &bytes);
    ls_error error;
    ls_schema *decoded = ls_schema_decode(ls_buffer_bytes(&bytes), &error);
    assert_ok(decoded, error);
    assert_true(decoded->fingerprint == schema->fingerprint);
    ls_schema_encode(decoded, &again);
    assert_same_buffers(&again, &bytes);
    for (uint32_t id = 0; id < schema->type_count; id++) {
        assert_memory_equal(decoded->types[id].defaults, schema->types[id].defaults,
                            schema->types[id].size);
        if (_Alignof(double) == 8)
            assert_non_null(ls_schema_match(decoded, schema->types[id].type, NULL));
    }
    ls_schema_destroy(decoded);
    ls_buffer_free(&bytes);
    ls_buffer_free(&again);
}

TEST(a_damaged_schema_is_refused_or_is_sound) {
    ls_buffer bytes = {0};
    ls_schema_encode(*state, &bytes);
    uint32_t refused = 0;
    for (uint64_t round = 0, seed = 1; round < 3000; round++) {
        ls_bytes damaged = damaged_copy(&seed, ls_buffer_bytes(&bytes));
        ls_schema *decoded = ls_schema_decode(damaged, NULL);
        refused += !decoded;
        for (uint32_t id = 0; decoded && id < decoded->type_count; id++)
            assert_true(ls_value_check(&decoded->types[id], decoded->types[id].defaults,
                                       LS_CHECK_RANGES, NULL));
        ls_schema_destroy(decoded);
        free((void *)damaged.data);
    }
    assert_in_range(refused, 1000, 2999);
    ls_buffer_free(&bytes);
}

TEST(what_a_newer_schema_adds_is_refused_by_name) {
    // Counted from the end: role, flags, 1, the name "a", kind, shape, 1, 1, key, 2, 0.
    static const struct {
        size_t from_end;
        const char *message;
    } cases[] = {{12, "role 64"},
                 {11, "flags 0x40"},
                 {7, "field kind 64"},
                 {6, "field shape 64"},
                 {3, "field option 64"}};
    ls_field field = BYTE(LS_DEFAULT(1));
    ls_type type = {"T", LS_ROLE_COMPONENT, 0, 1, 1, &field};
    ls_schema *schema = schema_of(&type, NULL, NULL);
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        ls_buffer bytes = {0};
        ls_schema_encode(schema, &bytes);
        bytes.data[bytes.size - cases[i].from_end] = 64;
        ls_error error;
        assert_null(ls_schema_decode(ls_buffer_bytes(&bytes), &error));
        assert_contains(error.message, cases[i].message);
        ls_buffer_free(&bytes);
    }
    ls_schema_destroy(schema);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_are_sorted_and_nested_ones_are_gathered),
        cmocka_unit_test(columns_inherit_options_and_defaults_respect_ranges),
        cmocka_unit_test(a_bad_field_is_refused_with_its_name_and_the_reason),
        cmocka_unit_test(a_bad_type_is_refused),
        cmocka_unit_test(a_bad_header_is_refused),
        cmocka_unit_test(a_copy_of_a_descriptor_matches_and_a_changed_one_does_not),
        cmocka_unit_test(the_fingerprint_follows_state_and_not_presentation_or_padding),
        cmocka_unit_test(a_decoded_schema_is_the_same_schema),
        cmocka_unit_test(a_damaged_schema_is_refused_or_is_sound),
        cmocka_unit_test(what_a_newer_schema_adds_is_refused_by_name)};
    return RUN_WITH_SCHEMA(tests);
}
