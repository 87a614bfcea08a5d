#include "link.h"
#include "market.h"

#include "base/hash.h"
#include "state_codec/visibility.h"
#include "state_sender/internal.h"

#define ONE_TYPE_GAME(type)                                                                        \
    ((ls_game){LS_GAME_HEADER, .name = "one", .rules_version = 1,                                  \
               .types = (const ls_type *const[]){type, NULL},                                      \
               .systems = (const ls_system *const[]){NULL}})

static const ls_viewer viewers[] = {0, 1, 2, 100, LS_VIEWER_PUBLIC, LS_VIEWER_ALL};

static void assert_entities(const market *town, ls_viewer viewer, const char *expected) {
    ls_buffer json = {0};
    ls_capture_write_json(town->capture, viewer, &json);
    char *end = strstr((char *)json.data, ",\"singletons\"");
    assert_non_null(end);
    *end = 0;
    assert_string_equal((char *)json.data + strlen("\"entities\":"), expected);
    ls_buffer_free(&json);
}

TEST(json_has_only_what_the_viewer_may_see) {
    market *town = market_create(1, 0);
    MARKET_SPAWN(town, LS_VALUE(Body, .x = -1, .y = 65537, .secret = 9), LS_DEFAULTS(Marked));
    MARKET_SPAWN(town, LS_VALUE(Purse, .player = 1, .gold = 129), LS_VALUE(Fog, {0, 0, 2}));
    MARKET_SPAWN(town, LS_VALUE(Fog, {255, 255, 255}));
    market_tick(town);
#define OPEN "{\"id\":\"0v1\",\"Body\":{\"x\":-16,\"y\":0.99998,\"stamp\":0},\"Marked\":{}}"
#define OWNED "{\"id\":\"1v1\",\"Purse\":{\"player\":1,\"gold\":\"120\"}}"
    assert_entities(town, 0, "[" OPEN "]");
    assert_entities(town, 1, "[" OPEN "," OWNED "]");
    assert_entities(town, 2, "[" OPEN ",{\"id\":\"1v1\",\"Purse\":{\"player\":1}}]");
    assert_entities(town, LS_VIEWER_PUBLIC, "[" OPEN "]");
    assert_entities(town, LS_VIEWER_ALL, "[" OPEN "," OWNED "]");
    market_destroy(town);
}

TEST(every_viewer_mirrors_the_world_as_the_rules_say) {
    market *town = market_create(2, 300);
    for (size_t v = 0; v < LS_COUNT_OF(viewers); v++) {
        state_link *link = link_create(town->stream, town->schema, viewers[v], NULL);
        for (int tick = 0; tick < 10; tick++) {
            market_mutate(town, 50);
            market_tick(town);
            link_update(link, town->capture);
            assert_true(ls_mirror_exact(link->mirror) && ls_mirror_update_finished(link->mirror));
            assert_int_equal(ls_mirror_tick(link->mirror), ls_world_tick(town->world));
            market_assert_mirrored(town, viewers[v], link->mirror);
        }
        ls_buffer mirrored = {0}, dumped = {0};
        ls_mirror_write_json(link->mirror, &mirrored);
        ls_frame_write_view_json(ls_world_frame(town->world), viewers[v], &dumped);
        assert_string_equal(mirrored.data, dumped.data);
        ls_buffer_free(&mirrored);
        ls_buffer_free(&dumped);
        link_destroy(link);
    }
    market_destroy(town);
}

static bool take_piece(void *whole, ls_buffer *text) {
    assert_true(text->size < 2 * LS_TEXT_SINK_BYTES);
    ls_write_text(whole, (const char *)text->data);
    text->size = 0;
    return true;
}

TEST(a_large_view_streams_in_pieces_that_join_to_its_text) {
    market *town = market_create(2, MARKET_CAPACITY - 1);
    market_tick(town);
    const ls_frame *frame = ls_world_frame(town->world);
    ls_buffer whole = {0}, joined = {0}, piece = {0};
    ls_frame_write_view_json(frame, LS_VIEWER_ALL, &whole);
    assert_true(whole.size > 3 * LS_TEXT_SINK_BYTES);
    ls_frame_stream_view_json(frame, LS_VIEWER_ALL, &piece, take_piece, &joined);
    take_piece(&joined, &piece);
    assert_string_equal(joined.data, whole.data);
    ls_buffer_free(&whole);
    ls_buffer_free(&joined);
    ls_buffer_free(&piece);
    market_destroy(town);
}

