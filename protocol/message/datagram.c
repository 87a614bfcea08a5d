#include "message/datagram.h"

#include "base/reader.h"

// The first byte. An update's has a bit for each optional field that follows.
enum { UPDATE = 0x10, HAS_ECHO = 1, HAS_HELD = 2, HAS_ORDER = 4, UPDATE_FLAGS = 7 };
// A report's holds the number of changes.
enum { REPORT = 0x20, HAS_COPIES = 0x10 };

static ls_bytes read_rest(ls_reader *reader) {
    size_t size = ls_reader_left(reader);
    return (ls_bytes){ls_read_bytes(reader, size), size};
}

void ls_update_encode(const ls_update *update, ls_buffer *out) {
    ls_write_u8(out,
                (uint8_t)(UPDATE | (update->has_echo ? HAS_ECHO : 0) |
                          (update->held ? HAS_HELD : 0) | (update->last_order ? HAS_ORDER : 0)));
    ls_write_u16(out, update->serial);
    ls_write_varint(out, update->tick);
    if (update->has_echo)
        ls_write_u16(out, update->echo_ms);
    if (update->held)
        ls_write_varint(out, update->held);
    if (update->last_order)
        ls_write_varint(out, update->last_order);
    ls_write_bytes(out, update->state.data, update->state.size);
}

bool ls_is_update(ls_bytes datagram) {
    return datagram.size && (datagram.data[0] & ~(unsigned)UPDATE_FLAGS) == UPDATE;
}

bool ls_update_decode(ls_bytes bytes, ls_update *update, ls_error *error) {
    ls_reader reader = ls_reader_of(bytes.data, bytes.size);
    unsigned first = ls_read_u8(&reader);
    if (!ls_is_update(bytes))
        return LS_FAIL(error, LS_ERROR_INVALID, "the datagram is not an update");
    update->serial = ls_read_u16(&reader);
    update->tick = ls_read_varint(&reader, LS_MAX_TICK);
    update->has_echo = (first & HAS_ECHO) != 0;
    update->echo_ms = update->has_echo ? ls_read_u16(&reader) : 0;
    update->held = first & HAS_HELD ? ls_read_varint(&reader, LS_MAX_TICK) : 0;
    update->last_order = first & HAS_ORDER ? ls_read_varint(&reader, LS_MAX_TICK) : 0;
    update->state = read_rest(&reader);
    return !reader.failed || LS_FAIL(error, LS_ERROR_INVALID, "an update's header is malformed");
}

static void write_copies(const ls_report *report, ls_buffer *out) {
    ls_write_varint(out, report->copy_count);
    ls_write_varint(out, report->copies[0].sequence);
    for (uint32_t i = 0; i < report->copy_count; i++) {
        const ls_sent_order *order = &report->copies[i];
        ls_write_varint(out, order->tick);
        ls_write_varint(out, order->type);
        ls_write_blob(out, order->value.data, order->value.size);
    }
}

static void read_copies(ls_reader *reader, ls_report *report) {
    report->copy_count = (uint32_t)ls_read_varint(reader, LS_MAX_ORDER_COPIES);
    uint64_t first = ls_read_varint(reader, LS_MAX_TICK - LS_MAX_ORDER_COPIES);
    for (uint32_t i = 0; i < report->copy_count; i++) {
        ls_sent_order *order = &report->copies[i];
        order->sequence = first + i;
        order->tick = ls_read_varint(reader, LS_MAX_TICK);
        order->type = (uint32_t)ls_read_varint(reader, UINT16_MAX);
        order->value = ls_read_blob(reader, UINT16_MAX);
    }
}

void ls_report_encode(const ls_report *report, uint32_t held_size, ls_buffer *out) {
    ls_write_u8(out,
                (uint8_t)(REPORT | (report->copy_count ? HAS_COPIES : 0) | report->change_count));
    ls_write_u16(out, report->stamp_ms);
    ls_write_varint(out, report->through_tick);
    ls_write_varint(out, report->last_order);
    if (report->change_count)
        ls_write_varint(out, report->first_held);
    for (uint32_t i = 0; i < report->change_count; i++) {
        ls_write_varint(out, report->changes[i].tick);
        ls_write_bytes(out, report->changes[i].value, held_size);
    }
    if (report->copy_count)
        write_copies(report, out);
    ls_write_bytes(out, report->ack.data, report->ack.size);
}

bool ls_report_decode(ls_bytes bytes, uint32_t held_size, ls_report *report, ls_error *error) {
    ls_reader reader = ls_reader_of(bytes.data, bytes.size);
    unsigned flags = ls_read_u8(&reader), first = flags & ~(unsigned)HAS_COPIES;
    if (first < REPORT || first > REPORT + LS_MAX_HELD_CHANGES)
        return LS_FAIL(error, LS_ERROR_INVALID, "the datagram is not a report");
    report->change_count = first - REPORT;
    report->stamp_ms = ls_read_u16(&reader);
    report->through_tick = ls_read_varint(&reader, LS_MAX_TICK);
    report->last_order = ls_read_varint(&reader, LS_MAX_TICK);
    report->first_held =
        report->change_count ? ls_read_varint(&reader, LS_MAX_TICK - LS_MAX_HELD_CHANGES) : 0;
    for (uint32_t i = 0; i < report->change_count; i++) {
        report->changes[i].tick = ls_read_varint(&reader, LS_MAX_TICK);
        report->changes[i].value = ls_read_bytes(&reader, held_size);
    }
    report->copy_count = 0;
    if (flags & HAS_COPIES)
        read_copies(&reader, report);
    report->ack = read_rest(&reader);
    return !reader.failed || LS_FAIL(error, LS_ERROR_INVALID, "a report is malformed");
}
