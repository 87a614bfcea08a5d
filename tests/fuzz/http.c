// HTTP requests and WebSocket messages, over TCP into the harness's own front process. Its rooms
// are real, so an admin request reaches the room that it names.
#include "front.h"

#include "os/folder.h"
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum {
    REQUEST, // Bytes as they are, on a new connection.
    MORE,    // The same on the last connection.
    ADMIN,   // A method and a target, a line break and a body. It gets the token and its length.
    MESSAGE, // A channel and a message, on a WebSocket that is opened for the first of these.
    STORED,  // The content of the result file of STORED_MATCH.
    KINDS
};
enum { MOST_PIECES = 12 };

#define STORED_MATCH "00000000000000000000000000000000"
#define UPGRADE                                                                                    \
    "GET /ws HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\nConnection: Upgrade\r\n"   \
    "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"                                          \
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"

typedef struct visit {
    ls_http *http;
    int socket, websocket; // Or -1.
    ls_buffer response;
    bool answered, refused;
} visit;

static int dial(const visit *self) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(ls_http_port(self->http)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int made = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    // It will close with a reset, since thousands of ports would otherwise be left in TIME_WAIT.
    setsockopt(made, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    LS_ASSERT(connect(made, (const struct sockaddr *)&address, sizeof address) == 0);
    return made;
}

static void hang_up(int *socket) {
    if (*socket >= 0)
        close(*socket);
    *socket = -1;
}

// Whether a request waits for a room or for its data, so that the loop is sure to wake.
static bool owes_response(const ls_http *http) {
    for (uint32_t i = 0; i < http->connection_capacity; i++)
        if (http->connections[i] && http->connections[i]->exchange.routed &&
            !http->connections[i]->exchange.status)
            return true;
    return false;
}

static bool receive(int socket, ls_buffer *out) {
    uint8_t bytes[16 << 10];
    ssize_t size = socket < 0 ? 0 : recv(socket, bytes, sizeof bytes, MSG_DONTWAIT);
    if (size > 0 && out)
        ls_write_bytes(out, bytes, (size_t)size);
    return size > 0;
}

// Turns the loop until the server has nothing more to say. Loopback delivers at once, and from the
// accept to the first byte of a response takes a few turns.
static void settle(visit *self) {
    for (int idle = 0; idle < 5; idle++) {
        bool owes = owes_response(self->http);
        uv_run(self->http->host.loop, owes ? UV_RUN_ONCE : UV_RUN_NOWAIT);
        receive(self->websocket, NULL);
        if (receive(self->socket, &self->response) || owes)
            idle = 0;
    }
}

static void send_on(visit *self, int socket, ls_bytes bytes) {
    if (socket >= 0)
        send(socket, bytes.data, bytes.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    settle(self);
}

// An error's body must be JSON, whatever it quotes of the request.
static void end_exchange(visit *self) {
    hang_up(&self->socket);
    ls_write_text(&self->response, "");
    const char *text = (const char *)self->response.data, *body = strstr(text, "\r\n\r\n");
    if (body) {
        bool refused = text[strlen("HTTP/1.1 ")] >= '4';
        self->answered = true;
        self->refused |= refused;
        if (refused && body[4] == '{')
            fuzz_expect_json(&(ls_buffer){(uint8_t *)body + 4, strcspn(body + 4, "\n")});
    }
    self->response.size = 0;
}

static void request(visit *self, ls_bytes bytes) {
    end_exchange(self);
    self->socket = dial(self);
    send_on(self, self->socket, bytes);
}

static void request_as_admin(visit *self, ls_bytes payload) {
    const uint8_t *end = memchr(payload.data, '\n', payload.size);
    size_t line = end ? (size_t)(end - payload.data) : payload.size;
    size_t body = end ? payload.size - line - 1 : 0;
    ls_buffer text = {0};
    ls_write_bytes(&text, payload.data, line);
    ls_write_format(&text, " HTTP/1.1\r\nAuthorization: Bearer %s\r\nContent-Length: %zu\r\n\r\n",
                    FUZZ_ADMIN_TOKEN, body);
    ls_write_bytes(&text, payload.data + payload.size - body, body);
    request(self, ls_buffer_bytes(&text));
    ls_buffer_free(&text);
}

// With a mask of zeros, which changes nothing.
static void write_frame(ls_buffer *out, ls_bytes payload) {
    size_t size = ls_min_size(payload.size, UINT16_MAX);
    uint8_t head[8] = {0x82, 0x80 | 126, (uint8_t)(size >> 8), (uint8_t)size};
    ls_write_bytes(out, head, sizeof head);
    ls_write_bytes(out, payload.data, size);
}

static void send_message(visit *self, ls_bytes payload) {
    if (self->websocket < 0) {
        self->websocket = dial(self);
        send_on(self, self->websocket, fuzz_text(UPGRADE));
    }
    ls_buffer frame = {0};
    write_frame(&frame, payload);
    send_on(self, self->websocket, ls_buffer_bytes(&frame));
    ls_buffer_free(&frame);
}

static void store(const char *path, ls_bytes content) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    LS_ASSERT(write(file, content.data, content.size) == (ssize_t)content.size);
    close(file);
}

// Nothing of one input may be left for the next.
static void leave(visit *self) {
    const ls_http_host *host = &self->http->host;
    end_exchange(self);
    hang_up(&self->websocket);
    settle(self);
    for (uint32_t i = 0; i < host->rooms->count; i++)
        ls_room_task_post(host->rooms->tasks[i], &(ls_room_message){LS_ROOM_MESSAGE_SUSPEND});
    while (host->rooms->count)
        uv_run(host->loop, UV_RUN_ONCE);
    ls_buffer_free(&self->response);
}

static bool run(ls_bytes input) {
    visit self = {fuzz_front(), .socket = -1, .websocket = -1};
    char *stored = ls_path_join(self.http->host.options->results_folder, STORED_MATCH ".json");
    for (fuzz_pieces piece = {input}; fuzz_next_piece(&piece);) {
        ls_bytes payload = fuzz_payload(&piece);
        unsigned kind = piece.count > MOST_PIECES ? KINDS : piece.kind % KINDS;
        if (kind == REQUEST)
            request(&self, payload);
        else if (kind == MORE)
            send_on(&self, self.socket, payload);
        else if (kind == ADMIN)
            request_as_admin(&self, payload);
        else if (kind == MESSAGE)
            send_message(&self, payload);
        else if (kind == STORED)
            store(stored, payload);
    }
    leave(&self);
    unlink(stored);
    free(stored);
    return self.answered && !self.refused;
}

// ---- Seeds.

// Each text starts with a letter for its kind.
static void add(ls_buffer *seed, const char *const *texts) {
    static const char letters[] = "RMAWS";
    for (; *texts; texts++)
        fuzz_write_piece(seed, (unsigned)(strchr(letters, **texts) - letters),
                         fuzz_text(*texts + 1));
}

#define ADD(seed, ...) add(seed, (const char *const[]){__VA_ARGS__, NULL})
#define SOW(seeds, seed, ...) (ADD(seed, __VA_ARGS__), fuzz_sow(seeds, seed))

static void sow_players(const fuzz_seeds *seeds) {
    ls_buffer seed = {0}, hello = {0}, frame = {0};
    ls_write_u8(&hello, LS_CHANNEL_CONTROL);
    ls_message_encode(
        &(ls_message){LS_MESSAGE_HELLO, .hello = {LS_PROTOCOL_VERSION, "hall", "ann"}}, &hello);
    fuzz_write_piece(&seed, MESSAGE, ls_buffer_bytes(&hello));
    SOW(seeds, &seed, "AGET /admin/rooms/hall/settings", "APOST /admin/rooms/hall/pause",
        "APOST /admin/rooms/-/resume?room=hall",
        "APOST /admin/rooms/hall/kick\n{\"player\":0,\"reason\":\"idle\"}");
    write_frame(&frame, ls_buffer_bytes(&hello));
    ADD(&seed, "R" UPGRADE);
    fuzz_write_piece(&seed, MORE, ls_buffer_bytes(&frame));
    SOW(seeds, &seed, "RGET /api/rooms HTTP/1.1\r\n\r\n");
    ls_buffer_free(&hello);
    ls_buffer_free(&frame);
}

static void sow(const fuzz_seeds *seeds) {
    ls_buffer seed = {0};
    SOW(seeds, &seed, "RGET /heal", "Mthz HTTP/1.1\r\nHost: localhost\r\n\r\n",
        "MGET /readyz HTTP/1.1\r\n\r\nGET /metrics HTTP/1.1\r\n\r\n",
        "RHEAD /lib/client.js HTTP/1.1\r\nIf-None-Match: \"1f\"\r\n\r\n",
        "RGET / HTTP/1.0\r\n\r\n");
    SOW(seeds, &seed,
        "RPOST /admin/rooms HTTP/1.1\r\nAuthorization: Bearer " FUZZ_ADMIN_TOKEN "\r\n"
        "Expect: 100-continue\r\nContent-Length: 12\r\n\r\n",
        "M{\"name\":\"a\"}", "AGET /admin/rooms");
    ADD(&seed, "APOST /admin/rooms\n{\"name\":\"a/b\",\"players\":2,\"ticks\":9,\"seed\":\"7\","
               "\"settings\":{\"units\":4},\"data\":{\"Seams\":[1,2]}}");
    SOW(seeds, &seed,
        "APOST /admin/rooms/a%2Fb/settings\n{\"tool\":\"lamp\",\"extra[0].at\":{\"x\":2}}",
        "APOST /admin/rooms/a%2Fb/kick\n{\"account\":\"u1\",\"bar\":true}",
        "APOST /admin/rooms/a%2Fb/end\n{\"reason\":\"over\"}", "AGET /admin/rooms/a%2Fb/result");
    SOW(seeds, &seed,
        "S{\"room\":\"a\",\"failed\":false,\"recording\":\"r/" STORED_MATCH ".json\"}",
        "AGET /admin/matches/" STORED_MATCH "/result",
        "AGET /admin/matches/" STORED_MATCH "/recording");
    sow_players(seeds);
}

const fuzz_target fuzz_http = {"http", sow, run};
