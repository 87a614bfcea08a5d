// What goes into a recording comes out, and any tick can be reached.
#include "match.h"
#include "schema/input_list.h"
#include "schema/values.h"
#include "support/bytes.h"
#include "support/replay_show.h"

static void add_random_input(const ls_schema *schema, uint64_t *seed, ls_inputs *inputs) {
    const ls_layout *order = ls_schema_find(schema, draw(seed, 2) ? "Pay" : "Stamp");
    const ls_entity entities[] = {UINT64_C(1) << 32, UINT64_C(9) << 32 | 70000};
    uint8_t value[LS_MAX_INPUT_BYTES];
    ls_input input = {.player = (ls_player)(draw(seed, 2) ? draw(seed, 3) : draw(seed, 128))};
    const ls_layout *layout = NULL;
    input.kind = draw(seed, 2) ? LS_INPUT_HELD : LS_INPUT_JOIN + draw(seed, LS_INPUT_POLICY);
    if (input.kind == LS_INPUT_JOIN) {
        input.value = (ls_bytes){(const uint8_t *)"somebody", draw(seed, 9)};
    } else if (input.kind == LS_INPUT_HELD) {
        layout = schema->input;
    } else if (input.kind == LS_INPUT_ORDER) {
        layout = order;
        input.subject = order->id;
        input.number = *seed >> draw(seed, 64);
    } else if (input.kind != LS_INPUT_LEAVE) {
        layout = input.kind == LS_INPUT_SETTINGS ? schema->settings : NULL;
        input.subject = (uint16_t)(layout ? 0 : draw(seed, 3));
        input.player = 0;
    }
    if (layout) {
        // Few distinct values, so that a seat often holds the same one again.
        uint64_t value_seed = draw(seed, 2) ? draw(seed, 2) : *seed;
        ls_value_random(layout, &value_seed, entities, 2, value);
        input.value = (ls_bytes){value, layout->size};
    }
    ls_error error;
    assert_ok(ls_inputs_add(inputs, &input, &error), error);
}

static void fill_randomly(ls_inputs *inputs, uint64_t tick) {
    uint64_t seed = tick;
    ls_inputs_clear(inputs);
    // Some ticks are past what a short length holds.
    for (uint32_t count = draw(&seed, tick % 50 ? 12 : 900); count; count--)
        add_random_input(ls_inputs_schema(inputs), &seed, inputs);
}

static void assert_same_inputs(const ls_inputs *a, const ls_inputs *b) {
    ls_buffer a_bytes = {0}, b_bytes = {0};
    ls_inputs_encode(a, &a_bytes);
    ls_inputs_encode(b, &b_bytes);
    assert_same_buffers(&a_bytes, &b_bytes);
    ls_buffer_free(&a_bytes);
    ls_buffer_free(&b_bytes);
}

TEST(random_inputs_read_back_from_the_start_and_from_any_keyframe) {
    enum { TICKS = 400 };
    test_match *match = match_create(0, 0);
    ls_memory_recording *recording = ls_memory_recording_create(&match->header, 64);
    const ls_recording_sink *sink = ls_memory_recording_sink(recording);
    for (uint64_t tick = 0; tick <= TICKS; tick++) {
        fill_randomly(match->inputs, tick);
        if (tick)
            sink->inputs(sink->self, match->inputs);
        if (sink->reached(sink->self, tick, ~tick))
            sink->keyframe(sink->self, &(ls_buffer){0});
    }
    ls_recording_reader *reader = open_bytes(ls_memory_recording_bytes(recording));
    ls_recording_summary summary;
    ls_error error;
    assert_ok(ls_recording_survey(reader, true, &summary, &error), error);
    assert_int_equal(summary.keyframe_count, 1 + TICKS / 64);
    for (uint32_t i = 0; i < summary.keyframe_count; i++) {
        ls_recording_seek(reader, i ? &summary.keyframes[i] : NULL);
        uint64_t tick = summary.keyframes[i].tick;
        for (ls_recording_event event = {0}; event.kind != LS_RECORDED_CUT;) {
            assert_ok(ls_recording_next(reader, &event, &error), error);
            if (event.kind == LS_RECORDED_HASH)
                assert_int_equal(event.hash, ~tick);
            if (event.kind != LS_RECORDED_INPUTS)
                continue;
            fill_randomly(match->inputs, ++tick);
            assert_same_inputs(event.inputs, match->inputs);
        }
        assert_int_equal(tick, TICKS);
    }
    ls_recording_summary_free(&summary);
    ls_recording_close(reader);
    ls_memory_recording_destroy(recording);
    match_destroy(match);
}

