// Accounts, what tokens grant, lost links and removals, in a room that is handed time and hellos.
#include "message/datagram.h"
#include "recording/reader.h"
#include "recording/writer.h"
#include "room/room.h"
#include "schema/input_list.h"
#include "support/test.h"

#include <lockstep/game.h>
#include <stdio.h>

enum { SEATS = 3, PEERS = 256, TICK_MS = 50, OPEN = -1 };

LS_STRUCT(Kit, (u8, weapon, LS_RANGE(1, 3)), (u8, removal, LS_RANGE(0, LS_REMOVAL_BAR)));
LS_SINGLETON(Tally, (u32, joins), (u32, lost), (u32, back), (array(u8, SEATS), weapons));

static void join(ls_context *cx, ls_player player) {
    const Kit *kit = LS_JOIN_VALUE(cx, Kit);
    LS_WRITE_SINGLETON(cx, Tally)->joins++;
    LS_WRITE_SINGLETON(cx, Tally)->weapons[player] = kit->weapon;
    if (kit->removal)
        ls_remove_player(cx, player, (ls_removal)kit->removal);
}

static void link_changed(ls_context *cx, ls_player player LS_UNUSED, bool connected) {
    LS_WRITE_SINGLETON(cx, Tally)->lost += !connected;
    LS_WRITE_SINGLETON(cx, Tally)->back += connected;
}

static const ls_game squads = {LS_GAME_HEADER,         .name = "squads", .tick_rate_hz = 20,
                               .max_players = SEATS,   .join = join,     LS_TYPES(Tally),
                               .join_type = &Kit_type, .teams = 2,       .link = link_changed};

typedef struct device {
    uint64_t id;
    int32_t player;
    int bye; // An ls_bye_code, or OPEN.
    bool silent;
    char reason[LS_MAX_REASON_BYTES + 1];
    uint8_t token[LS_RESUME_TOKEN_BYTES];
} device;

typedef struct rig {
    ls_room *room;
    ls_room_options options;
    ls_schema *schema;
    ls_memory_recording *recording;
    uint64_t now_ns;
    device devices[PEERS];
    uint32_t count;
} rig;

static void receive(void *self, uint64_t peer, ls_channel channel, ls_bytes bytes) {
    device *to = &((rig *)self)->devices[peer];
    ls_message message;
    if (channel != LS_CHANNEL_CONTROL)
        return;
    ls_arena arena = {0};
    assert_true(ls_message_decode(bytes, &arena, &message, NULL));
    if (message.kind == LS_MESSAGE_WELCOME)
        to->player = message.welcome.player;
    if (message.kind == LS_MESSAGE_SEATED)
        memcpy(to->token, message.data.data, sizeof to->token);
    ls_arena_free(&arena);
}

static void hang_up(void *self, uint64_t peer, ls_bye_code code) {
    ((rig *)self)->devices[peer].bye = (int)code;
}

static void note_reason(void *self, const ls_room_event *event) {
    if (event->kind == LS_ROOM_REFUSED)
        ls_copy_fitting(((rig *)self)->devices[event->peer].reason, LS_MAX_REASON_BYTES,
                        event->text);
}

static void open_room(rig *at, const ls_world_options *world) {
    at->room = ls_room_create(&squads, world, &at->options, at->now_ns, NULL);
    ls_room_record(at->room, ls_memory_recording_sink(at->recording));
}

static rig *start(uint32_t players_to_start) {
    rig *at = test_calloc(1, sizeof *at);
    at->schema = ls_schema_create(&squads, NULL);
    at->recording = ls_memory_recording_create(&(ls_recording_header){.schema = at->schema}, 0);
    at->options = ls_room_defaults();
    at->options.players_to_start = players_to_start;
    at->options.host =
        (ls_room_host){.self = at, .send = receive, .close = hang_up, .event = note_reason};
    open_room(at, NULL);
    return at;
}

static void stop(rig *at) {
    ls_room_destroy(at->room);
    ls_memory_recording_destroy(at->recording);
    ls_schema_destroy(at->schema);
    test_free(at);
}

