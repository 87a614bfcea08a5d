#include "support/every_type.h"

enum { VALUE_CAPACITY = 1024, ROWS = 5 };

typedef union any_value {
    uint8_t bytes[VALUE_CAPACITY * ROWS];
    max_align_t alignment;
} any_value;

TEST(packed_bytes_are_little_endian_with_no_padding) {
    uint8_t packed[VALUE_CAPACITY];
    ls_value_pack(ls_schema_find(*state, "Padded"), &(Padded){7, 0x01020304}, packed);
    assert_memory_equal(packed, "\7\4\3\2\1", 5);
    March march = {.units = {1, {0x0102030405060708, 99}}, .pace = -2, .cry = "go\0junk"};
    const ls_layout *layout = ls_schema_find(*state, "March");
    ls_value_pack(layout, &march, packed);
    uint8_t expected[64] = {1, 0, 0, 0,           8,    7,    6,    5,   4,
                            3, 2, 1, [52] = 0xfe, 0xff, 0xff, 0xff, 'g', 'o'};
    assert_int_equal(layout->size, sizeof expected);
    assert_memory_equal(packed, expected, sizeof expected);
}

TEST(any_native_bytes_pack_to_canonical_ones_that_survive_a_round_trip) {
    const ls_schema *schema = *state;
    for (uint64_t round = 0, seed = 1; round < 5000; round++) {
        const ls_layout *layout = &schema->types[round % schema->type_count];
        any_value native, unpacked;
        uint8_t packed[VALUE_CAPACITY], again[VALUE_CAPACITY];
        fill_with_noise(&seed, native.bytes, layout->native_size);
        ls_value_pack(layout, native.bytes, packed);
        ls_error error;
        assert_ok(ls_value_check(layout, packed, LS_ALLOW_PROVISIONAL, &error), error);
        ls_value_unpack(layout, packed, unpacked.bytes);
        ls_value_pack(layout, unpacked.bytes, again);
        assert_memory_equal(packed, again, layout->size);
    }
}

// The hash and the snapshot rely on this when they take a column as it lies.
TEST(a_tidied_column_is_its_packed_bytes_unless_it_needs_packing) {
    const ls_schema *schema = *state;
    for (uint64_t round = 0, seed = 2; round < 2000; round++) {
        const ls_layout *layout = &schema->types[round % schema->type_count];
        for (uint32_t i = 0; i < layout->column_count; i++) {
            const ls_column *column = &layout->columns[i];
            any_value native, packed, again;
            fill_with_noise(&seed, native.bytes, column->native_size * ROWS);
            ls_column_pack(column, native.bytes, packed.bytes, ROWS);
            if (column->content & LS_HAS_LOOSE_BYTES)
                ls_column_tidy(column, native.bytes, ROWS);
            if (column->content & LS_HAS_FLOATS)
                ls_column_unify_nans(column, native.bytes, ROWS);
            if (!(column->content & LS_NEEDS_PACKING))
                assert_memory_equal(native.bytes, packed.bytes, column->size * ROWS);
            assert_true(ls_column_check(column, packed.bytes, ROWS, LS_ALLOW_PROVISIONAL, NULL));
            ls_column_unpack(column, packed.bytes, native.bytes, ROWS);
            ls_column_pack(column, native.bytes, again.bytes, ROWS);
            assert_memory_equal(packed.bytes, again.bytes, column->size * ROWS);
        }
    }
}

TEST(the_check_accepts_exactly_the_bytes_that_packing_gives) {
    const ls_schema *schema = *state;
    uint32_t refused = 0;
    for (uint64_t round = 0, seed = 3; round < 20000; round++) {
        const ls_layout *layout = ls_schema_find(schema, round % 2 ? "Route" : "Scalars");
        uint8_t packed[VALUE_CAPACITY], again[VALUE_CAPACITY];
        any_value native;
        draw_packed(&seed, layout, packed);
        packed[draw(&seed, layout->size)] ^= (uint8_t)(1u << draw(&seed, 8));
        ls_value_unpack(layout, packed, native.bytes);
        ls_value_pack(layout, native.bytes, again);
        bool accepted = ls_value_check(layout, packed, LS_ALLOW_PROVISIONAL, NULL);
        assert_int_equal(accepted, !memcmp(packed, again, layout->size));
        refused += !accepted;
    }
    assert_true(refused > 1000);
}

