// Recordings that are cut, damaged or forged.
#include "base/memory.h"
#include "match.h"
#include "recording/record.h"
#include "replay/script.h"
#include "support/bytes.h"
#include "support/replay_show.h"
#include <jansson.h>
#include <stdio.h>

enum { TICKS = 9, KEYFRAME_TICKS = 4, MOST_RECORDS = 64 };

typedef struct sample {
    test_match *match;
    ls_buffer bytes;
    ls_record records[MOST_RECORDS];
    uint32_t record_count;
} sample;

static int make_sample(void **state) {
    sample *made = LS_NEW(sample);
    made->match = match_create(2, 0);
    made->bytes = match_record(made->match, TICKS, KEYFRAME_TICKS, true);
    ls_record_window window = {.source = ls_recording_source_of(ls_buffer_bytes(&made->bytes))};
    for (uint64_t at = LS_RECORDING_MAGIC_BYTES; at < made->bytes.size;) {
        ls_record *record = &made->records[made->record_count++];
        assert_int_equal(ls_record_read(&window, at, record, NULL), LS_RECORD_WHOLE);
        at = record->end;
    }
    *state = made;
    return 0;
}

static int free_sample(void **state) {
    sample *made = *state;
    ls_buffer_free(&made->bytes);
    match_destroy(made->match);
    free(made);
    return 0;
}

// The last tick whose record ends within `size` bytes, or -1.
static int whole_ticks(const sample *whole, uint64_t size) {
    int tick = -1;
    for (uint32_t i = 0; i < whole->record_count && whole->records[i].end <= size; i++)
        tick += whole->records[i].kind == LS_RECORD_HASH ||
                (whole->records[i].kind == LS_RECORD_MARK && tick < 0);
    return tick;
}

static void assert_cut_at(const sample *whole, const ls_verdict *verdict, int tick) {
    assert_ok(verdict->outcome == LS_VERIFIED, verdict->error);
    assert_false(verdict->closed);
    assert_int_equal(verdict->tick, tick);
    assert_int_equal(verdict->hash, whole->match->hashes[tick]);
}

TEST(a_cut_at_any_byte_verifies_to_the_last_whole_tick) {
    const sample *whole = *state;
    for (size_t size = 0; size < whole->bytes.size; size++) {
        // An exact copy, so that a read past the cut is out of bounds.
        uint8_t *part = memcpy(ls_allocate(size, 1), whole->bytes.data, size);
        ls_verdict verdict = verify_bytes(whole->match, (ls_bytes){part, size});
        free(part);
        int tick = whole_ticks(whole, size);
        if (tick >= 0) {
            assert_cut_at(whole, &verdict, tick);
        } else {
            assert_int_equal(verdict.outcome, LS_UNUSABLE);
            assert_contains(verdict.error.message, size ? "cut short" : "empty");
        }
    }
    ls_verdict verdict = verify_bytes(whole->match, ls_buffer_bytes(&whole->bytes));
    assert_true(verdict.outcome == LS_VERIFIED && verdict.closed && verdict.tick == TICKS);
}

// The file is unfinished here, so a longer length would reach past its end and look like a cut.
TEST(every_flipped_bit_is_reported_with_its_record_and_the_last_good_tick) {
    sample *whole = *state;
    for (uint32_t i = 0; i < whole->record_count; i++) {
        const ls_record *record = &whole->records[i];
        char offset[64], tick[64];
        (void)snprintf(offset, sizeof offset, "damaged at offset %d", (int)record->offset);
        (void)snprintf(tick, sizeof tick, "last good tick is %d,",
                       whole_ticks(whole, record->offset));
        for (uint64_t bit = record->offset * 8; bit < record->end * 8; bit++) {
            flip_bit(whole->bytes.data, bit);
            ls_verdict verdict =
                verify_bytes(whole->match, (ls_bytes){whole->bytes.data, (size_t)record->end});
            flip_bit(whole->bytes.data, bit);
            assert_int_equal(verdict.outcome, LS_UNUSABLE);
            assert_contains(verdict.error.message, offset);
            assert_contains(verdict.error.message, i < 2 ? "before any good tick" : tick);
        }
    }
    for (unsigned bit = 0; bit < LS_RECORDING_MAGIC_BYTES * 8; bit++) {
        flip_bit(whole->bytes.data, bit);
        assert_int_equal(verify_bytes(whole->match, ls_buffer_bytes(&whole->bytes)).outcome,
                         LS_UNUSABLE);
        flip_bit(whole->bytes.data, bit);
    }
}

