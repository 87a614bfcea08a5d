// Control messages and datagram headers: alone, into a real room, and into a real session.
#include "fuzz.h"

#include "prediction/prediction.h"
#include "recording/writer.h"
#include "replay/verify.h"
#include "room/room.h"
#include "schema/data.h"
#include "schema/values.h"
#include "session/session.h"
#include "session/simulation.h"
#include "sim/inspect.h"
#include "snapshot/snapshot.h"
#include <zstd.h>

enum { PEERS = 4, BYSTANDER = PEERS, DATAGRAM_BYTES = 1200, HELD_BYTES = 6, TICK_NS = 33400000 };
enum { MOST_ENTITIES_READ = 8 };

// An input starts with a piece whose kind has these flags. Each later kind is an action times
// PEERS, plus a peer.
enum { WAITS = 1, DELAYS = 2, REPLAYS = 4, SIMULATES = 8, SPECTATES = 16, GUARDED = 32 };
enum { RESUMES = 64 };  // Of a seed: its link drops, so that it holds a real resume token.
enum { SAMPLER = 128 }; // The game is sampler, and not medley.
// These are in the first byte of that piece's payload.
enum { PREDICTS = 256, AREA = 512 };
enum { RESTARTS = 1024 }; // Of a seed: its room is restarted.
enum {
    CONTROL,
    DATAGRAM,
    WAIT, // A tick, and one more for each unit of the first byte.
    DROP, // To a session with an odd peer: it leaves instead.
    // To a session: a snapshot, which is announced with its hash and compressed. To a room: a
    // restart, whose handover is XORed with the payload.
    STATE,
    CLAIMS, // To a room: those of the join token for this peer's next hello, as JSON.
    ACTIONS
};

static unsigned flags_of(ls_bytes input) {
    return input.size < 2 ? 0 : (unsigned)ls_load_le(input.data, 2);
}

static const ls_game *game_of(unsigned flags) {
    return flags & SAMPLER ? &ls_game_sampler : &ls_game_medley;
}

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
    const ls_game *game;
    ls_room_options options;
    ls_room *room;
    uint64_t now_ns;
    bool admitted[PEERS + 1], turned_away;
    bool damaged; // By a handover, which may then say anything of any client.
    ls_join_claims claims[PEERS];
    ls_memory_recording *recording;
    ls_schema *schema; // The recording's, which outlasts a room.
    ls_buffer replayed, *sent;
    ls_recording_reader *reader;
    ls_replayer *replayer;
} server;

static void server_send(void *self, uint64_t peer, ls_channel channel, ls_bytes bytes) {
    server *host = self;
    ls_arena arena = {0};
    ls_message message;
    ls_update update;
    LS_ASSERT(host->damaged ||
              (channel == LS_CHANNEL_DATAGRAM
                   ? bytes.size <= DATAGRAM_BYTES && ls_update_decode(bytes, &update, NULL)
                   : ls_message_decode(bytes, &arena, &message, NULL)));
    ls_arena_free(&arena);
    if (host->sent && peer == 0)
        fuzz_write_piece(host->sent, PEERS * (channel == LS_CHANNEL_DATAGRAM), bytes);
}

// Nothing that one client sends may cost another its connection.
static void server_close(void *self, uint64_t peer, ls_bye_code code) {
    server *host = self;
    LS_ASSERT(peer != BYSTANDER || code == LS_BYE_ENDED || host->damaged);
    if (peer < PEERS)
        host->admitted[peer] = false;
    host->turned_away |= code != LS_BYE_LEFT && code != LS_BYE_ENDED;
}

static void server_event(void *self LS_UNUSED, const ls_room_event *event) {
    LS_ASSERT(event->kind != LS_ROOM_FAULT);
}

static ls_world *go_towards(void *self, ls_replay_move *move, ls_error *error) {
    return ls_replayer_go_towards(self, move, error);
}

