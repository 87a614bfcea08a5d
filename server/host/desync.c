// What the server does when a simulating client reports a hash that differs: it starts a limited
// child process on its own recording, and carries that child's questions and the client's answers.
// Nothing that the client sends is parsed here.
#include "host/desync.h"

#include "base/memory.h"
#include "replay/desync_child.h"
#include <inttypes.h>

// Each room also reports at most one desync in ten seconds.
enum { MAX_DESYNC_QUERIES = 2, DESYNC_QUERY_INTERVAL_MS = 1000 };
enum { MAX_MESSAGE_BYTES = 16384, MAX_UNSENT_BYTES = 4 * LS_MAX_OPAQUE_BYTES };

typedef struct desync_query {
    ls_desync_queries *queries;
    uint64_t connection, tick;
    int32_t player;
    ls_room_plan room; // For its name and id.
    ls_process process;
    uv_pipe_t pipe;
    bool running, explained;
    ls_buffer received;
} desync_query;

struct ls_desync_queries {
    const ls_host_options *options;
    uv_loop_t *loop;
    ls_connections *connections;
    desync_query slots[MAX_DESYNC_QUERIES];
    uint64_t next_start_ms;
    bool stopping;
};

ls_desync_queries *ls_desync_queries_create(const ls_host_options *options, uv_loop_t *loop,
                                            ls_connections *connections) {
    ls_desync_queries *queries = LS_NEW(ls_desync_queries);
    queries->options = options;
    queries->loop = loop;
    queries->connections = connections;
    return queries;
}

// Takes over `members`, which may be NULL.
static void report(ls_desync_queries *queries, const ls_room_plan *room, int32_t player,
                   uint64_t tick, json_t *members, const char *text) {
    json_t *all = ls_room_event_json(
        room, json_pack("{so sI}", "player", ls_player_json(player), "tick", (json_int_t)tick));
    if (members)
        json_object_update_missing(all, members);
    else
        json_object_set_new(all, "remark", ls_text_json(text));
    ls_log_event(queries->options->logger, "desync_explained", all,
                 "Room \"%s\": the desync of player %d: %s", room->name, player, text);
    json_decref(members);
}

static void handle_closed(uv_handle_t *handle) {
    desync_query *query = handle->data;
    ls_process_stop(&query->process);
    query->running = false;
    if (!query->explained)
        report(query->queries, &query->room, query->player, query->tick, NULL,
               query->queries->stopping
                   ? "the server stopped before it was explained"
                   : "the process that was to explain it failed, or passed its limits");
    ls_buffer_free(&query->received);
}

static void close_once(void *handle) {
    if (!uv_is_closing(handle))
        uv_close(handle, handle_closed);
}

static void claim_written(uv_write_t *request, int status LS_UNUSED) { free(request); }

static void send_claim(desync_query *query, ls_bytes claim) {
    uv_stream_t *stream = (uv_stream_t *)&query->pipe;
    if (uv_is_closing((uv_handle_t *)stream) ||
        uv_stream_get_write_queue_size(stream) > MAX_UNSENT_BYTES)
        return;
    size_t size = LS_IPC_HEAD_BYTES + claim.size;
    uv_write_t *request = ls_allocate(1, sizeof *request + size);
    uint8_t *message = (uint8_t *)(request + 1);
    message[0] = LS_IPC_CLAIM;
    ls_store_le(message + 1, claim.size, 8);
    if (claim.size)
        memcpy(message + LS_IPC_HEAD_BYTES, claim.data, claim.size);
    uv_buf_t bytes = uv_buf_init((char *)message, (unsigned)size);
    if (uv_write(request, stream, &bytes, 1, claim_written) != 0)
        free(request);
}

static void take_message(desync_query *query, uint8_t kind, ls_bytes body) {
    if (kind == LS_IPC_QUESTION) {
        ls_host_connection *connection =
            ls_connections_find(query->queries->connections, query->connection);
        if (connection && connection->task)
            ls_room_task_post(
                connection->task,
                &(ls_room_message){LS_ROOM_MESSAGE_ASK, .peer = connection->id, .body = body});
        else
            send_claim(query, (ls_bytes){NULL, 0});
        return;
    }
    json_t *members = json_loadb((const char *)body.data, body.size, 0, NULL);
    const char *text = json_string_value(json_object_get(members, "text"));
    if (kind != LS_IPC_EXPLANATION || !text || query->explained) {
        json_decref(members);
        return;
    }
    query->explained = true;
    report(query->queries, &query->room, query->player, query->tick, members, text);
}

static void allocate_read_buffer(uv_handle_t *handle, size_t suggested LS_UNUSED,
                                 uv_buf_t *buffer) {
    ls_buffer *received = &((desync_query *)handle->data)->received;
    ls_buffer_reserve(received, MAX_MESSAGE_BYTES);
    *buffer = uv_buf_init((char *)received->data + received->size, MAX_MESSAGE_BYTES);
}