TEST(zeros_that_a_power_cut_left_are_a_cut_but_zeros_inside_are_damage) {
    const sample *whole = *state;
    const ls_record *last = &whole->records[whole->record_count - 1];
    uint8_t *copy = ls_allocate(whole->bytes.size, 1);
    for (size_t size = (size_t)whole->records[1].end; size < last->offset; size++) {
        memcpy(copy, whole->bytes.data, size);
        ls_verdict verdict = verify_bytes(whole->match, (ls_bytes){copy, whole->bytes.size});
        size_t same = size;
        while (!whole->bytes.data[same])
            same++;
        assert_cut_at(whole, &verdict, whole_ticks(whole, same));
    }
    memcpy(copy, whole->bytes.data, whole->bytes.size);
    memset(copy + whole->records[4].offset, 0, 100);
    assert_int_equal(verify_bytes(whole->match, (ls_bytes){copy, whole->bytes.size}).outcome,
                     LS_UNUSABLE);
    free(copy);
}

TEST(a_record_that_is_dropped_or_added_is_damage) {
    const sample *whole = *state;
    for (uint32_t i = 1; i + 1 < whole->record_count; i++) {
        const ls_record *record = &whole->records[i];
        ls_buffer spliced = {0};
        ls_write_bytes(&spliced, whole->bytes.data, (size_t)record->offset);
        ls_write_bytes(&spliced, whole->bytes.data + record->end,
                       whole->bytes.size - (size_t)record->end);
        assert_int_equal(verify_bytes(whole->match, ls_buffer_bytes(&spliced)).outcome,
                         LS_UNUSABLE);
        ls_buffer_free(&spliced);
    }
    ls_buffer doubled = {0};
    ls_write_bytes(&doubled, whole->bytes.data, whole->bytes.size);
    ls_write_bytes(&doubled, whole->bytes.data, whole->bytes.size);
    ls_verdict verdict = verify_bytes(whole->match, ls_buffer_bytes(&doubled));
    assert_contains(verdict.error.message, "bytes after the index");
    ls_buffer_free(&doubled);
}

// Writes the sample again with good checksums, but with one record's kind and payload replaced.
static ls_buffer forge(const sample *whole, uint32_t place, ls_record_kind kind, ls_bytes payload) {
    ls_buffer out = {0};
    ls_write_bytes(&out, LS_RECORDING_MAGIC, LS_RECORDING_MAGIC_BYTES);
    for (uint32_t i = 0; i < whole->record_count; i++)
        ls_record_write(&out, out.size, i == place ? kind : whole->records[i].kind,
                        i == place ? payload : whole->records[i].payload);
    return out;
}

static ls_verdict verify_with_byte(const sample *whole, uint32_t place, size_t at, uint8_t flip) {
    const ls_record *record = &whole->records[place];
    ls_buffer payload = {0};
    ls_write_bytes(&payload, record->payload.data, record->payload.size);
    LS_ASSERT(payload.data);
    payload.data[at] ^= flip;
    ls_buffer forged = forge(whole, place, record->kind, ls_buffer_bytes(&payload));
    ls_verdict verdict = verify_bytes(whole->match, ls_buffer_bytes(&forged));
    ls_buffer_free(&forged);
    ls_buffer_free(&payload);
    return verdict;
}

TEST(another_version_is_named_and_a_forged_hash_diverges) {
    const sample *whole = *state;
    ls_verdict verdict = verify_with_byte(whole, 0, 0, 0x40);
    assert_int_equal(verdict.error.status, LS_ERROR_VERSION);
    assert_contains(verdict.error.message, "format version 65");
    verdict = verify_with_byte(whole, 0, 4, 0x40);
    assert_contains(verdict.error.message, "simulation version");

    verdict = verify_with_byte(whole, 0, 8, 1); // The seed.
    assert_true(verdict.outcome == LS_DIVERGED && verdict.divergence.kind == LS_DIVERGED_START);

    assert_int_equal(whole->records[6].kind, LS_RECORD_HASH);
    verdict = verify_with_byte(whole, 6, 0, 1);
    assert_true(verdict.outcome == LS_DIVERGED && verdict.divergence.kind == LS_DIVERGED_STEP);
    assert_int_equal(verdict.divergence.tick, 2);
    assert_int_equal(verdict.tick, 1);
}

// Without its index, whose offsets would be wrong.
static ls_verdict verify_with_records_between(const sample *whole, ls_record_kind kind) {
    ls_buffer out = {0};
    ls_write_bytes(&out, LS_RECORDING_MAGIC, LS_RECORDING_MAGIC_BYTES);
    for (uint32_t i = 0; i + 1 < whole->record_count; i++) {
        ls_record_write(&out, out.size, whole->records[i].kind, whole->records[i].payload);
        ls_record_write(&out, out.size, kind, (ls_bytes){(const uint8_t *)"later", 5});
    }
    ls_verdict verdict = verify_bytes(whole->match, ls_buffer_bytes(&out));
    ls_buffer_free(&out);
    return verdict;
}

TEST(the_records_of_a_later_release_are_passed_over) {
    const sample *whole = *state;
    for (int kind = 11; kind <= 15; kind++) {
        ls_verdict verdict = verify_with_records_between(whole, (ls_record_kind)kind);
        assert_cut_at(whole, &verdict, TICKS);
    }
    assert_int_equal(verify_with_records_between(whole, (ls_record_kind)0).outcome, LS_UNUSABLE);
}

