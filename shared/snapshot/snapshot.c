// Writes and parses the binary form. snapshot_check.c validates what was parsed.
#include "snapshot/snapshot.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/reader.h"
#include "base/tasks.h"
#include "base/text.h"
#include "base/versions.h"
#include <inttypes.h>
#include <lockstep/world.h>

#define REFUSE(error, ...) LS_FAIL(error, LS_ERROR_INVALID, __VA_ARGS__)
#define MAGIC "LSSN"

enum { FORMAT = 1, HEAD_BYTES = 48, NAME_BYTES = LS_MAX_PLAYER_NAME_BYTES + 1 };
enum { HAS_CHECKSUM = 1, BEST_EFFORT = 2, ENDED = 4 };

// A smaller snapshot is written before a sleeping thread would wake.
enum { PARALLEL_FROM_BYTES = 1 << 20, COPY_BYTES = 256 << 10, LEAST_COPY_BYTES = 4 << 10 };

// A part of an array, and its place in the snapshot.
typedef struct array_copy {
    const ls_column *column; // NULL if the values need no packing.
    const uint8_t *from;
    uint8_t *to;
    uint32_t count, size;
} array_copy;

// With an executor, large arrays are only given their places at first, and are copied at the end.
// The buffer is reserved beforehand, so those places do not move.
typedef struct snapshot_writer {
    const ls_frame *frame;
    ls_buffer *out;
    const ls_executor *executor;
    array_copy *copies;
    uint32_t copy_count, copy_capacity;
} snapshot_writer;

static void copy_array(void *copies, uint32_t index, uint32_t worker LS_UNUSED) {
    const array_copy *copy = (const array_copy *)copies + index;
    if (copy->column)
        ls_column_pack(copy->column, copy->from, copy->to, copy->count);
    else if (copy->count)
        memcpy(copy->to, copy->from, (size_t)copy->count * copy->size);
}

static void write_array(snapshot_writer *writer, const ls_column *column, const uint8_t *from,
                        uint32_t count, uint32_t size) {
    uint8_t *to = ls_buffer_extend(writer->out, (size_t)count * size);
    if (!writer->executor || (size_t)count * size < LEAST_COPY_BYTES) {
        copy_array(&(array_copy){column, from, to, count, size}, 0, 0);
        return;
    }
    size_t native_size = column ? column->native_size : size;
    for (uint32_t first = 0, most = ls_divide_up(COPY_BYTES, size); first < count; first += most) {
        LS_RESERVE(writer->copies, writer->copy_capacity, writer->copy_count + 1);
        writer->copies[writer->copy_count++] =
            (array_copy){column, from + first * native_size, to + (size_t)first * size,
                         ls_min_u32(count - first, most), size};
    }
}

static void write_numbers(snapshot_writer *writer, const void *array, uint32_t count,
                          uint32_t width) {
    if (LS_LITTLE_ENDIAN || writer->frame->packed) {
        write_array(writer, NULL, array, count, width);
        return;
    }
    const ls_frame *frame = writer->frame;
    for (size_t i = 0; i < count; i++)
        ls_store_le(ls_buffer_extend(writer->out, width),
                    width == 8 ? ls_frame_u64(frame, array, i) : ls_frame_u32(frame, array, i),
                    width);
}

static void write_seats(ls_buffer *out, const ls_frame *frame) {
    for (uint32_t i = 0; i < frame->seat_count; i++) {
        const ls_seat *seat = &frame->seats[i];
        ls_write_u64(out, seat->last_order);
        ls_write_u32(out, seat->occupancy);
        ls_write_u8(out, ls_seat_flags(frame, i));
        ls_write_u8(out, seat->team);
        memcpy(memset(ls_buffer_extend(out, NAME_BYTES), 0, NAME_BYTES), seat->name,
               strnlen(seat->name, LS_MAX_PLAYER_NAME_BYTES));
    }
    if (frame->schema->input)
        ls_write_bytes(out, frame->held, (size_t)frame->seat_count * frame->schema->input->size);
}