// Old files must keep reading, so a change to these bytes needs a new LS_RECORDING_VERSION.
TEST(a_ticks_bytes_are_those_of_the_format_document) {
    // clang-format off
    static const uint8_t expected[] = {
        0x82, 0x01, 0x77, 0x66,             // A record of inputs, of 24 bytes.
        1, 2, 0, 0, 2, 2, 'A', 'l', 0,      // Seat 2 joins as "Al".
        3, 2, 0x48, 0x23, 0x81, 0x82, 0x02, // Seat 0 aims at 0x1234, and seat 2 moves by 1.
        4, 2, 4, 0, 88, 1, 9, 87,           // Seat 2 pays 9.
        0x9a, 0x62, 0xa7, 0xbd,             // The checksum, at offset 32.
        0x83, 0x00, 0x28, 0x2f,             // A record of a hash.
        0xef, 0xcd, 0xab, 0x89, 0x67, 0x45, 0x23, 0x01,
        0xcd, 0x21, 0x74, 0x9f};
    // clang-format on
    test_match *match = match_create(0, 0);
    assert_true(ls_inputs_join(match->inputs, 2, "Al", NULL) &&
                ls_inputs_hold(match->inputs, 0, LS_VALUE(Pad, .aim = 0x1234), NULL) &&
                ls_inputs_hold(match->inputs, 2, LS_VALUE(Pad, .move = 1), NULL) &&
                ls_inputs_order(match->inputs, 2, LS_VALUE(Pay, .amount = 9), NULL));
    ls_recording_writer *writer = ls_recording_writer_create(match->header.schema);
    ls_buffer bytes = {0};
    ls_recording_write_mark(writer, 0, 0, 0, &bytes);
    bytes.size = 0;
    ls_recording_write_inputs(writer, match->inputs, &bytes);
    ls_recording_write_hash(writer, UINT64_C(0x0123456789abcdef), &bytes);
    assert_int_equal(bytes.size, sizeof expected);
    assert_memory_equal(bytes.data, expected, sizeof expected);
    ls_buffer_free(&bytes);
    ls_recording_writer_destroy(writer);
    match_destroy(match);
}

static ls_world *seek(ls_replayer *replayer, uint64_t tick) {
    ls_error error;
    assert_ok(ls_replayer_seek(replayer, tick, &error) == LS_REPLAYER_AGREES, error);
    assert_int_equal(ls_world_tick(ls_replayer_world(replayer)), tick);
    return ls_replayer_world(replayer);
}

TEST(seeks_give_the_hashes_of_straight_play_with_or_without_the_index) {
    for (int closed = 0; closed < 2; closed++) {
        test_match *match = match_create(3, 20000); // Keyframes of several chunks.
        ls_buffer bytes = match_record(match, 200, 45, closed);
        ls_recording_reader *reader = open_bytes(ls_buffer_bytes(&bytes));
        ls_replayer *replayer = ls_replayer_create(reader, match->game, NULL, NULL);
        uint64_t seed = 1;
        for (int round = 0; round < 30; round++) {
            uint64_t tick = round < 2 ? (uint64_t)round * 200 : draw(&seed, 201);
            assert_int_equal(ls_world_hash(seek(replayer, tick)), match->hashes[tick]);
        }
        ls_error error;
        assert_int_equal(ls_replayer_seek(replayer, 201, &error), LS_REPLAYER_FAILED);
        assert_contains(error.message, "the last one is 200");
        ls_replayer_destroy(replayer);
        ls_recording_close(reader);
        ls_buffer_free(&bytes);
        match_destroy(match);
    }
}

