#include "room_process/message.h"
#include "support/bytes.h"

static ls_buffer batch_of(const ls_room_message *messages, size_t count) {
    ls_buffer batch = {0};
    ls_write_u32(&batch, 0);
    for (size_t i = 0; i < count; i++)
        ls_room_message_write(&batch, &messages[i]);
    ls_store_le(batch.data, batch.size - LS_ROOM_BATCH_HEAD_BYTES, LS_ROOM_BATCH_HEAD_BYTES);
    return batch;
}

static ls_room_batch_status status_of(ls_room_message message) {
    ls_buffer batch = batch_of(&message, 1);
    ls_reader stream = ls_reader_of(batch.data, batch.size), messages;
    ls_room_batch_status status = ls_room_batch_read(&stream, &messages);
    ls_buffer_free(&batch);
    return status;
}

static ls_bytes bytes_of(const ls_room_report *report) {
    return (ls_bytes){(const uint8_t *)report, sizeof *report};
}

TEST(a_batch_is_read_only_once_it_is_whole) {
    const ls_room_message sent[] = {
        {LS_ROOM_MESSAGE_SEND, LS_CHANNEL_DATAGRAM, UINT64_MAX, .body = ls_terminated("state")},
        {LS_ROOM_MESSAGE_DESYNC, LS_NO_SEAT, 7, 1234, ls_terminated("eight bytes")},
        {LS_ROOM_MESSAGE_CLOSE, .peer = 7}};
    ls_buffer batch = batch_of(sent, LS_COUNT_OF(sent));
    ls_reader stream, messages;
    for (size_t size = 0; size < batch.size; size++) {
        stream = ls_reader_of(batch.data, size);
        assert_int_equal(ls_room_batch_read(&stream, &messages), LS_ROOM_BATCH_PARTIAL);
        assert_int_equal(ls_reader_left(&stream), size);
    }
    stream = ls_reader_of(batch.data, batch.size);
    assert_int_equal(ls_room_batch_read(&stream, &messages), LS_ROOM_BATCH_WHOLE);
    for (size_t i = 0; i < LS_COUNT_OF(sent); i++) {
        ls_room_message got;
        assert_true(ls_room_message_read(&messages, &got));
        assert_true(got.kind == sent[i].kind && got.detail == sent[i].detail &&
                    got.peer == sent[i].peer && got.number == sent[i].number);
        assert_same_bytes(got.body, sent[i].body);
    }
    assert_true(ls_reader_finished(&messages) && ls_reader_finished(&stream));
    ls_buffer_free(&batch);
}

TEST(a_message_that_does_not_fit_its_kind_is_malformed) {
    ls_room_report sound = {0}, bad_phase = {0}, bad_flag = {0};
    memset(&bad_phase.room.phase, 9, sizeof bad_phase.room.phase);
    memset(&bad_flag.closed, 2, 1);
    ls_bytes text = ls_terminated("text"), unterminated = {text.data, text.size - 1};
    assert_int_equal(status_of((ls_room_message){LS_ROOM_MESSAGE_REPORT, .body = bytes_of(&sound)}),
                     LS_ROOM_BATCH_WHOLE);
    const ls_room_message malformed[] = {
        {LS_ROOM_MESSAGE_CONNECT, .body = text},
        {(ls_room_message_kind)(LS_ROOM_MESSAGE_FAILED + 1), .body = text},
        {LS_ROOM_MESSAGE_SEND, LS_CHANNEL_COUNT, .body = text},
        {LS_ROOM_MESSAGE_DESYNC, .body = text},
        {LS_ROOM_MESSAGE_LOG, -1, .body = text},
        {LS_ROOM_MESSAGE_REPLY, .body = unterminated},
        {.kind = LS_ROOM_MESSAGE_FAILED},
        {LS_ROOM_MESSAGE_EVENT, .body = text},
        {LS_ROOM_MESSAGE_REPORT, .body = text},
        {LS_ROOM_MESSAGE_REPORT, .body = bytes_of(&bad_phase)},
        {LS_ROOM_MESSAGE_REPORT, .body = bytes_of(&bad_flag)}};
    for (size_t i = 0; i < LS_COUNT_OF(malformed); i++)
        assert_int_equal(status_of(malformed[i]), LS_ROOM_BATCH_MALFORMED);

    uint8_t head[LS_ROOM_BATCH_HEAD_BYTES];
    ls_store_le(head, LS_MAX_ROOM_BATCH_BYTES + 1, sizeof head);
    ls_reader stream = ls_reader_of(head, sizeof head), messages;
    assert_int_equal(ls_room_batch_read(&stream, &messages), LS_ROOM_BATCH_MALFORMED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_is_read_only_once_it_is_whole),
        cmocka_unit_test(a_message_that_does_not_fit_its_kind_is_malformed)};
    return RUN_TESTS(tests);
}
