#include "message/datagram.h"
#include "message/fifo.h"
#include "message/message.h"
#include "support/bytes.h"

static ls_message sample(ls_message_kind kind) {
    static const ls_notice_entry notices[] = {{3, {(const uint8_t *)"ab", 2}}, {4, {NULL, 0}}};
    static const ls_system_time systems[] = {{"walk", 1200}};
    static const ls_field_entry rows[] = {
        {LS_FIELD_INPUT, 3, {(const uint8_t *)"Pad.x", 5}, .hidden = true}};
    const ls_message samples[] = {
        {LS_MESSAGE_HELLO, .hello = {LS_PROTOCOL_VERSION, "r\xc3\xa9", "ann", "t", BYTES("k"), 5,
                                     true, true, true, "life", 2, 3, UINT64_MAX}},
        {LS_MESSAGE_ORDER, .order = {LS_MAX_TICK, 70000, 2, BYTES("xyz")}},
        {LS_MESSAGE_STEER, .steer = {LS_REPLAY_STEP, -40000}},
        {LS_MESSAGE_VIEW, .view = LS_VIEWPOINT_ALL},
        {LS_MESSAGE_WELCOME, .welcome = {LS_PROTOCOL_VERSION, "main", BYTES("s"), LS_NO_SEAT}},
        {LS_MESSAGE_PHASE, .phase = {LS_PHASE_ENDED, 9, 8, BYTES("why"), BYTES("null")}},
        {LS_MESSAGE_NOTICES, .notices = {7, {notices, 2}}},
        {LS_MESSAGE_INSPECTION, .inspection = {1, 2, true, {systems, 1}}},
        {LS_MESSAGE_EXAMINE, .examine = {true, true, 70000, 2}},
        {LS_MESSAGE_FIELDS, .fields = {9, 70000, 2, 1, true, {rows, 1}}},
        {LS_MESSAGE_BYE, .bye = {LS_BYE_UNAVAILABLE, "later"}},
    };
    for (size_t i = 0; i < LS_COUNT_OF(samples); i++)
        if (samples[i].kind == kind)
            return samples[i];
    return (ls_message){.kind = kind};
}

TEST(every_message_reads_back_and_no_prefix_does) {
    ls_arena arena = {0};
    for (ls_message_kind kind = LS_MESSAGE_HELLO; kind < LS_MESSAGE_KINDS; kind++) {
        ls_buffer bytes = {0}, again = {0};
        ls_message sent = sample(kind), got;
        ls_error error;
        ls_message_encode(&sent, &bytes);
        assert_ok(ls_message_decode(ls_buffer_bytes(&bytes), &arena, &got, &error), error);
        ls_message_encode(&got, &again);
        assert_same_buffers(&again, &bytes);
        assert_int_equal(ls_message_decode(ls_buffer_bytes(&bytes), NULL, &got, NULL),
                         kind <= LS_MESSAGE_VIEW);
        for (size_t size = 0; size < bytes.size; size++)
            assert_false(ls_message_decode((ls_bytes){bytes.data, size}, &arena, &got, NULL));
        ls_buffer_free(&bytes);
        ls_buffer_free(&again);
    }
    ls_arena_free(&arena);
}

TEST(the_wire_bytes_are_those_documented) {
    ls_buffer bytes = {0};
    ls_message_encode(&(ls_message){LS_MESSAGE_ORDER, .order = {1, 0, 2, BYTES("\7")}}, &bytes);
    assert_same_bytes(ls_buffer_bytes(&bytes),
                      BYTES("\x84\xa4type\xa5order\xa8sequence\1\xa2id\2\xa5value\xc4\1\7"));
    bytes.size = 0;
    ls_report report = {.stamp_ms = 1000, .first_held = 1, .change_count = 1};
    report.changes[0] = (ls_held_change){42, (const uint8_t *)"\1"};
    ls_report_encode(&report, 2, &bytes);
    assert_same_bytes(ls_buffer_bytes(&bytes), BYTES("\x21\xe8\3\0\0\1\x2a\1\0"));
    bytes.size = 0;
    ls_update_encode(&(ls_update){258, true, 3, 300, 0, 5, BYTES("s")}, &bytes);
    assert_same_bytes(ls_buffer_bytes(&bytes), BYTES("\x15\2\1\xac\2\3\0\5s"));
    ls_buffer_free(&bytes);
}

TEST(unknown_types_and_keys_are_ignored_whatever_they_hold) {
    ls_message message;
    assert_true(ls_message_decode(BYTES("\x81\xa4type\xa3new"), NULL, &message, NULL));
    assert_int_equal(message.kind, LS_MESSAGE_UNKNOWN);
    ls_bytes odd = BYTES("\x84\xa1z\xdc\0\x08\xca\0\0\0\0\xcb\0\0\0\0\0\0\0\0\xd1\0\0\xd5\1\0\0"
                         "\xc7\1\1\0\xd9\1x\xc5\0\1x\xde\0\1\1\2\7\7\xa2on\xc0\xa4type\xa7inspect");
    assert_true(ls_message_decode(odd, NULL, &message, NULL));
    assert_int_equal(message.kind, LS_MESSAGE_INSPECT);
    assert_false(message.inspect);
}

