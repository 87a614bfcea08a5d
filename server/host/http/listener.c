// The TCP port. We accept connections ourselves and then hand them to libwebsockets, which gives
// limits for each address, and the system's own reason when the port cannot be had.
#include "base/memory.h"
#include "host/http/internal.h"
#include "os/server_socket.h"
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <unistd.h>

// Extra connections for pages, probes and the admin API when the server is full of players.
#define SPARE_CONNECTIONS 256
#define SPARE_CONNECTIONS_PER_ADDRESS 16
#define ACCEPTS_PER_CALL 64
#define PAUSE_MS 100
#define MAX_OPEN_FILES (1 << 20)

bool ls_host_has_http(void) { return true; }

static void drop_connection(ls_http_connection *connection) {
    lws_set_opaque_user_data(connection->wsi, NULL);
    ls_websocket_closed(connection);
    lws_dll2_remove(&connection->place);
    ls_buffer_free(&connection->request_line);
    connection->http->connections[connection->id & UINT16_MAX] = NULL;
    ls_exchange_clear(&connection->exchange);
    ls_buffer_free(&connection->incoming);
    ls_buffer_free(&connection->outgoing);
    free(connection);
}

// At once, whatever state the library has it in.
static void cut_connection(ls_http_connection *connection) {
    shutdown(lws_get_socket_fd(connection->wsi), SHUT_RDWR);
    lws_set_timeout(connection->wsi, PENDING_TIMEOUT_HTTP_CONTENT, LWS_TO_KILL_ASYNC);
    drop_connection(connection);
}

static ls_http_connection *connection_at(lws_dll2_t *place) {
    return (void *)((char *)place - offsetof(ls_http_connection, place));
}

static void give_up_on_answer(ls_http_connection *connection) {
    connection->exchange.id = 0;
    ls_respond_error(connection, 504,
                     "the game has not answered in time, as when a room is hung or resuming; the "
                     "request may still be carried out");
}

// The library's own timeouts start again with each byte, so they never end a slow request.
static void before_poll(uv_prepare_t *handle) {
    ls_http *http = handle->data;
    uint64_t now_ns = http->transient.head ? ls_now_ns() : 0;
    for (lws_dll2_t *place = http->transient.head; place;) {
        ls_http_connection *connection = connection_at(place);
        place = place->next;
        if (connection->phase || connection->exchange.status)
            continue;
        bool overdue = now_ns >= connection->deadline_ns, routed = connection->exchange.routed;
        if (overdue && routed)
            give_up_on_answer(connection);
        else if (overdue)
            cut_connection(connection);
        else if (!routed)
            ls_request_line_watch(connection);
    }
}

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user LS_UNUSED,
                    void *data, size_t size) {
    ls_http_connection *connection = wsi ? lws_get_opaque_user_data(wsi) : NULL;
    if (!connection)
        return 0;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        return ls_exchange_begin(connection);
    case LWS_CALLBACK_HTTP_BODY:
        return ls_exchange_read(connection, (ls_bytes){data, size});
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        return ls_exchange_route(connection);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return ls_exchange_write(connection);
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        if (strcasecmp(data, "websocket") == 0)
            return ls_websocket_filter(connection);
        // The library reads the header again, and with no protocol there it stays in HTTP/1.1.
        *(char *)data = 0;
        return 0;
    case LWS_CALLBACK_ESTABLISHED:
        return ls_websocket_open(connection);
    case LWS_CALLBACK_RECEIVE:
        return ls_websocket_read(connection, (ls_bytes){data, size});
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return ls_websocket_write(connection);
    case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE:
        return connection->sent_close_frame ? -1
                                            : 0; // A second close frame is an error to a browser.
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_WSI_DESTROY:
        drop_connection(connection);
        return 0;
    default:
        return 0;
    }
}

// Cuts the least recent connection that is neither a player's nor the admin's, so that slow or
// refused clients cannot keep a probe out. `address` is NULL for any.
static bool take_slot(ls_http *http, const uint8_t *address, uint32_t *slot) {
    for (lws_dll2_t *place = http->transient.head; place; place = place->next) {
        ls_http_connection *connection = connection_at(place);
        if (connection->exchange.authorised ||
            (address && ls_address_key(connection->address) != ls_address_key(address)))
            continue;
        *slot = connection->id & UINT16_MAX;
        cut_connection(connection);
        return true;
    }
    return false;
}