static void write_singletons(ls_buffer *out, const ls_frame *frame) {
    for (uint32_t id = 0; id < frame->schema->type_count; id++) {
        const ls_layout *layout = &frame->schema->types[id];
        if (!ls_is_singleton(layout))
            continue;
        if (layout->flags & LS_OPTIONAL)
            ls_write_u8(out, frame->singletons[id] != NULL);
        if (frame->singletons[id])
            ls_frame_read_singleton(frame, layout, ls_buffer_extend(out, layout->size));
    }
}

static void write_table(snapshot_writer *writer, const ls_frame_table *table) {
    ls_buffer *out = writer->out;
    ls_write_u32(out, table->rows);
    ls_write_u16(out, (uint16_t)table->component_count);
    for (uint32_t i = 0; i < table->component_count; i++)
        ls_write_u16(out, table->components[i].layout->id);
    write_numbers(writer, table->entities, table->rows, 8);
    for (uint32_t i = 0; i < table->component_count; i++) {
        const ls_frame_component *component = &table->components[i];
        for (uint32_t j = 0; j < component->layout->column_count; j++) {
            const ls_column *column = &component->layout->columns[j];
            bool packs = !writer->frame->packed && column->content & LS_NEEDS_PACKING;
            write_array(writer, packs ? column : NULL, component->columns[j], table->rows,
                        column->size);
        }
        if (component->layout->flags & LS_ENABLEABLE)
            write_numbers(writer, component->enabled, ls_divide_up(table->rows, 64), 8);
    }
}

// A little more than the snapshot takes, so that the buffer grows once.
static size_t most_bytes(const ls_frame *frame) {
    size_t bytes = 2 * (size_t)HEAD_BYTES + frame->pending.size +
                   frame->seat_count * (sizeof(ls_seat) + LS_MAX_HELD_BYTES) +
                   ((size_t)frame->slot_count + frame->free_count) * 4;
    for (uint32_t id = 0; id < frame->schema->type_count; id++)
        bytes += 1 + (frame->singletons[id] ? frame->schema->types[id].size : 0);
    for (uint32_t i = 0; i < frame->table_count; i++) {
        const ls_frame_table *table = &frame->tables[i];
        bytes += 6 + (size_t)table->rows * sizeof(ls_entity);
        for (uint32_t j = 0; j < table->component_count; j++)
            bytes += 10 + table->rows / 8 + (size_t)table->rows * table->components[j].layout->size;
    }
    return bytes;
}

void ls_snapshot_write_on(const ls_executor *executor, const ls_frame *frame, bool with_checksum,
                          ls_buffer *out) {
    size_t start = out->size, bound = most_bytes(frame);
    if (bound > out->capacity - start) {
        ls_buffer_reserve(out, bound);
        ls_prefer_huge_pages(out->data + start, bound);
    }
    snapshot_writer writer = {frame, out,
                              .executor = bound >= PARALLEL_FROM_BYTES ? executor : NULL};
    ls_write_bytes(out, MAGIC, 4);
    ls_write_u8(out, FORMAT);
    ls_write_u8(out,
                (uint8_t)((with_checksum ? HAS_CHECKSUM : 0) |
                          (frame->best_effort ? BEST_EFFORT : 0) | (frame->ended ? ENDED : 0)));
    ls_write_u16(out, (uint16_t)frame->schema->simulation_version);
    ls_write_u64(out, frame->schema->fingerprint);
    ls_write_u64(out, frame->tick);
    ls_write_u64(out, frame->seed);
    ls_write_u32(out, frame->seat_count);
    ls_write_u32(out, frame->slot_count);
    ls_write_u32(out, frame->free_count);
    ls_write_u32(out, frame->table_count);
    if (frame->schema->has_data)
        ls_write_u64(out, frame->data_hash);
    write_seats(out, frame);
    write_singletons(out, frame);
    write_numbers(&writer, frame->generations, frame->slot_count, 4);
    write_numbers(&writer, frame->free_slots, frame->free_count, 4);
    for (uint32_t i = 0; i < frame->table_count; i++)
        write_table(&writer, &frame->tables[i]);
    ls_run_tasks(executor, copy_array, writer.copies, writer.copy_count);
    ls_free(writer.copies);
    ls_write_bytes(out, frame->pending.data, frame->pending.size);
    ls_write_u64(out, frame->pending.size);
    if (with_checksum)
        ls_write_u64(out, ls_hash(out->data + start, out->size - start));
    LS_ASSERT(out->size - start <= bound);
}