// As after a kill of the server: the accounts come from the recording's bytes alone.
static void restart(rig *at) {
    ls_buffer snapshot = {0};
    ls_world_save(ls_room_world(at->room), &snapshot);
    ls_room_destroy(at->room);
    ls_recording_source source = ls_recording_source_of(ls_memory_recording_bytes(at->recording));
    ls_recording_reader *reader = ls_recording_open(&source, NULL);
    ls_recording_summary summary;
    assert_int_equal(ls_recording_header_of(reader)->format_version, 2);
    assert_true(ls_recording_survey(reader, false, &summary, NULL));
    assert_true(ls_recording_read_accounts(reader, &summary, &at->options.accounts, NULL));
    ls_recording_summary_free(&summary);
    ls_recording_close(reader);
    ls_world_options world = ls_world_defaults();
    world.snapshot = snapshot.data;
    world.snapshot_size = snapshot.size;
    open_room(at, &world);
    ls_accounts_free(&at->options.accounts);
    ls_buffer_free(&snapshot);
    for (uint32_t i = 0; i < at->count; i++)
        at->devices[i].bye = LS_BYE_UNAVAILABLE;
}

static void run(rig *at, uint32_t ticks) {
    ls_buffer report = {0};
    ls_report_encode(&(ls_report){0}, 0, &report);
    ls_room_advance(at->room, at->now_ns);
    for (; ticks; ticks--) {
        at->now_ns += ls_ms_to_ns(TICK_MS);
        for (uint32_t i = 0; i < at->count; i++)
            if (!at->devices[i].silent)
                ls_room_receive(at->room, i, LS_CHANNEL_DATAGRAM, ls_buffer_bytes(&report),
                                at->now_ns);
        ls_room_advance(at->room, at->now_ns);
    }
    ls_buffer_free(&report);
}

static device *dial(rig *at, ls_hello hello, ls_join_grant grant) {
    assert_true(at->count < PEERS);
    device *made = &at->devices[at->count];
    *made = (device){.id = at->count++, .player = LS_NO_SEAT, .bye = OPEN};
    hello.protocol = LS_PROTOCOL_VERSION;
    ls_room_connect(at->room, made->id, &hello, &grant, LS_MIN_DATAGRAM_BYTES, at->now_ns);
    return made;
}

#define JOIN(at, ...) dial(at, (ls_hello){0}, (ls_join_grant){__VA_ARGS__})
#define RESUME(at, from, ...)                                                                      \
    dial(at, (ls_hello){.resume = {(from)->token, LS_RESUME_TOKEN_BYTES}},                         \
         (ls_join_grant){__VA_ARGS__})

#define assert_refused(made, code, cause)                                                          \
    do {                                                                                           \
        const device *refused = (made);                                                            \
        assert_int_equal(refused->bye, code);                                                      \
        assert_contains(refused->reason, cause);                                                   \
    } while (0)

static Tally tally(const rig *at) { return *LS_WORLD_SINGLETON(ls_room_world(at->room), Tally); }

static uint32_t seats(const rig *at) { return ls_room_get_status(at->room).seats; }

TEST(a_killed_client_of_a_full_match_gets_its_own_seat_at_once) {
    rig *at = start(SEATS);
    JOIN(at, .account = "ann");
    device *killed = JOIN(at, .account = "bo", .value = "{\"weapon\":3}");
    JOIN(at, .account = "");
    run(at, 3);
    assert_refused(JOIN(at, .account = "cy"), LS_BYE_FULL, "full");
    assert_refused(JOIN(at, .account = ""), LS_BYE_FULL, "full");
    killed->silent = true;
    device *again = JOIN(at, .account = "bo", .value = "{\"weapon\":2}");
    assert_true(again->player == 1 && again->bye == OPEN && killed->bye == LS_BYE_REPLACED);
    run(at, 3);
    assert_true(tally(at).joins == SEATS && tally(at).weapons[1] == 3 && !tally(at).lost);

    restart(at);
    assert_refused(JOIN(at, .account = "cy"), LS_BYE_FULL, "full");
    assert_int_equal(JOIN(at, .account = "bo")->player, 1);
    assert_int_equal(JOIN(at, .account = "ann")->player, 0);
    stop(at);
}

