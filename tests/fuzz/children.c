// What the front process reads from the children that run a game's code, whose stray write may
// have damaged it: a room's batches, and a probe's answer.
#include "front.h"

#include "os/ipc.h"
#include "room_process/room_process.h"
#include "room_task/internal.h"
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

// A piece whose kind is below these is a message of that kind, without its size, in its own batch.
enum {
    STREAM = LS_ROOM_MESSAGE_FAILED + 1, // Batches as they are.
    PROBE_STREAM,                        // All that a probe sends.
    PROBE_GAME,                          // The body of its answer when it accepts a game.
    KINDS
};
enum { FIELD_BYTES = LS_ROOM_MESSAGE_HEAD_BYTES - 5, PROBE_ACCEPTS = 1 };

// ---- The room's one client.

typedef struct client {
    ls_transport transport;
    void *connection;
} client;

static bool client_send(ls_transport *transport LS_UNUSED, ls_peer peer LS_UNUSED,
                        ls_channel channel, ls_bytes message) {
    LS_ASSERT(channel < LS_CHANNEL_COUNT);
    free(fuzz_copy(message));
    return true;
}

static void client_attach(ls_transport *transport, ls_peer peer LS_UNUSED, void *user) {
    ((client *)transport)->connection = user;
}

static void client_close(ls_transport *transport, ls_peer peer) {
    client_attach(transport, peer, NULL);
}

static bool client_info(ls_transport *transport LS_UNUSED, ls_peer peer LS_UNUSED,
                        ls_peer_info *info) {
    *info = (ls_peer_info){.datagram_bytes = LS_DEFAULT_MTU};
    return true;
}

// The loop is never turned, so the room's process is never started.
static ls_room_task *open_room(const ls_http_host *host, client *who) {
    static const ls_transport_calls calls = {
        .send = client_send, .attach = client_attach, .close = client_close, .info = client_info};
    *who = (client){{&calls}};
    ls_connections_handle(host->connections, &who->transport,
                          &(ls_transport_event){LS_PEER_CONNECTED, 1});
    const ls_message messages[] = {
        {LS_MESSAGE_HELLO, .hello = {LS_PROTOCOL_VERSION, "hall", "ann"}},
        {LS_MESSAGE_INSPECT, .inspect = true}};
    for (size_t i = 0; i < LS_COUNT_OF(messages); i++) {
        ls_buffer bytes = {0};
        ls_message_encode(&messages[i], &bytes);
        ls_connections_handle(host->connections, &who->transport,
                              &(ls_transport_event){LS_PEER_MESSAGE, 1, who->connection,
                                                    LS_CHANNEL_CONTROL, ls_buffer_bytes(&bytes)});
        ls_buffer_free(&bytes);
    }
    ls_room_task *task = host->rooms->tasks[0];
    ls_room_task_post(task, &(ls_room_message){LS_ROOM_MESSAGE_READ_SETTINGS, .number = 1});
    ls_room_task_post(task, &(ls_room_message){LS_ROOM_MESSAGE_END, .body = ls_terminated("over")});
    return task;
}

// ---- Batches.

static bool take_stream(ls_room_task *task, ls_bytes bytes) {
    uint8_t *copy = fuzz_copy(bytes);
    ls_reader stream = ls_reader_of(copy, bytes.size);
    bool taken = ls_mailbox_take_batches(task, &stream) && !ls_reader_left(&stream);
    free(copy);
    return taken;
}

static bool take_message(ls_room_task *task, unsigned kind, ls_bytes payload) {
    if (payload.size < FIELD_BYTES)
        return false;
    ls_buffer batch = {0};
    uint32_t body = (uint32_t)payload.size - FIELD_BYTES;
    ls_write_u32(&batch, LS_ROOM_MESSAGE_HEAD_BYTES + body);
    ls_write_u8(&batch, (uint8_t)kind);
    ls_write_bytes(&batch, payload.data, FIELD_BYTES);
    ls_write_u32(&batch, body);
    ls_write_bytes(&batch, payload.data + FIELD_BYTES, body);
    bool taken = take_stream(task, ls_buffer_bytes(&batch));
    ls_buffer_free(&batch);
    return taken;
}

// Reads what the routes would of the room, and then acts as if its process had crashed.
static void end_room(const ls_http_host *host, ls_room_task *task) {
    ls_buffer text = {0};
    ls_room_registry_summary(host->rooms);
    ls_write_json_line(&text, ls_room_json(task));
    fuzz_expect_json(&text);
    ls_buffer_free(&text);
    ls_connections_measure_queues(host->connections);
    ls_room_task_judge(task, (ls_process_exit){LS_PROCESS_CRASHED, SIGSEGV});
    ls_mailbox_decline(task, task->bye_reason);
    const ls_room_task_host *task_host = &task->supervisor->options.host;
    task_host->finished(task_host->self, task);
    LS_ASSERT(!ls_connections_count(host->connections));
}

// ---- A probe.

static bool take_probe(ls_bytes bytes, bool is_game) {
    int ends[2];
    LS_ASSERT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    bytes.size = ls_min_size(bytes.size, 16 << 10); // More might not fit the socket's buffer.
    if (is_game)
        ls_ipc_send(ends[1], PROBE_ACCEPTS, bytes.data, bytes.size);
    else
        send(ends[1], bytes.data, bytes.size, 0);
    close(ends[1]);
    ls_game_probe probe = {.process.channel = ends[0]};
    ls_served_game *game;
    ls_error error = {0};
    LS_ASSERT(ls_game_probe_finish(&probe, 0, &game, &error));
    close(ends[0]);
    bool accepted = fuzz_judge(game, &error);
    ls_served_game_release(game);
    return accepted;
}