// Leaves the reader after the head, and ending before any checksum.
static bool parse_head(ls_reader *reader, ls_frame *frame, ls_error *error) {
    const uint8_t *magic = ls_read_bytes(reader, 4);
    if (!magic || memcmp(magic, MAGIC, 4) != 0)
        return REFUSE(error, "these bytes are not a snapshot");
    if (reader->size < HEAD_BYTES + 8)
        return REFUSE(error, "the snapshot is cut short at %zu bytes", reader->size);
    uint8_t format = ls_read_u8(reader), flags = ls_read_u8(reader);
    if (!ls_version_is_known(format, LS_SNAPSHOT_FORMAT))
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "the snapshot has format %u, and this build reads up to %d", format,
                       LS_SNAPSHOT_FORMAT);
    if (flags & HAS_CHECKSUM) {
        reader->size -= 8;
        if (ls_hash(reader->data, reader->size) != ls_load_le(reader->data + reader->size, 8))
            return REFUSE(error, "the snapshot is damaged or cut short: its checksum is wrong");
    }
    unsigned unknown = flags & ~(unsigned)(HAS_CHECKSUM | BEST_EFFORT | ENDED);
    if (unknown)
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "the snapshot has the flags %#x, which this build does not know", unknown);
    uint16_t simulation = ls_read_u16(reader);
    if (!ls_version_is_known(simulation, LS_SIMULATION_VERSION))
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "the snapshot needs simulation version %u, and this build has %d",
                       simulation, LS_SIMULATION_VERSION);
    uint64_t fingerprint = ls_read_u64(reader);
    if (fingerprint != frame->schema->fingerprint)
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "the snapshot is of another game or version: its schema is %016" PRIx64
                       ", and that of `%s` is %016" PRIx64,
                       fingerprint, frame->schema->game, frame->schema->fingerprint);
    frame->best_effort = flags & BEST_EFFORT;
    frame->ended = flags & ENDED;
    frame->tick = ls_read_u64(reader);
    frame->seed = ls_read_u64(reader);
    frame->seat_count = ls_read_u32(reader);
    frame->slot_count = ls_read_u32(reader);
    frame->free_count = ls_read_u32(reader);
    frame->table_count = ls_read_u32(reader);
    frame->data_hash = frame->schema->has_data ? ls_read_u64(reader) : 0;
    reader->failed |= frame->seat_count > frame->schema->max_players ||
                      frame->slot_count > LS_MAX_ENTITIES ||
                      frame->free_count > frame->slot_count || frame->table_count > LS_MAX_TABLES ||
                      frame->table_count > ls_reader_left(reader) / 14; // The smallest table.
    return !reader->failed || REFUSE(error, "the snapshot's head is damaged");
}

static bool read_flag(ls_reader *reader) { return ls_read_varint(reader, 1); }

static void parse_seats(ls_reader *reader, ls_arena *arena, ls_frame *frame) {
    ls_seat *seats = ls_arena_take_zeroed(arena, frame->seat_count * sizeof *seats);
    ls_seat_status *statuses = ls_arena_take_zeroed(arena, frame->seat_count * sizeof *statuses);
    frame->seats = seats;
    frame->seat_statuses = statuses;
    for (ls_seat *seat = seats; seat < seats + frame->seat_count; seat++) {
        seat->last_order = ls_read_u64(reader);
        seat->occupancy = ls_read_u32(reader);
        ls_seat_take_flags(seat, &statuses[seat - seats],
                           (uint8_t)ls_read_varint(reader, LS_MAX_SEAT_FLAGS));
        seat->team = ls_read_u8(reader);
        const uint8_t *name = ls_read_bytes(reader, NAME_BYTES);
        if (!name)
            return;
        memcpy(seat->name, name, ls_utf8_prefix(name, LS_MAX_PLAYER_NAME_BYTES));
        reader->failed = memcmp(seat->name, name, NAME_BYTES) != 0;
    }
    frame->held = ls_read_bytes(reader, (size_t)frame->seat_count * ls_held_size(frame->schema));
}

