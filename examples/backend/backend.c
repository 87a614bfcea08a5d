// A studio's backend, for one match of tug.c. It makes a room, prints a join token for each
// account, and then waits for the result. It uses no Lockstep code, so it can be rewritten in any
// language.
//
//     cc backend.c -o backend $(pkg-config --cflags --libs jansson libcurl libsodium libwebsockets)
//     ./backend http://127.0.0.1:7780 7790 final ann bo
//
// It shares three secrets with the server, and reads them from the same variables.
#include <curl/curl.h>
#include <jansson.h>
#include <libwebsockets.h>
#include <sodium.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TOKEN_LIFE_S = 600, OLDEST_POST_S = 300, MAX_BODY_BYTES = 1 << 16 };

typedef struct body {
    char bytes[MAX_BODY_BYTES];
    size_t size;
} body;

typedef struct backend {
    const char *join_key, *admin_token, *webhook_key;
    json_t *match; // The id of the match whose result is awaited.
    bool has_result, done;
} backend;

static bool append(body *to, const void *bytes, size_t size) {
    if (size > sizeof to->bytes - to->size)
        return false;
    memcpy(to->bytes + to->size, bytes, size);
    to->size += size;
    return true;
}

static void print_line(json_t *json) {
    json_dumpf(json, stdout, JSON_COMPACT);
    puts("");
    fflush(stdout);
}

// Writes the HMAC-SHA-256 of `head` and then `rest`, in base64.
static void sign(const char *key, const char *head, const char *rest, size_t rest_size, int base64,
                 char text[64]) {
    unsigned char mac[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, (const unsigned char *)key, strlen(key));
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)head, strlen(head));
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)rest, rest_size);
    crypto_auth_hmacsha256_final(&state, mac);
    sodium_bin2base64(text, 64, mac, sizeof mac, base64);
}

// ---- Making the room.

static size_t keep_answer(char *bytes, size_t size, size_t count, void *answer) {
    return append(answer, bytes, size * count) ? size * count : 0;
}

// Returns the match's id, or NULL.
static json_t *make_room(const backend *self, const char *server, const char *room, int players) {
    static body answer;
    char url[512];
    snprintf(url, sizeof url, "%s/admin/rooms", server);
    json_t *plan = json_pack("{ss si}", "name", room, "players", players);
    char *request = json_dumps(plan, 0);
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, self->admin_token);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request ? request : "");
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_answer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, 30L);
    CURLcode code = curl_easy_perform(curl);
    json_t *made = json_loadb(answer.bytes, answer.size, 0, NULL);
    json_t *match = json_incref(json_object_get(made, "match"));
    if (code != CURLE_OK)
        fprintf(stderr, "%s: %s\n", url, curl_easy_strerror(code));
    else if (!match)
        fprintf(stderr, "the server did not make the room: %.*s\n", (int)answer.size, answer.bytes);
    json_decref(made);
    curl_easy_cleanup(curl);
    free(request);
    json_decref(plan);
    return match;
}

// ---- Minting tokens. In most languages this is one call to a library for JSON Web Tokens.

// A real backend looks this up in its database.
static json_t *loadout_of(int seat) {
    return json_pack("{si ss}", "strength", seat ? 1 : 5, "boots", seat ? "clogs" : "spikes");
}

static bool print_token(const backend *self, const char *room, const char *account, int seat) {
    enum { BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING };
    static const char header[] = "{\"alg\":\"HS256\",\"typ\":\"JWT\"}";
    json_t *claims =
        json_pack("{ss ss ss ss sI s{si si so}}", "sub", account, "player", account, "aud", "tug",
                  "room", room, "exp", (json_int_t)time(NULL) + TOKEN_LIFE_S, "lockstep", "seat",
                  seat, "team", seat % 2, "value", loadout_of(seat));
    char payload[1024], parts[2][1400], signed_text[2 * sizeof parts[0]], signature[64];
    size_t size = claims ? json_dumpb(claims, payload, sizeof payload, JSON_COMPACT) : 0;
    json_decref(claims);
    if (!size || size > sizeof payload) {
        fprintf(stderr, "an account's name is too long, or is not UTF-8\n");
        return false;
    }
    sodium_bin2base64(parts[0], sizeof parts[0], (const unsigned char *)header, strlen(header),
                      BASE64);
    sodium_bin2base64(parts[1], sizeof parts[1], (const unsigned char *)payload, size, BASE64);
    snprintf(signed_text, sizeof signed_text, "%s.%s", parts[0], parts[1]);
    sign(self->join_key, signed_text, "", 0, BASE64, signature);
    json_t *line = json_pack("{ss ss++}", "account", account, "token", signed_text, ".", signature);
    print_line(line);
    json_decref(line);
    return true;
}

