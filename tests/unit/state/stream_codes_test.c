#include "support/test.h"

#include "state_codec/lanes.h"
#include "state_codec/record.h"

static uint32_t any_width(uint64_t *seed) {
    uint32_t width = draw(seed, 33);
    uint32_t bits = draw(seed, 4) ? (uint32_t)ls_mix64(*seed) : UINT32_MAX;
    return width ? bits >> (32 - width) : 0;
}

TEST(codes_read_back_at_every_order_and_have_their_stated_length) {
    uint8_t bytes[64 * 9 + LS_BIT_WRITER_SLACK_BYTES];
    for (uint64_t round = 0; round < 2000; round++) {
        ls_bit_writer writer = {.start = bytes, .next = bytes};
        uint32_t order = round % 32, values[64];
        size_t length = 0;
        uint64_t seed = round;
        for (size_t i = 0; i < 64; i++) {
            values[i] = any_width(&seed);
            ls_put_code(&writer, values[i], order);
            length += ls_code_length(values[i], order);
        }
        assert_int_equal(ls_bits_written(&writer), length);
        ls_bit_reader reader = {.data = bytes, .size = (length + 7) / 8};
        for (size_t i = 0; i < 64; i++)
            assert_int_equal(ls_get_code(&reader, order), values[i]);
        assert_false(ls_bits_failed(&reader));
        ls_get_code(&reader, order);
        assert_true(ls_bits_failed(&reader));
    }
}

TEST(subsets_read_back_and_cost_at_most_a_bit_a_candidate) {
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 20000; round++) {
        uint64_t candidates = 0, subset = 0;
        uint32_t candidate_odds = draw(&seed, 20), subset_odds = draw(&seed, 20);
        for (uint32_t row = 0; row < LS_PAGE_ROWS; row++) {
            candidates |= (uint64_t)(draw(&seed, 16) < candidate_odds) << row;
            subset |= (uint64_t)(draw(&seed, 256) < subset_odds * subset_odds) << row;
        }
        subset &= candidates;
        uint8_t bytes[32];
        ls_bit_writer writer = {.start = bytes, .next = bytes};
        ls_put_subset(&writer, subset, candidates);
        assert_true(ls_bits_written(&writer) <= ls_count_rows(candidates) + 3);
        ls_bit_reader reader = {.data = bytes, .size = (ls_bits_written(&writer) + 7) / 8};
        assert_int_equal(ls_get_subset(&reader, candidates), subset);
        assert_int_equal(reader.position, ls_bits_written(&writer));
    }
}

// The sheets' capacity rests on this bound.
TEST(lanes_of_any_values_read_back_and_a_lone_one_takes_at_most_43_bits) {
    uint64_t seed = 2;
    for (uint32_t round = 0; round < 20000; round++) {
        uint32_t sent[LS_PAGE_ROWS], got[LS_PAGE_ROWS], base[LS_PAGE_ROWS], older[LS_PAGE_ROWS];
        bool has_base = round % 3 != 0;
        ls_lane_bases bases = {.count = round % 2 ? 1 : 1 + draw(&seed, LS_PAGE_ROWS),
                               .weight = round % 5 ? draw(&seed, 255 * 256 + 1) : 256,
                               .base = has_base ? base : NULL,
                               .older = has_base ? older : NULL};
        uint32_t change_percent = draw(&seed, 120);
        for (uint32_t i = 0; i < bases.count; i++) {
            base[i] = has_base ? any_width(&seed) : 0;
            older[i] = base[i] - any_width(&seed);
            sent[i] = base[i] + (draw(&seed, 100) < change_percent ? any_width(&seed) : 0);
        }
        uint8_t bytes[LS_MAX_BODY_BYTES / LS_SHEET_CAPACITY];
        ls_bit_writer writer = {.start = bytes, .next = bytes};
        ls_put_lane(&writer, &bases, sent);
        assert_true(bases.count > 1 || 1 + ls_bits_written(&writer) <= 43);
        ls_bit_reader reader = {.data = bytes, .size = (ls_bits_written(&writer) + 7) / 8};
        ls_get_lane(&reader, &bases, got);
        assert_int_equal(reader.position, ls_bits_written(&writer));
        assert_memory_equal(got, sent, bases.count * sizeof *got);
    }
}

TEST(steps_round_down_but_never_out_of_the_range) {
    assert_int_equal(ls_quantise(LS_KIND_I32, 31, 16), 1);
    assert_int_equal(ls_quantise(LS_KIND_I32, -1, 16), -1);
    assert_int_equal(ls_quantise(LS_KIND_I32, -16, 16), -1);
    assert_int_equal(ls_quantise(LS_KIND_I8, -125, 3), -42);
    assert_int_equal(ls_quantise(LS_KIND_I8, -128, 3), -42);
    assert_int_equal(ls_quantise(LS_KIND_I8, -1, 1000), 0);
    assert_int_equal(ls_quantise(LS_KIND_I64, INT64_MIN, 10), INT64_MIN / 10);
    assert_int_equal(ls_quantise(LS_KIND_U64, -1, 10), UINT64_MAX / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(codes_read_back_at_every_order_and_have_their_stated_length),
        cmocka_unit_test(subsets_read_back_and_cost_at_most_a_bit_a_candidate),
        cmocka_unit_test(lanes_of_any_values_read_back_and_a_lone_one_takes_at_most_43_bits),
        cmocka_unit_test(steps_round_down_but_never_out_of_the_range),
    };
    return RUN_TESTS(tests);
}