static void server_open(server *host, unsigned flags) {
    ls_room_options options = ls_room_defaults();
    options.host = (ls_room_host){host, server_send, server_close, .event = server_event};
    options.players_to_start = 1;
    options.wait_for_inputs = flags & WAITS;
    options.spectator_delay_ms = flags & DELAYS ? 70 : 0;
    options.allow_simulating = options.allow_all_seeing = !(flags & GUARDED);
    options.seat_hold_ms = 200;
    host->options = options;
    host->game = game_of(flags);
    if (flags & REPLAYS) {
        host->replayed = fuzz_record(host->game, LS_POLICY_DETERMINISTIC, true);
        ls_recording_source source = ls_recording_source_of(ls_buffer_bytes(&host->replayed));
        host->reader = ls_recording_open(&source, NULL);
        host->replayer = ls_replayer_create(host->reader, host->game, NULL, NULL);
        ls_replay_source replay_source = {
            .self = host->replayer, .last_tick = FUZZ_RECORDED_TICKS, .go_towards = go_towards};
        host->room = ls_room_create_replay(&replay_source, &options, 0, NULL);
    } else {
        ls_world_options world = fuzz_world_options(LS_POLICY_DETERMINISTIC, NULL);
        host->room = ls_room_create(host->game, &world, &options, 0, NULL);
        host->schema = ls_schema_create(host->game, NULL);
        ls_recording_header header = {
            host->schema, world.seed, .policy = world.policy,
            .data = ls_data_bytes(ls_world_data(ls_room_world(host->room)), LS_DATA_WHOLE)};
        host->recording = ls_memory_recording_create(&header, 0);
        ls_room_record(host->room, ls_memory_recording_sink(host->recording));
    }
    ls_hello hello = {.protocol = LS_PROTOCOL_VERSION, .spectate = true};
    LS_ASSERT(ls_room_connect(host->room, BYSTANDER, &hello, NULL, DATAGRAM_BYTES, 0));
    if (flags & SAMPLER) { // A client that never fetches the match's data is dropped as stalled.
        ls_buffer fetch = {0};
        ls_message_encode(&(ls_message){.kind = LS_MESSAGE_FETCH}, &fetch);
        ls_room_receive(host->room, BYSTANDER, LS_CHANNEL_CONTROL, ls_buffer_bytes(&fetch), 0);
        ls_buffer_free(&fetch);
    }
}

// Whatever the clients sent, the match's recording must verify.
static void server_finish(server *host) {
    if (host->recording) {
        ls_recording_source source =
            ls_recording_source_of(ls_memory_recording_bytes(host->recording));
        host->reader = ls_recording_open(&source, NULL);
        ls_verdict verdict;
        ls_verify(host->reader, host->game, &(ls_verify_options){0}, &verdict);
        LS_ASSERT(verdict.outcome == LS_VERIFIED && !ls_room_get_status(host->room).failed);
        ls_memory_recording_destroy(host->recording);
        ls_schema_destroy(host->schema);
    }
    ls_room_destroy(host->room);
    if (host->replayer)
        ls_replayer_destroy(host->replayer);
    ls_recording_close(host->reader);
    ls_buffer_free(&host->replayed);
}

static ls_accounts recorded_accounts(const server *host) {
    ls_recording_source source = ls_recording_source_of(ls_memory_recording_bytes(host->recording));
    ls_recording_reader *reader = ls_recording_open(&source, NULL);
    ls_recording_summary summary;
    ls_accounts accounts = {0};
    LS_ASSERT(ls_recording_survey(reader, false, &summary, NULL) &&
              ls_recording_read_accounts(reader, &summary, &accounts, NULL));
    ls_recording_summary_free(&summary);
    ls_recording_close(reader);
    return accounts;
}