TEST(an_account_has_one_seat_and_the_newer_device_keeps_it) {
    rig *at = start(2);
    device *waiting = JOIN(at, .account = "ann", .value = "{\"weapon\":2}");
    device *phone = JOIN(at, .account = "ann", .value = "{\"weapon\":3}");
    run(at, 2);
    assert_true(waiting->bye == LS_BYE_REPLACED && phone->player == 0 && seats(at) == 1);
    assert_int_equal(ls_room_get_status(at->room).phase, LS_PHASE_WAITING);
    device *other = JOIN(at, .account = "bo");
    run(at, 2);
    assert_int_equal(tally(at).weapons[0], 3);

    // The phone is offline when the laptop joins, and later reconnects by itself.
    ls_room_disconnect(at->room, phone->id, at->now_ns);
    device *laptop = JOIN(at, .account = "ann");
    assert_refused(RESUME(at, phone, .account = "ann"), LS_BYE_REPLACED, "elsewhere");
    assert_refused(RESUME(at, other, .account = "ann"), LS_BYE_REPLACED, "elsewhere");
    assert_refused(RESUME(at, other, .account = "cy"), LS_BYE_SEAT_GONE, "another account");
    assert_true(laptop->player == 0 && laptop->bye == OPEN && seats(at) == 2);
    restart(at);
    assert_refused(RESUME(at, phone, .account = "ann"), LS_BYE_REPLACED, "elsewhere");
    assert_int_equal(RESUME(at, laptop, .account = "ann")->player, 0);
    stop(at);
}

static bool losing_accounts;

static void record_or_lose(void *recording, const ls_account_entry *entry) {
    if (!losing_accounts)
        ls_memory_recording_sink(recording)->account(recording, entry);
}

TEST(an_account_whose_record_was_lost_is_written_again_with_the_next_keyframe) {
    rig *at = start(1);
    ls_recording_sink sink = *ls_memory_recording_sink(at->recording);
    sink.account = record_or_lose;
    ls_room_record(at->room, &sink);
    losing_accounts = true;
    JOIN(at, .account = "ann");
    run(at, 2);
    losing_accounts = false;
    run(at, LS_DEFAULT_KEYFRAME_TICKS);
    restart(at);
    assert_int_equal(JOIN(at, .account = "ann")->player, 0);
    stop(at);
}

TEST(a_seat_with_no_account_learns_it_from_a_returning_player) {
    rig *at = start(1);
    device *first = JOIN(at, .account = "");
    run(at, 2);
    assert_int_equal(RESUME(at, first, .account = "ann")->player, 0);
    assert_int_equal(JOIN(at, .account = "ann")->player, 0);
    stop(at);
}

TEST(a_bar_lasts_for_the_match_and_a_kick_alone_does_not) {
    rig *at = start(1);
    ls_error error;
    device *ann = JOIN(at, .account = "ann"), *nobody = JOIN(at, .account = "");
    run(at, 2);
    assert_false(ls_room_kick(at->room, &(ls_kick){.player = 1, .bar = true}, &error));
    assert_contains(error.message, "no account");
    assert_false(ls_room_kick(at->room, &(ls_kick){.account = "cy"}, NULL));
    assert_true(ls_room_kick(at->room, &(ls_kick){.account = "ann"}, NULL));
    assert_true(ann->bye == LS_BYE_KICKED && nobody->bye == OPEN);
    run(at, 2);
    ann = JOIN(at, .account = "ann");
    device *watcher = dial(at, (ls_hello){.spectate = true}, (ls_join_grant){.account = "ann"});
    run(at, 2);
    assert_true(ls_room_kick(at->room, &(ls_kick){.player = 0, .bar = true}, NULL));
    assert_true(ls_room_kick(at->room, &(ls_kick){.account = "cy", .bar = true}, NULL));
    assert_true(ann->bye == LS_BYE_KICKED && watcher->bye == LS_BYE_KICKED);
    restart(at); // Before the leave is sealed.
    assert_refused(JOIN(at, .account = "ann"), LS_BYE_KICKED, "barred");
    assert_refused(RESUME(at, ann, .account = ""), LS_BYE_KICKED, "barred");
    assert_refused(dial(at, (ls_hello){.spectate = true}, (ls_join_grant){.account = "cy"}),
                   LS_BYE_KICKED, "barred");

    ls_kick kick = {.bar = true};
    for (int bars = 2; bars <= LS_MAX_BARRED_ACCOUNTS; bars++) {
        snprintf(kick.account, sizeof kick.account, "%d", bars);
        assert_int_equal(ls_room_kick(at->room, &kick, &error), bars < LS_MAX_BARRED_ACCOUNTS);
    }
    assert_contains(error.message, "at most 1024");
    stop(at);
}