static void assert_refused(const ls_schema *schema, ls_value value, const char *message) {
    const ls_layout *layout = ls_schema_match(schema, value.type, NULL);
    uint8_t packed[VALUE_CAPACITY];
    ls_value_pack(layout, value.data, packed);
    ls_error error;
    assert_false(ls_value_check(layout, packed, LS_CHECK_RANGES, &error));
    assert_contains(error.message, message);
}

TEST(a_refusal_gives_the_path_and_the_range) {
    assert_refused(*state, LS_VALUE(Stick, .move = 2),
                   "Stick.move: 2 is outside its range, -1 to 1");
    assert_refused(*state, LS_VALUE(Stick, .lean = 1.5f), "Stick.lean: 1.5 is outside its range");
    assert_refused(*state, LS_VALUE(Storm, __builtin_inff()), "Storm.strength: it is not a finite");
    assert_refused(*state, LS_VALUE(Rules, .units = 1, .origin.y = LS_FIXED(2.25)),
                   "Rules.origin.y: 2.25 is outside its range, -2 to 2");
    assert_refused(*state, LS_VALUE(Route, .stops = {2, {[1].crew = {2, {1, LS_PROVISIONAL_BIT}}}}),
                   "Route.stops[1].crew[1]: it is a provisional entity");
}

static void count_entity(void *count, ls_entity *entity) {
    ++*(int *)count;
    *entity = 5;
}

TEST(only_entities_in_use_are_visited_and_an_overlong_list_is_reported) {
    const ls_column *column = &ls_schema_find(*state, "Route")->columns[0];
    Route route = {.stops = {2, {{.crew.count = 1}, {.crew.count = 2}, {.crew.count = 2}}}};
    int count = 0;
    ls_column_visit_entities(column, &route.stops, 1, count_entity, &count);
    assert_int_equal(count, 3);
    assert_int_equal(route.stops.items[1].crew.items[1], 5);
    assert_true(ls_column_tidy(column, &route.stops, 1));
    route.stops.items[0].crew.count = 3;
    assert_false(ls_column_tidy(column, &route.stops, 1));
    assert_int_equal(route.stops.items[0].crew.count, 2);
}

TEST(random_values_keep_to_their_ranges_and_reach_both_ends) {
    const ls_schema *schema = *state;
    const ls_entity entities[] = {11, 12};
    unsigned moves = 0;
    for (uint64_t round = 0, seed = 4; round < 2000; round++) {
        const ls_layout *layout = &schema->types[round % schema->type_count];
        uint8_t packed[VALUE_CAPACITY];
        ls_value_random(layout, &seed, entities, 2, packed);
        ls_error error;
        assert_ok(ls_value_check(layout, packed, LS_CHECK_RANGES, &error), error);
        if (layout == schema->input)
            moves |= 1u << (ls_scalar_load(LS_KIND_I8, packed) + 1);
    }
    assert_int_equal(moves, 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_bytes_are_little_endian_with_no_padding),
        cmocka_unit_test(any_native_bytes_pack_to_canonical_ones_that_survive_a_round_trip),
        cmocka_unit_test(a_tidied_column_is_its_packed_bytes_unless_it_needs_packing),
        cmocka_unit_test(the_check_accepts_exactly_the_bytes_that_packing_gives),
        cmocka_unit_test(a_refusal_gives_the_path_and_the_range),
        cmocka_unit_test(only_entities_in_use_are_visited_and_an_overlong_list_is_reported),
        cmocka_unit_test(random_values_keep_to_their_ranges_and_reach_both_ends)};
    return RUN_WITH_SCHEMA(tests);
}
