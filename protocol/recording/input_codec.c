#include "recording/input_codec.h"

#include "base/memory.h"
#include "base/reader.h"
#include "schema/values.h"

enum { SEAT_BITS = 7, SHORTEST_ZERO_RUN = 3 };
_Static_assert(LS_MAX_PLAYERS == 1 << SEAT_BITS, "every seat number is valid");

ls_input_codec ls_input_codec_create(const ls_schema *schema) {
    ls_input_codec codec = {.schema = schema};
    codec.held = ls_allocate(LS_MAX_PLAYERS, ls_held_size(schema));
    ls_input_codec_reset(&codec);
    return codec;
}

void ls_input_codec_free(ls_input_codec *codec) {
    ls_free(codec->held);
    codec->held = NULL;
}

void ls_input_codec_reset(ls_input_codec *codec) {
    size_t size = ls_held_size(codec->schema);
    for (size_t seat = 0; size && seat < LS_MAX_PLAYERS; seat++)
        memcpy(codec->held + seat * size, codec->schema->input->defaults, size);
}

// Whether a column is coded as its distance from the least of its range. Others are plain bytes.
static bool is_counted(const ls_member *member) {
    return member->shape == LS_SHAPE_SINGLE && member->kind <= LS_KIND_FIXED;
}

static unsigned range_bits(const ls_member *member) {
    uint64_t span = (uint64_t)member->most - (uint64_t)member->least;
    return span ? 64 - (unsigned)__builtin_clzll(span) : 0;
}

// ---- Writing.

// Low bits come first.
typedef struct bit_writer {
    ls_buffer *out;
    unsigned spare; // Unused bits of the last byte.
} bit_writer;

static void put_bits(bit_writer *writer, uint64_t value, unsigned count) {
    while (count) {
        if (!writer->spare) {
            ls_write_u8(writer->out, 0);
            writer->spare = 8;
        }
        unsigned taken = ls_min_u32(count, writer->spare);
        writer->out->data[writer->out->size - 1] |=
            (uint8_t)((value & ((1u << taken) - 1)) << (8 - writer->spare));
        writer->spare -= taken;
        value >>= taken;
        count -= taken;
    }
}

static void write_held(const ls_layout *layout, const uint8_t *value, uint8_t *last,
                       bit_writer *bits) {
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const ls_column *column = &layout->columns[i];
        const ls_member *member = column->member;
        const uint8_t *field = value + column->offset;
        bool changed = memcmp(field, last + column->offset, column->size) != 0;
        put_bits(bits, changed, 1);
        if (changed && is_counted(member))
            put_bits(bits, (uint64_t)ls_scalar_load(member->kind, field) - (uint64_t)member->least,
                     range_bits(member));
        else if (changed)
            for (uint32_t byte = 0; byte < column->size; byte++)
                put_bits(bits, field[byte], 8);
    }
    memcpy(last, value, layout->size);
}

// Writes the held inputs that stand together from `first`, and returns the place after them.
static uint32_t write_held_run(ls_input_codec *codec, const ls_inputs *inputs, uint32_t first,
                               ls_buffer *out) {
    uint32_t end = first + 1;
    while (end < ls_inputs_count(inputs) && ls_inputs_at(inputs, end).kind == LS_INPUT_HELD)
        end++;
    ls_write_varint(out, end - first);
    bit_writer bits = {.out = out};
    unsigned expected = 0;
    for (uint32_t i = first; i < end; i++) {
        ls_input input = ls_inputs_at(inputs, i);
        put_bits(&bits, input.player != expected, 1);
        if (input.player != expected)
            put_bits(&bits, input.player, SEAT_BITS);
        expected = (input.player + 1u) % LS_MAX_PLAYERS;
        write_held(codec->schema->input, input.value.data,
                   codec->held + input.player * ls_held_size(codec->schema), &bits);
    }
    return end;
}

static size_t zeros_at(ls_bytes value, size_t at) {
    size_t end = at;
    while (end < value.size && !value.data[end])
        end++;
    return end - at;
}

// An order's lists are mostly unused zeros, so a value is pairs of some bytes and a run of zeros.
static void write_sparse(ls_bytes value, ls_buffer *out) {
    ls_write_varint(out, value.size);
    for (size_t start = 0; start < value.size;) {
        size_t end = start;
        while (end < value.size && zeros_at(value, end) < SHORTEST_ZERO_RUN)
            end++;
        size_t zeros = zeros_at(value, end);
        ls_write_blob(out, value.data + start, end - start);
        ls_write_varint(out, zeros);
        start = end + zeros;
    }
}

