// Control messages and datagram headers: alone, into a real room, and into a real session.
#include "fuzz.h"

#include "recording/writer.h"
#include "replay/verify.h"
#include "room/room.h"
#include "schema/values.h"
#include "session/session.h"
#include "session/simulation.h"
#include "sim/inspect.h"
#include "snapshot/snapshot.h"
#include <zstd.h>

enum { PEERS = 4, BYSTANDER = PEERS, DATAGRAM_BYTES = 1200, HELD_BYTES = 6, TICK_NS = 33400000 };

// An input starts with a piece whose kind has these flags. Each later kind is an action times
// PEERS, plus a peer.
enum { WAITS = 1, DELAYS = 2, REPLAYS = 4, SIMULATES = 8, SPECTATES = 16, GUARDED = 32 };
enum { RESUMES = 64 }; // Of a seed: its link drops, so that it holds a real resume token.
enum {
    CONTROL,
    DATAGRAM,
    WAIT,  // A tick, and one more for each unit of the first byte.
    DROP,  // To a session with an odd peer: it leaves instead.
    STATE, // To a session: a snapshot, which is announced with its hash and compressed.
    ACTIONS
};

static ls_channel channel_of(unsigned action) {
    return action == CONTROL ? LS_CHANNEL_CONTROL : LS_CHANNEL_DATAGRAM;
}

// ---- Alone. Whatever is accepted must come out of the encoder in a form that is accepted too.

static bool recode(ls_bytes bytes, unsigned form, ls_buffer *out) {
    ls_error error = {0};
    ls_arena arena = {0};
    ls_message message;
    ls_update update;
    ls_report report;
    bool sound = form == 0 ? ls_update_decode(bytes, &update, &error)
                 : form == 1
                     ? ls_report_decode(bytes, HELD_BYTES, &report, &error)
                     : ls_message_decode(bytes, form == 2 ? &arena : NULL, &message, &error);
    if (sound && form == 0)
        ls_update_encode(&update, out);
    else if (sound && form == 1)
        ls_report_encode(&report, HELD_BYTES, out);
    else if (sound && message.kind != LS_MESSAGE_UNKNOWN)
        ls_message_encode(&message, out);
    ls_arena_free(&arena);
    return fuzz_judge(sound, &error);
}

static bool run_message(ls_bytes input) {
    bool accepted = false;
    for (unsigned form = 0; form < 4; form++) {
        ls_buffer once = {0}, twice = {0};
        accepted |= recode(input, form, &once);
        LS_ASSERT(!once.size ||
                  (recode(ls_buffer_bytes(&once), form, &twice) && fuzz_equal(&once, &twice)));
        ls_buffer_free(&once);
        ls_buffer_free(&twice);
    }
    return accepted;
}

// ---- The server's end.

typedef struct server {
    ls_room *room;
    uint64_t now_ns;
    bool admitted[PEERS + 1], turned_away;
    ls_memory_recording *recording;
    ls_buffer replayed, *sent;
    ls_recording_reader *reader;
    ls_replayer *playback;
} server;

static void server_send(void *self, uint64_t peer, ls_channel channel, ls_bytes bytes) {
    server *host = self;
    ls_arena arena = {0};
    ls_message message;
    ls_update update;
    LS_ASSERT(channel == LS_CHANNEL_DATAGRAM
                  ? bytes.size <= DATAGRAM_BYTES && ls_update_decode(bytes, &update, NULL)
                  : ls_message_decode(bytes, &arena, &message, NULL));
    ls_arena_free(&arena);
    if (host->sent && peer == 0)
        fuzz_write_piece(host->sent, PEERS * (channel == LS_CHANNEL_DATAGRAM), bytes);
}

// Nothing that one client sends may cost another its connection.
static void server_close(void *self, uint64_t peer, ls_bye_code code) {
    server *host = self;
    LS_ASSERT(peer != BYSTANDER || code == LS_BYE_ENDED);
    host->admitted[peer] = false;
    host->turned_away |= code != LS_BYE_LEFT && code != LS_BYE_ENDED;
}

static void server_event(void *self LS_UNUSED, const ls_room_event *event) {
    LS_ASSERT(event->kind != LS_ROOM_FAULT);
}

