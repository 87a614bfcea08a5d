// A capture that is made in parallel from the changed blocks equals one that is made from scratch.
#include "market.h"

#include "sim/frame_readers.h"
#include "state_codec/row_map.h"
#include "state_sender/internal.h"
#include <stdlib.h>

enum { TABLE_ROWS = 9000, TRACKED_EVERY = 20, ROUNDS = 80 };

// Two large tables, with their slots mixed. The market changes a few of their entities.
static void fill(market *town) {
    for (uint32_t i = 0; i < 2 * TABLE_ROWS; i++) {
        ls_value values[] = {LS_VALUE(Body, .x = (int32_t)i * 16), LS_DEFAULTS(Stall),
                             LS_VALUE(Purse, .player = (uint8_t)(i % 5), .gold = i),
                             LS_VALUE(Fog, .teams = {(uint8_t)i, 0, (uint8_t)(i / 3)})};
        uint32_t count = draw(&town->seed, 2) ? 2 : 4;
        assert_true(i % TRACKED_EVERY ? ls_world_spawn(town->world, values, count, NULL)
                                      : market_spawn(town, values, count));
    }
}

static bool are_equal(const ls_capture *a, const ls_capture *b, uint32_t slot_pages) {
    bool equal = a->page_count == b->page_count && a->visibility.stride == b->visibility.stride &&
                 !memcmp(a->visibility.rows, b->visibility.rows,
                         (size_t)slot_pages * a->visibility.stride * sizeof(uint64_t));
    for (uint32_t i = 0; equal && i < a->page_count; i++)
        equal = a->pages[i].key == b->pages[i].key &&
                ls_page_equal(a->pages[i].page, b->pages[i].page) &&
                a->pages[i].page->digest == b->pages[i].page->digest;
    return equal;
}

static void assert_serials_differ(const ls_capture *capture) {
    uint64_t *serials = calloc(capture->page_count, sizeof *serials);
    for (uint32_t i = 0; i < capture->page_count; i++)
        serials[i] = capture->pages[i].page->serial;
    qsort(serials, capture->page_count, sizeof *serials, ls_compare_keys);
    for (uint32_t i = 1; i < capture->page_count; i++)
        assert_true(serials[i - 1] < serials[i]);
    free(serials);
}

// Whether the stream's next capture is that of a stream which reads everything.
static bool captures_all(market *town, ls_stream *stream, const ls_executor *executor) {
    const ls_frame *frame = ls_world_frame(town->world);
    ls_capture *whole = ls_stream_capture(town->stream, frame);
    ls_capture *capture = ls_stream_capture_source(
        stream, &(ls_frame_source){frame, executor, ls_world_block_hashes, town->world});
    assert_serials_differ(capture);
    bool equal = are_equal(capture, whole, stream->staging.page_count);
    ls_capture_release(capture);
    ls_capture_release(whole);
    return equal;
}

static void change_one(market *town) {
    ls_entity entity = town->entities[draw(&town->seed, town->entity_count)];
    if (draw(&town->seed, 2) && ls_world_has(town->world, entity, LS_TYPE(Stall)))
        market_apply(town, LS_COMMAND_DISABLE, entity, LS_DEFAULTS(Stall));
    else
        market_apply(town, LS_COMMAND_SET, entity,
                     LS_VALUE(Body, .x = (int32_t)draw(&town->seed, 1 << 20)));
}

TEST(any_changes_give_the_capture_from_scratch_and_most_blocks_are_kept) {
    ls_pool *pool = ls_pool_create(3, NULL);
    market *town = market_create(1, 50);
    ls_buffer small = {0}, large = {0};
    ls_world_save(town->world, &small);
    fill(town);
    ls_stream *stream = ls_stream_create(town->schema);
    uint32_t blocks = 0, stale = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        const ls_executor *executor = round % 3 ? ls_pool_executor(pool) : NULL;
        if (round % 4 == 3)
            market_mutate(town, 0);
        else
            change_one(town);
        if (round % 25 == 24) { // As when a replay seeks.
            large.size = 0;
            ls_world_save(town->world, &large);
            assert_true(ls_world_restore(town->world, small.data, small.size, NULL));
            assert_true(captures_all(town, stream, executor));
            assert_true(ls_world_restore(town->world, large.data, large.size, NULL));
        }
        if (round % 10 != 9) // Otherwise the changed tables have no hashes to go by.
            (void)ls_world_hash(town->world);
        assert_true(captures_all(town, stream, executor));
        for (uint32_t i = 0; i < stream->staging.block_count; i++) {
            const ls_staged_block *block = &stream->staging.blocks[i];
            blocks += block->key != 0;
            stale += block->key && block->is_stale;
        }
    }
    assert_true(blocks > ROUNDS * 10 && stale < blocks / 2);
    ls_stream_destroy(stream);
    ls_buffer_free(&small);
    ls_buffer_free(&large);
    market_destroy(town);
    ls_pool_destroy(pool);
}

TEST(a_block_that_keeps_its_hash_is_not_read) {
    market *town = market_create(2, 0);
    fill(town);
    ls_stream *stream = ls_stream_create(town->schema);
    (void)ls_world_hash(town->world);
    assert_true(captures_all(town, stream, NULL));
    const ls_frame_table *table = ls_world_frame(town->world)->tables;
    for (uint32_t c = 0; c < table->component_count; c++)
        if (table->components[c].layout == ls_schema_find(town->schema, "Body"))
            *(int32_t *)table->components[c].columns[0] += 1600;
    assert_false(captures_all(town, stream, NULL));
    ls_stream_destroy(stream);
    market_destroy(town);
}

TEST(an_entity_that_had_a_block_to_itself_goes_from_its_page) {
    market *town = market_create(3, 0);
    ls_entity last = LS_NO_ENTITY;
    for (uint32_t i = 0; i < 8 * LS_BLOCK_ROWS + 2; i++) // The first is in another table.
        last = ls_world_spawn(town->world, i ? &LS_DEFAULTS(Body) : &LS_DEFAULTS(Fog), 1, NULL);
    ls_stream *stream = ls_stream_create(town->schema);
    for (int round = 0; round < 2; round++) {
        if (round)
            market_apply(town, LS_COMMAND_DESTROY, last, (ls_value){0});
        (void)ls_world_hash(town->world);
        assert_true(captures_all(town, stream, NULL));
    }
    ls_stream_destroy(stream);
    market_destroy(town);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_changes_give_the_capture_from_scratch_and_most_blocks_are_kept),
        cmocka_unit_test(a_block_that_keeps_its_hash_is_not_read),
        cmocka_unit_test(an_entity_that_had_a_block_to_itself_goes_from_its_page),
    };
    return RUN_TESTS(tests);
}
