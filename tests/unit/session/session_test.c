// A session against a server that the test plays by hand. tests/netsim has it against a real room.
#include "message/datagram.h"
#include "session/session.h"
#include "support/bytes.h"

#include <lockstep/game.h>

LS_INPUT(Pad, (i8, move, LS_RANGE(-1, 1)));
LS_ORDER(Shout, (u8, volume, LS_RANGE(0, 9)));
LS_NOTICE(Ring, (bool, loud));

enum { PAD, RING, SHOUT };

typedef struct rig {
    ls_session *session;
    const ls_session_status *status;
    uint64_t now_ns;
    uint32_t dials, hang_ups, sent[LS_MESSAGE_KINDS];
    uint64_t last_sequence;
    size_t resume_size;
} rig;

static void dial(void *self) { ((rig *)self)->dials++; }
static void hang_up(void *self) { ((rig *)self)->hang_ups++; }

static void take(void *self, ls_channel channel, ls_bytes bytes) {
    rig *test = self;
    ls_message message;
    if (channel != LS_CHANNEL_CONTROL)
        return;
    assert_true(ls_message_decode(bytes, NULL, &message, NULL));
    test->sent[message.kind]++;
    if (message.kind == LS_MESSAGE_ORDER)
        test->last_sequence = message.order.sequence;
    if (message.kind == LS_MESSAGE_HELLO)
        test->resume_size = message.hello.resume.size;
}

static void pass(rig *test, uint32_t ms) {
    test->now_ns += ls_ms_to_ns(ms);
    ls_session_update(test->session, test->now_ns);
}

static void say(rig *test, ls_message message) {
    ls_buffer bytes = {0};
    ls_message_encode(&message, &bytes);
    ls_session_receive(test->session, LS_CHANNEL_CONTROL, ls_buffer_bytes(&bytes), test->now_ns);
    ls_buffer_free(&bytes);
}

static void start(rig *test) {
    *test = (rig){0};
    ls_session_options options = ls_session_defaults();
    options.link = (ls_session_link){test, dial, hang_up, take, NULL};
    test->session = ls_session_create(&options, 0, NULL);
    test->status = ls_session_get_status(test->session);
    pass(test, 0);
}

static void welcome(rig *test, uint32_t rules_version, uint64_t last_order) {
    ls_game game = {LS_GAME_HEADER, "bells", rules_version, LS_TYPES(Pad, Shout, Ring)};
    ls_schema *schema = ls_schema_create(&game, NULL);
    ls_buffer encoded = {0};
    ls_schema_encode(schema, &encoded);
    ls_session_link_up(test->session, LS_MIN_DATAGRAM_BYTES, test->now_ns);
    say(test, (ls_message){LS_MESSAGE_WELCOME,
                           .welcome = {LS_PROTOCOL_VERSION, "main", ls_buffer_bytes(&encoded),
                                       .tick_rate_hz = 30, .last_order = last_order}});
    ls_buffer_free(&encoded);
    ls_schema_destroy(schema);
}

static void seat(rig *test) { say(test, (ls_message){LS_MESSAGE_SEATED, .data = BYTES("key")}); }

static uint64_t shout(rig *test, uint8_t volume, ls_error *error) {
    return ls_session_order(test->session, &ls_session_schema(test->session)->types[SHOUT], &volume,
                            error);
}

TEST(orders_wait_for_the_token_and_only_unapplied_ones_are_sent_again) {
    rig test;
    start(&test);
    welcome(&test, 1, 0);
    for (uint64_t sequence = 1; sequence <= 3; sequence++)
        assert_int_equal(shout(&test, 1, NULL), sequence);
    pass(&test, 100);
    assert_int_equal(test.sent[LS_MESSAGE_ORDER], 0);
    seat(&test);
    pass(&test, 100);
    assert_int_equal(test.sent[LS_MESSAGE_ORDER], 3);

    pass(&test, 4000);
    assert_int_equal(test.status->state, LS_SESSION_RECONNECTING);
    assert_int_equal(test.hang_ups, 1);
    pass(&test, 100);
    assert_int_equal(test.dials, 2);
    welcome(&test, 1, 2);
    assert_int_equal(test.resume_size, 3);
    seat(&test);
    pass(&test, 1);
    assert_int_equal(test.sent[LS_MESSAGE_ORDER], 4);
    assert_int_equal(test.last_sequence, 3);
    ls_session_destroy(test.session);
}

