#include "cli/hosting.h"

#include "os/file_limit.h"
#include <signal.h>
#include <unistd.h>

// Beside one for each WebSocket and each room.
#define SPARE_DESCRIPTORS 512
#define LAST_OUTPUT_S 2

ls_hosting ls_hosting_defaults(void) {
    ls_host_options options = ls_host_defaults();
    return (ls_hosting){.options = options,
                        .port = options.port,
                        .http_port = options.http.port,
                        .log_level = LS_LOG_INFO};
}

static bool check_origins(const ls_text_list *origins, ls_error *error) {
    for (uint32_t i = 0; i < origins->count; i++) {
        const char *origin = origins->items[i], *host = strstr(origin, "://");
        if (strcmp(origin, "*") != 0 && (!host || strchr(host + 3, '/')))
            return LS_FAIL(error, LS_ERROR_INVALID,
                           "--allow-origin takes a scheme and a host with no path, such as "
                           "https://example.com, not '%s'",
                           origin);
    }
    return true;
}

bool ls_hosting_open(ls_hosting *hosting, bool json, ls_error *error) {
    ls_host_options *options = &hosting->options;
    ls_http_options *http = &options->http;
    if (!http->certificate != !http->private_key)
        return LS_FAIL(error, LS_ERROR_INVALID, "--tls-cert and --tls-key go together");
    if (!check_origins(&hosting->origins, error))
        return false;
    options->port = (uint16_t)hosting->port;
    options->mtu = (uint32_t)hosting->mtu;
    http->enabled = ls_host_has_http() && !hosting->no_http;
    // One who asks for any free port does not want a clash on the other.
    http->port = hosting->port || hosting->http_port_given ? (uint16_t)hosting->http_port : 0;
    http->origins = hosting->origins.items;
    http->origin_count = hosting->origins.count;
    ls_raise_file_limit((uint64_t)options->limits.peers + options->limits.rooms +
                        SPARE_DESCRIPTORS);
    ls_logger_options logger = {.event_fd = fileno(ls_results_stream()),
                                .log_fd = STDERR_FILENO,
                                .json_events = json,
                                .json_logs = hosting->log_format == 1,
                                .level = (ls_log_level)hosting->log_level};
    options->logger = ls_logger_create(&logger, error);
    const char *warnings = (const char *)hosting->warnings.data;
    for (size_t at = 0; options->logger && at < hosting->warnings.size;
         at += strlen(warnings + at) + 1)
        ls_log(options->logger, LS_LOG_WARNING, "%s", warnings + at);
    hosting->host = options->logger ? ls_host_create(options, error) : NULL;
    ls_served_game_release(options->game);
    options->game = NULL;
    return hosting->host;
}

static void give_up_on_output(int signal LS_UNUSED) { _exit(LS_EXIT_DONE); }

void ls_hosting_close(ls_hosting *hosting) {
    if (hosting->host)
        ls_host_destroy(hosting->host);
    ls_buffer_free(&hosting->warnings);
    ls_served_game_release(hosting->options.game);
    // The last lines wait for a reader, and one that has stopped must not keep the server alive.
    (void)signal(SIGALRM, give_up_on_output);
    alarm(LAST_OUTPUT_S);
    ls_logger_destroy(hosting->options.logger);
    alarm(0);
    ls_secure_wipe(&hosting->options.keys, sizeof hosting->options.keys);
}