// False if there is no slot for one more from this address.
static bool find_slot(ls_http *http, const uint8_t address[16], uint32_t *slot) {
    uint32_t same_address = 0;
    *slot = UINT32_MAX;
    for (uint32_t i = http->connection_capacity; i--;) {
        if (!http->connections[i])
            *slot = i;
        else
            same_address +=
                ls_address_key(http->connections[i]->address) == ls_address_key(address);
    }
    if (same_address >=
        http->host.options->limits.peers_per_address + SPARE_CONNECTIONS_PER_ADDRESS)
        return take_slot(http, address, slot);
    return *slot != UINT32_MAX || take_slot(http, NULL, slot);
}

static void refuse(ls_http *http, int fd) {
    static const char busy[] = "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\n"
                               "Content-Length: 21\r\nConnection: close\r\n\r\n"
                               "too many connections\n";
    if (!http->host.options->http.certificate)
        send(fd, busy, sizeof busy - 1, MSG_NOSIGNAL);
    close(fd);
    http->host.totals->refusals++;
}

static void adopt(ls_http *http, int fd, const ls_endpoint *from) {
    ls_http_connection connection = {.http = http, .port = from->port};
    memcpy(connection.address, from->address, sizeof connection.address);
    uint32_t slot;
    if (!ls_accept_limiter_take(&http->accepts, &http->host.options->limits, connection.address) ||
        !find_slot(http, connection.address, &slot)) {
        refuse(http, fd);
        return;
    }
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    // libwebsockets 4.0 waits for a TLS handshake whenever one is allowed, even with no
    // certificate.
    unsigned tls = http->host.options->http.certificate ? LWS_ADOPT_ALLOW_SSL : 0;
    connection.wsi = lws_adopt_descriptor_vhost(
        http->vhost, (lws_adoption_type)(LWS_ADOPT_SOCKET | LWS_ADOPT_HTTP | tls),
        (lws_sock_file_fd_type){.sockfd = fd}, NULL, NULL);
    if (!connection.wsi)
        return; // It has closed the socket.
    connection.id = ++http->next_serial << 16 | slot;
    http->connections[slot] = memcpy(LS_NEW(ls_http_connection), &connection, sizeof connection);
    lws_set_opaque_user_data(connection.wsi, http->connections[slot]);
    ls_http_connection_renew(http->connections[slot]);
}

static void on_connection(uv_poll_t *watch, int status, int events);

static void resume_accepting(uv_timer_t *pause) {
    uv_poll_start(&((ls_http *)pause->data)->watch, UV_READABLE, on_connection);
}

static void on_connection(uv_poll_t *watch, int status LS_UNUSED, int events LS_UNUSED) {
    ls_http *http = watch->data;
    for (int i = 0; i < ACCEPTS_PER_CALL; i++) {
        ls_endpoint from;
        int fd = ls_socket_accept(http->socket, &from);
        if (fd >= 0) {
            adopt(http, fd, &from);
            continue;
        }
        // With no file descriptor left, the socket stays readable, and the loop would spin on it.
        if (errno != EAGAIN && errno != ECONNABORTED) {
            uv_poll_stop(watch);
            uv_timer_start(&http->pause, resume_accepting, PAUSE_MS, 0);
        }
        return;
    }
}

static bool listen_tcp(ls_http *http, const char *name, uint16_t port, ls_error *error) {
    ls_endpoints local;
    if (!ls_endpoints_look_up(name, port, &local, error))
        return false;
    ls_socket socket;
    bool listening = ls_socket_listen(&socket, local.items);
    http->socket = (int)socket.handle;
    http->port = local.items[0].port;
    if (listening)
        return true;
    if (errno == EADDRINUSE)
        return LS_FAIL(
            error, LS_ERROR_SYSTEM,
            "HTTP port %u on %s is already in use; choose another with --http-port, or 0 "
            "for any",
            port, name);
    return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot listen on TCP port %u of %s: %s", port, name,
                   strerror(errno));
}

static bool check_readable(const char *path, ls_error *error) {
    ls_file *file = ls_file_open(path, error);
    bool readable = file;
    ls_file_close(file);
    return readable;
}

// libwebsockets 4.3 runs any file in the working folder that is named like its libuv plugin, so the
// context is made from /proc, where nobody can put one. No thread of the host has started yet.
static bool create_context(ls_http *http, const struct lws_context_creation_info *info,
                           ls_error *error) {
    int folder = open(".", O_PATH | O_CLOEXEC);
    bool searchable = folder >= 0 || errno != EACCES; // If not, nothing there can be loaded.
    bool away = folder >= 0 && chdir("/proc") == 0;
    if (away || !searchable)
        http->context = lws_create_context(info);
    bool ok = !searchable || (away && fchdir(folder) == 0) ||
              LS_FAIL(error, LS_ERROR_SYSTEM, "cannot go to /proc and back to start HTTP: %s",
                      strerror(errno));
    if (folder >= 0)
        close(folder);
    return ok;
}

