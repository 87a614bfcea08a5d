// Computes the state hash from every byte of a frame.
#include "snapshot/frame_hash.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/tasks.h"

enum { BLOCKS_PER_TASK = 16 };

uint64_t ls_hash_words(const void *words, size_t size, uint32_t count, bool packed) {
    LS_DEBUG_ASSERT((size == 4 || size == 8) && count <= LS_BLOCK_ROWS);
    if (packed || LS_LITTLE_ENDIAN)
        return ls_hash(words, size * count);
    uint8_t swapped[LS_BLOCK_ROWS * 8];
    for (size_t i = 0; i < count; i++)
        ls_store_le(swapped + i * size,
                    size == 8 ? ((const uint64_t *)words)[i] : ((const uint32_t *)words)[i], size);
    return ls_hash(swapped, size * count);
}

uint64_t ls_hash_values(const ls_column *field, const void *values, uint32_t rows, bool packed,
                        ls_buffer *scratch) {
    size_t size = (size_t)rows * field->size;
    if (packed || !(field->content & LS_NEEDS_PACKING))
        return ls_hash(values, size);
    scratch->size = 0;
    ls_column_pack(field, values, ls_buffer_extend(scratch, size), rows);
    return ls_hash(scratch->data, size);
}

uint64_t ls_hash_singleton(const ls_layout *layout, const void *value, bool packed,
                           uint64_t *block_hashes, ls_buffer *scratch) {
    if (!packed && layout->content & LS_NEEDS_PACKING) {
        scratch->size = 0;
        ls_value_pack(layout, value, ls_buffer_extend(scratch, layout->size));
        value = scratch->data;
    }
    size_t count = 0;
    for (uint32_t at = 0; at < layout->size; at += LS_SINGLETON_BLOCK_BYTES)
        ls_store_le(&block_hashes[count++],
                    ls_hash((const uint8_t *)value + at,
                            ls_min_u32(layout->size - at, LS_SINGLETON_BLOCK_BYTES)),
                    8);
    return ls_hash(block_hashes, count * sizeof *block_hashes);
}

uint64_t ls_hash_seats(const ls_frame *frame, ls_buffer *scratch) {
    scratch->size = 0;
    ls_write_u32(scratch, frame->seat_count);
    for (const ls_seat *seat = frame->seats; seat && seat < frame->seats + frame->seat_count;
         seat++) {
        ls_write_u64(scratch, seat->last_order);
        ls_write_u32(scratch, seat->occupancy);
        ls_write_u8(scratch, ls_seat_flags(frame, (uint32_t)(seat - frame->seats)));
        ls_write_u8(scratch, seat->team);
        ls_write_blob(scratch, seat->name, strlen(seat->name));
    }
    if (frame->schema->input)
        ls_write_bytes(scratch, frame->held,
                       (size_t)frame->seat_count * frame->schema->input->size);
    return ls_hash(scratch->data, scratch->size);
}

uint64_t ls_hash_root(const ls_frame *frame, ls_buffer *digests) {
    ls_write_u64(digests, ls_hash(frame->pending.data, frame->pending.size));
    for (uint32_t id = 0; id < frame->schema->type_count; id++)
        if (frame->singletons[id])
            ls_write_u16(digests, (uint16_t)id);
    ls_write_u16(digests, LS_NO_TYPE);
    for (uint32_t i = 0; i < frame->table_count; i++) {
        const ls_frame_table *table = &frame->tables[i];
        ls_write_u32(digests, table->rows);
        for (uint32_t j = 0; j < table->component_count; j++)
            ls_write_u16(digests, table->components[j].layout->id);
        ls_write_u16(digests, LS_NO_TYPE);
    }
    ls_write_u32(digests, frame->table_count);
    ls_write_u32(digests, frame->slot_count);
    ls_write_u32(digests, frame->free_count);
    ls_write_u64(digests, frame->tick);
    ls_write_u64(digests, frame->seed);
    ls_write_u8(digests, (uint8_t)(frame->best_effort | frame->ended << 1));
    if (frame->schema->has_data)
        ls_write_u64(digests, frame->data_hash);
    return ls_hash(digests->data, digests->size);
}

static uint64_t digest_slots(const ls_frame *frame, const void *slots, uint32_t count,
                             ls_buffer *block_hashes) {
    block_hashes->size = 0;
    for (uint32_t first = 0; first < count; first += LS_BLOCK_ROWS)
        ls_write_u64(block_hashes,
                     ls_hash_words((const uint8_t *)slots + (size_t)first * 4, 4,
                                   ls_min_u32(count - first, LS_BLOCK_ROWS), frame->packed));
    return ls_hash(block_hashes->data, block_hashes->size);
}