// Replaces the room as a new process would. If the handover is refused, the old room goes on.
static void server_restart(server *host, ls_bytes mask) {
    ls_room_status status = ls_room_get_status(host->room);
    if (!host->recording || status.phase == LS_PHASE_ENDED)
        return;
    ls_buffer snapshot = {0}, handover = {0};
    ls_world_save(ls_room_world(host->room), &snapshot);
    ls_room_save_handover(host->room, &handover);
    for (size_t i = 0; i < mask.size && i < handover.size; i++) {
        handover.data[i] ^= mask.data[i];
        host->damaged |= mask.data[i] != 0;
    }
    ls_world_options world = fuzz_world_options(LS_POLICY_DETERMINISTIC, NULL);
    world.snapshot = snapshot.data;
    world.snapshot_size = snapshot.size;
    host->options.accounts = recorded_accounts(host);
    ls_room *room = ls_room_create(host->game, &world, &host->options, host->now_ns, NULL);
    uint8_t *exact = fuzz_copy(ls_buffer_bytes(&handover));
    ls_error error = {0};
    bool taken = ls_room_take_over(room, (ls_bytes){exact, handover.size}, NULL, 0, &error);
    LS_ASSERT(fuzz_judge(taken, &error) || host->damaged);
    host->turned_away |= !taken;
    ls_room_destroy(taken ? host->room : room);
    if (taken) {
        host->room = room;
        ls_room_record(room, ls_memory_recording_sink(host->recording));
    }
    free(exact);
    ls_accounts_free(&host->options.accounts);
    ls_buffer_free(&snapshot);
    ls_buffer_free(&handover);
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
    } else if (action == STATE) {
        server_restart(host, bytes);
    } else if (action == CLAIMS) {
        if (!fuzz_read_claims(bytes, &host->claims[peer]))
            host->claims[peer] = (ls_join_claims){0};
    } else if (action == DROP) {
        ls_room_disconnect(host->room, peer, host->now_ns);
        host->admitted[peer] = false;
    } else if (host->admitted[peer] || action == DATAGRAM) {
        ls_room_receive(host->room, peer, channel_of(action), bytes, host->now_ns);
    } else if (fuzz_judge(ls_hello_decode(bytes, &hello, &code, &error), &error)) {
        if (host->damaged)
            ls_room_disconnect(host->room, peer, host->now_ns);
        host->admitted[peer] = ls_room_connect(host->room, peer, &hello, &host->claims[peer].grant,
                                               DATAGRAM_BYTES, host->now_ns);
    } else {
        host->turned_away = true;
    }
    ls_room_advance(host->room, host->now_ns);
}

