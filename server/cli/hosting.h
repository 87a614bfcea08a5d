// The flags and the steps that `serve` and `replay` share.
//
//     ls_hosting hosting = ls_hosting_defaults();
//     const ls_flag flags[] = {LS_HOSTING_FLAGS(&hosting), {0}};
//     ...parse, and give hosting.options a game, which it takes over...
//     if (ls_hosting_open(&hosting, json, &error))
//         ls_host_run(hosting.host);
//     ls_hosting_close(&hosting);
#ifndef LS_CLI_HOSTING_H
#define LS_CLI_HOSTING_H

#include "flags/flags.h"
#include "host/host.h"
#include "transport/transport.h"

typedef struct ls_hosting {
    ls_host_options options;
    uint64_t port, http_port, mtu;
    bool http_port_given, no_http;
    ls_text_list origins;
    uint32_t log_format, log_level;
    ls_buffer warnings; // For the log once it is open, each with a terminator.
    ls_host *host;
} ls_hosting;

// clang-format off
#define LS_HOSTING_FLAGS(to)                                                                       \
    {"bind", "ADDR", "Where to listen. The default is 127.0.0.1; 0.0.0.0 is all IPv4, :: is all.", \
     .text = &(to)->options.bind, .environment = "LOCKSTEP_BIND"},                                 \
    {"port", "N", "The UDP port. The default is 7777, and 0 picks a free one.",                    \
     .number = &(to)->port, .most = 65535, .environment = "LOCKSTEP_PORT"},                        \
    {"http-port", "N", "The port of the page. The default is 7780, or a free one with --port 0.",  \
     .number = &(to)->http_port, .most = 65535, .environment = "LOCKSTEP_HTTP_PORT",               \
     .given = &(to)->http_port_given},                                                             \
    {"mtu", "BYTES", "The most UDP payload in one datagram. The default is 1200.",                 \
     .number = &(to)->mtu, .least = LS_MIN_MTU, .most = LS_MAX_MTU},                               \
    {"no-http", NULL, "Serve neither HTTP nor WebSocket.", .on = &(to)->no_http},                  \
    {"tls-cert", "FILE", "Serve HTTPS with this PEM certificate chain.",                           \
     .text = &(to)->options.http.certificate, .environment = "LOCKSTEP_TLS_CERT"},                 \
    {"tls-key", "FILE", "The certificate's private key.",                                          \
     .text = &(to)->options.http.private_key, .environment = "LOCKSTEP_TLS_KEY"},                  \
    {"allow-origin", "URL", "Let pages from this site connect: https://example.com. May repeat.",  \
     .list = &(to)->origins},                                                                      \
    {"log-format", NULL, "The form of the log on stderr. The default is text.",                    \
     .choice = &(to)->log_format, .choices = (const char *const[]){"text", "json", NULL}},         \
    {"log-level", NULL, "The least that is logged. The default is info.",                          \
     .choice = &(to)->log_level,                                                                   \
     .choices = (const char *const[]){"debug", "info", "warning", "error", NULL}}
#define LS_CLIENT_BUDGET_FLAG(kbps)                                                                \
    {"client-budget", "KBIT", "Kilobits a second of state to a client. The default is 2000.",      \
     .number = (kbps), .least = 16, .most = 10000000}
// clang-format on

ls_hosting ls_hosting_defaults(void);
// Starts the logger and binds the ports. `json` is the form of the events on stdout.
bool ls_hosting_open(ls_hosting *hosting, bool json, ls_error *error);
// After a failure too.
void ls_hosting_close(ls_hosting *hosting);

#endif
