// What the server does when a simulating client reports a hash that differs: it starts a limited
// child process on its own recording, and carries that child's questions and the client's answers.
// Nothing that the client sends is parsed here.
#include "base/memory.h"
#include "host/internal.h"
#include "replay/notes.h"
#include "replay/replayer.h"
#include <inttypes.h>

// Each room also reports at most one desync in ten seconds.
enum { MOST_DESYNC_QUERIES = 2, DESYNC_QUERY_INTERVAL_MS = 1000 };
enum { MOST_NOTE_BYTES = 16384, MOST_UNSENT_BYTES = 4 * LS_MAX_OPAQUE_BYTES };

typedef struct desync_query {
    ls_host *host;
    uint64_t visitor, tick;
    int32_t player;
    char room[sizeof((ls_venue_plan *)0)->name];
    uv_process_t process;
    uv_pipe_t pipe;
    uint32_t open_handles;
    bool explained, killable;
    ls_buffer received;
} desync_query;

struct ls_desync_queries {
    desync_query running[MOST_DESYNC_QUERIES]; // One with no open handle is free.
    uint64_t next_start_ms;
    bool stopping;
};

static void release_if_stopped(ls_host *host) {
    for (size_t i = 0; i < MOST_DESYNC_QUERIES; i++)
        if (!host->desync_queries->stopping || host->desync_queries->running[i].open_handles)
            return;
    free(host->desync_queries);
    host->desync_queries = NULL;
}

// Takes over `members`, which may be NULL.
static void report(ls_host *host, const char *room, int32_t player, uint64_t tick, json_t *members,
                   const char *text) {
    json_t *all = json_pack("{ss so sI}", "room", room, "player", ls_player_json(player), "tick",
                            (json_int_t)tick);
    if (members)
        json_object_update_missing(all, members);
    else
        json_object_set_new(all, "remark", ls_text_json(text));
    ls_log_event(host->options.logger, "desync_explained", all,
                 "Room \"%s\": the desync of player %d: %s", room, player, text);
    json_decref(members);
}

static void handle_closed(uv_handle_t *handle) {
    desync_query *asking = handle->data;
    if (--asking->open_handles)
        return;
    if (!asking->explained)
        report(asking->host, asking->room, asking->player, asking->tick, NULL,
               asking->host->desync_queries->stopping
                   ? "the server stopped before it was explained"
                   : "the process that was to explain it failed, or passed its limits");
    ls_buffer_free(&asking->received);
    release_if_stopped(asking->host);
}

static void close_once(void *handle) {
    if (!uv_is_closing(handle))
        uv_close(handle, handle_closed);
}

static void child_exited(uv_process_t *process, int64_t status LS_UNUSED, int signal LS_UNUSED) {
    ((desync_query *)process->data)->killable = false;
    close_once(process);
}

static void claim_written(uv_write_t *request, int status LS_UNUSED) { free(request); }

static void send_claim(desync_query *asking, ls_bytes claim) {
    uv_stream_t *stream = (uv_stream_t *)&asking->pipe;
    if (uv_is_closing((uv_handle_t *)stream) ||
        uv_stream_get_write_queue_size(stream) > MOST_UNSENT_BYTES)
        return;
    size_t size = LS_NOTE_HEAD_BYTES + claim.size;
    uv_write_t *request = ls_allocate(1, sizeof *request + size);
    uint8_t *note = (uint8_t *)(request + 1);
    note[0] = LS_NOTE_CLAIM;
    ls_store_le(note + 1, claim.size, 8);
    if (claim.size)
        memcpy(note + LS_NOTE_HEAD_BYTES, claim.data, claim.size);
    uv_buf_t bytes = uv_buf_init((char *)note, (unsigned)size);
    if (uv_write(request, stream, &bytes, 1, claim_written) != 0)
        free(request);
}

static void take_note(desync_query *asking, uint8_t note, ls_bytes body) {
    if (note == LS_NOTE_QUESTION) {
        ls_visitor *visitor = ls_visitor_find(asking->host, asking->visitor);
        if (visitor && visitor->venue)
            ls_venue_post(visitor->venue,
                          &(ls_letter){LS_LETTER_ASK, .peer = visitor->id, .body = body}, true);
        else
            send_claim(asking, (ls_bytes){NULL, 0});
        return;
    }
    json_t *members = json_loadb((const char *)body.data, body.size, 0, NULL);
    const char *text = json_string_value(json_object_get(members, "text"));
    if (note != LS_NOTE_EXPLANATION || !text || asking->explained) {
        json_decref(members);
        return;
    }
    asking->explained = true;
    report(asking->host, asking->room, asking->player, asking->tick, members, text);
}

static void lend_room(uv_handle_t *handle, size_t suggested LS_UNUSED, uv_buf_t *room) {
    ls_buffer *received = &((desync_query *)handle->data)->received;
    ls_buffer_reserve(received, MOST_NOTE_BYTES);
    *room = uv_buf_init((char *)received->data + received->size, MOST_NOTE_BYTES);
}

static void child_spoke(uv_stream_t *stream, ssize_t size, const uv_buf_t *room LS_UNUSED) {
    desync_query *asking = stream->data;
    ls_buffer *received = &asking->received;
    received->size += size > 0 ? (size_t)size : 0;
    while (received->size >= LS_NOTE_HEAD_BYTES) {
        ls_reader reader = ls_reader_of(received->data, received->size);
        uint8_t note = ls_read_u8(&reader);
        const uint8_t *body = ls_read_bytes(&reader, ls_read_u64(&reader));
        if (!body)
            break;
        take_note(asking, note, (ls_bytes){body, reader.offset - LS_NOTE_HEAD_BYTES});
        received->size -= reader.offset;
        memmove(received->data, received->data + reader.offset, received->size);
    }
    if (size < 0 || received->size > MOST_NOTE_BYTES)
        close_once(stream);
}