TEST(bad_inputs_and_options_are_refused_here) {
    rig test;
    ls_error error;
    start(&test);
    assert_false(ls_session_hold(test.session, (const uint8_t[]){0}, &error));
    assert_contains(error.message, "not joined");
    welcome(&test, 1, 0);
    assert_false(ls_session_hold(test.session, (const uint8_t[]){2}, &error));
    assert_contains(error.message, "move");
    assert_int_equal(shout(&test, 10, &error), 0);
    assert_contains(error.message, "volume");
    for (int i = 0; i < LS_ORDER_WINDOW; i++)
        assert_int_not_equal(shout(&test, 0, NULL), 0);
    assert_int_equal(shout(&test, 0, &error), 0);
    assert_int_equal(error.status, LS_ERROR_LIMIT);
    ls_session_destroy(test.session);

    ls_session_options options = ls_session_defaults();
    options.name = "a name that is a good deal too long";
    assert_null(ls_session_create(&options, 0, &error));
    assert_contains(error.message, "at most 31 bytes");
}

static void assert_closed(rig *test, const char *words) {
    assert_int_equal(test->status->state, LS_SESSION_CLOSED);
    assert_contains(test->status->error.message, words);
    ls_session_destroy(test->session);
}

static void assert_closes(ls_message message, const char *words) {
    rig test;
    start(&test);
    welcome(&test, 1, 0);
    say(&test, message);
    assert_int_equal(test.hang_ups, 1);
    assert_closed(&test, words);
}

static void assert_notice_closes(uint32_t type, const char *value, const char *words) {
    ls_notice_entry notice = {type, {(const uint8_t *)value, strlen(value)}};
    assert_closes((ls_message){LS_MESSAGE_NOTICES, .notices = {1, {&notice, 1}}}, words);
}

TEST(a_server_that_breaks_the_protocol_closes_the_session_with_the_cause) {
    assert_notice_closes(99, "\1", "does not fit");
    assert_notice_closes(PAD, "\1", "does not fit");
    assert_notice_closes(RING, "\1\1", "does not fit");
    assert_notice_closes(RING, "\2", "loud");
    assert_closes((ls_message){.kind = LS_MESSAGE_TICK}, "thin client");
    assert_closes((ls_message){.kind = LS_MESSAGE_LEAVE}, "out of turn");
    assert_closes((ls_message){LS_MESSAGE_WELCOME, .welcome.protocol = 2}, "protocol version 2");
    assert_closes((ls_message){LS_MESSAGE_BYE, .bye = {LS_BYE_KICKED, "go\x1b[2J"}}, "go?[2J");
}

#define RECEIVE(test, channel, text)                                                               \
    ls_session_receive((test)->session, channel, BYTES(text), (test)->now_ns)

TEST(what_a_later_server_adds_is_passed_over) {
    rig test;
    start(&test);
    welcome(&test, 1, 0);
    say(&test, (ls_message){LS_MESSAGE_PHASE, .phase.phase = LS_PHASE_PAUSED});
    RECEIVE(&test, LS_CHANNEL_CONTROL, "\x81\xa4type\xa3new");
    RECEIVE(&test, LS_CHANNEL_CONTROL, "\x83\xa4type\xa5phase\xa5phase\xa3new\xa4tick\1");
    assert_int_equal(test.status->state, LS_SESSION_IN_ROOM);
    assert_int_equal(test.status->phase, LS_PHASE_PAUSED);
    RECEIVE(&test, LS_CHANNEL_DATAGRAM, "\x18new");
    RECEIVE(&test, LS_CHANNEL_DATAGRAM, "\x40");
    assert_int_equal(test.status->state, LS_SESSION_IN_ROOM);
    RECEIVE(&test, LS_CHANNEL_DATAGRAM, "\x10");
    assert_closed(&test, "header is malformed");
}

TEST(a_room_that_comes_back_with_another_game_is_refused) {
    rig test;
    start(&test);
    welcome(&test, 1, 0);
    say(&test, (ls_message){LS_MESSAGE_BYE, .bye = {LS_BYE_UNAVAILABLE, "restarting"}});
    pass(&test, 100);
    welcome(&test, 2, 0);
    assert_closed(&test, "another version of the game");
}

TEST(dialling_backs_off_and_ends_with_the_last_cause) {
    rig test;
    start(&test);
    for (int i = 0; i < 1001; i++) {
        ls_session_link_down(test.session, "nobody is listening", test.now_ns);
        pass(&test, 10);
    }
    assert_in_range(test.dials, 9, 17);
    assert_closed(&test, "could not join: nobody is listening");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orders_wait_for_the_token_and_only_unapplied_ones_are_sent_again),
        cmocka_unit_test(bad_inputs_and_options_are_refused_here),
        cmocka_unit_test(a_server_that_breaks_the_protocol_closes_the_session_with_the_cause),
        cmocka_unit_test(what_a_later_server_adds_is_passed_over),
        cmocka_unit_test(a_room_that_comes_back_with_another_game_is_refused),
        cmocka_unit_test(dialling_backs_off_and_ends_with_the_last_cause),
    };
    return RUN_TESTS(tests);
}