static void server_open(server *host, unsigned flags) {
    ls_room_options options = ls_room_defaults();
    options.host = (ls_room_host){host, server_send, server_close, .event = server_event};
    options.players_to_start = 1;
    options.wait_for_inputs = flags & WAITS;
    options.spectator_delay_ms = flags & DELAYS ? 70 : 0;
    options.allow_simulating = options.allow_all_seeing = !(flags & GUARDED);
    options.seat_hold_ms = 200;
    if (flags & REPLAYS) {
        host->replayed = fuzz_record(LS_POLICY_DETERMINISTIC, true);
        ls_recording_source source = ls_recording_source_of(ls_buffer_bytes(&host->replayed));
        host->reader = ls_recording_open(&source, NULL);
        host->playback = ls_replayer_create(host->reader, &ls_game_medley, NULL, NULL);
        ls_replay_source replay_source = ls_replayer_source(host->playback);
        host->room = ls_room_create_replay(&replay_source, &options, 0, NULL);
    } else {
        ls_world_options world = fuzz_world_options(LS_POLICY_DETERMINISTIC, NULL);
        host->room = ls_room_create(&ls_game_medley, &world, &options, 0, NULL);
        ls_recording_header header = {ls_world_schema(ls_room_world(host->room)), world.seed,
                                      .policy = world.policy};
        host->recording = ls_memory_recording_create(&header, 0);
        ls_room_record(host->room, ls_memory_recording_sink(host->recording));
    }
    ls_hello hello = {.protocol = LS_PROTOCOL_VERSION, .spectate = true};
    LS_ASSERT(ls_room_connect(host->room, BYSTANDER, &hello, NULL, DATAGRAM_BYTES, 0));
}

// Whatever the clients sent, the match's recording must verify.
static void server_finish(server *host) {
    if (host->recording) {
        ls_recording_source source =
            ls_recording_source_of(ls_memory_recording_bytes(host->recording));
        host->reader = ls_recording_open(&source, NULL);
        ls_verdict verdict;
        ls_verify(host->reader, &ls_game_medley, &(ls_verify_options){0}, &verdict);
        LS_ASSERT(verdict.outcome == LS_VERIFIED && !ls_room_get_status(host->room).failed);
        ls_memory_recording_destroy(host->recording);
    }
    ls_room_destroy(host->room);
    if (host->playback)
        ls_replayer_destroy(host->playback);
    ls_recording_close(host->reader);
    ls_buffer_free(&host->replayed);
}

static uint64_t waited_ns(ls_bytes payload) {
    return TICK_NS * (UINT64_C(1) + (payload.size ? payload.data[0] : 0u));
}

static void server_act(server *host, unsigned action, uint64_t peer, ls_bytes bytes) {
    ls_hello hello;
    ls_bye_code code;
    ls_error error = {0};
    if (action == WAIT) {
        host->now_ns += waited_ns(bytes);
    } else if (action >= DROP) {
        ls_room_disconnect(host->room, peer, host->now_ns);
        host->admitted[peer] = false;
    } else if (host->admitted[peer] || action == DATAGRAM) {
        ls_room_receive(host->room, peer, channel_of(action), bytes, host->now_ns);
    } else if (fuzz_judge(ls_hello_decode(bytes, &hello, &code, &error), &error)) {
        host->admitted[peer] =
            ls_room_connect(host->room, peer, &hello, NULL, DATAGRAM_BYTES, host->now_ns);
    } else {
        host->turned_away = true;
    }
    ls_room_advance(host->room, host->now_ns);
}

static bool run_room(ls_bytes input) {
    server host = {0};
    server_open(&host, input.size ? input.data[0] : 0);
    for (fuzz_pieces piece = {input}; fuzz_next_piece(&piece);)
        if (piece.count > 1)
            server_act(&host, piece.kind / PEERS % ACTIONS, piece.kind % PEERS,
                       fuzz_payload(&piece));
    server_finish(&host);
    return !host.turned_away;
}

// ---- The client's end.

typedef struct client {
    ls_session *session;
    uint64_t now_ns, seed;
    bool dialling;
    ls_buffer *sent;
} client;

static void client_dial(void *self) { ((client *)self)->dialling = true; }

static void client_hang_up(void *self) { ((client *)self)->dialling = false; }

static void client_send(void *self, ls_channel channel, ls_bytes bytes) {
    client *who = self;
    LS_ASSERT(channel != LS_CHANNEL_DATAGRAM || bytes.size <= DATAGRAM_BYTES);
    if (who->sent)
        fuzz_write_piece(who->sent, PEERS * (channel == LS_CHANNEL_DATAGRAM), bytes);
}

static void client_event(void *self LS_UNUSED, const ls_session_event *event) {
    if (event->kind == LS_SESSION_NOTICE)
        LS_ASSERT(ls_value_check(event->layout, event->packed, LS_ALLOW_PROVISIONAL, NULL));
}

static void client_update(client *who) {
    ls_session_update(who->session, who->now_ns);
    if (who->dialling) {
        who->dialling = false;
        ls_session_link_up(who->session, DATAGRAM_BYTES, who->now_ns);
    }
}