TEST(a_token_gives_a_seat_a_team_and_a_value_that_fit_the_game) {
    rig *at = start(1);
    assert_refused(JOIN(at, .has_team = true, .team = 2), LS_BYE_TOKEN, "teams 0 to 1");
    assert_refused(JOIN(at, .has_seat = true, .seat = SEATS), LS_BYE_TOKEN, "seats 0 to 2");
    assert_refused(JOIN(at, .value = "{\"weapon\":9}"), LS_BYE_TOKEN, "weapon");
    assert_refused(JOIN(at, .value = "{\"wepon\":1}"), LS_BYE_TOKEN, "wepon");
    assert_int_equal(seats(at), 0);
    JOIN(at, "ann", .has_seat = true, .has_team = true, .seat = 2, .team = 1,
         .value = "{\"weapon\":2}");
    assert_refused(JOIN(at, "bo", .has_seat = true, .seat = 2), LS_BYE_FULL, "seat 2");
    assert_int_equal(JOIN(at, .account = "bo")->player, 0);
    run(at, 2);
    ls_room_player player;
    assert_false(ls_room_get_player(at->room, 1, &player));
    assert_true(ls_room_get_player(at->room, 2, &player));
    assert_true(player.team == 1 && !player.left && !strcmp(player.account, "ann"));
    assert_true(tally(at).weapons[2] == 2 && tally(at).weapons[0] == 1);

    assert_true(ls_room_kick(at->room, &(ls_kick){.player = 2}, NULL));
    assert_refused(JOIN(at, "cy", .has_seat = true, .seat = 2), LS_BYE_UNAVAILABLE, "leaving");
    run(at, 2);
    assert_true(ls_room_get_player(at->room, 2, &player));
    assert_true(player.left && !strcmp(player.account, "ann"));
    JOIN(at, "", .has_seat = true, .seat = 2);
    run(at, 2);
    assert_true(ls_room_get_player(at->room, 2, &player) && !*player.account && !player.team);
    assert_int_equal(tally(at).weapons[2], 1);
    stop(at);
}

LS_STRUCT(Deck, (u8, card, LS_SERVER_ONLY));

TEST(a_join_value_with_a_hidden_field_keeps_simulating_clients_out) {
    const ls_type *types[] = {&Kit_type, &Deck_type};
    for (int hidden = 0; hidden < 2; hidden++) {
        rig *at = start(1);
        ls_game game = {LS_GAME_HEADER, .name = "squads", .join_type = types[hidden]};
        ls_room_destroy(at->room);
        at->room = ls_room_create(&game, NULL, &at->options, 0, NULL);
        ls_hello hello = {.simulate = true,
                          .game = "squads",
                          .simulation_version = LS_SIMULATION_VERSION,
                          .fingerprint = ls_world_schema(ls_room_world(at->room))->fingerprint};
        assert_int_equal(dial(at, hello, (ls_join_grant){0})->bye,
                         hidden ? LS_BYE_FORBIDDEN : OPEN);
        stop(at);
    }
}

TEST(a_draining_room_takes_back_only_its_own_accounts) {
    rig *at = start(1);
    JOIN(at, .account = "ann");
    run(at, 2);
    assert_int_equal(JOIN(at, "ann", .only_returning = true)->player, 0);
    assert_refused(JOIN(at, "bo", .only_returning = true), LS_BYE_UNAVAILABLE, "shutting down");
    stop(at);
}