static void record(state_link *link, ls_bytes bytes, bool is_ack,
                   ls_mirror_result result LS_UNUSED) {
    if (!is_ack)
        ls_write_blob(link->data, bytes.data, bytes.size);
}

// What the viewer receives while everything that seat 0 may not see depends on `secret`.
static uint64_t hash_of_traffic(uint8_t secret, ls_viewer viewer) {
    market *town = market_create(3, 0);
    ls_entity open = MARKET_SPAWN(town, LS_DEFAULTS(Body), LS_VALUE(Purse, .player = 1));
    ls_entity fogged = MARKET_SPAWN(town, LS_DEFAULTS(Body), LS_VALUE(Fog, {2}));
    state_link *link = link_create(town->stream, town->schema, viewer, NULL);
    ls_buffer traffic = {0};
    link->observer = record;
    link->data = &traffic;
    link->delay = 3;
    for (int32_t tick = 0; tick < 40; tick++) {
        uint8_t noise = (uint8_t)(secret * tick);
        market_apply(town, LS_COMMAND_SET, open,
                     LS_VALUE(Body, .x = tick / 8 * 16 + noise % 16, .secret = noise));
        market_apply(town, LS_COMMAND_SET, open, LS_VALUE(Purse, .player = 1, .gold = noise));
        if (tick == 5)
            market_apply(town, LS_COMMAND_SET, fogged, LS_VALUE(Fog, {0, noise}));
        if (tick >= 5 && tick <= 5 + secret)
            market_apply(town, LS_COMMAND_SET, fogged, LS_VALUE(Body, .x = noise * 100));
        if (tick == 6 + secret)
            market_apply(town, LS_COMMAND_DESTROY, fogged, (ls_value){0});
        market_apply(town, LS_COMMAND_SET_SINGLETON, 0, LS_VALUE(Dice, noise));
        market_apply(town, LS_COMMAND_SET_SINGLETON, 0, LS_VALUE(Weather, .plan = noise));
        market_tick(town);
        link_update(link, town->capture);
    }
    uint64_t hash = ls_hash(traffic.data, traffic.size);
    ls_buffer_free(&traffic);
    link_destroy(link);
    market_destroy(town);
    return hash;
}

TEST(hidden_state_changes_no_byte_that_a_player_receives) {
    assert_int_equal(hash_of_traffic(0, 0), hash_of_traffic(21, 0));
    assert_int_not_equal(hash_of_traffic(0, 1), hash_of_traffic(21, 1));
}

LS_COMPONENT(Dot, (i16, x));

static void append_hex(void *data, ls_bytes datagram) {
    for (size_t i = 0; i < datagram.size; i++)
        ls_write_format(data, i ? " %02x" : "%02x", datagram.data[i]);
}

TEST(the_example_in_the_format_document_has_its_bytes) {
    const char *const datagrams[] = {"ae 2f a3 22 ea 6c 8d 32 03 01 01 e5 07 2a d1 2a 27",
                                     "51 26 e1 98 3b be 4b 6f 05 02 02 ad a8 72 02",
                                     "73 78 1e d2 e7 46 8f 6f 07 03 03 2d 61 00"};
    const ls_game game = ONE_TYPE_GAME(LS_TYPE(Dot));
    ls_world *world = ls_world_create(&game, NULL, NULL);
    ls_stream *stream = ls_stream_create(ls_world_schema(world));
    ls_sender *sender = ls_sender_create(stream);
    ls_entity dot = ls_world_spawn(world, &LS_DEFAULTS(Dot), 1, NULL);
    for (uint8_t tick = 1; tick <= 3; tick++) {
        ls_buffer hex = {0};
        ls_value value = LS_VALUE(Dot, (int16_t)(-10 * tick));
        assert_true(ls_world_apply(world, LS_COMMAND_SET, &dot, 1, value, NULL));
        assert_true(ls_world_step(world, NULL, NULL));
        ls_capture *capture = ls_stream_capture(stream, ls_world_frame(world));
        ls_sender_update(sender, capture, &(ls_send_options){0, 1000, 0, 1000, append_hex, &hex});
        ls_capture_release(capture);
        assert_string_equal(hex.data, datagrams[tick - 1]);
        assert_true(ls_sender_acknowledge(sender, (ls_bytes){(uint8_t[]){tick, 0}, 2}, NULL));
        ls_buffer_free(&hex);
    }
    ls_sender_destroy(sender);
    ls_stream_destroy(stream);
    ls_world_destroy(world);
}