static void client_open(client *who, unsigned flags) {
    ls_session_options options = ls_session_defaults();
    options.link = (ls_session_link){who, client_dial, client_hang_up, client_send, client_event};
    options.name = "ann";
    options.spectate = flags & SPECTATES;
    if (flags & SIMULATES)
        options.simulation = ls_simulation_create(&ls_game_medley, NULL, NULL, NULL);
    who->session = ls_session_create(&options, 0, NULL);
    client_update(who);
}

static void give_inputs(client *who) {
    const ls_schema *schema = ls_session_schema(who->session);
    for (uint32_t id = 0; schema && id < schema->type_count; id++) {
        const ls_layout *type = &schema->types[id];
        if (type != schema->input && type->role != LS_ROLE_ORDER)
            continue;
        uint8_t *packed = ls_allocate(type->size, 1);
        ls_value_random(type, &who->seed, NULL, 0, packed);
        if (type == schema->input)
            ls_session_hold(who->session, packed, NULL);
        else
            ls_session_order(who->session, type, packed, NULL);
        free(packed);
    }
}

static void client_take(client *who, const ls_message *message) {
    ls_buffer bytes = {0};
    ls_message_encode(message, &bytes);
    ls_session_receive(who->session, LS_CHANNEL_CONTROL, ls_buffer_bytes(&bytes), who->now_ns);
    ls_buffer_free(&bytes);
}

static void download(client *who, uint8_t *snapshot, size_t size) {
    const ls_schema *schema = ls_session_schema(who->session);
    ls_arena arena = {0};
    ls_frame frame;
    fuzz_repair_snapshot(snapshot, size);
    if (schema && size <= LS_MAX_CHUNK_BYTES &&
        ls_snapshot_read(schema, (ls_bytes){snapshot, size}, &arena, &frame, NULL)) {
        uint8_t chunk[ZSTD_COMPRESSBOUND(LS_MAX_CHUNK_BYTES)];
        ls_bytes data = {chunk, ZSTD_compress(chunk, sizeof chunk, snapshot, size, 1)};
        client_take(who, &(ls_message){LS_MESSAGE_SNAPSHOT,
                                       .snapshot = {frame.tick, ls_frame_hash(&frame), size}});
        client_take(who, &(ls_message){LS_MESSAGE_CHUNK, .data = data});
    }
    ls_arena_free(&arena);
}

static void client_act(client *who, const fuzz_pieces *piece) {
    unsigned action = piece->kind / PEERS % ACTIONS;
    if (action == WAIT) {
        who->now_ns += waited_ns(fuzz_payload(piece));
        give_inputs(who);
    } else if (action == DROP && piece->kind % 2) {
        ls_session_leave(who->session, who->now_ns);
    } else if (action == DROP) {
        ls_session_link_down(who->session, "dropped", who->now_ns);
    } else if (action == STATE) {
        download(who, piece->data, piece->size);
    }
    // The first time repairs a state datagram's check.
    for (int i = 0; i < (action == DATAGRAM ? 2 : action == CONTROL); i++)
        ls_session_receive(who->session, channel_of(action), fuzz_payload(piece), who->now_ns);
    client_update(who);
}

static bool client_finish(client *who) {
    ls_session *session = who->session;
    const ls_layout *type;
    ls_seat seat;
    ls_session_seat(session, 0, &seat);
    ls_session_pending_held(session, ls_session_pending_ticks(session) - 1);
    ls_session_pending_order(session, 0, &type);
    LS_ASSERT(ls_session_render_tick(session) >= 0);
    if (ls_session_mirror(session))
        fuzz_read_mirror(ls_session_mirror(session), ls_session_schema(session));
    const ls_session_status *status = ls_session_get_status(session);
    bool content = fuzz_judge(status->error.status == LS_OK, &status->error) &&
                   ls_session_get_stats(session).updates;
    ls_session_destroy(session);
    return content;
}

static bool run_session(ls_bytes input) {
    client who = {0};
    client_open(&who, input.size ? input.data[0] : 0);
    for (fuzz_pieces piece = {input}; fuzz_next_piece(&piece);)
        if (piece.count > 1)
            client_act(&who, &piece);
    return client_finish(&who);
}

// ---- Seeds: what a real room and a real session say to each other.