TEST(orders_round_a_keyframe_apply_once_after_any_seek) {
    test_match *match = match_create(0, 0);
    ls_memory_recording *recording = ls_memory_recording_create(&match->header, 10);
    const ls_recording_sink *sink = ls_memory_recording_sink(recording);
    match_report(match, sink);
    assert_true(ls_inputs_join(match->inputs, 0, NULL, NULL));
    match_play(match, sink, 8);
    for (uint32_t tick = 9; tick <= 11; tick++) {
        assert_true(ls_inputs_order(match->inputs, 0, LS_VALUE(Pay, .amount = tick), NULL));
        match_play(match, sink, tick);
    }
    match_play(match, sink, 13);

    ls_recording_reader *reader = open_bytes(ls_memory_recording_bytes(recording));
    ls_replayer *replayer = ls_replayer_create(reader, match->game, NULL, NULL);
    const uint32_t orders_by[] = {[9] = 1, [10] = 2, [11] = 3, [12] = 3};
    for (uint64_t from = 8; from <= 12; from++) {
        for (uint64_t to = 8; to <= 12; to++) {
            seek(replayer, from);
            assert_int_equal(LS_WORLD_SINGLETON(seek(replayer, to), Books)->orders, orders_by[to]);
        }
    }
    ls_replayer_destroy(replayer);
    ls_recording_close(reader);
    ls_memory_recording_destroy(recording);
    match_destroy(match);
}

TEST(a_keyframe_that_disagrees_with_the_simulation_is_a_divergence) {
    test_match *match = match_create(2, 0), *other = match_create(1, 0);
    ls_memory_recording *recording = ls_memory_recording_create(&match->header, 10);
    const ls_recording_sink *sink = ls_memory_recording_sink(recording);
    match_report(match, sink);
    match_play(match, sink, 9);
    match_play(other, NULL, 10);
    sink->inputs(sink->self, match->inputs);
    assert_true(ls_world_step(match->world, match->inputs, NULL));
    assert_true(sink->reached(sink->self, 10, ls_world_hash(match->world)));
    ls_buffer snapshot = {0};
    ls_world_save(other->world, &snapshot);
    sink->keyframe(sink->self, &snapshot);
    match_play(match, sink, 12);

    ls_verdict verdict = verify_bytes(match, ls_memory_recording_bytes(recording));
    assert_int_equal(verdict.outcome, LS_DIVERGED);
    assert_int_equal(verdict.divergence.kind, LS_DIVERGED_KEYFRAME);
    assert_int_equal(verdict.divergence.tick, 10);

    ls_recording_reader *reader = open_bytes(ls_memory_recording_bytes(recording));
    ls_replayer *replayer = ls_replayer_create(reader, match->game, NULL, NULL);
    assert_int_equal(ls_replayer_seek(replayer, 11, NULL), LS_REPLAYER_DIVERGED);
    ls_replayer_destroy(replayer);
    ls_recording_close(reader);
    ls_memory_recording_destroy(recording);
    match_destroy(other);
    match_destroy(match);
}

TEST(a_viewer_sees_past_a_divergence_and_is_told) {
    test_match *match = match_create(2, 0);
    ls_memory_recording *recording = ls_memory_recording_create(&match->header, 10);
    const ls_recording_sink *sink = ls_memory_recording_sink(recording);
    match_report(match, sink);
    match_play(match, sink, 3);
    ls_value unrecorded = LS_VALUE(Ballast, 1);
    assert_true(ls_world_spawn(match->world, &unrecorded, 1, NULL));
    match_play(match, sink, 15);

    ls_recording_reader *reader = open_bytes(ls_memory_recording_bytes(recording));
    ls_replayer *replayer = ls_replayer_create(reader, match->game, NULL, NULL);
    for (uint64_t step = 0; step <= 30; step++) {
        uint64_t tick = step <= 15 ? step : 30 - step;
        bool verified = false;
        ls_world *world = replay_show(replayer, tick, &verified, NULL);
        assert_int_equal(ls_world_tick(world), tick);
        assert_int_equal(verified, tick <= 3 || tick > 10);
    }
    ls_replayer_destroy(replayer);
    ls_recording_close(reader);
    ls_memory_recording_destroy(recording);
    match_destroy(match);
}