// libwebsockets sizes its tables by the limit on open files, and above ten million, which some
// container runtimes give, it allows only 2,560.
static void lower_huge_file_limit(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur > MAX_OPEN_FILES) {
        files.rlim_cur = MAX_OPEN_FILES;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static bool start_library(ls_http *http, const ls_http_options *options, ls_error *error) {
    static const struct lws_protocols protocols[] = {
        {.name = "lockstep", .callback = on_event, .tx_packet_size = 64 << 10}, {0}};
    // A browser answers pings by itself, in a background tab too.
    static const lws_retry_bo_t liveness = {.secs_since_valid_ping = 5,
                                            .secs_since_valid_hangup = 15};
    if (options->certificate && (!check_readable(options->certificate, error) ||
                                 !check_readable(options->private_key, error)))
        return false;
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        // -1 keeps the process's own. These members are unsigned from 4.3 on.
        .gid = (__typeof__(info.gid))-1,
        .uid = (__typeof__(info.uid))-1,
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN | LWS_SERVER_OPTION_DISABLE_IPV6 |
                   (options->certificate ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0),
        .foreign_loops = (void *[]){http->host.loop},
        .user = http,
        .pcontext = &http->context,
        .ssl_cert_filepath = options->certificate,
        .ssl_private_key_filepath = options->private_key,
        .alpn = "http/1.1",
        .max_http_header_data = 16384, // Browsers send localhost the cookies of every port.
        .retry_and_idle_policy = &liveness};
    lws_set_log_level(0, NULL);
    lower_huge_file_limit();
    if (!create_context(http, &info, error))
        return false;
    if (!http->context)
        return LS_FAIL(error, LS_ERROR_SYSTEM,
                       "libwebsockets would not start: install its libuv plugin "
                       "(libwebsockets-evlib-uv), or pass --no-http");
    http->vhost = lws_create_vhost(http->context, &info);
    if (!http->vhost && options->certificate)
        return LS_FAIL(error, LS_ERROR_INVALID, "%s and %s are not a PEM certificate and its key",
                       options->certificate, options->private_key);
    return http->vhost || LS_FAIL(error, LS_ERROR_SYSTEM, "libwebsockets would not start");
}

bool ls_http_open(const ls_http_host *host, ls_http **opened, ls_error *error) {
    ls_http *http = *opened = LS_NEW(ls_http);
    *http = (ls_http){.transport = {&ls_websocket_calls},
                      .host = *host,
                      .socket = -1,
                      .connection_capacity = host->options->limits.peers + SPARE_CONNECTIONS};
    http->connections = ls_allocate(http->connection_capacity, sizeof *http->connections);
    if (!listen_tcp(http, host->options->bind, host->options->http.port, error) ||
        !start_library(http, &host->options->http, error))
        return false;
    if (uv_poll_init(host->loop, &http->watch, http->socket) != 0)
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot watch the HTTP port");
    uv_timer_init(host->loop, &http->pause);
    uv_prepare_init(host->loop, &http->before_poll);
    http->watch.data = http->pause.data = http->before_poll.data = http;
    uv_prepare_start(&http->before_poll, before_poll);
    resume_accepting(&http->pause);
    return true;
}

uint16_t ls_http_port(const ls_http *http) { return http->port; }

ls_transport_status ls_http_status(ls_http *http) {
    return ls_transport_status_of(&http->transport);
}

void ls_http_close(ls_http *http) {
    http->closed = true;
    if (http->watch.data) {
        uv_close((uv_handle_t *)&http->watch, NULL);
        uv_close((uv_handle_t *)&http->pause, NULL);
        uv_close((uv_handle_t *)&http->before_poll, NULL);
    }
    if (http->context)
        lws_context_destroy(http->context);
}

void ls_http_destroy(ls_http *http) {
    // On a loop that is not its own, some versions need a second call once their handles are
    // closed.
    if (http->context)
        lws_context_destroy(http->context);
    if (http->socket >= 0)
        close(http->socket);
    ls_buffer_free(&http->frame);
    free(http->connections);
    free(http);
}