static void parse_singletons(ls_reader *reader, ls_arena *arena, ls_frame *frame) {
    const ls_schema *schema = frame->schema;
    const void **values = (const void **)ls_arena_take(arena, schema->type_count * sizeof *values);
    frame->singletons = values;
    for (uint32_t id = 0; id < schema->type_count; id++) {
        const ls_layout *layout = &schema->types[id];
        bool exists =
            ls_is_singleton(layout) && (!(layout->flags & LS_OPTIONAL) || read_flag(reader));
        values[id] = exists ? ls_read_bytes(reader, layout->size) : NULL;
    }
}

static bool parse_table(ls_reader *reader, const ls_schema *schema, ls_arena *arena,
                        ls_frame_table *table) {
    uint32_t rows = ls_read_u32(reader), count = ls_read_u16(reader);
    const uint8_t *ids = ls_read_bytes(reader, count * 2);
    const void *entities = ls_read_bytes(reader, (uint64_t)rows * 8);
    if (reader->failed || !rows)
        return false;
    size_t column_count = 0;
    for (uint64_t i = 0, least = 0; i < count; i++) {
        uint64_t id = ls_load_le(ids + i * 2, 2);
        if (id < least || id >= schema->type_count || schema->types[id].role != LS_ROLE_COMPONENT)
            return false;
        column_count += schema->types[id].column_count;
        least = id + 1;
    }
    ls_frame_component *components =
        ls_arena_take(arena, count * sizeof *components + column_count * sizeof(void *));
    void **columns = (void **)(components + count);
    for (uint32_t i = 0; i < count; i++) {
        const ls_layout *layout = &schema->types[ls_load_le(ids + i * 2, 2)];
        components[i] = (ls_frame_component){.layout = layout, .columns = columns};
        for (uint32_t j = 0; j < layout->column_count; j++)
            *columns++ = (void *)ls_read_bytes(reader, (uint64_t)rows * layout->columns[j].size);
        if (layout->flags & LS_ENABLEABLE)
            components[i].enabled = ls_read_bytes(reader, (uint64_t)ls_divide_up(rows, 64) * 8);
    }
    *table = (ls_frame_table){rows, count, entities, components};
    return !reader->failed;
}

bool ls_snapshot_parse(const ls_schema *schema, ls_bytes bytes, ls_arena *arena, ls_frame *frame,
                       ls_error *error) {
    ls_reader reader = ls_reader_of(bytes.data, bytes.size);
    *frame = (ls_frame){.schema = schema, .packed = true};
    if (!parse_head(&reader, frame, error))
        return false;
    parse_seats(&reader, arena, frame);
    parse_singletons(&reader, arena, frame);
    frame->generations = ls_read_bytes(&reader, (uint64_t)frame->slot_count * 4);
    frame->free_slots = ls_read_bytes(&reader, (uint64_t)frame->free_count * 4);
    ls_frame_table *tables = ls_arena_take(arena, frame->table_count * sizeof *tables);
    frame->tables = tables;
    for (uint32_t i = 0; i < frame->table_count && !reader.failed; i++)
        reader.failed = !parse_table(&reader, schema, arena, &tables[i]);
    frame->pending.size = ls_max_size(ls_reader_left(&reader), 8) - 8;
    frame->pending.data = ls_read_bytes(&reader, frame->pending.size);
    return (ls_read_u64(&reader) == frame->pending.size && !reader.failed) ||
           REFUSE(error, "the snapshot is damaged or cut short near its byte %zu", reader.offset);
}