static bool run_room(ls_bytes input) {
    server host = {0};
    server_open(&host, flags_of(input));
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
        options.simulation = ls_simulation_create(game_of(flags), NULL, NULL, NULL);
    if (flags & PREDICTS)
        options.predictor = ls_predictor_create(game_of(flags), &(ls_predictor_options){0}, NULL);
    options.own_timeline = flags & SAMPLER;
    who->session = ls_session_create(&options, 0, NULL);
    if (flags & AREA)
        ls_session_set_area(who->session, (const double[]){-8, -8, 8, 8}, 0, NULL);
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

// Reads what a predicting client would draw.
static void read_prediction(ls_session *session) {
    ls_predictor *predictor = ls_session_predictor(session);
    if (!predictor)
        return;
    const ls_schema *schema = ls_session_schema(session);
    uint32_t cursor = 0;
    ls_entity entity;
    for (int i = 0; i < MOST_ENTITIES_READ && (entity = predictor->next_entity(predictor, &cursor));
         i++)
        for (const ls_layout *type = schema->types; type < schema->types + schema->type_count;
             type++) {
            double number;
            if (type->role == LS_ROLE_COMPONENT && type->column_count &&
                type->columns[0].member->kind == LS_KIND_FIXED)
                predictor->interpolate(predictor, (ls_entity[LS_GROUP_SIZE]){entity}, 1,
                                       &(ls_blending){type, &(uint32_t){0}, 1, &number});
        }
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
    read_prediction(who->session);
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
    client_open(&who, flags_of(input));
    for (fuzz_pieces piece = {input}; fuzz_next_piece(&piece);)
        if (piece.count > 1)
            client_act(&who, &piece);
    return client_finish(&who);
}

// ---- Seeds: what a real room and a real session say to each other.

static void write_message(ls_buffer *to_room, const ls_message *message) {
    ls_buffer bytes = {0};
    ls_message_encode(message, &bytes);
    fuzz_write_piece(to_room, CONTROL, ls_buffer_bytes(&bytes));
    ls_buffer_free(&bytes);
}

static void converse(unsigned flags, ls_buffer *to_room, ls_buffer *to_session) {
    static const char claims[] =
        "{\"room\":\"main\",\"exp\":9,\"aud\":[\"eu\"],\"sub\":\"u1\",\"lockstep\":"
        "{\"seat\":1,\"team\":1,\"value\":{\"tool\":\"lamp\",\"rank\":2}}}";
    static const uint8_t no_damage[FUZZ_HANDOVER_BYTES] = {0};
    uint8_t more_flags = (uint8_t)(flags >> 8);
    fuzz_write_piece(to_room, flags, (ls_bytes){&more_flags, 1});
    fuzz_write_piece(to_session, flags, (ls_bytes){&more_flags, 1});
    size_t room_read = to_room->size, session_read = to_session->size;
    if (flags & SAMPLER)
        fuzz_write_piece(to_room, CLAIMS * PEERS, fuzz_text(claims));
    server host = {.sent = to_session};
    client who = {.sent = to_room};
    server_open(&host, flags);
    client_open(&who, flags);
    // Sampler's client has the data to fetch first.
    for (int tick = 0; tick < (flags & SAMPLER ? 12 : 9); tick++) {
        if (tick % 6 == 0 && (flags & RESTARTS))
            fuzz_write_piece(to_room, STATE * PEERS, (ls_bytes){no_damage, sizeof no_damage});
        if (tick == 7 && (flags & AREA))
            ls_session_set_area(who.session, (const double[]){-40, 0, 0, 1}, 1, NULL);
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

static const uint16_t variants[] = {0,
                                    RESUMES,
                                    WAITS,
                                    SIMULATES,
                                    SPECTATES | DELAYS,
                                    SPECTATES | REPLAYS,
                                    SAMPLER | AREA | RESUMES,
                                    SAMPLER | PREDICTS | RESTARTS,
                                    SAMPLER | PREDICTS | AREA | RESTARTS,
                                    SAMPLER | PREDICTS | SIMULATES,
                                    SAMPLER | SPECTATES | REPLAYS | AREA};

static void sow_rooms(const fuzz_seeds *seeds) {
    for (size_t i = 0; i < LS_COUNT_OF(variants); i++) {
        ls_buffer to_room = {0}, to_session = {0};
        converse(variants[i], &to_room, &to_session);
        if (variants[i] & SIMULATES) {
            write_message(&to_room,
                          &(ls_message){LS_MESSAGE_DESYNC, .desync = {3, 1, fuzz_text("why")}});
            fuzz_write_piece(&to_room, WAIT * PEERS, (ls_bytes){0});
        }
        if (variants[i] & REPLAYS) { // Only the page sends this.
            write_message(&to_room, &(ls_message){LS_MESSAGE_EXAMINE, .examine = {true, true, 1}});
            fuzz_write_piece(&to_room, WAIT * PEERS, (ls_bytes){0});
        }
        fuzz_sow(seeds, &to_room);
        ls_buffer_free(&to_session);
    }
}

static void sow_sessions(const fuzz_seeds *seeds) {
    for (size_t i = 0; i < LS_COUNT_OF(variants); i++) {
        ls_buffer to_room = {0}, to_session = {0}, snapshot = {0};
        converse(variants[i], &to_room, &to_session);
        if (variants[i] & SIMULATES) {
            ls_world *world = fuzz_world(game_of(variants[i]), LS_POLICY_DETERMINISTIC, NULL);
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
            if (piece.size && piece.count > 1)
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