TEST(equal_views_are_coded_once_and_unchanged_pages_are_shared) {
    market *town = market_create(4, 300);
    state_link *links[2];
    for (size_t i = 0; i < 2; i++)
        links[i] = link_create(town->stream, town->schema, LS_VIEWER_PUBLIC, NULL);
    for (int tick = 0; tick < 4; tick++) {
        market_mutate(town, 50);
        market_tick(town);
        link_update(links[0], town->capture);
        uint32_t coded = town->stream->sending.cache.stored;
        link_update(links[1], town->capture);
        assert_true(coded >= 5);
        assert_int_equal(town->stream->sending.cache.stored, coded);
    }
    ls_capture *before = ls_capture_retain(town->capture);
    market_tick(town);
    assert_int_equal(before->page_count, town->capture->page_count);
    for (uint32_t i = 0; i < before->page_count; i++)
        assert_ptr_equal(before->pages[i].page, town->capture->pages[i].page);
    ls_capture_release(before);
    link_destroy(links[0]);
    link_destroy(links[1]);
    market_destroy(town);
}

TEST(notices_reach_their_teams_and_their_owner) {
    market *town = market_create(5, 0);
    const ls_layout *layout = ls_schema_find(town->schema, "Shout");
    uint8_t packed[sizeof(Shout)], filtered[sizeof(Shout)];
    ls_value_pack(layout, &(Shout){.teams = 1 << 9, .player = 4, .x = 33, .reason = 5, .roll = 6},
                  packed);
    assert_true(ls_notice_filter(layout, packed, 0, 9, filtered));
    assert_memory_equal(filtered, ((uint8_t[]){0, 0, 4, 32, 0, 0, 0, 0, 0}), layout->size);
    assert_true(ls_notice_filter(layout, packed, 4, 1, filtered));
    assert_memory_equal(filtered, ((uint8_t[]){0, 0, 4, 32, 0, 0, 0, 5, 0}), layout->size);
    assert_true(ls_notice_filter(layout, packed, LS_VIEWER_ALL, 0, filtered));
    assert_int_equal(filtered[7], 5);
    assert_false(ls_notice_filter(layout, packed, 0, 1, filtered));
    assert_false(ls_notice_filter(layout, packed, 0, 18, filtered)); // Past the mask's end.
    assert_false(ls_notice_filter(layout, packed, LS_VIEWER_PUBLIC, 9, filtered));
    market_destroy(town);
}

static bool hides(const ls_type *type) {
    ls_error error;
    const ls_game game = ONE_TYPE_GAME(type);
    ls_schema *schema = ls_schema_create(&game, &error);
    assert_ok(schema, error);
    bool result = ls_schema_hides_state(schema);
    ls_schema_destroy(schema);
    return result;
}

LS_COMPONENT(Coarse, (u8, player, LS_OWNER), (i32, x, LS_STEP(16)));
LS_COMPONENT(Masked, (u8, teams, LS_SEEN_BY));

TEST(a_schema_hides_state_by_masks_audiences_and_hidden_types_alone) {
    assert_false(hides(LS_TYPE(Coarse)));
    assert_true(hides(LS_TYPE(Masked)));
    assert_true(hides(LS_TYPE(Body)));
    assert_true(hides(LS_TYPE(Stall)));
    assert_true(hides(LS_TYPE(Dice)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_has_only_what_the_viewer_may_see),
        cmocka_unit_test(every_viewer_mirrors_the_world_as_the_rules_say),
        cmocka_unit_test(a_large_view_streams_in_pieces_that_join_to_its_text),
        cmocka_unit_test(hidden_state_changes_no_byte_that_a_player_receives),
        cmocka_unit_test(the_example_in_the_format_document_has_its_bytes),
        cmocka_unit_test(equal_views_are_coded_once_and_unchanged_pages_are_shared),
        cmocka_unit_test(notices_reach_their_teams_and_their_owner),
        cmocka_unit_test(a_schema_hides_state_by_masks_audiences_and_hidden_types_alone),
    };
    return RUN_TESTS(tests);
}
