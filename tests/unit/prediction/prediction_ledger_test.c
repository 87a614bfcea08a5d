// The rule by which a spawn or a notice is recognised again.
#include "base/memory.h"
#include "prediction/identities.h"
#include "prediction/ledger.h"
#include "schema/values.h"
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

TEST(of_two_candidates_the_nearer_gets_the_entry_whichever_comes_first) {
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

LS_STRUCT(Lock, (u8, strength), (entity, target));
LS_COMPONENT(Radar, (u64, number), (entity, first), (array(nested(Lock), 2), locks),
             (list(entity, 3), seen));
LS_GAME(.name = "radar", .rules_version = 1, LS_TYPES(Radar));

TEST(each_entity_field_is_translated_however_it_is_nested) {
    const ls_entity id = UINT64_C(1) << 32 | 5, other = id + 1;
    ls_schema *schema = ls_schema_create(&ls_game_module, NULL);
    const ls_layout *layout = ls_schema_find(schema, "Radar");
    ls_identities identities = {0};
    ls_entity name = ls_identities_add_local(&identities)->name;
    ls_identities_slot(&identities, id)->confirmed = (ls_naming){id, name};
    uint8_t got[sizeof(Radar)], wanted[sizeof(Radar)];
    ls_value_pack(layout, &(Radar){id, id, {{1, other}, {2, id}}, {2, {other, id}}}, got);
    ls_value_pack(layout, &(Radar){id, name, {{1, other}, {2, name}}, {2, {other, name}}}, wanted);
    ls_translate_value(&identities, LS_FROM_SERVER, layout, got);
    assert_memory_equal(got, wanted, layout->size);
    ls_identities_free(&identities);
    ls_schema_destroy(schema);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cause_matches_once_at_any_distance_but_only_within_a_few_ticks),
        cmocka_unit_test(a_series_that_comes_late_keeps_its_order),
        cmocka_unit_test(with_no_cause_only_what_is_near_and_not_early_matches),
        cmocka_unit_test(of_two_candidates_the_nearer_gets_the_entry_whichever_comes_first),
        cmocka_unit_test(any_number_of_repeats_match_and_the_search_for_the_rest_is_bounded),
        cmocka_unit_test(each_entity_field_is_translated_however_it_is_nested),
    };
    return RUN_TESTS(tests);
}