static bool run(ls_bytes input) {
    const ls_http_host *host = &fuzz_front()->host;
    client who;
    ls_room_task *task = open_room(host, &who);
    bool accepted = true;
    for (fuzz_pieces piece = {input}; fuzz_next_piece(&piece);) {
        unsigned kind = piece.kind % KINDS;
        accepted &= kind < STREAM    ? take_message(task, kind, fuzz_payload(&piece))
                    : kind == STREAM ? take_stream(task, fuzz_payload(&piece))
                                     : take_probe(fuzz_payload(&piece), kind == PROBE_GAME);
    }
    end_room(host, task);
    return accepted;
}

// ---- Seeds.

static void add_message(ls_buffer *seed, const ls_room_message *message) {
    ls_buffer bytes = {0};
    ls_room_message_write(&bytes, message);
    memmove(bytes.data + 1 + FIELD_BYTES, bytes.data + LS_ROOM_MESSAGE_HEAD_BYTES,
            message->body.size);
    fuzz_write_piece(seed, message->kind,
                     (ls_bytes){bytes.data + 1, FIELD_BYTES + message->body.size});
    ls_buffer_free(&bytes);
}

static void *run_room(void *channel) {
    ls_room_process_run(*(int *)channel);
    close(*(int *)channel);
    return NULL;
}

// All that a real room sends for the messages that its task has kept.
static ls_buffer listen_to_room(ls_room_task *task, uint64_t peer) {
    int ends[2];
    LS_ASSERT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    ls_room_task_post(task, &(ls_room_message){LS_ROOM_MESSAGE_DISCONNECT, .peer = peer});
    ls_mailbox_prepare(task);
    ls_bytes unsent = ls_byte_queue_bytes(&task->run.unsent);
    LS_ASSERT(write(ends[0], unsent.data, unsent.size) == (ssize_t)unsent.size);
    pthread_t thread;
    LS_ASSERT(pthread_create(&thread, NULL, run_room, &ends[1]) == 0);
    ls_buffer stream = {0};
    uint8_t bytes[4096];
    for (ssize_t size; (size = read(ends[0], bytes, sizeof bytes)) > 0;)
        ls_write_bytes(&stream, bytes, (size_t)size);
    pthread_join(thread, NULL);
    close(ends[0]);
    return stream;
}

static void sow_batches(const fuzz_seeds *seeds) {
    const ls_http_host *host = &fuzz_front()->host;
    client who;
    ls_room_task *task = open_room(host, &who);
    uint64_t peer = ((ls_host_connection *)who.connection)->id;
    ls_buffer stream = listen_to_room(task, peer), seed = {0};
    end_room(host, task);
    fuzz_write_piece(&seed, STREAM, ls_buffer_bytes(&stream));
    fuzz_sow(seeds, &seed);
    ls_reader reader = ls_reader_of(stream.data, stream.size), batch;
    while (ls_room_batch_read(&reader, &batch) == LS_ROOM_BATCH_WHOLE)
        for (ls_room_message message; ls_room_message_read(&batch, &message);)
            add_message(&seed, &message);
    fuzz_sow(seeds, &seed);
    ls_buffer_free(&stream);

    const ls_room_message rest[] = {
        {LS_ROOM_MESSAGE_LOG, LS_LOG_INFO, .body = ls_terminated("a line")},
        {LS_ROOM_MESSAGE_DESYNC, 0, peer, 3, fuzz_text("the hash, and claims")},
        {LS_ROOM_MESSAGE_ANSWER, 0, peer, .body = fuzz_text("an answer")},
        {LS_ROOM_MESSAGE_ACCOUNTS, .body = ls_terminated("[{\"player\":0}]")},
        {LS_ROOM_MESSAGE_RECORDING, true, .number = 1},
        {LS_ROOM_MESSAGE_HANDOVER, .body = fuzz_text("a handover")},
        {LS_ROOM_MESSAGE_CLOSE, .peer = peer},
        {LS_ROOM_MESSAGE_FAILED, LS_ERROR_GAME, .body = ls_terminated("why")}};
    for (size_t i = 0; i < LS_COUNT_OF(rest); i++)
        add_message(&seed, &rest[i]);
    fuzz_sow(seeds, &seed);
}

// The product's own writer ends its process, so this one follows it.
static void sow_probe(const fuzz_seeds *seeds) {
    const ls_served_game *game = fuzz_front()->host.rooms->game;
    ls_bytes data = ls_data_bytes(game->data, LS_DATA_WHOLE);
    ls_buffer schema = {0}, body = {0}, seed = {0};
    ls_schema_encode(game->schema, &schema);
    ls_write_blob(&body, schema.data, schema.size);
    ls_write_blob(&body, game->settings, game->schema->settings->size);
    // The digest, the module, the error, whether it predicts, and the start with its seed.
    ls_write_bytes(&body, (uint8_t[21]){1}, 21);
    ls_write_blob(&body, "a.wasm", sizeof "a.wasm");
    ls_write_blob(&body, data.data, data.size);
    fuzz_write_piece(&seed, PROBE_GAME, ls_buffer_bytes(&body));
    fuzz_sow(seeds, &seed);
    ls_buffer stream = {0};
    ls_write_u8(&stream, PROBE_ACCEPTS);
    ls_write_u64(&stream, body.size);
    ls_write_bytes(&stream, body.data, body.size);
    fuzz_write_piece(&seed, PROBE_STREAM, ls_buffer_bytes(&stream));
    fuzz_sow(seeds, &seed);
    ls_buffer_free(&stream);
    ls_buffer_free(&schema);
    ls_buffer_free(&body);
}

static void sow(const fuzz_seeds *seeds) {
    sow_batches(seeds);
    sow_probe(seeds);
}

const fuzz_target fuzz_children = {"children", sow, run};