void ls_input_codec_write(ls_input_codec *codec, const ls_inputs *inputs, ls_buffer *out) {
    for (uint32_t i = 0; i < ls_inputs_count(inputs);) {
        ls_input input = ls_inputs_at(inputs, i);
        ls_write_u8(out, (uint8_t)input.kind);
        if (input.kind == LS_INPUT_HELD) {
            i = write_held_run(codec, inputs, i, out);
            continue;
        }
        ls_write_u8(out, input.player);
        ls_write_varint(out, input.subject);
        ls_write_varint(out, input.number);
        write_sparse(input.value, out);
        i++;
    }
}

// ---- Reading.

typedef struct bit_reader {
    ls_reader *bytes;
    unsigned rest, rest_count; // Unread bits of the last byte.
} bit_reader;

static uint64_t take_bits(bit_reader *reader, unsigned count) {
    uint64_t value = 0;
    for (unsigned done = 0; done < count;) {
        if (!reader->rest_count) {
            reader->rest = ls_read_u8(reader->bytes);
            reader->rest_count = 8;
        }
        unsigned taken = ls_min_u32(count - done, reader->rest_count);
        value |= (uint64_t)(reader->rest & ((1u << taken) - 1)) << done;
        reader->rest >>= taken;
        reader->rest_count -= taken;
        done += taken;
    }
    return value;
}

static void read_held(const ls_layout *layout, bit_reader *bits, uint8_t *value) {
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const ls_column *column = &layout->columns[i];
        const ls_member *member = column->member;
        if (!take_bits(bits, 1))
            continue;
        if (is_counted(member))
            ls_store_le(value + column->offset,
                        take_bits(bits, range_bits(member)) + (uint64_t)member->least,
                        column->size);
        else
            for (uint32_t byte = 0; byte < column->size; byte++)
                value[column->offset + byte] = (uint8_t)take_bits(bits, 8);
    }
}

static bool malformed(ls_error *error) {
    return LS_FAIL(error, LS_ERROR_INVALID, "a tick's inputs are malformed");
}

static bool read_held_run(ls_input_codec *codec, ls_reader *reader, ls_inputs *inputs,
                          ls_error *error) {
    uint64_t count = ls_read_varint(reader, LS_MAX_TICK_INPUTS);
    if (!count || !codec->schema->input)
        return malformed(error);
    bit_reader bits = {.bytes = reader};
    uint64_t seat = 0;
    for (; count; count--, seat = (seat + 1) % LS_MAX_PLAYERS) {
        if (take_bits(&bits, 1))
            seat = take_bits(&bits, SEAT_BITS);
        uint8_t *value = codec->held + seat * ls_held_size(codec->schema);
        read_held(codec->schema->input, &bits, value);
        if (reader->failed)
            return malformed(error);
        ls_input input = {LS_INPUT_HELD, (ls_player)seat,
                          .value = {value, ls_held_size(codec->schema)}};
        if (!ls_inputs_add(inputs, &input, error))
            return false;
    }
    return true;
}

static bool read_other(ls_input_kind kind, ls_reader *reader, ls_inputs *inputs, ls_error *error) {
    uint8_t value[LS_MAX_INPUT_BYTES];
    ls_input input = {.kind = kind, .player = ls_read_u8(reader)};
    input.subject = (uint16_t)ls_read_varint(reader, UINT16_MAX);
    input.number = ls_read_varint(reader, UINT64_MAX);
    size_t size = (size_t)ls_read_varint(reader, sizeof value);
    memset(value, 0, size);
    for (size_t at = 0; at < size && !reader->failed;) {
        ls_bytes part = ls_read_blob(reader, size - at);
        if (part.size)
            memcpy(value + at, part.data, part.size);
        at += part.size;
        at += (size_t)ls_read_varint(reader, size - at);
    }
    if (reader->failed || !ls_input_is_known(kind))
        return malformed(error);
    input.value = (ls_bytes){value, size};
    return ls_inputs_add(inputs, &input, error);
}

bool ls_input_codec_read(ls_input_codec *codec, ls_bytes payload, ls_inputs *inputs,
                         ls_error *error) {
    ls_inputs_clear(inputs);
    for (ls_reader reader = ls_reader_of(payload.data, payload.size); ls_reader_left(&reader);) {
        ls_input_kind kind = (ls_input_kind)ls_read_u8(&reader);
        if (!(kind == LS_INPUT_HELD ? read_held_run(codec, &reader, inputs, error)
                                    : read_other(kind, &reader, inputs, error)))
            return false;
    }
    return true;
}