// ---- Receiving the result.

typedef struct post {
    char id[64], time[24], signature[64];
    body content;
} post;

static void read_header(struct lws *request, const char *name, char *text, int capacity) {
    if (lws_hdr_custom_copy(request, text, capacity, name, (int)strlen(name)) < 0)
        *text = 0;
}

static bool is_genuine(const backend *self, const post *got) {
    char head[sizeof got->id + sizeof got->time + 2], expected[3 + 64] = "v1,";
    snprintf(head, sizeof head, "%s.%s.", got->id, got->time);
    sign(self->webhook_key, head, got->content.bytes, got->content.size,
         sodium_base64_VARIANT_ORIGINAL, expected + 3);
    return strlen(got->signature) == strlen(expected) &&
           sodium_memcmp(got->signature, expected, strlen(expected)) == 0 &&
           llabs(strtoll(got->time, NULL, 10) - time(NULL)) <= OLDEST_POST_S;
}

// Returns the HTTP status. The server sends a result again until it gets a 2xx, and may do so even
// after that, so a real backend stores it under its `match` before it answers, and ignores a
// repeat.
static unsigned take_post(backend *self, const post *got) {
    if (!is_genuine(self, got))
        return HTTP_STATUS_UNAUTHORIZED;
    json_t *result = json_loadb(got->content.bytes, got->content.size, 0, NULL);
    if (!self->has_result && json_equal(json_object_get(result, "match"), self->match)) {
        print_line(result);
        self->has_result = true;
    }
    json_decref(result);
    return HTTP_STATUS_OK;
}

static int serve(struct lws *request, enum lws_callback_reasons reason, void *session, void *bytes,
                 size_t size) {
    backend *self = lws_context_user(lws_get_context(request));
    post *got = session;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        read_header(request, "webhook-id:", got->id, sizeof got->id);
        read_header(request, "webhook-timestamp:", got->time, sizeof got->time);
        read_header(request, "webhook-signature:", got->signature, sizeof got->signature);
        return lws_hdr_total_length(request, WSI_TOKEN_POST_URI) ? 0 : -1;
    case LWS_CALLBACK_HTTP_BODY:
        return append(&got->content, bytes, size) ? 0 : -1;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        lws_return_http_status(request, take_post(self, got), NULL);
        return -1; // Closes the connection once the answer is sent.
    case LWS_CALLBACK_CLOSED_HTTP:
        self->done = self->has_result;
        return 0;
    default:
        return 0;
    }
}

static struct lws_context *listen_on(backend *self, int port) {
    static const struct lws_protocols protocols[] = {
        {.name = "http", .callback = serve, .per_session_data_size = sizeof(post)}, {0}};
    lws_set_log_level(0, NULL);
    struct lws_context *context = lws_create_context(&(struct lws_context_creation_info){
        .port = port,
        .iface = "127.0.0.1",
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_DISABLE_IPV6 | LWS_SERVER_OPTION_FAIL_UPON_UNABLE_TO_BIND,
        .user = self});
    if (!context)
        fprintf(stderr, "cannot listen on port %d\n", port);
    return context;
}

int main(int argc, char **argv) {
    backend self = {.join_key = getenv("LOCKSTEP_JOIN_KEY"),
                    .admin_token = getenv("LOCKSTEP_ADMIN_TOKEN"),
                    .webhook_key = getenv("LOCKSTEP_WEBHOOK_KEY")};
    if (argc < 5 || !self.join_key || !self.admin_token || !self.webhook_key || sodium_init() < 0) {
        fprintf(stderr, "usage: backend SERVER_URL WEBHOOK_PORT ROOM ACCOUNT...\n"
                        "Set LOCKSTEP_JOIN_KEY, LOCKSTEP_ADMIN_TOKEN and LOCKSTEP_WEBHOOK_KEY.\n");
        return 2;
    }
    const char *room = argv[3];
    char **accounts = argv + 4;
    struct lws_context *context = listen_on(&self, (int)strtol(argv[2], NULL, 10));
    if (!context)
        return 1;
    self.match = make_room(&self, argv[1], room, argc - 4);
    bool ok = self.match != NULL;
    for (int seat = 0; ok && accounts[seat]; seat++)
        ok = print_token(&self, room, accounts[seat], seat);
    while (ok && !self.done)
        ok = lws_service(context, 0) >= 0;
    lws_context_destroy(context);
    json_decref(self.match);
    return !ok;
}