TEST(the_game_hears_once_of_each_lost_link_and_of_its_return) {
    rig *at = start(1);
    at->now_ns = ls_ms_to_ns(10000);
    device *ann = JOIN(at, .account = "ann");
    ann->silent = true;
    run(at, 39);
    assert_int_equal(tally(at).lost, 0);
    run(at, 20);
    assert_true(tally(at).lost == 1 && tally(at).back == 0);
    ann->silent = false;
    run(at, 1);
    assert_true(tally(at).lost == 1 && tally(at).back == 1);

    JOIN(at, .account = "bo");
    ls_room_disconnect(at->room, ann->id, at->now_ns);
    run(at, 1);
    assert_int_equal(tally(at).lost, 2);
    restart(at);
    run(at, 5);
    assert_true(tally(at).lost == 3 && tally(at).back == 1);
    JOIN(at, .account = "ann");
    run(at, 1);
    assert_true(tally(at).lost == 3 && tally(at).back == 2);
    stop(at);
}

TEST(the_game_removes_and_bars_players) {
    rig *at = start(1);
    device *kicked = JOIN(at, "ann", .value = "{\"removal\":1}");
    device *barred = JOIN(at, "bo", .value = "{\"removal\":2}");
    device *nameless = JOIN(at, "", .value = "{\"removal\":2}");
    run(at, 2);
    assert_true(kicked->bye == LS_BYE_KICKED && barred->bye == LS_BYE_KICKED);
    assert_true(nameless->bye == LS_BYE_KICKED && !seats(at));
    assert_false(ls_world_seat(ls_room_world(at->room), 0)->occupied);
    assert_refused(JOIN(at, .account = "bo"), LS_BYE_KICKED, "barred");
    device *back = JOIN(at, .account = "ann");
    run(at, 3);
    assert_int_equal(back->bye, OPEN);
    stop(at);
}

TEST(no_order_of_joins_losses_kicks_and_restarts_gives_an_account_two_seats) {
    for (uint64_t first = 0; first < 50; first++) {
        uint64_t seed = first;
        rig *at = start(1);
        JOIN(at, .account = "a");
        run(at, 1);
        char accounts[PEERS] = "a";
        while (at->count < 100) {
            device *some = &at->devices[draw(&seed, at->count)];
            char name = accounts[at->count] = (char)('a' + draw(&seed, 4));
            uint32_t action = draw(&seed, 20);
            if (action < 6)
                JOIN(at, .account = {name}, .has_seat = action < 2,
                     .seat = (uint8_t)draw(&seed, SEATS));
            else if (action < 10)
                RESUME(at, some, .account = {name});
            else if (action < 12 && some->bye == OPEN) {
                ls_room_disconnect(at->room, some->id, at->now_ns);
                some->bye = LS_BYE_OTHER;
            } else if (action < 14)
                ls_room_kick(at->room, &(ls_kick){.account = {name}}, NULL);
            else if (action < 15)
                restart(at);
            else
                run(at, 1);
            unsigned connected = 0, seated = 0;
            for (uint32_t i = 0; i < at->count; i++) {
                unsigned bit = at->devices[i].bye == OPEN ? 1u << (accounts[i] - 'a') : 0;
                assert_false(connected & bit);
                connected |= bit;
            }
            ls_room_player player;
            for (ls_player seat = 0; seat < (ls_player)SEATS; seat++) {
                if (!ls_room_get_player(at->room, seat, &player) || player.left)
                    continue;
                assert_false(seated >> (*player.account - 'a') & 1);
                seated |= 1u << (*player.account - 'a');
            }
        }
        stop(at);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_client_of_a_full_match_gets_its_own_seat_at_once),
        cmocka_unit_test(an_account_has_one_seat_and_the_newer_device_keeps_it),
        cmocka_unit_test(an_account_whose_record_was_lost_is_written_again_with_the_next_keyframe),
        cmocka_unit_test(a_seat_with_no_account_learns_it_from_a_returning_player),
        cmocka_unit_test(a_bar_lasts_for_the_match_and_a_kick_alone_does_not),
        cmocka_unit_test(a_token_gives_a_seat_a_team_and_a_value_that_fit_the_game),
        cmocka_unit_test(a_join_value_with_a_hidden_field_keeps_simulating_clients_out),
        cmocka_unit_test(a_draining_room_takes_back_only_its_own_accounts),
        cmocka_unit_test(the_game_hears_once_of_each_lost_link_and_of_its_return),
        cmocka_unit_test(the_game_removes_and_bars_players),
        cmocka_unit_test(no_order_of_joins_losses_kicks_and_restarts_gives_an_account_two_seats),
    };
    return RUN_TESTS(tests);
}