TEST(an_unknown_word_voids_its_message_unless_that_is_a_bye) {
    ls_arena arena = {0};
    ls_message message;
    assert_true(ls_message_decode(BYTES("\x82\xa4type\xa5steer\xa6"
                                        "action\xa3new"),
                                  NULL, &message, NULL));
    assert_int_equal(message.kind, LS_MESSAGE_UNKNOWN);
    assert_false(ls_message_decode(BYTES("\x82\xa4type\xa5steer\xa6"
                                         "action\1"),
                                   NULL, &message, NULL));
    ls_bytes bye = BYTES("\x83\xa4type\xa3"
                         "bye\xa4"
                         "code\xa3new\xa6reason\xa0");
    assert_true(ls_message_decode(bye, &arena, &message, NULL));
    assert_int_equal(message.kind, LS_MESSAGE_BYE);
    assert_int_equal(message.bye.code, LS_BYE_OTHER);
    ls_arena_free(&arena);
}

static void assert_refused(ls_bytes bytes, ls_bye_code wanted, const char *words) {
    ls_hello hello;
    ls_bye_code code;
    ls_error error;
    assert_false(ls_hello_decode(bytes, &hello, &code, &error));
    assert_contains(error.message, words);
    assert_int_equal(code, wanted);
}

#define HELLO "\xa4type\xa5hello\xa8protocol"

TEST(a_bad_hello_is_refused_with_its_cause) {
    assert_refused(BYTES("\x83" HELLO "\2\xa4name\1"), LS_BYE_PROTOCOL, "version 2 was offered");
    assert_refused(BYTES("\xdd\x10\0\0\0"), LS_BYE_MALFORMED, "over 256 values");
    assert_refused(BYTES("\xc6\xff\xff\xff\xff"), LS_BYE_MALFORMED, "cut short");
    assert_refused(BYTES("\x82" HELLO "\1\0"), LS_BYE_MALFORMED, "after its end");
    assert_refused(BYTES("\x83" HELLO "\1\xa8protocol\1"), LS_BYE_MALFORMED, "given twice");
    assert_refused(BYTES("\x83" HELLO "\1\xa4name\xa1\xff"), LS_BYE_MALFORMED,
                   "`name`: must be UTF");
    assert_refused(BYTES("\x83" HELLO "\1\xa4name\xd9\x20"
                         "01234567890123456789012345678901"),
                   LS_BYE_MALFORMED, "at most 31 bytes");
    assert_refused(BYTES("\x82" HELLO "\xff"), LS_BYE_MALFORMED, "must be an integer");
    assert_refused(BYTES("\x81\xa4type\xa5hello"), LS_BYE_MALFORMED, "`protocol` is missing");
    assert_refused(BYTES("\x81\xa4type\xa5leave"), LS_BYE_MALFORMED, "must be a hello");
    assert_refused(BYTES("\x90"), LS_BYE_MALFORMED, "map was expected");
    assert_refused(BYTES("\xc1"), LS_BYE_MALFORMED, "malformed");
    uint8_t deep[100] = {0};
    memset(deep, 0x91, sizeof deep - 1);
    assert_refused((ls_bytes){deep, sizeof deep}, LS_BYE_MALFORMED, "too deep");
}

TEST(damaged_messages_are_refused_or_read_as_something_that_can_be_written) {
    uint64_t seed = 1;
    uint32_t accepted = 0;
    ls_arena arena = {0};
    ls_buffer bytes = {0}, again = {0};
    for (int round = 0; round < 30000; round++) {
        ls_message message = sample((ls_message_kind)(1 + draw(&seed, LS_MESSAGE_KINDS - 1)));
        bytes.size = again.size = 0;
        ls_message_encode(&message, &bytes);
        bytes.data[draw(&seed, (uint32_t)bytes.size)] = (uint8_t)draw(&seed, 256);
        ls_arena_reset(&arena);
        if (!ls_message_decode(ls_buffer_bytes(&bytes), &arena, &message, NULL) || !message.kind)
            continue;
        ls_message_encode(&message, &again);
        assert_true(ls_message_decode(ls_buffer_bytes(&again), &arena, &message, NULL));
        accepted++;
    }
    assert_in_range(accepted, 1000, 20000);
    ls_arena_free(&arena);
    ls_buffer_free(&bytes);
    ls_buffer_free(&again);
}

TEST(a_long_reason_is_cut_between_characters) {
    char text[4];
    ls_copy_fitting(text, sizeof text, "ab\xc3\xa9");
    assert_string_equal(text, "ab");
}

TEST(a_queue_keeps_its_order_in_bounded_memory) {
    ls_fifo queue = {0};
    uint64_t seed = 1, pushed = 0, popped = 0;
    uint8_t bytes[40];
    while (popped < 20000) {
        if (queue.count < 10 && draw(&seed, 2)) {
            memset(bytes, (uint8_t)pushed, sizeof bytes);
            ls_fifo_push(&queue, (ls_queued){.number = pushed}, (ls_bytes){bytes, pushed % 40 + 1});
            pushed++;
        } else if (queue.count) {
            const ls_queued *first = ls_fifo_first(&queue);
            assert_int_equal(first->number, popped);
            assert_int_equal(ls_queued_bytes(first).data[popped % 40], (uint8_t)popped);
            ls_fifo_pop(&queue);
            popped++;
        }
    }
    assert_true(queue.storage.capacity < 4096);
    ls_fifo_clear(&queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_message_reads_back_and_no_prefix_does),
        cmocka_unit_test(the_wire_bytes_are_those_documented),
        cmocka_unit_test(unknown_types_and_keys_are_ignored_whatever_they_hold),
        cmocka_unit_test(an_unknown_word_voids_its_message_unless_that_is_a_bye),
        cmocka_unit_test(a_bad_hello_is_refused_with_its_cause),
        cmocka_unit_test(damaged_messages_are_refused_or_read_as_something_that_can_be_written),
        cmocka_unit_test(a_long_reason_is_cut_between_characters),
        cmocka_unit_test(a_queue_keeps_its_order_in_bounded_memory),
    };
    return RUN_TESTS(tests);
}