static int spawn(desync_query *asking, const ls_schema *schema, const char *recording) {
    const ls_host_options *options = &asking->host->options;
    char tick[48];
    (void)snprintf(tick, sizeof tick, "--client-tick=%" PRIu64, asking->tick);
    const char *arguments[10] = {"lockstep", "explain", tick}, **next = arguments + 3;
    // A resumed room may play another game or version than --game.
    if (options->game_name && ls_replayer_accepts(schema, options->schema, NULL)) {
        *next++ = "--game";
        *next++ = options->game_name;
    }
    if (options->games_folder) {
        *next++ = "--games";
        *next++ = options->games_folder;
    }
    *next++ = "--";
    *next = recording;
    uv_stdio_container_t streams[LS_CHILD_SOCKET + 1] = {
        [LS_CHILD_SOCKET] = {(uv_stdio_flags)(UV_CREATE_PIPE | UV_READABLE_PIPE | UV_WRITABLE_PIPE),
                             .data.stream = (uv_stream_t *)&asking->pipe}};
    // This path still names the running program after an upgrade has replaced its file.
    uv_process_options_t how = {.exit_cb = child_exited,
                                .file = "/proc/self/exe",
                                .args = (char **)arguments,
                                .stdio_count = LS_CHILD_SOCKET + 1,
                                .stdio = streams};
    return uv_spawn(&asking->host->loop, &asking->process, &how);
}

static void start(desync_query *asking, const ls_schema *schema, const char *recording,
                  ls_bytes claim) {
    uv_pipe_init(&asking->host->loop, &asking->pipe, 0);
    asking->pipe.data = asking;
    asking->open_handles = 2;
    asking->killable = spawn(asking, schema, recording) == 0;
    asking->process.data = asking;
    if (!asking->killable) {
        close_once(&asking->process);
        close_once(&asking->pipe);
    } else if (uv_read_start((uv_stream_t *)&asking->pipe, lend_room, child_spoke) == 0) {
        send_claim(asking, claim);
    } else {
        close_once(&asking->pipe);
    }
}

// NULL while the limits allow no more.
static desync_query *claim_place(ls_host *host) {
    if (!host->desync_queries)
        host->desync_queries = LS_NEW(struct ls_desync_queries);
    struct ls_desync_queries *all = host->desync_queries;
    uint64_t now_ms = uv_now(&host->loop);
    for (size_t i = 0; i < MOST_DESYNC_QUERIES && now_ms >= all->next_start_ms; i++) {
        if (!all->running[i].open_handles) {
            all->next_start_ms = now_ms + DESYNC_QUERY_INTERVAL_MS;
            return &all->running[i];
        }
    }
    return NULL;
}

static void take_report(ls_host *host, ls_visitor *visitor, const ls_letter *letter) {
    ls_venue *venue = visitor->venue;
    const char *room = venue->plan.name;
    uint64_t claimed = ls_load_le(letter->body.data, 8);
    ls_log_event(host->options.logger, "desync",
                 json_pack("{ss so sI so}", "room", room, "player", ls_player_json(letter->detail),
                           "tick", (json_int_t)letter->number, "claimed_hash",
                           ls_hash_json(claimed)),
                 "Room \"%s\": player %d claims the hash %016" PRIx64 " at tick %" PRIu64, room,
                 letter->detail, claimed, letter->number);
    pthread_mutex_lock(&venue->lock);
    const char *recording = venue->recording_path;
    pthread_mutex_unlock(&venue->lock);
    desync_query *asking = recording ? claim_place(host) : NULL;
    if (!asking) {
        report(host, room, letter->detail, letter->number, NULL,
               recording ? "too many desyncs are being explained; this one is passed over"
                         : "the room is not being recorded, so its tick cannot be rebuilt");
        return;
    }
    *asking = (desync_query){
        .host = host, .visitor = visitor->id, .tick = letter->number, .player = letter->detail};
    memcpy(asking->room, room, sizeof asking->room);
    start(asking, venue->plan.schema, recording,
          (ls_bytes){letter->body.data + 8, letter->body.size - 8});
}

void ls_desync_handle(ls_host *host, ls_visitor *visitor, const ls_letter *letter) {
    if (letter->kind == LS_LETTER_DESYNC) {
        take_report(host, visitor, letter);
        return;
    }
    for (size_t i = 0; host->desync_queries && i < MOST_DESYNC_QUERIES; i++) {
        desync_query *asking = &host->desync_queries->running[i];
        if (asking->open_handles && asking->visitor == visitor->id)
            send_claim(asking, letter->body);
    }
}

void ls_desync_stop(ls_host *host) {
    if (!host->desync_queries)
        return;
    host->desync_queries->stopping = true;
    for (size_t i = 0; i < MOST_DESYNC_QUERIES; i++) {
        desync_query *asking = &host->desync_queries->running[i];
        if (!asking->open_handles)
            continue;
        if (asking->killable)
            uv_process_kill(&asking->process, SIGKILL);
        close_once(&asking->process);
        close_once(&asking->pipe);
    }
    release_if_stopped(host);
}