static void converse(unsigned flags, ls_buffer *to_room, ls_buffer *to_session) {
    fuzz_write_piece(to_room, flags, (ls_bytes){0});
    fuzz_write_piece(to_session, flags, (ls_bytes){0});
    size_t room_read = to_room->size, session_read = to_session->size;
    server host = {.sent = to_session};
    client who = {.sent = to_room};
    server_open(&host, flags);
    client_open(&who, flags);
    for (int tick = 0; tick < 9; tick++) {
        if (tick == 2) {
            ls_session_inspect(who.session, true);
            if (flags & SPECTATES)
                ls_session_choose_view(who.session, LS_VIEWPOINT_ALL);
            if (flags & REPLAYS)
                ls_session_steer(who.session, LS_REPLAY_SEEK, 4);
        } else if (tick == 4 && (flags & RESUMES)) {
            fuzz_write_piece(to_room, DROP * PEERS, (ls_bytes){0});
            fuzz_write_piece(to_session, DROP * PEERS, (ls_bytes){0});
        } else if (tick == 6 && (flags & WAITS)) {
            fuzz_write_piece(to_session, DROP * PEERS + 1, (ls_bytes){0});
        }
        fuzz_write_piece(to_room, WAIT * PEERS, (ls_bytes){0});
        fuzz_pieces piece = {{to_room->data + room_read, to_room->size - room_read}};
        while (fuzz_next_piece(&piece))
            server_act(&host, piece.kind / PEERS, 0, fuzz_payload(&piece));
        room_read = to_room->size;
        if (tick == 7 && (flags & SIMULATES))
            ls_room_end(host.room, "over", host.now_ns);
        fuzz_write_piece(to_session, WAIT * PEERS, (ls_bytes){0});
        piece = (fuzz_pieces){{to_session->data + session_read, to_session->size - session_read}};
        while (fuzz_next_piece(&piece))
            client_act(&who, &piece);
        session_read = to_session->size;
    }
    LS_ASSERT(ls_session_get_stats(who.session).reconnects == !!(flags & RESUMES));
    client_finish(&who);
    server_finish(&host);
}

static const uint8_t variants[] = {
    0, RESUMES, WAITS, SIMULATES, SPECTATES | DELAYS, SPECTATES | REPLAYS};

static void sow_rooms(const fuzz_seeds *seeds) {
    for (size_t i = 0; i < LS_COUNT_OF(variants); i++) {
        ls_buffer to_room = {0}, to_session = {0}, claim = {0};
        converse(variants[i], &to_room, &to_session);
        if (variants[i] & SIMULATES) {
            ls_message_encode(&(ls_message){LS_MESSAGE_DESYNC, .desync = {3, 1, fuzz_text("why")}},
                              &claim);
            fuzz_write_piece(&to_room, CONTROL, ls_buffer_bytes(&claim));
            fuzz_write_piece(&to_room, WAIT * PEERS, (ls_bytes){0});
        }
        fuzz_sow(seeds, &to_room);
        ls_buffer_free(&to_session);
        ls_buffer_free(&claim);
    }
}

static void sow_sessions(const fuzz_seeds *seeds) {
    for (size_t i = 0; i < LS_COUNT_OF(variants); i++) {
        ls_buffer to_room = {0}, to_session = {0}, snapshot = {0};
        converse(variants[i], &to_room, &to_session);
        if (variants[i] & SIMULATES) {
            ls_world *world = fuzz_world(&ls_game_medley, LS_POLICY_DETERMINISTIC, NULL);
            ls_world_save(world, &snapshot);
            ls_world_destroy(world);
            ls_buffer seed = {0};
            for (fuzz_pieces piece = {ls_buffer_bytes(&to_session)}; fuzz_next_piece(&piece);) {
                fuzz_write_piece(&seed, piece.kind, fuzz_payload(&piece));
                if (piece.count == 8)
                    fuzz_write_piece(&seed, STATE * PEERS, ls_buffer_bytes(&snapshot));
            }
            fuzz_sow(seeds, &seed);
        }
        fuzz_sow(seeds, &to_session);
        ls_buffer_free(&to_room);
        ls_buffer_free(&snapshot);
    }
}

static void sow_messages(const fuzz_seeds *seeds) {
    ls_buffer both[2] = {{0}};
    converse(SIMULATES, &both[0], &both[1]);
    for (int i = 0; i < 2; i++) {
        for (fuzz_pieces piece = {ls_buffer_bytes(&both[i])}; fuzz_next_piece(&piece);)
            if (piece.size)
                seeds->take(seeds->self, fuzz_payload(&piece));
        ls_buffer_free(&both[i]);
    }
    for (int kind = LS_MESSAGE_ORDER; kind < LS_MESSAGE_KINDS; kind++) {
        ls_message message;
        memset(&message, 0, sizeof message);
        message.kind = (ls_message_kind)kind;
        if (kind == LS_MESSAGE_WELCOME)
            continue;
        ls_message_encode(&message, &both[0]);
        fuzz_sow(seeds, &both[0]);
    }
}

const fuzz_target fuzz_message = {"message", sow_messages, run_message};
const fuzz_target fuzz_room = {"room", sow_rooms, run_room};
const fuzz_target fuzz_session = {"session", sow_sessions, run_session};
