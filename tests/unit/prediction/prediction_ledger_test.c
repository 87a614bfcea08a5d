// The rule by which a spawn or a notice is recognised again.
#include "base/memory.h"
#include "prediction/ledger.h"
#include "support/test.h"

enum { TOLERANCE = 5, SHOOTER = 7 };

// A cause of 0 is none.
static ls_likeness shot(uint64_t cause, double x) {
    return (ls_likeness){.key = cause,
                         .has_cause = cause != 0,
                         .content = (uint64_t)(x * 1000),
                         .has_place = true,
                         .place = {x, 0}};
}

static void predict(ls_ledger *ledger, uint64_t tick, ls_likeness likeness) {
    ls_ledger_add(ledger, (ls_ledger_entry){.likeness = likeness, .tick = tick});
}

static uint32_t confirm(ls_ledger *ledger, uint64_t tick, ls_likeness likeness) {
    ls_candidate candidate = {.likeness = likeness};
    ls_ledger_match(ledger, &candidate, 1, (ls_match_rule){tick, TOLERANCE, true, 0});
    return candidate.match;
}

TEST(a_cause_matches_once_at_any_distance_but_only_within_a_few_ticks) {
    ls_ledger ledger = {0};
    predict(&ledger, 10, shot(SHOOTER, 0));
    assert_int_equal(confirm(&ledger, 10, shot(SHOOTER + 1, 0)), LS_NO_MATCH);
    assert_int_equal(confirm(&ledger, 16, shot(SHOOTER, 0)), LS_NO_MATCH);
    assert_int_equal(confirm(&ledger, 15, shot(SHOOTER, 500)), 0);
    assert_int_equal(confirm(&ledger, 15, shot(SHOOTER, 500)), LS_NO_MATCH);
    ls_ledger_clear(&ledger);
}

TEST(a_series_that_comes_late_keeps_its_order) {
    ls_ledger ledger = {0};
    for (uint32_t i = 0; i < 4; i++)
        predict(&ledger, 10 + 3 * i, shot(SHOOTER, 3 * i));
    for (uint32_t i = 0; i < 4; i++)
        assert_int_equal(confirm(&ledger, 12 + 3 * i, shot(SHOOTER, 2 + 3 * i)), i);
    ls_ledger_clear(&ledger);
}

TEST(with_no_cause_only_what_is_near_and_not_early_matches) {
    ls_ledger ledger = {0};
    predict(&ledger, 10, shot(0, 0));
    assert_int_equal(confirm(&ledger, 9, shot(0, 1)), LS_NO_MATCH);
    assert_int_equal(confirm(&ledger, 10, shot(0, 5)), LS_NO_MATCH);
    assert_int_equal(confirm(&ledger, 11, shot(0, 5)), 0);
    ls_ledger_clear(&ledger);
}

TEST(of_two_candidates_the_liker_gets_the_entry_whichever_comes_first) {
    ls_ledger ledger = {0};
    predict(&ledger, 10, shot(0, 0));
    predict(&ledger, 10, shot(0, 5));
    ls_candidate candidates[] = {{.likeness = shot(0, 2)}, {.likeness = shot(0, 0.5)}};
    ls_ledger_match(&ledger, candidates, 2, (ls_match_rule){10, TOLERANCE, true, 0});
    assert_int_equal(candidates[0].match, 1);
    assert_int_equal(candidates[1].match, 0);
    ls_ledger_clear(&ledger);
}

static uint32_t matched_of_many(uint32_t count, double shift) {
    ls_ledger ledger = {0};
    ls_candidate *candidates = ls_allocate(count, sizeof *candidates);
    for (uint32_t i = 0; i < count; i++) {
        predict(&ledger, 10, shot(0, i));
        candidates[i].likeness = shot(0, i + shift);
    }
    ls_ledger_match(&ledger, candidates, count, (ls_match_rule){10, TOLERANCE, false, 0});
    uint32_t matched = 0;
    for (uint32_t i = 0; i < count; i++)
        matched += candidates[i].match == i;
    ls_free(candidates);
    ls_ledger_clear(&ledger);
    return matched;
}

TEST(any_number_of_repeats_match_and_the_search_for_the_rest_is_bounded) {
    assert_int_equal(matched_of_many(100000, 0), 100000);
    assert_int_equal(matched_of_many(500, 0.25), 500);
    assert_true(matched_of_many(100000, 0.25) < 100000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cause_matches_once_at_any_distance_but_only_within_a_few_ticks),
        cmocka_unit_test(a_series_that_comes_late_keeps_its_order),
        cmocka_unit_test(with_no_cause_only_what_is_near_and_not_early_matches),
        cmocka_unit_test(of_two_candidates_the_liker_gets_the_entry_whichever_comes_first),
        cmocka_unit_test(any_number_of_repeats_match_and_the_search_for_the_rest_is_bounded),
    };
    return RUN_TESTS(tests);
}
