#include "schema/input_list.h"
#include "support/bytes.h"
#include "support/every_type.h"

static ls_inputs *one_of_each(const ls_schema *schema) {
    ls_inputs *inputs = ls_inputs_create(schema);
    ls_error error;
    assert_ok(ls_inputs_join(inputs, 3, "Zo\xc3\xab", &error) &&
                  ls_inputs_hold(inputs, 3, LS_VALUE(Stick, .move = -1), &error) &&
                  ls_inputs_order(inputs, 3, LS_VALUE(March, .units = {1, {9}}), &error) &&
                  ls_inputs_settings(inputs, LS_DEFAULTS(Rules), &error) &&
                  ls_inputs_policy(inputs, LS_POLICY_BEST_EFFORT, &error) &&
                  ls_inputs_add(inputs, &(ls_input){LS_INPUT_JOB_DROP, .number = 300}, &error) &&
                  ls_inputs_leave(inputs, 3, &error),
              error);
    return inputs;
}

TEST(a_list_has_fixed_bytes_that_decode_to_the_same_list) {
    ls_inputs *inputs = one_of_each(*state), *decoded = ls_inputs_create(*state);
    ls_buffer bytes = {0};
    ls_inputs_encode(inputs, &bytes);
    const uint8_t expected[] = {7,    1, 3,  4, 4, 'Z', 'o', 0xc3, 0xab, 3, 3, 6, 1,
                                0xff, 4, 3,  2, 0, 64,  5,   1,    0,    0, 0, 9, 5,
                                29,   1, 40, 6, 2, 8,   0,   0xac, 2,    2, 3};
    assert_int_equal(bytes.size, sizeof expected);
    assert_memory_equal(bytes.data, expected, sizeof expected);
    assert_true(ls_inputs_decode(decoded, bytes.data, bytes.size, NULL));
    assert_int_equal(ls_inputs_count(decoded), 7);
    for (uint32_t i = 0; i < 7; i++) {
        ls_input a = ls_inputs_at(inputs, i), b = ls_inputs_at(decoded, i);
        assert_true(a.kind == b.kind && a.player == b.player && a.subject == b.subject &&
                    a.number == b.number);
        assert_same_bytes(a.value, b.value);
    }
    ls_buffer_free(&bytes);
    ls_inputs_destroy(inputs);
    ls_inputs_destroy(decoded);
}

#define assert_refused(call, text)                                                                 \
    do {                                                                                           \
        assert_false(call);                                                                        \
        assert_contains(error.message, text);                                                      \
    } while (0)

TEST(a_refused_input_leaves_the_list_as_it_was) {
    ls_inputs *inputs = one_of_each(*state);
    ls_error error;
    assert_refused(ls_inputs_leave(inputs, 4, &error), "seats 0 to 3");
    assert_refused(ls_inputs_join(inputs, 0, "\xff", &error), "UTF-8");
    assert_refused(ls_inputs_join(inputs, 0, "a name that is longer than 31 bytes", &error), "31");
    assert_refused(ls_inputs_hold(inputs, 0, LS_VALUE(Stick, .move = 5), &error), "Stick.move");
    assert_refused(ls_inputs_order(inputs, 0, LS_DEFAULTS(Stick), &error), "not order");
    assert_refused(ls_inputs_order(inputs, 0, LS_VALUE(March, .units.count = 7), &error),
                   "at most 6");
    assert_refused(ls_inputs_order(inputs, 0, LS_VALUE(March, .cry = "\xc3"), &error), "March.cry");
    assert_refused(ls_inputs_policy(inputs, (ls_policy)3, &error), "no policy");
    assert_refused(ls_inputs_add(inputs, &(ls_input){LS_INPUT_JOB_MERGE, .subject = 1}, &error),
                   "no job");
    assert_int_equal(ls_inputs_count(inputs), 7);
    ls_inputs_destroy(inputs);
}

TEST(a_list_is_bounded_and_may_copy_its_own_items) {
    ls_inputs *inputs = one_of_each(*state);
    ls_error error;
    for (bool added = true; added;) {
        ls_input own = ls_inputs_at(inputs, 0);
        added = ls_inputs_add(inputs, &own, &error);
    }
    assert_int_equal(error.status, LS_ERROR_LIMIT);
    assert_int_equal(ls_inputs_count(inputs), LS_MAX_TICK_INPUTS);
    assert_memory_equal(ls_inputs_at(inputs, LS_MAX_TICK_INPUTS - 1).value.data, "Zo", 2);
    ls_inputs_destroy(inputs);
}

TEST(damaged_bytes_empty_the_list_or_are_the_one_encoding_of_another) {
    ls_inputs *inputs = one_of_each(*state);
    ls_buffer bytes = {0}, again = {0};
    ls_inputs_encode(inputs, &bytes);
    uint32_t accepted = 0;
    for (uint64_t round = 0, seed = 1; round < 20000; round++) {
        ls_bytes damaged = damaged_copy(&seed, ls_buffer_bytes(&bytes));
        if (ls_inputs_decode(inputs, damaged.data, damaged.size, NULL)) {
            accepted++;
            again.size = 0;
            ls_inputs_encode(inputs, &again);
            assert_same_bytes(ls_buffer_bytes(&again), damaged);
        } else {
            assert_int_equal(ls_inputs_count(inputs), 0);
        }
        free((void *)damaged.data);
    }
    assert_in_range(accepted, 100, 10000);
    ls_buffer_free(&bytes);
    ls_buffer_free(&again);
    ls_inputs_destroy(inputs);
}

TEST(an_unknown_kind_is_refused_by_its_number) {
    ls_inputs *inputs = ls_inputs_create(*state);
    ls_error error;
    assert_refused(ls_inputs_decode(inputs, (uint8_t[]){1, 77}, 2, &error), "no input of kind 77");
    ls_inputs_destroy(inputs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_has_fixed_bytes_that_decode_to_the_same_list),
        cmocka_unit_test(a_refused_input_leaves_the_list_as_it_was),
        cmocka_unit_test(a_list_is_bounded_and_may_copy_its_own_items),
        cmocka_unit_test(damaged_bytes_empty_the_list_or_are_the_one_encoding_of_another),
        cmocka_unit_test(an_unknown_kind_is_refused_by_its_number)};
    return RUN_WITH_SCHEMA(tests);
}