typedef struct hashed_table {
    const ls_frame *frame;
    const ls_frame_table *table;
    uint32_t block_count;
    size_t column_count; // With the ids and the enabled bits.
    uint64_t *hashes;    // By block, then column.
} hashed_table;

// Hashes one column of the blocks from `block` to `end`. With no `field`, it has a u64 for each
// `rows_a_word` rows.
static void hash_column(const hashed_table *work, uint32_t block, uint32_t end, size_t column,
                        const ls_column *field, const uint8_t *values, uint32_t rows_a_word,
                        ls_buffer *scratch) {
    bool packed = work->frame->packed;
    for (; block < end; block++) {
        size_t first = (size_t)block * LS_BLOCK_ROWS;
        uint32_t rows = ls_min_u32(work->table->rows - (uint32_t)first, LS_BLOCK_ROWS);
        uint64_t hash =
            field ? ls_hash_values(field,
                                   values + first * (packed ? field->size : field->native_size),
                                   rows, packed, scratch)
                  : ls_hash_words(values + first / rows_a_word * 8, 8,
                                  ls_divide_up(rows, rows_a_word), packed);
        ls_store_le(&work->hashes[block * work->column_count + column], hash, 8);
    }
}

// It goes a column at a time, so that it reads memory in long runs.
static void hash_blocks(void *data, uint32_t task, uint32_t worker LS_UNUSED) {
    const hashed_table *work = data;
    const ls_frame_table *table = work->table;
    uint32_t block = task * BLOCKS_PER_TASK;
    uint32_t end = ls_min_u32(block + BLOCKS_PER_TASK, work->block_count);
    ls_buffer scratch = {0};
    size_t column = 0;
    hash_column(work, block, end, column++, NULL, table->entities, 1, NULL);
    for (uint32_t i = 0; i < table->component_count; i++) {
        const ls_frame_component *component = &table->components[i];
        for (uint32_t j = 0; j < component->layout->column_count; j++)
            hash_column(work, block, end, column++, &component->layout->columns[j],
                        component->columns[j], 1, &scratch);
    }
    for (uint32_t i = 0; i < table->component_count; i++)
        if (table->components[i].enabled)
            hash_column(work, block, end, column++, NULL, table->components[i].enabled, 64, NULL);
    ls_buffer_free(&scratch);
}

static uint64_t digest_table(const ls_executor *executor, const ls_frame *frame,
                             const ls_frame_table *table, ls_buffer *block_hashes) {
    hashed_table work = {frame, table, ls_divide_up(table->rows, LS_BLOCK_ROWS), 1, NULL};
    for (uint32_t i = 0; i < table->component_count; i++)
        work.column_count +=
            table->components[i].layout->column_count + (table->components[i].enabled != NULL);
    block_hashes->size = 0;
    work.hashes =
        (uint64_t *)ls_buffer_extend(block_hashes, work.block_count * work.column_count * 8);
    ls_run_tasks(executor, hash_blocks, &work, ls_divide_up(work.block_count, BLOCKS_PER_TASK));
    return ls_hash(block_hashes->data, block_hashes->size);
}

uint64_t ls_frame_hash_on(const ls_executor *executor, const ls_frame *frame) {
    ls_buffer digests = {0}, block_hashes = {0}, scratch = {0};
    ls_write_u64(&digests, ls_hash_seats(frame, &scratch));
    ls_write_u64(&digests,
                 digest_slots(frame, frame->generations, frame->slot_count, &block_hashes));
    ls_write_u64(&digests,
                 digest_slots(frame, frame->free_slots, frame->free_count, &block_hashes));
    for (uint32_t id = 0; id < frame->schema->type_count; id++) {
        if (!frame->singletons[id])
            continue;
        const ls_layout *layout = &frame->schema->types[id];
        block_hashes.size = 0;
        ls_buffer_reserve(&block_hashes,
                          (size_t)ls_divide_up(layout->size, LS_SINGLETON_BLOCK_BYTES) * 8);
        ls_write_u64(&digests, ls_hash_singleton(layout, frame->singletons[id], frame->packed,
                                                 (uint64_t *)block_hashes.data, &scratch));
    }
    for (uint32_t i = 0; i < frame->table_count; i++)
        ls_write_u64(&digests, digest_table(executor, frame, &frame->tables[i], &block_hashes));
    uint64_t root = ls_hash_root(frame, &digests);
    ls_buffer_free(&digests);
    ls_buffer_free(&block_hashes);
    ls_buffer_free(&scratch);
    return root;
}