static void seek_everywhere(const sample *whole, ls_bytes bytes) {
    ls_recording_source source = ls_recording_source_of(bytes);
    ls_recording_reader *reader = ls_recording_open(&source, NULL);
    ls_replayer *replayer =
        reader ? ls_replayer_create(reader, whole->match->game, NULL, NULL) : NULL;
    for (uint64_t step = 0; replayer && step <= TICKS; step += 3) {
        uint64_t tick = TICKS - step;
        bool verified = false;
        ls_world *world = replay_show(replayer, tick, &verified, NULL);
        if (verified)
            assert_int_equal(ls_world_hash(world), whole->match->hashes[ls_world_tick(world)]);
    }
    ls_replayer_destroy(replayer);
    ls_recording_close(reader);
}

TEST(forged_records_with_good_checksums_never_give_a_wrong_state) {
    const sample *whole = *state;
    uint64_t seed = 5;
    uint32_t refused = 0;
    for (uint32_t round = 0; round < 3000; round++) {
        uint32_t place = 1 + draw(&seed, whole->record_count - 1);
        const ls_record *record = &whole->records[place];
        ls_buffer payload = {0};
        ls_write_bytes(&payload, record->payload.data, record->payload.size);
        ls_record_kind kind = draw(&seed, 4) ? record->kind : (ls_record_kind)draw(&seed, 16);
        if (payload.size && draw(&seed, 4))
            payload.data[draw(&seed, (uint32_t)payload.size)] = (uint8_t)draw(&seed, 256);
        else
            payload.size = draw(&seed, (uint32_t)payload.size + 1);
        ls_buffer forged = forge(whole, place, kind, ls_buffer_bytes(&payload));
        ls_verdict verdict = verify_bytes(whole->match, ls_buffer_bytes(&forged));
        if (verdict.outcome == LS_VERIFIED)
            assert_int_equal(verdict.hash, whole->match->hashes[verdict.tick]);
        refused += verdict.outcome != LS_VERIFIED;
        seek_everywhere(whole, ls_buffer_bytes(&forged));
        ls_buffer_free(&forged);
        ls_buffer_free(&payload);
    }
    assert_true(refused > 2000);
}

// As `inputs` does, which trusts no game to agree with the file's schema.
static bool prints_as_script(ls_bytes bytes) {
    ls_recording_source source = ls_recording_source_of(bytes);
    ls_recording_reader *reader = ls_recording_open(&source, NULL);
    if (!reader)
        return false;
    ls_script_writer writer = {0};
    ls_buffer text = {0};
    ls_script_write_header(ls_recording_header_of(reader), TICKS, &text);
    for (ls_recording_event event;
         ls_recording_next(reader, &event, NULL) && event.kind < LS_RECORDED_END;)
        if (event.kind == LS_RECORDED_INPUTS)
            ls_script_write_tick(&writer, event.tick, event.inputs, &text);
    for (char *line = (char *)text.data, *end; (end = strchr(line, '\n')); line = end + 1) {
        json_t *json = json_loadb(line, (size_t)(end - line), 0, NULL);
        assert_true(json_is_object(json));
        json_decref(json);
    }
    ls_buffer_free(&text);
    ls_recording_close(reader);
    return true;
}

TEST(a_forged_header_is_refused_or_gives_well_formed_json) {
    const sample *whole = *state;
    ls_bytes header = whole->records[0].payload;
    uint8_t *payload = ls_allocate(header.size, 1);
    uint32_t printed = 0;
    for (size_t bit = 0; bit < header.size * 8; bit++) {
        memcpy(payload, header.data, header.size);
        flip_bit(payload, bit);
        ls_buffer forged = forge(whole, 0, LS_RECORD_HEADER, (ls_bytes){payload, header.size});
        printed += prints_as_script(ls_buffer_bytes(&forged));
        ls_buffer_free(&forged);
    }
    free(payload);
    assert_in_range(printed, 1, header.size * 8 - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_at_any_byte_verifies_to_the_last_whole_tick),
        cmocka_unit_test(every_flipped_bit_is_reported_with_its_record_and_the_last_good_tick),
        cmocka_unit_test(zeros_that_a_power_cut_left_are_a_cut_but_zeros_inside_are_damage),
        cmocka_unit_test(a_record_that_is_dropped_or_added_is_damage),
        cmocka_unit_test(another_version_is_named_and_a_forged_hash_diverges),
        cmocka_unit_test(the_records_of_a_later_release_are_passed_over),
        cmocka_unit_test(forged_records_with_good_checksums_never_give_a_wrong_state),
        cmocka_unit_test(a_forged_header_is_refused_or_gives_well_formed_json),
    };
    return cmocka_run_group_tests(tests, make_sample, free_sample) != 0;
}