// Returns how many moves a viewer's seek takes.
static uint32_t moves_to(ls_replayer *replayer, const test_match *match, uint64_t tick) {
    ls_replay_move move = {.tick = tick};
    uint32_t moves = 0;
    for (ls_world *world = NULL; !world || ls_world_tick(world) != tick; moves++) {
        world = ls_replayer_go_towards(replayer, &move, NULL);
        assert_non_null(world);
        assert_int_equal(ls_world_hash(world), match->hashes[ls_world_tick(world)]);
        assert_int_equal(move.recorded_hash, ls_world_hash(world));
    }
    assert_true(move.verified && (move.inputs || !tick));
    return moves;
}

TEST(a_viewer_steps_back_in_a_few_moves_and_every_seek_ends_in_a_step) {
    enum { TICKS = 700, KEYFRAME_TICKS = 330 };
    test_match *match = match_create(3, 0);
    ls_buffer bytes = match_record(match, TICKS, KEYFRAME_TICKS, true);
    ls_recording_reader *reader = open_bytes(ls_buffer_bytes(&bytes));
    ls_replayer *replayer = ls_replayer_create(reader, match->game, NULL, NULL);
    assert_int_equal(moves_to(replayer, match, KEYFRAME_TICKS), 1 + KEYFRAME_TICKS);
    uint32_t moves = 0;
    for (uint64_t tick = KEYFRAME_TICKS; tick--;)
        moves += moves_to(replayer, match, tick);
    assert_in_range(moves / KEYFRAME_TICKS, 2, 10); // From the keyframe each would take 165.
    uint64_t seed = 1;
    for (uint64_t round = 0, tick = 0; round < 300; round++) {
        tick = (tick + 1 + (draw(&seed, 4) ? TICKS - 20 + draw(&seed, 20) : draw(&seed, TICKS))) %
               (TICKS + 1);
        moves_to(replayer, match, tick);
    }
    ls_replayer_destroy(replayer);
    ls_recording_close(reader);
    ls_buffer_free(&bytes);
    match_destroy(match);
}

TEST(a_checkpoint_that_lacks_its_recorded_hash_is_not_used) {
    test_match *match = match_create(2, 0);
    ls_buffer bytes = match_record(match, 40, 100, true);
    ls_recording_reader *reader = open_bytes(ls_buffer_bytes(&bytes));
    ls_replayer *replayer = ls_replayer_create(reader, match->game, NULL, NULL);
    moves_to(replayer, match, 16);
    ((Books *)LS_WORLD_SINGLETON(ls_replayer_world(replayer), Books))->orders += 1000;
    assert_non_null(ls_replayer_go_towards(replayer, &(ls_replay_move){.tick = 20}, NULL));
    assert_int_equal(moves_to(replayer, match, 17), 1 + 17);
    ls_replayer_destroy(replayer);
    ls_recording_close(reader);
    ls_buffer_free(&bytes);
    match_destroy(match);
}

static void write_chunks(ls_recording_writer *writer, const ls_buffer *snapshot, ls_buffer *out) {
    ls_keyframe_packer *packer = ls_keyframe_packer_create();
    ls_keyframe_packer_begin(packer, ls_buffer_bytes(snapshot));
    for (bool last = false; !last;) {
        ls_bytes chunk = ls_keyframe_packer_next(packer, &last);
        ls_recording_write_chunk(writer, chunk, last, out);
    }
    ls_keyframe_packer_destroy(packer);
}

