#include "schema/json.h"
#include "support/every_type.h"

enum { VALUE_CAPACITY = 1024 };

static bool read_text(const ls_layout *layout, const char *text, unsigned checks, uint8_t *packed,
                      ls_error *error) {
    json_t *json = json_loads(text, 0, NULL);
    assert_non_null(json);
    memcpy(packed, layout->defaults, layout->size);
    bool read = ls_json_read_value(layout, json, checks, packed, error);
    json_decref(json);
    return read;
}

static void assert_round_trip(const ls_layout *layout, const uint8_t *packed) {
    ls_buffer text = {0};
    ls_json_write_value(&text, layout, packed);
    uint8_t again[VALUE_CAPACITY];
    ls_error error;
    assert_ok(read_text(layout, (const char *)text.data, 0, again, &error), error);
    assert_memory_equal(packed, again, layout->size);
    ls_buffer_free(&text);
}

TEST(every_value_reads_back_to_the_same_bytes) {
    const ls_schema *schema = *state;
    for (uint64_t round = 0, seed = 1; round < 6000; round++) {
        const ls_layout *layout = round % 2 ? ls_schema_find(schema, "Scalars")
                                            : &schema->types[draw(&seed, schema->type_count)];
        uint8_t packed[VALUE_CAPACITY];
        draw_packed(&seed, layout, packed);
        assert_round_trip(layout, packed);
    }
}

TEST(every_fixed_point_fraction_and_extreme_float_reads_back) {
    const ls_layout *layout = ls_schema_find(*state, "ls_vec2");
    uint8_t packed[VALUE_CAPACITY];
    for (int32_t fraction = 0; fraction < 65536; fraction++) {
        ls_value_pack(layout, &(ls_vec2){INT32_MAX - fraction, INT32_MIN + fraction}, packed);
        assert_round_trip(layout, packed);
    }
    layout = ls_schema_find(*state, "Storm");
    const uint32_t extremes[] = {0x7f7fffff, 0xff7fffff, 1, 0x80000000, 0x7f800000, 0x5f000000};
    for (size_t i = 0; i < LS_COUNT_OF(extremes); i++) {
        ls_store_le(packed, extremes[i], 4);
        assert_round_trip(layout, packed);
    }
}

TEST(each_kind_has_its_documented_form) {
    Scalars value = {true,
                     -8,
                     8,
                     -16,
                     16,
                     -32,
                     32,
                     INT64_MIN,
                     UINT64_MAX,
                     -81921,
                     0.1f,
                     -__builtin_inf(),
                     UINT64_C(3) << 32 | 12};
    const ls_layout *layout = ls_schema_find(*state, "Scalars");
    uint8_t packed[VALUE_CAPACITY];
    ls_value_pack(layout, &value, packed);
    ls_buffer text = {0};
    ls_json_write_value(&text, layout, packed);
    assert_string_equal(
        (const char *)text.data,
        "{\"flag\":true,\"tiny\":-8,\"byte\":8,\"small\":-16,\"word\":16,\"whole\":-32,\"count\":"
        "32,"
        "\"wide\":\"-9223372036854775808\",\"huge\":\"18446744073709551615\",\"ratio\":-1.25002,"
        "\"single\":0.1,\"twice\":\"-Infinity\",\"target\":\"12v3\"}");
    text.size = 0;
    ls_json_write_string(&text, "a\"\\\x1b\xc2\x9b\xff\xc3\xa9");
    assert_string_equal((const char *)text.data, "\"a\\\"\\\\\\u001b\\u009b\xef\xbf\xbd\xc3\xa9\"");
    ls_buffer_free(&text);
}

TEST(a_mistake_is_refused_with_its_path) {
    static const char *const cases[][3] = {
        {"Stick", "{\"mov\":1}", "Stick has no field `mov`; did you mean `move`?"},
        {"Stick", "{\"zzzzzz\":1}", "it has `move`, `fire`, `lean`"},
        {"Stick", "{\"move\":2}", "Stick.move: 2 is outside its range, -1 to 1"},
        {"Stick", "{\"move\":0.5}", "Stick.move: expected a whole number from -1 to 1"},
        {"Stick", "{\"move\":257}", "expected a whole number"},
        {"Stick", "{\"fire\":1}", "expected true or false"},
        {"Stick", "{\"lean\":\"NaN\"}", "not a finite number"},
        {"Stick", "[]", "expected an object"},
        {"Scalars", "{\"huge\":\"18446744073709551616\"}", "expected a whole number"},
        {"Scalars", "{\"huge\":-1}", "expected a whole number"},
        {"Scalars", "{\"ratio\":32768}", "from -32768"},
        {"Scalars", "{\"single\":1e39}", "too large"},
        {"Scalars", "{\"target\":\"12\"}", "expected an entity"},
        {"Scalars", "{\"target\":\"new0\"}", "provisional"},
        {"Route", "{\"stops\":[{},{\"label\":\"too long\"}]}", "Route.stops[1].label: expected"},
        {"Route", "{\"stops\":[{},{},{},{}]}", "at most 3 items"},
        {"Route", "{\"seen\":[true]}", "an array of 3 items"}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        uint8_t packed[VALUE_CAPACITY];
        ls_error error;
        assert_false(read_text(ls_schema_find(*state, cases[i][0]), cases[i][1], LS_CHECK_RANGES,
                               packed, &error));
        assert_contains(error.message, cases[i][2]);
    }
}

TEST(a_typed_setting_changes_one_field_or_nothing) {
    const ls_layout *layout = ls_schema_find(*state, "Rules");
    uint8_t packed[VALUE_CAPACITY];
    memcpy(packed, layout->defaults, layout->size);
    ls_error error;
    assert_ok(ls_value_assign(layout, "units", "5.0", packed, &error), error);
    assert_ok(ls_value_assign(layout, "map", "12 ways", packed, &error), error);
    assert_ok(ls_value_assign(layout, "origin.y", "-0.5", packed, &error), error);
    assert_ok(ls_value_assign(layout, "salt", "18446744073709551615", packed, &error), error);
    assert_false(ls_value_assign(layout, "origin", "{\"x\":1,\"y\":3}", packed, &error));
    assert_false(ls_value_assign(layout, "map", "\xff", packed, &error));
    assert_false(ls_value_assign(layout, "units.x", "1", packed, &error));
    assert_false(ls_value_assign(layout, "units", "many", packed, &error));
    assert_contains(error.message, "Rules.units: expected a whole number from 1 to 500");
    Rules rules;
    ls_value_unpack(layout, packed, &rules);
    assert_int_equal(rules.units, 5);
    assert_string_equal(rules.map, "12 ways");
    assert_true(rules.origin.x == 0 && rules.origin.y == -32768 && rules.salt == UINT64_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_value_reads_back_to_the_same_bytes),
        cmocka_unit_test(every_fixed_point_fraction_and_extreme_float_reads_back),
        cmocka_unit_test(each_kind_has_its_documented_form),
        cmocka_unit_test(a_mistake_is_refused_with_its_path),
        cmocka_unit_test(a_typed_setting_changes_one_field_or_nothing)};
    return RUN_WITH_SCHEMA(tests);
}
