#include "state_codec/record.h"

#include "state_codec/lanes.h"

#define CHECK_BYTES 4

size_t ls_write_state_header(const ls_state_header *header, uint8_t out[LS_MAX_HEADER_BYTES]) {
    uint64_t numbers[] = {header->sequence * 2 + header->last, header->update, header->tick};
    size_t size = CHECK_BYTES + sizeof header->digest;
    ls_store_le(out, header->check, CHECK_BYTES);
    ls_store_le(out + CHECK_BYTES, header->digest, sizeof header->digest);
    for (size_t i = 0; i < LS_COUNT_OF(numbers); i++) {
        for (; numbers[i] >= 0x80; numbers[i] >>= 7)
            out[size++] = (uint8_t)(numbers[i] | 0x80);
        out[size++] = (uint8_t)numbers[i];
    }
    return size;
}

bool ls_read_state_header(ls_reader *reader, ls_state_header *header) {
    header->check = ls_read_u32(reader);
    header->digest = ls_read_u32(reader);
    uint64_t marked = ls_read_varint(reader, LS_MAX_COUNTER);
    header->sequence = marked / 2;
    header->last = marked % 2;
    header->update = ls_read_varint(reader, LS_MAX_COUNTER);
    header->tick = ls_read_varint(reader, UINT64_MAX);
    return !reader->failed && header->sequence && header->update;
}

uint32_t ls_check_record(uint32_t check, const ls_record_head *head, uint32_t digest) {
    check = ls_fold(ls_fold(check, head->sheet), head->page);
    check = ls_fold(check, (1u << head->depth) + head->index);
    check = ls_fold(ls_fold(check, (uint32_t)head->left), (uint32_t)(head->left >> 32));
    return ls_fold(check, digest);
}

uint32_t ls_check_header(uint32_t check, ls_bytes header) {
    for (size_t i = CHECK_BYTES; i < header.size; i++)
        check = ls_fold(check, header.data[i]);
    return check;
}

void ls_put_head(ls_bit_writer *writer, const ls_record_head *head,
                 const ls_record_head *previous) {
    bool moves = head->sheet != previous->sheet || head->page != previous->page + 1;
    ls_put_bits(writer, moves, 1);
    if (moves) {
        ls_put_code(writer, head->sheet, 0);
        ls_put_code(writer, ls_zigzag32(head->page - previous->page), 0);
    }
    ls_put_code(writer, head->depth, 0);
    ls_put_bits(writer, head->index, head->depth);
    bool rebases = head->age != previous->age || head->gap != previous->gap;
    ls_put_bits(writer, rebases, 1);
    if (rebases) {
        ls_put_code(writer, head->age, 0);
        ls_put_code(writer, head->gap, 0);
    }
    if (head->sheet == 0)
        ls_put_subset(writer, head->left, ls_record_range(head));
}

bool ls_get_head(ls_bit_reader *reader, const ls_wire_layout *wire, ls_record_head *head) {
    if (ls_get_bits(reader, 1)) {
        head->sheet = ls_get_code(reader, 0);
        head->page += ls_unzigzag32(ls_get_code(reader, 0));
    } else {
        head->page++;
    }
    head->depth = ls_get_code(reader, 0);
    if (head->sheet >= wire->sheet_count || head->page >= wire->sheets[head->sheet].page_limit ||
        head->depth > LS_MAX_RANGE_DEPTH)
        return false;
    head->index = ls_get_bits(reader, head->depth);
    if (ls_get_bits(reader, 1)) {
        head->age = ls_get_code(reader, 0);
        head->gap = ls_get_code(reader, 0);
    }
    head->left = head->sheet == 0 ? ls_get_subset(reader, ls_record_range(head)) : 0;
    return !ls_bits_failed(reader) && head->age <= LS_MAX_BASE_AGE &&
           head->gap <= LS_MAX_BASE_AGE &&
           (!head->gap || (head->age && head->age <= LS_MAX_EXTRAPOLATED_AGE));
}