TEST(good_ticks_can_be_reached_though_their_keyframe_lies_past_the_damage) {
    enum { MARKED = 10, DAMAGED = 16, TICKS = 20 };
    test_match *match = match_create(0, 3);
    ls_recording_writer *writer = ls_recording_writer_create(match->header.schema);
    ls_buffer bytes = {0}, snapshot = {0};
    ls_recording_write_header(writer, &match->header, &bytes);
    for (uint64_t tick = 0; tick <= TICKS; tick++) {
        if (tick) {
            ls_recording_write_inputs(writer, match->inputs, &bytes);
            assert_true(ls_world_step(match->world, match->inputs, NULL));
            ls_recording_write_hash(writer, ls_world_hash(match->world), &bytes);
        }
        match->hashes[tick] = ls_world_hash(match->world);
        bytes.data[bytes.size - 1] ^= tick == DAMAGED;
        if (tick == 0 || tick == MARKED) {
            snapshot.size = 0;
            ls_world_save(match->world, &snapshot);
            ls_recording_write_mark(writer, tick, match->hashes[tick], snapshot.size, &bytes);
        }
        if (tick == 0 || tick == TICKS)
            write_chunks(writer, &snapshot, &bytes);
    }
    ls_recording_write_end(writer, TICKS, NULL, &bytes);

    for (int is_viewer = 0; is_viewer < 2; is_viewer++) {
        ls_recording_reader *reader = open_bytes(ls_buffer_bytes(&bytes));
        ls_replayer *replayer = ls_replayer_create(reader, match->game, NULL, NULL);
        if (is_viewer)
            moves_to(replayer, match, DAMAGED - 1);
        assert_int_equal(ls_world_hash(seek(replayer, DAMAGED - 1)), match->hashes[DAMAGED - 1]);
        ls_error error;
        assert_int_equal(ls_replayer_seek(replayer, DAMAGED, &error), LS_REPLAYER_FAILED);
        assert_contains(error.message, "the last good tick is 15");
        ls_replayer_destroy(replayer);
        ls_recording_close(reader);
    }
    ls_buffer_free(&snapshot);
    ls_buffer_free(&bytes);
    ls_recording_writer_destroy(writer);
    match_destroy(match);
}

static uint32_t finishes;

static void count_finish(ls_context *cx LS_UNUSED, void *result LS_UNUSED) { finishes++; }

TEST(only_a_reproduction_runs_the_finish_hook) {
    test_match *match = match_create(1, 0);
    ls_buffer bytes = match_record(match, 5, 0, false);
    ls_game game = *match->game;
    game.finish = count_finish;
    for (uint32_t reproduce = 0; reproduce < 2; reproduce++) {
        ls_recording_reader *reader = open_bytes(ls_buffer_bytes(&bytes));
        ls_verdict verdict;
        ls_verify(reader, &game, &(ls_verify_options){.reproduce = reproduce}, &verdict);
        ls_recording_close(reader);
        assert_true(verdict.outcome == LS_VERIFIED && finishes == reproduce);
    }
    ls_buffer_free(&bytes);
    match_destroy(match);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_inputs_read_back_from_the_start_and_from_any_keyframe),
        cmocka_unit_test(a_ticks_bytes_are_those_of_the_format_document),
        cmocka_unit_test(seeks_give_the_hashes_of_straight_play_with_or_without_the_index),
        cmocka_unit_test(orders_round_a_keyframe_apply_once_after_any_seek),
        cmocka_unit_test(a_keyframe_that_disagrees_with_the_simulation_is_a_divergence),
        cmocka_unit_test(a_viewer_sees_past_a_divergence_and_is_told),
        cmocka_unit_test(a_viewer_steps_back_in_a_few_moves_and_every_seek_ends_in_a_step),
        cmocka_unit_test(a_checkpoint_that_lacks_its_recorded_hash_is_not_used),
        cmocka_unit_test(good_ticks_can_be_reached_though_their_keyframe_lies_past_the_damage),
        cmocka_unit_test(only_a_reproduction_runs_the_finish_hook),
    };
    return RUN_TESTS(tests);
}