static void read_from_child(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer LS_UNUSED) {
    desync_query *query = stream->data;
    ls_buffer *received = &query->received;
    received->size += size > 0 ? (size_t)size : 0;
    while (received->size >= LS_IPC_HEAD_BYTES) {
        ls_reader reader = ls_reader_of(received->data, received->size);
        uint8_t kind = ls_read_u8(&reader);
        const uint8_t *body = ls_read_bytes(&reader, ls_read_u64(&reader));
        if (!body)
            break;
        take_message(query, kind, (ls_bytes){body, reader.offset - LS_IPC_HEAD_BYTES});
        received->size -= reader.offset;
        memmove(received->data, received->data + reader.offset, received->size);
    }
    if (size < 0 || received->size > MAX_MESSAGE_BYTES)
        close_once(stream);
}

static bool spawn(desync_query *query, const char *recording) {
    const ls_host_options *options = query->queries->options;
    const ls_served_game *game = query->room.game;
    char tick[48];
    (void)snprintf(tick, sizeof tick, "--client-tick=%" PRIu64, query->tick);
    const char *arguments[10] = {"explain", tick}, **next = arguments + 2;
    char module[32];
    (void)snprintf(module, sizeof module, "/proc/self/fd/%d", LS_PARENT_FILE);
    // A resumed room may play another game or version than --game.
    const ls_served_game *newest = query->queries->connections->rooms->game;
    if (game->module || (options->game_name && game == newest)) {
        *next++ = "--game";
        *next++ = game->module ? module : options->game_name;
    }
    if (options->games_folder) {
        *next++ = "--games";
        *next++ = options->games_folder;
    }
    *next++ = "--";
    *next = recording;
    ls_process_options how = {.arguments = arguments, .silent = true, .file = game->module};
    return ls_process_start(&query->process, &how, NULL);
}

static void start(desync_query *query, const char *recording, ls_bytes claim) {
    uv_pipe_init(query->queries->loop, &query->pipe, 0);
    query->pipe.data = query;
    query->running = true;
    bool opened =
        spawn(query, recording) && uv_pipe_open(&query->pipe, query->process.channel) == 0;
    if (opened)
        query->process.channel = LS_NO_CHANNEL;
    if (opened &&
        uv_read_start((uv_stream_t *)&query->pipe, allocate_read_buffer, read_from_child) == 0)
        send_claim(query, claim);
    else
        close_once(&query->pipe);
}

// NULL while the limits allow no more.
static desync_query *reserve_query(ls_desync_queries *queries) {
    uint64_t now_ms = uv_now(queries->loop);
    for (size_t i = 0; i < MAX_DESYNC_QUERIES && now_ms >= queries->next_start_ms; i++) {
        if (!queries->slots[i].running) {
            queries->next_start_ms = now_ms + DESYNC_QUERY_INTERVAL_MS;
            return &queries->slots[i];
        }
    }
    return NULL;
}

static void take_report(ls_desync_queries *queries, ls_host_connection *connection,
                        const ls_room_message *message) {
    ls_room_task *task = connection->task;
    const ls_room_plan *room = ls_room_task_get_plan(task);
    LS_ASSERT(message->body.size >= 8);
    uint64_t claimed = ls_load_le(message->body.data, 8);
    ls_log_event(
        queries->options->logger, "desync",
        ls_room_event_json(room, json_pack("{so sI so}", "player", ls_player_json(message->detail),
                                           "tick", (json_int_t)message->number, "claimed_hash",
                                           ls_hash_json(claimed))),
        "Room \"%s\": player %d claims the hash %016" PRIx64 " at tick %" PRIu64, room->name,
        message->detail, claimed, message->number);
    const char *recording = ls_room_task_recording_path(task);
    desync_query *query = recording ? reserve_query(queries) : NULL;
    if (!query) {
        report(queries, room, message->detail, message->number, NULL,
               recording ? "too many desyncs are being explained; this one is passed over"
                         : "the room is not being recorded, so its tick cannot be rebuilt");
        return;
    }
    *query = (desync_query){.queries = queries,
                            .connection = connection->id,
                            .tick = message->number,
                            .player = message->detail,
                            .room = *room};
    start(query, recording, (ls_bytes){message->body.data + 8, message->body.size - 8});
}

void ls_desync_handle(ls_desync_queries *queries, ls_host_connection *connection,
                      const ls_room_message *message) {
    if (message->kind == LS_ROOM_MESSAGE_DESYNC) {
        take_report(queries, connection, message);
        return;
    }
    for (size_t i = 0; i < MAX_DESYNC_QUERIES; i++) {
        desync_query *query = &queries->slots[i];
        if (query->running && query->connection == connection->id)
            send_claim(query, message->body);
    }
}

void ls_desync_stop(ls_desync_queries *queries) {
    queries->stopping = true;
    for (size_t i = 0; i < MAX_DESYNC_QUERIES; i++)
        if (queries->slots[i].running)
            close_once(&queries->slots[i].pipe);
}
