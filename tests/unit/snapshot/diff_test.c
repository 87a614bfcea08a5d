#include "snapshot/diff.h"
#include "states.h"

static ls_difference diff(const ls_schema *schema, const ls_buffer *here, const ls_buffer *there) {
    ls_difference found;
    ls_error error;
    assert_ok(ls_diff_snapshots(schema, ls_buffer_bytes(here), ls_buffer_bytes(there), NULL, &found,
                                &error),
              error);
    return found;
}

static void assert_reads(const ls_difference *found, const char *expected) {
    ls_buffer text = {0};
    ls_difference_write_place(&text, found);
    ls_write_format(&text, ": %s, %s", found->here, found->there);
    assert_contains((const char *)text.data, expected);
    ls_buffer_free(&text);
}

TEST(each_part_of_the_state_is_named) {
    static const char *const cases[][3] = {
        {"'high':4", "'high':5", "entity 2v3, `Padded.high`: 4, 5"},
        {",'disabled':['Padded']", "", "entity 2v3, `Padded` (enabled): false, true"},
        {"'y':4", "'y':4.5", "entity 5v1, `Route.ends[1].y`: 4, 4.5"},
        {"'crew':['0v1']", "'crew':[null]", "`Route.stops[0].crew[0]`: \"0v1\", null"},
        {"'weights':[]", "'weights':[0]", "`Route.weights.count`: 0, 1"},
        {"'north'", "'south'", "`Route.name`: \"north\", \"south\""},
        {"{'id':'4v1'},", "", "entity 4v1 (exists): true, false"},
        {"{'id':'4v1'},", "{'id':'4v1'},{'id':'6v1'},", "entity 6v1 (exists): false, true"},
        {"'id':'0v1','Marked':{},", "'id':'0v1',", "entity 0v1, `Marked` (exists): true, false"},
        {"2.5", "-0.0", "singleton `Storm.strength`: 2.5, -0.0"},
        {"'Storm':{'strength':2.5}", "", "singleton `Storm` (exists): true, false"},
        {"'high':6", "'high':7",
         "a `spawn` queued for begin_simulation, entity new2, `Padded.high`: 6, 7"},
        {"'copies':2", "'copies':3", "entity new0 (copies): 2, 3"},
        {"'kind':'disable'", "'kind':'enable'",
         "entity new2, `Padded` (record): {\"kind\":\"disable\""},
        {"'pending':[", "'pending':[{'kind':'destroy','point':'begin_simulation','entity':'5v1'},",
         "a `destroy` queued for begin_simulation, entity 5v1 (record): null, {\"kind\""},
        {"'damage':8", "'damage':9", "a queued event, entity 0v1, `Hit.damage`: 8, 9"},
        {"'goal':11", "'goal':12", "the input of job `errands`, `Errand.goal`: 11, 12"},
        {"'team':2", "'team':3", "seat 0, `team`: 2, 3"},
        {"'fire':false", "'fire':true", "seat 0, `Stick.fire`: false, true"},
        {"['3v2','1v2']", "['1v2','3v2']", "the entity allocator, `free_slots[0]`: 3, 1"},
        {"'1v2'", "'1v3'", "the entity allocator, `generations[1]`: 2, 3"},
        {"'ended':false", "'ended':true", "the match, `ended`: false, true"}};
    ls_buffer here = edited_state(*state, "", "", NULL);
    assert_int_equal(diff(*state, &here, &here).part, LS_DIFFERENCE_NONE);
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        ls_buffer there = edited_state(*state, cases[i][0], cases[i][1], NULL);
        ls_difference found = diff(*state, &here, &there), back = diff(*state, &there, &here);
        assert_reads(&found, cases[i][2]);
        assert_string_equal(found.here, back.there);
        ls_buffer_free(&there);
    }
    ls_buffer_free(&here);
}

TEST(row_order_is_a_difference) {
    const char *texts[] = {"{\"entities\":[{\"id\":\"0v1\"},{\"id\":\"1v1\"}]}",
                           "{\"entities\":[{\"id\":\"1v1\"},{\"id\":\"0v1\"}]}"};
    ls_buffer states[2] = {{0}};
    for (int i = 0; i < 2; i++)
        assert_true(ls_snapshot_from_json(*state, texts[i], strlen(texts[i]), &states[i], NULL));
    ls_difference found = diff(*state, &states[0], &states[1]);
    assert_reads(&found, "entity 1v1 (row): 1, 0");
    ls_buffer_free(&states[0]);
    ls_buffer_free(&states[1]);
}

TEST(a_nan_is_found_wherever_it_is) {
    static const char *const cases[][3] = {
        {"'when':0.5", "'when':'NaN'", "entity 5v1, `Route.stops[0].when`"},
        {"2.5", "'NaN'", "singleton `Storm.strength`"},
        {"{'Padded':{'low':5,'high':6}}", "{'Padded':{}},{'Scalars':{'twice':'NaN'}}",
         "new2, `Scalars.twice`"},
        {"2.5", "'Infinity'", NULL}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        ls_buffer bytes = edited_state(*state, cases[i][0], cases[i][1], NULL);
        ls_arena arena = {0};
        ls_frame frame;
        assert_true(ls_snapshot_read(*state, ls_buffer_bytes(&bytes), &arena, &frame, NULL));
        ls_difference found = ls_find_nan(&frame);
        if (cases[i][2])
            assert_reads(&found, cases[i][2]);
        else
            assert_int_equal(found.part, LS_DIFFERENCE_NONE);
        ls_arena_free(&arena);
        ls_buffer_free(&bytes);
    }
}

// Traces and clients' claims are parsed without being judged, so the diff meets any bytes.
TEST(any_state_that_parses_gives_valid_json_and_no_true_change_is_missed) {
    ls_buffer here = edited_state(*state, "", "", NULL), text = {0};
    drop_checksum(*state, &here);
    ls_arena arena = {0};
    uint32_t compared = 0;
    for (uint64_t round = 0, seed = 1; round < 20000; round++) {
        ls_bytes there = damaged_copy(&seed, ls_buffer_bytes(&here));
        ls_difference found;
        ls_frame frame;
        if (ls_diff_snapshots(*state, ls_buffer_bytes(&here), there, NULL, &found, NULL)) {
            compared++;
            if (ls_snapshot_read(*state, there, &arena, &frame, NULL))
                assert_int_equal(!found.part, !memcmp(here.data, there.data, there.size));
            text.size = 0;
            ls_write_text(&text, "{\"tick\":0");
            ls_difference_write_json(&text, &found, "here", "there");
            ls_write_text(&text, "}");
            json_t *json = json_loads((const char *)text.data, 0, NULL);
            assert_non_null(json);
            json_decref(json);
        }
        ls_arena_reset(&arena);
        free((void *)there.data);
    }
    assert_true(compared > 10000);
    ls_arena_free(&arena);
    ls_buffer_free(&here);
    ls_buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_part_of_the_state_is_named),
        cmocka_unit_test(row_order_is_a_difference),
        cmocka_unit_test(a_nan_is_found_wherever_it_is),
        cmocka_unit_test(any_state_that_parses_gives_valid_json_and_no_true_change_is_missed)};
    return RUN_WITH_SCHEMA(tests);
}
